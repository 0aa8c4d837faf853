import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Unpack, cast

import numpy as np
import polars as pl

from epivane.api.job import Job
from epivane.api.options import Frame, Options, Source, running, several
from epivane.api.plot import Gallery, Plotted
from epivane.core.arrays import Columns, Floats
from epivane.core.errors import EpivaneError, list_briefly, suggest
from epivane.core.panel import Series
from epivane.diagnostics.annual import Years, compare_years
from epivane.diagnostics.attempts import Attempts
from epivane.diagnostics.description import ANALYSES, SUMMARISED, DescribeSettings, describe_series, summary
from epivane.pipeline.forecasting import TrainingSet
from epivane.writing.frames import stacked, with_rates

TABLES = ("summary", "comparison", *(name for name in ANALYSES if name != "overview"), "skipped")
MAX_GROUPS = 40

_NOTHING_SKIPPED = pl.DataFrame(schema={"position": pl.Int64, "analysis": pl.String, "reason": pl.String})
_Subject = tuple[Series, Floats | None]  # with its population


class Description(Plotted):
    """A `summary` row a series, a table for each analysis, and in `skipped` why a series lacks one."""

    def __init__(self, job: Job, rows: Mapping[str, pl.DataFrame], scale: str) -> None:
        super().__init__(job, {name: job.labelled(table) for name, table in rows.items()})
        self._rows, self._scale = rows, scale

    def each(self) -> Iterator[tuple[str, dict[str, pl.DataFrame]]]:
        """Each described series' name, and its own tables as polars frames without the key columns."""
        for position, series in enumerate(self._job.panel):
            own = {name: rows.filter(position=position).drop("position") for name, rows in self._rows.items()}
            if tables := {name: self._job.labelled(rows) for name, rows in own.items() if rows.height}:
                yield series.name, tables

    def why_not(self, table: str) -> str:
        """Why series have no rows in this table; empty if all have."""
        reasons = self._rows["skipped"].filter(analysis=table)["reason"]
        return "; ".join(reasons.unique(maintain_order=True).head(3))

    def _gallery(self) -> Gallery:
        from epivane.api.galleries import describe_gallery

        return describe_gallery(self._job, self._rows, self._scale)

    def __getattr__(self, name: str) -> Frame:
        if name in TABLES and name not in self._frames and self.why_not(name):
            raise AttributeError(f"The table {name!r} could not be made: {self.why_not(name)}.")
        return super().__getattr__(name)


def describe(
    data: Source,
    *,
    tables: str | Sequence[str] | None = None,
    years: str | Sequence[str] | None = None,
    compare: str | None = None,
    transform: str = "none",
    hp_lambda: float | None = None,
    stl_seasonal: int = DescribeSettings.stl_seasonal,
    stl_trend: int | None = None,
    stl_robust: bool = False,
    **options: Unpack[Options],
) -> Description:
    """Trend, season and stationarity of every series. Only the named `tables` are made; the default is all.

    Each span of `years`, such as "2011..2017", gets its own annual percent change. `compare` names a column, such as
    sex, whose groups' yearly values are tested against each other. With a population, the analyses are of the rates.
    """
    wanted = _wanted(several(tables), compare)
    spans = tuple(map(_years, several(years)))
    settings = DescribeSettings(cast(Any, transform), spans, hp_lambda, stl_seasonal, stl_trend, stl_robust)
    job = _open(data, compare, options)
    training = TrainingSet.of(job.panel, job.exclusions)
    job.report_failures(training.left_out, "describe")
    subjects = dict(zip(training.positions.tolist(), _with_populations(job, training), strict=True))
    compared = _comparisons(job, subjects, compare) if compare is not None and "comparison" in wanted else []
    with running(options) as run:
        described = run.map(partial(_tables, wanted, settings), list(subjects.values()), "Describing")
    frames = {"skipped": _NOTHING_SKIPPED} | stacked([*zip(subjects, described, strict=True), *compared])
    return Description(job, {name: frames[name] for name in (*wanted, "skipped") if name in frames}, transform)


def _open(data: Source, compare: str | None, options: Options) -> Job:
    """The cases, with the column to compare as one more key."""
    by = several(options.get("by"))
    if compare is None or compare in ("series", *by):  # the reader itself names a wide table's key `series`
        return Job.open(data, options)
    try:
        return Job.open(data, options | {"by": [*by, compare]})
    except EpivaneError as error:
        if not error.text.startswith(f"`--by`: there is no column {compare!r}"):
            raise
        raise EpivaneError(error.text.replace("`--by`", "`--compare`", 1)) from None


def _wanted(tables: Sequence[str], compare: str | None) -> tuple[str, ...]:
    for name in tables:
        if name not in TABLES:
            raise EpivaneError(f"There is no table {name!r}. {suggest(name, TABLES)}")
    if "comparison" in tables and compare is None:
        raise EpivaneError("The table 'comparison' needs `--compare COL`, the column whose groups are compared.")
    return tuple(name for name in tables if name != "skipped") or TABLES[:-1]


def _years(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{4})(?:\.\.|-)(\d{4})", str(text).strip())
    if not found or int(found[1]) > int(found[2]):
        raise EpivaneError(f"`--years {text!r}` is not a span of years. Write FROM..TO, as in 2011..2017.")
    return int(found[1]), int(found[2])


def _with_populations(job: Job, training: TrainingSet) -> list[_Subject]:
    history = training.history
    if "population" not in job.cases.frame.columns:
        return [(series, None) for series in history]
    lengths = [len(series) for series in history]
    periods = np.concatenate([series.periods for series in history])
    rows = job.labelled(pl.DataFrame({"position": np.repeat(training.positions, lengths), "period": periods}))
    populations = with_rates(rows, job.cases, [])["population"].cast(pl.Float64).to_numpy()
    return list(zip(history, np.split(populations, np.cumsum(lengths)[:-1]), strict=True))


def _tables(wanted: Collection[str], settings: DescribeSettings, subject: _Subject) -> Mapping[str, Columns]:
    series, population = subject
    names = [name for name in ANALYSES if name in wanted or ("summary" in wanted and name in SUMMARISED)]
    made = describe_series(series, names, settings, population)
    if "summary" in wanted:
        made["summary"] = summary(made)
    return {name: table for name, table in made.items() if name in wanted or name == "skipped"}


def _comparisons(job: Job, subjects: Mapping[int, _Subject], column: str) -> list[tuple[int, Mapping[str, Columns]]]:
    """Each series against every later one whose key differs in `column` alone."""
    if column not in job.panel.by:
        raise EpivaneError(f"`--compare {column}`: add `--by {column}`, so that each group is a series.")
    place = job.panel.by.index(column)
    families: dict[tuple[str, ...], list[tuple[int, str, Years]]] = defaultdict(list)
    for position, (series, population) in subjects.items():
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
