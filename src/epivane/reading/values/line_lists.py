"""Rows that each add cases, counted by period. `rows` hold `series` and `step`, and may hold `value` and `as_of`."""

import numpy as np
import polars as pl

from epivane.core.calendar import Calendar
from epivane.core.cases import keep_latest
from epivane.core.errors import EpivaneError
from epivane.core.frequency import DAILY
from epivane.reading.columns.roles import Roles
from epivane.reading.periods.timeline import Timeline
from epivane.reading.state import Reading
from epivane.reading.values.blanks import fill_zeros
from epivane.reading.values.gaps import drop_failed
from epivane.reading.values.reports import settle_reports
from epivane.reading.values.rollup import say_how
from epivane.reading.values.strays import drop_strays

_MOST_WITHDRAWN = 0.3  # the share of an export's cases that the next may lack, if it restates the whole list


def count_cases(
    rows: pl.DataFrame, roles: Roles, timeline: Timeline, reading: Reading
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """The latest counts, and their versions if there are any."""
    options, versions = reading.options, None
    if options.get("measure") not in (None, "cases"):
        raise EpivaneError("Each row adds cases. Leave out `--measure`, or use `--as-of` if the rows restate a value.")
    if not roles.values:
        reading.warn("Each row is counted as one case. If a column holds counts, name it with `--value`.")
    rows = drop_failed(_tally(rows).drop_nulls("value"), reading)
    rows = rows if options.get("as_is") else drop_strays(rows, timeline.own, reading)
    rows = settle_reports(rows, timeline, reading) if roles.as_of else rows
    rows = _undo_exports(_tally(rows)) if options.get("as_of") else rows
    if timeline.own.frequency == DAILY or timeline.own != timeline.calendar:
        rows = _sum_steps(rows, timeline, reading)
    if roles.as_of:
        versions = _tally(rows).with_columns(pl.col("value").cum_sum().over("series", "step").clip(0))
        rows = keep_latest(versions, ["series", "step"])
    return fill_zeros(rows.with_columns(marked=False), int(rows["step"].to_numpy().min()), reading), versions


def _tally(rows: pl.DataFrame) -> pl.DataFrame:
    """One row for each series, step and report date, which is far fewer than a line list has."""
    identity = [name for name in ("series", "step", "as_of") if name in rows.columns]
    value = pl.when(pl.count("value") > 0).then(pl.sum("value")) if "value" in rows.columns else pl.len()
    sums = rows.lazy().group_by(identity).agg(pl.col("^extra.*$").mean(), value=value.cast(pl.Float64))
    return sums.collect(engine="streaming").sort(identity)


def _undo_exports(rows: pl.DataFrame) -> pl.DataFrame:
    """Each export takes the place of the one before, from its own first date on, unless it only has newer cases."""
    exports = rows.group_by("as_of").agg(first=pl.min("step")).sort("as_of")
    following = exports.select(
        "as_of", later=pl.col("as_of").shift(-1), first=pl.col("first").cum_min(reverse=True).shift(-1)
    )
    covered = rows.join(following, "as_of").filter(pl.col("step") >= pl.col("first"))
    undone = covered.with_columns(-pl.col("value"), as_of="later").select(rows.columns)
    changes = _tally(pl.concat([rows, undone]))
    withdrawn, restated = (-frame["value"].clip(None, 0).to_numpy().sum() for frame in (changes, undone))
    return changes if withdrawn <= _MOST_WITHDRAWN * restated else rows


def _sum_steps(rows: pl.DataFrame, timeline: Timeline, reading: Reading) -> pl.DataFrame:
    """Only the user knows when a list was drawn up: its last case does not say whether its last period was over."""
    calendar = timeline.calendar
    last_day, last_allowed = (
        timeline.own.last_days([rows["step"].to_numpy().max(), timeline.last]).view(np.int64).tolist()
    )
    say_how(calendar, "Cases are counted", reading)
    rows = _tally(rows.with_columns(step=timeline.periods_of(rows["step"].to_numpy())))
    drawn_up = reading.options.get("today") is not None and "as_of" not in rows
    cut = drawn_up or reading.options.get("until") is not None
    day = last_allowed if cut else last_day
    last, ended, label = int(calendar.containing(last_day)), calendar.last_ended(day), Calendar(DAILY).label(day)
    if drawn_up and ended > last:  # the periods since the last case had none
        return pl.concat([rows, rows.tail(1).with_columns(step=pl.lit(ended, pl.Int32), value=0.0)])
    if ended >= last or ("as_of" in rows and not cut):
        return rows
    if not cut:
        reading.incomplete = 1
        reading.warn(
            f"The last case is on {label}. If the list stops there, {calendar.describe(last)} is unfinished: leave it "
            f"out with `--until {label}`."
        )
        return rows
    if rows["step"].min() == last:
        raise EpivaneError(f"No {calendar.unit} is complete by {label}. Give a later date.")
    reading.warn(f"{label} cuts {calendar.describe(last)} short, so it is left out.")
    # Its rows stay as zeros in the period before, which is thus known to have been reported.
    return _tally(rows.with_columns(pl.col("step").clip(None, ended), pl.col("value") * (pl.col("step") < last)))
