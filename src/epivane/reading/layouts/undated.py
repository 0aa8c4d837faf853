"""Rows without a period: notes and totals are left out, and slips are refused."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import polars as pl

from epivane.core.errors import EpivaneError
from epivane.reading import words
from epivane.reading.limits import FIRST_YEAR, LAST_YEAR
from epivane.reading.periods.labels import Label
from epivane.reading.state import Reading, count_noun, quote
from epivane.reading.table import NAME_DATE, PeriodTable
from epivane.reading.values.numbers import is_mark, is_number

_MAX_EXAMINED = 10_000  # rows; any more are only counted


def drop_undated(dated: PeriodTable, reading: Reading) -> PeriodTable:
    kinds = Counter(label.kind for label in dated.labels if label.dated)
    subtotals = kinds["quarter"] < kinds.total() / 2
    codes = {code for code, one in enumerate(dated.labels) if not one.dated or (one.kind == "quarter" and subtotals)}
    if not codes:
        return dated
    cells = dated.cells
    is_undated = cells["label"].is_in(list(codes))
    below, above = (is_undated.cum_min(reverse=reverse).cast(pl.Boolean) for reverse in (True, False))
    rows = cells.with_columns(below=below, above=above).filter(is_undated)
    found: dict[str, dict[int, None]] = {"total": {}, "undated": {}, "note": {}}
    for row in rows.head(_MAX_EXAMINED).cast(dict.fromkeys(dated.headers, pl.String)).iter_rows(named=True):
        found[_judge(row, dated, reading)][row["line"]] = None
    if is_undated.all():
        raise EpivaneError(f"No row has a period in {dated.header}. Name the column of periods with `--date`.")
    if totals := list(found["total"]):
        reading.warn(f"Totals are not periods, so they are left out: {reading.where(totals)}.")
    if undated := list(found["undated"]):
        count = count_noun(len(undated) + max(rows.height - _MAX_EXAMINED, 0), "row")
        reading.warn(f"Left out for want of a date in {dated.header}: {count}, on {reading.where(undated)}.")
    if remarks := [line for line in found["note"] if line not in found["total"] and line not in found["undated"]]:
        reading.note(f"Notes are left out: {reading.where(remarks)}.")
    labels = [Label() if code in codes else label for code, label in enumerate(dated.labels)]
    return replace(dated.keep(~is_undated), labels=labels)


def _judge(row: dict[str, Any], dated: PeriodTable, reading: Reading) -> str:
    """Whether a row is a `total`, a `note` or `undated` data. Any other is refused."""
    text, label = dated.texts[row["label"]], dated.labels[row["label"]]
    headers = dated.headers
    written = [column for column in headers if column != "part" and headers[column] != NAME_DATE]
    others = [cell for column in written if (cell := (row[column] or "").strip())]
    has_numbers = any(map(is_number, others))
    outside = row["below"] or row["above"]
    blank = not text or is_mark(text) or words.UNKNOWN.within(text)
    prose = outside and re.search(r"[^\W\d_]{4}", text) and not _looks_dated(text)
    captions = [text, *others] if blank or row["below"] else [text]
    if label.kind in ("year", "quarter") or any(map(words.TOTAL.within, captions)):
        return "total" if has_numbers else "note"
    if (blank or prose) and has_numbers:
        return "total" if row["below"] and _is_sum(row, dated) else "undated"
    if blank:  # a case of a line list has no numbers
        return "undated" if (text or not outside) and not all(map(is_mark, others)) else "note"
    if prose:
        return "note"
    place = f"{quote([text])} on {reading.where([row['line']])}"
    if has_numbers or (_looks_dated(text) and (others or not headers)):
        years = f"{FIRST_YEAR} to {LAST_YEAR}"
        raise EpivaneError(f"{place} is not a period of the years {years}. Correct it, or remove the {reading.noun}.")
    if others and not outside:
        raise EpivaneError(f"A second table seems to begin with {place}. Save each table in a file of its own.")
    return "note"


def _looks_dated(text: str) -> bool:
    """Like `20218-03-01`, `Febuary 2018` or `3 Mrch 2018`."""
    return bool(re.fullmatch(r"(?:\w{0,9}\W+)?\d[\d\W]*(?:[^\W\d]{1,9}[\d\W]*\d)?|\d+\W+\w+\W+\d+", text))


def _is_sum(row: dict[str, Any], dated: PeriodTable) -> bool:
    """Whether some cell is the sum of those above it."""
    above = dated.cells.filter(pl.col("line") < row["line"])
    columns = [column for column in dated.headers if is_number(row[column] or "")][:20]
    sums = above.select(pl.col(columns).cast(pl.Float64, strict=False).sum()).row(0)
    return any(f"{total:.12g}" == row[column].strip() for column, total in zip(columns, sums, strict=True))
