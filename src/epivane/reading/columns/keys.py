"""Which series each row belongs to."""

import numpy as np
import polars as pl

from epivane.reading.codes import Codes, combine, encode
from epivane.reading.columns.roles import Roles
from epivane.reading.limits import MAX_SERIES, require_at_most
from epivane.reading.log import ReadLog, quote
from epivane.reading.table import RawTable
from epivane.reading.words import spelling


def key_rows(table: RawTable, roles: Roles, log: ReadLog) -> tuple[RawTable, pl.DataFrame]:
    """The table with each row's `series`, and the sorted keys that it counts: no columns if the one series has none."""
    series: Codes = np.zeros(table.cells.height, dtype=np.int32)
    keys = pl.DataFrame()
    for name, column in roles.keys.items():
        texts, codes = _encode_names(table, column, roles, log)
        if keys.width:
            firsts, seconds, series = combine(series, codes, len(texts))
            keys = keys[firsts].with_columns(texts.gather(seconds).alias(name))
        else:
            keys, series = texts.alias(name).to_frame(), codes.astype(np.int32, copy=False)
    require_at_most(max(keys.height, 1) * len(roles.values), MAX_SERIES, "series")
    return table.with_cells(series=series), keys


def _encode_names(table: RawTable, column: str, roles: Roles, log: ReadLog) -> tuple[pl.Series, Codes]:
    """A key column's sorted names, and each row's place among them."""
    texts, codes = encode(_carry_down(table, column, roles, log))
    require_at_most(len(texts), MAX_SERIES, "series")
    names = pl.Series(_unify_spellings(texts, codes, table, column, roles, log), dtype=pl.String)
    if names.is_sorted() and names.is_unique().all():
        return names, codes
    distinct = names.unique().sort()
    return distinct, distinct.search_sorted(names).to_numpy().astype(np.int32)[codes]


def _carry_down(table: RawTable, column: str, roles: Roles, log: ReadLog) -> pl.Series:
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
    log.warnings.append(f"Empty cells of {table.headers[column]!r} are taken to repeat the name above them.")
    return filled


def _unify_spellings(
    texts: list[str], codes: Codes, table: RawTable, column: str, roles: Roles, log: ReadLog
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
        log.warnings.append(f"Taken as other spellings of {quote(changed.values())}: {quote(changed)}.")
    return respelt
