"""The window of time that the network sees at one frequency, and the fixed linear maps over that window.

The cycle is what repeats: the year, or for daily data the week. A period's phase is its place in the cycle.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from epivane.core.frequency import DAILY, MONTHLY, QUARTERLY, WEEKLY, YEARLY, ByFrequency, Frequency

Array = Any
"""A numpy array when forecasting, a torch tensor when training. Code that takes `xp`, the library, serves both."""

SLOW, FAST = 0, 1  # the two speeds at which past cycles are forgotten
SHORT, MEDIUM, WHOLE = (slice(column, column + 1) for column in range(3))  # columns of `Layout.spans`
_DECAY_A_CYCLE = np.array([0.85, 0.5])
_PHASE_SHARPNESS = 8  # in a year, a period counts as in the origin's phase within about a month of it
_MAX_HALVINGS = 40  # smaller weights would underflow, and slow every product


@dataclass(frozen=True, kw_only=True)
class Sizes:
    """In periods, but for `cycles`. The weights were trained on these."""

    cycles: int  # that the network reads
    margin: int  # before those, so that the earliest can be smoothed
    future: int
    recent: int  # shown one by one
    spans: tuple[int, int]  # short and medium, over which habits are measured
    bin_widths: tuple[int, ...]
    half_lives: tuple[float, ...]  # of the recent levels
    line_half_lives: tuple[float, ...]  # of the straight lines through the past
    shape_lags: tuple[int, ...]  # those that describe a curve's recent shape
    smoothing: float = 1
    phase_smoothing: int = 1
    moment_step: int = 1  # between the past periods that are compared with the origin


# fmt: off
SIZES = ByFrequency("pretrained", {
    DAILY: Sizes(
        cycles=16, margin=2, future=28, recent=21, spans=(21, 56), bin_widths=(4,) * 14,
        half_lives=(0.2, 1.5, 3, 6, 14), line_half_lives=(2.5, 5, 9, 20), shape_lags=(1, 2, 3, 7, 14, 21),
        moment_step=7,
    ),
    WEEKLY: Sizes(
        cycles=7, margin=8, future=104, recent=16, spans=(52, 156),
        bin_widths=(4,) * 26 + (13,) * 8, half_lives=(0.2, 1, 3, 10, 26), line_half_lives=(1, 2.5, 26, 100),
        shape_lags=(1, 2, 4, 7, 12, 24), smoothing=2.5, phase_smoothing=3, moment_step=3,
    ),
    MONTHLY: Sizes(
        cycles=10, margin=2, future=24, recent=14, spans=(12, 36), bin_widths=(1,) * 36 + (3,) * 8,
        half_lives=(0.2, 1, 2, 4, 8), line_half_lives=(1, 4, 10, 30), shape_lags=(1, 2, 3, 5, 8, 12),
    ),
    QUARTERLY: Sizes(
        cycles=12, margin=1, future=12, recent=12, spans=(8, 20), bin_widths=(2,) * 12,
        half_lives=(0.2, 1, 2, 4, 8), line_half_lives=(1, 2.5, 5, 12), shape_lags=(1, 2, 3, 4, 6, 8),
    ),
    YEARLY: Sizes(
        cycles=20, margin=1, future=10, recent=10, spans=(4, 10), bin_widths=(3,) * 6,
        half_lives=(0.2, 1, 2, 4, 8), line_half_lives=(1, 2, 4, 10), shape_lags=(1, 2, 3, 4),
    ),
})
# fmt: on


@dataclass(frozen=True, eq=False)
class Layout:
    """Position `past - 1` is the origin. Maps are [past, n] and multiply a series from the right."""

    sizes: Sizes
    season: int  # whole periods in a cycle
    past: int
    future: int
    positions: Array
    shape_lags: Array
    cycle_lags: Array  # periods back to the same phase of each past cycle
    phase: Array  # of each position, from the origin's
    cycle_weights: Array  # [cycles, 2]: slow and fast forgetting
    fold: Array  # sums the periods of each phase
    forgetting: Array  # [2, past]
    round_the_cycle: Array  # smooths over neighbouring phases
    trend: Array  # the cycle around each position
    overhang: Array  # [past]: how far, in cycles, each position lies past the middle of the last cycle
    smooth: Array  # the few periods around each position
    bins: Array  # fine near the origin and coarse long before it
    levels: Array  # the last few periods, up to the last cycle
    lines: Array  # [3, past, lines]: each line's weights, times the time from the origin to the power 0, 1 and 2
    line_half_lives: Array
    spans: Array  # [past, 3]: the short span, the medium one, and all
    cycles: Array  # each past cycle
    timing: Array  # [past, 6]: each position's age and phase

    def converted(self, convert: Callable[[Array], Array]) -> "Layout":
        """The same layout with its arrays in another library."""
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **{name: convert(value) for name, value in arrays.items()})


@cache
def layout_of(frequency: Frequency) -> Layout:
    sizes = SIZES[frequency]
    cycle, season = frequency.cycle_length, frequency.cycle
    past = round(sizes.cycles * cycle) + sizes.margin
    lag = np.arange(past)[::-1]
    phase = np.round(np.arange(1 - past, sizes.future + 1) * season / cycle).astype(np.int64) % season
    cycle_lags = np.round(np.arange(1, sizes.cycles + 1) * cycle).astype(np.int64)
    apart = np.abs(np.arange(season)[:, None] - np.arange(season))
    angle, middle = 2 * np.pi * lag / cycle, (season - 1) / 2
    in_phase = np.exp(_PHASE_SHARPNESS * (np.cos(angle) - 1))
    waves = np.sin(angle), np.cos(angle), np.cos(angle / 2)
    maps = {
        "cycle_weights": _DECAY_A_CYCLE ** np.arange(sizes.cycles)[:, None],
        "fold": phase[:past, None] == np.arange(season),
        "forgetting": _DECAY_A_CYCLE[:, None] ** (lag / cycle),
        "round_the_cycle": (1 - np.minimum(apart, season - apart) / sizes.phase_smoothing).clip(min=0),
        "trend": (middle + 1 - np.abs(lag[:, None] - lag.clip(min=middle))).clip(0, 1),
        "overhang": (middle - lag).clip(min=0) / cycle,
        "smooth": (1 - np.abs(lag[:, None] - lag) / sizes.smoothing).clip(min=0),
        "bins": _between(lag, np.cumsum([0, *sizes.bin_widths])),
        "levels": _halving(lag, sizes.half_lives),
        "lines": _halving(lag, sizes.line_half_lives) * (-lag[:, None]) ** np.arange(3)[:, None, None],
        "line_half_lives": np.array(sizes.line_half_lives),
        "spans": lag[:, None] < np.array([*sizes.spans, past]),
        "cycles": _between(lag, np.array([0, *cycle_lags])),
        "timing": np.column_stack([lag / past, np.exp(-lag / sizes.spans[0]), *waves, in_phase]),
    }
    floats = {name: np.ascontiguousarray(value, np.float32) for name, value in maps.items()}
    positions, shape_lags = np.arange(past), np.array(sizes.shape_lags)
    return Layout(sizes, season, past, sizes.future, positions, shape_lags, cycle_lags, phase, **floats)


def _between(lag: Array, edges: Array) -> Array:
    return (lag[:, None] >= edges[:-1]) & (lag[:, None] < edges[1:])


def _halving(lag: Array, half_lives: tuple[float, ...]) -> Array:
    return 0.5 ** (lag[:, None] / np.array(half_lives)).clip(max=_MAX_HALVINGS)
