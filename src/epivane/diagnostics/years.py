"""Where each period falls in its year."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from epivane.core.arrays import Ints
from epivane.core.calendar import MONTHS, Calendar
from epivane.core.frequency import MONTHLY, WEEKLY, ByFrequency

POSITION_LABELS = ByFrequency("A season", {MONTHLY: MONTHS, WEEKLY: tuple(f"W{week:02}" for week in range(1, 53))})


@dataclass(frozen=True, eq=False, slots=True)
class Places:
    """A week belongs to the year and month of its fourth day, as in ISO and MMWR numbering."""

    year: Ints
    month: Ints  # 0 is January
    position: Ints  # the month or the week, from 0; week 53 counts as week 52

    @classmethod
    def of(cls, periods: Ints, calendar: Calendar) -> Self:
        days = calendar.first_days(periods) + np.timedelta64(3, "D")
        years = days.astype("datetime64[Y]")
        month = days.astype("datetime64[M]").astype(np.int64) % 12
        steps = (days.astype(f"datetime64[{calendar.frequency.step}]") - years).astype(np.int64)
        position = np.minimum(steps // calendar.frequency.length, calendar.season - 1)
        return cls(years.astype(np.int64) + 1970, month, position)
