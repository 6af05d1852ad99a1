"""Rebuilds the speech gate's weights, in about eight minutes on one core."""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import classifier
from bridge import CUES, FRAMES, LOOK_AHEAD, Bridge, Flags, Floats
from classifier import Weights
from scenes import SCENE_BLOCKS, Studio

SCENES = 11000
EPOCHS = 11
BATCH = 12
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.06
CUE_JITTER = 0.12  # in deviations, held for a scene: it keeps the network from learning tracks
LEAK_COST = 2  # against 1 for a lost block of speech
OPEN_ODDS, CLOSE_ODDS = 2.5, -1.0


@dataclass
class Examples:
    cues: Floats
    speech: Flags
    counts: Flags


def record(studio: Studio, seeds: range) -> Examples:
    cues = np.empty((len(seeds), (SCENE_BLOCKS + LOOK_AHEAD) * FRAMES, CUES), np.float32)
    speech, counts = np.empty((2, len(seeds), SCENE_BLOCKS), np.bool_)
    for i, seed in enumerate(seeds):
        scene = studio.scene(np.random.default_rng(seed))
        cues[i] = studio.bridge.gate(scene.samples).cues.swapaxes(1, 2).reshape(-1, CUES)
        speech[i], counts[i] = scene.speech, scene.counts
    return Examples(cues, speech, counts)


class Adam:
    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.mean = {name: np.zeros_like(rows) for name, rows in weights.items()}
        self.square = {name: np.zeros_like(rows) for name, rows in weights.items()}

    def step(self, gradients: Weights, rate: float) -> None:
        for name, gradient in gradients.items():
            self.mean[name] += 0.1 * (gradient - self.mean[name])
            self.square[name] += 0.01 * (gradient * gradient - self.square[name])
            self.weights[name] -= rate * self.mean[name] / (np.sqrt(self.square[name]) + 1e-8)
            self.weights[name][1:] *= 1 - rate * WEIGHT_DECAY


def learn_batch(weights: Weights, cues: Floats, speech: Flags,
                counts: Flags) -> tuple[Weights, float]:
    """The gradients of the weighted cross-entropy, and its value."""
    run = classifier.Pass(weights)
    odds = run.forward(cues)
    settled = odds[:, LOOK_AHEAD:]
    cost = np.where(speech, 1, LEAK_COST) * counts / counts.size
    gradient = np.zeros_like(odds)
    gradient[:, LOOK_AHEAD:] = cost * (classifier.sigmoid(settled) - speech)
    loss = np.sum(cost * np.logaddexp(0, np.where(speech, -settled, settled)))
    return run.backward(gradient), float(loss)


def fit(examples: Examples, epochs: int) -> Weights:
    """It learns on standardised cues, and folds their scaling into the first layer."""
    rng = np.random.default_rng(1)
    sample = examples.cues[::20].reshape(-1, CUES).astype(np.float64)
    mean, scale = sample.mean(axis=0).astype(np.float32), 1 / sample.std(axis=0).astype(np.float32)
    weights = classifier.initial(rng)
    adam = Adam(weights)
    for epoch in range(epochs):
        batches = np.array_split(rng.permutation(len(examples.cues)), len(examples.cues) // BATCH)
        total = 0.0
        for i, batch in enumerate(batches):
            jitter = CUE_JITTER * rng.standard_normal((len(batch), 1, CUES), np.float32)
            gradients, loss = learn_batch(weights, (examples.cues[batch] - mean) * scale + jitter,
                                          examples.speech[batch], examples.counts[batch])
            done = (epoch + i / len(batches)) / epochs
            adam.step(gradients, LEARNING_RATE * min(done * 30, 1 - done))
            total += loss
        print(f'epoch {epoch + 1} of {epochs}: loss {total / len(batches):.4f}', flush=True)
    taps = classifier.LAYERS['first'][1]
    weights['first'][1:] *= np.tile(scale, taps)[:, None]
    weights['first'][0] -= np.tile(mean, taps) @ weights['first'][1:]
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('build', type=Path, help="meson's build directory")
    parser.add_argument('corpus', type=Path, help='holds train/train.tsv and noise/')
    parser.add_argument('cache', type=Path, help='for downloaded and rendered music')
    parser.add_argument('-o', '--output', type=Path,
                        default=Path(__file__).parents[2] / 'speech/gate/gate.weights')
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    studio = Studio(Bridge(options.build), options.corpus, options.cache)
    weights = fit(record(studio, range(SCENES)), EPOCHS)
    options.output.write_bytes(classifier.stored(weights, OPEN_ODDS, CLOSE_ODDS))


if __name__ == '__main__':
    main()
