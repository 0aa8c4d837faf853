"""A table of cases, understood."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from epivane.core.arrays import Floats
from epivane.core.calendar import Calendar
from epivane.core.hierarchy import Hierarchy, find_hierarchy
from epivane.core.measure import Measure
from epivane.core.panel import Key, Panel, Series, Totals

_BELOW_POPULATION = 0.95  # if fewer of the values are, the population is in thousands, or is not theirs


class StrayDate(NamedTuple):
    """Cases of a line list that are dated far from all the others, and are set aside."""

    key: Key
    day: date
    cases: int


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
    failures: Mapping[Key, str] = field(default_factory=dict)  # why these series, which are empty, cannot be read
    stray_dates: tuple[StrayDate, ...] = ()
    incomplete: int = 0  # closing periods that the source itself shows to be unfinished
    # The frame's columns and `as_of`, sorted: each value as it was known on that day, and until its next row.
    versions: pl.DataFrame | None = None
    today: date | None = None  # the day on which `frame` was known, if there are versions
    continuous: bool = False  # whether reports come on any day, so that no row means no cases yet, or in releases
    totals: Totals = field(default_factory=dict)

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return find_hierarchy(self.frame, self.by)

    def known_on(self, day: date, later_covariates: bool = True) -> Self:
        """The periods that had ended by a day, with their values as known then. `versions` keeps the unended too."""
        ended = pl.col("date") <= self.calendar.date_of(self.calendar.last_ended(day))
        if self.versions is None:
            return replace(self, frame=self.frame.filter(ended))
        versions = self.versions.filter(pl.col("as_of") <= day)
        frame = keep_latest(versions, [*self.by, "date"])
        if self.continuous:
            frame = self._fill_unreported(frame)
        frame = frame.filter(ended)
        if self.covariates and later_covariates:
            frame = self._with_later_covariates(frame)
        return replace(self, frame=frame, versions=self._of_series(versions, frame), today=day)

    def _of_series(self, rows: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
        """The rows of the series that are `known`."""
        return rows.join(known.select(self.by).unique(), self.by, "semi", maintain_order="left") if self.by else rows

    def _with_later_covariates(self, known: pl.DataFrame) -> pl.DataFrame:
        """Later periods stay, for their covariates alone."""
        blank = pl.when(False).then(pl.exclude(*self.by, "date", *self.covariates)).name.keep()
        return self._of_series(self.frame, known).with_columns(blank).update(known, on=[*self.by, "date"])

    def _fill_unreported(self, known: pl.DataFrame) -> pl.DataFrame:
        """Zeros in the series that have a report, from the first period that has one to the last."""
        every = self.frame.filter(pl.col("date").is_between(pl.lit(known["date"].min()), pl.lit(known["date"].max())))
        every = self._of_series(every, known).with_columns(
            value=pl.col("value") * 0.0
        )  # a series that failed stays empty
        return every.update(known.select(*self.by, "date", "value"), on=[*self.by, "date"])


def keep_latest(versions: pl.DataFrame, identity: Sequence[str]) -> pl.DataFrame:
    """Of sorted versions, the last of each series and period, which the columns of `identity` name."""
    is_last = pl.any_horizontal(pl.col(identity).ne_missing(pl.col(identity).shift(-1)))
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
    populations = spread("population") if "population" in frame.columns else None
    series = []
    for index, (key, start, values) in enumerate(zip(keys, starts.tolist(), spread("value"), strict=True)):
        own = {name: columns[index] for name, columns in covariates.items()}
        measure = cases.measures.get(key) or (Measure.CASES if whole[index] else Measure.RATE)
        ceiling = measure.ceiling if populations is None else _find_ceiling(measure, values, populations[index])
        series.append(Series(key, start, values, calendar, own, measure=measure, ceiling=ceiling).with_values(values))
    return Panel(cases.by, tuple(series), calendar, cases.totals)


def _find_ceiling(measure: Measure, values: Floats, populations: Floats) -> float:
    if not measure.counts_people:
        return measure.ceiling
    most = float(np.fmax.reduce(populations))
    return most if most > 0 and np.mean(~(values > most)) >= _BELOW_POPULATION else math.inf
