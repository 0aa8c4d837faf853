"""What all models from outside epivane share: errors from past origins, intervals, and a place in hybrids."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from epivane.core.arrays import Columns, Floats, Ints
from epivane.core.errors import EpivaneError
from epivane.core.forecast import Prediction
from epivane.core.model import InSample
from epivane.core.panel import Series
from epivane.core.quantiles import LEVELS, MEDIAN, expectation
from epivane.forecasters.bootstrap import PATHS, draw_shocks
from epivane.forecasters.folds import Fold, HeldOut, Learner, TrainingSeries, known_before
from epivane.forecasters.transform import Transform, TransformName

_USUAL_GROWTH = 0.5  # as a random walk's errors grow
_GROWTH_LIMITS = (0.0, 0.75)
_DRAWS = 10_000
_MAX_ONE_STEP = 156  # fitted values; each may cost a forecast

# Forecasts [origin, horizon], or quantiles [origin, horizon, 23], after the first `origins` values of a series.
Predictor = Callable[[Series, Ints, int], Floats]


@dataclass(frozen=True, eq=False)
class Foreign(Learner):
    min_observations = 12  # the last third of them gives the held-out errors
    __eq__, __hash__ = object.__eq__, object.__hash__  # a user's objects may not be comparable

    model: Any
    label: str
    transform: TransformName = field(default="none", kw_only=True)

    @property
    def name(self) -> str:
        return self.label

    spelling = name

    def complete_label(self, label: str) -> str:
        return label

    @abstractmethod
    def train(self, series: Series, seed: int) -> Predictor:
        """Learn from this series, without changing the user's object."""

    def learn(self, data: TrainingSeries, folds: Sequence[Fold], rng: np.random.Generator) -> "ForeignFit":
        seed = int(rng.integers(2**31))
        with self.blame():
            return ForeignFit(self, data, folds, seed, self.train(self.show(data), seed))

    def show(self, data: TrainingSeries) -> Series:
        """In a stack, the linear model's values are one more covariate."""
        if data.linear_values is None or not self.capabilities.covariates:
            return data.series
        return replace(data.series, covariates={**data.series.covariates, "(linear)": data.linear_values})

    @contextmanager
    def blame(self) -> Iterator[None]:
        """Whatever the model raises fails this series alone."""
        try:
            yield
        except EpivaneError:
            raise
        except Exception as error:
            raise EpivaneError(f"{self.label} raised {type(error).__name__}: {error}") from error


@dataclass(frozen=True, eq=False)
class ForeignFit:
    model: Foreign
    data: TrainingSeries
    folds: Sequence[Fold]
    seed: int
    predictor: Predictor
    paths: int = PATHS

    @property
    def label(self) -> str:
        return self.model.label

    def point(self, data: TrainingSeries, horizon: int) -> Floats:
        return _medians(self._predict(data, horizon))[0]

    def forecast(self, horizon: int) -> Prediction:
        made = self._predict(self.data, horizon)[0]
        if made.ndim == 2:
            return Prediction(np.sort(made), expectation(np.sort(made), np.asarray))
        # Errors in cases grow with the level, so they are measured in logs.
        raw = self.model.transform == "none" and self.data.series.known.min() >= 0
        scale = Transform.choose("auto" if raw else "none", replace(self.data.series, rescaled=False))
        truth, past, point = (
            scale.forward(values.clip(min=0)) if raw else values
            for values in (self.held_out.truth, self.held_out.forecasts, made)
        )
        quantiles = point[:, None] + self._error_quantiles(truth - past, horizon)
        return Prediction(scale.back(quantiles) if raw else quantiles, made)

    def _error_quantiles(self, errors: Floats, horizon: int) -> Floats:
        """[horizon, 23]. The errors' size grows as a power of the horizon, and all horizons share one shape."""
        seen = np.flatnonzero(np.nansum(errors**2, axis=0))
        power = _USUAL_GROWTH
        if len(seen) > 1:
            sizes = np.log(np.nanmean(errors[:, seen] ** 2, axis=0)) / 2
            power = np.clip(np.polyfit(np.log(seen + 1), sizes, 1)[0], *_GROWTH_LIMITS)
        standard = (errors / np.arange(1, errors.shape[1] + 1) ** power).ravel()
        # Mirrored, so that a bias widens the intervals.
        shocks = draw_shocks(np.append(standard, -standard), _DRAWS, 1, np.random.default_rng(self.seed))
        return np.outer(np.arange(1, horizon + 1) ** power, np.quantile(shocks, LEVELS))

    @cached_property
    def held_out(self) -> HeldOut:
        model, series, first = self.model, self.model.show(self.data), known_before(self.folds[0])
        truth, one_step = np.vstack([fold.truth for fold in self.folds]), np.full(len(series), np.nan)
        unseen = np.arange(len(first.series), len(series))
        with model.blame():
            early = model.train(model.show(first), self.seed)
            made = [_medians(early(model.show(fold.data), fold.origins, truth.shape[1])) for fold in self.folds]
            if self.folds[0].data is not self.data:  # only a hybrid needs these
                one_step[unseen] = series.values[unseen] - _medians(early(series, unseen, 1))[:, 0]
        if np.isnan(truth - np.vstack(made)).all():
            raise EpivaneError(f"{self.label} gave no forecast from any past origin, so its errors are unknown.")
        return HeldOut(one_step, np.vstack(made), truth)

    @cached_property
    def _fitted(self) -> Floats:
        series, fitted = self.model.show(self.data), np.full(len(self.data.series), np.nan)
        origins = np.arange(1, len(series))[-_MAX_ONE_STEP:]
        with self.model.blame():
            fitted[origins] = _medians(self.predictor(series, origins, 1))[:, 0]
        return fitted

    def in_sample(self) -> InSample:
        return InSample(self._fitted, self.data.series.values - self._fitted)

    def tables(self) -> Mapping[str, Columns]:
        return {"summary": {"n": [len(self.data.series.known)]}}

    def _predict(self, data: TrainingSeries, horizon: int) -> Floats:
        series = self.model.show(data)
        with self.model.blame():
            return self.predictor(series, np.array([len(series)]), horizon)


def _medians(made: Floats) -> Floats:
    return made if made.ndim == 2 else np.sort(made)[..., MEDIAN]
