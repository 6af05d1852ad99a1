"""Three daemons behind HAProxy, under load, while things fail. TIMBRE_FAILOVER_ROUNDS makes a soak
of it."""

import collections
import concurrent.futures
import contextlib
import itertools
import os
import signal
import time

from monitoring import is_ready, metrics
from timbred import wait_until
from voices import enrollment, speech, take
from wire import PATIENCE, Client, Refused, reason, refusal

ROUNDS = int(os.environ.get("TIMBRE_FAILOVER_ROUNDS", 1))
SETTINGS = {"threads": 1, "fraud.replay": "off", "lockout.attempts": 0, "limits.drain_time": "10m"}


class Load:
    """Backends that each take a new connection for every piece of work, and note what they are
    told. A failure is allowed only if it is retryable or the connection is lost."""

    def __init__(self, address, token):
        self.address, self.token = address, token
        self.numbers = itertools.count()
        self.done = collections.Counter()
        self.decisions, self.enrolled, self.doomed, self.deleted = {}, set(), set(), set()
        self.dropped = []  # calls that failed after a node had taken them up
        self.backends, self.stopping = [], False

    @contextlib.contextmanager
    def running(self):
        jobs = 4 * [self.verify] + 2 * [self.enroll_and_delete]
        with concurrent.futures.ThreadPoolExecutor(len(jobs)) as pool:
            self.backends = [pool.submit(self.work, *job) for job in enumerate(jobs)]
            try:
                yield
            finally:
                self.stopping = True
        for backend in self.backends:
            backend.result()

    def work(self, number, job):
        deadline = time.monotonic() + 5 * PATIENCE * ROUNDS
        while not self.stopping and time.monotonic() < deadline:
            try:
                with Client(self.address, self.token) as client:
                    job(client)
                self.done[number] += 1
            except (Refused, EOFError, ConnectionError) as failure:
                assert not isinstance(failure, Refused) or failure.failure.retryable, failure
                time.sleep(0.02)

    def carry_on(self):
        """Waits until every backend has begun and finished another piece of work."""
        before = self.done.copy()
        wait_until(lambda: all(backend.done() or self.done[number] > before[number] + 1
                               for number, backend in enumerate(self.backends)))

    def call(self, client, purpose, id, audio, pauses=0):
        reference = f"call {next(self.numbers)}"
        stream = client.open(purpose, id=id, reference=reference)
        client.await_speech(stream)
        try:
            for _ in range(pauses):
                client.feed(stream, audio[:16000])
                audio = audio[16000:]
                time.sleep(0.03)
            self.decisions[reference] = reason(client.finish(stream, audio))
        except (Refused, EOFError, ConnectionError):
            if client.progress[stream]:
                self.dropped.append(reference)
            raise
        return self.decisions[reference]

    def verify(self, client):
        assert self.call(client, "verify", "alice", take("en"), pauses=3) == "match"
        for id in sorted(self.deleted)[-2:]:
            try:
                client.verify(id, take("en"))
                raise AssertionError(f"{id} was deleted, and still got a decision")
            except Refused as refused:
                if refused.code != "not_found":
                    raise

    def enroll_and_delete(self, client):
        id = f"customer {next(self.numbers):06}"
        assert self.call(client, "enroll", id, speech("en", 0, 22)) == "enrolled"
        self.enrolled.add(id)
        with Client(self.address, self.token) as other:  # perhaps another node, which caches it
            assert self.call(other, "verify", id, take("en")) == "match"
        if len(self.enrolled) % 2:
            self.doomed.add(id)
            client.ask("erase", name=id)
            self.deleted.add(id)
        time.sleep(0.1)


def await_service(cluster, load):
    wait_until(lambda: all(is_ready(node) and cluster.is_routed(node) for node in cluster.nodes))
    load.carry_on()


def kill(cluster, node, load):
    wait_until(lambda: metrics(node)["live_calls"])
    node.kill()
    load.carry_on()
    wait_until(lambda: not cluster.is_routed(node))
    node.start()


def drain(cluster, node, load):
    """Some calls are held open across the whole drain, so that it is sure to have some."""
    dropped, held = len(load.dropped), []
    with contextlib.ExitStack() as stack:
        while metrics(node)["live_calls"] <= len(load.backends):
            client = stack.enter_context(Client(load.address, load.token))
            held.append((client, client.open("verify", id="alice")))
            client.await_speech(held[-1][1])
        node.process.send_signal(signal.SIGTERM)
        wait_until(lambda: not cluster.is_routed(node))
        load.carry_on()
        assert {reason(client.finish(stream, take("en"))) for client, stream in held} == {"match"}
        assert any(client.draining for client, _ in held)
    assert node.process.wait(PATIENCE) == 0
    node.restart()
    await_service(cluster, load)
    assert len(load.dropped) == dropped


def check_records(node, load):
    client = node.connect()
    audited = {row.reference: row.reason for row in client.audit()}
    assert {reference: audited.get(reference) for reference in load.decisions} == load.decisions
    for id in load.enrolled - load.doomed:
        assert client.ask("show", name=id).recordings == 1
    for id in load.deleted:
        assert refusal(client.verify, id, take("en")) == "not_found"
        assert client.audit(id=id)[-1].action == "delete"


def test_a_kill_a_drain_and_a_database_restart_lose_nothing(cluster, postgres):
    nodes = [cluster.add({**SETTINGS, "listen": cluster.fixed_address(),
                          "metrics.listen": cluster.fixed_address()}) for _ in range(3)]
    nodes[0].connect().enroll("alice", enrollment("en"))
    nodes[0].clients.pop().close()
    load = Load(cluster.balance(), nodes[0].token)
    with load.running():
        for round in range(ROUNDS):
            await_service(cluster, load)
            kill(cluster, nodes[round % 3], load)
            await_service(cluster, load)
            drain(cluster, nodes[(round + 1) % 3], load)
            with postgres.away(signal.SIGINT if round % 2 else signal.SIGQUIT):
                wait_until(lambda: not any(map(cluster.is_routed, nodes)))
        await_service(cluster, load)
    assert load.deleted and load.enrolled - load.doomed
    for node in nodes:
        check_records(node, load)
    print(f"{len(load.decisions)} results, {len(load.enrolled)} enrollments, {len(load.deleted)} "
          f"deletions; {len(load.dropped)} calls cut by kills and database restarts")
