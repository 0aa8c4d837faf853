"""Days on which little or nothing is reported by custom. They are believed, and no other day is held against them."""

import numpy as np

from epivane.checking.lone import LOW
from epivane.checking.values import SUBSTANTIAL, Values
from epivane.core.arrays import Bools
from epivane.core.holidays import EFFECTS, calendar_effects

_OTHER_WEEKS = (-3, -2, -1, 1, 2, 3)


def find_days_off(known: Values) -> Bools:
    """Values far below the rest of their week, on a holiday or on a weekday that is as low in most weeks nearby."""
    week = known.calendar.frequency.weekdays
    if week == 1 or not len(known):
        return np.zeros(len(known), bool)
    every, highest = np.arange(len(known)), known.values
    for offset in range(1 - week, week):
        highest = np.fmax(highest, known.around(every, np.array([offset]))[:, 0])
    low = (known.values * LOW <= highest) & (highest >= SUBSTANTIAL * known.units(every))
    index, first = np.flatnonzero(low), int(known.periods.min())
    others = known.locate(index, week * np.array(_OTHER_WEEKS))
    customary = 2 * (low[others] & (others >= 0)).sum(axis=1) >= np.maximum((others >= 0).sum(axis=1), 1)
    holidays = calendar_effects(known.calendar, first, int(known.periods.max()))[:, EFFECTS.index("holiday")] > 0
    low[index] = customary | holidays[known.periods[index] - first]
    return low
