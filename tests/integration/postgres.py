"""Runs a real PostgreSQL on loopback, apart from any that the system has."""

import contextlib
import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from timbred import wait_until

PASSWORD = "sesame-4f9c1e"
# PostgreSQL refuses to run as root.
OWNER = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}
QUICK = {"fsync": "off", "full_page_writes": "off", "shared_buffers": "64MB",
         "default_toast_compression": "lz4"}


def program(name):
    versions = Path("/usr/lib/postgresql").glob("*/bin/postgres")
    return max(versions, key=lambda path: int(path.parts[4])).with_name(name)


def reserve_port():
    """A bound socket that does not listen. While it is open, a server can stop and start on its
    port, and the kernel gives that port to nobody else."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


class Postgres:
    def __init__(self, primary=None, settings=QUICK):
        """With `primary`, it is a standby of that one."""
        self.folder = Path(tempfile.mkdtemp(prefix="timbre-postgres-"))
        self.data = self.folder / "data"
        self.holder = reserve_port()
        self.port = self.holder.getsockname()[1]
        self.settings = {"listen_addresses": "127.0.0.1", "port": self.port,
                         "unix_socket_directories": self.folder, **settings}
        self.numbers = itertools.count()
        self.process = None
        if OWNER:
            shutil.chown(self.folder, OWNER["user"])
        if primary:
            self.run("pg_basebackup", *primary.login, "-D", self.data, "-R", "-N", "-c", "fast")
        else:
            self.run("initdb", "-N", "-U", "postgres", "-E", "UTF8", "--no-locale",
                     "--auth-local=trust", "--auth-host=md5", self.data)
        self.start()
        if not primary:
            self.sql("SET password_encryption = md5;"
                     f"CREATE ROLE timbre LOGIN PASSWORD '{PASSWORD}'")

    @property
    def login(self):
        return ["-h", self.folder, "-p", str(self.port), "-U", "postgres"]

    def run(self, name, *arguments, **options):
        done = subprocess.run([program(name), *arguments], cwd="/", capture_output=True, text=True,
                              **OWNER, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def sql(self, statement, url="/postgres"):
        return self.run("psql", *self.login, "-XAtqc", statement, url.rpartition("/")[2])

    def restore(self, dump, url):
        self.run("psql", "-Xq", "-v", "ON_ERROR_STOP=1", url, input=dump)

    def session(self, url):
        """A psql that reads statements from its standard input."""
        return subprocess.Popen([program("psql"), *self.login, "-XAtq", url.rpartition("/")[2]],
                                cwd="/", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                                **OWNER)

    @contextlib.contextmanager
    def holding(self, statement, url):
        """Keeps a transaction open that has run the statement."""
        session = self.session(url)
        print(f"BEGIN; {statement}; SELECT 'held';", file=session.stdin, flush=True)
        while (line := session.stdout.readline()) != "held\n":
            assert line
        try:
            yield
        finally:
            session.communicate("COMMIT;")

    def has_waiter(self):
        return self.sql("SELECT 1 FROM pg_locks WHERE NOT granted") != ""

    def start(self):
        log = self.folder / "log"
        with open(log, "w") as file:
            self.process = subprocess.Popen(
                [program("postgres"), "-D", self.data,
                 *(f"--{key}={value}" for key, value in self.settings.items())],
                cwd="/", stderr=file, env={"LC_ALL": "C"}, **OWNER)
        wait_until(lambda: "ready to accept" in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()

    def stop(self, how=signal.SIGINT):
        """SIGINT is a fast shutdown; after SIGQUIT the next start recovers as from a crash."""
        self.process.send_signal(how)
        self.process.wait()

    @contextlib.contextmanager
    def away(self, how=signal.SIGINT):
        self.stop(how)
        try:
            yield
        finally:
            self.start()

    @contextlib.contextmanager
    def frozen(self):
        """It keeps its connections and takes new ones, and answers none."""
        parent = self.process.pid
        os.kill(parent, signal.SIGSTOP)
        os.waitid(os.P_PID, parent, os.WSTOPPED)
        children = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
        for child in children:
            os.kill(int(child), signal.SIGSTOP)
        try:
            yield
        finally:
            for pid in [*children, parent]:
                os.kill(int(pid), signal.SIGCONT)

    @contextlib.contextmanager
    def database(self, options="LOCALE_PROVIDER icu ICU_LOCALE 'en'"):
        """The URL of an empty one. As in most, its texts do not sort as bytes."""
        name = f"timbre_{next(self.numbers)}"
        self.sql(f"CREATE DATABASE {name} OWNER timbre TEMPLATE template0 {options}")
        try:
            yield f"postgresql://timbre:{PASSWORD}@127.0.0.1:{self.port}/{name}"
        finally:
            if self.process.poll() is None:
                self.sql(f"DROP DATABASE {name} WITH (FORCE)")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGQUIT)
        self.holder.close()
        shutil.rmtree(self.folder)
