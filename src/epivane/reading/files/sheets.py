"""The sheets of a workbook as grids of cells."""

import re
import zipfile

import fastexcel
import polars as pl

from epivane.core.errors import EpivaneError, suggest
from epivane.reading.limits import MAX_SHEET_CELLS
from epivane.reading.log import SHEET_STRIDE, ReadLog, quote

# Three decimals could be thousands, and fastexcel's text stops at nine.
_IN_DOUBT = r"^-?\d{1,3}\.\d{3}$|\.\d{6,9}$"


def read_sheets(data: bytes, wanted: str | None, log: ReadLog) -> dict[str, pl.DataFrame]:
    try:
        book = fastexcel.read_excel(data)
        names = book.sheet_names if wanted is None else [_find_sheet(wanted, book.sheet_names)]
        sheets = [book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in names]
        shown = [sheet for sheet in sheets if sheet.width and (wanted or sheet.visible == "visible")]
        grids = {sheet.name: _mark_numbers(sheet.to_polars(), book, sheet.name) for sheet in shown}
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise EpivaneError(f"The workbook cannot be opened ({cause}). Save it again, without a password.") from None
    if hidden := [sheet.name for sheet in sheets if sheet.width and sheet.name not in grids]:
        log.warnings.append(f"Hidden sheets are left out: {quote(hidden)}. `--sheet` reads one.")
    log.noun, log.sheets = "row", list(grids)
    return {name: _number_rows(grid, index) for index, (name, grid) in enumerate(grids.items())}


def require_compact(archive: zipfile.ZipFile) -> None:
    """Refuses a sheet with a stray far cell, since the whole rectangle up to it would be held in memory."""
    for name in archive.namelist():
        if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            continue
        xml = archive.read(name)
        columns = set(re.findall(rb'<(?:\w+:)?c [^>]*?r="([A-Z]+)\d+"[^>]*(?<!/)>', xml))
        last = re.match(rb' r="[A-Z]*(\d+)', xml[xml.rfind(b' r="', 0, max(xml.rfind(b"v>"), xml.rfind(b"is>"))) :])
        widest = max(columns, key=lambda letters: (len(letters), letters), default=b"A")
        width = sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(widest)))
        if last and width * int(last[1]) > MAX_SHEET_CELLS:
            raise EpivaneError(
                f"A sheet reaches column {widest.decode()} and row {int(last[1]):,}, past the limit of "
                f"{MAX_SHEET_CELLS:,} cells. Delete any stray cells out there, or save the table as CSV."
            )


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
    lines = pl.int_range(pl.len()) + 1 + sheet * SHEET_STRIDE
    return grid.select(lines.alias("line"), pl.all().str.strip_chars().replace("", None))
