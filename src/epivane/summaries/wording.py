"""What a file's values are, in words and on axes."""

import datetime
import math
import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.calendar import MONTHS, Calendar
from epivane.core.frequency import DAILY, QUARTERLY, WEEKLY
from epivane.core.measure import Measure
from epivane.core.panel import Series

_LONG_MONTHS = "January February March April May June July August September October November December"
_FULL_NAME = dict(zip(MONTHS, _LONG_MONTHS.split(), strict=True))
_ORDINALS = ("first", "second", "third", "fourth")
_FEW = 10  # cases: a smaller mean keeps a decimal, or the parts would not add up
_PLAIN_NAMES = set(Measure)
_NAMELESS = {"", "value", "values", "count", "counts", "n", "y", "number", "total", "case", "cases"}


@dataclass(frozen=True)
class Wording:
    calendar: Calendar
    name: str  # the user's own, unless that says nothing
    measure: Measure
    whole: bool = False  # people, and so without decimals
    means: bool = False  # whether forecasts are given as means, which add up to their totals as medians do not

    @classmethod
    def of(cls, series: Series, value_name: str, means: bool = False) -> Self:
        measure, name = series.measure, value_name.replace("_", " ").strip()
        if name.lower() in _NAMELESS:
            name = measure.value
        return cls(series.calendar, name, measure, measure.counts_people and series.holds_counts, means)

    @property
    def centre(self) -> str:
        """The column of a forecast that is shown as the forecast."""
        return "mean" if self.means else "q0.5"

    @property
    def centre_name(self) -> str:
        return "mean" if self.means else "median"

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
        return self.exact(float(f"{round(value, 0) if self.whole else value:.3g}"))

    def expected(self, value: float) -> str:
        return f"{round(value, 1):g}" if self.means and self.whole and 0 <= value < _FEW else self.rough(value)

    def difference(self, one: float, other: float) -> str:
        """With no more decimals than the larger is shown with."""
        return (self.expected if max(one, other) < _FEW else self.rough)(abs(one - other))

    def between(self, low: float, high: float) -> str:
        return f"{self.rough(low)} to {self.rough(high)}"

    def amount(self, figure: str) -> str:
        """`120 cases` or `12.5%`. A name that is no English plural is quoted, and so is that of a rate."""
        if self.measure is Measure.PERCENT:
            return figure
        if self.measure is Measure.RATE or not re.fullmatch(r"[A-Za-z -]*[A-Za-z]s", self.name):
            return figure if self.name in _PLAIN_NAMES else f"{figure} (“{self.name}”)"
        noun = self.name if self.name[1:] != self.name[1:].lower() else self.name.lower()
        return "1 case" if (figure, noun) == ("1", "cases") else f"{figure} {noun}"

    @property
    def subject(self) -> str:
        """What a sentence calls values that are not cases: `the rate`, or `“icu beds”`."""
        return f"the {self.name.replace('percent', 'percentage')}" if self.name in _PLAIN_NAMES else f"“{self.name}”"

    def had(self, figure: str, first: int, last: int | None = None) -> str:
        """`May 2019 had 12 cases`, or `In May 2019, the rate was 0.12`; of several periods, their total or mean."""
        if last not in (None, first):
            verb = f"there were {self.amount(figure)}" if self.additive else f"{self.subject} averaged {figure}"
            return f"From {self.span(first, last or 0)}, {verb.replace('were 1 case', 'was 1 case')}"
        if self.additive:
            return f"{capital(self.when(first))} had {self.amount(figure)}"
        return f"{capital(self.during(first))}, {self.subject} was {figure}"

    def date(self, period: int, long: bool = False) -> str:
        """`May 2019`, `Q2 2019`, or for a week or a day `6 May 2019`."""
        day = self.calendar.date_of(period)
        return f"Q{(day.month + 2) // 3} {day.year}" if self.calendar.frequency == QUARTERLY else self._spell(day, long)

    def when(self, period: int) -> str:
        """`May 2019`, `the week of 6 May 2019`, or `the second quarter of 2019`."""
        if self.calendar.frequency == QUARTERLY:
            return f"the {_ORDINALS[period % 4]} quarter of {self.calendar.date_of(period).year}"
        week = f"the week {'ending' if self.calendar.ending else 'of'} " * (self.calendar.frequency == WEEKLY)
        return week + self.date(period, long=True)

    def during(self, period: int) -> str:
        return f"{'on' if self.calendar.frequency == DAILY else 'in'} {self.when(period)}"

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


def signed(share: float, fine: float = 0.0) -> str:
    """`+12%` or `−3%`, with a decimal if it is smaller than `fine`."""
    return re.sub(r"^\+(0\.?0?%)", r"\1", f"{share:+z,.{int(abs(share) < fine)}%}").replace("-", "−")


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
