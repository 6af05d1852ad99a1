"""Changes that give every recording of a test the same sound. Each maps samples to samples."""

import subprocess
from pathlib import Path

import numpy
import soundfile

RATE = 8000
ASTERISK = Path("/usr/share/asterisk")
TURN = 4 * RATE


def read(*paths):
    return numpy.concatenate([soundfile.read(path)[0] for path in paths])


def prompts(language):
    """A minute of one of Debian's recorded voices."""
    return read(*sorted(ASTERISK.glob(f"sounds/{language}_*/demo-*.wav")))[:60 * RATE]


def music():
    return read(ASTERISK / "moh/reno_project-system.wav")[:60 * RATE]


def stretch(clip, length, rng):
    """From a random place in the clip, at unit power."""
    samples = numpy.resize(numpy.roll(clip, rng.integers(len(clip))), length)
    return samples / samples.std()


def behind(clip, down_db, rng):
    return lambda samples: (samples + stretch(clip, len(samples), rng) * samples.std()
                            * 10 ** (-down_db / 20))


def in_turns(samples, agent, rng):
    """The caller's and the agent's legs, at one level, when they speak by turns of 4 s."""
    turns = numpy.resize(samples, (len(samples) // TURN, TURN))
    answers = stretch(agent, turns.size, rng).reshape(turns.shape) * samples.std()
    silence = numpy.zeros_like(turns)
    return numpy.hstack([silence, turns]).ravel(), numpy.hstack([answers, silence]).ravel()


def with_echo(agent, down_db, rng, far_leg=False):
    """The echo comes 0.2 s late. With `far_leg`, the agent's leg is a second channel."""
    def change(samples):
        near, far = in_turns(samples, agent, rng)
        near = near + numpy.roll(far, RATE // 5) * 10 ** (-down_db / 20)
        return numpy.column_stack([near, far]) if far_leg else near
    return change


def in_room(rng):
    """The echo is 6 dB below the direct sound, and dies in 0.3 s."""
    echo = rng.standard_normal(2400) * numpy.logspace(0, -3, 2400)
    taps = numpy.concatenate([[1], numpy.zeros(30), echo / numpy.linalg.norm(echo) / 2])

    def change(samples):
        size = 1 << (len(samples) + len(taps)).bit_length()
        spectrum = numpy.fft.rfft(samples, size) * numpy.fft.rfft(taps, size)
        return numpy.fft.irfft(spectrum)[:len(samples)]
    return change


def at_speed(speed):
    return lambda samples: numpy.frombuffer(subprocess.check_output(
        ["sox", "-V1", "-t", "f64", "-r", str(RATE * speed), "-", "-t", "f64", "-r", str(RATE),
         "-"], input=samples.tobytes()))
