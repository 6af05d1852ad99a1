"""The timbre commands that look at or change the daemon's state."""

import re
import sqlite3
import stat

import pytest

from cli_support import answer, complaint, enrollment_file, printed, take_file, timbre
from programs import ROOT


def test_speakers_are_shown_locked_and_erased(start_daemon, tmp_path):
    daemon = start_daemon({"lockout.attempts": 1})
    name, enrollment = 'Zoë "\u202e; --', enrollment_file(tmp_path)
    answer(daemon, "enroll", name, enrollment)
    assert [speaker["id"] for speaker in answer(daemon, "list")["speakers"]] == [name]
    assert 'Zoë "\\xe2\\x80\\xae; --' in printed(daemon, "list")
    assert re.search(r"^Speakers +1$", printed(daemon, "status"), re.MULTILINE)
    assert [model["speakers"] for model in answer(daemon, "models")["models"]] == [1]

    answer(daemon, "verify", name, take_file(tmp_path, "it"), status=1)
    until = re.search(r"Locked until +(\S+Z)", printed(daemon, "show", name))[1]
    assert f"Locked until {until}" in printed(daemon, "verify", name, enrollment, status=3)
    answer(daemon, "unlock", name)
    assert answer(daemon, "show", name)["locked_until_ms"] == 0

    answer(daemon, "opt-out", name)
    assert "Opted out" in printed(daemon, "show", name)
    assert answer(daemon, "enroll", name, enrollment, status=2)["error"] == "opted_out"
    answer(daemon, "opt-out", name, "--lift")
    assert len(answer(daemon, "audit", "--action", "opt-out")["rows"]) == 1
    answer(daemon, "enroll", name, enrollment)
    answer(daemon, "delete", name)
    assert "not enrolled" in complaint(daemon.cli("delete", name))


def test_credentials_are_made_used_and_revoked(daemon, tmp_path):
    token = tmp_path / "ivr.token"
    made = answer(daemon, "credential", "create", "ivr", "--rights", "verify,enroll", "-o", token)
    assert "token" not in made and stat.S_IMODE(token.stat().st_mode) == 0o600
    assert re.search(r"^ivr +verify,enroll ", printed(daemon, "credential", "list"), re.MULTILINE)
    assert answer(daemon, "list", "--token-file", token, status=2)["error"] == "forbidden"
    assert "already exists" in complaint(
        daemon.cli("credential", "create", "other", "--rights", "verify", "-o", token))
    assert [each["name"] for each in answer(daemon, "credential", "list")["credentials"]] == [
        "admin", "ivr"]

    token.write_text(f"\ufeff{token.read_text().strip()}\r\n")
    answer(daemon, "status", "--token-file", token)
    answer(daemon, "credential", "revoke", "ivr")
    assert answer(daemon, "status", "--token-file", token, status=2)["error"] == "unauthenticated"

    token.write_text(printed(daemon, "credential", "create", "piped", "--rights", "admin"))
    answer(daemon, "reload", "--token-file", token)


def test_the_watchlist_and_identify(daemon, bank, tmp_path):
    answer(daemon, "watchlist", "add", "carlo", enrollment_file(tmp_path, "it"))
    assert [entry["name"] for entry in answer(daemon, "watchlist", "list")["entries"]] == ["carlo"]
    assert "give --replace" in complaint(
        daemon.cli("watchlist", "add", "carlo", tmp_path / "it.wav"))
    caught = answer(daemon, "verify", "alice", take_file(tmp_path, "it"), status=1)
    assert (caught["reason"], caught["watchlist_entry"]) == ("watchlist", "carlo")
    answer(daemon, "watchlist", "remove", "carlo")
    answer(daemon, "enroll", "carlo", tmp_path / "it.wav")
    ranked = answer(daemon, "identify", take_file(tmp_path, "it"))["candidates"]
    assert [(each["id"], each["match"]) for each in ranked] == [("carlo", True), ("alice", False)]


def test_the_audit_log_is_paged_and_filtered(daemon, bank):
    for first in range(100, 1200, 100):
        for stream in range(first, first + 100):
            bank.send(stream, unlock={"name": "alice"})
        for stream in range(first, first + 100):
            bank.reply(stream)
    rows = answer(daemon, "audit", "--action=unlock", "--limit=all", "--oldest-first")["rows"]
    sequences = [row["sequence"] for row in rows]
    assert len(sequences) == 1100 and sequences == sorted(set(sequences))
    latest = daemon.cli("audit", "--since", "2020-01-01T00:00:00+01:00")
    assert latest.stdout.count(" unlock ") == 100 and "--limit all" in latest.stderr
    assert answer(daemon, "audit", "--id", "bob") == {"rows": []}
    assert answer(daemon, "audit", "--until", "2020-01-01") == {"rows": []}


def test_an_unknown_action_is_answered_with_those_in_the_manual(daemon, bank):
    listed = complaint(daemon.cli("audit", "--action", "verfy")).split("one of ")[1]
    table = (ROOT / "docs/security.md").read_text().split("| Action |")[1].split("\n\n")[0]
    cells = " ".join(row.split("|")[1] for row in table.splitlines()[1:])
    assert listed.strip().split(", ") == sorted(re.findall(r"`(\w+)`", cells))
    answer(daemon, "key", "rotate")
    assert " key_rotate " in printed(daemon, "audit", "--action", "Key rotate")
    assert "Stopped at 1 row;" in daemon.cli("audit", "--limit", "1").stderr


def test_reload_names_what_it_did_not_apply(start_daemon, tmp_path):
    file = tmp_path / "conf"
    file.write_text("")
    daemon = start_daemon(arguments=["--config", file])
    assert printed(daemon, "reload") == "reloaded timbred\n"
    file.write_text("[policy]\nfalse_accept_rate = 0.1%\n[store]\ncache = 4MiB\n")
    assert "not applied: policy.false_accept_rate takes a restart" in printed(daemon, "reload")
    assert sorted(answer(daemon, "reload")["needs_restart"]) == [
        "policy.false_accept_rate", "store.cache"]


def test_a_group_of_commands_has_its_own_usage():
    assert re.match(r"Usage: timbre key \w+\|\w+\|drop ", timbre("key", "--help").stdout)


def test_keys_rotate(daemon, bank, tmp_path):
    old, new = answer(daemon, "key", "rotate")["keys"]
    assert (old["state"], old["records"], new["state"]) == ("retired", 0, "active")
    answer(daemon, "key", "drop", old["id"])
    assert [key["id"] for key in answer(daemon, "key", "list")["keys"]] == [new["id"]]
    answer(daemon, "verify", "alice", take_file(tmp_path))


@pytest.mark.sqlite
def test_a_backup_is_whole_and_replaces_nothing(daemon, bank, tmp_path):
    path = tmp_path / "out" / "backup.db"
    path.parent.mkdir()
    assert answer(daemon, "backup", path)["total_bytes"] == path.stat().st_size
    assert "already exists" in complaint(daemon.cli("backup", path))
    assert list(path.parent.iterdir()) == [path]
    assert sqlite3.connect(path).execute("PRAGMA quick_check").fetchall() == [("ok",)]
