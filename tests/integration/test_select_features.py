"""timbre-model select-features, on Debian's voices played at several speeds."""

import os
import pty
import subprocess

import pytest

import voices
from model_tool import error_of, json_of, output_of, write_list, write_take
from programs import TIMBRE_MODEL
from wire import reason

QUICK = ["--population", "4", "--iterations", "2", "--gaussians", "16"]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Eight speakers: the slow ones have two recordings, and the fast ones one."""
    folder = tmp_path_factory.mktemp("speakers")
    for voice in voices.VOICES:
        for speed, takes in [(0.9, [(100, 120), (120, 140)]), (1.1, [(140, 180)])]:
            for start, end in takes:
                write_take(folder / f"{voice}{speed}/{start}.wav", voice, speed, start, end)
    return folder


@pytest.mark.parametrize("method", ["aco", "ga"])
def test_a_search_repeats_on_any_thread_count(corpus, tmp_path, method):
    results = [json_of("select-features", corpus, "--method", method, *QUICK, "--threads", threads,
                       "-o", tmp_path / threads) for threads in "13"]
    assert results[0] == results[1]
    assert (tmp_path / "1").read_text() == (tmp_path / "3").read_text()
    seen, unseen = results[0]["seen"], results[0]["unseen"]
    assert results[0]["chosen"] < results[0]["offered"] == 50
    assert (seen["speakers"], unseen["speakers"]) == (5, 3)
    assert seen["simulated"] + unseen["simulated"] == 4
    assert seen["all"]["eer"] < 0.3


def test_any_recipe_narrows_to_one_that_the_daemon_serves(corpus, tmp_path, start_daemon):
    base, recipe, model = tmp_path / "base.ini", tmp_path / "chosen.ini", tmp_path / "model"
    base.write_text("[front_end]\nfeatures = cep1-8 pitch d.cep1-8\n[ubm]\ndimensions = 9\n")
    result = json_of("select-features", corpus, "--recipe", base, *QUICK, "-o", recipe)
    assert result["offered"] == 17
    output_of("train", corpus, "--recipe", recipe, "-o", model)
    info = json_of("info", model)
    assert (info["features"], info["dimensions"], info["gaussians"]) == (
        result["features"], result["chosen"], 16)

    client = start_daemon(arguments=["--model", model]).connect()
    assert reason(client.enroll("alice", voices.enrollment("en"))) == "enrolled"
    assert (client.verify("alice", voices.take("en")).score.score
            > client.verify("alice", voices.take("it")).score.score)


def test_a_terminal_shows_progress(corpus, tmp_path):
    controller, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen([TIMBRE_MODEL, "select-features", corpus, *QUICK, "-o", tmp_path / "r"],
                          stdout=terminal, stderr=terminal,
                          env={**os.environ, "TERM": "xterm"}) as process:
        os.close(terminal)
        while b"before you choose" not in shown:
            shown += os.read(controller, 4096)
    os.close(controller)
    assert process.returncode == 0
    assert b"Walking the ants [" in shown and b"\r\x1b[KChose " in shown


def test_too_few_speakers_are_refused(corpus, tmp_path):
    one = write_list(tmp_path / "list", "id path", [("ann", next(corpus.glob("*/100.wav")))])
    assert "needs 6 speakers" in error_of("select-features", one, "-o", tmp_path / "recipe")
    assert not (tmp_path / "recipe").exists()
