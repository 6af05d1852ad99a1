"""timbred --move-to-postgresql."""

import subprocess

import pytest

from timbred import StartFailed
from voices import enrollment, take
from wire import pb, reason, refusal


def move(daemon, url):
    return subprocess.run([*daemon.command(), f"--set=store.url={url}", "--move-to-postgresql"],
                          capture_output=True, text=True)


def everything(client):
    return [client.audit(), *map(client.ask, ("list", "credential_list", "watchlist_list"))]


def test_a_deployment_moves_whole(daemon, bank, database):
    tokens = {name: bank.credential(name, "verify") for name in ("ivr", "revoked")}
    bank.ask("credential_revoke", name="revoked")
    bank.enroll("Zoë 'O\\Neil' 名", enrollment("fr"), consent="form; 7")
    bank.call("watchlist_add", enrollment("it"), name="fraudster")
    for number in range(300):  # more than one batch
        bank.ask("opt_out", name=f"gone {number}")
    assert reason(bank.verify("alice", take("en"))) == "match"
    bank.verify("alice", b"")
    before = everything(bank)
    assert "another timbred is using" in move(daemon, database).stderr
    daemon.stop()

    done = move(daemon, database)
    assert done.returncode == 0, done.stderr
    assert "opt_outs 300 rows match" in " ".join(done.stdout.split())
    client = daemon.restart({"store.url": database}).connect()
    assert client.ask("status").store == "postgresql" and everything(client) == before
    assert refusal(daemon.connect, tokens["revoked"]) == "unauthenticated"
    ivr = daemon.connect(tokens["ivr"])
    assert [reason(ivr.verify("alice", audio)) for audio in (take("en"), take("en", 1), take("it"))
            ] == ["replay", "match", "watchlist"]
    assert refusal(client.enroll, "gone 299", b"", mode=pb.ENROLL_MODE_REPLACE) == "opted_out"
    assert daemon.connect(client.credential("new", "verify")).welcome.credential == "new"


def test_a_state_directory_is_never_served_with_the_wrong_store(daemon, database):
    with pytest.raises(StartFailed, match="--move-to-postgresql"):
        daemon.restart({"store.url": database})
    assert move(daemon, database).returncode == 0
    with pytest.raises(StartFailed, match="set store.url"):
        daemon.restart({"store.url": ""})
    assert "No such file" in move(daemon, database).stderr


def test_an_interrupted_move_is_finished_and_another_deployment_is_left_alone(
        daemon, bank, database, postgres):
    daemon.stop()
    old, moved = daemon.state / "timbre.db", daemon.state / "timbre.db.moved"
    assert move(daemon, database).returncode == 0
    moved.rename(old)  # as if it had died after the commit
    assert move(daemon, database).returncode == 0 and not old.exists()

    moved.rename(old)
    postgres.sql("UPDATE secrets SET sealed = set_bit(sealed, 999, 1 - get_bit(sealed, 999))",
                 database)
    done = move(daemon, database)
    assert done.returncode == 2 and "already in use: its table secrets differs" in done.stderr
    assert daemon.start().connect().ask("status").speakers == 1


def test_a_move_that_fails_leaves_both_stores_as_they_were(daemon, bank, database, postgres):
    daemon.stop()
    postgres.sql("CREATE TABLE audit (note text)", database)
    assert "already exists" in move(daemon, database).stderr
    assert postgres.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
                        database) == "audit"
    assert daemon.start().connect().ask("status").speakers == 1
