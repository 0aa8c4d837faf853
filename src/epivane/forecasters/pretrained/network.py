"""The network: an encoder of the past, attention over like moments of that past, and one head for all horizons."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from itertools import zip_longest
from typing import Any

import numpy as np

from epivane.core.errors import EpivaneError
from epivane.core.frequency import Frequency
from epivane.core.quantiles import MEDIAN
from epivane.forecasters.pretrained.features import Features, squash
from epivane.forecasters.pretrained.layout import Array

Weights = Mapping[str, Array]

INPUTS = "inputs"  # the array that holds `Features.blocks` as in training; the others are named `network/layer`


@cache
def load_networks(frequency: Frequency, blocks: tuple[str, ...]) -> tuple[Weights, ...]:
    """Inputs in another order would give forecasts that look sound and are wrong, so `blocks` must be the file's."""
    with (files(__package__) / f"{frequency}.npz").open("rb") as file, np.load(file) as stored:
        arrays = dict(stored)
    for trained, given in zip_longest(arrays.pop(INPUTS).tolist(), blocks):
        if trained != given:
            raise EpivaneError(f"The {frequency} weights expect the input {trained}, not {given}. Reinstall epivane.")
    found: dict[str, dict[str, np.ndarray]] = {}
    for name, array in arrays.items():
        network, layer = name.split("/")
        found.setdefault(network, {})[layer] = array.astype(np.float32)
    return tuple(found.values())


def outputs(weights: Weights, state: Array) -> Array:
    return _linear(weights, "out", state)


def hidden(xp: Any, weights: Weights, shown: Features) -> Array:
    """The last hidden layer: [series, horizon, width]."""
    context = _linear(weights, "context", shown.context)
    for block in _blocks(weights, "encoder"):
        context = context + _linear(weights, f"{block}.down", _linear(weights, f"{block}.up", context).clip(min=0))
    context = context / xp.sqrt((context * context).mean(axis=-1, keepdims=True) + 1e-4)
    state = _linear(weights, "target", shown.targets) + _linear(weights, "start", context)[:, None]
    state = state + _linear(weights, "analogue", _analogues(xp, weights, shown, context))
    for block in _blocks(weights, "head"):
        gate = 1 + _linear(weights, f"{block}.gate", context)[:, None]
        state = state + _linear(weights, f"{block}.down", _linear(weights, f"{block}.up", state).clip(min=0) * gate)
    return state


def quantiles(xp: Any, out: Array, shown: Features) -> Array:
    """[series, horizon, 23] of ln(1 + cases). The median blends plain forecasts; the others are steps from it."""
    count = shown.anchors.shape[-1]
    blend = xp.exp(out[..., :count] - xp.amax(out[..., :count], axis=-1, keepdims=True))
    median = (blend * shown.anchors).sum(axis=-1, keepdims=True) / blend.sum(axis=-1, keepdims=True)
    median = median + out[..., count : count + 1] / 2
    steps = xp.exp((out[..., count + 1 : count + 2] + out[..., count + 2 :] - 2).clip(-9, 3))
    below, above = xp.cumsum(steps[..., :MEDIAN], axis=-1), xp.cumsum(steps[..., MEDIAN:], axis=-1)
    scaled = xp.concatenate([median - xp.flip(below, (-1,)), median, median + above], axis=-1)
    return shown.centre[:, None, None] + shown.scale[:, None, None] * scaled


def _analogues(xp: Any, weights: Weights, shown: Features, context: Array) -> Array:
    """The mean, spread and weight of what followed the moments that each attention head finds like the origin."""
    keys = (_linear(weights, "moment", shown.moments) + _linear(weights, "query", context)[:, None]).clip(min=0)
    attention = xp.exp(_linear(weights, "likeness", keys).clip(-20, 15)).mT
    total = attention @ shown.followed + 1e-3
    mean = attention @ shown.outcomes / total
    variance = (attention @ (shown.outcomes * shown.outcomes) / total - mean * mean).clip(min=0)
    return xp.concatenate([squash(mean), xp.sqrt(variance + 0.01), xp.log(total) / 5], axis=1).mT


def _blocks(weights: Weights, stack: str) -> list[str]:
    return sorted(name.removesuffix(".up.w") for name in weights if name.startswith(stack) and name.endswith(".up.w"))


def _linear(weights: Weights, name: str, values: Array) -> Array:
    # Flattened, because numpy multiplies a stack of matrices one small matrix at a time.
    flat = values.reshape(-1, values.shape[-1]) @ weights[f"{name}.w"] + weights[f"{name}.b"]
    return flat.reshape(*values.shape[:-1], -1)
