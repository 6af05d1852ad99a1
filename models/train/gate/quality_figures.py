"""What the quality check makes of honest, spoilt and wrongly decoded audio."""

import zlib
from collections import Counter
from pathlib import Path
from typing import Callable

import numpy as np

import audio
from audio import at_level, decode, recode, to_samples
from bridge import BLOCK, PROBLEMS, RATE, Bridge, Samples
from material import Material, pieces

Change = Callable[[Samples], Samples]
PROSE = Path('/usr/share/common-licenses/GPL-3')
OUTCOMES = ['usable', 'too little speech', *PROBLEMS[1:]]


def levelled(level_db: float, offset: int = 0) -> Change:
    return lambda x: to_samples(at_level(x.astype(np.float32), 90.3 + level_db) + offset)


def with_hiss(snr_db: float) -> Change:
    rng = np.random.default_rng(1)
    return lambda x: to_samples(at_level(x.astype(np.float32), 60)
                                + at_level(rng.standard_normal(len(x), np.float32), 60 - snr_db))


def prose(samples: Samples) -> bytes:
    return np.resize(np.fromfile(PROSE, np.uint8), samples.nbytes).tobytes()


CHANGES: dict[str, Change] = {
    'at -50 dBFS': levelled(-50),
    'at -12 dBFS': levelled(-12),
    'µ-law': lambda x: recode(x, 'ul', 'ul'),
    'A-law at -50 dBFS': lambda x: recode(levelled(-50)(x), 'al', 'al'),
    'µ-law with an offset of -3000': lambda x: recode(levelled(-30, -3000)(x), 'ul', 'ul'),
    'GSM': lambda x: recode(x, 'gsm', 'gsm'),
    '8-bit': lambda x: recode(levelled(-20)(x), 'u8', 'u8'),
    'hiss 10 dB down': with_hiss(10),
    'hiss 5 dB down': with_hiss(5),
    'hiss as loud': with_hiss(0),
    'hiss 5 dB up': with_hiss(-5),
    'driven to 0 dBFS': levelled(0),
    'driven to +10 dBFS, then turned down': lambda x: levelled(-26)(levelled(10)(x)),
    'swapped bytes at -50 dBFS': lambda x: levelled(-50)(x).byteswap(),
    'hex as linear': lambda x: decode(x.tobytes().hex().encode(), 's16'),
    'prose as linear': lambda x: decode(prose(x), 's16'),
    'prose as A-law': lambda x: decode(prose(x), 'al'),
    'GSM as linear': lambda x: recode(x, 'gsm', 's16'),
    'zlib as linear': lambda x: decode(zlib.compress(x.tobytes(), 1), 's16'),
    'zlib as µ-law': lambda x: decode(zlib.compress(x.tobytes(), 1), 'ul'),
}
ENROLLMENT_CHANGES: dict[str, Change] = {
    **{f'hiss {snr_db} dB down': with_hiss(snr_db) for snr_db in (15, 10, 5)},
    'µ-law as A-law, then turned down': lambda x: levelled(-26)(recode(x, 'ul', 'al')),
    'A-law as µ-law, then turned down': lambda x: levelled(-26)(recode(x, 'al', 'ul')),
}


def outcome(bridge: Bridge, samples: Samples) -> str:
    problem = bridge.problem(samples)
    if problem != PROBLEMS[0]:
        return problem
    return OUTCOMES[int(bridge.gate(samples).speech.sum() * BLOCK < 2 * RATE)]


def report(bridge: Bridge, name: str, recordings: list[Samples]) -> None:
    counts = Counter(outcome(bridge, samples) for samples in recordings)
    print(f'| {name} |', ' | '.join(str(counts[kind] or '') for kind in OUTCOMES), '|')


def quality_figures(bridge: Bridge, material: Material) -> None:
    print('\n| Audio |', ' | '.join(OUTCOMES), '|\n' + '|---' * (len(OUTCOMES) + 1) + '|')
    clean, phone = list(material.clean.values()), list(material.phone.values())
    report(bridge, 'dev/clean', clean)
    report(bridge, 'dev/phone', phone)
    report(bridge, 'dev/phone, the first 4 s', [samples[:4 * RATE] for samples in phone])
    report(bridge, "Debian's voices", material.voices)
    sounds = [x for sound in material.not_speech.values() for x in pieces(sound, 30)[:4]]
    report(bridge, 'not speech', sounds)
    report(bridge, 'not speech, µ-law', [audio.recode(x, 'ul', 'ul') for x in sounds])
    some = clean[-700::20] + phone[-690::20] + pieces(np.concatenate(material.voices), 12)[::9][:30]
    for name, change in CHANGES.items():
        report(bridge, name, [change(samples) for samples in some])
    enrollments = [samples for samples in clean + phone if len(samples) > 30 * RATE][:200:2]
    for name, change in ENROLLMENT_CHANGES.items():
        report(bridge, f'enrollments, {name}', [change(samples) for samples in enrollments])
