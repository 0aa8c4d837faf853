"""Outbreak thresholds by the improved Farrington method (Noufaily et al. 2013, Statistics in Medicine 32:1206)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import pairwise

import numpy as np
from scipy.special import betainc, pdtr

from epivane.alerting.quasipoisson import Regression, RegressionData, regress
from epivane.alerting.verdicts import ALPHA, Limits
from epivane.core.arrays import Floats, Ints, is_within
from epivane.core.calendar import Calendar
from epivane.core.frequency import MONTHLY, WEEKLY, ByFrequency
from epivane.core.panel import Panel, Series
from epivane.core.run import Run

YEARS = 4
MAX_YEARS = 30
_OUTBREAK_RESIDUAL = 2.58
_REGRESSIONS_A_BATCH = 256  # few enough for the arrays to stay in the processor's cache
_LEFT_OUT = -1


@dataclass(frozen=True)
class _Design:
    half_window: int
    seasons: int
    recent: int  # periods before the one checked that stay out, so that a slow outbreak cannot hide itself


_DESIGNS = ByFrequency(
    "Farrington's method",
    {
        WEEKLY: _Design(half_window=3, seasons=10, recent=26),
        MONTHLY: _Design(half_window=1, seasons=4, recent=6),
    },
)


Spans = Sequence[tuple[int, int]]


def farrington_limits(
    history: Panel, periods: Ints, run: Run, alpha: float = ALPHA, years: int = YEARS, ignored: Spans = ()
) -> Limits:
    """The baseline reaches back until it has `years` years in which this time of year is not `ignored`."""
    each = [_seasons(history.calendar, period, years, tuple(ignored)) for period in periods.tolist()]
    span = max(map(len, each))
    season = np.array([np.pad(one, (span - len(one), 0), constant_values=_LEFT_OUT) for one in each])
    size = max(_REGRESSIONS_A_BATCH // len(periods), 1)
    batches = [history.series[first : first + size] for first in range(0, len(history), size)]
    return Limits.join(run.map(partial(_batch_limits, periods, season, years, alpha), batches, "Checking"))


def _batch_limits(periods: Ints, season: Ints, years: int, alpha: float, batch: Sequence[Series]) -> Limits:
    baseline = periods[:, None] + np.arange(1 - season.shape[1], 1)
    counts = np.where(season == _LEFT_OUT, np.nan, [series.at(baseline) for series in batch])

    limits = Limits.unknown(len(batch), len(periods))
    _note_obstacles(limits, batch, counts, season, baseline, years)
    able = ~limits.reasons.astype(bool)
    if able.any():
        seasons = _DESIGNS[batch[0].calendar.frequency].seasons
        rows = RegressionData.of(counts[able], np.broadcast_to(np.maximum(season, 0), counts.shape)[able], seasons)
        limits.expected[able], dispersion = _predict(rows)
        limits.threshold[able] = _upper_quantile(limits.expected[able], dispersion, 1 - alpha)
    np.minimum(limits.threshold, [[series.ceiling] for series in batch], out=limits.threshold)
    return limits


@lru_cache(maxsize=4096)
def _seasons(calendar: Calendar, period: int, years: int, ignored: Spans) -> Ints:
    """The season of each period from the baseline's first to `period`.

    Season 0 is a window around this time of year; the others share each stretch between two windows evenly.
    """
    design = _DESIGNS[calendar.frequency]
    centres = _same_time_of_year(calendar, period)
    usable = np.flatnonzero(~is_within(centres[:-1], ignored))
    centres = centres[usable[-years] if len(usable) >= years else 0 :]
    first = centres[0] - design.half_window
    season = np.full(period + 1 - first, _LEFT_OUT)
    for centre, following in pairwise(centres - first):
        season[centre - design.half_window : centre + design.half_window + 1] = 0
        between = np.arange(centre + design.half_window + 1, following - design.half_window)
        for number, block in enumerate(np.array_split(between, design.seasons - 1), start=1):
            season[block] = number
    season[-design.recent - 1 :] = _LEFT_OUT
    season[is_within(np.arange(first, period + 1), ignored)] = _LEFT_OUT
    return season


def _same_time_of_year(calendar: Calendar, period: int) -> Ints:
    """The period dated nearest to the same day of each year, from long before up to `period` itself."""
    day = calendar.dates(period)
    month = day.astype("datetime64[M]")
    months = month - np.arange(2 * MAX_YEARS, -1, -1).astype("timedelta64[Y]")
    return calendar.periods(months.astype("datetime64[D]") + (day - month) + np.timedelta64(3, "D"))


def _note_obstacles(
    limits: Limits, batch: Sequence[Series], counts: Floats, season: Ints, baseline: Ints, years: int
) -> None:
    calendar = batch[0].calendar
    for part in (season != _LEFT_OUT, season == 0):
        sparse = 2 * (np.isnan(counts) & part).sum(axis=2) > np.where(part.any(axis=1), part.sum(axis=1), -1)
        limits.reasons[sparse] = f"too little history: over half of the baseline {calendar.unit}s are missing"
    firsts = baseline[:, 0] + np.argmax(season == 0, axis=1)
    for series, reasons in zip(batch, limits.reasons, strict=True):
        for index in np.flatnonzero(firsts < series.start):
            first = calendar.label(firsts[index])
            reasons[index] = f"too little history: needs {years} years, back to {first}; try `--method auto`"
        if not series.holds_counts:
            reasons[:] = "not counts, which Farrington's method needs: use `--method auto`"


def _predict(rows: RegressionData) -> tuple[Floats, Floats]:
    """Expected counts and dispersions. The trend goes where it would predict more than was ever seen."""
    sloped = _regress_without_outbreaks(rows, trend=True)
    keep = sloped.converged & (sloped.prediction <= rows.counts.max(axis=1))
    if keep.all():
        return sloped.prediction, sloped.dispersion
    flat = _regress_without_outbreaks(rows, trend=False)
    return np.where(keep, sloped.prediction, flat.prediction), np.where(keep, sloped.dispersion, flat.dispersion)


def _regress_without_outbreaks(rows: RegressionData, trend: bool) -> Regression:
    """Fit, weigh down the points whose Anscombe residual marks a past outbreak, and fit again."""
    first = regress(rows, trend)
    excess = 1.5 * (np.cbrt(rows.counts) ** 2 - np.cbrt(first.fitted) ** 2)
    variance = np.cbrt(first.fitted) * first.dispersion[:, None] * (1 - first.leverage)
    outbreak = (excess > 0) & (variance > 1e-9) & (excess**2 > _OUTBREAK_RESIDUAL**2 * variance)
    weights = np.divide(variance, excess**2, out=rows.weights.copy(), where=outbreak)
    weights *= (rows.weights.sum(axis=1) / weights.sum(axis=1))[:, None]
    return regress(rows.weighted(weights), trend)


def _upper_quantile(mean: Floats, dispersion: Floats, level: float) -> Floats:
    """A quantile of a negative binomial with variance `dispersion * mean`; Poisson at dispersion 1."""
    spread = (dispersion > 1) & (mean > 0)
    size = np.divide(mean, dispersion - 1, out=np.ones_like(mean), where=spread)
    # Cantelli's inequality bounds the quantile, and bisection finds it.
    below, above = np.full_like(mean, -1), np.ceil(mean + np.sqrt(dispersion * mean * level / (1 - level)))
    for _ in range(int(np.log2(above.max() + 1)) + 1):
        middle = (below + above + 1) // 2
        reached = np.where(spread, betainc(size, middle + 1, 1 / dispersion), pdtr(middle, mean)) >= level
        below, above = np.where(reached, below, middle), np.where(reached, middle, above)
    return above
