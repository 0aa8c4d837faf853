from collections.abc import Sequence
from functools import cache
from typing import Unpack

import numpy as np
import polars as pl

from epivane.api.backtest import remark_on_zeros, score_table
from epivane.api.command import table_command
from epivane.api.job import Job
from epivane.api.results import Result
from epivane.core.errors import EpivaneError
from epivane.evaluation.nowcasts import score_beside_uncorrected
from epivane.evaluation.rolling import BASELINE, UNCORRECTED, Window, run_backtest, score_rows
from epivane.evaluation.summary import summarise, with_baseline
from epivane.hubs.files import is_hub_table, list_hub_files, read_forecast_files
from epivane.hubs.scoring import ends_on_saturday, hub_forecasts, varying_keys
from epivane.nowcasting.nowcast import MAX_WINDOW
from epivane.options.commands import ScoreOptions
from epivane.options.shared import OneSource, Source
from epivane.pipeline.training import check_horizon
from epivane.reading.forecasts import parse_forecasts
from epivane.registry.build import build
from epivane.writing.frames import own_name

_GROUPS = {"series": ["position", "model"], "horizon": ["model", "horizon"], "model": ["model"], "forecast": []}


class Scores(Result):
    def _show(self) -> None:
        from epivane.terminal.views import show_scores

        show_scores(self._frames["scores"], self.by)


@table_command
def score(forecasts: OneSource, data: Source, **options: Unpack[ScoreOptions]) -> Result:
    """Score earlier forecasts on the cases that have come in since, beside the seasonal naive from the same origins.

    A table from `nowcast` is scored beside the uncorrected count.

    Returns
    -------
    DataFrame
        The weighted interval score, the coverage and the errors, with a row for each value of `per`.

    Examples
    --------
    >>> earlier = epivane.forecast("example:rotaBB", by="age", until="2012")
    >>> epivane.score(earlier, "example:rotaBB", per="model")["model"].to_list()
    ['auto']
    """
    job, rows = _open(forecasts, data, options)
    scores = _score_nowcasts(rows, job) if "reported" in rows.columns else score_rows(rows, job.training)
    if scores.is_empty():
        first, last = map(job.panel.calendar.label, rows["period"].sort()[[0, -1]])
        raise EpivaneError(
            f"Nothing can be scored yet: the forecasts run from {first} to {last}, "
            "and the cases have no value for any of them. Give a newer file of cases."
        )
    if left := rows.height - scores.filter(pl.col("model") != UNCORRECTED).height:
        job.warn(f"{left:,} of {rows.height:,} forecasts have no outcome in the cases, and are left out.")
    job.note_failures(job.cases.failures)
    scores = with_baseline(scores) if "reported" in rows.columns else _add_baseline(scores, job)
    if not (groups := _GROUPS[options.get("per") or "series"]):
        return Scores(job, {"scores": score_table(job, scores)})
    summary = summarise(_merge_searched_labels(scores), groups)
    remark_on_zeros(job, summary)
    return Scores(job, {"scores": job.label_rows(summary)})


def _open(forecasts: OneSource, data: Source, options: ScoreOptions) -> tuple[Job, pl.DataFrame]:
    """The cases, read by the forecasts' keys unless others are given, and the forecasts of their series."""
    table, target = read_forecast_files(forecasts), options.get("target")
    if is_hub_table(table):
        by = options.get("by") or varying_keys(table)
        inputs: Sequence[object] = list_hub_files(forecasts) or [forecasts]
        weeks = {"weeks": "mmwr"} if ends_on_saturday(table) else {}
        job = Job(data, {**weeks, **options, "by": by}, *inputs)
        return job, hub_forecasts(table, target, job.panel, job.warn)
    if target is not None:
        raise EpivaneError("`--target` is for hubverse files, and these forecasts are not one. Leave it out.")
    from_csv = not hasattr(forecasts, "columns") and not str(forecasts).lower().endswith((".parquet", ".xlsx"))
    table, keys = parse_forecasts(table, from_csv)
    nowcasts = own_name("reported", keys) in table.columns
    job = Job(data, options | {"by": options.get("by") or keys}, forecasts, lists_by_day=nowcasts)
    return job, _match_series(table, keys, job)


def _match_series(table: pl.DataFrame, keys: tuple[str, ...], job: Job) -> pl.DataFrame:
    """The forecasts of series that the cases hold, by position and period."""
    panel = job.panel
    if set(keys) != set(panel.by):
        raise EpivaneError(
            f"The forecasts name their series by {list(keys)}, but the cases by {list(panel.by)}. "
            "Give the `--by` and `--value` that made the forecasts."
        )
    place = f"position of {keys}"  # longer than any key's name
    positions = job.label_rows(pl.DataFrame({"position": range(len(panel)), place: range(len(panel))}))
    rows = table.join(positions, on=keys or None, how="inner" if keys else "cross", maintain_order="left")
    if rows.is_empty():
        raise EpivaneError("No series of the forecasts is in the cases. Check that both files spell the keys alike.")
    if left := table.height - rows.height:
        job.warn(f"{left:,} of {table.height:,} forecasts are of series that the cases lack, and are left out.")
    dates = rows["date"].to_numpy()
    periods = panel.calendar.periods(dates)
    if len(strays := dates[panel.calendar.dates(periods) != dates]):
        raise EpivaneError(
            f"The forecast for {strays[0]} matches no {panel.calendar.unit} of the cases. "
            "Read the cases with the `--weeks` and `--frequency` that made the forecasts."
        )
    own = {own_name(name, keys): name for name in ("reported", "window")}
    rows = rows.drop(*keys, "date").rename({place: "position", **own}, strict=False).with_columns(period=periods)
    return rows.with_columns(origin=pl.col("period") - pl.col("horizon")).sort("position", "model", "origin", "horizon")


def _score_nowcasts(rows: pl.DataFrame, job: Job) -> pl.DataFrame:
    """Horizon 0 is the latest period of the nowcast."""
    windows = rows["window"].unique()
    if len(windows) > 1 or not 1 <= windows[0] <= MAX_WINDOW:
        raise EpivaneError(
            f"The nowcasts' `window` must be one number from 1 to {MAX_WINDOW}. Score each window alone."
        )
    periods = rows["period"].to_numpy()[:, None] - np.arange(windows[0])
    values = [
        series.at(own).sum() / (1 if series.measure.additive else len(own))
        for series, own in zip(map(cache(job.training.outcomes), rows["position"]), periods, strict=True)
    ]
    rows = rows.with_columns(
        origin=pl.max("period"), horizon=pl.col("period") - pl.max("period"), value=pl.Series(values)
    )
    return score_beside_uncorrected(rows.drop("window"))


def _merge_searched_labels(scores: pl.DataFrame) -> pl.DataFrame:
    """A search labels each series with its own choice. Labels of one model that share no task are one entry again."""
    name = pl.col("model").str.split("(").list.first()
    rivals = pl.struct("position", "origin", "period").is_duplicated().any().over(name)
    searched = (pl.col("model").n_unique().over(name) > 1) & ~rivals
    return scores.with_columns(model=pl.when(searched).then(name).otherwise("model"))


def _add_baseline(scores: pl.DataFrame, job: Job) -> pl.DataFrame:
    horizon = max((scores["period"] - scores["origin"]).to_numpy().max(), 1)
    check_horizon(horizon, job.panel)
    members = scores.group_by("origin").agg(pl.col("position").unique().sort()).sort("origin")
    windows = [
        Window.cut(job.panel.with_series(job.panel.series[position] for position in positions), origin)
        for origin, positions in members.rows()
    ]
    with job.running() as run:
        baseline = run_backtest({BASELINE: build(BASELINE)}, job.training, windows, horizon, run).scores
    scales = baseline.select("position", "origin", "mase_scale").unique()
    scores = scores.join(scales, on=["position", "origin"], how="left", maintain_order="left")
    return with_baseline(scores, baseline)
