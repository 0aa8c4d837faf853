"""A series' covariates, as far as a forecast needs them."""

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.errors import EpivaneError
from epivane.core.panel import Series


def take_covariate(series: Series, name: str, length: int) -> Floats:
    """Its first `length` periods; NaN where it is unknown."""
    given = series.covariates[name][:length]
    if np.isnan(given[: len(series)]).all():
        raise EpivaneError(
            f"the covariate {name!r} has no values up to {series.calendar.label(series.last)}. Leave it out, or drop "
            "the rows before it begins."
        )
    return extend(given, length)


def require_future(series: Series, periods: int) -> None:
    for name, column in series.covariates.items():
        if len(unknown := np.flatnonzero(np.isnan(extend(column[len(series) :], periods)))):
            first, last = (series.calendar.label(series.last + 1 + at) for at in (unknown[0], periods - 1))
            raise EpivaneError(
                f"the covariate {name!r} has no value for {first}. Add rows up to {last} that give it and leave the "
                "count empty, or shorten `--horizon`."
            )


def extend(column: Floats, length: int) -> Floats:
    return np.concatenate([column, np.full(length, np.nan)])[:length]


def carry_forward(values: Floats) -> Floats:
    """A line across a gap would show a model, among its lags, the very value that ends the gap."""
    return values[np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(len(values))))]
