"""PostgreSQL that is away, hangs, fails over or refuses the password."""

import contextlib
import shutil
import signal
import socket
import subprocess
import threading

import pytest

from freezing import freeze_often
from monitoring import fetch, is_ready
from postgres import PASSWORD, QUICK, Postgres
from programs import TIMBRED
from timbred import StartFailed, wait_until
from voices import enrollment, take
from wire import PATIENCE, Refused, reason, refusal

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


class Relay:
    """Stands between one node and PostgreSQL. Once told to, it passes on only half of the next
    large write, which is what the server sees of a node that freezes while sending a voiceprint."""

    def __init__(self, port):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.cuts, self.has_cut = False, threading.Event()
        threading.Thread(target=self.accept, args=[port], daemon=True).start()

    def accept(self, port):
        with contextlib.suppress(OSError):
            while near := self.listener.accept()[0]:
                far = socket.create_connection(("127.0.0.1", port))
                for ends in (near, far, True), (far, near, False):
                    threading.Thread(target=self.carry, args=ends, daemon=True).start()

    def carry(self, source, sink, to_server):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 20):
                if to_server and self.cuts and len(data) > 3000:
                    self.cuts = False
                    sink.sendall(data[:len(data) // 2])
                    return self.has_cut.set()
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)


def test_a_node_that_stalls_within_a_message_holds_up_no_other(cluster, postgres):
    relay = Relay(postgres.port)
    _, other = start_bank(cluster, {**HASTY, "store.timeout": "2s"})
    with relay.listener:
        port = relay.listener.getsockname()[1]
        stalled = cluster.add({"store.url": cluster.url.replace(f":{postgres.port}/", f":{port}/")})
        client = stalled.connect()
        relay.cuts = True
        stream = client.open("enroll", id="carlo")
        client.feed(stream, enrollment("it"))
        client.send(stream, end={})
        assert relay.has_cut.wait(PATIENCE)
        insist(lambda: other.ask("unlock", name="alice"))
        assert_unavailable(client.reply, stream)
        assert refusal(other.ask, "show", name="carlo") == "not_found"
        assert reason(insist(client.enroll, "carlo", enrollment("it"))) == "enrolled"
        stalled.stop()


def test_random_freezes_of_one_node_fail_no_request_to_another(cluster):
    """tests/bench/freezes.py does this 600 times, and measures the waits."""
    settings = {"fraud.replay": "off", "threads": 1}
    waits, _ = freeze_often(cluster.add({**settings, "store.timeout": "2s"}),
                            cluster.add({**settings, "store.timeout": "20s"}), 12)
    assert len(waits) == 12


def test_the_audit_log_is_never_paged_past_a_row_that_is_yet_to_commit(cluster, postgres):
    client = cluster.add().connect()
    slow_decision = (f"SELECT pg_advisory_xact_lock_shared({int.from_bytes(b'timbre')});"
                     "INSERT INTO audit (time_ms, age_ms, credential, action, reference, speaker,"
                     " decision, reason, speech_seconds, model, detail)"
                     " VALUES (1, 0, '', 'verify', '', '', '', '', 0, '', '')")
    with postgres.holding(slow_decision, cluster.url):
        postgres.sql(slow_decision, cluster.url)
        client.send(99, audit={"action": "verify"})
        wait_until(postgres.has_waiter)
    assert len(client.reply(99).rows) == 2


@pytest.mark.parametrize("fault, cause", [
    ("ALTER DATABASE {} SET default_transaction_read_only = on", "read-only"),
    ("REVOKE INSERT ON ALL TABLES IN SCHEMA public FROM timbre", "permission denied"),
    ("TRUNCATE deployment", "has been emptied")])
def test_a_database_that_takes_no_writes_makes_a_node_unready(cluster, postgres, fault, cause):
    node, client = start_bank(cluster, {})
    postgres.sql(fault.format(cluster.url.rpartition("/")[2]), cluster.url)
    postgres.sql("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity"
                 " WHERE application_name = 'timbred'")
    assert_unavailable(client.verify, "alice", take("en"))
    wait_until(lambda: not is_ready(node) and cause in node.log)


def test_a_server_that_turns_read_only_under_its_sessions_makes_a_node_unready(cluster, postgres):
    node, _ = start_bank(cluster, {})
    try:
        postgres.sql("ALTER SYSTEM SET default_transaction_read_only = on")
        postgres.sql("SELECT pg_reload_conf()")
        wait_until(lambda: not is_ready(node) and "read-only" in node.log)
    finally:
        postgres.sql("ALTER SYSTEM RESET default_transaction_read_only")
        postgres.sql("SELECT pg_reload_conf()")
    wait_until(lambda: is_ready(node))


def test_a_silent_first_host_is_waited_for_once(cluster):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = cluster.url.replace("@", f"@127.0.0.1:{silent.getsockname()[1]},")
        cluster.add({"store.url": url + "?connect_timeout=2", "threads": 4})
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


@pytest.mark.parametrize("asked, used", [("local", "on"), ("remote_write", "on"),
                                         ("remote_apply", "remote_apply")])
def test_commits_are_synchronous_whatever_the_server_prefers(cluster, postgres, asked, used):
    name = cluster.url.rpartition("/")[2]
    postgres.sql(f"ALTER DATABASE {name} SET synchronous_commit = {asked}")
    client = cluster.add().connect()
    postgres.sql("ALTER TABLE audit ADD durability text"
                 " DEFAULT current_setting('synchronous_commit')", cluster.url)
    client.ask("opt_out", name="alice")
    assert postgres.sql("SELECT durability FROM audit WHERE action = 'opt_out'",
                        cluster.url) == used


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
    "postgresql://timbre:hush@127.0.0.1/db?application_name=" + "x" * 3100])
def test_a_malformed_url_is_refused_without_being_quoted(url, tmp_path):
    (tmp_path / "timbred.conf").write_text(f"[store]\nurl = {url}\n")
    for arguments in [f"--set=store.url={url}"], ["--config", tmp_path / "timbred.conf"]:
        done = subprocess.run([TIMBRED, "--check", *arguments], capture_output=True, text=True)
        assert done.returncode == 2 and "hush" not in done.stdout + done.stderr


def test_a_database_in_another_encoding_is_refused(cluster, postgres):
    with postgres.database("ENCODING LATIN1") as url, pytest.raises(StartFailed, match="UTF8"):
        cluster.add({"store.url": url})
