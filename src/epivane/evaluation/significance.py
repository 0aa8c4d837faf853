"""Whether one model really beats another: the Diebold-Mariano test on WIS."""

from itertools import combinations

import numpy as np
import polars as pl
from scipy.special import stdtr

from epivane.core.arrays import Floats
from epivane.evaluation.rolling import TASK
from epivane.evaluation.scores import POINT_MEASURES

_MIN_ORIGINS = 3


def diebold_mariano(differences: Floats, overlap: int) -> tuple[float, float]:
    """The statistic and its two-sided p-value, where each loss difference shares outcomes with `overlap` - 1 others.

    Bartlett weights keep the variance positive; the small-sample correction is Harvey, Leybourne and Newbold's (1997).
    """
    count = len(differences)
    if count < max(_MIN_ORIGINS, overlap + 1):
        return np.nan, np.nan
    centred = differences - differences.mean()
    products = np.correlate(centred, centred, "full")[count - 1 : count - 1 + overlap]
    variance = (2 * products @ (1 - np.arange(overlap) / overlap) - products[0]) / count**2
    if variance <= 0:
        return np.nan, np.nan
    correction = (count + 1 - 2 * overlap + overlap * (overlap - 1) / count) / count
    statistic = float(differences.mean() * np.sqrt(correction / variance))
    return statistic, float(2 * stdtr(count - 1, -abs(statistic)))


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
    size = (pl.col("wis") + pl.col("their_wis")).mean().over("position")
    groups = (
        pair.with_columns(difference=((pl.col("wis") - pl.col("their_wis")) / size).fill_nan(0.0))
        .group_by("group", "origin", maintain_order=True)
        .agg(pl.col("difference").mean(), reach=pl.max("horizon") - pl.min("horizon").clip(upper_bound=1) + 1)
        .sort("group", "origin")
        .group_by("group", maintain_order=True)
        .agg("origin", "difference", pl.col("reach").max())
    )
    rows = []
    for _, origins, differences, reach in groups.iter_rows():
        overlap = int((np.searchsorted(origins, np.add(origins, reach)) - np.arange(len(origins))).max())
        rows.append((len(origins), *diebold_mariano(np.array(differences), overlap)))
    schema = {"origins": pl.Int64, "statistic": pl.Float64, "p_value": pl.Float64}
    return pl.DataFrame(rows, schema=schema, orient="row").fill_nan(None)
