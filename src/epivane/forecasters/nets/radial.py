"""Growing a radial-basis network by orthogonal least squares, as MATLAB's `newrb` does."""

import numpy as np

from epivane.core.arrays import Floats, Ints
from epivane.forecasters.nets.recipe import Recipe

MAX_CANDIDATES = 400  # keeps time and memory in proportion to a long series
_PENALTIES = np.logspace(-6, 2, 25)


def grow(
    recipe: Recipe, x: Floats, y: Floats, training: Ints, validation: Ints, offered: Ints
) -> tuple[Floats, Floats]:
    """The weights of a network whose centres are among the rows `offered`, and its MSE by number of units."""
    sharpness = np.log(2) / recipe.spread**2
    squares = (x**2).sum(axis=1)
    activations = np.exp(-sharpness * np.maximum(squares[:, None] + squares[offered] - 2 * x @ x[offered].T, 0.0))
    order = _choose_centres(activations[training], y[training], recipe.hidden or len(offered))
    solve = _ridge if recipe.ridge else _least_squares
    layers, curve = [], []
    for units in range(len(order) + 1):
        columns = activations[:, order[:units]]
        layers.append(solve(columns[training], y[training]))
        misses = (columns @ layers[-1][:-1] + layers[-1][-1] - y) ** 2
        curve.append([misses[training].mean(), misses[validation].mean() if len(validation) else np.nan])
        if curve[-1][0] <= recipe.goal:
            break
    losses = np.array(curve)
    units = len(layers) - 1 if recipe.hidden else int(np.argmin(losses[:, 1]))
    return np.concatenate([x[offered[order[:units]]].ravel(), layers[units], [sharpness]]), losses


def units_of(w: Floats, inputs: int) -> int:
    return (len(w) - 2) // (inputs + 1)


def pad_weights(w: Floats, inputs: int, units: int) -> Floats:
    """The same network with idle units added, so that all restarts have one shape."""
    grown = units_of(w, inputs)
    return np.insert(w, [grown * inputs] * (units - grown) * inputs + [len(w) - 2] * (units - grown), 0.0)


def _choose_centres(activations: Floats, y: Floats, most: int) -> Ints:
    """Each in turn is the column that explains most of what those before it left."""
    columns, chosen = activations.copy(), list[int]()
    negligible = 1e-16 * (columns**2).sum(axis=0)
    for _ in range(most):
        lengths = np.einsum("rc,rc->c", columns, columns)
        fresh = np.flatnonzero(lengths > negligible)
        if not len(fresh):
            break
        chosen.append(int(fresh[np.argmax((y @ columns)[fresh] ** 2 / lengths[fresh])]))
        taken = columns[:, chosen[-1]] / np.sqrt(lengths[chosen[-1]])
        columns -= np.outer(taken, taken @ columns)
    return np.array(chosen, dtype=np.int64)


def _least_squares(columns: Floats, y: Floats) -> Floats:
    return np.linalg.lstsq(np.column_stack([columns, np.ones(len(y))]), y)[0]


def _ridge(columns: Floats, y: Floats) -> Floats:
    """Least squares with the penalty that generalised cross-validation prefers; the bias goes free."""
    centre, level = columns.sum(axis=0) / len(y), y.sum() / len(y)
    centred, target = columns - centre, y - level
    powers, axes = np.linalg.eigh(centred.T @ centred)
    reach = axes.T @ (target @ centred)
    ridges = np.maximum(powers, 0.0) + _PENALTIES[:, None]
    left = target @ target - (reach**2 * (2 - powers / ridges) / ridges).sum(axis=1)
    freedom = len(y) - 1 - 2 * (powers / ridges).sum(axis=1)
    weights = axes @ (reach / ridges[np.argmin(left / np.maximum(freedom, 1e-9) ** 2)])
    return np.append(weights, level - centre @ weights)
