"""Rows that each add cases, counted by period. `rows` hold `series` and `step`, and may hold `value` and `as_of`."""

import numpy as np
import polars as pl

from epivane.core.arrays import Ints
from epivane.core.errors import EpivaneError
from epivane.options.reading import ReaderOptions
from epivane.reading.log import ReadLog, count_noun, list_first
from epivane.reading.periods.timeline import Timeline
from epivane.reading.values.gaps import Namer
from epivane.reading.values.rollup import say_how

_MOST_STRAYS = 0.005  # the share of the cases that may be mistyped, and at least `_FEW_STRAYS` of them
_FEW_STRAYS = 3
_GAP_FACTOR = 5  # a stray lies this many times further off than any two other cases lie apart
_WRONG_YEAR = 300  # days that make a stray at either end
_ABRUPT_GAP, _ABRUPT_DAYS, _ABRUPT_CASES = 56, 28, 10  # a shorter gap does, after a list that ends while it is busy


def tally(rows: pl.DataFrame) -> pl.DataFrame:
    """One row for each series, step and report date, which is far fewer than a line list has."""
    identity = [name for name in ("series", "step", "as_of") if name in rows.columns]
    value = pl.when(pl.count("value") > 0).then(pl.sum("value")) if "value" in rows.columns else pl.len()
    sums = rows.lazy().group_by(identity).agg(pl.col("^extra.*$").mean(), value=value.cast(pl.Float64))
    return sums.collect(engine="streaming").sort(identity)


def split_strays(
    rows: pl.DataFrame, timeline: Timeline, options: ReaderOptions, of: Namer, log: ReadLog
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows, and apart from them those with a date far from all the others."""
    if options.get("as_is"):
        return rows, rows.clear()
    events = timeline.own.dates(rows["step"].to_numpy()).astype(np.int64)
    weights = rows["value"].abs().to_numpy()
    stray = (events > _find_end(events, weights, True)) | (-events > _find_end(-events, weights, False))
    if "as_of" in rows.columns and options.get("today") is None and rows["as_of"].count():
        # The last report date sets today.
        reports = rows["as_of"].to_physical().fill_null(strategy="min").to_numpy().astype(np.int64)
        stray |= reports > _find_end(reports, weights, True)
    if (strays := rows.filter(stray)).height:
        label, cases = timeline.own.label, count_noun(int(strays["value"].sum()), "case")
        named = (
            label(row["step"]) + of(row["series"]) + (f" (reported on {row['as_of']})" if row.get("as_of") else "")
            for row in strays.iter_rows(named=True)
        )
        log.warnings.append(
            f"Set aside, as dated far from all the others: {cases}, on {list_first(named, strays.height)}. Correct the "
            "date, or keep it with `--as-is`."
        )
    return rows.filter(~stray), strays


def _find_end(days: Ints, weights: np.ndarray, may_end_abruptly: bool) -> int:
    """The last day that is no stray."""
    days, places = np.unique(days, return_inverse=True)
    counts = np.bincount(places, weights)
    gaps, beyond = np.diff(days), counts.sum() - np.cumsum(counts)[:-1]
    few = (beyond <= max(_FEW_STRAYS, _MOST_STRAYS * counts.sum())) & (beyond <= counts.sum() / _ABRUPT_CASES)
    for index in np.flatnonzero(few & (gaps > _ABRUPT_GAP)):
        # Strays at the other end must not count as the usual gap.
        usual = gaps[:index][np.cumsum(counts)[:index] > max(_FEW_STRAYS, _MOST_STRAYS * counts.sum())].max(initial=1)
        busy = counts[: index + 1][days[: index + 1] > days[index] - _ABRUPT_DAYS].sum() >= _ABRUPT_CASES
        if gaps[index] > _GAP_FACTOR * usual and (gaps[index] > _WRONG_YEAR or (busy and may_end_abruptly)):
            return int(days[index])
    return int(days[-1])


def count_cases(
    rows: pl.DataFrame, timeline: Timeline, options: ReaderOptions, log: ReadLog
) -> tuple[pl.DataFrame, int]:
    """The cases of each period that has any, and the number of closing periods that may be unfinished."""
    calendar, last_day = timeline.calendar, int(rows["step"].to_numpy().max())
    if not timeline.in_days:
        return rows, 0
    say_how(calendar, "Cases are counted", log)
    rows = tally(rows.with_columns(step=calendar.containing(rows["step"].to_numpy()).astype(np.int32)))
    last = int(calendar.containing(last_day))
    # Only the user knows when the list was drawn up; its last case does not say.
    cut = options.get("until") is not None or (options.get("today") is not None and "as_of" not in rows.columns)
    if calendar.last_ended(timeline.last if cut else last_day) >= last or ("as_of" in rows.columns and not cut):
        return rows, 0
    if not cut:
        day = timeline.own.label(last_day)
        log.warnings.append(
            f"The last case is on {day}. If the list stops there, {calendar.describe(last)} is unfinished: leave it "
            f"out with `--until {day}`."
        )
        return rows, 1
    day = timeline.own.label(timeline.last)
    if rows["step"].min() == last:
        raise EpivaneError(f"No {calendar.unit} is complete by {day}. Give a later date.")
    log.warnings.append(f"{day} cuts {calendar.describe(last)} short, so it is left out.")
    # Its rows stay as zeros in the period before, which is thus known to have been reported.
    emptied = rows.with_columns(pl.col("step").clip(None, last - 1), pl.col("value") * (pl.col("step") < last))
    return tally(emptied), 0
