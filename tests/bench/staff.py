#!/usr/bin/python3
"""Enrolls one-channel recordings of a customer and a known agent, through a daemon.

    TIMBRE_BUILD=build tests/bench/staff.py CORPUS [MODEL]

Ten speakers of dev/phone are the staff, and the rest are customers. An agent is listed from one
chapter and speaks another, at the customer's level, for half of the recording.
"""

import random
import sys
import tempfile
from pathlib import Path

import numpy

from dev_set import print_table, read_list, speaker_of
from fraud import Tally, audio_of
from open_calls import SECOND, levelled

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))
from programs import SHIPPED_MODEL  # noqa: E402
from timbred import Daemon  # noqa: E402
from wire import reason  # noqa: E402

AGENTS, STRANGERS = 10, 12
REPLACE = "ENROLL_MODE_REPLACE"


def conversation(customer, agent, rng):
    """Turns of 2 to 8 s, the agent first."""
    sides = [levelled(audio_of(row["path"])) for row in (agent, customer)]
    ends = numpy.cumsum([0] + [2 * rng.randrange(SECOND, 4 * SECOND) for _ in range(20)])
    return b"".join(side[start:end] for start, end in zip(ends, ends[1:]) for side in sides)


def measure(client, dev):
    rng, tally, chapters = random.Random(1), Tally(), {}
    for row in read_list(dev / "enroll.tsv"):
        row["tests"] = sorted(dev.glob(f"test/{row['id']}-*"))
        chapters.setdefault(speaker_of(row["id"]), []).append(row)
    speakers = rng.sample(list(chapters.values()), len(chapters))
    agents = [rows for rows in speakers if len(client.ask("staff_list").entries) < AGENTS and
              reason(client.call("staff_add", audio_of(rows[0]["path"]), name=rows[0]["id"]))
              == "enrolled"]
    customers = [rows for rows in speakers if rows not in agents]
    for _, spoken in agents:
        tally["An agent alone is refused as a customer"].append(
            reason(client.enroll(spoken["id"], audio_of(spoken["path"]))) == "staff_voice")
    enrolled = []
    for first, second in customers:
        tally["A customer alone is refused as staff"].append(
            reason(client.enroll(first["id"], audio_of(second["path"]))) == "staff_voice")
        agent = rng.choice(agents)[1]
        result = client.enroll(first["id"], conversation(first, agent, rng), mode=REPLACE)
        tally["A customer with an agent enrolls"].append(reason(result) == "enrolled")
        enrolled += [(first, second, agent)] * (reason(result) == "enrolled")
    for listed, _ in agents:  # so that the voiceprints alone keep the agents out
        client.ask("staff_remove", name=listed["id"])
    for first, second, agent in enrolled:
        strangers = [path for row, _ in customers for path in row["tests"]
                     if row["gender"] == first["gender"] and row is not first]
        for who, paths in [("the customer", second["tests"][:3]), ("the agent", agent["tests"][:3]),
                           ("a stranger", rng.sample(strangers, STRANGERS))]:
            tally[f"That voiceprint accepts {who}"] += [
                reason(client.verify(first["id"], audio_of(path))) == "match" for path in paths]
    print_table(["Outcome", "%"], [[name, tally.share(name)] for name in tally])


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    model = Path(sys.argv[2]).resolve() if len(sys.argv) == 3 else SHIPPED_MODEL
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(Path(folder), {"model": model, "lockout.attempts": 0,
                                       "fraud.replay": "off"}).start()
        try:
            measure(daemon.connect(), Path(sys.argv[1]).resolve() / "dev/phone")
        finally:
            daemon.stop()
