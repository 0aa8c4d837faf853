"""Joint sample paths through a forecast, for totals, peaks and the chance of passing a threshold.

A forecast gives each horizon's distribution but not how its errors move together. That is estimated twice, on logs:
from the errors that a simple smoother made in the series' own past, and from how the forecast's spread grows.
Real forecasts also go wrong for good, as when an epidemic comes that the past never saw, so some paths share one shift
across all horizons. Without that, 95% ranges for totals hold 2 to 4 points less often than those for single periods.
"""

import zlib
from dataclasses import dataclass

import numpy as np

from epivane.core.arrays import Floats, Ints, interpolate_gaps
from epivane.core.panel import Series
from epivane.core.quantiles import COLUMNS, at_scores
from epivane.pipeline.forecasting import PanelForecast

_WEIGHT_OF_THE_PAST = 0.75
_YEARS_REMEMBERED, _MOST_REMEMBERED = 10, 520  # years, and periods
_SMOOTHING_RATES = np.array([0.03, 0.1, 0.2, 0.4, 0.7, 1.0])
_LARGEST_ERROR = 3.0  # in mean absolute errors, so that one outbreak does not decide
_USUAL_CORRELATION = 0.8  # between neighbouring horizons: what a series with no past is given
_WINDOWS_OF_PRIOR = 8
_RARITY_OF_SHIFTS = 3  # a shift then makes up over half of the variance in one path in five
_DRIFT_OF_SHIFTS = 1.0  # in radians over the horizon, so that a shift can also move the peak
_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Sampler:
    """The one source of a forecast's paths, for tables, reports and hub files alike."""

    forecast: PanelForecast
    seed: int

    def draw(self, position: int, count: int, incomplete: bool = False) -> Floats:
        """Paths [count, horizon] of one series, which begin with its `incomplete` periods if those are asked for."""
        series = self.forecast.training.checked.tamed.series[position]
        # A stream for each key, or the nth path would be high or low in all series at once.
        rng = np.random.default_rng([self.seed, zlib.crc32(series.name.encode())])
        return sample_paths(series, self.forecast.ahead(position, incomplete).quantiles, count, rng)


def sample_paths(series: Series, quantiles: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Paths [count, horizon] whose margins are `quantiles` [horizon, 23], tied by a mixture of Gaussian copulas."""
    horizon = len(quantiles)
    scores = np.linalg.cholesky(error_correlation(series, quantiles)) @ rng.standard_normal((horizon, count))
    turn = np.linspace(0, _DRIFT_OF_SHIFTS, horizon)
    shifts = np.column_stack([np.cos(turn), np.sin(turn)]) @ rng.standard_normal((2, count))
    lasting = rng.random(count) ** _RARITY_OF_SHIFTS
    scores = np.sqrt(1 - lasting) * scores + np.sqrt(lasting) * shifts
    return at_scores(quantiles, scores).clip(0.0, series.ceiling).T


def error_correlation(series: Series, quantiles: Floats) -> Floats:
    offset = series.one_case
    past = _from_past_errors(_adjusted_logs(series, offset), len(quantiles))
    growth = _from_growing_spread(np.log(np.maximum(quantiles, 0.0) + offset))
    return _WEIGHT_OF_THE_PAST * past + (1 - _WEIGHT_OF_THE_PAST) * growth


def shock_weights(variance: Floats) -> Floats:
    """[horizon, shock]: what remains of each step's shock at each horizon, given the variance of each horizon's error.

    In a linear model, each step's added variance is the square of what remains of a shock after that many steps.
    """
    response = np.sqrt(np.diff(np.maximum.accumulate(variance), prepend=0.0))
    return np.tril(response[_distances(len(response))])


def _from_past_errors(logs: Floats, horizon: int) -> Floats:
    products = _WINDOWS_OF_PRIOR * _USUAL_CORRELATION ** _distances(horizon)
    if len(logs) > horizon:
        errors = np.lib.stride_tricks.sliding_window_view(logs[1:], horizon) - _level(logs)[:-horizon, None]
        errors = np.clip(errors / (np.abs(errors).mean(axis=0) + _TINY), -_LARGEST_ERROR, _LARGEST_ERROR)
        products += errors.T @ errors
    return _normalized(products)


def _from_growing_spread(log_quantiles: Floats) -> Floats:
    variance = (log_quantiles[:, COLUMNS.index("q0.95")] - log_quantiles[:, COLUMNS.index("q0.05")]) ** 2 + _TINY
    shocks = shock_weights(variance)
    return _normalized(shocks @ shocks.T)


def _adjusted_logs(series: Series, offset: float) -> Floats:
    """The recent logs, with gaps bridged and, given three cycles, the mean season taken out."""
    season = series.calendar.cycle
    recent = np.arange(len(series))[-min(_YEARS_REMEMBERED * series.calendar.season, _MOST_REMEMBERED) :]
    logs = interpolate_gaps(np.log(np.maximum(series.values, 0.0) + offset))[recent]
    if len(logs) < 3 * season:
        return logs
    trend = np.convolve(np.pad(logs, (season // 2, (season - 1) // 2), "reflect"), np.full(season, 1 / season), "valid")
    position = recent % season
    return logs - (np.bincount(position, logs - trend) / np.bincount(position))[position]


def _level(logs: Floats) -> Floats:
    """Exponential smoothing, at the rate that best predicts the next value."""
    weights = (1 - _SMOOTHING_RATES[:, None]) ** np.arange(len(logs))
    levels = np.array([np.convolve(logs, row)[: len(logs)] for row in weights]) / weights.cumsum(axis=1)
    return levels[np.abs(logs[1:] - levels[:, :-1]).sum(axis=1).argmin()]


def _distances(horizon: int) -> Ints:
    steps = np.arange(horizon)
    return np.abs(steps[:, None] - steps)


def _normalized(covariance: Floats) -> Floats:
    deviation = np.sqrt(np.diagonal(covariance))
    return covariance / deviation / deviation[:, None]
