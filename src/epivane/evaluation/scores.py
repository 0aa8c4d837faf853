"""Measures of forecast error, as polars expressions over rows of `value`, `mean` and the quantiles."""

import numpy as np
import polars as pl

from epivane.core.arrays import Floats
from epivane.core.panel import Series
from epivane.core.quantiles import COLUMNS, LEVELS, MEDIAN

_VALUE = pl.col("value")
_ERROR = _VALUE - pl.col("mean")
_RELATIVE_ERROR = pl.when(_VALUE != 0).then(_ERROR / _VALUE)  # undefined, and left out, where the value is 0


def interval_scores(values: Floats, quantiles: Floats) -> dict[str, Floats]:
    """The weighted interval score of each row, and the three parts that sum to it (Bracher et al. 2021)."""
    lower, upper, median = quantiles[:, :MEDIAN], quantiles[:, :MEDIAN:-1], quantiles[:, MEDIAN]
    actual, intervals = values[:, None], len(LEVELS) / 2
    parts = {
        "dispersion": (LEVELS[:MEDIAN] * (upper - lower)).sum(axis=1),
        "overprediction": np.maximum(lower - actual, 0).sum(axis=1) + np.maximum(median - values, 0) / 2,
        "underprediction": np.maximum(actual - upper, 0).sum(axis=1) + np.maximum(values - median, 0) / 2,
    }
    parts = {name: part / intervals for name, part in parts.items()}
    return {"wis": np.sum(list(parts.values()), axis=0), **parts}


def with_scores(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(
        **interval_scores(rows["value"].to_numpy(), rows.select(COLUMNS).to_numpy(order="c")),
        relative_error=_RELATIVE_ERROR.abs(),
        cover50=_VALUE.is_between("q0.25", "q0.75"),
        cover95=_VALUE.is_between("q0.025", "q0.975"),
    )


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
