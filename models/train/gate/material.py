"""The audio that the checks are measured on. The gate was trained on none of it."""

import time
from functools import cached_property
from pathlib import Path
from typing import Callable

import numpy as np

import audio
import music
from bridge import RATE, Samples
from scenes import UNSEEN_NOISES

ASTERISK = Path('/usr/share/asterisk')
TEN_MINUTES = 600 * RATE
PACKAGES = {
    'orchestra': ('wesnoth-1.16-music', '*.ogg', 60),
    'ambient electronica': ('singularity-music', '*.ogg', 60),
    'light music': ('planetblupi-music-ogg', '*.ogg', 120),
    'rock and its guitar tracks': ('fretsonfire-songs-sectoid', '*.ogg', 60),
    'game music': ('hyperrogue-music', 'hr*.ogg', 60),
    'cartoon music': ('supertux-data', 'music/**/*.ogg', 40),
    'synthesiser music': ('colobot-common-sounds', '*.ogg', 60),
}
SYNTHS = {  # for sox
    'hiss': 'synth 30 whitenoise vol 0.3 : synth 30 pinknoise : synth 30 brownnoise',
    'pulsing hiss': 'synth 60 pinknoise tremolo 4 100',
    'hum': 'synth 30 sawtooth 50 vol 0.5 : synth 30 square 60 vol 0.1',
    'tones and sweeps': 'synth 20 sine 1000 : synth 20 sine 425 : synth 2 sine 200-3000 repeat 9',
    'ringback and busy': 'synth 2 sine 440 synth 2 sine mix 480 pad 0 4 repeat 9 : '
                         'synth 0.5 sine 480 synth 0.5 sine mix 620 pad 0 0.5 repeat 29',
    'keypad': ' : '.join(f'synth 0.1 sine {low} synth 0.1 sine mix {high} pad 0 {high / 9000:.2f}'
                         for low in (697, 770, 852, 941) for high in (1209, 1336, 1477)),
}


def read_all(folder: Path, pattern: str) -> dict[str, Samples]:
    return {str(path.relative_to(folder)): audio.read(path)
            for path in sorted(folder.glob(pattern))}


def pieces(samples: Samples, seconds: int) -> list[Samples]:
    size = seconds * RATE
    return [samples[at:at + size] for at in range(0, len(samples) - size + 1, size)]


def cpu_seconds(work: Callable[[], object]) -> float:
    """The least of several runs."""
    times = []
    for _ in range(9):
        start = time.thread_time()
        work()
        times.append(time.thread_time() - start)
    return min(times)


class Material:
    def __init__(self, corpus: Path, cache: Path) -> None:
        self.corpus = corpus
        self.cache = cache

    @cached_property
    def clean(self) -> dict[str, Samples]:
        return read_all(self.corpus / 'dev/clean', '*/*')

    @cached_property
    def phone(self) -> dict[str, Samples]:
        return read_all(self.corpus / 'dev/phone', '*/*')

    @cached_property
    def prompts(self) -> list[list[Samples]]:
        """For each of Debian's voices, its prompts of three seconds or more."""
        return [[samples for name, samples in read_all(voice, '*.wav').items()
                 if len(samples) >= 3 * RATE and 'monkeys' not in name]
                for voice in sorted((ASTERISK / 'sounds').iterdir())]

    @cached_property
    def voices(self) -> list[Samples]:
        return [samples for prompts in self.prompts for samples in prompts]

    @cached_property
    def hold_music(self) -> Samples:
        return np.concatenate(list(read_all(ASTERISK / 'moh', '*.wav').values()))

    @cached_property
    def not_speech(self) -> dict[str, Samples]:
        sounds = {'Asterisk hold music': self.hold_music}
        for name, package in PACKAGES.items():
            sounds[name] = np.concatenate(music.package_sounds(self.cache, *package))
        for name in UNSEEN_NOISES:
            path = next((self.corpus / 'noise').glob(f'{name}.*'))
            sounds[name] = np.resize(audio.read(path), TEN_MINUTES)
        for name, effects in SYNTHS.items():
            raw = audio.sox('-r', str(RATE), '-n', *audio.SOX_RAW, '-', *effects.split())
            sounds[name] = np.resize(np.frombuffer(raw, np.int16), TEN_MINUTES)
        return sounds
