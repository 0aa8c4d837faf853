"""Any table of cases as a tidy frame. Each stage is a folder in `reading`."""

import contextlib
import math
import re
from dataclasses import replace

import numpy as np
import polars as pl

from epivane.core.calendar import Calendar
from epivane.core.cases import Cases, keep_latest
from epivane.core.errors import EpivaneError
from epivane.options.declaring import as_tuple
from epivane.options.reading import ReaderOptions
from epivane.reading.columns import own_output
from epivane.reading.columns.keys import key_rows
from epivane.reading.columns.repeats import refuse_repeats, sort_rows
from epivane.reading.columns.roles import Roles, assign_roles, is_reserved
from epivane.reading.files.sources import open_tables
from epivane.reading.layouts.pieces import PeriodTable
from epivane.reading.layouts.stack import label_all
from epivane.reading.layouts.undated import drop_undated
from epivane.reading.log import ReadLog, quote
from epivane.reading.periods.bounds import days_of
from epivane.reading.periods.dates import to_days
from epivane.reading.periods.timeline import SATURDAY, Timeline, find_cutoff, find_timeline, with_steps
from epivane.reading.table import RawTable
from epivane.reading.values import blanks, gaps
from epivane.reading.values.cells import read_values, with_versions
from epivane.reading.values.numbers import cast_plain
from epivane.reading.values.rollup import count_cases, sum_days


def read_cases(source: object, options: ReaderOptions) -> Cases:
    log = ReadLog()
    tables = open_tables(source, options, log)  # files
    dated, options = _label_periods(tables, options, log)  # layouts
    del tables
    dated, roles, timeline = _place_on_calendar(dated, options, log)  # periods, columns
    rows, keys = _read_rows(dated, roles, timeline, options, log)  # values
    value_name = dated.table.headers[roles.values[0]] if len(roles.values) == 1 else ""
    del dated  # its text is most of the memory
    rows = _complete(rows, keys, roles, timeline, options, log)
    renamed = {name: f"{name}_" for name in keys.columns if is_reserved(name)}
    log.warnings.extend(f"The key {old!r} is called {new!r} in results." for old, new in renamed.items())
    keys = keys.rename(renamed)
    frame = _tidy(rows, keys, roles, timeline.calendar, options)
    return Cases(
        keep_latest(frame, keys.columns) if roles.as_of else frame,
        tuple(keys.columns),
        timeline.calendar,
        value_name or "cases",
        tuple(dict.fromkeys(as_tuple(options.get("covariate")))),
        tuple(dict.fromkeys(log.facts)),
        tuple(dict.fromkeys(log.warnings)),
        versions=frame if roles.as_of else None,
        today=frame.select(pl.max("as_of")).item() if roles.as_of else None,
    )


def period_of(text: str, calendar: Calendar, option: str) -> tuple[int, int]:
    """The first and last period within a day, week, month or year that the user typed."""
    start, end = days_of(text, calendar.weekday >= SATURDAY, option)
    first, last = calendar.periods(np.array([start, end], dtype="datetime64[D]")).tolist()
    return min(first + int(calendar.dates(first) < np.datetime64(start)), last), last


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
    if len(tables) == 1:
        tables[0], options = own_output.recognise(tables[0], options, from_csv=log.noun == "line")
    dated = label_all(tables, options, log)
    log.facts.append(f"Periods come from {dated.header}.")
    return drop_undated(dated, log), options


def _place_on_calendar(dated: PeriodTable, options: ReaderOptions, log: ReadLog) -> tuple[PeriodTable, Roles, Timeline]:
    """Gives each row its `step`. The frequency and the columns' roles are judged on the rows up to `until` alone."""
    days = to_days(dated, options, log)
    dated = _with_labels(dated, list(days))
    end = find_cutoff(days, options)
    known = _with_labels(dated, [code for code, day in days.items() if day <= end])
    if known.table.cells.is_empty():
        raise EpivaneError(
            f"No period is left to read by `--until`: the first is {min(days.values())}. Give a later date."
        )
    roles = assign_roles(known.table, dated.keys, options, log)
    timeline = find_timeline(known, days, not roles.values, options, log)
    return _cut_at_until(with_steps(dated, timeline), roles, timeline, options), roles, timeline


def _with_labels(dated: PeriodTable, codes: list[int]) -> PeriodTable:
    if len(codes) == sum(label.dated for label in dated.labels):
        return dated
    return replace(dated, table=dated.table.keep(pl.col("label").is_in(codes)))


def _cut_at_until(dated: PeriodTable, roles: Roles, timeline: Timeline, options: ReaderOptions) -> PeriodTable:
    """Later rows stay only for their covariates, and only in series that have begun."""
    if options.get("until") is None:
        return dated
    begun = pl.col("step") <= timeline.last
    if options.get("covariate"):
        begun = begun.any().over(list(roles.keys.values()) or pl.lit(0))
    return replace(dated, table=dated.table.keep(begun))


def _read_rows(
    dated: PeriodTable, roles: Roles, timeline: Timeline, options: ReaderOptions, log: ReadLog
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Sorted rows of `series`, `step` and what was read for them, and each series' keys."""
    table, keys = key_rows(dated.table, roles, log)
    if roles.as_of:
        table = with_versions(table, roles.as_of, options, log)
    read = {*roles.values, *roles.extras.values()}
    table = table.without([column for column in table.headers if column not in read])
    if len(roles.values) == 1:  # numbers are far quicker to reorder than text
        table = replace(
            table, cells=table.cells.with_columns(cast_plain(table.cells[roles.values[0]], options.get("decimal")))
        )
    table = sort_rows(table)
    if roles.values:
        refuse_repeats(table, dated, roles, timeline, log)
    if len(roles.values) > 1:
        name = "series_" if "series" in keys.columns else "series"
        names = pl.DataFrame({name: [table.headers[column] for column in roles.values]})
        keys = keys.join(names, how="cross", maintain_order="left_right") if keys.width else names
    return read_values(table, roles, timeline.last, options, log), keys


def _complete(
    rows: pl.DataFrame, keys: pl.DataFrame, roles: Roles, timeline: Timeline, options: ReaderOptions, log: ReadLog
) -> pl.DataFrame:
    """Settles what blanks mean, sums days to periods, and reports what is missing."""
    extras = [name for name in rows.columns if name.startswith("extra")]

    def of(series: int) -> str:
        return f" of {quote([' / '.join(keys.row(series))])}" if keys.width else ""

    if not roles.values:
        return count_cases(rows, timeline, extras, options.get("until") is not None, log)
    if rows["value"].count() == 0:
        raise EpivaneError("The table has no values: all its counts are empty. Check the export, or use `--value`.")
    gaps.require_fit(rows)
    if options.get("blanks") == "zero":
        rows = blanks.fill_zeros(rows, None, log)
    elif options.get("blanks") is None:
        blanks.ask_about_blanks(rows)
    if timeline.daily:
        rows = sum_days(rows, timeline, extras, log)
    rows = gaps.drop_negatives(rows, timeline, of, log)
    gaps.report_gaps(rows, timeline, of, bool(options.get("covariate")), log)
    return rows if options.get("covariate") else gaps.drop_unreported(rows)


def _tidy(
    rows: pl.DataFrame, keys: pl.DataFrame, roles: Roles, calendar: Calendar, options: ReaderOptions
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
    if isinstance(population := options.get("population"), float | int):
        return frame.with_columns(population=pl.lit(population, pl.Float64))
    if "population" in frame.columns:
        return frame.with_columns(population=pl.when(pl.col("population") > 0).then("population"))
    return frame
