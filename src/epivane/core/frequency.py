"""How long a period is. Code asks a frequency for what it needs, or looks it up in a `ByFrequency` table."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeVar

from epivane.core.errors import EpivaneError, list_choices

Value = TypeVar("Value")

DAYS_A_YEAR = 365.2425
_STEPS_A_YEAR = {"D": DAYS_A_YEAR, "M": 12.0}


@dataclass(frozen=True)
class Frequency:
    name: str
    unit: str
    step: Literal["D", "M"]  # numpy's name for what a period is made of: days or months
    length: int  # in steps
    default_horizon: int
    date_format: str  # in full, in the codes of strftime

    def __str__(self) -> str:
        return self.name

    @cached_property
    def year_length(self) -> float:
        """Periods in an average year. Seasons built on it do not drift over 53-week years."""
        return _STEPS_A_YEAR[self.step] / self.length

    @cached_property
    def season(self) -> int:
        """Whole periods in a year."""
        return int(self.year_length)

    @cached_property
    def weekdays(self) -> int:
        """How many days of the week its periods tell apart: 7 for days, and otherwise 1."""
        return 7 if self.days == 1 else 1

    @cached_property
    def cycle_length(self) -> float:
        """Periods in the shortest pattern that repeats: the week for days, and otherwise the year."""
        return float(self.weekdays) if self.weekdays > 1 else self.year_length

    @cached_property
    def cycle(self) -> int:
        """Whole periods in that pattern: the lag of seasonal models. It is 1 for years, which have no season."""
        return int(self.cycle_length)

    @property
    def days(self) -> float:
        """Days in an average period."""
        return self.length * DAYS_A_YEAR / _STEPS_A_YEAR[self.step]

    def periods_in(self, days: float) -> int:
        """A duration as a number of periods, and at least one."""
        return max(round(days / self.days), 1)


DAILY = Frequency("daily", "day", "D", 1, default_horizon=14, date_format="%-d %B %Y")
WEEKLY = Frequency("weekly", "week", "D", 7, default_horizon=8, date_format="%-d %B %Y")
MONTHLY = Frequency("monthly", "month", "M", 1, default_horizon=12, date_format="%B %Y")
QUARTERLY = Frequency("quarterly", "quarter", "M", 3, default_horizon=8, date_format="%B %Y")
YEARLY = Frequency("yearly", "year", "M", 12, default_horizon=5, date_format="%Y")
FREQUENCIES = {one.name: one for one in (DAILY, WEEKLY, MONTHLY, QUARTERLY, YEARLY)}


class ByFrequency(dict[Frequency, Value]):
    """A method's setting for each frequency that it takes. Any other frequency is refused, in the method's name."""

    def __init__(self, method: str, settings: Mapping[Frequency, Value]) -> None:
        super().__init__(settings)
        self.method = method

    def __missing__(self, frequency: Frequency) -> Value:
        taken = list_choices(name for name, one in FREQUENCIES.items() if one in self)
        remedy = "Sum the days with `--frequency`." if frequency == DAILY else "Choose another model or method."
        raise EpivaneError(f"{self.method} takes {taken} data, not {frequency}. {remedy}")
