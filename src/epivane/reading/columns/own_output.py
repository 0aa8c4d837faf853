"""`<by…>, date, value` is what `epivane read` writes, and leaves nothing to ask."""

import re
from dataclasses import replace

import polars as pl

from epivane.options.reading import ReaderOptions
from epivane.reading.columns.roles import list_named
from epivane.reading.table import RawTable
from epivane.writing.files import unescape_formulas


def recognise(table: RawTable, options: ReaderOptions, from_csv: bool) -> tuple[RawTable, ReaderOptions]:
    headers = list(table.headers.values())
    at = headers.index("date") if "date" in headers else len(headers)
    if headers[at : at + 2] != ["date", "value"] or not all(headers[:at]) or options.get("date") not in (None, "date"):
        return table, options
    if not re.fullmatch(r"\d{4}-\d\d-\d\d( 00:00:00)?", str(table.cells[list(table.headers)[at]][0])):
        return table, options
    keys = list(table.headers)[:at]
    guarded = [key for key in keys if from_csv and table.cells[key].str.starts_with("'").any()]
    cells = table.cells.with_columns(unescape_formulas(pl.col(key)).alias(key) for key in guarded)
    by = options.get("by") or [header for header in headers[:at] if header not in list_named(options)]
    value, blanks = options.get("value") or "value", options.get("blanks") or "missing"
    return replace(table, cells=cells), {**options, "date": "date", "by": by, "value": value, "blanks": blanks}
