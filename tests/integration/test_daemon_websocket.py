"""Live audio over the five WebSockets, sent by Python's websockets library."""

import base64
import signal
import subprocess
import uuid

import numpy as np
import pytest

from platforms import (GENESYS_SECRET, Genesys, basic, genesys_headers, interleave, pieces,
                       twilio_media, twilio_start, ulaw)
from timbred import wait_until
from voices import take
from web import (HTTP, Api, Socket, bearer, handshake_status, http_port, raw_socket, tool,
                 upgrade_request)
from wire import Refused, refusal

pytestmark = pytest.mark.settings({**HTTP, "fraud.replay": "off", "log.level": "debug"})
AT_END = "/v1/speakers/alice/verify?decide_at_end=true"
TWILIO_TOKEN = "0123456789abcdef" * 2


@pytest.fixture
def token(bank):
    return bank.credential("pbx", "media")


@pytest.fixture
def signing(daemon, bank, tmp_path):
    (tmp_path / "twilio").write_text(TWILIO_TOKEN + "\r\n")
    (tmp_path / "genesys").write_bytes(base64.b64encode(GENESYS_SECRET) + b"\n")
    return daemon.restart({"twilio.auth_token_file": tmp_path / "twilio",
                           "genesys.secret_file": tmp_path / "genesys"})


def verdict(daemon, query, body=None):
    """All that a result says of the audio."""
    result = Api(daemon).ok("POST", f"{AT_END}&{query}", body)
    return [result[key] for key in ("reason", "score", "speech_seconds", "audio_seconds")]


def echoed_call():
    """The agent speaks, with a loud echo on the caller's leg, and then the caller does."""
    agent = take("it")[:96000]
    echo = (np.frombuffer(agent, "<i2") // 2).tobytes()
    return echo + take("en"), agent + bytes(192000)


def twilio_signatures(*urls, token=TWILIO_TOKEN):
    program = ("import sys; from twilio.request_validator import RequestValidator as V\n"
               "for url in sys.argv[2:]: print(V(sys.argv[1]).compute_signature(url, {}))")
    return [{"X-Twilio-Signature": line} for line in subprocess.check_output(
        [tool("python"), "-c", program, token, *urls], text=True).split()]


def test_raw_frames_of_any_size_are_the_same_audio(daemon, token):
    audio = take("en")
    socket = Socket(daemon, "/v1/media/raw?call=a%2Fb", bearer(token),
                    subprotocols=["audio.drachtio.org"])
    assert socket.socket.subprotocol == "audio.drachtio.org"
    socket.send("free metadata", *pieces(audio[:9000], 333), b"", pieces(audio[9000:], 70001))
    socket.ping().close()
    assert verdict(daemon, "call=a%2Fb") == verdict(daemon, "encoding=s16le", audio)

    near, far = map(ulaw, echoed_call())
    Socket(daemon, "/v1/media/raw?call=c&encoding=ulaw&channels=2&far_channel=1",
           bearer(token)).send(*pieces(interleave(far, near), 3201)).close()
    assert verdict(daemon, "call=c") == verdict(daemon, "encoding=ulaw&channels=2&far_channel=2",
                                                interleave(near, far))


def test_only_the_media_right_feeds_a_call_and_it_does_nothing_else(daemon, bank, token):
    for dialect in ("raw", "asterisk", "jambonz", "twilio", "audiohook"):
        path = f"/v1/media/{dialect}?call={dialect}"
        assert [handshake_status(daemon, path, headers) for headers in (
            {}, bearer("timbre_0"), basic(""), bearer(daemon.token), basic(token))] == [
                401, 401, 401, 403, 101]
    assert refusal(daemon.connect(token).ask, "show", name="alice") == "forbidden"
    assert Api(daemon, token)("POST", AT_END + "&call=raw").status == 403

    socket = Socket(daemon, "/v1/media/raw?call=live", bearer(token))
    assert [handshake_status(daemon, f"/v1/media/raw?{query}", bearer(token)) for query in (
        "call=live", "", "call=a&rate=1", "call=a&start=3", "call=a&channel=2")] == [
            409, 400, 400, 400, 400]
    bank.ask("credential_revoke", name="pbx")
    assert socket.closed() == (1008, "its credential has been revoked")
    assert "revoked" in Api(daemon)("POST", AT_END + "&call=live").body["message"]


@pytest.mark.parametrize("start, call", [
    ("MEDIA_START connection_id:c channel:WebSocket/c/0x1 format:ulaw optimal_frame_size:160",
     "WebSocket/c/0x1"),
    ({"event": "MEDIA_START", "channel": "W", "channel_id": "17.4", "format": "ulaw"}, "17.4"),
    ({"event": "MEDIA_START", "channel_id": "17.4", "format": "ulaw",
      "channel_variables": {"TIMBRE_CALL": "17.3"}}, "17.3"),
], ids=["plain", "json", "variable"])
def test_asterisk(daemon, token, start, call):
    audio = ulaw(take("en"))
    packets = pieces(audio)
    Socket(daemon, "/v1/media/asterisk", basic(token), subprotocols=["media"]).send(
        *packets[:50], start, *packets[50:99], "DTMF_END digit:#", *packets[99:]).close()
    assert verdict(daemon, f"call={call}") == verdict(daemon, "encoding=ulaw", audio)
    assert "#" not in daemon.log


def test_jambonz(daemon, token):
    near, far = (np.repeat(np.frombuffer(leg, "<i2"), 2).tobytes() for leg in echoed_call())
    audio = interleave(near, far, "<i2")
    Socket(daemon, "/v1/media/jambonz", basic(token), subprotocols=["audio.jambonz.org"]).send(
        {"callSid": "j", "sampleRate": 16000, "mixType": "stereo"}, {"event": "dtmf", "dtmf": "#"},
        *pieces(audio, 1280)).close()
    expected = verdict(daemon, "encoding=s16le&rate=16000&channels=2&far_channel=2", audio)
    assert verdict(daemon, "call=j") == expected and expected[0] == "match"


def test_twilio_is_let_in_by_its_own_librarys_signature(signing):
    own = f"wss://127.0.0.1:{http_port(signing)}/v1/media/twilio"
    public = "wss://voice.example.com/timbre/v1/media/twilio"
    headers = twilio_signatures(own, own + "/", own.replace("wss", "https"), public)

    def statuses():
        return [handshake_status(signing, "/v1/media/twilio", each) for each in headers]

    assert statuses() == [101, 101, 401, 401]
    assert handshake_status(signing, "/v1/media/twilio", *twilio_signatures(own, token="x")) == 401
    assert handshake_status(signing, "/v1/media/raw?call=a", headers[0]) == 401
    assert "check http.public_url" in signing.log and TWILIO_TOKEN not in signing.log
    signing.restart({"http.public_url": "https://voice.example.com/timbre/"})
    assert statuses() == [401, 401, 401, 101]


def test_twilios_legs_are_aligned_through_gaps_and_bursts(daemon, token):
    near, far = map(ulaw, echoed_call())
    inbound = twilio_media(near[:100000]) + twilio_media(near[100000:], start_ms=600000)
    outbound = twilio_media(far[:48000], "outbound")  # it falls silent, and then sends nothing
    leads = [0, 70, -9]  # packets by which the far leg is ahead
    for lead in leads:
        order = sorted([(2 * at, message) for at, message in enumerate(inbound)] +
                       [(2 * (at - lead) + 1, message) for at, message in enumerate(outbound)])
        socket = Socket(daemon, "/v1/media/twilio", bearer(token)).send(
            *twilio_start(f"CA{lead}", ["inbound", "outbound"]), *(each for _, each in order),
            {"event": "dtmf", "dtmf": {"digit": "#"}}, {"event": "stop"})
        assert socket.closed()[0] == 1000
    expected = verdict(daemon, "encoding=ulaw&channels=2&far_channel=2", interleave(near, far))
    assert [verdict(daemon, f"call=CA{lead}") for lead in leads] == [expected] * 3
    assert expected[0] == "match" and "#" not in daemon.log

    Socket(daemon, "/v1/media/twilio", bearer(token)).send(
        *twilio_start("CAalone"), *inbound[300:]).close()
    assert verdict(daemon, "call=CAalone") == verdict(daemon, "encoding=ulaw", near[48000:])


def test_genesys_signatures(signing):
    host = f"127.0.0.1:{http_port(signing)}"
    altered = {**genesys_headers(host), "audiohook-session-id": "another"}
    assert [handshake_status(signing, "/v1/media/audiohook", headers) for headers in (
        genesys_headers(host), altered, genesys_headers(host, secret=b"x"),
        genesys_headers(host, age=300), genesys_headers(host, age=-300), genesys_headers("other"),
        genesys_headers(host, target="/other"), genesys_headers(host, leave_out="@authority"),
    )] == [101] + [401] * 7


def test_genesys_behind_a_proxy(signing):
    signing.restart({"http.public_url": "https://voice.example.com:443/timbre"})
    headers = genesys_headers("voice.example.com", "/timbre/v1/media/audiohook")
    assert handshake_status(signing, "/v1/media/audiohook", headers) == 101


def test_genesys(signing):
    def connect():
        return Genesys(Socket(signing, "/v1/media/audiohook",
                              genesys_headers(f"127.0.0.1:{http_port(signing)}")))

    for probe in (connect(), connect()):
        assert probe.open(str(uuid.UUID(int=0)), ["external"])["media"][0]["rate"] == 8000
        probe.ask("close", "closed", reason="end")
    assert connect().open("c", ["internal"], answer_kind="disconnect")["reason"] == "error"

    near, far = map(ulaw, echoed_call())
    audio, genesys = interleave(far, near), connect()
    chosen, = genesys.open("c", ["external"], ["internal", "external"], ["internal"])["media"]
    assert chosen["channels"] == ["internal", "external"]
    genesys.socket.send(*pieces(audio[:160000], 3200))
    genesys.tell("paused")
    genesys.ask("ping", "pong")
    genesys.tell("resumed", start="PT10S", discarded="PT60S")
    genesys.socket.send(audio[160000:])
    genesys.ask("close", "closed", reason="end")
    assert verdict(signing, "call=c") == verdict(signing, "encoding=ulaw&channels=2&far_channel=2",
                                                 interleave(near, far))


def test_a_burst_beyond_the_buffer_loses_no_speech(daemon, bank, token):
    audio = b"".join(take("en", number) for number in range(8))
    socket = Socket(daemon, "/v1/media/raw?call=burst", bearer(token))
    stream = next(bank.numbers)
    bank.send(stream, open={"call_id": "burst"})
    bank.send(stream, verify={"id": "alice", "decide_at_end": True})
    bank.await_speech(stream)
    socket.send(*pieces(audio, 500000)).close()
    assert bank.reply(stream).audio_seconds == 96


def test_bad_messages_end_their_own_call_with_the_cause(daemon, bank, token):
    start = twilio_start("CA")
    for dialect, messages, status, words in [
        ("twilio", ["[]"], 1008, "not a JSON object"),
        ("twilio", [b"audio"], 1008, "binary"),
        ("twilio", twilio_media(bytes(160)), 1008, "before start"),
        ("twilio", twilio_start("CA", ["outbound"]), 1008, "lacks the caller"),
        ("twilio", twilio_start("\n"), 1008, "a call's id"),
        ("twilio", [*start, {"event": "media", "media": {"payload": "*"}}], 1008, "base64"),
        ("twilio", start, 1008, "another call has its id"),
        ("jambonz", [{"callSid": "j", "mixType": "mixed"}], 1008, "both speakers"),
        ("jambonz", [{"callSid": "j", "sampleRate": 1e30}], 1008, "sample rate"),
        ("jambonz", [bytes(300000)], 1008, "without saying"),
        ("asterisk", ["MEDIA_START channel:c format:opus"], 1008, "c(ulaw)"),
        ("audiohook", [" " * 70000], 1009, "64 KiB"),
    ]:
        socket = Socket(daemon, f"/v1/media/{dialect}", bearer(token)).send(*messages)
        code, reason = socket.closed()
        assert code == status and words in reason, (dialect, words)
    with pytest.raises(Refused, match="malformed.*base64"):
        stream = next(bank.numbers)
        bank.send(stream, open={"call_id": "CA"})
        bank.send(stream, verify={"id": "alice"})
        bank.reply(stream)


@pytest.mark.settings({"limits.frame_time": "100ms"})
@pytest.mark.parametrize("frame, status", [
    (b"\x82\x01a", 1002), (b"\x82\xff" + (1 << 40).to_bytes(8, "big") + bytes(5), 1009),
    (b"\x81\x81\0\0\0\0\xff", 1007), (b"\x82\x85\0\0\0\0ab", 1008),
    (b"\x80\x80\0\0\0\0", 1002), (b"\x02\x80\0\0\0\0" * 2, 1002), (b"\xc2\x80\0\0\0\0", 1002),
    (b"\x83\x80\0\0\0\0", 1002), (b"\x09\x80\0\0\0\0", 1002), (b"\x89\xfe\1\0" + bytes(260), 1002),
    (b"\x01\x81\0\0\0\0\xc3\x8a\x80\0\0\0\0\x80\x81\0\0\0\0\xa9\x88\x80\0\0\0\0", 1000),
], ids=["unmasked", "huge", "not UTF-8", "stalled", "stray continuation", "no continuation",
        "extension", "unknown opcode", "ping in parts", "long ping", "sound: pong within a letter"])
def test_frames_are_checked(daemon, token, frame, status):
    connection = raw_socket(daemon, upgrade_request("/v1/media/raw?call=c", token) + frame)
    head, close = connection.makefile("rb").read().split(b"\r\n\r\n")
    assert b"s3pPLMBiTxaQ9kYGzzhZRbK+xOo=" in head
    assert (close[0], int.from_bytes(close[2:4], "big")) == (0x88, status)


def test_a_drain_serves_a_call_in_use_and_hangs_up_on_the_rest(daemon, bank, token):
    used, unused = (Socket(daemon, f"/v1/media/raw?call={call}", bearer(token)) for call in "ab")
    backend = Api(daemon).send("POST", AT_END + "&call=a")
    wait_until(lambda: bank.ask("status").live_calls == 1)
    daemon.process.send_signal(signal.SIGTERM)
    wait_until(lambda: "stopping" in daemon.log)
    used.send(take("en")).close()
    assert backend.response().body["reason"] == "match"
    assert unused.closed()[0] == 1001
    daemon.process.wait()
