"""A regressor in the style of scikit-learn, which predicts one step at a time from lags, the season and covariates.

It sees each variable less its yearly pattern and its recent level. So a tree, which cannot predict outside the range
that it was trained on, still follows a trend.
"""

import re
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from epivane.core.arrays import Bools, Floats, Ints, interpolate_gaps
from epivane.core.model import Capabilities
from epivane.core.panel import Series
from epivane.forecasters.covariates import carry_forward, take_covariate
from epivane.forecasters.foreign.base import Foreign
from epivane.forecasters.season import Season
from epivane.forecasters.transform import TransformName

LEVEL = 12  # periods, whose mean is the level
_FOLDS = 5
_MARGIN = 0.5  # of the data's range; a forecast that feeds on itself stops this far outside it
_POSITIVE_LOSS = re.compile("poisson|gamma|tweedie", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Regressor(Foreign):
    capabilities = Capabilities(covariates=True, transform=True)

    lags: tuple[int, ...] = (1, 2, 3, 4, 5, 6)
    transform: TransformName = field(default="auto", kw_only=True)

    def train(self, series: Series, seed: int) -> "_Autoregression":
        return _Autoregression(partial(_clone, self.model, seed), np.array(self.lags), series)


class _Autoregression:
    offset = 0.0  # added to the targets, and taken off the predictions

    def __init__(self, make: Callable[[], Any], lags: Ints, series: Series) -> None:
        self.make, self.lags, self.depth = make, lags, max(LEVEL, int(lags.max()))
        columns = [series.values, *(take_covariate(series, name, len(series)) for name in series.covariates)]
        self.seasons = [Season.estimate(column, series.start, series.calendar) for column in columns]
        self.centres, self.units = np.zeros((len(columns), 1)), np.ones((len(columns), 1))
        adjusted = self._adjust(series, len(series))
        self.centres, spreads = adjusted.mean(axis=1, keepdims=True), adjusted.std(axis=1, keepdims=True)
        self.units = np.where(spreads > 1e-12 * np.abs(self.centres), spreads, 1.0)  # a constant varies by rounding
        adjusted, self.targets = self._adjust(series, len(series)), np.flatnonzero(~np.isnan(series.values))[1:]
        values, margin = adjusted[0], _MARGIN * np.ptp(adjusted[0])
        self.bounds = values.min() - margin, values.max() + margin
        self.x, levels = self._features(series, adjusted, self._windows(values, self.targets), self.targets)
        self.y = values[self.targets] - levels
        if _needs_positive_targets(make()):
            self.offset = 1 - self.y.min()
        self.estimator = self._fit(self.targets > 0)

    def __call__(self, series: Series, origins: Ints, horizon: int) -> Floats:
        adjusted = self._adjust(series, int(origins.max()) + horizon)
        paths = self._windows(adjusted[0], origins)
        for step in range(horizon):
            x, levels = self._features(series, adjusted, paths, origins + step)
            paths = np.column_stack([paths, np.clip(levels + self._predict(x, origins) - self.offset, *self.bounds)])
        season = self.seasons[0].over(series.start, adjusted.shape[1])[origins[:, None] + np.arange(horizon)]
        return paths[:, -horizon:] * self.units[0] + self.centres[0] + season

    def _fit(self, rows: Bools) -> Any:
        (estimator := self.make()).fit(self.x[rows], self.y[rows] + self.offset)
        return estimator

    def _predict(self, x: Floats, origins: Ints) -> Floats:
        """Fitted values are cross-validated, since a tree repeats the very values that it has learned."""
        if origins.min() > self.targets[-1]:
            return np.ravel(self.estimator.predict(x))
        made, folds, learned = np.empty(len(x)), np.searchsorted(self.targets, origins) % _FOLDS, np.arange(len(self.y))
        for fold in np.unique(folds):
            made[folds == fold] = np.ravel(self._fit(learned % _FOLDS != fold).predict(x[folds == fold]))
        return made

    def _adjust(self, series: Series, length: int) -> Floats:
        """[variable, period]: the values and then the covariates, without their seasons, standardised."""
        columns = [series.at(series.start + np.arange(length))]
        columns += [take_covariate(series, name, length) for name in series.covariates]
        values, *others = np.array(columns) - [season.over(series.start, length) for season in self.seasons]
        return (np.array([carry_forward(values), *map(interpolate_gaps, others)]) - self.centres) / self.units

    def _windows(self, column: Floats, positions: Ints) -> Floats:
        """The values before each position; the first stands in for those before the series."""
        return column[np.maximum(positions[:, None] + np.arange(-self.depth, 0), 0)]

    def _features(self, series: Series, adjusted: Floats, past: Floats, positions: Ints) -> tuple[Floats, Floats]:
        levels = past[:, -LEVEL:].mean(axis=1)
        season = self.seasons[0].over(series.start, adjusted.shape[1])[positions] / self.units[0]
        columns = [past[:, -self.lags] - levels[:, None], season, levels]
        for covariate in adjusted[1:]:
            recent = self._windows(covariate, positions)[:, -LEVEL:]
            columns += [covariate[positions] - recent.mean(axis=1), recent[:, -1] - recent.mean(axis=1)]
        return np.column_stack(columns), levels


def _needs_positive_targets(estimator: Any) -> bool:
    """Whether it, or a step of it, names such a loss: in its class, or as the value of a setting."""
    parts = [estimator, *getattr(estimator, "get_params", dict)().values()]
    return any(_POSITIVE_LOSS.search(part if isinstance(part, str) else type(part).__name__) for part in parts)


def _clone(estimator: Any, seed: int) -> Any:
    """Seeded, and on one thread since series run side by side, unless the user has chosen otherwise."""
    if not hasattr(estimator, "__sklearn_clone__"):
        return deepcopy(estimator)
    copy, ours = estimator.__sklearn_clone__(), {"random_state": seed, "n_jobs": 1}
    unset = [(name, name.rpartition("__")[2]) for name, value in copy.get_params().items() if value is None]
    return copy.set_params(**{name: ours[last] for name, last in unset if last in ours})
