"""The yearly pattern of a series, as harmonics that are kept only as far as they stand out from the noise."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from epivane.core.arrays import Floats, interpolate_gaps
from epivane.core.calendar import Calendar
from epivane.forecasters.harmonics import harmonics, yearly_means

MAX_HARMONICS = 16
HALF_LIFE_YEARS = 3  # seasons drift, so recent years count for more
OUTLYING = 2.5  # times the median miss
_TINY = 1e-150


@dataclass(frozen=True, eq=False)
class Season:
    calendar: Calendar
    coefficients: Floats  # of `harmonics`; empty for no pattern

    @classmethod
    def estimate(cls, values: Floats, start: int, calendar: Calendar) -> Self:
        known = ~np.isnan(values)
        if known.sum() < 2 * calendar.season:
            return cls(calendar, np.empty(0))
        count = min(calendar.season // 2, MAX_HARMONICS)
        positions = np.flatnonzero(known)
        waves = harmonics(calendar, start, len(values), count)[known]
        trend = np.pad(yearly_means(interpolate_gaps(values), calendar.season), calendar.season // 2, "edge")
        detrended = (values - trend)[known]
        recency = 0.5 ** ((positions[-1] - positions) / (HALF_LIFE_YEARS * calendar.season))
        # Huber's weights keep one outbreak from becoming a season.
        misses = np.abs(detrended - waves @ _regress(waves, detrended, recency))
        weights = recency / np.maximum(misses / (OUTLYING * np.median(misses) + _TINY), 1.0)
        coefficients = _regress(waves, detrended, weights)
        power = (coefficients**2).reshape(count, 2).sum(axis=1)
        shares = weights / weights.sum()
        noise = 4 * (shares @ (detrended - waves @ coefficients) ** 2) * (shares @ shares)
        return cls(calendar, coefficients * np.repeat(power / (power + noise + _TINY), 2))

    def over(self, start: int, length: int) -> Floats:
        return harmonics(self.calendar, start, length, len(self.coefficients) // 2) @ self.coefficients


def _regress(waves: Floats, detrended: Floats, weights: Floats) -> Floats:
    weighted = waves.T * weights
    # The ridge settles waves that the data cannot see, such as the sine that is 0 in every month.
    return np.linalg.solve(weighted @ waves + 0.005 * weights.sum() * np.eye(len(weighted)), weighted @ detrended)
