#!/usr/bin/python3
"""Measures how often a search's shortlist loses a caller whom scoring everyone in full would find.

    TIMBRE_BUILD=build tests/bench/shortlist.py CORPUS MODEL

Callers and their voiceprints are real, as are both of their scores: the index's and the full one.
The other customers are simulated. For each call, their pairs of scores are drawn from a normal
distribution fitted to that call's scores against the real strangers of its own set.
"""

import subprocess
import sys
from pathlib import Path

import numpy
from scipy.special import ndtri

from dev_set import print_table, read_list, speaker_of

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))
from programs import BUILD  # noqa: E402

RANKED, SHORTLIST = 10, 256
DRAWN = 10000  # those with the highest index scores; the others have no bearing


def trials(folder, model):
    """For each call, the pairs of scores of its own voiceprints and of strangers'."""
    enrolled = read_list(folder / "enroll.tsv")
    calls = sorted(folder.glob("test/*"))
    lines = subprocess.check_output([BUILD / "tests/bench/index_scores", model, str(len(enrolled)),
                                     *(row["path"] for row in enrolled), *calls], text=True)
    for call, line in zip(calls, lines.splitlines()):
        own = numpy.array([speaker_of(row["id"]) == speaker_of(call) for row in enrolled])
        same_session = numpy.array(["-" in row["id"] and call.name.startswith(row["id"])
                                    for row in enrolled])
        if line:
            pairs = numpy.array(line.split(), float).reshape(-1, 2)
            yield pairs[own & ~same_session], pairs[~own]


def draw_customers(strangers, count, rng):
    deviates = [-ndtri(rng.uniform(0, DRAWN / count, DRAWN)), rng.normal(size=DRAWN)]
    return (numpy.linalg.cholesky(numpy.cov(strangers.T)) @ deviates).T + strangers.mean(0)


def measure(scored, count):
    rng, ranks, kept = numpy.random.default_rng(1), [], []
    for own, strangers in scored:
        customers = draw_customers(strangers, count, rng)
        ranks += [(customers > pair).sum(0) for pair in own]
        best = numpy.argsort(-customers[:, 1])[:RANKED]
        kept += list(customers[best, 0] >= numpy.sort(customers[:, 0])[-SHORTLIST])
    by_index, in_full = numpy.transpose(ranks)
    found = [in_full == 0, in_full < RANKED]
    return [len(ranks), *(f"{sum(some)} / {sum(some & (by_index >= SHORTLIST))}" for some in found),
            f"{100 * numpy.mean(kept):.1f}"]


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print_table(["Set", "Customers", "Searches", "First in full / lost", "In the first ten / lost",
                 "The ten closest strangers kept, %"],
                ([name, count, *measure(scored, count)] for name in ("dev/phone", "real")
                 for scored in [list(trials(Path(sys.argv[1], name), sys.argv[2]))]
                 for count in (10 ** 4, 10 ** 5, 10 ** 6)))
