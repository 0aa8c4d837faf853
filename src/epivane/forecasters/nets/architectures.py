"""The kernels that a recipe names, and each architecture's starting weights."""

from collections.abc import Callable
from importlib import import_module
from types import ModuleType

import numpy as np

from epivane.core.arrays import Floats, Ints
from epivane.forecasters.nets.recipe import Recipe

_TRAINERS = {"lm": "levenberg", "br": "bayesian", "gdx": "gdx", "rp": "rprop", "adam": "adam"}


def load_kernels(recipe: Recipe) -> ModuleType:
    """Loaded on demand, since importing a kernel compiles it."""
    return import_module(f"epivane.kernels.nets.{recipe.architecture}")


def load_trainer(recipe: Recipe) -> Callable[..., int]:
    module = "marquardt" if recipe.trainer in ("lm", "br") else "descent"
    return getattr(import_module(f"epivane.kernels.nets.{module}"), _TRAINERS[recipe.trainer])


def shape_of(recipe: Recipe, inputs: int, hidden: int) -> Ints:
    gain = 2 if recipe.activation == "tanh" else 1
    return np.array([inputs, hidden, gain, recipe.lags], dtype=np.int64)


def starting_weights(recipe: Recipe, inputs: int, rng: np.random.Generator) -> Floats:
    if recipe.architecture == "lstm":
        return _keras_lstm(inputs - recipe.lags + 1, recipe.hidden, rng)
    context = recipe.hidden if recipe.architecture == "elman" else 0
    return _nguyen_widrow(inputs + context, recipe.hidden, rng) * recipe.start_scale


def _nguyen_widrow(inputs: int, hidden: int, rng: np.random.Generator) -> Floats:
    """Units that point in random directions, with their active regions spaced evenly over [-1, 1]."""
    length = 0.7 * hidden ** (1 / inputs)
    directions = rng.uniform(-1, 1, (hidden, inputs))
    directions *= length / np.linalg.norm(directions, axis=1, keepdims=True)
    biases = length * np.linspace(-1, 1, hidden) * np.sign(directions[:, 0]) * (hidden > 1)
    return np.concatenate([np.column_stack([directions, biases]).ravel(), rng.uniform(-1, 1, hidden + 1)])


def _keras_lstm(features: int, hidden: int, rng: np.random.Generator) -> Floats:
    """Glorot-uniform weights on the inputs, orthogonal ones on the state, and a forget bias of 1."""
    limit, output_limit = np.sqrt(6 / (features + 4 * hidden)), np.sqrt(6 / (hidden + 1))
    orthogonal, triangle = np.linalg.qr(rng.standard_normal((4 * hidden, hidden)))
    gates = [
        rng.uniform(-limit, limit, (4 * hidden, features)),
        orthogonal * np.sign(np.diag(triangle)),
        np.tile([0.0, 1.0, 0.0, 0.0], hidden),
    ]
    return np.concatenate([np.column_stack(gates).ravel(), rng.uniform(-output_limit, output_limit, hidden), [0.0]])
