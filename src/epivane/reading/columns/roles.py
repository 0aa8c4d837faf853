"""What each column is for: a key, values, a covariate, or nothing."""

import contextlib
import re
from dataclasses import dataclass

from epivane.core.errors import EpivaneError, list_briefly
from epivane.options.declaring import as_tuple
from epivane.options.reading import ReaderOptions
from epivane.reading import words
from epivane.reading.columns.contents import SAMPLE, could_be_series, holds_numbers, is_line_list, refuse_spill
from epivane.reading.log import ReadLog, quote
from epivane.reading.table import RawTable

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


def list_named(options: ReaderOptions) -> list[str]:
    """The headers that options name for anything but periods and keys."""
    names = (options.get("value"), options.get("population"), options.get("as_of"))
    return [*(name for name in names if isinstance(name, str)), *as_tuple(options.get("covariate"))]


def named_columns(table: RawTable, options: ReaderOptions) -> set[str]:
    """The columns that options give a role, and that therefore hold no periods."""
    found = set()
    for name in (*list_named(options), *as_tuple(options.get("by"))):
        with contextlib.suppress(EpivaneError):  # `assign_roles` reports it, once the layout is known
            found |= {table.column(name, "")}
    return found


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
    as_of = table.column(versions, "as_of") if (versions := options.get("as_of")) else None
    keys = {**implied, **by}
    taken = [*keys.values(), *set(extras.values()), *filter(None, [as_of])]
    values = _find_values(table, taken, options, log)
    if as_of and not values:
        raise EpivaneError(
            "`--as-of` needs counts, each with the date of its version. Name their column with `--value`."
        )
    if len(set(taken + values)) < len(taken + values):
        twice = next(column for column in taken if (taken + values).count(column) > 1)
        raise EpivaneError(f"Column {table.headers[twice]!r} is given two roles. Name it in one option only.")
    _report(table, {*taken, *values}, values, log)
    return Roles(keys, values, extras, as_of)


def _report(table: RawTable, used: set[str], values: list[str], log: ReadLog) -> None:
    if unused := [column for column, header in table.headers.items() if column not in used and header]:
        log.facts.append(
            f"Columns not used: {list_briefly([_describe(table, column) for column in unused[:12]] + unused[12:], 12)}."
        )
    if summed := [table.headers[column] for column in values if words.CUMULATIVE.within(table.headers[column])]:
        log.warnings.append(f"Running totals cannot be forecast as new cases, and these may be such: {quote(summed)}.")
    if values and len(used) == len(values):
        _warn_of_unused_key(table, unused, log)


def _warn_of_unused_key(table: RawTable, unused: list[str], log: ReadLog) -> None:
    """Series that never share a period repeat none, and would be joined end to end unnoticed."""
    for column in unused[:20]:
        cells, header = table.cells[column].head(SAMPLE), table.headers[column]
        if cells.has_nulls() or words.REMARK.within(header) or words.PERIOD.within(header) or holds_numbers(cells):
            continue
        if 1 < cells.n_unique() == len(cells.rle()) <= len(cells) / 6:
            log.warnings.append(f"All rows are read as one series. If {header!r} names several, give it to `--by`.")


def _describe(table: RawTable, column: str) -> str:
    cells, header = table.cells[column], quote([table.headers[column]])
    constant = cells[0] is not None and cells[0] == cells[-1] and cells.n_unique() == 1
    return f"{header} (always {quote([str(cells[0])])})" if constant else header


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
    if not numeric:
        raise EpivaneError(
            "No column holds numbers. Name the counts with `--value`, or count rows with `--value rows`."
        )
    return sorted([*numeric, *blank], key=headers.__getitem__)
