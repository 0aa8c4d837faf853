"""Models that made different forecasts, ranked as the forecast hubs rank them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from epivane.evaluation.rolling import TASK
from epivane.evaluation.scores import find_levels, with_scores


def on_shared_levels(scores: pl.DataFrame) -> pl.DataFrame:
    """Scored again on the levels that all models gave for a task, or else on the medians."""
    levels = list(find_levels(scores.columns))
    if not any(scores[name].has_nulls() for name in levels):
        return scores
    median = pl.coalesce(name for name in ("q0.5", "mean") if name in scores.columns)
    shared = scores.with_columns(
        pl.when(pl.col(levels).is_not_null().all().over(TASK)).then(pl.col(levels)), _median=median
    )
    none = pl.all_horizontal(pl.col(levels).is_null())
    own = pl.col("q0.5") if "q0.5" in levels else pl.lit(None)
    return with_scores(shared.with_columns(pl.when(none).then("_median").otherwise(own).alias("q0.5")).drop("_median"))


def rank_models(losses: pl.DataFrame, groups: Sequence[str], baseline: str | None) -> pl.DataFrame:
    """For each model in each group, from rows of `wis`: its `relative_skill`, and its `share` of the tasks.

    A pair's ratio is that of their summed losses on the tasks that both answered. A model's skill is the geometric
    mean of its ratios to all models, itself included, over the baseline's (Cramer et al. 2022).
    """
    numbered = losses.select(*groups, "model", "wis", task=pl.struct(TASK).rank("dense"))
    parts = numbered.partition_by(groups) if groups else [numbered]
    return pl.concat(_rank(part, groups, baseline) for part in parts)


def _rank(rows: pl.DataFrame, groups: Sequence[str], baseline: str | None) -> pl.DataFrame:
    tasks, models = (rows[name].rank("dense").to_numpy() - 1 for name in ("task", "model"))
    losses, answered = np.zeros((2, tasks.max() + 1, models.max() + 1))
    losses[tasks, models], answered[tasks, models] = rows["wis"].to_numpy(), 1
    sums = losses.T @ answered  # [model, other], on the tasks of both
    paired = (sums > 0) & (sums.T > 0)
    logs = np.log(np.where(paired, sums, 1))
    skill = np.exp((logs - logs.T).sum(axis=1) / paired.sum(axis=1).clip(min=1)) * (sums.diagonal() > 0)
    table = rows.select(*groups, "model").unique().sort("model")
    table = table.with_columns(relative_skill=skill, share=answered.mean(axis=0))
    scale = pl.col("relative_skill").filter(pl.col("model") == baseline).first().replace(0, None) if baseline else 1
    return table.with_columns(pl.col("relative_skill") / scale)
