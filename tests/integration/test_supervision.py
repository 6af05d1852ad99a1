"""What passes between the daemon and systemd: notifications, sockets and credentials."""

import os
import shutil
import signal
import socket
import ssl
import subprocess
import sys

import pytest

import voices
from monitoring import is_ready, metrics_port
from pbx import Pbx, attach, packets
from programs import TIMBRED
from timbred import StartFailed
from wire import PATIENCE, reason

# Puts the descriptors in its first argument where systemd would, and becomes the daemon.
ACTIVATE = """
import fcntl, os, sys
fds = [fcntl.fcntl(int(fd), fcntl.F_DUPFD_CLOEXEC, 100) for fd in sys.argv[1].split(",")]
for place, fd in enumerate(fds, 3):
    os.dup2(fd, place)
os.environ.update(LISTEN_PID=str(os.getpid()), LISTEN_FDS=str(len(fds)))
os.execv(sys.argv[2], sys.argv[2:])
"""


@pytest.fixture
def manager():
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind("")
        listener.settimeout(PATIENCE)
        yield listener


def notifying(manager):
    return {"NOTIFY_SOCKET": "@" + manager.getsockname()[1:].decode()}


def notice(manager):
    return dict(line.split("=", 1) for line in manager.recv(4096).decode().splitlines())


def activate(daemon, **sockets):
    """Starts a stopped daemon again, on these sockets."""
    fds = [listener.fileno() for listener in sockets.values()]
    daemon.wrapper = [sys.executable, "-c", ACTIVATE, ",".join(map(str, fds))]
    daemon.environment["LISTEN_FDNAMES"] = ":".join(sockets)
    return daemon.start(pass_fds=fds)


def test_it_reports_ready_reloading_and_stopping(start_daemon, manager, tmp_path):
    config = tmp_path / "timbred.conf"
    config.write_text("")
    daemon = start_daemon({"limits.drain_time": "200s"}, arguments=["--config", config],
                          environment=notifying(manager))
    assert notice(manager) == {"READY": "1"}
    for text, works in ("threads = 2", True), ("nonsense = 1", False):
        config.write_text(text)
        assert daemon.reload() == works
        assert notice(manager)["RELOADING"] == "1"
        assert notice(manager) == {"READY": "1"}
    daemon.stop()
    stopping = notice(manager)
    assert stopping["STOPPING"] == "1" and int(stopping["EXTEND_TIMEOUT_USEC"]) > 200e6


def test_it_pings_the_watchdog_also_while_it_drains(start_daemon, manager):
    daemon = start_daemon(environment={**notifying(manager), "WATCHDOG_USEC": "60000"})
    assert [notice(manager) for _ in range(4)] == [{"READY": "1"}] + 3 * [{"WATCHDOG": "1"}]
    client = daemon.connect()
    stream = client.open("enroll", id="alice")
    client.await_speech(stream)
    daemon.process.send_signal(signal.SIGTERM)
    while "STOPPING" not in notice(manager):
        pass
    assert notice(manager) == {"WATCHDOG": "1"}
    manager.close()
    client.finish(stream)
    assert daemon.process.wait(PATIENCE) == 0


def test_it_serves_the_sockets_that_it_is_passed_and_leaves_them_open(daemon):
    names = "metrics", "api", "audiosocket"
    sockets = {name: socket.create_server(("127.0.0.1", 0)) for name in names}
    daemon.stop()
    activate(daemon, **sockets)
    assert daemon.address == sockets["api"].getsockname() and daemon.log.count("listening on") == 1
    assert metrics_port(daemon) == sockets["metrics"].getsockname()[1] and is_ready(daemon)

    daemon.stop()
    pbx = Pbx(daemon).send(packets(voices.speech("en", 0, 1)))  # waits for the next daemon
    client = activate(daemon, **sockets).connect()
    stream = attach(client, pbx.call, "enroll", id="alice")
    client.await_speech(stream)
    pbx.send(packets(voices.speech("en", 1, 29))).hang_up()
    result = client.reply(stream)
    assert (reason(result), result.audio_seconds) == ("enrolled", 30)
    for listener in sockets.values():
        listener.close()


@pytest.mark.parametrize("name, words", [("timbred", "must be api, http, audiosocket or metrics"),
                                         ("api", "needs ListenStream")])
def test_a_socket_that_it_cannot_serve_stops_the_start(daemon, name, words):
    daemon.stop()
    with socket.socket() as not_listening, pytest.raises(StartFailed, match=words):
        activate(daemon, **{name: not_listening})


@pytest.mark.parametrize("text", ["\nlisten = nonsense", "[audiosocket]\nlisten = 7411",
                                  "[audiosocket]\nallow = 10.0.0.0/40", "[metrics]\nlisten = on",
                                  "[store]\nurl = timbre.db"])
def test_the_check_before_a_reload_names_the_line_of_a_bad_address(text, tmp_path):
    (tmp_path / "timbred.conf").write_text(text)
    done = subprocess.run([TIMBRED, "--check", "--config", tmp_path / "timbred.conf"],
                          capture_output=True, text=True)
    assert done.returncode == 2 and "timbred.conf:2:" in done.stderr


def test_files_may_be_credentials(start_daemon, make_certificate, tmp_path):
    certificate, key = make_certificate()
    shutil.copy(key, tmp_path / "timbred.tls-key")
    os.chmod(tmp_path / "timbred.tls-key", 0o440)
    settings = {"tls.certificate": certificate, "tls.key": "credential:timbred.tls-key"}
    daemon = start_daemon(settings, environment={"CREDENTIALS_DIRECTORY": str(tmp_path)})
    assert daemon.connect(tls=ssl.create_default_context(cafile=certificate)).welcome.rights.admin
    assert daemon.reload()
    with pytest.raises(StartFailed, match="CREDENTIALS_DIRECTORY"):
        start_daemon(settings, name="other")
