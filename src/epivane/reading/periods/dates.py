"""Labels as days, with the order of day and month settled. Results are by label code."""

import re
from collections.abc import Iterable
from datetime import date, timedelta

import numpy as np

from epivane.core.errors import EpivaneError
from epivane.options.reading import ReaderOptions
from epivane.reading.layouts.pieces import PeriodTable
from epivane.reading.log import ReadLog, quote
from epivane.reading.periods.labels import Label, full_year
from epivane.reading.periods.weeks import week_dates

_MIDNIGHT_SOMEWHERE = re.compile(r"[T ]((?:1[3-9]|2\d):[03]0|00:00)(:00(\.0+)?)? ?(Z|UTC|[+-]\d\d:?\d\d)$")


def to_days(dated: PeriodTable, options: ReaderOptions, log: ReadLog) -> dict[int, date]:
    """The day that dates each label. A week 53 that only pads a grid gets none."""
    used = {code: label for code, label in enumerate(dated.labels) if label.dated}
    groups: dict[str, dict[int, Label]] = {}
    for code, label in used.items():
        groups.setdefault(label.kind, {})[code] = label
    if "quarter" in groups:
        raise EpivaneError(
            f"The data are quarterly ({dated.example(min(groups['quarter']), log)}), and epivane forecasts "
            "monthly or weekly data. Export them by month or week."
        )
    if "week" in groups:
        if len(groups) > 1:
            rare = min(groups[min(groups, key=lambda kind: len(groups[kind]))])
            raise EpivaneError(f"{dated.example(rare, log)} is not written like the other periods. Correct it.")
        return week_dates(used, dated, options, log)
    days = {}
    for code, label in {**groups.get("month", {}), **groups.get("day", {})}.items():
        if not (day := _date(label.year, label.number, label.day if label.kind == "day" else 1)):
            raise EpivaneError(f"{dated.example(code, log)} is not in the calendar. Correct it.")
        days[code] = day
    if "unordered" in groups:
        days |= _order_dates(groups["unordered"], days, dated, options, log)
    return _restore_midnights(days, dated, log)


def _restore_midnights(days: dict[int, date], dated: PeriodTable, log: ReadLog) -> dict[int, date]:
    """East of Greenwich, midnight is late on the day before in UTC. Summer time, or the months' ends, give it away."""
    times = {code: found[1] for code in days if (found := _MIDNIGHT_SOMEWHERE.search(dated.texts[code]))}
    moved = {code: days[code] + timedelta(time != "00:00") for code, time in times.items()}
    if len(moved) < len(days) or moved == days:
        return days
    if len(set(times.values())) != 2 and any(day.day != 1 for day in moved.values()):
        return days
    log.warnings.append("Times late in a day are taken for the start of the next day, in another zone.")
    return moved


def _date(year: int | None, month: int, day: int) -> date | None:
    try:
        return date(year or 0, month, day)
    except ValueError:
        return None


def _order_dates(
    labels: dict[int, Label], sure: dict[int, date], dated: PeriodTable, options: ReaderOptions, log: ReadLog
) -> dict[int, date]:
    """The one order of day, month and year that gives real dates, or else the one that gives regular dates."""
    readings = {
        "day-first": {code: _date(full_year(one.year or 0), one.day, one.number) for code, one in labels.items()},
        "month-first": {code: _date(full_year(one.year or 0), one.number, one.day) for code, one in labels.items()},
        "year-first": {code: _date(full_year(one.number), one.day, one.year or 0) for code, one in labels.items()},
    }
    if order := options.get("dates"):
        readings = {order: readings[order]}
    valid = {name: {code: day for code, day in days.items() if day} for name, days in readings.items()}
    best = max(valid, key=lambda name: len(valid[name]))
    if len(valid[best]) < len(labels):
        wrong = dated.example(next(code for code in labels if code not in valid[best]), log)
        raise EpivaneError(f"{wrong} is not a {best} date, as the others are. Correct it.")
    valid = {name: days for name, days in valid.items() if len(days) == len(labels)}
    fill = {name: _measure_regularity([*days.values(), *sure.values()]) for name, days in valid.items()}
    best = max(fill, key=fill.__getitem__)
    for rival in valid:
        beaten = fill[best] > 2 * fill[rival] and (fill[best] >= 0.5 or rival == "year-first")
        if valid[rival] != valid[best] and not beaten:
            code = next(code for code in labels if valid[rival][code] != valid[best][code])
            raise EpivaneError(
                f"{dated.example(code, log)} is {valid[best][code]} if dates are {best}, and {valid[rival][code]} "
                f"if they are {rival}. Say which with `--dates {best}` or `--dates {rival}`."
            )
    code = next((code for code, one in labels.items() if one.number != one.day), min(labels))
    told = log.facts if len(valid) == 1 else log.warnings
    told.append(f"Dates are read {best}: {quote([dated.texts[code]])} is {valid[best][code]}.")
    return valid[best]


def _measure_regularity(dates: Iterable[date]) -> float:
    """The share of their span that dates fill, at their usual step of up to a month."""
    days = np.unique([day.toordinal() for day in dates])
    if len(days) < 2:
        return 1.0
    step = float(np.median(np.diff(days)))
    return min(1.0, step * (len(days) - 1) / (days[-1] - days[0])) if step <= 31 else 0.0
