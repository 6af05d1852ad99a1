"""Training the supervector scorer on a small corpus."""

import re

import pytest

from model_tool import error_of, json_of, output_of, write_list, write_take
from programs import ROOT
from voices import VOICES

SPEAKERS = {f"{voice}{speed}": (voice, speed) for voice in VOICES for speed in (0.8, 1, 1.25)}
SOUNDS = "/usr/share/asterisk/sounds/fr_CA_f_June/phonetic"
DEFAULT = ROOT / "models/recipes/default.ini"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Twelve speakers with two calls each to train on and enroll, and a later one to test."""
    folder = tmp_path_factory.mktemp("corpus")
    for name, (voice, speed) in SPEAKERS.items():
        for start in (0, 20):
            write_take(folder / f"tree/{name}/{start}.wav", voice, speed, start, start + 12 * speed)
        write_take(folder / f"{name}.wav", voice, speed, 60, 60 + 9 * speed)
    write_list(folder / "trials.tsv", "id path label",
               [(name, f"{caller}.wav", "target" if name == caller else "nontarget")
                for name in SPEAKERS for caller in SPEAKERS])
    return folder


def recipe_with(path, **changes):
    """The default recipe with smaller UBMs."""
    text = DEFAULT.read_text()
    for key, value in {"gaussians": 32, "copies": 3, **changes}.items():
        text, count = re.subn(f"^{key} = .*", f"{key} = {value}", text, flags=re.MULTILINE)
        assert count == 1
    path.write_text(text)
    return path


def eer_of(folder, model):
    scores = model.with_suffix(".tsv")
    scores.write_text(output_of("score", folder / "tree", folder / "trials.tsv", "--model", model))
    return json_of("eval", scores)["eer"]


def test_few_speakers_give_a_working_model_on_any_threads(folder, tmp_path):
    recipe = recipe_with(tmp_path / "small.ini")
    for threads in "13":
        output_of("train", folder / "tree", "--recipe", recipe, "--noise", SOUNDS,
                  "--threads", threads, "-o", tmp_path / threads)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()
    assert json_of("info", tmp_path / "1")["ubms"] == 2
    assert eer_of(folder, tmp_path / "1") < 0.1


@pytest.mark.parametrize("changes", [
    {"split": "shared", "values_per_gaussian": 7},
    {"features": "cep2-4 cep9 cep17 lpcc1-6"},
])
def test_other_ubms_and_features_train(folder, tmp_path, changes):
    recipe = recipe_with(tmp_path / "other.ini", **changes)
    output_of("train", folder / "tree", "--recipe", recipe, "-o", tmp_path / "model")
    assert eer_of(folder, tmp_path / "model") < 0.2


@pytest.mark.parametrize("changes, message", [
    ({"split": "by-sex"}, "needs split = shared or by-treatment"),
    ({"method": "likelihood"}, "need method = supervector"),
    ({"gaussians": 2048, "values_per_gaussian": 7}, "is above 65536"),
    ({"gaussians": 1024}, "the limit is 32256"),
])
def test_settings_that_disagree_are_named(folder, tmp_path, changes, message):
    recipe = recipe_with(tmp_path / "bad.ini", **changes)
    assert message in error_of("train", folder / "tree", "--recipe", recipe, "-o", tmp_path / "m")


def test_a_noise_folder_without_audio_is_refused(folder, tmp_path):
    (tmp_path / "README").write_text("Noises go here.")
    assert "no audio files" in error_of("train", folder / "tree", "--noise", tmp_path,
                                        "-o", tmp_path / "model")
