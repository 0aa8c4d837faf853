"""A backtest's scores, gathered for charts and sentences: of each series, and of all together."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from epivane.core.quantiles import COLUMNS, LEVELS, MEDIAN
from epivane.evaluation.summary import find_baseline, summarise, with_baseline

_COVERED = {
    f"{1 - 2 * LEVELS[index]:.2f}": pl.col("value").is_between(COLUMNS[index], COLUMNS[-1 - index]).mean()
    for index in reversed(range(MEDIAN))
}


@dataclass(frozen=True, eq=False)
class BacktestSummary:
    """Every table has the baseline's rows first."""

    forecasts: pl.DataFrame
    models: pl.DataFrame
    horizons: pl.DataFrame
    coverage: pl.DataFrame  # model, claimed, held

    def of(self, model: str) -> dict[str, Any] | None:
        return next((row for row in self.models.iter_rows(named=True) if row["model"] == model), None)


def summarise_overall(scores: pl.DataFrame) -> BacktestSummary:
    return BacktestSummary(*_tables(scores, []))


def summarise_by_series(scores: pl.DataFrame) -> dict[int, BacktestSummary]:
    """By position in the panel."""
    split = [table.partition_by("position", as_dict=True) for table in _tables(scores, ["position"])]
    return {key[0]: BacktestSummary(*(parts[key] for parts in split)) for key in split[0]}


def _tables(scores: pl.DataFrame, groups: list[str]) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    scores = with_baseline(scores).sort(pl.col("model") != find_baseline(scores), maintain_order=True)
    by_model = [*groups, "model"]
    coverage = (
        scores.group_by(by_model, maintain_order=True)
        .agg(**_COVERED)
        .unpivot(index=by_model, variable_name="claimed", value_name="held")
        .with_columns(pl.col("claimed").cast(pl.Float64))
    )
    # The report shows medians, so it gives their misses; `mae` and `mer` are those of the means.
    miss = (pl.col("value") - pl.col("q0.5")).abs().mean()
    misses = scores.group_by(by_model).agg(miss=miss, mean_value=pl.mean("value"), origins=pl.n_unique("origin"))
    models = summarise(scores, by_model).join(misses, on=by_model, maintain_order="left")
    return scores, models, summarise(scores, [*by_model, "horizon"]), coverage
