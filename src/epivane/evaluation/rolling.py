"""Past origins, and models' scored forecasts from them."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from epivane.core.arrays import Floats
from epivane.core.errors import EpivaneError, require_between
from epivane.core.model import Model
from epivane.core.panel import Panel
from epivane.core.run import Run
from epivane.evaluation.scores import naive_error, with_scores
from epivane.pipeline.forecasting import MAX_ROWS, Exclusions, TrainingSet

BASELINE = "seasonal-naive"
MAX_ORIGINS = 1000
TASK = ["position", "origin", "period"]  # the columns on which two models' forecasts are paired


@dataclass(frozen=True)
class Window:
    origin: int
    known: Callable[[], Panel]  # made when needed, since all windows together can be large

    @classmethod
    def cut(cls, panel: Panel, origin: int) -> "Window":
        return cls(origin, partial(panel.until, origin))


@dataclass(frozen=True, eq=False)
class Trial:
    # `position` in the panel, `model`, `origin`, `period`, `horizon`, `value`, `mean`, the quantiles and the scores.
    scores: pl.DataFrame
    # (position, model) to the last cause, for those that failed from at least one origin.
    failures: Mapping[tuple[int, str], str]


def rolling_windows(panel: Panel, horizon: int, origins: int | None = None, step: int | None = None) -> list[Window]:
    """Origins `step` apart, the latest `horizon` before a series' end. Series that share an origin go together."""
    # Steps of five months meet a different month each time; thirteen of four weeks go round the year.
    usual_origins, usual_step = (8, 5) if panel.calendar.monthly else (13, 4)
    # Left to choose, keep half of a typical series, and enough for the seasonal naive, for the first origin.
    length = int(np.median([len(one) for one in panel if len(one)] or [0]))
    room = max(length - horizon - max(length // 2, panel.calendar.season + 2), 0)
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


def trial(
    models: Mapping[str, Model], truth: Panel, windows: Sequence[Window], horizon: int, exclusions: Exclusions, run: Run
) -> Trial:
    """Each model's forecasts from each window, scored wherever `truth` has a complete, representative value."""
    if not windows:
        raise EpivaneError(
            f"No series is longer than the {horizon} {truth.calendar.unit}s held out. Shorten `--test` or `--horizon`."
        )
    if (most := len(models) * min(len(windows), max(map(len, truth))) * horizon * len(truth)) > 5 * MAX_ROWS:
        raise EpivaneError(
            f"This backtest would score up to {most:,} forecasts. Use fewer `--origins`, models or series."
        )
    forecast_from = partial(_forecasts, models, horizon, exclusions)
    if len(windows) >= len(truth) and run.client is None:
        made = run.map(partial(forecast_from, run.serial), windows, "Backtesting")
    else:
        inner = replace(run, progress=run.serial.progress)
        made = replace(run, jobs=1, client=None).map(partial(forecast_from, inner), windows, "Backtesting")

    position_of = {series.key: position for position, series in enumerate(truth)}
    frames, failures = [], dict[tuple[int, str], str]()
    for window, (keys, rows, failed) in zip(windows, made, strict=True):
        positions = np.array([position_of[key] for key in keys], dtype=np.int64)
        frames.append(
            rows.with_columns(position=positions[rows["position"].to_numpy()], origin=pl.lit(window.origin, pl.Int64))
        )
        failures |= {(int(positions[index]), model): cause for (index, model), cause in failed.items()}
    rows = pl.concat(frames).sort("position", pl.col("model").cast(pl.Enum(list(models))), "origin", "horizon")
    return Trial(scored(rows, TrainingSet.of(truth, exclusions)), failures)


def scored(rows: pl.DataFrame, truth: TrainingSet) -> pl.DataFrame:
    """The forecast rows whose outcome is known, with that `value` and their scores."""
    values = _values_at(truth, rows["position"].to_numpy(), rows["period"].to_numpy())
    return with_scores(rows.with_columns(value=values).filter(~np.isnan(values)))


def _values_at(truth: TrainingSet, positions: np.ndarray, periods: np.ndarray) -> Floats:
    starts, lengths = np.zeros((2, len(truth.panel)), dtype=np.int64)
    starts[truth.positions] = [one.start for one in truth.history]
    lengths[truth.positions] = [len(one) for one in truth.history]
    values = np.concatenate([*(one.values for one in truth.history), [np.nan]])
    steps = periods - starts[positions]
    inside = (steps >= 0) & (steps < lengths[positions])
    return values[np.where(inside, (np.cumsum(lengths) - lengths)[positions] + steps, -1)]


def _forecasts(
    models: Mapping[str, Model], horizon: int, exclusions: Exclusions, run: Run, window: Window
) -> tuple[list[tuple[str, ...]], pl.DataFrame, dict[tuple[int, str], str]]:
    known = window.known()
    training = TrainingSet.of(known, exclusions)
    yardsticks = np.full(len(known), np.nan)
    yardsticks[training.positions] = [naive_error(one) for one in training.history]
    frames, failures = [], dict[tuple[int, str], str]()
    for name, model in models.items():
        outlook = training.fit(model, horizon, run).outlook(horizon, run)
        frames.append(outlook.rows().filter(pl.col("horizon") >= 1).with_columns(model=pl.lit(name)))
        failures |= {(position, name): cause for position, cause in outlook.failures.items()}
    rows = pl.concat(frames)
    yardstick = pl.Series(yardsticks[rows["position"].to_numpy()], nan_to_null=True)
    return [one.key for one in known], rows.with_columns(naive_error=yardstick), failures
