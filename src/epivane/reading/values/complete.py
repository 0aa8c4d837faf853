"""From the rows of a table as written to one value for each series, period and version."""

import polars as pl

from epivane.core.cases import keep_latest
from epivane.reading.columns.roles import Roles
from epivane.reading.limits import MAX_PERIODS, require_at_most
from epivane.reading.periods.bounds import find_today
from epivane.reading.periods.timeline import Timeline
from epivane.reading.state import Reading
from epivane.reading.values import blanks, gaps
from epivane.reading.values.measures import find_measures
from epivane.reading.values.rollup import sum_periods
from epivane.reading.values.totals import difference_totals


def complete_values(
    rows: pl.DataFrame, roles: Roles, timeline: Timeline, reading: Reading
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """The latest values, and their versions if there are any."""
    options, calendar = reading.options, timeline.calendar
    rows = gaps.drop_failed(rows, reading)
    require_at_most(gaps.count_periods(gaps.find_spans(rows)), MAX_PERIODS, "periods over all series, gaps included")
    running = find_measures(rows, roles.subject, timeline, reading)
    rows = gaps.drop_failed(rows, reading)
    if roles.as_of:
        reading.today = find_today(options) or rows.select(pl.max("as_of")).item()
    totals = rows.filter(pl.col("series").is_in(running)) if running else None
    rows = rows.filter(~pl.col("series").is_in(running)) if running else rows
    if options.get("blanks") == "zero" and rows["value"].count():
        rows = blanks.fill_zeros(rows, None, reading)
    elif options.get("blanks") is None:
        blanks.ask_about_blanks(rows)
    if totals is not None:
        rows = pl.concat([rows, difference_totals(totals, timeline.own)], how="diagonal")
        rows = gaps.drop_failed(rows.sort("series", maintain_order=True), reading)
    if timeline.own != calendar:
        rows = sum_periods(rows, running, timeline, reading)
    rows = gaps.drop_failed(gaps.drop_negatives(rows, running, calendar, reading), reading)
    gaps.report_gaps(rows, calendar, reading)
    rows = gaps.drop_failed(rows if options.get("covariate") else gaps.drop_unreported(rows), reading)
    return (keep_latest(rows, ["series", "step"]), rows) if roles.as_of else (rows, None)
