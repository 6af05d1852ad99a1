"""timbre enroll --from, and timbre bench."""

import json
import re
import signal

import pytest

import voices
from cli_support import answer, complaint, dead_port, enrollment_file, start_live, take_file
from pbx import AUDIOSOCKET, audiosocket_port
from timbred import wait_until
from wire import PATIENCE


def test_a_list_is_enrolled_and_resumed(daemon, tmp_path):
    enrollment_file(tmp_path, "it")
    take_file(tmp_path, "fr")
    for start in (0, 15):
        voices.write_wav(tmp_path / f"en{start}.wav", voices.speech("en", start, 15))
    roster = tmp_path / "customers.csv"
    roster.write_text("\ufeffCustomers\r\nID;Path;Consent\r\nalice;en0.wav;form 1\r\n"
                      "carlo;it.wav;\r\njune;fr-0.wav;\r\nolga;ru.wav;\r\nalice;en15.wav;\r\n")

    done = daemon.cli("enroll", "--from", roster, "--consent", "batch 2")
    assert (done.returncode, done.stdout) == (2, "2 enrolled, 0 already enrolled, 2 failed\n")
    assert "june (line 5): the audio has" in done.stderr and "olga (line 6)" in done.stderr
    speakers = answer(daemon, "list")["speakers"]
    assert [(each["id"], each["recordings"], each["consent"]) for each in speakers] == [
        ("alice", 2, "form 1"), ("carlo", 1, "batch 2")]

    enrollment_file(tmp_path, "ru")
    resumed = answer(daemon, "enroll", "--from", roster, status=3)
    assert (resumed["enrolled"], resumed["skipped"]) == (1, 2)
    assert [(each["id"], each["reason"]) for each in resumed["failures"]] == [
        ("june", "too_little_speech")]

    holder, nowhere = dead_port()
    with holder:
        done = daemon.cli("enroll", "--from", roster, "--server", nowhere)
    assert "run it again" in complaint(done)


def test_a_piped_list_has_its_paths_from_here_and_its_cells_checked(daemon, tmp_path):
    enrollment_file(tmp_path)
    enroll = ("enroll", "--from", "/dev/stdin")
    assert answer(daemon, *enroll, input="id,path,sex,channel\nann,en.wav,Woman,1.0\n",
                  cwd=tmp_path)["enrolled"] == 1
    assert ":2: the gender must be" in complaint(daemon.cli(*enroll, input="id,path,sex\na,b,2\n"))


def test_a_file_listed_twice_for_one_id_is_refused(daemon, tmp_path):
    enrollment_file(tmp_path)
    done = answer(daemon, "enroll", "--from", "/dev/stdin", cwd=tmp_path, status=2,
                  input="id,path\nann,en.wav\nann,./en.wav\nbea,en.wav\n")
    assert done["enrolled"] == 1 and "given twice" in done["failures"][0]["message"]


def test_bench_keeps_its_rate_apart_from_its_totals(daemon):
    text = daemon.cli("bench", "--calls=2", "--speakers=1", "--seconds=1",
                      "--call-seconds=0.5").stdout
    assert re.search(r"^Decisions +\d+ in that time, .*\nWhole run +\d+ accepted", text, re.M)


@pytest.mark.settings({"limits.calls": 20})
def test_bench_measures_and_leaves_real_speakers_alone(daemon, tmp_path):
    answer(daemon, "enroll", "bench-1", enrollment_file(tmp_path, "it"))
    before = answer(daemon, "list")
    report = answer(daemon, "bench", "--calls", "30", "--calls-per-connection", "4", "--speakers",
                    "2", "--seconds", "1", "--call-seconds", "0.5")
    assert report["decisions"] >= 20 and report["refused"] > 0 and report["failed"] == 0
    assert 0 < report["latency_ms"]["p50"] <= report["latency_ms"]["max"]
    assert answer(daemon, "list") == before
    rows = daemon.connect(bench=True).audit(action="verify")
    assert len(rows) == report["decisions"] + 32 and all(row.bench for row in rows)


@pytest.mark.settings({**AUDIOSOCKET, "audiosocket.wait": "100s"})
def test_bench_can_play_the_pbx(daemon):
    load = ["bench", "--calls=4", "--speakers=1", "--seconds=1", "--call-seconds=0.5"]
    report = answer(daemon, *load, "--audiosocket", f"127.0.0.1:{audiosocket_port(daemon)}")
    assert report["decisions"] >= 4 and report["failed"] == 0
    holder, address = dead_port()
    with holder:
        done = daemon.cli(*load, "--audiosocket", address)
    assert done.returncode == 2 and "cannot reach AudioSocket" in done.stderr


def test_an_interrupted_bench_erases_its_speakers(daemon):
    observer = daemon.connect(bench=True)
    with start_live(daemon, "bench", "--calls=2", "--speakers=1", "--seconds=100") as bench:
        wait_until(lambda: observer.audit(action="enroll"))
        bench.send_signal(signal.SIGINT)
        assert bench.wait(PATIENCE) == 0
        assert json.load(bench.stdout)["failed"] == 0
    assert observer.audit()[-1].action == "delete"


def test_a_resumed_list_does_not_bring_back_an_erased_customer(daemon, client, tmp_path):
    roster = tmp_path / "customers.csv"
    roster.write_text(f"id,path\nalice,{enrollment_file(tmp_path)}\n")
    assert answer(daemon, "enroll", "--from", roster)["enrolled"] == 1
    client.ask("erase", name="alice")
    done = daemon.cli("enroll", "--from", roster)
    assert (done.returncode, "1 skipped as erased" in done.stdout) == (0, True)
    assert "alice (line 2): skipped" in done.stderr
    assert answer(daemon, "enroll", "--from", roster, "--replace")["erased"] == ["alice"]
    assert client.ask("status").speakers == 0
    assert answer(daemon, "enroll", "--from", roster, "--include-erased")["enrolled"] == 1
    assert answer(daemon, "enroll", "--from", roster, "--replace")["enrolled"] == 1
