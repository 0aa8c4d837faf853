"""What a network or another learner is asked to learn, and the past origins from which it is tried."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from epivane.core.arrays import Floats, Ints
from epivane.core.panel import Series
from epivane.forecasters.per_series import PerSeries, SeriesFit, require_observations

HELD_OUT_YEARS, _MOST_HELD_OUT = 4, 208  # years, and periods


@dataclass(frozen=True, eq=False)
class TrainingSeries:
    """The series that is learned and, in a stacked hybrid, the linear model's values for it."""

    series: Series
    linear_values: Floats | None = None  # from the series' start, running on past its end as forecasts

    def until(self, length: int) -> "TrainingSeries":
        return TrainingSeries(self.series.until(self.series.start + length - 1), self.linear_values)


@dataclass(frozen=True, eq=False)
class Fold:
    """Forecasts to be made after the first `origins` values of `data`, and what they should have been."""

    data: TrainingSeries
    origins: Ints
    truth: Floats  # [origin, horizon]; NaN where unknown


@dataclass(frozen=True, eq=False)
class HeldOut:
    """How a learner did on periods that it was not trained on."""

    one_step: Floats  # its error in each period; NaN where the period was not held out
    forecasts: Floats  # [origin, horizon], in closed loop; no lines if no origins were tried
    truth: Floats


class LearnerFit(SeriesFit, Protocol):
    @property
    def held_out(self) -> HeldOut: ...
    @property
    def seed(self) -> int: ...
    @property
    def paths(self) -> int: ...

    def point(self, data: TrainingSeries, horizon: int) -> Floats:
        """The forecast after `data`: the series that was learned, with the linear model's values carried on."""


@dataclass(frozen=True)
class Learner(PerSeries):
    """A model that can be the second part of a hybrid."""

    min_observations: ClassVar[int] = 18

    @property
    def usual_share(self) -> float | None:
        """How much of its change a hybrid applies; None to judge that from past origins."""
        return None

    @abstractmethod
    def learn(self, data: TrainingSeries, folds: Sequence[Fold], rng: np.random.Generator) -> LearnerFit: ...

    def estimate(self, series: Series, horizon: int, rng: np.random.Generator) -> LearnerFit:
        require_observations(series, self.min_observations, self.name)
        data, origins = TrainingSeries(series), held_out_origins(series)
        return self.learn(data, [Fold(data, origins, truth_after(series, origins, horizon))], rng)


def held_out_origins(series: Series) -> Ints:
    """Each observed period of the last third of the series, or of its last few years, as a count of values."""
    observed = np.flatnonzero(~np.isnan(series.values)) + 1
    return observed[-1 - min(len(observed) // 3, HELD_OUT_YEARS * series.calendar.season, _MOST_HELD_OUT) : -1]


def truth_after(series: Series, origins: Ints, horizon: int) -> Floats:
    return series.at(series.start + origins[:, None] + np.arange(horizon))


def known_before(fold: Fold) -> TrainingSeries:
    """What was known at the fold's first origin."""
    return fold.data.until(int(fold.origins[0]))
