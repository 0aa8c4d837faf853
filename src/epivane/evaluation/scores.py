"""Measures of forecast error, as polars expressions over rows of `value`, `mean` and the quantiles."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from epivane.core.arrays import Floats, Ints
from epivane.core.panel import Series
from epivane.core.quantiles import LEVELS

_WORST_LOG_SCORE = 10  # as in FluSight, so that one chance of 0 does not decide
_VALUE = pl.col("value")
_ERROR = _VALUE - pl.col("mean")
_RELATIVE_ERROR = pl.when(_VALUE != 0).then(_ERROR / _VALUE)  # undefined, and left out, where the value is 0


def find_levels(columns: Iterable[str]) -> dict[str, float]:
    """The columns of quantiles, such as `q0.025`, with their levels, rising."""
    levels = {name: float(name[1:]) for name in columns if re.fullmatch(r"q(0|1|0\.\d+)", name)}
    return dict(sorted(levels.items(), key=lambda pair: pair[1]))


def interval_scores(values: Floats, quantiles: Floats, levels: Floats = LEVELS) -> dict[str, Floats]:
    """The weighted interval score of each row, and the three parts that sum to it (Bracher et al. 2021).

    It is twice the mean pinball loss of the quantiles that are not NaN, and for a median alone the absolute error.
    """
    given, highest = ~np.isnan(quantiles), np.fmax.reduce(quantiles, axis=1)
    excess, count = np.where(given, quantiles - values[:, None], 0), given.sum(axis=1)
    below = (np.sign(0.5 - levels) + 1) / 2  # the median counts half on each side
    weights = np.where(given, 1 - levels - below, 0)  # they cancel where the levels come in pairs
    spread = np.nansum((quantiles - highest[:, None]) * weights, axis=1)
    parts = {
        "dispersion": spread + (highest - values) * weights.sum(axis=1).round(12),
        "overprediction": (excess.clip(min=0) * below).sum(axis=1),
        "underprediction": ((-excess).clip(min=0) * (1 - below)).sum(axis=1),
    }
    parts = {name: 2 * part / np.where(count, count, np.nan) for name, part in parts.items()}
    return {"wis": np.sum(list(parts.values()), axis=0), **parts}


def category_scores(chances: Floats, observed: Ints) -> dict[str, Floats]:
    """For chances [row, category] of ordered categories: the ranked probability score, and the log score."""
    given = chances[np.arange(len(observed)), observed]
    misses = chances.cumsum(axis=1) - (np.arange(chances.shape[1]) >= observed[:, None])
    log_score = np.abs(np.log(given.clip(np.exp(-_WORST_LOG_SCORE), 1)))
    return {"probability": given, "rps": (misses**2).sum(axis=1), "log_score": log_score}


def with_points(rows: pl.DataFrame) -> pl.DataFrame:
    """A point alone is also the median. A missing `mean` is the median, or else the middle of the quantiles."""
    levels = find_levels(rows.columns)
    rows = rows.with_columns(pl.lit(None, pl.Float64).alias(name) for name in ["mean"] if name not in rows.columns)
    alone = pl.all_horizontal(pl.col("mean").is_not_null(), *(pl.col(name).is_null() for name in levels))
    if rows.select(alone.any()).item():
        median = pl.when(alone).then("mean").otherwise("q0.5" if "q0.5" in levels else None)
        rows = rows.with_columns(median.alias("q0.5"))
        levels = find_levels(rows.columns)
    lower = pl.max_horizontal(None, *(name for name, level in levels.items() if level <= 0.5))
    upper = pl.min_horizontal(None, *(name for name, level in levels.items() if level >= 0.5))
    rows = rows.with_columns(pl.col("mean").fill_null(pl.mean_horizontal(lower, upper)))
    return rows.select(pl.exclude("mean", *levels), "mean", *levels)


def with_scores(rows: pl.DataFrame) -> pl.DataFrame:
    levels = find_levels(rows.columns)
    quantiles = rows.select(*levels).to_numpy(order="c")
    covered = {
        name: _VALUE.is_between(low, high) if {low, high} <= levels.keys() else pl.lit(None, pl.Boolean)
        for name, low, high in (("cover50", "q0.25", "q0.75"), ("cover95", "q0.025", "q0.975"))
    }
    scores = interval_scores(rows["value"].to_numpy(), quantiles, np.array([*levels.values()]))
    return rows.with_columns(**scores, relative_error=_RELATIVE_ERROR.abs(), **covered)


def error_measures(values: Floats, means: Floats) -> dict[str, float | None]:
    """POINT_MEASURES of one set of predictions, over the periods where both are known."""
    rows = pl.DataFrame({"value": values, "mean": means}, nan_to_null=True).drop_nulls()
    return rows.select(**POINT_MEASURES).row(0, named=True)


def mase_scale(history: Series) -> float:
    """MASE's scale: the mean absolute change over a seasonal cycle, or over a period if there is less than one."""
    for lag in (history.calendar.cycle, 1):
        changes = np.abs(history.values[lag:] - history.values[:-lag])
        if not np.isnan(changes).all():
            return float(np.nanmean(changes)) or np.nan
    return np.nan


POINT_MEASURES = {
    "mae": _ERROR.abs().mean(),
    "mse": (_ERROR**2).mean(),
    "rmse": (_ERROR**2).mean().sqrt(),
    "mape": _RELATIVE_ERROR.abs().mean(),
    "mer": pl.when(_VALUE.mean() > 0).then(_ERROR.abs().mean() / _VALUE.mean()),
    "rmspe": (_RELATIVE_ERROR**2).mean().sqrt(),
}

MEASURES = {
    "wis": pl.col("wis").mean(),
    **{name: pl.col(name).mean() for name in ("cover50", "cover95")},
    **POINT_MEASURES,
    "mase": (_ERROR.abs() / pl.col("mase_scale")).mean(),
    **{name: pl.col(name).mean() for name in ("dispersion", "overprediction", "underprediction")},
    "forecasts": pl.len(),
    "zeros": (_VALUE == 0).sum(),
}
