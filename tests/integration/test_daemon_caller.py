"""Only the caller counts: not an echo, a greeting, a member of staff or a repeat."""

import numpy
import pytest

from cli_support import answer, complaint
from listening import Listened
from programs import SHIPPED_MODEL
from voices import enrollment, speech, take, write_wav
from wire import PCM, pb, reason, refusal

pytestmark = pytest.mark.settings({"model": SHIPPED_MODEL})
ADD = pb.ENROLL_MODE_ADD
TURN = 4 * 8000


def samples(audio):
    return numpy.frombuffer(audio, "<i2").astype(float)


def pcm(values):
    return numpy.clip(values, -32768, 32767).round().astype("<i2").tobytes()


def quieter(audio, db):
    return pcm(samples(audio) * 10 ** (-db / 20))


def legs(caller, agent):
    """They take turns of 4 s, the agent first."""
    caller, agent = (samples(each)[:len(caller) // 2 // TURN * TURN].reshape(-1, TURN)
                     for each in (caller, agent))
    return numpy.hstack([0 * agent, caller]).ravel(), numpy.hstack([agent, 0 * caller]).ravel()


def with_agent(caller, db=0, start=100):
    near, far = legs(caller, speech("ru", start, 30))
    return pcm(near + far * 10 ** (-db / 20))


def at_speed(audio, speed):
    values = samples(audio)
    spectrum = numpy.fft.rfft(values)
    return pcm(numpy.fft.irfft(spectrum, round(len(values) / speed)) / speed)


def greeted(audio, db=0):
    return quieter(speech("it", 200, 6), db) + audio


@pytest.mark.parametrize("db", [20, 30, 40])
def test_an_agents_echo_neither_admits_a_stranger_nor_hinders_the_customer(client, db):
    alone = client.enroll("plain", speech("en", 0, 28))
    enrolled = client.enroll("alice", with_agent(speech("en", 0, 28), db))
    assert enrolled.speech_seconds == pytest.approx(alone.speech_seconds, abs=1)
    assert reason(client.verify("alice", with_agent(take("fr"), db, 140))) != "match"
    assert reason(client.verify("alice", with_agent(take("en"), db, 180),
                                decide_at_end=db < 30)) == "match"


@pytest.mark.parametrize("delay", [0, 4000])
def test_the_far_legs_echo_is_left_out_however_loud_and_late(client, delay):
    def paired(caller, start):
        near, far = legs(caller, speech("ru", start, 30))
        return pcm(numpy.column_stack([near + numpy.roll(far, delay), far]).ravel())

    pairs = {**PCM, "far_leg": True}
    assert reason(client.enroll("alice", paired(enrollment("en"), 100), format=pairs)) == "enrolled"
    assert reason(client.verify("alice", take("ru"))) != "match"
    assert reason(client.verify("alice", paired(take("fr"), 140), format=pairs)) != "match"
    assert reason(client.verify("alice", paired(take("en"), 180), format=pairs)) == "match"


@pytest.mark.settings({"fraud.replay": "off"})
def test_pairs_of_samples_may_be_cut_anywhere(bank):
    audio = pcm(numpy.column_stack(legs(take("en"), take("ru"))).ravel())
    results = [bank.verify("alice", audio, chunk=chunk, format={**PCM, "far_leg": True})
               for chunk in (64000, 1001)]
    assert results[0] == results[1] and reason(results[0]) == "match"


@pytest.mark.parametrize("db", [0, 32])
def test_a_greeting_is_neither_a_replay_nor_part_of_the_voiceprint(client, db):
    assert reason(client.enroll("alice", greeted(enrollment("en"), db))) == "enrolled"
    assert reason(client.verify("alice", take("it"), decide_at_end=True)) != "match"
    first = greeted(speech("en", 30, 24), db)
    assert reason(client.verify("alice", first, decide_at_end=True)) == "match"
    assert reason(client.verify("alice", greeted(take("en", 3), db))) == "match"
    assert reason(client.verify("alice", first)) == "replay"


@pytest.mark.settings({"lockout.attempts": 0})
def test_a_recording_in_several_customers_calls_is_no_replay_even_in_the_customers_voice(bank):
    def after_shared(id, audio):
        return reason(bank.verify(id, speech("en", 30, 8) + audio, decide_at_end=True))

    assert after_shared("alice", take("en", 1)) == "match"
    for number, id in enumerate(["bob", "carol"]):
        assert after_shared("alice", take("en", 2 + number)) == "replay"
        bank.enroll(id, speech("en", 80 + 30 * number, 30))
        assert after_shared(id, take("en", 10 + number)) == "match"
    assert after_shared("alice", take("en", 15)) == "match"
    assert after_shared("alice", take("fr")) != "match"


@pytest.mark.settings({"lockout.attempts": 0})
def test_a_replay_is_caught_at_any_speed_that_would_be_accepted(bank):
    reasons = [reason(bank.verify("alice", at_speed(speech("en", 10, 12), speed)))
               for speed in (0.9, 0.94, 0.97, 0.99, 1.02, 1.03, 1.06, 1.1)]
    assert set(reasons) == {"replay"}


def test_a_repeat_adds_nothing_and_the_first_fingerprint_stays(bank):
    assert reason(bank.enroll("alice", take("en"), mode=ADD)) == "enrolled"
    seconds = bank.ask("show", name="alice").speech_seconds
    again = bank.enroll("alice", quieter(take("en"), 6), mode=ADD)
    assert reason(again) == "too_little_speech" and "already in the voiceprint" in again.message
    partly = bank.enroll("alice", take("en") + take("en", 1), mode=ADD)
    assert reason(partly) == "enrolled" and partly.speech_seconds < 12
    assert bank.ask("show", name="alice").speech_seconds < seconds + 12
    added = [bank.enroll("alice", speech("en", 60 + 8 * number, 8), mode=ADD)
             for number in range(20)]
    assert sum(reason(result) == "enrolled" for result in added) > 16
    assert reason(bank.verify("alice", speech("en", 5, 12))) == "replay"


def test_an_accepted_call_can_be_added(bank):
    assert reason(bank.verify("alice", take("en"))) == "match"
    assert bank.enroll("alice", take("en"), mode=ADD).speech_seconds > 8


@pytest.mark.parametrize("speed", [0.5, 2])
def test_audio_at_half_or_twice_its_rate_is_named(bank, speed):
    assert reason(bank.enroll("june", at_speed(speech("fr", 0, 40), speed))) == "wrong_format"
    assert reason(bank.verify("alice", at_speed(speech("en", 30, 20), speed))) == "wrong_format"


def test_a_known_agent_is_left_out_of_one_channel(client):
    call = with_agent(speech("fr", 0, 28))
    assert reason(client.enroll("june", call)) == "two_voices"
    assert reason(client.call("staff_add", enrollment("ru"), name="agent")) == "enrolled"
    enrolled = client.enroll("june", call)
    assert reason(enrolled) == "enrolled" and enrolled.speech_seconds < 28
    assert reason(client.verify("june", with_agent(take("fr"), start=140))) == "match"
    assert reason(client.verify("june", take("ru"))) == "staff_voice"
    assert reason(client.verify("june", with_agent(take("it"), start=180))) != "match"
    client.ask("staff_remove", name="agent")
    assert reason(client.verify("june", take("ru"))) not in ("match", "staff_voice")


def test_an_agents_turns_are_no_change_of_speaker(bank):
    bank.call("staff_add", enrollment("it"), name="agent")
    call = Listened(bank, "alice").feed(speech("en", 30, 20) + speech("it", 60, 20) + take("en", 3))
    assert call.finish() == ["decision match alice"]


def test_a_staff_voice_is_a_customer_only_when_asked(client):
    client.call("staff_add", enrollment("en"), name="alice")
    audio = speech("en", 100, 30)
    assert reason(client.enroll("bob", audio)) == "staff_voice"
    assert refusal(client.ask, "show", name="bob") == "not_found"
    assert reason(client.enroll("bob", audio, allow_staff=True)) == "enrolled"
    assert reason(client.enroll("alice", audio)) == "enrolled"
    assert reason(client.verify("alice", take("en"))) == "match"


def test_the_staff_commands(daemon, client, tmp_path):
    voice = write_wav(tmp_path / "agent.wav", enrollment("ru"))
    assert "empty" in daemon.cli("staff", "list").stderr
    answer(daemon, "staff", "add", "olga", voice)
    assert "--replace" in complaint(daemon.cli("staff", "add", "olga", voice))
    answer(daemon, "staff", "add", "olga", voice, "--replace")
    assert [entry["name"] for entry in answer(daemon, "staff", "list")["entries"]] == ["olga"]
    assert not client.ask("watchlist_list").entries
    assert answer(daemon, "enroll", "bob", voice, status=3)["reason"] == "staff_voice"
    answer(daemon, "enroll", "bob", voice, "--allow-staff")
    answer(daemon, "staff", "remove", "olga")
    assert "not on the staff list" in complaint(daemon.cli("staff", "remove", "olga"))
    assert [row.detail for row in client.audit(action="staff_remove")] == ["olga"]
