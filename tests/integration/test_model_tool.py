"""timbre-model train, score, calibrate and info."""

import os
import pty
import subprocess

import pytest

from model_tool import error_of, json_of, output_of, run, scores_of, write_list, write_take
from programs import SHIPPED_MODEL, TIMBRE_MODEL
from voices import VOICES

SPEAKERS = {f"{voice}{speed}": (voice, speed) for voice in VOICES for speed in (0.8, 1, 1.25)}
SMALL = """[ubm]\ngaussians = 32\nframes = 8000\niterations = 4
[search]\nkeys = discriminant\nkey_count = 4\nwidth = 16\n"""


class Corpus:
    """Twelve speakers to train on and enroll, with a later take of each to test."""

    def __init__(self, folder):
        self.folder = folder
        self.recipe = folder / "small.ini"
        self.recipe.write_text(SMALL)
        for name, (voice, speed) in SPEAKERS.items():
            write_take(folder / f"tree/{name}/call/1.wav", voice, speed, 0, 25 * speed)
            write_take(folder / f"{name}.wav", voice, speed, 60, 60 + 9 * speed)
        self.enroll = write_list(folder / "enroll.tsv", "id path",
                                 [(name, f"tree/{name}/call/1.wav") for name in SPEAKERS])
        self.rows = [(name, f"{caller}.wav", "target" if name == caller else "nontarget")
                     for name in SPEAKERS for caller in SPEAKERS]
        self.trials = write_list(folder / "trials.tsv", "id path label", self.rows)
        self.model = self.train(self.enroll, folder / "small.model", "--threads", 1)

    def train(self, source, model, *options):
        output_of("train", source, "--recipe", self.recipe, "-o", model, *options)
        return model


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return Corpus(tmp_path_factory.mktemp("corpus"))


def test_a_trained_model_tells_its_speakers_apart(corpus, tmp_path):
    info = json_of("info", corpus.model)
    assert (info["gaussians"], info["dimensions"], len(info["hash"])) == (32, 36, 32)
    assert info["calibration"]["impostor_trials"] > 0
    scores = tmp_path / "scores.tsv"
    scores.write_text(output_of("score", corpus.enroll, corpus.trials, "--model", corpus.model))
    assert json_of("eval", scores)["eer"] < 0.1


def test_training_repeats_from_a_seed_on_any_threads(corpus, tmp_path):
    again = corpus.train(corpus.enroll, tmp_path / "again", "--threads", 3)
    other = corpus.train(corpus.enroll, tmp_path / "other", "--seed", 2)
    assert again.read_bytes() == corpus.model.read_bytes() != other.read_bytes()


def test_a_tree_and_a_kaldi_directory_train_like_the_list(corpus, tmp_path):
    names = sorted(SPEAKERS)
    (tmp_path / "wav.scp").write_text(
        "".join(f"{name}-1 {corpus.folder}/tree/{name}/call/1.wav\n" for name in names))
    (tmp_path / "utt2spk").write_text("".join(f"{name}-1 {name}\n" for name in names))
    assert names == list(SPEAKERS)
    for source in (corpus.folder / "tree", tmp_path):
        assert corpus.train(source, tmp_path / "model").read_bytes() == corpus.model.read_bytes()


def test_a_models_own_recipe_trains_it_again(corpus, tmp_path):
    recipe = tmp_path / "whole.ini"
    saved = "\ufeff" + output_of("info", corpus.model, "--recipe").replace("\n", "\r\n  ")
    recipe.write_text(saved.replace("[ubm]", "[UBM]").replace("gaussians =", "Gaussians:"))
    output_of("train", corpus.enroll, "--recipe", recipe, "-o", tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == corpus.model.read_bytes()


def test_training_shows_progress_on_a_terminal(corpus, tmp_path):
    ours, theirs = pty.openpty()
    process = subprocess.Popen([TIMBRE_MODEL, "train", corpus.enroll, "--recipe", corpus.recipe,
                                "-o", tmp_path / "model"],
                               stdout=subprocess.DEVNULL, stderr=theirs)
    os.close(theirs)
    shown = b""
    with pytest.raises(OSError):
        while True:
            shown += os.read(ours, 65536)
    assert process.wait() == 0 and b"Fitting the UBM" in shown


@pytest.mark.parametrize("text, message", [
    ("[ubm]\ngausians = 32", ':2: unknown setting "ubm.gausians"'),
    ("[ubm]\n\ngaussians = 1,024", ':3: ubm.gaussians must be a whole number'),
    ("[ubm]\ngaussians = 40", "multiple of 16"),
    ("[ubm]\nsplit = shared\nsplit = by-sex", ":3: ubm.split is set twice"),
    ("[front_end]\nfeatures = cep1-12 mfcc3", '"mfcc3" is not a feature'),
    ("[front_end]\nfeatures = cep1-40", "cep24 needs more than 24 bands"),
    ("[front_end]\nfeatures = " + "energy " * 1200, ":2: the line is longer"),
    ("gaussians 32", ":1: expected [section] or key = value"),
    ("", "no settings"),
    ("[ubm]\ngaussians = 4096", "too few for 4096 Gaussians"),
])
def test_a_bad_recipe_is_named(corpus, tmp_path, text, message):
    (tmp_path / "bad.ini").write_text(text)
    assert message in error_of("train", corpus.enroll, "--recipe", tmp_path / "bad.ini",
                               "-o", tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_training_refuses_what_it_cannot_finish(corpus, tmp_path):
    few = write_list(tmp_path / "few.tsv", "id path", [("a", corpus.folder / "en1.wav")])
    assert "at least 4 speakers" in error_of("train", few, "-o", tmp_path / "model")
    assert "No such file" in error_of("train", corpus.enroll, "-o", tmp_path / "missing/model")
    assert "no such recipe" in error_of("train", corpus.enroll, "-o", "model", "--recipe", "papr")


@pytest.mark.parametrize("damage, message", [
    (lambda data: data[:len(data) // 2], "truncated"),
    (lambda data: data[:-1], "truncated"),
    (lambda data: data + b"\n", "corrupt"),
    (lambda data: data[:20000] + bytes([data[20000] ^ 1]) + data[20001:], "checksum"),
    (lambda data: data[:-70] + bytes([data[-70] ^ 1]) + data[-69:], "checksum"),
    (lambda data: data[:8] + b"\x09" + data[9:], "newer Timbre"),
    (lambda data: b"", "not a Timbre model"),
])
def test_a_damaged_model_is_refused_by_name(corpus, tmp_path, damage, message):
    path = tmp_path / "damaged.model"
    path.write_bytes(damage(corpus.model.read_bytes()))
    error = error_of("info", path)
    assert str(path) in error and message in error


def test_scores_keep_their_order_on_any_threads(corpus):
    one, three = (scores_of(corpus.enroll, corpus.trials, "--threads", n) for n in (1, 3))
    assert one == three
    assert [(row["id"], row["path"], row["label"]) for row in one] == corpus.rows
    assert {row["decision"] for row in one
            if row["label"] == "target" and row["id"].endswith("1")} == {"accept"}


def test_the_width_is_set_at_run_time(corpus):
    def scores(*options):
        return [row["score"] for row in
                scores_of(corpus.enroll, corpus.trials, "--model", corpus.model, *options)]
    assert scores("--search-width", "all") == scores("--search-width", 32) != scores()
    assert "--search-width" in error_of("score", corpus.enroll, corpus.trials, "--search-width", 0)


def test_another_width_is_noted_as_uncalibrated(corpus):
    def is_noted(width):
        return "decision and llr" in run("score", corpus.enroll, corpus.trials, "--model",
                                         corpus.model, "--search-width", width).stderr
    assert is_noted("all") and not is_noted(json_of("info", corpus.model)["search_width"])


@pytest.mark.parametrize("command", ["score", "calibrate", "train"])
def test_the_help_is_evenly_wrapped(command):
    details = output_of(command, "--help").split("\n\n")[-1].splitlines()
    assert all(len(line) > 60 for line in details[:-1])


def test_too_little_speech_has_no_score(corpus, tmp_path):
    short = write_take(tmp_path / "short.wav", "en", 1, 0, 2)
    enroll = write_list(tmp_path / "enroll.tsv", "id path",
                        [("long", corpus.folder / "en1.wav"), ("short", short)])
    trials = write_list(tmp_path / "trials.tsv", "id path",
                        [("long", short), ("short", corpus.folder / "en1.wav")])
    assert [(row["score"], row["decision"]) for row in scores_of(enroll, trials)] == [
        ("", "inconclusive")] * 2
    notes = run("score", enroll, trials).stderr
    assert "short has" in notes and "would refuse 1 of the 2" in notes


def test_calibration_keeps_the_hash_and_the_scores(corpus, tmp_path):
    model = tmp_path / "calibrated.model"
    many = write_list(corpus.folder / "many.tsv", "id path label", corpus.rows * 46)
    output_of("calibrate", corpus.enroll, many, "--model", corpus.model, "-o", model)
    before, after = json_of("info", corpus.model), json_of("info", model)
    assert before["hash"] == after["hash"]
    assert after["calibration"]["threshold"] != before["calibration"]["threshold"]
    old, new = (scores_of(corpus.enroll, corpus.trials, "--model", path)
                for path in (corpus.model, model))
    assert [row["score"] for row in old] == [row["score"] for row in new]
    assert not any(row["decision"] == "accept" for row in new if row["label"] == "nontarget")
    assert "too few to show a false-accept rate of 0.1%" in error_of(
        "calibrate", corpus.enroll, many, "--false-accept-rate", "0.1%", "-o", model)


def test_the_shipped_model_is_small_and_calibrated():
    assert SHIPPED_MODEL.stat().st_size <= 24 << 20
    assert json_of("info")["calibration"]["strictest_rate"] <= 0.001
