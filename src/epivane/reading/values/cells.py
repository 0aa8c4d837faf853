"""The cells of the value columns as one row for each series and step."""

from dataclasses import replace

import numpy as np
import polars as pl

from epivane.core.errors import EpivaneError
from epivane.options.reading import ReaderOptions
from epivane.reading.codes import encode
from epivane.reading.columns.roles import Roles
from epivane.reading.layouts.period_columns import read_column
from epivane.reading.layouts.pieces import PeriodTable
from epivane.reading.log import ReadLog
from epivane.reading.periods.dates import to_days
from epivane.reading.table import RawTable
from epivane.reading.values.blanks import read_marks
from epivane.reading.values.numbers import parse_numbers


def with_versions(table: RawTable, column: str, options: ReaderOptions, log: ReadLog) -> RawTable:
    """Adds `as_of`, and sorts by it."""
    texts, codes = encode(table.cells[column])
    labels = read_column(texts, "date", foreign=False)
    versions = PeriodTable(
        replace(table, cells=table.cells.with_columns(label=codes)), labels, texts, table.headers[column]
    )
    if undated := [code for code, label in enumerate(labels) if not label.dated]:
        raise EpivaneError(f"`--as-of`: {versions.example(undated[0], log)} is not a date. Give every row one.")
    days = to_days(versions, {**options, "until": None}, log)
    dates = pl.Series([days.get(code) for code in range(len(texts))], dtype=pl.Date).gather(codes)
    return replace(table, cells=table.cells.with_columns(as_of=dates).sort("as_of", maintain_order=True))


def read_values(table: RawTable, roles: Roles, last: int, options: ReaderOptions, log: ReadLog) -> pl.DataFrame:
    """With several value columns, series `s` of column `c` becomes series `s * columns + c`."""
    rows = table.cells.select("series", "step", *(["as_of"] if roles.as_of else []))
    for index, column in enumerate(roles.extras.values()):
        numbers = parse_numbers(table, [column], options.get("decimal"), log)
        rows = rows.with_columns(pl.Series(f"extra{index}", numbers.values, nan_to_null=True))
    if not roles.values:
        return rows.filter(pl.col("step") <= last)
    if rows["step"].to_numpy().max() > last:
        table = replace(
            table, cells=table.cells.with_columns(pl.when(pl.col("step") <= last).then(pl.col(roles.values)))
        )
    values = read_marks(parse_numbers(table, roles.values, options.get("decimal"), log), options.get("blanks"), log)
    if len(roles.values) == 1:
        return rows.hstack(values)
    columns, own = np.divmod(np.arange(values.height, dtype=np.int32), np.int32(rows.height))
    rows = rows[own].with_columns(series=pl.col("series") * len(roles.values) + pl.Series(columns)).hstack(values)
    return rows.sort("series", maintain_order=True) if roles.keys else rows
