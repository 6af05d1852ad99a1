"""The watchlist, identification, replays and retries."""

import time

import numpy
import pytest

from listening import Listened
from timbred import wait_until
from voices import enrollment, speech, take
from wire import pb, reason, refusal, turned_away

REPLACE = {"mode": pb.ENROLL_MODE_REPLACE}


def watch(client, name, voice, **fields):
    return client.call("watchlist_add", speech(voice, 100, 30), name=name, **fields)


def test_a_listed_voice_is_rejected_by_name_and_cannot_enroll(bank, daemon):
    assert reason(watch(bank, "mallory", "it")) == "enrolled"
    assert refusal(watch, bank, "mallory", "it") == "already_exists"
    client = daemon.restart().connect()
    for result in (client.verify("alice", take("it")), client.enroll("bob", enrollment("it"))):
        assert (result.decision, reason(result)) == (pb.DECISION_REJECT, "watchlist")
        assert result.watchlist_entry == "mallory" and "mallory" in result.message
    assert [row.detail for row in client.audit() if row.reason == "watchlist"] == ["mallory"] * 2
    assert refusal(client.ask, "show", name="bob") == "not_found"
    assert reason(client.verify("alice", take("en"))) == "match"
    assert [entry.name for entry in client.ask("watchlist_list").entries] == ["mallory"]
    client.ask("watchlist_remove", name="mallory")
    assert turned_away(client.verify("alice", take("it")))
    assert refusal(client.ask, "watchlist_remove", name="mallory") == "not_found"


def test_a_voice_that_only_shares_a_style_is_no_match(bank):
    """The French and Russian prompts score far higher against each other than strangers do."""
    bank.enroll("june", enrollment("fr"))
    assert not any(candidate.match for candidate in bank.call("identify", take("ru")).candidates)
    watch(bank, "listed", "fr")
    assert reason(bank.enroll("other", enrollment("ru"))) == "enrolled"


def test_a_listed_voice_is_rejected_however_well_it_matches_its_claim(bank):
    watch(bank, "alice herself", "en")
    result = bank.verify("alice", speech("en", 30, 30), decide_at_end=True)
    assert reason(result) == "watchlist" and result.score.score > result.score.threshold
    row, = bank.audit(action="watchlist_hit")
    assert (row.id, row.detail, row.score) == ("alice", "alice herself", result.watchlist_score)
    assert row.score.score >= row.score.threshold > 0 and row.score.score != result.score.score


@pytest.mark.settings({"lockout.attempts": 1})
@pytest.mark.parametrize("at_end", [False, True])
def test_a_locked_or_unknown_id_is_screened_all_the_same(bank, at_end):
    bank.verify("alice", take("fr"))
    watch(bank, "mallory", "it")
    for id, expected in ("alice", "locked"), ("nobody", "watchlist"):
        result = bank.verify(id, take("it"), decide_at_end=at_end)
        assert (reason(result), result.watchlist_entry) == (expected, "mallory")
        assert "mallory" in result.message and not result.HasField("score")
        assert [row.detail for row in bank.audit(id=id) if row.reason == "watchlist"] == ["mallory"]
    honest = bank.verify("alice", take("en"), decide_at_end=at_end)
    assert (reason(honest), honest.watchlist_entry) == ("locked", "")
    assert refusal(bank.verify, "nobody", take("en"), decide_at_end=at_end) == "not_found"


def test_an_entry_added_during_a_call_counts_and_comes_before_a_replay(bank):
    audio = speech("en", 100, 30)
    assert reason(bank.verify("alice", audio, decide_at_end=True)) == "match"
    stream = bank.open("verify", id="alice", decide_at_end=True)
    bank.feed(stream, audio)
    watch(bank, "late", "en")
    assert reason(bank.finish(stream)) == "watchlist"


def test_identify_ranks_speakers_and_finds_one_voice_under_two_ids(bank):
    for id, audio in [("june", enrollment("fr")), ("carlo", enrollment("it")),
                      ("alias", speech("it", 100, 30))]:
        bank.enroll(id, audio)
    ranked = bank.call("identify", take("it"), limit=3).candidates
    assert {candidate.id for candidate in ranked[:2]} == {"carlo", "alias"}
    assert [candidate.match for candidate in ranked] == [True, True, False]
    assert ranked[0].score >= ranked[1].score > ranked[2].score
    short = bank.call("identify", speech("it", 0, 1))
    assert reason(short) == "too_little_speech" and not short.candidates
    assert [row.reason for row in bank.audit(action="identify")] == ["ranked", "too_little_speech"]


def quieter(audio):
    samples = numpy.frombuffer(audio, "<i2")
    return (samples / 4 +
            numpy.random.default_rng(1).normal(0, 8, len(samples))).astype("<i2").tobytes()


def test_enrollment_audio_and_accepted_calls_cannot_be_played_again(bank, daemon):
    assert reason(bank.verify("alice", take("en"))) == "match"
    client = daemon.restart().connect()
    for audio in (take("en"), quieter(take("en")[246:]), quieter(speech("en", 13.0001, 10))):
        result = client.verify("alice", audio)
        assert (result.decision, reason(result)) == (pb.DECISION_REJECT, "replay")
    assert client.ask("show", name="alice").failed_attempts == 3
    assert reason(client.verify("alice", take("en", 1))) == "match"


@pytest.mark.parametrize("before, after", [(90, 0), (60, 60)])
def test_a_replay_is_found_anywhere_in_a_long_call(bank, before, after):
    audio = speech("en", 100, before) + speech("en", 5, 8) + speech("en", 200, after)
    assert reason(bank.verify("alice", audio, decide_at_end=True)) == "replay"


def test_pauses_do_not_push_a_replay_out_of_sight(bank):
    halting = b"".join(speech("en", 100 + number, 0.5) + bytes(3 * 16000) for number in range(30))
    assert reason(bank.verify("alice", halting + speech("en", 5, 8),
                              decide_at_end=True)) == "replay"


@pytest.mark.threads
def test_of_parallel_calls_with_one_recording_one_is_accepted(bank, daemon):
    clients = [daemon.connect() for _ in range(4)]
    streams = [client.open("verify", id="alice", decide_at_end=True) for client in clients]
    for client, stream in zip(clients, streams):
        client.feed(stream, take("en"))
        client.await_speech(stream, 5)
    for client, stream in zip(clients, streams):
        client.send(stream, end={})
    reasons = sorted(reason(client.reply(stream)) for client, stream in zip(clients, streams))
    assert reasons == ["match", "replay", "replay", "replay"]


@pytest.mark.settings({"fraud.replay": "off"})
def test_with_replay_off_no_fingerprint_is_kept(bank):
    assert {reason(bank.verify("alice", enrollment("en"))) for _ in range(2)} == {"match"}
    assert bank.ask("key_list").keys[0].records == 1


@pytest.mark.settings({"lockout.attempts": 0})
def test_fingerprints_are_bounded_and_go_with_the_voiceprint(bank):
    starts = iter(range(30, 400, 7))
    for _ in range(27):
        while reason(bank.verify("alice", speech("en", next(starts), 7))) != "match":
            pass
    assert bank.ask("key_list").keys[0].records == 1 + 1 + 24
    bank.ask("erase", name="alice")
    assert bank.ask("key_list").keys[0].records == 0


@pytest.mark.parametrize("voice", ["en", "fr", "it"])
def test_a_retry_gets_the_recorded_answer_and_is_not_another_attempt(bank, daemon, voice):
    first = bank.verify("alice", take(voice), reference="call 1")
    attempts = bank.ask("show", name="alice").failed_attempts
    again = daemon.connect().verify("alice", take(voice), reference="call 1", chunk=777)
    assert again.retried and not first.retried
    again.retried = False
    assert again == first and bank.ask("show", name="alice").failed_attempts == attempts
    assert [row.detail for row in bank.audit(reference="call 1")] == ["", "retry"]


def test_a_retry_needs_the_same_reference_credential_and_audio(bank, daemon):
    other = daemon.connect(bank.credential("other", "verify"))
    assert reason(bank.verify("alice", take("en"), reference="r")) == "match"
    for client, audio, reference in [(bank, take("en"), "s"), (other, take("en"), "r"),
                                     (bank, take("en"), ""), (bank, take("en")[2:], "r")]:
        result = client.verify("alice", audio, reference=reference)
        assert (reason(result), result.retried) == ("replay", False)
    bank.ask("unlock", name="alice")
    assert turned_away(bank.verify("alice", take("it"), reference="r"))


def test_a_call_that_is_accepted_only_when_sent_again_is_remembered(bank):
    call = {"audio": speech("en", 100, 30), "decide_at_end": True}
    watch(bank, "mistake", "en")
    assert reason(bank.verify("alice", reference="r", **call)) == "watchlist"
    bank.ask("watchlist_remove", name="mistake")
    again = bank.verify("alice", reference="r", **call)
    assert (reason(again), again.retried) == ("match", False)
    assert reason(bank.verify("alice", reference="s", **call)) == "replay"


@pytest.mark.parametrize("at_end", [False, True])
def test_a_stricter_rate_for_the_same_call_is_a_second_decision(bank, at_end):
    call = {"audio": speech("en", 100, 50), "reference": "r", "decide_at_end": at_end}
    first = bank.verify("alice", **call)
    second = bank.verify("alice", false_accept_rate=0.001, **call)
    assert (reason(first), reason(second), second.retried) == ("match", "match", False)
    assert second.score.false_accept_rate == 0.001
    assert bank.ask("show", name="alice").failed_attempts == 0
    call["audio"] = call["audio"][2:]
    assert reason(bank.verify("alice", false_accept_rate=0.001, **call)) == "replay"


def test_a_retried_replay_stays_a_replay(bank):
    results = [bank.verify("alice", enrollment("en"), reference="r") for _ in range(2)]
    assert [(reason(result), result.retried) for result in results] == [("replay", False),
                                                                        ("replay", True)]


@pytest.mark.settings({"fraud.retry_window": "100ms"})
def test_a_retry_comes_too_late(bank):
    bank.verify("alice", take("en"), reference="r")
    answered = time.time()
    wait_until(lambda: time.time() > answered + 0.11)
    assert reason(bank.verify("alice", take("en"), reference="r")) == "replay"


@pytest.mark.settings({"lockout.attempts": 1})
@pytest.mark.parametrize("change", ["erase", "opt_out", "lock", "replace"])
def test_no_retry_survives_a_change_to_the_speaker(bank, change):
    assert reason(bank.verify("alice", take("en"), reference="r")) == "match"
    if change == "lock":
        bank.verify("alice", take("it"))
        assert reason(bank.verify("alice", take("en"), reference="r")) == "locked"
        bank.ask("unlock", name="alice")
    else:
        if change != "replace":
            bank.ask(change, name="alice")
        if change == "opt_out":
            bank.ask("lift_opt_out", name="alice")
        bank.enroll("alice", enrollment("it"), **REPLACE)
    result = bank.verify("alice", take("en"), reference="r")
    assert result.decision != pb.DECISION_ACCEPT and not result.retried


def test_the_look_that_settles_a_call_spends_the_watchlists_whole_rate(bank):
    watch(bank, "mallory", "it")
    settled = bank.verify("alice", take("it"))
    events = Listened(bank).feed(take("it"))
    events.finish()
    hit = next(event for event in events.events if event.watchlist_entry)
    assert settled.watchlist_score.score == hit.score.score
    assert settled.watchlist_score.threshold < hit.score.threshold
