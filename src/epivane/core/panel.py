"""Regular series of cases, as models see them."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from epivane.core.arrays import Floats, Ints
from epivane.core.calendar import Calendar
from epivane.core.measure import Measure
from epivane.core.units import one_case

Key = tuple[str, ...]
# Each total's lowest parts, with their weights: 1, or for rates a share of the population.
Totals = Mapping[Key, Mapping[Key, float]]

PER = 100_000  # the population that rates are given for
PERIODS_BEHIND = 3  # a series that ends longer than this before the latest one has stopped reporting
_FEW_SERIES = 0.25  # a share of those that still report


def name_series(key: Key) -> str:
    return " / ".join(key) if key else "the series"


@dataclass(frozen=True, eq=False, slots=True)
class Series:
    """One value a period from `start` on. NaN is a gap, and is never first or last."""

    key: Key
    start: int
    values: Floats
    calendar: Calendar
    # Each begins at `start` too, and runs on past the values as far as it is known.
    covariates: Mapping[str, Floats] = field(default_factory=dict)
    # Set on what a transform or a hybrid hands to the model inside it: these values may be negative.
    rescaled: bool = False
    measure: Measure = Measure.CASES
    ceiling: float = math.inf  # the most that a value can be: 100 for a percentage, or the population

    def __len__(self) -> int:
        return len(self.values)

    @property
    def name(self) -> str:
        return name_series(self.key)

    @property
    def last(self) -> int:
        return self.start + len(self.values) - 1

    @property
    def periods(self) -> Ints:
        return np.arange(self.start, self.last + 1)

    @property
    def known(self) -> Floats:
        return self.values[~np.isnan(self.values)]

    @property
    def holds_counts(self) -> bool:
        """Whether most values above 0 are whole; a few imputed ones do not make a series of rates."""
        cases = self.values[self.values > 0]
        return 2 * int(np.count_nonzero(cases != np.rint(cases))) <= len(cases)

    @property
    def one_case(self) -> float:
        """What one case amounts to: 1 for most counts."""
        return float(one_case(self.values[None])[0])

    def at(self, periods: Ints) -> Floats:
        """The values of these periods; NaN outside the series."""
        padded = np.concatenate([[np.nan], self.values, [np.nan]])
        return padded.take(periods - self.start + 1, mode="clip")

    def with_values(self, values: Floats) -> Self:
        """Other values from the same start, less any gaps at their ends."""
        known = np.flatnonzero(~np.isnan(values))
        first, stop = (int(known[0]), int(known[-1]) + 1) if len(known) else (0, 0)
        trimmed = values[first:stop]
        trimmed.flags.writeable = False
        covariates = {name: column[first:] for name, column in self.covariates.items()}
        return replace(self, start=self.start + first, values=trimmed, covariates=covariates)

    def until(self, period: int) -> Self:
        return self.with_values(self.values[: max(period - self.start + 1, 0)])

    def with_covariates_until(self, period: int) -> Self:
        stop = max(period - self.start + 1, 0)
        covariates = {name: column[:stop] for name, column in self.covariates.items()}
        return replace(self, covariates=covariates) if covariates else self

    def without(self, first: int, last: int) -> Self:
        """The series with the periods from `first` to `last` made gaps."""
        periods = self.periods
        return self.with_values(np.where((periods >= first) & (periods <= last), np.nan, self.values))


@dataclass(frozen=True, eq=False)
class Panel:
    """Series on one calendar, sorted by key. A model is never given an empty series."""

    by: tuple[str, ...]
    series: tuple[Series, ...]
    calendar: Calendar
    totals: Totals = field(default_factory=dict)  # which may name series that this panel lacks

    def __len__(self) -> int:
        return len(self.series)

    def __iter__(self) -> Iterator[Series]:
        return iter(self.series)

    @cached_property
    def parts(self) -> dict[int, Ints]:
        """For each total's position, the positions of the lowest series that it sums."""
        at = {one.key: position for position, one in enumerate(self.series)} if self.totals else {}
        found = {at[key]: [at[part] for part in parts if part in at] for key, parts in self.totals.items() if key in at}
        return {position: np.array(parts) for position, parts in sorted(found.items()) if parts}

    @property
    def lasts(self) -> Ints:
        return np.array([one.last for one in self.series], dtype=np.int64)

    @cached_property
    def end(self) -> int:
        """The latest period of any series."""
        return max((one.last for one in self.series if len(one)), default=0)

    @property
    def usual_end(self) -> int:
        """The latest period that more than a few series reach. A few may report ahead of the rest."""
        lasts = np.array([one.last for one in self.series if len(one)] or [0])
        return int(np.quantile(lasts[lasts >= lasts.max() - PERIODS_BEHIND], 1 - _FEW_SERIES, method="inverted_cdf"))

    def at(self, periods: Ints) -> Floats:
        """[series, period]. The periods are those of all series, or have a row for each."""
        each = np.broadcast_to(periods, (len(self), periods.shape[-1]))
        return np.reshape([one.at(own) for one, own in zip(self.series, each, strict=True)], each.shape)

    def with_series(self, series: Iterable[Series]) -> Self:
        return replace(self, series=tuple(series))

    def take(self, positions: Iterable[int]) -> Self:
        return self.with_series(self.series[position] for position in positions)

    def until(self, period: int) -> Self:
        """What was known at `period`; series that had not begun are left out."""
        return self.with_series(one.until(period) for one in self.series if len(one) and one.start <= period)
