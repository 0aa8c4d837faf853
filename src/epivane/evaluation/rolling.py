"""Past origins, and models' scored forecasts from them."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial
from typing import cast

import numpy as np
import polars as pl

from epivane.core.arrays import Floats
from epivane.core.calendar import Calendar
from epivane.core.cases import Cases
from epivane.core.errors import EpivaneError, require_between
from epivane.core.frequency import DAILY, MONTHLY, QUARTERLY, WEEKLY, YEARLY, ByFrequency
from epivane.core.model import Model
from epivane.core.panel import Panel
from epivane.core.run import Run
from epivane.evaluation.scores import mase_scale, with_scores
from epivane.pipeline.forecasting import FittedModel
from epivane.pipeline.training import MAX_ROWS, Exclusions, TrainingSet

BASELINE, UNCORRECTED = "seasonal-naive", "uncorrected"  # what forecasts and nowcasts are held against
MAX_ORIGINS = 1000
# How many origins, and how far apart. Steps of five months meet a different month each time; thirteen steps of four
# weeks go round the year, and steps of eight days go round the week.
USUAL_ORIGINS = ByFrequency(
    "A backtest", {DAILY: (13, 8), WEEKLY: (13, 4), MONTHLY: (8, 5), QUARTERLY: (8, 3), YEARLY: (8, 1)}
)
TASK = ["position", "origin", "period"]  # the columns on which two models' forecasts are paired
Fits = dict[tuple[str, int], FittedModel]  # by model and origin


@dataclass(frozen=True)
class Window:
    origin: int
    prepare: Callable[[Exclusions], TrainingSet]  # made when needed, since all windows together can be large

    @classmethod
    def cut(cls, panel: Panel, origin: int) -> "Window":
        return cls(origin, partial(_prepare_until, panel, origin))


def _prepare_until(panel: Panel, origin: int, exclusions: Exclusions) -> TrainingSet:
    known = panel.until(origin)
    if not exclusions.covariates_known:
        known = known.with_series(one.with_covariates_until(origin) for one in known)
    return TrainingSet.of(known, exclusions)


def _prepare_on(cases: Cases, day: date, exclusions: Exclusions) -> TrainingSet:
    return TrainingSet.prepare(cases.known_on(day, exclusions.covariates_known), exclusions)


@dataclass(frozen=True, eq=False)
class BacktestScores:
    # `position` in the panel, `model`, `origin`, `period`, `horizon`, `value`, `mean`, the quantiles and the scores.
    scores: pl.DataFrame
    # (position, model) to the last cause, for those that failed from at least one origin.
    failures: Mapping[tuple[int, str], str]
    notes: Sequence[str]  # the models' own, from the latest origin


def rolling_windows(panel: Panel, horizon: int, origins: int | None = None, step: int | None = None) -> list[Window]:
    """Origins `step` apart, the latest `horizon` before a series' end. Series that share an origin go together."""
    usual_origins, usual_step = USUAL_ORIGINS[panel.calendar.frequency]
    # Left to choose, keep half of a typical series, and enough for the seasonal naive, for the first origin.
    length = int(np.median([len(one) for one in panel if len(one)] or [0]))
    room = max(length - horizon - max(length // 2, panel.calendar.cycle + 2), 0)
    if step is None:
        step = int(np.clip(room // max((origins or usual_origins) - 1, 1), 1, usual_step))
    require_between("`--step`", step, 1, MAX_ORIGINS)
    if origins is None:
        origins = min(usual_origins, room // step + 1)
    require_between("`--origins`", origins, 1, MAX_ORIGINS)

    members = defaultdict(list)
    for series in panel:
        for origin in range(series.last - horizon, series.start - 1, -step)[:origins]:
            members[origin].append(series)
    return [Window.cut(panel.with_series(members[origin]), origin) for origin in sorted(members)]


def past_windows(
    cases: Cases, latest: TrainingSet, horizon: int, origins: int | None = None, step: int | None = None, reach: int = 1
) -> list[Window]:
    """Where there are versions or report dates, each window shows the data as it was known then.

    A version is an origin if at least `reach` periods after it have a final value.
    """
    if cases.today is None:
        return rolling_windows(latest.panel, horizon, origins, step)
    if not cases.continuous:
        for option, given in (("`--origins`", origins), ("`--step`", step)):
            require_between(option, 1 if given is None else given, 1, MAX_ORIGINS)
        scorable = [release for release in _last_releases(cases).items() if release[0] + reach <= latest.complete_until]
        days = dict(scorable[:: -(step or 1)][:origins])
    else:
        windows = rolling_windows(latest.panel.until(latest.complete_until), horizon, origins, step)
        days = {one.origin: _same_day_after(one.origin, cases.today, cases.calendar) for one in windows}
    return [Window(origin, partial(_prepare_on, cases, day)) for origin, day in sorted(days.items())]


def _same_day_after(origin: int, today: date, calendar: Calendar) -> date:
    """As far past the origin's end as today is past the last period's, so that as much of it has been reported."""
    end, following, latest = calendar.last_days([origin, origin + 1, calendar.last_ended(today)]).tolist()
    return min(end + (today - latest), following - timedelta(1))


def _last_releases(cases: Cases) -> dict[int, date]:
    """For each period that was once the latest, the last version in which it was."""
    releases = (
        cast(pl.DataFrame, cases.versions).drop_nulls("value").group_by("as_of").agg(pl.max("date")).sort("as_of")
    )
    reached = cases.calendar.periods(releases["date"].cum_max().to_numpy()).tolist()
    return {
        min(period, cases.calendar.last_ended(day)): day for period, day in zip(reached, releases["as_of"], strict=True)
    }


def run_backtest(
    models: Mapping[str, Model],
    latest: TrainingSet,
    windows: Sequence[Window],
    horizon: int,
    run: Run,
    kept: Fits | None = None,
) -> BacktestScores:
    """Each model's forecasts from each window, scored wherever `latest` has a complete, believed value.

    Each window is checked afresh, so that no later value decides what is set aside in it. The fits go in `kept`.
    """
    truth = latest.panel
    if not windows:
        raise EpivaneError(
            f"No series is longer than the {horizon} {truth.calendar.unit}s held out. Shorten `--test` or `--horizon`."
        )
    if (most := len(models) * min(len(windows), max(map(len, truth))) * horizon * len(truth)) > 5 * MAX_ROWS:
        raise EpivaneError(
            f"This backtest would score up to {most:,} forecasts. Use fewer `--origins`, models or series."
        )
    forecast_from = partial(_forecasts, models, horizon, latest.exclusions, kept)
    if len(windows) >= len(truth) and run.client is None:
        made = run.map(partial(forecast_from, run.serial), windows, "Backtesting")
    else:
        inner = replace(run, progress=run.serial.progress)
        made = replace(run, jobs=1, client=None).map(partial(forecast_from, inner), windows, "Backtesting")

    position_of = {series.key: position for position, series in enumerate(truth)}
    frames, failures = [], dict[tuple[int, str], str]()
    for window, (keys, rows, failed, _) in zip(windows, made, strict=True):
        positions = np.array([position_of[key] for key in keys], dtype=np.int64)
        frames.append(
            rows.with_columns(position=positions[rows["position"].to_numpy()], origin=pl.lit(window.origin, pl.Int64))
        )
        failures |= {(int(positions[index]), model): cause for (index, model), cause in failed.items()}
    rows = pl.concat(frames).sort("position", pl.col("model").cast(pl.Enum(list(models))), "origin", "horizon")
    return BacktestScores(score_rows(rows, latest), failures, made[-1][-1])


def score_rows(rows: pl.DataFrame, truth: TrainingSet) -> pl.DataFrame:
    """The forecast rows whose outcome is known, with that `value` and their scores."""
    values = values_at(truth, rows["position"].to_numpy(), rows["period"].to_numpy())
    return with_scores(rows.with_columns(value=values).filter(~np.isnan(values)))


def values_at(truth: TrainingSet, positions: np.ndarray, periods: np.ndarray) -> Floats:
    outcomes = list(map(truth.outcomes, range(len(truth.panel))))
    starts, lengths = np.array([(one.start, len(one)) for one in outcomes], dtype=np.int64).T
    values = np.concatenate([*(one.values for one in outcomes), [np.nan]])
    steps = periods - starts[positions]
    inside = (steps >= 0) & (steps < lengths[positions])
    return values[np.where(inside, (np.cumsum(lengths) - lengths)[positions] + steps, -1)]


def _forecasts(
    models: Mapping[str, Model], horizon: int, exclusions: Exclusions, kept: Fits | None, run: Run, window: Window
) -> tuple[list[tuple[str, ...]], pl.DataFrame, dict[tuple[int, str], str], list[str]]:
    training = window.prepare(exclusions)
    known = training.panel
    scales = np.full(len(known), np.nan)
    scales[training.positions] = [mase_scale(one) for one in training.history]
    frames, failures, notes = [], dict[tuple[int, str], str](), list[str]()
    for name, model in models.items():
        fitted = FittedModel.of(training, model, horizon, run)
        if kept is not None:
            kept[name, window.origin] = fitted
        made = fitted.forecast(horizon, run)
        frames.append(made.rows().filter(pl.col("horizon") >= 1).with_columns(model=pl.lit(name)))
        failures |= {(position, name): cause for position, cause in made.failures.items()}
        notes += made.forecast.notes
    rows = pl.concat(frames)
    scale = pl.Series(scales[rows["position"].to_numpy()], nan_to_null=True)
    return [one.key for one in known], rows.with_columns(mase_scale=scale), failures, notes
