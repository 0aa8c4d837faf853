"""The rows of each series, in order and ready for their cells to be read."""

from dataclasses import replace

import polars as pl

from epivane.core.errors import EpivaneError
from epivane.options.reading import ReaderOptions
from epivane.reading.columns.keys import key_rows
from epivane.reading.columns.repeats import find_repeats, resolve_repeats, sort_rows
from epivane.reading.columns.roles import Roles
from epivane.reading.layouts.pieces import PeriodTable
from epivane.reading.log import ReadLog
from epivane.reading.periods.timeline import Timeline
from epivane.reading.table import RawTable
from epivane.reading.values.numbers import cast_plain


def arrange_series(
    dated: PeriodTable, roles: Roles, timeline: Timeline, options: ReaderOptions, log: ReadLog
) -> tuple[RawTable, pl.DataFrame]:
    """The rows with their `series` and only the columns that have a role, and each series' keys."""
    whole, keys = key_rows(dated.table, roles, log)
    causes = {}
    if "failure" in whole.cells.columns:
        causes = dict(whole.cells.select("series", "failure").drop_nulls().unique(maintain_order=True).rows())
        whole = whole.keep(pl.col("failure").is_null())
    if roles.as_of and not roles.continuous:
        if lines := whole.cells.filter(pl.col(roles.as_of).is_null())["line"].head(1).to_list():
            raise EpivaneError(
                f"`--as-of`: {whole.headers[roles.as_of]!r} on {log.where(lines)} is not a date. Give every row one."
            )
        whole = replace(whole, cells=whole.cells.sort(roles.as_of, maintain_order=True))
    table = _reduce(whole, roles, options)
    if not roles.continuous and find_repeats(table, roles).any():
        whole, repeated = resolve_repeats(replace(dated, table=whole), roles, timeline.own, log)
        table, causes = _reduce(whole, roles, options), causes | repeated
    width = max(len(roles.values), 1)
    log.failures |= {series * width + column: cause for series, cause in causes.items() for column in range(width)}
    if width > 1:
        name = "series_" if "series" in keys.columns else "series"
        names = pl.DataFrame({name: [table.headers[column] for column in roles.values]})
        keys = keys.join(names, how="cross", maintain_order="left_right") if keys.width else names
    return table, keys


def _reduce(table: RawTable, roles: Roles, options: ReaderOptions) -> RawTable:
    read = {*roles.values, *roles.extras.values(), roles.as_of}
    table = table.without([column for column in table.headers if column not in read])
    if len(roles.values) == 1:  # numbers are far quicker to reorder than text
        table = table.with_cells(cast_plain(table.cells[roles.values[0]], options.get("decimal")))
    return table if roles.continuous else sort_rows(table)
