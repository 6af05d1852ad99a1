#!/usr/bin/python3
"""Measures the watchlist's hits and false alarms, and the replays caught, through a daemon.

    TIMBRE_BUILD=build tests/bench/fraud.py CORPUS WORK

Each development speaker is on the list once, in groups of ten; the long list adds 490 training
speakers. All calls are live, and come from other chapters than the listed or enrolled audio.
MODEL in the environment names another model than the shipped one.
"""

import collections
import functools
import os
import random
import sys
import tempfile
from pathlib import Path

import soundfile

from dev_set import CONDITIONS, print_table, read_list, speaker_of

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))
from programs import SHIPPED_MODEL  # noqa: E402
from timbred import Daemon  # noqa: E402
from wire import pb, reason  # noqa: E402

MODEL = os.environ.get("MODEL", SHIPPED_MODEL)
GROUP, LONG_LIST = 10, 500


@functools.lru_cache(2000)
def audio_of(path):
    return soundfile.read(path, dtype="int16")[0].tobytes()


class Tally(collections.defaultdict):
    def __init__(self):
        super().__init__(list)

    def share(self, key):
        return f"{100 * sum(self[key]) / len(self[key]):.1f} of {len(self[key])}"


def enroll_speakers(client, dev):
    """One enrollment of each speaker, with the tests from their other chapters."""
    rows = {speaker_of(row["id"]): row for row in read_list(dev / "enroll.tsv")}
    tests = collections.defaultdict(list)
    for trial in read_list(dev / "trials.tsv"):
        if trial["label"] == "target":
            tests[trial["id"]].append(trial["path"])
    return [{**row, "id": f"{dev.name} {row['id']}", "tests": tests[row["id"]]}
            for row in rows.values()
            if reason(client.enroll(f"{dev.name} {row['id']}", audio_of(row["path"]))) == "enrolled"
            ]


def try_watchlist(client, speakers):
    tally, rng = Tally(), random.Random(1)
    groups = [speakers[first:first + GROUP] for first in range(0, len(speakers), GROUP)]
    for listed, unlisted in zip(groups, groups[1:] + groups[:1]):
        for row in listed:
            client.call("watchlist_add", audio_of(row["path"]), name=row["id"])
        for kind, callers in [("A listed voice claims another", listed),
                              ("A customer claims their own id", unlisted),
                              ("An unlisted voice claims another", unlisted)]:
            for row in callers:
                others = [other for other in speakers if other["gender"] == row["gender"] and
                          other is not row and other not in listed]
                for path in row["tests"]:
                    claimed = row if "own" in kind else rng.choice(others)
                    tally[kind].append(
                        reason(client.verify(claimed["id"], audio_of(path))) == "watchlist")
        for row in listed:
            client.ask("watchlist_remove", name=row["id"])
    return {kind: tally.share(kind) for kind in tally}


def pad_watchlist(client, corpus):
    rows = {row["id"]: row for row in read_list(corpus / "train/train.tsv")}
    longest_first = sorted(rows.values(), key=lambda row: -row["path"].stat().st_size)
    added = 0
    for row in longest_first:
        result = client.call("watchlist_add", audio_of(row["path"])[:40 * 16000], name=row["id"])
        added += reason(result) == "enrolled"
        if added == LONG_LIST - GROUP:
            return


def watchlist(daemon, corpus):
    client = daemon.connect()
    speakers = {name: enroll_speakers(client, corpus / "dev" / name) for name in CONDITIONS}
    columns = {}
    for size in (GROUP, LONG_LIST):
        if size == LONG_LIST:
            pad_watchlist(client, corpus)
        for name in CONDITIONS:
            columns[f"{size}, {name}"] = try_watchlist(client, speakers[name])
    print_table(["Flagged, %", *columns], [[kind, *(column[kind] for column in columns.values())]
                                           for kind in next(iter(columns.values()))])


def replays(daemon, corpus):
    """An enrollment in one condition, against cuts of the same speech in the other."""
    client, tally, rng = daemon.connect(), Tally(), random.Random(1)
    for stored, played in (CONDITIONS, CONDITIONS[::-1]):
        for row in read_list(corpus / "dev" / stored / "enroll.tsv"):
            if reason(client.enroll("caller", audio_of(row["path"]),
                                    mode=pb.ENROLL_MODE_REPLACE)) != "enrolled":
                continue
            dev = corpus / "dev" / played
            again = audio_of(dev / "enroll" / row["path"].name)
            for _ in range(3):
                start = 2 * rng.randrange(len(again) // 2 - 8 * 8000)
                result = client.verify("caller", again[start:])
                tally["The same speech over the other line"].append(reason(result) == "replay")
            for path in sorted(dev.glob(f"test/{speaker_of(row['id'])}-*"))[:6]:
                result = client.verify("caller", audio_of(path))
                tally["The speaker's other recordings"].append(reason(result) == "replay")
            client.ask("erase", name="caller")
    print_table(["Call", "Rejected as a replay, %"], [[kind, tally.share(kind)] for kind in tally])


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    corpus, work = (Path(argument).resolve() for argument in sys.argv[1:])
    work.mkdir(parents=True, exist_ok=True)
    for measure, replay in [(replays, "on"), (watchlist, "off")]:
        with tempfile.TemporaryDirectory(dir=work) as folder:
            daemon = Daemon(Path(folder), {"lockout.attempts": 0, "fraud.replay": replay,
                                           "model": MODEL}).start()
            try:
                measure(daemon, corpus)
            finally:
                daemon.stop()
