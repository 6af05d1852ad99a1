"""One voice on many accounts: duplicates, replaced voices, and voices that fail on several ids."""

import pytest

import voices
from cli_support import answer, enrollment_file, printed, take_file
from model_tool import write_list
from pbx import AUDIOSOCKET, Pbx, attach, packets
from timbred import wait_until
from wire import pb, reason, refusal, turned_away

KEEPING = pytest.mark.settings({"retention.failed_voices": "30d", "lockout.attempts": 0})
REPLACE = {"mode": pb.ENROLL_MODE_REPLACE}


def recording(voice, number):
    return voices.speech(voice, 30 * number, 30)


def flagged(client):
    return client.ask("flagged_list").voices


def settle(client):
    """A failed call lives on until its voice has been dealt with."""
    wait_until(lambda: client.ask("status").live_calls == 0)


def fail(client, voice, *ids):
    for number, id in enumerate(ids):
        refusal(client.verify, id, voices.take(voice, 10 + number), decide_at_end=True,
                reference=f"{voice} as {id}")
        settle(client)


@pytest.fixture
def victims(bank):
    for id, voice in ("june", "fr"), ("olga", "ru"):
        assert not bank.enroll(id, voices.enrollment(voice)).same_voice
    return bank


def test_an_enrollment_names_the_other_ids_of_its_voice(victims):
    assert victims.enroll("bob", recording("en", 1), reference="r").same_voice == ["alice"]
    third = victims.enroll("carol", recording("en", 2))
    assert (sorted(third.same_voice), third.customers_searched) == (["alice", "bob"], 4)
    row, = victims.audit(action="same_voice", reference="r")
    assert (row.id, row.detail) == ("alice", "bob") and row.score.score >= row.score.threshold
    victims.ask("erase", name="alice")
    assert victims.enroll("bob", recording("en", 3), **REPLACE).same_voice == ["carol"]


@pytest.mark.settings({"fraud.customers_searched": 2})
def test_an_enrollment_searches_the_newest_and_the_watchlist_everyone(victims):
    result = victims.enroll("bob", recording("en", 1))
    assert (result.same_voice, result.customers_searched) == ([], 2)
    assert sorted(victims.call("watchlist_add", recording("en", 2), name="x").same_voice) == [
        "alice", "bob"]


@pytest.mark.threads
def test_enrollments_at_the_same_moment_find_each_other(daemon, tmp_path):
    rows = [(f"id{n}", voices.write_wav(tmp_path / f"{n}.wav", recording("it", n)))
            for n in range(4)]
    summary = answer(daemon, "enroll", "--from", write_list(tmp_path / "list", "id path", rows))
    assert sorted(len(row["same_voice"]) for row in summary["flagged"]) == [1, 2, 3]


def test_replacing_a_voice_by_another_is_flagged(daemon, bank, tmp_path):
    assert not bank.enroll("alice", recording("en", 1), **REPLACE).different_voice
    said = printed(daemon, "enroll", "alice", enrollment_file(tmp_path, "it"), "--replace")
    assert "not the voice" in said
    assert [row.detail for row in bank.audit(action="enroll")] == [
        "new", "replace", "replace, different voice"]


def test_a_listed_customer_is_named_and_barred_until_cleared(daemon, victims, tmp_path):
    path = voices.write_wav(tmp_path / "listed.wav", recording("en", 1))
    assert "also enrolled as alice" in printed(daemon, "watchlist", "add", "mule", path)
    for voice in "en", "it":  # whoever calls, even a voice that the entry does not match
        result = victims.verify("alice", voices.take(voice, 5))
        assert (reason(result), result.watchlist_entry) == ("watchlist", "mule")
    assert answer(daemon, "show", "alice")["listed_as"] == "mule"
    assert reason(victims.verify("june", voices.take("fr"))) == "match"
    victims.ask("unlock", name="alice")
    assert turned_away(victims.verify("alice", voices.take("it", 6)))
    victims.call("watchlist_add", recording("en", 1), name="mule", replace=True)
    victims.ask("watchlist_remove", name="mule")
    assert reason(victims.verify("alice", voices.take("en", 6))) == "match"


def test_no_failed_voice_is_kept_by_default(victims):
    fail(victims, "it", "alice", "june", "olga", "nobody")
    assert not flagged(victims) and not victims.audit(action="flag")


@KEEPING
@pytest.mark.threads
def test_a_voice_that_fails_on_three_ids_is_flagged_and_can_be_listed(daemon, victims, tmp_path):
    victims.enroll("carlo", voices.enrollment("it"))
    fail(victims, "ru", "alice", "alice", "alice", "june")
    fail(victims, "it", "alice", "nobody")
    assert not flagged(victims)
    daemon.restart()
    client = daemon.connect()
    client.verify("june", voices.take("it", 15), decide_at_end=True, reference="third")
    settle(client)
    voice, = answer(daemon, "flagged", "list")["voices"]
    assert (voice["tried"], voice["same_voice"]) == (["alice", "june", "nobody"], ["carlo"])
    assert [(row.reference, row.detail) for row in client.audit(action="flag")] == [
        ("third", voice["name"])]

    assert answer(daemon, "flagged", "watch", voice["name"], "prober")["same_voice"] == ["carlo"]
    assert not flagged(client)
    assert answer(daemon, "verify", "olga", take_file(tmp_path, "it"),
                  status=1)["watchlist_entry"] == "prober"


@KEEPING
def test_kept_voices_go_with_the_customer_whose_they_may_be(victims):
    victims.ask("opt_out", name="private")
    fail(victims, "it", "alice", "june", "private")
    assert not flagged(victims)
    fail(victims, "it", "olga", "nobody")
    names = {voice.reference: voice.name for voice in flagged(victims)}
    assert set(names) == {"it as olga", "it as nobody"}
    victims.ask("erase", name="olga")
    assert [list(voice.tried) for voice in flagged(victims)] == [["alice", "june", "nobody"]]
    victims.ask("flagged_remove", name=names["it as nobody"])
    assert not flagged(victims)
    assert refusal(victims.ask, "flagged_remove", name=names["it as nobody"]) == "not_found"


@KEEPING
@pytest.mark.parametrize("retention", ["1s", "0"])
def test_kept_voices_expire(daemon, victims, retention):
    fail(victims, "it", "alice", "june", "olga")
    assert flagged(victims)
    client = daemon.restart({"retention.failed_voices": retention}).connect()
    wait_until(lambda: not flagged(client))
    client = daemon.restart({"retention.failed_voices": "30d"}).connect()
    fail(client, "it", "nobody")
    assert not flagged(client)


@KEEPING
def test_only_an_admin_sees_flagged_voices(daemon, client):
    backend = daemon.connect(client.credential("backend", "verify", "enroll"))
    for request in "flagged_list", "flagged_watch", "flagged_remove":
        assert refusal(backend.ask, request) == "forbidden"


@KEEPING
def test_a_joint_claim_counts_once_and_an_accept_not_at_all(daemon, victims, tmp_path):
    def listen(voice, number, *ids):
        daemon.cli("listen", take_file(tmp_path, voice, number), *(f"--claim={id}" for id in ids))
        settle(victims)

    for number, id in enumerate(["nobody", "somebody", "anybody"]):
        listen("en", number, id, "alice")
    listen("it", 0, "alice", "june", "olga")
    listen("it", 1, "june", "alice")
    listen("it", 2, "nobody")
    assert not flagged(victims)
    listen("it", 3, "somebody")
    assert [list(voice.tried) for voice in flagged(victims)] == [["alice", "nobody", "somebody"]]


@KEEPING
@pytest.mark.settings(AUDIOSOCKET)
def test_keeping_a_voice_does_not_hold_up_the_next_claim_on_its_call(daemon, victims):
    pbx = Pbx(daemon).send(packets(voices.speech("en", 30, 20)))
    assert refusal(victims.reply, attach(victims, pbx.call, "verify", id="alcie")) == "not_found"
    assert reason(victims.reply(attach(victims, pbx.call, "verify", id="alice"))) == "match"
