"""`<by…>, date, value` is what `epivane read` writes, and leaves nothing to ask."""

import re

import polars as pl

from epivane.reading.columns.roles import list_named
from epivane.reading.state import Reading
from epivane.reading.table import RawTable
from epivane.writing.files import unescape_formulas


def recognise_own_output(tables: list[RawTable], reading: Reading) -> list[RawTable]:
    """Settles the options, and gives back the keys that were guarded against being taken for formulas."""
    options, columns, headers = reading.options, list(tables[0].headers), list(tables[0].headers.values())
    at = headers.index("date") if "date" in headers else len(headers)
    if headers[at : at + 2] != ["date", "value"] or not all(headers[:at]) or options.get("date") not in (None, "date"):
        return tables
    iso = re.fullmatch(r"\d{4}-\d\d-\d\d( 00:00:00)?", str(tables[0].cells[columns[at]][0]))
    if not iso or any(table.headers != tables[0].headers for table in tables):
        return tables
    options["by"] = options.get("by") or [header for header in headers[:at] if header not in list_named(options)]
    options["value"], options["blanks"] = options.get("value") or "value", options.get("blanks") or "missing"
    options["date"] = "date"
    keys = columns[:at] if reading.noun == "line" else []
    return [table.with_cells(*(_unescape(table.cells[key]) for key in keys)) for table in tables]


def _unescape(keys: pl.Series) -> pl.Series | pl.Expr:
    guarded = keys.dtype == pl.String and keys.str.starts_with("'").any()
    return unescape_formulas(pl.col(keys.name)).alias(keys.name) if guarded else keys
