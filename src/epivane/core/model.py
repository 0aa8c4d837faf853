"""All that the rest of epivane knows of a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from epivane.core.arrays import Columns, Floats
from epivane.core.forecast import Forecast
from epivane.core.panel import Panel
from epivane.core.run import Run


@dataclass(frozen=True, eq=False, slots=True)
class InSample:
    """One-step predictions of a series' own history: one a period, NaN where there is none."""

    fitted: Floats  # means, on the data's scale
    residuals: Floats  # on the scale that the model was fitted on
    parameters: int = 0  # estimated coefficients, the variance not counted
    arma_terms: int = 0  # those that cost a Ljung-Box test degrees of freedom


class Fitted(Protocol):
    """Learned numbers, with the history they came from. Sequences follow the history's order."""

    @property
    def failures(self) -> Mapping[int, str]:
        """Why the series at these positions could not be fitted."""

    def forecast(self, horizon: int, run: Run) -> Forecast: ...

    def in_sample(self, run: Run) -> Sequence[InSample | None]: ...

    def tables(self, run: Run) -> Sequence[Mapping[str, Columns]]:
        """Each series' tables. The one named `summary` has one row, with the model's label under `model`."""


@runtime_checkable
class Model(Protocol):
    """A frozen dataclass whose fields are the model's settings."""

    def fit(self, history: Panel, horizon: int, run: Run) -> Fitted: ...
