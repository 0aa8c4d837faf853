"""A first estimate of each final value: the reports scaled up by the ladder, weighed against a prior.

The prior is a Kalman filter over the earlier periods, with a level, damped growth and the season.
"""

from dataclasses import dataclass

import numpy as np

from epivane.nowcasting.ladder import Ladder
from epivane.nowcasting.triangle import Array, Triangle

_NO_SHARE = 1e-4  # stands for a period without a report
_PLACEHOLDER = 30  # a zero where this many cases were due is no report
_SURPRISE = 4  # a squared error, in variances, beyond which one of the two estimates is doubted
_GROWTH_GAIN, _DAMPING = 0.25, 0.75  # a week or a month
_SEASON_SMOOTHING = np.array([1, 2, 3, 2, 1]) / 9
_CYCLES = 8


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
    history[:, -lags:] = np.where(recent > 0.6, history[:, -lags:] / recent, np.nan)
    steps, drift, noise = _season_and_volatility(triangle, history)
    damping, gain = _DAMPING ** (1 / pace.weekdays), _GROWTH_GAIN / pace.weekdays

    made = np.zeros((8, lags, series, count), np.float32)
    level, growth = np.zeros((2, series, count), np.float32)
    doubt: Array = np.full_like(level, np.inf)  # the level's relative variance
    for lag in range(lags + pace.warm_up - 1, -1, -1):
        periods = slice(history.shape[1] - count - lag, history.shape[1] - lag)
        if lag < lags:
            reported, log_share = triangle.values[..., lag], ladder.log_share[..., lag]
            spread = 1.5 * ladder.variance[..., lag] + np.square(0.1 * log_share)
        else:
            reported, log_share = triangle.latest[:, periods].astype(np.float32), np.zeros((1, 1), np.float32)
            spread = log_share
        new = np.isinf(doubt)
        level = np.maximum((level + 0.5) * np.exp(steps[:, periods] + growth) - 0.5, 0.02)
        share = np.exp(log_share)
        absent = np.isnan(reported) | ((reported == 0) & (level * share > _PLACEHOLDER) & (lag < lags))
        reported, share = np.where(absent, 0, reported), np.where(absent, _NO_SHARE, np.maximum(share, _NO_SHARE))
        level = np.where(new, reported / np.maximum(share, 0.3), level)
        size = np.maximum(level, reported) + 0.3
        error = np.where(absent, 0, reported / share - level)
        of_level, of_noise = np.minimum(doubt + drift, 4) * size**2, size + noise * size**2
        scaled = np.maximum(size, reported / share)
        of_delay = scaled * np.abs(1 - share) / share + spread * scaled**2
        of_delay = np.where(absent, 1e4 * (of_level + of_noise), of_delay)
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
        growth = damping * (growth + gain * np.log((np.maximum(updated, 0) + 3) / (level + 3)).clip(-1, 1))
        level, doubt = updated, np.where(new & absent, np.inf, of_level * (1 - of_level / total) / size**2)
    return Estimate(*np.ascontiguousarray(made.transpose(0, 2, 3, 1)))


def _season_and_volatility(triangle: Triangle, history: Array) -> tuple[Array, Array, Array]:
    """The log step into each period that the calendar explains, and the variances of the level and of the noise.

    The step is a family's ridge regression on the steps of earlier cycles, its own and its family's, and on holidays.
    """
    pace, length = triangle.pace, history.shape[1]
    counts = np.maximum(history, 0) + 1
    moves = np.diff(np.log(counts), prepend=np.nan)
    counting = 1 / counts + 1 / np.roll(counts, 1, axis=1)
    weights, moves = np.nan_to_num(1 / (counting + 0.05)), np.nan_to_num(moves).clip(-2.5, 2.5)
    sums = np.zeros((2, *moves.shape))
    for back in np.rint(pace.cycle * np.arange(1, _CYCLES + 1)).astype(int):
        sums[:, :, back:] += np.stack([weights * moves, weights])[:, :, : max(length - back, 0)]
    own, family = sums[0] / (sums[1] + 10), triangle.pool(sums[0]) / (triangle.pool(sums[1]) + 10)
    periods = triangle.last + np.arange(1 - length, 1)
    terms = [own, family, _smooth(own), _smooth(family)]
    for name in ("holiday", "year_end", "lunar_new_year", "length"):
        terms.append(np.broadcast_to(np.diff(triangle.effect(name, periods), prepend=0), moves.shape))
    design = np.stack(terms, axis=2)
    weighted = (design * weights[..., None]).transpose(0, 2, 1)
    slopes = np.linalg.solve(
        triangle.pool(weighted @ design) + 3 * np.eye(len(terms)), triangle.pool(weighted @ moves[..., None])
    )
    steps = (design @ slopes)[..., 0]

    # The variance of a change grows with its span by the level's variance, and starts from twice the noise's.
    logs, span = np.log(counts) - np.cumsum(steps, axis=1), max(pace.weekdays, 2)
    variances = []
    for lag in (1, 1 + span):
        counting = 1 / counts[:, lag:] + 1 / counts[:, :-lag]
        weights = np.nan_to_num(1 / (counting + 0.05)) * 0.5 ** (np.arange(length - lag)[::-1] / (6 * pace.memory))
        squares = np.nan_to_num(np.minimum(np.square(logs[:, lag:] - logs[:, :-lag]), 2) - counting)
        total, weight = (weights * squares).sum(axis=1), weights.sum(axis=1)
        pooled = (triangle.pool(total) + 0.3 * lag / pace.weekdays) / (triangle.pool(weight) + 10)
        variances.append((total + 100 * pooled) / (weight + 100))
    drift = np.maximum((variances[1] - variances[0]) / span, 0.002 / pace.weekdays)
    noise = np.maximum((variances[0] - drift) / 2, 0.001)
    return steps.astype(np.float32), drift[:, None].astype(np.float32), noise[:, None].astype(np.float32)


def _smooth(values: Array) -> Array:
    padded = np.pad(values, ((0, 0), (2, 2)))
    return np.lib.stride_tricks.sliding_window_view(padded, len(_SEASON_SMOOTHING), axis=1) @ _SEASON_SMOOTHING
