"""What is stored: encryption, consent, erasure, retention, the audit log and backups."""

import itertools
import shutil
import subprocess
import time

import pytest

from programs import TIMBRED
from sqlite_store import count_on_disk, database, sealed_pieces
from timbred import StartFailed, wait_until
from voices import enrollment, speech, take
from wire import pb, reason, refusal


def fetch_backup(client):
    data = b""
    while True:
        part = client.ask("backup", offset=len(data))
        data += part.data
        if len(data) == part.total_bytes:
            return data


def rotate(client):
    client.ask("key_rotate", prepare=True)
    client.ask("key_rotate")
    return wait_until(lambda: (keys := client.ask("key_list").keys) and
                      pb.KEY_STATE_RETIRING not in {key.state for key in keys} and keys)


@pytest.mark.sqlite
@pytest.mark.parametrize("how", ["erase", "opt_out", "replace", "rotate"])
def test_erased_bytes_are_in_neither_the_database_nor_its_log(bank, daemon, how):
    bank.verify("alice", take("en"), reference="call")
    pieces = sealed_pieces(daemon, "alice")
    before = count_on_disk(daemon, pieces)
    if how == "replace":
        bank.enroll("alice", enrollment("it"), mode=pb.ENROLL_MODE_REPLACE)
        pieces = set(pieces) - set(sealed_pieces(daemon, "alice"))
    elif how == "rotate":
        rotate(bank)
    else:
        bank.ask(how, name="alice")
    assert pieces and before >= 3 and count_on_disk(daemon, pieces) == 0


@pytest.mark.sqlite
def test_an_erasure_is_acknowledged_only_once_a_reader_lets_its_bytes_go(bank, daemon):
    pieces = sealed_pieces(daemon, "alice")
    with database(daemon) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM secrets")
        bank.send(99, erase={"name": "alice"})
        wait_until(lambda: refusal(bank.ask, "show", name="alice"))
        assert reason(bank.enroll("carlo", enrollment("it"))) == "enrolled"
        assert 99 not in bank.replies
    bank.reply(99)
    assert count_on_disk(daemon, pieces) == 0


@pytest.mark.sqlite
def test_a_voiceprint_moved_to_another_id_does_not_decrypt(bank, daemon):
    bank.enroll("carlo", enrollment("it"))
    daemon.stop()
    with database(daemon) as connection:
        assert count_on_disk(daemon, [enrollment("en")[8000:8032]]) == 0
        connection.executescript("""
            DELETE FROM secrets WHERE owner = 'alice';
            INSERT INTO secrets SELECT 'alice', kind, slot, model, key_id, sealed FROM secrets;
            UPDATE speakers SET revision = (SELECT revision FROM speakers WHERE id = 'carlo');""")
    client = daemon.start().connect()
    assert refusal(client.verify, "alice", take("it")) == "unavailable"
    rotate(client)
    assert {row.id for row in wait_until(lambda: client.audit(action="damaged_record"))
            } == {"alice"}
    assert refusal(client.verify, "alice", take("it")) == "unavailable"
    assert reason(client.verify("carlo", take("it"))) == "match"
    client.ask("erase", name="alice")


def test_a_missing_or_wrong_key_stops_the_start_and_is_never_replaced(bank, daemon):
    daemon.stop()
    keys = daemon.state / "voiceprint.keys"
    right = keys.read_text()
    for wrong, complaint in [(None, "missing"), ("ab" * 32, "does not hold"),
                             ("xyz", "64 hexadecimal")]:
        keys.write_text(wrong) if wrong else keys.unlink()
        with pytest.raises(StartFailed, match=f"voiceprint.keys.*{complaint}"):
            daemon.start()
        assert (keys.read_text() if keys.exists() else None) == wrong
    keys.write_text(right.replace("\n", "\r\n"))
    assert reason(daemon.start().connect().verify("alice", take("en"))) == "match"


def test_a_key_file_that_is_lost_while_serving_is_not_written_over(bank, daemon):
    (daemon.state / "voiceprint.keys").unlink()
    assert refusal(bank.ask, "key_rotate") == "unavailable"
    assert not (daemon.state / "voiceprint.keys").exists()
    assert reason(bank.verify("alice", take("en"))) == "match"


@pytest.mark.settings({"store.cache": 0})
def test_keys_rotate_while_serving_and_stay_until_dropped(bank, daemon):
    for number in range(17):  # more records than one batch
        bank.enroll(f"speaker {number}", speech("it", 0, 24))
    stream = bank.open("verify", id="alice")
    prepared = bank.ask("key_rotate", prepare=True).keys[1]
    old, new = rotate(bank)
    assert reason(bank.finish(stream, take("en"))) == "match"
    assert (old.state, old.records) == (pb.KEY_STATE_RETIRED, 0)
    assert (new.id, new.state, new.records) == (prepared.id, pb.KEY_STATE_ACTIVE, 36)
    assert refusal(bank.ask, "key_drop", name=new.id) == "conflict"
    bank.ask("key_drop", name=old.id)
    client = daemon.restart().connect()
    assert [key.id for key in client.ask("key_list").keys] == [new.id]
    assert reason(client.verify("speaker 16", take("it"))) == "match"


@pytest.mark.sqlite
def test_a_new_key_goes_to_the_file_that_the_key_file_links_to(client, daemon, tmp_path):
    link = daemon.state / "voiceprint.keys"
    vault = link.rename(tmp_path / "vault.keys")
    link.symlink_to(vault)
    rotate(client)
    assert link.is_symlink() and len(vault.read_text().split()) == 2


@pytest.mark.sqlite
def test_a_backup_restores_with_the_retired_key_and_holds_no_key(bank, daemon, start_daemon,
                                                                 tmp_path):
    """The steps of docs/operations.md."""
    bank.enroll("carlo", enrollment("it"))
    token = bank.credential("ivr", "verify")
    backup = fetch_backup(bank)
    rotate(bank)
    bank.ask("erase", name="carlo")
    bank.ask("credential_revoke", name="ivr")
    for key in (daemon.state / "voiceprint.keys").read_text().split():
        assert key.encode() not in backup and bytes.fromhex(key) not in backup

    state = tmp_path / "restored/state"
    state.mkdir(parents=True)
    (state / "timbre.db").write_bytes(backup)
    subprocess.run([TIMBRED, "--state-dir", state, "--reset-admin-token"], check=True)
    with pytest.raises(StartFailed, match="voiceprint.keys"):
        start_daemon(name="restored")
    shutil.copy(daemon.state / "voiceprint.keys", state)
    restored = start_daemon(name="restored")
    client = restored.connect()
    assert reason(restored.connect(token).verify("alice", take("en"))) == "match"
    for row in bank.audit(since_ms=client.audit(action="backup")[-1].time_ms):
        if row.action == "delete":
            client.ask("erase", name=row.id)
        elif row.action == "credential_revoke":
            client.ask("credential_revoke", name=row.detail)
    assert client.ask("status").speakers == 1
    assert refusal(restored.connect, token) == "unauthenticated"
    assert rotate(client)[-1].state == pb.KEY_STATE_ACTIVE


@pytest.mark.sqlite
def test_a_later_releases_database_is_refused(daemon):
    daemon.stop()
    with database(daemon) as connection:
        connection.execute("INSERT INTO timbre_schema VALUES (99)")
    with pytest.raises(StartFailed, match="schema version 99"):
        daemon.start()


def test_two_daemons_cannot_share_a_state_directory(daemon, start_daemon):
    with pytest.raises(StartFailed, match="another timbred"):
        start_daemon(name="second", arguments=["--state-dir", daemon.state])


@pytest.mark.settings({"policy.require_consent": "on"})
def test_consent_is_recorded_and_can_be_required(client):
    assert refusal(client.enroll, "alice", enrollment("en")) == "consent_required"
    client.enroll("alice", enrollment("en"), consent="form 17")
    assert reason(client.enroll("alice", speech("en", 100, 25),
                                mode=pb.ENROLL_MODE_ADD)) == "enrolled"
    assert client.ask("show", name="alice").consent == "form 17"
    assert client.audit(action="enroll")[0].detail == "new, consent form 17"
    client.enroll("alice", enrollment("en"), mode=pb.ENROLL_MODE_REPLACE)
    assert client.audit(action="enroll")[-1].detail == "replace, consent form 17"
    client.ask("erase", name="alice")
    assert refusal(client.enroll, "alice", enrollment("en"),
                   mode=pb.ENROLL_MODE_REPLACE) == "consent_required"


def test_opting_out_erases_and_blocks_until_lifted(bank, daemon):
    stream = bank.open("enroll", id="alice", mode=pb.ENROLL_MODE_REPLACE)
    bank.await_speech(stream)
    bank.ask("opt_out", name="alice")
    bank.ask("opt_out", name="never enrolled")
    assert refusal(bank.finish, stream, enrollment("en")) == "opted_out"
    client = daemon.restart().connect()
    shown = client.ask("show", name="alice")
    assert shown.opted_out_ms and not shown.model and client.ask("key_list").keys[0].records == 0
    assert refusal(client.verify, "alice", take("en")) == "not_found"
    assert refusal(client.enroll, "never enrolled", enrollment("it")) == "opted_out"
    client.ask("lift_opt_out", name="alice")
    assert reason(client.enroll("alice", enrollment("en"))) == "enrolled"


def test_unused_voiceprints_and_old_audit_rows_expire(bank, daemon):
    client = daemon.restart({"retention.voiceprints": "200ms"}).connect()
    wait_until(lambda: client.audit(action="expire", id="alice"))
    assert client.ask("status").speakers == client.ask("key_list").keys[0].records == 0
    last = client.audit()[-1]
    client = daemon.restart({"retention.audit": "100ms"}).connect()
    wait_until(lambda: client.audit() == [last])


@pytest.mark.sqlite
@pytest.mark.parametrize("calendar_years, served_years, left", [(10, 0, 1), (0, 10, 1), (4, 4, 0)])
def test_expiry_needs_both_clocks_to_agree(bank, daemon, calendar_years, served_years, left):
    """Moving the records back by the calendar is what a clock that jumps ahead looks like."""
    bank.enroll("expired", enrollment("it"))
    daemon.stop()
    year_ms = 365 * 86400 * 1000
    with database(daemon) as connection:
        calendar, served = calendar_years * year_ms, served_years * year_ms
        connection.executescript(f"""
            UPDATE speakers SET used_ms = used_ms - {calendar};
            UPDATE audit SET time_ms = time_ms - {calendar};
            UPDATE deployment SET aged_at_ms = aged_at_ms - {calendar}, age_ms = age_ms + {served};
            UPDATE speakers SET used_ms = 0, used_age_ms = {-9 * year_ms} WHERE id = 'expired';""")
    client = daemon.start().connect()
    wait_until(lambda: client.audit(action="expire", id="expired"))
    assert client.ask("status").speakers == left and len(client.audit(action="enroll")) == 2


def test_every_decision_and_change_is_audited_before_its_reply(bank, daemon):
    started_ms = time.time() * 1000 - 1
    ivr = daemon.connect(bank.credential("ivr", "verify"))
    ivr.verify("alice", b"")
    for request in ("unlock", "opt_out", "lift_opt_out"):
        bank.ask(request, name="bob" if "opt" in request else "alice")
    result = ivr.verify("alice", take("en"), reference="call '7'")
    daemon.kill()
    client = daemon.start().connect()
    assert [f"{row.credential}:{row.action}" for row in client.audit()] == [
        ":issue_admin_token", ":change_model", "admin:enroll", "admin:credential_create",
        "ivr:verify", "admin:unlock", "admin:opt_out", "admin:lift_opt_out", "ivr:verify"]
    row, = client.audit(reference="call '7'")
    assert (row.id, row.decision, row.reason, row.score, row.speech_seconds, row.model) == (
        "alice", "accept", "match", result.score, result.speech_seconds, result.model)
    assert started_ms <= row.time_ms <= time.time() * 1000
    assert len(client.audit(id="alice", action="verify")) == 2
    assert client.audit(until_ms=1) == client.audit(since_ms=2 ** 64 - 1) == []


@pytest.mark.parametrize("newest_first", [False, True])
def test_the_audit_log_is_read_in_pages(client, newest_first):
    for number in range(5):
        client.ask("opt_out", name=str(number))
    pages, cursor = [], 0
    while not pages or cursor:
        page = client.ask("audit", action="opt_out", limit=2, cursor=cursor,
                          newest_first=newest_first)
        pages.append([row.id for row in page.rows])
        cursor = page.next
    assert len(pages) == 3
    assert list(itertools.chain(*pages)) == sorted("01234", reverse=newest_first)
