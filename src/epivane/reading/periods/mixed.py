"""Monthly series in a table of weeks."""

from collections import Counter
from datetime import date, timedelta

import polars as pl

from epivane.reading.columns.roles import Roles
from epivane.reading.table import PeriodTable

_FEWEST_MONTHS = 3


def mark_monthly(table: PeriodTable, days: dict[int, date], roles: Roles) -> PeriodTable:
    """Gives a `failure` to the rows of each series that keeps to one day of the month, where others are weekly."""
    places = {code: 0 if (day + timedelta(1)).day == 1 else day.day for code, day in days.items()}  # 0 is the last
    [(usual, _)] = Counter(places.values()).most_common(1)
    weekdays = {day.weekday() for code, day in days.items() if places[code] not in (0, 1, usual)}
    if not roles.keys or not 0 < len(weekdays) < 3 or {day.weekday() for day in days.values()} <= weekdays:
        return table
    keys, label = list(roles.keys.values()), pl.col("label")
    monthly = label.is_in([code for code in days if places[code] in (0, 1, usual)]).all()
    cells = table.cells.with_columns(monthly=(monthly & (label.n_unique() >= _FEWEST_MONTHS)).over(keys))
    telling = [key for key in keys if (cells.group_by(key).agg(n=pl.n_unique("monthly"))["n"] == 1).all()][:1] or keys
    options = [pl.format('`--where "{}={}"`', pl.lit(table.headers[key]), pl.col(key).fill_null("")) for key in telling]
    cause = "It is monthly, while other series are weekly. Read it with " + pl.concat_str(options, separator=" ") + "."
    return table.with_cells(cells.select(failure=pl.when("monthly").then(cause)).to_series())
