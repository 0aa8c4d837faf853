"""All that the rest of epivane knows of a model."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from epivane.core.arrays import Columns, Floats
from epivane.core.errors import EpivaneError
from epivane.core.forecast import Forecast
from epivane.core.frequency import FREQUENCIES, ByFrequency, Frequency
from epivane.core.panel import Panel
from epivane.core.run import Run


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    """What a model can be given.

    Parameters
    ----------
    covariates : whether it uses covariates.
    transform : whether it is fitted on a transformed scale: logs, unless `transform` names another.
    frequencies : the names of those that it takes, such as `("weekly",)`; all if left out.

    Examples
    --------
    >>> capabilities = epivane.Capabilities(covariates=True, frequencies=("monthly",))
    """

    covariates: bool = False
    transform: bool = False
    frequencies: Sequence[str] = tuple(FREQUENCIES)

    def __post_init__(self) -> None:
        if self.covariates not in (True, False) or self.transform not in (True, False):
            raise EpivaneError("covariates and transform must each be True or False.")
        if not isinstance(self.frequencies, Collection) or not set() < set(self.frequencies) <= set(FREQUENCIES):
            raise EpivaneError(f"frequencies must list some of {', '.join(FREQUENCIES)}, not {self.frequencies!r}.")

    def require(self, frequency: Frequency, model: str) -> None:
        ByFrequency(model, {FREQUENCIES[name]: True for name in self.frequencies})[frequency]


def combine_capabilities(parts: Sequence["Model"], transform: bool) -> Capabilities:
    """Covariates go to the parts that take them, but every part must take the frequency."""
    shared = [name for name in FREQUENCIES if all(name in part.capabilities.frequencies for part in parts)]
    if not shared:
        raise EpivaneError("These models cannot be combined, since no frequency suits them all.")
    covariates = any(part.capabilities.covariates for part in parts)
    return Capabilities(covariates=covariates, transform=transform, frequencies=tuple(shared))


@dataclass(frozen=True, eq=False, slots=True)
class InSample:
    """One-step predictions of a series' own history: one a period, NaN where there is none."""

    fitted: Floats  # means, on the data's scale
    residuals: Floats  # on the scale that the model was fitted on
    parameters: int = 0  # estimated coefficients, the variance not counted
    arma_terms: int = 0  # those that cost a Ljung-Box test degrees of freedom
    deviations: Floats | float = 1.0  # what each error was divided by, to give all residuals one variance


class Fitted(Protocol):
    """Learned numbers, with the history they came from. Sequences follow the history's order."""

    @property
    def failures(self) -> Mapping[int, str]:
        """Why the series at these positions could not be fitted."""

    def forecast(self, horizon: int, run: Run) -> Forecast: ...

    def in_sample(self, run: Run) -> Sequence[InSample | None]: ...

    def tables(self, run: Run) -> Sequence[Mapping[str, Columns]]:
        """Each series' tables. The one named `summary` has one row, with the model's label under `model`."""


@dataclass(frozen=True, eq=False)
class FittedWrapper:
    """The base of a `Fitted` that changes only another's forecasts and tables."""

    inner: Fitted

    @property
    def failures(self) -> Mapping[int, str]:
        return self.inner.failures

    def in_sample(self, run: Run) -> Sequence[InSample | None]:
        return self.inner.in_sample(run)


@runtime_checkable
class Model(Protocol):
    """A frozen dataclass whose fields are the model's settings."""

    @property
    def capabilities(self) -> Capabilities: ...

    def fit(self, history: Panel, horizon: int, run: Run) -> Fitted: ...
