"""How many replays are caught by a call's first look, and how many honest calls are flagged."""

from collections import defaultdict
from functools import partial
from itertools import permutations

import numpy as np

from audio import speech_frames, to_samples
from bridge import FRAMES, HOP, RATE, Bridge, Samples
from material import Material, cpu_seconds


def first_look(bridge: Bridge, hold: Samples, cut: Samples) -> Samples:
    """A call up to three seconds of loud frames that the gate passes, and one second more."""
    call: Samples = np.concatenate([hold, cut])
    loud = speech_frames(cut)
    passed = np.repeat(bridge.gate(call).speech, FRAMES)[len(hold) // HOP:][:len(loud)]
    frames = int(np.searchsorted(np.cumsum(loud & passed) * HOP, 3 * RATE))
    return call[:len(hold) + frames * HOP + RATE]


def matches(bridge: Bridge, live: Samples, stored: list[bytes]) -> list[bool]:
    with bridge.fingerprinter(live) as handle:
        return [bridge.is_replay(handle, fingerprint) for fingerprint in stored]


def report(name: str, flags: list[bool]) -> None:
    print(f'| {name} | {len(flags)} | {sum(flags)} | {np.mean(flags):.2%} |')


def replays(bridge: Bridge, calls: dict[str, Samples], stored: dict[str, bytes],
            hold: Samples) -> list[bool]:
    """Each call starts at a random sample in the first half of the recording."""
    rng = np.random.default_rng(1)
    cuts = {name: samples[rng.integers(len(samples) // 2):] for name, samples in calls.items()}
    return [matches(bridge, first_look(bridge, hold, cut), [stored[name]])[0]
            for name, cut in cuts.items()]


def at_other_speeds(calls: dict[str, Samples]) -> dict[str, Samples]:
    """Each at its own speed, from 90% to 110%."""
    speeds = np.random.default_rng(1).uniform(0.9, 1.1, len(calls))
    return {name: to_samples(np.fft.irfft(np.fft.rfft(samples), 2 * int(len(samples) / speed / 2))
                             .astype(np.float32))
            for (name, samples), speed in zip(calls.items(), speeds)}


def other_recordings(bridge: Bridge, calls: dict[str, Samples],
                     stored: dict[str, bytes]) -> list[bool]:
    """Each whole test against the speaker's other tests, and enrollments from other chapters."""
    parts = {name: name.split('/')[1].split('.')[0].split('-') for name in calls}
    by_speaker = defaultdict(list)
    for name in calls:
        by_speaker[parts[name][0]].append(name)
    return [flag for name in calls if name.startswith('test') for flag in matches(
        bridge, calls[name], [stored[other] for other in by_speaker[parts[name][0]]
                              if parts[other] not in (parts[name], parts[name][:2])])]


def share_a_take(one: Samples, other: Samples) -> bool:
    """Whether the waveforms correlate above 0.85 for half a second, as when prompts are spliced."""
    signal, size = other.astype(np.float64), len(other) + RATE // 2
    energies = np.cumsum(signal * signal)
    norms = np.sqrt(energies[RATE // 2:] - energies[:-RATE // 2] + 1e5)
    spectrum = np.fft.rfft(signal, size)
    for piece in one[:len(one) // (RATE // 2) * (RATE // 2)].reshape(-1, RATE // 2):
        products = np.fft.irfft(spectrum * np.fft.rfft(piece, size).conj(), size)[1:len(norms) + 1]
        if np.max(np.abs(products) / norms) > 0.85 * np.linalg.norm(piece.astype(np.float64)):
            return True
    return False


def same_words(bridge: Bridge, prompts: list[Samples]) -> list[bool]:
    """One voice's prompts repeat many phrases. Flagged pairs that share a take are left out."""
    stored = [bridge.fingerprint(samples) for samples in prompts]
    return [flag for samples in prompts
            for other, flag in zip(prompts, matches(bridge, samples, stored))
            if other is not samples and not (flag and share_a_take(samples, other))]


def shared_hold(bridge: Bridge, material: Material) -> list[bool]:
    """Two calls with different speech around the very same half minute."""
    tests = list(material.phone.values())[-3:]
    return [matches(bridge, np.concatenate([a, sound[:30 * RATE], a]),
                    [bridge.fingerprint(np.concatenate([b, sound[:30 * RATE], b]))])[0]
            for sound in [*material.not_speech.values(), np.zeros(30 * RATE, np.int16)]
            for a, b in permutations(tests, 2)]


def speed(bridge: Bridge, calls: list[Samples]) -> None:
    stored = [bridge.fingerprint(samples) for samples in [calls[0], *calls[-8:]]]
    for seconds in (5, 12, 40):
        with bridge.fingerprinter(calls[1][:seconds * RATE]) as handle:
            spent = sum(cpu_seconds(partial(bridge.is_replay, handle, x)) for x in stored)
        print(f'{seconds} s against an enrollment and eight calls: {spent * 1e6:.0f} µs')


def replay_figures(bridge: Bridge, material: Material) -> None:
    clean, phone = material.clean, material.phone
    of_clean = {name: bridge.fingerprint(samples) for name, samples in clean.items()}
    of_phone = {name: bridge.fingerprint(samples) for name, samples in phone.items()}
    hold = material.hold_music[:60 * RATE + 77]
    print('\n| Call | Pairs | Flagged | Share |\n|---|---|---|---|')
    report('dev/phone replays dev/clean', replays(bridge, phone, of_clean, hold[:0]))
    report('the same, at 90% to 110% speed',
           replays(bridge, at_other_speeds(phone), of_clean, hold[:0]))
    report('dev/clean replays dev/phone', replays(bridge, clean, of_phone, hold[:0]))
    report('dev/phone replays dev/clean after a minute on hold',
           replays(bridge, phone, of_clean, hold))
    report("the speaker's other recordings, dev/clean", other_recordings(bridge, clean, of_clean))
    report("the speaker's other recordings, dev/phone", other_recordings(bridge, phone, of_phone))
    report('other speech around the same music, noise or tones', shared_hold(bridge, material))
    report("other prompts of one of Debian's voices",
           [flag for prompts in material.prompts for flag in same_words(bridge, prompts)])
    print()
    speed(bridge, list(phone.values()))
