"""Anything a user can point at, as tables with a header."""

import errno
import gzip
import io
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from epivane.core.errors import EpivaneError, suggest
from epivane.options.reading import ReaderOptions
from epivane.reading.columns.contents import is_line_list
from epivane.reading.columns.roles import ROWS, named_columns
from epivane.reading.files.delimited import HEAD_BYTES, read_grid
from epivane.reading.files.header import find_tables
from epivane.reading.files.typed import as_polars, read_parquet, wrap_frame
from epivane.reading.files.where import parse_where
from epivane.reading.layouts.period_columns import find_period_columns
from epivane.reading.limits import MAX_BYTES, require_at_most
from epivane.reading.state import PLACE_STRIDE, Reading, quote
from epivane.reading.table import RawTable

_EXAMPLES = Path(__file__).parents[1] / "examples"
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".parquet", ".gz", ".zip")
# EINVAL is Windows' answer to a name such as *.csv, which its shells do not expand.
_WRONG_PATH = {errno.ENOENT, errno.EISDIR, errno.ENOTDIR, errno.EACCES, errno.EPERM, errno.EINVAL}
_OTHER_FORMATS = {
    rb"<\?xml[\s\S]*office:spreadsheet": "Excel 2003 XML (SpreadsheetML)",
    rb"(?i)<(!doctype|html|table|meta)": "a web page (HTML)",
    rb"<\?xml": "XML",
    rb'\[?\s*\{\s*"': "JSON",
    rb"%PDF": "a PDF",
    rb"PK[\s\S]{28}mimetype": "an OpenDocument file",
}


def read_table(source: object, having: str | None = None) -> pl.DataFrame:
    """The first table of a source, or the first `having` this header. Cells of CSV files and workbooks stay text."""
    tables = open_tables(source, Reading())
    table = next((one for one in tables if having in one.headers.values()), tables[0])
    named = {header: column for column, header in table.headers.items() if header}
    return table.cells.select(**named)


def list_sources(source: object) -> list[object]:
    """The files or frames that a source stands for."""
    if isinstance(source, str | os.PathLike) and (folder := Path(source)).is_dir() and source != "":
        shallow, deep = ([str(path) for path in sorted(folder.glob(depth))] for depth in ("[!.~]*", "[!.]*/[!.~]*"))
        if not (tables := _choose_tables(shallow) or _choose_tables(deep)):
            raise EpivaneError(f"The folder {folder} holds no table. Give the path of a file.")
        return list(tables)
    if isinstance(source, list | tuple) and source:
        return [one for part in source for one in list_sources(part)]
    return [source]


def open_tables(source: object, reading: Reading) -> list[RawTable]:
    source, *others = list_sources(source)
    if others:
        return _open_several([source, *others], reading)
    if isinstance(source, str | os.PathLike):
        try:
            tables = _unpack(_load(os.fspath(source)), reading)
        except OSError as error:
            if error.errno not in _WRONG_PATH:
                raise
            raise EpivaneError(f"Cannot read {os.fspath(source)}: {error.strerror}. Give the path of a file.") from None
    else:
        tables = [wrap_frame(as_polars(source), reading)]
    if reading.options.get("sheet") is not None and not reading.places:
        raise EpivaneError("`--sheet` is for workbooks, and this source has no sheets with cells. Leave it out.")
    if not any(table.cells.height for table in tables):
        raise EpivaneError("The table has no rows of data. Check that the export finished.")
    return [table for table in tables if table.cells.height]


def _open_several(sources: Sequence[object], reading: Reading) -> list[RawTable]:
    """The tables of all the files, named as the sheets of one workbook would be."""
    paths = [Path(one if isinstance(one, str | os.PathLike) else f"table {n}") for n, one in enumerate(sources, 1)]
    stems = [re.sub(r"(\.[A-Za-z]\w{1,6})+$", "", path.name) for path in paths]
    if len(set(stems)) == 1 and len({path.parent.name for path in paths}) > 1:  # such as 2023/cases.csv
        stems = [path.parent.name for path in paths]
    tables = []
    for source, path, stem in zip(sources, paths, stems, strict=True):
        own = Reading(reading.options, facts=reading.facts, warnings=reading.warnings)
        try:
            found = open_tables(source, own)
        except EpivaneError as error:
            raise error.within(str(path)) from None
        lines = pl.col("line").cast(pl.Int64) + len(reading.places) * PLACE_STRIDE
        tables += [replace(one.with_cells(lines), name=f"{stem} {one.name}" if found[1:] else stem) for one in found]
        reading.places += [f"{place} of {path}" for place in own.places] if own.places[1:] else [str(path)]
        reading.noun, reading.part = own.noun, "file"
        reading.sheets += [sheet for sheet in own.sheets if sheet not in reading.sheets]
    return tables


def _choose_tables(names: list[str]) -> list[str]:
    """A .txt file beside other tables is their description."""
    names = [name for name in names if name.lower().endswith(_TABLE_SUFFIXES) and "__MACOSX" not in name]
    return [name for name in names if not name.lower().endswith(".txt")] or names


def _load(name: str) -> Path | bytes:
    """A file on disk is left there for polars to map; a stream is read."""
    if name.startswith("example:"):
        examples = {f"example:{path.stem}": path for path in sorted(_EXAMPLES.glob("*.csv"))}
        if name not in examples:
            raise EpivaneError(f"There is no {name}. {suggest(name, examples)}")
        return examples[name]
    if name == "-":
        return _drain(sys.stdin.buffer)
    path = Path(name)
    if path.is_file():
        require_at_most(path.stat().st_size, MAX_BYTES, f"bytes in {name}")
        return path
    with path.open("rb") as stream:
        return _drain(stream)


def _drain(stream: Any) -> bytes:
    data = io.BytesIO()
    while block := stream.read(HEAD_BYTES):
        require_at_most(data.tell() + len(block), MAX_BYTES, "bytes in the input")
        data.write(block)
    return data.getvalue()


def _unpack(content: Path | bytes, reading: Reading, packed: bool = False) -> list[RawTable]:
    """Goes by what the content is, since exports are often named for another format."""
    with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as stream:
        head = stream.read(HEAD_BYTES)
        stream.seek(0)
        for pattern, form in _OTHER_FORMATS.items():
            if re.match(pattern, head[:2000].lstrip(b"\xef\xbb\xbf \r\n")):
                raise EpivaneError(f"The file is {form}, which epivane does not read. Save it as .xlsx or CSV.")
        if head.startswith(b"PAR1"):
            return [wrap_frame(read_parquet(content), reading)]
        if head.startswith(b"\xd0\xcf\x11\xe0"):
            return _open_workbook(stream.read(), reading)
        try:
            if head.startswith(b"\x1f\x8b") and not packed:
                return _unpack(_drain(gzip.GzipFile(fileobj=stream)), reading, packed=True)
            if head.startswith((b"PK\3\4", b"PK\5\6")):
                return _open_archive(stream.read(), reading, packed)
        except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError) as error:
            raise EpivaneError(f"The file cannot be unpacked ({error}). Download or save it again.") from None
    options = reading.options
    grid, separator = read_grid(content, head, options.get("encoding"), partial(_choose_columns, options))
    return [replace(table, point_is_usual=separator == ",") for table in find_tables(grid, "", reading)]


def _choose_columns(options: ReaderOptions, sample: pl.DataFrame) -> list[str] | None:
    """Of a line list, only the dates and the columns that options name are worth the memory."""
    counts_rows = (options.get("frequency") or options.get("reported")) and options.get("value") in (None, ROWS)
    if not counts_rows or len(tables := find_tables(sample, "", Reading())) != 1:
        return None
    table = tables[0]
    dates = [one.column for one in find_period_columns(table, list(table.headers), foreign=True)]
    filters = filter(None, map(table.find, parse_where(options.get("where"))))
    needed = [*dates, *named_columns(table, options), *filters]
    if not dates or not is_line_list(table, dates[0], needed):
        return None
    return [column for column, header in table.headers.items() if column in needed or header == options.get("date")]


def _open_archive(data: bytes, reading: Reading, packed: bool) -> list[RawTable]:
    archive = zipfile.ZipFile(io.BytesIO(data))
    require_at_most(sum(member.file_size for member in archive.infolist()), MAX_BYTES, "bytes once unpacked")
    if any(name.startswith("xl/workbook") for name in archive.namelist()):
        return _open_workbook(data, reading)
    names = _choose_tables(archive.namelist())
    if len(names) != 1 or packed:
        held = quote(archive.namelist()) or "nothing"
        raise EpivaneError(f"A zip must hold one table, and this holds {held}. Unpack it and name the file to read.")
    reading.note(f"The table is {quote(names)}, inside the zip.")
    return _unpack(_drain(archive.open(names[0])), reading, packed=True)


def _open_workbook(data: bytes, reading: Reading) -> list[RawTable]:
    from epivane.reading.files.sheets import read_sheets

    return read_sheets(data, reading)
