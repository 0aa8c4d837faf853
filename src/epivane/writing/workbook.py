"""Tables as an Excel workbook: a sheet each, with real dates and numbers, and text that stays text."""

import datetime
import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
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

_WIDEST_COLUMN, _WRAPPED_COLUMN = 60, 120  # in characters
_LINE_HEIGHT = 16  # in points
_ROOM_FOR_THE_FILTER_BUTTON = 4
_CREATED = datetime.datetime(2000, 1, 1)  # fixed, so that the same tables give the same bytes


@dataclass(frozen=True)
class Layout:
    patterns: Mapping[str, str] = field(default_factory=dict)  # Excel's formats, for the columns that need their own
    wrapped: bool = False  # whether the text of the last column runs over several lines


_PLAIN = Layout()


def write_workbook(tables: Mapping[str, pl.DataFrame], path: Path) -> None:
    for name, table in tables.items():  # before any is written
        _require_room(name, table)
    with open_workbook(path) as book:
        for name, table in zip(_sheet_names(tables), tables.values(), strict=True):
            write_sheet(book, name, table)


@contextmanager
def open_workbook(path: Path) -> Iterator[Any]:
    try:
        with Workbook(path, {"constant_memory": True}) as book:
            book.set_properties({"created": _CREATED})
            yield book
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError behind it, such as a full disk


def _require_room(name: str, table: pl.DataFrame) -> None:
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


def write_sheet(book: Any, name: str, table: pl.DataFrame, layout: Layout = _PLAIN) -> Any:
    _require_room(name, table)
    sheet, styles = book.add_worksheet(name), []
    for index, column in enumerate(table):
        pattern, width = _choose_format(column)
        # Figures and their headings stand clear of the filter's button.
        aligned = {"align": "right", "indent": 2} if column.dtype != pl.String else {"valign": "top"}
        pattern = "General" if layout.wrapped else layout.patterns.get(column.name, pattern)
        styles.append(book.add_format({"num_format": pattern, "text_wrap": layout.wrapped, **aligned}))
        width = max(width, cell_len(column.name)) + _ROOM_FOR_THE_FILTER_BUTTON
        sheet.set_column(index, index, min(width, _WRAPPED_COLUMN if layout.wrapped else _WIDEST_COLUMN))
        _write_cell(sheet, 0, index, column.name, book.add_format({"bold": True, "bottom": 1, **aligned}))
    for row, values in enumerate(table.iter_rows(), start=1):
        if layout.wrapped:  # only Excel fits rows to their text by itself
            sheet.set_row(row, _LINE_HEIGHT * len(textwrap.wrap(str(values[-1]), _WRAPPED_COLUMN)))
        for index, value in enumerate(values):
            _write_cell(sheet, row, index, value, styles[index])
    sheet.freeze_panes(1, 0)
    if table.width:
        sheet.autofilter(0, 0, table.height, table.width - 1)
    return sheet


def _choose_format(column: pl.Series) -> tuple[str, int]:
    """A column's number format, and its width in characters."""
    if column.dtype == pl.Date:
        return "yyyy-mm-dd", 10
    if column.dtype == pl.Boolean:
        return "General", 5
    if column.dtype.is_float() and column.name.endswith(("p_value", " p")):
        return '[<0.001]"<0.001";0.000', 6  # as journals print them
    if column.dtype.is_numeric():
        return _number_format(column.cast(pl.Float64))
    return "@", max(map(cell_len, set(map(str, column))), default=0)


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


def _write_cell(sheet: Any, row: int, column: int, value: object, style: Any) -> None:
    """Infinity, and a date that Excel cannot hold, are written as text."""
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, float | int) and math.isfinite(value):
        sheet.write_number(row, column, value, style)
    elif type(value) is datetime.date and value >= _FIRST_DATE:
        sheet.write_datetime(row, column, value, style)
    elif (text := str(value)).startswith("<r>"):  # XlsxWriter would take it for its own XML, unless it comes in pieces
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    elif value is not None and value == value:  # NaN is an empty cell too
        sheet.write_string(row, column, text, style)
