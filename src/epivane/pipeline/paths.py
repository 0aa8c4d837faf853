"""Sample paths through a forecast, joint across horizons and series: for totals, peaks and the chance of a threshold.

A forecast gives each period's distribution but not how errors move together. That is taken from the errors that a
simple smoother made in each series' past. A path is a random mix of those past errors, and all series use the same mix.
So series move together as they did before, and yet each can be drawn alone.
"""

import zlib
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from epivane.core.arrays import Floats, Ints, interpolate_gaps
from epivane.core.forecast import Prediction
from epivane.core.panel import Series
from epivane.core.quantiles import COLUMNS, at_scores
from epivane.pipeline.forecasting import PanelForecast
from epivane.pipeline.totals import final_values

_ORIGINS, _YEARS_REMEMBERED = 260, 10  # the most past origins, in periods and in years
_WEIGHT_OF_THE_PAST = 0.75  # in the correlation of horizons; the rest is from how the forecast's spread grows
_SMOOTHING_RATES = np.array([0.03, 0.1, 0.2, 0.4, 0.7, 1.0])
_MAX_ERROR = 3.0  # in mean absolute errors, so that one outbreak does not decide
# What a series with no past is given: correlations of neighbouring horizons and of series, worth so many origins.
_USUAL_CORRELATION, _USUAL_SHARING, _ORIGINS_OF_PRIOR = 0.8, 0.5, 8
# Forecasts also go wrong for good, as when an epidemic comes that the past never saw. So every fourth path has one
# lasting shift, which turns by so many radians over the horizon that it can also move the peak.
_EVERY_SHIFTED, _DRIFT_OF_SHIFTS = 4, 1.5
_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Sampler:
    """The one source of a forecast's paths. For one `count`, the nth paths of all series belong together."""

    forecast: PanelForecast
    seed: int
    _mixes: dict[int, NDArray[np.float32]] = field(default_factory=dict)

    def draw(self, position: int, count: int, incomplete: bool = False) -> Floats:
        """Paths [count, horizon], which begin with the `incomplete` periods if asked. A total's are its parts' sum."""
        made = self.forecast
        if position not in made.sums:
            return self.draw_alone(position, count, incomplete)
        end = made.training.panel.series[position].last + made.horizon
        periods = np.arange(end - len(made.ahead(position, incomplete).mean), end) + 1
        total = np.zeros((count, len(periods)))
        for part, weight in zip(made.sums[position].parts.tolist(), made.sums[position].weights, strict=True):
            (first, paths), known = self._draw_all(part, count), final_values(made.training, part, periods)
            total += weight * np.where(np.isnan(known), paths.take(periods - first, axis=1, mode="clip"), known)
        return total

    def draw_alone(self, position: int, count: int, incomplete: bool = False) -> Floats:
        """Paths that have the series' own quantiles, even if it is a total: for all that is said beside its table."""
        first, paths = self._draw_all(position, count)
        late = self.forecast.training.panel.series[position].last + 1 - first
        return paths[:, 0 if incomplete else late : late + self.forecast.horizon]

    def _draw_all(self, position: int, count: int) -> tuple[int, Floats]:
        """The first period that is not final, and paths from it as far as any total needs them."""
        made = self.forecast
        history = made.training.history_of(position)
        future = made.ahead(position, incomplete=True, beyond=True)
        steps = len(future.mean)
        late = steps - made.horizon - made.lag
        first = made.training.panel.series[position].last + 1 - late
        if count not in self._mixes:
            rows = _ORIGINS + made.forecast.mean.shape[1]
            self._mixes[count] = np.random.default_rng(self.seed).standard_normal((rows, count), np.float32)
        unit, mix = history.one_case, self._mixes[count]
        past, prior = _weigh_past(history, unit, future, first)
        past = past[: max(_ORIGINS - late, 0)]  # row n of the mix moves all series back by the same time
        own = np.random.default_rng([self.seed, zlib.crc32(history.name.encode())]).standard_normal((steps, count))
        shared = mix[_ORIGINS:][:steps][::-1]
        errors = past.T.astype(np.float32) @ mix[late : late + len(past)]
        errors = errors + prior @ (np.sqrt(1 - _USUAL_SHARING) * own + np.sqrt(_USUAL_SHARING) * shared)
        scores = _correlate(errors, past.T @ past + prior @ prior.T, np.log(future.quantiles + unit))
        return first, at_scores(future.quantiles, scores).clip(0.0, history.ceiling).T


def shock_weights(variance: Floats) -> Floats:
    """[horizon, shock]: what remains of each step's shock at each horizon, given the variance of each horizon's error.

    In a linear model, each step's added variance is the square of what remains of a shock after that many steps.
    """
    response = np.sqrt(np.diff(np.maximum.accumulate(variance), prepend=0.0))
    return np.tril(response[_distances(len(response))])


def _weigh_past(history: Series, unit: float, future: Prediction, first: int) -> tuple[Floats, Floats]:
    """A smoother's errors [origin, step] from the latest origin back, and the root of the prior [step, step]."""
    steps = len(future.mean)
    prior = np.linalg.cholesky(_ORIGINS_OF_PRIOR * _USUAL_CORRELATION ** _distances(steps))
    origins = min(_ORIGINS, _YEARS_REMEMBERED * history.calendar.season)
    periods = np.arange(max(history.start, first - steps - origins), first)
    cases = np.maximum(history.at(periods), 0.0) / unit
    if np.count_nonzero(~np.isnan(cases)) <= steps:
        return np.empty((0, steps)), prior
    logs = _remove_season(interpolate_gaps(np.log1p(cases)), history.calendar.cycle)
    ahead = np.arange(len(logs) - steps)[::-1, None] + np.arange(1, steps + 1)
    errors = (logs[ahead] - _level(logs)[ahead[:, :1] - 1]) * ~np.isnan(cases)[ahead]
    # Far fewer cases than now, as outside the season, are mostly a count's own noise.
    sizes = (np.nan_to_num(cases)[ahead].mean(axis=1) + 0.5) / (future.mean.mean() / unit + 0.5)
    errors *= np.sqrt(np.minimum(sizes, 1))[:, None]
    return np.clip(errors / (np.abs(errors).mean(axis=0) + _TINY), -_MAX_ERROR, _MAX_ERROR), prior


def _correlate(errors: Floats, covariance: Floats, log_quantiles: Floats) -> Floats:
    """Normal scores [step, count] from errors of that covariance, changed no more than their own correlation needs."""
    past = _normalize(covariance)
    widths = log_quantiles[:, COLUMNS.index("q0.95")] - log_quantiles[:, COLUMNS.index("q0.05")]
    shocks = shock_weights(widths**2 + _TINY)
    usual = _WEIGHT_OF_THE_PAST * past + (1 - _WEIGHT_OF_THE_PAST) * _normalize(shocks @ shocks.T)
    shifted = np.cos(_distances(len(past)) * _DRIFT_OF_SHIFTS / max(len(past) - 1, 1))
    values, vectors = np.linalg.eigh([past, usual, shifted])
    powers = values.clip(min=_TINY**2) ** np.array([[-0.5], [0.5], [0.5]])
    whiten, to_usual, to_shifted = vectors * powers[:, None] @ vectors.mT
    whiten /= np.sqrt(np.diagonal(covariance))
    scores = to_usual @ whiten @ errors
    every = slice(_EVERY_SHIFTED - 1, None, _EVERY_SHIFTED)
    scores[:, every] = to_shifted @ whiten @ errors[:, every]
    return scores


def _remove_season(logs: Floats, cycle: int) -> Floats:
    """The mean season is taken out if there are three cycles."""
    if len(logs) < 3 * cycle:
        return logs
    trend = np.convolve(np.pad(logs, (cycle // 2, (cycle - 1) // 2), "reflect"), np.full(cycle, 1 / cycle), "valid")
    position = np.arange(len(logs)) % cycle
    return logs - (np.bincount(position, logs - trend) / np.bincount(position))[position]


def _level(logs: Floats) -> Floats:
    """Exponential smoothing, at the rate that best predicts the next value."""
    weights = (1 - _SMOOTHING_RATES[:, None]) ** np.arange(len(logs))
    levels = np.array([np.convolve(logs, row)[: len(logs)] for row in weights]) / weights.cumsum(axis=1)
    return levels[np.abs(logs[1:] - levels[:, :-1]).sum(axis=1).argmin()]


def _distances(horizon: int) -> Ints:
    steps = np.arange(horizon)
    return np.abs(steps[:, None] - steps)


def _normalize(covariance: Floats) -> Floats:
    deviation = np.sqrt(np.diagonal(covariance))
    return covariance / deviation / deviation[:, None]
