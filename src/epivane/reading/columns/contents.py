"""What a column holds, going by its cells and its header."""

import re

import polars as pl

from epivane.core.errors import EpivaneError
from epivane.reading import words
from epivane.reading.state import Reading
from epivane.reading.table import RawTable
from epivane.reading.values.numbers import is_mark, is_number

SAMPLE = 10_000  # rows
_LONG_ENOUGH = 12  # rows of a series, for a number that never changes to be no count
_PLAIN = re.compile(r"(0|[1-9]\d*)(\.\d+)?")


def holds_numbers(cells: pl.Series) -> bool | None:
    """Whether a column is mostly numbers, codes such as 007 apart. None if it has only blanks and marks."""
    if cells.dtype != pl.String:
        return cells.dtype.is_numeric() if cells.null_count() < len(cells) else None
    first = [cell for cell in cells.head(8).to_list() if cell]
    if len(set(first)) > 1 and all(_PLAIN.fullmatch(cell) for cell in first):  # quick, for tables of many columns
        return True
    texts = [cell.strip() for cell in cells.drop_nulls().head(SAMPLE).unique(maintain_order=True).head(20)]
    texts = [text for text in texts if not is_mark(text)]
    numbers = [text for text in texts if is_number(text) and not re.fullmatch(r"0\d+", text)]
    return 2 * len(numbers) >= len(texts) if texts else None


def is_line_list(table: RawTable, dates: str, others: list[str]) -> bool:
    """One row a case: nothing is counted, or each row has an identifier, of a person or among uneven dates."""
    cells = table.cells.head(SAMPLE)
    headers = {column: header for column, header in list(table.headers.items())[:200] if column not in others}
    numeric = {column: header for column, header in headers.items() if holds_numbers(cells[column])}
    counts = [header for header in numeric.values() if words.COUNT.within(header) and not _identifies(header)]
    if counts or any(map(_is_count, headers.values())):
        return False
    if not any(_measures(header, cells[column]) for column, header in numeric.items()):
        return True
    uneven = cells[dates].drop_nulls().unique_counts().n_unique() > 2
    return any(
        cells[column].n_unique() >= 0.98 * cells.height
        for column, header in headers.items()
        if (_identifies(header) and (uneven or words.PERSON.within(header))) or (uneven and column not in numeric)
    )


def could_be_series(header: str, cells: pl.Series, wide: bool) -> bool:
    """With a row for each period (`wide`), a column under `ID` that rises and falls is Idaho's."""
    if not holds_numbers(cells):
        return _is_count(header)
    return _measures(header, cells) or (wide and cells.name != "c0" and not _runs_one_way(cells))


def find_fixtures(table: RawTable, columns: list[str], keys: list[str]) -> list[str]:
    """Among columns of numbers, those that count the periods, or hold one code throughout each series."""
    if len(columns) < 2:
        return []
    counters = [column for column in columns if words.names_period(table.headers[column])]
    found = [column for column in counters if _runs_one_way(table.cells[column])]
    series = table.cells.n_unique(keys) if keys else 1
    for column in columns if table.cells.height >= _LONG_ENOUGH * series else ():
        cells = table.cells[column]
        if (keys or cells[0] == cells[-1]) and (head := cells.head(SAMPLE)).n_unique() <= series:
            fixed = (table.cells.n_unique([column, *keys]) if keys else cells.n_unique()) == series
            nonzero = head.cast(pl.String).str.contains("[1-9]").any()
            found += [column] * (fixed and nonzero and not words.COUNT.within(table.headers[column]))
    return found if set(found) < set(columns) else []


def names_stretches(cells: pl.Series) -> bool:
    """Series that never share a period repeat none, and would be joined end to end unnoticed."""
    cells = cells.head(SAMPLE)
    unbroken = 1 < cells.n_unique() == len(cells.rle()) <= len(cells) / 6
    return unbroken and not (cells.has_nulls() or holds_numbers(cells))


def _is_count(header: str) -> bool:
    return words.fold(header) in ("cases", "count", "value")


def _runs_one_way(cells: pl.Series) -> bool:
    numbers = cells.cast(pl.Float64, strict=False).drop_nulls()
    return numbers.is_sorted() or numbers.is_sorted(descending=True)


def _identifies(header: str) -> bool:
    return words.CODE.within(header) or words.fold(header) in ("case number", "case no")


def _measures(header: str, cells: pl.Series) -> bool:
    """Whether a column of numbers is something other than codes, ages, delays or the rows' own numbers."""
    duration = words.fold(header) in words.DURATION.whole or "delay" in words.fold(header).split()
    if duration or (_identifies(header) and not words.COUNT.within(header)):
        return False
    if cells.name == "c0" and re.fullmatch(r"(unnamed 0|index( level 0)?)?", words.fold(header)):  # pandas' index
        return not cells.head(SAMPLE).is_unique().all() and bool(words.fold(header))
    if words.fold(header) and not words.ROW_NUMBER.within(header):
        return True
    steps = cells.head(SAMPLE).cast(pl.Float64, strict=False).diff().drop_nulls()
    return steps.is_empty() or (steps.abs() == 1).sum() < 0.9 * len(steps)


def refuse_spill(table: RawTable, reading: Reading) -> None:
    """Beyond the last header, a remark is harmless. A number, or the previous column's text, was pushed there."""
    columns = list(table.headers)
    if not any(table.headers.values()) or table.headers[columns[-1]]:
        return
    previous, last = (pl.col(column).cast(pl.String) for column in columns[-2:])
    pushed = table.cells.filter(last.str.contains(r"^\s*[\d.]+\s*$") | last.is_in(previous.implode()))
    if pushed.height:
        raise EpivaneError(
            f"There is a cell beyond the last header on {reading.where(pushed['line'].head(1))}. Put numbers that "
            "contain the separator in quotes, or give the column a header."
        )
