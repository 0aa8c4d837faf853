"""The yearly pattern of a series, and that of its weekdays, kept only as far as they stand out from the noise."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from epivane.core.arrays import Floats, interpolate_gaps
from epivane.core.calendar import Calendar
from epivane.forecasters.harmonics import cycle_means, harmonics
from epivane.forecasters.weekdays import day_effects

MAX_HARMONICS = 16
HALF_LIFE_YEARS, _HALF_LIFE_WEEKS = 3, 26  # seasons and habits of reporting drift, so the recent ones count for more
OUTLYING = 2.5  # times the median miss
_TINY = 1e-150


@dataclass(frozen=True, eq=False)
class Season:
    calendar: Calendar
    coefficients: Floats  # of `harmonics`; empty for no pattern
    of_days: Floats  # of `day_effects`

    @classmethod
    def estimate(cls, values: Floats, start: int, calendar: Calendar) -> Self:
        week, count = calendar.frequency.weekdays, min(calendar.season // 2, MAX_HARMONICS)
        days, known = day_effects(calendar, start, len(values)), np.count_nonzero(~np.isnan(values))
        of_days = np.zeros(days.shape[1])
        if len(of_days) and known >= 2 * week:
            # A holiday lowers its week's mean too.
            of_days, _ = _fit_pattern(
                values, days - np.apply_along_axis(_trend, 0, days, week), week, _HALF_LIFE_WEEKS, ridge=1e-4
            )
        if not count or known < 2 * calendar.season:
            return cls(calendar, np.empty(0), of_days)
        waves = harmonics(calendar, start, len(values), count)
        coefficients, noise = _fit_pattern(
            values - days @ of_days, waves, calendar.season, HALF_LIFE_YEARS, ridge=0.005
        )
        power = (coefficients**2).reshape(count, 2).sum(axis=1)
        # The days of one week are so alike that they count as one value.
        return cls(calendar, coefficients * np.repeat(power / (power + week * noise + _TINY), 2), of_days)

    def over(self, start: int, length: int) -> Floats:
        yearly = harmonics(self.calendar, start, length, len(self.coefficients) // 2) @ self.coefficients
        return yearly + day_effects(self.calendar, start, length) @ self.of_days


def _trend(values: Floats, cycle: int) -> Floats:
    return np.pad(cycle_means(values, cycle), cycle // 2, "edge")


def _fit_pattern(values: Floats, terms: Floats, cycle: int, half_life: int, ridge: float) -> tuple[Floats, float]:
    """The terms' coefficients, and the power that noise alone would give a harmonic. `half_life` is in cycles.

    The ridge settles terms that the data cannot see, such as the sine that is 0 in every month.
    """
    positions = np.flatnonzero(~np.isnan(values))
    trend = _trend(interpolate_gaps(values), cycle)
    detrended, terms = (values - trend)[positions], terms[positions]

    def regress(weights: Floats) -> Floats:
        weighted = terms.T * weights
        return np.linalg.solve(weighted @ terms + ridge * weights.sum() * np.eye(len(weighted)), weighted @ detrended)

    recency = 0.5 ** ((positions[-1] - positions) / (half_life * cycle))
    # Huber's weights keep one outbreak from becoming a season.
    misses = np.abs(detrended - terms @ regress(recency))
    weights = recency / np.maximum(misses / (OUTLYING * np.median(misses) + _TINY), 1.0)
    coefficients, shares = regress(weights), weights / weights.sum()
    return coefficients, float(4 * (shares @ (detrended - terms @ coefficients) ** 2) * (shares @ shares))
