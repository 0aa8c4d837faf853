"""The scale that a model is fitted on, and the way back to the data's."""

from dataclasses import dataclass
from typing import Literal, Self, cast, get_args

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.errors import EpivaneError, suggest
from epivane.core.forecast import Prediction
from epivane.core.panel import Series
from epivane.core.quantiles import MEDIAN, expectation, gaussian

_Word = Literal["auto", "none", "log", "sqrt", "fourth-root", "box-cox"]
TransformName = _Word | float  # a number is Box-Cox's lambda

_POWERS = {"log": 0.0, "sqrt": 0.5, "fourth-root": 0.25}
_LAMBDAS = np.arange(-100, 201) / 100  # the range that R searches, in the two decimals that papers quote
_RECENT_YEARS = 3
_OFFSET_SHARE = 0.05  # of the recent mean: swings among values far below the usual ones say little of the next peak
_HEADROOM = 2.0
_STEADY_RISE, _FEWEST_FOR_A_LINE = 0.8, 8  # the correlation of the values with time, and their number


def check_transform(name: object) -> TransformName:
    if (word := str(name).lower()) in get_args(_Word):
        return cast(_Word, word)
    try:
        power = float(word)
    except ValueError:
        raise EpivaneError(f"There is no transform {name!r}. {suggest(word, get_args(_Word))}") from None
    if not _LAMBDAS[0] <= power <= _LAMBDAS[-1]:
        raise EpivaneError(f"Box-Cox's lambda must be between {_LAMBDAS[0]:g} and {_LAMBDAS[-1]:g}, not {name}.")
    return power


@dataclass(frozen=True)
class Transform:
    """(y + offset) to a power, where 0 stands for the logarithm."""

    power: float = 1.0
    offset: float = 0.0
    # Past this value of y + offset, the scale runs on smoothly as a square root. It lies above all the data, so it
    # changes no fit; it stops a wide forecast of logs from coming back as an absurd number of cases.
    knee: float = np.inf
    box_cox: bool = False  # less 1, and over the power

    @classmethod
    def choose(cls, name: TransformName, series: Series) -> Self:
        if (name := check_transform(name)) == "none" or (name == "auto" and series.rescaled):
            return cls()
        known = series.known
        if known.min() < 0:
            raise EpivaneError(f"transform={name} needs values of 0 or more, but this model is given negative ones.")
        if name == "auto":
            offset = series.one_case + _OFFSET_SHARE * float(known[-_RECENT_YEARS * series.calendar.season :].mean())
            return cls() if _rises_evenly(series, offset) else cls(0.0, offset, _HEADROOM * (known.max() + offset))
        power = estimate_lambda(series) if name == "box-cox" else _POWERS[name] if isinstance(name, str) else name
        offset = series.one_case if power <= 0 and not known.all() else 0.0
        knee = _HEADROOM * (known.max() + offset) if power < 0 else np.inf  # or the way back would reach infinity
        return cls(power, offset, knee, name not in _POWERS and power != 1)

    def __str__(self) -> str:
        inner = f"y + {self.offset:g}" if self.offset else "y"
        if self.box_cox and self.power:
            return f"box-cox({inner}, lambda = {self.power:g})"
        return "none" if self.power == 1 else f"({inner})^{self.power:g}" if self.power else f"ln({inner})"

    def forward(self, values: Floats) -> Floats:
        shifted = values + self.offset
        if self.knee == np.inf:
            return self._raise(shifted)
        excess = np.sqrt(np.maximum(shifted / self.knee, 1.0)) - 1
        return self._raise(np.minimum(shifted, self.knee)) + 2 * self.knee**self.power * excess

    def back(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):  # an infinite forecast fails its series later
            if self.knee == np.inf:
                return np.maximum(self._root(values) - self.offset, 0.0)
            knee = self._raise(np.array(self.knee))
            excess = np.maximum(values - knee, 0.0) / (2 * self.knee**self.power)
            return np.maximum(self._root(np.minimum(values, knee)) * (1 + excess) ** 2 - self.offset, 0.0)

    def _raise(self, values: Floats) -> Floats:
        if not self.power:
            return np.log(values)
        return (values**self.power - 1) / self.power if self.box_cox else values**self.power

    def _root(self, values: Floats) -> Floats:
        if not self.power:
            return np.exp(values)
        return np.maximum(self.power * values + 1 if self.box_cox else values, 0.0) ** (1 / self.power)

    def prediction(self, inner: Prediction) -> Prediction:
        if self.power == 1:
            return inner
        quantiles = inner.quantiles
        if self.knee < np.inf:  # no past error says how far beyond both the data and the median an outcome may lie
            start = np.maximum(quantiles[:, MEDIAN, None], self._raise(np.array(self.knee)))
            unit = self.knee**self.power
            quantiles = np.minimum(quantiles, start) + unit * np.log1p(np.maximum(quantiles - start, 0.0) / unit)
        return Prediction(self.back(quantiles), expectation(quantiles, self.back))

    def fitted(self, inner: Floats, residuals: Floats) -> Floats:
        """One-step means on the data's scale, taking the errors on the model's scale as Gaussian."""
        errors = residuals[~np.isnan(residuals)]
        if self.power == 1 or not len(errors):
            return inner
        return expectation(gaussian(inner, np.sqrt(np.mean(errors**2, keepdims=True))), self.back)


def estimate_lambda(series: Series) -> float:
    """The power under which the seasons' spreads are most alike (Guerrero, 1993), as R's `BoxCox.lambda` finds it."""
    length = max(series.calendar.cycle, 2)
    seasons = series.values[len(series) % length :].reshape(-1, length)
    seasons = seasons[((~np.isnan(seasons)).sum(axis=1) > length / 2) & (seasons > 0).any(axis=1)]
    means, spreads = np.nanmean(seasons, axis=1), np.nanstd(seasons, axis=1, ddof=1)
    if np.count_nonzero(spreads) < 2:
        raise EpivaneError(
            f"Box-Cox needs {2 * length} varying values to estimate lambda. Give one, as in `--transform 0.5`."
        )
    lambdas = _LAMBDAS if series.known.all() else _LAMBDAS[_LAMBDAS >= 0]
    ratios = spreads / means ** (1 - lambdas[:, None])
    return float(lambdas[np.argmin(ratios.std(axis=1) / ratios.mean(axis=1))])


def _rises_evenly(series: Series, offset: float) -> bool:
    """Whether a rising line is likelier than steady growth. On logs, a line's steep start passes for an epidemic."""
    values, times = series.known, np.flatnonzero(~np.isnan(series.values))
    if len(values) < _FEWEST_FOR_A_LINE or not np.ptp(values) or np.corrcoef(times, values)[0, 1] < _STEADY_RISE:
        return False
    logs = np.log(values + offset)
    line, growth = (np.var(one - np.polyval(np.polyfit(times, one, 1), times)) for one in (values, logs))
    return bool(line < growth * np.exp(2 * logs.mean()))
