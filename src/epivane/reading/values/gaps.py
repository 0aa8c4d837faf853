"""Gaps, early ends and negative values, which are missing and are named.

`rows` holds `series`, `step` and `value`, in that order of sorting.
"""

from collections.abc import Callable

import numpy as np
import polars as pl

from epivane.core.arrays import Ints
from epivane.core.errors import EpivaneError, list_briefly
from epivane.reading.limits import MAX_PERIODS, require_at_most
from epivane.reading.log import FEW, ReadLog, count_noun, list_first
from epivane.reading.periods.timeline import Timeline

Namer = Callable[[int], str]  # ` of 'north'` for a series, or nothing if there is only the one
_NAMED = 6


def find_spans(rows: pl.DataFrame) -> pl.DataFrame:
    """Each series' first and last step, and its count of rows."""
    series, steps = rows["series"].to_numpy(), rows["step"].to_numpy()
    starts = np.flatnonzero(np.concatenate([[len(series) > 0], series[1:] != series[:-1]]))
    counts = np.diff(starts, append=len(series))
    return pl.DataFrame(
        {"series": series[starts], "first": steps[starts], "last": steps[starts + counts - 1], "count": counts}
    )


def count_periods(own: pl.DataFrame) -> int:
    """The periods in these `find_spans`."""
    return int((own["last"].cast(pl.Int64) - own["first"] + 1).sum())


def require_fit(rows: pl.DataFrame) -> None:
    require_at_most(count_periods(find_spans(rows)), MAX_PERIODS, "periods over all series, gaps included")


def drop_negatives(rows: pl.DataFrame, totals: set[int], timeline: Timeline, of: Namer, log: ReadLog) -> pl.DataFrame:
    """A negative count corrects earlier periods, and says nothing of its own."""
    negative = rows.filter(pl.col("value") < 0)
    if negative.is_empty():
        return rows
    cases = negative.select("series", "step", "value").iter_rows()
    label = timeline.calendar.label
    found = list_first((f"{value:g} in {label(step)}{of(series)}" for series, step, value in cases), negative.height)
    # One value throughout is a code for a missing value, and running totals may be corrected often.
    many = (pl.len() > pl.max_horizontal(3, 0.1 * pl.first("count"))) & (pl.n_unique("value") > 1)
    for series in negative.join(find_spans(rows), "series").filter(many.over("series"))["series"].unique():
        if series not in totals:
            cause = f"Many values{of(series)} are negative, so they are not counts or rates. Name those with `--value`."
            log.failures.setdefault(series, cause)
    log.warnings.append(f"Negative values are read as missing: {found}.")
    return rows.with_columns(value=pl.when(pl.col("value") >= 0).then("value"))


def drop_failed(rows: pl.DataFrame, log: ReadLog) -> pl.DataFrame:
    """The rows of the series that can still be read. If none can, the first cause is the table's."""
    rows = rows.filter(~pl.col("series").is_in(list(log.failures))) if log.failures else rows
    if rows["value"].count() == 0:
        empty = "The table has no values: all its counts are empty. Check the export, or use `--value`."
        raise EpivaneError(next(iter(log.failures.values()), empty))
    return rows


def report_gaps(rows: pl.DataFrame, timeline: Timeline, of: Namer, has_covariates: bool, log: ReadLog) -> None:
    label = timeline.calendar.label
    known = rows.select("series", "step").filter(rows["value"].is_not_null())
    if "as_of" in rows.columns:
        known = known.unique(maintain_order=True)
    whole, own = find_spans(rows), find_spans(known)
    gapped = own.filter(pl.col("last") - pl.col("first") + 1 > pl.col("count"))
    if gapped.height:
        named = [
            f"{_list_gaps(known.filter(series=series)['step'].to_numpy(), label)}{of(series)}"
            for series in gapped["series"][:FEW]
        ]
        more = f"; and others in {gapped.height - FEW:,} more series" if gapped.height > FEW else ""
        missing = count_noun(count_periods(gapped) - int(gapped["count"].sum()), timeline.calendar.unit)
        log.warnings.append(f"Gaps are missing, not zero ({missing}): {'; '.join(named)}{more}.")
    last = own["last"].to_numpy().max()
    if last < whole["last"].to_numpy().max() and not has_covariates:
        log.warnings.append(f"The last observation is {label(last)}; later periods are empty, not zero.")
    if (early := own.filter(pl.col("last") < last)).height:
        ends = (f"{label(step)}{of(series)}" for series, step in early.select("series", "last").iter_rows())
        log.warnings.append(f"Some series end early. Their last observations are {list_first(ends, early.height)}.")
    if len(empty := whole.join(own, "series", how="anti", maintain_order="left")["series"]):
        names = (of(series).removeprefix(" of ") for series in empty)
        log.facts.append(f"{len(empty):,} series without any value: {list_first(names, len(empty))}.")


def drop_unreported(rows: pl.DataFrame) -> pl.DataFrame:
    """Drops the periods that no series has reported yet. Every series keeps a row, so that it can fail by name."""
    if not rows["value"].has_nulls():
        return rows
    # A code such as -999 is a report, of a value that is withheld.
    last = rows["step"].filter(rows["value"].is_not_null() | rows.get_column("coded", default=False)).max()
    return rows.filter((pl.col("step") <= last) | pl.col("series").ne_missing(pl.col("series").shift()))


def _list_gaps(steps: Ints, label: Callable[[int], str]) -> str:
    jumps = np.flatnonzero(np.diff(steps) > 1)
    runs = [(label(steps[jump] + 1), label(steps[jump + 1] - 1)) for jump in jumps]
    return list_briefly([first if first == last else f"{first} to {last}" for first, last in runs], _NAMED)
