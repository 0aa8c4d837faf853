"""The networks that turn a first estimate and its record into quantiles. scripts/pretrain_nowcast trains them."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from epivane.nowcasting.triangle import Array

_FURTHEST = 8  # the output beyond which nothing was learned: 1,500 typical errors


def predict_errors(features: Array) -> Array:
    """[..., 23]: the quantiles of the first estimate's error, in typical errors. It is the networks' consensus."""
    rows = features.reshape(-1, features.shape[-1])
    outputs = np.mean([np.sort(activations(layers, rows)[-1]) for layers in _shipped()], axis=0)
    return np.sinh(outputs.clip(-_FURTHEST, _FURTHEST)).reshape(*features.shape[:-1], -1)


def activations(layers: Sequence[Array], features: Array) -> list[Array]:
    """What enters each layer, and then the outputs. A layer is a matrix whose last row is its bias."""
    values = [features]
    for layer in layers[:-1]:
        values.append(np.maximum(values[-1] @ layer[:-1] + layer[-1], 0))
    return [*values, values[-1] @ layers[-1][:-1] + layers[-1][-1]]


@cache
def _shipped() -> list[tuple[Array, ...]]:
    """Each network's layers. The file has an array for each layer, whose first axis is the network."""
    with (files(__package__) / "weights.npz").open("rb") as file, np.load(file) as arrays:
        return list(zip(*arrays.values(), strict=True))
