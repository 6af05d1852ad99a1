#!/usr/bin/python3
"""What the same work costs through each interface, on a daemon with one core.

    TIMBRE_BUILD=build tests/bench/transports.py [calls] [both_legs] [recordings]

In the first two parts a call is 12 s in packets of 20 ms, sent in real time on its own connection,
and scored whole. TIMBRE_BENCH_CALLS sets how many run at once (300), and MODEL names another model
than the shipped one. The third part verifies one recording at a time.
"""

import json
import os
import resource
import statistics
import struct
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from daemon import leave_daemon_core, running, thread_seconds
from dev_set import print_table

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))
from pbx import AUDIOSOCKET, Pbx, message  # noqa: E402
from platforms import interleave, pieces, twilio_media, twilio_start, ulaw  # noqa: E402
from programs import BUILD  # noqa: E402
from voices import enrollment, speech, take, write_wav  # noqa: E402
from web import HTTP, Api, raw_socket, upgrade_request  # noqa: E402
from wire import frame, pb  # noqa: E402

CALLS = int(os.environ.get("TIMBRE_BENCH_CALLS", "300"))
LINEAR, LINEAR_FAR = take("en"), bytes(160000) + take("it")[:32000]
NEAR, FAR = ulaw(LINEAR), ulaw(LINEAR_FAR)
BOTH = interleave(NEAR, FAR)
CLOSE = b"\x88\x80" + bytes(4)


def cpu_seconds(daemon):
    return thread_seconds(daemon).total()


def masked(payload):
    """A WebSocket frame, whose mask of zeros costs the daemon as much as any."""
    text = isinstance(payload, dict)
    payload = json.dumps(payload, separators=(",", ":")).encode() if text else payload
    size = len(payload)
    length = struct.pack(">BH", 0xfe, size) if size > 125 else bytes([0x80 | size])
    return bytes([0x81 if text else 0x82]) + length + bytes(4) + payload


def protobuf(far_leg):
    def connect(daemon, _):
        client = daemon.connect()
        client.open("verify", {"encoding": pb.ENCODING_ULAW, "rate_hz": 8000, "far_leg": far_leg},
                    id="alice", decide_at_end=True)
        return client.socket, client, 1
    audio = pieces(BOTH, 320) if far_leg else pieces(NEAR)
    return connect, [frame(1, audio=piece) for piece in audio] + [frame(1, end={})]


def attached(daemon, call, socket):
    backend = daemon.backend
    stream = next(backend.numbers)
    backend.send(stream, open={"call_id": call})
    backend.send(stream, verify={"id": "alice", "decide_at_end": True})
    return socket, backend, stream


def websocket(path, start, packets):
    def connect(daemon, call):
        socket = raw_socket(daemon, upgrade_request(path.format(call), daemon.media_token))
        assert socket.recv(999).startswith(b"HTTP/1.1 101")
        socket.sendall(b"".join(map(masked, start(call))))
        return attached(daemon, call, socket)
    return connect, [b"".join(map(masked, each)) for each in packets] + [CLOSE]


def genesys_start(*channels):
    offer = {"type": "audio", "format": "PCMU", "channels": channels, "rate": 8000}
    return lambda call: [{"version": "2", "id": call, "type": "open", "seq": 1,
                          "parameters": {"conversationId": call, "media": [offer]}}]


def audiosocket():
    def connect(daemon, call):
        return attached(daemon, call, Pbx(daemon, uuid.UUID(call)).socket)
    return connect, [message(0x10, piece) for piece in pieces(LINEAR, 320)] + [message(0)]


def cpu_per_call_second(daemon, connect, packets):
    began = cpu_seconds(daemon)
    calls = [connect(daemon, str(uuid.uuid4())) for _ in range(CALLS)]
    start = time.monotonic()
    for tick in range(4 * len(packets)):  # a quarter of the calls every 5 ms
        time.sleep(max(0, start + tick * 0.005 - time.monotonic()))
        for socket, _, _ in calls[tick % 4::4]:
            socket.sendall(packets[tick // 4])
    assert all(client.reply(stream).audio_seconds == 12 for _, client, stream in calls)
    used = cpu_seconds(daemon) - began
    for socket, client, _ in calls:
        (socket if client is daemon.backend else client).close()
    return used / CALLS / 12


def compare(daemon, name, transports):
    costs = {name: cpu_per_call_second(daemon, *each) for name, each in transports.items()}
    print_table([name, "CPU, µs a call-second", "Calls, against protobuf"],
                [[name, f"{1e6 * cost:.0f}", f"{costs['Protobuf'] / cost:.0%}"]
                 for name, cost in costs.items()])


def calls(daemon, _):
    compare(daemon, "The caller alone", {
        "Protobuf": protobuf(False),
        "AudioSocket": audiosocket(),
        "Raw WebSocket": websocket("/v1/media/raw?call={}&encoding=ulaw", lambda _: [],
                                   zip(pieces(NEAR))),
        "Asterisk": websocket("/v1/media/asterisk", lambda call: [
            {"event": "MEDIA_START", "channel_id": call, "format": "ulaw"}], zip(pieces(NEAR))),
        "Twilio": websocket("/v1/media/twilio", twilio_start, zip(twilio_media(NEAR)))})


def both_legs(daemon, _):
    compare(daemon, "Both legs", {
        "Protobuf": protobuf(True),
        "Genesys": websocket("/v1/media/audiohook", genesys_start("external", "internal"),
                             zip(pieces(BOTH, 320))),
        "jambonz": websocket("/v1/media/jambonz",
                             lambda call: [{"callSid": call, "mixType": "stereo"}],
                             zip(pieces(interleave(LINEAR, LINEAR_FAR, "<i2"), 640))),
        "Twilio": websocket("/v1/media/twilio",
                            lambda call: twilio_start(call, ["inbound", "outbound"]),
                            zip(twilio_media(NEAR), twilio_media(FAR, "outbound")))})


def ways_to_verify(daemon, audio, folder):
    """libtimbre's example stops at the first decision, and the rest score all of the audio."""
    wav, kept = write_wav(folder / "call.wav", audio), Api(daemon)
    body, coded = wav.read_bytes(), ulaw(audio)
    path = "/v1/speakers/alice/verify?decide_at_end=true"
    example = [BUILD / "client/example-verify", daemon.server, daemon.token_file, "alice"]
    return {
        "Protobuf": lambda: daemon.backend.verify("alice", audio, decide_at_end=True),
        "HTTP, kept alive": lambda: kept.ok("POST", path, body),
        "HTTP, new connection": lambda: kept.connection.close() or kept.ok("POST", path, body),
        "timbre verify": lambda: daemon.cli("verify", "alice", wav, "--at-end"),
        "libtimbre's example": lambda: subprocess.run(example, input=coded, capture_output=True)}


def measure(daemon, verify):
    """The seconds of the daemon's CPU, of a client program's, and on the clock."""
    def clocks():
        client = resource.getrusage(resource.RUSAGE_CHILDREN)
        return cpu_seconds(daemon), client.ru_utime + client.ru_stime

    before, started = clocks(), time.perf_counter()
    done = verify()
    elapsed = time.perf_counter() - started
    assert getattr(done, "returncode", 0) != 2, done.stderr
    return *(after - earlier for after, earlier in zip(clocks(), before)), elapsed


def recordings(daemon, folder):
    rows = []
    for seconds, rounds in (3, 50), (12, 50), (600, 3):
        audio = speech("en", 30, min(seconds, 200)) * max(seconds // 200, 1)
        ways = ways_to_verify(daemon, audio, folder)
        samples = zip(*([measure(daemon, way) for way in ways.values()] for _ in range(rounds)))
        rows += [[name, seconds, *(f"{1e3 * statistics.median(each):.1f}" for each in zip(*times))]
                 for name, times in zip(ways, samples)]
    print_table(["Verification", "Audio, s", "Daemon's CPU, ms", "Program's CPU, ms", "Time, ms"],
                rows)


def main():
    parts = {part.__name__: part for part in (calls, both_legs, recordings)}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    leave_daemon_core()
    settings = {**HTTP, **AUDIOSOCKET, "fraud.replay": "off", "lockout.attempts": 0,
                "limits.lag": 0}
    with tempfile.TemporaryDirectory() as folder, running(folder, settings) as daemon:
        daemon.backend = daemon.connect()
        daemon.backend.enroll("alice", enrollment("en"))
        daemon.media_token = daemon.backend.credential("pbx", "media")
        for name in sys.argv[1:] or parts:
            parts[name](daemon, Path(folder))


if __name__ == "__main__":
    main()
