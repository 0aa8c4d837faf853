"""The growth at the end of many series at once: a local linear trend on logs, by the Kalman filter.

How noisy a series is, and how fast its growth changes, are not known. So the filter first runs for a grid of both,
which are averaged by how well each has predicted the series. The best filter on average still lags at a turning point,
and its range is then wrong. So the estimate comes from a quicker one, whose error is mostly noise of known size.
"""

from typing import NamedTuple

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.frequency import WEEKLY, Frequency

# Standard deviations on logs: of a value, beyond a count's own noise, and of the change in growth from week to week.
_NOISES = np.array([0.003, 0.015, 0.04, 0.08, 0.14, 0.22, 0.35, 0.6])
_BENDS = 0.003 * 2.3 ** np.arange(8)
_BEND_PRIOR = np.array([1, 1, 1, 1, 1, 0.7, 0.4, 0.2])
_MEMORY = 0.97  # what is left after a period of the evidence for one setting
# These three were chosen so that ranges hold for steady growth and at turning points alike (benchmarks/trend.py).
_QUICKER = 1.7  # times the bend
_LEAST_BEND = 0.22  # times the noise, so that the estimate rests on about the last six weeks or periods at most
_LAG_COUNTED = 0.55  # the share of the variance from lagging that enters the range

_MOST_BEND = 3.0  # times the noise, so that a few odd days, as after a holiday, are no trend
_LATELY = 3  # periods, or a week of days, whose noise that is
_SHARED_DOUBT = 0.3  # the correlation of the errors of nowcasts, which tend to be too high or too low together
_FIRST_GROWTH = 1.0  # the standard deviation of weekly growth, before any value is seen
_UNKNOWN = 1e4  # the variance of a level that has not been seen
_BORROWED = 5.0  # cases from the neighbours, which keep the weight of a small count from following its own noise
_FEWEST = 0.2  # the lowest mean at which a run of zeros is read


class Observations(NamedTuple):
    """[series, period], up to each series' last."""

    cases: Floats  # NaN is a gap
    exposure: Floats  # what the weekday or the month's length multiplies the cases by
    doubt: Floats  # the standard deviation, on logs, of a value that is a nowcast


class _Filtered(NamedTuple):
    level: Floats
    slope: Floats
    variance: Floats  # of the slope
    evidence: Floats  # the log likelihood, with early periods discounted


def estimate_growth(seen: Observations, frequency: Frequency) -> tuple[Floats, Floats, Floats]:
    """On logs: each series' level in its last period, its change from the one before, and that change's deviation."""
    pace = min(frequency.days / WEEKLY.days, 1.0)  # days change less than weeks; months and years no more
    logs, variances = _to_logs(seen)
    noises, bends = (grid.reshape(-1, 1) for grid in np.meshgrid(_NOISES, _BENDS * pace**1.5))
    evidence = _filter(logs, variances + noises[..., None] ** 2, bends**2, pace).evidence
    weights = np.repeat(_BEND_PRIOR, len(_NOISES))[:, None] * np.exp(evidence - evidence.max(axis=0))
    weights /= weights.sum(axis=0)
    variances = variances + (weights * noises**2).sum(axis=0)[:, None]
    bend, lately = (weights * bends).sum(axis=0) ** 2, slice(-max(frequency.weekdays, _LATELY), None)
    usual = 1 / (~np.isnan(logs) / variances)[:, lately].mean(axis=1).clip(min=_FEWEST)
    quick = np.minimum(_QUICKER**2 * bend + _LEAST_BEND**2 * pace**2.5 * usual, _MOST_BEND**2 * pace**4 * usual)

    # The filter is linear, so a value of 1 in one period gives the weight of that period in the estimate.
    pulses = np.eye(logs.shape[1])[:, None] + 0 * logs
    each = _filter(pulses, variances, quick, pace)
    level, slope = ((weight.T * np.nan_to_num(logs)).sum(axis=1) for weight in (each.level, each.slope))
    from_noise = (each.slope.T**2 * variances).sum(axis=1)
    from_lag = (each.variance - from_noise).clip(min=0) * bend / quick
    doubts = each.slope.T * seen.doubt
    from_nowcasts = _SHARED_DOUBT * (doubts.sum(axis=1) ** 2 - (doubts**2).sum(axis=1))
    return level, slope, np.sqrt(from_noise + _LAG_COUNTED * from_lag + from_nowcasts)


def _filter(logs: Floats, variances: Floats, bend: Floats, pace: float) -> _Filtered:
    """Along the last axis of `logs` [..., series, period], whose gaps are the same for all of one series."""
    known = ~np.isnan(logs.reshape(-1, *logs.shape[-2:])[0])
    earlier, logs = known.cumsum(axis=1) - known, np.nan_to_num(logs)
    level, slope, shared, of_slope, evidence = np.zeros((5, len(known)))
    of_level = np.full(len(known), _UNKNOWN)
    for step in range(known.shape[1]):
        of_slope = np.where(earlier[:, step], of_slope + bend, (_FIRST_GROWTH * pace) ** 2)
        of_level, shared = of_level + 2 * shared + of_slope, shared + of_slope
        error, spread = logs[..., step] - level - slope, of_level + variances[..., step]
        telling = known[:, step] & (earlier[:, step] > 0)
        evidence = _MEMORY * evidence - telling / 2 * (np.log(spread) + error**2 / spread)
        to_level, to_slope = of_level * known[:, step] / spread, shared * known[:, step] / spread
        level, slope = level + slope + to_level * error, slope + to_slope * error
        of_level, shared, of_slope = of_level * (1 - to_level), shared * (1 - to_level), of_slope - to_slope * shared
    return _Filtered(level, slope, of_slope, evidence)


def _to_logs(seen: Observations) -> tuple[Floats, Floats]:
    """Each count as a normal observation of its log mean, with its variance. That is exact near the mean guessed."""
    cases, exposure = np.nan_to_num(seen.cases), seen.exposure * ~np.isnan(seen.cases)
    near = _sum_neighbours(cases) / _sum_neighbours(exposure).clip(min=1e-9) * seen.exposure
    near = np.where(near > 0, near, cases).clip(min=_FEWEST)
    guess = (cases + _BORROWED) / (1 + _BORROWED / near)
    return np.log(guess / seen.exposure) + seen.cases / guess - 1, 1 / guess + seen.doubt**2


def _sum_neighbours(values: Floats) -> Floats:
    padded = np.pad(values, ((0, 0), (2, 2)))
    return padded[:, 1:-3] + padded[:, 3:-1] + (padded[:, :-4] + padded[:, 4:]) / 2
