"""Reading, scaling and coding 8 kHz audio."""

import csv
import ctypes
import subprocess
from pathlib import Path

import numpy as np
import soundfile  # type: ignore[import]

from bridge import HOP, RATE, Flags, Floats, Samples

SOX_RAW = ['-t', 's16', '-r', str(RATE), '-c', '1']
OPUS_FRAME = RATE // 50
OPUS_VOIP, OPUS_SET_BITRATE, OPUS_SET_COMPLEXITY = 2048, 4002, 4010


def sox(*arguments: str | Path, given: bytes = b'') -> bytes:
    command: list[str | Path] = ['sox', '-V1', '-R', *arguments]
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout


def read(path: Path, seconds: int = 600) -> Samples:
    """The start of a file of any rate."""
    if soundfile.info(path).samplerate != RATE:
        raw = sox(path, *SOX_RAW, '-', 'trim', '0', str(seconds), 'channels', '1', 'rate', '-m')
        return np.frombuffer(raw, np.int16)
    samples: Samples = soundfile.read(path, frames=seconds * RATE, dtype='int16')[0]
    return samples


def read_list(path: Path) -> list[dict[str, str]]:
    with path.open(newline='') as file:
        return list(csv.DictReader(file, delimiter='\t'))


def to_samples(signal: Floats) -> Samples:
    return np.clip(np.rint(signal), -32768, 32767).astype(np.int16)


def at_level(signal: Floats, level_db: float) -> Floats:
    """Scaled to an RMS of `level_db` above one."""
    rms = float(np.sqrt(np.mean(np.square(signal))))
    return signal * np.float32(10 ** (level_db / 20) / max(rms, 1e-6))


def frame_powers(signal: Floats) -> Floats:
    powers: Floats = signal[:len(signal) // HOP * HOP].reshape(-1, HOP).var(axis=1)
    return powers


def speech_frames(samples: Samples) -> Flags:
    """By energy alone: those within 30 dB of the loud ones."""
    power = frame_powers(samples.astype(np.float32))
    loud: Flags = power > np.percentile(power, 95) / 1000
    return loud


def through_opus(samples: Samples, bitrate: int) -> Samples:
    opus = ctypes.CDLL('libopus.so.0')
    encoder = ctypes.create_string_buffer(opus.opus_encoder_get_size(1))
    decoder = ctypes.create_string_buffer(opus.opus_decoder_get_size(1))
    opus.opus_encoder_init(encoder, RATE, 1, OPUS_VOIP)
    opus.opus_decoder_init(decoder, RATE, 1)
    opus.opus_encoder_ctl(encoder, OPUS_SET_BITRATE, bitrate)
    opus.opus_encoder_ctl(encoder, OPUS_SET_COMPLEXITY, 0)
    packet = ctypes.create_string_buffer(256)
    copy = samples.copy()
    start = copy.ctypes.data
    for at in range(0, len(copy) - OPUS_FRAME + 1, OPUS_FRAME):
        frame = ctypes.c_void_p(start + at * copy.itemsize)
        size = opus.opus_encode(encoder, frame, OPUS_FRAME, packet, len(packet))
        opus.opus_decode(decoder, packet, size, frame, OPUS_FRAME, 0)
    return copy


def encode(samples: Samples, kind: str) -> bytes:
    """`kind` is one of sox's headerless types, such as ul, al, gsm or s16."""
    return sox('-D', *SOX_RAW, '-', '-t', kind, '-', given=samples.tobytes())


def decode(coded: bytes, kind: str) -> Samples:
    raw = sox('-D', '-t', kind, '-r', str(RATE), '-c', '1', '-', *SOX_RAW, '-', given=coded)
    return np.frombuffer(raw, np.int16)


def recode(samples: Samples, sent_as: str, taken_as: str) -> Samples:
    return decode(encode(samples, sent_as), taken_as)
