"""A fitted SARIMA: its forecasts, its residuals and its tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from epivane.core.arrays import Columns, Floats, Ints
from epivane.core.forecast import Prediction
from epivane.core.model import InSample
from epivane.forecasters.covariates import draw_futures
from epivane.forecasters.past_errors import overfit_of_pattern, predict_by_past_errors
from epivane.forecasters.sarima.coefficients import coefficient_table
from epivane.forecasters.sarima.differencing import polynomial
from epivane.forecasters.sarima.estimation import Estimates, problem
from epivane.forecasters.sarima.regressors import Regressors
from epivane.kernels.arma import run_filter
from epivane.kernels.arma_polynomials import PARTS
from epivane.kernels.arma_search import CONSTANT
from epivane.kernels.lanes import WIDTH


@dataclass(frozen=True, eq=False)
class FittedSarima:
    regressors: Regressors
    estimates: Estimates
    exact: bool
    skipped: int  # periods at the start that lack a covariate
    by_theory: bool  # or else intervals follow the past errors

    @property
    def label(self) -> str:
        return self._label(self.estimates.form)

    def forecast(self, horizon: int) -> Prediction:
        series = self.regressors.series
        past, (means, variances) = len(series), self._predict(horizon)
        residuals = self._residuals(means[:past], variances[:past])
        theory = self._sigma2(residuals) * variances[past:] + self._doubt_of_covariates(horizon)
        if self.by_theory:
            return Prediction.normal(means[past:], np.sqrt(theory))
        if self.regressors.fourier:
            theory *= overfit_of_pattern(past / series.calendar.year_length)
        return predict_by_past_errors(series, means, residuals, self._echoes(horizon), theory)

    def _doubt_of_covariates(self, horizon: int) -> Floats | float:
        """The variance that their unknown future adds."""
        futures = [replace(self.regressors, series=one) for one in draw_futures(self.regressors.series, horizon)]
        means = [replace(self, regressors=one)._predict(horizon)[0][-horizon:] for one in futures]
        return np.var(means, axis=0) if means else 0.0

    def in_sample(self) -> InSample:
        means, variances = self._predict(0)
        arma_terms = int(self.estimates.form[:PARTS].sum())
        rows = means, self._residuals(means, variances), np.sqrt(variances)
        fitted, residuals, deviations = (np.append(np.full(self.skipped, np.nan), row) for row in rows)
        return InSample(fitted, residuals, self._terms, arma_terms, deviations)

    def tables(self) -> Mapping[str, Columns]:
        regressors, estimates = self.regressors, self.estimates
        data = problem(estimates.basis.apply(regressors.rows(0)), regressors.differencing, self.exact)
        return {
            "summary": self._summary(),
            "coefficients": coefficient_table(data, estimates, regressors.names),
            "candidates": self._candidates(),
        }

    @property
    def _terms(self) -> int:
        return int(self.estimates.terms[self.estimates.best])

    def _predict(self, horizon: int) -> tuple[Floats, Floats]:
        """One-step means and relative variances. The future is a gap like any other."""
        basis, differencing = self.estimates.basis, self.regressors.differencing
        data = basis.apply(self.regressors.rows(horizon)), polynomial(differencing), differencing.season, self.exact
        _, means, variances = run_filter(data, self.estimates.form, self.estimates.parameters.repeat(WIDTH))
        means = means[::WIDTH] * basis.scale
        means[: differencing.lost] = np.nan
        return means, variances[::WIDTH]

    def _echoes(self, horizon: int) -> Floats:
        """What remains of a shock after 0, 1, 2... periods: the forecast from a lone 1 after zeros."""
        differencing, estimates = self.regressors.differencing, self.estimates
        rows = np.zeros((differencing.lost + horizon, 1))
        rows[differencing.lost :, 0] = [1.0, *[np.nan] * (horizon - 1)]
        data = rows, polynomial(differencing), differencing.season, False
        means = run_filter(data, estimates.form, estimates.parameters.repeat(WIDTH))[1][::WIDTH]
        return np.append(1.0, means[differencing.lost + 1 :])

    def _residuals(self, means: Floats, variances: Floats) -> Floats:
        """Innovations brought to one variance, as R's are."""
        return (self.regressors.series.values - means) / np.sqrt(variances)

    def _sigma2(self, residuals: Floats) -> float:
        known = residuals[~np.isnan(residuals)]
        return float(known @ known) / (len(known) - self._terms)

    def _has_constant(self, form: Ints) -> bool:
        return self.regressors.constant and bool(form[CONSTANT])

    def _orders(self, form: Ints) -> tuple[list[int], list[int]]:
        p, q, seasonal_p, seasonal_q = form[:PARTS].tolist()
        differencing = self.regressors.differencing
        return [p, differencing.regular, q], [seasonal_p, differencing.seasonal, seasonal_q]

    def _label(self, form: Ints) -> str:
        order, seasonal = self._orders(form)
        constant = self._has_constant(form)
        settings = []
        if constant != (self.regressors.differencing.count == 0):
            settings.append(f"constant={str(constant).lower()}")
        if self.regressors.fourier:
            settings.append(f"fourier={self.regressors.fourier}")
        if not self.exact:
            settings.append("method=css")
        groups: list[Sequence[object]] = [order, seasonal if any(seasonal) else [], settings]
        return "sarima" + "".join(f"({','.join(map(str, group))})" for group in groups if group)

    def _summary(self) -> Columns:
        estimates, best = self.estimates, self.estimates.best
        order, seasonal = self._orders(estimates.form)
        residuals = self.in_sample().residuals
        return {
            "order": [order],
            "seasonal_order": [seasonal],
            "constant": [self._has_constant(estimates.form)],
            "fourier": [self.regressors.fourier],
            **{name: [float(scores[best])] for name, scores in estimates.criteria().items()},
            "sigma2": [self._sigma2(residuals)],
            "n": [estimates.observations],
            "stationary_r2": [self._stationary_r2(residuals)],
        }

    def _stationary_r2(self, residuals: Floats) -> float:
        differenced = self.regressors.differencing.apply(self.regressors.series.values)
        differenced = differenced[~np.isnan(differenced)]
        if not len(differenced) or np.ptp(differenced) == 0:
            return np.nan
        return float(1 - np.nanmean(residuals**2) / differenced.var())

    def _candidates(self) -> Columns:
        estimates = self.estimates
        chosen = np.arange(len(estimates.forms)) == estimates.best
        return {
            "candidate": [self._label(form) for form in estimates.forms],
            **estimates.criteria(),
            "outcome": np.where(chosen, "chosen", np.where(estimates.accepted, "tried", "rejected")).tolist(),
        }
