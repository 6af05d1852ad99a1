"""Crashes, a full disk, and long runs. The environment sets the size of a real soak."""

import collections
import concurrent.futures
import itertools
import os
import random
import resource
import threading
import time

import pytest

from programs import is_sanitized
from timbred import wait_until
from voices import enrollment, speech, take
from wire import Refused, pb, reason, refusal

KILLS = int(os.environ.get("TIMBRE_KILLS", 6))
CALLS = int(os.environ.get("TIMBRE_SOAK_CALLS", 400))


class Churn:
    """Enrolls, replaces and deletes one id until the daemon dies. Its consent names a version."""

    def __init__(self, id, seed):
        self.id, self.rng = id, random.Random(seed)
        self.versions = itertools.count()
        self.acknowledged = self.pending = None
        self.changes = 0

    def step(self, client):
        if self.acknowledged and self.rng.random() < 0.5:
            self.pending = None
            client.ask("erase", name=self.id)
        else:
            self.pending = f"version {next(self.versions)}"
            result = client.enroll(self.id, speech("it", 0, 24), consent=self.pending,
                                   mode=pb.ENROLL_MODE_REPLACE)
            assert reason(result) == "enrolled"
        self.acknowledged = self.pending
        self.changes += 1

    def check(self, client, stored):
        assert stored.get(self.id) in (self.acknowledged, self.pending)
        self.changes += stored.get(self.id) != self.acknowledged
        self.acknowledged = self.pending = stored.get(self.id)
        assert sum(row.action != "same_voice" for row in client.audit(id=self.id)) == self.changes


def rotate_and_drop(client):
    client.ask("key_rotate", prepare=True)
    for key in client.ask("key_rotate").keys:
        if key.state == pb.KEY_STATE_RETIRED:
            client.ask("key_drop", name=key.id)
    time.sleep(0.02)


def until_killed(step, client, stepped):
    try:
        while True:
            step(client)
            stepped.set()
    except (EOFError, OSError):
        pass


@pytest.mark.settings({"fraud.replay": "off", "store.cache": 0})
def test_kills_lose_nothing_acknowledged_and_leave_nothing_half_done(client, daemon):
    for number in range(36):  # more records than a rotation moves at once
        client.enroll(f"steady {number}", speech("it", 0, 24))
    churns, rng = [Churn(f"churn {number}", number) for number in range(3)], random.Random(1)
    for _ in range(KILLS):
        stepped = threading.Event()
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            work = [
                pool.submit(until_killed, churn.step, daemon.connect(), stepped)
                for churn in churns]
            work.append(
                pool.submit(until_killed, rotate_and_drop, daemon.connect(), threading.Event()))
            stepped.wait(60)
            time.sleep(rng.uniform(0, 0.15))
            daemon.process.kill()
        daemon.kill()
        for future in work:
            future.result()
        client = daemon.start().connect()
        stored = {speaker.id: speaker.consent for speaker in client.ask("list").speakers}
        for churn in churns:
            churn.check(client, stored)
        wait_until(lambda: all(key.state != pb.KEY_STATE_RETIRING
                               for key in client.ask("key_list").keys))
        assert sum(key.records for key in client.ask("key_list").keys) == len(stored) >= 36
        # It decrypts every voiceprint.
        ranked = client.call("identify", speech("it", 30, 6), limit=100).candidates
        assert {candidate.id for candidate in ranked} == set(stored)
    print(f"{KILLS} kills among {sum(churn.changes for churn in churns)} changes and "
          f"{len(client.audit(action='key_rotate'))} rotations")


@pytest.mark.sqlite
def test_a_full_disk_gives_errors_and_no_unaudited_accept_then_recovers(bank, daemon):
    """A limit on the size of files fails the daemon's writes as a full disk does."""
    pid, unlimited = daemon.process.pid, (resource.RLIM_INFINITY,) * 2
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
    for request in (lambda: bank.verify("alice", take("en")),
                    lambda: bank.verify("alice", take("it")),
                    lambda: bank.enroll("carlo", enrollment("it")), lambda: bank.ask("backup"),
                    lambda: bank.ask("erase", name="alice"), lambda: bank.ask("key_rotate")):
        with pytest.raises(Refused) as refused:
            request()
        assert refused.value.code == "unavailable" and refused.value.failure.retryable
    assert bank.ask("status").speakers == 1
    resource.prlimit(pid, resource.RLIMIT_FSIZE, unlimited)
    assert reason(bank.verify("alice", take("en"))) == "match"
    assert refusal(bank.verify, "carlo", take("it")) == "not_found"
    assert [row.reason for row in bank.audit() if row.reason] == ["enrolled", "match"]


def mixed_calls(daemon, count, worker):
    """Accepts, rejects, late claims, cancels and unknown ids, on connections that come and go."""
    outcomes = collections.Counter()
    for first in range(0, count, 20):
        with daemon.connect(bench=True) as client:
            daemon.clients.remove(client)
            for number in range(first, min(first + 20, count)):
                stream = client.open()
                client.feed(stream, speech("it" if number % 3 else "en", 30 + number % 50, 9))
                client.send(stream, verify={"id": "alice" if number % 7 else "nobody",
                                            "reference": f"{worker} {time.time()}"})
                client.send(stream, **{"cancel" if number % 5 == 4 else "end": {}})
                try:
                    outcomes[reason(client.reply(stream))] += 1
                except Refused as refused:
                    outcomes[refused.code] += 1
    return outcomes


@pytest.mark.threads
def test_memory_stays_flat_under_concurrent_calls_and_administration(daemon):
    admin = daemon.connect(bench=True)
    admin.enroll("alice", enrollment("en"))
    admin.call("watchlist_add", enrollment("ru"), name="listed")
    outcomes, resident = collections.Counter(), []
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        for round in range(5):
            work = [pool.submit(mixed_calls, daemon, CALLS // 20, worker) for worker in range(4)]
            admin.ask("key_rotate", prepare=True)
            admin.ask("key_rotate")
            admin.call("watchlist_add", enrollment("ru"), name="listed", replace=True)
            admin.call("identify", take("en"))
            admin.credential("passing", "verify")
            admin.ask("credential_revoke", name="passing")
            outcomes = sum((future.result() for future in work), outcomes)
            resident.append(daemon.resident_bytes() / 2 ** 20)
    print(dict(outcomes), "MiB resident:", [f"{size:.1f}" for size in resident])
    assert outcomes.total() == CALLS and {"match", "not_found"} <= set(outcomes)
    assert "unavailable" not in outcomes
    assert is_sanitized() or resident[-1] - resident[0] < 24
