"""A series as it was read, laid out in percentages, so that the page can draw it at once and at any width."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

if TYPE_CHECKING:
    from epivane.core.calendar import Calendar

_MAX_DATES, _MAX_LEVELS = 5, 4
_DATES = {  # by numpy's unit: how one is written, and how many may lie between two
    "Y": ("{:%Y}", (1, 2, 5, 10, 20, 50, 100)),
    "M": ("{:%b %Y}", (1, 2, 3, 6, 12)),
    "D": ("{0.day} {0:%b}", (1, 2, 7, 14, 28)),
}


@dataclass(frozen=True)
class Chart:
    name: str
    path: str  # SVG, in a box of 100 by 100
    levels: list[tuple[float, float]]  # from the top, and the value there
    dates: list[tuple[float, str]]  # from the left, and the text there
    marks: list[tuple[float, float, str]]  # of doubtful values: from the left, from the top, and the action


def draw(name: str, rows: pl.DataFrame, findings: pl.DataFrame, calendar: "Calendar") -> Chart:
    """Values that were set aside are only marked, or a typo would flatten all the others."""
    rows, aside = rows.drop_nulls("value"), findings.filter(action="set aside")["date"].implode()
    first, last = rows["date"].to_numpy()[[0, -1]]
    believed = rows.filter(~pl.col("date").is_in(aside))
    days, values = believed["date"].to_numpy(), believed["value"].to_numpy()
    levels = _find_levels(values.max(initial=0) or 1)

    def across(dates: Any) -> list[float]:
        return np.clip(100 * ((dates - first) / max(last - first, np.timedelta64(1, "D"))), 0, 100).tolist()

    def down(numbers: Any) -> list[float]:
        return np.clip(100 - 100 * numbers / levels[-1], 0, 100).tolist()

    joined = np.diff(calendar.periods(days), prepend=-np.inf) == 1
    points = zip(across(days), down(values), joined, strict=True)
    ticks, texts = _find_dates(first, last)
    marks = across(findings["date"].to_numpy()), down(findings["value"].to_numpy()), findings["action"]
    return Chart(
        name,
        "".join(f"L{x:.2f},{y:.1f}" if follows else f"M{x:.2f},{y:.1f}h0" for x, y, follows in points),
        list(zip(down(levels), levels.tolist(), strict=True)),
        list(zip(across(ticks), texts, strict=True)),
        list(zip(*marks, strict=True)),
    )


def _find_levels(highest: float) -> np.ndarray:
    power = 10.0 ** math.floor(math.log10(highest / _MAX_LEVELS))
    step = next(power * size for size in (1, 2, 5, 10) if power * size * _MAX_LEVELS >= highest)
    step = max(step, 1) if highest >= 1 else step
    return step * np.arange(math.ceil(highest / step) + 1)


def _find_dates(first: np.datetime64, last: np.datetime64) -> tuple[np.ndarray, list[str]]:
    """The starts of some years, or if there are too few, of some months or days."""
    days = np.arange(first, last + np.timedelta64(1, "D"))
    starts = {unit: days[days == days.astype(f"M8[{unit}]")] for unit in _DATES}
    unit = next((unit for unit, own in starts.items() if len(own) > 2), "D")
    form, steps = _DATES[unit]
    step = next(step for step in steps if len(starts[unit]) <= step * _MAX_DATES)
    chosen = starts[unit][(starts[unit].astype(f"M8[{unit}]").astype(np.int64) + 1970 * (unit == "Y")) % step == 0]
    return chosen, [form.format(day) for day in chosen.tolist()]
