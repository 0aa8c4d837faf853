"""A smooth season as sines and cosines of the true year, so that it does not drift over 53-week years."""

from functools import lru_cache

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.calendar import Calendar
from epivane.core.panel import Series

MAX_HARMONICS = 12
_LAGS = 3


def harmonic_names(count: int) -> list[str]:
    return [f"{wave}{cycles}" for cycles in range(1, count + 1) for wave in ("sin", "cos")]


@lru_cache(maxsize=32)  # the series of a panel mostly share their span
def harmonics(calendar: Calendar, start: int, length: int, count: int) -> Floats:
    """[period, 2 * count], in the order of `harmonic_names`."""
    angles = 2 * np.pi * np.outer(calendar.phase(np.arange(start, start + length)), np.arange(1, count + 1))
    waves = np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(length, 2 * count)
    waves.flags.writeable = False
    return waves


def yearly_means(values: Floats, season: int) -> Floats:
    """The centred mean of a year, which holds no season, for all but the first and last half-year."""
    return np.convolve(values, np.concatenate([[0.5], np.ones(season - 1), [0.5]]), "valid") / season


def supported_harmonics(series: Series) -> int:
    """The most harmonics that the observed times of year pin down; none before a year and a half."""
    calendar, periods = series.calendar, series.periods[~np.isnan(series.values)]
    if len(series) < 1.5 * calendar.year_length:
        return 0
    phases = np.sort(calendar.phase(periods))
    widest_hole = np.diff(phases, append=phases[0] + 1).max()
    return min(MAX_HARMONICS, (calendar.season - 1) // 2, int(1 / widest_hole), len(periods) // 12)


def choose_harmonics(series: Series) -> int:
    """By BIC, in an autoregression, so that slow swings are not taken for a season. One fit scores every count."""
    most = supported_harmonics(series)
    if not most:
        return 0
    values = series.values - series.known.mean()
    lags = np.lib.stride_tricks.sliding_window_view(values, _LAGS + 1)
    waves = harmonics(series.calendar, series.start, len(series), most)[_LAGS:]
    rows = np.column_stack([np.ones(len(lags)), lags[:, :-1], waves, lags[:, -1]])[~np.isnan(lags).any(axis=1)]
    if len(rows) < 2 * rows.shape[1]:
        return min(most, 2)
    products = rows.T @ rows
    last_row = np.linalg.cholesky(products + np.diag(1e-9 * products.diagonal() + 1e-300))[-1]
    unexplained = np.cumsum(last_row[::-1] ** 2)[::-1][1 + _LAGS :: 2]
    return int(np.argmin(len(rows) * np.log(unexplained) + 2 * np.log(len(rows)) * np.arange(most + 1)))
