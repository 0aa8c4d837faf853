"""What a series' numbers are. That decides how periods are combined, and how high a value can be."""

import math
from enum import StrEnum


class Measure(StrEnum):
    CASES = "cases"  # new in each period
    OCCUPANCY = "occupancy"  # present at one time, such as patients in beds
    RATE = "rate"
    PERCENT = "percent"

    @property
    def additive(self) -> bool:
        """Whether a total over periods means anything. Other measures are averaged."""
        return self is Measure.CASES

    @property
    def counts_people(self) -> bool:
        """Whether a population bounds it, and turns it into a rate."""
        return self in (Measure.CASES, Measure.OCCUPANCY)

    @property
    def has_yearly_total(self) -> bool:
        """The incidence rates of a year's periods add up to the year's, which is how studies state it."""
        return self in (Measure.CASES, Measure.RATE)

    @property
    def ceiling(self) -> float:
        return 100.0 if self is Measure.PERCENT else math.inf
