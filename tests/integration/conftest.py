"""Fixtures for tests of the daemon and its clients."""

import contextlib

import pytest

import voices
from cluster import Cluster
from postgres import Postgres
from timbred import SMALL, Daemon, self_signed
from wire import reason

BOTH_STORES = {f"test_daemon_{topic}" for topic in
               ("access", "accounts", "calls", "durability", "fraud", "index", "listening",
                "lockout", "models", "records", "report", "tenants")}


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def database(postgres):
    """The URL of an empty PostgreSQL database."""
    with postgres.database() as url:
        yield url


@pytest.fixture
def cluster(tmp_path, database):
    with Cluster(tmp_path, database) as nodes:
        yield nodes


@pytest.fixture
def store_settings(request):
    """The settings that choose the store. Tests in BOTH_STORES run once on each."""
    if getattr(request, "param", "sqlite") == "sqlite":
        return {}
    return {"store.url": request.getfixturevalue("database")}


@pytest.fixture
def start_daemon(tmp_path, store_settings):
    """start_daemon({"lockout.attempts": 2}) gives a running Daemon, which is stopped afterwards."""
    with contextlib.ExitStack() as stack:
        def start(settings=(), name="daemon", **options):
            daemon = Daemon(tmp_path / name, {**SMALL, **store_settings, **dict(settings)},
                            **options)
            stack.callback(daemon.stop)
            return daemon.start()
        yield start


@pytest.fixture
def daemon(start_daemon, request):
    """With default settings, but for those in the test's mark: @pytest.mark.settings({...})."""
    marks = reversed(list(request.node.iter_markers("settings")))
    return start_daemon({key: value for mark in marks for key, value in mark.args[0].items()})


@pytest.fixture
def client(daemon):
    return daemon.connect()


@pytest.fixture
def bank(client):
    """A client of a daemon that has "alice" enrolled, in the voice "en"."""
    assert reason(client.enroll("alice", voices.enrollment("en"))) == "enrolled"
    return client


@pytest.fixture(scope="session")
def make_certificate(tmp_path_factory):
    """make_certificate(name) gives a self-signed (certificate, key) for that host name."""
    return lambda name="localhost": self_signed(tmp_path_factory.mktemp("tls"), name)


def pytest_generate_tests(metafunc):
    if (metafunc.module.__name__ in BOTH_STORES and "store_settings" in metafunc.fixturenames
            and not metafunc.definition.get_closest_marker("sqlite")):
        metafunc.parametrize("store_settings", ["sqlite", "postgresql"], indirect=True)


def pytest_configure(config):
    config.addinivalue_line("markers", "settings(values): settings for the daemon fixture")
    config.addinivalue_line("markers", "sqlite: concerns the SQLite store alone")
    config.addinivalue_line("markers", "threads: also run under ThreadSanitizer")
