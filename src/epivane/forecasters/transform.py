"""The scale that a model is fitted on, and the way back to the data's."""

import math
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.errors import EpivaneError
from epivane.core.forecast import Prediction
from epivane.core.panel import Series
from epivane.core.quantiles import expectation, gaussian

TransformName = Literal["auto", "none", "log", "sqrt", "fourth-root"]

_POWERS = {"log": 0.0, "sqrt": 0.5, "fourth-root": 0.25}
_RECENT_YEARS = 3
_OFFSET_SHARE = 0.05  # of the recent mean: swings among values far below the usual ones say little of the next peak
_HEADROOM = 2.0


@dataclass(frozen=True)
class Transform:
    """(y + offset) to a power, where 0 stands for the logarithm."""

    power: float = 1.0
    offset: float = 0.0
    # Past this point on the model's scale, the logarithm runs on smoothly as a square root. It lies above all the
    # data, so it changes no fit; it stops a wide forecast of logs from coming back as an absurd number of cases.
    knee: float = np.inf

    @classmethod
    def choose(cls, name: TransformName, series: Series) -> Self:
        if name == "none" or (name == "auto" and series.rescaled):
            return cls()
        known = series.known
        if known.min() < 0:
            raise EpivaneError(f"transform={name} needs values of 0 or more, but this model is given negative ones.")
        if name == "auto":
            offset = series.one_case + _OFFSET_SHARE * float(known[-_RECENT_YEARS * series.calendar.season :].mean())
            return cls(0.0, offset, math.log(_HEADROOM * (known.max() + offset)))
        return cls(_POWERS[name], series.one_case if name == "log" and not known.all() else 0.0)

    def __str__(self) -> str:
        inner = f"y + {self.offset:g}" if self.offset else "y"
        return "none" if self.power == 1 else f"({inner})^{self.power:g}" if self.power else f"ln({inner})"

    def forward(self, values: Floats) -> Floats:
        if self.power:
            return (values + self.offset) ** self.power
        logs = np.log(values + self.offset)
        excess = np.maximum(logs - self.knee, 0.0)
        return logs - excess + 2 * np.expm1(excess / 2)

    def back(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):  # an infinite forecast fails its series later
            if self.power:
                raised = np.maximum(values, 0.0) ** (1 / self.power)
            else:
                raised = np.exp(np.minimum(values, self.knee)) * (1 + np.maximum(values - self.knee, 0.0) / 2) ** 2
        return np.maximum(raised - self.offset, 0.0)

    def prediction(self, inner: Prediction) -> Prediction:
        if self.power == 1:
            return inner
        return Prediction(self.back(inner.quantiles), expectation(inner.quantiles, self.back))

    def fitted(self, inner: Floats, residuals: Floats) -> Floats:
        """One-step means on the data's scale, taking the errors on the model's scale as Gaussian."""
        errors = residuals[~np.isnan(residuals)]
        if self.power == 1 or not len(errors):
            return inner
        return expectation(gaussian(inner, np.sqrt(np.mean(errors**2, keepdims=True))), self.back)
