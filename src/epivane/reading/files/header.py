"""Finds the header among titles and notes, and the tables that stand one below another."""

from collections import Counter
from dataclasses import replace

import polars as pl

from epivane.core.errors import EpivaneError
from epivane.reading.periods.labels import parse_label
from epivane.reading.state import Reading, quote
from epivane.reading.table import RawTable
from epivane.reading.values.numbers import is_mark, is_number

Row = list[str]
_TOP_ROWS = 60


def find_tables(grid: pl.DataFrame, name: str, reading: Reading) -> list[RawTable]:
    columns = grid.columns[1:]
    if all(grid[column].has_nulls() for column in columns):
        grid = grid.filter(pl.any_horizontal(pl.exclude("line").is_not_null()))
    top = [[(cell or "").strip() for cell in row[1:]] for row in grid.head(_TOP_ROWS).rows()]
    if not top:
        return []
    at = _find_header(top)
    if at is None:
        at = next(index for index, row in enumerate(top) if _find_dates(row)) - 1
        headers = [f"column {index + 1}" if cell else "" for index, cell in enumerate(top[at + 1])]
        reading.note("There is no header, so the columns are called 'column 1', 'column 2' and so on.")
    else:
        headers = _join_rows(top[at], top[at - 1] if at else [""] * len(columns))
    titles = tuple(" ".join(filter(None, row)) for row in top[: max(at, 0)])
    body = grid.slice(at + 1)
    named = {
        column: " ".join(header.split())
        for column, header in zip(columns, headers, strict=True)
        if header or body[column].null_count() < body.height
    }
    if repeated := [header for header, count in Counter(named.values()).items() if header and count > 1]:
        place = reading.where([grid["line"][at]])
        raise EpivaneError(f"The header on {place} has {quote(repeated)} twice. Give each column its own name.")
    starts = _find_repeats(body, columns, top[at]) if at >= 0 else []
    table = RawTable(body.select("line", *named), named, name, titles)
    return _split_stacked(table, starts) if starts else [table]


def _count_filled(row: Row) -> int:
    return len(row) - row.count("")


def _has_figures(row: Row) -> bool:
    return any(cell and (is_number(cell) or is_mark(cell) or parse_label(cell).dated) for cell in row)


def _find_dates(row: Row) -> list[int]:
    """The columns that hold a period, if the row could be one of data and not a header of periods."""
    found = [index for index, cell in enumerate(row[:200]) if cell and parse_label(cell).dated]
    return found if len(found) <= 4 else []


def _find_header(top: list[Row]) -> int | None:
    """The first row that spans the table, or a row of names just below it. None if the table begins with data."""
    widest = max(map(_count_filled, top))
    first = at = next(index for index, row in enumerate(top) if _count_filled(row) > 0.6 * widest)
    if at + 1 < len(top) and set(_find_dates(top[at])) & set(_find_dates(top[at + 1])):  # data already, so look above
        while at and _find_dates(top[at - 1]):
            at -= 1
        return at - 1 if at and any(top[at - 1][1:]) else None
    rows_of_figures = 0
    for index, row in enumerate(top[first + 1 : -1], first + 1):
        if _has_figures(row):
            rows_of_figures += 1
            # Lines such as `Exported:,2024-01-31` may stand above the header, but a table may not.
            if rows_of_figures > 2 or (_find_dates(row)[:1] == [0] and _count_filled(row) > 1):
                break
            continue
        fills_blanks = index == at + 1 and any(cell and not above for cell, above in zip(row, top[at], strict=True))
        if row != top[at] and _count_filled(row) > 1 and (_count_filled(row) >= _count_filled(top[at]) or fills_blanks):
            at = index
    return at


def _join_rows(header: Row, above: Row) -> Row:
    """A header completed from the row above, whose merged cells name groups of columns."""
    if _count_filled(above) < 2:  # a title
        return header
    under_years = all(parse_label(cell).kind == "year" for cell in above[1:] if cell) and any(
        label.kind in ("month", "week", "number") and not label.dated for label in map(parse_label, header[1:])
    )
    repeats_itself = len(set(filter(None, header))) < _count_filled(header)
    if under_years or repeats_itself:
        groups = pl.Series(above).replace("", None).forward_fill().fill_null("")
        return [
            f"{group} {cell}".strip() if cell and cell != group else upper
            for group, upper, cell in zip(groups, above, header, strict=True)
        ]
    return [cell or upper for cell, upper in zip(header, above, strict=True)]


def _find_repeats(body: pl.DataFrame, columns: list[str], header: Row) -> list[int]:
    """The rows that repeat the header."""
    named = [(column, cell) for column, cell in zip(columns, header, strict=True) if cell]
    same = [pl.col(column).str.strip_chars() == cell for column, cell in named[:20]]
    rows = (body[named[0][0]] == named[0][1]).arg_true()
    if len(same) < 2 or rows.is_empty():
        return []
    return rows.filter(body[rows].select(pl.all_horizontal(same)).to_series()).to_list()


def _split_stacked(whole: RawTable, starts: list[int]) -> list[RawTable]:
    """One table for each repeat of the header, named by the caption above it."""
    tables, body, caption, begin = [], whole.cells, whole.titles[-1] if whole.titles else "", 0
    for end in [*starts, body.height]:
        cells = body[begin:end]
        last = [cell for cell in cells.row(-1)[1:] if cell] if cells.height and end < body.height else []
        captioned = len(last) == 1 and not parse_label(last[0]).dated
        name = f"{whole.name} {caption}".strip()
        tables.append(replace(whole, cells=cells.head(-1) if captioned else cells, name=name))
        caption, begin = last[0].strip() if captioned else caption, end + 1
    return tables
