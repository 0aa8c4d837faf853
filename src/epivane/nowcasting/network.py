"""The network that turns a first estimate and its record into quantiles. scripts/pretrain_nowcast trains it."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from epivane.nowcasting.triangle import Array


@cache
def shipped_layers() -> list[Array]:
    """Each layer's matrix, whose last row is its bias."""
    with (files(__package__) / "weights.npz").open("rb") as file, np.load(file) as arrays:
        return [array.astype(np.float32) for array in arrays.values()]


def activations(layers: Sequence[Array], features: Array) -> list[Array]:
    """What enters each layer, and then the outputs: one for each quantile."""
    values = [features]
    for layer in layers[:-1]:
        values.append(np.maximum(values[-1] @ layer[:-1] + layer[-1], 0))
    return [*values, values[-1] @ layers[-1][:-1] + layers[-1][-1]]
