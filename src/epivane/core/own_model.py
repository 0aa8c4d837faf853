"""What a user's own model is given, and what it must have."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from numpy.typing import ArrayLike

from epivane.core.arrays import Days, Floats
from epivane.core.model import Capabilities


@dataclass(frozen=True, eq=False)
class History:
    """One series up to a forecast's origin, with each gap filled by a straight line."""

    values: Floats  # one a period, oldest first
    season: int  # periods in a year; for days, 7
    dates: Days  # of the values, and then of the periods to forecast
    covariates: Mapping[str, Floats]  # one value for each date; empty unless the model declares that it takes them


@runtime_checkable
class Forecaster(Protocol):
    """The base of a model of your own. Write `forecast`, and set `capabilities` if the defaults do not fit.

    Examples
    --------
    >>> class Recent(epivane.Forecaster):
    ...     def forecast(self, history: epivane.History, horizon: int) -> list[float]:
    ...         return [history.values[-3:].mean()] * horizon
    >>> table = epivane.forecast("example:rotaBB", Recent(), by="age")
    """

    capabilities: Capabilities = Capabilities()

    @abstractmethod
    def forecast(self, history: History, horizon: int) -> ArrayLike:
        """Forecast one series. It is also called from past origins, and from several threads.

        Parameters
        ----------
        history : the series up to the origin.
        horizon : the number of periods to forecast.

        Returns
        -------
        For each period, one value, or the 23 quantiles at `epivane.LEVELS`. Single values get their intervals from
        the model's errors at past origins.
        """
