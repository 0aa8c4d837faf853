"""How a hub's task IDs name the series and the periods of a panel."""

import datetime
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from epivane.core.arrays import Days, Ints
from epivane.core.calendar import Calendar
from epivane.core.errors import EpivaneError, list_briefly
from epivane.core.frequency import MONTHLY, WEEKLY, ByFrequency
from epivane.core.panel import Panel

_NAMED_BY_ANY_DAY = ByFrequency("A hub file", {MONTHLY: True, WEEKLY: False})


def series_ids(panel: Panel, spellings: Mapping[str, Sequence[str]]) -> pl.DataFrame:
    """`position`, and each task ID that a key column fills: the one of its name, or else `location`.

    `spellings` holds the hub's values for each task ID; a code that lost its leading zeros gets them back.
    """
    keys = {name: [series.key[index] for series in panel] for index, name in enumerate(panel.by)}
    columns = {name: keys.pop(name) for name in spellings if name in keys}
    varying = [name for name, values in keys.items() if len(set(values)) > 1]
    if "location" in spellings and "location" not in columns:
        # Of several constant keys, such as a disease and its only region, the one that the hub knows.
        known = [name for name, values in keys.items() if len(keys) == 1 or values[0] in spellings["location"]]
        if len(varying) == 1 or (not varying and known):
            columns["location"] = keys[varying.pop() if varying else known[0]]
    if "series" in varying:  # the key that the reader gives to several columns of values
        raise EpivaneError(
            f"The cases have several columns of values: {list_briefly(sorted(set(keys['series'])))}. "
            "Name one with `--value`."
        )
    if varying:
        raise EpivaneError(
            f"The series differ by {list_briefly(varying)}, "
            f"but the hub's by {list_briefly(list(spellings)) or 'nothing'}. "
            "Keep one disease in the file, and name other key columns as the hub does."
        )
    spelled = {name: _restore_zeros(values, spellings[name]) for name, values in columns.items()}
    return pl.DataFrame({"position": np.arange(len(panel)), **spelled})


def _restore_zeros(codes: Sequence[str], known: Sequence[str]) -> list[str]:
    present = set(codes)
    padded = {code.lstrip("0"): code for code in known if code.isdigit() and code not in present}
    return [padded.get(code, code) for code in codes]


def periods_of(dates: ArrayLike, calendar: Calendar, what: str) -> Ints:
    """The period that each date names: any day of a month, and a week's last day or the day that dates it."""
    days = np.atleast_1d(np.asarray(dates, dtype="datetime64[D]"))
    periods = calendar.containing(days)
    if _NAMED_BY_ANY_DAY[calendar.frequency]:
        return periods
    ends = calendar.last_days(periods)
    if len(strays := np.flatnonzero((days != ends) & (days != calendar.dates(periods)))):
        day, end = days[strays[0]].item(), ends[strays[0]].item()
        raise EpivaneError(
            f"{what} {day} is a {day:%A}, but the cases' weeks end on a {end:%A}, such as {end}. "
            "Use the hub's own weeks; `--weeks mmwr` reads week numbers as ending on Saturday."
        )
    return periods


def target_dates(reference: datetime.date, horizons: Ints, calendar: Calendar) -> Days:
    if _NAMED_BY_ANY_DAY[calendar.frequency]:
        return calendar.last_days(calendar.periods(str(reference)) + horizons)
    return np.datetime64(reference) + calendar.frequency.length * horizons.astype("timedelta64[D]")
