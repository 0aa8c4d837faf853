"""A table of cases, understood."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from epivane.core.arrays import Floats
from epivane.core.calendar import Calendar
from epivane.core.hierarchy import Hierarchy, find_hierarchy
from epivane.core.measure import Measure
from epivane.core.panel import Key, Panel, Series


@dataclass(frozen=True, eq=False)
class Cases:
    # The latest values, sorted: the `by` columns as text, `date`, `value`, each covariate, and `population` if given.
    frame: pl.DataFrame
    by: tuple[str, ...]
    calendar: Calendar
    value_name: str = "cases"  # what the source calls its values, for axes and sentences
    covariates: tuple[str, ...] = ()
    facts: tuple[str, ...] = ()  # how the source was understood
    warnings: tuple[str, ...] = ()  # what the user must hear, whatever the command
    measures: Mapping[Key, Measure] = field(default_factory=dict)  # of the series whose source or user says which
    # The frame's columns and `as_of`, sorted: each value as it was known on that day, and until its next row.
    versions: pl.DataFrame | None = None
    today: date | None = None  # the day on which `frame` was known, if there are versions

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return find_hierarchy(self.frame, self.by)

    def known_on(self, day: date) -> Self:
        """The cases as they were known on a day. Without versions, these are the periods that had ended."""
        if self.versions is None:
            last = self.calendar.dates(self.calendar.containing(np.datetime64(day) + 1) - 1).item()
            return replace(self, frame=self.frame.filter(pl.col("date") <= last))
        versions = self.versions.filter(pl.col("as_of") <= day)
        return replace(self, frame=keep_latest(versions, self.by), versions=versions, today=day)


def keep_latest(versions: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    """The last version of each period."""
    is_last = pl.any_horizontal(pl.col(*by, "date").ne_missing(pl.col(*by, "date").shift(-1)))
    return versions.filter(is_last).drop("as_of")


def to_panel(cases: Cases) -> Panel:
    """One Series for each key, in the frame's order."""
    frame, calendar = cases.frame, cases.calendar
    if frame.is_empty():
        return Panel(cases.by, (), calendar)
    changes = [pl.col(name).ne_missing(pl.col(name).shift()) for name in cases.by]
    firsts = frame.select(pl.arg_where(pl.any_horizontal(pl.int_range(pl.len()) == 0, *changes))).to_series().to_numpy()
    firsts = firsts.astype(np.int64)
    periods = calendar.periods(frame["date"].to_numpy())
    counts = np.diff(firsts, append=frame.height)
    starts = periods[firsts]
    offsets = np.concatenate([[0], np.cumsum(periods[firsts + counts - 1] - starts + 1)])
    places = periods + np.repeat(offsets[:-1] - starts, counts)

    def spread(column: str) -> list[Floats]:
        values = np.full(offsets[-1], np.nan)
        values[places] = frame[column].to_numpy()
        values.flags.writeable = False
        return np.split(values, offsets[1:-1])

    # As `Series.holds_counts`, for all series at once.
    written = frame["value"].to_numpy()
    whole = np.add.reduceat((written > 0) - 2 * (written > np.floor(written)).astype(np.int8), firsts, dtype=int) >= 0
    keys = frame.select(cases.by)[firsts].rows() if cases.by else [()]
    covariates = {name: spread(name) for name in cases.covariates}
    series = []
    for index, (key, start, values) in enumerate(zip(keys, starts.tolist(), spread("value"), strict=True)):
        own = {name: columns[index] for name, columns in covariates.items()}
        measure = cases.measures.get(key) or (Measure.CASES if whole[index] else Measure.RATE)
        series.append(Series(key, start, values, calendar, own, measure=measure).with_values(values))
    return Panel(cases.by, tuple(series), calendar)
