#!/usr/bin/python3
"""Times `timbre-model score` and `train` on one core and on two, and at ten times the data.

    tests/bench/scaling.py BUILD CORPUS WORK

The large inputs are the trials of dev/phone and the training list; the small ones are every tenth
test recording and every tenth speaker. TIMBRE_BENCH_RUNS picks among the runs, as in
"score-small-1 train-large-2".
"""

import os
import subprocess
import time

from dev_set import folders_from_arguments, print_table, read_list, tool_in, write_list

RUNS = os.environ.get("TIMBRE_BENCH_RUNS", "score-small-1 score-large-1 score-large-2 "
                      "train-small-1 train-small-2 train-large-2").split()


def every_tenth(source, column, target):
    rows = read_list(source)
    kept = set(sorted({row[column] for row in rows})[::10])
    return write_list(target, [row for row in rows if row[column] in kept])


def measure(command):
    """Elapsed seconds, CPU seconds and peak MiB."""
    began = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    build, corpus, work = folders_from_arguments(__doc__)
    trials, speakers = corpus / "dev/phone/trials.tsv", corpus / "train/train.tsv"
    lists = {("score", "small"): every_tenth(trials, "path", work / "few-trials.tsv"),
             ("score", "large"): trials,
             ("train", "small"): every_tenth(speakers, "id", work / "few-speakers.tsv"),
             ("train", "large"): speakers}
    arguments = {"score": ["--model", build / "models/default/timbre.model",
                           corpus / "dev/phone/enroll.tsv"],
                 "train": ["--noise", corpus / "noise", "-o", work / "timed.model"]}

    def row(run):
        command, size, threads = run.split("-")
        figures = measure([tool_in(build), command, "--threads", threads, *arguments[command],
                           lists[command, size]])
        return [command, len(read_list(lists[command, size])), threads,
                *(f"{figure:.2f}" for figure in figures[:2]), f"{figures[2]:.0f}"]

    print_table(["Command", "Rows", "Threads", "Elapsed, s", "CPU, s", "Peak, MiB"], map(row, RUNS))


if __name__ == "__main__":
    main()
