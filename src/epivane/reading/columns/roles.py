"""What each column is for: a key, values, a covariate, or nothing."""

import re
from dataclasses import dataclass

import polars as pl

from epivane.core.errors import EpivaneError, list_briefly
from epivane.options.declaring import as_tuple
from epivane.options.reading import ReaderOptions
from epivane.reading import words
from epivane.reading.columns.contents import (
    SAMPLE,
    could_be_series,
    find_fixtures,
    holds_numbers,
    is_line_list,
    refuse_spill,
)
from epivane.reading.log import ReadLog, quote
from epivane.reading.table import NAME_DATE, RawTable

ROWS = "rows"  # as --value, counts the rows


@dataclass(frozen=True)
class Roles:
    keys: dict[str, str]  # columns, by their names in the result
    values: list[str]  # none, in a line list
    extras: dict[str, str]  # covariates and population
    as_of: str | None  # the column of versions or report dates
    continuous: bool  # whether each row adds cases, so that rows are summed and a period without one had none
    subject: str  # what the header and the cells that never change say of all the values


def is_reserved(name: str) -> bool:
    """Whether results have such a column already, or polars would take the name for a pattern."""
    return bool(re.fullmatch(r"date|value|model|horizon|mean|population|as_of|\*|\^.*\$", name))


def list_named(options: ReaderOptions) -> list[str]:
    """The headers that options name for anything but periods and keys."""
    names = (options.get("value"), options.get("population"), options.get("as_of"), options.get("reported"))
    return [*(name for name in names if isinstance(name, str)), *as_tuple(options.get("covariate"))]


def named_columns(table: RawTable, options: ReaderOptions) -> set[str]:
    """The columns that options give a role, and that therefore hold no periods."""
    return {column for name in (*list_named(options), *as_tuple(options.get("by"))) if (column := table.find(name))}


def assign_roles(table: RawTable, implied_keys: tuple[str, ...], options: ReaderOptions, log: ReadLog) -> Roles:
    # A wide table's own key is called `series`, and needs no --by.
    asked = [
        name
        for name in as_tuple(options.get("by"))
        if name != "series" or name in map(words.fold, table.headers.values())
    ]
    by = {name: table.column(name, "by") for name in asked}
    implied = {table.headers[column]: column for column in implied_keys if column not in by.values()}
    extras = {name: table.column(name, "covariate") for name in as_tuple(options.get("covariate"))}
    if clash := [name for name in extras if is_reserved(name) or name == "series"]:
        raise EpivaneError(f"A covariate cannot be called {clash[0]!r}. Rename the column.")
    if isinstance(population := options.get("population"), str):
        extras["population"] = table.column(population, "population")
    as_of = table.find(options.get("reported") or options.get("as_of") or NAME_DATE)
    keys = {**implied, **by}
    taken = [*keys.values(), *set(extras.values()), *filter(None, [as_of])]
    values = _find_values(table, taken, options, log)
    if not as_of and (option := options.get("reported") or options.get("as_of")):
        raise EpivaneError(f"Column {option!r} is given two roles. Name it in one option only.")
    if options.get("reported") and not options.get("value"):
        unsure = [table.headers[column] for column in values if not words.COUNT.within(table.headers[column])]
        if unsure:
            log.warnings.append(f"Rows add the cases under {quote(unsure)}. If each is one case, use `--value rows`.")
    if as_of and not values and not options.get("reported") and table.headers[as_of] != NAME_DATE:
        raise EpivaneError(
            "`--as-of` needs counts, named with `--value`. If each row is a case, use `--reported` in its place."
        )
    if len(set(taken + values)) < len(taken + values):
        twice = next(column for column in taken if (taken + values).count(column) > 1)
        raise EpivaneError(f"Column {table.headers[twice]!r} is given two roles. Name it in one option only.")
    used = {*taken, *values}
    unused = [column for column, header in table.headers.items() if column not in used and header]
    constants = {column: str(table.cells[column][0]) for column in unused[:12] if _is_constant(table.cells[column])}
    if unused:
        always = {column: f" (always {quote([cell])})" for column, cell in constants.items()}
        named = [quote([table.headers[column]]) + always.get(column, "") for column in unused]
        log.facts.append(f"Columns not used: {list_briefly(named, 12)}.")
    if values and not taken:
        _warn_of_unused_key(table, unused, log)
    says = [cell for column, cell in constants.items() if not words.REMARK.within(table.headers[column])]
    if len(values) == 1:
        percents = table.cells[values[0]].head(100).cast(pl.String).str.ends_with("%").any()
        says += [
            *table.titles[:1] * (values == ["cell"]),
            table.headers[values[0]] * (values != ["cell"]),
            "%" * percents,
        ]
    return Roles(keys, values, extras, as_of, not values or bool(options.get("reported")), " / ".join(says))


def _warn_of_unused_key(table: RawTable, unused: list[str], log: ReadLog) -> None:
    """Series that never share a period repeat none, and would be joined end to end unnoticed."""
    for column in unused[:20]:
        cells, header = table.cells[column].head(SAMPLE), table.headers[column]
        if cells.has_nulls() or words.REMARK.within(header) or words.PERIOD.within(header) or holds_numbers(cells):
            continue
        if 1 < cells.n_unique() == len(cells.rle()) <= len(cells) / 6:
            log.warnings.append(f"All rows are read as one series. If {header!r} names several, give it to `--by`.")


def _is_constant(cells: pl.Series) -> bool:
    return cells[0] is not None and cells[0] == cells[-1] and cells.n_unique() == 1


def _find_values(table: RawTable, taken: list[str], options: ReaderOptions, log: ReadLog) -> list[str]:
    headers = {column: header for column, header in table.headers.items() if column not in taken}
    refuse_spill(table, log)
    if "cell" in headers:
        return ["cell"]
    if options.get("value") == ROWS and ROWS not in table.headers.values():
        return []
    if value := options.get("value"):
        return [table.column(value, "value")]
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
        log.warnings.append(f"Columns with no numbers are left out: {quote(left)}.")
    if fixtures := find_fixtures(table, [column for column in headers if column in numeric]):
        names = quote(headers[column] for column in fixtures)
        log.warnings.append(f"Columns that never change or only count the periods are left out: {names}.")
    if not numeric:
        raise EpivaneError("No column holds numbers. Check the export, or name the counts with `--value`.")
    return sorted([*numeric.difference(fixtures), *blank], key=headers.__getitem__)
