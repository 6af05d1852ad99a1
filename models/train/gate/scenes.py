"""Training calls: stretches of speech and of other sounds, cut together and labelled."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

import audio
import music
import synthetic
from audio import at_level
from bridge import BLOCK, FRAMES, Bridge, Flags, Floats, Samples

SCENE_BLOCKS = 62
SCENE = SCENE_BLOCKS * BLOCK
UNSEEN_NOISES = ['boiler', 'helicopter', 'sea-waves']  # kept for figures.py
RECORDED_MUSIC = ['drascula-music', 'openclonk-data', 'gunroar-data', 'mu-cade-data',
                  'parsec47-data', 'titanion-data', 'torus-trooper-data', 'tumiki-fighters-data']


@dataclass
class Scene:
    samples: Samples
    speech: Flags  # for each block
    counts: Flags  # false for the pauses next to speech, where either answer will do


def excerpt(rng: Generator, source: Samples, count: int, octaves: float) -> Floats:
    """From anywhere, looped if need be, and played faster or slower by up to `octaves`."""
    speed = 2 ** rng.uniform(-octaves, octaves) if rng.random() < 0.6 else 1
    needed = int(count * speed) + 2
    source = np.resize(source, 2 * needed) if len(source) <= needed else source
    piece = source[rng.integers(len(source) - needed):][:needed]
    return np.interp(np.arange(count) * speed, np.arange(needed), piece).astype(np.float32)


def spoken_frames(voice: Floats) -> Flags:
    """Those that stand out from both the speech's mean level and the recording's noise."""
    power = audio.frame_powers(voice)
    spoken: Flags = power > max(0.03, 4 * float(np.percentile(power, 5)))
    return spoken


class Studio:
    def __init__(self, bridge: Bridge, corpus: Path, cache: Path) -> None:
        self.bridge = bridge
        rows = audio.read_list(corpus / 'train/train.tsv')
        self.voices = [audio.read(corpus / 'train' / row['path'], 30) for row in rows]
        noises = cache / 'noise'
        noises.mkdir(exist_ok=True)
        for path in (corpus / 'noise').iterdir():
            if path.stem not in UNSEEN_NOISES:
                (noises / path.name).write_bytes(path.read_bytes())
        self.bank = bridge.noise_bank(noises)
        self.noises = [audio.read(path) for path in sorted(noises.iterdir())]
        self.effects = music.package_sounds(cache, 'sonic-pi-samples', '*.flac')
        self.recorded = np.concatenate([sound for package in RECORDED_MUSIC
                                        for sound in music.package_sounds(cache, package, '*.ogg')])
        self.scores = music.scores(cache, 'simutrans-data')
        self.improvisations = music.improvisations(cache)

    def voice(self, rng: Generator, count: int) -> Floats:
        """At the level that gives its whole recording an RMS of one."""
        voice = self.voices[rng.integers(len(self.voices))]
        return excerpt(rng, voice, count, 0.2) / np.float32(voice[::16].std())

    def band(self, rng: Generator, count: int) -> Floats:
        source = self.recorded if rng.random() < 0.65 else self.scores
        return at_level(excerpt(rng, source, count, 0.6), 0)

    def soloist(self, rng: Generator, count: int) -> Floats:
        return excerpt(rng, self.improvisations, count, 0.4)

    def song(self, rng: Generator, count: int) -> Floats:
        """A vocoder stands in for a singer, and speech below its backing for a rapper."""
        words = self.voice(rng, count)
        if rng.random() < 0.25:
            return self.band(rng, count) + at_level(words, rng.uniform(-12, -3))
        return self.band(rng, count) + at_level(synthetic.singer(rng, words), rng.uniform(-5, 10))

    def sampler(self, rng: Generator, count: int) -> Floats:
        """A few sound effects, struck in a rhythm."""
        kit = [self.effects[i] for i in rng.integers(len(self.effects), size=rng.integers(1, 6))]
        signal = np.zeros(2 * count, np.int16)
        lengths, at = synthetic.note_lengths(rng, len(signal)), 0
        for length in lengths:
            hit = kit[rng.integers(len(kit))][:max(len(signal) - at, 0)]
            signal[at:at + len(hit)] += hit // 8
            at += max(length, len(hit) // 2)
        return excerpt(rng, signal, count, 0.8)

    def noise(self, rng: Generator, count: int) -> Floats:
        return excerpt(rng, self.noises[rng.integers(len(self.noises))], count, 0.4)

    def room(self, rng: Generator, count: int) -> Floats:
        """Steady noise, with something far off that may be a voice too faint to use."""
        if rng.random() < 0.4:
            distant = at_level(self.voice(rng, count), rng.uniform(-25, -12))
        else:
            distant = at_level(self.other(rng, count), rng.uniform(-15, 5))
        return synthetic.hiss(rng, count) + distant

    def other(self, rng: Generator, count: int) -> Floats:
        makers = ([self.band] * 7 + [self.soloist] * 5 + [self.song, self.sampler, self.noise] * 2
                  + [self.room] * 2 + [synthetic.draw] * 4)
        return at_level(synthetic.pick(rng, makers, count), 0)

    def background(self, rng: Generator, count: int) -> Floats:
        """Beyond what the line adds. Speech and other sounds get the same."""
        kind = rng.random()
        if kind < 0.12:
            return at_level(self.other(rng, count), rng.uniform(-30, -10))
        if kind < 0.22:
            return at_level(synthetic.hiss(rng, count), rng.uniform(-15, -2))
        if kind < 0.26:
            babble = np.sum([self.voice(rng, count) for _ in range(4)], axis=0)
            return at_level(babble, rng.uniform(-24, -10))
        return np.zeros(count, np.float32)

    def stretch(self, rng: Generator, count: int) -> tuple[Floats, Flags]:
        """Sound of one kind, and which of its frames are speech."""
        kind = rng.random()
        no_speech = np.zeros(count * FRAMES // BLOCK, np.bool_)
        if kind < 0.38:
            voice = self.voice(rng, count)
            signal = voice + self.background(rng, count)
            if rng.random() < 0.04:
                limit = rng.uniform(0.1, 1.5)
                signal = at_level(np.clip(signal, -limit, limit), 0)
            return signal, spoken_frames(voice)
        if kind < 0.45 and count < SCENE // 2:
            hiss = rng.standard_normal(count, np.float32)
            return at_level(hiss, rng.choice([-200, -50, -35])), no_speech
        return self.other(rng, count) + self.background(rng, count), no_speech

    def transmit(self, rng: Generator, signal: Floats, has_speech: bool) -> Samples:
        samples = audio.to_samples(at_level(signal, rng.uniform(45, 75)))
        if rng.random() < 0.65:
            bank = self.bank if rng.random() < 0.6 else 0
            samples = self.bridge.line(samples, int(rng.integers(1 << 62)), bank)
        # The corpus is stored as Opus, whose traces must not pass for a sign of speech.
        if rng.random() < (0.05 if has_speech else 0.3):
            samples = audio.through_opus(samples, int(rng.integers(6000, 14000)))
        return samples

    def scene(self, rng: Generator) -> Scene:
        step = BLOCK // 4
        cuts = rng.choice(np.arange(4, SCENE // step - 4, 3), rng.choice([0, 1, 1, 1, 2, 4]), False)
        lengths = np.diff([0, *sorted(cuts), SCENE // step]) * step
        parts = [self.stretch(rng, int(length)) for length in lengths]
        signal = np.concatenate([sound * 10 ** rng.uniform(-0.7, 0.7) for sound, _ in parts])
        frames = np.concatenate([flags for _, flags in parts]).reshape(-1, FRAMES).sum(axis=1)
        near = np.convolve(frames, np.ones(5), 'same') > 0
        speech = frames >= 4
        return Scene(self.transmit(rng, signal, bool(near.any())), speech, speech | ~near)
