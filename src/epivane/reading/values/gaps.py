"""Gaps, early ends and negative values, which are missing and are named.

`rows` holds `series`, `step` and `value`, in that order of sorting.
"""

from calendar import day_name

import numpy as np
import polars as pl

from epivane.checking.ends import find_stray_rows
from epivane.core.arrays import Ints
from epivane.core.calendar import Calendar, weekdays
from epivane.core.errors import EpivaneError, list_briefly
from epivane.reading.state import FEW, Reading, count_noun, list_first

_NAMED = 6
_REGULAR = 8  # values at even steps, which chance would not give


def find_spans(rows: pl.DataFrame) -> pl.DataFrame:
    """Each series' first and last step, and its count of rows."""
    series, steps = rows["series"].to_numpy(), rows["step"].to_numpy()
    starts = np.flatnonzero(np.concatenate([[len(series) > 0], series[1:] != series[:-1]]))
    counts = np.diff(starts, append=len(series))
    ends = steps[starts + counts - 1]
    return pl.DataFrame({"series": series[starts], "first": steps[starts], "last": ends, "count": counts})


def count_periods(own: pl.DataFrame) -> int:
    """The periods in these `find_spans`."""
    return int((own["last"].cast(pl.Int64) - own["first"] + 1).sum())


def drop_negatives(rows: pl.DataFrame, running: list[int], calendar: Calendar, reading: Reading) -> pl.DataFrame:
    """A negative count corrects earlier periods, and says nothing of its own."""
    negative = rows.filter(pl.col("value") < 0).select("series", "step", "value")
    if negative.is_empty():
        return rows
    found = (f"{value:g} in {calendar.label(step)}{reading.of(one)}" for one, step, value in negative.iter_rows())
    reading.warn(f"Negative values are read as missing: {list_first(found, negative.height)}.")
    # One value throughout is a code for a missing value, and running totals may be corrected often.
    many = (pl.len() > pl.max_horizontal(3, 0.1 * pl.first("count"))) & (pl.n_unique("value") > 1)
    for series in set(negative.join(find_spans(rows), "series").filter(many.over("series"))["series"]) - set(running):
        remedy = "Name the counts with `--value`, or the codes for missing values with `--missing`."
        reading.fail(
            [series], f"Many values{reading.of(series)} are negative, so they are not counts or rates. {remedy}"
        )
    return rows.with_columns(value=pl.when(pl.col("value") >= 0).then("value"))


def drop_failed(rows: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    """The rows of the series that can still be read. If none can, the first cause is the table's."""
    rows = rows.filter(~pl.col("series").is_in(list(reading.failures))) if reading.failures else rows
    if rows["value"].count() == 0:
        empty = "The table has no values: all its counts are empty. Check the export, or use `--value`."
        raise EpivaneError(next(iter(reading.failures.values()), empty))
    return rows


def report_gaps(rows: pl.DataFrame, calendar: Calendar, reading: Reading) -> None:
    label, of = calendar.label, reading.of
    known = rows.select("series", "step").filter(rows["value"].is_not_null())
    if "as_of" in rows.columns:
        known = known.unique(maintain_order=True)
    stray = find_stray_rows(known["step"].to_numpy(), calendar.frequency)
    if stray.any() and not reading.options.get("as_is"):
        # The checks set these aside and say so. They leave no gap, and no other series ends early for them.
        end, known = known["step"].filter(~stray).max(), known.filter(~stray)
        rows = rows.filter(pl.col("step") <= end)
    whole, own = find_spans(rows), find_spans(known)
    gapped = own.filter(pl.col("last") - pl.col("first") + 1 > pl.col("count"))
    _fail_longer_periods(known, gapped, calendar, reading)
    if (gapped := gapped.filter(~pl.col("series").is_in(list(reading.failures)))).height:
        firsts = gapped["series"][:FEW]
        named = [_list_gaps(known.filter(series=one)["step"].to_numpy(), calendar) + of(one) for one in firsts]
        more = f"; and others in {gapped.height - FEW:,} more series" if gapped.height > FEW else ""
        missing = count_noun(count_periods(gapped) - int(gapped["count"].sum()), calendar.unit)
        reading.warn(f"Gaps are missing, not zero ({missing}): {'; '.join(named)}{more}.")
        _report_silent_weekdays(known["step"].unique().to_numpy(), calendar, reading)
    last = own["last"].to_numpy().max()
    if last < whole["last"].to_numpy().max() and not reading.options.get("covariate"):
        reading.warn(f"The last observation is {label(last)}; later periods are empty, not zero.")
    if (early := own.filter(pl.col("last") < last)).height:
        ends = (f"{label(step)}{of(series)}" for series, step in early.select("series", "last").iter_rows())
        reading.warn(f"Some series end early. Their last observations are {list_first(ends, early.height)}.")
    if len(empty := whole.join(own, "series", how="anti", maintain_order="left")["series"]):
        names = (of(series).removeprefix(" of ") for series in empty)
        reading.note(f"{len(empty):,} series without any value: {list_first(names, len(empty))}.")


def _report_silent_weekdays(steps: Ints, calendar: Calendar, reading: Reading) -> None:
    week = calendar.frequency.weekdays
    silent = [day_name[day] for day in np.setdiff1d(np.arange(week), weekdays(steps) % week)]
    if silent and np.ptp(steps) >= 2 * week:
        reading.warn(
            f"No {' or '.join(silent)} has a value, so those are forecast like other days. If their cases are in a "
            "later row, use `--blanks zero`."
        )


def _fail_longer_periods(known: pl.DataFrame, gapped: pl.DataFrame, calendar: Calendar, reading: Reading) -> None:
    """Values that keep to a longer step, such as every fourth or fifth week, are those of longer periods."""
    sparse = gapped.filter(pl.col("count") >= _REGULAR, pl.col("last") - pl.col("first") > 2 * pl.col("count"))
    jumps = pl.col("step").diff()
    steps = known.filter(pl.col("series").is_in(sparse["series"].implode())) if sparse.height else known.clear()
    for series, least, most in steps.group_by("series").agg(least=jumps.min(), most=jumps.max()).iter_rows():
        if least > 2 and most - least <= 1:
            cause = f"It has a value only every {least} {calendar.unit}s or so, so its periods are longer."
            reading.fail([series], f"{cause} Read it alone, with `--where` or `--value`.")


def drop_unreported(rows: pl.DataFrame) -> pl.DataFrame:
    """Drops the periods that no series has reported yet. Every series keeps a row, so that it can fail by name."""
    if not rows["value"].has_nulls():
        return rows
    # A code such as -999 is a report, of a value that is withheld.
    last = rows["step"].filter(rows["value"].is_not_null() | rows.get_column("coded", default=False)).max()
    return rows.filter((pl.col("step") <= last) | pl.col("series").ne_missing(pl.col("series").shift()))


def _list_gaps(steps: Ints, calendar: Calendar) -> str:
    runs = [(steps[jump] + 1, steps[jump + 1] - 1) for jump in np.flatnonzero(np.diff(steps) > 1)]
    return list_briefly([" to ".join(map(calendar.label, dict.fromkeys(run))) for run in runs], _NAMED)
