"""A first estimate of each final value: the reports scaled up by the ladder, weighed against a prior.

The prior is a Kalman filter over the earlier periods, with a level, damped growth and the season.
"""

from dataclasses import dataclass

import numpy as np

from epivane.nowcasting.ladder import Ladder
from epivane.nowcasting.prior import seasonal_steps, volatility
from epivane.nowcasting.triangle import Array, Triangle

_NO_SHARE = 1e-4  # stands for a period without a report
_MOSTLY_IN = 0.6  # the share from which a period helps to learn the season
_PLACEHOLDER, _NEARLY_ALL = 30, 0.98  # a zero is no report if this many cases were due, unless nearly all should be in
_ALIKE = 1.5  # a period's links err together, so the share's variance is more than the sum of theirs
_MIN_DOUBT = 0.1  # of the log share, since delays drift
_SURPRISE = 4  # a squared error, in variances, beyond which one of the two estimates is doubted
_LEAP = 3  # a rise of the level in one period
_GROWTH_GAIN, _DAMPING = 0.25, 0.75  # a week or a month


@dataclass(frozen=True, eq=False)
class Estimate:
    """Each is [series, snapshot, lag]."""

    final: Array
    reported: Array
    variance: Array  # of the final value, by the model
    prior: Array
    prior_weight: Array
    share: Array
    growth: Array
    season: Array  # the step from the period before, in logs


def estimate(triangle: Triangle, ladder: Ladder) -> Estimate:
    lags, pace, (series, count, _) = triangle.lags, triangle.pace, triangle.values.shape
    history = triangle.latest.copy()
    recent = np.exp(ladder.log_share[:, -1, ::-1])
    history[:, -lags:] = np.where(recent > _MOSTLY_IN, history[:, -lags:] / recent, np.nan)
    steps = seasonal_steps(triangle, history)
    drift, noise = volatility(triangle, history, steps)
    damping, gain = _DAMPING ** (1 / pace.weekdays), _GROWTH_GAIN / pace.weekdays

    made = np.zeros((8, lags, series, count), np.float32)
    level, growth = np.zeros((2, series, count), np.float32)
    leapt = np.zeros_like(level, bool)
    doubt: Array = np.full_like(level, np.inf)  # the level's relative variance
    for lag in range(lags + pace.warm_up - 1, -1, -1):
        periods = slice(history.shape[1] - count - lag, history.shape[1] - lag)
        if lag < lags:
            reported, log_share = triangle.values[..., lag], ladder.log_share[..., lag]
            spread = _ALIKE * ladder.variance[..., lag] + np.square(_MIN_DOUBT * log_share)
        else:
            reported, log_share = triangle.latest[:, periods].astype(np.float32), np.zeros((1, 1), np.float32)
            spread = log_share
        new = np.isinf(doubt)
        level = np.maximum((level + 0.5) * np.exp(steps[:, periods] + growth) - 0.5, 0.02)
        share = np.exp(log_share)
        absent = np.isnan(reported) | ((reported == 0) & (level * share > _PLACEHOLDER) & (share < _NEARLY_ALL))
        reported, share = np.where(absent, 0, reported), np.where(absent, _NO_SHARE, np.maximum(share, _NO_SHARE))
        level = np.where(new, reported / np.maximum(share, 0.3), level)

        # The reports differ from the prior through a move of the level, the period's own noise, and the delay.
        size = np.maximum(level, reported) + 0.3
        error = np.where(absent, 0, reported / share - level)
        of_level, of_noise = np.minimum(doubt + drift, 4) * size**2, size + noise * size**2
        scaled = np.maximum(size, reported / share)
        of_delay = scaled * np.abs(1 - share) / share + spread * scaled**2
        of_delay = np.where(absent, 1e4 * (of_level + of_noise), of_delay)
        # Far too many reports point to an outbreak, and far too few to a backlog.
        surprise = np.maximum(error**2 / (of_level + of_noise + of_delay) / _SURPRISE, 1)
        of_level = np.where(error > 0, of_level * surprise, of_level)
        of_delay = np.where(error > 0, of_delay, of_delay * surprise)
        total = of_level + of_noise + of_delay
        weight = of_delay / total
        final = level + (1 - weight) * error
        final = np.where(share < 1, np.maximum(final, reported), final)
        if lag < lags:
            made[:, lag] = final, reported, weight * (total - of_delay), level, weight, share, growth, steps[:, periods]

        updated = level + of_level / total * error
        move = np.log((np.maximum(updated, 0) + 3) / (level + 3))
        # A leap may be one batch, one typo or one meal, so it is believed in full only if the next period bears it out.
        level, leapt = np.where(leapt, updated, np.minimum(updated, _LEAP * (level + 3))), move > np.log(_LEAP)
        doubt = np.maximum(of_level * (1 - of_level / total) / size**2, np.square(move) * leapt)
        doubt = np.where(new & absent, np.inf, doubt)
        growth = damping * (growth + gain * move.clip(-1, 1))
    return Estimate(*np.ascontiguousarray(made.transpose(0, 2, 3, 1)))
