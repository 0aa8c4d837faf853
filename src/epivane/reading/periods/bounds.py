"""Periods typed into options, such as --until."""

from calendar import monthrange
from datetime import date, timedelta

import numpy as np
from epiweeks import Week

from epivane.core.calendar import SATURDAY, SUNDAY, Calendar
from epivane.core.errors import EpivaneError
from epivane.options.reading import ReaderOptions
from epivane.reading.periods.labels import parse_label


def days_of(typed: str | date, mmwr: bool, option: str) -> tuple[date, date]:
    """The first and last day of a day, week, month or year."""
    label = parse_label(str(typed))
    year, number = label.year or 0, label.number
    try:
        match label.kind:
            case "year":
                return date(year, 1, 1), date(year, 12, 31)
            case "month" | "number":
                return date(year, number, 1), date(year, number, monthrange(year, number)[1])
            case "week" if number:
                start = Week(year, 1, "cdc" if mmwr else "iso").startdate() + timedelta(weeks=number - 1)
                return start, start + timedelta(6)
            case "day":
                return date(year, number, label.day), date(year, number, label.day)
    except ValueError:
        pass
    raise EpivaneError(f"{option}: {str(typed)!r} is not a period. Write it like 2024-01-31, 2024-01 or 2024-W05.")


def period_of(text: str | date, calendar: Calendar, option: str) -> tuple[int, int]:
    """The first and last period dated within a day, week, month or year that the user typed."""
    start, end = days_of(text, calendar.weekday == (SATURDAY if calendar.ending else SUNDAY), option)
    first, last = calendar.periods(np.array([start, end], dtype="datetime64[D]")).tolist()
    return min(first + int(calendar.dates(first) < np.datetime64(start)), last), last


def find_today(options: ReaderOptions) -> date | None:
    typed = options.get("today")
    return None if typed is None else days_of(typed, options.get("weeks") == "mmwr", "`--today`")[1]


def last_week(until: str | date | None) -> tuple[int, int]:
    """The year and number of the last week that `until` may reach, in either system."""
    if until is None:
        return date.max.year, 0
    _, end = days_of(until, False, "`--until`")
    label = parse_label(str(until))
    if label.kind == "week":
        return label.year or 0, label.number
    return max(Week.fromdate(end, system).weektuple() for system in ("iso", "cdc"))
