"""Train one frequency's networks and write them as the package ships them.

    python scripts/pretrain/train.py corpus.npz monthly src/epivane/forecasters/pretrained/monthly.npz

Needs PyTorch. The same seed, processor and library versions give the same weights.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from examples import AT_A_TIME, KEPT, Stream
from learner import Learner
from recipe import RECIPES, Recipe

from epivane.core.frequency import FREQUENCIES
from epivane.forecasters.pretrained.network import INPUTS

Network = dict[str, torch.Tensor]


def train(recipe: Recipe, corpus: dict[str, np.ndarray]) -> tuple[list[Network], tuple[str, ...]]:
    """The networks, and the blocks of input that they were shown."""
    torch.manual_seed(recipe.seed)
    stream = Stream(recipe, corpus)
    learners = [Learner(recipe, stream.sample(1).shown) for _ in range(recipe.networks)]
    losses = []
    for step in range(1, recipe.steps + 1):
        while stream.made < KEPT // 8 + step * recipe.batch / recipe.uses - AT_A_TIME:
            stream.replenish()
        losses += [learner.step(stream.sample(recipe.batch), step / recipe.steps) for learner in learners]
        if step % 250 == 0:
            print(f"step {step} of {recipe.steps}: loss {np.mean(losses):.4f}", flush=True)
            losses.clear()
    return [learner.average for learner in learners], stream.blocks


def save(networks: list[Network], blocks: tuple[str, ...], path: Path) -> None:
    named = {f"{number}/{name}": array for number, network in enumerate(networks) for name, array in network.items()}
    # Training multiplies in bfloat16, so the digits beyond it carry nothing, and without them the file is smaller.
    arrays = {name: array.half().bfloat16().half().numpy() for name, array in named.items()}
    np.savez_compressed(path, **arrays, **{INPUTS: np.array(blocks)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="as written by corpus.py")
    parser.add_argument("frequency", choices=[frequency.name for frequency in RECIPES])
    parser.add_argument("out", type=Path)
    parser.add_argument("--steps", type=int, help="fewer than the recipe's, for a trial")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # tiny attention weights would otherwise slow every product
    corpus = dict(np.load(args.corpus))
    recipes = [replace(recipe, steps=args.steps or recipe.steps) for recipe in RECIPES[FREQUENCIES[args.frequency]]]
    networks, blocks = zip(*(train(recipe, corpus) for recipe in recipes), strict=True)
    save([network for group in networks for network in group], blocks[0], args.out)


if __name__ == "__main__":
    main()
