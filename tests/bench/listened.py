#!/usr/bin/python3
"""What calls that are listened to throughout cost a daemon with one core.

    TIMBRE_BUILD=build tests/bench/listened.py WORK [PERCENT]...

Each call lasts two minutes, is claimed at its start, and is screened against a watchlist of ten.
The caller speaks in turns, for PERCENT of the time (50). The calls are first wound on to staggered
positions, then sent in real time in packets of 20 ms, and each is followed at once by another.

It takes daemon.py's environment, and needs TIMBRE_BENCH_VOICES, which give the cohort and the
watchlist. The callers are Debian's voices. Winding on takes as much CPU as a minute of the load.
"""

import collections
import random
import select
import sys
import time
from pathlib import Path

import numpy as np
import soundfile

from daemon import LOADS, SECONDS, VOICES, customers, leave_daemon_core, running, thread_seconds
from dev_set import print_table

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))
from listening import describe  # noqa: E402
from voices import BYTES_PER_SECOND, enrollment, speech  # noqa: E402
from wire import PCM, frame, pb, reason  # noqa: E402

CALLERS = ("en", "fr", "ru")
CALL_SECONDS, TURN_SECONDS, PACKET_SECONDS, TICKS_PER_PACKET = 120, 12, 0.02, 4
PACKET_BYTES = round(PACKET_SECONDS * BYTES_PER_SECOND)


def call_audio(voice, start, share):
    spoken = TURN_SECONDS * share
    turns = (speech(voice, start + turn * spoken, spoken)
             for turn in range(CALL_SECONDS // TURN_SECONDS))
    return b"".join(turn.ljust(TURN_SECONDS * BYTES_PER_SECOND, b"\0") for turn in turns)


class Line:
    """A connection that carries one call after another."""

    def __init__(self, daemon, calls, wound_share):
        self.client, self.calls, self.received = daemon.connect(bench=True), calls, b""
        self.start()
        self.sent = int(wound_share * len(self.audio)) // PACKET_BYTES * PACKET_BYTES
        self.client.feed(self.stream, self.audio[:self.sent])
        self.client.ask("ping")

    def start(self):
        voice, self.audio = random.choice(self.calls)
        self.stream, self.sent, self.due = next(self.client.numbers), 0, {}
        self.header = frame(self.stream, audio=bytes(PACKET_BYTES))[:-PACKET_BYTES]
        self.client.socket.sendall(frame(self.stream, open={"format": PCM}) +
                                   frame(self.stream, listen={}) +
                                   frame(self.stream, claim={"ids": [voice]}))

    def send_packet(self, due):
        if self.sent == len(self.audio):
            self.client.send(self.stream, end={})
            self.start()
        self.client.socket.sendall(self.header + self.audio[self.sent:self.sent + PACKET_BYTES])
        self.due[self.sent // PACKET_BYTES] = due
        self.sent += PACKET_BYTES

    def messages(self):
        self.received += self.client.socket.recv(65536)
        while len(self.received) >= (end := 4 + int.from_bytes(self.received[:4], "big")):
            yield pb.ServerMessage.FromString(self.received[4:end])
            self.received = self.received[end:]

    def take_messages(self, counts, latencies):
        """A decision is timed from when the last packet that it used was due."""
        for message in self.messages():
            if message.HasField("failure"):
                counts[pb.Code.Name(message.failure.code)] += 1
            elif message.HasField("event"):
                counts[describe(message.event).split()[0]] += 1
                packet = (round(message.event.audio_seconds * BYTES_PER_SECOND) - 1) // PACKET_BYTES
                if (message.event.HasField("result") and message.stream == self.stream
                        and packet in self.due):
                    latencies.append(time.monotonic() - self.due[packet])


def play(lines, seconds):
    counts, latencies = collections.Counter(), []
    by_fd = {line.client.socket.fileno(): line for line in lines}
    with select.epoll() as poller:
        for fd in by_fd:
            poller.register(fd, select.EPOLLIN)
        start = time.monotonic()
        for tick in range(round(seconds / PACKET_SECONDS) * TICKS_PER_PACKET):
            due = start + tick * PACKET_SECONDS / TICKS_PER_PACKET
            while (ready := poller.poll(max(due - time.monotonic(), 0))):
                for fd, _ in ready:
                    by_fd[fd].take_messages(counts, latencies)
            for line in lines[tick % TICKS_PER_PACKET::TICKS_PER_PACKET]:
                line.send_packet(due)
    return counts, latencies


def measure(work, count, percent):
    state, recordings = customers(work)
    calls = [(voice, call_audio(voice, 30 + 20 * part, percent / 100))
             for voice in CALLERS for part in range(7)]
    with running(work, {}, state) as daemon:
        client = daemon.connect(bench=True)
        for voice in CALLERS:
            assert reason(client.enroll(voice, enrollment(voice))) == "enrolled"
        for path in recordings[::len(recordings) // 10][:10]:
            client.call("watchlist_add", soundfile.read(path, dtype="<i2")[0].tobytes(),
                        name=path.stem)
        lines = [Line(daemon, calls, number / count) for number in range(count)]
        play(lines, 2)
        before, started = thread_seconds(daemon), time.monotonic()
        counts, latencies = play(lines, float(SECONDS))
        used, elapsed = thread_seconds(daemon) - before, time.monotonic() - started
        resident_kib = daemon.resident_bytes() // count >> 10
    failed = sum(number for kind, number in counts.items() if kind.startswith("CODE_"))
    return [count, percent, f"{1e3 * used.total() / count / float(SECONDS):.2f}",
            f"{used['compute'] / used.total():.0%}", f"{used.total() / elapsed:.0%}", resident_kib,
            len(latencies), *(f"{1e3 * each:.0f}" for each in np.percentile(latencies, [50, 99])),
            counts["speaker_change"], counts["CODE_BUSY"], failed - counts["CODE_BUSY"]]


if __name__ == "__main__":
    if len(sys.argv) < 2 or not VOICES:
        sys.exit(__doc__)
    leave_daemon_core()
    random.seed(1)
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    print_table(["Listened calls", "Speaking, %", "CPU, ms a call-second", "Compute", "Of the core",
                 "Resident, KiB a call", "Decisions", "Median, ms", "99%, ms", "Speaker changes",
                 "Refused", "Failed"],
                (measure(Path(sys.argv[1]).resolve(), count, int(percent))
                 for count in LOADS for percent in sys.argv[2:] or [50]))
