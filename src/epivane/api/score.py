from collections.abc import Sequence
from functools import cache, partial
from typing import Any, Unpack

import numpy as np
import polars as pl

from epivane.api.backtest import remark_on_zeros, score_table
from epivane.api.command import table_command
from epivane.api.job import Job
from epivane.api.results import LazyTables, Result
from epivane.api.scored import open_scores
from epivane.core.errors import EpivaneError, suggest
from epivane.core.notes import Note
from epivane.core.quantiles import COLUMNS, at_scores, score_of
from epivane.evaluation.origins import Window
from epivane.evaluation.ranking import on_shared_levels, rank_models
from epivane.evaluation.rolling import BASELINE, TASK, run_backtest
from epivane.evaluation.scores import find_levels, interval_scores, with_scores
from epivane.evaluation.significance import compare
from epivane.evaluation.summary import summarise, with_baseline
from epivane.options.commands import ScoreOptions
from epivane.options.shared import OneSource, Source
from epivane.pipeline.training import check_horizon
from epivane.registry.build import build
from epivane.writing.frames import records_by_series

_GROUPS = {"series": ["position", "model"], "horizon": ["model", "horizon"], "model": ["model"], "forecast": []}
_FEW_MODELS = 4  # whose pairs a terminal shows


class Scores(Result):
    """The table `scores`, and as in a backtest, `overall` and the Diebold-Mariano `comparisons`."""

    def _records(self) -> list[dict[str, Any]]:
        return records_by_series({"scores": self._frames["scores"]}, self.by)

    def _show(self) -> None:
        from epivane.terminal.views import show_comparisons, show_scores

        models = self._frames["scores"]["model"].n_unique()
        ranks = models > 1 and "per" not in self._job.options
        show_scores(self._frames["overall" if ranks else "scores"], self.by)
        if 1 < models <= _FEW_MODELS:
            show_comparisons(self._frames["comparisons"])
        if ranks:
            self._remark("For each series, use `--per series`. To write this ranking, use `--per model`.")


@table_command
def score(forecasts: OneSource, data: Source, **options: Unpack[ScoreOptions]) -> Result:
    """Score earlier forecasts on the cases that have come in since, beside the seasonal naive from the same origins.

    They may be epivane's, a hub's, or another program's quantiles or points. A table from `nowcast` is scored beside
    the uncorrected count.

    Returns
    -------
    DataFrame
        The weighted interval score, the coverage and the errors, with a row for each value of `per`. Several models
        also get their pairwise `relative_skill`. A hub's probabilities get `rps` and `log_score`.

    Examples
    --------
    >>> earlier = epivane.forecast("example:rotaBB", by="age", until="2012")
    >>> epivane.score(earlier, "example:rotaBB", per="model")["model"].to_list()
    ['auto']
    """
    job, scores, steps_ahead = open_scores(forecasts, data, options)
    groups, baseline = _GROUPS[options.get("per") or "series"], options.get("baseline")
    naive = scores.clear()
    if "rps" not in scores.columns and steps_ahead:
        scores, naive = _add_seasonal_naive(scores, job)
    elif "rps" not in scores.columns:
        scores = with_baseline(scores.with_columns(mase_scale=pl.lit(None, pl.Float64)))
    merged = _merge_searched_labels(scores)
    models = merged["model"].unique().sort().to_list()
    naive = naive.clear() if BASELINE in models else naive
    if baseline not in (None, *models, *naive["model"].head(1)):
        raise EpivaneError(f"`--baseline {baseline!r}` has no scored forecast. {suggest(baseline or '', models)}")
    losses = cache(partial(_list_losses, merged, naive, job))

    def gather(groups: Sequence[str]) -> pl.DataFrame:
        table = summarise(merged, groups)
        if baseline or len(models) > 1:
            table = _add_skill(table, losses().filter(pl.col("model").is_in([*models, baseline])), groups, job)
        return job.label_rows(table)

    if groups and (merged["model"].unique_counts() < merged.select(TASK).n_unique()).any():
        job.notify(Note("The models made different forecasts, so compare them by relative_skill alone.", "remark"))
    if not groups:
        table = job.label_rows(scores) if "rps" in scores.columns else score_table(job, scores)
    else:
        table = gather(groups)
        if "rps" not in scores.columns:
            remark_on_zeros(job, summarise(merged, ["model"]))

    def test_pairs(by_series: bool) -> pl.DataFrame:
        rows = losses().with_columns(pl.col("horizon").fill_null(pl.col("period") - pl.col("origin")))
        return job.label_rows(compare(rows, by_series))

    tests = {"comparisons": partial(test_pairs, False), "comparisons_by_series": partial(test_pairs, True)}
    return Scores(job, LazyTables({"scores": table}, {"overall": partial(gather, ["model"]), **tests}))


def _list_losses(scores: pl.DataFrame, naive: pl.DataFrame, job: Job) -> pl.DataFrame:
    """What models are compared by, as `wis`."""
    if "rps" in scores.columns:
        return scores.with_columns(wis="rps", value=pl.lit(None, pl.Float64), mean=pl.lit(None, pl.Float64))
    shared = on_shared_levels(pl.concat([scores, naive], how="diagonal_relaxed"))
    if not np.allclose(shared["wis"].head(len(scores)), scores["wis"]):
        job.warn(
            "The models give different quantiles, so do not compare their wis. Skill and tests use the shared ones."
        )
    return shared


def _add_skill(table: pl.DataFrame, losses: pl.DataFrame, groups: Sequence[str], job: Job) -> pl.DataFrame:
    within = [name for name in groups if name != "model"]
    ranks = rank_models(losses, within, job.options.get("baseline"))
    table = table.join(ranks, groups, "left", nulls_equal=True, maintain_order="left")
    return table if within else table.sort("relative_skill", nulls_last=True, maintain_order=True)


def _merge_searched_labels(scores: pl.DataFrame) -> pl.DataFrame:
    """A search labels each series with its own choice. Labels of one model that share no task are one entry again."""
    name = pl.col("model").str.split("(").list.first()
    rivals = pl.struct(TASK).is_duplicated().any().over(name)
    searched = (pl.col("model").n_unique().over(name) > 1) & ~rivals
    return scores.with_columns(model=pl.when(searched).then(name).otherwise("model"))


def _add_seasonal_naive(scores: pl.DataFrame, job: Job) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The scores with `baseline_wis`, each on its own levels; and the seasonal naive's rows for their tasks."""
    horizon = max((scores["period"] - scores["origin"]).to_numpy().max(), 1)
    check_horizon(horizon, job.panel)
    members = scores.group_by("origin").agg(pl.col("position").unique().sort()).sort("origin")
    windows = [
        Window.cut(job.panel.with_series(job.panel.series[position] for position in positions), origin)
        for origin, positions in members.rows()
    ]
    with job.running() as run:
        made = run_backtest({BASELINE: build(BASELINE)}, job.training, windows, horizon, run).scores
    naive = scores.select(*TASK, "horizon", "value").join(
        made.drop("horizon", "value"), TASK, "left", maintain_order="left"
    )
    levels = find_levels(scores.columns)
    inner = np.array([*levels.values()]).clip(1e-6, 1 - 1e-6)
    quantiles = at_scores(naive.select(COLUMNS).to_numpy(order="c"), score_of(inner)).clip(min=0)
    own = np.where(np.isnan(scores.select(*levels).to_numpy()), np.nan, quantiles)
    wis = interval_scores(scores["value"].to_numpy(), own, np.array([*levels.values()]))["wis"]
    scales = made.select("position", "origin", "mase_scale").unique()
    scores = scores.join(scales, on=["position", "origin"], how="left", maintain_order="left")
    naive = naive.select(*TASK, "horizon", "value", "model", "mean", **dict(zip(levels, quantiles.T, strict=True)))
    naive = with_scores(naive.drop_nulls("model").unique(TASK, maintain_order=True))
    return scores.with_columns(baseline_wis=pl.Series(wis, nan_to_null=True)), naive
