"""Nodes agree: what one has acknowledged holds on the others, whatever they have in memory."""

import concurrent.futures
import hashlib
import shutil
import sys
import uuid
from pathlib import Path

import pytest

import model_variants
from monitoring import is_ready, metrics
from pbx import AUDIOSOCKET, Pbx, attach, packets
from timbred import StartFailed, wait_until
from voices import enrollment, speech, take
from wire import Client, Refused, pb, reason, refusal


@pytest.fixture
def pair(cluster):
    """Clients of two nodes. The second has accepted "alice", so it has her in memory."""
    here, there = cluster.add().connect(), cluster.add().connect()
    assert reason(here.enroll("alice", enrollment("en"))) == "enrolled"
    assert reason(there.verify("alice", take("en", 0))) == "match"
    return here, there


def test_the_cohort_follows_another_node_at_once(pair):
    here, there = pair
    for id in "it", "fr":
        here.enroll(id, enrollment(id))
    assert there.ask("status").cohort_size == 3
    here.ask("erase", name="it")
    assert there.ask("status").cohort_size == 2


def test_a_name_that_is_too_long_never_reaches_the_database(pair):
    """Cut short, one of these would end in half a character, which PostgreSQL refuses."""
    for id in "é" * 100, "x" + "é" * 100:
        assert refusal(pair[0].verify, id, b"") == "invalid"


def outcome(function, *arguments, **keywords):
    try:
        return reason(function(*arguments, **keywords))
    except Refused as refused:
        return refused.code
    except (EOFError, OSError):  # the daemon's last words may be lost to a reset
        return "unauthenticated"


def lock(client):
    for number in range(5):
        client.verify("alice", take("it", number))


CHANGES = {
    "delete": (lambda client: client.ask("erase", name="alice"), {"not_found"}),
    "opt-out": (lambda client: client.ask("opt_out", name="alice"), {"not_found"}),
    "re-enrollment": (lambda client: client.enroll("alice", enrollment("it"),
                                                   mode=pb.ENROLL_MODE_REPLACE),
                      {"conflict", "mismatch", "uncertain"}),
    "lock": (lock, {"locked"}),
    "revocation": (lambda client: client.ask("credential_revoke", name="ivr"), {"unauthenticated"}),
}


@pytest.mark.parametrize("change", CHANGES)
def test_no_node_accepts_on_the_old_state(cluster, pair, change):
    here, _ = pair
    token = here.credential("ivr", "verify")
    midway, later = (cluster.nodes[1].connect(token) for _ in range(2))
    stream = midway.open("verify", id="alice", decide_at_end=True)
    midway.feed(stream, take("en", 1))
    midway.await_speech(stream, 5)
    make, expected = CHANGES[change]
    make(here)
    assert outcome(midway.finish, stream) in expected
    assert outcome(later.verify, "alice", take("en", 2)) in expected


def test_a_watchlist_change_holds_for_a_call_under_way(pair):
    here, there = pair
    stream = there.open("verify", id="alice", decide_at_end=True)
    there.feed(stream, take("it", 1))
    there.await_speech(stream, 5)
    here.call("watchlist_add", enrollment("it"), name="fraudster")
    assert reason(there.finish(stream)) == "watchlist"
    here.ask("watchlist_remove", name="fraudster")
    assert reason(there.verify("alice", take("it", 2))) != "watchlist"


def test_an_erased_voiceprint_leaves_every_nodes_memory(cluster, pair):
    assert metrics(cluster.nodes[1])["cache_voiceprints"] == 1
    pair[0].ask("erase", name="alice")
    wait_until(lambda: metrics(cluster.nodes[1])["cache_voiceprints"] == 0)


def test_attempts_replays_and_retries_count_across_nodes(pair):
    here, there = pair
    assert reason(here.verify("alice", take("en", 1), reference="call")) == "match"
    assert there.verify("alice", take("en", 1), reference="call").retried
    assert reason(here.verify("alice", take("en", 0))) == "replay"
    streams = [(client, client.open("verify", id="alice", decide_at_end=True))
               for client in 5 * pair]
    for client, stream in streams:
        client.feed(stream, take("it"))
    for client, stream in streams:
        client.send(stream, end={})
    reasons = [reason(client.reply(stream)) for client, stream in streams]
    assert reasons.count("locked") == 6  # the replay was the first of five attempts


def test_two_nodes_enrolling_one_id_have_one_winner(pair):
    for id in "bob", "carol", "dave":
        streams = [(client, client.open("enroll", id=id, consent=str(number)))
                   for number, client in enumerate(pair)]
        for client, stream in streams:
            client.feed(stream, speech("it", 0, 24))
            client.await_speech(stream, 16)
        for client, stream in streams:
            client.send(stream, end={})
        outcomes = [outcome(client.reply, stream) for client, stream in streams]
        assert sorted(outcomes) == ["already_exists", "enrolled"]
        assert pair[0].ask("show", name=id).consent == str(outcomes.index("enrolled"))


def test_nodes_that_start_at_once_set_up_one_deployment(cluster, postgres):
    nodes = [cluster.prepare(joins=False) for _ in range(3)]
    with concurrent.futures.ThreadPoolExecutor() as pool:
        starts = [pool.submit(node.start) for node in nodes]
    winner, = (start.result() for start in starts if not start.exception())
    for loser in set(nodes) - {winner}:
        assert "put back the right key file" in loser.log
        assert not loser.token_file.exists() and not (loser.state / "voiceprint.keys").exists()
    assert postgres.sql("SELECT count(*), max(version) FROM timbre_schema", cluster.url) == "2|2"
    assert len(winner.connect().ask("credential_list").credentials) == 1


def test_a_joining_node_makes_no_key_or_token_and_needs_the_right_key(cluster):
    first = cluster.add()
    second = cluster.prepare(joins=False)
    second.state.mkdir()
    keys = second.state / "voiceprint.keys"
    keys.write_text("ab" * 32 + "\n")
    with pytest.raises(StartFailed, match="does not hold the key"):
        second.start()
    shutil.copy(first.state / "voiceprint.keys", keys)
    assert second.start().connect(first.token).ask("status").store == "postgresql"
    assert not second.token_file.exists()
    assert keys.read_bytes() == (first.state / "voiceprint.keys").read_bytes()


def test_a_node_that_is_pointed_at_an_empty_database_does_not_start_afresh(cluster, postgres):
    node = cluster.add()
    token = node.token
    with postgres.database() as other, pytest.raises(StartFailed, match="is empty"):
        node.restart({"store.url": other})
    assert node.token == token


def test_a_model_reaches_all_nodes_and_outlasts_their_restarts(cluster, pair, tmp_path):
    first, second = cluster.nodes
    old = pair[0].ask("show", name="alice").model
    first.restart({"model": model_variants.renamed(tmp_path / "new.model")})
    new = pair[1].enroll("carlo", enrollment("it")).model
    there = second.restart().connect()
    assert there.enroll("june", enrollment("fr")).model == new != old
    result = there.verify("alice", take("en", 1))
    assert (reason(result), result.model) == ("match", old)


def test_a_backend_may_attach_on_every_node(cluster):
    settings = {**AUDIOSOCKET, "audiosocket.wait": "100s"}
    here, there = (cluster.add(settings).connect() for _ in range(2))
    here.enroll("alice", enrollment("en"))
    call = uuid.uuid4()
    idle, live = (attach(client, call, "verify", id="alice") for client in (here, there))
    Pbx(cluster.nodes[1], call).send(packets(take("en"))).hang_up()
    assert reason(there.reply(live)) == "match"
    here.send(idle, cancel={})
    assert refusal(here.reply, idle) == "cancelled"
    assert [row.reason for row in here.audit(action="verify")] == ["match"]


def test_a_key_is_prepared_copied_and_then_used(cluster, pair):
    (first, second), (here, there) = cluster.nodes, pair
    assert refusal(here.ask, "key_rotate") == "conflict"
    here.ask("key_rotate", prepare=True)
    assert refusal(there.ask, "key_rotate") == "conflict"
    shutil.copy(first.state / "voiceprint.keys", second.state)
    here.ask("key_rotate")
    assert reason(there.verify("alice", take("en", 1))) == "match"

    here.ask("key_rotate", prepare=True)
    here.ask("key_rotate")  # without the copy
    wait_until(lambda: not is_ready(second))
    assert refusal(there.verify, "alice", take("en", 2)) == "unavailable"
    shutil.copy(first.state / "voiceprint.keys", second.state)
    wait_until(lambda: is_ready(second))
    assert reason(there.verify("alice", take("en", 2))) == "match"


def test_haproxy_gives_up_root_and_logs_its_connections(cluster):
    nodes = [cluster.add() for _ in range(3)]
    Client(cluster.balance(), nodes[0].token).close()
    wait_until(lambda: "timbre nodes/node" in cluster.proxy_log.read_text())
    assert "\nUid:\t0\t" not in Path(f"/proc/{cluster.proxy.pid}/status").read_text()


def test_a_decision_waits_only_for_those_on_its_own_speaker(cluster, pair, postgres):
    here, there = pair
    here.enroll("carlo", enrollment("it"))
    key = int.from_bytes(hashlib.sha256(b"alice").digest()[:8], sys.byteorder, signed=True)
    with postgres.holding(f"SELECT pg_advisory_xact_lock_shared({int.from_bytes(b'timbre')}),"
                          f" pg_advisory_xact_lock({key})", cluster.url):
        stream = here.open("verify", id="alice")
        here.feed(stream, take("en", 1))
        wait_until(postgres.has_waiter)
        assert reason(there.verify("carlo", take("it"))) == "match"
    assert reason(here.finish(stream)) == "match"


def test_a_watchlist_change_decrypts_only_what_is_new(cluster, pair, postgres):
    here, there = pair
    here.call("watchlist_add", enrollment("it"), name="first")
    assert there.verify("alice", take("it")).watchlist_entry == "first"
    postgres.sql("UPDATE secrets SET sealed = 'unreadable' WHERE owner = 'first'", cluster.url)
    here.call("watchlist_add", enrollment("ru"), name="second")
    assert [there.verify("alice", take(voice, 1)).watchlist_entry for voice in ("it", "ru")] == [
        "first", "second"]
