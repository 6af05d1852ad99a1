"""A daemon whose model has a network. It is a tiny one, so these test the plumbing."""

import concurrent.futures
import shutil

import pytest

from model_tool import scores_of, write_list
from programs import SMALL_MODEL, SMALL_NETWORK_MODEL
from timbred import StartFailed, wait_until
from voices import VOICES, enrollment, speech, take, write_wav
from wire import Refused, audio_frames, frame, reason, refusal, turned_away

pytestmark = pytest.mark.settings({"model": SMALL_NETWORK_MODEL, "fraud.replay": "off",
                                   "lockout.attempts": 0})


def test_the_watchlist_identify_and_added_audio_tell_voices_apart(bank):
    assert reason(bank.enroll("carlo", speech("it", 150, 30))) == "enrolled"
    assert reason(bank.verify("alice", take("en"))) == "match"
    assert turned_away(bank.verify("alice", take("it")))
    assert bank.call("identify", take("it", 1)).candidates[0].id == "carlo"
    assert [reason(bank.enroll("alice", take(voice, 2), mode="ENROLL_MODE_ADD"))
            for voice in ("it", "en")] == ["different_voice", "enrolled"]
    assert reason(bank.call("watchlist_add", speech("it", 100, 30), name="thief")) == "enrolled"
    assert reason(bank.verify("alice", take("it", 3))) == "watchlist"
    assert reason(bank.verify("alice", take("en", 3))) == "match"


def test_it_enrolls_from_8_seconds_and_verifies_from_2(client):
    short, enough = (client.enroll("alice", speech("en", 0, seconds)) for seconds in (8, 13))
    assert short.speech_seconds < 8 <= enough.speech_seconds < 15
    assert (reason(short), reason(enough)) == ("too_little_speech", "enrolled")
    assert short.missing_seconds == pytest.approx(8 - short.speech_seconds)
    short, enough = (client.verify("alice", speech("en", 40, seconds)) for seconds in (1.9, 3))
    assert short.speech_seconds < 2 <= enough.speech_seconds < 3
    assert (short.HasField("score"), enough.HasField("score")) == (False, True)


def test_scores_depend_on_neither_chunking_nor_load(bank, daemon, tmp_path):
    calls = [speech(voice, 50, 9) for voice in VOICES]

    def scores(chunk):
        client = daemon.connect()
        return [client.call("identify", call, chunk).candidates[0].score for call in calls]

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        busy = list(pool.map(scores, [160, 322, 4000, 32000]))
    assert busy == [scores(8000)] * 4
    enroll = write_list(tmp_path / "enroll.tsv", "id path",
                        [("alice", write_wav(tmp_path / "alice.wav", enrollment("en")))])
    trials = write_list(tmp_path / "trials.tsv", "id path", [
        ("alice", write_wav(tmp_path / f"{i}.wav", call)) for i, call in enumerate(calls)])
    offline = scores_of(enroll, trials, "--model", SMALL_NETWORK_MODEL)
    assert busy[0] == pytest.approx([float(row["score"]) for row in offline], abs=1e-4)


@pytest.mark.threads
@pytest.mark.settings({"threads": 1, "limits.lag": "1ms"})
def test_under_overload_new_calls_are_refused_and_the_rest_keep_their_scores(bank, daemon):
    """A slower machine only falls behind sooner."""
    audio, short = take("en"), speech("en", 40, 3)
    score, short_score = (bank.verify("alice", call).score for call in (audio, short))
    taken = [bank.open("verify", id="alice") for _ in range(8)]  # so few are never refused
    for stream in taken:
        bank.feed(stream, audio[:24000])
    crowd, refusals = daemon.connect(), []

    def offer_calls():
        streams = [crowd.open("verify", id="alice") for _ in range(30)]
        crowd.socket.sendall(b"".join(
            [audio_frames(stream, short) for stream in streams] +
            [frame(stream, end={}) for stream in streams]))
        for stream in streams:
            try:
                assert crowd.reply(stream).score == short_score
            except Refused as refused:
                refusals.append(refused)
        return refusals

    wait_until(offer_calls)
    assert all(each.code == "busy" and "limits.lag" in str(each) for each in refusals)
    assert all(bank.finish(stream, audio[24000:]).score == score for stream in taken)
    wait_until(lambda: not refusal(crowd.verify, "alice", short))


def test_earlier_customers_keep_verifying_and_move_over_as_they_call(start_daemon, tmp_path):
    model = shutil.copy(SMALL_MODEL, tmp_path / "timbre.model")
    daemon = start_daemon({"model": model})
    old = daemon.connect().enroll("alice", enrollment("en")).model
    shutil.copy(SMALL_NETWORK_MODEL, model)
    assert daemon.reload()
    client = daemon.connect()
    result = client.verify("alice", take("en"))
    assert (reason(result), result.model, result.outdated) == ("match", old, True)
    assert not client.verify("alice", take("it"), migrate=True).migrated
    assert client.verify("alice", take("en", 1), migrate=True).migrated
    result = daemon.restart().connect().verify("alice", take("en", 2))
    assert reason(result) == "match" and result.model != old and not result.outdated


def test_without_onnx_runtime_it_says_how_to_install_it(start_daemon, tmp_path):
    without = {"TIMBRE_ONNXRUNTIME": str(tmp_path / "missing.so")}
    with pytest.raises(StartFailed, match="timbre-fetch runtime"):
        start_daemon({"model": SMALL_NETWORK_MODEL}, environment=without)
    model = shutil.copy(SMALL_MODEL, tmp_path / "timbre.model")
    daemon = start_daemon({"model": model}, environment=without)
    shutil.copy(SMALL_NETWORK_MODEL, model)
    assert not daemon.reload() and "timbre-fetch runtime" in daemon.log
    assert reason(daemon.connect().enroll("alice", enrollment("en"))) == "enrolled"
