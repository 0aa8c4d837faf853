"""Reading a table of forecasts: what `forecast` or `nowcast` wrote, or another program's quantiles or points."""

from collections.abc import Sequence
from itertools import takewhile

import polars as pl

from epivane.core.errors import EpivaneError, list_briefly
from epivane.evaluation.scores import find_levels, with_points
from epivane.writing.files import unescape_formulas
from epivane.writing.frames import own_name

_DATES = ("date", "ds", "month", "week", "period", "year", "target_end_date")
_POINTS = ("mean", "point", "forecast", "prediction", "predicted", "yhat")
_LEVELS = ("quantile", "quantile_level")  # in a table with a row for each
_LARGEST_HORIZON = 1e6


def parse_forecasts(
    table: pl.DataFrame, from_csv: bool, name: str, by: Sequence[str]
) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """The forecasts with their proper types, and their key columns: those before the date, and those named `by`.

    A table with no `model` is the model `name`. One with no `horizon` has an `origin`, or neither.
    """
    table = _name_columns(table)
    keys = tuple(takewhile(lambda column: column != "date", table.columns))
    has_origin = "origin" in table and "origin" not in by and not _parse_dates(table["origin"]).has_nulls()
    dates = ["date", "origin"] if has_origin else ["date"]
    keys = tuple(key for key in dict.fromkeys([*keys, *by]) if key in table and key not in ("model", "horizon", *dates))
    reported, window = own_name("reported", keys), own_name("window", keys)
    whole = [column for column in ["horizon"] if column in table.columns]
    required = whole.copy()
    if not whole and reported in table.columns:
        table = table.with_columns(pl.lit(1).alias(window)) if window not in table.columns else table
        table = table.with_columns(model=pl.lit("nowcast"), horizon=0)
        whole, required = ["horizon", window], ["horizon", window, reported]
    table = table if "model" in table.columns else table.with_columns(model=pl.lit(name))
    figures = [column for column in ("mean", *find_levels(table.columns)) if column in table and column not in keys]
    text = pl.col(*keys, "model").cast(pl.String).fill_null("")
    typed = table.select(
        (unescape_formulas(text) if from_csv else text).name.keep(),
        *(_parse_dates(table[column]) for column in dates),
        pl.col(*required, *figures).cast(pl.Float64, strict=False).fill_nan(None),
    )
    typed = typed.with_columns(
        pl.when(pl.col(whole).abs() < _LARGEST_HORIZON, pl.col(whole) % 1 == 0).then(pl.col(whole))
    )
    for column in (*dates, *required, *figures):
        bad = ~typed[column].to_physical().is_finite().fill_null(False)
        if column in figures:  # one may be blank, where the row has another
            blank = table[column].cast(pl.String).fill_null("").str.contains(r"^\s*(NA|NaN)?\s*$")
            bad &= ~blank | typed.select(pl.all_horizontal(pl.col(figures).is_null())).to_series()
        if len(rows := bad.arg_true()):
            wanted = {"date": "a date like 2024-01-31", "horizon": "a number of periods"}.get(column, "a number")
            raise EpivaneError(
                f"Row {rows[0] + 1} of the forecasts has {table[column][rows[0]]!r} under {column!r}, "
                f"where {wanted} belongs. Correct it."
            )
    _check_rows(typed, [*keys, "model", *dates, *whole[:1]])
    return with_points(typed.cast(dict.fromkeys(whole, pl.Int64))), keys


def _name_columns(table: pl.DataFrame) -> pl.DataFrame:
    """With `date`, and `mean` or a column for each level."""
    table = table.rename(
        {name: f"q{level:g}" for name, level in find_levels(table.columns).items() if f"q{level:g}" not in table}
    )
    lower = {column.lower(): column for column in reversed(table.columns)}
    date, point, level = (
        next((lower[one] for one in names if one in lower), None) for names in (_DATES, _POINTS, _LEVELS)
    )
    if level and (value := lower.get("value", point)):
        table = table.with_columns(
            pl.format("q{}", pl.col(level).cast(pl.Float64, strict=False)).fill_null("mean").alias(level)
        )
        if table.drop(value).is_duplicated().any():
            raise EpivaneError("The forecasts give a quantile twice. Keep one of each.")
        table, point = table.pivot(level, values=value), None
    elif "median" in lower and "q0.5" not in lower:
        table = table.rename({lower["median"]: "q0.5"})
    if not date or not (point or find_levels(table.columns)):
        raise EpivaneError(
            "The forecasts need the column date, and mean, median or quantiles such as q0.025. "
            "Give the forecasts first, then the cases."
        )
    names = {date: "date", point or "mean": "mean", **{lower.get(one, one): one for one in ("model", "horizon")}}
    return table.rename({old: new for old, new in names.items() if new not in table.columns}, strict=False)


def _parse_dates(column: pl.Series) -> pl.Series:
    """A month or a year stands for its first day."""
    text = (column.cast(pl.String).str.head(10) + "-01-01").str.head(10)
    return text.str.to_date("%Y-%m-%d", strict=False).alias(column.name)


def _check_rows(table: pl.DataFrame, identity: Sequence[str]) -> None:
    levels = list(find_levels(table.columns))
    crossed = (pl.max_horizontal(levels[:place]) > pl.col(levels[place]) for place in range(1, len(levels)))
    if len(rows := table.with_columns(_crossed=pl.any_horizontal(False, *crossed))["_crossed"].arg_true()):
        raise EpivaneError(f"The quantiles in row {rows[0] + 1} of the forecasts are out of order. Correct them.")
    if len(repeated := table.select(identity).is_duplicated().arg_true()):
        raise EpivaneError(
            f"Rows {list_briefly((repeated + 1).to_list())} of the forecasts repeat one another. Keep one of each, "
            "or name the column that tells them apart with `--by`."
        )
