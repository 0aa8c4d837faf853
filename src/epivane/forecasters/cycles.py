"""Epidemics that come every second or third year. A yearly season would forecast a small one in every year."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from epivane.core.arrays import Columns, Floats, Ints, interpolate_gaps
from epivane.core.forecast import Prediction
from epivane.core.model import InSample
from epivane.core.panel import Series
from epivane.core.spelling import add_setting
from epivane.forecasters.past_errors import overfit_of_pattern
from epivane.forecasters.per_series import SeriesFit, require_observations

MAX_YEARS = 4
_CYCLES_USED = 4  # such cycles come and go, as births and vaccination change
# A cycle must cut the variance of the changes from a year before by the factor exp(this / the years compared).
_EVIDENCE, _LEAST_CUT = 4.0, 2.0


def count_cycle_years(series: Series) -> int:
    """After how many years the series repeats itself. It is 1 unless a longer cycle has been seen twice."""
    year, cuts = series.calendar.year_length, {1: 1.0}
    rounding = 1e-12 * np.nansum(series.values**2) or 1.0
    for years in range(2, MAX_YEARS + 1):
        lag = round(years * year)
        values = series.values[-_CYCLES_USED * lag :]
        if series.calendar.season == 1 or len(values) < 2 * years * series.calendar.season:
            break
        own, *shorter = (_changes(values, round(count * year)) for count in range(years, 0, -1))
        if 2 * len(own) > lag and all(map(len, shorter)):
            needed = max(math.exp(_EVIDENCE * year / len(own)), _LEAST_CUT)
            cuts[years] = min(changes.var() for changes in shorter) / (needed * own.var() + rounding)
    return max(cuts, key=cuts.__getitem__)


def fit_with_cycle(estimate: Callable[[Series], SeriesFit], series: Series, years: int) -> SeriesFit:
    """Fit what the cycle's mean pattern leaves."""
    if years == 1:
        return estimate(series)
    require_observations(series, years * series.calendar.season * 3 // 2, f"a cycle of {years} years")
    length = years * series.calendar.year_length
    pattern = _estimate_pattern(series, length)
    left = series.values - pattern[_slots(len(series), length)]
    return CyclicFit(estimate(replace(series, values=left)), series, years, pattern)


@dataclass(frozen=True, eq=False)
class CyclicFit:
    inner: SeriesFit
    series: Series
    years: int
    pattern: Floats

    @property
    def label(self) -> str:
        return add_setting(self.inner.label, "years", self.years)

    def forecast(self, horizon: int) -> Prediction:
        inner, pattern = self.inner.forecast(horizon), self._over(horizon)[-horizon:]
        widening = overfit_of_pattern(min(len(self.series) / len(self.pattern), _CYCLES_USED))
        mean = inner.mean + pattern
        return Prediction(mean[:, None] + widening * (inner.quantiles - inner.mean[:, None]), mean)

    def in_sample(self) -> InSample:
        inner = self.inner.in_sample()
        return replace(inner, fitted=inner.fitted + self._over(0))

    def tables(self) -> Mapping[str, Columns]:
        return self.inner.tables()

    def _over(self, horizon: int) -> Floats:
        return self.pattern[_slots(len(self.series) + horizon, self.years * self.series.calendar.year_length)]


def _changes(values: Floats, lag: int) -> Floats:
    changes = values[lag:] - values[:-lag]
    return changes[~np.isnan(changes)]


def _slots(count: int, length: float) -> Ints:
    return np.rint(np.arange(count) % length / length * int(length)).astype(np.int64) % int(length)


def _estimate_pattern(series: Series, length: float) -> Floats:
    """The mean of the last cycles about their moving average. Days are pooled by the week."""
    values, whole = interpolate_gaps(series.values), int(length)
    trend = np.convolve(values, np.full(whole, 1 / whole), "valid")
    trend = np.pad(trend, (whole // 2, (whole - 1) // 2), "edge")
    used = slice(-_CYCLES_USED * whole, None)
    slots, week = _slots(len(values), length)[used], series.calendar.frequency.weekdays
    pattern = np.bincount(slots, (values - trend)[used], whole) / np.bincount(slots, minlength=whole).clip(min=1)
    return np.convolve(np.pad(pattern, week // 2, "wrap"), np.full(week, 1 / week), "valid")
