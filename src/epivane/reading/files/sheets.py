"""The sheets of a workbook as tables."""

import fastexcel
import polars as pl

from epivane.core.errors import EpivaneError, suggest
from epivane.reading import words
from epivane.reading.columns.contents import holds_numbers
from epivane.reading.columns.roles import named_columns
from epivane.reading.files.header import find_tables
from epivane.reading.files.xlsx import inspect_workbook
from epivane.reading.periods.labels import parse_label
from epivane.reading.state import PLACE_STRIDE, Reading, quote
from epivane.reading.table import RawTable

# Three decimals could be thousands, and fastexcel's text stops at nine.
_IN_DOUBT = r"^-?\d{1,3}\.\d{3}$|\.\d{6,9}$"


def read_sheets(data: bytes, reading: Reading) -> list[RawTable]:
    data, hidden_columns = inspect_workbook(data) if data.startswith(b"PK") else (data, {})
    wanted = reading.options.get("sheet")
    try:
        book = fastexcel.read_excel(data)
        reading.sheets = book.sheet_names
        names = book.sheet_names if wanted is None else [_find_sheet(wanted, book.sheet_names)]
        sheets = [book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in names]
        shown = [sheet for sheet in sheets if sheet.width and (wanted or sheet.visible == "visible")]
        grids = [_mark_numbers(sheet.to_polars(), book, sheet.name) for sheet in shown]
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise EpivaneError(f"The workbook cannot be opened ({cause}). Save it again, without a password.") from None
    if hidden := [sheet.name for sheet in sheets if sheet.width and sheet not in shown]:
        reading.warn(f"Hidden sheets are left out: {quote(hidden)}. `--sheet` reads one.")
    reading.noun, reading.places = "row", [f"sheet {sheet.name!r}" for sheet in shown]
    reading.part = "sheet" if len(shown) > 1 else reading.part
    tables = []
    for place, (sheet, grid) in enumerate(zip(shown, grids, strict=True)):
        unseen = hidden_columns.get(sheet.name, ())
        columns = {f"c{index}" for index, one in enumerate(sheet.selected_columns) if one.absolute_index in unseen}
        found = find_tables(_number_rows(grid, place), sheet.name, reading)
        tables += [_drop_hidden(table, columns - named_columns(table, reading.options), reading) for table in found]
    return tables


def _drop_hidden(table: RawTable, hidden: set[str], reading: Reading) -> RawTable:
    """Hidden numbers are someone's workings. Hidden periods and names are still needed."""
    workings = {
        column: header
        for column, header in table.headers.items()
        if column in hidden and holds_numbers(table.cells[column])
        if not words.names_period(header) and parse_label(header).kind == "none"
    }
    if workings:
        reading.warn(f"Hidden columns are left out: {quote(workings.values())}. `--value` reads one.")
    return table.without(list(workings))


def _find_sheet(wanted: str, names: list[str]) -> str:
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    raise EpivaneError(f"`--sheet`: there is no sheet {wanted!r}. {suggest(wanted, names)}")


def _mark_numbers(grid: pl.DataFrame, book: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    """Respells number cells in full, and 1.234 as 1.2340, so that only typed text is in doubt."""
    if not grid.select(pl.any_horizontal(pl.all().str.contains(_IN_DOUBT)).any()).item():
        return grid
    # Read as booleans, number cells are true or false and text cells are null.
    flags, numbers = (
        book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind).to_polars() for kind in ("boolean", "float")
    )
    columns = []
    for text, flag, number in zip(grid, flags, numbers, strict=True):
        in_full = number.cast(pl.String).str.replace(r"(\.\d{3})$", "${1}0")
        columns.append(in_full.zip_with((flag.is_not_null() & text.str.contains(_IN_DOUBT)).fill_null(False), text))
    return pl.DataFrame(columns)


def _number_rows(grid: pl.DataFrame, sheet: int) -> pl.DataFrame:
    grid.columns = [f"c{index}" for index in range(grid.width)]
    lines = pl.int_range(pl.len()) + 1 + sheet * PLACE_STRIDE
    return grid.select(lines.alias("line"), pl.all().str.strip_chars().replace("", None))
