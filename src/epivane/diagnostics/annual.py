"""Yearly totals and rates, their annual percent change, and comparisons between groups."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtr, stdtrit

from epivane.core.arrays import Bools, Columns, Floats, Ints, one_row
from epivane.core.errors import EpivaneError
from epivane.core.panel import PER, Series
from epivane.diagnostics.attempts import ROUNDING
from epivane.diagnostics.groups import means_by, ratio, totals_by
from epivane.diagnostics.places import Places

_MIN_YEARS = 3


@dataclass(frozen=True, eq=False, slots=True)
class Years:
    year: Ints
    periods: Ints  # with a known value
    complete: Bools
    total: Floats
    population: Floats | None
    averaged: bool  # a year then has a mean, and its total means nothing

    @classmethod
    def of(cls, series: Series, population: Floats | None) -> Self:
        # One period more at each end, unknown, shows whether the first and last years go on beyond the data.
        periods = np.arange(series.start - 1, series.last + 2)
        year = Places.of(periods, series.calendar).year
        groups, seen = year - year[0], slice(year[1] - year[0], year[-2] - year[0] + 1)
        totals, counts = totals_by(groups, series.at(periods))
        complete = counts == np.bincount(groups)
        people = None if population is None else means_by(groups[1:-1], population)[seen]
        totals = np.where(counts > 0, totals, np.nan)
        averaged = not series.measure.has_yearly_total
        return cls(np.arange(year[1], year[-2] + 1), counts[seen], complete[seen], totals[seen], people, averaged)

    @property
    def value(self) -> Floats:
        size = ratio(self.total, self.periods) if self.averaged else self.total
        return size if self.population is None else PER * ratio(size, self.population)

    @property
    def usable(self) -> Bools:
        return self.complete & ~np.isnan(self.value)

    def table(self) -> Columns:
        rates = {} if self.population is None else {"population": self.population, "rate": self.value}
        total, mean = self.total * (np.nan if self.averaged else 1), ratio(self.total, self.periods)
        years = {"year": self.year, "periods": self.periods, "complete": self.complete}
        return {**years, "total": total, **rates, "mean": mean}

    def change(self, first: int, last: int) -> Columns:
        """100(e^b - 1) with its 95% limits, where b is the slope of the log of each complete year's value."""
        chosen = self.usable & (self.year >= first) & (self.year <= last)
        years = self.year[chosen]
        if len(years) < _MIN_YEARS:
            raise EpivaneError(f"needs {_MIN_YEARS} complete years, and there are {len(years)}")
        if not self.total[chosen].all():
            raise EpivaneError("a year without cases has no logarithm")
        # Per period, so that a 53rd week is no rise.
        logs = np.log(self.value[chosen] / (1 if self.averaged else self.periods[chosen]))
        slope, error = _slope(years - years.mean(), logs - logs[0])
        margin = stdtrit(len(years) - 2, 0.975) * error
        percent, lower, upper = 100 * np.expm1([slope, slope - margin, slope + margin])
        span = {"first_year": int(years[0]), "last_year": int(years[-1]), "years": len(years)}
        p_value = _two_sided(slope, error, len(years) - 2)
        return one_row(**span, percent=percent, lower=lower, upper=upper, p_value=p_value)


def compare_years(one: Years, other: Years) -> Columns:
    """Student's t test of two groups' yearly values, over the years complete in both; also paired by year."""
    shared = np.intersect1d(one.year[one.usable], other.year[other.usable])
    n = len(shared)
    if n < _MIN_YEARS:
        raise EpivaneError(f"needs {_MIN_YEARS} years that are complete in both groups, and there are {n}")
    a, b = one.value[shared - one.year[0]], other.value[shared - other.year[0]]
    size = max(a.max(), b.max())
    error = np.sqrt((a.var(ddof=1) + b.var(ddof=1)) / n)
    if error <= ROUNDING * size:
        raise EpivaneError("the yearly values do not vary")
    difference = a.mean() - b.mean()
    return one_row(
        years=n,
        mean=a.mean(),
        other_mean=b.mean(),
        ratio=a.mean() / b.mean() if b.any() else np.nan,
        t=difference / error,
        df=2 * n - 2,
        p_value=_two_sided(difference / size, error / size, 2 * n - 2),
        paired_p_value=_two_sided(difference / size, (a - b).std(ddof=1) / np.sqrt(n) / size, n - 1),
    )


def _slope(centred: Floats, values: Floats) -> tuple[float, float]:
    slope = centred @ values / (centred @ centred)
    errors = values - values.mean() - slope * centred
    return float(slope), np.sqrt(errors @ errors / (len(values) - 2) / (centred @ centred))


def _two_sided(estimate: float, error: float, freedom: int) -> float:
    """NaN if there is no noise to test against."""
    return float(2 * stdtr(freedom, -abs(estimate) / error)) if error > ROUNDING else np.nan
