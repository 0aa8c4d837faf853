from dataclasses import replace
from datetime import date
from typing import Any, Unpack

import numpy as np
import polars as pl

from epivane.api.command import table_command
from epivane.api.job import Job
from epivane.api.results import Result
from epivane.core.calendar import Calendar
from epivane.core.cases import Cases
from epivane.core.errors import require_between
from epivane.core.measure import Measure
from epivane.core.notes import Note
from epivane.core.panel import PER
from epivane.options.commands import ReadOptions
from epivane.options.shared import Source
from epivane.writing.frames import own_name, records_by_series


class ReadResult(Result):
    """The table `cases`, and an `account` of how the source was understood."""

    def __init__(self, job: Job, cases: Cases) -> None:
        rate = (pl.col("value") * PER / pl.col("population")).alias(own_name("rate_value", cases.by))
        super().__init__(job, {"cases": cases.frame.with_columns([rate] * ("population" in cases.frame.columns))})
        self._cases = cases

    @property
    def account(self) -> list[Note]:
        """How the source was understood, in sentences."""
        cases = self._cases
        return [Note(text, "remark") for text in (*_describe_extent(cases), *cases.facts, *cases.hierarchy.facts)]

    @property
    def calendar(self) -> Calendar:
        """The periods: their `frequency`, and the `label` of each."""
        return self._cases.calendar

    @property
    def summary(self) -> pl.DataFrame:
        """A row for each series: its `first` and `last` date, its `periods` with a value, its `gaps` and `total`."""
        return _summarise_series(self._cases)

    def _records(self) -> list[dict[str, Any]]:
        summaries, frequency = _summarise_series(self._cases).iter_rows(named=True), self._cases.calendar.frequency.name
        values = records_by_series({"values": self._frames["cases"]}, self.by)
        return [{"frequency": frequency, **summary, **own} for summary, own in zip(summaries, values, strict=True)]

    def _show(self) -> None:
        from epivane.terminal.tables import show_table

        print()
        show_table(_summarise_series(self._cases))


@table_command
def read(data: Source, **options: Unpack[ReadOptions]) -> Result:
    """Read a table of cases as it was exported. Notes say what was assumed or left out.

    Returns
    -------
    DataFrame
        The keys, `date` and `value`, sorted. Periods that are `incomplete` are left out.

    Examples
    --------
    >>> epivane.read("example:rotaBB", by="age").columns
    ['age', 'date', 'value']
    """
    job, incomplete = Job(data, options), options.get("incomplete")
    job.note_failures(job.cases.failures)
    return ReadResult(job, _without_incomplete(job.cases, job.exclusions.incomplete) if incomplete else job.cases)


def _without_incomplete(cases: Cases, count: int) -> Cases:
    calendar = cases.calendar
    known = calendar.periods(cases.frame.drop_nulls("value")["date"].to_numpy())
    require_between("`--incomplete`", count, 0, int(np.ptp(known)))
    last = int(known.max()) - count
    fact = f"What follows {calendar.label(last)} is incomplete, and left out."
    complete = cases.frame.filter(pl.col("date") <= calendar.dates(last).item())
    return replace(cases, frame=complete, facts=(*cases.facts, fact))


def _summarise_series(cases: Cases) -> pl.DataFrame:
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
    keys = table.select(cases.by).rows() if cases.by else [()]
    summable = pl.Series([cases.measures.get(key, Measure.CASES).has_yearly_total for key in keys])
    table = table.with_columns(pl.when(summable).then(pl.col(own["total"])))
    return table.insert_column(table.width - 1, pl.Series(own["gaps"], (last - first + (periods > 0)) - periods))


def _describe_extent(cases: Cases) -> list[str]:
    known = cases.frame.filter(pl.col("value").is_not_null())["date"].to_numpy()
    first, last = cases.calendar.periods([known.min(), known.max()]).tolist()
    calendar, periods = cases.calendar, last - first + 1
    count = cases.frame.n_unique(cases.by) if cases.by else 1
    named = f", named by {' and '.join(map(repr, cases.by))}" if cases.by else ""
    span = f"from {calendar.label(first)} to {calendar.label(last)}"
    weekday = f", dated by {known.min().item():%A}" if calendar.dated_by_weekday else ""
    return [
        f"{count:,} {calendar.frequency} series of {cases.value_name!r}{named}.",
        f"{periods:,} {calendar.unit}{'s' * (periods > 1)} {span}{weekday}.",
    ]
