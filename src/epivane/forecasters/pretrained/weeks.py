"""Daily forecasts, drawn towards the weekly forecast of the same data.

The daily networks read four months, and know the weekdays. The weekly ones read seven years, and know the season.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from epivane.core.arrays import Floats, Ints
from epivane.core.calendar import Calendar
from epivane.core.frequency import WEEKLY
from epivane.core.quantiles import MEDIAN
from epivane.forecasters.pretrained.batch import Batch
from epivane.forecasters.pretrained.consensus import consensus, on_own_scale, spread
from epivane.forecasters.pretrained.packed import PackedPanel
from epivane.forecasters.pretrained.parts import OWN
from epivane.forecasters.pretrained.relatives import Family

_WEEK = 7
_WEEKLY_SHARES = (
    0.45,
    0.6,
    0.7,
    0.85,
    1.0,
)  # of the level and the spread, by week ahead
_WEEKS_TO_TRUST = 104  # of history; with fewer, the weeks know little that the days do not
_TRUST_AT_FIRST = 0.1  # so that weeks and days do not part even in a new outbreak
_MIN_DAYS = 4  # with a report, for a week to count
_MIN_CASES = 0.5  # a week; below it, a ratio of two forecasts means little


@dataclass(frozen=True, eq=False)
class _Weeks(PackedPanel):
    """Daily values that are cut as weeks, each dated by its last day."""

    def cut(self, rows: Ints, ends: int | Ints, length: int) -> Floats:
        last_days = self.calendar.dates(ends).astype(np.int64)
        days = super().cut(rows, last_days, _WEEK * length).reshape(len(rows), length, _WEEK)
        known = (days == days) @ np.ones(_WEEK)
        return np.where(known >= _MIN_DAYS, np.nan_to_num(days) @ np.ones(_WEEK) * _WEEK / known.clip(min=1), np.nan)


def agree_with_weeks(packed: PackedPanel, families: Sequence[Family], days: Batch, logs: Floats) -> Floats:
    """`logs` [series, days, 23] at a level between their own and that of the weeks that follow the origin."""
    origin, ahead = families[0].origin, np.arange(logs.shape[1] // _WEEK)
    calendar = Calendar(WEEKLY, packed.calendar.date_of(origin).weekday(), packed.calendar.country, ending=True)
    by_week = _Weeks(calendar, packed.values, packed.offsets, packed.starts, packed.lasts)
    last = int(calendar.periods(packed.calendar.dates(origin)))
    weeks = Batch.of(by_week, [replace(one, origin=last) for one in families])
    weekly_logs = consensus(weeks, len(ahead))[0]
    seen = weeks.known[:, OWN]
    history, current = seen.sum(axis=-1, keepdims=True), seen[:, -2:].max(axis=-1, keepdims=True)
    shares = np.take(_WEEKLY_SHARES, ahead, mode="clip")
    shares = current * np.where(shares < 1, shares * np.minimum(history / _WEEKS_TO_TRUST + _TRUST_AT_FIRST, 1), 1)
    logs = _spread_as_weeks(logs, weekly_logs, shares)
    # The mean of the quantiles adds up nearly as a mean does, and no far tail sways it.
    daily, weekly = on_own_scale(logs, days)[0].mean(axis=-1), on_own_scale(weekly_logs, weeks)[0].mean(axis=-1)
    reported = days.known[:, OWN, -len(_WEEKLY_SHARES) * _WEEK :].reshape(len(logs), -1, _WEEK).sum(axis=1) + 0.01
    summed = np.einsum("swd,sd->sw", daily.reshape(len(logs), -1, _WEEK), _WEEK * reported / reported.sum(1)[:, None])
    floor = _MIN_CASES * days.units[:, None]
    shifts = _by_day(np.log((weekly + floor) / (summed + floor)) * shares)
    return np.log1p(np.expm1(logs.clip(0, 30)) * np.exp(shifts)[..., None])


def _spread_as_weeks(logs: Floats, weekly_logs: Floats, shares: Floats) -> Floats:
    """Towards the spread of each day's week, with what a single day adds to it."""
    daily = spread(logs).reshape(len(logs), -1, _WEEK).mean(axis=-1)
    weekly = spread(weekly_logs)[..., 0]
    noise = (daily[:, :1] ** 2 - weekly[:, :1] ** 2).clip(min=0)
    factors = np.exp(_by_day(np.log((np.sqrt(weekly**2 + noise) / daily).clip(0.2, 5)) * shares))
    median = logs[..., MEDIAN, None]
    return median + (logs - median) * factors[..., None]


def _by_day(by_week: Floats) -> Floats:
    """From zero at the origin, through each week's value at its middle."""
    count = by_week.shape[1]
    middles, steps = np.append(0, _WEEK * np.arange(count) + (_WEEK + 1) / 2), np.arange(1, count * _WEEK + 1)
    return by_week @ np.array([np.interp(steps, middles, row) for row in np.eye(count + 1)[1:]])
