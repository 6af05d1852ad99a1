#!/usr/bin/python3
"""Measures how long a frozen node holds up another: tests/bench/freezes.py BUILD [FREEZES]

Two nodes share a PostgreSQL on loopback, with the default store.timeout of 5 s. One enrolls in bulk
and is stopped with SIGSTOP at random moments, each time until the other has answered twice.
"""

import os
import sys
import tempfile
from pathlib import Path

os.environ["TIMBRE_BUILD"] = sys.argv[1]
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))

from cluster import Cluster  # noqa: E402
from freezing import freeze_often  # noqa: E402
from postgres import Postgres  # noqa: E402

SETTINGS = {"model": "", "store.timeout": "5s", "fraud.replay": "off", "threads": 1}

with (tempfile.TemporaryDirectory() as folder, Postgres() as postgres, postgres.database() as url,
      Cluster(Path(folder), url) as cluster):
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 600
    waits, enrolled = freeze_often(cluster.add(SETTINGS), cluster.add(SETTINGS), count)
    print(f"{count} freezes among {enrolled} enrollments; the other node answered every request")
    for name, seconds in zip(("A decision", "A change that locks the database"), zip(*waits)):
        print(f"{name}: {sum(wait > 1 for wait in seconds)} waited over 1 s, "
              f"the longest {max(seconds):.2f} s")
