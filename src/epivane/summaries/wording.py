"""What a file's values are, in words and on axes."""

import datetime
import math
import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.calendar import MONTHS, Calendar
from epivane.core.frequency import QUARTERLY, WEEKLY
from epivane.core.measure import Measure
from epivane.core.panel import Series

_LONG_MONTHS = "January February March April May June July August September October November December"
_FULL_NAME = dict(zip(MONTHS, _LONG_MONTHS.split(), strict=True))
# What goes before a period's date, if that is its first day and if that is its last.
_OPENINGS = {WEEKLY: ("the week of ", "the week ending "), QUARTERLY: ("the quarter from ", "")}
_PLAIN_NAMES = {
    Measure.CASES: "cases",
    Measure.OCCUPANCY: "occupancy",
    Measure.RATE: "rate",
    Measure.PERCENT: "percent",
}
_NAMELESS = {"", "value", "values", "count", "counts", "n", "y", "number", "total", "case", "cases"}


@dataclass(frozen=True)
class Wording:
    calendar: Calendar
    name: str  # the user's own, unless that says nothing
    measure: Measure
    whole: bool = False  # people, and so without decimals

    @classmethod
    def of(cls, series: Series, value_name: str) -> Self:
        measure, name = series.measure, value_name.replace("_", " ").strip()
        if name.lower() in _NAMELESS:
            name = _PLAIN_NAMES[measure]
        return cls(
            series.calendar, name, measure, measure in (Measure.CASES, Measure.OCCUPANCY) and series.holds_counts
        )

    @property
    def additive(self) -> bool:
        return self.measure.additive

    @property
    def unit(self) -> str:
        return self.calendar.unit

    @property
    def heading(self) -> str:
        return capital(self.name)

    @property
    def axis(self) -> str:
        return f"{self.heading} per {self.unit}" if self.additive else f"{self.heading}, {self.calendar.frequency}"

    def over(self, periods: int) -> str:
        """`Cases in 7 days`, or `Rate, mean of 7 days`."""
        return f"{self.heading}{' in' if self.additive else ', mean of'} {self.periods(periods)}"

    def over_span(self, values: Floats) -> Floats:
        """The total of cases, or the mean of any other measure, along the last axis."""
        combined = values.sum(axis=-1) if self.additive else values.mean(axis=-1)
        return np.rint(combined) if self.whole else combined

    def exact(self, value: float) -> str:
        if not math.isfinite(value):
            return number(value)
        return f"{value:,.0f}" if self.whole else number(value) + "%" * (self.measure is Measure.PERCENT)

    def rough(self, value: float) -> str:
        """Three digits, since a forecast has no more."""
        return self.exact(float(f"{value:.3g}"))

    def between(self, low: float, high: float) -> str:
        return f"{self.rough(low)} to {self.rough(high)}"

    def amount(self, figure: str) -> str:
        """`120 cases` or `12.5%`. A name that is no English plural is quoted, and so is that of a rate."""
        if self.measure is Measure.PERCENT:
            return figure
        if self.measure is Measure.RATE or not re.fullmatch(r"[A-Za-z -]*[A-Za-z]s", self.name):
            return figure if self.name in _PLAIN_NAMES.values() else f"{figure} (“{self.name}”)"
        noun = self.name if self.name[1:] != self.name[1:].lower() else self.name.lower()
        return "1 case" if (figure, noun) == ("1", "cases") else f"{figure} {noun}"

    def date(self, period: int, long: bool = False) -> str:
        """`May 2019`, or for a week `6 May 2019`."""
        return self._spell(self.calendar.dates([period]).tolist()[0], long)

    def when(self, period: int) -> str:
        """`May 2019`, or `the week of 6 May 2019`."""
        opening = _OPENINGS.get(self.calendar.frequency, ("", ""))[self.calendar.days_before_date > 0]
        return opening + self.date(period, long=True)

    def span(self, first: int, last: int, joiner: str = "to") -> str:
        """`January to June 2019`; weeks run from the first day of one to the last day of the other."""
        (start,), (end,) = self.calendar.first_days([first]).tolist(), self.calendar.last_days([last]).tolist()
        opening, closing = self._spell(start, long=True), self._spell(end, long=True)
        return closing if opening == closing else f"{opening.removesuffix(f' {end.year}')} {joiner} {closing}"

    def _spell(self, day: datetime.date, long: bool) -> str:
        """Not by strftime, which follows the user's locale and lacks `%-d` on Windows."""
        month = MONTHS[day.month - 1]
        parts = {"%-d": str(day.day), "%B": _FULL_NAME[month] if long else month, "%Y": str(day.year)}
        return " ".join(parts[code] for code in self.calendar.frequency.date_format.split())

    def periods(self, count: int) -> str:
        return counted(count, self.unit)


def number(value: float | None, digits: int = 3) -> str:
    """At least `digits` significant digits, and never an exponent for a size that a rate can have."""
    if value is None or not math.isfinite(value):
        return "–"
    if value == 0 or not 1e-7 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    return f"{value:,.{max(digits - 1 - math.floor(math.log10(abs(value))), 0)}f}".replace("-", "−")


def percent(share: float | None) -> str:
    return "–" if share is None or not math.isfinite(share) else f"{share:,.0%}"


def chance(probability: float) -> str:
    """To the nearest 5%, and never certain."""
    if not 0.025 < probability < 0.975:
        return "under 5%" if probability < 0.5 else "over 95%"
    return f"{5 * round(20 * probability)}%"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def in_full(months: str) -> str:
    """`Apr-Jun, Nov` as `April to June and November`."""
    words = re.sub(r"[A-Z][a-z]{2}", lambda match: _FULL_NAME[match[0]], months).replace("-", " to ")
    return " and ".join(words.rsplit(", ", 1))
