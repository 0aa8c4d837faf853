"""What periods that are still being reported do to a forecast."""

from dataclasses import replace

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.forecast import Forecast
from epivane.core.measure import Measure
from epivane.core.nowcast import Nowcast
from epivane.core.panel import Panel
from epivane.core.quantiles import LEVELS, MEDIAN, NORMAL_SCORES, at_scores, expectation, level_of, score_of
from epivane.pipeline.training import TrainingSet

# A value that is already high is often nearly whole. Of the chance that lay below it, this share stays right at it.
_NEARLY_WHOLE = 0.5
_LIFT_CARRIED = 0.9  # of a lift in one period, what is left in the next
_ERROR_CARRIED = 0.8  # the share of an error in the last value that a forecast inherits; models smooth the rest away
_DOUBTED = 1.5  # standard deviations by which a nowcast passes the forecast; one more refutes it


def apply_nowcast(forecast: Forecast, training: TrainingSet, made: Nowcast) -> Forecast:
    """The forecast with the nowcast's doubt in it, and before it a step for each period that the nowcast completed."""
    history, late = training.history, training.end - training.complete_until
    forecast = carry_nowcast(forecast, history, made)
    quantiles = np.pad(forecast.quantiles, ((0, 0), (late, 0), (0, 0)), "edge")
    mean = np.pad(forecast.mean, ((0, 0), (late, 0)), "edge")
    periods = history.lasts[:, None] + np.arange(mean.shape[1]) + 1 - late
    index, step = np.nonzero((periods >= made.periods[0]) & (periods <= training.panel.lasts[training.positions, None]))
    source = training.positions[index], periods[index, step] - made.periods[0]
    given, believed = training.panel.at(made.periods), training.checked.believed.at(made.periods)
    known = (~np.isnan(made.mean) & (np.isnan(given) == np.isnan(believed)))[source]  # a typo's nowcast is a typo
    quantiles[index[known], step[known]] = made.quantiles[source][known]
    mean[index[known], step[known]] = made.mean[source][known]
    return replace(forecast, quantiles=quantiles, mean=mean)


def carry_nowcast(forecast: Forecast, history: Panel, made: Nowcast) -> Forecast:
    """A forecast from the completed history, widened by the doubt about its last value and updated by early reports.

    Where the first period ahead already has reports, its forecast and its nowcast are averaged, each weighted by its
    precision. Later periods move by the same factor. Reports that refute the forecast replace it by the nowcast.
    """
    rows, units = made.positions(history), np.array([[series.one_case] for series in history])

    def of_period(values: Floats, ahead: int) -> Floats:
        """Each series' figures, in cases, for a period after its last; NaN if it is final, or has no nowcast."""
        places = history.lasts + ahead - made.periods[0]
        inside = (places >= 0) & (places < len(made.periods))
        return np.where(inside[:, None], values[rows, places * inside] / units, np.nan)

    before = np.log1p(forecast.quantiles / units[..., None])
    last, first = (np.log1p(of_period(made.quantiles, ahead)) for ahead in (0, 1))
    logs = _widen(before, _ERROR_CARRIED * np.nan_to_num(last - last[:, MEDIAN, None]))

    reported = np.log1p(of_period(made.reported[..., None], 1))
    first = np.where((reported > 0) & ~np.isnan(first), first, logs[:, 0])
    variances = [np.var(quantiles, axis=1, keepdims=True) + 1e-12 for quantiles in (logs[:, 0], first)]
    excess = (first - logs[:, 0])[:, MEDIAN, None] / np.sqrt(sum(variances))
    refuted = np.maximum((excess - _DOUBTED).clip(0, 1), reported > logs[:, 0, MEDIAN, None])
    update = np.maximum(variances[0] / sum(variances), refuted) * (first - logs[:, 0])
    update = np.fmax(update, np.minimum(reported, first) - logs[:, 0])
    logs[:, 0] += update
    logs[:, 1:] = _widen(logs[:, 1:], refuted * (first - first[:, MEDIAN, None])) + update[:, None, MEDIAN, None]
    quantiles, mean = _move_to(forecast.quantiles, forecast.mean, np.expm1(logs.clip(min=0)) * units[..., None])
    return replace(forecast, quantiles=quantiles, mean=mean.clip(quantiles[..., 0]))


def _widen(logs: Floats, errors: Floats) -> Floats:
    """Quantiles [series, step, 23] with independent errors [series, 23] added."""
    median = logs[..., MEDIAN, None]
    return median + np.sign(NORMAL_SCORES) * np.hypot(logs - median, errors[:, None])


def _move_to(before: Floats, mean: Floats, after: Floats) -> tuple[Floats, Floats]:
    """New quantiles [series, step, 23], whole where the old ones were, and the mean moved by as much as they have."""
    whole = (before % 1 == 0).all(axis=(1, 2), keepdims=True)
    return np.where(whole, np.rint(after), after), mean + expectation(after, np.abs) - expectation(before, np.abs)


def apply_floors(forecast: Forecast, training: TrainingSet) -> Forecast:
    """Without versions, an incomplete value is only a floor for the final one. A high one lifts later periods."""
    believed = training.checked.believed.take(training.positions)
    periods = training.history.lasts[:, None] + np.arange(1, forecast.mean.shape[1] + 1)
    reported = believed.at(periods)
    rises = np.array([one.measure is not Measure.PERCENT for one in believed])  # a share can move either way
    reported[(periods <= training.complete_until) | ~rises[:, None]] = np.nan
    rows = np.flatnonzero((reported > forecast.quantiles[..., 0]).any(axis=1))
    units, reported = np.array([one.one_case for one in believed.take(rows)])[:, None], reported[rows]
    before = forecast.quantiles[rows]
    logs, floors = np.log1p(before / units[..., None]), np.log1p(reported / units)
    for step in np.flatnonzero((reported > 0).any(axis=0)):
        raised = _raise_to(logs[:, step], np.nan_to_num(floors[:, step]))
        lift = raised[:, MEDIAN] - logs[:, step, MEDIAN]
        logs[:, step] = raised
        logs[:, step + 1 :] += (lift[:, None] * _LIFT_CARRIED ** np.arange(1, logs.shape[1] - step))[..., None]
    after, moved = _move_to(before, forecast.mean[rows], np.expm1(logs) * units[..., None])
    quantiles, mean = forecast.quantiles.copy(), forecast.mean.copy()
    quantiles[rows], mean[rows] = np.fmax(after, reported[..., None]), np.fmax(moved, reported)
    return replace(forecast, quantiles=quantiles, mean=mean)


def _raise_to(logs: Floats, floors: Floats) -> Floats:
    """The part of each distribution [series, 23] above its floor. A floor past the median lifts the upper half."""
    cut = np.minimum(level_of(logs, np.nextafter(floors, -np.inf)), 0.5)[:, None]
    whole = _NEARLY_WHOLE * cut
    upper = at_scores(logs, score_of(cut + (1 - cut) * (LEVELS - whole).clip(min=0) / (1 - whole)))
    return upper + np.maximum(floors - logs[:, MEDIAN], 0)[:, None]
