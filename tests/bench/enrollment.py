#!/usr/bin/python3
"""Measures the enrollment checks, and what added calls are worth, through a daemon.

    tests/bench/enrollment.py BUILD CORPUS WORK

MODEL in the environment names another model than the shipped one, and CONDITIONS may be phone.
"""

import functools
import importlib
import os
import random
import sys
import tempfile
from pathlib import Path

import numpy
import soundfile

from dev_set import CONDITIONS, folders_from_arguments, print_table, read_list, speaker_of

IMPOSTOR_TRIALS = 1000
REPLACE, ADD = "ENROLL_MODE_REPLACE", "ENROLL_MODE_ADD"


@functools.cache
def samples_of(path):
    return soundfile.read(path, dtype="int16")[0]


def conversation(caller, agent, agent_share, rng):
    """Forty seconds of turns of a few seconds each, at like levels."""
    sides = [samples_of(row["path"]).astype(float) for row in (caller, agent)]
    turns, used = [], [0, 0]
    while sum(used) < 40 * 8000:
        side = len(turns) % 2
        size = int(8000 * rng.uniform(4, 12) * (agent_share if side else 1 - agent_share))
        turns.append(sides[side][used[side]:used[side] + size] * 1500 / sides[side].std())
        used[side] += size
    return numpy.concatenate(turns).clip(-32768, 32767).astype("int16")


def stranger(row, rows, same_sex, rng):
    return rng.choice([other for other in rows if speaker_of(other["id"]) != speaker_of(row["id"])
                       and (other["gender"] == row["gender"]) == same_sex])


def attempts(row, rows, tests, rng):
    """Each kind of attempt on one enrollment: its name, mode, audio and any second voice."""
    def tests_of(other):
        return [test for test in tests if not test.name.startswith(row["id"])
                and speaker_of(test) == speaker_of(other["id"])]

    yield "One voice", REPLACE, samples_of(row["path"]), None
    for same_sex, sexes in [(True, "one sex"), (False, "both sexes")]:
        for share in (0.5, 0.25):
            other = stranger(row, rows, same_sex, rng)
            yield (f"Two voices of {sexes}, the second {share:.0%} of the time", REPLACE,
                   conversation(row, other, share, rng), samples_of(tests_of(other)[0]))
    for name, other, count in [("the speaker", row, 4),
                               ("a stranger of that sex", stranger(row, rows, True, rng), 1),
                               ("the other sex", stranger(row, rows, False, rng), 1)]:
        for test in tests_of(other)[:count]:
            yield f"Added 12 s of {name}", ADD, samples_of(test), None


def refusals(client, rows, tests):
    rng, refused = random.Random(1), {}
    for row in rows:
        for name, mode, audio, second in attempts(row, rows, tests, rng):
            if mode == ADD and not enrolls(client, "x", samples_of(row["path"]), REPLACE):
                continue
            enrolled = enrolls(client, "x", audio, mode)
            refused.setdefault(name, []).append(not enrolled)
            if second is not None:
                refused.setdefault(f"{name}; or its later call is not accepted", []).append(
                    not enrolled or client.verify("x", second.tobytes()).decision != 1)
    return {name: f"{100 * numpy.mean(all_):.1f}" for name, all_ in refused.items()}


def enrolls(client, name, audio, mode):
    return client.enroll(name, audio.tobytes(), mode=mode).decision == 1


def accepts(client, trials):
    return 100 * numpy.mean([client.verify(trial["id"], samples_of(trial["path"]).tobytes())
                             .decision == 1 for trial in trials])


def added_calls(client, rows, tests, trials):
    """Adds tests from an enrollment's own chapter, which no trial of it uses."""
    ids = {row["id"] for row in rows
           if enrolls(client, row["id"], samples_of(row["path"]), REPLACE)}
    targets, impostors = ([trial for trial in trials if trial["id"] in ids and
                           trial["label"] == label] for label in ("target", "nontarget"))
    impostors = random.Random(1).sample(impostors, IMPOSTOR_TRIALS)
    figures = {}
    for added, name in [(0, "No call added"), (3, "Up to three calls of 12 s added")]:
        for claim in sorted(ids):
            for test in [test for test in tests if test.name.startswith(claim)][:added]:
                enrolls(client, claim, samples_of(test), ADD)
        figures[name] = f"{accepts(client, targets):.0f} / {accepts(client, impostors):.2f}"
    return figures


def main():
    build, corpus, work = folders_from_arguments(__doc__)
    os.environ["TIMBRE_BUILD"] = str(build)
    sys.path.append(str(Path(__file__).resolve().parents[1] / "integration"))
    model = os.environ.get("MODEL", importlib.import_module("programs").SHIPPED_MODEL)
    settings = {"model": model, "lockout.attempts": 0, "fraud.replay": "off"}
    conditions = os.environ.get("CONDITIONS", " ".join(CONDITIONS)).split()
    checks, gains = [], []
    for dev in (corpus / "dev" / condition for condition in conditions):
        rows, tests = read_list(dev / "enroll.tsv"), sorted((dev / "test").iterdir())
        with tempfile.TemporaryDirectory(dir=work) as folder:
            daemon = importlib.import_module("timbred").Daemon(Path(folder), settings).start()
            try:
                client = daemon.connect()
                checks.append(refusals(client, rows, tests))
                gains.append(added_calls(client, rows, tests, read_list(dev / "trials.tsv")))
            finally:
                daemon.stop()
    for title, columns in [("Refused, %", checks), ("True / false accepts, %", gains)]:
        print_table([title, *conditions],
                    [[name, *(column[name] for column in columns)] for name in columns[0]])


if __name__ == "__main__":
    main()
