"""The cells of the value columns as one row for each series and step."""

import numpy as np
import polars as pl

from epivane.options.reading import ReaderOptions
from epivane.reading.columns.roles import Roles
from epivane.reading.log import ReadLog
from epivane.reading.table import RawTable, concatenate
from epivane.reading.values.blanks import read_marks
from epivane.reading.values.decimals import ValueCells
from epivane.reading.values.numbers import Numbers, parse_numbers


def read_values(table: RawTable, roles: Roles, last: int, options: ReaderOptions, log: ReadLog) -> pl.DataFrame:
    """With several value columns, series `s` of column `c` becomes series `s * columns + c`."""

    def parse(columns: list[str]) -> Numbers:
        cells = ValueCells(concatenate(table.cells, columns), table, columns, log, are_values=columns == roles.values)
        return parse_numbers(cells, options)

    rows = table.cells.select("series", "step", *([pl.col(roles.as_of).alias("as_of")] if roles.as_of else []))
    for index, column in enumerate(roles.extras.values()):
        rows = rows.with_columns(pl.Series(f"extra{index}", parse([column]).values, nan_to_null=True))
    if not roles.values:
        return rows.filter(pl.col("step") <= last)
    if rows["step"].to_numpy().max() > last:
        table = table.with_cells(pl.when(pl.col("step") <= last).then(pl.col(roles.values)))
    values = read_marks(parse(roles.values), options.get("blanks"), log)
    if len(roles.values) == 1:
        return rows.hstack(values)
    columns, own = np.divmod(np.arange(values.height, dtype=np.int32), np.int32(rows.height))
    rows = rows[own].with_columns(series=pl.col("series") * len(roles.values) + pl.Series(columns)).hstack(values)
    return rows.sort("series", maintain_order=True) if roles.keys else rows
