"""Periods as consecutive integers, counted from January 1970."""

from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import ArrayLike

from epivane.core.arrays import Days, Floats, Ints
from epivane.core.frequency import QUARTERLY, WEEKLY, YEARLY, Frequency

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
THURSDAY, FRIDAY, SATURDAY, SUNDAY = 3, 4, 5, 6  # 1970-01-01 was a Thursday


def weekdays(days: Days | Ints) -> Ints:
    """Monday is 0."""
    return (days.astype(np.int64) + THURSDAY) % 7


@dataclass(frozen=True)
class Calendar:
    frequency: Frequency
    weekday: int = 0  # the day that dates a week; Monday is 0
    country: str | None = None  # ISO code, for holidays
    ending: bool | None = None  # whether weeks are dated by their last day; by default, on Friday or Saturday

    def __post_init__(self) -> None:
        weekly = self.frequency == WEEKLY
        ending = self.weekday in (FRIDAY, SATURDAY) if self.ending is None else self.ending
        object.__setattr__(self, "weekday", self.weekday if weekly else 0)
        object.__setattr__(self, "ending", weekly and ending)

    @property
    def unit(self) -> str:
        return self.frequency.unit

    @property
    def season(self) -> int:
        return self.frequency.season

    @property
    def cycle(self) -> int:
        return self.frequency.cycle

    @property
    def year_length(self) -> float:
        return self.frequency.year_length

    @property
    def dated_by_weekday(self) -> bool:
        return self.frequency == WEEKLY

    @property
    def days_before_date(self) -> int:
        """How many of a period's days precede its date."""
        return 6 if self.ending else 0

    @property
    def _first_step(self) -> int:
        """The day or month that dates period 0."""
        return self.weekday - THURSDAY if self.frequency == WEEKLY else 0

    def dates(self, periods: ArrayLike) -> Days:
        return self._steps(periods).astype("datetime64[D]")

    def date_of(self, period: int) -> date:
        return date.fromisoformat(str(self.dates(period)))

    def periods(self, dates: ArrayLike) -> Ints:
        """The last period dated on or before each date."""
        steps = np.asarray(dates, dtype="datetime64[D]").astype(f"datetime64[{self.frequency.step}]", copy=False)
        return (steps.view(np.int64) - self._first_step) // self.frequency.length

    def first_days(self, periods: ArrayLike) -> Days:
        return self.dates(periods) - np.timedelta64(self.days_before_date, "D")

    def last_days(self, periods: ArrayLike) -> Days:
        return self.first_days(np.add(periods, 1)) - np.timedelta64(1, "D")

    def containing(self, dates: ArrayLike) -> Ints:
        """The period that holds each day, whether its week is dated by its first day or its last."""
        return self.periods(np.asarray(dates, dtype="datetime64[D]") + np.timedelta64(self.days_before_date, "D"))

    def last_ended(self, day: date | int) -> int:
        """The last period that was over by the end of this day."""
        return int(self.containing(np.asarray(day, dtype="datetime64[D]") + np.timedelta64(1, "D"))) - 1

    def phase(self, periods: ArrayLike) -> Floats:
        """How far through the year each period lies, from 0 to 1."""
        return np.asarray(periods, dtype=np.float64) % self.year_length / self.year_length

    def years_back(self, years: ArrayLike) -> Ints:
        """The lag that reaches the same time of year, that many years earlier."""
        return np.rint(np.asarray(years) * self.year_length).astype(np.int64)

    def label(self, period: int) -> str:
        """`2019`, `2019-Q2`, `2019-05`, or for a week or a day the ISO date."""
        if self.frequency == QUARTERLY:
            return f"{1970 + period // 4}-Q{period % 4 + 1}"
        return str(self._steps(period))[: 4 if self.frequency == YEARLY else None]

    def describe(self, period: int) -> str:
        """A period as a sentence names it: `2019-05`, or `the week ending 2019-05-04`."""
        week = f"the week {'ending' if self.days_before_date else 'beginning'} " if self.frequency == WEEKLY else ""
        return week + self.label(period)

    def _steps(self, periods: ArrayLike) -> Days:
        steps = self.frequency.length * np.asarray(periods, dtype=np.int64) + self._first_step
        return steps.astype(f"datetime64[{self.frequency.step}]")
