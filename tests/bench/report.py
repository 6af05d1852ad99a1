#!/usr/bin/python3
"""Times the console's queries on a month of 2 million audit rows, and calls beside them.

    tests/bench/report.py BUILD [ROWS [STORE]]

CPU is the daemon's and PostgreSQL's. Calls are sent one at a time, in turn alone and while another
client asks for reports without a pause.
"""

import contextlib
import os
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

os.environ["TIMBRE_BUILD"] = sys.argv[1]
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))

import history  # noqa: E402
from postgres import Postgres  # noqa: E402
from timbred import Daemon  # noqa: E402
from voices import enrollment, take  # noqa: E402

ROWS = int(sys.argv[2]) if len(sys.argv) > 2 else 2_000_000
NOW_MS = int(time.time() * 1000)
DAY_MS = 24 * history.HOUR_MS
MONTH = {"since_ms": NOW_MS - 30 * DAY_MS + 60_000}
QUERIES = {
    "a month's report": ("report", MONTH),
    "the newest calls": ("audit", {"calls": True}),
    "a day's calls, 4 weeks ago": ("audit", {"calls": True, "since_ms": NOW_MS - 29 * DAY_MS,
                                             "until_ms": NOW_MS - 28 * DAY_MS}),
    "a rare reason": ("audit", {"calls": True, "reason": "replay"}),
    "a reason that no row has": ("audit", {"calls": True, "reason": "clipped"}),
    "a customer's history": ("audit", {"id": "20400123"}),
    "a call's timeline": ("audit", {"reference": "call-4100123"}),
    "the fraud queue": ("audit", {"finding": "any", "mark": "none"}),
    "a finding that no row has": ("audit", {"finding": "many_ids", "mark": "none"}),
    "confirmed findings": ("audit", {"finding": "any", "mark": "fraud"}),
}


def cpu_seconds(pids):
    """Of those processes and their children."""
    total = 0
    for pid in pids:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            ended = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[13:15]
            total += sum(map(int, ended)) / os.sysconf("SC_CLK_TCK")
            for task in Path(f"/proc/{pid}/task").iterdir():
                total += int((task / "schedstat").read_text().split()[0]) / 1e9
                total += cpu_seconds((task / "children").read_text().split())
    return total


def time_queries(client, pids):
    for name, (request, fields) in QUERIES.items():
        fields = {"newest_first": True, "limit": 50, **fields} if request == "audit" else fields
        runs = []
        for _ in range(8):
            began = time.monotonic(), cpu_seconds(pids)
            client.ask(request, **fields)
            runs.append((time.monotonic() - began[0], cpu_seconds(pids) - began[1]))
        wall, cpu = (1000 * max(column) for column in zip(*runs))
        print(f"  {name:28} {wall:5.0f} ms, {cpu:4.0f} ms of CPU (the worst of 8)", flush=True)


def time_calls(daemon):
    caller, analyst = daemon.connect(), daemon.connect()
    caller.enroll("caller", enrollment("en"))
    times = {False: [], True: []}

    def ask_for_reports(stop):
        while not stop.is_set():
            analyst.ask("report", **MONTH)

    for busy in [False, True] * 5:
        stop = threading.Event()
        thread = threading.Thread(target=ask_for_reports if busy else id, args=[stop])
        thread.start()
        for number in range(60):
            began = time.monotonic()
            caller.verify("caller", take("en", number % 20))
            times[busy].append(1000 * (time.monotonic() - began))
        stop.set()
        thread.join()
    for busy, name in (False, "a call, alone"), (True, "a call, beside reports"):
        cuts = statistics.quantiles(times[busy], n=100)
        print(f"  {name:28} {cuts[49]:5.1f} ms, and 95% within {cuts[94]:.1f} ms")


def measure(settings, postgres=None):
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(Path(folder), {"fraud.replay": "no", **settings}).start()
        try:
            history.run_sql(daemon, lambda: postgres,
                            history.statement(ROWS, NOW_MS - 30 * DAY_MS, NOW_MS) +
                            "; INSERT INTO marks SELECT sequence, 'fraud' FROM audit"
                            " WHERE finding <> '' AND sequence % 2 = 0")
            pids = [daemon.process.pid, *([postgres.process.pid] if postgres else [])]
            began = cpu_seconds(pids)
            while history.uncounted(daemon, lambda: postgres) >= 500:
                time.sleep(5)
            print(f"  tallying {ROWS} rows took {cpu_seconds(pids) - began:.1f} s of CPU")
            time_queries(daemon.connect(), pids)
            time_calls(daemon)
        finally:
            daemon.stop()


if sys.argv[3:] != ["postgresql"]:
    print("SQLite")
    measure({})
if sys.argv[3:] != ["sqlite"]:
    print("PostgreSQL")
    with Postgres() as server, server.database() as url:
        measure({"store.url": url}, server)
