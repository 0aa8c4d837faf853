"""What each column is for: a key, values, a covariate, or nothing."""

import contextlib
import re
from dataclasses import dataclass

from epivane.core.errors import EpivaneError, list_briefly
from epivane.reading import words
from epivane.reading.columns import SAMPLE, could_be_series, holds_numbers, is_line_list, refuse_spill
from epivane.reading.notes import Notes, quoted
from epivane.reading.options import ReadOptions
from epivane.reading.table import Table

ROWS = "rows"  # as --value, counts the rows


@dataclass(frozen=True)
class Roles:
    keys: dict[str, str]  # columns, by their names in the result
    values: list[str]  # none, in a line list
    extras: dict[str, str]  # covariates and population
    as_of: str | None


def is_reserved(name: str) -> bool:
    """Whether results have such a column already, or polars would take the name for a pattern."""
    return bool(re.fullmatch(r"date|value|model|horizon|mean|population|as_of|\*|\^.*\$", name))


def named_columns(table: Table, options: ReadOptions) -> set[str]:
    """The columns that options give a role, and that therefore hold no periods."""
    found = set()
    for name in (options.value, options.population, options.as_of, *options.by, *options.covariate):
        with contextlib.suppress(EpivaneError):  # `assign_roles` reports it, once the layout is known
            found |= {table.column(name, "")} if isinstance(name, str) else set()
    return found


def assign_roles(table: Table, implied_keys: tuple[str, ...], options: ReadOptions, notes: Notes) -> Roles:
    # A wide table's own key is called `series`, and needs no --by.
    asked = [name for name in options.by if name != "series" or name in map(words.fold, table.headers.values())]
    by = {name: table.column(name, "`--by`") for name in asked}
    implied = {table.headers[column]: column for column in implied_keys if column not in by.values()}
    extras = {name: table.column(name, "`--covariate`") for name in options.covariate}
    if clash := [name for name in extras if is_reserved(name) or name == "series"]:
        raise EpivaneError(f"A covariate cannot be called {clash[0]!r}. Rename the column.")
    if isinstance(options.population, str):
        extras["population"] = table.column(options.population, "`--population`")
    as_of = table.column(options.as_of, "`--as-of`") if options.as_of else None
    keys = {**implied, **by}
    taken = [*keys.values(), *set(extras.values()), *filter(None, [as_of])]
    values = _value_columns(table, taken, options, notes)
    if as_of and not values:
        raise EpivaneError(
            "`--as-of` needs counts, each with the date of its version. Name their column with `--value`."
        )
    if len(set(taken + values)) < len(taken + values):
        twice = next(column for column in taken if (taken + values).count(column) > 1)
        raise EpivaneError(f"Column {table.headers[twice]!r} is given two roles. Name it in one option only.")
    _report(table, {*taken, *values}, values, notes)
    return Roles(keys, values, extras, as_of)


def _report(table: Table, used: set[str], values: list[str], notes: Notes) -> None:
    if unused := [column for column, header in table.headers.items() if column not in used and header]:
        notes.facts.append(
            f"Columns not used: {list_briefly([_describe(table, column) for column in unused[:12]] + unused[12:], 12)}."
        )
    if summed := [table.headers[column] for column in values if words.CUMULATIVE.within(table.headers[column])]:
        notes.warnings.append(
            f"Running totals cannot be forecast as new cases, and these may be such: {quoted(summed)}."
        )
    if values and len(used) == len(values):
        _warn_of_unused_key(table, unused, notes)


def _warn_of_unused_key(table: Table, unused: list[str], notes: Notes) -> None:
    """Series that never share a period repeat none, and would be joined end to end unnoticed."""
    for column in unused[:20]:
        cells, header = table.cells[column].head(SAMPLE), table.headers[column]
        if cells.has_nulls() or words.REMARK.within(header) or words.PERIOD.within(header) or holds_numbers(cells):
            continue
        if 1 < cells.n_unique() == len(cells.rle()) <= len(cells) / 6:
            notes.warnings.append(f"All rows are read as one series. If {header!r} names several, give it to `--by`.")


def _describe(table: Table, column: str) -> str:
    cells, header = table.cells[column], quoted([table.headers[column]])
    constant = cells[0] is not None and cells[0] == cells[-1] and cells.n_unique() == 1
    return f"{header} (always {quoted([str(cells[0])])})" if constant else header


def _value_columns(table: Table, taken: list[str], options: ReadOptions, notes: Notes) -> list[str]:
    headers = {column: header for column, header in table.headers.items() if column not in taken}
    refuse_spill(table, notes)
    if "cell" in headers:
        return ["cell"]
    if options.value == ROWS and ROWS not in table.headers.values():
        return []
    if options.value:
        return [table.column(options.value, "`--value`")]
    if is_line_list(table, "label", others=taken):
        return []
    cells = table.cells
    wide = len(headers) > 2 and cells.height < SAMPLE and cells["label"].is_unique().all()
    numeric = {column for column, header in headers.items() if could_be_series(header, cells[column], wide)}
    empty = [
        column
        for column, header in headers.items()
        if column not in numeric and header and not words.REMARK.within(header) and holds_numbers(cells[column]) is None
    ]
    # Among several series, an empty column is one more, to be named when it fails. One of marks is a placeholder.
    blank = [column for column in empty if len(numeric) > 1 and cells[column].null_count() == cells.height]
    if left := [headers[column] for column in empty if column not in blank]:
        notes.warnings.append(f"Columns with no numbers are left out: {quoted(left)}.")
    if not numeric:
        raise EpivaneError(
            "No column holds numbers. Name the counts with `--value`, or count rows with `--value rows`."
        )
    return sorted([*numeric, *blank], key=headers.__getitem__)
