#!/usr/bin/python3
"""Prints the table of docs/accuracy.md on speech unlike the calibration's.

    tests/bench/other_speech.py BUILD CORPUS WORK

WORK keeps a model that is rebuilt without three of the training corpora.
"""

import subprocess
from pathlib import Path

import numpy
import soundfile

from dev_set import (evaluate, folders_from_arguments, print_table, read_list, score, speaker_of,
                     write_list)

LEFT_OUT = {"an4": "AN4", "arabic-speech-commands": "Arabic Speech Commands",
            "speechocean762": "speechocean762"}
SPEEDS = (0.5, 0.73, 0.85, 1.2, 1.38)
NOISES = ("rain", "boiler", "baby-cry")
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


def at_speed(speed):
    return lambda samples: numpy.frombuffer(subprocess.check_output(
        ["sox", "-V1", "-t", "f64", "-r", str(RATE * speed), "-", "-t", "f64", "-r", str(RATE),
         "-"], input=samples.tobytes()))


def with_noise(path, rng):
    """From a random place in the clip, 12 dB below the speech."""
    clip = soundfile.read(path)[0]

    def add(samples):
        noise = numpy.resize(numpy.roll(clip, rng.integers(len(clip))), len(samples))
        return samples + noise * samples.std() / noise.std() / 4
    return add


def in_room(rng):
    """The echo is 6 dB below the direct sound, and dies in 0.3 s."""
    echo = rng.standard_normal(2400) * numpy.logspace(0, -3, 2400)
    taps = numpy.concatenate([[1], numpy.zeros(30), echo / numpy.linalg.norm(echo) / 2])
    return lambda samples: numpy.convolve(samples, taps)


def split_recording(row, folder, change):
    """Its last third, up to 12 s, calls; the rest enrolls."""
    samples = change(soundfile.read(row["path"])[0])
    samples = samples / numpy.abs(samples).max() / 2
    cut = len(samples) - min(len(samples) // 3, 12 * RATE)
    paths = [folder / f"{row['id']}.{side}.wav" for side in ("enroll", "call")]
    for path, part in zip(paths, (samples[:cut], samples[cut:])):
        soundfile.write(path, part, RATE)
    return paths


def accepts(build, model, rows, folder, change=numpy.asarray):
    folder.mkdir(exist_ok=True)
    sides = [split_recording(row, folder, change) for row in rows]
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
    rng = numpy.random.default_rng(1)
    changes = {"as it is": numpy.asarray, "all in one room": in_room(rng),
               **{f"all with {name} noise": with_noise(next(corpus.glob(f"noise/{name}.*")), rng)
                  for name in NOISES},
               "all with one other voice behind": with_noise(rows[-1]["path"], rng),
               **{f"all at {speed:.0%} speed": at_speed(speed) for speed in SPEEDS}}
    voices = {speaker_of(row["id"]): row for row in read_list(corpus / "dev/phone/enroll.tsv")}
    table += [[f"dev/phone, {name}",
               *accepts(build, model, list(voices.values()), work / "changed", change)]
              for name, change in changes.items()]
    print_table(["Speech", "False accepts %", "True accepts %"], table)


if __name__ == "__main__":
    main()
