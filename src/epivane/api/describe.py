import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import Any, Unpack

import numpy as np
import polars as pl

from epivane.api.command import command
from epivane.api.job import Job
from epivane.api.results import Frame, ResultGallery, ResultWithFigures
from epivane.core.arrays import Columns, Floats
from epivane.core.errors import EpivaneError, list_briefly, suggest
from epivane.core.panel import Series
from epivane.diagnostics.annual import Years, compare_years
from epivane.diagnostics.attempts import Attempts
from epivane.diagnostics.description import ANALYSES, SUMMARISED, DescribeSettings, describe_series, summary
from epivane.options.commands import DescribeOptions
from epivane.options.declaring import Names, as_tuple
from epivane.options.shared import Source
from epivane.reading.table import UnknownColumnError
from epivane.writing.frames import stack_tables

TABLES = ("summary", "comparison", *(name for name in ANALYSES if name != "overview"), "skipped")
MAX_GROUPS = 40

_NOTHING_SKIPPED = pl.DataFrame(schema={"position": pl.Int64, "analysis": pl.String, "reason": pl.String})
_Subject = tuple[Series, Series, Floats | None]  # a history, its outcomes and its population


class Description(ResultWithFigures):
    """The result of `describe`: a `summary`, a table for each analysis, and the analyses that were `skipped`."""

    def __init__(self, job: Job, rows: Mapping[str, pl.DataFrame]) -> None:
        self._rows = rows
        if (table := job.options.get("table")) and (reasons := self.why_not(table)):
            if table not in rows:
                raise EpivaneError(f"The table {table!r} could not be made: {reasons}.")
            job.warn(f"{table} leaves out some series ({reasons}); `--table skipped` names them.")
        super().__init__(job, {name: job.label_rows(one) for name, one in rows.items()})

    def each(self) -> Iterator[tuple[str, dict[str, pl.DataFrame]]]:
        """Each described series' name, and its own tables as polars frames without the key columns."""
        for position, series in enumerate(self._job.panel):
            own = {name: rows.filter(position=position).drop("position") for name, rows in self._rows.items()}
            if tables := {name: self._job.label_rows(rows) for name, rows in own.items() if rows.height}:
                yield series.name, tables

    def why_not(self, table: str) -> str:
        """Why series have no rows in this table; empty if all have."""
        reasons = self._rows["skipped"].filter(analysis=str(table))["reason"]
        return "; ".join(reasons.unique(maintain_order=True).head(3))

    def _make_gallery(self) -> ResultGallery:
        from epivane.figures.galleries import describe_gallery

        job = self._job
        return describe_gallery(job.cases, job.training, self._rows, job.options.get("transform", "none"))

    def _show(self) -> None:
        from epivane.terminal.description import show_many, show_one

        if not {"summary", "annual"} <= self._frames.keys():  # only some tables were asked for
            super()._show()
        elif self._frames["summary"].height == 1:
            show_one(next(self.each())[1])
        else:
            show_many(self.each(), self._frames, self.by, self.why_not("comparison"))
        self._offer(TABLES[2:], "describe.xlsx")

    def __getattr__(self, name: str) -> Frame:
        if name in TABLES and name not in self._frames and self.why_not(name):
            raise AttributeError(f"The table {name!r} could not be made: {self.why_not(name)}.")
        return super().__getattr__(name)


@command
def describe(data: Source, **options: Unpack[DescribeOptions]) -> Description:
    """Describe the trend, season and stationarity of every series. With a population, the analyses are of the rates.

    Returns
    -------
    Description
        A `summary` row for each series, and a table for each analysis.

    Examples
    --------
    >>> epivane.describe("example:rotaBB", by="age").summary["peak"][0]
    'Mar'
    """
    compare = options.get("compare")
    wanted = _choose_tables(options.get("tables") or (None if "plot" in options else options.get("table")), compare)
    given: dict[str, Any] = {name: one for name, one in options.items() if name in DescribeSettings.__annotations__}
    given["years"] = tuple(map(_parse_years, as_tuple(options.get("years"))))
    settings = DescribeSettings(**given)
    job = _open(data, compare, options)
    job.report_failures(job.training.left_out, "describe")
    subjects = dict(zip(job.training.positions.tolist(), _with_populations(job), strict=True))
    compared = _compare_groups(job, subjects, compare) if compare is not None and "comparison" in wanted else []
    with job.running() as run:
        described = run.map(partial(_make_tables, wanted, settings), list(subjects.values()), "Describing")
    frames = {"skipped": _NOTHING_SKIPPED} | stack_tables([*zip(subjects, described, strict=True), *compared])
    return Description(job, {name: frames[name] for name in (*wanted, "skipped") if name in frames})


def _open(data: Source, compare: str | None, options: DescribeOptions) -> Job:
    """The cases, with the column to compare as one more key."""
    by = as_tuple(options.get("by"))
    if compare is None or compare in ("series", *by):  # the reader itself names a wide table's key `series`
        return Job(data, options)
    job = Job(data, options | {"by": [*by, compare]})
    try:
        _ = job.cases
    except UnknownColumnError as error:
        raise UnknownColumnError("compare", compare, error.known) if error.column == compare else error from None
    return job


def _choose_tables(given: Names, compare: str | None) -> tuple[str, ...]:
    for name in (tables := as_tuple(given)):
        if name not in TABLES:
            raise EpivaneError(f"There is no table {name!r}. {suggest(name, TABLES)}")
    if "comparison" in tables and compare is None:
        raise EpivaneError("The table 'comparison' needs `--compare COL`, the column whose groups are compared.")
    return tuple(name for name in tables if name != "skipped") or TABLES[:-1]


def _parse_years(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{4})(?:\.\.|-)(\d{4})", text.strip())
    if not found or int(found[1]) > int(found[2]):
        raise EpivaneError(f"`--years {text!r}` is not a span of years. Write FROM..TO, as in 2011..2017.")
    return int(found[1]), int(found[2])


def _with_populations(job: Job) -> list[_Subject]:
    training = job.training
    pairs = list(map(training.for_description, training.positions))
    if "population" not in job.cases.frame.columns:
        return [(*pair, None) for pair in pairs]
    lengths = [len(history) for history, _ in pairs]
    periods = np.concatenate([history.periods for history, _ in pairs])
    rows = pl.DataFrame({"position": np.repeat(training.positions, lengths), "period": periods})
    populations = job.label_rows(rows, rates_of=[])["population"].cast(pl.Float64).to_numpy()
    return [(*pair, own) for pair, own in zip(pairs, np.split(populations, np.cumsum(lengths)[:-1]), strict=True)]


def _make_tables(wanted: Collection[str], settings: DescribeSettings, subject: _Subject) -> Mapping[str, Columns]:
    series, outcomes, population = subject
    names = [name for name in ANALYSES if name in wanted or ("summary" in wanted and name in SUMMARISED)]
    made = describe_series(series, names, settings, population, outcomes)
    if "summary" in wanted:
        made["summary"] = summary(made)
    return {name: table for name, table in made.items() if name in wanted or name == "skipped"}


def _compare_groups(job: Job, subjects: Mapping[int, _Subject], column: str) -> list[tuple[int, Mapping[str, Columns]]]:
    """Each series against every later one whose key differs in `column` alone."""
    if column not in job.panel.by:
        raise EpivaneError(f"`--compare {column}`: add `--by {column}`, so that each group is a series.")
    place = job.panel.by.index(column)
    families: dict[tuple[str, ...], list[tuple[int, str, Years]]] = defaultdict(list)
    for position, (_, series, population) in subjects.items():
        others = series.key[:place] + series.key[place + 1 :]
        families[others].append((position, series.key[place], Years.of(series, population)))
    largest = [group for _, group, _ in max(families.values(), key=len)]
    if not 2 <= len(largest) <= MAX_GROUPS:
        raise EpivaneError(f"`--compare` needs 2 to {MAX_GROUPS} groups, and {column} has {list_briefly(largest)}.")
    results: list[tuple[int, Mapping[str, Columns]]] = []
    for family in families.values():
        for index, (position, _, years) in enumerate(family):
            attempts = Attempts()
            later = {group: partial(compare_years, years, other) for _, group, other in family[index + 1 :]}
            attempts.add_parts("comparison", later, "other")
            results.append((position, attempts.result()))
    return results
