"""Whether one model really beats another: the Diebold-Mariano test on WIS."""

from itertools import combinations

import numpy as np
import polars as pl
from scipy.special import stdtr

from epivane.core.arrays import Floats
from epivane.evaluation.rolling import TASK
from epivane.evaluation.scores import POINT_MEASURES

# Slower waves than these see the variance of the mean; quicker ones see less of it. By simulation, this share keeps the
# test's size between 3 and 7%, both for overlapping horizons and for models that stay better for a while.
_SHARE_OF_WAVES = 0.6
_LEAST_LEVEL = 0.1  # of a series' mean forecast, so that origins with next to no cases do not decide


def diebold_mariano(differences: Floats, overlap: float) -> tuple[float, float]:
    """The statistic and its two-sided p-value, where a forecast spans `overlap` steps between origins.

    The variance comes from the slowest cosine waves in the differences, and each is a degree of freedom of Student's t
    (Lazarus, Lewis, Stock and Watson, 2018).
    """
    count = len(differences)
    waves = int(_SHARE_OF_WAVES * min(count / overlap, count ** (2 / 3)) + 1e-9)
    if not waves or not np.ptp(differences):
        return np.nan, np.nan
    cosines = np.cos(np.pi * np.outer(np.arange(1, waves + 1), np.arange(count) + 0.5) / count)
    statistic = float(differences.sum() / np.sqrt(2 * np.mean((cosines @ differences) ** 2) + np.finfo(float).tiny))
    return statistic, float(2 * stdtr(waves, -abs(statistic)))


def compare(scores: pl.DataFrame, by_series: bool) -> pl.DataFrame:
    """A row for each pair of models, and series if asked, on the forecasts that both made.

    A negative statistic and positive reductions favour `model` over `against`.
    """
    group = pl.col("position") if by_series else pl.lit(0, pl.Int64)
    by_model = scores.select(*TASK, "horizon", "model", "value", "mean", "wis", group=group).partition_by("model")
    tables = [_compare_pair(ours, theirs) for ours, theirs in combinations(by_model, 2)]
    table = pl.concat(tables or [_compare_pair(by_model[0], by_model[0]).clear()]).sort("group", maintain_order=True)
    return table.rename({"group": "position"}) if by_series else table.drop("group")


def _compare_pair(ours: pl.DataFrame, theirs: pl.DataFrame) -> pl.DataFrame:
    pair = ours.join(
        theirs.select(*TASK, against="model", their_mean="mean", their_wis="wis"), on=TASK, maintain_order="left"
    )
    measures = {name: POINT_MEASURES[name] for name in ("mae", "rmse", "mape")}
    errors, their_errors = (
        rows.group_by("group", "model", "against", maintain_order=True).agg(**measures)
        for rows in (pair, pair.with_columns(mean="their_mean"))
    )
    reductions = {f"{name}_reduction": 1 - errors[name] / their_errors[name].replace(0, None) for name in measures}
    return errors.drop(measures).hstack(_tests(pair)).with_columns(**reductions)


def _tests(pair: pl.DataFrame) -> pl.DataFrame:
    """An origin is one observation: its errors at different horizons, and in different series, are not independent."""
    # WIS grows with the cases. Weights that were known at the origin keep one epidemic from being the whole sample.
    level = (pl.col("mean").abs() + pl.col("their_mean").abs()).mean().over("position", "origin").fill_null(0.0)
    weight = (1 / (pl.col("level") / pl.mean("level").over("position") + _LEAST_LEVEL)).fill_nan(1.0)
    size = ((pl.col("wis") + pl.col("their_wis")) * pl.col("weight")).mean().over("position")
    groups = (
        pair.with_columns(level=level)
        .with_columns(weight=weight)
        .with_columns(difference=((pl.col("wis") - pl.col("their_wis")) * pl.col("weight") / size).fill_nan(0.0))
        .group_by("group", "origin", maintain_order=True)
        .agg(pl.col("difference").mean(), reach=pl.max("horizon") - pl.min("horizon").clip(upper_bound=1) + 1)
        .sort("group", "origin")
        .group_by("group", maintain_order=True)
        .agg("origin", "difference", pl.col("reach").max())
    )
    rows = []
    for _, origins, differences, reach in groups.iter_rows():
        step = float(np.median(np.diff(origins))) if len(origins) > 1 else 1.0
        rows.append((len(origins), *diebold_mariano(np.array(differences), max(reach / step, 1.0))))
    schema = {"origins": pl.Int64, "statistic": pl.Float64, "p_value": pl.Float64}
    return pl.DataFrame(rows, schema=schema, orient="row").fill_nan(None)
