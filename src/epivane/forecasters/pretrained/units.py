"""The networks think in cases. Every function takes windows [series, periods] with NaN in the gaps."""

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.units import grid, one_case
from epivane.forecasters.pretrained.layout import Array

_LARGEST_MEAN = 1e5  # in cases; the networks have seen few series above it


def network_units(windows: Floats, grids: Floats) -> Floats:
    """What the networks take as one case."""
    mean = np.nansum(windows, axis=-1) / (~np.isnan(windows)).sum(axis=-1).clip(min=1)
    return np.maximum(one_case(windows, grids), mean / _LARGEST_MEAN)


def in_cases(windows: Floats) -> Array:
    grids = grid(windows)
    return in_units(windows, grids, network_units(windows, grids))


def in_units(windows: Floats, grids: Floats, units: Floats) -> Array:
    """A rounded rate becomes whole cases again: the networks tell 1 case from 0.9."""
    return (on_grid(windows, grids[:, None]) / units[:, None]).astype(np.float32)


def on_grid(values: Floats, grids: Floats) -> Floats:
    """Quantiles of a count are counts."""
    return np.where(grids > 0, np.rint(values / np.where(grids > 0, grids, 1)) * grids, values)
