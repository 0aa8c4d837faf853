"""Tables as an Excel workbook: a sheet each, with real dates and numbers, and text that stays text."""

import datetime
import math
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from rich.cells import cell_len
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from epivane.core.errors import EpivaneError

# Excel's own limits.
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
LONGEST_TEXT = 32_767
_LONGEST_SHEET_NAME = 31
_FIRST_DATE = datetime.date(1900, 3, 1)  # Excel holds no date before 1900, and believes in 29 February of that year

_WIDEST_COLUMN = 60
_ROOM_FOR_THE_FILTER_BUTTON = 4
_CREATED = datetime.datetime(2000, 1, 1)  # fixed, so that the same tables give the same bytes


def write_workbook(tables: Mapping[str, pl.DataFrame], path: Path) -> None:
    for name, table in tables.items():
        require_room(name, table)
    try:
        with Workbook(path, {"constant_memory": True}) as book:
            book.set_properties({"created": _CREATED})
            for name, table in zip(_sheet_names(tables), tables.values(), strict=True):
                _write_sheet(book, book.add_worksheet(name), table)
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError behind it, such as a full disk


def require_room(name: str, table: pl.DataFrame) -> None:
    longest = table.select(pl.col(pl.String).str.len_chars().max().fill_null(0)).to_numpy().max(initial=0)
    for size, most, what in [
        (table.height, MAX_ROWS - 1, "rows"),
        (table.width, MAX_COLUMNS, "columns"),
        (longest, LONGEST_TEXT, "characters in one cell"),
    ]:
        if size > most:
            raise EpivaneError(
                f"The table {name!r} has {size:,} {what}, and Excel holds {most:,}. Write .csv or .parquet instead."
            )


def _sheet_names(names: Iterable[str]) -> list[str]:
    """Names that Excel accepts: short, without its reserved characters, and distinct whatever their case."""
    chosen: dict[str, str] = {}
    for name in names:
        plain = re.sub(r"[\[\]:*?/\\']", " ", name)[:_LONGEST_SHEET_NAME].strip() or "table"
        if plain.lower() in chosen:
            plain = f"{plain[: _LONGEST_SHEET_NAME - 5]} {len(chosen) + 1}"
        chosen[plain.lower()] = plain
    return list(chosen.values())


def _write_sheet(book: Any, sheet: Any, table: pl.DataFrame) -> None:
    heading = book.add_format({"bold": True, "bottom": 1})
    writers = []
    for index, column in enumerate(table):
        write, pattern, width = _treatment(column)
        writers.append(partial(write, sheet, book.add_format({"num_format": pattern})))
        width = max(width + 2, cell_len(column.name) + _ROOM_FOR_THE_FILTER_BUTTON)
        sheet.set_column(index, index, min(width, _WIDEST_COLUMN))
        _write_text(sheet, heading, 0, index, column.name)
    for row, values in enumerate(table.iter_rows(), start=1):
        for index, value in enumerate(values):
            if value is not None:
                writers[index](row, index, value)
    sheet.freeze_panes(1, 0)
    if table.width:
        sheet.autofilter(0, 0, table.height, table.width - 1)


def _treatment(column: pl.Series) -> tuple[Callable[..., None], str, int]:
    """How a column's cells are written, their number format, and their width in characters."""
    if column.dtype == pl.Date:
        return _write_date, "yyyy-mm-dd", 10
    if column.dtype == pl.Boolean:
        return _write_boolean, "General", 5
    if column.dtype.is_numeric():
        return _write_number, *_number_format(column.cast(pl.Float64))
    return _write_text, "@", max(map(cell_len, set(map(str, column))), default=0)


def _number_format(column: pl.Series) -> tuple[str, int]:
    """Decimals enough to show the smallest value; the cell keeps every digit."""
    sizes = column.filter(column.is_finite() & (column != 0)).abs().to_numpy()
    if not len(sizes):
        return "0", 1
    whole = bool((sizes == sizes.round()).all())
    decimals = 0 if whole else min(max(2 - math.floor(math.log10(sizes.min())), 1), 4)
    if sizes.max() >= 1e15 or sizes.max() < 0.01:
        return "0.00E+00", 9
    grouped = "#,##0" if sizes.max() >= 10_000 else "0"  # a year has no comma
    return f"{grouped}.{'0' * decimals}".rstrip("."), len(f"-{sizes.max():,.{decimals}f}")


def _write_number(sheet: Any, style: Any, row: int, column: int, value: float) -> None:
    if math.isfinite(value):
        sheet.write_number(row, column, value, style)
    elif math.isinf(value):
        sheet.write_string(row, column, str(value))


def _write_date(sheet: Any, style: Any, row: int, column: int, value: datetime.date) -> None:
    if value >= _FIRST_DATE:
        sheet.write_datetime(row, column, value, style)
    else:
        sheet.write_string(row, column, value.isoformat())


def _write_boolean(sheet: Any, style: Any, row: int, column: int, value: bool) -> None:
    sheet.write_boolean(row, column, value)


def _write_text(sheet: Any, style: Any, row: int, column: int, value: object) -> None:
    text = str(value)
    if text.startswith("<r>"):  # XlsxWriter would take it for its own XML, unless it comes in pieces
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)
