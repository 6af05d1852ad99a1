"""Changing the model under enrolled speakers."""

import re
import shutil
import struct

import pytest

import model_variants
from cli_support import printed
from programs import SMALL_MODEL
from timbred import StartFailed, wait_until
from voices import enrollment, speech, take, write_wav
from wire import reason, refusal, turned_away


@pytest.fixture
def model(tmp_path):
    return tmp_path / "timbre.model"


@pytest.fixture
def daemon(start_daemon, model):
    shutil.copy(SMALL_MODEL, model)
    return start_daemon({"model": model})


def usage(client):
    return sorted((use.current, use.speakers) for use in client.ask("status").models)


def test_a_new_model_enrolls_while_old_voiceprints_keep_theirs(bank, daemon, model):
    old = bank.ask("show", name="alice").model
    during = bank.open("verify", id="alice")
    model_variants.renamed(model)
    assert daemon.reload()
    assert reason(bank.finish(during, take("en"))) == "match"
    assert bank.enroll("carlo", enrollment("it")).model != old
    client = daemon.restart().connect()
    assert usage(client) == [(False, 1), (True, 1)]
    result = client.verify("alice", take("en", 1))
    assert (reason(result), result.model, result.outdated) == ("match", old, True)
    ranked = [client.call("identify", take(voice, 2)).candidates[0].id for voice in ("en", "it")]
    assert ranked == ["alice", "carlo"]


def test_the_command_announces_a_move_once(bank, daemon, model, tmp_path):
    model_variants.renamed(model)
    assert daemon.reload()
    call = write_wav(tmp_path / "call.wav", speech("en", 100, 30))
    assert printed(daemon, "verify", "alice", call, "--migrate").count("current model") == 1


def test_a_speaker_moves_over_only_on_a_long_call_that_is_strictly_accepted(bank, daemon, model):
    model_variants.renamed(model)
    bank.ask("reload")
    backend = daemon.connect(bank.credential("backend", "enroll"))
    impostor, replay, short, moved = (backend.verify("alice", audio, migrate=True) for audio in (
        enrollment("it"), enrollment("en"), take("en"), speech("en", 100, 30)))
    assert [(reason(result), result.migrated) for result in (replay, short, moved)] == [
        ("replay", False), ("match", False), ("match", True)]
    assert turned_away(impostor) and not impostor.migrated
    assert "more speech" in short.message and short.outdated and not moved.outdated
    assert (moved.score.false_accept_rate, moved.audio_seconds) == (0.001, 30)
    assert usage(bank) == [(False, 0), (True, 1)]
    assert refusal(backend.verify, "alice", take("en", 2), migrate=True) == "conflict"
    result = bank.verify("alice", take("en", 2))
    assert (reason(result), result.model) == ("match", bank.audit(action="migrate")[0].model)
    assert reason(bank.verify("alice", enrollment("en"))) == "replay"
    client = daemon.restart({"limits.call_length": "10ms", "retention.audit": "500ms"}).connect()
    wait_until(lambda: usage(client) == [(True, 1)])


def test_a_move_whose_reply_was_lost_is_answered_again(bank, daemon, model):
    model_variants.renamed(model)
    bank.ask("reload")
    backend = daemon.connect(bank.credential("backend", "enroll"))
    first, again = (backend.verify("alice", speech("en", 100, 30), migrate=True, reference="r")
                    for _ in range(2))
    assert first.migrated and again.retried
    again.retried = False
    assert again == first and len(bank.audit(action="migrate")) == 1
    assert refusal(backend.verify, "alice", take("en"), migrate=True, reference="r") == "conflict"


def test_a_new_calibration_reaches_existing_speakers(bank, daemon, model):
    rate = 0.001
    while not refusal(bank.verify, "alice", b"", false_accept_rate=rate):
        rate /= 2
    model_variants.recalibrated(model)
    assert daemon.reload() and usage(bank) == [(True, 1)]
    assert bank.verify("alice", take("en"), false_accept_rate=rate).score.false_accept_rate == rate
    assert len(bank.audit(action="recalibrate")) == 1


def test_a_change_of_model_does_not_blind_the_watchlist(client, daemon, model):
    client.enroll("before", enrollment("fr"))
    client.call("watchlist_add", speech("it", 100, 30), name="fraudster")
    model_variants.renamed(model)
    assert daemon.reload()
    client.enroll("after", enrollment("en"))
    for result in (client.verify("before", take("it")), client.verify("after", take("it")),
                   client.enroll("new", enrollment("it"))):
        assert (reason(result), result.watchlist_entry) == ("watchlist", "fraudster")
    assert reason(client.verify("after", take("en"))) == "match"
    assert client.ask("status").watchlist_outdated == ["fraudster"]
    assert re.search("^Entries to add again +fraudster$", printed(daemon, "status"), re.M)
    client.call("watchlist_add", speech("it", 100, 30), name="fraudster", replace=True)
    assert client.ask("status").watchlist_outdated == []
    assert reason(client.verify("before", take("it"))) == "watchlist"


@pytest.mark.threads
def test_a_bad_model_is_refused_by_name_and_leaves_the_old_in_force(bank, daemon, model):
    model.write_bytes(SMALL_MODEL.read_bytes()[:-100])
    assert not daemon.reload() and f"{model}: the model is truncated" in daemon.log
    model_variants.uncalibrated(model)
    assert refusal(bank.ask, "reload") == "invalid"
    assert reason(bank.verify("alice", take("en"))) == "match"
    with pytest.raises(StartFailed, match="timbre.model: the model has no calibration"):
        daemon.restart()


def test_a_calibration_on_few_trials_is_announced(bank, daemon, model):
    def few_trials(parts):
        return [*parts[:-1], parts[-1][:4] + struct.pack("<I", 10000) + parts[-1][8:]]

    assert "warning" not in printed(daemon, "reload") + printed(daemon, "status")
    model_variants.rewrite(model, few_trials)
    for said in printed(daemon, "reload"), printed(daemon, "status"), daemon.log:
        assert re.search("warning: .*too few trials for false-accept rates under 0.3%", said)
    strictest = bank.ask("status").strictest_false_accept_rate
    assert refusal(bank.verify, "alice", take("en"), false_accept_rate=0.001) == "invalid"
    assert reason(bank.verify("alice", take("en"), false_accept_rate=strictest)) == "match"
