"""Periods typed into options, such as --until."""

from calendar import monthrange
from datetime import date, timedelta

from epiweeks import Week

from epivane.core.errors import EpivaneError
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


def last_week(until: str | date | None) -> tuple[int, int]:
    """The year and number of the last week that `until` may reach, in either system."""
    if until is None:
        return date.max.year, 0
    _, end = days_of(until, False, "`--until`")
    label = parse_label(str(until))
    if label.kind == "week":
        return label.year or 0, label.number
    return max(Week.fromdate(end, system).weektuple() for system in ("iso", "cdc"))
