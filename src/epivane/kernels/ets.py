"""Additive exponential smoothing in error-correction form (Hyndman and others, 2008).

The first four parameters lie in (-1, 1) and stand for alpha, beta, gamma and phi. Then come the first level, the first
slope, and the coefficients of the first season's waves.
"""

import math

from epivane.core.arrays import Floats, Ints
from epivane.kernels.jit import helper, kernel
from epivane.kernels.lanes import LaneArray, Lanes, allocate_lanes, load, splat, store
from epivane.kernels.least_squares import gaussian_residuals, minimise

ALPHA, BETA, GAMMA, PHI, LEVEL, SLOPE, FIRST_WAVE = range(7)
TREND, DAMPED, SEASONAL, SLOTS, MIN_GAMMA = range(5)  # a form: three switches, the times of year, and a percentage
TOLERANCE = 1e-5

# The series and the waves [time, 1 + waves], and each period's time of year.
Problem = tuple[Floats, Ints]


@helper
def smoothing(form: Ints, points: LaneArray) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Alpha, beta, gamma and phi, in their usual region: beta < alpha, gamma < 1 - alpha, phi from 0.8 to 0.98."""
    least = form[MIN_GAMMA] / 100 if form[SEASONAL] else 0.0
    alpha = (1.0 - least) * (0.5 + 0.5 * load(points, ALPHA))
    beta = alpha * (0.5 + 0.5 * load(points, BETA)) if form[TREND] else splat(0.0)
    gamma = least + (1.0 - least - alpha) * (0.5 + 0.5 * load(points, GAMMA)) if form[SEASONAL] else splat(0.0)
    return alpha, beta, gamma, 0.89 + 0.09 * load(points, PHI) if form[DAMPED] else splat(1.0)


@kernel
def smooth(problem: Problem, form: Ints, points: LaneArray) -> tuple[LaneArray, LaneArray, LaneArray]:
    """Scaled residuals, one-step predictions, and their variances over the innovations'.

    A gap adds to the `doubt` about the level, as in a Kalman filter, so the values after it count for more.
    """
    data, slots = problem
    alpha, beta, gamma, phi = smoothing(form, points)
    level, slope, doubt = load(points, LEVEL), load(points, SLOPE), splat(0.0)
    predictions, variances, season = allocate_lanes(len(data)), allocate_lanes(len(data)), allocate_lanes(form[SLOTS])
    for t in range(len(data)):
        slope = phi * slope
        level = level + slope
        seasonal = load(season, slots[t])
        for wave in range(form[SEASONAL] * (data.shape[1] - 1)):
            seasonal = seasonal + load(points, FIRST_WAVE + wave) * data[t, wave + 1]
        store(predictions, t, level + seasonal)
        store(variances, t, 1.0 + doubt)
        if math.isnan(data[t, 0]):
            doubt = doubt + alpha * alpha
            continue
        precision = 1.0 / (1.0 + doubt)
        surprise = (data[t, 0] - seasonal - level) * precision
        level, slope = level + (alpha + doubt) * surprise, slope + beta * surprise
        store(season, slots[t], load(season, slots[t]) + gamma * surprise)
        # Adding and taking away 1 rounds a vanishing doubt to zero, before it gets small enough to be slow.
        doubt = (1.0 + doubt * precision * (1.0 - alpha) * (1.0 - alpha)) - 1.0
    return gaussian_residuals(data, 0, predictions, variances), predictions, variances


@kernel
def fit(problem: Problem, form: Ints, parameters: Floats, free: Ints) -> float:
    """Move the `free` parameters to the greatest likelihood, and return the scaled sum of squares."""
    return minimise(smooth, problem, form, parameters, free, len(free), LEVEL, TOLERANCE)
