"""Running timbre-model, and a small corpus for it: Debian's voices played at several speeds."""

import csv
import io
import json
import subprocess

import numpy
import soundfile

from programs import TIMBRE_MODEL
from voices import all_speech


def run(*arguments, **options):
    return subprocess.run([TIMBRE_MODEL, *map(str, arguments)], capture_output=True, text=True,
                          **options)


def output_of(*arguments):
    result = run(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def json_of(*arguments):
    return json.loads(output_of(*arguments, "--json"))


def error_of(*arguments):
    result = run(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    return result.stderr


def scores_of(*arguments):
    return list(csv.DictReader(io.StringIO(output_of("score", *arguments)), delimiter="\t"))


def write_list(path, header, rows):
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in [header.split(), *rows]))
    return path


def write_take(path, voice, speed, start_seconds, end_seconds):
    samples = numpy.frombuffer(all_speech(voice), "<i2")[:int(8000 * end_seconds) + 1]
    played = numpy.interp(numpy.arange(8000 * start_seconds, 8000 * end_seconds, speed),
                          numpy.arange(len(samples)), samples)
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, played / 32768, 8000)
    return path
