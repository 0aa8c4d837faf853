"""The window of time that the network sees at one frequency, and the fixed linear maps over that window."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from epivane.core.frequency import MONTHLY, WEEKLY, ByFrequency, Frequency

Array = Any
"""A numpy array when forecasting, a torch tensor when training. Code that takes `xp`, the library, serves both."""

SLOW, FAST = 0, 1  # the two speeds at which past years are forgotten
LAST_YEAR, THREE_YEARS, ALL_YEARS = (slice(column, column + 1) for column in range(3))  # columns of `Layout.spans`
_YEARLY_DECAY = np.array([0.85, 0.5])
_YEARS_AHEAD = 2
_SEASON_SHARPNESS = 8  # a period counts as in the origin's season within about a month of it
_MAX_HALVINGS = 40  # smaller weights would underflow, and slow every product


@dataclass(frozen=True)
class Sizes:
    """In periods, but for `years`. The weights were trained on these."""

    years: int
    margin: int  # before those years, so that the earliest can be smoothed
    recent: int  # shown one by one
    bin_widths: tuple[int, ...]
    half_lives: tuple[float, ...]  # of the recent levels
    shape_lags: tuple[int, ...]  # those that describe a curve's recent shape
    smoothing: float = 1
    phase_smoothing: int = 1
    moment_step: int = 1  # between the past periods that are compared with the origin


SIZES = ByFrequency(
    "pretrained",
    {
        MONTHLY: Sizes(10, 2, 14, (1,) * 36 + (3,) * 8, (0.2, 1, 2, 4, 8), (1, 2, 3, 5, 8, 12)),
        WEEKLY: Sizes(7, 8, 16, (4,) * 26 + (13,) * 8, (0.2, 1, 3, 10, 26), (1, 2, 4, 7, 12, 24), 2.5, 3, 2),
    },
)


@dataclass(frozen=True, eq=False)
class Layout:
    """Position `past - 1` is the origin. Maps are [past, n] and multiply a series from the right."""

    sizes: Sizes
    season: int
    past: int
    future: int
    positions: Array
    shape_lags: Array
    year_lags: Array  # periods back to the same season of each past year
    phase: Array  # each position's place in the year, from the origin's
    year_weights: Array  # [years, 2]: slow and fast forgetting
    fold: Array  # sums the periods of each phase
    forgetting: Array  # [2, past]
    round_the_year: Array  # smooths over neighbouring phases
    trend: Array  # the year around each position
    smooth: Array  # about a month around each position
    bins: Array  # fine near the origin and coarse long before it
    levels: Array  # the last few periods, up to the last year
    spans: Array  # [past, 3]: the last year, three years, and all
    years: Array  # each past year
    timing: Array  # [past, 5]: each position's age and season

    def converted(self, convert: Callable[[Array], Array]) -> "Layout":
        """The same layout with its arrays in another library."""
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **{name: convert(value) for name, value in arrays.items()})


@cache
def layout_of(frequency: Frequency) -> Layout:
    sizes, season, year = SIZES[frequency], frequency.season, frequency.year_length
    past, future = round(sizes.years * year) + sizes.margin, _YEARS_AHEAD * season
    lag = np.arange(past)[::-1]
    phase = np.round(np.arange(1 - past, future + 1) * season / year).astype(np.int64) % season
    year_lags = np.round(np.arange(1, sizes.years + 1) * year).astype(np.int64)
    apart = np.abs(np.arange(season)[:, None] - np.arange(season))
    angle = 2 * np.pi * lag / year
    same_season = np.exp(_SEASON_SHARPNESS * (np.cos(angle) - 1))
    maps = {
        "year_weights": _YEARLY_DECAY ** np.arange(sizes.years)[:, None],
        "fold": phase[:past, None] == np.arange(season),
        "forgetting": _YEARLY_DECAY[:, None] ** (lag / year),
        "round_the_year": (1 - np.minimum(apart, season - apart) / sizes.phase_smoothing).clip(min=0),
        "trend": ((season + 1) / 2 - np.abs(lag[:, None] - lag.clip(min=(season - 1) / 2))).clip(0, 1),
        "smooth": (1 - np.abs(lag[:, None] - lag) / sizes.smoothing).clip(min=0),
        "bins": _between(lag, np.cumsum([0, *sizes.bin_widths])),
        "levels": 0.5 ** (lag[:, None] / np.array(sizes.half_lives)).clip(max=_MAX_HALVINGS),
        "spans": lag[:, None] < np.array([season, 3 * season, past]),
        "years": _between(lag, np.array([0, *year_lags])),
        "timing": np.column_stack([lag / past, np.exp(-lag / year), np.sin(angle), np.cos(angle), same_season]),
    }
    floats = {name: np.ascontiguousarray(value, np.float32) for name, value in maps.items()}
    return Layout(sizes, season, past, future, np.arange(past), np.array(sizes.shape_lags), year_lags, phase, **floats)


def _between(lag: Array, edges: Array) -> Array:
    return (lag[:, None] >= edges[:-1]) & (lag[:, None] < edges[1:])
