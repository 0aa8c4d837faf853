"""Hubverse model output as forecasts of a panel's series, to be scored."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from epivane.core.arrays import Floats, Ints
from epivane.core.calendar import SATURDAY, Calendar
from epivane.core.errors import EpivaneError, list_briefly, suggest
from epivane.core.notes import Warn
from epivane.core.panel import Panel
from epivane.core.quantiles import COLUMNS, LEVELS
from epivane.evaluation.scores import with_points
from epivane.hubs.definitions import PEAK_SIZE, Definition
from epivane.hubs.files import parse_column, parse_dates
from epivane.hubs.keys import periods_of, series_ids
from epivane.hubs.tasks import DATE_NAMES, ORIGIN_NAMES, OUTPUT_COLUMNS, TARGET_DATE_NAMES, first_of
from epivane.writing.files import unescape_formulas

FORECAST = ["position", "model", "origin", "period", "horizon"]
_NOT_KEYS = (*DATE_NAMES, *OUTPUT_COLUMNS, "target", "horizon", "model_id")
_TYPE, _ID, _VALUE = map(pl.col, OUTPUT_COLUMNS)


def list_keys(table: pl.DataFrame, fewest: int = 1) -> list[str]:
    """The task IDs that name series, and have at least so many values."""
    return [name for name in table.columns if name not in _NOT_KEYS and table[name].drop_nulls().n_unique() >= fewest]


def ends_on_saturday(table: pl.DataFrame) -> bool:
    days = [day for name in DATE_NAMES if name in table for day in parse_dates(table[name]).drop_nulls().head(1)]
    return bool(days) and days[0].weekday() == SATURDAY


def choose_target(
    table: pl.DataFrame, target: str | None, definitions: Mapping[str, Definition]
) -> tuple[str, pl.DataFrame]:
    """The target and its rows that can be scored. By default, it is the one that is a number for each period."""
    defaults = {"target": target or "", "horizon": None}
    table = table.with_columns(
        pl.lit(one, pl.String).alias(name) for name, one in defaults.items() if name not in table
    )
    every = table["target"].drop_nulls().unique().sort().to_list()
    has_horizon = ~pl.col("horizon").str.contains("^ *(NA|NaN)? *$")
    plain = table.filter(has_horizon, _TYPE != "pmf")["target"].drop_nulls().unique().sort().to_list()
    if target is None and len(plain or every) != 1:
        raise EpivaneError(f"The forecasts have several targets: {list_briefly(every)}. Name one with `--target`.")
    if (target := (plain or every)[0] if target is None else target) not in every:
        raise EpivaneError(f"The forecasts have no target {target!r}. {suggest(target, every)}")
    definition, rows = definitions[target], table.filter(pl.col("target") == target)
    if not definition.kind and target not in plain:
        raise EpivaneError(f"The hub defines {target!r} only in prose. Describe it with `--definitions`.")
    if not first_of(ORIGIN_NAMES if definition.season else DATE_NAMES, rows.columns):
        raise EpivaneError("Hub forecasts need a reference_date, origin_date or target_end_date.")
    rows = rows.filter((_TYPE == "pmf") == (definition.kind not in ("", PEAK_SIZE)))
    if not definition.season:
        # Hubs leave horizons before 0 out of their rankings, since those periods were already published.
        rows = rows.filter(has_horizon).remove(pl.col("horizon").str.contains("-"))
    if rows.is_empty():
        raise EpivaneError(f"The forecasts of {target!r} have no rows that can be scored, from horizon 0 on.")
    return target, rows


def place_forecasts(table: pl.DataFrame, definition: Definition, panel: Panel, warn: Warn) -> pl.DataFrame:
    """Rows of FORECAST and the lists of outputs. A peak has its season's last period, and no horizon."""
    keys = list_keys(table)
    rows = table.with_columns(unescape_formulas(pl.col(name)).alias(name) for name in keys)
    ids = series_ids(panel, {name: rows[name].drop_nulls().unique().to_list() for name in keys})
    if unmatched := [name for name in list_keys(rows, 2) if name not in ids.columns]:
        raise EpivaneError(
            f"The forecasts differ by {list_briefly(unmatched)}. Name that column of the cases with `--by`."
        )
    shared = ids.columns[1:]
    matched = rows.join(ids, on=shared or None, how="inner" if shared else "cross", maintain_order="left")
    if matched.is_empty():
        raise EpivaneError("No series of the forecasts is in the cases. Check that the cases use the hub's codes.")
    if len(matched) < len(rows):
        absent = rows.join(ids, on=shared, how="anti").select(pl.concat_str(shared, separator=" / ").unique().sort())
        warn(f"Left out, since the cases lack them: {list_briefly(absent.to_series().to_list())}.")
    add_periods = _add_seasons if definition.season else _add_periods
    rows = add_periods(matched, definition, panel.calendar).with_columns(model="model_id")
    return rows.select(*FORECAST, *OUTPUT_COLUMNS, "model_id").sort(FORECAST)


def _add_periods(rows: pl.DataFrame, definition: Definition, calendar: Calendar) -> pl.DataFrame:
    horizons = parse_column(rows, "horizon", pl.Float64).clip(-(2**31), 2**31).cast(pl.Int64)
    end = first_of(TARGET_DATE_NAMES, rows.columns)
    name = end or first_of(ORIGIN_NAMES, rows.columns) or ""
    days = parse_column(rows, name, pl.Date).to_numpy()
    periods = periods_of(days, calendar, f"The forecasts' {name}", None if end else definition.lag)
    period = pl.lit(pl.Series(periods)) + (0 if end else horizons)
    # Where there is a horizon 0, the last period known was the one before it.
    unknown = int(ORIGIN_NAMES[0] in rows.columns or (horizons == 0).any())
    return rows.with_columns(horizon=horizons, period=period, origin=period - horizons - unknown)


def _add_seasons(rows: pl.DataFrame, definition: Definition, calendar: Calendar) -> pl.DataFrame:
    days = parse_column(rows, first_of(ORIGIN_NAMES, rows.columns) or "", pl.Date)
    ends = {day: int(definition.season_near(day, calendar)[-1]) for day in days.unique()}
    origins = calendar.containing(days.to_numpy()) - 1
    return rows.with_columns(horizon=pl.lit(None, pl.Int64), period=days.replace_strict(ends), origin=origins)


def list_outputs(rows: pl.DataFrame) -> pl.DataFrame:
    """A row for each value, with the number of its `forecast`."""
    long = rows.select(*OUTPUT_COLUMNS, "model_id", forecast=pl.struct(FORECAST).rle_id()).explode(OUTPUT_COLUMNS[1:])
    return long.with_columns(parse_column(long, "value", pl.Float64))


def to_matrix(long: pl.DataFrame, columns: Ints, width: int) -> Floats:
    """[forecast, column], with NaN where no value is given."""
    cells = long["forecast"].to_numpy().astype(np.int64) * width + columns
    if len(repeats := np.flatnonzero(np.bincount(cells)[cells] > 1)):
        model = long["model_id"][int(repeats[0])]
        raise EpivaneError(f"{model} has more than one forecast for the same task. Keep one of each.")
    values = np.full((int(cells.max()) // width + 1, width), np.nan)
    values.flat[cells] = long["value"].to_numpy()
    return values


def pivot_quantiles(rows: pl.DataFrame) -> pl.DataFrame:
    """FORECAST, `mean` and a column for each level. Samples stand in for quantiles where there are none."""
    long = list_outputs(rows)
    if len(samples := long.filter(_TYPE == "sample")):
        quantiles = [
            _VALUE.quantile(level, "linear").alias(name[1:]) for level, name in zip(LEVELS, COLUMNS, strict=True)
        ]
        samples = samples.group_by("forecast", "model_id").agg(quantiles)
        samples = samples.unpivot(index=["forecast", "model_id"], variable_name="output_type_id")
        long = pl.concat(
            [long.remove(_TYPE == "sample"), samples.with_columns(output_type=pl.lit("quantile"))], how="diagonal"
        )
    has_median = ((_TYPE == "quantile") & (_ID.cast(pl.Float64, strict=False) == 0.5)).any().over("forecast")
    long = long.remove(_TYPE == "median", has_median) if (long["output_type"] == "median").any() else long
    level = _TYPE.replace_strict({"mean": "-1", "median": "0.5"}, default=_ID)  # a mean sorts first
    levels = parse_column(long.with_columns(output_type_id=level), "output_type_id", pl.Float64).round(6)
    known = levels.unique().sort().to_numpy()
    values = to_matrix(long, np.searchsorted(known, levels.to_numpy()), len(known))
    wide = pl.DataFrame(values, ["mean" if one == -1 else f"q{one:g}" for one in known], orient="row").fill_nan(None)
    return with_points(rows.select(FORECAST).unique(maintain_order=True).hstack(wide))
