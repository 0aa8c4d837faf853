"""Each series' seasonal thresholds, and the forecast chance of passing those or any others."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from epivane.alerting.mem import seasonal_thresholds
from epivane.alerting.seasons import SeasonSpan
from epivane.core.arrays import Floats
from epivane.core.errors import EpivaneError, list_briefly
from epivane.core.panel import Series
from epivane.core.run import Run
from epivane.pipeline.paths import Sampler
from epivane.pipeline.training import TrainingSet

SEASONAL = ("onset", "medium", "high", "very_high", "end")
MAX_THRESHOLDS = 20
_PATHS = 4_000  # a chance then has a standard error of at most 0.008

_LEVELS_SCHEMA: dict[str, Any] = {
    "position": pl.Int64,
    **dict.fromkeys(SEASONAL, pl.Float64),
    "period": pl.Int64,
    "value": pl.Float64,
    "intensity": pl.String,
    "season_start": pl.Int64,
    "seasons": pl.List(pl.Int64),
    "reason": pl.String,
}


def check_thresholds(given: float | Sequence[float] | None) -> list[float]:
    """The user's own thresholds, in order and each once."""
    values = np.unique(np.asarray([] if given is None else given, dtype=np.float64)).tolist()
    if len(values) > MAX_THRESHOLDS or not all(0 <= value < np.inf for value in values):
        shown = list_briefly([f"{value:g}" for value in values])
        raise EpivaneError(f"`--threshold` takes up to {MAX_THRESHOLDS} numbers of at least 0, not {shown}.")
    return values


def level_rows(training: TrainingSet, run: Run, span: SeasonSpan | None = None) -> pl.DataFrame:
    """A row a series: its thresholds, and the intensity of its latest value; or a reason."""
    latest = [
        (series, *_find_latest(training, at, series))
        for at, series in zip(training.positions, training.history, strict=True)
    ]
    rows = run.map(partial(_level_row, span or SeasonSpan()), latest, "Finding thresholds")
    found = dict(zip(training.positions.tolist(), rows, strict=True))
    found |= {position: {"reason": cause} for position, cause in training.left_out.items()}
    table = pl.DataFrame([{"position": position, **found[position]} for position in sorted(found)], _LEVELS_SCHEMA)
    if not training.nowcast:
        return table
    ranges = training.nowcast.to_frame().select(
        "position", "period", "reported", value_low="q0.025", value_high="q0.975"
    )
    return table.join(ranges, ["position", "period"], "left", maintain_order="left")


def _find_latest(training: TrainingSet, position: int, history: Series) -> tuple[int, float]:
    """The last value that models see, unless an incomplete one after it is already higher."""
    periods = np.append(
        history.last, np.arange(training.complete_until, training.end)[: training.exclusions.incomplete] + 1
    )
    values = np.append(history.values[-1], training.panel.series[position].at(periods[1:]))
    return int(periods[np.nanargmax(values)]), float(np.nanmax(values))


def _level_row(span: SeasonSpan, subject: tuple[Series, int, float]) -> dict[str, object]:
    series, period, value = subject
    latest: dict[str, object] = {"period": period, "value": value}
    try:
        found = seasonal_thresholds(series, span)
    except EpivaneError as error:
        return {**latest, "reason": error.text}
    return {
        **latest,
        **{name: getattr(found, name) for name in SEASONAL},
        "intensity": found.intensity(value),
        "season_start": found.season_start,
        "seasons": list(found.years),
    }


def chance_rows(sampler: Sampler, levels: pl.DataFrame, given: Sequence[float], run: Run) -> pl.DataFrame:
    """A row a series, threshold and horizon, for the seasonal thresholds in `levels` and then those `given`.

    `probability` is that of a value above the threshold in that period, and `cumulative` in any period up to it.
    """
    names = [*SEASONAL, *["given"] * len(given)]
    thresholds = np.hstack([levels.select(SEASONAL).to_numpy(), np.tile(given, (len(levels), 1))])
    made = sampler.forecast
    # On this machine, since each task would carry the whole forecast to a cluster.
    each = replace(run, client=None).map(partial(_chances, sampler, thresholds), made.positions, "Finding chances")
    chances = np.reshape(each, (len(each), len(names), made.horizon, 2))
    index, which, step = np.indices(chances.shape[:3]).reshape(3, -1)
    positions = np.array(made.positions, dtype=np.int64)[index]
    columns = {
        "position": positions,
        "name": pl.Series(names).gather(which),
        "threshold": thresholds[positions, which],
        "period": made.training.panel.lasts[positions] + step + 1,
        "horizon": step + 1,
        "probability": chances[..., 0].ravel(),
        "cumulative": chances[..., 1].ravel(),
    }
    return pl.DataFrame(columns).filter(pl.col("threshold").is_not_nan())


def _chances(sampler: Sampler, thresholds: Floats, position: int) -> Floats:
    series, paths = sampler.forecast.training.panel.series[position], sampler.draw_alone(position, _PATHS)
    return chances_of_passing(np.rint(paths) if series.holds_counts else paths, thresholds[position])


def chances_of_passing(paths: Floats, thresholds: Floats) -> Floats:
    """[threshold, horizon, 2]: in the period, and by the period."""
    above = thresholds[:, None, None] < paths.T
    return np.stack([above.mean(axis=2), np.logical_or.accumulate(above, axis=1).mean(axis=2)], axis=-1)
