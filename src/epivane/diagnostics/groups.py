"""Sums, means and ratios of values that have gaps."""

import numpy as np

from epivane.core.arrays import Floats, Ints


def totals_by(groups: Ints, values: Floats, count: int = 0) -> tuple[Floats, Ints]:
    """Each group's sum and its number of known values."""
    known = ~np.isnan(values)
    sums = np.bincount(groups, np.where(known, values, 0.0), count).astype(np.float64)
    return sums, np.bincount(groups[known], minlength=len(sums))


def means_by(groups: Ints, values: Floats, count: int = 0) -> Floats:
    return ratio(*totals_by(groups, values, count))


def ratio(numerator: Floats, denominator: Floats | Ints | float) -> Floats:
    """NaN where the denominator is not positive."""
    return numerator / np.where(np.asarray(denominator) > 0, denominator, np.nan)
