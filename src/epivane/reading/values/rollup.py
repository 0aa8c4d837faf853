"""Days, months or quarters summed to longer periods."""

import numpy as np
import polars as pl

from epivane.core.calendar import SATURDAY, Calendar, weekdays
from epivane.core.errors import EpivaneError
from epivane.core.frequency import DAILY, WEEKLY
from epivane.reading.periods.timeline import Timeline
from epivane.reading.state import Reading, list_first

_ISO_WEEKS = Calendar(WEEKLY)
_WEEK_SYSTEMS = {
    _ISO_WEEKS: "ISO weeks, Monday to Sunday (see `--weeks`)",
    Calendar(WEEKLY, SATURDAY): "MMWR weeks, Sunday to Saturday (see `--weeks`)",
}
_MANY_UNFINISHED = 3  # closing periods, or a twentieth of all: reports are then less often than daily


def sum_periods(rows: pl.DataFrame, running: list[int], timeline: Timeline, reading: Reading) -> pl.DataFrame:
    """A period that lacks a part is missing, since its sum would look like a fall. A mean needs only to be within the
    span of the table, and the last period of a table of versions is taken as it stands.
    """
    calendar, own = timeline.calendar, timeline.own
    versions = ["as_of"] if "as_of" in rows.columns else []
    extras = [name for name in rows.columns if name.startswith("extra")]
    summed = _add_up(rows, ["value", *extras], timeline)
    periods, known = summed["step"].to_numpy(), rows.filter(pl.col("value").is_not_null())
    starts, ends = calendar.first_days(periods), calendar.first_days(periods + 1)
    is_running = summed["series"].is_in(running).to_numpy()
    levels = [series for series, measure in reading.measures.items() if not measure.additive]
    is_averaged = summed["series"].is_in(levels).to_numpy() & ~is_running  # what a rate's total adds can be summed
    needed = own.periods(ends) - own.periods(starts)
    if own.frequency == DAILY:  # where no Saturday or Sunday is ever reported, a week of five days is whole
        reported = known.filter(~pl.col("series").is_in(running))["step"].unique().to_numpy()
        required = np.isin(np.arange(7), weekdays(reported)) | (not len(reported) or np.ptp(reported) < 28)
        needed = np.where(is_running, needed, np.busday_count(starts, ends, weekmask=required.tolist()))
    first, stop = own.first_days(known.select(a=pl.min("step"), b=pl.max("step") + 1).row(0))
    lenient = (is_averaged & (starts >= first) & (ends <= stop)) | ((ends >= stop) & bool(versions))
    days = pl.col("value days").last().over("series", "step") if versions else pl.col("value days")
    summed = summed.with_columns(days=days, needed=np.where(lenient, 1, needed))
    _report_unfinished(summed.filter(pl.col("days") > 0), timeline, reading)
    say_how(calendar, f"{own.unit.title()}s are {'averaged' if is_averaged.all() else 'summed'}", reading)
    if is_averaged.any():
        reading.warn(f"Occupancy, rates and percentages are averaged over each {calendar.unit} (see `--measure`).")
    means = {name: (pl.col(name) / pl.col(f"{name} days").replace(0, None)) for name in ["value", *extras]}
    value = pl.when(pl.Series(is_averaged)).then(means.pop("value")).otherwise("value")
    whole = (pl.col("days") >= pl.col("needed")) & (pl.col("value days") > 0)
    return summed.select("series", "step", *versions, value=pl.when(whole).then(value), **means)


def _add_up(rows: pl.DataFrame, columns: list[str], timeline: Timeline) -> pl.DataFrame:
    """Each column's sum, and its count of `days`. A day keeps its value from one version until its next."""
    sums = pl.col(*columns, *(f"{name} days" for name in columns))
    days = pl.col(columns).is_not_null().cast(pl.Int32).name.suffix(" days")
    rows = rows.with_columns(days, pl.col(columns).fill_null(0))
    identity = ["series", "step", *(["as_of"] if "as_of" in rows.columns else [])]
    if "as_of" in rows.columns:
        same_day = (pl.col("series").diff() == 0) & (pl.col("step").diff() == 0)
        rows = rows.with_columns(sums - sums.shift(fill_value=0) * same_day.fill_null(False))
    rows = rows.with_columns(step=timeline.periods_of(rows["step"].to_numpy()))
    summed = rows.group_by(identity).agg(sums.sum()).sort(identity)
    return summed.with_columns(sums.cum_sum().over("series", "step").round(9)) if "as_of" in rows.columns else summed


def _report_unfinished(summed: pl.DataFrame, timeline: Timeline, reading: Reading) -> None:
    calendar, parts = timeline.calendar, f"{timeline.own.unit}s"
    periods = summed.unique(["series", "step"], maintain_order=True).sort("step", descending=True, maintain_order=True)
    short = pl.col("days") < pl.col("needed")
    if (partial := periods.filter(short).unique("step", keep="first", maintain_order=True)).is_empty():
        return
    counts = partial.select("step", "days", "needed").iter_rows()
    named = (f"{calendar.describe(step)} ({days} of {needed} {parts})" for step, days, needed in counts)
    listed = list_first(named, partial.height)
    advice = (
        f"has all its {parts}: {listed}. If absent {parts} had no cases, or their cases are in a later row, use "
        "`--blanks zero`. If the values are running totals, use `--measure cumulative`."
    )
    wholly = periods.group_by("step", maintain_order=True).agg(short=short.all())["short"]
    if wholly.all():
        raise EpivaneError(f"No {calendar.unit} {advice}")
    if reading.options.get("blanks") is None:
        cause = f"Not every {calendar.unit} {advice} To leave those {calendar.unit}s out, use `--blanks missing`."
        if wholly.head(_MANY_UNFINISHED).all() or wholly[1:-1].sum() >= max(_MANY_UNFINISHED, len(wholly) / 20):
            raise EpivaneError(cause)
        lone_days = (short & (pl.col("days") == 1)).head(2).sum() == 2  # as when daily reports become weekly
        reading.fail(periods.filter(lone_days.over("series"))["series"], cause)
    reading.warn(f"Unfinished {calendar.unit}s are left out: {listed}.")


def say_how(calendar: Calendar, action: str, reading: Reading) -> None:
    told = reading.warnings if calendar == _ISO_WEEKS else reading.facts  # ISO weeks may be only the default
    told.append(f"{action} by {_WEEK_SYSTEMS.get(calendar, calendar.unit)}.")
