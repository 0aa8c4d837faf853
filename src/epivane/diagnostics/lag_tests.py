"""The tests that regress a series on its own lags: augmented Dickey-Fuller and ARCH-LM.

They give the figures of statsmodels' `adfuller` and `het_arch`, which cannot take gaps. Here a gap drops its rows.
"""

import math

import numpy as np
from scipy.linalg import lapack
from scipy.special import chdtrc, ndtr

from epivane.core.arrays import Columns, Floats, one_row
from epivane.core.calendar import Calendar
from epivane.core.errors import EpivaneError
from epivane.core.frequency import DAILY, MONTHLY, QUARTERLY, WEEKLY, YEARLY, ByFrequency
from epivane.diagnostics.attempts import ROUNDING, require_variation

_MIN_ROWS = 12
USUAL_LAGS = ByFrequency(
    "The ARCH-LM test",
    {
        DAILY: (1, 7, 14, 28),
        WEEKLY: (1, 4, 13, 26, 52),
        MONTHLY: (1, *range(3, 37, 3)),
        QUARTERLY: (1, 2, 4, 8, 12),
        YEARLY: (1, 2, 3),
    },
)
# MacKinnon (1994), for one series with a constant, as statsmodels tabulates it: the normal score of the p-value is one
# polynomial in the statistic up to a switch, and another above it.
_SMALL_P, _LARGE_P = (0.038269, 1.4412, 2.1659), (-0.010368, -0.12745, 0.93202, 1.7339)
_LOWEST_TAU, _SWITCH_TAU, _HIGHEST_TAU = -18.83, -1.61, 2.74
_UNTESTABLE = "too few consecutive values vary freely"


def dickey_fuller(values: Floats) -> Columns:
    """With a constant, and the number of lagged changes that has the lowest AIC."""
    known = require_variation(values, _MIN_ROWS + 1)
    level = (values - known.mean()) / known.std()
    most = min(math.ceil(12 * (len(known) / 100) ** 0.25), len(known) // 2 - 2)
    changes = _with_lags(np.diff(level), most)
    design = np.column_stack([np.ones(len(changes)), level[:-1], changes[:, 1:]])
    lags = _best_lags(design, changes[:, 0])
    # With the level last, its t statistic can be read from the triangle.
    regression = _regress(design[:, [0, *range(2, lags + 2), 1]], changes[:, 0])
    if regression is None:
        raise EpivaneError(_UNTESTABLE)
    triangle, n = regression
    statistic = triangle[-2, -1] * np.sign(triangle[-2, -2]) * math.sqrt(n - lags - 2) / abs(triangle[-1, -1])
    p_value = mackinnon_p_value(statistic)
    return one_row(statistic=statistic, p_value=p_value, lags=lags, n=n, stationary=p_value < 0.05)


def mackinnon_p_value(statistic: float) -> float:
    if not _LOWEST_TAU <= statistic <= _HIGHEST_TAU:
        return float(statistic > 0)
    return float(ndtr(np.polyval(_SMALL_P if statistic <= _SWITCH_TAU else _LARGE_P, statistic)))


def arch_lm(values: Floats, calendar: Calendar) -> Columns:
    """Engle's test of the squares, at each of the usual lags that the series is long enough for."""
    squares = require_variation(values**2, _MIN_ROWS + 1)
    lags = USUAL_LAGS[calendar.frequency]
    lagged = _with_lags((values**2 - squares.mean()) / squares.std(), lags[-1])
    design = np.column_stack([np.ones(len(lagged)), lagged[:, 1:]])
    found = {}
    for lag in lags:
        if regression := _regress(design[:, : lag + 1], lagged[:, 0]):
            triangle, n = regression
            found[lag] = n * (1 - triangle[-1, -1] ** 2 / np.sum(triangle[1:, -1] ** 2))
    if not found:
        raise EpivaneError(_UNTESTABLE)
    tested, statistics = np.array(list(found)), np.array(list(found.values()))
    return {"lag": tested, "lm": statistics, "p_value": chdtrc(tested, statistics)}


def _best_lags(design: Floats, target: Floats) -> int:
    """The candidates are nested and share their rows, so the largest that can be fitted gives every sum of squares."""
    for columns in range(design.shape[1], 1, -1):
        if regression := _regress(design[:, :columns], target):
            triangle, n = regression
            unexplained = np.cumsum(triangle[:1:-1, -1] ** 2)[::-1]
            return int(np.argmin(n * np.log(unexplained) + 2 * np.arange(len(unexplained))))
    raise EpivaneError(_UNTESTABLE)


def _with_lags(values: Floats, lags: int) -> Floats:
    """Column j is the series j periods earlier."""
    padded = np.concatenate([np.full(lags, np.nan), values])
    return np.lib.stride_tricks.sliding_window_view(padded, lags + 1)[:, ::-1]


def _regress(design: Floats, target: Floats) -> tuple[Floats, int] | None:
    """R of the QR factors of [design, target] and the rows used; None if they are few or fit exactly.

    Only R's upper triangle is meaningful. The columns must be of order 1.
    """
    rows = np.column_stack([design, target])
    rows = rows[~np.isnan(rows.sum(axis=1))]
    if len(rows) < max(_MIN_ROWS, 1.5 * design.shape[1]):
        return None
    triangle = lapack.dgeqrf(rows)[0][: rows.shape[1]]
    return (triangle, len(rows)) if np.abs(np.diagonal(triangle)).min() > math.sqrt(ROUNDING) else None
