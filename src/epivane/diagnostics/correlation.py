"""Correlation across lags, and the Ljung-Box test. A gap drops the pairs it is in; nothing is closed up or filled."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import lapack, toeplitz
from scipy.special import chdtrc

from epivane.core.arrays import Columns, Floats, Ints
from epivane.core.frequency import DAILY, MONTHLY, QUARTERLY, WEEKLY, YEARLY, ByFrequency
from epivane.diagnostics.attempts import require_variation
from epivane.diagnostics.groups import ratio

MIN_VALUES = 8
MAX_LAGS = ByFrequency("A correlogram", {DAILY: 56, WEEKLY: 104, MONTHLY: 36, QUARTERLY: 16, YEARLY: 10})
_NORMAL_95 = 1.96


@dataclass(frozen=True, eq=False, slots=True)
class Autocorrelation:
    n: int
    acf: Floats  # from lag 1
    pairs: Floats  # the number of known pairs at each lag

    @classmethod
    def of(cls, values: Floats, lags: int) -> Self:
        n = len(require_variation(values, MIN_VALUES))
        lags = min(lags, n // 2)
        centred, known = _centred(values), (~np.isnan(values)).astype(np.float64)
        products = _lagged_products(centred, centred, lags)
        return cls(n, products[1:] / products[0], _lagged_products(known, known, lags)[1:])

    @property
    def lags(self) -> Ints:
        return np.arange(1, len(self.acf) + 1)

    def table(self) -> Columns:
        paired = self.pairs > 0
        return {
            "lag": self.lags,
            "acf": np.where(paired, self.acf, np.nan),
            "pacf": np.where(paired, self._partial(), np.nan),
            "bound": np.full(len(self.acf), _NORMAL_95 / np.sqrt(self.n)),
        }

    def ljung_box(self, arma_terms: int | None = None) -> Columns:
        """At each lag. Given a model's AR and MA terms, also with that many fewer degrees of freedom."""
        q = self.n * (self.n + 2) * np.nancumsum(ratio(self.acf**2, self.pairs))  # without gaps, `pairs` is n - lag
        freedom = np.maximum(np.cumsum(self.pairs > 0) - [[0], [arma_terms or 0]], 0)
        plain, adjusted = chdtrc(np.where(freedom > 0, freedom, np.nan), q)
        table = {"lag": self.lags, "q": q, "p_value": plain}
        return table if arma_terms is None else {**table, "adjusted_df": freedom[1], "adjusted_p_value": adjusted}

    def _partial(self) -> Floats:
        """Row k of the inverse Cholesky factor is the Yule-Walker filter of order k, which ends in the PACF."""
        factor = np.linalg.cholesky(toeplitz(np.concatenate([[1.0], self.acf])))
        filters, _ = lapack.dtrtri(factor, lower=True)
        return -filters[1:, 0] / np.diagonal(filters)[1:]


def cross_correlation(errors: Floats, inputs: Floats, lags: int) -> Columns:
    """Each error against the input that many periods before it, from lag 0."""
    n = len(require_variation(errors, MIN_VALUES))
    lags = min(lags, n // 2)
    spread = n * np.nanstd(errors) * require_variation(inputs, MIN_VALUES).std()
    return {
        "lag": np.arange(lags + 1),
        "correlation": _lagged_products(_centred(errors), _centred(inputs), lags) / spread,
        "bound": np.full(lags + 1, _NORMAL_95 / np.sqrt(n)),
    }


def _centred(values: Floats) -> Floats:
    known = ~np.isnan(values)
    return np.where(known, values - values[known].mean(), 0.0)


def _lagged_products(later: Floats, earlier: Floats, lags: int) -> Floats:
    return np.correlate(np.concatenate([later, np.zeros(lags)]), earlier, "valid")
