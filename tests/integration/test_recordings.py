"""The caller's part of a recording, from options and from lists, and very long recordings."""

import subprocess

import numpy
import pytest
import soundfile

import voices
from cli_support import answer, complaint, enrollment_file, take_file
from model_tool import error_of, scores_of, write_list
from programs import TIMBRE_MODEL, is_sanitized


@pytest.fixture
def call(tmp_path):
    """Carlo for 12 s, Allison for 42 s, and Carlo again."""
    return voices.write_wav(tmp_path / "call.wav", voices.take("it") + voices.enrollment("en")
                            + voices.take("en") + voices.take("it", 1))


@pytest.mark.settings({"fraud.replay": "off"})
def test_a_stretch_counts_as_the_file_of_it(daemon, call, tmp_path):
    halves = write_list(tmp_path / "list.tsv", "id path start end",
                        [("alice", call, 12, 27), ("alice", call, 27, 42)])
    assert answer(daemon, "enroll", "--from", halves)["enrolled"] == 1
    assert answer(daemon, "show", "alice")["recordings"] == 2
    part = answer(daemon, "verify", "alice", call, "--start", "42", "--end", "54", "--at-end")
    whole = answer(daemon, "verify", "alice", take_file(tmp_path), "--at-end")
    assert (part["score"], part["audio_seconds"]) == (whole["score"], 12)
    assert "ends at 66.0 s" in complaint(daemon.cli("verify", "alice", call, "--start", "70"))


def test_lists_of_trials_take_stretches(call, tmp_path):
    enroll = write_list(tmp_path / "enroll.tsv", "id path start end", [("alice", call, 12, 42)])
    rows = [("alice", call, 42, 54), ("alice", take_file(tmp_path), "", ""),
            ("alice", call, 54, "")]
    trials = write_list(tmp_path / "trials.tsv", "id path start end", rows)
    part, whole, stranger = scores_of(enroll, trials)
    assert part["score"] == whole["score"] and stranger["decision"] != "accept"
    write_list(trials, "id path start", [("alice", call, "1:30")])
    assert "trials.tsv:2: the start must be 0 to 14400 seconds" in error_of("score", enroll, trials)


def test_the_far_channel_takes_its_echo_out_of_an_enrollment(daemon, tmp_path):
    """The agent speaks first, and is heard 6 dB down and 100 ms late on the caller's leg."""
    agent, caller = (numpy.frombuffer(voices.enrollment(voice), "<i2") for voice in ("it", "en"))
    near = numpy.concatenate([numpy.zeros(800, "<i2"), agent // 2, caller])
    far = numpy.pad(agent, (0, len(near) - len(agent)))
    path = tmp_path / "legs.wav"
    soundfile.write(path, numpy.stack([far, near], axis=1), 8000)
    alone = answer(daemon, "enroll", "alone", enrollment_file(tmp_path))["speech_seconds"]
    assert answer(daemon, "enroll", "a", path, "--far-channel", "1")[
        "speech_seconds"] == pytest.approx(alone, rel=0.1)
    more = take_file(tmp_path)
    rows = write_list(tmp_path / "list", "id path far_channel", [("b", path, 1), ("b", more, "")])
    assert answer(daemon, "enroll", "--from", rows)["enrolled"] == 1
    assert answer(daemon, "show", "b")["speech_seconds"] == pytest.approx(alone * 1.4, rel=0.1)


def test_a_recording_that_memory_cannot_hold_is_named(call, tmp_path):
    if is_sanitized():
        pytest.skip("AddressSanitizer needs more address space")
    with open(tmp_path / "long.ulaw", "wb") as file:
        file.truncate(4 * 3600 * 8000)
    enroll = write_list(tmp_path / "enroll.tsv", "id path", [("alice", call)])
    trials = write_list(tmp_path / "trials.tsv", "id path", [("alice", "long.ulaw")])
    done = subprocess.run(["prlimit", f"--data={128 << 20}", TIMBRE_MODEL, "score", enroll, trials],
                          capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and "long.ulaw: out of memory" in done.stderr
