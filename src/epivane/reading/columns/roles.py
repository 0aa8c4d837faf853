"""What each column is for: a key, values, a covariate, or nothing."""

import re
from dataclasses import dataclass

import polars as pl

from epivane.core.errors import EpivaneError, list_briefly
from epivane.options.declaring import as_tuple
from epivane.options.reading import ReaderOptions
from epivane.reading import words
from epivane.reading.columns import contents
from epivane.reading.state import Reading, find_dating, quote, spell_option
from epivane.reading.table import NAME_DATE, PeriodTable, RawTable

_MOST_NAMED = 12  # unused columns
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


def assign_roles(table: PeriodTable, reading: Reading) -> Roles:
    options = reading.options
    # A wide table's own key is called `series`, and needs no --by.
    implicit = set() if "series" in map(words.fold, table.headers.values()) else {"series"}
    by = {name: table.column(name, "by") for name in as_tuple(options.get("by")) if name not in implicit}
    keys = {table.headers[column]: column for column in table.keys if column not in by.values()} | by
    extras = {name: table.column(name, "covariate") for name in as_tuple(options.get("covariate"))}
    if clash := [name for name in extras if is_reserved(name) or name == "series"]:
        raise EpivaneError(f"A covariate cannot be called {clash[0]!r}. Rename the column.")
    if isinstance(population := options.get("population"), str):
        extras["population"] = table.column(population, "population")
    dating = find_dating(options)
    as_of = table.find(dating) if dating else None
    taken = [*keys.values(), *set(extras.values()), *filter(None, [as_of])]
    values = _find_values(table, taken, list(keys.values()), reading)
    twice = [table.headers[column] for column in taken if (taken + values).count(column) > 1]
    if twice or (dating and not as_of):
        raise EpivaneError(f"Column {[*twice, dating][0]!r} is given two roles. Name it in one option only.")
    if not values and options.get("as_of") not in (None, NAME_DATE):
        raise EpivaneError("`--as-of` needs counts, named with `--value`. If each row is a case, use `--reported`.")
    if not values and not as_of and (reports := list(filter(words.REPORT.within, table.spare))):
        reading.warn(
            f"The latest cases may not be reported yet, so the last periods may be too low. If {reports[0]!r} is the "
            f"day of each report, allow for that with {spell_option('reported', reports[0])}."
        )
    subject = _describe_unused(table, {*taken, *values}, bool(values) and not taken, reading)
    if len(values) == 1:
        subject += table.titles[:1] if values == ["cell"] else [table.headers[values[0]]]
        subject += ["%"] * table.cells[values[0]].head(100).cast(pl.String).str.ends_with("%").any()
    return Roles(keys, values, extras, as_of, not values or bool(options.get("reported")), " / ".join(subject))


def _describe_unused(table: RawTable, used: set[str], keyless: bool, reading: Reading) -> list[str]:
    """Names the columns that have no role, and returns what those that never change say."""
    unused = {column: header for column, header in table.headers.items() if column not in used and header}
    named, says = [quote([header]) for header in unused.values()], []
    for index, (column, header) in enumerate(list(unused.items())[:_MOST_NAMED]):
        cells, remark = table.cells[column], words.REMARK.within(header)
        if cells[0] is not None and cells[0] == cells[-1] and cells.n_unique() == 1:
            named[index] += f" (always {quote([str(cells[0])])})"
            says += [str(cells[0])] * (not remark)
        elif keyless and not (remark or words.PERIOD.within(header)) and contents.names_stretches(cells):
            reading.warn(f"All rows are read as one series. If {header!r} names several, give it to `--by`.")
    if unused:
        reading.note(f"Columns not used: {list_briefly(named, _MOST_NAMED)}.")
    return says


def _find_values(table: RawTable, taken: list[str], keys: list[str], reading: Reading) -> list[str]:
    headers = {column: header for column, header in table.headers.items() if column not in taken}
    contents.refuse_spill(table, reading)
    if "cell" in headers:
        return ["cell"]
    if value := reading.options.get("value"):
        return [] if value == ROWS and ROWS not in table.headers.values() else [table.column(value, "value")]
    if contents.is_line_list(table, "label", others=taken):
        return []
    cells = table.cells
    wide = len(headers) > 2 and cells.height < contents.SAMPLE and cells["label"].is_unique().all()
    numeric = [column for column, header in headers.items() if contents.could_be_series(header, cells[column], wide)]
    if not numeric:
        raise EpivaneError("No column holds numbers. Check the export, or name the counts with `--value`.")
    others = {column: headers[column] for column in sorted(headers.keys() - numeric, key=headers.__getitem__)}
    unsure = reading.options.get("reported") and not any(words.COUNT.within(headers[column]) for column in numeric)
    if unsure and cells.head(contents.SAMPLE).select("label", *taken, *others).is_duplicated().any():
        counts = spell_option("value", headers[numeric[0]])
        raise EpivaneError(
            "The rows may be cases or counts. If each row is one case, use `--value rows`. If it adds a count, use "
            f"{counts}."
        )
    named = [column for column, header in others.items() if header and not words.REMARK.within(header)]
    empty = [column for column in named if contents.holds_numbers(cells[column]) is None]
    # Among several series, an empty column is one more, to be named when it fails. One of marks is a placeholder.
    blank = [column for column in empty if len(numeric) > 1 and cells[column].null_count() == cells.height]
    if left := [headers[column] for column in empty if column not in blank]:
        reading.warn(f"Columns with no numbers are left out: {quote(left)}.")
    if fixtures := contents.find_fixtures(table, numeric, keys):
        names = quote(headers[column] for column in fixtures)
        reading.warn(f"Columns that never change or only count the periods are left out: {names}.")
    return sorted({*numeric, *blank}.difference(fixtures), key=headers.__getitem__)
