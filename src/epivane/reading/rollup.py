"""Days summed to weeks or months."""

import numpy as np
import polars as pl

from epivane.core.calendar import Calendar
from epivane.core.errors import EpivaneError
from epivane.reading.blanks import fill_zeros
from epivane.reading.frequency import Timeline, weekdays
from epivane.reading.notes import Notes, first_few


def _describe(calendar: Calendar, period: int) -> str:
    if calendar.monthly:
        return calendar.label(period)
    return f"the week {'beginning' if calendar.weekday == 0 else 'ending'} {calendar.label(period)}"


def sum_days(rows: pl.DataFrame, timeline: Timeline, extras: list[str], notes: Notes) -> pl.DataFrame:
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
        named = (f"{_describe(calendar, step)} ({days} of {needed} days)" for step, days, needed in counts)
        notes.warnings.append(f"Unfinished {calendar.unit}s are left out: {first_few(named, partial.height)}.")
    _say_how(calendar, "Days are summed", notes)
    summed = summed.with_columns(value=pl.when(pl.col("days") >= pl.col("needed")).then("value")).drop("days", "needed")
    if summed["value"].count() == 0:
        raise EpivaneError(f"No {calendar.unit} has all its days. If absent days had no cases, use `--blanks zero`.")
    return summed.sort("series", "step", *versions)


def count_cases(rows: pl.DataFrame, timeline: Timeline, extras: list[str], until: bool, notes: Notes) -> pl.DataFrame:
    """The rows of a line list, counted by series and period. A period without a row had no cases."""
    calendar, steps = timeline.calendar, rows["step"].to_numpy()
    periods = calendar.containing(steps).astype(np.int32) if timeline.daily else steps
    counts = (
        rows.with_columns(step=periods)
        .group_by("series", "step")
        .agg(*(pl.col(name).mean() for name in extras), value=pl.len().cast(pl.Float64), marked=False)
    )
    counts = fill_zeros(counts.sort("series", "step"), periods.min(), notes)
    notes.warnings.append("Each row is counted as one case. If a column holds counts, name it with `--value`.")
    if not timeline.daily:
        return counts
    _say_how(calendar, "Cases are counted", notes)
    last, day = periods.max(), timeline.label(steps.max())
    # Only the user knows when the list was drawn up; its last case does not say.
    if calendar.containing((timeline.last if until else int(steps.max())) + 1) > last:
        return counts
    if not until:
        notes.warnings.append(
            f"The last case is on {day}. If the list stops there, {_describe(calendar, last)} is unfinished: leave it "
            f"out with `--until {day}`."
        )
        return counts
    if periods.min() == last:
        raise EpivaneError(f"No {calendar.unit} is complete by `--until`. Give a later date.")
    notes.warnings.append(f"`--until` cuts {_describe(calendar, last)} short, so it is left out.")
    return counts.filter(pl.col("step") < last)


def _say_how(calendar: Calendar, action: str, notes: Notes) -> None:
    weeks = "ISO weeks, Monday to Sunday" if calendar.weekday == 0 else "MMWR weeks, Sunday to Saturday"
    told = notes.facts if calendar.monthly or calendar.weekday else notes.warnings
    told.append(f"{action} by {'month' if calendar.monthly else f'{weeks} (see `--weeks`)'}.")
