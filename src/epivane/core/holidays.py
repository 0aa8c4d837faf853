"""What the calendar does to reported counts: period length, days off, the Lunar New Year and the year's end."""

import re
import threading
import warnings
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from epivane.core.calendar import Calendar, weekdays
from epivane.core.frequency import DAYS_A_YEAR

if TYPE_CHECKING:
    from holidays import HolidayBase

_WARNING_FILTERS = threading.Lock()  # they are shared by all threads
EFFECTS = ("length", "weekend", "holiday", "lunar_new_year", "after_lunar_new_year", "year_end", "sin", "cos", "known")
_LUNAR_NEW_YEAR = re.compile("(Chinese|Lunar|Korean) New Year")


def calendar_effects(calendar: Calendar, first: int, last: int) -> NDArray[np.float32]:
    """`EFFECTS` of the periods from `first` to `last`: [periods, effects].

    `length` is the log of the period's days over the usual number; `sin` and `cos` place it in the year; `known` says
    whether the holidays are known. The others are shares of the period's days.
    """
    edges, country = calendar.first_days(np.arange(first, last + 2)), calendar.country
    years = edges.astype("datetime64[Y]")
    earliest, latest = (int(year.astype(int)) + 1970 for year in years[[0, -1]])
    daily = np.concatenate([_days_of(year, country) for year in range(earliest, latest + 1)])
    positions = (edges - years[0].astype("datetime64[D]")).astype(int)
    days = np.diff(positions)
    shares = np.add.reduceat(daily[: positions[-1]], positions[:-1]) / days[:, None]
    length = np.log(days / calendar.frequency.days)
    angle = 2 * np.pi * (edges[:-1].astype(int) + days / 2) / DAYS_A_YEAR
    return np.column_stack([length, shares[:, :-1], np.sin(angle), np.cos(angle), shares[:, -1] == 1]).astype(
        np.float32
    )


@cache
def _days_of(year: int, country: str | None) -> NDArray[np.float64]:
    """For each day of the year, whether it counts towards each effect from `weekend` to `year_end`, and `known`."""
    start = np.datetime64(year - 1970, "Y")
    days = np.arange(start, start + np.timedelta64(1, "Y"), dtype="datetime64[D]")
    weekday = weekdays(days)
    position = np.arange(len(days))
    year_end = (position < 2) | (position >= len(days) - 8)
    weekend = weekday >= 5
    holiday = during = after = np.zeros(len(days), bool)
    named = _find_holidays(year, country) if country else None
    if named:
        worked = np.array(sorted(named.weekend_workdays), "datetime64[D]")
        weekend = np.isin(weekday, list(named.weekend)) & ~np.isin(days, worked)
        holiday = np.isin(days, np.array(list(named), "datetime64[D]")) & ~weekend
        festival = [day.timetuple().tm_yday - 1 for day, name in named.items() if _LUNAR_NEW_YEAR.search(name)]
        if festival:
            since = position - np.median(festival)
            during, after = (since >= -7) & (since < 7), (since >= 7) & (since < 28)
    return np.column_stack([weekend, holiday, during, after, year_end, np.full(len(days), bool(named))]).astype(float)


def _find_holidays(year: int, country: str) -> "HolidayBase | None":
    """For a year that it does not cover, the library gives no holidays, or some of them and a warning."""
    import holidays

    code, _, part = country.partition("-")
    with _WARNING_FILTERS, warnings.catch_warnings():
        warnings.filterwarnings("error", module="holidays")
        warnings.simplefilter("ignore", DeprecationWarning)
        try:
            return holidays.country_holidays(code, part or None, years=year, language="en_US")
        except Warning:
            return None
