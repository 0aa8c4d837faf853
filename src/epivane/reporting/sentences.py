"""The answer that a series' page opens with, in plain words."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from epivane.alerting.verdicts import MIN_CASES
from epivane.core.frequency import MONTHLY, WEEKLY, ByFrequency
from epivane.core.measure import Measure
from epivane.core.panel import PER
from epivane.evaluation.rolling import BASELINE
from epivane.reporting.findings import Findings
from epivane.summaries.wording import capital, chance, counted, number, percent

_ABOUT_THE_SAME = 0.03
_MIN_FOR_A_PERCENTAGE = 20
_MIN_FOR_A_PEAK = 3
_SMALL_COUNT = 5  # a period; a miss is then given in cases
# Two months are named, while two weeks are given by their first and last day.
_EITHER_OF_TWO = ByFrequency("A report", {MONTHLY: ("in", "or"), WEEKLY: ("between", "and")})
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
    wording, ahead = found.wording, found.ahead
    total, during = ahead.total, f"in {wording.when(ahead.first)}"
    if ahead.horizon > 1:
        during = f"in the {wording.periods(ahead.horizon)} from {wording.span(ahead.first, ahead.last)}"
    if found.population and wording.additive:
        during = f"({number(PER * total.middle / found.population)} per 100,000) {during}"
    low, high = wording.rough(total.low), wording.rough(total.high)
    bounds = f"between {low} and {high}" if total.low else f"no more than {high}"
    ending = f"{during}." if low == high else f"{during}, and very probably {bounds}."
    opening = "Expect about" if total.middle else "Expect"
    if not wording.additive and ahead.horizon > 1:
        opening = f"Expect a {wording.calendar.frequency} average of about"
    return opening, wording.amount(wording.rough(total.middle)), ending


def points(found: Findings) -> list[Point]:
    return [point for point in (comparison(found), peak(found), latest(found), track_record(found)) if point]


def comparison(found: Findings) -> Point:
    wording, ahead = found.wording, found.ahead
    before = "a year earlier" if ahead.years_back == 1 else f"{ahead.years_back} years earlier"
    label = "Against last year" if ahead.years_back == 1 else f"Against {before}"
    same = f"same {wording.unit}{'s' * (ahead.horizon > 1)} {before}"
    if math.isnan(ahead.earlier_total):
        return Point(label, "Unknown", f"The data has no complete figure for the {same}.")
    earlier = (
        f"The {same} {'had' if wording.additive else 'averaged'} {wording.amount(wording.exact(ahead.earlier_total))}."
    )
    more, fewer = ("more", "fewer") if wording.additive else ("higher", "lower")
    rising = ahead.chance_above >= ahead.chance_below or not ahead.earlier_total
    odds = chance(ahead.chance_above if rising else ahead.chance_below)
    text = f"{earlier} The chance of {'a rise' if rising else 'a fall'} is {odds}."
    difference = ahead.total.middle - ahead.earlier_total
    if difference == 0 or abs(ahead.change) < _ABOUT_THE_SAME:
        return Point(label, "About the same", text)
    size = percent(abs(ahead.change)) if has_percentage(found) else wording.rough(abs(difference))
    if wording.measure is Measure.PERCENT:  # a percentage of a percentage is misread
        size = f"{number(abs(difference), 2)} points"
    return Point(label, f"{size} {more if difference > 0 else fewer}", text)


def has_percentage(found: Findings) -> bool:
    """A change from a handful of cases is given in cases."""
    before = found.ahead.earlier_total
    return before >= _MIN_FOR_A_PERCENTAGE if found.wording.whole else before > 0


def has_peak(found: Findings) -> bool:
    """Whether there are cases enough for one, and its likeliest period is twice as likely as by chance."""
    top, horizon = found.ahead.peak, found.ahead.horizon
    enough = top.height.middle >= _MIN_FOR_A_PEAK if found.wording.whole else top.height.middle > 0
    narrow = top.last - top.first + 1 <= horizon / 2
    return horizon > 1 and enough and (narrow or top.chance >= min(2 / horizon, 2 / 3))


def peak(found: Findings) -> Point | None:
    wording, ahead, top = found.wording, found.ahead, found.ahead.peak
    if ahead.horizon == 1:
        return None
    size = f"about {wording.amount(wording.rough(top.height.middle))}"
    if top.height.high > top.height.low:
        size += f" ({wording.rough(top.height.low)} to {wording.rough(top.height.high)})"
    if not top.height.middle:
        return Point("Peak", "No peak", f"Most likely, every {wording.unit} will stay at zero.")
    if not has_peak(found):
        return Point("Peak", "No clear peak", f"No {wording.unit} stands out. The highest should have {size}.")
    text = f"{_timing(found)} Expect {size} at the peak."
    if top.period == ahead.last:
        text += " Numbers may go on rising after the forecast ends."
    return Point("Likely peak", capital(wording.when(top.period).removeprefix("the ")), text)


def _timing(found: Findings) -> str:
    wording, top = found.wording, found.ahead.peak
    run = top.last - top.first + 1
    if run == 1 or run > 0.75 * found.ahead.horizon:
        return f"The chance that this {wording.unit} is the highest is {chance(top.chance)}."
    opening, joiner = _EITHER_OF_TWO[wording.calendar.frequency] if run == 2 else ("between", "and")
    return f"It should come {opening} {wording.span(top.first, top.last, joiner)} ({chance(top.run_chance)} chance)."


def latest(found: Findings) -> Point:
    wording, label = found.wording, "Latest figures"
    judged = [check for check in found.recent_checks if check["alert"] is not None]
    if found.alert:
        since = "" if judged[-1]["alert"] else f" The next {wording.unit} raised no alert."
        return Point(label, "Unusually high", _against_usual(found, found.alert) + since, warning=True)
    if found.undecided:
        odds = f" The chance that it will pass it is {chance(found.undecided['chance'])}."
        return Point(label, "Too early to say", _against_usual(found, found.undecided) + odds, warning=True)
    if spike := found.spike:
        had = _against_usual(found, {**spike, "expected": None})
        return Point(label, "A recent spike", f"{had} It may be an outbreak or an error, so check it.", warning=True)
    if not judged:
        series = found.series
        had = f"{capital(wording.when(series.last))} had {wording.amount(wording.exact(series.values[-1]))}."
        reason = "the series ends early" if series.last < found.setting.end else found.recent_checks[-1]["reason"]
        reason = re.sub(r"[:;] \w+ `--.*", "", reason)  # the remedy is an option of `alert`
        return Point(label, "Not checked", f"{had} It was not checked for an unusual rise ({reason}).")
    pending = " Later figures are still incomplete." * (found.setting.exclusions.incomplete > 0)
    return Point(label, "No unusual rise", _against_usual(found, judged[-1]) + pending)


def _against_usual(found: Findings, check: Mapping[str, Any]) -> str:
    wording = found.wording
    had = f"{capital(wording.when(check['period']))} had {wording.amount(wording.exact(check['value']))}"
    if check["expected"] is None:
        return f"{had}, far above the {wording.unit}s around it."
    if check.get("nowcast") not in (None, check["value"]):
        had = f"{had.replace(' had ', ' has ', 1)} so far, which should end at about {wording.rough(check['nowcast'])}"
    usual = f"{had}, where about {wording.rough(check['expected'])} would be usual."
    if check["reason"] and check["alert"] is not None:
        return f"{usual} There is no alert for {check['reason']}."
    if wording.whole and max(check["value"], check["threshold"]) < MIN_CASES:
        return usual  # so few raise no alert, whatever the threshold
    return f"{usual} The alert threshold is {wording.exact(check['threshold'])}."


def track_record(found: Findings) -> Point:
    wording, scores = found.wording, found.scores
    if not scores or not found.backtest:
        return Point("Track record", "Untested", "The series is too short to try the model on its past.", warning=True)
    tries = found.backtest.forecasts.filter(model=found.model)["origin"].n_unique()
    if scores["mean_value"] > (_SMALL_COUNT if wording.whole else 0):
        miss = percent(scores["miss"] / scores["mean_value"])
    else:
        miss = wording.amount(f"{round(scores['miss'], 1):g}" if wording.whole else wording.exact(scores["miss"]))
    text = f"That is the average miss for a {wording.unit}, in forecasts from {counted(tries, 'past date')}. "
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
