"""Whether blanks, dashes and absent periods are missing or zero. `rows` are as in `gaps`."""

import numpy as np
import polars as pl

from epivane.core.errors import EpivaneError
from epivane.reading.limits import MAX_PERIODS, require_at_most
from epivane.reading.state import Reading
from epivane.reading.values.gaps import count_periods, find_spans

_ENOUGH_TO_JUDGE = 50  # values, for their variance to mean something


def lacks_zeros(values: np.ndarray) -> bool:
    """Whether these are counts from 1 up. Grades on a scale begin at 1 too, but vary less than any counts do."""
    if np.fmin.reduce(values, initial=np.inf) != 1 or np.any(values % 1 > 0):
        return False
    return bool(np.sum(values > 0) < _ENOUGH_TO_JUDGE or np.nanvar(values) >= (np.nanmean(values) - 1) / 2)


def ask_about_blanks(rows: pl.DataFrame) -> None:
    if not lacks_zeros(rows["value"].to_numpy()):
        return
    given = rows.filter(pl.col("value").is_not_null() | pl.col("marked"))
    own = find_spans(given.unique(["series", "step"], maintain_order=True))
    blank = count_periods(own) - int(own["count"].sum())
    if blank >= max(3, 0.05 * count_periods(own)):
        raise EpivaneError(
            f"{blank:,} of {count_periods(own):,} values are blank or absent, no cell is 0 and the smallest counts are "
            "1, so blanks may mean no cases. Say which with `--blanks zero` or `--blanks missing`."
        )


def fill_zeros(rows: pl.DataFrame, first: int | None, reading: Reading) -> pl.DataFrame:
    """Zeros from each series' first row, or from `first`, to the last period that any series reports."""
    last = rows.filter(pl.col("value").is_not_null()).select(pl.max("step")).item()
    start = pl.col("first") if first is None else pl.lit(first, pl.Int32)
    own = find_spans(rows).with_columns(first=start, last=pl.lit(last, pl.Int32)).filter(pl.col("first") <= last)
    require_at_most(count_periods(own), MAX_PERIODS // 5, "periods to fill with zeros")
    every = own.select("series", step=pl.int_ranges("first", pl.col("last") + 1, dtype=pl.Int32)).explode("step")
    if "as_of" in rows.columns:  # a period was 0 from the first release that reached it
        releases = rows.group_by("step").agg(pl.min("as_of")).sort("step")
        releases = releases.with_columns(pl.col("as_of").cum_min(reverse=True))
        every = every.sort("step").join_asof(releases, on="step", strategy="forward")
    rows = every.join(rows, every.columns, how="full", coalesce=True).sort(every.columns)
    rows = rows.with_columns(pl.col("marked").fill_null(False))
    blank = rows["value"].is_null() & ~rows["marked"] & (rows["step"] <= last)
    if first is None:
        reading.note(f"Blanks and absent periods are read as 0: {blank.sum():,} in all.")
    return rows.with_columns(value=pl.when(blank).then(0.0).otherwise("value"))
