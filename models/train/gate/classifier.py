"""The network of the C classifier.h, with its gradients. Arrays are [scene, time, unit]."""

import hashlib
import struct
from typing import Callable

import numpy as np
from numpy.random import Generator

from bridge import CUES, FRAMES, LOOK_AHEAD, Floats

VERSION = 1
UNITS = 32
# Inputs, taps, the spacing of the taps, and outputs, in stored order.
LAYERS = {
    'first': (CUES, 2, 1, UNITS),
    'second': (UNITS, 3, 2, UNITS),
    'third': (UNITS, 3, 5, UNITS),
    'summary': (2 * UNITS, LOOK_AHEAD + 1, 1, UNITS),
    'rate': (UNITS, 1, 1, UNITS),
    'target': (UNITS, 1, 1, UNITS),
    'head': (2 * UNITS, 1, 1, UNITS),
    'odds': (UNITS, 1, 1, 1),
}

Weights = dict[str, Floats]  # each a row of biases, then a row for each tap and input
# A layer's output, and a function from the gradient of that to the gradient of its input.
Step = tuple[Floats, Callable[[Floats], Floats]]


def sigmoid(x: Floats) -> Floats:
    result: Floats = 0.5 + 0.5 * np.tanh(0.5 * x)
    return result


def initial(rng: Generator) -> Weights:
    weights = {}
    for name, (inputs, taps, _, outputs) in LAYERS.items():
        rows = rng.normal(size=(inputs * taps, outputs)) * np.sqrt(2 / (inputs * taps))
        weights[name] = np.vstack([np.zeros(outputs), rows]).astype(np.float32)
    weights['rate'] *= 0.3
    weights['rate'][0] = np.linspace(-3, 1, UNITS)
    return weights


def rectify(x: Floats) -> Step:
    return np.maximum(x, 0), lambda gradient: gradient * (x > 0)


def pool(x: Floats) -> Step:
    blocks = x.reshape(len(x), -1, FRAMES, UNITS)
    most = blocks.max(axis=2)

    def back(gradient: Floats) -> Floats:
        spread: Floats = gradient[:, :, None, UNITS:] * (blocks == most[:, :, None])
        spread += gradient[:, :, None, :UNITS] / FRAMES
        return spread.reshape(x.shape)
    return np.concatenate([blocks.mean(axis=2), most], axis=2), back


class Pass:
    """One run forward and back, which leaves the gradients of the weights."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.gradients: Weights = {}
        self.backs: list[Callable[[Floats], Floats]] = []

    def layer(self, name: str, x: Floats) -> Step:
        inputs, taps, spacing, outputs = LAYERS[name]
        rows = self.weights[name][1:].reshape(taps, inputs, outputs)
        spans = [(tap * spacing, x.shape[1] - tap * spacing) for tap in range(taps)]
        y = x @ rows[0] + self.weights[name][0]
        for tap, (delay, length) in list(enumerate(spans))[1:]:
            y[:, delay:] += x[:, :length] @ rows[tap]

        def back(gradient: Floats) -> Floats:
            self.gradients[name] = np.vstack([gradient.sum(axis=0).sum(axis=0)] + [
                (x[:, :length].swapaxes(1, 2) @ gradient[:, delay:]).sum(axis=0)
                for delay, length in spans])
            before = np.zeros_like(x)
            for tap, (delay, length) in enumerate(spans if name != 'first' else []):
                before[:, :length] += gradient[:, delay:] @ rows[tap].T
            return before
        return y, back

    def remember(self, x: Floats) -> Step:
        """Gives its input followed by the memories."""
        (rate, rate_back), (target, target_back) = self.layer('rate', x), self.layer('target', x)
        rate, target = sigmoid(rate), sigmoid(target)
        kept = np.zeros((len(x), x.shape[1] + 1, UNITS), np.float32)
        for t in range(x.shape[1]):
            kept[:, t + 1] = kept[:, t] + rate[:, t] * (target[:, t] - kept[:, t])

        def back(gradient: Floats) -> Floats:
            total = gradient[:, :, UNITS:].copy()
            for t in range(x.shape[1] - 1, 0, -1):
                total[:, t - 1] += total[:, t] * (1 - rate[:, t])
            return (gradient[:, :, :UNITS] + target_back(total * rate * target * (1 - target))
                    + rate_back(total * (target - kept[:, :-1]) * rate * (1 - rate)))
        return np.concatenate([x, kept[:, 1:]], axis=2), back

    def record(self, step: Step) -> Floats:
        self.backs.append(step[1])
        return step[0]

    def rectified(self, name: str, x: Floats) -> Floats:
        return self.record(rectify(self.record(self.layer(name, x))))

    def forward(self, x: Floats) -> Floats:
        """The log odds that each block settles."""
        for name in ['first', 'second', 'third']:
            x = self.rectified(name, x)
        x = self.rectified('summary', self.record(pool(x)))
        x = self.rectified('head', self.record(self.remember(x)))
        return self.record(self.layer('odds', x))[:, :, 0]

    def backward(self, gradient: Floats) -> Weights:
        gradient = gradient[:, :, None]
        for back in reversed(self.backs):
            gradient = back(gradient)
        return self.gradients


def stored(weights: Weights, open_odds: float, close_odds: float) -> bytes:
    """The form that ../gate_model.c reads."""
    body = b'TGAT' + struct.pack('<Iff', VERSION, open_odds, close_odds)
    body += b''.join(weights[name].astype('<f4').tobytes() for name in LAYERS)
    return body + hashlib.sha256(body).digest()
