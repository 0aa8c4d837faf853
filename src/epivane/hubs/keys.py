"""How a hub's task IDs name the series and the periods of a panel."""

import datetime
import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from epivane.core.arrays import Days, Ints
from epivane.core.calendar import Calendar
from epivane.core.cases import Cases
from epivane.core.errors import EpivaneError, list_briefly
from epivane.core.panel import Panel


def series_ids(panel: Panel, spellings: Mapping[str, Sequence[str]]) -> pl.DataFrame:
    """`position`, and each task ID that a key column fills: the one of its name, or else `location`.

    `spellings` holds the hub's values for each task ID; a code that differs from one of them only in
    case, punctuation or leading zeros is given the hub's spelling.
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
    spelled = {name: _respell(values, spellings[name]) for name, values in columns.items()}
    return pl.DataFrame({"position": np.arange(len(panel)), **spelled})


def simplify(code: str) -> str:
    return re.sub(r"[\W_]", "", code).casefold().lstrip("0") or code


def _respell(codes: Sequence[str], known: Sequence[str]) -> list[str]:
    """Never two codes alike."""
    present, alike = set(codes), Counter(map(simplify, set(codes)))
    free = {simplify(code): code for code in known if code not in present and alike[simplify(code)] == 1}
    kept = present.intersection(known)
    return [code if code in kept else free.get(simplify(code), code) for code in codes]


def populations_of(cases: Cases) -> dict[int, float]:
    """The latest of each series that has one, by position."""
    if "population" not in cases.frame.columns:
        return {}
    latest = cases.frame.group_by(cases.by or pl.lit(0), maintain_order=True).agg(
        pl.col("population").drop_nulls().last()
    )
    return {position: count for position, count in enumerate(latest["population"]) if count}


def periods_of(dates: ArrayLike, calendar: Calendar, what: str, lag: int | None = None) -> Ints:
    """The period that each date names: any day of a month, and a week's last day or the day that dates it.

    With a `lag`, a day in mid-week names the week so many before the last that has ended.
    """
    days = np.atleast_1d(np.asarray(dates, dtype="datetime64[D]"))
    periods = calendar.containing(days)
    if not calendar.dated_by_weekday:
        return periods
    ends = calendar.last_days(periods)
    in_mid_week = (days != ends) & (days != calendar.dates(periods))
    if lag is not None:
        return periods - (1 + lag) * in_mid_week
    if len(strays := np.flatnonzero(in_mid_week)):
        day, end = days[strays[0]].item(), ends[strays[0]].item()
        raise EpivaneError(
            f"{what} {day} is a {day:%A}, but the cases' weeks end on a {end:%A}, such as {end}. "
            "Use the hub's own weeks; `--weeks mmwr` reads week numbers as ending on Saturday."
        )
    return periods


def target_dates(reference: datetime.date, horizons: Ints, calendar: Calendar) -> Days:
    if not calendar.dated_by_weekday:
        return calendar.last_days(calendar.periods(str(reference)) + horizons)
    return np.datetime64(reference) + calendar.frequency.length * horizons.astype("timedelta64[D]")
