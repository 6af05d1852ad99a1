"""A store that is lost, damaged or out of space says so, and acknowledges nothing."""

import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from monitoring import MONITORED, fetch, is_ready, metrics
from programs import TIMBRED
from sqlite_store import count_on_disk, database
from timbred import StartFailed, wait_until
from voices import enrollment, speech, take
from wire import Refused, reason, refusal

pytestmark = pytest.mark.settings(MONITORED)
PAGE = 4096


def failure(function, *arguments, **keywords):
    with pytest.raises(Refused) as refused:
        function(*arguments, **keywords)
    assert refused.value.code == "unavailable"
    return refused.value.failure.message


def truncate(size):
    return lambda path: subprocess.run(["truncate", "-s", size, path], check=True)


def overwrite(at, data):
    def damage(path):
        with open(path, "r+b") as file:
            file.seek(at)
            file.write(data)
    return damage


def change_an_opt_out(path):
    """The file stays well formed, and one customer's opt-out is no longer in its index."""
    overwrite(path.read_bytes().rindex(b"opted out"), b"n")(path)


DAMAGE = {
    "removed": (Path.unlink, "is missing|is gone"),
    "emptied": (truncate("0"), "is empty|truncated"),
    "truncated": (truncate(f"-{3 * PAGE}"), "damaged|truncated"),
    "without a header": (overwrite(0, bytes(100)), "damaged"),
    "overwritten": (overwrite(5 * PAGE, random.Random(1).randbytes(20 * PAGE)), "damaged"),
    "altered": (change_an_opt_out, "damaged"),
}


@pytest.fixture
def customers(bank, daemon):
    """An opt-out also moves everything from the log into the database file."""
    bank.ask("opt_out", name="opted out")
    return bank


@pytest.mark.parametrize("how", DAMAGE)
def test_a_lost_database_stops_the_start_until_it_is_restored(customers, daemon, how):
    daemon.stop()
    path, token = daemon.state / "timbre.db", daemon.token
    whole = path.read_bytes()
    damage, cause = DAMAGE[how]
    damage(path)
    for _ in range(2):
        with pytest.raises(StartFailed, match=f"timbre.db.*({cause}).*backup"):
            daemon.start()
    path.write_bytes(whole)
    client = daemon.start().connect(token)
    assert reason(client.verify("alice", take("en"))) == "match"
    assert refusal(client.enroll, "opted out", b"") == "opted_out"


@pytest.mark.parametrize("kept", ["voiceprint.keys", "admin.token"])
def test_starting_afresh_takes_a_request_that_serves_once(customers, daemon, kept):
    daemon.stop()
    for path in daemon.state.iterdir():
        if path.name != kept:
            path.unlink()
    with pytest.raises(StartFailed, match="start-afresh"):
        daemon.start()
    (daemon.state / "start-afresh").touch()
    assert daemon.start().connect().ask("status").speakers == 0
    daemon.stop()
    (daemon.state / "timbre.db").unlink()
    with pytest.raises(StartFailed, match="start-afresh"):
        daemon.start()


@pytest.mark.parametrize("damage", [Path.unlink, truncate("100")], ids=["removed", "truncated"])
def test_a_log_that_is_lost_after_a_crash_stops_the_start(customers, daemon, damage):
    customers.enroll("carlo", enrollment("it"))
    daemon.kill()
    log = daemon.state / "timbre.db-wal"
    whole = log.read_bytes()
    damage(log)
    for _ in range(2):
        with pytest.raises(StartFailed, match="lacks acknowledged changes.*-wal.*last-commit"):
            daemon.start()
    log.write_bytes(whole)
    assert daemon.start().connect().ask("status").speakers == 2

    daemon.connect().enroll("june", enrollment("fr"))
    daemon.kill()
    damage(log)
    (daemon.state / "last-commit").unlink()
    assert daemon.start().connect().ask("status").speakers == 2


def test_a_log_that_is_lost_while_serving_stops_the_next_start(customers, daemon):
    customers.enroll("carlo", enrollment("it"))
    (daemon.state / "timbre.db-wal").unlink()
    with pytest.raises(StartFailed, match="lacks acknowledged changes"):
        daemon.restart()


def test_a_log_that_another_program_has_checkpointed_is_no_loss(customers, daemon):
    customers.enroll("carlo", enrollment("it"))
    daemon.kill()
    with database(daemon) as connection:
        connection.execute("SELECT * FROM speakers")
    assert not (daemon.state / "timbre.db-wal").exists()
    assert daemon.start().connect().ask("status").speakers == 2
    daemon.stop()
    assert not (daemon.state / "last-commit").exists()


WHILE_SERVING = {
    **{how: DAMAGE[how] for how in DAMAGE if how != "without a header"},
    "without its directory": (lambda path: shutil.rmtree(path.parent), "is gone"),
    "without its log": (lambda path: Path(f"{path}-wal").unlink(), "wal is gone"),
    "replaced": (lambda path: Path(shutil.copy(path, f"{path}.new")).rename(path), "replaced"),
}


@pytest.mark.parametrize("how", WHILE_SERVING)
def test_nothing_is_acknowledged_once_the_database_is_lost(customers, daemon, how):
    calls = [customers.open("enroll", id="carlo"),
             customers.open("verify", id="alice", decide_at_end=True)]
    for stream, audio in zip(calls, (enrollment("it"), take("en"))):
        customers.feed(stream, audio)
        customers.await_speech(stream, 5)
    damage, cause = WHILE_SERVING[how]
    damage(daemon.state / "timbre.db")
    for stream in calls:
        assert re.search(f"{cause}|damaged", failure(customers.finish, stream))
    wait_until(lambda: not is_ready(daemon))
    assert re.search(f"not ready: .*({cause}|damaged)", daemon.log)
    assert fetch(daemon, "/healthz")[0] == 200


def test_a_database_that_is_put_back_serves_again(bank, daemon, tmp_path):
    daemon.state.rename(tmp_path / "away")
    assert "is gone" in failure(bank.enroll, "carlo", enrollment("it"))
    (tmp_path / "away").rename(daemon.state)
    (daemon.state / "timbre.db").touch()
    assert reason(bank.enroll("carlo", enrollment("it"))) == "enrolled"
    assert daemon.restart().connect().ask("status").speakers == 2


def test_deleting_the_lock_file_lets_no_second_daemon_in(daemon, start_daemon):
    (daemon.state / "lock").unlink()
    with pytest.raises(StartFailed, match="another timbred"):
        start_daemon(name="second", arguments=["--state-dir", daemon.state])
    reset = subprocess.run([TIMBRED, "--state-dir", daemon.state, "--reset-admin-token"],
                           capture_output=True, text=True)
    assert reset.returncode == 2 and "reload it" in reset.stderr


class SmallDisk:
    """A tmpfs of 8 MiB, in a mount namespace that lasts as long as one process."""

    def __init__(self, daemon):
        script = 'mount -t tmpfs -o size=8m tmpfs "$0" && echo mounted && exec cat'
        self.holder = subprocess.Popen(["unshare", "-Urm", "sh", "-c", script, daemon.state],
                                       stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        if not self.holder.stdout.readline():
            self.holder.communicate()
            pytest.skip("this system allows no mount namespace")
        self.root = Path(f"/proc/{self.holder.pid}/root{daemon.state}")
        daemon.wrapper = ["nsenter", "-U", "-m", "--preserve-credentials",
                          "-t", str(self.holder.pid)]
        daemon.token_file = self.root / "admin.token"

    def leave(self, free_bytes):
        with open(self.root / "filler", "wb", buffering=0) as filler:
            filler.truncate(max(filler.write(bytes(8 << 20)) - free_bytes, 0))


@pytest.fixture
def disk(daemon):
    daemon.stop()
    disk = SmallDisk(daemon)
    assert reason(daemon.start().connect().enroll("alice", enrollment("en"))) == "enrolled"
    yield disk
    disk.holder.communicate()


def test_a_full_disk_makes_it_unready_and_loses_nothing(daemon, disk):
    client, enrolled = daemon.connect(), {"alice"}
    disk.leave(100_000)
    with pytest.raises(Refused, match="the disk is full"):
        for id in map(str, range(1000)):
            client.enroll(id, speech("it", 0, 24))
            enrolled.add(id)
    disk.leave(0)
    accepts = 0
    with pytest.raises(Refused, match="the disk is full"):
        for number in range(20):
            accepts += reason(client.verify("alice", take("en", number))) == "match"
    wait_until(lambda: not is_ready(daemon))
    assert "not ready: the store failed: the disk is full" in daemon.log
    disk.leave(4 << 20)
    wait_until(lambda: is_ready(daemon))
    daemon.kill()
    client = daemon.start().connect()
    assert {speaker.id for speaker in client.ask("list", limit=1000).speakers} == enrolled
    assert sum(row.reason == "match" for row in client.audit()) == accepts


def test_a_full_disk_makes_an_idle_daemon_unready_and_stops_its_start(daemon, disk):
    daemon.connect().ask("opt_out", name="carlo")  # which empties the log
    disk.leave(0)
    wait_until(lambda: not is_ready(daemon))
    daemon.stop()
    disk.leave(0)
    with pytest.raises(StartFailed, match="the disk is full"):
        daemon.start()
    disk.leave(4 << 20)
    assert daemon.start().connect().ask("status").speakers == 1


def test_a_backup_that_does_not_fit_leaves_nothing_and_fails_no_call(daemon, disk):
    client = daemon.connect()
    disk.leave(200_000)
    assert "too full for a backup" in failure(client.ask, "backup")
    assert not list(disk.root.glob("backup*"))
    assert reason(client.verify("alice", take("en"))) == "match"


def test_an_old_file_loses_the_copies_that_rebalancing_left(bank, daemon):
    """Plain SQLite, with secure_delete, plays the part of release 0.1.0."""
    daemon.stop()
    rng, deleted = random.Random(1), []
    with database(daemon) as connection:
        connection.executescript("PRAGMA secure_delete = ON; PRAGMA user_version = 0; BEGIN")
        rows = [(number, rng.randbytes(rng.randrange(100, 1500))) for number in range(3000)]
        connection.executemany("INSERT INTO probes VALUES (?, ?)", rng.sample(rows, 3000))
        for number, blob in rng.sample(rows, 2000):
            connection.execute("DELETE FROM probes WHERE id = ?", [number])
            deleted.append(blob[40:56])
        connection.execute("COMMIT")
    assert count_on_disk(daemon, deleted) > 0
    daemon.start()
    assert count_on_disk(daemon, deleted) == 0
    assert reason(daemon.restart().connect().verify("alice", take("en"))) == "match"


def flip_a_bit(daemon, where):
    daemon.stop()
    with database(daemon) as connection:
        for row, sealed in connection.execute(
                f"SELECT rowid, sealed FROM secrets WHERE {where}").fetchall():
            connection.execute("UPDATE secrets SET sealed = ? WHERE rowid = ?",
                               [sealed[:50] + bytes([sealed[50] ^ 1]) + sealed[51:], row])
    return daemon.start().connect()


def damaged(client):
    rows = wait_until(lambda: client.audit(action="damaged_record"))
    return {(row.reason, row.id or row.detail) for row in rows}


def test_one_damaged_copy_of_a_watchlist_entry_stops_nothing_and_is_repaired(bank, daemon):
    bank.call("watchlist_add", enrollment("it"), name="fraudster")
    for number, copy in enumerate(["slot > 0", "slot < 0"]):
        client = flip_a_bit(daemon, f"kind = 4 AND {copy}")
        assert reason(client.verify("alice", take("en", number))) == "match"
        assert reason(client.verify("alice", take("it", number))) == "watchlist"
        assert damaged(client) == {("watchlist entry", "fraudster")}


@pytest.mark.parametrize("loss", ["damaged", "missing"])
def test_an_unreadable_watchlist_entry_stops_every_accept_by_name(bank, daemon, loss):
    bank.call("watchlist_add", enrollment("it"), name="fraudster")
    if loss == "missing":
        daemon.stop()
        with database(daemon) as connection:
            connection.execute("DELETE FROM secrets WHERE kind = 4")
    client = flip_a_bit(daemon, "kind = 4")
    assert 'entry "fraudster" is damaged' in failure(client.verify, "alice", take("en"))
    wait_until(lambda: not is_ready(daemon))
    assert client.ask("show", name="alice").failed_attempts == 0
    client.ask("watchlist_remove", name="fraudster")
    assert reason(client.verify("alice", take("en"))) == "match"
    wait_until(lambda: is_ready(daemon))


@pytest.mark.parametrize("kind, record", [(1, "voiceprint"), (2, "enrollment fingerprint")])
def test_a_damaged_record_fails_its_own_customer_alone(bank, daemon, kind, record):
    bank.enroll("carlo", enrollment("it"))
    client = flip_a_bit(daemon, f"owner = 'alice' AND kind = {kind}")
    assert f"{record} is damaged" in failure(client.verify, "alice", take("en"))
    assert reason(client.verify("carlo", take("it"))) == "match"
    search = client.call("identify", take("it", 1))
    assert search.candidates[0].id == "carlo"
    assert search.message.endswith("left out: 1") == (record == "voiceprint")
    assert "damaged_record" in client.ask("status").warnings[0]
    assert damaged(client) == {(record, "alice")}
    assert metrics(daemon)["damaged_records_total"] == 1 and is_ready(daemon)
    assert "damaged_record" in daemon.log and "alice" not in daemon.log
