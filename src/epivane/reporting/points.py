"""The answers under a series' headline, and those of them that look back: at alerts, and at earlier forecasts."""

import numpy as np

from epivane.alerting.verdicts import ALL_CLEAR, MIN_CASES
from epivane.core.measure import Measure
from epivane.evaluation.rolling import BASELINE
from epivane.reporting import sentences
from epivane.reporting.findings import Findings, Record
from epivane.reporting.sentences import ABOUT_THE_SAME, Point
from epivane.summaries.wording import Wording, capital, chance, counted, number, percent

_SMALL_COUNT = 5  # a period; a miss is then given in cases
_YEARS_RECALLED = 4
_TOO_NARROW = 0.85  # the share of outcomes in 95% ranges


def points(found: Findings) -> list[Point]:
    """A series that has stopped has nothing current to say."""
    if found.stopped:
        return []
    makers = sentences.trend, latest, sentences.comparison, sentences.peak, movement, track_record
    return [point for make in makers if (point := make(found))]


def latest(found: Findings) -> Point:
    wording, label = found.wording, "Latest figures"
    judged = [check for check in found.recent_checks if check["alert"] is not None]
    if found.alert:
        since = "" if judged[-1]["alert"] else f" {capital(wording.when(judged[-1]['period']))} raised no alert."
        return Point(
            label,
            "Unusually high",
            against_expected(found, found.alert) + _recall(found, found.alert) + since,
            warning=True,
        )
    if found.undecided:
        odds = f" The chance that it will pass the threshold is {chance(found.undecided['chance'])}."
        odds = odds if found.undecided["chance"] >= ALL_CLEAR else " But far more is reported than is usual by now."
        return Point(label, "Too early to say", against_expected(found, found.undecided) + odds, warning=True)
    if spike := found.spike:
        had = against_expected(found, {**spike, "expected": None})
        return Point(label, "A recent spike", f"{had} It may be an outbreak or an error, so check it.", warning=True)
    if not judged:
        had = wording.had(wording.exact(found.series.values[-1]), found.series.last)
        return Point(label, "Not checked", f"{had}. It was not checked for an unusual rise ({why_unchecked(found)}).")
    pending = " Later figures are still incomplete." * (found.setting.training.exclusions.incomplete > 0)
    return Point(label, "No unusual rise", against_expected(found, judged[-1]) + _recall(found, judged[-1]) + pending)


def _recall(found: Findings, check: Record) -> str:
    """What earlier years had. The expected value follows the recent level, and so it may lie outside that."""
    wording, calendar = found.wording, found.series.calendar
    values = found.believed.at(check["period"] - calendar.years_back(np.arange(1, _YEARS_RECALLED + 1)))
    if np.isnan(values).any() or calendar.season == 1 or np.ptp(values) == 0:
        return ""
    low, high = map(wording.exact, (values.min(), values.max()))
    return f" At this time of the {_YEARS_RECALLED} years before, the figure lay between {low} and {high}."


def why_unchecked(found: Findings) -> str:
    checks = [check for check in found.recent_checks if check["period"] <= found.series.last] or found.recent_checks
    return checks[-1]["reason"] or "no threshold is known"


def against_expected(found: Findings, check: Record, with_threshold: bool = True) -> str:
    wording = found.wording
    had = wording.had(wording.exact(check["value"]), check["period"])
    if check["expected"] is None:
        return f"{had}, far above the {wording.unit}s around it."
    if check.get("nowcast") not in (None, check["value"]):
        had += f" so far, and should end at about {wording.rough(check['nowcast'])}"
    text = f"{had}, where about {wording.rough(check['expected'])} would be expected."
    if check["reason"] and check["alert"] is not None:
        return f"{text} There is no alert for {check['reason']}."
    if not with_threshold or (wording.whole and max(check["value"], check["threshold"]) < MIN_CASES):
        return text  # so few raise no alert, whatever the threshold
    return f"{text} The alert threshold is {wording.exact(check['threshold'])}."


def movement(found: Findings) -> Point | None:
    """How the forecast has moved since the previous one, and why."""
    wording, change, label = found.wording, found.change, "Against the previous forecast"
    if not change:
        return None
    news = ""
    if seen := change.elapsed:
        incomplete = seen.last > found.setting.training.complete_until
        had = wording.had(
            f"about {wording.expected(seen.now)}" if incomplete else wording.exact(seen.now), seen.first, seen.last
        )
        news = f"{had}, where {wording.expected(seen.before)} had been forecast."
    if not (shared := change.shared):
        return Point(label, "No overlap", f"The previous forecast covers none of these {wording.unit}s. {news}".strip())
    figure = sentences.describe_change(shared.now, shared.before, wording)
    verb = "is" if shared.first == shared.last else "adds up to" if wording.additive else "averages"
    now, before = wording.expected(shared.now), wording.expected(shared.before)
    text = f"For {wording.span(shared.first, shared.last)}, the forecast {verb} {now}, against {before} before."
    if figure == "About the same":
        return Point(label, figure, f"{text} {news}".strip())
    if seen and not abs(change.redone - shared.before) > abs(shared.now - change.redone):
        return Point(label, figure, f"{text} The main cause is the new figures. {news}")
    cause = "The main cause is a change in earlier figures or in the settings"
    if seen:
        cause += f": with today’s, the previous forecast would have been {wording.expected(change.redone)}"
    return Point(label, figure, f"{text} {cause}.")


def track_record(found: Findings) -> Point:
    wording, scores = found.wording, found.scores
    if not scores or not found.backtest:
        return Point("Track record", "Untested", "The series is too short to try the model on its past.", warning=True)
    if wording.measure is Measure.PERCENT:
        miss = f"{number(scores['miss'], 2)} points"
    elif scores["mean_value"] > (_SMALL_COUNT if wording.whole else 0):
        miss = percent(scores["miss"] / scores["mean_value"])
    else:
        miss = wording.amount(f"{round(scores['miss'], 1):g}" if wording.whole else wording.exact(scores["miss"]))
    text = (
        f"That is the average miss for a {wording.unit}, in forecasts from {counted(scores['origins'], 'past date')}."
    )
    text = f"{text} {verdict(scores, wording)}"
    return Point("Track record", f"Off by {miss}", text, warning=scores["cover95"] < _TOO_NARROW)


def verdict(scores: Record, wording: Wording) -> str:
    """A model's scores against the seasonal naive's, and against its own ranges."""
    held = f"95% ranges held {percent(scores['cover95'])} of outcomes"
    held += ", so allow more room than they show." if scores["cover95"] < _TOO_NARROW else "."
    ratio = scores["relative_wis"]
    if scores["model"] == BASELINE or ratio is None:
        return f"The {held}"
    score = f"{percent(abs(1 - ratio))} {'better' if ratio <= 1 else 'worse'} than"
    score = "about as well as" if abs(ratio - 1) < ABOUT_THE_SAME else score
    return f"The model scored {score} repeating {repeated(wording)}, and its {held}"


def repeated(wording: Wording) -> str:
    """What the seasonal naive forecast repeats."""
    return f"last {'week' if wording.calendar.frequency.weekdays > 1 else 'year'}’s figures"
