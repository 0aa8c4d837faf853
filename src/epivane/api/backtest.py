from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Unpack

import polars as pl

from epivane.api.backtest_fits import BacktestFits
from epivane.api.command import command
from epivane.api.job import Job
from epivane.api.nowcast import nowcast_job, open_for_nowcast
from epivane.api.results import Frame, LazyTables, ResultGallery, ResultWithFigures
from epivane.core.errors import EpivaneError, require_between
from epivane.core.model import Model
from epivane.core.notes import Note
from epivane.evaluation.nowcasts import backtest_nowcasts, choose_days
from epivane.evaluation.origins import past_windows
from epivane.evaluation.rolling import BASELINE, BacktestScores, Fits, run_backtest
from epivane.evaluation.significance import compare
from epivane.evaluation.summary import summarise, with_baseline
from epivane.options.commands import BacktestOptions
from epivane.options.shared import ModelChoices, Source
from epivane.pipeline.training import check_horizon, longest_horizon
from epivane.registry.build import build
from epivane.writing.frames import records_by_series

_SCORE_KEYS = ["position", "model", "origin", "period", "horizon", "value"]


class Backtest(ResultWithFigures):
    """Scores `by_series`, `overall` and `by_horizon`; Diebold-Mariano `comparisons`; and every forecast's `scores`.

    With `test=`, also a paper's tables: `errors`, `forecasts`, `projection`, `ljung_box`, `arch` and more.
    """

    def __init__(self, fits: BacktestFits) -> None:
        self._fits, job, scores = fits, fits.job, with_baseline(fits.scores)
        frames = {
            "by_series": summarise(scores, ["position", "model"]),
            "overall": summarise(scores, ["model"]),
            "by_horizon": summarise(scores, ["model", "horizon"]),
            "comparisons": compare(scores, by_series=False),
            "comparisons_by_series": compare(scores, by_series=True),
        }
        remark_on_zeros(job, frames["overall"])
        frames = {name: job.label_rows(frame) for name, frame in frames.items()}
        later = fits.list_tables() if "test" in job.options else {}
        if "projection" in later:
            _ = fits.projection  # it was asked for, so its notes must not wait
        super().__init__(job, LazyTables({**frames, "scores": score_table(job, scores)}, later))

    def summary(self) -> Frame:
        """A row for each model, over all series and horizons: the table `overall`."""
        return self.overall

    def _records(self) -> list[dict[str, Any]]:
        tables = {"scores": self._frames["by_series"], "comparisons": self._frames["comparisons_by_series"]}
        asked = {"projection": self._frames["projection"]} if "projection" in self._frames else {}
        return records_by_series(tables | asked, self.by)

    def _show(self) -> None:
        from epivane.terminal.views import show_backtest

        show_backtest(self._frames, self.by)
        if (tests := self._frames["comparisons"]).height and tests["p_value"].is_null().all():
            remedy = "`--origins` in place of `--test`" if "test" in self._job.options else "more `--origins`"
            self._remark(f"There are too few origins to test whether the models really differ. Use {remedy}.")
        self._offer(self._frames, "backtest.xlsx")

    def _make_gallery(self) -> ResultGallery:
        from epivane.figures.galleries import backtest_gallery

        job, fits, later = self._job, self._fits, LazyTables({}, self._fits.list_drawn())
        believed, outcomes = job.training.checked.believed, job.training.outcomes
        # A period that is reported in part would look like a fall.
        complete = believed.with_series(one.until(outcomes(position).last) for position, one in enumerate(believed))
        return backtest_gallery(job.cases, complete, fits.scores, list(fits.models), later)


@command
def backtest(data: Source, model: ModelChoices = "auto", **options: Unpack[BacktestOptions]) -> Backtest:
    """Score models from past origins, always beside the seasonal naive.

    `test=N` holds out the last N periods, and `horizon` is then that of a projection past the data.
    With versions or report dates, models see the data as it was known then. `nowcast=True` scores the nowcasts.

    Returns
    -------
    Backtest
        The scores by series, overall and by horizon. Its `summary()` has a row for each model.

    Examples
    --------
    >>> result = epivane.backtest("example:rotaBB", {"Default": "auto", "ETS": "ets"}, by="age", origins=3)
    >>> result.summary()["model"].to_list()
    ['Default', 'ETS', 'seasonal-naive']
    """
    if options.get("nowcast"):
        return _backtest_nowcasts(data, model, options)
    if "window" in options:
        raise EpivaneError("`--window` is for nowcasts. Add `--nowcast`, or leave it out.")
    test, origins, step = options.get("test"), options.get("origins"), options.get("step")
    if "residuals" in options and test is None:
        raise EpivaneError(
            "`--residuals` is for the tests of residuals that `--test N` gives. Add that, or leave it out."
        )
    job = Job(data, options)
    models = with_seasonal_naive(job.models(model))
    if test is not None:
        if origins not in (None, 1) or step is not None:
            raise EpivaneError(
                "`--test N` is one origin, N periods ahead. To roll the origin, use `--horizon` and `--origins`."
            )
        require_between("`--test`", test, 1, longest_horizon(job.panel.calendar))
    check_horizon(job.horizon, job.panel)
    horizon, kept = test or job.horizon, Fits()
    windows = past_windows(job.cases, job.training, horizon, origins if test is None else 1, step, test or 1)
    if not windows and job.cases.today and not job.cases.continuous:
        raise EpivaneError(
            "No version is old enough to be scored on final values. Add earlier versions, or later ones."
        )
    with job.running() as run:
        made = run_backtest(models, job.training, windows, horizon, run, kept if test else None)
    note_backtest(job, made, models, excused=_report_failures(job, made, list(models)))
    return Backtest(BacktestFits(job, made.scores, models, windows, kept))


def _backtest_nowcasts(data: Source, model: ModelChoices, options: BacktestOptions) -> Backtest:
    unused = options.keys() & {"horizon", "test", "transform", "covariate", "ignore", "incomplete", "residuals"}
    for name in sorted(unused if model == "auto" else {"model"}):
        raise EpivaneError(f"`--{name}` is for forecasts, and does not go with `--nowcast`. Leave it out.")
    job = open_for_nowcast(data, options)
    versions, today, latest = nowcast_job(job)
    days = choose_days(versions, latest, today, options.get("origins"), options.get("step"))
    with job.running() as run:
        scores = backtest_nowcasts(versions, job.panel, days, latest.max_delay, options.get("window") or 1, run)
    unscored = set(range(len(job.panel))) - set(scores["position"].unique())
    job.report_failures(dict.fromkeys(unscored, "none of its past nowcasts has a final value."), "backtest")
    return Backtest(BacktestFits(job, scores, {}, [], {}))


def with_seasonal_naive(models: Mapping[str, Model]) -> dict[str, Model]:
    """The baseline comes last, and is never transformed, so that `relative_wis` always means the same."""
    return {**{name: model for name, model in models.items() if name != BASELINE}, BASELINE: build(BASELINE)}


def score_table(job: Job, scores: pl.DataFrame) -> pl.DataFrame:
    return job.label_rows(scores.select(*_SCORE_KEYS, pl.exclude(*_SCORE_KEYS, "mase_scale")), ["value", "mean"])


def remark_on_zeros(job: Job, summary: pl.DataFrame) -> None:
    first = summary.filter(model=summary["model"][0])
    if zeros := first["zeros"].sum():
        periods = first["forecasts"].sum()
        job.notify(Note(f"mape and rmspe leave out {zeros:,} of {periods:,} periods, which had no cases.", "remark"))


def _report_failures(job: Job, made: BacktestScores, models: Sequence[str]) -> Collection[int]:
    """A series fails if a model that was asked for has no score on it. Gives the positions of those that do."""
    scored = set(made.scores.select("position", "model").unique().rows())
    failures: dict[int, str] = {}
    hides = job.exclusions.ignored or job.exclusions.incomplete
    hidden = ", or `--ignore` and `--incomplete` hide all those held out" if hides else ""
    for position, series in enumerate(job.panel):
        for model in models[:-1] or models:
            if (position, model) not in scored:
                otherwise = f"it has too few values to hold any out{hidden}." if len(series) else "it has no values."
                cause = made.failures.get((position, model))
                failures.setdefault(position, f"{model}: {cause}" if cause else otherwise)
    asked_for_some = any(model in models[:-1] for _, model in scored)
    job.report_failures(failures, "backtest", others_succeeded=asked_for_some)
    return failures


def note_backtest(job: Job, made: BacktestScores, models: Iterable[str], excused: Collection[int]) -> None:
    """The models' notes, and the series that they missed from some origins."""
    job.warn(*made.notes)
    for model in models:
        if partly := [(at, why) for (at, name), why in made.failures.items() if name == model and at not in excused]:
            job.warn(f"{model} has no forecast from some origins for:{job.list_causes(partly)}")
