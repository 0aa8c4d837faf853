"""Forecasts from a history that is still being reported: any model sees it completed, and inherits the doubt."""

from dataclasses import replace

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.forecast import Forecast
from epivane.core.model import Model
from epivane.core.panel import Panel, Series
from epivane.core.quantiles import MEDIAN, NORMAL_SCORES, expectation
from epivane.core.run import Run
from epivane.nowcasting.nowcast import Nowcast

_CARRIED = 0.8  # the share of an error in the last value that a forecast inherits; models smooth the rest away


def forecast_from_nowcast(model: Model, history: Panel, made: Nowcast, horizon: int, run: Run) -> Forecast:
    """`history` is the panel as it was reported, and `made` its nowcast of single periods."""
    forecast = model.fit(complete_history(history, made), horizon, run).forecast(horizon, run)
    return carry_nowcast(forecast, history, made)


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
    precision. Later periods move by the same factor.
    """
    rows = made.positions(history)

    def of_period(values: Floats, ahead: int) -> Floats:
        """Each series' figures for a period after its last; NaN if it is final, or has no nowcast."""
        places = history.lasts + ahead - made.periods[0]
        inside = (places >= 0) & (places < len(made.periods))
        return np.where(inside[:, None], values[rows, places * inside], np.nan)

    before = np.log1p(np.maximum(forecast.quantiles, 0))
    last, first = (np.log1p(of_period(made.quantiles, ahead)) for ahead in (0, 1))
    doubt = _CARRIED * np.nan_to_num(last - last[:, MEDIAN, None])[:, None]
    median = before[..., MEDIAN, None]
    logs = median + np.sign(NORMAL_SCORES) * np.hypot(before - median, doubt)

    reported = np.log1p(of_period(made.reported[..., None], 1))
    variances = [np.var(quantiles, axis=1, keepdims=True) + 1e-12 for quantiles in (logs[:, 0], first)]
    update = np.where(reported > 0, variances[0] / sum(variances) * (first - logs[:, 0]), 0)
    update = np.fmax(update, np.where(reported > 0, np.minimum(reported, first) - logs[:, 0], np.nan))
    logs[:, 0] += update
    logs[:, 1:] += update[:, None, MEDIAN, None]
    mean = forecast.mean + expectation(logs, np.expm1) - expectation(before, np.expm1)
    return replace(forecast, quantiles=np.expm1(logs), mean=mean)
