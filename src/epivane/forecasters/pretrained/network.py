"""The network: an encoder of the past, attention over like moments of that past, and one head for all horizons."""

from collections.abc import Mapping
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from epivane.core.errors import EpivaneError
from epivane.core.frequency import Frequency
from epivane.core.quantiles import MEDIAN
from epivane.forecasters.pretrained.features import Features, squash
from epivane.forecasters.pretrained.layout import Array
from epivane.forecasters.pretrained.pools import times

Weights = Mapping[str, Array]

INPUTS = "inputs"  # the array that holds `Features.blocks` as in training; the others are named `network/layer`


@cache
def load_networks(frequency: Frequency, blocks: tuple[str, ...]) -> tuple[Weights, ...]:
    paths = sorted(Path(__file__).parent.glob(f"{frequency}*.npz"))
    return tuple(network for path in paths for network in _read_networks(path, blocks))


def _read_networks(path: Path, blocks: tuple[str, ...]) -> list[Weights]:
    """Inputs in another order would give forecasts that look sound and are wrong, so `blocks` must be the file's."""
    with np.load(path) as stored:
        arrays = dict(stored)
    for trained, given in zip_longest(arrays.pop(INPUTS).tolist(), blocks):
        if trained != given:
            raise EpivaneError(f"The {path.stem} weights expect the input {trained}, not {given}. Reinstall epivane.")
    found: dict[str, dict[str, np.ndarray]] = {}
    for name, array in arrays.items():
        network, layer = name.split("/")
        found.setdefault(network, {})[layer] = array.astype(np.float32)
    return list(found.values())


def hidden(xp: Any, weights: Weights, shown: Features) -> Array:
    """The last hidden layer: [series, horizon, width]."""
    context = _linear(weights, "context", shown.context)
    for block in _blocks(weights, "encoder"):
        context = context + _linear(weights, f"{block}.down", _relu(xp, _linear(weights, f"{block}.up", context)))
    context = context / xp.sqrt((context * context).mean(axis=-1, keepdims=True) + 1e-4)
    state = _linear(weights, "target", shown.targets) + _linear(weights, "start", context)[:, None]
    state = state + _linear(weights, "analogue", _analogues(xp, weights, shown, context))
    for block in _blocks(weights, "head"):
        gate = 1 + _linear(weights, f"{block}.gate", context)[:, None]
        state = state + _linear(weights, f"{block}.down", _relu(xp, _linear(weights, f"{block}.up", state)) * gate)
    return state


def quantiles(xp: Any, weights: Weights, state: Array, shown: Features) -> Array:
    """[series, horizon, 23] of ln(1 + cases). The median blends plain forecasts; the others are steps from it."""
    out, count = _linear(weights, "out", state), shown.anchors.shape[-1]
    blend = xp.exp(out[..., :count] - xp.amax(out[..., :count], axis=-1, keepdims=True))
    median = (blend * shown.anchors).sum(axis=-1, keepdims=True) / blend.sum(axis=-1, keepdims=True)
    steps = xp.exp((out[..., count + 1 : count + 2] + out[..., count + 2 :] - 2).clip(-9, 3))
    below, above = xp.cumsum(steps[..., :MEDIAN], axis=-1), xp.cumsum(steps[..., MEDIAN:], axis=-1)
    # The correction shrinks with the spread, so that a regular series gets its plain forecast exactly.
    median = median + out[..., count : count + 1] * (below[..., 5:6] + above[..., 5:6] + 0.02).clip(max=2) * 0.7
    scaled = xp.concatenate([median - xp.flip(below, (-1,)), median, median + above], axis=-1)
    return shown.centre[:, None, None] + shown.scale[:, None, None] * scaled


def _analogues(xp: Any, weights: Weights, shown: Features, context: Array) -> Array:
    """The mean, spread and weight of what followed the moments that each attention head finds like the origin."""
    keys = _relu(xp, times(shown.moments, weights["moment.w"]) + _linear(weights, "query", context)[:, None])
    attention = xp.exp(_linear(weights, "likeness", keys).clip(-20, 15)).mT
    total = attention @ shown.followed + 1e-3
    mean = attention @ shown.outcomes / total
    variance = (attention @ (shown.outcomes * shown.outcomes) / total - mean * mean).clip(min=0)
    return xp.concatenate([squash(mean), xp.sqrt(variance + 0.01), xp.log(total) / 5], axis=1).mT


def _relu(xp: Any, values: Array) -> Array:
    return np.maximum(values, 0, out=values) if xp is np else values.relu_()


def _blocks(weights: Weights, stack: str) -> list[str]:
    return sorted(name.removesuffix(".up.w") for name in weights if name.startswith(stack) and name.endswith(".up.w"))


def _linear(weights: Weights, name: str, values: Array) -> Array:
    return times(values, weights[f"{name}.w"]) + weights[f"{name}.b"]
