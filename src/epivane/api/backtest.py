from collections.abc import Mapping, Sequence
from datetime import date
from functools import partial
from typing import Unpack, cast

import polars as pl

from epivane.api.job import Job, build_models
from epivane.api.options import Frame, Options, Source, running
from epivane.api.plot import Gallery, Plan, Plotted
from epivane.core.cases import Cases, to_panel
from epivane.core.errors import EpivaneError, require_between, warn
from epivane.core.model import Model
from epivane.core.panel import Panel
from epivane.evaluation.rolling import BASELINE, MAX_ORIGINS, Trial, Window, rolling_windows, trial
from epivane.evaluation.significance import compare
from epivane.evaluation.summary import summarise, with_baseline
from epivane.pipeline.forecasting import Exclusions, check_horizon, longest_horizon
from epivane.registry.build import build
from epivane.writing.frames import with_rates

_SCORE_KEYS = ["position", "model", "origin", "period", "horizon", "value"]


class Backtest(Plotted):
    """Scores `by_series`, `overall` and `by_horizon`; Diebold-Mariano `comparisons`; and every forecast's `scores`."""

    def __init__(self, job: Job, scores: pl.DataFrame, plan: Plan) -> None:
        self._rows, self._plan = scores, plan
        scores = with_baseline(scores)
        frames = {
            "by_series": summarise(scores, ["position", "model"]),
            "overall": summarise(scores, ["model"]),
            "by_horizon": summarise(scores, ["model", "horizon"]),
            "comparisons": compare(scores, by_series=False),
            "comparisons_by_series": compare(scores, by_series=True),
        }
        frames = {name: job.labelled(frame) for name, frame in frames.items()}
        super().__init__(job, {**frames, "scores": score_table(job, scores)})

    def summary(self) -> Frame:
        """A row for each model, over all series and horizons: the table `overall`."""
        return self.overall

    def _gallery(self) -> Gallery:
        from epivane.api.galleries import backtest_gallery

        return backtest_gallery(self._job, self._rows, self._plan)


def backtest(
    data: Source,
    model: str | Sequence[str] = "auto",
    *,
    horizon: int | None = None,
    test: int | None = None,
    origins: int | None = None,
    step: int | None = None,
    as_of: str | None = None,
    transform: str | None = None,
    **options: Unpack[Options],
) -> Backtest:
    """Score models from past origins, always beside the seasonal naive.

    `test` holds out each series' last periods and forecasts them from one origin. Otherwise `origins` origins lie
    `step` periods apart. With `as_of`, the column of publication dates, each version of the data is an origin.
    """
    models = with_seasonal_naive(build_models(model, transform, options))
    if test is not None:
        if (horizon or test, origins or 1, step, as_of) != (test, 1, None, None):
            raise EpivaneError(
                "`--test N` is one origin, N periods ahead. To roll the origin, use `--horizon` and `--origins`."
            )
        horizon, origins = test, 1
    job = Job.open(data, options, as_of)
    if test is not None:
        require_between("`--test`", test, 1, longest_horizon(job.panel.calendar))
    horizon = job.horizon(horizon)
    check_horizon(horizon, job.panel)
    if as_of is None:
        windows = rolling_windows(job.panel, horizon, origins, step)
    else:
        windows = _published_windows(job, origins, step or 1)
    if job.cases.covariates:
        warn("Covariates after each origin are taken as known, so these scores assume a perfect forecast of them.")
    with running(options) as run:
        made = trial(models, job.panel, windows, horizon, job.exclusions, run)
    _report_failures(job, made, list(models))
    return Backtest(job, made.scores, Plan(models, {one.origin: one for one in windows}, horizon))


def with_seasonal_naive(models: Mapping[str, Model]) -> dict[str, Model]:
    """The baseline comes last, and is never transformed, so that `relative_wis` always means the same."""
    return {**{name: model for name, model in models.items() if name != BASELINE}, BASELINE: build(BASELINE)}


def score_table(job: Job, scores: pl.DataFrame) -> pl.DataFrame:
    rows = scores.select(*_SCORE_KEYS, pl.exclude(*_SCORE_KEYS, "naive_error"))
    return with_rates(job.labelled(rows), job.cases, ["value", "mean"])


def _published_windows(job: Job, origins: int | None, step: int) -> list[Window]:
    """A window for each period that was once the latest, showing the last version in which it was."""
    require_between("`--origins`", 1 if origins is None else origins, 1, MAX_ORIGINS)
    require_between("`--step`", step, 1, MAX_ORIGINS)
    versions = (
        cast(pl.DataFrame, job.cases.versions)
        .drop_nulls("value")
        .group_by("as_of")
        .agg(pl.max("date"))
        .sort("as_of")
        .with_columns(pl.col("date").cum_max())
        .unique("date", keep="last", maintain_order=True)
        .head(-1)  # nothing follows the latest
    )
    if versions.is_empty():
        raise EpivaneError(
            "`--as-of` needs at least two versions that end in different periods, to score one on the other."
        )
    return [
        Window(int(job.panel.calendar.periods(last)), partial(_published, job.cases, as_of))
        for as_of, last in reversed(versions.rows()[::-step][:origins])
    ]


def _published(cases: Cases, as_of: date) -> Panel:
    return to_panel(cases.known_on(as_of))


def _report_failures(job: Job, made: Trial, models: Sequence[str]) -> None:
    """A series fails if a model that was asked for has no score on it. Missing some origins is only a warning."""
    scored = set(made.scores.select("position", "model").unique().rows())
    failures: dict[int, str] = {}
    hidden = "" if job.exclusions == Exclusions() else ", or `--ignore` and `--incomplete` hide all those held out"
    for position, series in enumerate(job.panel):
        for model in models[:-1] or models:
            if (position, model) not in scored:
                otherwise = f"it has too few values to hold any out{hidden}." if len(series) else "it has no values."
                cause = made.failures.get((position, model))
                failures.setdefault(position, f"{model}: {cause}" if cause else otherwise)
    asked_for_some = any(model in models[:-1] for _, model in scored)
    job.report_failures(failures, "backtest", others_succeeded=asked_for_some)
    for model in models:
        partly = [
            (at, why) for (at, name), why in sorted(made.failures.items()) if name == model and at not in failures
        ]
        if partly:
            warn(f"{model} has no forecast from some origins for:{job.causes(partly)}")
