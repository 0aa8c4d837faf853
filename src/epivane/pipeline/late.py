"""What periods that are still being reported do to a forecast."""

from dataclasses import replace

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.forecast import Forecast
from epivane.core.measure import Measure
from epivane.core.quantiles import LEVELS, MEDIAN, at_scores, level_of, score_of
from epivane.nowcasting.forecasting import carry_nowcast, move_to
from epivane.nowcasting.nowcast import Nowcast
from epivane.pipeline.training import TrainingSet

# A value that is already high is often nearly whole. Of the chance that lay below it, this share stays right at it.
_NEARLY_WHOLE = 0.5
_CARRIED = 0.9  # of a lift in one period, what is left in the next


def apply_nowcast(forecast: Forecast, training: TrainingSet, made: Nowcast) -> Forecast:
    """The forecast with the nowcast's doubt in it, and before it a step for each period that the nowcast completed."""
    history, late = training.history, training.end - training.complete_until
    forecast = carry_nowcast(forecast, history, made)
    quantiles = np.pad(forecast.quantiles, ((0, 0), (late, 0), (0, 0)), "edge")
    mean = np.pad(forecast.mean, ((0, 0), (late, 0)), "edge")
    periods = history.lasts[:, None] + np.arange(mean.shape[1]) + 1 - late
    index, step = np.nonzero((periods >= made.periods[0]) & (periods <= training.panel.lasts[training.positions, None]))
    source = training.positions[index], periods[index, step] - made.periods[0]
    given, believed = (
        np.array([one.at(made.periods) for one in view]) for view in (training.panel, training.checked.believed)
    )
    known = (~np.isnan(made.mean) & (np.isnan(given) == np.isnan(believed)))[source]  # a typo's nowcast is a typo
    quantiles[index[known], step[known]] = made.quantiles[source][known]
    mean[index[known], step[known]] = made.mean[source][known]
    return replace(forecast, quantiles=quantiles, mean=mean)


def apply_floors(forecast: Forecast, training: TrainingSet) -> Forecast:
    """Without versions, an incomplete value is only a floor for the final one. A high one lifts later periods."""
    series = [training.checked.believed.series[position] for position in training.positions]
    periods = training.history.lasts[:, None] + np.arange(1, forecast.mean.shape[1] + 1)
    reported = np.array([one.at(own) for one, own in zip(series, periods, strict=True)])
    rises = np.array([one.measure is not Measure.PERCENT for one in series])  # a share can move either way
    reported[(periods <= training.complete_until) | ~rises[:, None]] = np.nan
    rows = np.flatnonzero((reported > forecast.quantiles[..., 0]).any(axis=1))
    units, reported = np.array([series[row].one_case for row in rows])[:, None], reported[rows]
    before = forecast.quantiles[rows]
    logs, floors = np.log1p(before / units[..., None]), np.log1p(reported / units)
    for step in np.flatnonzero((reported > 0).any(axis=0)):
        raised = _raise_to(logs[:, step], np.nan_to_num(floors[:, step]))
        lift = raised[:, MEDIAN] - logs[:, step, MEDIAN]
        logs[:, step] = raised
        logs[:, step + 1 :] += (lift[:, None] * _CARRIED ** np.arange(1, logs.shape[1] - step))[..., None]
    after, moved = move_to(before, forecast.mean[rows], np.expm1(logs) * units[..., None])
    quantiles, mean = forecast.quantiles.copy(), forecast.mean.copy()
    quantiles[rows], mean[rows] = np.fmax(after, reported[..., None]), np.fmax(moved, reported)
    return replace(forecast, quantiles=quantiles, mean=mean)


def _raise_to(logs: Floats, floors: Floats) -> Floats:
    """The part of each distribution [series, 23] above its floor. A floor past the median lifts the upper half."""
    cut = np.minimum(level_of(logs, np.nextafter(floors, -np.inf)), 0.5)[:, None]
    whole = _NEARLY_WHOLE * cut
    upper = at_scores(logs, score_of(cut + (1 - cut) * (LEVELS - whole).clip(min=0) / (1 - whole)))
    return upper + np.maximum(floors - logs[:, MEDIAN], 0)[:, None]
