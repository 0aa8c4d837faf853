"""The answer that a series' page opens with, in plain words. Each figure is one that the table or the chart shows."""

import math
from dataclasses import dataclass

import numpy as np

from epivane.core.measure import Measure
from epivane.figures.forecast import PAST_DRAWN
from epivane.reporting.findings import Findings, Status
from epivane.summaries.wording import Wording, capital, chance, number, percent, signed

ABOUT_THE_SAME = 0.03
TURNS = "The forecast expects this to turn."
FINE = 0.02  # a slower growth is given with a decimal
_MIN_FOR_A_PERCENTAGE = 20
_WIDE_SPAN = 0.75  # of the horizon: so long a span says nothing of the peak's time
_PAST_THE_PEAK = 0.8  # of the peak's height: the latest values are below it
_LONGEST_DOUBLING = 26  # periods; no pace lasts longer


@dataclass(frozen=True)
class Point:
    """One of the answers under the headline."""

    label: str
    figure: str
    text: str
    warning: bool = False


def headline(found: Findings) -> tuple[str, str, str]:
    """The sentence in three parts, the second being the figure."""
    wording, ahead, total = found.wording, found.ahead, found.ahead.total
    if found.stopped:
        return "There has been", "no report", f"since {wording.when(found.last_report)}, so nothing here is current."
    during = wording.during(ahead.first)
    if ahead.horizon > 1:
        during = f"in the {wording.periods(ahead.horizon)} from {wording.span(ahead.first, ahead.last)}"
    figure, low, high = wording.expected(found.expected), wording.rough(total.low), wording.rough(total.high)
    bounds = f"between {low} and {high}" if total.low else f"no more than {high}"
    if found.population:
        during = f"({number(found.rate(found.expected))} per 100,000) {during}"
    ending = f"{during}." if figure == low == high else f"{during}, and very probably {bounds}."
    if figure != high and found.expected > total.high:
        ending = f"{during}. That is an average which allows for rare outbreaks: the figure is very probably {bounds}."
    about = "" if figure == "0" else " about"
    if wording.additive:
        return f"Expect{about}", wording.amount(figure), ending
    return f"Expect {wording.subject} to {'average' if ahead.horizon > 1 else 'be'}{about}", figure, ending


def pace(found: Findings) -> str:
    """`about 12% a week`."""
    size = abs(found.trend["growth"])
    return f"about {size:.{int(size < FINE)}%} a {found.wording.unit}"


def trend(found: Findings) -> Point:
    wording, now, label = found.wording, found.trend, "Trend"
    status, time = now["status"], abs(now["doubling_time"])
    if math.isnan(now["growth"]) or status == "too few cases":
        lack = "are too few cases" if status == "too few cases" else "is too little recent data"
        return Point(label, "Unknown", f"There {lack} to tell whether numbers are growing.")
    opening = f"Up to {wording.when(now['period'])}, numbers"
    bounds = f"{signed(now['low'], FINE)} and {signed(now['high'], FINE)}"
    if not found.direction:
        text = f"{opening} showed no clear rise or fall. Growth was very probably between {bounds} a {wording.unit}."
        return Point(label, "Steady" if status == "steady" else "No clear trend", text)
    growing = found.direction is Status.GROWING
    text = f"{opening} {'grew' if growing else 'fell'} by {pace(found)} (very probably between {bounds})."
    if found.turns:
        text += f" {TURNS}"
    elif not status.startswith("likely") and 1 <= time <= _LONGEST_DOUBLING:
        text += f" At that pace they {'double' if growing else 'halve'} in about {wording.periods(round(time))}."
    return Point(label, capital(status), text, warning=status == "growing")


def comparison(found: Findings) -> Point:
    wording, ahead, label = found.wording, found.ahead, f"Against {found.setting.earlier}"
    back = wording.calendar.years_back(ahead.years_back)
    first, last = int(ahead.first - back), int(ahead.last - back)
    if math.isnan(ahead.earlier_total):
        return Point(label, "Unknown", f"The data has no complete figure for {wording.span(first, last)}.")
    rising = found.expected > ahead.earlier_total or not ahead.earlier_total
    odds = ahead.chance_above if rising else ahead.chance_below
    text = f"{wording.had(wording.exact(ahead.earlier_total), first, last)}. "
    text += f"The chance of a {'higher' if rising else 'lower'} figure this time is {chance(odds)}."
    if odds < 0.5:  # a mean can lie above last year's figure while most outcomes lie below it
        return Point(label, "No clear change", text)
    return Point(label, describe_change(found.expected, ahead.earlier_total, wording), text)


def describe_change(now: float, before: float, wording: Wording) -> str:
    """`12% more`, or `3 fewer`."""
    size = wording.difference(now, before)
    if abs(now - before) < ABOUT_THE_SAME * before or size == wording.expected(0):
        return "About the same"
    if wording.measure is Measure.PERCENT:
        size = f"{number(abs(now - before), 2)} points"
    elif has_percentage(before, wording):
        size = percent(abs(now / before - 1))
    more, fewer = ("more", "fewer") if wording.additive else ("higher", "lower")
    return f"{size} {more if now > before else fewer}"


def has_percentage(before: float, wording: Wording) -> bool:
    """A change from a handful of cases is given in cases, and one of a percentage in points."""
    return wording.measure is not Measure.PERCENT and (before >= _MIN_FOR_A_PERCENTAGE if wording.whole else before > 0)


def peak(found: Findings) -> Point | None:
    wording, ahead, top, curve = found.wording, found.ahead, found.ahead.peak, found.curve
    if ahead.horizon == 1:
        return None
    highest = f"about {_amount(wording, curve.max())}"
    if found.shape == "peak":
        size = (
            f"{highest}, and very probably between {wording.rough(top.height.low)} and {wording.rough(top.height.high)}"
        )
        figure = capital(wording.when(top.period).removeprefix("the "))
        return Point("Likely peak", figure, f"The forecast is highest then, at {size}. {_timing(found)}")
    if found.shape == "rising":
        text = f"The forecast rises to {highest} {wording.during(top.period)}. The peak may come then, or later."
        return Point("Peak", "Still to come", text)
    rest = curve[top.period - ahead.first :]
    if found.shape == "falling" and wording.expected(rest.min()) != wording.expected(rest[0]):
        lowest = f"about {_amount(wording, rest.min())} {wording.during(top.period + int(rest.argmin()))}"
        if (passed := _find_past_peak(found)) is None:
            return Point("Peak", "No later peak", f"The forecast falls from {highest} to {lowest}.")
        had = wording.had(wording.exact(found.believed.at(np.array(passed)).item()), passed)
        return Point("Peak", "Past the peak", f"{had}. The forecast stays below that, and falls to {lowest}.")
    low, high = wording.expected(curve.min()), wording.expected(curve.max())
    level = f"is {low} for every {wording.unit}" if low == high else f"stays between {low} and {high}"
    return Point("Peak", "No clear peak", f"The forecast {level}.")


def _amount(wording: Wording, value: float) -> str:
    return wording.amount(wording.expected(value)) if wording.additive else wording.expected(value)


def _timing(found: Findings) -> str:
    wording, top = found.wording, found.ahead.peak
    if top.first == top.last or top.last - top.first + 1 > _WIDE_SPAN * found.ahead.horizon:
        return f"The chance that this {wording.unit} turns out the highest is {chance(top.chance)}."
    span = wording.span(top.first, top.last)
    return f"The chance that the highest {wording.unit} falls within {span} is {chance(top.run_chance)}."


def _find_past_peak(found: Findings) -> int | None:
    """The highest period of the last half year, if the chart shows a rise to it and a clear fall since."""
    series, frequency = found.believed, found.series.calendar.frequency
    periods = np.arange(-min(frequency.season // 2, PAST_DRAWN[frequency] - 1), 1) + series.last
    values = series.at(periods)
    top, first = int(np.nanargmax(values)), int(np.isfinite(values).argmax())
    fallen = np.nanmax(values[-frequency.weekdays :]) < _PAST_THE_PEAK * values[top]
    return int(periods[top]) if top > first and fallen and found.curve.max() < values[top] else None
