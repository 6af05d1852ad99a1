#!/usr/bin/python3
"""Prints the table of docs/accuracy.md on speech unlike the calibration's.

    tests/bench/other_speech.py BUILD CORPUS WORK

WORK keeps a model that is rebuilt without three of the training corpora.
"""

import subprocess
from pathlib import Path

import soundfile

from dev_set import (evaluate, folders_from_arguments, print_table, read_list, score, speaker_of,
                     write_list)

LEFT_OUT = {"an4": "AN4", "arabic-speech-commands": "Arabic Speech Commands",
            "speechocean762": "speechocean762"}
SPEEDS = (0.5, 0.73, 0.85, 1.2, 1.38)
REBUILD = Path(__file__).resolve().parents[2] / "models/default/rebuild.sh"
RATE = 8000


def model_without(build, corpus, work, rows):
    model, smaller = work / "left-out.model", work / "corpus"
    if not model.exists():
        (smaller / "train").mkdir(parents=True, exist_ok=True)
        write_list(smaller / "train/train.tsv",
                   [row for row in rows if row["path"].parent.name not in LEFT_OUT])
        for name in ("dev", "noise"):
            (smaller / name).unlink(missing_ok=True)
            (smaller / name).symlink_to(corpus / name)
        subprocess.run([REBUILD, build, smaller, model], check=True, stdout=subprocess.DEVNULL)
    return model


def split_recording(row, folder, speed):
    """Its last third, up to 12 s, calls; the rest enrolls."""
    samples = soundfile.read(row["path"], dtype="int16")[0]
    cut = len(samples) - min(len(samples) // 3, int(12 * RATE * speed))
    paths = [folder / f"{row['id']}.{side}.wav" for side in ("enroll", "call")]
    for path, part in zip(paths, (samples[:cut], samples[cut:])):
        subprocess.run(["sox", "-V1", "-D", "-t", "s16", "-r", str(RATE * speed), "-", "-r",
                        str(RATE), path], input=part.tobytes(), check=True)
    return paths


def accepts(build, model, rows, folder, speed=1):
    folder.mkdir(exist_ok=True)
    sides = [split_recording(row, folder, speed) for row in rows]
    enroll = write_list(folder / "enroll.tsv",
                        [{"id": row["id"], "path": path} for row, (path, _) in zip(rows, sides)])
    trials = write_list(folder / "trials.tsv", [
        {"id": claim["id"], "path": call, "label": "target" if claim is caller else "nontarget"}
        for caller, (_, call) in zip(rows, sides) for claim in rows
        if claim["gender"] == caller["gender"]])
    figures = evaluate(build, score(build, model, enroll, trials, folder / "scores.tsv"),
                       "--resamples", "0")
    return f"{100 * figures['false_accepts']:.1f}", f"{100 * figures['true_accepts']:.0f}"


def main():
    build, corpus, work = folders_from_arguments(__doc__)
    rows = read_list(corpus / "train/train.tsv")
    model = model_without(build, corpus, work, rows)
    table = [[name, *accepts(build, model, [row for row in rows if row["path"].parent.name == key],
                             work / key)] for key, name in LEFT_OUT.items()]
    voices = {speaker_of(row["id"]): row for row in read_list(corpus / "dev/phone/enroll.tsv")}
    table += [[f"dev/phone at {speed:.0%} speed",
               *accepts(build, model, list(voices.values()), work / str(speed), speed)]
              for speed in SPEEDS]
    print_table(["Speech", "False accepts %", "True accepts %"], table)


if __name__ == "__main__":
    main()
