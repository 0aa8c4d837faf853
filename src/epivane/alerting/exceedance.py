"""Each series' seasonal thresholds, and the forecast chance of passing those or any others."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from epivane.alerting.mem import seasonal_thresholds
from epivane.core.arrays import Floats
from epivane.core.errors import EpivaneError
from epivane.core.panel import Series
from epivane.core.run import Run
from epivane.pipeline.forecasting import PanelForecast, TrainingSet
from epivane.pipeline.paths import sample_paths

SEASONAL = ("onset", "medium", "high", "very_high", "end")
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


def level_rows(training: TrainingSet, run: Run, season_start: int | None = None) -> pl.DataFrame:
    """A row a series: its thresholds, and the intensity of its last complete value; or a reason."""
    rows = run.map(partial(_level_row, season_start), training.history.series, "Finding thresholds")
    found = dict(zip(training.positions.tolist(), rows, strict=True))
    found |= {position: {"reason": cause} for position, cause in training.left_out.items()}
    return pl.DataFrame([{"position": position, **found[position]} for position in sorted(found)], _LEVELS_SCHEMA)


def _level_row(season_start: int | None, series: Series) -> dict[str, object]:
    value = float(series.values[-1])
    latest: dict[str, object] = {"period": series.last, "value": value}
    try:
        found = seasonal_thresholds(series, season_start)
    except EpivaneError as error:
        return {**latest, "reason": error.text}
    return {
        **latest,
        **{name: getattr(found, name) for name in SEASONAL},
        "intensity": found.intensity(value),
        "season_start": found.season_start,
        "seasons": list(found.years),
    }


def chance_rows(outlook: PanelForecast, levels: pl.DataFrame, given: Sequence[float], run: Run) -> pl.DataFrame:
    """A row a series, threshold and horizon, for the seasonal thresholds in `levels` and then those `given`.

    `probability` is that of a value above the threshold in that period, and `cumulative` in any period up to it.
    """
    names = [*SEASONAL, *["given"] * len(given)]
    thresholds = np.hstack([levels.select(SEASONAL).to_numpy(), np.tile(given, (len(levels), 1))])
    panel = outlook.training.panel
    tasks = {
        position: (series, ahead.quantiles, thresholds[position])
        for position, series in enumerate(panel)
        if (ahead := outlook.ahead(position))
    }
    chances = np.reshape(
        run.map(partial(_chances, run.serial), list(tasks.values()), "Finding chances"),
        (len(tasks), len(names), outlook.horizon, 2),
    )
    index, which, step = np.indices(chances.shape[:3]).reshape(3, -1)
    positions = np.array(list(tasks), dtype=np.int64)[index]
    columns = {
        "position": positions,
        "name": pl.Series(names).gather(which),
        "threshold": thresholds[positions, which],
        "period": panel.lasts[positions] + step + 1,
        "horizon": step + 1,
        "probability": chances[..., 0].ravel(),
        "cumulative": chances[..., 1].ravel(),
    }
    return pl.DataFrame(columns).filter(pl.col("threshold").is_not_nan())


def _chances(run: Run, task: tuple[Series, Floats, Floats]) -> Floats:
    """[threshold, horizon, 2]: in the period, and by the period."""
    series, quantiles, thresholds = task
    paths = sample_paths(series, quantiles, _PATHS, run.rng()).T
    above = (np.rint(paths) if series.holds_counts else paths) > thresholds[:, None, None]
    return np.stack([above.mean(axis=2), np.logical_or.accumulate(above, axis=1).mean(axis=2)], axis=-1)
