"""What a network sees of a series: its values rescaled, its other inputs, and the rows made of both."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from epivane.core.arrays import Floats, Ints, interpolate_gaps
from epivane.core.panel import Series
from epivane.forecasters.covariates import carry_forward, extend, take_covariate, with_lags
from epivane.forecasters.folds import TrainingSeries
from epivane.forecasters.harmonics import harmonics
from epivane.forecasters.nets.recipe import Recipe
from epivane.forecasters.season import Season
from epivane.kernels.nets.loop import fill_rows

_MONTH, _INDEX = "(month)", "(index)"


@dataclass(frozen=True, eq=False)
class Scale:
    """One variable's way onto the network's scale."""

    season: Season
    offset: float
    unit: float

    @classmethod
    def learn(cls, values: Floats, series: Series, recipe: Recipe, seasonal: bool, level: int = 0) -> Self:
        season = Season.estimate(values if seasonal else values[:0], series.start, series.calendar)
        plain = interpolate_gaps(values - season.over(series.start, len(values)))
        low, width = float(plain.min()), float(np.ptp(plain))
        match recipe.scaling:
            case "standard":
                offset, unit = float(plain.mean()), 2 * _deviation(plain, level)
            case "symmetric":
                offset, unit = low + width / 2, width / 2
            case "unit":
                offset, unit = low, width
            case "none":
                offset, unit = 0.0, 1.0
        # A constant variable varies by rounding alone.
        return cls(season, offset, unit if unit > 1e-12 * abs(offset) else 1.0)

    def baseline(self, start: int, length: int) -> Floats:
        return self.offset + self.season.over(start, length)

    def forward(self, values: Floats, start: int) -> Floats:
        return (values - self.baseline(start, len(values))) / self.unit


@dataclass(frozen=True, eq=False)
class DesignMatrix:
    """One row for each period from `first` on. Positions count from the series' start."""

    values: Floats  # rescaled; a gap repeats the value before it
    known: Floats  # the inputs other than lags, for each period up to the horizon
    levelled: int  # how many of those columns are on the scale of the values
    baseline: Floats  # what rescaling took off each of those periods
    first: int
    x: Floats
    y: Floats
    levels: Floats
    usable: Ints  # the rows whose target was observed


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """The scales learned on a training span, which turn that series, or a later state of it, into rows."""

    recipe: Recipe
    target: Scale
    inputs: dict[str, Scale]

    @classmethod
    def learn(cls, data: TrainingSeries, recipe: Recipe) -> Self:
        series = data.series
        inputs = {
            name: Scale.learn(column, series, recipe, recipe.season and name not in (_MONTH, _INDEX))
            for name, column in _lagged_inputs(series, recipe, len(series)).items()
        }
        return cls(recipe, Scale.learn(series.values, series, recipe, recipe.season, recipe.level), inputs)

    def rows(self, data: TrainingSeries, horizon: int = 0) -> DesignMatrix:
        series, recipe = data.series, self.recipe
        length = len(series) + horizon
        lagged = _lagged_inputs(series, recipe, length)
        inputs = [self.inputs[name].forward(column, series.start) for name, column in lagged.items()]
        if data.linear_values is not None:
            inputs.insert(0, self.target.forward(extend(data.linear_values, length), series.start))
        sources = np.maximum(np.arange(length)[:, None] - np.array(recipe.other_lags, dtype=np.int64), 0)
        columns = [interpolate_gaps(column)[sources] for column in inputs]
        if recipe.time == "cycle":
            sine, cosine = harmonics(series.calendar, series.start, length, 1).T
            columns += [np.column_stack([cosine, sine]) / 2]
        known = np.hstack([np.empty((length, 0)), *columns])
        values = carry_forward(self.target.forward(series.values, series.start))
        levelled = 0 if data.linear_values is None else len(recipe.other_lags)
        first = min(max(recipe.lags, min(recipe.level, 1), *recipe.other_lags), len(series))
        x, levels = np.empty((len(series) - first, recipe.lags + known.shape[1])), np.empty(len(series) - first)
        fill_rows(values, known, recipe.level, levelled, x, levels)
        usable = np.flatnonzero(~np.isnan(series.values[first:]))
        baseline = self.target.baseline(series.start, length)
        return DesignMatrix(values, known, levelled, baseline, first, x, values[first:] - levels, levels, usable)


def _lagged_inputs(series: Series, recipe: Recipe, length: int) -> dict[str, Floats]:
    """The covariates and, where it is a plain number, the time, over the first `length` periods."""
    series = with_lags(series, recipe.covariate_lags)
    inputs = {name: take_covariate(series, name, length) for name in series.covariates}
    if recipe.time == "month":
        inputs[_MONTH] = 1 + 12 * series.calendar.phase(series.start + np.arange(length))
    elif recipe.time == "index":
        inputs[_INDEX] = np.arange(1, length + 1, dtype=np.float64)
    return inputs


def _deviation(values: Floats, level: int) -> float:
    """The root mean square distance from the mean of the `level` values before, or else from the overall mean."""
    if not level:
        return float(values.std())
    totals, counts = np.concatenate([[0.0], np.cumsum(values - values[0])]), np.arange(1, len(values))
    reach = np.minimum(counts, level)
    return float(np.sqrt(np.mean((values[1:] - values[0] - (totals[counts] - totals[counts - reach]) / reach) ** 2)))
