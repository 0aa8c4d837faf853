"""Made-up counts whose cases are reported late."""

from datetime import date, timedelta

import numpy as np
import polars as pl

from epivane.core.calendar import Calendar
from epivane.core.frequency import WEEKLY
from epivane.core.panel import Panel, Series
from epivane.nowcasting.versions import Versions

WEEKS = Calendar(WEEKLY, weekday=5)
FIRST_DAY = date(2019, 1, 5)


def waves(series, periods, level=200, seed=0):
    """Counts [series, periods] that rise and fall."""
    rng = np.random.default_rng(seed)
    angle = np.arange(periods) / 6 + rng.uniform(0, 6, (series, 1))
    return rng.poisson(level * np.exp(0.6 * np.sin(angle) + rng.normal(0, 0.08, angle.shape)))


def reports(counts, shares, calendar=WEEKS, seed=0):
    """The frame of versions. `shares` [..., lags] of each period's cases come out 0, 1, … periods after its end."""
    totals = np.random.default_rng(seed).multinomial(counts, shares).cumsum(axis=2)
    positions, steps, lags = np.indices(totals.shape).reshape(3, -1)
    periods = calendar.containing(np.datetime64(FIRST_DAY)) + steps
    return pl.DataFrame(
        {"position": positions, "period": periods, "as_of": calendar.last_days(periods + lags), "value": totals.ravel()}
    )


def versions_of(frame, calendar=WEEKS, keys=None, continuous=False):
    keys = keys or [(str(position),) for position in range(frame["position"].max() + 1)]
    return Versions.of(frame, keys, calendar, continuous)


def end_of(step, calendar=WEEKS, later=0):
    """The last day of a period, counted from the first."""
    return calendar.last_days(calendar.containing(np.datetime64(FIRST_DAY)) + step).item() + timedelta(later)


def history_of(versions, today):
    """The periods that had ended, as they were known on a day."""
    calendar, day = versions.calendar, np.datetime64(today)
    periods = np.arange(versions.periods.min(), calendar.containing(day + np.timedelta64(1, "D")))
    values = versions.known(periods, day.astype(int))
    series = (
        Series(key, int(periods[0]), row, calendar).with_values(row)
        for key, row in zip(versions.keys, values, strict=True)
    )
    return Panel(("region",), tuple(one for one in series if len(one)), calendar)
