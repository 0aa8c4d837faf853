from dataclasses import replace
from datetime import date
from typing import Unpack

import numpy as np
import polars as pl

from epivane.api.options import Frame, Reading, Source, read_options
from epivane.core.cases import Cases
from epivane.core.errors import require_between, warn
from epivane.core.panel import PER
from epivane.reading.read import read_cases
from epivane.writing.frames import like, own_name


def read(data: Source, *, incomplete: int | None = None, **options: Unpack[Reading]) -> Frame:
    """The cases as a sorted frame of the keys, `date` and `value`. Warnings say what was assumed or left out."""
    return like(data, tidy_table(understand(data, options, incomplete)))


def understand(data: Source, options: Reading, incomplete: int | None) -> Cases:
    cases = read_cases(data, read_options(options))
    if incomplete:
        cases = _without_incomplete(cases, incomplete)
    for message in cases.warnings:
        warn(message)
    return cases


def _without_incomplete(cases: Cases, count: int) -> Cases:
    calendar = cases.calendar
    known = calendar.periods(cases.frame.drop_nulls("value")["date"].to_numpy())
    require_between("`--incomplete`", count, 0, min(calendar.season, int(np.ptp(known))))
    last = int(known.max()) - count
    fact = f"What follows {calendar.label(last)} is incomplete, and left out."
    complete = cases.frame.filter(pl.col("date") <= calendar.dates(last).item())
    return replace(cases, frame=complete, facts=(*cases.facts, fact))


def tidy_table(cases: Cases) -> pl.DataFrame:
    if "population" not in cases.frame.columns:
        return cases.frame
    return cases.frame.with_columns(
        (pl.col("value") * PER / pl.col("population")).alias(own_name("rate_value", cases.by))
    )


def series_table(cases: Cases) -> pl.DataFrame:
    """A row for each series: its span, how many of those periods have a value or are gaps, and its total."""
    dates = pl.col("date").filter(pl.col("value").is_not_null())
    columns = {"first": dates.min(), "last": dates.max(), "periods": pl.col("value").count(), "total": pl.sum("value")}
    own = {name: own_name(name, cases.by) for name in [*columns, "gaps"]}
    summary = [column.alias(own[name]) for name, column in columns.items()]
    frame = cases.frame
    table = frame.group_by(cases.by, maintain_order=True).agg(summary) if cases.by else frame.select(summary)
    first, last = (
        cases.calendar.periods(table[own[name]].fill_null(date.min).to_numpy()) for name in ("first", "last")
    )
    periods = table[own["periods"]].to_numpy().astype(int)
    return table.insert_column(table.width - 1, pl.Series(own["gaps"], (last - first + (periods > 0)) - periods))


def account(cases: Cases) -> list[str]:
    """How the source was understood, in sentences."""
    known = cases.frame.filter(pl.col("value").is_not_null())["date"].to_numpy()
    first, last = cases.calendar.periods([known.min(), known.max()]).tolist()
    calendar, periods = cases.calendar, last - first + 1
    count = cases.frame.n_unique(cases.by) if cases.by else 1
    named = f", named by {' and '.join(map(repr, cases.by))}" if cases.by else ""
    span = f"from {calendar.label(first)} to {calendar.label(last)}"
    weekday = "" if calendar.monthly else f", dated by {known.min().item():%A}"
    return [
        f"{count:,} {calendar.frequency} series of {cases.value_name!r}{named}.",
        f"{periods:,} {calendar.unit}{'s' * (periods > 1)} {span}{weekday}.",
        *cases.facts,
        *cases.hierarchy.facts,
    ]
