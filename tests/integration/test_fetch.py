"""timbre-fetch, against a hub and a package index on loopback."""

import functools
import hashlib
import http.server
import os
import subprocess
import threading

import pytest

from programs import ROOT

FOLDER = "csukuangfj/speaker-embedding-models/resolve/main"
RECOMMENDED = "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"


@pytest.fixture
def served(tmp_path):
    (tmp_path / "served" / FOLDER).mkdir(parents=True)
    return tmp_path / "served"


@pytest.fixture
def saved(tmp_path):
    (tmp_path / "saved here").mkdir()
    return tmp_path / "saved here"


@pytest.fixture
def fetch(served):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}"
        environment = {"PATH": os.environ["PATH"], "HF_ENDPOINT": url, "PIP_INDEX_URL": url,
                       "PIP_CONFIG_FILE": os.devnull, "PIP_NO_CACHE_DIR": "1"}
        yield lambda *arguments: subprocess.run([ROOT / "deploy/fetch.sh", *arguments], text=True,
                                                env=environment, capture_output=True)
        server.shutdown()


def test_a_network_with_the_right_hash_is_saved(fetch, served, saved):
    (served / FOLDER / "other.onnx").write_bytes(b"weights")
    digest = hashlib.sha256(b"weights").hexdigest()
    assert fetch("network", saved / "a.onnx", "other.onnx", digest.upper()).returncode == 0
    assert [(path.name, path.read_bytes()) for path in saved.iterdir()] == [("a.onnx", b"weights")]


@pytest.mark.parametrize("name, cause", [(RECOMMENDED, "has the SHA-256 9a129038"),
                                         ("other.onnx", "could not be downloaded")])
def test_a_failed_download_leaves_what_was_there(fetch, served, saved, name, cause):
    (served / FOLDER / name).write_bytes(b"weights")
    (saved / "a.onnx").write_bytes(b"old")
    result = fetch("network", saved / "a.onnx")
    assert result.returncode == 2 and cause in result.stderr
    assert [path.read_bytes() for path in saved.iterdir()] == [b"old"]


def test_a_runtime_with_the_wrong_hash_is_not_installed(fetch, served, saved):
    (served / "onnxruntime").mkdir()
    wheel = f"onnxruntime-1.24.2-cp311-cp311-manylinux_2_28_{os.uname().machine}.whl"
    (served / "onnxruntime" / wheel).write_bytes(b"library")
    result = fetch("runtime", saved)
    assert result.returncode == 2 and "DO NOT MATCH THE HASHES" in result.stderr
    assert list(saved.iterdir()) == []
