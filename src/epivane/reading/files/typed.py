"""Frames and Parquet, whose cells have types already, as tables."""

import json
import sys
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs

from epivane.core.errors import EpivaneError
from epivane.reading.limits import MAX_CELLS, require_at_most
from epivane.reading.state import Reading, quote
from epivane.reading.table import RawTable

_MISSING_IN_R = -(2**31)  # NA among integers, which reticulate passes on as a number
_FROM_R = "rpytools"  # reticulate's own module


def read_parquet(content: Path | bytes) -> pl.DataFrame:
    try:
        scan = pl.scan_parquet(content, glob=False)
        require_at_most(scan.select(pl.len()).collect().item() * len(scan.collect_schema()), MAX_CELLS, "cells")
        return scan.select(~cs.matches(r"^__index_level_\d+__$") | ~cs.integer()).collect()  # pandas' row numbers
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
    if column.dtype == "int32":
        column = column.mask(column == _MISSING_IN_R)
    if column.dtype.kind == "M" and column.dt.tz is None and _FROM_R in sys.modules:
        column = column.dt.tz_localize("UTC")  # reticulate drops the zone, so local midnight may be on the day before
    if column.dtype.kind in "iuf":
        return pl.Series(column.to_numpy("float64", na_value=float("nan")) if column.hasnans else column.to_numpy())
    codes, distinct = column.factorize()
    return pl.Series([*map(str, distinct), None], dtype=pl.String).gather(codes)


def wrap_frame(frame: pl.DataFrame, reading: Reading) -> RawTable:
    reading.noun = "row"
    usable = [column for column in frame if not (column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object))]
    cells = pl.DataFrame([_simplify(column).alias(f"c{index}") for index, column in enumerate(usable)])
    headers = {f"c{index}": column.name.strip() for index, column in enumerate(usable)}
    return RawTable(cells.with_row_index("line", 1), headers, point_is_usual=True)


def _spell_periods(ordinals: pl.Series, frequency: str) -> pl.Series:
    """pandas stores a period as a count from 1970, and counts weeks by the weekday on which they end."""
    if frequency.startswith("W-"):
        first = 7 * ordinals - 10 + "SUNMONTUEWEDTHUFRISAT".find(frequency[2:]) // 3
        return first.cast(pl.Date).cast(pl.String) + "/" + (first + 6).cast(pl.Date).cast(pl.String)
    step = {"D": (1, "d"), "M": (1, "mo"), "Q": (3, "mo"), "Y": (1, "y"), "A": (1, "y")}.get(frequency[:1])
    if step is None:
        raise EpivaneError(f"Column {ordinals.name!r} holds periods of {frequency!r}. Save them as dates.")
    return pl.select(pl.date(1970, 1, 1).dt.offset_by(pl.format("{}" + step[1], ordinals * step[0]))).to_series()


def _simplify(column: pl.Series) -> pl.Series:
    """Numbers, dates or text."""
    if isinstance(kind := column.dtype, pl.Extension):
        column = column.ext.storage()
        if kind.ext_name() == "pandas.period":
            return _spell_periods(column, json.loads(kind.ext_metadata() or "{}").get("freq", ""))
    if column.dtype.is_float():
        numbers = column.fill_nan(None)
        # pandas holds whole numbers as floats once one is missing, and a key of 7 must not become "7.0".
        whole = numbers.cast(pl.Int64, strict=False)
        return whole if whole.cast(numbers.dtype).equals(numbers) else numbers
    if column.dtype.is_numeric() or column.dtype in (pl.Date, pl.Datetime):
        return column
    return (column.to_physical() if column.dtype == pl.Duration else column).cast(pl.String)
