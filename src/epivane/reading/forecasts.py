"""Reading back what `forecast` or `nowcast` wrote."""

from itertools import pairwise, takewhile

import polars as pl

from epivane.core.errors import EpivaneError, list_briefly
from epivane.core.quantiles import COLUMNS
from epivane.writing.files import unescape_formulas
from epivane.writing.frames import own_name

_TYPES = {"date": pl.Date, "horizon": pl.Int64, "mean": pl.Float64, **dict.fromkeys(COLUMNS, pl.Float64)}


def parse_forecasts(table: pl.DataFrame, from_csv: bool) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """The forecasts with their proper types, and their key columns, which are those before `date`."""
    keys, types = tuple(takewhile(lambda name: name != "date", table.columns)), _TYPES
    reported, window = own_name("reported", keys), own_name("window", keys)
    if "horizon" not in table.columns and reported in table.columns:
        table = table.with_columns(pl.lit(1).alias(window)) if window not in table.columns else table
        table = table.with_columns(model=pl.lit("nowcast"), horizon=0)
        types = _TYPES | {reported: pl.Float64, window: pl.Int64}
    if absent := [name for name in ("model", *types) if name not in table.columns]:
        raise EpivaneError(
            f"The forecasts lack the columns {list_briefly(absent)}. "
            "Give the output of `epivane forecast` first, then the cases."
        )
    text = pl.col(*keys, "model").cast(pl.String).fill_null("")
    dates = pl.col("date").cast(pl.String).str.head(10).str.to_date("%Y-%m-%d", strict=False)
    numbers = (pl.col(name).cast(pl.Float64, strict=False) for name in types if name != "date")
    typed = table.select((unescape_formulas(text) if from_csv else text).name.keep(), dates, *numbers)
    typed = typed.with_columns(pl.when(pl.col("horizon").abs() < 1e6, pl.col("horizon") % 1 == 0).then("horizon"))
    for name in types:
        if len(bad := (~typed[name].to_physical().is_finite().fill_null(False)).arg_true()):
            wanted = {"date": "a date like 2024-01-31", "horizon": "a number of periods"}.get(name, "a number")
            raise EpivaneError(
                f"Row {bad[0] + 1} of the forecasts has {table[name][bad[0]]!r} under {name!r}, "
                f"where {wanted} belongs. Use the file as `epivane forecast` wrote it."
            )
    crossed = pl.any_horizontal(pl.col(low) > pl.col(high) for low, high in pairwise(COLUMNS))
    if len(rows := typed.select(crossed).to_series().arg_true()):
        raise EpivaneError(f"The quantiles in row {rows[0] + 1} of the forecasts are out of order. Correct them.")
    if len(repeated := typed.select(*keys, "model", "date", "horizon").is_duplicated().arg_true()):
        raise EpivaneError(
            f"Rows {list_briefly((repeated + 1).to_list())} of the forecasts repeat one another. Keep one of each."
        )
    return typed.cast({name: pl.Int64 for name in types if types[name] == pl.Int64}), keys
