"""Stores that release 0.1.0 wrote open whole, also if their migration is killed halfway."""

import gzip
import json
import shutil
import subprocess
import time

import pytest

from programs import ROOT
from sqlite_store import database
from timbred import wait_until
from voices import enrollment, take
from wire import pb, reason, refusal

SQLITE, POSTGRESQL = ROOT / "tests/fixtures/1", ROOT / "tests/fixtures/1-postgresql"
AUDIT_FIELDS = "sequence", "time_ms", "action", "id", "reason", "detail"


def kill_when(daemon, halfway):
    with subprocess.Popen(daemon.command(), stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: process.poll() is not None or halfway())
            assert process.poll() is None
        finally:
            process.kill()


def check_whole(daemon, scores, audit, locked, locked_until_ms):
    client = daemon.start().connect()
    rows = [[getattr(row, field) for field in AUDIT_FIELDS] for row in client.audit()]
    assert rows[:len(audit)] == audit
    assert client.ask("report").calls == sum(
        row[2] == "verify" and row[5] != "retry" for row in rows)
    assert {speaker.id for speaker in client.ask("list").speakers} == set(scores)
    assert client.verify(locked, take("en")).locked_until_ms == locked_until_ms
    client.ask("unlock", name=locked)
    for id, score in scores.items():
        result = client.verify(id, take("en"), decide_at_end=True)
        assert result.score.score == pytest.approx(score, abs=0.05)
        assert reason(client.verify(id, enrollment("en"), decide_at_end=True)) == "replay"
    assert client.enroll("new", enrollment("it")).watchlist_entry == "listed"
    assert refusal(client.enroll, "opted out", enrollment("fr")) == "opted_out"
    assert [key.state for key in client.ask("key_list").keys] == [pb.KEY_STATE_RETIRED,
                                                                  pb.KEY_STATE_ACTIVE]
    assert "revoked" not in {entry.name for entry in client.ask("credential_list").credentials}
    return client


@pytest.mark.parametrize("killed", [False, True])
def test_a_state_directory_opens_whole(daemon, killed):
    daemon.stop()
    shutil.rmtree(daemon.state)
    shutil.copytree(SQLITE, daemon.state)
    until_ms = int(1000 * time.time()) + 900_000
    with database(daemon) as connection:
        connection.execute("UPDATE speakers SET locked_until_ms = ? WHERE id = 'likelihood'",
                           [until_ms])
        audit = list(map(list, connection.execute(
            "SELECT sequence, time_ms, action, speaker, reason, detail FROM audit")))
        if killed:  # this stalls the migration, with its first changes spilled into the log
            connection.executescript("""CREATE TRIGGER stall AFTER UPDATE ON speakers BEGIN
                INSERT INTO opt_outs VALUES (hex(zeroblob(2000000)), 0);
                SELECT (WITH n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n);
                END""")
    if killed:
        log = daemon.state / "timbre.db-wal"
        kill_when(daemon, lambda: log.exists() and log.stat().st_size > 1_000_000)
        with database(daemon) as connection:
            assert connection.execute("SELECT * FROM timbre_schema").fetchall() == [(1,)]
            connection.execute("DROP TRIGGER stall")
    scores = json.loads((SQLITE / "scores.json").read_text())
    check_whole(daemon, scores, audit, "likelihood", until_ms)


@pytest.mark.parametrize("killed", [False, True])
def test_a_postgresql_database_opens_whole(cluster, postgres, killed):
    postgres.restore(gzip.decompress((POSTGRESQL / "dump.sql.gz").read_bytes()).decode(),
                     cluster.url)
    until_ms = int(1000 * time.time()) + 900_000
    postgres.sql(f"UPDATE speakers SET locked_until_ms = {until_ms} WHERE locked_until_ms > 0",
                 cluster.url)
    node = cluster.prepare()
    shutil.copytree(POSTGRESQL, node.state)
    if killed:
        with postgres.holding("LOCK watchlist IN ACCESS SHARE MODE", cluster.url):
            kill_when(node, postgres.has_waiter)
        assert postgres.sql("SELECT version FROM timbre_schema", cluster.url) == "1"
    expected = json.loads((POSTGRESQL / "expected.json").read_text())
    check_whole(node, expected["scores"], expected["audit"], "locked", until_ms)
    ivr = node.connect(expected["tokens"]["ivr"])
    assert ivr.welcome.rights == pb.Rights(verify=True)
    assert refusal(node.connect, expected["tokens"]["revoked"]) == "unauthenticated"
