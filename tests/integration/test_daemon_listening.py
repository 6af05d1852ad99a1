"""Calls that stay open: claims at any time, events, and backends that come and go."""

import signal
import uuid

import pytest

import model_variants
from listening import Listened, describe
from monitoring import MONITORED, metrics
from pbx import AUDIOSOCKET, Pbx, attach, packets
from programs import SHIPPED_MODEL, is_sanitized
from timbred import wait_until
from voices import enrollment, speech, take
from wire import Refused, pb, reason, refusal, turned_away

MEDIA = pytest.mark.settings({**AUDIOSOCKET, **MONITORED, "audiosocket.wait": "100s"})
ACCEPTED = "decision match alice"


def failures(client, id="alice"):
    return client.ask("show", name=id).failed_attempts


def watch(client, voice, name="mallory"):
    client.call("watchlist_add", speech(voice, 100, 30), name=name)


def long_call(voice, seconds=40):
    return speech(voice, 140, seconds)


@pytest.mark.settings({"fraud.replay": "off"})
@pytest.mark.parametrize("voice", ["en", "it"])
def test_a_claim_from_the_start_is_decided_as_a_verification(bank, voice):
    verified = bank.verify("alice", take(voice))
    for chunk in 64000, 333:
        result = Listened(bank, "alice").feed(take(voice), chunk=chunk).next().result
        assert (result.reason, result.audio_seconds) == (verified.reason, verified.audio_seconds)
        assert result.score.score == pytest.approx(verified.score.score, abs=0.01)
        assert result.score.threshold == pytest.approx(verified.score.threshold)


def test_a_call_without_a_claim_only_ends(bank):
    call = Listened(bank, reference="quiet").feed(take("en"))
    assert call.finish() == [] and call.end.audio_seconds == 12 and not call.end.accepted
    assert [row.reason for row in bank.audit(action="listen")] == ["start", "end"]


def test_a_late_claim_is_answered_from_the_speech_before_it(bank):
    call = Listened(bank).feed(take("en") + bytes(100 * 16000)).claim("alice")
    event = call.next()
    assert (describe(event), event.accepted) == (ACCEPTED, ["alice"])
    assert event.result.speech_seconds > 8


def test_a_mistyped_id_can_be_corrected(bank):
    bank.enroll("carlo", enrollment("it"))
    call = Listened(bank).feed(take("en")).claim("alise ").claim("carlo").claim("alice")
    assert call.finish() == ["decision not_enrolled alise ", "decision mismatch carlo", ACCEPTED]
    assert (failures(bank), failures(bank, "carlo")) == (0, 1)


def test_asking_again_at_a_stricter_rate_is_a_second_decision(bank):
    call = Listened(bank, "alice").feed(take("en"))
    first = call.next().result
    second = call.feed(take("en", 1)).claim("alice", false_accept_rate=0.001).next().result
    assert (reason(second), second.score.false_accept_rate) == ("match", 0.001)
    assert second.speech_seconds > first.speech_seconds + 10
    assert call.feed(take("en", 2)).claim("alice").next().result.score == second.score
    assert call.finish() == [ACCEPTED] * 3 and call.end.accepted == ["alice"]
    assert failures(bank) == 0


@pytest.mark.settings({"model": SHIPPED_MODEL})
@pytest.mark.parametrize("early_claim", [["alice"], []])
def test_a_late_question_is_not_answered_by_someone_who_has_left(bank, early_claim):
    call = Listened(bank, *early_claim).feed(speech("en", 40, 40) + speech("it", 60, 12))
    call.claim("alice", false_accept_rate=0.001).finish()
    assert {reason(event.result) for event in call.events
            if event.result.score.false_accept_rate == 0.001} == {"different_voice"}


def test_a_rate_that_the_model_cannot_hold_leaves_the_call_and_its_accept(bank):
    call = Listened(bank, "alice").feed(take("en")).claim("alice", false_accept_rate=1e-9)
    assert call.finish() == [ACCEPTED, "decision uncertain alice"]
    assert "calibration" in call.events[-1].message and call.end.accepted == ["alice"]


def test_asking_again_gives_an_impostor_no_new_score(bank):
    call = Listened(bank, "alice").feed(take("it"))
    first = call.next().result
    for number in range(1, 8):
        again = call.feed(take("it", number)).claim("alice").next().result
        assert (reason(again), again.score) == ("mismatch", first.score)
    assert failures(bank) == 1


@pytest.mark.settings({"fraud.replay": "off"})
def test_each_further_id_needs_a_higher_score(bank):
    for id in "b", "c":
        bank.enroll(id, enrollment("it"))

    def threshold(*claims):
        call = Listened(bank).feed(take("en"))
        for ids in claims:
            call.claim(*ids)
        assert call.finish()[-1] == ACCEPTED
        return call.events[-1].result.score.threshold
    alone = threshold(["alice"])
    assert alone == threshold(["nobody"], ["alice", "alice"])
    assert alone < threshold(["b"], ["alice"]) < threshold(["b"], ["c"], ["alice"])
    assert alone < threshold(["b", "alice"]) < threshold(["b", "c", "alice"])


@pytest.mark.settings({"lockout.attempts": 1})
def test_one_holder_of_a_joint_account_does_not_lock_the_other(bank):
    bank.enroll("carlo", enrollment("it"))
    for number in range(6):
        assert Listened(bank, "carlo", "alice").feed(take("en", number)).finish() == [ACCEPTED]
    assert bank.ask("show", name="carlo").locked_until_ms == 0
    assert turned_away(Listened(bank, "carlo", "alice").feed(take("fr")).next().result)
    assert (failures(bank), failures(bank, "carlo")) == (1, 1)


def test_an_abandoned_call_keeps_its_failure_and_loses_its_accept(bank, daemon):
    for voice in "en", "it":
        backend = daemon.connect()
        Listened(backend, "alice", reference=voice).feed(take(voice)).next()
        backend.close()
        wait_until(lambda: bank.ask("call_state", name=voice).ended)
        state = bank.ask("call_state", name=voice)
        assert state.events[-1].abandoned and not state.accepted
    assert failures(bank) == 1


@pytest.mark.settings({"lockout.attempts": 1})
def test_screening_needs_no_claim_and_is_not_hidden_by_a_lock_or_an_unknown_id(bank):
    bank.verify("alice", take("fr"))
    watch(bank, "it")
    for ids, answers in [((), []), (["alice"], ["decision locked alice"]),
                         (["nobody"], ["decision not_enrolled nobody"])]:
        call = Listened(bank, *ids).feed(take("it"))
        assert call.finish() == [*answers, "watchlist mallory"]
        assert call.events[-1].score.score >= call.events[-1].score.threshold > 0
    assert [(row.id, row.detail) for row in bank.audit() if row.reason == "watchlist"] == [
        ("", "mallory"), ("alice", "mallory"), ("nobody", "mallory")]


def test_screening_goes_on_after_an_accept_and_withdraws_it(bank):
    call = Listened(bank, "alice").feed(take("en"))
    assert describe(call.next()) == ACCEPTED
    watch(bank, "en")
    hit = call.feed(long_call("en")).next()
    assert describe(hit) == "watchlist mallory" and not hit.accepted
    assert describe(call.claim("alice").next()) == "decision watchlist alice"


def test_a_change_of_speaker_withdraws_the_accept_and_starts_the_evidence_again(bank):
    call = Listened(bank, "alice", reference="r").feed(long_call("en", 24) + long_call("it", 24))
    accept, change, reject = (call.next() for _ in range(3))
    assert [describe(event) for event in (accept, change, reject)] == [
        ACCEPTED, "speaker_change", "decision mismatch alice"]
    assert accept.accepted and not change.accepted and 24 < change.audio_seconds < 36
    assert reject.result.speech_seconds < 12 and failures(bank) == 1
    assert call.feed(speech("en", 200, 24)).finish()[3:] == ["speaker_change", ACCEPTED]
    assert call.end.accepted == ["alice"] and failures(bank) == 0
    assert [row.id for row in bank.audit(reference="r") if row.reason == "speaker_change"] == [
        "alice"] * 2
    assert reason(bank.verify("alice", long_call("en", 24))) == "replay"


def test_a_claim_after_a_takeover_rests_on_the_new_speech_alone(bank):
    call = Listened(bank).feed(long_call("en", 60) + long_call("it", 15)).claim("alice")
    assert call.finish() == ["speaker_change", "decision mismatch alice"]


def test_a_listed_voice_that_takes_over_is_found(bank):
    watch(bank, "it")
    call = Listened(bank, "alice").feed(long_call("en", 60) + long_call("it", 20))
    assert call.finish()[:3] == [ACCEPTED, "speaker_change", "watchlist mallory"]


def test_a_replay_is_found_before_a_late_claim_and_after_an_accept(bank):
    late = Listened(bank).feed(speech("en", 5, 10) + long_call("en", 60)).claim("alice")
    assert late.finish() == ["replay alice", "decision replay alice"]
    after = Listened(bank, "alice").feed(take("en") + speech("en", 5, 10))
    assert after.finish() == [ACCEPTED, "replay alice"] and not after.end.accepted


def test_an_announcement_in_two_calls_of_a_customer_is_no_replay(bank):
    for number in range(2):
        call = Listened(bank, "alice").feed(take("en", 2 * number) + speech("it", 0, 3.5) +
                                            take("en", 2 * number + 1))
        assert call.finish() == [ACCEPTED] and call.end.accepted == ["alice"]


def test_all_of_an_accepted_call_is_remembered_once(bank):
    records = bank.ask("key_list").keys[0].records
    assert Listened(bank, "alice").feed(long_call("en", 60)).finish() == [ACCEPTED]
    assert bank.ask("key_list").keys[0].records == records + 1
    assert reason(bank.verify("alice", long_call("en", 60)[-10 * 16000:])) == "replay"


def test_a_voiceprint_that_changes_during_the_call_is_judged_anew(bank):
    call = Listened(bank, "alice").feed(take("en"))
    assert describe(call.next()) == ACCEPTED
    bank.enroll("alice", enrollment("it"), mode=pb.ENROLL_MODE_REPLACE)
    assert turned_away(call.claim("alice").next().result)
    bank.ask("erase", name="alice")
    assert call.finish()[-1] == "decision not_enrolled alice" and not call.end.accepted


def test_a_late_claim_may_be_of_an_older_model(bank, daemon, tmp_path):
    client = daemon.restart({"model": model_variants.renamed(tmp_path / "new.model")}).connect()
    event = Listened(client).feed(take("en")).claim("alice").next()
    assert describe(event) == ACCEPTED and event.result.outdated


def test_the_state_is_that_of_the_latest_call_and_outlasts_a_restart(bank, daemon):
    call = Listened(bank, "alice", reference="r").feed(take("en"))
    call.next()
    state = bank.ask("call_state", name="r")
    assert (list(state.events), state.accepted, state.listening) == (call.events, ["alice"], True)
    assert refusal(Listened(bank, reference="r").finish) == "conflict"
    daemon.kill()
    client = daemon.start().connect()
    state = client.ask("call_state", name="r")
    assert list(state.events) == call.events and not state.listening and not state.ended
    client.await_speech(Listened(client, reference="r").stream)
    assert not client.ask("call_state", name="r").events
    assert refusal(daemon.connect(bench=True).ask, "call_state", name="r") == "not_found"


def test_bad_claims_are_refused(bank, daemon):
    for claim, code in [({}, "invalid"), ({"ids": list("abcdefghi")}, "invalid"),
                        ({"ids": ["x" * 129]}, "invalid"),
                        ({"ids": ["alice"], "false_accept_rate": 0.5}, "invalid")]:
        call = Listened(bank)
        bank.send(call.stream, claim=claim)
        assert refusal(call.finish) == code
    call = Listened(bank)
    for _ in range(101):
        call.claim("nobody")
    assert refusal(call.finish) == "too_large"
    stream = bank.open("verify", id="alice")
    bank.send(stream, claim={"ids": ["alice"]})
    assert refusal(bank.reply, stream) == "out_of_order"
    assert refusal(bank.ask, "claim", ids=["alice"], call="none") == "not_found"
    enroller = daemon.connect(bank.credential("enroller", "enroll"))
    assert refusal(Listened(enroller).finish) == "forbidden"
    assert refusal(enroller.ask, "call_state", name="r") == "forbidden"


@MEDIA
@pytest.mark.threads
def test_a_media_call_is_listened_to_while_backends_come_and_go(bank, daemon):
    pbx, first = Pbx(daemon).send(packets(take("en"))), daemon.connect()
    assert describe(Listened(first, "alice", call=pbx.call).next()) == ACCEPTED
    first.close()
    watch(bank, "en")
    pbx.send(packets(long_call("en")))
    wait_until(lambda: not bank.ask("call_state", name=str(pbx.call)).accepted)

    whole = Listened(daemon.connect(), call=pbx.call)
    rest = Listened(daemon.connect(), call=pbx.call, after=2)
    assert [describe(whole.next()) for _ in range(2)] == [ACCEPTED, "watchlist mallory"]
    rest.client.await_speech(rest.stream)
    desk = daemon.connect(bank.credential("desk", "verify"))
    desk.ask("claim", ids=["nobody"], call=str(pbx.call))
    pbx.hang_up()
    for call in whole, rest:
        assert [describe(call.next()) for _ in range(2)] == ["decision watchlist nobody", "end"]
    assert bank.audit(id="nobody")[0].credential == "desk"
    wait_until(lambda: metrics(daemon)["live_calls"] == 0)
    assert metrics(daemon)['call_events_total{event="watchlist"}'] == 1


@MEDIA
def test_a_cancel_leaves_a_media_call_and_an_end_ends_it(bank, daemon):
    pbx = Pbx(daemon).send(packets(take("en")))
    leaving = Listened(bank, call=pbx.call, reference="ticket 7")
    bank.await_speech(leaving.stream, 5)
    bank.send(leaving.stream, cancel={})
    assert refusal(leaving.next) == "cancelled"
    stream = next(bank.numbers)
    bank.send(stream, open={"call_id": str(pbx.call)})
    bank.send(stream, verify={"id": "alice"})
    assert refusal(bank.reply, stream) == "conflict"
    assert Listened(bank, "alice", call=pbx.call).finish() == [ACCEPTED]
    assert bank.ask("call_state", name="ticket 7").accepted == ["alice"]


@MEDIA
def test_calls_that_share_a_reference_keep_their_own_events(bank, daemon):
    honest, other = (Pbx(daemon).send(packets(take(voice))) for voice in ("en", "it"))
    calls = [Listened(bank, call=pbx.call, reference="same") for pbx in (other, honest)]
    assert describe(calls[1].claim("alice").next()) == ACCEPTED
    assert calls[0].claim("alice").finish() == ["decision mismatch alice"]


@MEDIA
def test_screening_a_mistyped_id_leaves_a_media_call_for_the_right_one(daemon, bank):
    watch(bank, "it")
    pbx = Pbx(daemon).send(packets(speech("en", 30, 20)))
    assert refusal(bank.reply, attach(bank, pbx.call, "verify", id="alise")) == "not_found"
    pbx.hang_up()
    result = bank.reply(attach(bank, pbx.call, "verify", id="alice", decide_at_end=True))
    assert (reason(result), result.audio_seconds) == ("match", 20)


@pytest.mark.settings({**AUDIOSOCKET, "audiosocket.wait": "100ms", "limits.drain_time": "100ms"})
def test_followers_hear_why_listening_stopped(bank, daemon):
    with pytest.raises(Refused, match="not_found.*audiosocket.wait"):
        Listened(bank, call=uuid.uuid4()).next()
    call = Listened(bank, call=Pbx(daemon).send(packets(take("en"))).call)
    bank.await_speech(call.stream, 5)
    daemon.process.send_signal(signal.SIGTERM)
    assert refusal(call.next) == "unavailable"
    assert daemon.process.wait() == 0


def test_memory_stays_level_over_a_long_call(bank, daemon):
    call = Listened(bank, "alice")
    sizes = []
    for part in range(1, 4):
        bank.await_speech(call.feed(long_call("en", 100) * 3).stream, 200 * part)
        sizes.append(daemon.resident_bytes())
    assert call.finish() == [ACCEPTED]
    assert is_sanitized() or sizes[-1] - sizes[0] < 1 << 20
