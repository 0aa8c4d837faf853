"""Scores gathered by series, horizon or model, each beside the baseline's on the same forecasts."""

from collections.abc import Sequence

import polars as pl

from epivane.evaluation.rolling import BASELINE, TASK, UNCORRECTED
from epivane.evaluation.scores import MEASURES


def find_baseline(scores: pl.DataFrame) -> str:
    """Nowcasts are for horizons up to 0."""
    return BASELINE if (scores["horizon"] > 0).any() else UNCORRECTED


def with_baseline(scores: pl.DataFrame) -> pl.DataFrame:
    """Adds `baseline_wis`, the baseline's score on the same task."""
    rows = scores.filter(pl.col("model") == find_baseline(scores))
    return scores.join(rows.select(*TASK, baseline_wis="wis"), on=TASK, how="left", maintain_order="left")


def summarise(scores: pl.DataFrame, groups: Sequence[str]) -> pl.DataFrame:
    """A row a group. `relative_wis` is a geometric mean over series, so that large ones do not drown the rest."""
    if "rps" in scores.columns:
        return scores.group_by(groups, maintain_order=True).agg(pl.mean("rps", "log_score"), forecasts=pl.len())
    paired = pl.col("baseline_wis").is_not_null()
    ratio = (
        scores.group_by(list(dict.fromkeys([*groups, "position"])), maintain_order=True)
        .agg(ours=pl.col("wis").filter(paired).sum(), theirs=pl.col("baseline_wis").sum())
        .with_columns(ratio=pl.when(pl.col("theirs") > 0).then(pl.col("ours") / pl.col("theirs")))
    )
    # One faultless forecast of a constant series must not zero the mean over all series.
    geometric_mean = pl.col("ratio").filter(pl.col("ratio") > 0).log().mean().exp().fill_null(pl.col("ratio").max())
    relative = ratio.group_by(groups, maintain_order=True).agg(relative_wis=geometric_mean, series_scored=pl.len())
    measures = scores.group_by(groups, maintain_order=True).agg(**MEASURES)
    table = measures.join(relative, on=groups, nulls_equal=True, maintain_order="left")
    count = [] if "position" in groups else ["series_scored"]
    return table.select(*groups, "wis", "relative_wis", *list(MEASURES)[1:], *count)
