"""Periods typed into options, and where `--until` and `--today` end the table."""

from calendar import monthrange
from datetime import date, timedelta

import numpy as np
from epiweeks import Week

from epivane.core.calendar import SATURDAY, SUNDAY, Calendar
from epivane.core.errors import EpivaneError
from epivane.core.frequency import DAILY
from epivane.options.reading import ReaderOptions
from epivane.reading.limits import LAST_YEAR
from epivane.reading.periods.labels import parse_label
from epivane.reading.state import find_dating


def days_of(typed: str | date, mmwr: bool, option: str) -> tuple[date, date]:
    """The first and last day of a day, week, month, quarter or year."""
    label = parse_label(str(typed))
    year, number = label.year or 0, label.number
    try:
        match label.kind:
            case "year":
                return date(year, 1, 1), date(year, 12, 31)
            case "month" | "number":
                return date(year, number, 1), date(year, number, monthrange(year, number)[1])
            case "quarter":
                return date(year, 3 * number - 2, 1), date(year, 3 * number, monthrange(year, 3 * number)[1])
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


def find_cutoff(days: dict[int, date], options: ReaderOptions) -> date:
    """The last day to read, as far as can be told before the frequency is known."""
    weekend = all(day.weekday() >= SATURDAY for day in days.values())
    mmwr = options.get("weeks") == "mmwr" or (weekend and not options.get("weeks"))
    until = options.get("until")
    return min(date.max if until is None else days_of(until, mmwr, "`--until`")[1], _find_end_of_table(options))


def find_last_step(own: Calendar, days: dict[int, date], options: ReaderOptions) -> int:
    """A day cuts off the period that it falls within, unless it is that period's own date."""
    last = own.last_ended(find_cutoff(days, options))
    if (until := options.get("until")) is not None and own.frequency != DAILY:
        start, end = days_of(until, False, "`--until`")
        if start < end or end in days.values() or own.date_of(int(own.periods(np.datetime64(end)))) == end:
            last = period_of(until, own, "`--until`")[1]
    return min(last, own.last_ended(_find_end_of_table(options)))


def _find_end_of_table(options: ReaderOptions) -> date:
    """Without versions, `--today` can only cut the periods."""
    return date.max if find_dating(options) else find_today(options) or date.max


def find_last_week(until: str | date | None) -> tuple[int, int]:
    """The year and number of the last week that `until` may reach, in either system."""
    if (label := parse_label(str(until))).kind == "week":
        return label.year or 0, label.number
    end = date(LAST_YEAR + 1, 2, 1) if until is None else days_of(until, False, "`--until`")[1]
    return max(Week.fromdate(end, system).weektuple() for system in ("iso", "cdc"))
