"""Tables with periods in the header: a row for each series, or a grid of years by months or weeks."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from epivane.core.errors import EpivaneError
from epivane.options.declaring import as_tuple
from epivane.reading import words
from epivane.reading.columns.contents import holds_numbers, refuse_spill
from epivane.reading.layouts.period_columns import PeriodColumn, read_column
from epivane.reading.periods.labels import parse_label
from epivane.reading.state import Reading, quote
from epivane.reading.table import RawTable, concatenate


def find_periods_across(
    table: RawTable, free: list[str], down: list[PeriodColumn], foreign: bool
) -> tuple[list[str], PeriodColumn] | None:
    """The columns whose headers are periods, if they complete what the columns `down` give, and the piece they are."""
    taken = [one.column for one in down]
    free = [column for column in free if column not in taken]
    headers = [table.headers[column] for column in free]
    needs_years = any(one.kind != "year" and not one.whole for one in down)
    # Numbers across are months or weeks, as a label of the rows or the line above may say.
    corner = " ".join([*(table.headers[column] for column in taken), *table.titles[-1:]])
    unit = "year" if needs_years else "week" if words.WEEK.within(corner) else "period"
    labels = read_column(headers, unit, foreign)
    forms = [label.form for label in labels]
    known = [form for form in forms if form[0] not in ("none", "number")]
    if len(known) < (1 if needs_years else 2):
        return None
    kind, whole = form = max(dict.fromkeys(known), key=known.count)
    chosen = [index for index, own in enumerate(forms) if own == form]
    numbers = sorted(labels[index].number for index in chosen)
    bare_numbers = not whole and kind != "year" and all(headers[index].isdecimal() for index in chosen)
    says = " ".join([*table.headers.values(), *table.titles[-1:]]) if bare_numbers else ""
    whole_year = len(numbers) >= 12 and numbers == list(range(1, len(numbers) + 1))
    if bare_numbers and not (whole_year or words.WEEK.within(says) or words.MONTH.within(says)):
        return None
    if (kind == "year") != needs_years and (down or not foreign):
        return None
    return [free[index] for index in chosen], PeriodColumn("across", unit, kind, whole, varies=True, evident=True)


def unpivot(table: RawTable, periods: list[str], down: list[str], reading: Reading) -> tuple[RawTable, tuple[str, ...]]:
    """One row for each cell under a period, and the columns that name the series."""
    others = sorted(table.headers.keys() - periods, key=table.cells.get_column_index)
    free = [column for column in others if column not in down and table.cells[column].dtype != pl.Date]
    _check_others(table, periods, free, reading)
    if not down:
        table = _without_notes(table, periods, others)
    refuse_spill(table, reading)
    cells = table.cells
    rows = np.tile(np.arange(cells.height), len(periods))
    written = pl.Series([table.headers[column] for column in periods])
    long = cells.select("line", *others)[rows].with_columns(
        across=written.gather(np.arange(len(rows)) // cells.height), cell=concatenate(cells, periods)
    )
    keys = () if as_tuple(reading.options.get("by")) else _find_keys(table, free, grid=bool(down))
    last_names = [name for key in keys for name in cells[key].tail(1).cast(pl.String) if name]
    if totals := [name for name in last_names if words.fold(name) in words.TOTAL.whole]:
        reading.warn(f"The row {quote(totals)} is read as a series of its own.")
    headers = {column: table.headers[column] for column in others} | {"across": "", "cell": "cases"}
    if keys and not headers[keys[0]]:
        headers[keys[0]] = "series"
    # Rows stay in the file's order, in which a year typed once carries down.
    return replace(table, cells=long.sort("line", maintain_order=True), headers=headers), keys


def _check_others(table: RawTable, periods: list[str], others: list[str], reading: Reading) -> None:
    order = {column: index for index, column in enumerate(table.headers)}
    inside = range(order[periods[0]], order[periods[-1]])
    numeric = [column for column in others if holds_numbers(table.cells[column])]
    dated = parse_label(table.headers[periods[0]]).dated
    for column in numeric:
        header = table.headers[column]
        coarser = parse_label(header).kind in ("year", "quarter")
        misspelt = order[column] in inside or (dated and re.match(r"\d+\W", header))
        if misspelt and not (coarser or words.TOTAL.within(header)):
            raise EpivaneError(f"The header {quote([header])} stands among periods but is not one. Correct it.")
    if totals := [table.headers[column] for column in numeric if order[column] > inside.start]:
        reading.warn(f"Columns that are not periods are left out: {quote(totals)}.")


def _without_notes(table: RawTable, periods: list[str], others: list[str]) -> RawTable:
    """Drops rows with no values that have no name either, or that read as notes and stand at the end."""
    name = pl.concat_str(pl.lit(""), *others, ignore_nulls=True).str.strip_chars()
    # A note's own commas may spread it over the first periods.
    empty = ~pl.any_horizontal(pl.col(periods).is_not_null()) | name.str.contains(r"(?i)^(notes?|source)s?\s*:")
    below = empty.cum_min(reverse=True).cast(pl.Boolean)
    reads_as_note = (pl.col("line").diff() > 1) | name.str.contains(r"(?i)^[*#†`]|[:：]|\.$|^(notes?|source)\b|.{70}")
    begun = (below & reads_as_note.fill_null(False)).cum_sum() > 0
    nameless = table.cells.filter(name == "")
    units = nameless.filter(~pl.any_horizontal(pl.col(periods).cast(pl.String).str.contains(r"\d").fill_null(False)))
    return table.keep(~begun & ~pl.col("line").is_in(units["line"].implode()))


def _find_keys(table: RawTable, others: list[str], grid: bool) -> tuple[str, ...]:
    others = [column for column in others if not words.REMARK.within(table.headers[column])]
    texts = [column for column in others if not holds_numbers(table.cells[column])]
    codes = [column for column in others if column not in texts and not words.TOTAL.within(table.headers[column])]
    cells = table.cells
    if grid:
        # A grid's totals and notes leave their names blank or stand in them, and name no series.
        return tuple(column for column in texts if 1 < cells[column].drop_nulls().n_unique() <= cells.height / 2)
    varying = [column for column in texts if cells[column].n_unique() > 1]
    if cells.height > 1 and not (varying and cells.n_unique(varying) == cells.height):
        leading = list(table.headers)[:4]
        varying += [column for column in codes if column in leading and cells[column].n_unique() > 1][:1]
    return tuple(varying or texts[:1])
