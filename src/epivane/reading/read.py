"""Any table of cases as a tidy frame. Each step is a file in `reading`."""

import contextlib
import math
import re
from dataclasses import replace

import numpy as np
import polars as pl

from epivane.core.calendar import Calendar
from epivane.core.cases import Cases
from epivane.core.errors import EpivaneError
from epivane.reading import blanks, gaps, own_output
from epivane.reading.bounds import days_of
from epivane.reading.dates import to_days
from epivane.reading.frequency import SATURDAY, Timeline, cutoff, find_timeline, with_steps
from epivane.reading.keys import key_rows
from epivane.reading.notes import Notes, quoted
from epivane.reading.numbers import if_plain
from epivane.reading.options import ReadOptions
from epivane.reading.pieces import Labelled
from epivane.reading.repeats import in_order, refuse_repeats
from epivane.reading.roles import Roles, assign_roles, is_reserved
from epivane.reading.rollup import count_cases, sum_days
from epivane.reading.sources import open_tables
from epivane.reading.stack import label_all
from epivane.reading.table import Table
from epivane.reading.undated import drop_undated
from epivane.reading.values import read_values, with_versions


def read_cases(source: object, options: ReadOptions) -> Cases:
    notes = Notes()
    labelled, options = _labelled(source, options, notes)
    labelled, roles, timeline = _dated(labelled, options, notes)
    rows, keys = _rows(labelled, roles, timeline, options, notes)
    value_name = labelled.table.headers[roles.values[0]] if len(roles.values) == 1 else ""
    del labelled  # its text is most of the memory
    rows = _complete(rows, keys, roles, timeline, options, notes)
    renamed = {name: f"{name}_" for name in keys.columns if is_reserved(name)}
    notes.warnings.extend(f"The key {old!r} is called {new!r} in results." for old, new in renamed.items())
    keys = keys.rename(renamed)
    return Cases(
        _tidy(rows, keys, roles, timeline.calendar, options),
        tuple(keys.columns),
        timeline.calendar,
        value_name or "cases",
        tuple(dict.fromkeys(options.covariate)),
        tuple(dict.fromkeys(notes.facts)),
        tuple(dict.fromkeys(notes.warnings)),
    )


def period_of(text: str, calendar: Calendar, option: str) -> tuple[int, int]:
    """The first and last period within a day, week, month or year that the user typed."""
    start, end = days_of(text, calendar.weekday >= SATURDAY, option)
    first, last = calendar.periods(np.array([start, end], dtype="datetime64[D]")).tolist()
    return min(first + int(calendar.dates(first) < np.datetime64(start)), last), last


def _with_population(table: Table, options: ReadOptions) -> ReadOptions:
    """The command line gives a number as text."""
    population = options.population
    if isinstance(population, str) and population not in table.headers.values():
        with contextlib.suppress(ValueError):
            population = float(re.sub(r",(?=\d{3}\b)", "", population))
    if isinstance(population, float | int) and not 0 < population < math.inf:
        raise EpivaneError(f"`--population` must be a column or a number above 0, not {options.population}.")
    return replace(options, population=population)


def _labelled(source: object, options: ReadOptions, notes: Notes) -> tuple[Labelled, ReadOptions]:
    """One table whose rows all name a period, and the options as that table settles them."""
    tables = open_tables(source, options, notes)
    options = _with_population(tables[0], options)
    if len(tables) == 1:
        tables[0], options = own_output.recognise(tables[0], options, from_csv=notes.noun == "line")
    labelled = label_all(tables, options, notes)
    notes.facts.append(f"Periods come from {labelled.header}.")
    return drop_undated(labelled, notes), options


def _dated(labelled: Labelled, options: ReadOptions, notes: Notes) -> tuple[Labelled, Roles, Timeline]:
    """Gives each row its `step`. The frequency and the columns' roles are judged on the rows up to `until` alone."""
    days = to_days(labelled, options, notes)
    labelled = _with_labels(labelled, list(days))
    end = cutoff(days, options)
    known = _with_labels(labelled, [code for code, day in days.items() if day <= end])
    if known.table.cells.is_empty():
        raise EpivaneError(
            f"No period is left to read by `--until`: the first is {min(days.values())}. Give a later date."
        )
    roles = assign_roles(known.table, labelled.keys, options, notes)
    timeline = find_timeline(known, days, not roles.values, options, notes)
    return _until(with_steps(labelled, timeline), roles, timeline, options), roles, timeline


def _with_labels(labelled: Labelled, codes: list[int]) -> Labelled:
    if len(codes) == sum(label.dated for label in labelled.labels):
        return labelled
    return replace(labelled, table=labelled.table.keep(pl.col("label").is_in(codes)))


def _until(labelled: Labelled, roles: Roles, timeline: Timeline, options: ReadOptions) -> Labelled:
    """Later rows stay only for their covariates, and only in series that have begun."""
    if options.until is None:
        return labelled
    begun = pl.col("step") <= timeline.last
    if options.covariate:
        begun = begun.any().over(list(roles.keys.values()) or pl.lit(0))
    return replace(labelled, table=labelled.table.keep(begun))


def _rows(
    labelled: Labelled, roles: Roles, timeline: Timeline, options: ReadOptions, notes: Notes
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Sorted rows of `series`, `step` and what was read for them, and each series' keys."""
    table, keys = key_rows(labelled.table, roles, notes)
    if roles.as_of:
        table = with_versions(table, roles.as_of, options, notes)
    read = {*roles.values, *roles.extras.values()}
    table = table.without([column for column in table.headers if column not in read])
    if len(roles.values) == 1:  # numbers are far quicker to reorder than text
        table = replace(table, cells=table.cells.with_columns(if_plain(table.cells[roles.values[0]], options.decimal)))
    table = in_order(table)
    if roles.values:
        refuse_repeats(table, labelled, roles, timeline, notes)
    if len(roles.values) > 1:
        name = "series_" if "series" in keys.columns else "series"
        names = pl.DataFrame({name: [table.headers[column] for column in roles.values]})
        keys = keys.join(names, how="cross", maintain_order="left_right") if keys.width else names
    return read_values(table, roles, timeline.last, options, notes), keys


def _complete(
    rows: pl.DataFrame, keys: pl.DataFrame, roles: Roles, timeline: Timeline, options: ReadOptions, notes: Notes
) -> pl.DataFrame:
    """Settles what blanks mean, sums days to periods, and reports what is missing."""
    extras = [name for name in rows.columns if name.startswith("extra")]

    def of(series: int) -> str:
        return f" of {quoted([' / '.join(keys.row(series))])}" if keys.width else ""

    if not roles.values:
        return count_cases(rows, timeline, extras, options.until is not None, notes)
    if rows["value"].count() == 0:
        raise EpivaneError("The table has no values: all its counts are empty. Check the export, or use `--value`.")
    gaps.require_fit(rows)
    if options.blanks == "zero":
        rows = blanks.fill_zeros(rows, None, notes)
    elif options.blanks is None:
        blanks.ask_about_blanks(rows)
    if timeline.daily:
        rows = sum_days(rows, timeline, extras, notes)
    rows = gaps.drop_negatives(rows, timeline, of, notes)
    gaps.report_gaps(rows, timeline, of, bool(options.covariate), notes)
    return rows if options.covariate else gaps.drop_unreported(rows)


def _tidy(
    rows: pl.DataFrame, keys: pl.DataFrame, roles: Roles, calendar: Calendar, options: ReadOptions
) -> pl.DataFrame:
    steps = rows["step"].to_numpy()
    days = calendar.dates(np.arange(steps.min(), steps.max() + 1)).astype(np.int32)
    frame = pl.DataFrame(
        [
            *(keys[rows["series"]] if keys.width else []),
            pl.Series("date", days.take(steps - steps.min())).cast(pl.Date),
            rows["value"],
            *(rows[f"extra{index}"].alias(name) for index, name in enumerate(roles.extras)),
            *([rows["as_of"]] if roles.as_of else []),
        ]
    )
    if isinstance(options.population, float | int):
        return frame.with_columns(population=pl.lit(options.population, pl.Float64))
    if "population" in frame.columns:
        return frame.with_columns(population=pl.when(pl.col("population") > 0).then("population"))
    return frame
