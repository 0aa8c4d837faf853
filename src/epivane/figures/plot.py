"""A plot is a chart without data, and a table to draw in it. The report builds each chart once, for all series."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt
import numpy as np

from epivane.core.arrays import Floats
from epivane.core.calendar import Calendar

_DIGITS = 4


@dataclass(frozen=True)
class Axes:
    """All that a chart knows of its data."""

    calendar: Calendar
    y: str  # the title, with its unit
    whole: bool = False  # counts, which get no tick between whole numbers
    width: str = "room"  # in pixels, as a Vega expression; the page gives this parameter when it draws
    keyed: bool = True  # whether to show the legend


@dataclass(frozen=True, eq=False)
class Plot:
    title: str
    draw: Callable[[Axes], alt.LayerChart]
    axes: Axes
    table: Mapping[str, Any]  # columns: lists, arrays or polars series
    wide: bool = True  # otherwise two go side by side

    def columns(self) -> dict[str, list[Any]]:
        """The table as JSON holds it: ISO dates for `period` and `origin`, null for NaN, and few digits."""
        columns = {}
        for name, column in self.table.items():
            values = np.asarray(column)
            if name in ("period", "origin"):
                values = self.axes.calendar.dates(values).astype(str)
            columns[name] = _shortened(values) if values.dtype.kind == "f" else values.tolist()
        return columns


Figure = Sequence[Plot]


def _shortened(values: Floats) -> list[float | int | None]:
    known = np.isfinite(values)
    values = np.where(known, values, 0.0)
    magnitude = np.floor(np.log10(np.abs(values), out=np.zeros(len(values)), where=values != 0))
    scale = 10.0 ** np.clip(_DIGITS - 1 - magnitude, 0, 22)
    rounded = (np.rint(values * scale) / scale).tolist()
    return [(int(x) if x.is_integer() else x) if ok else None for x, ok in zip(rounded, known.tolist(), strict=True)]
