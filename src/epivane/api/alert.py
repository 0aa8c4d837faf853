from functools import partial
from typing import Unpack

import polars as pl

from epivane.alerting.alerts import Method, alert_rows
from epivane.alerting.auto import auto_limits
from epivane.alerting.exceedance import SEASONAL, chance_rows, check_thresholds, level_rows
from epivane.alerting.farrington import MAX_YEARS, YEARS, farrington_limits
from epivane.alerting.forecast_limits import forecast_limits
from epivane.alerting.seasons import SeasonSpan
from epivane.alerting.verdicts import ALPHA, Limits
from epivane.api.command import command, table_command
from epivane.api.job import Job
from epivane.api.results import Result
from epivane.core.arrays import Ints
from epivane.core.errors import EpivaneError, in_command_line_words, require_between
from epivane.core.model import Model
from epivane.core.panel import Panel
from epivane.core.run import Run
from epivane.options.commands import AlertOptions, ThresholdsOptions
from epivane.options.shared import ModelChoice, Source

_ALPHAS = (0.0001, 0.2)


class Alerts(Result):
    def _show(self) -> None:
        from epivane.terminal.views import show_alerts

        show_alerts(self._frames["alerts"], self.by)


class Thresholds(Result):
    """The `chances` of passing each threshold at each horizon, and each series' seasonal `levels`."""

    def _show(self) -> None:
        from epivane.terminal.views import show_thresholds

        show_thresholds(self._frames, self.by)
        self._remark("Each period's chances: `--table chances`. The end threshold and the seasons: `--table levels`.")


@table_command
def alert(data: Source, **options: Unpack[AlertOptions]) -> Result:
    """Flag the last periods that have more cases than expected.

    Returns
    -------
    DataFrame
        A row for each series and period, with its `value`, `expected`, `threshold`, `alert` and `excess`. Where a
        period cannot be judged, `alert` is null and `reason` says why.

    Examples
    --------
    >>> epivane.alert("example:campyDE", value="cases", until="2011-05-30", last=2)["alert"].to_list()
    [False, True]
    """
    job = Job(data, options)
    method = _choose_method(job)
    empty = [position for position, series in enumerate(job.panel) if not len(series)]
    job.report_failures(dict.fromkeys(empty, "it has no values."), "check")
    with job.running() as run:
        rows = alert_rows(job.training, run, options.get("last"), method)
    rows = rows.filter(~pl.col("position").is_in(empty))
    if len(unjudged := rows.filter(pl.col("threshold").is_null())):
        causes = unjudged.unique("position", keep="last", maintain_order=True)["position", "reason"].rows()
        job.warn(f"{len(unjudged):,} of {len(rows):,} periods have no threshold:{job.list_causes(causes)}")
    counts: list[str] = [
        name for name in ("value", "expected", "threshold", "nowcast", "excess") if name in rows.columns
    ]
    return Alerts(job, {"alerts": _for_users(job, rows, counts)})


def _choose_method(job: Job) -> Method:
    options = job.options
    name, alpha = options.get("method", "auto"), options.get("alpha", ALPHA)
    require_between("`--alpha`", alpha, *_ALPHAS)
    if name != "forecast" and any(map(options.get, ("model", "transform", "covariate"))):
        raise EpivaneError("`--model`, `--transform` and `--covariate` are for forecasts. Add `--method forecast`.")
    if name != "farrington" and "baseline_years" in options:
        raise EpivaneError("`--baseline-years` is for Farrington's method. Add `--method farrington`.")
    if name == "farrington":
        years = options.get("baseline_years", YEARS)
        require_between("`--baseline-years`", years, 2, MAX_YEARS)
        return partial(farrington_limits, alpha=alpha, years=years, ignored=job.exclusions.ignored)
    if name == "forecast":
        return partial(_forecast_and_note, job, job.model(options.get("model", "auto")), alpha)
    return partial(auto_limits, alpha=alpha)


def _forecast_and_note(job: Job, model: Model, alpha: float, history: Panel, periods: Ints, run: Run) -> Limits:
    limits = forecast_limits(history, periods, run, model, alpha)
    job.warn(*limits.notes)
    return limits


@command
def thresholds(data: Source, model: ModelChoice = "auto", **options: Unpack[ThresholdsOptions]) -> Thresholds:
    """Set seasonal thresholds by the Moving Epidemic Method, and forecast the chance of passing them.

    Returns
    -------
    Thresholds
        The tables `chances` and `levels`.

    Examples
    --------
    >>> found = epivane.thresholds("example:campyDE", value="cases", threshold=1000, horizon=2)
    >>> found.chances.filter(name="given").height
    2
    """
    job = Job(data, options)
    given, chosen = check_thresholds(options.get("threshold")), job.model(model)
    span = SeasonSpan.parse(options.get("season_start"), options.get("season_weeks"), job.cases.calendar)
    with job.running() as run:
        levels = level_rows(job.training, run, span)
        lacking = dict(levels.drop_nulls("reason").select("position", "reason").rows())
        if not given:
            causes = {position: f"{reason}. Give a `--threshold`." for position, reason in lacking.items()}
            job.report_failures(causes | dict(job.training.left_out), "set thresholds for")
        elif lacking:
            job.warn(f"No seasonal thresholds for:{job.list_causes(lacking.items())}")
        made = job.forecast(job.fit(chosen, job.horizon), job.horizon, excused=() if given else lacking)
        chances = chance_rows(job.sampler(made), levels, given, run)
    chances, levels = job.label_rows(chances, ["threshold"]), _for_users(job, levels, [*SEASONAL, "value"])
    return Thresholds(job, {"chances": chances, "levels": levels})


def _for_users(job: Job, rows: pl.DataFrame, counts: list[str]) -> pl.DataFrame:
    """A table is the same from Python and from the command line, so its reasons have one spelling."""
    spelling = {text: in_command_line_words(text) for text in rows["reason"].drop_nulls().unique()}
    return job.label_rows(rows.with_columns(pl.col("reason").replace(spelling)), counts)
