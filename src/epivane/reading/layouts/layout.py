"""Brings every layout to one: a table whose rows each have a period label."""

import itertools
from dataclasses import replace

import polars as pl

from epivane.core.errors import EpivaneError
from epivane.reading import words
from epivane.reading.columns.contents import holds_numbers, is_line_list
from epivane.reading.columns.roles import named_columns
from epivane.reading.layouts.across import find_periods_across, unpivot
from epivane.reading.layouts.period_columns import PeriodColumn, find_period_columns
from epivane.reading.layouts.pieces import join_pieces
from epivane.reading.state import Reading, count_noun, quote
from epivane.reading.table import NoPeriodsError, PeriodTable, RawTable


def label_rows(table: RawTable, reading: Reading) -> PeriodTable:
    asked = table.column(header, "date") if (header := reading.options.get("date")) else None
    taken = named_columns(table, reading.options)
    free = [column for column in table.headers if column not in taken and column != asked]
    for foreign in (False, True):
        found = find_period_columns(table, [asked, *free] if asked else free, foreign)
        if asked and asked not in (one.column for one in found):
            continue
        chosen = _choose_pieces(table, found, asked)
        complete = bool(chosen) and (chosen[0].whole or len(chosen) > 1)
        if not (complete and chosen[-1].varies) and (across := find_periods_across(table, free, chosen, foreign)):
            down = [one for one in chosen if not one.whole]
            long, keys = unpivot(table, across[0], [one.column for one in down], reading)
            pieces = sorted([*down, across[1]], key=lambda one: one.kind != "year")
            return replace(join_pieces(long, pieces, foreign, reading), keys=keys)
        if chosen and (chosen[-1].kind != "year" or foreign):
            spare = {one.column: one.header for one in found if one.evident and one not in chosen}
            if spare:
                reading.note(f"Other columns of periods, not used: {quote(spare.values())}.")
            dated = join_pieces(table.without(list(spare)), chosen, foreign, reading)
            return replace(dated, spare=tuple(spare.values()))
    raise _explain_no_periods(table, asked, reading)


def _choose_pieces(table: RawTable, found: list[PeriodColumn], asked: str | None) -> list[PeriodColumn]:
    """One whole column, else a year with its pieces, else the best piece."""
    found = sorted(found, key=lambda one: (one.column != asked, not one.evident, not one.varies))
    whole = [one for one in found if one.whole and (one.column == asked or not asked)]
    first = {one.kind: one for one in reversed(found) if not one.whole}
    finer = [first[kind] for kind in ("week", "month", "quarter") if kind in first]
    finer = sorted(finer, key=lambda one: (one.column != asked, not one.evident))[:1]
    if finer and finer[0].kind == "month" and "day" in first:
        finer.append(first["day"])
    pieces = [first["year"], *finer] if "year" in first else finer[:1]
    if whole and (asked or (whole[0].varies and whole[0].evident) or len(pieces) < 2):
        rivals = [one for one in whole if (one.varies, one.evident) == (whole[0].varies, whole[0].evident)]
        return [_choose_column(table, rivals)]
    return pieces


def _choose_column(table: RawTable, rivals: list[PeriodColumn]) -> PeriodColumn:
    """Of columns that move in step, such as a week's number, start and end, the start. Otherwise the user must say."""
    plain = [one for one in rivals if words.fold(one.header) == "date"]
    columns = [one.column for one in rivals]
    apart = len(rivals) > 1 and _side_by_side(table, columns)
    if len(rivals) == 1 or (len(plain) == 1 and not apart):
        return (plain or rivals)[0]
    cells = table.cells.head(100_000)
    cells = cells.filter(pl.sum_horizontal(pl.col(columns).is_not_null()) > 1)
    distinct = {column: cells[column].n_unique() for column in columns}
    finest = [one for one in rivals if distinct[one.column] >= 0.95 * max(distinct.values())]
    names = quote((table.headers[column] for column in columns), 10)
    filled = table.cells.select(pl.col(columns).cast(pl.String).str.contains(r"\d").sum()).row(0)
    choices = {one.header: f"{count_noun(count, 'row')} with a date" for one, count in zip(rivals, filled, strict=True)}
    if is_line_list(table, columns[0], others=columns):
        raise EpivaneError(
            f"This is a line list of {count_noun(table.cells.height, 'case')}, with the dates {names}. Say which to "
            "count by with `--date`, and choose `--frequency weekly` or `--frequency monthly`. If one is the day of "
            "the report, name it with `--reported`.",
            date=choices,
        )
    if apart or cells.n_unique(columns) > 1.05 * max(distinct.values()):
        raise EpivaneError(
            f"Several columns hold dates: {names}. Say which gives the period with `--date`. If another dates versions "
            "or reports, name it with `--as-of` or `--reported`.",
            date=choices,
        )
    days = [one for one in finest if one.kind == "day"] or finest
    return min(days, key=lambda one: (words.END.within(one.header), one.header.lower()))


def _side_by_side(table: RawTable, dates: list[str]) -> bool:
    """Whether each of several columns of dates has its own numbers beside it, as separate tables would."""
    following = dict(itertools.pairwise(table.headers))
    return all(column in following and holds_numbers(table.cells[following[column]]) for column in dates)


def _explain_no_periods(table: RawTable, asked: str | None, reading: Reading) -> NoPeriodsError:
    forms = "Write periods like 2024-01-31, 2024-01 or 2024-W05"
    meant = asked or table.find("date") or table.find("month") or table.find("week")
    if meant and table.cells[meant].null_count() < table.cells.height:
        line, cell = table.cells.select("line", pl.col(meant).cast(pl.String)).drop_nulls().row(0)
        place = f"{reading.where([line])}, column {table.headers[meant]!r},"
        return NoPeriodsError(f"{quote([cell])} on {place} is not a period. {forms}.")
    return NoPeriodsError(
        f"This is not a time series: none of its columns ({quote(table.headers.values(), 8)}) holds periods. {forms}, "
        "or name their column with `--date`."
    )
