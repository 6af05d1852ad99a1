"""Enrolling and verifying over the protocol."""

import signal
import socket

import numpy
import pytest

from model_tool import scores_of, write_list
from programs import SMALL_MODEL
from raw_audio import recoded
from timbred import wait_until
from voices import enrollment, hold_music, speech, take, write_wav
from wire import PCM, Refused, frame, pb, reason, refusal, turned_away

NO_REPLAY = {"fraud.replay": "off", "lockout.attempts": 0}


def test_the_voice_is_accepted_and_another_is_not(bank):
    own, other = bank.verify("alice", take("en")), bank.verify("alice", speech("it", 30, 40))
    assert (own.decision, reason(own)) == (pb.DECISION_ACCEPT, "match")
    assert (other.decision, reason(other)) == (pb.DECISION_REJECT, "mismatch")
    assert own.score.score >= own.score.threshold > other.score.score
    assert own.score.log_likelihood_ratio > 0 > other.score.log_likelihood_ratio
    assert own.score.false_accept_rate == 0.005


def test_a_live_call_is_decided_before_its_end_with_progress(bank):
    stream = bank.open("verify", id="alice")
    bank.feed(stream, speech("en", 30, 40), 320)
    result = bank.reply(stream)
    seconds = [report.speech_seconds for report in bank.progress[stream]]
    assert reason(result) == "match" and result.speech_seconds <= result.audio_seconds < 40
    assert seconds[0] == 0 and seconds == sorted(set(seconds)) and seconds[-1] >= 3
    assert bank.progress[stream][0].needed_seconds == 3


@pytest.mark.settings(NO_REPLAY)
def test_the_score_is_timbre_models_in_any_chunks(bank, tmp_path):
    tests = {"en": speech("en", 30, 8), "fr": speech("fr", 30, 8)}
    write_wav(tmp_path / "alice.wav", enrollment("en"))
    for name, audio in tests.items():
        write_wav(tmp_path / f"{name}.wav", audio)
    rows = scores_of(write_list(tmp_path / "enroll.tsv", "id path", [("alice", "alice.wav")]),
                     write_list(tmp_path / "trials.tsv", "id path",
                                [("alice", f"{name}.wav") for name in tests]),
                     "--model", SMALL_MODEL)
    for row, audio, smallest in zip(rows, tests.values(), [1, 7], strict=True):
        chunks = [smallest, 320, 4001, len(audio)]
        scores = {bank.verify("alice", audio, chunk=chunk, decide_at_end=True).score.score
                  for chunk in chunks}
        live = [bank.verify("alice", audio, chunk=chunk) for chunk in [33, *chunks[1:]]]
        assert len(scores) == 1 and all(result == live[0] for result in live)
        assert f"{scores.pop():.{len(row['score'].partition('.')[2])}f}" == row["score"]
        assert pb.Decision.Name(live[0].decision) == "DECISION_" + row["decision"].upper()


@pytest.mark.settings(NO_REPLAY)
def test_calls_share_a_connection_without_affecting_each_other(bank):
    calls = [take(voice, number) for voice in ("en", "fr", "it") for number in range(3)]
    alone = [bank.verify("alice", audio) for audio in calls]
    streams = [bank.open("verify", id="alice") for _ in calls]
    for at in range(0, len(calls[0]), 1600):
        for stream, audio in zip(streams, calls):
            bank.feed(stream, audio[at:at + 1600])
    assert [bank.finish(stream) for stream in streams] == alone


@pytest.mark.settings(NO_REPLAY)
@pytest.mark.parametrize("before, ended", [(5, False), (45, False), (45, True)])
def test_a_late_claim_gets_the_latest_30_seconds(bank, before, ended):
    early, rest = speech("en", 30, before), b"" if ended else speech("en", 30 + before, 4)
    stream = bank.open()
    bank.feed(stream, early, 9999)
    if ended:
        bank.send(stream, end={})
    bank.send(stream, verify={"id": "alice", "decide_at_end": True})
    late = bank.reply(stream) if ended else bank.finish(stream, rest)
    assert late == bank.verify("alice", early[-30 * 16000:] + rest, decide_at_end=True)


@pytest.mark.settings(NO_REPLAY)
@pytest.mark.parametrize("queue", ["silence", "music", "announcements"])
def test_speech_outlasts_a_queue_before_the_claim(bank, queue):
    faint = (numpy.frombuffer(speech("it", 0, 60), "<i2") // 50).astype("<i2").tobytes()
    wait = {"silence": bytes(60 * 16000), "music": hold_music(60), "announcements": faint}[queue]
    results = []
    for chunk in 64000, 999:
        stream = bank.open()
        bank.feed(stream, take("en") + wait, chunk)
        bank.send(stream, verify={"id": "alice", "decide_at_end": True})
        results.append(bank.finish(stream))
    assert results[0] == results[1] and reason(results[0]) == "match"
    assert results[0].speech_seconds > 9


def test_one_enrollment_holds_recordings_in_several_formats(client):
    stream = client.open("enroll", id="alice")
    client.feed(stream, speech("en", 0, 10))
    client.send(stream, next_recording={"encoding": pb.ENCODING_ULAW, "rate_hz": 8000})
    client.feed(stream, recoded(speech("en", 10, 10), "ulaw"))
    client.send(stream, next_recording={**PCM, "rate_hz": 16000})
    result = client.finish(stream, recoded(speech("en", 20, 10), "s16le", 16000))
    assert (reason(result), result.audio_seconds) == ("enrolled", pytest.approx(30, abs=0.01))
    assert client.ask("show", name="alice").recordings == 3
    alaw = {"encoding": pb.ENCODING_ALAW, "rate_hz": 8000}
    assert reason(client.verify("alice", recoded(take("en"), "alaw"), format=alaw)) == "match"


def test_too_little_speech_says_how_much_is_missing(bank):
    short = bank.enroll("bob", speech("it", 0, 10))
    assert (short.decision, reason(short)) == (pb.DECISION_INCONCLUSIVE, "too_little_speech")
    assert short.speech_seconds + short.missing_seconds == pytest.approx(15)
    assert refusal(bank.ask, "show", name="bob") == "not_found"
    for audio in (b"", b"\1", speech("en", 30, 2), bytes(16000 * 20)):
        result = bank.verify("alice", audio)
        assert reason(result) == "too_little_speech" and not result.HasField("score")
        assert result.speech_seconds + result.missing_seconds == pytest.approx(3)
        assert "more are needed" in result.message


def test_audio_in_another_encoding_never_enrolls(client):
    assert reason(client.enroll("alice", recoded(speech("en", 0, 80), "ulaw"))) == "wrong_format"


def test_an_enrollment_overwrites_only_when_asked(bank, daemon):
    assert refusal(bank.enroll, "alice", enrollment("it")) == "already_exists"
    refused = bank.enroll("alice", speech("it", 0, 5), mode=pb.ENROLL_MODE_REPLACE)
    assert reason(refused) == "too_little_speech"
    assert reason(bank.verify("alice", take("en"))) == "match"
    bank.enroll("alice", enrollment("it"), mode=pb.ENROLL_MODE_REPLACE)
    client = daemon.restart().connect()
    assert reason(client.verify("alice", take("it"))) == "match"
    assert turned_away(client.verify("alice", take("en", 1)))


def test_of_two_enrollments_of_one_id_one_wins(client):
    first, second = client.open("enroll", id="alice"), client.open("enroll", id="alice")
    client.await_speech(second)
    assert reason(client.finish(first, enrollment("en"))) == "enrolled"
    assert refusal(client.finish, second, enrollment("it")) == "already_exists"


def test_calls_are_added_to_a_voiceprint_only_in_its_voice(bank):
    add = {"mode": pb.ENROLL_MODE_ADD}
    before = bank.ask("show", name="alice")
    stranger = bank.enroll("alice", enrollment("it"), **add)
    assert reason(stranger) == "different_voice" and not stranger.HasField("score")
    assert bank.ask("show", name="alice") == before
    assert reason(bank.enroll("alice", speech("en", 100, 25), **add)) == "enrolled"
    after = bank.ask("show", name="alice")
    assert after.speech_seconds > before.speech_seconds + 15
    assert (after.recordings, after.enrolled_ms) == (2, before.enrolled_ms)
    assert refusal(bank.enroll, "bob", enrollment("it"), **add) == "not_found"


@pytest.mark.settings({**NO_REPLAY, "policy.false_accept_rate": "1%"})
def test_a_request_may_only_ask_for_a_stricter_rate(bank):
    usual, strict = (bank.verify("alice", take("en"), decide_at_end=True, **policy).score
                     for policy in ({}, {"false_accept_rate": 0.002}))
    assert (usual.false_accept_rate, strict.false_accept_rate) == (0.01, 0.002)
    assert strict.threshold > usual.threshold and strict.score == usual.score
    for rate in (0.011, 0, -1, float("nan"), 1e-12):
        assert refusal(bank.verify, "alice", b"", false_accept_rate=rate) == "invalid"


@pytest.mark.parametrize("change", ["erase", "opt_out", "replace"])
def test_a_call_is_not_accepted_on_a_voiceprint_that_has_gone(bank, change):
    stream = bank.open("verify", id="alice")
    bank.await_speech(stream)
    if change == "replace":
        bank.enroll("alice", enrollment("it"), mode=pb.ENROLL_MODE_REPLACE)
    else:
        bank.ask(change, name="alice")
    expected = "conflict" if change == "replace" else "not_found"
    assert refusal(bank.finish, stream, take("en")) == expected


def test_speakers_are_listed_shown_and_deleted(client):
    ids = ["O'Brien; --", "alice", "Alice", "José 山田", "\U0010ffff" * 32]
    for id in ids:
        client.enroll(id, speech("it", 0, 24))
    first = client.ask("list", limit=3)
    second = client.ask("list", limit=2, after=first.next)
    assert [speaker.id for speaker in [*first.speakers, *second.speakers]] == sorted(ids)
    assert second.next == "" and client.ask("show", name=ids[0]) == first.speakers[2]
    client.ask("erase", name="alice")
    status = client.ask("status")
    assert (status.speakers, status.cached_voiceprints, status.models[0].speakers) == (4, 4, 4)
    assert refusal(client.ask, "erase", name="alice") == "not_found"
    assert refusal(client.verify, "alice", take("en")) == "not_found"


@pytest.mark.settings(NO_REPLAY)
def test_voiceprints_beyond_the_cache_are_read_on_demand(bank, daemon):
    bank.enroll("carlo", enrollment("it"))
    claims = [("alice", take("en")), ("carlo", take("it"))] * 2
    expected = [bank.verify(*claim) for claim in claims]
    budget = bank.ask("status").cache_bytes * 3 // 4
    client = daemon.restart({"store.cache": f"{budget // 1024}KiB"}).connect()
    wait_until(lambda: client.ask("status").cached_voiceprints == 1)
    assert [client.verify(*claim) for claim in claims] == expected
    assert 0 < client.ask("status").cache_bytes <= budget


def test_a_client_may_close_its_side_and_still_be_answered(bank):
    whole, cut = bank.open("verify", id="alice"), bank.open("enroll", id="bob")
    bank.feed(cut, enrollment("it"))
    bank.feed(whole, take("en"))
    bank.send(whole, end={})
    bank.socket.shutdown(socket.SHUT_WR)
    assert reason(bank.reply(whole)) == "match"
    assert refusal(bank.reply, cut) == "out_of_order"
    with pytest.raises(EOFError):
        bank.receive()


@pytest.mark.threads
def test_a_cancelled_enrollment_leaves_nothing(client):
    stream = client.open("enroll", id="alice")
    client.feed(stream, enrollment("en"))
    client.socket.sendall(frame(stream, cancel={}))
    assert refusal(client.reply, stream) == "cancelled"
    assert client.ask("status").speakers == 0


@pytest.mark.threads
def test_sigterm_lets_open_calls_finish(bank, daemon):
    idle, stream = daemon.connect(), bank.open("verify", id="alice")
    bank.await_speech(stream)
    daemon.process.send_signal(signal.SIGTERM)
    with pytest.raises(Refused) as closed:
        idle.receive()
    assert closed.value.code == "unavailable" and closed.value.failure.retryable
    while not bank.draining:
        bank.receive()
    assert refusal(bank.ask, "status") == "unavailable"
    with pytest.raises(ConnectionRefusedError):
        daemon.connect()
    assert reason(bank.finish(stream, take("en"))) == "match"
    assert daemon.process.wait(60) == 0


@pytest.mark.settings({"limits.drain_time": "50ms"})
@pytest.mark.threads
def test_a_drain_does_not_wait_for_ever(bank, daemon):
    stream = bank.open("verify", id="alice")
    bank.await_speech(stream)
    daemon.process.send_signal(signal.SIGTERM)
    assert refusal(bank.reply, stream) == "unavailable"
    assert daemon.process.wait(60) == 0
