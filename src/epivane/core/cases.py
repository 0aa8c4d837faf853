"""A table of cases, understood."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from epivane.core.arrays import Floats
from epivane.core.calendar import Calendar
from epivane.core.panel import Panel, Series


@dataclass(frozen=True, eq=False)
class Cases:
    # Sorted: the `by` columns as text, `date`, `value`, then each covariate, and `population` and `as_of` if asked for.
    frame: pl.DataFrame
    by: tuple[str, ...]
    calendar: Calendar
    value_name: str = "cases"  # what the source calls its values, for axes and sentences
    covariates: tuple[str, ...] = ()
    facts: tuple[str, ...] = ()  # how the source was understood
    warnings: tuple[str, ...] = ()  # what the user must hear, whatever the command


def to_panel(cases: Cases) -> Panel:
    """One Series for each key, in the frame's order. Of several versions of a period, the latest counts."""
    frame, calendar = cases.frame, cases.calendar
    if "as_of" in frame.columns:
        frame = frame.sort(*cases.by, "date", "as_of").unique([*cases.by, "date"], keep="last", maintain_order=True)
    changes = [pl.col(name).ne_missing(pl.col(name).shift()) for name in cases.by]
    firsts = frame.select(pl.arg_where(pl.any_horizontal(pl.int_range(pl.len()) == 0, *changes))).to_series().to_numpy()
    firsts = firsts.astype(np.int64)
    periods = calendar.periods(frame["date"].to_numpy())
    counts = np.diff(firsts, append=frame.height)
    starts = periods[firsts]
    offsets = np.concatenate([[0], np.cumsum(periods[firsts + counts - 1] - starts + 1)])
    places = periods + np.repeat(offsets[:-1] - starts, counts)

    def regular(column: str) -> list[Floats]:
        values = np.full(offsets[-1], np.nan)
        values[places] = frame[column].to_numpy()
        values.flags.writeable = False
        return np.split(values, offsets[1:-1])

    keys = frame.select(cases.by)[firsts].rows() if cases.by else [()]
    covariates = {name: regular(name) for name in cases.covariates}
    series = (
        Series(key, start, values, calendar, {name: own[index] for name, own in covariates.items()}).with_values(values)
        for index, (key, start, values) in enumerate(zip(keys, starts.tolist(), regular("value"), strict=True))
    )
    return Panel(cases.by, tuple(series), calendar)
