"""The lock-out."""

import time

import pytest

from timbred import wait_until
from voices import enrollment, speech, take
from wire import pb, reason

IMPOSTOR = speech("it", 30, 6)


def attempt(client, **fields):
    return client.verify("alice", IMPOSTOR, **fields)


def failures(client):
    return client.ask("show", name="alice").failed_attempts


def test_five_failures_lock_for_15_minutes_across_a_restart(bank, daemon):
    results = [attempt(bank) for _ in range(5)]
    assert [result.locked_until_ms > 0 for result in results] == [False] * 4 + [True]
    assert results[-1].locked_until_ms - bank.audit(action="lock")[0].time_ms == 15 * 60 * 1000
    daemon.kill()
    client = daemon.start().connect()
    locked = client.verify("alice", take("en"))
    assert (locked.decision, reason(locked)) == (pb.DECISION_INCONCLUSIVE, "locked")
    assert not locked.HasField("score") and locked.locked_until_ms == results[-1].locked_until_ms
    client.enroll("alice", enrollment("en"), mode=pb.ENROLL_MODE_REPLACE)
    assert reason(client.verify("alice", take("en"))) == "locked"
    client.ask("unlock", name="alice")
    assert reason(client.verify("alice", take("en"))) == "match"


def test_an_accept_clears_the_count_even_at_the_last_attempt(bank):
    for _ in range(4):
        attempt(bank)
    assert failures(bank) == 4
    result = bank.verify("alice", take("en"))
    assert (reason(result), result.locked_until_ms, failures(bank)) == ("match", 0, 0)


def test_too_little_speech_does_not_count(bank):
    for _ in range(6):
        assert reason(bank.verify("alice", speech("it", 30, 2))) == "too_little_speech"
    assert failures(bank) == 0


@pytest.mark.settings({
    "lockout.attempts": 1, "lockout.duration": "40ms", "lockout.max_duration": "100ms"})
def test_locks_double_up_to_a_limit(bank):
    for _ in range(4):
        until_ms = attempt(bank).locked_until_ms
        wait_until(lambda: time.time() * 1000 > until_ms + 1)
    assert reason(bank.verify("alice", take("en"), decide_at_end=True)) == "match"
    attempt(bank)
    assert [row.detail for row in bank.audit(action="lock")] == [
        f"for {seconds} s" for seconds in (0.04, 0.08, 0.1, 0.1, 0.04)]


@pytest.mark.settings({"lockout.attempts": 0})
def test_it_can_be_turned_off(bank):
    assert "locked" not in {reason(attempt(bank)) for _ in range(7)}


@pytest.mark.threads
def test_parallel_attempts_get_five_scores_between_them(bank, daemon):
    clients = [daemon.connect() for _ in range(12)]
    streams = [client.open("verify", id="alice") for client in clients]
    for client, stream in zip(clients, streams):
        client.await_speech(stream)
    for client, stream in zip(clients, streams):
        client.feed(stream, IMPOSTOR)
    results = [client.finish(stream) for client, stream in zip(clients, streams)]
    assert sum(result.HasField("score") for result in results) == 5
    assert sum(reason(result) == "locked" for result in results) == 7


def test_a_call_that_began_before_a_lock_is_not_accepted(bank):
    stream = bank.open("verify", id="alice")
    bank.await_speech(stream)
    for _ in range(5):
        attempt(bank)
    assert reason(bank.finish(stream, take("en"))) == "locked"


def undecided_call(client):
    """An open call that has had a look and no answer. Some voice at some point is that doubtful."""
    for voice, start in ((voice, start) for start in range(30, 200, 6) for voice in ("fr", "ru")):
        audio = speech(voice, start, 12)
        whole = client.verify("alice", audio)
        client.ask("unlock", name="alice")
        if whole.speech_seconds >= 6 and reason(whole) != "match":
            stream = client.open("verify", id="alice", reference="left")
            client.feed(stream, audio[:int(16000 * whole.audio_seconds) - 100])
            wait_until(lambda: failures(client))
            return stream
    pytest.fail("every call was decided at its first look")


@pytest.mark.parametrize("how", ["cancel", "disconnect", "crash"])
def test_an_abandoned_attempt_counts(bank, daemon, how):
    stream = undecided_call(bank)
    if how == "cancel":
        bank.send(stream, cancel={})
    elif how == "disconnect":
        bank.close()
    else:
        daemon.kill()
        daemon.start()
    client = daemon.connect()
    assert failures(client) == 1
    if how != "crash":
        row, = wait_until(lambda: client.audit(reference="left"))
        assert (row.reason, row.HasField("score")) == ("abandoned", True)
