"""Monthly series in a table of weeks."""

from datetime import date, timedelta

import polars as pl

from epivane.reading.columns.roles import Roles
from epivane.reading.table import RawTable

_FEWEST_MONTHS = 3


def mark_monthly(table: RawTable, days: dict[int, date], roles: Roles) -> pl.Series | None:
    """Why each row of a series that only ever has a month's first or last day cannot be read, if others are weekly."""
    ends = {code for code, day in days.items() if day.day == 1 or (day + timedelta(1)).day == 1}
    weekdays = {day.weekday() for code, day in days.items() if code not in ends}
    if not roles.keys or not 0 < len(weekdays) < 3 or {days[code].weekday() for code in ends} <= weekdays:
        return None
    keys, label = list(roles.keys.values()), pl.col("label")
    cells = table.cells.with_columns(
        monthly=(label.is_in(ends).all() & (label.n_unique() >= _FEWEST_MONTHS)).over(keys)
    )
    if not cells["monthly"].any():
        return None
    telling = [key for key in keys if (cells.group_by(key).agg(n=pl.n_unique("monthly"))["n"] == 1).all()][:1] or keys
    options = [pl.format('`--where "{}={}"`', pl.lit(table.headers[key]), pl.col(key).fill_null("")) for key in telling]
    cause = pl.format(
        "It is monthly, while other series are weekly. Read it with {}.", pl.concat_str(options, separator=" ")
    )
    return cells.select(pl.when("monthly").then(cause).alias("failure")).to_series()
