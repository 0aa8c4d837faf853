"""A model of a whole panel, such as `auto`, as the linear part of a hybrid, which works on one series at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from epivane.core.arrays import Columns, Floats
from epivane.core.errors import EpivaneError
from epivane.core.forecast import Prediction
from epivane.core.model import Fitted, InSample, Model
from epivane.core.panel import Panel, Series
from epivane.core.quantiles import expectation
from epivane.core.run import Run
from epivane.core.spelling import spell
from epivane.forecasters.transform import Transform


@dataclass(frozen=True, eq=False)
class Alone:
    """The model chooses its own scale, so it is given the `data` as they are. Its answers go onto the hybrid's."""

    model: Model
    data: Series
    scale: Transform

    def fit_series(self, series: Series, horizon: int, rng: np.random.Generator) -> "AloneFit":
        if self.data.rescaled:
            raise EpivaneError(f"{spell(self.model)} needs the data as they are, so its hybrid cannot be in another.")
        covariates = series.covariates if self.model.capabilities.covariates else {}
        past, run = replace(self.data.until(series.last), covariates=covariates), Run(int(rng.integers(2**63)), jobs=1)
        fitted = self.model.fit(Panel((), (past,), past.calendar), horizon, run)
        if fitted.failures or (one_step := fitted.in_sample(run)[0]) is None:
            raise EpivaneError(fitted.failures.get(0, f"{spell(self.model)} gives no fitted values to learn from."))
        # These are means of the data, which lie above the means on a scale such as the logarithm.
        means = self.rescale(one_step.fitted)
        errors = series.values - means
        means = means + np.nansum(errors) / (int(np.count_nonzero(~np.isnan(errors))) or 1)
        one_step = replace(one_step, fitted=means, residuals=series.values - means)
        return AloneFit(self, fitted, one_step, run)

    def rescale(self, values: Floats) -> Floats:
        """Where the data have no zero, the scale may have no place for one."""
        return self.scale.forward(values.clip(min=self.data.known.min(initial=self.data.one_case) / 2))


@dataclass(frozen=True, eq=False)
class AloneFit:
    part: Alone
    fitted: Fitted
    one_step: InSample
    run: Run

    @property
    def label(self) -> str:
        return spell(self.part.model)

    def forecast(self, horizon: int) -> Prediction:
        made = self.fitted.forecast(horizon, self.run).finished()
        if made.failures:
            raise EpivaneError(made.failures[0])
        quantiles = self.part.rescale(made.quantiles[0])
        return Prediction(quantiles, expectation(quantiles, np.asarray))

    def in_sample(self) -> InSample:
        return self.one_step

    def tables(self) -> Mapping[str, Columns]:
        return self.fitted.tables(self.run)[0]
