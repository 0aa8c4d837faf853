"""Where each period falls in its year."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from epivane.core.arrays import Ints
from epivane.core.calendar import MONTHS, Calendar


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
        week = np.minimum((days - years).astype(np.int64) // 7, 51)
        return cls(years.astype(np.int64) + 1970, month, month if calendar.monthly else week)


def position_labels(calendar: Calendar) -> list[str]:
    return list(MONTHS) if calendar.monthly else [f"W{week:02}" for week in range(1, 53)]
