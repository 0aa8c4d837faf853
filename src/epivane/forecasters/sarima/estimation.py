"""From a series and the orders allowed to the best fit: the scaling on the way into the kernels, and back."""

import math
from dataclasses import dataclass

import numpy as np

from epivane.core.arrays import Floats, Ints, interpolate_gaps
from epivane.core.errors import EpivaneError
from epivane.forecasters.criteria import Criterion, criteria, penalties
from epivane.forecasters.per_series import require_observations
from epivane.forecasters.sarima.differencing import Differencing, polynomial
from epivane.forecasters.sarima.regressors import Regressors
from epivane.kernels.arma import Problem
from epivane.kernels.arma_polynomials import PARTS
from epivane.kernels.arma_search import CONSTANT, MAX_CANDIDATES, search
from epivane.kernels.least_squares import MIN_SQUARES


@dataclass(frozen=True, eq=False)
class Basis:
    """Kernels see the values over `scale`, and regressors made orthonormal, so that all parameters are of a size."""

    scale: float
    mixing: Floats  # [regressor, basis column]; a regressor that adds nothing has a row of zeros

    def apply(self, rows: Floats) -> Floats:
        data = np.empty((len(rows), 1 + self.mixing.shape[1]))
        data[:, 0], data[:, 1:] = rows[:, 0] / self.scale, rows[:, 1:] @ self.mixing
        return data


@dataclass(frozen=True, eq=False)
class Estimates:
    """Every form tried, each a row of p, q, P, Q and whether the last regressor is in; and the best's parameters."""

    basis: Basis
    observations: int
    forms: Ints
    squares: Floats
    accepted: Ints
    best: int
    parameters: Floats

    @property
    def form(self) -> Ints:
        return self.forms[self.best]

    @property
    def terms(self) -> Ints:
        """How many coefficients each form has."""
        regressors = self.basis.mixing.shape[1]
        return self.forms[:, :PARTS].sum(axis=1) + (regressors - 1 + self.forms[:, CONSTANT] if regressors else 0)

    def criteria(self) -> dict[str, Floats]:
        variances = (self.squares + MIN_SQUARES) * self.basis.scale**2 / self.observations
        return criteria(variances, self.terms, self.observations)


def estimate(regressors: Regressors, limits: Ints, criterion: Criterion, exact: bool) -> Estimates:
    """Search the forms between `limits[0]` and `limits[1]`; if they are equal, fit that one."""
    differencing, rows = regressors.differencing, regressors.rows(0)
    observations = int(np.count_nonzero(~np.isnan(rows[differencing.lost :, 0])))
    needed = int(limits[0, :PARTS].sum()) + rows.shape[1] + 2
    lost = len(regressors.series.known) - observations + max(differencing.lost - len(rows), 0)
    require_observations(regressors.series, lost + needed, "this sarima")
    basis, least_squares = _orthonormal(rows, differencing, regressors.constant)
    start = np.concatenate([np.zeros(PARTS * limits[1, :PARTS].max()), least_squares])
    forms, accepted = np.empty((MAX_CANDIDATES, PARTS + 1), np.int64), np.empty(MAX_CANDIDATES, np.int64)
    parameters, squares = np.empty((MAX_CANDIDATES, len(start))), np.empty(MAX_CANDIDATES)
    data, penalty = problem(basis.apply(rows), differencing, exact), penalties(criterion, observations, len(start))
    count, best = search(data, limits, start, penalty, observations, forms, parameters, squares, accepted)
    if not math.isfinite(squares[best]):
        raise EpivaneError("the likelihood of this SARIMA cannot be computed. Try other orders.")
    tried = (forms[:count].copy(), squares[:count].copy(), accepted[:count].copy())
    return Estimates(basis, observations, *tried, best, parameters[best].copy())


def problem(data: Floats, differencing: Differencing, exact: bool) -> Problem:
    """Without gaps, differencing beforehand gives the same likelihood from a smaller state."""
    if np.isnan(data[:, 0]).any():
        return data, polynomial(differencing), differencing.season, exact
    return differencing.apply(data), np.ones(1), differencing.season, exact


def _orthonormal(rows: Floats, differencing: Differencing, constant: bool) -> tuple[Basis, Floats]:
    """The basis, and the least-squares coefficients in it. The last column stays the constant's alone."""
    values, columns = differencing.apply(interpolate_gaps(rows[:, 0])), differencing.apply(rows[:, 1:])
    useful = _useful(columns, np.abs(rows[:, 1:]).max(axis=0), constant)
    mixing = np.zeros((columns.shape[1], len(useful)))
    if len(useful):
        mixing[useful] = np.linalg.inv(np.linalg.qr(columns[:, useful], mode="r")) * math.sqrt(len(values))
    columns = columns @ mixing
    coefficients = values @ columns / len(values)
    errors = values - columns @ coefficients
    scale = math.sqrt(errors @ errors / len(values)) + 1e-6 * float(np.abs(values).max()) or 1.0
    return Basis(scale, mixing), coefficients / scale


def _useful(columns: Floats, sizes: Floats, constant: bool) -> Ints:
    """The columns that the constant and those before them do not already give."""
    order = np.roll(np.arange(columns.shape[1]), int(constant))
    if len(order) == int(constant):
        return order
    novelty = np.abs(np.diagonal(np.linalg.qr(columns[:, order], mode="r")))
    return np.sort(order[novelty > 1e-8 * sizes[order]])
