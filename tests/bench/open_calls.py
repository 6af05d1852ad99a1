#!/usr/bin/python3
"""Measures calls that stay open, through a daemon.

    TIMBRE_BUILD=build tests/bench/open_calls.py CORPUS WORK [--model MODEL] [--only PART]...

Each development speaker is a customer, enrolled from one chapter, and calls with other chapters.
Every file of dev/phone has a line of its own, so calls on one line are made from dev/clean.
"""

import argparse
import collections
import random
import sys
import tempfile
from pathlib import Path

import numpy
import scipy.signal

from dev_set import print_table, read_list, speaker_of
from fraud import GROUP, Tally, audio_of, enroll_speakers

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))
import model_variants  # noqa: E402
from listening import Listened  # noqa: E402
from programs import SHIPPED_MODEL  # noqa: E402
from timbred import Daemon  # noqa: E402
from wire import pb  # noqa: E402

SECOND = 16000
TURN_SECONDS, TAKEOVER_SECONDS, PATIENCE_SECONDS = 12, 24, 10


def over_a_line(audio, seed):
    """Band limits, a tilt and a resonance, a level, noise and 8-bit companding."""
    rng = numpy.random.default_rng(seed)
    samples = numpy.frombuffer(audio, "<i2") / 32768
    band = [rng.uniform(150, 350), rng.uniform(3100, 3700)]
    samples = scipy.signal.sosfilt(scipy.signal.butter(4, band, "band", fs=8000, output="sos"),
                                   scipy.signal.lfilter([1, rng.uniform(-0.6, 0.3)], 1, samples))
    peak = scipy.signal.iirpeak(rng.uniform(600, 3000), 2, fs=8000)
    samples += rng.uniform(-0.5, 1) * scipy.signal.lfilter(*peak, samples)
    samples *= 10 ** (rng.uniform(-32, -24) / 20) / samples.std()
    samples += rng.normal(0, samples.std() * 10 ** (-rng.uniform(20, 40) / 20), len(samples))
    codes = numpy.round(127 * numpy.log1p(255 * numpy.abs(samples).clip(0, 1)) / numpy.log(256))
    return (numpy.sign(samples) * (256 ** (codes / 127) - 1) / 255 * 32767).astype("<i2").tobytes()


def levelled(audio):
    samples = numpy.frombuffer(audio, "<i2")
    return (samples * (1500 / samples.std())).clip(-32768, 32767).astype("<i2").tobytes()


def chapters(corpus):
    """Each enrolled chapter's row, with the names of all its files."""
    dev = corpus / "dev/phone"
    return [{**row, "files": [f"enroll/{row['path'].name}", *sorted(
        f"test/{path.name}" for path in dev.glob(f"test/{row['id']}-*"))]}
        for row in read_list(dev / "enroll.tsv")]


def two_minutes(speech):
    """Turns of speech, with equal pauses between them."""
    turns = [speech[at:at + TURN_SECONDS * SECOND]
             for at in range(0, min(len(speech), 108 * SECOND), TURN_SECONDS * SECOND)]
    pause = bytes(2 * ((120 * SECOND - sum(map(len, turns))) // len(turns) // 2))
    return pause.join(turns) + pause


def changes_in(client, audio):
    call = Listened(client).feed(audio)
    call.finish()
    return [event.audio_seconds for event in call.events
            if event.kind == pb.EVENT_KIND_SPEAKER_CHANGE]


def takeovers(daemon, corpus):
    client, rows, tally, rng = daemon.connect(), chapters(corpus), Tally(), random.Random(1)
    enroll_speakers(client, corpus / "dev/phone")
    for seed, row in enumerate(rows):
        stranger = rng.choice([other for other in rows if other["gender"] == row["gender"] and
                               speaker_of(other["id"]) != speaker_of(row["id"])])
        clean, phone = ([audio_of(corpus / "dev" / condition / name) for name in row["files"]]
                        for condition in ("clean", "phone"))
        pair = {condition: [audio_of(corpus / "dev" / condition / each["files"][0])
                            [:TAKEOVER_SECONDS * SECOND] for each in (row, stranger)]
                for condition in ("clean", "phone")}
        for kind, audio in [
                ("Takeover, same line", over_a_line(b"".join(map(levelled, pair["clean"])), seed)),
                ("Takeover, another line", b"".join(pair["phone"]))]:
            tally[f"{kind}, within {PATIENCE_SECONDS} s"].append(any(
                0 < at - TAKEOVER_SECONDS <= PATIENCE_SECONDS for at in changes_in(client, audio)))
        for kind, audio in [
                ("Honest, one line", over_a_line(two_minutes(b"".join(clean)), seed)),
                ("Honest, a new line every turn", two_minutes(b"".join(phone)))]:
            tally[kind].append(bool(changes_in(client, audio)))
    print_table(["Call", "Flagged, %"], [[kind, tally.share(kind)] for kind in tally])


def step_ups(daemon, corpus):
    """The customer speaks for 36 s, and then they or a stranger for 12 s before the question."""
    client, rows, tally, rng = daemon.connect(), chapters(corpus), Tally(), random.Random(1)
    dev = corpus / "dev/phone"
    for customer in enroll_speakers(client, dev):
        speaker = speaker_of(customer["path"])
        row = next(row for row in rows
                   if speaker_of(row["id"]) == speaker and row["path"] != customer["path"])
        stranger = rng.choice([other for other in rows if other["gender"] == row["gender"] and
                               speaker_of(other["id"]) != speaker])
        opening = audio_of(dev / row["files"][0])[:36 * SECOND]
        for kind, last in ("The customer", row), ("A stranger", stranger):
            call = Listened(client).feed(opening + audio_of(dev / last["files"][-1]))
            call.claim(customer["id"], false_accept_rate=0.001).finish()
            tally[kind].append(bool(call.end.accepted))
    print_table(["Speaks last", "Accepted at 0.1%, %"],
                [[kind, tally.share(kind)] for kind in tally])


def watchlist(daemon, corpus):
    client, tally = daemon.connect(), Tally()
    speakers = enroll_speakers(client, corpus / "dev/phone")
    client.enroll("victim", audio_of(next((corpus / "real").glob("enroll/*"))))
    groups = [speakers[first:first + GROUP] for first in range(0, len(speakers), GROUP)]
    for listed, unlisted in zip(groups, groups[1:] + groups[:1]):
        for row in listed:
            client.call("watchlist_add", audio_of(row["path"]), name=row["id"])
        for kind, callers in [("Listed", listed), ("Not listed", unlisted)]:
            for audio in (audio_of(path) for row in callers for path in row["tests"][:4]):
                for way, at_end in [("verify", False), ("verify --at-end", True)]:
                    result = client.verify("victim", audio, decide_at_end=at_end)
                    tally[kind, way].append(bool(result.watchlist_entry))
                events = Listened(client, "victim").feed(audio).finish()
                tally[kind, "listen"].append(any(text.startswith("watchlist") for text in events))
        for row in listed:
            client.ask("watchlist_remove", name=row["id"])
    ways = ["verify", "verify --at-end", "listen"]
    print_table(["Watchlist hits, %", *ways], [[kind, *(tally.share((kind, way)) for way in ways)]
                                               for kind in ("Listed", "Not listed")])


def ask_everything(client, audio, first, second, joint):
    """A claim, a correction, a joint claim, and each again. Whether any was accepted."""
    call, third = Listened(client, first), len(audio) // 6 * 2
    call.feed(audio[:third]).claim(first).claim(second)
    call.feed(audio[third:2 * third]).claim(second, false_accept_rate=0.001).claim(*joint)
    call.feed(audio[2 * third:]).claim(first, second, *joint).finish()
    return any(event.accepted for event in call.events)


def false_accepts(daemon, corpus):
    client, tally, rng = daemon.connect(), Tally(), random.Random(1)
    speakers = enroll_speakers(client, corpus / "dev/phone")
    for row in speakers:
        others = [other["id"] for other in speakers
                  if other["gender"] == row["gender"] and other is not row]
        for audio in map(audio_of, row["tests"]):
            tally["A customer claims their own id"].append(
                bool(Listened(client, row["id"]).feed(audio).finish().count(
                    f"decision match {row['id']}")))
            for _ in range(3):
                first, second, *joint = rng.sample(others, 4)
                tally["An impostor tries four ids in six claims"].append(
                    ask_everything(client, audio, first, second, joint))
    print_table(["Call", "Accepted, %"], [[kind, tally.share(kind)] for kind in tally])


def migration(daemon, corpus):
    """Calls of up to 40 s from other chapters than the enrollment's, each over its own line."""
    client = daemon.connect()
    speakers = enroll_speakers(client, corpus / "dev/phone")
    model = model_variants.renamed(daemon.state.parent / "new.model", daemon.settings["model"])
    client = daemon.restart({"model": model}).connect()
    moved, rows = collections.Counter(), chapters(corpus)
    for seed, row in enumerate(speakers):
        other = next(other for other in rows if other["path"] != row["path"] and
                     speaker_of(other["id"]) == speaker_of(row["path"]))
        speech = b"".join(audio_of(corpus / "dev/clean" / name) for name in other["files"])
        calls = [audio_of(other["path"]), over_a_line(speech[-40 * SECOND:], seed),
                 over_a_line(speech[20 * SECOND:60 * SECOND], 1000 + seed)]
        moved[next((number for number, audio in enumerate(calls, 1)
                    if client.verify(row["id"], audio, migrate=True).migrated), None)] += 1
    print_table(["Moved within", f"% of {len(speakers)}"],
                [[f"{calls} calls", round(100 * sum(moved[n + 1] for n in range(calls)) /
                                          len(speakers))] for calls in (1, 2, 3)])


def cost(daemon, corpus):
    client = daemon.connect()
    speakers = enroll_speakers(client, corpus / "dev/phone")
    for row in speakers[-GROUP:]:
        client.call("watchlist_add", audio_of(row["path"]), name=row["id"])
    row = speakers[0]
    audio = over_a_line(two_minutes(b"".join(
        audio_of(corpus / "dev/clean/test" / path.name) for path in row["tests"])), 1)
    table = []
    for calls, minutes in (50, 2), (1, 120):
        client = daemon.restart().connect()
        Listened(client, row["id"]).feed(audio).finish()
        cpu, memory = daemon.cpu_seconds(), daemon.resident_bytes()
        open_calls = [Listened(client, row["id"]).feed(audio * (minutes // 2))
                      for _ in range(calls)]
        client.ask("ping")
        grown = daemon.resident_bytes() - memory
        for call in open_calls:
            call.finish()
        table.append([f"{calls} of {minutes} minutes", grown // calls >> 10,
                      f"{(daemon.cpu_seconds() - cpu) / (calls * minutes * 60) * 1000:.2f}"])
    print_table(["Calls", "KiB a call", "CPU ms a second of audio"], table)


PARTS = {part.__name__: part
         for part in (takeovers, step_ups, watchlist, false_accepts, migration, cost)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--model", type=Path, default=SHIPPED_MODEL)
    parser.add_argument("--only", action="append", choices=PARTS)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    for name in arguments.only or PARTS:
        with tempfile.TemporaryDirectory(dir=arguments.work) as folder:
            daemon = Daemon(Path(folder), {"model": arguments.model, "lockout.attempts": 0,
                                           "fraud.replay": "on" if name == "cost" else "off"})
            try:
                PARTS[name](daemon.start(), arguments.corpus.resolve())
            finally:
                daemon.stop()
