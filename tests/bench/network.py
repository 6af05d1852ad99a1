#!/usr/bin/python3
"""Measures a model with a network beside the shipped one and sherpa-onnx, which it must import.

    TIMBRE_NETWORK=NETWORK.onnx tests/bench/network.py BUILD CORPUS WORK

It leaves WORK/network.model, fitted on the training speakers alone, for the other benchmarks.
"""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import soundfile

from dev_set import (dev_lists, evaluate, folders_from_arguments, print_table, read_list, score,
                     tool_in, write_list)

ROOT = Path(__file__).resolve().parents[2]


def cpu_seconds():
    return sum(os.times()[:4])


def network_model(build, corpus, work):
    path = work / "network.model"
    if not path.exists():
        subprocess.run([tool_in(build), "add-network", os.environ["TIMBRE_NETWORK"],
                        corpus / "train/train.tsv", "--noise", corpus / "noise", "-o", path],
                       check=True)
    return path


def sherpa_scores(enroll, trials, output):
    """The cosines of whole files' embeddings."""
    sys.path.append(str(ROOT / "tests/integration"))
    extractor = importlib.import_module("sherpa").Extractor(os.environ["TIMBRE_NETWORK"])
    speakers = {row["id"]: row for row in read_list(enroll)}
    rows = read_list(trials)
    embeddings = {path: extractor.embed(*soundfile.read(path, dtype="float32"))
                  for path in {row["path"] for row in [*speakers.values(), *rows]}}
    return write_list(output, [
        {**row, "gender": speakers[row["id"]]["gender"],
         "score": embeddings[row["path"]] @ embeddings[speakers[row["id"]]["path"]]}
        for row in rows])


def percent(value, digits):
    return "" if value is None else f"{100 * value:.{digits}f}"


def accuracy(build, scores):
    figures = evaluate(build, scores, "--resamples", "0")
    return [percent(figures["eer"], 1), percent(figures.get("true_accepts"), 1),
            percent(figures["female"].get("true_accepts"), 1),
            percent(figures.get("false_accepts"), 2)]


def main():
    build, corpus, work = folders_from_arguments(__doc__)
    lists = dev_lists(corpus, "phone")
    audio_seconds = sum(soundfile.info(path).duration
                        for path in {row["path"] for name in lists for row in read_list(name)})
    model = network_model(build, corpus, work)
    shipped = ROOT / "models/default/timbre.model"
    systems = {"With the network": lambda out: score(build, model, *lists, out, "--threads", "1"),
               "sherpa-onnx": lambda out: sherpa_scores(*lists, out),
               "Shipped model": lambda out: score(build, shipped, *lists, out, "--threads", "1")}
    header = ["EER %", "True accepts %", "Women %", "False accepts %"]
    rows = []
    for name, run in systems.items():
        start = cpu_seconds()
        scores = run(work / f"{name}.tsv")
        cost = 1000 * (cpu_seconds() - start) / audio_seconds
        rows.append([name, *accuracy(build, scores), f"{cost:.2f}"])
    print_table(["dev/phone", *header, "CPU ms a second of audio"], rows)

    cases = {"The first 3 s of speech": (lists, "--speech-seconds", "3"),
             "The first 2 s": (lists, "--speech-seconds", "2"),
             "real": ([corpus / "real/enroll.tsv", corpus / "real/trials.tsv"],)}
    print_table(["With the network", *header], (
        [name, *accuracy(build, score(build, model, *pair, work / "case.tsv", *options))]
        for name, (pair, *options) in cases.items()))


if __name__ == "__main__":
    main()
