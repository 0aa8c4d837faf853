"""Levenberg-Marquardt for models whose residuals are computed in lanes."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from epivane.core.arrays import Floats, Ints
from epivane.kernels.jit import helper, kernel
from epivane.kernels.lanes import WIDTH, LaneArray, allocate_lanes, lane, load, splat, sqrt, store
from epivane.kernels.linalg import cholesky, cholesky_solve

NUDGE = 1e-7
BOUND = 0.9999
MIN_SQUARES = 1e-12  # keeps a perfect fit's likelihood finite
MAX_STEPS = 200
COLUMNS = WIDTH - 1  # of the Jacobian, from one pass


@helper
def gaussian_residuals(data: Floats, first: int, predictions: LaneArray, variances: LaneArray) -> LaneArray:
    """Standardised errors from row `first` on, scaled by the determinant so that least squares is maximum likelihood.

    The values are the first column of `data`.
    """
    residuals, log_scale, product, observed = allocate_lanes(len(data)), allocate_lanes(1), splat(1.0), 0
    for t in range(len(data)):
        if t >= first and not math.isnan(data[t, 0]):
            deviation = sqrt(load(variances, t))
            store(residuals, t, (data[t, 0] - load(predictions, t)) / deviation)
            product = product * deviation
            observed += 1
        if lane(product, 0) > 1e100 or t == len(data) - 1:  # logs are dear, so take one only before overflow
            for index in range(WIDTH):
                log_scale[index] += math.log(lane(product, index))
            product = splat(1.0)
    for index in range(WIDTH):
        log_scale[index] = math.exp(log_scale[index] / observed)
    for t in range(len(data)):
        store(residuals, t, load(residuals, t) * load(log_scale, 0))
    return residuals


@helper
def nudge(parameters: Floats, free: Ints, first: int, count: int) -> LaneArray:
    """The parameters in every lane, with `free[first]` nudged in lane 1, and so on up to `free[count - 1]`."""
    points = allocate_lanes(len(parameters))
    for i in range(len(parameters)):
        store(points, i, splat(parameters[i]))
    for column in range(COLUMNS):
        if first + column < count:
            points[free[first + column] * WIDTH + column + 1] += NUDGE
    return points


@helper
def _add_columns(residuals: LaneArray, jacobian: LaneArray, block: int, curvature: Floats, slope: Floats) -> None:
    """Keep one pass's columns of the Jacobian J, and fill their rows of J'J (lower triangle) and J'r."""
    periods = len(residuals) // WIDTH
    for t in range(periods):
        row = block * periods + t
        store(jacobian, row, (load(residuals, t) - residuals[t * WIDTH]) * (1.0 / NUDGE))
    for other in range(block + 1):
        products = allocate_lanes(WIDTH)
        for t in range(periods):
            columns = load(jacobian, block * periods + t)
            store(products, 0, load(products, 0) + columns * residuals[t * WIDTH])
            for j in range(1, WIDTH):
                store(products, j, load(products, j) + columns * jacobian[(other * periods + t) * WIDTH + j])
        for i in range(COLUMNS):
            slope[block * COLUMNS + i] = products[i + 1]
            for j in range(COLUMNS):
                curvature[block * COLUMNS + i, other * COLUMNS + j] = products[(j + 1) * WIDTH + i + 1]


@helper
def _propose(
    parameters: Floats,
    trial: Floats,
    free: Ints,
    count: int,
    bounded: int,
    curvature: Floats,
    slope: Floats,
    damping: float,
) -> float:
    """Put the damped Gauss-Newton step's end in `trial`, and return the fall in the squares that it promises."""
    factor, step = np.empty((count, count)), np.empty(count)
    for i in range(count):
        for j in range(i):
            factor[i, j] = curvature[i, j]
        factor[i, i], step[i] = curvature[i, i] * (1.0 + damping) + 1e-6, -slope[i]
        if free[i] < bounded:
            # Stiffen a parameter that heads for its bound, so that alone it would stop there (Coleman and Li, 1996).
            room = BOUND - (parameters[free[i]] if slope[i] < 0.0 else -parameters[free[i]])
            factor[i, i] += abs(slope[i]) / (room + 1e-12)
    if not cholesky(factor, count):
        return 0.0
    cholesky_solve(factor, step, count)
    promise = 0.0
    for i in range(count):
        promise -= step[i] * slope[i]
        moved = parameters[free[i]] + step[i]
        if free[i] < bounded and abs(moved) > BOUND:
            moved = 0.2 * parameters[free[i]] + 0.8 * math.copysign(BOUND, moved)
        trial[free[i]] = moved
    return promise


# Inlined, since a caller that passes a kernel to a separate function cannot be cached.
@kernel(inline="always")
def minimise(
    run_model: Callable[[Any, Ints, LaneArray], tuple[LaneArray, ...]],
    problem: Any,
    form: Ints,
    parameters: Floats,
    free: Ints,
    count: int,
    bounded: int,
    tolerance: float,
) -> float:
    """Move the first `count` parameters named in `free` to a least sum of squares, and return that sum.

    Parameters before index `bounded` stay in (-1, 1). It stops when a step promises less than the share `tolerance`.
    `run_model` gives the residuals first, one for each row of `problem[0]`.
    """
    periods, blocks = len(problem[0]), (count + COLUMNS - 1) // COLUMNS + (count == 0)
    jacobian, trial = allocate_lanes(blocks * periods), np.empty(len(parameters))
    curvature, slope = np.empty((blocks * COLUMNS, blocks * COLUMNS)), np.empty(blocks * COLUMNS)
    for i in range(len(parameters)):
        trial[i] = parameters[i]
    least, damping, promise = math.inf, 0.01, math.inf
    for _ in range(MAX_STEPS):
        squares = 0.0
        for block in range(blocks):
            residuals = run_model(problem, form, nudge(trial, free, block * COLUMNS, count))[0]
            squares = 0.0
            for t in range(periods):
                squares += residuals[t * WIDTH] * residuals[t * WIDTH]
            if not squares < least:
                break
            _add_columns(residuals, jacobian, block, curvature, slope)
        if squares < least:
            damping *= 2.0 if least - squares < 0.25 * promise else 0.3
            least = squares
            for i in range(len(parameters)):
                parameters[i] = trial[i]
        elif least == math.inf:
            break
        else:
            damping = 4.0 * damping + 0.01
        promise = _propose(parameters, trial, free, count, bounded, curvature, slope, damping)
        if not promise > tolerance * least:
            break
    return least
