"""Running timbre-model, and a small corpus for it: Debian's voices played at several speeds."""

import csv
import functools
import io
import json
import os
import subprocess
from pathlib import Path

import numpy
import soundfile

BUILD = Path(os.environ["TIMBRE_BUILD"]).resolve()
TOOL = BUILD / "models/train/cli/timbre-model"
SHIPPED = BUILD / "models/default/timbre.model"
VOICES = {"en_US_f_Allison": "f", "fr_CA_f_June": "f", "it_IT_m_Carlo": "m",
          "ru_RU_f_IvrvoiceRU": "f"}


def run(*arguments):
    return subprocess.run([TOOL, *map(str, arguments)], capture_output=True, text=True)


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


@functools.cache
def samples_of(voice):
    prompts = sorted(Path("/usr/share/asterisk/sounds", voice).glob("vm-*.wav"))[:60]
    return numpy.concatenate([soundfile.read(path, dtype="int16")[0] for path in prompts])


def write_take(path, voice, speed, start_seconds, end_seconds):
    samples = samples_of(voice)
    played = numpy.interp(numpy.arange(8000 * start_seconds, 8000 * end_seconds, speed),
                          numpy.arange(len(samples)), samples)
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, played / 32768, 8000)
    return path
