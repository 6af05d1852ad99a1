#!/usr/bin/python3
"""The daemon's CPU for the same calls over each transport, and what HTTP adds to a verification.

    TIMBRE_BUILD=build tests/bench/transports.py [calls] [requests]

A call is 12 s of mu-law in packets of 20 ms, sent in real time on its own connection, and scored
whole. TIMBRE_BENCH_CALLS sets how many run at once (300). Each figure is the least of
TIMBRE_BENCH_ROUNDS (2).
"""

import json
import os
import statistics
import struct
import sys
import tempfile
import time
import uuid
from pathlib import Path

from dev_set import print_table

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))
from pbx import AUDIOSOCKET, Pbx, message  # noqa: E402
from platforms import interleave, pieces, twilio_media, twilio_start, ulaw  # noqa: E402
from timbred import Daemon  # noqa: E402
from voices import enrollment, take  # noqa: E402
from web import HTTP, Api, raw_socket, upgrade_request  # noqa: E402
from wire import frame, pb  # noqa: E402

CALLS = int(os.environ.get("TIMBRE_BENCH_CALLS", "300"))
ROUNDS = int(os.environ.get("TIMBRE_BENCH_ROUNDS", "2"))
NEAR, FAR = ulaw(take("en")), ulaw(bytes(160000) + take("it")[:32000])
BOTH = interleave(NEAR, FAR)
CLOSE = b"\x88\x80" + bytes(4)


def cpu_seconds(daemon):
    """Finer than /proc's ticks."""
    return sum(int(task.read_text().split()[0])
               for task in Path(f"/proc/{daemon.process.pid}/task").glob("*/schedstat")) / 1e9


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


def audiosocket():
    def connect(daemon, call):
        return attached(daemon, call, Pbx(daemon, uuid.UUID(call)).socket)
    return connect, [message(0x10, piece) for piece in pieces(take("en"), 320)] + [message(0)]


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


def calls(daemon):
    raw = "/v1/media/raw?call={}&encoding=ulaw"
    groups = {
        "caller": {
            "protobuf": protobuf(False),
            "AudioSocket": audiosocket(),
            "binary WebSocket": websocket(raw, lambda _: [], zip(pieces(NEAR))),
            "Twilio": websocket("/v1/media/twilio", twilio_start, zip(twilio_media(NEAR)))},
        "both": {
            "protobuf": protobuf(True),
            "binary WebSocket": websocket(raw + "&channels=2", lambda _: [],
                                          zip(pieces(BOTH, 320))),
            "Twilio": websocket("/v1/media/twilio",
                                lambda call: twilio_start(call, ["inbound", "outbound"]),
                                zip(twilio_media(NEAR), twilio_media(FAR, "outbound")))}}
    rows = []
    for legs, transports in groups.items():
        rounds = [[cpu_per_call_second(daemon, *each) for each in transports.values()]
                  for _ in range(ROUNDS)]
        costs = dict(zip(transports, map(min, zip(*rounds))))
        rows += [[legs, name, f"{1e6 * cost:.0f}", f"{costs['protobuf'] / cost:.0%}"]
                 for name, cost in costs.items()]
    print_table(["Legs", "Transport", "CPU, µs a call-second", "Calls, against protobuf"], rows)


def requests(daemon):
    audio, kept = take("en"), Api(daemon)
    path = "/v1/speakers/alice/verify?encoding=s16le&decide_at_end=true"
    ways = {"protobuf": lambda: daemon.backend.verify("alice", audio, decide_at_end=True),
            "HTTP, kept alive": lambda: kept.ok("POST", path, audio),
            "HTTP, new connection": lambda: kept.connection.close() or kept.ok("POST", path, audio)}
    samples = {name: [] for name in ways}
    for _ in range(200):
        for name, verify in ways.items():
            cpu, wall = cpu_seconds(daemon), time.perf_counter()
            verify()
            wall = time.perf_counter() - wall
            samples[name].append((cpu_seconds(daemon) - cpu, wall))
    print_table(["Verification", "Daemon's CPU, ms", "Time, ms"],
                [[name, *(f"{1e3 * statistics.median(column):.2f}" for column in zip(*pairs))]
                 for name, pairs in samples.items()])


def main():
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(Path(folder), {**HTTP, **AUDIOSOCKET, "threads": 1, "fraud.replay": "off",
                                       "lockout.attempts": 0, "limits.lag": 0}).start()
        try:
            daemon.backend = daemon.connect()
            daemon.backend.enroll("alice", enrollment("en"))
            daemon.media_token = daemon.backend.credential("pbx", "media")
            for part in sys.argv[1:] or ["calls", "requests"]:
                {"calls": calls, "requests": requests}[part](daemon)
        finally:
            daemon.stop()


if __name__ == "__main__":
    main()
