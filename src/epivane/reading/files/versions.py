"""The day on which each row became known. Rows after `--today` are dropped before anything else is settled."""

import re
from dataclasses import replace

import polars as pl

from epivane.core.errors import EpivaneError
from epivane.reading.layouts.pieces import read_piece
from epivane.reading.periods.bounds import days_of, find_today
from epivane.reading.periods.dates import to_days
from epivane.reading.periods.labels import parse_label
from epivane.reading.state import Reading, find_dating, quote
from epivane.reading.table import NAME_DATE, PeriodTable, RawTable

_DATE_IN_NAME = re.compile(
    r"(?<!\d)(\d{4}[-_.]\d\d?[-_.]\d\d?|\d\d?[-_. ](?:\d\d?|[^\W\d_]{3,9})[-_. ]\d{4}|(?:19|20)\d{6}"  # a day
    r"|20\d\d(?:[-_ ]?K?W\d\d|-0[1-9]|-1[0-2]))(?=\D|$|\d{4,6}\b)"  # a week or a month
)


def date_versions(tables: list[RawTable], reading: Reading) -> list[RawTable]:
    """The tables with their column of versions or report dates as dates, which are empty where a row has none."""
    options = reading.options
    if options.get("as_of") and options.get("reported"):
        raise EpivaneError("Give `--as-of` if rows restate a value, or `--reported` if they add to it, but not both.")
    option = "reported" if options.get("reported") else "as_of"
    exports = [] if options.get("as_of") else _date_by_name(tables, reading)
    if header := find_dating(options):
        holding = [table for table in exports or tables if table.find(header)] or tables
        tables = [_parse_column(table, table.column(header, option), reading) for table in holding]
        tables = _drop_superseded(tables, header) if exports else tables
    elif exports:
        tables, header, options["as_of"] = exports, NAME_DATE, NAME_DATE
    if header and (today := find_today(options)):
        days = [table.cells[table.column(header, option)] for table in tables]
        if not any((own <= today).any() for own in days):
            first = pl.concat(days).min()
            raise EpivaneError(f"Nothing was reported by `--today`: the first day is {first!s}. Give a later day.")
        tables = [table.keep((own <= today).fill_null(True)) for table, own in zip(tables, days, strict=True)]
    return [table for table in tables if table.cells.height]


def _drop_superseded(exports: list[RawTable], reported: str) -> list[RawTable]:
    """Of exports whose reports begin on the same day, the last holds the cases of all the others."""
    exports = sorted(exports, key=lambda table: table.cells["version"][0])
    latest = {(table.name, table.cells[table.column(reported, "reported")].min()): table for table in exports}
    return [table.without(["version"]) for table in latest.values()]


def _parse_column(table: RawTable, column: str, reading: Reading) -> RawTable:
    """A week or a month stands for its last day."""
    labels, texts, codes = read_piece(table.cells[column], f"date {table.headers[column]}", foreign=False)
    if not any(label.dated for label in labels):
        raise EpivaneError(f"Column {table.headers[column]!r} holds no dates, but cells such as {quote(texts, 2)}.")
    dated = PeriodTable(table.with_cells(label=codes).cells, table.headers, labels=labels, texts=texts, header="")
    days = to_days(dated, replace(reading, options={**reading.options, "until": None}))
    for code, day in days.items():
        if labels[code].kind in ("week", "month"):
            period = f"{day:%Y-%m}" if labels[code].kind == "month" else f"{labels[code].year}-W{labels[code].number}"
            days[code] = days_of(period, day.weekday() > 0, "")[1]
    dates = pl.Series(column, [days.get(code) for code in range(len(texts))], dtype=pl.Date)
    if reading.options.get("as_of") and ":" in str(table.cells[column][0]):  # a day may have several versions
        table = table.with_cells(hour=pl.col(column).cast(pl.String).str.extract(r"[T ](\d\d:\d\d[^AaPp]*)$"))
    return table.with_cells(dates.gather(codes))


def _date_by_name(tables: list[RawTable], reading: Reading) -> list[RawTable]:
    """Tables whose names differ in a date are versions. What is left of the names may still tell series apart."""
    found = [_DATE_IN_NAME.findall(table.name) for table in tables]
    if len(tables) < 2 or not all(found):
        return []
    written = [dates[-1] for dates in found]
    names = [_DATE_IN_NAME.sub(" ", table.name).strip(" -_.") for table in tables]
    if len(set(written)) == len(tables):  # the rest may hold the time of the export
        names = [re.sub(r"[\W\d_]+", " ", name).strip() for name in names]
    if len(set(names)) == len(names) or not all(parse_label(text).dated for text in written):
        return []
    cells = pl.DataFrame({"line": [table.cells["line"][0] for table in tables], "c0": written})
    days = _parse_column(RawTable(cells, {"c0": "name"}), "c0", reading).cells["c0"]
    return [
        replace(table.with_cells(version=day), name=name, headers={**table.headers, "version": NAME_DATE})
        for table, name, day in zip(tables, names, days, strict=True)
    ]
