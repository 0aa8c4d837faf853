"""Quick forecasts of many series' logs, each from the periods before it. All arrays are [series, periods].

A forecast is the season of earlier years plus a blend of recent levels. Each series' own past sets the blend and the
size of its errors.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from epivane.core.arrays import Floats, Ints
from epivane.core.calendar import Calendar

_YEARS, _YEARLY_WEIGHT = 8, 0.85  # that give the season, and the weight of each against the next
_RECENT_YEARS = 4
_NO_SEASON = 0.3  # years' worth of evidence that there is none
# How far a year may lie from the median year: in median departures, for the season and for its spread, and besides.
_REACH, _SPREAD_REACH, _LEAST_REACH = 1.5, 3.0, 0.05
_DAYS_SMOOTHED = 10  # on either side of a time of year
# The usual weights of the last value, the fast level and the slow one, of the change in season, and of a sudden dip.
_USUAL_BLEND = np.array([0.35, 0.25, 0.15, -0.2, -0.2])
_RIDGE = 8.0
_PERIODS_LEARNED = 400
_USUAL_VARIANCE, _LEAST_VARIANCE = 0.05, 0.002  # beyond Poisson noise; the first counts as one period's evidence
_WILD = 2.5  # standard deviations, at which an error is cut off


@dataclass(frozen=True, eq=False)
class Baseline:
    logs: Floats  # of the cases plus one; NaN is a gap
    season: Floats
    years: Floats  # how many earlier years have this time of year
    squares: Floats  # the sum of their squared departures from their median
    levels: Floats  # [fast, middle, slow] means of the logs less their season
    recent_season: Floats  # as the middle level averages it
    memory: float  # the half-life of an error, in periods
    calendar: Calendar

    @classmethod
    def of(cls, cases: Floats, calendar: Calendar, half_lives: tuple[float, float, float]) -> Self:
        logs = np.log1p(cases)
        season, years, squares = _find_season(logs, calendar)
        levels = np.array([smooth(logs - season, half_life) for half_life in half_lives])
        recent_season = smooth(season + 0 * logs, half_lives[1])
        return cls(logs, season, years, squares, levels, recent_season, 1.5 * half_lives[2], calendar)

    def forecast(self, columns: Ints, lead: int, held_back: int) -> tuple[Floats, Floats]:
        """The median and the standard deviation of these periods, from `lead` periods before.

        The last `held_back` periods do not train the blend, so that a new outbreak cannot widen its own range.
        """
        fast, middle, slow = self.levels
        last = np.where(np.isnan(self.logs), fast, self.logs - self.season) - middle
        start = shift(middle, lead) + self.season
        terms = [shift(term, lead) for term in (last, fast - middle, slow - middle)]
        terms += [self.season - shift(self.recent_season, lead), shift(last.clip(max=0), lead)]
        features = np.stack(terms, axis=-1)
        usual = start + features @ _USUAL_BLEND
        errors, noise = self.logs - usual, poisson_variance(np.nan_to_num(usual))
        known, errors, features = ~np.isnan(errors), np.nan_to_num(errors), np.nan_to_num(features)
        medians, variances = usual[:, columns], np.empty((len(usual), len(columns)))
        for place, column in enumerate(columns.tolist()):
            stop = max(column - held_back + 1, 1)
            rows = slice(max(stop - _PERIODS_LEARNED, 0), stop)
            ages = np.cumsum(known[:, rows][:, ::-1], axis=1)[:, ::-1]  # a gap does not age what came before it
            weights = known[:, rows] * 0.5 ** (ages / self.memory)
            change, variances[:, place] = _learn(features[:, rows], errors[:, rows], noise[:, rows], weights)
            medians[:, place] += (features[:, column] * change).sum(axis=1)
        return medians, np.sqrt(variances + poisson_variance(medians))

    def in_recent_years(self, columns: Ints) -> Floats:
        """The log of the mean cases at this time of year."""
        lags = self.calendar.years_back(np.arange(1, _RECENT_YEARS + 1)).tolist()
        years = np.exp([shift(self.logs, lag)[:, columns] for lag in lags])
        return np.log(_divide(np.nansum(years, axis=0), (~np.isnan(years)).sum(axis=0)))

    def disagreement(self, columns: Ints, deviation: Floats) -> Floats:
        """How far earlier years differ at this time of year. A forecast's `deviation` counts as one more of them."""
        return np.sqrt((self.squares[:, columns] + deviation**2) / self.years[:, columns].clip(min=1))


def _learn(features: Floats, errors: Floats, noise: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each series' change to the usual blend, by a robust ridge regression, and the variance that it leaves."""

    def measure(errors: Floats, variance: Floats) -> Floats:
        total = variance + noise
        shares, prior = weights / total**2, 1 / (variance + noise[:, -1:]) ** 2
        excess = (shares * (np.minimum(errors**2, _WILD**2 * total) - noise)).sum(axis=1, keepdims=True)
        return ((excess + prior * _USUAL_VARIANCE) / (shares.sum(axis=1, keepdims=True) + prior)).clip(_LEAST_VARIANCE)

    variance = measure(errors, measure(errors, np.full((len(errors), 1), 2 * _USUAL_VARIANCE)))
    total = variance + noise
    trust = weights / total / np.maximum(np.abs(errors) / np.sqrt(total) / _WILD, 1)
    weighted = (features * trust[..., None]).transpose(0, 2, 1)
    change = np.linalg.solve(weighted @ features + _RIDGE * np.eye(features.shape[-1]), weighted @ errors[..., None])
    return change[..., 0].astype(np.float64), measure(errors - (features @ change)[..., 0], variance)[:, 0]


def poisson_variance(logs: Floats) -> Floats:
    return np.exp(-logs.clip(min=0))


def _find_season(logs: Floats, calendar: Calendar) -> tuple[Floats, Floats, Floats]:
    """From earlier years alone. One that is far from their median, as in an outbreak, is drawn towards it."""
    lags = [lag for lag in calendar.years_back(np.arange(1, _YEARS + 1)).tolist() if lag < logs.shape[1]]
    if calendar.season == 1 or not lags:
        return (np.zeros_like(logs),) * 3
    trend = _centred_means(logs, calendar.season // 2)
    detrended = _centred_means(logs - trend, round(_DAYS_SMOOTHED / calendar.frequency.days))
    years = np.stack([shift(detrended, lag) for lag in lags], axis=-1)
    known = ~np.isnan(years)
    counts, middle = known.sum(axis=-1, dtype=np.float64), _median(years)
    departures = np.abs(years - middle)
    usual = _median(departures)
    reach, spread_reach = _REACH * usual + _LEAST_REACH, _SPREAD_REACH * usual + _LEAST_REACH
    weights = known * _YEARLY_WEIGHT ** np.arange(len(lags))
    season = np.nansum(weights * years.clip(middle - reach, middle + reach), axis=-1)
    season /= weights.sum(axis=-1) + _NO_SEASON
    return season, counts, np.nansum(np.minimum(departures, spread_reach) ** 2, axis=-1)


def _median(values: Floats) -> Floats:
    """Of the known values along the last axis; several times quicker than numpy's."""
    ordered, counts = np.sort(values, axis=-1), (~np.isnan(values)).sum(axis=-1, keepdims=True)
    return (np.take_along_axis(ordered, (counts - 1) // 2, -1) + np.take_along_axis(ordered, counts // 2, -1)) / 2


def _centred_means(values: Floats, reach: int) -> Floats:
    sums = np.pad([np.nan_to_num(values), ~np.isnan(values)], ((0, 0), (0, 0), (reach + 1, reach))).cumsum(axis=-1)
    return _divide(*(sums[..., 2 * reach + 1 :] - sums[..., : -2 * reach - 1]))


def smooth(values: Floats, half_life: float) -> Floats:
    """The exponentially weighted mean of the known values up to each period."""
    sums, step = np.array([np.nan_to_num(values), ~np.isnan(values)]), 1
    while step < values.shape[-1]:  # each pass doubles the reach
        sums[..., step:] += 0.5 ** (step / half_life) * sums[..., :-step]
        step *= 2
    return _divide(*sums)


def shift(values: Floats, lag: int) -> Floats:
    """Each period's value `lag` periods before."""
    return np.pad(values, ((0, 0), (lag, 0)), constant_values=np.nan)[:, : values.shape[1]]


def _divide(sums: Floats, weights: Floats) -> Floats:
    return np.divide(sums, weights, out=np.full_like(sums, np.nan), where=weights > 0)
