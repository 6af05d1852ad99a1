#!/usr/bin/python3
"""Measures decisions per second on SQLite and on PostgreSQL, and what a customer takes to store.

    tests/bench/stores.py BUILD [SECONDS [ROW...]]

Each of 64 clients sends a recorded call with a new reference as soon as its last is accepted. There
are 100 customers, and those who call have a full history of fingerprints. Daemons have default
settings. With the shipped model, scoring limits the rate. The tests' small one is sent the shortest
call that it accepts, so that the rate is nearer what the store can carry. Most of the scoring that
is left is the replay search: "no replays" turns that off, and with it the store's fingerprints.

PostgreSQL runs on the same machine with its own defaults, so both stores sync every commit. A delay
is added to each round trip to it by a relay, which counts them.
Times are CPU for each decision: "store" is the part of the nodes' that is on the store's threads,
and "load" is the clients' and the relay's. ROW picks rows of the table, from 1.
"""

import contextlib
import itertools
import os
import select
import shutil
import sys
import tempfile
import time
from pathlib import Path

os.environ["TIMBRE_BUILD"] = sys.argv[1]
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))

from postgres import Postgres  # noqa: E402
from relay import Relay  # noqa: E402
from timbred import SMALL, Daemon  # noqa: E402
from voices import BYTES_PER_SECOND, enrollment, take  # noqa: E402
from wire import PATIENCE, PCM, audio_frames, frame, pb, reason  # noqa: E402

SECONDS = float(sys.argv[2]) if len(sys.argv) > 2 else 4
CLIENTS, CUSTOMERS, KEPT_FINGERPRINTS = 64, 100, 24
MODELS = {"shipped": {}, "small": SMALL, "small, no replays": {**SMALL, "fraud.replay": "no"}}
STORE_THREADS = ("writer", "worker", "background")
# The model, the nodes on PostgreSQL (0 for SQLite), and the delay in ms.
ROWS = [("shipped", 0, 0), ("shipped", 2, 0), ("small", 0, 0), ("small", 1, 0), ("small", 2, 0),
        ("small", 2, 1), ("small, no replays", 2, 0), ("small, no replays", 2, 1)]


def cpu_seconds(pid, names=None):
    """Of a process's threads, or of those with the names."""
    return sum(int((task / "schedstat").read_text().split()[0]) / 1e9
               for task in Path(f"/proc/{pid}/task").iterdir()
               if not names or (task / "comm").read_text().strip() in names)


def cpu_of_children(pid):
    total = 0
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            total += cpu_seconds(child)
    return total


class Load:
    """One thread, and audio that is framed once, so that it takes little of the machine."""

    def __init__(self, clients, audio, ends):
        self.callers = {client.socket.fileno(): (client.socket, str(number), bytearray())
                        for number, client in enumerate(clients)}
        self.opening = frame(1, open={"format": PCM})
        self.audio = audio_frames(1, audio) + (frame(1, end={}) if ends else b"")
        self.references = itertools.count()
        self.ready = select.epoll()
        for fd in self.callers:
            self.ready.register(fd, select.EPOLLIN)
            self.call(fd)

    def call(self, fd):
        socket, id, _ = self.callers[fd]
        claim = frame(1, verify={"id": id, "reference": str(next(self.references))})
        socket.sendall(self.opening + claim + self.audio)

    def is_decided(self, fd):
        socket, _, unread = self.callers[fd]
        unread += socket.recv(65536)
        while len(unread) >= (end := 4 + int.from_bytes(unread[:4], "big")):
            message = pb.ServerMessage.FromString(bytes(unread[4:end]))
            del unread[:end]
            if not message.HasField("progress"):
                assert message.result.reason == pb.REASON_MATCH, message
                return True
        return False

    def run(self, seconds=PATIENCE, calls=float("inf")):
        """Gives the number of accepts."""
        count, deadline = 0, time.monotonic() + seconds
        while count < calls and time.monotonic() < deadline:
            for fd, _ in self.ready.poll(1):
                if self.is_decided(fd):
                    count += 1
                    self.call(fd)
        return count


def shortest_accepted(client, audio):
    return next(audio[:size] for size in range(0, len(audio), BYTES_PER_SECOND // 10)
                if reason(client.verify("0", audio[:size])) == "match")


def start_load(daemons, short):
    clients = [daemons[number % len(daemons)].connect(bench=True) for number in range(CLIENTS)]
    for number in range(CUSTOMERS):
        clients[0].enroll(str(number), enrollment("en"))
    seconds = clients[0].verify("0", take("en")).audio_seconds
    audio = take("en")[:2 * round(8000 * (seconds + 0.1))]
    audio = shortest_accepted(clients[0], audio) if short else audio
    load = Load(clients, audio, ends=short)
    load.run(calls=CLIENTS * KEPT_FINGERPRINTS)
    return load, len(audio) / BYTES_PER_SECOND


def start_daemons(stack, count, settings):
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    daemons = [Daemon(folder / str(number), {"threads": 0, **settings}) for number in range(count)]
    for daemon in daemons:
        if daemon is not daemons[0]:
            shutil.copytree(daemons[0].state, daemon.state)
        stack.callback(daemon.start().stop)
    return daemons


def measure(stack, postgres, model, nodes, delay_ms):
    """Gives a row's cells, and the database's URL."""
    url = stack.enter_context(postgres.database()) if nodes else ""
    relay = stack.enter_context(Relay(postgres.port, delay_ms / 1000)) if delay_ms else None
    route = url.replace(f":{postgres.port}/", f":{relay.port}/") if relay else url
    daemons = start_daemons(stack, max(nodes, 1), {"store.url": route, **MODELS[model]})
    load, audio_seconds = start_load(daemons, short=model != "shipped")

    def counters():
        pids = [daemon.process.pid for daemon in daemons]
        return [time.monotonic(), relay.round_trips.value if relay else 0,
                sum(map(cpu_seconds, pids)), sum(cpu_seconds(pid, STORE_THREADS) for pid in pids),
                cpu_of_children(postgres.process.pid) if nodes else 0,
                time.process_time() + (cpu_seconds(relay.process.pid) if relay else 0)]

    before = counters()
    count = load.run(SECONDS)
    wall, round_trips, *cpu = ((after - value) / count for value, after in zip(before, counters()))
    return [model, f"{audio_seconds:.1f} s", f"PostgreSQL, {nodes}" if nodes else "SQLite",
            f"{delay_ms} ms" if relay else "", f"{1 / wall:.0f}",
            *(f"{1000 * seconds:.2f} ms" if seconds else "" for seconds in cpu),
            f"{round_trips:.1f}" if relay else ""], url


def sizes(postgres, url):
    return ("\nBytes of a voiceprint, an enrollment's fingerprint and a call's: " +
            postgres.sql("SELECT round(avg(length(sealed))) FROM secrets GROUP BY kind"
                         " ORDER BY kind", url).replace("\n", ", ") +
            "\nBytes of an audit row, with its indexes: " +
            postgres.sql("SELECT pg_total_relation_size('audit') / count(*) FROM audit", url))


def main():
    print("| Model | Audio | Store, nodes | Delay | Decisions per second | Nodes | Store |"
          " PostgreSQL | Load | Round trips |\n" + "|---" * 10 + "|")
    footer = ""
    with Postgres(settings={}) as postgres:
        for model, nodes, delay_ms in [ROWS[int(row) - 1] for row in sys.argv[3:]] or ROWS:
            with contextlib.ExitStack() as stack:
                cells, url = measure(stack, postgres, model, nodes, delay_ms)
                print("|", " | ".join(cells), "|", flush=True)
                footer = sizes(postgres, url) if nodes and model == "shipped" else footer
    print(footer)


if __name__ == "__main__":
    main()
