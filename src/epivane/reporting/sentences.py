"""The answer that a series' page opens with, in plain words."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from epivane.alerting.verdicts import MIN_CASES
from epivane.core.panel import PER
from epivane.evaluation.rolling import BASELINE
from epivane.reporting.findings import Findings
from epivane.summaries.wording import capital, chance, counted, number, percent

_ABOUT_THE_SAME = 0.03
_MIN_FOR_A_PERCENTAGE = 20
_MIN_FOR_A_PEAK = 3
_SMALL_COUNT = 5  # a period; a miss is then given in cases
_TOO_NARROW = 0.85  # the share of outcomes in 95% ranges


@dataclass(frozen=True)
class Point:
    """One of the answers under the headline."""

    label: str
    figure: str
    text: str
    warning: bool = False


def headline(found: Findings) -> tuple[str, str, str]:
    """The sentence in three parts, the second being the figure."""
    measure, ahead = found.measure, found.prospect
    total, during = ahead.total, f"in {measure.when(ahead.first)}"
    if ahead.horizon > 1:
        during = f"in the {measure.periods(ahead.horizon)} from {measure.span(ahead.first, ahead.last)}"
    if found.population and measure.counts:
        during = f"({number(PER * total.middle / found.population)} per 100,000) {during}"
    low, high = measure.rough(total.low), measure.rough(total.high)
    bounds = f"between {low} and {high}" if total.low else f"no more than {high}"
    ending = f"{during}." if low == high else f"{during}, and very probably {bounds}."
    opening = "Expect about" if total.middle else "Expect"
    if not measure.counts and ahead.horizon > 1:
        opening = f"Expect a {measure.calendar.frequency} average of about"
    return opening, measure.amount(measure.rough(total.middle)), ending


def points(found: Findings) -> list[Point]:
    return [point for point in (comparison(found), peak(found), latest(found), track_record(found)) if point]


def comparison(found: Findings) -> Point:
    measure, ahead = found.measure, found.prospect
    before = "a year earlier" if ahead.years_back == 1 else f"{ahead.years_back} years earlier"
    label = "Against last year" if ahead.years_back == 1 else f"Against {before}"
    same = f"same {measure.unit}{'s' * (ahead.horizon > 1)} {before}"
    if math.isnan(ahead.earlier_total):
        return Point(label, "Unknown", f"The data has no complete figure for the {same}.")
    earlier = (
        f"The {same} {'had' if measure.counts else 'averaged'} {measure.amount(measure.exact(ahead.earlier_total))}."
    )
    more, fewer = ("more", "fewer") if measure.counts else ("higher", "lower")
    rising = ahead.chance_above >= ahead.chance_below or not ahead.earlier_total
    odds = chance(ahead.chance_above if rising else ahead.chance_below)
    text = f"{earlier} The chance of {'a rise' if rising else 'a fall'} is {odds}."
    difference = ahead.total.middle - ahead.earlier_total
    if difference == 0 or abs(ahead.change) < _ABOUT_THE_SAME:
        return Point(label, "About the same", text)
    size = percent(abs(ahead.change)) if has_percentage(found) else measure.rough(abs(difference))
    return Point(label, f"{size} {more if difference > 0 else fewer}", text)


def has_percentage(found: Findings) -> bool:
    """A change from a handful of cases is given in cases."""
    before = found.prospect.earlier_total
    return before >= _MIN_FOR_A_PERCENTAGE if found.measure.counts else before > 0


def has_peak(found: Findings) -> bool:
    """Whether there are cases enough for one, and its likeliest period is twice as likely as by chance."""
    top, horizon = found.prospect.peak, found.prospect.horizon
    enough = top.height.middle >= _MIN_FOR_A_PEAK if found.measure.counts else top.height.middle > 0
    narrow = top.last - top.first + 1 <= horizon / 2
    return horizon > 1 and enough and (narrow or top.chance >= min(2 / horizon, 2 / 3))


def peak(found: Findings) -> Point | None:
    measure, ahead, top = found.measure, found.prospect, found.prospect.peak
    if ahead.horizon == 1:
        return None
    size = f"about {measure.amount(measure.rough(top.height.middle))}"
    if top.height.high > top.height.low:
        size += f" ({measure.rough(top.height.low)} to {measure.rough(top.height.high)})"
    if not top.height.middle:
        return Point("Peak", "No peak", f"Most likely, every {measure.unit} will stay at zero.")
    if not has_peak(found):
        return Point("Peak", "No clear peak", f"No {measure.unit} stands out. The highest should have {size}.")
    text = f"{_timing(found)} Expect {size} at the peak."
    if top.period == ahead.last:
        text += " Numbers may go on rising after the forecast ends."
    return Point("Likely peak", capital(measure.when(top.period).removeprefix("the ")), text)


def _timing(found: Findings) -> str:
    measure, top = found.measure, found.prospect.peak
    run = top.last - top.first + 1
    if run == 1 or run > 0.75 * found.prospect.horizon:
        return f"The chance that this {measure.unit} is the highest is {chance(top.chance)}."
    opening, joiner = ("in", "or") if run == 2 and measure.calendar.monthly else ("between", "and")
    return f"It should come {opening} {measure.span(top.first, top.last, joiner)} ({chance(top.run_chance)} chance)."


def latest(found: Findings) -> Point:
    measure, label = found.measure, "Latest figures"
    judged = [check for check in found.recent_checks if check["alert"] is not None]
    if found.alert:
        since = "" if judged[-1]["alert"] else f" The next {measure.unit} raised no alert."
        return Point(label, "Unusually high", _against_usual(found, found.alert) + since, warning=True)
    if not judged:
        series = found.series
        had = f"{capital(measure.when(series.last))} had {measure.amount(measure.exact(series.values[-1]))}."
        reason = "the series ends early" if series.last < found.setting.end else found.recent_checks[-1]["reason"]
        reason = re.sub(r"[:;] \w+ --.*", "", reason)  # the remedy is an option of `alert`
        return Point(label, "Not checked", f"{had} It was not checked for an unusual rise ({reason}).")
    pending = " Later figures are still incomplete." * (found.setting.exclusions.incomplete > 0)
    return Point(label, "No unusual rise", _against_usual(found, judged[-1]) + pending)


def _against_usual(found: Findings, check: Mapping[str, Any]) -> str:
    measure = found.measure
    had = f"{capital(measure.when(check['period']))} had {measure.amount(measure.exact(check['value']))}"
    usual = f"{had}, where about {measure.rough(check['expected'])} would be usual."
    if check["reason"]:
        return f"{usual} There is no alert for {check['reason']}."
    if measure.counts and max(check["value"], check["threshold"]) < MIN_CASES:
        return usual  # so few raise no alert, whatever the threshold
    return f"{usual} The alert threshold is {measure.exact(check['threshold'])}."


def track_record(found: Findings) -> Point:
    measure, scores = found.measure, found.scores
    if not scores or not found.record:
        return Point("Track record", "Untested", "The series is too short to try the model on its past.", warning=True)
    tries = found.record.forecasts.filter(model=found.model)["origin"].n_unique()
    if scores["mean_value"] > (_SMALL_COUNT if measure.counts else 0):
        miss = percent(scores["miss"] / scores["mean_value"])
    else:
        miss = measure.amount(f"{round(scores['miss'], 1):g}" if measure.counts else number(scores["miss"]))
    text = f"That is the average miss for a {measure.unit}, in forecasts from {counted(tries, 'past date')}. "
    return Point("Track record", f"Off by {miss}", text + verdict(scores), warning=scores["cover95"] < _TOO_NARROW)


def verdict(scores: Mapping[str, Any]) -> str:
    """A model's scores against the seasonal naive's, and against its own ranges."""
    held = f"95% ranges held {percent(scores['cover95'])} of outcomes"
    held += ", so allow more room than they show." if scores["cover95"] < _TOO_NARROW else "."
    ratio = scores["relative_wis"]
    if scores["model"] == BASELINE or ratio is None:
        return f"The {held}"
    score = "about as well as" if abs(ratio - 1) < _ABOUT_THE_SAME else f"{skill(ratio)} than"
    return f"The model scored {score} repeating last year’s figures, and its {held}"


def skill(relative_wis: float) -> str:
    if abs(1 - relative_wis) < _ABOUT_THE_SAME:
        return "About the same"
    return f"{percent(abs(1 - relative_wis))} {'better' if relative_wis <= 1 else 'worse'}"
