"""timbre-model add-network, on a tiny network."""

import os
import re
import shutil
import statistics

import numpy
import onnx
import pytest
import soundfile

import tiny_network
from model_tool import error_of, json_of, output_of, run, scores_of, write_list, write_take
from programs import SMALL_MODEL, SMALL_NETWORK_MODEL
from voices import VOICES


@pytest.fixture
def network(tmp_path):
    return tmp_path / "tiny.onnx"


def refusal(network, calls):
    model = network.with_name("new.model")
    message = error_of("add-network", network, calls, "--model", SMALL_MODEL, "-o", model)
    assert not model.exists()
    return message


def links_to_one_call(folder, count, seconds=4):
    call = write_take(folder.parent / "call.wav", "en", 1, 0, seconds)
    for number in range(count):
        (folder / f"day{number % 5}").mkdir(parents=True, exist_ok=True)
        (folder / f"day{number % 5}/{number}.wav").symlink_to(call)
    return folder


def test_a_folder_without_labels_gives_a_model_that_stands_alone(tmp_path, network):
    calls = tiny_network.write_calls(tmp_path / "calls", 144)
    for call in calls[::9]:
        shutil.copy(call, call.with_stem(call.stem + " again"))
    model = tmp_path / "new.model"
    result = run("add-network", tiny_network.write(network), tmp_path / "calls",
                 "--model", SMALL_NETWORK_MODEL, "-o", model)
    assert result.returncode == 0, result.stderr
    assert "8-bit integers" in result.stdout and "On 80 held-out callers" in result.stdout
    assert 0 < int(re.search(r"taken for one caller, and left out: (\d+)", result.stdout)[1]) <= 8
    errors = dict(re.findall(r"(GMM|Network|Fused) +([\d.]+)%", result.stdout))
    assert len(errors) == 3 and float(errors["Fused"]) < 45
    network.unlink()

    info = json_of("info", model)
    assert info["network"]["dimensions"] == tiny_network.DIMENSIONS
    assert info["network"]["cohort"] <= 80 and info["calibration"]["impostor_trials"] >= 6000
    assert info["hash"] not in [json_of("info", old)["hash"]
                                for old in (SMALL_MODEL, SMALL_NETWORK_MODEL)]
    enroll = write_list(tmp_path / "enroll.tsv", "id path", [
        (voice, write_take(tmp_path / f"{voice}.wav", voice, 1, 0, 30)) for voice in VOICES])
    trials = write_list(tmp_path / "trials.tsv", "id path", [
        (claim, write_take(tmp_path / f"{voice}-call.wav", voice, 1, 40, 60))
        for voice in VOICES for claim in VOICES])
    scores = [float(row["score"]) for row in scores_of(enroll, trials, "--model", model)]
    assert all(scores[5 * voice] > statistics.median(scores[4 * voice:4 * voice + 4])
               for voice in range(4))


def two_calls_a_folder(folder, step):
    """Each of 150 subfolders has a caller, and then the one `step` further on."""
    calls = tiny_network.write_calls(folder.with_name("callers"), 150, 18)
    for number in range(150):
        (folder / str(number)).mkdir(parents=True)
        for half in range(2):
            samples, rate = soundfile.read(calls[(number + half * step) % 150])
            soundfile.write(folder / f"{number}/{half}.wav",
                            numpy.array_split(samples, 2)[half], rate)
    return folder


def test_subfolders_of_one_caller_each_are_taken_for_speakers(tmp_path, network):
    said = output_of("add-network", tiny_network.write(network),
                     two_calls_a_folder(tmp_path / "speakers", 0),
                     "--model", SMALL_MODEL, "-o", tmp_path / "new.model")
    assert int(re.search(r"Fitted on (\d+) callers", said)[1]) <= 150 - 80


def test_subfolders_that_mix_callers_are_refused(tmp_path, network):
    days = two_calls_a_folder(tmp_path / "days", 37)
    assert "are not of one speaker" in refusal(tiny_network.write(network), days)


@pytest.mark.parametrize("changes, cause", [
    ({"framework": "nemo"}, 'the framework as "nemo"'),
    ({"framework": "\x1b[2J"}, r'the framework as "\x1b[2J"'),
    ({"sample_rate": "8000"}, 'the sample_rate as "8000"'),
    ({"bands": 64}, "frames of 80 bands"),
    ({"frames": 200}, "any number of frames"),
    ({"dimensions": 600}, "gives 600 values"),
    ({"gain": float("nan")}, "not finite"),
    ({"opset": 999}, "ONNX Runtime: "),
])
def test_other_networks_are_refused_by_name(tmp_path, network, changes, cause):
    calls = links_to_one_call(tmp_path / "calls", 150)
    assert cause in refusal(tiny_network.write(network, **changes), calls)


def test_other_files_are_refused(tmp_path, network):
    whole = tiny_network.write(network).read_bytes()
    for damaged in (b"", whole[:len(whole) // 2], b"<html>Forbidden</html>"):
        network.write_bytes(damaged)
        assert "not an ONNX file" in refusal(network, tmp_path)
    onnx.save(onnx.load_from_string(whole), str(network), save_as_external_data=True)
    assert "weights are in other files" in refusal(network, tmp_path)


def test_too_few_recordings_are_refused_by_number(tmp_path, network):
    tiny_network.write(network)
    calls = sorted(links_to_one_call(tmp_path / "calls", 149).glob("*/*"))
    assert "at least 150 callers, and there are 149" in refusal(network, tmp_path / "calls")
    unlabelled = write_list(tmp_path / "list.tsv", "path", [[call] for call in calls[:20]])
    assert "there are 20" in refusal(network, unlabelled)
    labelled = write_list(tmp_path / "list.tsv", "id path",
                          [(number % 7, call) for number, call in enumerate(calls)])
    assert "there are 7" in refusal(network, labelled)
    brief = links_to_one_call(tmp_path / "brief", 150, seconds=1)
    assert "only 0 of 70 recordings have 3 s of speech" in refusal(network, brief)


def test_only_a_model_with_a_network_needs_onnx_runtime(tmp_path):
    without = {**os.environ, "TIMBRE_ONNXRUNTIME": str(tmp_path / "missing.so")}
    assert run("info", SMALL_MODEL, env=without).returncode == 0
    result = run("info", SMALL_NETWORK_MODEL, env=without)
    assert result.returncode == 2 and "timbre-fetch runtime" in result.stderr
