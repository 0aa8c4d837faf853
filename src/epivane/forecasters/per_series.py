"""Lifts a model of one series to a panel: its transform, its seed, the cores and the failures."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Protocol, TypeVar

import numpy as np

from epivane.core.arrays import Columns
from epivane.core.errors import EpivaneError
from epivane.core.forecast import Forecast, Prediction
from epivane.core.model import Capabilities, InSample
from epivane.core.panel import Panel, Series
from epivane.core.run import Run
from epivane.core.spelling import add_setting, spec_name
from epivane.forecasters.covariates import describe_unknown
from epivane.forecasters.transform import Transform, TransformName

Result = TypeVar("Result")

UNIVARIATE = Capabilities(transform=True)
WITH_COVARIATES = replace(UNIVARIATE, covariates=True)


class SeriesFit(Protocol):
    """A model fitted to one series, on that series' scale. It must pickle, and give the same answer each time."""

    @property
    def label(self) -> str:
        """A spec of what was fitted, such as `sarima(0,1,1)(0,1,1)`, which must give the same forecast."""

    def forecast(self, horizon: int) -> Prediction: ...

    def in_sample(self) -> InSample: ...

    def tables(self) -> Mapping[str, Columns]:
        """Any named tables. `summary`, if given, has one row."""


@dataclass(frozen=True)
class PerSeries(ABC):
    """The base of every spec whose series are fitted one at a time."""

    transform: TransformName = field(default="auto", kw_only=True)

    @property
    def name(self) -> str:
        return spec_name(self)

    @property
    def capabilities(self) -> Capabilities:
        return UNIVARIATE

    @abstractmethod
    def estimate(self, series: Series, horizon: int, rng: np.random.Generator) -> SeriesFit:
        """Fit a series that is already transformed. An EpivaneError fails this series alone."""

    def scale_for(self, series: Series) -> Transform:
        return Transform.choose(self.transform, series)

    def fit_series(self, series: Series, horizon: int, rng: np.random.Generator) -> "Transformed":
        transform = self.scale_for(series)
        covariates = series.covariates if self.capabilities.covariates else {}
        rescaled = replace(series, values=transform.forward(series.values), covariates=covariates, rescaled=True)
        fit = self.estimate(rescaled, horizon, rng)
        return Transformed(fit, transform, self.complete_label(fit.label))

    def complete_label(self, label: str) -> str:
        """A fit sees only the transformed series, so its label lacks the transform."""
        return label if self.transform == type(self).transform else add_setting(label, "transform", self.transform)

    def fit(self, history: Panel, horizon: int, run: Run) -> "FittedPanel":
        self.capabilities.require(history.calendar.frequency, self.name)
        fit = partial(_answer, partial(_fit, self, horizon, run.serial))
        notes = describe_unknown(history, horizon) if self.capabilities.covariates else ()
        return FittedPanel(run.map(fit, history.series, "Fitting"), notes)


@dataclass(frozen=True)
class Transformed:
    inner: SeriesFit
    transform: Transform
    label: str

    def forecast(self, horizon: int) -> Prediction:
        return replace(self.transform.prediction(self.inner.forecast(horizon)), label=self.label)

    def in_sample(self) -> InSample:
        inner = self.inner.in_sample()
        return replace(inner, fitted=self.transform.fitted(inner.fitted, inner.residuals))

    def tables(self) -> Mapping[str, Columns]:
        tables = self.inner.tables()
        summary = {"model": [self.label], "transform": [str(self.transform)], **tables.get("summary", {})}
        return {**tables, "summary": summary}


@dataclass(frozen=True)
class FittedPanel:
    fits: Sequence[SeriesFit | EpivaneError]
    notes: tuple[str, ...] = ()

    @property
    def failures(self) -> Mapping[int, str]:
        return {index: fit.text for index, fit in enumerate(self.fits) if isinstance(fit, EpivaneError)}

    def forecast(self, horizon: int, run: Run) -> Forecast:
        made = Forecast.stack(self._ask(lambda fit: fit.forecast(horizon), run, "Forecasting"), horizon)
        return replace(made, notes=self.notes)

    def in_sample(self, run: Run) -> Sequence[InSample | None]:
        answers = self._ask(lambda fit: fit.in_sample(), run, "Checking the fit")
        return [None if isinstance(answer, EpivaneError) else answer for answer in answers]

    def tables(self, run: Run) -> Sequence[Mapping[str, Columns]]:
        answers = self._ask(lambda fit: fit.tables(), run, "Making tables")
        return [{} if isinstance(answer, EpivaneError) else answer for answer in answers]

    def _ask(self, question: Callable[[SeriesFit], Result], run: Run, description: str) -> list[Result | EpivaneError]:
        return run.map(partial(_answer, question), self.fits, description)


def require_observations(series: Series, least: int, model: str) -> None:
    if (count := len(series.known)) < least:
        held = "1 observation is" if count == 1 else f"{count} observations are"
        raise EpivaneError(f"{held} too few: {model} needs at least {least}. Try `--model auto`.")


def _fit(model: PerSeries, horizon: int, run: Run, series: Series) -> SeriesFit:
    return model.fit_series(series, horizon, run.rng())


def _answer(question: Callable[[Any], Result], asked: object) -> Result | EpivaneError:
    if isinstance(asked, EpivaneError):
        return asked
    try:
        return question(asked)
    except EpivaneError as error:
        return error.with_traceback(None)
