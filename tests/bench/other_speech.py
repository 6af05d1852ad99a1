#!/usr/bin/python3
"""Prints the tables of docs/accuracy.md on speech unlike the calibration's.

    tests/bench/other_speech.py BUILD CORPUS WORK

WORK keeps a model that is rebuilt without three of the training corpora. MODEL in the environment
names a model to test in place of the shipped one, and ROWS a pattern that picks rows by name.
"""

import collections
import csv
import os
import re
import subprocess
from pathlib import Path

import numpy
import soundfile

import shared_sounds as sounds
from dev_set import (dev_lists, folders_from_arguments, print_table, read_list, score, speaker_of,
                     write_list)

DEFAULT = Path(__file__).resolve().parents[2] / "models/default"
MODEL = os.environ.get("MODEL", DEFAULT / "timbre.model")
LEFT_OUT = {"AN4 *": "an4", "Arabic Speech Commands": "arabic-speech-commands",
            "speechocean762": "speechocean762"}
FOLDS = 3
SMALL_BANKS = 30
SMALL_BANK_STRANGERS = 30


def wanted(rows):
    return {name: row for name, row in rows.items() if re.search(os.environ.get("ROWS", ""), name)}


def changes(corpus, training):
    """Each has its own random numbers. A star marks sounds on which settings were chosen."""
    def rng():
        return numpy.random.default_rng(1)

    def noise(name):
        return sounds.behind(sounds.read(next(corpus.glob(f"noise/{name}.*"))), 12, rng())

    agent = sounds.prompts("fr")
    readers = [row["path"] for row in training if row["path"].parent.name == "librispeech"]
    return {
        "As it is": numpy.asarray,
        **{f"Echo in the pauses, {down} dB down": sounds.with_echo(agent, down, rng())
           for down in (40, 30, 20, 10)},
        "Echo 10 dB down, far leg given": sounds.with_echo(agent, 10, rng(), far_leg=True),
        "A woman's prompts behind, 15 dB down": sounds.behind(sounds.prompts("ru"), 15, rng()),
        "A man's prompts behind": sounds.behind(sounds.prompts("it"), 12, rng()),
        "One other voice behind": sounds.behind(sounds.read(readers[100]), 12, rng()),
        "Music behind": sounds.behind(sounds.music(), 12, rng()),
        "A boiler": noise("boiler"),
        "A dog": noise("dog-bark"),
        "A chainsaw": noise("chainsaw"),
        "Rain *": noise("rain"),
        "A baby *": noise("baby-cry"),
        "One room": sounds.in_room(rng()),
        **{f"{speed:.0%} speed" + " *" * (speed == 0.85): sounds.at_speed(speed)
           for speed in (0.5, 0.73, 0.85, 1.2, 1.38)},
    }


def save(samples, path):
    """Returns the columns that a list needs for the recording."""
    soundfile.write(path, samples / numpy.abs(samples).max() / 2, sounds.RATE)
    return {"path": path, **({"channel": 1, "far_channel": 2} if samples.ndim == 2 else {})}


def decisions(build, model, enroll, trials, work):
    """Counts trials by label, and by whether they were accepted."""
    with open(score(build, model, enroll, trials, work / "scores.tsv")) as file:
        return collections.Counter((row["label"], row["decision"] == "accept")
                                   for row in csv.DictReader(file, delimiter="\t"))


def play(build, model, customers, trials, work):
    return decisions(build, model, write_list(work / "enroll.tsv", customers),
                     write_list(work / "trials.tsv", trials), work)


def cell(counts):
    false, true = (100 * counts[label, True] / (counts[label, True] + counts[label, False])
                   for label in ("nontarget", "target"))
    return f"{false:.2f} / {true:.0f}"


class Bank:
    """dev/phone after a change. Half of the speakers call: settings were fitted on the rest."""

    def __init__(self, corpus, change, work):
        enroll, trials = map(read_list, dev_lists(corpus, "phone"))
        self.speakers = sorted({speaker_of(row["id"]) for row in enroll})
        self.callers = self.speakers[1::2]
        self.trials = [row for row in trials if speaker_of(row["path"]) in self.callers]
        self.files = {
            path: save(change(sounds.read(path)), work / f"{path.parent.name}-{path.stem}.wav")
            for path in sorted({row["path"] for row in enroll + self.trials})}
        self.enroll = [{**row, **self.files[row["path"]]} for row in enroll]

    def calls(self, customers, true_callers, stranger_calls):
        ids = {row["id"] for row in customers}
        return [{**row, **self.files[row["path"]]} for row in self.trials if row["id"] in ids and (
            speaker_of(row["path"]) in true_callers if row["label"] == "target"
            else row["path"] in stranger_calls)]

    def paths_of(self, speakers):
        return sorted({row["path"] for row in self.trials if speaker_of(row["path"]) in speakers})

    def large(self):
        """Leaving out a third of the callers, as the impostors, leaves about 100 customers."""
        for fold in range(FOLDS):
            strangers = self.callers[fold::FOLDS]
            customers = [row for row in self.enroll if speaker_of(row["id"]) not in strangers]
            yield customers, self.calls(customers, self.callers[(fold + 1) % FOLDS::FOLDS],
                                        set(self.paths_of(strangers)))

    def small(self):
        rng = numpy.random.default_rng(2)
        for _ in range(SMALL_BANKS):
            five = rng.choice(self.speakers, 5, replace=False)
            customers = [rng.choice([row for row in self.enroll if speaker_of(row["id"]) == one])
                         for one in five]
            others = self.paths_of(set(self.callers) - set(five))
            yield customers, self.calls(customers, five,
                                        set(rng.choice(others, SMALL_BANK_STRANGERS)))


def bank_row(build, bank, work):
    return [cell(sum((play(build, MODEL, *lists, work) for lists in banks), collections.Counter()))
            for banks in (bank.large(), bank.small())]


def model_without(build, corpus, work, training):
    model, smaller = work / "left-out.model", work / "corpus"
    if not model.exists():
        (smaller / "train").mkdir(parents=True, exist_ok=True)
        write_list(smaller / "train/train.tsv",
                   [row for row in training if row["path"].parent.name not in LEFT_OUT.values()])
        for name in ("dev", "noise"):
            (smaller / name).unlink(missing_ok=True)
            (smaller / name).symlink_to(corpus / name)
        subprocess.run([DEFAULT / "rebuild.sh", build, smaller, model], check=True,
                       stdout=subprocess.DEVNULL)
    return model


def halved_row(build, model, rows, work):
    """The last third of each speaker's one recording, up to 12 s, calls; the rest enrolls."""
    customers, calls = [], []
    for row in rows:
        samples = sounds.read(row["path"])
        cut = len(samples) - min(len(samples) // 3, 12 * sounds.RATE)
        customers.append({"id": row["id"], **save(samples[:cut], work / f"{row['id']}.enroll.wav")})
        calls.append(save(samples[cut:], work / f"{row['id']}.call.wav"))
    trials = [{"id": claim["id"], **call, "label": "target" if claim is caller else "nontarget"}
              for caller, call in zip(rows, calls) for claim in rows
              if claim["gender"] == caller["gender"]]
    return [len(rows), cell(play(build, model, customers, trials, work))]


def listed_row(build, folder, work):
    lists = [folder / name for name in ("enroll.tsv", "trials.tsv")]
    return [len(read_list(lists[0])), cell(decisions(build, MODEL, *lists, work))]


def corpus_rows(build, corpus, work, training):
    for name, folder in wanted({"dev/phone *": "dev/phone", "Real calls *": "real"}).items():
        yield [name, *listed_row(build, corpus / folder, work)]
    for name, key in wanted({} if "MODEL" in os.environ else LEFT_OUT).items():
        rows = [row for row in training if row["path"].parent.name == key]
        yield [name, *halved_row(build, model_without(build, corpus, work, training), rows, work)]


def main():
    build, corpus, work = folders_from_arguments(__doc__)
    training = read_list(corpus / "train/train.tsv")
    print_table(["Speech", "Customers", "False / true accepts, %"],
                corpus_rows(build, corpus, work, training))
    print_table(["dev/phone, false / true accepts, %", "100 customers", "5 customers"],
                ([name, *bank_row(build, Bank(corpus, change, work), work)]
                 for name, change in wanted(changes(corpus, training)).items()))


if __name__ == "__main__":
    main()
