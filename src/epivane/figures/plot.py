"""A plot is a chart without data, and a table to draw in it. The report builds each chart once, for all series."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import altair as alt
import numpy as np
from rich.cells import cell_len

from epivane.core.arrays import Floats
from epivane.core.calendar import Calendar

_DIGITS = 4
_EXACT_DIGITS = 15  # of a whole number, in JavaScript


@dataclass(frozen=True)
class Axes:
    """All that a chart knows of its data."""

    calendar: Calendar
    y: str  # the title, with its unit
    whole: bool = False  # counts, which get no tick between whole numbers
    width: str = "room"  # in pixels, as a Vega expression; the page gives this parameter when it draws
    keyed: bool = True  # whether to show the legend
    x: str | None = None  # the title of a time axis
    top: float | None = None  # where the y axis cuts off ranges
    bottom: float | None = None
    names: tuple[int, ...] = ()  # the length of each of the users' names that it shows


@dataclass(frozen=True, eq=False)
class Plot:
    title: str
    draw: Callable[[Axes], alt.LayerChart]
    axes: Axes
    table: Mapping[str, Any]  # columns: lists, arrays or polars series
    wide: bool = True  # otherwise two go side by side
    reach: tuple[float, ...] = ()  # values that its y axis must hold, beside its own
    height: int = 0  # the least, in pixels

    def arrays(self) -> dict[str, np.ndarray]:
        """The table, with dates for `period` and `origin`."""
        arrays = {name: np.asarray(column) for name, column in self.table.items()}
        return arrays | {
            name: self.axes.calendar.dates(arrays[name]) for name in ("period", "origin") if name in arrays
        }

    def columns(self) -> dict[str, list[Any]]:
        return dict(zip(self.table, as_json(list(self.arrays().values())), strict=True))


Figure = Sequence[Plot]


def with_names(axes: Axes, names: Iterable[str]) -> Axes:
    return replace(axes, names=tuple(map(cell_len, dict.fromkeys(names))))


def share_axis(plots: Figure, *columns: str) -> Figure:
    """Panels that are compared get one y axis, which holds these columns of them all."""
    values = [np.asarray(plot.table[name], np.float64) for plot in plots for name in columns if name in plot.table]
    known = [column[np.isfinite(column)] for column in values if np.isfinite(column).any()]
    reach = (float(min(map(np.min, known))), float(max(map(np.max, known)))) if known else ()
    return [replace(plot, reach=reach) for plot in plots]


def as_json(columns: Sequence[np.ndarray]) -> list[list[Any]]:
    """Columns as JSON holds them: ISO dates, null for NaN, and few digits. Many at once are far quicker."""
    numbers = iter(_shortened(np.concatenate([[], *(column for column in columns if column.dtype.kind == "f")])))
    columns = [column.astype(str) if column.dtype.kind == "M" else column for column in columns]
    return [list(islice(numbers, len(one))) if one.dtype.kind == "f" else one.tolist() for one in columns]


def _shortened(values: Floats) -> list[float | int | None]:
    known = np.isfinite(values)
    values = np.where(known, values, 0.0)
    magnitude = np.floor(np.log10(np.abs(values), out=np.zeros(len(values)), where=values != 0))
    scale = 10.0 ** np.clip(_DIGITS - 1 - magnitude, 0, 22)
    rounded = np.rint(values * scale) / scale
    whole, written = (rounded == np.rint(rounded)) & (magnitude < _EXACT_DIGITS), rounded.astype(object)
    written[whole], written[~known] = rounded[whole].astype(np.int64), None
    return written.tolist()
