"""One-step predictions and the exact likelihood of a regression with seasonal ARIMA errors: the Kalman filter.

The filter needs only the first column of the state's covariance. That matrix's change from one period to the next
is a sum of a few weighted vectors: one from the stationary start, and one from each edge of a gap. Carrying those
(Chandrasekhar's recursions) makes a step linear in the state's size. With many gaps the matrix itself is cheaper.
"""

import math

from epivane.core.arrays import Floats, Ints
from epivane.kernels.arma_polynomials import AR, MA, SEASONAL_AR, SEASONAL_MA, expand, state_covariance
from epivane.kernels.jit import helper, kernel
from epivane.kernels.lanes import WIDTH, LaneArray, Lanes, allocate_lanes, lane, load, splat, store, total
from epivane.kernels.least_squares import gaussian_residuals

NEGLIGIBLE = 1e-15  # a change in the state's covariance, in units of the innovation variance

# The series and its regressors [time, 1 + regressors], the differencing polynomial, the season's length,
# and whether the likelihood is exact (else conditional on a zero start).
Problem = tuple[Floats, Floats, int, bool]


@helper
def _first_matrix(column: LaneArray, change: LaneArray, at: int, ma: LaneArray, size: int, exact: bool) -> LaneArray:
    """The upper triangle of the state's first covariance, with a spare row and column of zeros."""
    matrix, precision = allocate_lanes((size + 1) * (size + 1)), 1.0 / load(column, 0)
    for up in range(size):
        i = size - 1 - up
        for j in range(i, size):
            entry = load(ma, i) * load(ma, j)
            if exact:
                carried = load(change, at + i) * load(change, at + j) - load(column, i + 1) * load(column, j + 1)
                entry = entry + load(matrix, (i + 1) * (size + 1) + j + 1) + carried * precision
            store(matrix, i * (size + 1) + j, entry)
    return matrix


@helper
def _step_matrix(
    matrix: LaneArray,
    column: LaneArray,
    gain: LaneArray,
    transition: LaneArray,
    ma: LaneArray,
    size: int,
    observed: bool,
) -> Lanes:
    """Move the covariance, its first column and the gain on a period, and return the new variance."""
    precision = 1.0 / load(column, 0)
    for i in range(size):
        shock, learnt = load(ma, i), load(column, i + 1) * precision
        missed = splat(0.0) if observed else load(gain, i) * precision
        for j in range(i, size):
            entry = load(matrix, (i + 1) * (size + 1) + j + 1) + shock * load(ma, j) - learnt * load(column, j + 1)
            store(matrix, i * (size + 1) + j, entry + missed * load(gain, j))
    for i in range(size):
        store(column, i, load(matrix, i))
        store(gain, i, load(matrix, i + 1) - load(transition, i + 1) * load(matrix, 0))
    return load(matrix, 0)


@helper
def _has_died(changes: LaneArray, at: int, size: int) -> bool:
    norm = splat(0.0)
    for i in range(size):
        norm = norm + load(changes, at + i) * load(changes, at + i)
    return abs(total(norm * load(changes, at + size + 1))) < NEGLIGIBLE


@kernel
def run_filter(problem: Problem, orders: Ints, points: LaneArray) -> tuple[LaneArray, LaneArray, LaneArray]:
    """Each period's scaled residual, its prediction from earlier values, and its variance over the innovations'."""
    data, differencing, season, exact = problem
    periods, regressors = data.shape[0], data.shape[1] - 1
    ar_degree = orders[AR] + season * orders[SEASONAL_AR]
    ma_degree = orders[MA] + season * orders[SEASONAL_MA]
    size = ar_degree + len(differencing) - 1
    size = size if size > ma_degree else ma_degree + 1
    ar, ma = expand(points, orders, AR, season, size + 2), expand(points, orders, MA, season, size + 2)
    covariance = state_covariance(ar, ma, size) if exact else expand(points, orders, MA, season, size + 2)
    transition = allocate_lanes(size + 1)
    for j in range(len(differencing)):
        for i in range(ar_degree + 1):
            store(transition, i + j, load(transition, i + j) + differencing[j] * load(ar, i))

    # Vectors of positive weight are stacked downwards from the middle and so applied first, which keeps the
    # variance positive. Each vector ends in a zero, then its weight.
    gaps = 0
    for t in range(periods):
        gaps += math.isnan(data[t, 0]) and (t == 0 or not math.isnan(data[t - 1, 0]))
    stride, whole_matrix = size + 2, 3 * gaps > size + 3
    gaps = 0 if whole_matrix else gaps
    changes = allocate_lanes((2 * gaps + 1) * stride)
    first, end = gaps * stride, (gaps + exact) * stride
    state, gain, variance = allocate_lanes(size + 1), allocate_lanes(size), load(covariance, 0)
    for i in range(size):
        store(gain, i, load(covariance, i + 1) - load(transition, i + 1) * variance)
        store(changes, first + i, load(covariance, i + 1) - load(ar, i + 1) * variance)
    store(changes, first + size + 1, -1.0 / variance)
    matrix = _first_matrix(covariance, changes, first, ma, size * whole_matrix, exact)

    predictions, variances = allocate_lanes(periods), allocate_lanes(periods)
    first_coefficient = len(points) // WIDTH - regressors
    was_observed = True
    for t in range(periods):
        observed = not math.isnan(data[t, 0])
        mean, expected = splat(0.0), load(state, 0)
        for j in range(regressors):
            mean = mean + load(points, first_coefficient + j) * data[t, j + 1]
        if t < len(differencing) - 1:  # these values only start the differences off
            jump = data[t, 0] - mean - expected
            for i in range(size):
                moved = load(state, i + 1) - load(transition, i + 1) * (expected + jump)
                store(state, i, moved + load(ar, i + 1) * jump)
            continue
        store(predictions, t, mean + expected)
        store(variances, t, variance)
        precision = 1.0 / variance
        surprise = (data[t, 0] - mean - expected) * precision if observed else splat(0.0)
        for i in range(size):
            store(state, i, load(state, i + 1) - load(transition, i + 1) * expected + load(gain, i) * surprise)

        if whole_matrix:
            variance = _step_matrix(matrix, covariance, gain, transition, ma, size, observed)
            continue
        if observed != was_observed:
            was_observed = observed
            first, end = (first, end + stride) if observed else (first - stride, end)
            new = end - stride if observed else first
            for i in range(size):
                store(changes, new + i, load(gain, i))
            store(changes, new + size + 1, precision * (-1.0 if observed else 1.0))

        at = first - stride
        while at + stride < end:
            at += stride
            weight, head = load(changes, at + size + 1), load(changes, at)
            if lane(weight, 0) == 0.0:
                continue
            pull, correction = weight * head, head * precision if observed else splat(0.0)
            for i in range(size):
                moved, before = load(changes, at + i + 1) - load(transition, i + 1) * head, load(gain, i)
                store(gain, i, before + pull * moved)
                store(changes, at + i, moved - correction * before)
            before, variance = variance, variance + pull * head
            precision = 1.0 / variance
            store(changes, at + size + 1, weight * before * precision if observed else weight)
            if t % 16 == 15 and _has_died(changes, at, size):
                store(changes, at + size + 1, splat(0.0))
    return gaussian_residuals(data, len(differencing) - 1, predictions, variances), predictions, variances
