#!/usr/bin/python3
"""Enrolls headerless audio of each encoding under each --raw, and counts the outcomes.

    TIMBRE_BUILD=build tests/bench/mix_ups.py CORPUS [RECORDINGS]

The recordings are the first 28 s of development enrollments, as they are or 20 dB down.
"""

import collections
import json
import sys
import tempfile
from pathlib import Path

import soundfile

from dev_set import CONDITIONS, print_table, read_list, write_list

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))
from raw_audio import DECLARABLE, ENCODINGS, at_rate  # noqa: E402
from timbred import Daemon  # noqa: E402


def outcomes(daemon, roster, declared, rate):
    result = json.loads(daemon.cli("--json", "enroll", "--from", roster, "--replace", "--jobs", "1",
                                   "--raw", declared, "--rate", str(rate)).stdout)
    return ["enrolled"] * result["enrolled"] + [each["reason"] for each in result["failures"]]


def rows(daemon, folder, paths):
    listed = [{"id": number, "path": folder / f"{number}.raw"} for number in range(len(paths))]
    roster = write_list(folder / "list.tsv", listed)
    for rate in (8000, 16000, 48000):
        recordings = [at_rate(soundfile.read(path, 28 * 8000, dtype="int16")[0].tobytes(), rate)
                      // (10 if number % 3 == 2 else 1) for number, path in enumerate(paths)]
        counts = {True: collections.Counter(), False: collections.Counter()}
        for name, encode in ENCODINGS.items():
            for row, samples in zip(listed, recordings):
                row["path"].write_bytes(encode(samples))
            for declared in DECLARABLE:
                counts[declared == name].update(outcomes(daemon, roster, declared, rate))
        yield [rate, *(", ".join(f"{count} {reason}" for reason, count in each.most_common())
                       for each in counts.values())]


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    count = int(sys.argv[2]) if len(sys.argv) == 3 else 30
    paths = [row["path"] for condition in CONDITIONS
             for row in read_list(Path(sys.argv[1]) / "dev" / condition / "enroll.tsv")]
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(Path(folder)).start()
        try:
            print_table(["Hz", "Declared rightly", "Declared wrongly"],
                        list(rows(daemon, Path(folder), paths[::len(paths) // count][:count])))
        finally:
            daemon.stop()
