"""A disease that has gone, or has never come. Errors from years or places with cases would give it a large mean."""

from dataclasses import replace

import numpy as np

from epivane.core.forecast import Forecast
from epivane.core.panel import Panel, Series
from epivane.core.quantiles import LEVELS

_YEARS_TO_ELIMINATION = 2  # one season can fail to come
_MIN_ZEROS = 4  # where periods are long


def cap_eliminated(forecast: Forecast, history: Panel) -> Forecast:
    """At most one case a period for each such series."""
    gone = {row: zeros for row, series in enumerate(history) if (zeros := _count_zeros_since_elimination(series))}
    if not gone:
        return forecast
    quantiles, mean = forecast.quantiles.copy(), forecast.mean.copy()
    for row, zeros in gone.items():
        series, chance = history.series[row], 1 / (zeros + 2)  # of a case, by the rule of succession
        one_case = 1.0 if series.holds_counts else series.one_case
        quantiles[row] = np.minimum(quantiles[row], np.where(1 - chance < LEVELS, one_case, 0.0))
        mean[row] = np.minimum(mean[row], chance * one_case)
    return replace(forecast, quantiles=quantiles, mean=mean)


def _count_zeros_since_elimination(series: Series) -> int:
    """The closing zeros, if they have lasted for years and over twice as long as any before; otherwise 0."""
    if series.values[-1] != 0:
        return 0
    known = series.known
    *earlier, closing = (np.diff(np.flatnonzero(known), prepend=-1, append=len(known)) - 1).tolist()
    lasting = closing >= max(_YEARS_TO_ELIMINATION * series.calendar.season, _MIN_ZEROS)
    return closing if lasting and closing > 2 * max(earlier[1:], default=0) else 0
