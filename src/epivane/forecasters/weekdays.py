"""What sets one day apart from the next: its weekday, and whether it is a holiday. Longer periods have neither."""

from functools import lru_cache

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.calendar import Calendar
from epivane.core.holidays import EFFECTS, calendar_effects

_FROM_THURSDAY = ("thursday", "friday", "saturday", "sunday", "monday", "tuesday", "wednesday")  # as day 0 was


def day_names(calendar: Calendar) -> list[str]:
    """Wednesday has no effect of its own: it is what makes the week's effects add up to 0."""
    week = calendar.frequency.weekdays
    return [*_FROM_THURSDAY[: week - 1], *["holiday"] * (week > 1 and bool(calendar.country))]


@lru_cache(maxsize=32)  # the series of a panel mostly share their span
def day_effects(calendar: Calendar, start: int, length: int) -> Floats:
    """[period, effect], in the order of `day_names`."""
    week = calendar.frequency.weekdays
    columns = np.vstack([np.eye(week - 1), -np.ones(week - 1)])[np.arange(start, start + length) % week]
    if "holiday" in day_names(calendar):
        holidays = calendar_effects(calendar, start, start + length - 1)[:, EFFECTS.index("holiday")]
        columns = np.column_stack([columns, holidays])
    columns.flags.writeable = False
    return columns
