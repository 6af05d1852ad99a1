"""How much speech the gate passes, and how much else."""

import numpy as np

import audio
from bridge import FRAMES, HOP, RATE, Bridge, Samples
from material import TEN_MINUTES, Material, cpu_seconds, pieces


def passed(bridge: Bridge, heard: Samples, clean: Samples, before: Samples) -> tuple[int, int]:
    """Of the frames within 30 dB of the loud ones in `clean`, how many pass, and their number."""
    speech = audio.speech_frames(clean)
    answers = np.repeat(bridge.gate(np.concatenate([before, heard])).speech, FRAMES)
    answers = answers[len(before) // HOP:][:len(speech)]
    return int(np.sum(answers & speech[:len(answers)])), int(speech.sum())


def report_speech(name: str, counts: list[tuple[int, int]]) -> None:
    kept, total = np.transpose(counts)
    print(f'| {name} | {len(counts)} | {kept.sum() / total.sum():.1%} | {min(kept / total):.0%} |')


def speech_figures(bridge: Bridge, material: Material) -> None:
    nothing = np.zeros(0, np.int16)
    clean, phone = material.clean, material.phone
    print('| Speech | Files | Frames passed | In the worst file |\n|---|---|---|---|')
    report_speech('dev/clean', [passed(bridge, x, x, nothing) for x in clean.values()])
    report_speech('dev/phone', [passed(bridge, phone[n], clean[n], nothing) for n in clean])
    holds = pieces(material.hold_music, 60)
    report_speech('dev/phone, the first 4 s after a minute on hold', [
        passed(bridge, phone[name], clean[name][:4 * RATE], holds[i % len(holds)])
        for i, name in enumerate(clean)])
    report_speech("Debian's voices", [passed(bridge, x, x, nothing) for x in material.voices])


def leak_figures(bridge: Bridge, material: Material) -> None:
    print('\n| Seconds passed in ten minutes | Minutes | As it is | GSM | Opus | Lines |')
    print('|---|---|---|---|---|---|')
    for name, sound in material.not_speech.items():
        lines = [bridge.line(piece, seed) for seed, piece in enumerate(pieces(sound, 30))]
        start = sound[:TEN_MINUTES]
        versions = [sound, audio.recode(start, 'gsm', 'gsm'), audio.through_opus(start, 12000),
                    np.concatenate(lines)]
        leaks = ' | '.join(f'{600 * bridge.gate(x).speech.mean():.1f}' for x in versions)
        print(f'| {name} | {len(sound) / RATE / 60:.0f} | {leaks} |')


def speed_figures(bridge: Bridge, material: Material) -> None:
    speech = np.concatenate(material.voices)[:TEN_MINUTES // 10]
    for name, work in [('quality', bridge.problem), ('fingerprint', bridge.fingerprint)]:
        seconds = cpu_seconds(lambda: work(speech))
        print(f'gate and {name}: {seconds * 1e4 * RATE / len(speech):.2f} µs for 10 ms of audio')


def gate_figures(bridge: Bridge, material: Material) -> None:
    speech_figures(bridge, material)
    leak_figures(bridge, material)
    print()
    speed_figures(bridge, material)
