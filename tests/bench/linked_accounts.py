#!/usr/bin/python3
"""Measures how often one voice on several accounts is flagged, and how often wrongly, through a
daemon.

    TIMBRE_BUILD=build tests/bench/linked_accounts.py CORPUS WORK [MODEL]

The bank has the speakers of dev/phone, and as many training speakers as enroll, up to 1,000 in all.
Every duplicate comes from another chapter, over another line, than the voiceprint that it repeats.
"""

import random
import sys
from pathlib import Path

from dev_set import print_table, read_list, speaker_of
from fraud import Tally, audio_of

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))
from timbred import Daemon, wait_until  # noqa: E402
from wire import pb, reason, refusal  # noqa: E402

CUSTOMERS, TRIES = 1000, 5


def read_speakers(dev):
    """Each speaker's two enrollments, and their tests."""
    speakers = {}
    for row in read_list(dev / "enroll.tsv"):
        speakers.setdefault(speaker_of(row["id"]), []).append(row)
    return {name: (*rows, sorted(dev.glob(f"test/{name}-*"))) for name, rows in speakers.items()}


def strangers_to(name, speakers, count):
    sex = speakers[name][0]["gender"]
    return random.Random(name).sample([other for other, rows in speakers.items()
                                       if other != name and rows[0]["gender"] == sex], count)


def fill_bank(client, corpus, speakers):
    """It keeps the training speakers of an earlier run, and nothing else."""
    for name in speakers:
        refusal(client.ask, "erase", name=name)
    wanted = CUSTOMERS - len(speakers) - client.ask("status").speakers
    rows = {row["id"]: row for row in read_list(corpus / "train/train.tsv")}
    for row in sorted(rows.values(), key=lambda row: -row["path"].stat().st_size):
        if wanted and refusal(client.ask, "show", name=row["id"]):
            audio = audio_of(row["path"])[:30 * 16000]
            wanted -= reason(client.enroll(row["id"], audio)) == "enrolled"


def enroll(client, id, row):
    return client.enroll(id, audio_of(row["path"]), mode=pb.ENROLL_MODE_REPLACE)


def open_second_account(client, name, row, tally):
    result = enroll(client, "newcomer", row)
    if reason(result) == "enrolled":
        tally["A second account names the first"].append(name in result.same_voice)
        tally["An enrollment names a stranger"].append(bool(set(result.same_voice) - {name}))
        client.ask("erase", name="newcomer")


def enrollments(client, speakers, tally):
    enrolled = [name for name, rows in speakers.items()
                if reason(enroll(client, name, rows[0])) == "enrolled"]
    for name in enrolled:
        first, second, _ = speakers[name]
        open_second_account(client, name, second, tally)
        if reason(own := enroll(client, name, second)) == "enrolled":
            tally["The customer's own --replace is flagged"].append(own.different_voice)
            open_second_account(client, name, first, tally)
        stranger = speakers[strangers_to(name, speakers, 1)[0]][0]
        if reason(other := enroll(client, name, stranger)) == "enrolled":
            tally["A stranger's --replace is flagged"].append(other.different_voice)
            enroll(client, name, first)


def failures(client, speakers, tally):
    """Each speaker calls as one stranger after another, over a new line each time. Flags in
    the first two rounds are wrong."""
    flagged = set()
    for round in range(TRIES):
        for name, (_, _, tests) in speakers.items():
            client.verify(strangers_to(name, speakers, TRIES)[round],
                          audio_of(tests[round * len(tests) // TRIES]), reference=name)
            wait_until(lambda: client.ask("status").live_calls == 0)
        flagged |= {voice.reference for voice in client.ask("flagged_list").voices}
        tally[f"A voice is flagged after failing on {round + 1} ids"] = [
            name in flagged for name in speakers]


def measure(daemon, corpus):
    client, tally = daemon.connect(), Tally()
    speakers = read_speakers(corpus / "dev/phone")
    fill_bank(client, corpus, speakers)
    enrollments(client, speakers, tally)
    failures(client, speakers, tally)
    print_table([f"{client.ask('status').speakers} customers", "%"],
                [[kind, tally.share(kind)] for kind in tally])


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    corpus, work, *model = (Path(argument).resolve() for argument in sys.argv[1:])
    work.mkdir(parents=True, exist_ok=True)
    settings = {"lockout.attempts": 0, "fraud.replay": "off", "retention.failed_voices": "1d",
                **({"model": model[0]} if model else {})}
    daemon = Daemon(work / (model[0].stem if model else "default"), settings).start()
    try:
        measure(daemon, corpus)
    finally:
        daemon.stop()
