"""Trend, season and remainder: Hodrick-Prescott, the classical decomposition and STL."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import solveh_banded

from epivane.core.arrays import Columns, Floats, interpolate_gaps
from epivane.core.errors import EpivaneError
from epivane.core.frequency import QUARTERLY, YEARLY
from epivane.core.panel import Series
from epivane.diagnostics.attempts import require_values
from epivane.diagnostics.groups import means_by, ratio
from epivane.diagnostics.places import Places
from epivane.forecasters.harmonics import cycle_means

_MONTHLY_SMOOTHING = 14_400
_CUSTOMARY_SMOOTHING = {QUARTERLY: 1600, YEARLY: 100}
_MIN_KNOWN = 0.75  # of the year around a period, for its moving average to rest on data


def hodrick_prescott(series: Series, smoothing: float | None) -> Columns:
    """Gaps have no weight. The default smoothing spans the same time for days and weeks as 14,400 does for months."""
    require_values(series.values, max(series.calendar.season // 2, 3))
    smoothing = smoothing or _CUSTOMARY_SMOOTHING.get(series.calendar.frequency)
    smoothing = smoothing or _MONTHLY_SMOOTHING * (series.calendar.year_length / 12) ** 4
    known, rows = ~np.isnan(series.values), np.ones(len(series) - 2)
    bands = smoothing * np.array([np.convolve(rows, taps) for taps in ([1, 4, 1], [-2, -2, 0], [1, 0, 0])])
    bands[0] += known
    level = series.known.mean()  # taken out so that a large smoothing costs no digits
    trend = level + solveh_banded(bands, np.where(known, series.values - level, 0.0), lower=True)
    return {"period": series.periods, "value": series.values, "trend": trend, "cycle": series.values - trend}


@dataclass(frozen=True, eq=False, slots=True)
class Classical:
    """A centred moving average over one cycle, and the mean departure from it at each position in the cycle."""

    series: Series
    places: Places
    trend: Floats
    index: Floats  # additive, centred on 0
    ratio: Floats  # multiplicative, centred on 1; NaN if some position has no trend above zero

    @classmethod
    def of(cls, series: Series, places: Places) -> Self:
        season, count, week = places.require_cycle(), len(places.labels), series.calendar.frequency.weekdays
        known_share = _moving_average((~np.isnan(series.values)).astype(np.float64), season)
        reported = len(np.unique(series.periods[~np.isnan(series.values)] % week)) / week  # of the weekdays
        trend = np.where(known_share >= _MIN_KNOWN * reported, _moving_average(_filled(series, places), season), np.nan)
        index = means_by(places.position, series.values - trend, count)
        if np.isnan(index).any():
            raise EpivaneError(f"gaps leave nothing to compare in {places.labels[np.isnan(index).argmax()]}")
        ratios = means_by(places.position, ratio(series.values, trend), count)
        return cls(series, places, trend, index - index.mean(), ratio(ratios, ratios.mean()))

    def table(self) -> Columns:
        seasonal, factor = self.index[self.places.position], self.ratio[self.places.position]
        return {
            **_components(self.series, self.trend, seasonal),
            "seasonal_ratio": factor,
            "remainder_ratio": ratio(self.series.values, self.trend * factor),
        }


def stl(series: Series, places: Places, seasonal_window: int, trend_window: int | None, robust: bool) -> Columns:
    from epivane.kernels.stl import decompose  # numba is slow to load, and no other analysis needs it

    values, season = _filled(series, places), places.cycle
    if trend_window is not None and trend_window <= season:
        raise EpivaneError(f"the trend window must be longer than a cycle of {season} {series.calendar.unit}s")
    passes = 2 if robust else 5  # statsmodels' defaults
    seasonal, trend = decompose(values, season, seasonal_window, trend_window, passes=passes, robust=robust)
    gaps = np.isnan(series.values)
    return _components(series, np.where(gaps, np.nan, trend), np.where(gaps, np.nan, seasonal))


def _components(series: Series, trend: Floats, seasonal: Floats) -> Columns:
    left = series.values - trend - seasonal
    return {"period": series.periods, "value": series.values, "trend": trend, "seasonal": seasonal, "remainder": left}


def _filled(series: Series, places: Places) -> Floats:
    """The values with each gap following the usual season, for the smoothers that need every period."""
    count, positions = len(require_values(series.values, 2 * places.require_cycle())), len(places.labels)
    if count == len(series):
        return series.values
    if count < len(series) / 2:
        raise EpivaneError("more than half of the periods are gaps")
    # Three years end to end, so that a position that is never known is bridged across the new year too.
    means = np.tile(means_by(places.position, series.values, positions), 3)
    usual = interpolate_gaps(means)[positions + places.position]
    return usual + interpolate_gaps(series.values - usual)


def _moving_average(values: Floats, season: int) -> Floats:
    averages = np.full(len(values), np.nan)
    if len(values) > season:
        averages[season // 2 : -(season // 2)] = cycle_means(values, season)
    return averages
