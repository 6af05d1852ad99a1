#!/usr/bin/python3
"""Prints the tables of docs/accuracy.md, and draws its DET plot as WORK/det.svg.

    tests/bench/accuracy.py BUILD CORPUS WORK [rates|policy]...

WORK keeps the paper model between runs; it is trained if it is missing.
"""

import json
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy
import soundfile

from dev_set import CONDITIONS, paper_model, read_list, speaker_of, tool_in, write_list

SPLITS = 2
LONG_CALL_SAMPLES = 600 * 8000


def score(tool, model, enroll, trials, output, *options):
    with open(output, "w") as file:
        subprocess.run([tool, "score", enroll, trials, "--model", model, *options],
                       check=True, stdout=file)
    return output


def print_rates(name, figures):
    cells = []
    for key, scale, digits in [("eer", 100, 1), ("min_dcf", 1, 2), ("true_accepts", 100, 0),
                               ("false_accepts", 100, 2)]:
        value, low, high = (f"{scale * number:.{digits}f}"
                            for number in (figures[key], *figures["intervals"][key]))
        cells.append(f"{value} ({low}–{high})")
    print(f"| {name} | " + " | ".join(cells) + " |")


def rates(build, corpus, work):
    tool = tool_in(build)
    models = {"default": build / "models/default/timbre.model",
              "paper": paper_model(build, corpus, work, "paper")}
    plotted = []
    for recipe, model in models.items():
        print(f"\n| `{recipe}` | EER % | minDCF | True accepts % | False accepts % |")
        print("|---|--:|--:|--:|--:|")
        for condition in CONDITIONS:
            lists = [corpus / "dev" / condition / name for name in ("enroll.tsv", "trials.tsv")]
            for seconds in ("", "3", "5", "10"):
                scores = score(tool, model, *lists, work / f"{recipe}-{condition}{seconds}.tsv",
                               *(["--speech-seconds", seconds] if seconds else []))
                figures = json.loads(subprocess.check_output([tool, "eval", scores, "--json"]))
                print_rates(f"{condition}, {seconds} s" if seconds else f"**{condition}**", figures)
                if not seconds:
                    print_rates(f"{condition}, women", figures["female"])
                    print_rates(f"{condition}, men", figures["male"])
                    plotted += [scores, "--name", f"{recipe}, {condition}"]
    subprocess.run([tool, "eval", *plotted, "--det", work / "det.svg"],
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
            scores = score(tool_in(build), work / "fold.model",
                           *lists_for(enrollments, paths, tested, work / "fold"), work / "fold.tsv",
                           *(["--speech-seconds", "3"] if length == "3 s of speech" else []))
            counts.setdefault((condition, length), Counter()).update(
                (row["label"], row["decision"]) for row in read_list(scores))


def policy(build, corpus, work):
    material, counts = {}, {}
    for condition in CONDITIONS:
        enrollments = read_list(corpus / "dev" / condition / "enroll.tsv")
        tests = sorted((corpus / "dev" / condition / "test").iterdir())
        material[condition] = enrollments, {
            "3 s of speech": tests, "12 s": tests, "40 s": [row["path"] for row in enrollments],
            "10 minutes": ten_minute_calls(tests, work / f"long-{condition}")}
    for seed in range(SPLITS):
        first, second = halves(material["clean"][0], seed)
        run_fold(build, work, material, first, second, counts)
        run_fold(build, work, material, second, first, counts)

    print("\n| Call | Impostor trials | Accepted % | Rejected % | True callers accepted % |"
          " Rejected % |\n|---|--:|--:|--:|--:|--:|")
    for (condition, length), count in counts.items():
        total = {label: sum(number for key, number in count.items() if key[0] == label)
                 for label in ("nontarget", "target")}
        shares = [f"{100 * count[label, decision] / total[label]:.{digits}f}"
                  for label, decision, digits in [
                      ("nontarget", "accept", 2), ("nontarget", "reject", 0),
                      ("target", "accept", 0), ("target", "reject", 1)]]
        print(f"| {condition}, {length} | {total['nontarget']:,} | " + " | ".join(shares) + " |")


def main():
    parts = {"rates": rates, "policy": policy}
    if len(sys.argv) < 4 or not set(sys.argv[4:]) <= set(parts):
        sys.exit(__doc__)
    build, corpus, work = (Path(argument).resolve() for argument in sys.argv[1:4])
    work.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[4:] or parts:
        parts[name](build, corpus, work)


if __name__ == "__main__":
    main()
