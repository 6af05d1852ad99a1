"""Random tones, beeps, tunes, hum, noise and engines, to teach the gate what speech is not."""

from typing import Callable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from audio import at_level
from bridge import RATE, Floats

Maker = Callable[[Generator, int], Floats]
TABLE = 2048


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def pick(rng: Generator, makers: Sequence[Maker], count: int) -> Floats:
    return makers[rng.integers(len(makers))](rng, count)


def seconds(count: int) -> Floats:
    return np.arange(count, dtype=np.float32) / np.float32(RATE)


def drift(rng: Generator, count: int, rate_hz: float) -> Floats:
    """A wandering line of about unit size."""
    knots = rng.normal(size=int(count * rate_hz / RATE) + 2)
    return np.interp(seconds(count) * rate_hz, np.arange(len(knots)), knots).astype(np.float32)


def steady(rng: Generator, count: int) -> Floats:
    return np.ones(count, np.float32)


def cadence(rng: Generator, count: int) -> Floats:
    on = log_uniform(rng, 0.04, 2)
    off = on * log_uniform(rng, 0.3, 3)
    return ((seconds(count) + rng.uniform(0, 6)) % (on + off) < on).astype(np.float32)


def tremolo(rng: Generator, count: int) -> Floats:
    swing = np.sin(seconds(count) * (2 * np.pi * log_uniform(rng, 0.5, 14)))
    envelope: Floats = np.maximum(1 + rng.uniform(0.4, 1.6) * swing, 0) ** rng.uniform(0.5, 2)
    return envelope


def gusts(rng: Generator, count: int) -> Floats:
    wander = drift(rng, count, log_uniform(rng, 1, 14))
    envelope: Floats = np.exp(wander * np.float32(rng.uniform(0.3, 1.8)))
    return envelope


def note_lengths(rng: Generator, count: int) -> list[int]:
    """They add up to more than `count`."""
    beat = log_uniform(rng, 0.06, 0.5) * RATE
    choices = [np.ones(1), np.array([1, 1, 2, 3]), rng.uniform(1, 3, 50)][rng.integers(3)]
    return [int(beat * n) for n in rng.choice(choices, int(count / beat) + 3)]


def note_envelope(rng: Generator, lengths: list[int], count: int) -> Floats:
    attack, decay = log_uniform(rng, 1e-4, 0.08), log_uniform(rng, 0.02, 5)
    held, rests = min(1, rng.uniform(0.3, 1.3)), rng.choice([0, 0.1, 0.3])
    time = seconds(max(lengths))
    shape = np.minimum(time / attack, 1) * np.exp(-np.minimum(time / decay, 30))
    ramp = np.minimum(time / log_uniform(rng, 1e-4, 0.05), 1)
    envelope = np.zeros(sum(lengths), np.float32)
    for start, length in zip(np.cumsum([0, *lengths]), lengths):
        on = int(length * held)
        if rng.random() >= rests:
            envelope[start:start + on] = shape[:on] * ramp[:on][::-1]
    return envelope[:count]


def knocks(rng: Generator, count: int) -> Floats:
    return note_envelope(rng, note_lengths(rng, count), count)


def oscillate(rng: Generator, frequency: Floats, pure: bool = False) -> Floats:
    """A wave of random timbre: a sine, a square, a saw or any mix of harmonics."""
    top = 1 if pure else min(TABLE // 8, max(1, int(RATE / 2 / np.median(frequency))))
    number = np.arange(1, top + 1)
    weights = [number % 2, np.ones(top), np.exp(rng.normal(size=top))][rng.integers(3)]
    spectrum = np.r_[0, weights * number ** -rng.uniform(0, 2)] * 1j
    table = np.fft.irfft(spectrum, TABLE).astype(np.float32)
    phase = np.cumsum(frequency, dtype=np.float64) * (TABLE / RATE)
    wave: Floats = at_level(table, 0)[phase.astype(np.int64) & (TABLE - 1)]
    return wave


def coloured(rng: Generator, signal: Floats) -> Floats:
    """Through a random tilt and resonances."""
    size = 1 << (len(signal) - 1).bit_length()
    bins = np.linspace(0.01, 1, size // 2 + 1)
    knots = rng.normal(size=rng.integers(2, 24)) * rng.uniform(0, 1.5)
    gain = np.interp(bins, np.linspace(0, 1, len(knots)), knots)
    spectrum = np.fft.rfft(signal, size) * np.exp(gain - rng.uniform(-0.3, 1.3) * np.log(bins))
    return np.fft.irfft(spectrum)[:len(signal)].astype(np.float32)


def hiss(rng: Generator, count: int) -> Floats:
    return at_level(coloured(rng, rng.standard_normal(count, np.float32)), 0)


ENVELOPES: list[Maker] = [steady, cadence, tremolo, gusts, knocks]


def noise(rng: Generator, count: int) -> Floats:
    white = rng.standard_normal(count, np.float32)
    return (coloured(rng, white) if rng.random() < 0.7 else white) * pick(rng, ENVELOPES, count)


def tones(rng: Generator, count: int) -> Floats:
    """Dial tone, ringback, busy tone and the like."""
    pure = rng.random() < 0.6
    chord = [oscillate(rng, steady(rng, count) * log_uniform(rng, 100, 2600), pure)
             for _ in range(rng.integers(1, 4))]
    signal: Floats = np.sum(chord, axis=0) * pick(rng, [cadence, *ENVELOPES], count)
    return signal


def keypad(rng: Generator, count: int) -> Floats:
    lengths = note_lengths(rng, count)
    pair = [oscillate(rng, np.repeat(rng.choice(hz, len(lengths)), lengths)[:count], pure=True)
            for hz in ([697, 770, 852, 941], [1209, 1336, 1477, 1633])]
    envelope = note_envelope(rng, lengths, count)
    return (pair[0] + pair[1]) * (envelope > 0).astype(np.float32)


def melody(rng: Generator, lengths: list[int], count: int, highest_key_hz: float) -> Floats:
    """The pitch of each sample."""
    steps = rng.integers(0, rng.integers(3, 20), len(lengths))
    pitch = np.repeat(log_uniform(rng, 90, highest_key_hz) * 2 ** (steps / 12), lengths)[:count]
    vibrato = np.sin(seconds(count) * (2 * np.pi * rng.uniform(3, 8)))
    sung: Floats = pitch * (1 + vibrato * rng.choice([0, 0, 0.01, 0.03]))
    return sung


def singer(rng: Generator, speech: Floats) -> Floats:
    """The syllables of `speech`, drawn out and set to a melody by a vocoder."""
    count, hop = len(speech), 128
    pitch = melody(rng, [2 * length for length in note_lengths(rng, count)], count, 280)
    scoop = int(rng.uniform(0.02, 0.12) * RATE)
    sums = np.cumsum(np.pad(pitch, (scoop, 0), 'edge'), dtype=np.float64)
    pitch = (sums[scoop:] - sums[:-scoop]) / scoop * (1 + 0.008 * drift(rng, count, 8))
    window = np.hanning(2 * hop)
    words, notes = (np.fft.rfft(sliding_window_view(np.pad(x, hop), 2 * hop)[::hop] * window)
                    for x in (speech, oscillate(rng, pitch)))
    blur = np.maximum(8 - np.abs(np.subtract.outer(np.arange(hop + 1), np.arange(hop + 1))), 0)
    slowed = (np.arange(len(words)) / rng.uniform(1.3, 3.5)).astype(int)
    gains = (np.abs(words) @ blur)[slowed] / (np.abs(notes) @ blur + 1)
    frames = np.fft.irfft(notes * gains)
    signal: Floats = (frames[:-1, hop:] + frames[1:, :hop]).ravel().astype(np.float32)
    return signal


def tune(rng: Generator, count: int) -> Floats:
    lengths = note_lengths(rng, count)
    pitch = melody(rng, lengths, count, 700)
    chord = [oscillate(rng, pitch * 2 ** (step / 12), rng.random() < 0.2)
             for step in [0, 7, 4][:rng.choice([1, 1, 2, 3])]]
    signal: Floats = np.sum(chord, axis=0) * note_envelope(rng, lengths, count)
    return signal


def siren(rng: Generator, count: int) -> Floats:
    cycles = seconds(count) * log_uniform(rng, 0.05, 6)
    sweep = [cycles % 1, -cycles % 1, np.sin(2 * np.pi * cycles) / 2][rng.integers(3)]
    pitch = log_uniform(rng, 100, 1200) * 2 ** (sweep * log_uniform(rng, 0.1, 2))
    return oscillate(rng, pitch, rng.random() < 0.5) * pick(rng, [steady, *ENVELOPES], count)


def engine(rng: Generator, count: int) -> Floats:
    """Hum, motors and drills."""
    wander = drift(rng, count, log_uniform(rng, 0.3, 5)) * log_uniform(rng, 0.001, 0.15)
    buzz = oscillate(rng, log_uniform(rng, 25, 350) * np.exp(wander))
    air = at_level(rng.standard_normal(count, np.float32), rng.uniform(-50, 0))
    return coloured(rng, buzz + air) * pick(rng, [steady, *ENVELOPES], count)


def draw(rng: Generator, count: int) -> Floats:
    makers: list[Maker] = [noise, noise, tones, keypad, tune, tune, siren, engine, engine]
    signal = at_level(pick(rng, makers, count), 0)
    while rng.random() < 0.3:
        signal = signal + at_level(pick(rng, makers, count), rng.uniform(-25, 0))
    return signal.astype(np.float32)
