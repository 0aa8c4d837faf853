"""Forecasts from a history that is still being reported."""

from dataclasses import replace

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.forecast import Forecast
from epivane.core.model import Model
from epivane.core.panel import Panel, Series
from epivane.core.quantiles import MEDIAN, NORMAL_SCORES
from epivane.core.run import Run
from epivane.nowcasting.nowcast import Nowcast

_CARRIED = 0.7  # the share of an error in the last value that a forecast inherits


def complete_history(history: Panel, made: Nowcast) -> Panel:
    """The same periods, with the nowcast's median for each value that is not yet final. Gaps stay gaps."""

    def complete(series: Series, medians: Floats) -> Series:
        values, usable = series.values.copy(), ~np.isnan(series.at(made.periods) + medians)
        values[made.periods[usable] - series.start] = medians[usable]
        return series.with_values(values)

    return history.with_series(map(complete, history, made.quantiles[..., MEDIAN]))


def forecast_from_nowcast(model: Model, history: Panel, made: Nowcast, horizon: int, run: Run) -> Forecast:
    forecast = model.fit(complete_history(history, made), horizon, run).forecast(horizon, run)
    lags = history.lasts - made.periods[0]
    last = np.log1p(made.quantiles[np.arange(len(history)), lags.clip(0, len(made.periods) - 1)])
    doubt = np.nan_to_num(last - last[:, MEDIAN, None]) * (lags >= 0)[:, None]
    logs = np.log1p(np.maximum(forecast.quantiles, 0))
    median = logs[..., MEDIAN, None]
    return replace(
        forecast,
        quantiles=np.expm1(median + np.sign(NORMAL_SCORES) * np.hypot(logs - median, _CARRIED * doubt[:, None])),
    )
