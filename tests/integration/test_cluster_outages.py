"""PostgreSQL that is away, hangs, fails over or refuses the password."""

import shutil
import signal
import subprocess

import pytest

from monitoring import fetch, is_ready
from postgres import PASSWORD, QUICK, Postgres
from programs import TIMBRED
from timbred import StartFailed, wait_until
from voices import enrollment, take
from wire import Refused, reason, refusal

HASTY = {"store.timeout": "1s", "fraud.replay": "off", "lockout.attempts": 0}


def insist(function, *arguments):
    """A loaded machine may exceed a short store.timeout by itself."""
    def attempt():
        try:
            return [function(*arguments)]
        except Refused as refused:
            assert refused.failure.retryable
    return wait_until(attempt)[0]


def start_bank(cluster, settings=HASTY):
    """A node with a short timeout, which it does not have to set the store up within."""
    node = cluster.add()
    node.connect().enroll("alice", enrollment("en"))
    return node.restart(settings), insist(node.connect)


def assert_unavailable(function, *arguments, **keywords):
    with pytest.raises(Refused) as refused:
        function(*arguments, **keywords)
    assert refused.value.code == "unavailable" and refused.value.failure.retryable


@pytest.mark.parametrize("outage", ["away", "frozen"])
def test_nothing_is_accepted_until_the_database_is_back(cluster, postgres, outage):
    node, client = start_bank(cluster)
    stream = client.open("verify", id="alice", decide_at_end=True)
    client.feed(stream, take("en"))
    client.await_speech(stream, 5)
    with getattr(postgres, outage)():
        assert_unavailable(client.finish, stream)
        assert_unavailable(client.verify, "alice", take("en"))
        assert_unavailable(node.connect)
        wait_until(lambda: not is_ready(node) and "not ready" in node.log)
        assert fetch(node, "/healthz")[0] == 200
    wait_until(lambda: is_ready(node))
    assert reason(insist(client.verify, "alice", take("en"))) == "match"
    assert "the store answers again" in node.log
    assert PASSWORD not in node.log


def test_a_node_stops_while_the_database_hangs(cluster, postgres):
    node, client = start_bank(cluster, {**HASTY, "threads": 1})
    with postgres.frozen():
        assert_unavailable(client.ask, "erase", name="alice")
        node.stop()
    assert "stopped" in node.log


def test_connections_that_were_cut_while_idle_fail_no_request(cluster, postgres):
    node, client = start_bank(cluster, {})
    postgres.sql("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity"
                 " WHERE application_name = 'timbred'")
    assert reason(client.verify("alice", take("en"))) == "match"


def test_a_frozen_node_does_not_keep_the_others_from_writing(cluster, postgres):
    frozen, client = start_bank(cluster)
    other = cluster.add().connect()
    blocker = postgres.session(cluster.url)
    print("BEGIN; LOCK credentials; SELECT 1;", file=blocker.stdin, flush=True)
    blocker.stdout.readline()

    def waits_with_the_writers_lock():
        client.send(next(client.numbers), unlock={"name": "alice"})
        return postgres.sql("SELECT 1 FROM pg_locks a JOIN pg_locks b USING (pid) WHERE a.granted"
                            " AND a.locktype = 'advisory' AND NOT b.granted")

    wait_until(waits_with_the_writers_lock)
    frozen.process.send_signal(signal.SIGSTOP)
    try:
        blocker.communicate()
        assert reason(other.verify("alice", take("en"))) == "match"
    finally:
        frozen.process.send_signal(signal.SIGCONT)


def test_nodes_follow_a_promoted_standby_and_never_use_it_before(cluster):
    with Postgres() as primary, primary.database() as url, Postgres(primary) as standby:
        cluster.url = url.replace("@", f"@127.0.0.1:{standby.port},")
        node, client = start_bank(cluster, {})
        written = primary.sql("SELECT pg_current_wal_lsn()")
        wait_until(lambda: standby.sql(f"SELECT pg_last_wal_replay_lsn() >= '{written}'") == "t")
        primary.stop(signal.SIGQUIT)
        assert_unavailable(client.ask, "show", name="alice")
        wait_until(lambda: not is_ready(node))
        standby.sql("SELECT pg_promote(false)")
        wait_until(lambda: is_ready(node))
        assert reason(insist(client.verify, "alice", take("en"))) == "match"


def test_tls_scram_and_commits_that_the_server_would_not_sync(cluster, make_certificate):
    certificate, key = make_certificate()
    with Postgres(settings={**QUICK, "synchronous_commit": "off"}) as own, own.database() as url:
        for source, name in (certificate, "server.crt"), (key, "server.key"):
            shutil.chown(shutil.copy(source, own.data / name), own.data.owner())
        own.sql(f"ALTER ROLE timbre PASSWORD '{PASSWORD}'")
        with own.away():
            own.settings["ssl"] = "on"
        cluster.url = (url.replace("127.0.0.1", "localhost") +
                       f"?hostaddr=127.0.0.1&sslmode=verify-full&sslrootcert={certificate}")
        node, client = start_bank(cluster, {})  # the second start reads the model back
        own.sql("ALTER TABLE audit ADD durability text"
                " DEFAULT current_setting('synchronous_commit')", url)
        assert reason(client.verify("alice", take("en"))) == "match"
        assert own.sql("SELECT durability FROM audit WHERE action = 'verify'", url) == "on"


def test_the_password_may_be_in_a_file_and_a_wrong_one_is_not_logged(cluster, tmp_path):
    url, secret = cluster.url, tmp_path / "password"
    node = cluster.prepare({"store.url": url.replace(PASSWORD, "wrong-5e1a"), "log.level": "debug"})
    with pytest.raises(StartFailed, match="password authentication failed"):
        node.start()
    assert "wrong-5e1a" not in node.log
    secret.write_bytes(PASSWORD.encode() + b"\r\n")
    node.restart({"store.url": url.replace(f":{PASSWORD}", ""), "store.password_file": secret})
    assert refusal(node.connect().ask, "backup") == "unsupported"


@pytest.mark.parametrize("url", [
    "postgresql://timbre:hush@hush@127.0.0.1/db", "postgresql://timbre:hush/hush@127.0.0.1/db",
    "postgresql://timbre:hush%zz@127.0.0.1/db", "postgresql://timbre:hush/db",
    "postgresql://127.0.0.1?password=hush@hush", "postgresql://127.0.0.1/db?password=hush&hush",
    "postgresql://timbre:hush@[::1/db", "mysql://timbre:hush@127.0.0.1/db", "password=hush hush",
    "postgresql://timbre:hush@127.0.0.1/db?application_name=" + "x" * 1100])
def test_a_malformed_url_is_refused_without_being_quoted(url, tmp_path):
    (tmp_path / "timbred.conf").write_text(f"[store]\nurl = {url}\n")
    for arguments in [f"--set=store.url={url}"], ["--config", tmp_path / "timbred.conf"]:
        done = subprocess.run([TIMBRED, "--check", *arguments], capture_output=True, text=True)
        assert done.returncode == 2 and "hush" not in done.stdout + done.stderr


def test_a_database_in_another_encoding_is_refused(cluster, postgres):
    with postgres.database("ENCODING LATIN1") as url, pytest.raises(StartFailed, match="UTF8"):
        cluster.add({"store.url": url})
