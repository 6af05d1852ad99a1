"""Calls that come from a PBX, and backends that attach to them."""

import concurrent.futures
import json
import random
import signal
import subprocess
import time
import uuid

import pytest

import voices
from monitoring import MONITORED, metrics
from pbx import AUDIOSOCKET, HANG_UP, Pbx, attach, message, packets
from programs import TIMBRED
from raw_audio import recoded
from timbred import wait_until
from wire import Refused, reason, refusal

pytestmark = pytest.mark.settings({**AUDIOSOCKET, **MONITORED, "audiosocket.wait": "100s",
                                   "log.level": "debug"})
NO_REPLAY = pytest.mark.settings({"fraud.replay": "off"})
PIN = b"739154"


def with_digits(audio):
    """A digit after each second."""
    return b"".join(packets(audio[at:at + 16000]) + message(0x03, PIN[n % 6:n % 6 + 1])
                    for n, at in enumerate(range(0, len(audio), 16000)))


def send_in_pieces(pbx, data):
    """The first headers a byte at a time, and the rest cut anywhere."""
    sizes, at = random.Random(1), 0
    while at < len(data):
        size = 1 if at < 25 else sizes.randint(1, 700)
        pbx.send(data[at:at + size])
        time.sleep(0.002 if at < 25 else 0)
        at += size


def closed(daemon, cause):
    return metrics(daemon)[f'audiosocket_closed_total{{cause="{cause}"}}']


def test_the_cli_enrolls_and_verifies_live_calls(daemon):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        call = uuid.uuid4()
        enrolling = pool.submit(daemon.cli, "enroll", "alice", "--call", str(call))
        wait_until(lambda: metrics(daemon)["live_calls"] == 1)
        pbx = Pbx(daemon, call, introduce=False)
        send_in_pieces(pbx, message(0x01, call.bytes) + with_digits(voices.enrollment("en")))
        assert pbx.hang_up() == b""
        assert enrolling.result().returncode == 0, enrolling.result().stderr

    pbx = Pbx(daemon).send(with_digits(voices.speech("en", 30, 28)))
    done = daemon.cli("--json", "verify", "alice", "--call", str(pbx.call))
    assert (done.returncode, json.loads(done.stdout)["decision"]) == (0, "accept")
    pbx.send(packets(bytes(8 << 20), size=64000))  # more than the sockets hold
    assert pbx.hang_up() == b""

    pbx = Pbx(daemon).send(packets(voices.take("it")))
    pbx.close()  # as Asterisk hangs up
    done = daemon.cli("--json", "verify", "alice", "--call", str(pbx.call))
    assert json.loads(done.stdout)["reason"] in ("mismatch", "uncertain")


def test_the_cli_stops_enrolling_while_the_call_goes_on(daemon):
    pbx = Pbx(daemon).send(packets(voices.enrollment("en")))
    done = daemon.cli("enroll", "alice", "--call", str(pbx.call), "--stop-after", "16")
    assert done.returncode == 0, done.stderr
    assert pbx.hang_up() == b""


def test_an_early_hang_up_is_too_little_speech(daemon, bank):
    pbx = Pbx(daemon).send(with_digits(voices.speech("en", 30, 1.5)))
    pbx.hang_up()
    done = daemon.cli("--json", "verify", "alice", "--call", str(pbx.call))
    assert (done.returncode, json.loads(done.stdout)["reason"]) == (3, "too_little_speech")


@NO_REPLAY
@pytest.mark.parametrize("attach_first", [True, False])
def test_it_gives_the_progress_and_result_of_a_direct_call(daemon, bank, attach_first):
    audio = voices.speech("en", 30, 70 if attach_first else 20)
    direct = bank.verify("alice", audio, decide_at_end=True)
    call = uuid.uuid4()
    if attach_first:
        stream = attach(bank, call, "verify", id="alice", decide_at_end=True)
        bank.await_speech(stream)
    pbx = Pbx(daemon, call)
    send_in_pieces(pbx, with_digits(audio) + message(0x42, b"a later type") + message(0x10))
    pbx.hang_up()
    if not attach_first:
        stream = attach(bank, call, "verify", id="alice", decide_at_end=True)
    assert bank.reply(stream) == direct
    assert bank.progress[stream][-1].speech_seconds > direct.speech_seconds - 2


def test_digits_reach_neither_the_log_nor_the_store(daemon, bank):
    pbx = Pbx(daemon).send(message(0x03, PIN) + with_digits(voices.take("en")))
    before = daemon.log
    bank.reply(attach(bank, pbx.call, "verify", id="alice"))
    pbx.hang_up()
    assert len(daemon.log.splitlines()) <= len(before.splitlines()) + 1
    assert PIN.decode() not in daemon.log + str(bank.audit())


@NO_REPLAY
def test_every_rate_is_heard_and_may_change_in_a_call(daemon, bank):
    direct = bank.verify("alice", voices.speech("en", 30, 18), decide_at_end=True)
    pbx = Pbx(daemon)
    for n, rate in enumerate([8000, 12000, 16000, 24000, 32000, 44100, 48000, 96000, 192000]):
        part = recoded(voices.speech("en", 30 + 2 * n, 2), "s16le", rate)
        pbx.send(packets(part, 0x10 + n, rate // 25))
    pbx.hang_up()
    result = bank.reply(attach(bank, pbx.call, "verify", id="alice", decide_at_end=True))
    assert result.audio_seconds == pytest.approx(18, abs=0.01)
    assert result.score.score == pytest.approx(direct.score.score, abs=1)


def test_only_the_latest_half_minute_waits_for_a_backend(daemon, bank):
    pbx = Pbx(daemon).send(packets(voices.speech("it", 0, 40) + voices.speech("en", 30, 30)))
    pbx.hang_up()
    result = bank.reply(attach(bank, pbx.call, "verify", id="alice", decide_at_end=True))
    assert (reason(result), result.audio_seconds) == ("match", 30)


@pytest.mark.threads
def test_a_refused_request_leaves_the_audio_for_the_next(daemon, client):
    pbx = Pbx(daemon).send(packets(voices.enrollment("en")))
    pbx.hang_up()
    assert refusal(client.reply, attach(client, pbx.call, "verify", id="alice")) == "not_found"
    assert reason(client.reply(attach(client, pbx.call, "enroll", id="alice"))) == "enrolled"


@pytest.mark.threads
def test_a_second_stream_hears_what_follows_the_first(daemon, bank):
    pbx = Pbx(daemon).send(packets(voices.take("it")))
    first = attach(bank, pbx.call, "verify", id="alice", decide_at_end=True)
    bank.await_speech(first, 5)
    assert refusal(bank.reply, attach(bank, pbx.call, "verify", id="alice")) == "conflict"
    assert reason(bank.finish(first)) != "match"
    pbx.send(packets(voices.speech("en", 30, 30))).hang_up()
    second = attach(bank, pbx.call)
    bank.send(second, end={})
    bank.send(second, verify={"id": "alice"})
    assert reason(bank.reply(second)) == "match"


def test_a_second_connection_cannot_take_over_a_uuid(daemon, bank):
    pbx = Pbx(daemon).send(packets(voices.take("it")))
    stream = attach(bank, pbx.call, "verify", id="alice", decide_at_end=True)
    bank.await_speech(stream, 1)
    assert Pbx(daemon, pbx.call).send(packets(voices.speech("en", 30, 1))).heard() == HANG_UP
    pbx.hang_up()
    assert Pbx(daemon, pbx.call).heard() == HANG_UP
    assert bank.reply(stream).audio_seconds == 12
    assert closed(daemon, "duplicate") == 2


@pytest.mark.parametrize("law", ["ulaw", "alaw"])
def test_g711_labelled_as_linear_is_named_while_the_call_is_live(daemon, bank, law):
    for purpose, id in ("verify", "alice"), ("enroll", "bob"):
        pbx = Pbx(daemon).send(packets(recoded(voices.speech("en", 30, 8), law), size=160))
        result = bank.reply(attach(bank, pbx.call, purpose, id=id))
        assert reason(result) == "wrong_format"
        assert "G.711" in result.message and "/c(slin)" in result.message
        assert pbx.hang_up() == b""


def test_a_broken_call_fails_and_is_never_decided(daemon, bank):
    rates = b"".join(message(0x10 + n % 2, bytes(4)) for n in range(100))
    for ending, code, words in [(message(0xFF, b"\4"), "cancelled", "reported an error"),
                                (b"\x10\x01", "cancelled", "was cut"),
                                (message(0x10, bytes(320))[:99], "cancelled", "was cut"),
                                (message(0x01, bytes(16)), "malformed", "second UUID"),
                                (rates, "malformed", "rate")]:
        pbx = Pbx(daemon)
        stream = attach(bank, pbx.call, "verify", id="alice", decide_at_end=True)
        pbx.send(packets(voices.take("en")) + ending).close()
        with pytest.raises(Refused, match=f"{code}.*{words}"):
            bank.reply(stream)


def test_a_connection_must_start_with_a_uuid(daemon):
    openings = [packets(bytes(320)), message(0x01, bytes(15)), b"GET / HTTP/1.0\r\n\r\n"]
    for opening in openings:
        assert Pbx(daemon, introduce=False).send(opening).heard() == HANG_UP
    assert closed(daemon, "malformed") == len(openings)
    assert "first message is not a UUID" in daemon.log


def test_bad_attachments_are_refused(daemon, client):
    client.send(100, open={"call_uuid": b"short"})
    assert refusal(client.reply, 100) == "invalid"
    stream = attach(client, uuid.uuid4())
    client.feed(stream, bytes(320))
    assert refusal(client.reply, stream) == "out_of_order"


def test_it_is_off_by_default(start_daemon):
    client = start_daemon().connect()
    with pytest.raises(Refused, match="unsupported.*audiosocket.listen"):
        client.reply(attach(client, uuid.uuid4()))


@pytest.mark.settings({"audiosocket.allow": "127.0.0.9, 127.0.1.0/25 ::1"})
def test_only_listed_addresses_may_connect(daemon):
    for source in "127.0.0.9", "127.0.1.127":
        assert Pbx(daemon, source=source).hang_up() == b""
    for source in "127.0.0.1", "127.0.0.8", "127.0.1.128":
        assert Pbx(daemon, source=source, introduce=False).heard() == HANG_UP
    assert closed(daemon, "forbidden") == 3


@pytest.mark.parametrize("allow, words", [("", "no authentication"), ("0.0.0.0/0", "1 to 32 bits"),
                                          ("10.0.0.0/33", "1 to 32 bits"), ("pbx", "not an IP")])
def test_listening_beyond_loopback_needs_an_allow_list(allow, words):
    done = subprocess.run([TIMBRED, "--check", "--set=audiosocket.listen=0.0.0.0:9092",
                           f"--set=audiosocket.allow={allow}"], capture_output=True, text=True)
    assert done.returncode == 2 and words in done.stderr


@pytest.mark.settings({"audiosocket.calls": 2})
def test_calls_beyond_the_limit_are_hung_up_on(daemon):
    calls = [Pbx(daemon), Pbx(daemon)]
    assert Pbx(daemon, introduce=False).heard() == HANG_UP
    assert [pbx.hang_up() for pbx in calls] == [b"", b""]
    assert closed(daemon, "busy") == 1


@pytest.mark.parametrize("limit", ["handshake_time", "call_idle_time", "call_length"])
def test_a_stalled_connection_is_hung_up_on(start_daemon, limit):
    daemon = start_daemon({**AUDIOSOCKET, f"limits.{limit}": "100ms"})
    assert Pbx(daemon, introduce=limit != "handshake_time").heard() == HANG_UP
    assert f"limits.{limit}" in daemon.log


@pytest.mark.settings({"limits.call_idle_time": "1s"})
def test_a_call_survives_a_hold(daemon, bank):
    audio = voices.take("en")
    pbx = Pbx(daemon).send(packets(audio[:32000]))
    stream = attach(bank, pbx.call, "verify", id="alice", decide_at_end=True)
    assert Pbx(daemon).heard() == HANG_UP  # by now the hold has outlasted the limit
    pbx.send(packets(audio[32000:])).hang_up()
    result = bank.reply(stream)
    assert reason(result) == "match" and result.audio_seconds == 12


@pytest.mark.settings({"audiosocket.wait": "100ms"})
def test_neither_side_waits_for_ever(daemon, bank):
    pbx = Pbx(daemon).send(packets(voices.take("en")))
    pbx.hang_up()
    wait_until(lambda: metrics(daemon)["audiosocket_calls"] == 0)
    with pytest.raises(Refused, match="not_found.*audiosocket.wait"):
        bank.reply(attach(bank, pbx.call, "verify", id="alice"))


def test_a_call_that_was_heard_out_gives_up_its_place(daemon, bank):
    pbx = Pbx(daemon).send(packets(voices.take("en")))
    stream = attach(bank, pbx.call, "verify", id="alice", decide_at_end=True)
    bank.await_speech(stream, 5)
    assert reason(bank.finish(stream)) == "match"
    pbx.hang_up()
    wait_until(lambda: metrics(daemon)["audiosocket_calls"] == 0)


@pytest.mark.threads
def test_a_backend_that_leaves_does_not_stall_the_pbx(daemon, bank):
    calls = [Pbx(daemon) for _ in range(8)]
    for pbx in calls:
        backend = daemon.connect()
        attach(backend, pbx.call, "verify", id="alice", decide_at_end=True)
        pbx.send(packets(voices.speech("en", 0, 40)))
        backend.close()
    assert all(pbx.send(packets(bytes(1 << 20), size=64000)).hang_up() == b"" for pbx in calls)
    wait_until(lambda: metrics(daemon)["live_calls"] == 0)


@pytest.mark.threads
def test_a_drain_serves_the_calls_that_backends_wait_for(daemon, bank):
    unattached, call = Pbx(daemon), uuid.uuid4()
    stream = attach(bank, call, "verify", id="alice", decide_at_end=True)
    bank.await_speech(stream)
    daemon.process.send_signal(signal.SIGTERM)
    wait_until(lambda: "stopping once" in daemon.log)
    Pbx(daemon, call).send(packets(voices.take("en"))).hang_up()
    assert reason(bank.reply(stream)) == "match"
    assert unattached.heard() == HANG_UP
    assert daemon.process.wait() == 0
