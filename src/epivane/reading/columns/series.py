"""Which series each row belongs to, and the rows of each in order."""

from dataclasses import replace

import numpy as np
import polars as pl

from epivane.core.calendar import Calendar
from epivane.core.errors import EpivaneError
from epivane.reading.codes import Codes, combine, encode
from epivane.reading.columns.repeats import has_repeats, resolve_repeats, sort_rows
from epivane.reading.columns.roles import Roles
from epivane.reading.limits import MAX_SERIES, require_at_most
from epivane.reading.state import Reading, quote
from epivane.reading.table import PeriodTable
from epivane.reading.values.numbers import cast_plain
from epivane.reading.words import spelling


def arrange_series(table: PeriodTable, roles: Roles, own: Calendar, reading: Reading) -> PeriodTable:
    """The rows with their `series`, in order, and with only the columns that have a role."""
    table, causes = _number_series(table, roles, reading), {}
    if "failure" in table.cells:
        causes = dict(table.cells.select("series", "failure").drop_nulls().unique(maintain_order=True).rows())
        table = table.keep(pl.col("failure").is_null())
    if roles.continuous:
        arranged = _reduce(table, roles, reading)
    else:
        table = _sort_versions(table, roles.as_of, reading) if roles.as_of else table
        if has_repeats(arranged := sort_rows(_reduce(table, roles, reading)), roles):
            table, repeated = resolve_repeats(table, roles, own, reading)
            arranged, causes = sort_rows(_reduce(table, roles, reading)), causes | repeated
    width = max(len(roles.values), 1)
    reading.failures |= {series * width + column: cause for series, cause in causes.items() for column in range(width)}
    if width > 1:
        keys, headers = reading.keys, [table.headers[column] for column in roles.values]
        names = pl.DataFrame({"series_" if "series" in keys else "series": headers})
        reading.keys = keys.join(names, how="cross", maintain_order="left_right") if keys.width else names
    return arranged


def _sort_versions(table: PeriodTable, as_of: str, reading: Reading) -> PeriodTable:
    if len(lines := table.cells.filter(pl.col(as_of).is_null())["line"].head(1)):
        place = f"{table.headers[as_of]!r} on {reading.where(lines)}"
        raise EpivaneError(f"`--as-of`: {place} is not a date. Give every row one.")
    cells = table.cells
    if "hour" in cells:  # only the last of a day counts
        cells = cells.filter(pl.col("hour").eq_missing(pl.max("hour").over("series", "step", as_of))).drop("hour")
    return replace(table, cells=cells.sort(as_of, maintain_order=True))


def _reduce(table: PeriodTable, roles: Roles, reading: Reading) -> PeriodTable:
    read = {*roles.values, *roles.extras.values(), roles.as_of}
    table = table.without([column for column in table.headers if column not in read])
    if len(roles.values) == 1:  # numbers are far quicker to reorder than text
        return table.with_cells(cast_plain(table.cells[roles.values[0]], reading.options.get("decimal")))
    return table


def _number_series(table: PeriodTable, roles: Roles, reading: Reading) -> PeriodTable:
    """Each row's `series` is its place among the sorted `reading.keys`."""
    series: Codes = np.zeros(table.cells.height, dtype=np.int32)
    for name, column in roles.keys.items():
        texts, codes = _encode_names(table, column, roles, reading)
        if reading.keys.width:
            firsts, seconds, series = combine(series, codes, len(texts))
            reading.keys = reading.keys[firsts].with_columns(texts.gather(seconds).alias(name))
        else:
            reading.keys, series = texts.alias(name).to_frame(), codes.astype(np.int32, copy=False)
    require_at_most(max(reading.keys.height, 1) * len(roles.values), MAX_SERIES, "series")
    return table.with_cells(series=series)


def _encode_names(table: PeriodTable, column: str, roles: Roles, reading: Reading) -> tuple[pl.Series, Codes]:
    """A key column's sorted names, and each row's place among them."""
    texts, codes = encode(_carry_down(table, column, roles, reading))
    require_at_most(len(texts), MAX_SERIES, "series")
    names = pl.Series(_unify_spellings(texts, codes, table, column, roles, reading), dtype=pl.String)
    if names.is_sorted() and names.is_unique().all():
        return names, codes
    distinct = names.unique().sort()
    return distinct, distinct.search_sorted(names).to_numpy().astype(np.int32)[codes]


def _carry_down(table: PeriodTable, column: str, roles: Roles, reading: Reading) -> pl.Series:
    """Fills in names that are typed only on the first of their rows, as merged cells are."""
    cells = table.cells[column]
    if not roles.values or cells[0] is None or not cells.has_nulls():
        return cells
    others = [key for key in roles.keys.values() if key != column]
    heads = table.cells.filter(cells.is_not_null())
    blanks = table.cells.filter(cells.is_null())
    once = heads["line"].n_unique() == heads.n_unique([column, *others])
    mostly_blank = 2 * blanks["line"].n_unique() >= table.cells["line"].n_unique()
    if not (once and mostly_blank and cells.len() > 2):
        return cells
    filled = cells.forward_fill()
    if table.cells.with_columns(filled).select(column, *others, "step").is_duplicated().any():
        return cells
    reading.warn(f"Empty cells of {table.headers[column]!r} are taken to repeat the name above them.")
    return filled


def _unify_spellings(
    texts: list[str], codes: Codes, table: PeriodTable, column: str, roles: Roles, reading: Reading
) -> list[str]:
    """Spellings that differ in case or width are one name, unless they meet in one period and so must be two."""
    forms = [spelling(text) for text in texts]
    if len(set(forms)) == len(set(texts)):
        return texts
    spellings = pl.DataFrame({"form": forms, "text": texts})
    others = [key for key in (*roles.keys.values(), roles.as_of) if key not in (column, None)]
    rows = table.cells.select("step", *others).hstack(spellings[codes])
    meetings = rows.group_by("step", "form", *others).agg(pl.col("text").n_unique()).filter(pl.col("text") > 1)
    apart = set() if roles.continuous else set(meetings["form"])
    usual = dict(rows.group_by("form", "text").len().sort("len", "text").select("form", "text").iter_rows())
    respelt = [text if form in apart else usual[form] for text, form in zip(texts, forms, strict=True)]
    if changed := {old: new for old, new in zip(texts, respelt, strict=True) if old != new}:
        reading.warn(f"Taken as other spellings of {quote(changed.values())}: {quote(changed)}.")
    return respelt
