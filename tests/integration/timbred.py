"""Runs a real daemon on a port of its own."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

from programs import SMALL_MODEL, TIMBRE, TIMBRED
from wire import PATIENCE, Client

# Generous, so that a loaded machine fails no test. Tests of these limits set their own.
PATIENT = {"store.timeout": "100s", "limits.handshake_time": "100s", "threads": 2}
SMALL = {"model": SMALL_MODEL}


class StartFailed(Exception):
    pass


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
    return value


def self_signed(folder, name="localhost"):
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-days", "2", "-subj", f"/CN={name}",
                    "-addext", f"subjectAltName=DNS:{name}", "-out", certificate, "-keyout", key],
                   check=True, capture_output=True)
    return certificate, key


class Daemon:
    def __init__(self, folder, settings=(), arguments=(), wrapper=(), environment=()):
        """`wrapper` is a command that execs its arguments, such as prlimit."""
        folder.mkdir(parents=True, exist_ok=True)
        self.state = folder / "state"
        self.log_path = folder / "log"
        self.token_file = self.state / "admin.token"
        self.settings = {"listen": "127.0.0.1:0", **PATIENT, **dict(settings)}
        self.arguments, self.wrapper = list(arguments), list(wrapper)
        self.environment = dict(environment)
        self.process = None
        self.clients = []

    def command(self):
        return [TIMBRED, "--state-dir", self.state, *self.arguments,
                *(f"--set={key}={value}" for key, value in self.settings.items())]

    def start(self, **popen):
        with open(self.log_path, "w") as log:
            self.process = subprocess.Popen([*self.wrapper, *self.command()], stderr=log,
                                            env={**os.environ, **self.environment}, **popen)
        wait_until(lambda: " is ready" in self.log or self.process.poll() is not None)
        if self.process.poll() is not None:
            status, self.process = self.process.returncode, None
            assert status == 2, self.log
            raise StartFailed(self.log)
        port = re.search(r"listening on [\d.]+:(\d+)", self.log)
        self.address = ("127.0.0.1", int(port[1])) if port else None
        self.server = f"127.0.0.1:{port[1]}" if port else None
        return self

    @property
    def log(self):
        return self.log_path.read_text()

    @property
    def token(self):
        return self.token_file.read_text().strip()

    def connect(self, token=None, greet=True, **options):
        """A client with the admin token, or another; it is closed when the daemon stops."""
        client = Client(self.address, (token or self.token) if greet else None, **options)
        self.clients.append(client)
        return client

    def cli(self, *arguments, **options):
        """Runs timbre as the admin."""
        environment = {"TIMBRE_SERVER": self.server, "TIMBRE_TOKEN_FILE": str(self.token_file)}
        options = {"capture_output": True, "text": True, "timeout": PATIENCE, **options}
        return subprocess.run([TIMBRE, *arguments], env={**os.environ, **environment}, **options)

    def reload(self):
        """Sends SIGHUP, and says whether the reload worked."""
        seen = len(self.log)
        self.process.send_signal(signal.SIGHUP)
        return wait_until(
            lambda: re.search("reloaded|reload failed", self.log[seen:]))[0] == "reloaded"

    def stop(self, how=signal.SIGTERM):
        """Unless it is killed, it must exit cleanly, which a sanitizer's finding prevents."""
        if not self.process:
            return
        process, self.process = self.process, None
        process.send_signal(how)
        while self.clients:
            self.clients.pop().close()
        try:
            assert process.wait(PATIENCE) == (-how if how == signal.SIGKILL else 0), self.log
        finally:
            process.kill()

    def kill(self):
        self.stop(signal.SIGKILL)

    def restart(self, settings=()):
        self.stop()
        self.settings.update(settings)
        return self.start()

    def resident_bytes(self):
        pages = Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE")

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
