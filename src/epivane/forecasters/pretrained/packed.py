"""A panel's values in one array, cut into windows that end at any origin."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from epivane.core.arrays import Floats, Ints
from epivane.core.calendar import Calendar
from epivane.core.panel import Panel


@dataclass(frozen=True, eq=False)
class PackedPanel:
    calendar: Calendar
    values: Floats
    offsets: Ints
    starts: Ints
    lasts: Ints

    @classmethod
    def of(cls, panel: Panel) -> Self:
        lengths = np.array([len(series) for series in panel])
        values = np.concatenate([*(series.values for series in panel), [np.nan]])
        return cls(panel.calendar, values, np.cumsum(lengths) - lengths, panel.lasts - lengths + 1, panel.lasts)

    def cut(self, rows: Ints, ends: int | Ints, length: int) -> Floats:
        """[rows, length], ending at each of `ends`; NaN outside a series."""
        periods = np.reshape(ends, (-1, 1)) + np.arange(1 - length, 1)
        starts = self.starts[rows, None]
        inside = (periods >= starts) & (periods <= self.lasts[rows, None])
        return self.values[np.where(inside, self.offsets[rows, None] + periods - starts, -1)]
