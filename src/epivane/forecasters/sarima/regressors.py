"""What a series is regressed on: covariates, holidays, the year's harmonics, and a constant."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from epivane.core.arrays import Floats, interpolate_gaps
from epivane.core.panel import Series
from epivane.forecasters.covariates import take_covariate
from epivane.forecasters.harmonics import harmonic_names, harmonics
from epivane.forecasters.sarima.differencing import Differencing
from epivane.forecasters.weekdays import day_effects, day_names


@dataclass(frozen=True, eq=False)
class Regressors:
    series: Series
    differencing: Differencing
    fourier: int
    constant: bool

    @property
    def unknown_starts(self) -> list[int]:
        """Gaps among the values that start the differences off. Each is estimated, as in Gómez and Maravall (1994)."""
        return np.flatnonzero(np.isnan(self.series.values[: self.differencing.lost])).tolist()

    @cached_property
    def has_holidays(self) -> bool:
        """Whether these are days, of which some with a value were holidays."""
        series = self.series
        return "holiday" in day_names(series.calendar) and bool(
            self._holidays(len(series))[~np.isnan(series.values)].any()
        )

    def _holidays(self, length: int) -> Floats:
        return day_effects(self.series.calendar, self.series.start, length)[:, -1]

    @property
    def names(self) -> list[str]:
        starts = [f"gap {self.series.calendar.label(self.series.start + at)}" for at in self.unknown_starts]
        constant = ["intercept", "drift", "constant"][min(self.differencing.count, 2)]
        holiday = ["holiday"] * self.has_holidays
        return [*self.series.covariates, *holiday, *harmonic_names(self.fourier), *starts, *[constant] * self.constant]

    def rows(self, horizon: int) -> Floats:
        """[period, 1 + regressors]: the values, NaN over the horizon, then a column for each name."""
        series, length = self.series, len(self.series) + horizon
        starts = self.unknown_starts
        first_harmonic = 1 + len(series.covariates) + self.has_holidays
        first_start = first_harmonic + 2 * self.fourier
        rows = np.zeros((length, first_start + len(starts) + self.constant))
        rows[: len(series), 0], rows[len(series) :, 0] = series.values, np.nan
        for column, name in enumerate(series.covariates, 1):
            # A gap adds nothing to the likelihood, but it still gets a fitted value.
            rows[:, column] = interpolate_gaps(take_covariate(series, name, length))
        if self.has_holidays:
            rows[:, first_harmonic - 1] = self._holidays(length)
        if self.fourier:
            rows[:, first_harmonic:first_start] = harmonics(series.calendar, series.start, length, self.fourier)
        for column, at in enumerate(starts, first_start):
            rows[at, 0], rows[at, column] = series.values[0], 1.0
        if self.constant:
            rows[:, -1] = self._constant(length)
        return rows

    def least_squares_errors(self) -> Floats:
        """What the regression leaves, on which the differencing tests are run."""
        if not self.fourier and not self.series.covariates and not self.has_holidays:
            return self.series.values
        rows = self.rows(0)
        known = rows[~np.isnan(rows[:, 0])]
        errors = rows[:, 0] - rows[:, 1:] @ np.linalg.lstsq(known[:, 1:], known[:, 0])[0]
        return errors + known[:, 0].mean()  # against which rounding errors count as nothing

    def _constant(self, length: int) -> Floats:
        """A level, a slope per period, or the mean of a series differenced more than once."""
        count = self.differencing.count
        divisor = math.factorial(count) * self.differencing.season**self.differencing.seasonal if count > 1 else 1
        return np.arange(1.0, length + 1) ** count / divisor


def with_covariates_known(series: Series) -> Series:
    """A period that lacks a covariate is a gap, unless the covariate has ended and takes its normals."""
    if not series.covariates:
        return series
    lacking = np.isnan([take_covariate(series, name, len(series)) for name in series.covariates]).any(axis=0)
    values = np.where(lacking, np.nan, series.values)
    trimmed = series.with_values(values)
    return replace(trimmed, values=values[trimmed.start - series.start :])  # forecasts still follow the last value
