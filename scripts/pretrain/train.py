"""Train the networks, and write them where the package reads them.

    python scripts/pretrain/train.py DATA [RECIPE]...

DATA holds `training/` and `bench/suites/`. It needs PyTorch. Each recipe has a seed of its own,
so they can be trained side by side. The same processor and library versions give the same weights.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from bank import Bank, real_groups
from corpus import Matrix, at_frequency, read_corpus
from examples import AT_A_TIME, KEPT, Stream
from learner import Learner
from recipe import RECIPES, Recipe

from epivane.core.frequency import WEEKLY, Frequency
from epivane.forecasters.pretrained import network

Network = dict[str, torch.Tensor]


def train(recipe: Recipe, corpus: list[Matrix]) -> tuple[list[Network], tuple[str, ...]]:
    """The networks, and the blocks of input that they were shown."""

    def real(frequency: Frequency) -> Bank:
        return Bank(real_groups(at_frequency(corpus, frequency)), frequency)

    torch.manual_seed(recipe.seed)
    stream = Stream(recipe, real(recipe.frequency), real(WEEKLY) if recipe.borrowed_share else None)
    learners = [Learner(recipe, stream.sample(1).shown) for _ in range(recipe.networks)]
    losses = []
    for step in range(1, recipe.steps + 1):
        while stream.made < KEPT // 8 + step * recipe.batch / recipe.uses - AT_A_TIME:
            stream.replenish()
        losses += [learner.step(stream.sample(recipe.batch), step / recipe.steps) for learner in learners]
        if step % 250 == 0:
            print(f"{recipe.frequency}, step {step} of {recipe.steps}: loss {np.mean(losses):.4f}", flush=True)
            losses.clear()
    return [learner.average for learner in learners], stream.blocks


def save(networks: list[Network], blocks: tuple[str, ...], path: Path) -> None:
    named = {f"{number}/{name}": array for number, one in enumerate(networks) for name, array in one.items()}
    # Training multiplies in bfloat16, so the digits beyond it carry nothing, and without them the file is smaller.
    arrays = {name: array.half().bfloat16().half().numpy() for name, array in named.items()}
    np.savez_compressed(path, **arrays, **{network.INPUTS: np.array(blocks)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("recipe", nargs="*", help=f"default: {', '.join(RECIPES)}")
    parser.add_argument("--out", type=Path, default=Path(network.__file__).parent, help="another folder, for a trial")
    parser.add_argument("--steps", type=int, help="fewer than the recipe's, for a trial")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # tiny attention weights would otherwise slow every product
    corpus = read_corpus(args.data)
    for name in args.recipe or RECIPES:
        recipe = RECIPES[name]
        save(*train(replace(recipe, steps=args.steps or recipe.steps), corpus), args.out / f"{name}.npz")


if __name__ == "__main__":
    main()
