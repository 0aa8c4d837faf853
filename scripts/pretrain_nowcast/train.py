"""Train the nowcast networks on the pinball loss.

python scripts/pretrain_nowcast/train.py src/epivane/nowcasting/weights.npz EXAMPLES.npy ...
"""

import argparse
from itertools import pairwise
from pathlib import Path

import numpy as np

from epivane.core.quantiles import LEVELS, NORMAL_SCORES
from epivane.nowcasting.network import activations

NETWORKS = 3
HIDDEN = (128, 96, 64)
BATCH = 512
RATE, DECAY = 3e-3, 0.1


def gradients(layers, features, targets, weights):
    *values, outputs = activations(layers, features)
    slope = ((outputs > targets[:, None]) - LEVELS.astype(np.float32)) * weights[:, None] / len(targets)
    found = []
    for layer, entering in zip(layers[::-1], values[::-1], strict=True):
        found.append(np.vstack([entering.T @ slope, slope.sum(axis=0)]))
        if entering is not features:
            slope = slope @ layer[:-1].T * (entering > 0)
    return found[::-1]


def train(rows: np.ndarray, steps: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Adam with weight decay, at a rate that falls to zero."""
    sample = rows[rng.integers(len(rows), size=100_000), :-2].astype(np.float32)
    mean, spread = sample.mean(axis=0), sample.std(axis=0) + 0.05
    sizes = (len(mean), *HIDDEN, len(LEVELS))
    layers = [(rng.normal(size=(a + 1, b)) / np.sqrt(a)).astype(np.float32) for a, b in pairwise(sizes)]
    layers[-1] *= 0.1
    layers[-1][-1] = NORMAL_SCORES
    firsts, seconds = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    for step in range(steps):
        batch = rows[rng.integers(len(rows), size=BATCH)].astype(np.float32)
        rate = RATE * min((step + 1) / 300, 1) * (1 - step / steps)
        found = gradients(layers, (batch[:, :-2] - mean) / spread, batch[:, -2], batch[:, -1])
        for layer, first, second, gradient in zip(layers, firsts, seconds, found, strict=True):
            first += 0.1 * (gradient + 1e-12 - first)  # the small terms keep clear of slow subnormal numbers
            second += 0.01 * (gradient * gradient + 1e-14 - second)
            layer -= rate * first / np.sqrt(second)
            layer[:-1] *= 1 - rate * DECAY
    layers[0][:-1] /= spread[:, None]
    layers[0][-1] -= mean @ layers[0][:-1]
    return layers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("examples", type=Path, nargs="+")
    parser.add_argument("--steps", type=int, default=16_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rows = np.concatenate([np.load(path) for path in args.examples])
    networks = [train(rows, args.steps, np.random.default_rng([args.seed, index])) for index in range(NETWORKS)]
    np.savez_compressed(args.out, *map(np.stack, zip(*networks, strict=True)))


if __name__ == "__main__":
    main()
