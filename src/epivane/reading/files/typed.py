"""Frames and Parquet, whose cells have types already, as tables."""

from pathlib import Path
from typing import Any

import polars as pl

from epivane.core.errors import EpivaneError
from epivane.reading.limits import MAX_CELLS, require_at_most
from epivane.reading.log import ReadLog, quote
from epivane.reading.table import RawTable


def read_parquet(content: Path | bytes) -> pl.DataFrame:
    try:
        scan = pl.scan_parquet(content, glob=False)
        require_at_most(scan.select(pl.len()).collect().item() * len(scan.collect_schema()), MAX_CELLS, "cells")
        return scan.collect()
    except pl.exceptions.PolarsError as error:
        raise EpivaneError(f"The Parquet file is damaged ({str(error).splitlines()[0]}). Write it again.") from None


def as_polars(source: Any) -> pl.DataFrame:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source.lazy().collect()
    if not hasattr(source, "reset_index"):
        raise EpivaneError(f"Give a path, or a pandas or polars frame, not a {type(source).__name__}.")
    unnamed = source.index.names == [None] and source.index.dtype.kind in "iu"
    frame = source.to_frame() if source.ndim == 1 else source
    frame = frame if unnamed else frame.reset_index(allow_duplicates=True)
    headers = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in frame.columns]
    if len(set(headers)) < len(headers):
        raise EpivaneError(f"The frame's columns and index repeat a name: {quote(headers, 20)}. Rename one.")
    return pl.DataFrame([_from_pandas(frame.iloc[:, index]).alias(header) for index, header in enumerate(headers)])


def _from_pandas(column: Any) -> pl.Series:
    """Through numpy, since polars' own conversion needs pyarrow."""
    if column.dtype.kind in "iuf":
        return pl.Series(column.to_numpy("float64", na_value=float("nan")) if column.hasnans else column.to_numpy())
    codes, distinct = column.factorize()
    return pl.Series([*map(str, distinct), None], dtype=pl.String).gather(codes)


def wrap_frame(frame: pl.DataFrame, log: ReadLog) -> RawTable:
    log.noun = "row"
    usable = [column for column in frame if not (column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object))]
    cells = pl.DataFrame([_simplify(column).alias(f"c{index}") for index, column in enumerate(usable)])
    headers = {f"c{index}": column.name.strip() for index, column in enumerate(usable)}
    return RawTable(cells.with_row_index("line", 1), headers, point_is_usual=True)


def _simplify(column: pl.Series) -> pl.Series:
    """Numbers, dates or text."""
    if column.dtype.is_float():
        numbers = column.fill_nan(None)
        # pandas holds whole numbers as floats once one is missing, and a key of 7 must not become "7.0".
        whole = numbers.cast(pl.Int64, strict=False)
        return whole if whole.cast(numbers.dtype).equals(numbers) else numbers
    if column.dtype.is_numeric() or column.dtype in (pl.Date, pl.Datetime):
        return column
    return (column.to_physical() if column.dtype == pl.Duration else column).cast(pl.String)
