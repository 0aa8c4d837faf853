"""Days summed to weeks or months."""

import numpy as np
import polars as pl

from epivane.core.calendar import Calendar
from epivane.core.errors import EpivaneError
from epivane.core.frequency import WEEKLY
from epivane.reading.log import ReadLog, list_first
from epivane.reading.periods.timeline import SATURDAY, Timeline, weekdays
from epivane.reading.values.blanks import fill_zeros

_ISO_WEEKS = Calendar(WEEKLY)
_WEEK_SYSTEMS = {
    _ISO_WEEKS: "ISO weeks, Monday to Sunday (see `--weeks`)",
    Calendar(WEEKLY, SATURDAY): "MMWR weeks, Sunday to Saturday (see `--weeks`)",
}


def sum_days(rows: pl.DataFrame, timeline: Timeline, extras: list[str], log: ReadLog) -> pl.DataFrame:
    """A period that lacks a day is missing, since its sum would look like a fall."""
    calendar = timeline.calendar
    reported = rows.filter(pl.col("value").is_not_null())["step"].unique().sort().to_numpy()
    # Where no Saturday or Sunday is ever reported, a week of five days is whole.
    required = np.isin(np.arange(7), weekdays(reported)) | (reported[-1] - reported[0] < 28)
    versions = ["as_of"] if "as_of" in rows.columns else []
    summed = (
        rows.with_columns(step=calendar.containing(rows["step"].to_numpy()).astype(np.int32))
        .group_by("series", "step", *versions, maintain_order=True)
        .agg(pl.col("value").sum(), *(pl.col(name).mean() for name in extras), days=pl.col("value").count())
    )
    periods = summed["step"].to_numpy()
    needed = np.busday_count(calendar.first_days(periods), calendar.first_days(periods + 1), weekmask=required)
    summed = summed.with_columns(needed=needed)
    partial = summed.filter(pl.col("days").is_between(1, pl.col("needed") - 1)).sort("step", descending=True)
    partial = partial.unique("step", keep="first", maintain_order=True)
    if partial.height:
        counts = partial.select("step", "days", "needed").iter_rows()
        named = (f"{calendar.describe(step)} ({days} of {needed} days)" for step, days, needed in counts)
        log.warnings.append(f"Unfinished {calendar.unit}s are left out: {list_first(named, partial.height)}.")
    _say_how(calendar, "Days are summed", log)
    summed = summed.with_columns(value=pl.when(pl.col("days") >= pl.col("needed")).then("value")).drop("days", "needed")
    if summed["value"].count() == 0:
        raise EpivaneError(f"No {calendar.unit} has all its days. If absent days had no cases, use `--blanks zero`.")
    return summed.sort("series", "step", *versions)


def count_cases(rows: pl.DataFrame, timeline: Timeline, extras: list[str], until: bool, log: ReadLog) -> pl.DataFrame:
    """The rows of a line list, counted by series and period. A period without a row had no cases."""
    calendar, steps = timeline.calendar, rows["step"].to_numpy()
    periods = calendar.containing(steps).astype(np.int32) if timeline.daily else steps
    counts = (
        rows.with_columns(step=periods)
        .group_by("series", "step")
        .agg(*(pl.col(name).mean() for name in extras), value=pl.len().cast(pl.Float64), marked=False)
    )
    counts = fill_zeros(counts.sort("series", "step"), periods.min(), log)
    log.warnings.append("Each row is counted as one case. If a column holds counts, name it with `--value`.")
    if not timeline.daily:
        return counts
    _say_how(calendar, "Cases are counted", log)
    last, day = periods.max(), timeline.label(steps.max())
    # Only the user knows when the list was drawn up; its last case does not say.
    if calendar.containing((timeline.last if until else int(steps.max())) + 1) > last:
        return counts
    if not until:
        log.warnings.append(
            f"The last case is on {day}. If the list stops there, {calendar.describe(last)} is unfinished: leave it "
            f"out with `--until {day}`."
        )
        return counts
    if periods.min() == last:
        raise EpivaneError(f"No {calendar.unit} is complete by `--until`. Give a later date.")
    log.warnings.append(f"`--until` cuts {calendar.describe(last)} short, so it is left out.")
    return counts.filter(pl.col("step") < last)


def _say_how(calendar: Calendar, action: str, log: ReadLog) -> None:
    told = log.warnings if calendar == _ISO_WEEKS else log.facts  # ISO weeks may be only the default
    told.append(f"{action} by {_WEEK_SYSTEMS.get(calendar, calendar.unit)}.")
