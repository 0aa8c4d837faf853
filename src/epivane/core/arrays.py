"""The arrays that pass between layers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Days = NDArray[np.datetime64]

# Columns of equal length. One named `period` holds integer periods, which users see as `date`.
Columns = Mapping[str, Sequence[Any] | NDArray[Any]]


def one_row(**cells: Any) -> Columns:
    return {name: [cell] for name, cell in cells.items()}


def interpolate_gaps(values: Floats) -> Floats:
    """The values, with a straight line across each gap."""
    known = np.flatnonzero(~np.isnan(values))
    return values if len(known) == len(values) else np.interp(np.arange(len(values)), known, values[known])


def is_within(periods: Ints, spans: Sequence[tuple[int, int]]) -> Bools:
    """Whether each period lies in any of these spans, both ends included."""
    within = np.zeros(len(periods), bool)
    for first, last in spans:
        within |= (periods >= first) & (periods <= last)
    return within
