"""The configuration file and the command line."""

import re
import subprocess

import pytest

from programs import TIMBRED


def check(*arguments):
    return subprocess.run([TIMBRED, "--check", *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("text, complaint", [
    ("[lockout]\n\nattempt = 3\n", ':3: unknown setting "lockout.attempt"'),
    ("# note\nthreads = many\n", ':2: threads must be a whole number, from 0 to 256, not "many"'),
    ("# note\r\r\nthreads = many\r", ":3: threads must be a whole number"),
    ("threads = 1.5", ":1: threads must be a whole number"),
    ("[lockout]\nduration = 15\n", ":2: lockout.duration must be a duration in ms, s"),
    ("[retention]\nvoiceprints = 18M", ":2: retention.voiceprints must be an age in"),
    ("[retention]\naudit = 6m", ":2: retention.audit must be an age in"),
    ("[policy]\nfalse_accept_rate = 0.5", ":2: policy.false_accept_rate must be a percentage"),
    ("[policy]\nfalse_accept_rate = 0,5%", ":2: policy.false_accept_rate must be a percentage"),
    ("[policy]\nfalse_accept_rate = nan", ":2: policy.false_accept_rate must be a percentage"),
    ("[fraud]\nreplay = maybe", ":2: fraud.replay must be on or off"),
    ("threads = 1\nThreads = 2", ":2: Threads is set twice"),
    ("\n\njust words", ":3: expected"),
    ("model = /" + "x" * 9000, ":1: the line is longer"),
])
def test_check_names_the_line(tmp_path, text, complaint):
    (tmp_path / "conf").write_text(text)
    result = check("--config", tmp_path / "conf")
    assert result.returncode == 2 and f"{tmp_path}/conf{complaint}" in result.stderr


@pytest.mark.parametrize("setting, complaint", [
    ("listen=7410", "HOST:PORT"),
    ("listen=127.0.0.1:70000", "HOST:PORT"),
    ("tls.key=/nowhere", "must be set together"),
    ("model=/nowhere", "/nowhere: No such file"),
    ("policy.false_accept_rate=0.0001%", "calibration holds from"),
    ("threads", "KEY=VALUE"),
])
def test_check_refuses_what_would_not_start(setting, complaint):
    result = check("--set", setting)
    assert result.returncode == 2 and complaint in result.stderr


def test_a_long_value_is_read_to_its_end(tmp_path):
    networks = ", ".join(f"2001:db8:aaaa:bbbb:{number}::/80" for number in range(60))
    (tmp_path / "conf").write_text(f"[audiosocket]\nallow = {networks} ; the PBXs\n")
    assert check("--config", tmp_path / "conf").returncode == 0
    (tmp_path / "conf").write_text(f"[audiosocket]\nallow = {networks}, last\n")
    assert '"last" is not an IP address' in check("--config", tmp_path / "conf").stderr


def test_the_printed_defaults_are_a_sound_file_and_checking_changes_nothing(tmp_path):
    printed = subprocess.run([TIMBRED, "--print-config"], check=True, capture_output=True,
                             text=True)
    (tmp_path / "conf").write_text(re.sub(r"(?m)^#(?=\w)", "", printed.stdout))
    assert check("--config", tmp_path / "conf", "--state-dir", tmp_path / "state").returncode == 0
    assert not (tmp_path / "state").exists()


def test_a_file_as_an_editor_saves_it_is_read_and_the_command_line_wins(start_daemon, tmp_path):
    file = tmp_path / "conf"
    file.write_bytes(
        b'\xef\xbb\xbfthreads=7\r\n[Policy]\r\n  False_Accept_Rate = "1 %"  # lax\r\n\r\n'
        b"[store]\r\n\tcache: 3 MiB ; small\r\n")
    daemon = start_daemon(arguments=["--config", file])
    status = daemon.connect().ask("status")
    assert (status.threads, status.false_accept_rate) == (2, 0.01)
    assert status.cache_budget_bytes == 3 << 20
    file.write_text("[store]\ncache = 4MiB\n[policy]\nfalse_accept_rate = 1%")
    assert daemon.reload() and re.findall(r"(\S+) has changed", daemon.log) == ["store.cache"]
