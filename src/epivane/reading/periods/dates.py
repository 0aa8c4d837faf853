"""Labels as days, with the order of day and month settled. Results are by label code."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta

import numpy as np
import polars as pl

from epivane.core.errors import EpivaneError
from epivane.options.reading import Dates
from epivane.reading.layouts.period_columns import from_serial
from epivane.reading.periods.labels import Label, full_year
from epivane.reading.periods.weeks import week_dates
from epivane.reading.state import Reading, find_dating, quote
from epivane.reading.table import PeriodTable, RawTable

_DAY_AND_MONTH = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{2,4})"
_SAMPLE_ROWS = 20_000
_MIDNIGHT_SOMEWHERE = re.compile(r"[T ]((?:1[1-9]|2\d):(?:00|15|30)|00:00)(:00(\.0+)?)? ?(Z|UTC|\+00:?00)$")


def to_days(dated: PeriodTable, reading: Reading) -> dict[int, date]:
    """The day that dates each label. A week 53 that only pads a grid gets none."""
    used = {code: label for code, label in enumerate(dated.labels) if label.dated}
    groups: dict[str, dict[int, Label]] = defaultdict(dict)
    for code, label in used.items():
        groups[label.kind][code] = label
    if "week" in groups:
        if len(groups) > 1:
            rare = min(groups[min(groups, key=lambda kind: len(groups[kind]))])
            remedy = "Correct it, or choose the rows of one frequency with `--where`."
            raise EpivaneError(f"{dated.example(rare, reading)} is not written like the other periods. {remedy}")
        return week_dates(used, dated, reading)
    days = {}
    for code, label in (groups["quarter"] | groups["month"] | groups["day"]).items():
        month = 3 * label.number - 2 if label.kind == "quarter" else label.number
        if not (day := _date(label.year, month, label.day if label.kind == "day" else 1)):
            raise EpivaneError(f"{dated.example(code, reading)} is not in the calendar. Correct it.")
        days[code] = day
    if "unordered" in groups:
        days |= _order_dates(groups["unordered"], days, dated, reading)
    return _restore_midnights(days, dated, reading)


def _restore_midnights(days: dict[int, date], dated: PeriodTable, reading: Reading) -> dict[int, date]:
    """East of Greenwich, midnight is late on the day before in UTC."""
    times = {code: found[1] for code in days if (found := _MIDNIGHT_SOMEWHERE.search(from_serial(dated.texts[code])))}
    moved = {code: days[code] + timedelta(time != "00:00") for code, time in times.items()}
    hours = set(times.values())
    # A report may well be made at one hour each time, and noon is a common stand-in for a whole day.
    evident = len(hours) < 3 and hours != {"12:00"} and (not find_dating(reading.options) or "23:00" in hours)
    if len(moved) < len(days) or moved == days or not (evident or all(day.day == 1 for day in moved.values())):
        return days
    reading.warn("Times late in a day are taken for the start of the next day, in another zone.")
    return moved


def _date(year: int | None, month: int, day: int) -> date | None:
    try:
        return date(year or 0, month, day)
    except ValueError:
        return None


def _order_dates(
    labels: dict[int, Label], sure: dict[int, date], dated: PeriodTable, reading: Reading
) -> dict[int, date]:
    """The one order of day, month and year that gives real dates, or else the one that gives regular dates."""
    orders = {
        "day-first": {code: _date(full_year(one.year or 0), one.day, one.number) for code, one in labels.items()},
        "month-first": {code: _date(full_year(one.year or 0), one.number, one.day) for code, one in labels.items()},
        "year-first": {code: _date(full_year(one.number), one.day, one.year or 0) for code, one in labels.items()},
    }
    if order := reading.options.get("dates"):
        orders = {order: orders[order]}
    valid = {name: {code: day for code, day in days.items() if day} for name, days in orders.items()}
    best = max(valid, key=lambda name: len(valid[name]))
    if len(valid[best]) < len(labels):
        wrong = dated.example(next(code for code in labels if code not in valid[best]), reading)
        raise EpivaneError(f"{wrong} is not a {best} date, as the others are. Correct it.")
    valid = {name: days for name, days in valid.items() if len(days) == len(labels)}
    fill = {name: _measure_regularity([*days.values(), *sure.values()]) for name, days in valid.items()}
    best = max(fill, key=fill.__getitem__)
    for rival in valid:
        beaten = fill[best] > 2 * fill[rival] and (fill[best] >= 0.5 or rival == "year-first")
        if valid[rival] != valid[best] and not beaten:
            code = next(code for code in labels if valid[rival][code] != valid[best][code])
            raise EpivaneError(
                f"{dated.example(code, reading)} is {valid[best][code]} if dates are {best}, and {valid[rival][code]} "
                f"if they are {rival}. Say which with `--dates {best}` or `--dates {rival}`."
            )
    code = next((code for code, one in labels.items() if one.number != one.day), min(labels))
    told = reading.facts if len(valid) == 1 else reading.warnings
    told.append(f"Dates are read {best}: {quote([dated.texts[code]])} is {valid[best][code]}.")
    return valid[best]


def _measure_regularity(dates: Iterable[date]) -> float:
    """The share of their span that dates fill, at their usual step of up to a month."""
    days = np.unique([day.toordinal() for day in dates])
    if len(days) < 2:
        return 1.0
    step = float(np.median(np.diff(days)))
    return min(1.0, step * (len(days) - 1) / (days[-1] - days[0])) if step <= 31 else 0.0


def find_date_order(table: RawTable) -> Dates | None:
    """Whether days or months come first, going by all the table's dates, before any rows are left out."""
    rows = table.cells.gather_every(table.cells.height // _SAMPLE_ROWS + 1)
    columns = [cells for cells in rows if cells.dtype == pl.String and re.match(_DAY_AND_MONTH, cells[0] or "")]
    parts = pl.concat([pl.Series([], dtype=pl.String), *columns]).str.extract_groups(_DAY_AND_MONTH).struct.unnest()
    first, second, year = (part.cast(pl.Int32, strict=False) for part in parts)
    days_first, months_first = ((first > 12) & (year > 99)).any(), (second > 12).any()
    return None if days_first == months_first else "day-first" if days_first else "month-first"
