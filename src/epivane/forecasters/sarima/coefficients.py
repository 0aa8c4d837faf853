"""Coefficients in R's signs, with standard errors from the curvature of the log-likelihood."""

import math
from itertools import combinations_with_replacement

import numpy as np

from epivane.core.arrays import Columns, Floats, Ints
from epivane.forecasters.sarima.estimation import Estimates
from epivane.kernels.arma import Problem, run_filter
from epivane.kernels.arma_polynomials import PARTS, lag_polynomial
from epivane.kernels.arma_search import CONSTANT
from epivane.kernels.lanes import WIDTH
from epivane.kernels.least_squares import MIN_SQUARES

_PREFIXES = ("ar", "ma", "sar", "sma")
_SIGNS = (-1, 1, -1, 1)  # 1 - ar1 B, but 1 + ma1 B
_STEP = 4e-5  # two of them stay inside the bound on partial autocorrelations


def coefficient_table(data: Problem, estimates: Estimates, regressors: list[str]) -> Columns:
    form, parameters = estimates.form, estimates.parameters
    names = [f"{prefix}{lag + 1}" for prefix, order in zip(_PREFIXES, form, strict=False) for lag in range(order)]
    regressors = regressors if form[CONSTANT] else regressors[:-1]
    free = _free(estimates)
    values = _coefficients(parameters, estimates, len(regressors))
    steps = _STEP * np.eye(len(parameters))[free]
    slopes = np.array([_coefficients(parameters + step, estimates, len(regressors)) - values for step in steps]) / _STEP
    slopes = slopes.reshape(len(free), len(values))
    variances = np.einsum("ic,ij,jc->c", slopes, _covariance(data, estimates, steps), slopes)
    errors = np.sqrt(np.where(variances > 0, variances, np.nan))
    ratios = values / errors
    return {
        "term": [*names, *regressors],
        "estimate": values,
        "std_error": errors,
        "t": ratios,
        "p_value": np.array([math.erfc(abs(ratio) / math.sqrt(2)) for ratio in ratios]),
    }


def _free(estimates: Estimates) -> Ints:
    form, size = estimates.form, len(estimates.parameters)
    partials = [lag * PARTS + part for part in range(PARTS) for lag in range(form[part])]
    return np.array([*partials, *range(size - estimates.basis.mixing.shape[1], size - 1 + form[CONSTANT])], np.int64)


def _coefficients(parameters: Floats, estimates: Estimates, regressors: int) -> Floats:
    points, basis = parameters.repeat(WIDTH), estimates.basis
    factors = [
        sign * lag_polynomial(points, part, estimates.form[part])[WIDTH::WIDTH] for part, sign in enumerate(_SIGNS)
    ]
    regression = basis.scale * basis.mixing @ parameters[len(parameters) - basis.mixing.shape[1] :]
    return np.concatenate([*factors, regression[:regressors]])


def _covariance(data: Problem, estimates: Estimates, steps: Floats) -> Floats:
    """The inverse of the Hessian, by central differences; NaN if the fit is not at a proper maximum."""
    hessian = np.zeros((len(steps), len(steps)))
    for i, j in combinations_with_replacement(range(len(steps)), 2):
        corners = [steps[i] + steps[j], -steps[i] - steps[j], steps[i] - steps[j], steps[j] - steps[i]]
        losses = _losses(data, estimates, estimates.parameters + np.resize(corners, (WIDTH, steps.shape[1])))
        hessian[i, j] = hessian[j, i] = (losses[0] + losses[1] - losses[2] - losses[3]) / (4 * _STEP**2)
    proper = np.isfinite(hessian).all() and (np.linalg.eigvalsh(hessian) > 0).all()
    return np.asarray(np.linalg.inv(hessian), np.float64) if proper else np.full_like(hessian, np.nan)


def _losses(data: Problem, estimates: Estimates, points: Floats) -> Floats:
    """Minus the log-likelihood, up to a constant, of the parameters in each row."""
    residuals = run_filter(data, estimates.form, points.T.flatten())[0].reshape(-1, WIDTH)
    return 0.5 * estimates.observations * np.log((residuals**2).sum(axis=0) + MIN_SQUARES)
