"""Series that have stopped reporting. Their last periods look like a fall to zero, and no nowcast can mend them."""

from collections.abc import Mapping

import numpy as np

from epivane.core.errors import list_briefly
from epivane.core.nowcast import Nowcast
from epivane.core.panel import Panel

_DUE = 20  # cases, which chance and a falling epidemic do not turn into none
_BEFORE = 3  # periods, the lowest of which is the level before the silence
_SHORTEST_DAYS = 7  # less may be a weekend
_LONGEST = 8  # periods beyond those that are open; a longer silence is for the checks to judge
MOSTLY_IN = 0.9


def find_silent(panel: Panel, made: Nowcast, end: int) -> dict[int, int]:
    """For each such series' position, the first period that was still being reported when it fell silent."""
    periods = np.arange(min(made.periods[0], end) - _LONGEST - _BEFORE, end + 1)
    values = np.nan_to_num(panel.at(periods))
    shares = np.ones_like(values)
    shares[:, periods >= made.periods[0]] = made.usual_share[:, made.periods <= end]
    silent = {}
    quiet = (values[:, -panel.calendar.frequency.periods_in(_SHORTEST_DAYS) :] == 0).all(axis=1)
    for position in np.flatnonzero(quiet & (values[:, _BEFORE - 1 :] > 0).any(axis=1)).tolist():
        first, series = np.flatnonzero(values[position])[-1] + 1, panel.series[position]
        if values[position, first - _BEFORE : first].min() * shares[position, first:].sum() >= _DUE * series.one_case:
            silent[position] = int(periods[first] - np.count_nonzero(shares[position] < MOSTLY_IN))
    return silent


def describe_silent(panel: Panel, silent: Mapping[int, int]) -> list[str]:
    """A note for the user, if there is any such series."""
    names = [f"{panel.series[at].name} (from {panel.calendar.label(first)})" for at, first in silent.items()]
    return [f"Reports seem to have stopped, so the last values are too low, for {list_briefly(names)}."] * bool(names)
