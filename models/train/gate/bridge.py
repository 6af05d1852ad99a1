"""The C code of the audio checks and of the line simulator, called on whole recordings."""

import ctypes
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Samples = NDArray[np.int16]
Flags = NDArray[np.bool_]

RATE = 8000
BLOCK = 2048
FRAMES = 16
HOP = BLOCK // FRAMES
CUES = 48
LOOK_AHEAD = 2
LIBRARY = 'models/train/gate/libgate_bridge.so'
POINTER_RESULTS = ['gate_model_new', 'noise_bank_load', 'fingerprinter_new']
FINGERPRINT_MAX_BYTES = 16384
PROBLEMS = ['none', 'wrong format', 'too noisy', 'clipped']


class Span(ctypes.Structure):
    _fields_ = [('bytes', ctypes.c_char_p), ('size', ctypes.c_size_t)]


@dataclass
class Trace:
    """The odds and answers are one to a block of samples; the cues go on for the look-ahead."""
    cues: Floats
    odds: Floats
    speech: Flags


def to_c(argument: object) -> object:
    if isinstance(argument, np.ndarray):
        return argument.ctypes.data_as(ctypes.c_void_p)
    if isinstance(argument, int):
        return ctypes.c_size_t(argument)
    return argument


class Bridge:
    def __init__(self, build: Path, weights: bytes | None = None) -> None:
        """Builds and loads the library, with its built-in weights unless given others."""
        subprocess.run(['ninja', '--quiet', '-C', build, LIBRARY], check=True)
        self.library = ctypes.CDLL(str(build.resolve() / LIBRARY))
        self.library.gate_builtin_weights.restype = Span
        span = Span(weights, len(weights)) if weights else self.library.gate_builtin_weights()
        self.model = self.call('gate_model_new', span)

    def call(self, name: str, *arguments: object) -> int:
        """Calls a function that takes an Error last and returns false or NULL on failure."""
        function = getattr(self.library, name)
        function.restype = ctypes.c_void_p if name in POINTER_RESULTS else ctypes.c_bool
        error = ctypes.create_string_buffer(512)
        result: int = function(*map(to_c, arguments), error)
        if not result:
            raise RuntimeError(error.value.decode())
        return result

    def gate(self, samples: Samples) -> Trace:
        blocks = -(-len(samples) // BLOCK) + LOOK_AHEAD
        cues = np.zeros((blocks, CUES, FRAMES), np.float32)
        odds = np.zeros(blocks, np.float32)
        speech = np.zeros(blocks, np.bool_)
        self.call('bridge_gate', self.model, samples, len(samples), cues, odds, speech)
        return Trace(cues, odds[LOOK_AHEAD:], speech[LOOK_AHEAD:])

    def problem(self, samples: Samples) -> str:
        problem = ctypes.c_int()
        self.call('bridge_problem', self.model, samples, len(samples), ctypes.byref(problem))
        return PROBLEMS[problem.value]

    @contextmanager
    def fingerprinter(self, samples: Samples, ends: bool = False) -> Iterator[int]:
        handle = self.call('fingerprinter_new')
        self.call('bridge_listen', self.model, samples, len(samples), ends, 0, handle)
        yield handle
        self.library.fingerprinter_free(to_c(handle))

    def fingerprint(self, samples: Samples) -> bytes:
        stored = ctypes.create_string_buffer(FINGERPRINT_MAX_BYTES)
        with self.fingerprinter(samples, ends=True) as handle:
            size = self.library.fingerprinter_save(to_c(handle), stored)
        return stored.raw[:size]

    def is_replay(self, fingerprinter: int, stored: bytes) -> bool:
        replay = ctypes.c_bool()
        span = Span(stored, len(stored))
        self.call('bridge_match', fingerprinter, span, ctypes.byref(replay))
        return replay.value

    def noise_bank(self, directory: Path) -> int:
        return self.call('noise_bank_load', bytes(directory))

    def line(self, samples: Samples, seed: int, bank: int = 0) -> Samples:
        """A copy that has been through a simulated call."""
        copy = samples.copy()
        self.call('bridge_line', bank, seed, copy, len(copy))
        return copy
