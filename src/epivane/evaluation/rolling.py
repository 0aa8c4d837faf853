"""Models' forecasts from past origins, each with its outcome and its scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from epivane.core.arrays import Floats
from epivane.core.errors import EpivaneError
from epivane.core.model import Model
from epivane.core.run import Run
from epivane.evaluation.origins import Window
from epivane.evaluation.scores import mase_scale, with_scores
from epivane.pipeline.forecasting import FittedModel
from epivane.pipeline.training import MAX_ROWS, Exclusions, TrainingSet

BASELINE, UNCORRECTED = "seasonal-naive", "uncorrected"  # what forecasts and nowcasts are held against
TASK = ["position", "origin", "period"]  # the columns on which two models' forecasts are paired
Fits = dict[tuple[str, int], FittedModel]  # by model and origin


@dataclass(frozen=True, eq=False)
class BacktestScores:
    # `position` in the panel, `model`, `origin`, `period`, `horizon`, `value`, `mean`, the quantiles and the scores.
    scores: pl.DataFrame
    # (position, model) to the last cause, for those that failed from at least one origin.
    failures: Mapping[tuple[int, str], str]
    notes: Sequence[str]  # the models' own, from the latest origin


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
        inner = run.quiet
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
