"""Where each period falls in its year, and each day in its week."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from epivane.core.arrays import Ints
from epivane.core.calendar import MONTHS, THURSDAY, WEEKDAYS, Calendar
from epivane.core.errors import EpivaneError
from epivane.core.frequency import DAILY, MONTHLY, QUARTERLY, WEEKLY, YEARLY, ByFrequency, Frequency

_WEEKS = tuple(f"W{week:02}" for week in range(1, 53))
POSITION_LABELS = ByFrequency[tuple[str, ...]](
    "A season", {WEEKLY: _WEEKS, MONTHLY: MONTHS, QUARTERLY: ("Q1", "Q2", "Q3", "Q4"), YEARLY: ("",)}
)


def find_positions(frequency: Frequency) -> Frequency:
    """What a year is divided into. Days are too many, and are grouped by week."""
    return WEEKLY if frequency == DAILY else frequency


@dataclass(frozen=True, eq=False, slots=True)
class Places:
    """A week belongs to the year and month of its fourth day, as in ISO and MMWR numbering."""

    year: Ints
    month: Ints  # 0 is January
    position: Ints  # among the labels; week 53 counts as week 52
    labels: tuple[str, ...]
    cycle: int  # the periods that go once through the labels

    @classmethod
    def of(cls, periods: Ints, calendar: Calendar) -> Self:
        days = calendar.first_days(periods) + np.timedelta64(calendar.frequency.length // 2, "D")
        years, parts = days.astype("datetime64[Y]"), find_positions(calendar.frequency)
        month = days.astype("datetime64[M]").astype(np.int64) % 12
        steps = (days.astype(f"datetime64[{parts.step}]") - years).astype(np.int64)
        position = np.minimum(steps // parts.length, parts.season - 1)
        return cls(years.astype(np.int64) + 1970, month, position, POSITION_LABELS[parts], calendar.season)

    @classmethod
    def in_cycle(cls, periods: Ints, calendar: Calendar) -> Self:
        """In the shortest pattern: days in their week, and other periods in their year."""
        places, week = cls.of(periods, calendar), calendar.frequency.weekdays
        weekdays = replace(places, position=(periods + THURSDAY) % week, labels=WEEKDAYS, cycle=week)
        return places if week == 1 else weekdays

    def require_cycle(self) -> int:
        if self.cycle == 1:
            raise EpivaneError("yearly data have no season")
        return self.cycle
