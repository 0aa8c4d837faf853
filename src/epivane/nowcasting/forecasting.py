"""Forecasts from a history that is still being reported: any model sees it completed, and inherits the doubt."""

from dataclasses import replace

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.forecast import Forecast
from epivane.core.panel import Panel, Series
from epivane.core.quantiles import MEDIAN, NORMAL_SCORES, expectation
from epivane.nowcasting.nowcast import Nowcast

_CARRIED = 0.8  # the share of an error in the last value that a forecast inherits; models smooth the rest away
_DOUBTED = 1.5  # standard deviations by which a nowcast passes the forecast; one more refutes it


def complete_history(history: Panel, made: Nowcast) -> Panel:
    """The same periods, with the nowcast's mean for each value that is not yet final. Gaps stay gaps."""

    def complete(series: Series, means: Floats) -> Series:
        values, usable = series.values.copy(), ~np.isnan(series.at(made.periods) + means)
        values[made.periods[usable] - series.start] = (np.rint(means) if series.holds_counts else means)[usable]
        return series.with_values(values)

    return history.with_series(map(complete, history, made.mean[made.positions(history)]))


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
    logs = _widen(before, _CARRIED * np.nan_to_num(last - last[:, MEDIAN, None]))

    reported = np.log1p(of_period(made.reported[..., None], 1))
    first = np.where((reported > 0) & ~np.isnan(first), first, logs[:, 0])
    variances = [np.var(quantiles, axis=1, keepdims=True) + 1e-12 for quantiles in (logs[:, 0], first)]
    excess = (first - logs[:, 0])[:, MEDIAN, None] / np.sqrt(sum(variances))
    refuted = np.maximum((excess - _DOUBTED).clip(0, 1), reported > logs[:, 0, MEDIAN, None])
    update = np.maximum(variances[0] / sum(variances), refuted) * (first - logs[:, 0])
    update = np.fmax(update, np.minimum(reported, first) - logs[:, 0])
    logs[:, 0] += update
    logs[:, 1:] = _widen(logs[:, 1:], refuted * (first - first[:, MEDIAN, None])) + update[:, None, MEDIAN, None]
    quantiles, mean = move_to(forecast.quantiles, forecast.mean, np.expm1(logs.clip(min=0)) * units[..., None])
    return replace(forecast, quantiles=quantiles, mean=mean.clip(quantiles[..., 0]))


def _widen(logs: Floats, errors: Floats) -> Floats:
    """Quantiles [series, step, 23] with independent errors [series, 23] added."""
    median = logs[..., MEDIAN, None]
    return median + np.sign(NORMAL_SCORES) * np.hypot(logs - median, errors[:, None])


def move_to(before: Floats, mean: Floats, after: Floats) -> tuple[Floats, Floats]:
    """New quantiles [series, step, 23], whole where the old ones were, and the mean moved by as much as they have."""
    whole = (before % 1 == 0).all(axis=(1, 2), keepdims=True)
    return np.where(whole, np.rint(after), after), mean + expectation(after, np.abs) - expectation(before, np.abs)
