"""A smooth season as sines and cosines of the true year, so that it does not drift over 53-week years."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from epivane.core.arrays import Floats, interpolate_gaps
from epivane.core.calendar import THURSDAY, Calendar
from epivane.core.frequency import WEEKLY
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


def cycle_means(values: Floats, cycle: int) -> Floats:
    """The centred mean of a year or a week, which holds none of its pattern, for all but half of one at each end."""
    taps = np.ones(cycle) if cycle % 2 else np.concatenate([[0.5], np.ones(cycle - 1), [0.5]])
    return np.convolve(values, taps, "valid") / cycle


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
    if series.calendar.frequency.weekdays > 1:  # weekdays would drown the autoregression
        return choose_harmonics(_by_week(series))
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


def _by_week(daily: Series) -> Series:
    """The means of its whole weeks, which begin on Thursday as day 0 does."""
    first, stop = -(-daily.start // 7), (daily.last + 1) // 7
    days = slice(7 * first - daily.start, 7 * stop - daily.start)
    means = interpolate_gaps(daily.values)[days].reshape(-1, 7).mean(axis=1)
    means[np.isnan(daily.values[days]).reshape(-1, 7).all(axis=1)] = np.nan
    return replace(daily, start=first, calendar=Calendar(WEEKLY, THURSDAY)).with_values(means)
