#!/usr/bin/python3
"""Measures a daemon on one core, with the load on the others.

    TIMBRE_BUILD=build tests/bench/daemon.py WORK [PART]...

The parts are plain, shared, tls, audiosocket, overload, identify, memory, scale and watchlist;
the default is all of them. WORK needs 4 GB for scale. In the environment:

    MODEL                  another model than the shipped one
    TIMBRE_BENCH_CALLS     the live calls (1000), or several loads with commas between
    TIMBRE_BENCH_SECONDS   how long each load is held (10)
    TIMBRE_BENCH_VOICES    a folder of WAV files of 40 s or more, for the first five parts. Each
                           gives two customers, one of them slowed down. Without it all customers
                           share one of Debian's voices, which leaves a cohort of one
    TIMBRE_BENCH_HISTORY   the earlier calls of each of those customers, for the replay search (24)

WORK keeps those customers, which take up to a minute to enroll.
"""

import collections
import concurrent.futures
import contextlib
import itertools
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from dev_set import print_table

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))
from pbx import AUDIOSOCKET, audiosocket_port  # noqa: E402
from programs import BUILD, SHIPPED_MODEL  # noqa: E402
from timbred import Daemon, self_signed  # noqa: E402
from voices import BYTES_PER_SECOND, enrollment, speech, take, write_wav  # noqa: E402
from wire import reason  # noqa: E402

MODEL = Path(os.environ.get("MODEL", SHIPPED_MODEL)).resolve()
LOADS = [int(calls) for calls in os.environ.get("TIMBRE_BENCH_CALLS", "1000").split(",")]
SECONDS = os.environ.get("TIMBRE_BENCH_SECONDS", "10")
VOICES = os.environ.get("TIMBRE_BENCH_VOICES")
HISTORY = int(os.environ.get("TIMBRE_BENCH_HISTORY", "24"))
DAEMON_CORE, *OTHER_CORES = sorted(os.sched_getaffinity(0))
ENROLLED_BYTES = 28 * BYTES_PER_SECOND
MIB = 2 ** 20


def leave_daemon_core():
    """Moves this process to the other cores, with room for many connections."""
    os.sched_setaffinity(0, OTHER_CORES or [DAEMON_CORE])
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)


@contextlib.contextmanager
def running(work, settings=(), state=None):
    with tempfile.TemporaryDirectory(dir=work) as folder:
        daemon = Daemon(Path(folder), {"threads": 1, "store.timeout": "5s", "model": MODEL,
                                       **dict(settings)},
                        wrapper=["taskset", "-c", str(DAEMON_CORE)])
        if state:
            shutil.copytree(state, daemon.state)
            subprocess.run(["sync", *daemon.state.iterdir()], check=True)
        try:
            yield daemon.start()
        finally:
            daemon.stop()


def thread_seconds(daemon):
    """CPU time by the threads' names, finer than /proc's ticks."""
    seconds = collections.Counter()
    for task in Path(f"/proc/{daemon.process.pid}/task").iterdir():
        nanoseconds = int((task / "schedstat").read_text().split()[0])
        seconds[(task / "comm").read_text().strip()] += nanoseconds / 1e9
    return seconds


def load(daemon, calls, *options, seconds=SECONDS):
    done = daemon.cli("--json", "bench", "--keep", "--calls", str(calls), "--seconds", seconds,
                      *options, timeout=600)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def add_customer(client, audio, folder):
    """As `timbre bench` would, unless the audio will not do. The customer then calls."""
    number = len(list(folder.iterdir())) + 1
    if reason(client.enroll(f"bench-{number}", audio[:ENROLLED_BYTES])) == "enrolled":
        write_wav(folder / f"{number:05}.wav", audio)
        for _ in range(HISTORY):
            if reason(client.verify(f"bench-{number}", audio[ENROLLED_BYTES:])) != "match":
                break


def customers(work):
    """A state directory and its speakers' recordings; without voices, neither."""
    kept = work / f"customers-{MODEL.stem}-{MODEL.stat().st_size}-{HISTORY}"
    if not VOICES:
        return None, []
    if not (kept / "state").exists():
        shutil.rmtree(kept, ignore_errors=True)
        (kept / "voices").mkdir(parents=True)
        with running(work) as daemon:
            client = daemon.connect(bench=True)
            for path, speed in itertools.product(sorted(Path(VOICES).iterdir()), ("1", "0.92")):
                audio = subprocess.check_output(["sox", "-V1", "-R", path, "-t", "s16", "-c", "1",
                                                 "-r", "8000", "-", "speed", speed])
                add_customer(client, audio, kept / "voices")
            daemon.stop()
            daemon.state.rename(kept / "state")
    return kept / "state", sorted((kept / "voices").iterdir())


def load_row(daemon, calls, *options):
    load(daemon, 1, "--call-seconds", "0.1", *options, seconds="0.1")
    before = thread_seconds(daemon)
    report = load(daemon, calls, *options)
    used = thread_seconds(daemon) - before
    return [calls, round(report["live_calls"]), round(report["decisions_per_second"]),
            *(f"{report['latency_ms'][part]:.1f}" for part in ("p50", "p99")),
            report["refused"], report["failed"], f"{1e3 * used.total() / report['decisions']:.2f}",
            *(f"{used[name] / used.total():.0%}" for name in ("compute", "loop")),
            f"{1e6 * report['generator_cores'] / (50 * report['live_calls']):.1f}",
            f"{100 * report['generator_late_share']:.1f}"]


def print_loads(name, rows):
    print_table([name, "Live calls", "Decisions a second", "Median, ms", "99%, ms", "Refused",
                 "Failed", "Daemon CPU a call, ms", "Compute", "Loop", "Client CPU a packet, µs",
                 "Packets sent late, %"], rows)


def live_calls(name, work, settings=(), options=lambda daemon: [], loads=LOADS):
    """Each load has a daemon of its own, which starts cold."""
    state, recordings = customers(work)

    def row(calls):
        with running(work, settings, state) as daemon:
            return load_row(daemon, calls, *options(daemon), *recordings)
    print_loads(name, map(row, loads))


def plain(work):
    live_calls("A connection each", work)


def shared(work):
    live_calls("100 to a connection", work, {}, lambda _: ["--calls-per-connection", "100"])


def tls(work):
    certificate, key = self_signed(work)
    live_calls("With TLS", work, {"tls.certificate": certificate, "tls.key": key},
               lambda _: ["--tls-ca", certificate, "--tls-name", "localhost"])


def audiosocket(work):
    live_calls("AudioSocket", work, AUDIOSOCKET, lambda daemon: [
        "--calls-per-connection", "100", "--audiosocket", f"127.0.0.1:{audiosocket_port(daemon)}"])


def overload(work):
    live_calls("Twice as many offered", work, loads=[2 * calls for calls in LOADS])


def populate(daemon, speakers, cache):
    """Copies the one speaker that a first load leaves, and returns how long the start took."""
    daemon.stop()
    subprocess.run([BUILD / "tests/bench/populate", daemon.state, str(speakers)], check=True)
    daemon.settings["store.cache"] = cache
    return timed_ms(daemon.start)


def identify(work):
    """Live calls beside one search after another of 10,000 speakers, too many for the cache."""
    with running(work) as daemon, concurrent.futures.ThreadPoolExecutor(1) as pool:
        load(daemon, 1, "--speakers", "1", "--call-seconds", "1", seconds="1")
        populate(daemon, 10000, "16MiB")
        client, times = daemon.connect(bench=True), []
        calls = pool.submit(load_row, daemon, LOADS[0])
        while not calls.done():
            times.append(timed_ms(client.call, "identify", take("en")))
        print_loads("Beside identify", [calls.result()])
        print_table(["Searches", "Slowest, ms"], [[len(times), f"{max(times):.0f}"]])


def memory(work):
    with running(work, {"limits.connections": 11000, "lockout.attempts": 0}) as daemon:
        client = daemon.connect()
        client.enroll("alice", enrollment("en"))
        before = daemon.resident_bytes()
        for _ in range(500):
            caller = daemon.connect()
            stream = caller.open("verify", id="alice", reference="call", decide_at_end=True)
            caller.feed(stream, speech("en", 30, 8))
            caller.await_speech(stream, 5)
        per_call = (daemon.resident_bytes() - before) / 500
        daemon.restart().connect().ask("ping")
        before = daemon.resident_bytes()
        for _ in range(10000):
            daemon.connect()
        per_connection, cpu = (daemon.resident_bytes() - before) / 10000, daemon.cpu_seconds()
        time.sleep(10)
        print_table(["Memory", ""], [
            ["A claimed call with its connection, KiB", f"{per_call / 1024:.0f}"],
            ["An idle connection, KiB", f"{per_connection / 1024:.1f}"],
            ["CPU for 10,000 idle connections in 10 s, s", f"{daemon.cpu_seconds() - cpu:.2f}"]])


def timed_ms(function, *arguments, **keywords):
    started = time.perf_counter()
    function(*arguments, **keywords)
    return 1000 * (time.perf_counter() - started)


def scale(work):
    rows = []
    with running(work) as daemon:
        load(daemon, 1, "--speakers", "1", "--call-seconds", "1", seconds="1")
        for count in (100, 10000, 100000):
            start_ms = populate(daemon, count, "16MiB")
            latency = load(daemon, 300, "--speakers", str(count))["latency_ms"]
            client = daemon.connect(bench=True)
            from_disk_ms = timed_ms(client.call, "identify", take("en"))
            row = [count, f"{start_ms:.0f}", f"{latency['p50']:.1f}", f"{latency['p99']:.1f}",
                   f"{client.ask('status').cache_bytes / MIB:.1f}",
                   f"{daemon.resident_bytes() / MIB:.0f}", f"{from_disk_ms:.0f}"]
            client = daemon.restart({"store.cache": "4GiB"}).connect(bench=True)
            client.call("identify", take("en"))
            rows.append([*row, f"{timed_ms(client.call, 'identify', take('en')):.0f}"])
    print_table(["Speakers", "Start, ms", "Median, ms", "99%, ms", "Cache, MiB", "Resident, MiB",
                 "Identify, ms", "Identify from memory, ms"], rows)


def deciding_ms(client):
    """From the End of a call that the daemon has otherwise taken in."""
    stream = client.open("verify", id="alice", decide_at_end=True)
    client.feed(stream, speech("en", 30, 6))
    client.await_speech(stream, 3)
    time.sleep(0.02)
    return timed_ms(client.finish, stream)


def watchlist(work):
    with running(work, {"fraud.replay": "off"}) as empty, \
            running(work, {"fraud.replay": "off"}) as listed:
        clients = [daemon.connect(bench=True) for daemon in (empty, listed)]
        for client in clients:
            client.enroll("alice", enrollment("en"))
        for number in range(500):
            added = clients[1].call("watchlist_add", enrollment("it"), name=str(number))
            assert reason(added) == "enrolled"
        times = zip(*([deciding_ms(client) for client in clients] for _ in range(100)))
        print_table(["Watchlist entries", "Median decision, ms"],
                    [[size, f"{statistics.median(ms):.2f}"] for size, ms in zip((0, 500), times)])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (plain, shared, tls, audiosocket, overload, identify,
                                              memory, scale, watchlist)}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(__doc__)
    leave_daemon_core()
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1]).resolve())
