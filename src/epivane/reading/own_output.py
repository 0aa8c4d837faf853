"""`<by…>, date, value` is what `epivane read` writes, and leaves nothing to ask."""

import re
from dataclasses import replace

import polars as pl

from epivane.reading.options import ReadOptions
from epivane.reading.table import Table
from epivane.writing.files import unguarded


def recognise(table: Table, options: ReadOptions, from_csv: bool) -> tuple[Table, ReadOptions]:
    headers = list(table.headers.values())
    at = headers.index("date") if "date" in headers else len(headers)
    if headers[at : at + 2] != ["date", "value"] or not all(headers[:at]) or options.date not in (None, "date"):
        return table, options
    if not re.fullmatch(r"\d{4}-\d\d-\d\d( 00:00:00)?", str(table.cells[list(table.headers)[at]][0])):
        return table, options
    keys = list(table.headers)[:at]
    guarded = [key for key in keys if from_csv and table.cells[key].str.starts_with("'").any()]
    cells = table.cells.with_columns(unguarded(pl.col(key)).alias(key) for key in guarded)
    taken = (options.value, options.population, options.as_of, *options.covariate)
    return replace(table, cells=cells), replace(
        options,
        date="date",
        by=options.by or tuple(header for header in headers[:at] if header not in taken),
        value=options.value or "value",
        blanks=options.blanks or "missing",
    )
