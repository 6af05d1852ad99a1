"""Music and sound effects from Debian's packages, which are unpacked in a cache, not installed."""

import subprocess
from pathlib import Path
from typing import Iterator

import mido  # type: ignore[import]
import numpy as np
from numpy.random import Generator

import audio
from bridge import Samples

SOUND_FONT = '/usr/share/sounds/sf2/FluidR3_GM.sf2'
PIECE_SECONDS = 8
PIECES = 700
EXCERPT_SECONDS = 45
TICKS_A_SECOND = 960  # at MIDI's default tempo and mido's default resolution
DRUMS = 9
VOCAL_PROGRAMS = [22, 40, 41, 42, 52, 53, 54, 56, 57, 59, 64, 65, 66, 68, 70, 71, 77, 85, 110, 111]

Event = tuple[float, list[int]]  # seconds, and a MIDI message


def package_files(cache: Path, package: str, pattern: str) -> list[Path]:
    folder = cache / package
    if not folder.exists():
        subprocess.run(['apt-get', 'download', '-qq', package], cwd=cache, check=True)
        subprocess.run(['dpkg', '-x', next(cache.glob(f'{package}_*.deb')), folder], check=True)
    return [path for path in sorted(folder.rglob(pattern)) if not path.is_symlink()]


def package_sounds(cache: Path, package: str, pattern: str, seconds: int = 600) -> list[Samples]:
    """The start of each file."""
    decoded = cache / f'{package}-{seconds}.npz'
    if not decoded.exists():
        files = package_files(cache, package, pattern)
        np.savez(decoded, *(audio.read(path, seconds) for path in files))
    return list(np.load(decoded).values())


def improvise(rng: Generator, channel: int, beat: float) -> Iterator[Event]:
    """One player's part in a piece. Instruments that sound like voices get more turns."""
    program = rng.choice(VOCAL_PROGRAMS) if rng.random() < 0.3 else rng.integers(120)
    yield 0, [0xC0 | channel, 0 if channel == DRUMS else program]
    yield 0, [0xB0 | channel, 1, rng.choice([0, 0, 40, 127])]  # vibrato
    lowest, held, slides = rng.integers(36, 72), rng.uniform(0.35, 1.05), rng.random() < 0.25
    chord = [[0], [0], [0], [0, 7], [0, 4, 7], [0, 3, 7, 10]][rng.integers(6)]
    time = 0.0
    while time < PIECE_SECONDS:
        length = beat * rng.choice([1, 1, 1, 2, 2, 3, 4])
        note, force = lowest + rng.integers(13), rng.integers(60, 127)
        for step in chord if rng.random() < 0.85 else []:
            yield time, [0x90 | channel, note + step, force]
            yield min(time + length * held, PIECE_SECONDS), [0x80 | channel, note + step, 0]
        bend = rng.uniform(-63, 63) if slides and rng.random() < 0.5 else 0
        for part in range(12 if bend else 1):
            yield time + part * 0.01, [0xE0 | channel, 0, 64 + int(bend * (1 - part / 11))]
        time += length


def random_piece(rng: Generator) -> Iterator[Event]:
    beat = rng.uniform(0.09, 0.3)
    for channel in range(rng.choice([1, 1, 1, 2, 3])):
        yield from improvise(rng, channel, beat)
    if rng.random() < 0.3:
        yield from improvise(rng, DRUMS, beat)


def excerpt(path: Path) -> Iterator[Event]:
    try:
        messages = mido.MidiFile(path, clip=True)
    except mido.KeySignatureError:  # a few files are malformed, and leave a silence
        return
    time = 0.0
    for message in messages:
        time += message.time
        if time < EXCERPT_SECONDS and hasattr(message, 'channel') and not message.is_meta:
            yield time, message.bytes()
    for channel in range(16):
        yield EXCERPT_SECONDS, [0xB0 | channel, 120, 0]  # all sound off
        yield EXCERPT_SECONDS, [0xB0 | channel, 121, 0]  # reset controllers


def render(pieces: Iterator[Iterator[Event]], piece_seconds: int, wav: Path) -> None:
    events = [(round((number * piece_seconds + time) * TICKS_A_SECOND), message)
              for number, piece in enumerate(pieces) for time, message in piece]
    events.sort(key=lambda event: event[0])
    track = [mido.Message.from_bytes(list(map(int, message)), time=tick - before[0])
             for before, (tick, message) in zip([events[0], *events], events)]
    mido.MidiFile(tracks=[track]).save(wav.with_suffix('.mid'))
    subprocess.run(['fluidsynth', '-niq', '-R0', '-C0', '-g0.5', '-r16000', '-F', wav, SOUND_FONT,
                    wav.with_suffix('.mid')], check=True)


def improvisations(cache: Path) -> Samples:
    wav = cache / 'improvisations.wav'
    if not wav.exists():
        rng = np.random.default_rng(1)
        render((random_piece(rng) for _ in range(PIECES)), PIECE_SECONDS, wav)
    return audio.read(wav, PIECES * PIECE_SECONDS)


def scores(cache: Path, package: str) -> Samples:
    """The start of each of a package's MIDI files, played one after another."""
    wav = cache / f'{package}.wav'
    files = package_files(cache, package, '*.mid')
    if not wav.exists():
        render(map(excerpt, files), EXCERPT_SECONDS, wav)
    return audio.read(wav, len(files) * EXCERPT_SECONDS)
