"""A real speaker network, which TIMBRE_NETWORK names."""

import csv
import os
import subprocess
from pathlib import Path

import numpy
import pytest

from model_tool import json_of, output_of, write_list
from programs import BUILD, SHIPPED_MODEL
from voices import VOICES, speech

NETWORK = os.environ.get("TIMBRE_NETWORK")
pytestmark = pytest.mark.skipif(not NETWORK, reason="needs TIMBRE_NETWORK")


def widened(samples):
    """At 16 kHz, with steady noise above 4 kHz and nothing changed below."""
    low = numpy.fft.rfft(samples)
    noise = numpy.fft.rfft(numpy.random.default_rng(1).normal(0, 1e-3, 2 * len(samples)))
    return numpy.fft.irfft(numpy.concatenate([2 * low, noise[len(low):]]))


def test_embeddings_agree_with_sherpa_onnx():
    """They cannot be equal: its bands end at 7.6 kHz, and Timbre's, as in training, at 8."""
    from sherpa import Extractor
    extractor = Extractor(NETWORK)
    clips = [speech(voice, start, 3) for voice in VOICES for start in (10, 40, 70)]
    printed = subprocess.check_output([BUILD / "tests/bench/embed", NETWORK, SHIPPED_MODEL],
                                      input=b"".join(clips))
    ours = numpy.loadtxt(printed.splitlines())
    theirs = [extractor.embed(widened(numpy.frombuffer(clip, "<i2") / 32768), 16000)
              for clip in clips]
    cosines = ours @ numpy.transpose(theirs) / numpy.linalg.norm(ours, axis=1)[:, None]
    same_audio = numpy.eye(len(clips), dtype=bool)
    assert cosines[same_audio].mean() > 0.9
    assert cosines[same_audio].min() > cosines[~same_audio].max()


def rows_of(path):
    with open(path) as file:
        return [{**row, "path": path.parent / row["path"]}
                for row in csv.DictReader(file, delimiter="\t")]


@pytest.mark.skipif("TIMBRE_CORPUS" not in os.environ, reason="needs TIMBRE_CORPUS")
def test_the_fewest_unlabelled_recordings_halve_the_errors(tmp_path):
    corpus = Path(os.environ["TIMBRE_CORPUS"])
    calls = write_list(tmp_path / "calls.tsv", "path end",
                       [(row["path"], 10) for row in rows_of(corpus / "train/train.tsv")[::12]])
    model = tmp_path / "network.model"
    assert "8-bit" in output_of("add-network", NETWORK, calls, "--noise", corpus / "noise",
                                "-o", model)
    dev = corpus / "dev/phone"
    enroll = write_list(tmp_path / "enroll.tsv", "id path gender end",
                        [(*row.values(), 20) for row in rows_of(dev / "enroll.tsv")])
    rows = rows_of(dev / "trials.tsv")
    tests = set(sorted({row["path"] for row in rows})[::3])
    trials = write_list(tmp_path / "trials.tsv", "id path label",
                        [row.values() for row in rows if row["path"] in tests])

    def figures(model):
        (tmp_path / "scores.tsv").write_text(output_of("score", enroll, trials, "--model", model))
        return json_of("eval", tmp_path / "scores.tsv", "--resamples", 0)

    alone, fused = figures(SHIPPED_MODEL), figures(model)
    assert fused["eer"] <= alone["eer"] / 2
    assert fused["true_accepts"] >= 0.7 and fused["false_accepts"] <= 0.005
