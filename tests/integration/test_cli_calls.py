"""timbre enroll and verify: audio in, decisions and exit statuses out."""

import contextlib
import json
import re
import subprocess

import pytest

import voices
from cli_support import (answer, complaint, enrollment_file, printed, start_live, take_file, timbre)
from raw_audio import DECLARABLE, ENCODINGS, at_rate, recoded
from wire import PATIENCE


def test_each_outcome_has_its_exit_status(daemon, tmp_path):
    enrollment, take = enrollment_file(tmp_path), take_file(tmp_path)
    short = voices.write_wav(tmp_path / "short.wav", voices.speech("en", 100, 1))
    assert printed(daemon, "enroll", "alice", enrollment).startswith("enrolled alice, with ")
    assert re.search("already enrolled.*--replace.*--add",
                     complaint(daemon.cli("enroll", "alice", enrollment)))
    assert printed(daemon, "enroll", "bob", short, status=3).startswith("refused (too_little")

    assert printed(daemon, "verify", "alice", take).startswith("accept (match)")
    assert printed(daemon, "verify", "alice", take, status=1).startswith("reject (replay)")
    stranger = answer(daemon, "verify", "alice", take_file(tmp_path, "it"), status=1)
    assert (stranger["decision"], stranger["reason"]) == ("reject", "mismatch")
    assert stranger["score"] < stranger["threshold"] and stranger["speech_seconds"] >= 3
    brief = answer(daemon, "verify", "alice", short, status=3)
    assert (brief["decision"], brief["score"]) == ("inconclusive", None)
    assert answer(daemon, "verify", "bob", take, status=2)["error"] == "not_found"


def test_options_reach_the_daemon(daemon, tmp_path):
    halves = [voices.write_wav(tmp_path / f"{start}.wav", voices.speech("en", start, 15))
              for start in (0, 15)]
    answer(daemon, "enroll", "alice", *halves, "--consent", "form 7", "--sex", "f")
    more = voices.write_wav(tmp_path / "more.wav", voices.speech("en", 200, 30))
    assert printed(daemon, "enroll", "alice", more, "--add").startswith("extended alice")
    shown = answer(daemon, "show", "alice")
    assert (shown["recordings"], shown["consent"]) == (3, "form 7")
    answer(daemon, "enroll", "alice", *halves, "--replace")
    shown = answer(daemon, "show", "alice")
    assert (shown["recordings"], shown["consent"]) == (2, "form 7")
    answer(daemon, "enroll", "alice", *halves, "--replace", "--consent", "form 8")
    assert answer(daemon, "show", "alice")["consent"] == "form 8"

    verify = ("verify", "alice", take_file(tmp_path), "--at-end", "--reference", "call 1",
              "--false-accept-rate", "0.4%")
    first, again = answer(daemon, *verify), answer(daemon, *verify)
    assert (first["false_accept_rate"], first["audio_seconds"]) == (0.004, 12)
    assert (again["retried"], again["score"]) == (True, first["score"])


@pytest.mark.settings({"fraud.replay": "off"})
def test_a_file_scores_the_same_however_it_is_stored(daemon, bank, tmp_path):
    take = take_file(tmp_path)

    def score(name, *options, sox=()):
        subprocess.run(["sox", "-D", *sox, tmp_path / name], check=True)
        with open(tmp_path / name, "rb") as file:
            piped = subprocess.Popen(["cat"], stdin=file, stdout=subprocess.PIPE)
        with piped:
            from_pipe = answer(daemon, "verify", "alice", "-", "--at-end", *options,
                               stdin=piped.stdout)
        from_path = answer(daemon, "verify", "alice", tmp_path / name, "--at-end", *options)
        assert from_pipe["score"] == from_path["score"]
        return from_path["score"]

    plain = score("plain.wav", sox=[take])
    assert score("a.flac", sox=[take]) == plain
    assert score("twins.wav", sox=[take, "-c", "2"]) == plain
    assert score("a.s16", "--raw", "s16le", sox=[take]) == plain
    assert score("legs.wav", "--channel", "2", sox=["-M", take_file(tmp_path, "it"), take]) == plain
    assert score("a.ul", "--raw", "ulaw", sox=[take]) == score("u.wav", sox=[take, "-e", "u-law"])
    assert score("a.al", "--raw", "alaw", sox=[take]) == score("a.wav", sox=[take, "-e", "a-law"])
    assert score("16.s16", "--raw", "s16le", "--rate", "16000",
                 sox=[take, "-r", "16000"]) == pytest.approx(plain, rel=0.1)
    assert "--channel" in complaint(daemon.cli("verify", "alice", tmp_path / "legs.wav"))


@pytest.mark.parametrize("rate", [8000, 16000, 48000])
def test_only_the_declared_encoding_is_heard(daemon, tmp_path, rate):
    samples, path = at_rate(voices.speech("fr", 30, 4), rate), tmp_path / "audio"
    for sent, encode in ENCODINGS.items():
        path.write_bytes(encode(samples))
        for declared in DECLARABLE:
            result = answer(daemon, "enroll", "june", path, "--raw", declared, "--rate", str(rate),
                            status=3)
            expected = "too_little_speech" if sent == declared else "wrong_format"
            assert result["reason"] == expected, (sent, declared)


def test_one_wrong_recording_among_good_ones_enrolls_nothing(daemon, tmp_path):
    good, bad = tmp_path / "good", tmp_path / "bad"
    good.write_bytes(recoded(voices.enrollment("en"), "ulaw"))
    bad.write_bytes(recoded(voices.speech("en", 30, 5), "alaw"))
    for files in [(good, bad), (bad, good)]:
        result = answer(daemon, "enroll", "alice", *files, "--raw", "ulaw", status=3)
        assert result["reason"] == "wrong_format"


def test_a_live_pipe_is_decided_while_it_is_open(daemon, bank):
    with start_live(daemon, "verify", "alice", "-", "--raw", "s16le") as live:
        with contextlib.suppress(BrokenPipeError):
            live.stdin.write(voices.speech("en", 30, 30))
        assert live.wait(PATIENCE) == 0
        assert json.load(live.stdout)["decision"] == "accept"


@pytest.mark.parametrize("command", [["enroll"], ["watchlist", "add"]])
def test_slips_in_naming_the_files_store_nothing(daemon, tmp_path, command):
    enrollment, take = enrollment_file(tmp_path), take_file(tmp_path)
    assert "comes first" in complaint(daemon.cli(*command, take, enrollment))
    (tmp_path / "link.wav").symlink_to(take)
    assert "link.wav: this file is given twice" in complaint(
        daemon.cli(*command, "alice", take, enrollment, tmp_path / "link.wav"))
    (tmp_path / "alice").write_text("notes")
    answer(daemon, *command, "alice", enrollment, cwd=tmp_path)


def test_the_strictest_rate_that_an_error_shows_can_be_asked_for(daemon, bank, tmp_path):
    verify = ("verify", "alice", take_file(tmp_path), "--false-accept-rate")
    strictest = complaint(daemon.cli(*verify, "0.000001")).split()[-1]
    assert re.fullmatch(r"0\.0*\d\d?%", strictest)
    assert daemon.cli(*verify, strictest).returncode != 2


def test_an_unreadable_file_enrolls_nothing(daemon, tmp_path):
    done = daemon.cli("enroll", "alice", enrollment_file(tmp_path), tmp_path / "gone.wav")
    assert "gone.wav: No such file" in complaint(done)
    assert answer(daemon, "list") == {"speakers": []}


@pytest.mark.parametrize("arguments, words", [
    ("verify alice", "name a FILE"),
    ("verify alice a.wav --rate 16000", "--rate goes with --raw"),
    ("verify alice a.wav --call x", "--call takes the place"),
    ("verify alice a.wav --raw mp3", "ulaw|alaw|s16le"),
    ("verify alice a.wav --false-accept-rate 1%%", "a percentage or a fraction"),
    ("verify alice a.wav --false-accept-rate 5", "to 100%, not 500%"),
    ("enroll", "ID FILE"),
    ("enroll alice a.wav --add --replace", "not both"),
    ("enroll --from list.tsv --add", "--add cannot"),
    ("audit --since 01/02/2027", "not a time"),
    ("audit --since 2027-02-30", "not a time"),
    ("credential create x --rights root", "not a right"),
    ("status --server example.org", "no token"),
    ("status --token-file /nonexistent", "cannot read the token"),
])
def test_misuse_is_explained(arguments, words):
    assert words in complaint(timbre(*arguments.split()))
