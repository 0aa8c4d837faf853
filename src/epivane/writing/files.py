"""Tables to files, written whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import polars as pl

from epivane.core.errors import EpivaneError, list_choices

TABLE_SUFFIXES, FIGURE_SUFFIXES = (".csv", ".parquet", ".xlsx"), (".png", ".tiff", ".tif", ".svg", ".pdf")
_ROWS_AT_A_TIME = 50_000

# Quotes before the sign count too, so that removing one quote always gives the key back.
_FORMULA = r"['\s]*[=+\-@\t\r]"
_HARMLESS = r"^'*([+-]?\d+([.,]\d+)?|-+)$"


def check_destination(path: Path, suffixes: Collection[str], *inputs: object) -> None:
    """Refuse, before any work is done, a path that could not or should not be written."""
    if path.suffix.lower() not in suffixes:
        raise EpivaneError(f"Cannot tell what to write to {path}: end its name with {list_choices(suffixes)}.")
    if path.is_dir():
        raise EpivaneError(f"Cannot write {path}: it is a folder. Name a file.")
    if not path.absolute().parent.is_dir():
        raise EpivaneError(f"Cannot write {path}: the folder {path.parent} does not exist. Make it first.")
    if path.exists() and any(_is_same_file(path, source) for source in inputs):
        raise EpivaneError(f"{path} is the input file, and would be overwritten. Choose another name.")
    if path.suffix.lower() in TABLE_SUFFIXES and any(_is_same_file(path.absolute().parent, one) for one in inputs):
        raise EpivaneError(f"{path} would be read as data next time, as its folder is an input. Choose another folder.")
    if path.exists():
        _require_closed(path)


def _require_closed(path: Path) -> None:
    """Windows locks a file that is open. Excel and LibreOffice also leave a mark beside it, on any system."""
    for mark in (f"~${path.name}", f".~lock.{path.name}#"):
        if os.path.lexists(path.parent / mark):
            raise EpivaneError(
                f"{path} is open in Excel or another spreadsheet program. Close it there, or choose another name. "
                f"If it is not open, delete the file {mark} beside it."
            )
    try:
        path.open("r+b").close()
    except PermissionError:
        raise EpivaneError(
            f"{path} is open in a program such as Excel, or is read-only. Close it, or choose another name."
        ) from None


def _is_same_file(path: Path, source: object) -> bool:
    """Files are compared, not names: a link, another spelling or redirected standard input is the same file."""
    if not isinstance(source, str | os.PathLike):
        return False
    try:
        return os.path.samestat(path.stat(), os.fstat(0) if source == "-" else Path(source).stat())
    except OSError:  # the reader says what is wrong with such a source
        return False


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that takes the place of `path` only if the block finishes."""
    target = path.resolve()
    scratch = target.with_name(f".epivane-{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())  # some file systems report a full disk only now
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except (OSError, pl.exceptions.ComputeError) as error:  # polars reports a failed Parquet write as the latter
        cause = getattr(error, "strerror", None) or error
        raise OSError(f"Could not write {path}: {cause}. Any earlier file of that name is unchanged.") from error
    finally:
        scratch.unlink(missing_ok=True)


def write_tables(tables: Mapping[str, pl.DataFrame], path: Path) -> None:
    """A workbook takes every table; CSV and Parquet take the first."""
    first = next(iter(tables.values()))
    with replacing(path) as scratch:
        match path.suffix.lower():
            case ".csv":
                with scratch.open("wb") as stream:
                    write_csv(first, stream)
            case ".parquet":
                first.write_parquet(scratch)
            case _:
                from epivane.writing.workbook import write_workbook

                write_workbook({name: flatten_lists(table) for name, table in tables.items()}, scratch)


def write_csv(table: pl.DataFrame, stream: BinaryIO) -> None:
    safe = disarm(table)
    # Python does the writing, since polars' errors do not tell a closed pipe from a full disk.
    stream.write(safe.clear().write_csv().encode())
    for part in safe.iter_slices(_ROWS_AT_A_TIME):
        stream.write(part.write_csv(include_header=False).encode())


def disarm(table: pl.DataFrame) -> pl.DataFrame:
    """The table as a CSV file may hold it: with no list, and no text that a spreadsheet would run."""
    header = pl.DataFrame({"name": table.columns}).select(escape_formulas(pl.col("name"))).to_series()
    safe = flatten_lists(table).with_columns(escape_formulas(pl.col(pl.String)).name.keep())
    safe.columns = header.to_list()
    return safe


def flatten_lists(table: pl.DataFrame) -> pl.DataFrame:
    """Lists, such as a model's orders, as text like `(0,1,1)`."""
    lists = [name for name, kind in table.schema.items() if kind == pl.List]
    return table.with_columns(
        pl.format("({})", pl.col(name).cast(pl.List(pl.String)).list.join(",")).alias(name) for name in lists
    )


def escape_formulas(text: pl.Expr) -> pl.Expr:
    """A leading quote on text that a spreadsheet would run as a formula."""
    risky = text.str.contains(f"^{_FORMULA}") & ~text.str.contains(_HARMLESS)
    return pl.when(risky).then("'" + text).otherwise(text)


def unescape_formulas(text: pl.Expr) -> pl.Expr:
    marked = text.str.contains(f"^'{_FORMULA}") & ~text.str.contains(_HARMLESS)
    return pl.when(marked).then(text.str.slice(1)).otherwise(text)
