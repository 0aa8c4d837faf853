"""Any table of cases as a tidy frame. Each stage is a folder in `reading`."""

import contextlib
import math
import re

import numpy as np
import polars as pl

from epivane.core.cases import Cases
from epivane.core.errors import EpivaneError
from epivane.options.reading import ReaderOptions
from epivane.reading.assembling import assemble_cases
from epivane.reading.columns.own_output import recognise_own_output
from epivane.reading.columns.roles import Roles, assign_roles
from epivane.reading.columns.series import arrange_series
from epivane.reading.files.sources import open_tables
from epivane.reading.files.versions import date_versions
from epivane.reading.files.where import select_rows
from epivane.reading.layouts.stack import label_all
from epivane.reading.layouts.undated import drop_undated
from epivane.reading.periods.bounds import find_cutoff
from epivane.reading.periods.dates import find_date_order, to_days
from epivane.reading.periods.mixed import mark_monthly
from epivane.reading.periods.timeline import Timeline, find_timeline
from epivane.reading.state import Reading, find_dating
from epivane.reading.table import NAME_DATE, PeriodTable, RawTable
from epivane.reading.values.cells import read_values
from epivane.reading.values.complete import complete_values
from epivane.reading.values.line_lists import count_cases


def read_cases(source: object, options: ReaderOptions, lists_by_day: bool = False) -> Cases:
    """`source` is a path, a folder, a frame, or several of them."""
    reading = Reading(options.copy(), lists_by_day)
    tables = open_tables(source, reading)  # files
    if options.get("where") or find_dating(options):
        reading.options["dates"] = options.get("dates") or find_date_order(tables[0])
    tables = select_rows(date_versions(tables, reading), reading)
    dated = _label_periods(tables, reading)  # layouts
    del tables
    dated, roles, timeline = _place_on_calendar(dated, reading)  # periods
    table = arrange_series(dated, roles, timeline.own, reading)  # columns
    del dated  # its text is most of the memory
    rows = read_values(table, roles, timeline.last, reading)  # values
    name = table.headers[roles.values[0]] if len(roles.values) == 1 else ""
    del table
    latest, versions = (count_cases if roles.continuous else complete_values)(rows, roles, timeline, reading)
    return assemble_cases(latest, versions, name or "cases", roles, timeline.calendar, reading)


def _settle_population(table: RawTable, options: ReaderOptions) -> None:
    """The command line gives a number as text."""
    population = options.get("population")
    if isinstance(population, str) and population not in table.headers.values():
        with contextlib.suppress(ValueError):
            options["population"] = population = float(re.sub(r",(?=\d{3}\b)", "", population))
    if isinstance(population, float | int) and not 0 < population < math.inf:
        raise EpivaneError(f"`--population` must be a column or a number above 0, not {population}.")


def _label_periods(tables: list[RawTable], reading: Reading) -> PeriodTable:
    """One table whose rows all name a period."""
    _settle_population(tables[0], reading.options)
    dated = label_all(recognise_own_output(tables, reading), reading)
    reading.note(f"Periods come from {dated.header}.")
    if dated.find(NAME_DATE):
        reading.note(f"Each {reading.part} is a version, of the date in its name.")
    elif reading.options.get("as_of") == NAME_DATE:
        del reading.options["as_of"]
    return drop_undated(dated, reading)


def _place_on_calendar(dated: PeriodTable, reading: Reading) -> tuple[PeriodTable, Roles, Timeline]:
    """Gives each row its `step`. The frequency and the columns' roles are judged on the rows up to `until` alone."""
    days = to_days(dated, reading)
    end = find_cutoff(days, reading.options)
    known = {code: day for code, day in days.items() if day <= end}
    table, judged = dated.keep_labels(days), dated.keep_labels(known)
    if judged.cells.is_empty():
        raise EpivaneError(f"No period is left by `--until`: the first is {min(days.values())}. Give a later date.")
    roles = assign_roles(judged, reading)
    if not roles.continuous and "failure" in (table := mark_monthly(table, known, roles)).cells:
        judged = table.keep(pl.col("failure").is_null()).keep_labels(known)
    timeline = find_timeline(judged, days, roles, reading)
    table = table.with_cells(step=timeline.steps.astype(np.int32).take(table.cells["label"].to_numpy()))
    if timeline.steps.max() > timeline.last:  # later rows stay only for their covariates, in series that have begun
        begun = pl.col("step") <= timeline.last
        if reading.options.get("covariate"):
            begun = begun.any().over(list(roles.keys.values()) or pl.lit(0))
        table = table.keep(begun)
    if table.cells.is_empty():
        raise EpivaneError(f"No {timeline.own.unit} had ended by `--until` or `--today`. Give a later date.")
    return table, roles, timeline
