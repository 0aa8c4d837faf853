"""The endemic-epidemic recursion for counts, and its negative-binomial fit.

A period's mean is its season times a mixture of three levels: a fixed endemic one, and two weighted averages of past
counts, one with a short memory and one with a long. The first four parameters lie in (-1, 1) and stand for the
mixture and the memories; then come the endemic level's logarithm and the coefficients of the season's waves.
"""

import math

from epivane.core.arrays import Floats, Ints
from epivane.kernels.jit import helper, kernel
from epivane.kernels.lanes import WIDTH, LaneArray, Lanes, allocate_lanes, lane, load, splat, store
from epivane.kernels.least_squares import minimise, nudge

EPIDEMIC, RECENT, SHORT, LONG, ENDEMIC, FIRST_WAVE = range(6)
ROUNDS, TOLERANCE = 3, 1e-5
MIN_SIZE, MAX_SIZE = 0.05, 1000.0

# The counts and the waves [time, 1 + waves], with an empty row for each parameter after them; each parameter's prior
# mean and deviation [parameter, 2]; and the level before the first period, then the negative binomial's size.
Problem = tuple[Floats, Floats, Floats]


@helper
def weights(points: LaneArray) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The shares of the short and the long memory in the mean, and how much of itself each keeps a period."""
    epidemic = 0.5 + 0.5 * load(points, EPIDEMIC)
    short = epidemic * (0.5 + 0.5 * load(points, RECENT))
    return short, epidemic - short, 0.4 + 0.4 * load(points, SHORT), 0.9 + 0.095 * load(points, LONG)


@helper
def _exp(lanes: Lanes) -> Lanes:
    """To first order about lane 0, from which the others differ by a nudge."""
    return math.exp(lane(lanes, 0)) * (1.0 + (lanes - lane(lanes, 0)))


@kernel
def run_means(data: Floats, first_level: float, points: LaneArray) -> tuple[LaneArray, LaneArray]:
    """Each period's mean; and the memories at the end, each as cases, then the sum of seasons that they fell in."""
    short_share, long_share, short_keeps, long_keeps = weights(points)
    endemic = (1.0 - short_share - long_share) * _exp(load(points, ENDEMIC))
    short_seasons, long_seasons = splat(1.0), splat(3.0)
    short_cases, long_cases = first_level * short_seasons, first_level * long_seasons
    means, memories = allocate_lanes(len(data)), allocate_lanes(4)
    for t in range(len(data)):
        log_season = splat(0.0)
        for wave in range(data.shape[1] - 1):
            log_season = log_season + load(points, FIRST_WAVE + wave) * data[t, wave + 1]
        season = _exp(log_season)
        mean = season * (endemic + short_share * short_cases / short_seasons + long_share * long_cases / long_seasons)
        store(means, t, mean)
        # The trace of a case keeps a long run of zeros from decaying into the slow, denormal numbers.
        cases = mean if math.isnan(data[t, 0]) else splat(data[t, 0] + 1e-12)
        short_cases, short_seasons = short_keeps * short_cases + cases, short_keeps * short_seasons + season
        long_cases, long_seasons = long_keeps * long_cases + cases, long_keeps * long_seasons + season
    store(memories, 0, short_cases)
    store(memories, 1, short_seasons)
    store(memories, 2, long_cases)
    store(memories, 3, long_seasons)
    return means, memories


@helper
def _residuals(problem: Problem, form: Ints, points: LaneArray) -> tuple[LaneArray]:
    """Deviance residuals, then the priors': their squares sum to minus twice the log-posterior, up to a constant."""
    data, priors, settings = problem
    residuals, size = run_means(data, settings[0], points)[0], settings[1]
    for t in range(len(data)):
        cases, means = data[t, 0], load(residuals, t)
        mean = lane(means, 0)
        deviance = -(cases + size) * math.log1p((cases - mean) / (mean + size))
        deviance += cases * math.log(cases / mean) if cases > 0.0 else 0.0
        root, variance = math.copysign(math.sqrt(2.0 * abs(deviance)), cases - mean), mean + mean * mean / size
        slope = (mean - cases) / (variance * root) if abs(root) > 1e-3 else -1.0 / math.sqrt(variance)
        store(residuals, t, splat(0.0) if math.isnan(cases) else root + slope * (means - mean))
    for i in range(len(priors)):
        store(residuals, len(data) - len(priors) + i, (load(points, i) - priors[i, 0]) / priors[i, 1])
    return (residuals,)


@helper
def _loglik(data: Floats, means: LaneArray, size: float) -> float:
    loglik, log_gamma = 0.0, math.lgamma(size)
    for t in range(len(data)):
        cases, mean = data[t, 0], means[t * WIDTH]
        if cases > 0.0:
            loglik += math.lgamma(cases + size) - log_gamma - math.lgamma(cases + 1.0)
            loglik -= cases * math.log1p(size / mean)
        if cases >= 0.0:
            loglik -= size * math.log1p(mean / size)
    return loglik


@kernel
def fit(problem: Problem, parameters: Floats, free: Ints) -> float:
    """Fit the parameters and the size by turns, in place, and return the log-likelihood."""
    data, _, settings = problem
    loglik = 0.0
    for _ in range(ROUNDS):
        minimise(_residuals, problem, free, parameters, free, len(free), ENDEMIC, TOLERANCE)
        means = run_means(data, settings[0], nudge(parameters, free, 0, 0))[0]
        loglik, stride = _loglik(data, means, settings[1]), 3.0
        while stride > 1.02:  # try the size this factor up and down
            for size in (settings[1] * stride, settings[1] / stride):
                tried = _loglik(data, means, size) if MIN_SIZE <= size <= MAX_SIZE else -math.inf
                if tried > loglik:
                    loglik, settings[1] = tried, size
                    break
            stride = stride**0.6
    return loglik
