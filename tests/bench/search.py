#!/usr/bin/python3
"""Measures `identify` with a network, on a daemon with one core and SQLite.

    TIMBRE_BUILD=build MODEL=NETWORK_MODEL tests/bench/search.py WORK

WORK needs 4 GB. Of the million customers 100,000 have a voiceprint, and every shortlist falls among
those; the others have only their index entry. A search is timed from the end of a 12 s call that
the daemon has otherwise taken in. "Cold" is with the database out of the system's page cache. The
settings of daemon.py apply, and the live calls are 100 unless TIMBRE_BENCH_CALLS says otherwise.
"""

import concurrent.futures
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy

from daemon import (DAEMON_CORE, MIB, OTHER_CORES, load, load_row, print_loads, running,
                    thread_seconds, timed_ms)
from dev_set import print_table

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))
from monitoring import MONITORED, metrics  # noqa: E402
from programs import BUILD  # noqa: E402
from voices import take  # noqa: E402

SIZES, MOST_VOICEPRINTS, SEARCHES = (10 ** 4, 10 ** 5, 10 ** 6), 10 ** 5, 15
CALLS = int(os.environ.get("TIMBRE_BENCH_CALLS", "100"))


def make_cold(daemon):
    with open(daemon.state / "timbre.db") as file:
        os.fsync(file)
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def start_and_load(daemon, count):
    """Milliseconds until the daemon is ready, and seconds from then until its index is."""
    start_ms, started = timed_ms(daemon.start), time.perf_counter()
    while metrics(daemon)["index_voiceprints"] < count:
        time.sleep(0.02)
    return start_ms, time.perf_counter() - started


def search(daemon, client, number):
    """Its time, the daemon's CPU time, and the compute thread's, in milliseconds."""
    stream = client.open("identify")
    client.feed(stream, take("it", number % SEARCHES))
    time.sleep(0.1)
    before = thread_seconds(daemon)
    elapsed_ms = timed_ms(client.finish, stream)
    used = thread_seconds(daemon) - before
    return elapsed_ms, 1e3 * used.total(), 1e3 * used["compute"]


def measure(daemon, count):
    daemon.stop()
    subprocess.run([BUILD / "tests/bench/populate", daemon.state,
                    str(min(count, MOST_VOICEPRINTS)), str(count)], check=True)
    make_cold(daemon)
    _, cold_seconds = start_and_load(daemon, count)
    client = daemon.connect(bench=True)
    cold_ms = statistics.median(search(daemon, client, n)[0] for n in range(SEARCHES))
    daemon.stop()
    start_ms, seconds = start_and_load(daemon, count)
    client = daemon.connect(bench=True)
    times = numpy.median([search(daemon, client, n) for n in range(SEARCHES)], axis=0)
    return [count, f"{start_ms:.0f}", f"{seconds:.1f}", f"{cold_seconds:.1f}",
            *(f"{ms:.1f}" for ms in (*times, cold_ms)), f"{daemon.resident_bytes() / MIB:.0f}"]


def beside_calls(daemon):
    rows, times = [load_row(daemon, CALLS)], []
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        client, calls = daemon.connect(bench=True), pool.submit(load_row, daemon, CALLS)
        while not calls.done():
            times.append(search(daemon, client, len(times))[0])
    print_loads("Alone, and beside searches", [*rows, calls.result()])
    print_table(["Searches beside them", "Median, ms", "Slowest, ms"],
                [[len(times), f"{statistics.median(times):.0f}", f"{max(times):.0f}"]])


def print_bandwidth():
    values = numpy.ones(256 * MIB // 8, numpy.int64)
    fastest_ms = min(timed_ms(values.max) for _ in range(5))
    print(f"\nOne core reads memory at {values.nbytes / fastest_ms / 1e6:.0f} GB/s.")


if __name__ == "__main__":
    if len(sys.argv) != 2 or "MODEL" not in os.environ:
        sys.exit(__doc__)
    os.sched_setaffinity(0, OTHER_CORES or [DAEMON_CORE])
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    with running(Path(sys.argv[1]).resolve(), MONITORED) as timbred:
        load(timbred, 1, "--speakers", "1", "--call-seconds", "1", seconds="1")
        print_table(["Customers", "Start, ms", "Index loaded, s", "Cold, s", "Search, ms",
                     "CPU, ms", "Of that compute, ms", "Cold, ms", "Resident, MiB"],
                    (measure(timbred, count) for count in SIZES))
        beside_calls(timbred)
    print_bandwidth()
