"""Models that forecast a whole horizon from a history: a user's own, and those of statsforecast."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy, deepcopy
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from epivane.core.arrays import Floats, Ints, interpolate_gaps
from epivane.core.errors import EpivaneError
from epivane.core.model import Capabilities
from epivane.core.own_model import History
from epivane.core.panel import Series
from epivane.core.quantiles import LEVELS, MEDIAN
from epivane.forecasters.covariates import take_covariate
from epivane.forecasters.foreign.base import Foreign, Predictor

_COVERAGES = [round(200 * level - 100) for level in LEVELS[MEDIAN + 1 :].tolist()]  # of the central intervals, in %
_BOUNDS = [*(f"lo-{one}" for one in reversed(_COVERAGES)), "mean", *(f"hi-{one}" for one in _COVERAGES)]


class Own(Foreign):
    @property
    def capabilities(self) -> Capabilities:
        return self.model.capabilities

    def train(self, series: Series, seed: int) -> Predictor:
        return partial(_from_each_origin, self._forecast)

    def _forecast(self, history: History, horizon: int) -> Floats:
        made = np.array(copy(self.model).forecast(history, horizon), float)  # a copy, which may set attributes freely
        if made.shape not in ((horizon,), (horizon, len(LEVELS))):
            wanted = f"{horizon} values, or {horizon} rows of {len(LEVELS)} quantiles"
            raise EpivaneError(f"{self.label}.forecast must return {wanted}, not an array of shape {made.shape}.")
        return made


class Statsforecast(Foreign):
    @property
    def capabilities(self) -> Capabilities:
        return Capabilities(covariates=bool(self.model.uses_exog), transform=True)

    def train(self, series: Series, seed: int) -> Predictor:
        history = _cut(series, len(series), 0)
        return partial(_predict, deepcopy(self.model).fit(history.values, _matrices(history)[0]), len(series))


def _predict(fitted: Any, length: int, series: Series, origins: Ints, horizon: int) -> Floats:
    """From a model fitted to `length` values. Each step falls back on the next, as not every model offers it."""
    if origins.tolist() == [length]:
        future = _matrices(_cut(series, length, horizon))[1]
        with suppress(Exception):
            made = fitted.predict(horizon, future, _COVERAGES)
            return np.asarray_chkfinite([made[bound] for bound in _BOUNDS], float).T[None]
        return np.array([fitted.predict(horizon, future)["mean"]], float)
    if horizon == 1 and origins.max() < length:
        with suppress(Exception):
            return np.array(fitted.predict_in_sample()["fitted"], float)[origins, None]
    apply = fitted.forward if hasattr(fitted, "forward") else fitted.forecast  # the first keeps the parameters
    return _from_each_origin(lambda past, h: apply(past.values, h, *_matrices(past))["mean"], series, origins, horizon)


def _matrices(history: History) -> list[Any]:
    """The covariates up to the origin, and after it."""
    columns = list(history.covariates.values())
    return np.split(np.column_stack(columns), [len(history.values)]) if columns else [None, None]


def _cut(series: Series, origin: int, horizon: int) -> History:
    covariates = {
        name: np.array(interpolate_gaps(take_covariate(series, name, origin + horizon))) for name in series.covariates
    }
    dates = series.calendar.dates(series.start + np.arange(origin + horizon))
    return History(np.array(interpolate_gaps(series.values[:origin])), series.calendar.cycle, dates, covariates)


def _from_each_origin(
    forecast: Callable[[History, int], ArrayLike], series: Series, origins: Ints, horizon: int
) -> Floats:
    """NaN from the origins that are too early for the model. It must succeed from the last."""
    last = np.asarray(forecast(_cut(series, origins[-1], horizon), horizon), float)
    made = np.full((len(origins), *last.shape), np.nan)
    made[-1] = last
    for row, origin in enumerate(origins[:-1].tolist()):
        with suppress(Exception), np.errstate(all="ignore"):
            made[row] = np.asarray_chkfinite(forecast(_cut(series, origin, horizon), horizon), float)
    return made
