"""Every value that was ever reported for each period, to be looked up as known on any day."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, cast

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from epivane.core.arrays import Bools, Floats, Ints
from epivane.core.calendar import Calendar
from epivane.core.cases import Cases
from epivane.core.panel import Key, Panel

_BITS = 21  # for a period or a day within one sort key; enough for 2,800 years on each side of 1970
_LONGEST_DELAY_DAYS = 365  # later changes are restatements, not delays
_LONGEST_DELAY_PERIODS = 90
_RECENT_DAYS = 3 * 365
_RESTATED = 5  # a change counts for at most this many times the usual one at its lag
_RESTATEMENTS = 2  # as many as are allowed for, given eight releases for each
_MIN_PERIODS = 5  # from the first reports on; rare late batches hardly show in the usual changes, but add up
_SHARE_LEFT = 0.007  # a value counts as final once it moves by less than this, on balance


@dataclass(frozen=True, eq=False)
class Versions:
    """Rows sorted by position, period and day. Days are counted from January 1970."""

    positions: Ints
    periods: Ints
    days: Ints
    values: Floats
    keys: Sequence[Key]
    calendar: Calendar
    continuous: bool = False  # reports can come on any day, and no row means that nothing was reported

    @classmethod
    def of(cls, frame: pl.DataFrame, keys: Sequence[Key], calendar: Calendar, continuous: bool = False) -> Self:
        """From the columns `position`, `period`, `as_of` and `value`, the total that was known on that day."""
        rows = frame.select(
            pl.col("position", "period", "as_of").cast(pl.Int64), pl.col("value").cast(pl.Float64).fill_nan(None)
        )
        rows = rows.drop_nulls().sort("position", "period", "as_of", maintain_order=True)
        positions, periods, days, values = (column.to_numpy() for column in rows)
        return cls(positions, periods, days, values, keys, calendar, continuous)

    @classmethod
    def of_cases(cls, cases: Cases, panel: Panel) -> Self:
        """`panel` is that of the cases, and gives the series' positions."""
        keys, frame = [series.key for series in panel], cast(pl.DataFrame, cases.versions)
        position = pl.lit(0)
        if cases.by:
            known = pl.DataFrame(keys, schema=dict.fromkeys(cases.by, pl.String), orient="row")
            numbered = known.with_row_index("date")  # no key has that name
            position = pl.lit(frame.select(cases.by).join(numbered, cases.by, "left", maintain_order="left")["date"])
        periods = cases.calendar.periods(frame["date"].to_numpy())
        return cls.of(
            frame.select("as_of", "value", position=position, period=periods), keys, cases.calendar, cases.continuous
        )

    @cached_property
    def release_days(self) -> Ints:
        first = self.days.min()
        return np.flatnonzero(np.bincount(self.days - first)) + first

    @cached_property
    def _sort_keys(self) -> Ints:
        return _sort_key(self.positions, self.periods, self.days)

    def known(self, periods: Ints, days: ArrayLike) -> Floats:
        """[series, *periods.shape]: each period's value as known on its day, or NaN before its first report."""
        wanted = _sort_key(np.arange(len(self.keys)).reshape(-1, *[1] * periods.ndim), periods, days)
        rows = np.searchsorted(self._sort_keys, wanted, side="right") - 1
        found = (rows >= 0) & (self._sort_keys[rows] >> _BITS == wanted >> _BITS)
        return np.where(found, self.values[rows], np.nan)

    def capped(self, positions: Ints, periods: Ints) -> Self:
        """With no version of these periods above the latest value of the period before."""
        values, cells = self.values.copy(), self._sort_keys >> _BITS
        for cell in _sort_key(positions, periods, 0) >> _BITS:
            before, first, stop = np.searchsorted(cells, [cell - 1, cell, cell + 1])
            if before < first:
                values[first:stop] = np.minimum(values[first:stop], values[first - 1])
        return replace(self, values=values)

    def first_days(self) -> Ints:
        """The day of each series' first report."""
        days = np.full(len(self.keys), np.iinfo(np.int64).max)
        np.minimum.at(days, self.positions, self.days)
        return days

    def holds_counts(self, today: int) -> Bools:
        """For each series, whether all its values are whole."""
        broken = (self.values != np.rint(self.values)) & (self.days <= today)
        return np.bincount(self.positions[broken], minlength=len(self.keys)) == 0

    def omits_zeros(self, today: int) -> bool:
        """Whether a period without a row has had no cases so far, as in a table that was counted from a line list."""
        return self.continuous or bool(self.values[self.days <= today].min() == 1)

    def choose_max_delay(self, today: int) -> int:
        """The days after which recent periods have hardly changed."""
        frequency = self.calendar.frequency
        longest = min(_LONGEST_DELAY_DAYS, round(_LONGEST_DELAY_PERIODS * frequency.days))
        ages = self.days - self.calendar.last_days(self.periods).view(np.int64)
        # The first version brings the whole history at once, which says nothing of delays.
        releases = self.release_days[self.release_days <= today]
        since = max(releases[0], releases[-1] - _RECENT_DAYS)
        rows = (self.days > since) & (self.days <= today) & (ages <= longest)
        revises = np.diff(self._sort_keys >> _BITS, prepend=-1) == 0
        changes = np.where(revises, np.diff(self.values, prepend=0), self.values)
        lags = ((ages[rows] - 0.5).clip(min=0) / frequency.days).astype(np.int64)
        cells = pl.DataFrame({"lag": lags, "period": self.periods[rows], "change": changes[rows]})
        cells = cells.group_by("lag", "period").agg(pl.sum("change")).filter(pl.col("change") != 0)
        # A restatement changes each lag once, whereas a delay recurs.
        cells = cells.filter(pl.len().over("lag") > min(_RESTATEMENTS, len(releases) // 8))
        limit = _RESTATED * pl.col("change").abs().median().over("lag")
        cells = cells.with_columns(pl.col("change").clip(-limit, limit)).sort("lag", "period")
        by_period = np.abs(np.bincount(cells["lag"].to_numpy(), cells["change"].to_numpy(), 1))
        left = np.cumsum(by_period[::-1])[::-1]
        periods = max(int((left > _SHARE_LEFT * left[0]).sum()), int(np.argmax(by_period > 0)) + _MIN_PERIODS)
        return round(periods * frequency.days)


def _sort_key(positions: Ints, periods: Ints, days: ArrayLike) -> Ints:
    middle = 1 << _BITS - 1
    return (positions << 2 * _BITS) + (periods + middle << _BITS) + np.add(days, middle)
