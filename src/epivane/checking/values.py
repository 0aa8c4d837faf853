"""A panel's known values in one array, so that a rule tests all of its series at once."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from epivane.core.arrays import Bools, Floats, Ints
from epivane.core.calendar import Calendar
from epivane.core.panel import Panel
from epivane.core.units import one_case

SUBSTANTIAL = 10  # cases; fewer can fall to none by chance
_OFFSET = 2  # cases added before taking logs, so that steps among the smallest counts are not large
_NEARBY_STEPS = 24
_USUAL_SHARE = 0.9  # of the nearby steps are no larger than the usual one, so another wild value does not count
_OTHER_YEARS = (-3, -2, -1, 1, 2, 3)
_DAYS_OF_DRIFT = 14  # by which a season or a holiday moves from year to year
_VALUES_FOR_A_UNIT = 200
_ROWS_A_BATCH = 2000  # keeps the windows small, however many values are in doubt


@dataclass(frozen=True, eq=False)
class Values:
    """In order of series, then of period. An `index` picks some of them."""

    calendar: Calendar
    positions: Ints  # of each value's series in the panel
    periods: Ints
    values: Floats
    unit_of_series: Floats  # by position; NaN until it is needed

    @classmethod
    def of(cls, panel: Panel) -> Self:
        lengths = np.array([len(series.values) for series in panel], dtype=np.int64)
        starts = np.array([series.start for series in panel], dtype=np.int64)
        values = np.concatenate([np.empty(0), *(series.values for series in panel)])
        periods = np.arange(len(values)) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
        positions = np.repeat(np.arange(len(panel)), lengths)
        return cls(panel.calendar, positions, periods, values, np.full(len(panel), np.nan)).only(~np.isnan(values))

    def __len__(self) -> int:
        return len(self.values)

    def columns(self, wanted: Bools | Ints) -> tuple[Ints, Ints, Floats]:
        return self.positions[wanted], self.periods[wanted], self.values[wanted]

    def only(self, wanted: Bools) -> Self:
        return self if wanted.all() else type(self)(self.calendar, *self.columns(wanted), self.unit_of_series)

    def with_values(self, index: Ints, values: Floats | float) -> Self:
        changed = self.values.copy()
        changed[index] = values
        return replace(self, values=changed) if len(index) else self

    def total(self) -> Self:
        """The sum over series, as one series."""
        first = self.periods.min()
        periods = np.flatnonzero(np.bincount(self.periods - first))
        sums = np.bincount(self.periods - first, self.values)[periods].astype(np.float64)
        return type(self)(self.calendar, 0 * periods, first + periods, sums, np.full(1, np.nan))

    @cached_property
    def is_first(self) -> Bools:
        return np.diff(self.positions, prepend=-1) > 0

    @cached_property
    def is_last(self) -> Bools:
        return np.roll(self.is_first, -1)

    @cached_property
    def neighbours(self) -> tuple[Floats, Floats]:
        before, after = np.roll(self.values, 1), np.roll(self.values, -1)
        before[self.is_first], after[self.is_last] = np.nan, np.nan
        return before, after

    @cached_property
    def _begins_run(self) -> Bools:
        zero = self.values == 0
        return ~(zero & np.roll(zero, 1)) | self.is_first

    @cached_property
    def merged(self) -> Self:
        """The same, with each run of zeros as its first zero alone."""
        return self.only(self._begins_run)

    @cached_property
    def run_lengths(self) -> Ints:
        """How many values each of `merged` stands for."""
        return np.diff(np.flatnonzero(self._begins_run), append=len(self))

    @property
    def is_lasting(self) -> Bools:
        """Whether each of `merged` is a run of zeros too long for a year not yet published."""
        return self.run_lengths > np.ceil(self.calendar.year_length)

    def in_runs(self, index: Ints) -> Bools:
        """Whether each value is one that these of `merged` stand for."""
        chosen = np.zeros(len(self.merged), bool)
        chosen[index] = True
        return chosen.repeat(self.run_lengths)

    def around(self, index: Ints, offsets: Ints) -> Floats:
        """[index, offsets]: the values that many places on in the same series, or NaN."""
        places = index[:, None] + offsets
        inside = places.clip(0, len(self) - 1)
        same = (places == inside) & (self.positions[inside] == self.positions[index, None])
        return np.where(same, self.values[inside], np.nan)

    @cached_property
    def _keys(self) -> Ints:
        return (self.positions << 32) + self.periods

    def locate(self, index: Ints, lags: Ints) -> Ints:
        """[index, lags]: the series' values that many periods on, or -1."""
        wanted = self._keys[index, None] + lags
        found = np.searchsorted(self._keys, wanted, "right") - 1
        return np.where(self._keys[found] == wanted, found, -1)

    def in_other_years(self, index: Ints) -> Ints:
        """[index, year, some]: the series' values at about the same time of the years around, or -1."""
        drift = round(_DAYS_OF_DRIFT / self.calendar.frequency.days)
        lags = np.add.outer(self.calendar.years_back(_OTHER_YEARS), np.arange(-drift, drift + 1))
        keys, own = self._keys, index[:, None, None]
        found = np.searchsorted(keys, keys[own] + lags, "right") - 1
        covers = (keys[found] == keys[own] + lags) | (self.values[found] == 0) & ~self.is_last[found]  # zeros run on
        return np.where(covers & (self.positions[found] == self.positions[own]) & (found != own), found, -1)

    def units(self, index: Ints) -> Floats:
        """What one case amounts to in the series of these values."""
        series = np.unique(self.positions[index])
        for batch in filter(len, _batches(series[np.isnan(self.unit_of_series[series])])):
            firsts, stops = np.searchsorted(self.positions, [batch, batch + 1])
            width = min((stops - firsts).max(initial=1), _VALUES_FOR_A_UNIT)
            self.unit_of_series[batch] = one_case(self.around(stops - 1, np.arange(1 - width, 1)))
        return self.unit_of_series[self.positions[index]]

    def usual_step(self, index: Ints) -> Floats:
        """A large but ordinary change in logs near each value, leaving out its own; infinite if none is known."""
        return np.concatenate([self._usual_step(batch) for batch in _batches(index)])

    def _usual_step(self, index: Ints) -> Floats:
        reach = _NEARBY_STEPS + 1
        steps = np.abs(np.diff(logs(self.around(index, np.arange(-reach, reach + 1)), self.units(index)[:, None])))
        # Outwards from the value, a side at a time. Near an end, one side supplies more.
        steps = np.stack([steps[:, reach - 2 :: -1], steps[:, reach + 1 :]], axis=-1).reshape(-1, 2 * _NEARBY_STEPS)
        nearest = ~np.isnan(steps) & (np.cumsum(~np.isnan(steps), axis=1) <= _NEARBY_STEPS)
        ranks = (_USUAL_SHARE * nearest.sum(axis=1)).astype(np.int64)
        return np.sort(np.where(nearest, steps, np.inf), axis=1)[np.arange(len(index)), ranks]


def logs(values: Floats, units: Floats) -> Floats:
    return np.log(values / units + _OFFSET)


def _batches(index: Ints) -> list[Ints]:
    return np.array_split(index, len(index) // _ROWS_A_BATCH + 1)
