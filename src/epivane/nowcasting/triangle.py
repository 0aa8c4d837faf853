"""The reporting triangle: recent periods as they looked today, one period ago, two periods ago, and so on.

Each such look back is a snapshot. Arrays are [series, snapshot, lag]: the last snapshot is today's, and lag 0 is the
period in which a snapshot falls. A period thus moves along a diagonal, by one snapshot and one lag at a time.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from epivane.core.arrays import Ints
from epivane.core.calendar import Calendar
from epivane.core.errors import EpivaneError
from epivane.core.frequency import DAILY, MONTHLY, WEEKLY, ByFrequency
from epivane.core.holidays import EFFECTS, calendar_effects
from epivane.nowcasting.versions import Versions

Array = NDArray[Any]  # large ones are in single precision, which halves their time and memory

MAX_LAGS = 400  # periods that are not yet final
_MAX_COUNT = 1e6  # in units; beyond it, single precision could not tell a change of one unit
_CHANGES_FOR_A_UNIT = 30  # fewer whole numbers could share a step by chance


@dataclass(frozen=True)
class Pace:
    """How far back to look, in periods."""

    snapshots: int
    history: int  # from which the season is learned
    memory: float  # the half-life of what is known about delays
    cycle: float  # after which incidence repeats itself
    weekdays: int  # periods in the cycle that reporting follows

    @property
    def warm_up(self) -> int:
        """The final periods from which a prior starts."""
        return round(2 * self.memory)


PACES = ByFrequency(
    "A nowcast",
    {
        DAILY: Pace(snapshots=112, history=168, memory=14, cycle=7, weekdays=7),
        WEEKLY: Pace(snapshots=80, history=365, memory=6, cycle=WEEKLY.year_length, weekdays=1),
        MONTHLY: Pace(snapshots=48, history=96, memory=5, cycle=MONTHLY.year_length, weekdays=1),
    },
)


@dataclass(frozen=True, eq=False)
class Triangle:
    """Values are in units: the smallest step by which a series moves, which for counts is one case."""

    values: Array  # [series, snapshot, lag]; the last lag holds final values; NaN before a period's first report
    latest: Array  # [series, period] as known today, up to `last`
    units: Array  # [series]
    positions: Ints  # [series] in the panel
    families: Ints  # [series], rising; series of one family inform each other
    last: int  # the period that holds today
    calendar: Calendar
    omits_zeros: bool

    @classmethod
    def of(cls, versions: Versions, today: int, max_delay: int) -> Self:
        """Of the series that have had a report by `today`, as one family."""
        calendar, pace = versions.calendar, PACES[versions.calendar.frequency]
        last = int(calendar.containing(np.datetime64(today, "D")))
        # What was still open in the last release stays so, however long ago that was.
        released = today if versions.continuous else int(versions.release_days[versions.release_days <= today][-1])
        lags = max(last - int(calendar.containing(np.datetime64(released - max_delay + 1, "D"))) + 1, 1)
        if lags > MAX_LAGS:
            raise EpivaneError(
                f"Over {MAX_LAGS} {calendar.unit}s are not final. Lower `--max-delay`, or give an earlier `--today`."
            )
        periods = last + np.arange(1 - pace.snapshots, 1)[:, None] - np.arange(lags + 1)
        final_days = calendar.last_days(periods).view(np.int64) + max_delay
        days = np.minimum(_snapshot_days(versions, released, pace.snapshots)[:, None], final_days)
        days[:, -1] = np.minimum(final_days[:, -1], today)
        history = last + np.arange(1 - pace.history - lags, 1)
        first_days, omits_zeros = versions.first_days(), versions.omits_zeros(today)
        rows = np.flatnonzero(first_days <= today)
        values, latest = (versions.known(*when)[rows].clip(min=0) for when in ((periods, days), (history, today)))
        if omits_zeros:  # a series that began earlier may have had no case since
            history_day = calendar.last_days(history[0]).view(np.int64)
            for first, day in ((values[:, 0, 0], days[0, 0]), (latest[:, 0], history_day)):
                first[np.isnan(first) & (first_days[rows] <= day)] = 0
        units = _smallest_steps(values, latest)
        values, latest = (values / units[:, None, None]).astype(np.float32), latest / units[:, None]
        return cls(values, latest, units, rows, 0 * rows, last, calendar, omits_zeros)

    @property
    def pace(self) -> Pace:
        return PACES[self.calendar.frequency]

    @property
    def lags(self) -> int:
        """How many periods are not yet final."""
        return self.values.shape[2] - 1

    def take(self, rows: Ints, families: Ints) -> Self:
        """These series in these families, with the zeros that the source left out since each family's first report."""
        part = replace(self, units=self.units[rows], positions=self.positions[rows], families=families)
        values, latest = self.values[rows], self.latest[rows]
        if self.omits_zeros:
            values[np.isnan(values) & part._begun(np.isfinite(values[..., :-1]).sum(axis=2))[..., None]] = 0
            latest[np.isnan(latest) & part._begun(~np.isnan(latest))] = 0
        return replace(part, values=values, latest=latest)

    def pool(self, values: Array) -> Array:
        """For each series, the sum over its family."""
        _, firsts, sizes = self._members
        if len(firsts) == 1:
            return np.broadcast_to(values.sum(axis=0), values.shape)
        return np.repeat(np.add.reduceat(values, firsts), sizes, axis=0)

    def effect(self, name: str, periods: Ints) -> Array:
        """One of the calendar's `EFFECTS`, for periods from the start of `latest` to the one after `last`."""
        return self._effects[periods - self.last + self.latest.shape[1] - 1, EFFECTS.index(name)]

    def _begun(self, present: Array) -> Array:
        return np.cumsum(self.pool(present * 1.0), axis=1) > 0

    @cached_property
    def _members(self) -> tuple[Ints, Ints, Ints]:
        return np.unique(self.families, return_index=True, return_counts=True)

    @cached_property
    def _effects(self) -> Array:
        return calendar_effects(self.calendar, self.last - self.latest.shape[1] + 1, self.last + 1)


def _snapshot_days(versions: Versions, latest: int, count: int) -> Ints:
    """The latest snapshot's day, and the same day of earlier periods, or a release that came early or late."""
    calendar, releases = versions.calendar, versions.release_days[versions.release_days <= latest]
    anchor = np.datetime64(latest, "D")
    periods = calendar.containing(anchor) + np.arange(1 - count, 1)
    dates = calendar.first_days(periods) + (anchor - calendar.first_days(periods[-1]))
    days = np.minimum(dates, calendar.last_days(periods)).view(np.int64)
    nearest = releases[np.searchsorted((releases[1:] + releases[:-1]) / 2, days)]
    is_near = 2 * np.abs(nearest - days) < calendar.frequency.days
    return days if versions.continuous else np.where(is_near, nearest, days)


def _smallest_steps(values: Array, latest: Array) -> Array:
    """Not `core.units.one_case`, which sees no revisions. The networks were trained in these units."""
    revisions = (values[:, 1:, 1:] - values[:, :-1, :-1]).reshape(len(values), -1)
    steps = np.abs(np.concatenate([revisions, np.diff(latest), latest], axis=1))
    largest = np.where(np.isnan(latest), 0, np.abs(latest)).max(axis=1)
    moved = steps > 1e-9 * largest[:, None]  # less is a rounding error
    smallest = np.maximum(np.where(moved, steps, np.inf).min(axis=1), largest / _MAX_COUNT)
    few_counts = (moved.sum(axis=1) < _CHANGES_FOR_A_UNIT) & ~(latest % 1 > 0).any(axis=1)
    return np.where(few_counts | np.isinf(smallest), np.maximum(largest / _MAX_COUNT, 1), smallest)
