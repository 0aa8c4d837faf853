"""Widens or narrows a model's intervals by what would have scored best from the panel's own past origins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from epivane.core.arrays import Columns, Floats
from epivane.core.forecast import Forecast
from epivane.core.model import FittedWrapper, Model
from epivane.core.panel import Panel
from epivane.core.quantiles import COLUMNS, LEVELS, MEDIAN, NORMAL_SCORES
from epivane.core.run import Run

_ORIGINS = 6
_PERIODS_JUDGED = (4, 52)  # a year, but no fewer and no more periods than these
_MAX_SERIES = 200
_FACTORS = 2.0 ** np.linspace(-1, 1.5, 26)
_PRIOR_ORIGINS = 4.0  # the model's own intervals count as much as this many origins of one series
_OUTER = np.abs(NORMAL_SCORES) > 1.1  # the 80% interval and beyond
_TOWARDS_OUTER = np.interp(np.abs(NORMAL_SCORES), [0.674, 1.96], [0, 1])  # from the 50% interval to the 95%


def fit_calibrated(model: Model, history: Panel, horizon: int, run: Run) -> "CalibratedFit":
    factors, lasts = np.ones((len(history), 2)), history.lasts
    # Series that end together are judged together, so none learns from values after its own end.
    for end in np.unique(lasts):
        rows = np.flatnonzero(lasts == end)
        factors[rows] = _factors(model, history.take(rows), horizon, run)
    return CalibratedFit(model.fit(history, horizon, run), factors)


def _factors(model: Model, panel: Panel, horizon: int, run: Run) -> Floats:
    """For the 50% and the 95% interval."""
    panel, season = _sample(panel), int(np.clip(panel.calendar.season, *_PERIODS_JUDGED))
    end, horizon = panel.series[0].last, min(horizon, season)
    losses, evidence = np.zeros((len(_FACTORS), len(LEVELS))), 0.0
    for origin in range(end - horizon, end - horizon - _ORIGINS * (season // 3), -(season // 3)):
        able = (one for one in panel if one.start <= origin - season and one.until(origin).last == origin)
        if judged := panel.with_series(able):
            made = model.fit(judged.until(origin), horizon, run).forecast(horizon, run)
            relative = _relative_losses(made.finished().quantiles, judged.at(origin + np.arange(1, horizon + 1)))
            losses, evidence = losses + relative.sum(axis=1), evidence + np.sqrt(relative.shape[1])
    best = _FACTORS[[losses[:, band].sum(axis=1).argmin() for band in (~_OUTER, _OUTER)]]
    return best ** (evidence / (evidence + _PRIOR_ORIGINS))


def _sample(panel: Panel) -> Panel:
    """Series of every size, chosen by their values alone."""
    ranked = sorted((one.known.sum(), one.values.tobytes(), row) for row, one in enumerate(panel))
    return panel.take(sorted(row for *_, row in ranked[:: -(-len(panel) // _MAX_SERIES)]))


def _relative_losses(quantiles: Floats, actual: Floats) -> Floats:
    """[factor, series, level]: pinball losses over each series' own interval width, for the series that have one."""
    width = (quantiles[..., COLUMNS.index("q0.975")] - quantiles[..., COLUMNS.index("q0.025")]).mean(axis=1)
    usable = (width > 0) & ~np.isnan(actual).all(axis=1)
    errors = actual[usable, :, None] - widen(quantiles[usable], _FACTORS[:, None, None, None])
    return np.nanmean(np.maximum(LEVELS * errors, (LEVELS - 1) * errors), axis=2) / width[usable, None]


def widen(quantiles: Floats, factors: Floats) -> Floats:
    """Each quantile's distance from the median times its factor, on the square-root scale, which needs no unit."""
    roots = np.sqrt(quantiles)
    median = roots[..., MEDIAN, None]
    return (median + factors * (roots - median)).clip(min=0) ** 2


@dataclass(frozen=True, eq=False)
class CalibratedFit(FittedWrapper):
    factors: Floats  # [series, 2]

    def forecast(self, horizon: int, run: Run) -> Forecast:
        made = self.inner.forecast(horizon, run).finished()
        inner, outer = self.factors.T[..., None, None]
        return replace(made, quantiles=widen(made.quantiles, inner + (outer - inner) * _TOWARDS_OUTER))

    def tables(self, run: Run) -> Sequence[Mapping[str, Columns]]:
        return [
            {**tables, "calibration": {"interval": [0.5, 0.95], "widened_by": factors}} if tables else tables
            for tables, factors in zip(self.inner.tables(run), self.factors, strict=True)
        ]
