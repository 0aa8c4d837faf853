"""A linear model's intervals, from the errors that it made in the past.

Theory gives all periods one Gaussian variance. Real errors are larger in some years, at some times of year and at some
levels, and their tails are heavy. The weights here were chosen on monthly and weekly series of many diseases.
"""

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.forecast import Prediction
from epivane.core.panel import Series
from epivane.core.quantiles import NORMAL_SCORES

# The variance is multiplied by how much larger the errors were in each of these, to these powers.
_RECENT_YEARS, _LAST_MONTHS, _TIME_OF_YEAR, _LEVEL = 0.8, 0.35, 0.7, 0.2
_YEARS_USED, _YEARS_AHEAD = 12, 2  # errors are followed so far back, and so far ahead
_SHORTEST_YEAR = 12  # periods; quarters and years need memories as long as those of months
_SEASONAL_FOCUS = 4.0  # an error counts half at five weeks from the time of year
_SCORES = NORMAL_SCORES * (0.965 + 0.035 * NORMAL_SCORES**2)  # near Student's t with 8 degrees of freedom
_TINY = 1e-200


def predict_by_past_errors(
    series: Series, means: Floats, residuals: Floats, echoes: Floats, variances: Floats
) -> Prediction:
    """`means` cover the series and the horizon, and `variances` are theory's for the horizon.

    An error `h` periods ahead is the sum of the last `h` residuals, each times its echo.
    """
    year, ahead = max(series.calendar.season, _SHORTEST_YEAR), means[len(series) :]
    used, reach = slice(-_YEARS_USED * year, None), min(len(ahead), _YEARS_AHEAD * year)
    known = ~np.isnan(residuals[used])
    sizes = _squared_errors(residuals[used], echoes[:reach]) / (np.nanmean(residuals**2) + _TINY)
    ages = np.arange(len(known))[::-1]

    def average(weights: Floats, prior: float, usual: Floats | float = 1.0, rows: Floats = sizes) -> Floats:
        """Relative to the usual size, which counts as `prior` errors."""
        weights = weights * known
        return ((rows * weights).sum(axis=-1) / usual + prior) / (weights.sum(axis=-1) + prior)

    memory, levels = 0.5 ** (ages / (5 * year)), np.nan_to_num(means[: len(series)][used])
    angles = 2 * np.pi * (ages + np.arange(1, reach + 1)[:, None]) / series.calendar.year_length
    distances = levels - ahead[:reach, None].clip(levels[known].min(), levels[known].max())
    like_in_time = memory * np.exp(_SEASONAL_FOCUS * (np.cos(angles) - 1))
    like_in_level = np.exp(-2 * distances**2 / (np.nanvar(series.values) + _TINY))
    factors = (
        average(0.5 ** (ages / min(3 * year, len(series) / 3)), year / 3) ** _RECENT_YEARS
        * average(0.5 ** (ages / (year / 6)), 0.3, rows=sizes[0]) ** _LAST_MONTHS
        * average(like_in_time, year / 6, average(memory, 1)) ** _TIME_OF_YEAR
        * average(like_in_level, 3, average(np.ones(len(known)), 1)) ** _LEVEL
    )
    deviations = np.sqrt(variances * np.pad(factors, (0, len(ahead) - reach), "edge"))
    return Prediction(ahead[:, None] + deviations[:, None] * _SCORES, ahead)


def overfit_of_pattern(cycles: float) -> float:
    """A pattern that is the mean of few cycles misses the next one by more than it missed those: a factor of variance.

    This is the root of (n + 1) / (n - 1), since only a part of an error comes from the pattern.
    """
    return float(np.sqrt((cycles + 1) / max(cycles - 1, 0.5)))


def _squared_errors(residuals: Floats, echoes: Floats) -> Floats:
    """[horizon, period]: each period's squared error from that far back, over what theory adds for the distance."""
    padded = np.concatenate([np.full(len(echoes) - 1, np.nan), residuals])
    shocks = np.lib.stride_tricks.sliding_window_view(padded, len(residuals))[::-1] * echoes[:, None]
    growth = np.cumsum(~np.isnan(shocks) * echoes[:, None] ** 2, axis=0)
    return np.nancumsum(shocks, axis=0) ** 2 / (growth + _TINY)
