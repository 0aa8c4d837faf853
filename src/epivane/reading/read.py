"""Any table of cases as a tidy frame. Each stage is a folder in `reading`."""

import contextlib
import math
import re
from dataclasses import replace

import polars as pl

from epivane.core.cases import Cases
from epivane.core.errors import EpivaneError
from epivane.options.reading import ReaderOptions
from epivane.reading import words
from epivane.reading.assembling import assemble_cases
from epivane.reading.columns import own_output
from epivane.reading.columns.roles import Roles, assign_roles
from epivane.reading.columns.series import arrange_series
from epivane.reading.files.sources import open_tables
from epivane.reading.files.versions import date_versions
from epivane.reading.files.where import select_rows
from epivane.reading.layouts.pieces import PeriodTable
from epivane.reading.layouts.stack import label_all
from epivane.reading.layouts.undated import drop_undated
from epivane.reading.log import ReadLog, spell_option
from epivane.reading.periods.bounds import period_of
from epivane.reading.periods.dates import to_days
from epivane.reading.periods.mixed import mark_monthly
from epivane.reading.periods.timeline import Timeline, find_cutoff, find_timeline, with_steps
from epivane.reading.table import NAME_DATE, RawTable
from epivane.reading.values.cells import read_values
from epivane.reading.values.complete import complete_values

__all__ = ["period_of", "read_cases"]


def read_cases(source: object, options: ReaderOptions, daily: bool = False) -> Cases:
    """`source` is a path, a folder, a frame, or several of them. With `daily`, days need not be summed."""
    log = ReadLog()
    tables, options = date_versions(open_tables(source, options, log), options, log)  # files
    tables, options = select_rows(tables, options, log)
    dated, options = _label_periods(tables, options, log)  # layouts
    del tables
    dated, roles, timeline = _place_on_calendar(dated, daily, options, log)  # periods
    table, keys = arrange_series(dated, roles, timeline, options, log)  # columns
    del dated  # its text is most of the memory
    name = table.headers[roles.values[0]] if len(roles.values) == 1 else ""
    rows = read_values(table, roles, timeline.last, options, log)  # values
    del table
    values = complete_values(rows, keys, roles, timeline, options, log)
    return assemble_cases(values, keys, name, roles, timeline, options, log)


def _with_population(table: RawTable, options: ReaderOptions) -> ReaderOptions:
    """The command line gives a number as text."""
    population = options.get("population")
    if isinstance(population, str) and population not in table.headers.values():
        with contextlib.suppress(ValueError):
            population = float(re.sub(r",(?=\d{3}\b)", "", population))
    if isinstance(population, float | int) and not 0 < population < math.inf:
        raise EpivaneError(f"`--population` must be a column or a number above 0, not {population}.")
    return {**options, "population": population}


def _label_periods(tables: list[RawTable], options: ReaderOptions, log: ReadLog) -> tuple[PeriodTable, ReaderOptions]:
    """One table whose rows all name a period, and the options as that table settles them."""
    options = _with_population(tables[0], options)
    if all(table.headers == tables[0].headers for table in tables):
        recognised = [own_output.recognise(table, options, from_csv=log.noun == "line") for table in tables]
        tables, options = [table for table, _ in recognised], recognised[0][1]
    dated = label_all(tables, options, log)
    log.facts.append(f"Periods come from {dated.header}.")
    if dated.table.find(NAME_DATE):
        log.facts.append(f"Each {log.part} is a version, of the date in its name.")
    elif options.get("as_of") == NAME_DATE:
        options = {**options, "as_of": None}
    return drop_undated(dated, log), options


def _place_on_calendar(
    dated: PeriodTable, daily: bool, options: ReaderOptions, log: ReadLog
) -> tuple[PeriodTable, Roles, Timeline]:
    """Gives each row its `step`. The frequency and the columns' roles are judged on the rows up to `until` alone."""
    days = to_days(dated, options, log)
    table = _keep_labels(dated, list(days))
    end = find_cutoff(days, options)
    known = {code: day for code, day in days.items() if day <= end}
    judged = _keep_labels(dated, list(known))
    if judged.cells.is_empty():
        raise EpivaneError(f"No period is left by `--until`: the first is {min(days.values())}. Give a later date.")
    roles = assign_roles(judged, dated.keys, options, log)
    if not roles.values and not roles.as_of and (reports := list(filter(words.REPORT.within, dated.spare))):
        log.warnings.append(
            f"The latest cases may not be reported yet, so the last periods may be too low. If {reports[0]!r} is the "
            f"day of each report, allow for that with {spell_option('reported', reports[0])}."
        )
    if not roles.continuous and (failures := mark_monthly(table, known, roles)) is not None:
        table = table.with_cells(failures)
        judged = table.keep(pl.col("failure").is_null() & pl.col("label").is_in(list(known)))
    timeline = find_timeline(replace(dated, table=judged), days, roles, daily, options, log)
    table = with_steps(table, timeline)
    if timeline.steps.max() > timeline.last:  # later rows stay only for their covariates, in series that have begun
        begun = pl.col("step") <= timeline.last
        table = table.keep(
            begun.any().over(list(roles.keys.values()) or pl.lit(0)) if options.get("covariate") else begun
        )
    if table.cells.is_empty():
        raise EpivaneError(f"No {timeline.own.unit} had ended by `--until` or `--today`. Give a later date.")
    return replace(dated, table=table), roles, timeline


def _keep_labels(dated: PeriodTable, codes: list[int]) -> RawTable:
    if len(codes) == sum(label.dated for label in dated.labels):
        return dated.table
    return dated.table.keep(pl.col("label").is_in(codes))
