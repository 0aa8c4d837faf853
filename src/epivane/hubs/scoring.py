"""Hubverse model output as forecasts of a panel's series, to be scored."""

import polars as pl

from epivane.core.calendar import SATURDAY
from epivane.core.errors import EpivaneError, list_briefly, suggest
from epivane.core.notes import Warn
from epivane.core.panel import Panel
from epivane.core.quantiles import COLUMNS, LEVELS, MEDIAN
from epivane.hubs.keys import periods_of, series_ids
from epivane.hubs.tasks import DATE_NAMES, ORIGIN_NAMES, OUTPUT_COLUMNS, TARGET_DATE_NAMES, first_of
from epivane.writing.files import unescape_formulas

_NOT_KEYS = (*DATE_NAMES, *OUTPUT_COLUMNS, "target", "horizon", "model_id")


def varying_keys(table: pl.DataFrame) -> list[str]:
    return [name for name in table.columns if name not in _NOT_KEYS and table[name].drop_nulls().n_unique() > 1]


def ends_on_saturday(table: pl.DataFrame) -> bool:
    if not (name := first_of(DATE_NAMES, table.columns)):
        return False
    days = table[name].drop_nulls().head(1).str.head(10).str.to_date("%Y-%m-%d", strict=False)
    return any(day.weekday() == SATURDAY for day in days.drop_nulls())


def hub_forecasts(table: pl.DataFrame, target: str | None, panel: Panel, warn: Warn) -> pl.DataFrame:
    """Rows of `position`, `model`, `origin`, `period`, the hub's `horizon`, `mean` and the quantiles."""
    rows = _add_periods(_of_target(table, target), panel)
    keys = [name for name in rows.columns if name in table.columns and name not in _NOT_KEYS]
    rows = rows.with_columns(unescape_formulas(pl.col(name)).alias(name) for name in keys)
    ids = series_ids(panel, {name: rows[name].drop_nulls().unique().to_list() for name in keys})
    if unmatched := [name for name in varying_keys(rows.select(keys)) if name not in ids.columns]:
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
    return _pivot_levels(matched, warn)


def _of_target(table: pl.DataFrame, target: str | None) -> pl.DataFrame:
    if "horizon" not in table.columns or not first_of(DATE_NAMES, table.columns):
        raise EpivaneError("Hub forecasts need a horizon, and a reference_date, origin_date or target_end_date.")
    # Hubs leave horizons before 0 out of their rankings, since those periods were already published.
    rows = table.filter(~pl.col("horizon").str.contains("^(NA|NaN|-.*)?$"))
    if not (rows["output_type"] == "quantile").any():
        raise EpivaneError("The hub forecasts hold no quantiles with a horizon, and only those can be scored.")
    if "target" not in rows.columns:
        return rows
    targets = rows["target"].drop_nulls().unique().sort().to_list()
    if target is None and len(targets) > 1:
        raise EpivaneError(
            f"The forecasts have several targets: {list_briefly(targets)}. Name the cases' own with `--target`."
        )
    if target is not None and target not in targets:
        raise EpivaneError(f"The forecasts have no quantiles of {target!r}. {suggest(target, targets)}")
    return rows if target is None else rows.filter(pl.col("target") == target)


def _add_periods(rows: pl.DataFrame, panel: Panel) -> pl.DataFrame:
    horizons = _parse(rows, "horizon", pl.col("horizon").cast(pl.Float64, strict=False).cast(pl.Int32, strict=False))
    name = first_of(TARGET_DATE_NAMES, rows.columns) or first_of(ORIGIN_NAMES, rows.columns) or ""
    dates = _parse(rows, name, pl.col(name).str.head(10).str.to_date("%Y-%m-%d", strict=False))
    periods = periods_of(dates.to_numpy(), panel.calendar, f"The forecasts' {name}")
    period = pl.lit(pl.Series(periods)) + (0 if name in TARGET_DATE_NAMES else horizons)
    # Where there is a horizon 0, the last period known was the one before it.
    unknown = int(ORIGIN_NAMES[0] in rows.columns or (horizons == 0).any())
    return rows.with_columns(horizon=horizons.cast(pl.Int64), period=period, origin=period - horizons - unknown)


def _parse(rows: pl.DataFrame, name: str, parse: pl.Expr) -> pl.Series:
    parsed = rows.select(parse).to_series()
    if len(bad := (~parsed.to_physical().is_finite().fill_null(False)).arg_true()):
        row = rows.row(bad[0], named=True)
        raise EpivaneError(
            f"The forecasts of {row['model_id']} have the {name} {row[name]!r}. Correct or remove that row."
        )
    return parsed


def _pivot_levels(rows: pl.DataFrame, warn: Warn) -> pl.DataFrame:
    """A forecast without a mean is measured by its median."""
    task = ["position", "model", "origin", "period", "horizon"]
    level = pl.col("output_type_id").cast(pl.Float64, strict=False).round(6)
    names = level.replace_strict(LEVELS.tolist(), COLUMNS, default=None, return_dtype=pl.String)
    long = rows.with_columns(
        model="model_id",
        name=pl.when(pl.col("output_type") == "mean").then(pl.lit("mean")).otherwise(names),
        value=_parse(rows, "value", pl.col("value").cast(pl.Float64, strict=False)),
    )
    known = long.drop_nulls("name")
    if len(repeated := known.filter(known.select(*task, "name").is_duplicated())):
        raise EpivaneError(f"{repeated['model'][0]} has more than one forecast for the same task. Keep one of each.")
    wide = long.group_by(task).agg(pl.col("value").filter(name=name).first().alias(name) for name in ("mean", *COLUMNS))
    whole = wide.drop_nulls(COLUMNS)
    if whole.is_empty():
        raise EpivaneError(
            "No forecast has all 23 quantiles, from 0.01 to 0.99, that the weighted interval score needs."
        )
    if lacking := len(wide) - len(whole):
        warn(f"{lacking:,} of {len(wide):,} forecasts lack some of the 23 quantiles, and are left out.")
    return whole.with_columns(pl.col("mean").fill_null(pl.col(COLUMNS[MEDIAN]))).sort(task)
