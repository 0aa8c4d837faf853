"""What a model says of the periods after each series' last value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.errors import EpivaneError
from epivane.core.quantiles import LEVELS, expectation, gaussian


@dataclass(frozen=True, eq=False, slots=True)
class Prediction:
    """One series' forecast."""

    quantiles: Floats  # [horizon, 23]
    mean: Floats  # [horizon]
    label: str = ""  # the model that made it

    @classmethod
    def normal(cls, mean: Floats, deviation: Floats) -> Self:
        return cls(gaussian(mean, deviation), mean)


@dataclass(frozen=True, eq=False)
class Forecast:
    """A panel's forecast, in the panel's order. A failed series has NaN rows and a cause."""

    quantiles: Floats  # [series, horizon, 23]
    mean: Floats  # [series, horizon]
    labels: Sequence[str]  # the model that made each
    failures: Mapping[int, str]  # by position in the panel
    notes: tuple[str, ...] = ()  # what the user should know of it

    @classmethod
    def stack(cls, outcomes: Sequence[Prediction | EpivaneError], horizon: int) -> Self:
        quantiles = np.full((len(outcomes), horizon, len(LEVELS)), np.nan)
        mean = np.full((len(outcomes), horizon), np.nan)
        labels, failures = [""] * len(outcomes), {}
        for index, outcome in enumerate(outcomes):
            if isinstance(outcome, EpivaneError):
                failures[index] = outcome.text
            else:
                quantiles[index], mean[index], labels[index] = outcome.quantiles, outcome.mean, outcome.label
        return cls(quantiles, mean, labels, failures)

    def capped(self, ceilings: Floats) -> Self:
        """Never above each series' ceiling. The mean loses what lay above it."""
        rows = np.flatnonzero(self.quantiles[..., -1].max(axis=1, initial=0) > ceilings)
        if not len(rows):
            return self
        quantiles, mean, most = self.quantiles.copy(), self.mean.copy(), ceilings[rows, None, None]
        above = expectation(quantiles[rows], lambda values: np.maximum(values - most, 0))
        quantiles[rows] = np.minimum(quantiles[rows], most)
        mean[rows] = np.clip(mean[rows] - above, quantiles[rows, :, 0], most[..., 0])
        return replace(self, quantiles=quantiles, mean=mean)

    def finished(self) -> Self:
        """As users see it: ordered, never negative, and finite or else failed. Inner forecasts need not be."""
        quantiles = np.maximum(self.quantiles, 0.0)
        quantiles.sort(axis=-1)
        quantiles += 0.0  # turns -0.0 into 0.0
        mean = np.maximum(self.mean, 0.0) + 0.0
        broken = ~(np.isfinite(quantiles).all(axis=(1, 2)) & np.isfinite(mean).all(axis=1))
        quantiles[broken], mean[broken] = np.nan, np.nan
        diverged = dict.fromkeys(np.flatnonzero(broken).tolist(), "the forecast is not finite; try another model.")
        return replace(self, quantiles=quantiles, mean=mean, failures={**diverged, **self.failures})
