#!/usr/bin/python3
"""Prints the tables of docs/accuracy.md, and draws its DET plot as WORK/det.svg.

    tests/bench/accuracy.py BUILD CORPUS WORK

WORK keeps the paper model between runs; it is trained if it is missing.
"""

import random
import subprocess
from collections import Counter

import numpy
import soundfile

from dev_set import (CONDITIONS, dev_lists, evaluate, folders_from_arguments, paper_model,
                     print_table, read_list, score, speaker_of, tool_in, write_list)

SPLITS = 2
LONG_CALL_SAMPLES = 600 * 8000


def rates_row(name, figures):
    cells = [name]
    for key, scale, digits in [("eer", 100, 1), ("min_dcf", 1, 2), ("true_accepts", 100, 0),
                               ("false_accepts", 100, 2)]:
        value, low, high = (f"{scale * number:.{digits}f}"
                            for number in (figures[key], *figures["intervals"][key]))
        cells.append(f"{value} ({low}–{high})")
    return cells


def rates(build, corpus, work):
    models = {"default": build / "models/default/timbre.model",
              "paper": paper_model(build, corpus, work, "paper")}
    plotted = []
    for recipe, model in models.items():
        rows = []
        for condition in CONDITIONS:
            for seconds in ("", "3", "5", "10"):
                scores = score(build, model, *dev_lists(corpus, condition),
                               work / f"{recipe}-{condition}{seconds}.tsv",
                               *(["--speech-seconds", seconds] if seconds else []))
                figures = evaluate(build, scores)
                if seconds:
                    rows.append(rates_row(f"{condition}, {seconds} s", figures))
                    continue
                rows += [rates_row(f"**{condition}**", figures),
                         rates_row(f"{condition}, women", figures["female"]),
                         rates_row(f"{condition}, men", figures["male"])]
                plotted += [scores, "--name", f"{recipe}, {condition}"]
        print_table([f"`{recipe}`", "EER %", "minDCF", "True accepts %", "False accepts %"], rows)
    subprocess.run([tool_in(build), "eval", *plotted, "--det", work / "det.svg"],
                   check=True, stdout=subprocess.DEVNULL)


def ten_minute_calls(tests, folder):
    """Each speaker's tests, joined and repeated."""
    folder.mkdir(exist_ok=True)
    for speaker in {speaker_of(path) for path in tests}:
        path = folder / f"{speaker}-long.wav"
        if not path.exists():
            samples = numpy.concatenate([soundfile.read(test, dtype="int16")[0] for test in tests
                                         if speaker_of(test) == speaker])
            soundfile.write(path, numpy.resize(samples, LONG_CALL_SAMPLES), 8000)
    return sorted(folder.iterdir())


def lists_for(enrollments, calls, speakers, stem):
    """Every call of those speakers against each enrollment of its sex from another chapter."""
    claims = [row for row in enrollments if speaker_of(row["id"]) in speakers]
    sex = {speaker_of(row["id"]): row["gender"] for row in claims}
    trials = [{"id": row["id"], "path": call,
               "label": "target" if speaker_of(call) == speaker_of(row["id"]) else "nontarget"}
              for call in calls for row in claims
              if sex.get(speaker_of(call)) == row["gender"] and not call.name.startswith(row["id"])]
    return write_list(f"{stem}-enroll.tsv", claims), write_list(f"{stem}-trials.tsv", trials)


def halves(enrollments, seed):
    parts = set(), set()
    for sex in "fm":
        speakers = sorted({speaker_of(row["id"]) for row in enrollments if row["gender"] == sex})
        random.Random(seed).shuffle(speakers)
        parts[0].update(speakers[::2])
        parts[1].update(speakers[1::2])
    return parts


def run_fold(build, work, material, fitted, tested, counts):
    """Calibrates on some speakers, and counts the decisions on others."""
    lists = [path for condition, (enrollments, calls) in material.items()
             for path in lists_for(enrollments, calls["12 s"] + calls["40 s"], fitted,
                                   work / condition)]
    subprocess.run([tool_in(build), "calibrate", *lists, "-o", work / "fold.model"],
                   check=True, stdout=subprocess.DEVNULL)
    for condition, (enrollments, calls) in material.items():
        for length, paths in calls.items():
            # A call that is itself a customer's enrollment is accepted as nobody else.
            customers = [row for row in enrollments if row["path"] not in paths]
            scores = score(build, work / "fold.model",
                           *lists_for(customers, paths, tested, work / "fold"), work / "fold.tsv",
                           *(["--speech-seconds", "3"] if length == "3 s of speech" else []))
            counts.setdefault((condition, length), Counter()).update(
                (row["label"], row["decision"]) for row in read_list(scores))


def policy(build, corpus, work):
    material, counts = {}, {}
    for condition in CONDITIONS:
        enrollments = read_list(corpus / "dev" / condition / "enroll.tsv")
        tests = sorted((corpus / "dev" / condition / "test").iterdir())
        material[condition] = enrollments, {
            "3 s of speech": tests, "12 s": tests,
            "40 s": list({speaker_of(row["id"]): row["path"] for row in enrollments}.values()),
            "10 minutes": ten_minute_calls(tests, work / f"long-{condition}")}
    for seed in range(SPLITS):
        first, second = halves(material["clean"][0], seed)
        run_fold(build, work, material, first, second, counts)
        run_fold(build, work, material, second, first, counts)

    rows = []
    for (condition, length), count in counts.items():
        total = {label: sum(number for key, number in count.items() if key[0] == label)
                 for label in ("nontarget", "target")}
        shares = [f"{100 * count[label, decision] / total[label]:.{digits}f}"
                  for label, decision, digits in [
                      ("nontarget", "accept", 2), ("nontarget", "reject", 0),
                      ("target", "accept", 0), ("target", "reject", 1)]]
        rows.append([f"{condition}, {length}", f"{total['nontarget']:,}", *shares])
    print_table(["Call", "Impostor trials", "Accepted %", "Rejected %", "True callers accepted %",
                 "Rejected %"], rows)


def main():
    folders = folders_from_arguments(__doc__)
    rates(*folders)
    policy(*folders)


if __name__ == "__main__":
    main()
