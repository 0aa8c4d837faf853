"""Differences, and how many a series needs: the two tests of R's `auto.arima`."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from epivane.core.arrays import Floats, interpolate_gaps
from epivane.kernels.stl import decompose

STRONG_SEASON = 0.64
_SEASONAL_WINDOW = 11
KPSS_CRITICAL = 0.463  # at the 5% level
# In fewer values, one wave passes for a changing slope, and a second difference would carry it on for ever.
MIN_FOR_SECOND, MIN_AFTER_SEASONAL = 48, 24


@dataclass(frozen=True)
class Differencing:
    regular: int
    seasonal: int
    season: int

    @property
    def count(self) -> int:
        return self.regular + self.seasonal

    @property
    def lost(self) -> int:
        """How many periods only start the differences off."""
        return self.regular + self.seasonal * self.season

    def apply(self, rows: Floats) -> Floats:
        for lag in [self.season] * self.seasonal + [1] * self.regular:
            rows = rows[lag:] - rows[:-lag]
        return rows


@cache
def polynomial(differencing: Differencing) -> Floats:
    impulse = np.zeros(2 * differencing.lost + 1)
    impulse[differencing.lost] = 1.0
    return differencing.apply(impulse)


def seasonal_strength(values: Floats, season: int) -> float:
    """The share of the detrended series' variance that its season explains, as in R's `mstl`."""
    seasonal, trend = decompose(interpolate_gaps(values), season, _SEASONAL_WINDOW, passes=2, sloped=False)
    known = ~np.isnan(values)
    detrended = (values - trend)[known]
    return 1 - _squares(detrended - seasonal[known]) / _squares(detrended)


def kpss(values: Floats) -> float:
    """The statistic of Kwiatkowski and others (1992); a large one speaks against a constant level."""
    errors = values - values.sum() / len(values)
    lags = int(3 * math.sqrt(len(errors)) / 13)
    # Squared moving sums give the long-run variance with Bartlett's weights.
    sums, moving = errors.cumsum(), np.convolve(errors, np.ones(lags + 1))
    return float(sums @ sums / (moving @ moving)) * (lags + 1) / len(errors)


def seasonal_differences(values: Floats, season: int) -> int:
    pairs = np.count_nonzero(~np.isnan(values[season:] - values[:-season]))
    if len(np.unique(np.flatnonzero(~np.isnan(values)) % season)) < season:
        return 0  # a weekday that is never reported would have nothing to start from
    return int(pairs > season and not _is_constant(values) and seasonal_strength(values, season) > STRONG_SEASON)


def regular_differences(values: Floats, seasonal: int) -> int:
    """For values that have had their `seasonal` differences. A search never takes three in all."""
    values = values[~np.isnan(values)]
    most = int(len(values) >= MIN_AFTER_SEASONAL) if seasonal else 1 + (len(values) >= MIN_FOR_SECOND)
    for count in range(most):
        if len(values) < 4 or _is_constant(values) or kpss(values) <= KPSS_CRITICAL:
            return count
        values = values[1:] - values[:-1]
    return most


def _is_constant(values: Floats) -> bool:
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return bool(high - low <= 1e-9 * abs(high))


def _squares(values: Floats) -> float:
    errors = values - values.sum() / len(values)
    return float(errors @ errors) + 1e-300
