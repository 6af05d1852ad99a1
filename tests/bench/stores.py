#!/usr/bin/python3
"""Measures decisions per second on SQLite and on PostgreSQL, and what a customer takes to store.

    tests/bench/stores.py BUILD [SECONDS]

Clients send recorded calls as fast as they are decided, to daemons with default settings.
PostgreSQL runs on the same machine with its own defaults, so both stores sync every commit.
"""

import concurrent.futures
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

os.environ["TIMBRE_BUILD"] = sys.argv[1]
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))

from postgres import Postgres  # noqa: E402
from timbred import Daemon  # noqa: E402
from voices import enrollment, take  # noqa: E402
from wire import reason  # noqa: E402

SECONDS = float(sys.argv[2]) if len(sys.argv) > 2 else 10
CLIENTS = 16


def cpu_by_thread(pid):
    """Seconds, by each thread's id and name."""
    return {(task.name, (task / "comm").read_text().strip()):
            int((task / "schedstat").read_text().split()[0]) / 1e9
            for task in Path(f"/proc/{pid}/task").iterdir()}


def cpu_of_children(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return {key: value for child in children for key, value in cpu_by_thread(child).items()}


def spent(before, after):
    return {key: seconds - before.get(key, 0) for key, seconds in after.items()}


def call_until(client, id, audio, deadline):
    count = 0
    while time.monotonic() < deadline:
        count += 1
        assert reason(client.verify(id, audio, reference=f"{id} {count}")) == "match"
    return count


def measure(folder, settings, postgres=None, nodes=1):
    daemons = []
    try:
        for number in range(nodes):
            daemons.append(Daemon(folder / str(number), {"threads": 0, **settings}))
            if number:
                shutil.copytree(daemons[0].state, daemons[-1].state)
            daemons[-1].start()
        clients = [daemons[number % nodes].connect(bench=True) for number in range(CLIENTS)]
        for number, client in enumerate(clients):
            client.enroll(str(number), enrollment("en"))
        result = clients[0].verify("0", take("en"))
        audio = take("en")[:int(result.audio_seconds + 1) * 16000]

        def clocks():
            return ({key: seconds for daemon in daemons
                     for key, seconds in cpu_by_thread(daemon.process.pid).items()},
                    cpu_of_children(postgres.process.pid) if postgres else {})

        before, began = clocks(), time.monotonic()
        with concurrent.futures.ThreadPoolExecutor(CLIENTS) as pool:
            count = sum(pool.map(lambda n: call_until(clients[n], str(n), audio, began + SECONDS),
                                 range(CLIENTS)))
        rate = count / (time.monotonic() - began)
        own, server = map(spent, before, clocks())
    finally:
        for daemon in daemons:
            daemon.stop()
    writer = sum(seconds for (_, name), seconds in own.items() if name == "writer")
    figures = [sum(own.values()), sum(server.values()),
               writer + sum(sorted(server.values())[-nodes:])]
    print(f"| {'PostgreSQL' if postgres else 'SQLite'} | {nodes} | {rate:.0f} | " +
          " | ".join(f"{1000 * seconds / count:.2f} ms" for seconds in figures) +
          f" | {result.audio_seconds:.1f} s |")


def report_sizes(postgres, url):
    print("\nBytes of a voiceprint, an enrollment's fingerprint and a call's:",
          *postgres.sql("SELECT round(avg(length(sealed))) FROM secrets GROUP BY kind"
                        " ORDER BY kind", url).split())
    print("Bytes of an audit row, with its indexes:",
          postgres.sql("SELECT pg_total_relation_size('audit') / count(*) FROM audit", url))


def main():
    print("| Store | Nodes | Decisions per second | Daemon | PostgreSQL | Writing | Audio |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder, "sqlite"), {})
        with Postgres(settings={}) as postgres, postgres.database() as url:
            measure(Path(folder, "one"), {"store.url": url}, postgres)
            with postgres.database() as other:
                measure(Path(folder, "two"), {"store.url": other}, postgres, nodes=2)
            report_sizes(postgres, url)


if __name__ == "__main__":
    main()
