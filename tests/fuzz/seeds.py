"""Fills the working directory with what the fuzz targets start from."""

import json
import re
import shutil
from pathlib import Path

from platforms import genesys_headers, twilio_media, twilio_start
from programs import ROOT
from voices import speech
from web import encode, upgrade_request
from wire import PCM, frame, pb

FIXTURES = ROOT / "tests/fixtures"


def spoken(stream, start, seconds):
    """fuzz_messages.c turns it into audio: one voice up to 60 s, and then another."""
    return bytes([0x80, stream, start, seconds])


def call(stream, start, seconds, **purpose):
    return (frame(stream, open={"format": PCM}) + frame(stream, **purpose) +
            spoken(stream, start, seconds) + frame(stream, end={}))


def conversations():
    for field in pb.ClientMessage.DESCRIPTOR.fields:
        if field.message_type:
            yield frame(1,
                        **{field.name: {"name": "a"} if field.message_type.name == "Name" else {}})
    yield frame(0, hello={"version": 1, "token": "timbre_0"})
    yield call(1, 0, 28, enroll={"id": "a", "mode": pb.ENROLL_MODE_REPLACE, "consent": "c"})
    yield call(1, 30, 25, enroll={"id": "a", "mode": pb.ENROLL_MODE_ADD})
    yield call(1, 40, 6, verify={"id": "a", "reference": "r"}) * 2
    yield call(1, 70, 5, verify={"id": "a", "false_accept_rate": 0.005, "decide_at_end": True})
    yield call(1, 50, 1, verify={"id": "a", "migrate": True})
    yield call(1, 50, 5, identify={"limit": 2}) + frame(2, erase={"name": "b"})
    yield call(1, 60, 28, watchlist_add={"name": "a", "replace": True})
    yield (frame(1, open={"format": {"encoding": pb.ENCODING_ULAW, "rate_hz": 11025}}) +
           frame(1, audio=b"abc") + frame(1, enroll={"id": "b"}) + frame(1, next_recording=PCM) +
           spoken(1, 0, 1) + frame(1, cancel={}))
    yield frame(1, open={"call_uuid": bytes(16)}) + frame(1, verify={"id": "a"})
    yield (frame(1, open={"format": PCM}) + frame(1, listen={"reference": "r"}) +
           frame(1, claim={"ids": ["a", "b"]}) + spoken(1, 50, 16) +
           frame(2, claim={"ids": ["a"], "false_accept_rate": 0.001, "call": "r"}) +
           frame(3, call_state={"name": "r"}) + frame(1, end={}))
    yield frame(1, credential_create={"name": "a", "rights": {"admin": True}})
    yield frame(1, audit={"id": "a", "reference": "r", "limit": 2, "newest_first": True})
    yield frame(1, backup={}) + frame(2, backup={"offset": 4096})


def http(request, body=b"", more=""):
    return (f"{request} HTTP/1.1\r\nAuthorization: Bearer TOKEN\r\n{more}"
            f"Content-Length: {len(body)}\r\n\r\n").encode() + body


def socket(path, *messages):
    """Masks of zeros let mutation reach the messages."""
    frames = []
    for each in messages:
        payload = json.dumps(each).encode() if isinstance(each, dict) else each
        binary = payload.startswith(b"\xff")
        length = (b"\xfe" + len(payload).to_bytes(2, "big") if len(payload) > 125
                  else bytes([0x80 | len(payload)]))
        frames.append(bytes([0x81 + binary]) + length + bytes(4) + payload)
    return (upgrade_request(f"/v1/media/{path}", "TOKEN") + b"".join(frames) +
            b"\x89\x80\0\0\0\0\x88\x80\0\0\0\0")


def requests():
    audio = b"\xff" * 21
    for subtype, format in [("PCM_24", "WAVEX"), ("FLOAT", "WAV"), ("ULAW", "RF64")]:
        yield http("POST /v1/speakers/a%2Fb/enroll?mode=replace&far_channel=1&start=0.001&end=2",
                   encode(Path("seed.wav"), [[0.1, 0.2]] * 20, subtype, format=format))
    yield (b"POST /v1/listen?encoding=alaw&rate=9000&ids=a&ids=b&false_accept_rate=0.001 HTTP/1.1"
           b"\r\nAuthorization: Bearer TOKEN\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked"
           b"\r\n\r\n15\r\n" + audio + b"\r\n0\r\nTrailer: a\r\n\r\n")
    yield http("POST /v1/credentials", b'{"name": "a", "rights": {"media": true}}')
    yield http("POST /v1/calls/c/claims", b'{"ids": ["a"], "false_accept_rate": 0.001}')
    yield http("GET /v1/audit?limit=2&newest_first=true&id=a+b") + http("DELETE /v1/speakers/a")
    yield http("GET /v1/calls/c/events", more="Last-Event-ID: 2\r\n")
    yield http("GET /openapi.json") + http("PUT /v1/status")
    yield socket("raw?call=c&channels=2&far_channel=1&rate=11025", audio, b"text")
    yield socket("asterisk", audio, b"MEDIA_START channel:c format:slin16", audio)
    yield socket("asterisk?call=c", {"event": "MEDIA_START", "format": "alaw"}, audio)
    yield socket("jambonz", {"callSid": "c", "sampleRate": 8000, "mixType": "stereo"}, audio)
    yield socket("twilio", *twilio_start("c", ["inbound", "outbound"]), *twilio_media(audio),
                 *twilio_media(audio, "outbound", 99), {"event": "stop"})
    offer = {"type": "audio", "format": "PCMU", "channels": ["internal", "external"], "rate": 8000}
    yield socket("audiohook", {"type": "open", "id": "s", "seq": 1, "parameters": {
        "conversationId": "c", "media": [offer]}}, audio, {"type": "ping"}, {"type": "close"})
    for path, headers in [("audiohook", genesys_headers("h:443", secret=b"key")),
                          ("twilio", {"X-Twilio-Signature": "A" * 27 + "="}),
                          ("raw?call=c", {"Authorization": "Basic YTpi"})]:
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        yield socket(path).replace(b"Authorization: Bearer TOKEN", lines.encode() + b"Host: h:443")


LISTS = [
    b"id\tpath\tsession\tgender\tchannel\na\tspeech.raw\t1\tf\t1\nb\tsmall.model\t\tm\t2\n",
    b'\xef\xbb\xbfTitle\r\n"ID";"Path";Label\r\n'
    b'"a";"speech.raw";target\r\n\r\nb;speech.raw;nontarget',
    b"id,path,label,score,decision,gender\na,x,target,1.5,accept,f\nb,x,nontarget,-1,reject,m\n"
    b"b,y,target,,inconclusive,m\na,y,nontarget,0,reject,f\n",
    b"r1 speech.raw\nr2 small.model\n\fu1 a\nu2 b\n\fa f\nb m\n\fu1 r1 0 1.5\nu2 r2 2 3\n", ]


def save(target, seeds):
    Path(target).mkdir(exist_ok=True)
    for number, seed in enumerate(seeds):
        Path(target, str(number)).write_bytes(seed)


Path("speech.raw").write_bytes(speech("en", 0, 60) + speech("it", 0, 30))
shutil.copy(FIXTURES / "1/supervector.model", "small.model")
save("messages", (b"\1" + conversation for conversation in conversations()))
save("http", (piece + request for request in requests() for piece in (b"\0", b"\7")))
save("audiosocket", [b"\5\1\0\x10" + bytes(16) + b"\x10\0\4abcd\3\0\1*\x12\0\2ef\0\0\0"])
save("model", (path.read_bytes() for path in sorted(FIXTURES.glob("*/*.model"))))
save("lists", LISTS)
save("recipes", [*(path.read_bytes() for path in sorted(ROOT.glob("models/recipes/*.ini"))),
                 b"[front_end]\nfeatures =\n",
                 re.sub(rb"(?m)^#(?! )|^# .*\n", b"", (ROOT / "deploy/timbred.conf").read_bytes())])
