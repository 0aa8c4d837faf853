"""Many small quasi-Poisson regressions at once, each with a level a season and one slope in time.

For a given slope the levels have a closed form, so a fit is Newton's method in one unknown.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from epivane.core.arrays import Bools, Floats, Ints

_MAX_STEPS = 25
_TOLERANCE = 1e-8  # on the change in log mean across the whole span
_LONGEST_STEP = 4.0  # the same; a longer step can overshoot and never come back


@dataclass(frozen=True, eq=False)
class RegressionData:
    """One regression a row. Time runs from -1 to 0, and season 0 is the one to predict, at time 0."""

    counts: Floats  # [rows, points], 0 where the weight is
    weights: Floats  # [rows, points], 0 for a point that is left out
    cells: Ints  # [rows, points]: row * seasons + season
    time: Floats  # [points]
    seasons: int

    @classmethod
    def of(cls, counts: Floats, season: Ints, seasons: int) -> Self:
        """From counts in which NaN marks a point to leave out; the last point is at time 0."""
        known = ~np.isnan(counts)
        cells = season + seasons * np.arange(len(counts))[:, None]
        return cls(np.where(known, counts, 0.0), known * 1.0, cells, np.linspace(-1, 0, counts.shape[1]), seasons)

    def weighted(self, weights: Floats) -> Self:
        return replace(self, weights=weights)

    def by_season(self, values: Floats) -> Floats:
        """Sums [rows, seasons]."""
        sums = np.bincount(self.cells.ravel(), values.ravel(), len(values) * self.seasons)
        return sums.astype(np.float64, copy=False).reshape(-1, self.seasons)

    def by_point(self, seasonal: Floats) -> Floats:
        return seasonal.ravel()[self.cells]


@dataclass(frozen=True, eq=False)
class Regression:
    prediction: Floats  # [rows]
    dispersion: Floats  # [rows], at least 1
    converged: Bools  # [rows]
    fitted: Floats  # [rows, points]
    leverage: Floats  # [rows, points]


def regress(rows: RegressionData, trend: bool) -> Regression:
    totals = rows.by_season(rows.weights * rows.counts)
    slope, converged = _slope(rows, totals) if trend else (np.zeros(len(totals)), np.ones(len(totals), dtype=bool))
    growth = np.exp(slope[:, None] * rows.time)
    exposure = rows.by_season(rows.weights * growth)
    levels = _ratio(totals, exposure)
    fitted = rows.by_point(levels) * growth

    information = rows.weights * fitted
    leverage = _ratio(information, rows.by_point(totals))
    if trend:
        centre = _ratio(rows.by_season(information * rows.time), totals)
        spread = information * (rows.time - rows.by_point(centre)) ** 2
        leverage += _ratio(spread, spread.sum(axis=1, keepdims=True))

    pearson = _ratio(rows.weights * (rows.counts - fitted) ** 2, fitted).sum(axis=1)
    freedom = np.count_nonzero(rows.weights, axis=1) - np.count_nonzero(exposure, axis=1) - trend
    return Regression(levels[:, 0], np.maximum(_ratio(pearson, freedom), 1.0), converged, fitted, leverage)


def _slope(rows: RegressionData, totals: Floats) -> tuple[Floats, Bools]:
    """A row stops moving once it has converged, so its result does not depend on the other rows."""
    observed = (rows.weights * rows.counts * rows.time).sum(axis=1)
    slope, moving = np.zeros(len(totals)), np.ones(len(totals), dtype=bool)
    for _ in range(_MAX_STEPS):
        mass = rows.weights * np.exp(slope[:, None] * rows.time)
        exposure = rows.by_season(mass)
        mean = _ratio(rows.by_season(mass * rows.time), exposure)
        variance = _ratio(rows.by_season(mass * rows.time**2), exposure) - mean**2
        step = _ratio(observed - (totals * mean).sum(axis=1), (totals * variance).sum(axis=1))
        slope += moving * np.clip(step, -_LONGEST_STEP, _LONGEST_STEP)
        moving &= np.abs(step) > _TOLERANCE
        if not moving.any():
            break
    return slope, ~moving


def _ratio(top: Floats, bottom: Floats | Ints) -> Floats:
    """0 where `bottom` is, as in a season without a case."""
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)
