"""What many series say together: how many need attention, who needs a call, and what has changed."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from epivane.reporting import points, sentences
from epivane.reporting.evidence import Evidence
from epivane.reporting.findings import LIKELY, Findings, Status
from epivane.reporting.groups import Entry, arrange, urgency, walk
from epivane.reporting.rows import Cell, make_cells
from epivane.summaries.wording import counted, percent

NAMED = 5  # series in each short list
_MOVES = 3


class Overview:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._setting = evidence, evidence.setting
        self.findings = sorted(evidence.findings, key=urgency, reverse=True)
        self._tops = arrange(evidence.findings, evidence.setting.training.panel)
        self.entries = list(walk(self._tops))
        self.wording = self.findings[0].wording

    def having(self, status: Status) -> list[Findings]:
        """The most urgent first."""
        return [found for found in self.findings if status in found.statuses]

    @cached_property
    def calls(self) -> list[Findings]:
        """The alerts, but for those of totals whose excess lies mostly in parts that have an alert of their own."""
        alerts, parts = self.having(Status.ALERT), self._setting.training.panel.parts
        excess = {found.position: found.excess for found in alerts}
        in_parts = {at: sum(excess.get(part, 0) for part in parts.get(at, ())) for at in excess}
        return [found for found in alerts if in_parts[found.position] <= found.excess / 2]

    @property
    def continuing(self) -> list[Findings]:
        return [found for found in self.having(Status.ALERT) if Status.NEW not in found.statuses]

    @cached_property
    def cells(self) -> dict[Findings, dict[str, Cell]]:
        return {found: make_cells(found) for found in self.findings}

    @cached_property
    def columns(self) -> dict[str, str]:
        """The list's headings. A column that no series fills is left out."""
        setting, wording = self._setting, self.wording
        headings = {
            "latest": "Latest",
            "trend": f"Growth a {wording.unit}",
            "next": f"Next {wording.periods(setting.horizon).removeprefix('1 ')}",
            "rate": "Per 100,000",
            "change": f"Against {setting.earlier}",
            "move": "Against previous",
            "peak": "Likely peak",
        }
        return {name: text for name, text in headings.items() if any(name in own for own in self.cells.values())}

    def describe_members(self, entry: Entry) -> str:
        """`31 series: 2 alerts, 5 growing`."""
        counts = entry.counts
        said = [counted(counts[Status.ALERT], "alert")] if counts[Status.ALERT] else []
        said += [f"{counts[one]:,} {one}" for one in (Status.GROWING, Status.FALLING, Status.STOPPED) if counts[one]]
        size = sum(member.found is not None for _, member in walk(entry.members))
        return f"{size:,} series{': ' * bool(said)}{', '.join(said)}"

    @property
    def total(self) -> Findings | None:
        """The series that is the sum of all the others, if there is one."""
        top, *others = self._tops
        return top.found if top.members and top.found and not (others or top.found.stopped) else None

    @property
    def checked(self) -> bool:
        return any(found.checked for found in self.findings)

    @cached_property
    def filters(self) -> dict[Status, tuple[int, str]]:
        """How many series have each status, and what it means."""
        setting, wording = self._setting, self.wording
        lately = f"the last {wording.periods(setting.recent)}".replace("last 1 ", "last ")
        meanings = {
            Status.NEW: "There was no alert at the time of the previous forecast.",
            Status.ALERT: f"The figures passed their alert threshold in {lately}.",
            Status.ENDED: "There was an alert at the time of the previous forecast, and there is none now.",
            Status.GROWING: "The latest figures are growing, or likely growing. That may be usual for the season.",
            Status.FALLING: "The latest figures are falling, or likely falling.",
            Status.ABOVE: f"The forecast has at least an {percent(LIKELY)} chance of lying above {setting.earlier}. "
            "It may still be falling.",
            Status.STOPPED: "Reports have stopped, so the series has no current figures.",
        }
        counts = Counter(status for found in self.findings for status in found.statuses)
        unasked = () if setting.compared and self.checked else (Status.NEW, Status.ENDED)
        return {status: (counts[status], text) for status, text in meanings.items() if status not in unasked}

    def headlines(self) -> list[tuple[str, str, str]]:
        """Sentences in three parts, the second being stressed."""
        alerts, growing, falling = (self.filters[one][0] for one in (Status.ALERT, Status.GROWING, Status.FALLING))
        opening = f"Of {len(self.findings):,} series,"
        trends = f"{_some(growing, 'is', 'are')} growing and {_some(falling, 'is', 'are')} falling."
        trends = trends if growing or falling else "none is clearly growing or falling."
        counts = opening, f"{_some(alerts, 'has', 'have')} an alert.", f"Lately, {trends}"
        counts = counts if self.checked else (opening, trends, "")
        if not (total := self.total):
            return [counts]
        status, forecast = total.trend["status"], " ".join(sentences.headline(total))
        if not total.direction:
            return [sentences.headline(total), counts]
        forecast = f"{sentences.TURNS} " * total.turns + forecast
        return [("Overall, numbers are", f"{status} by {sentences.pace(total)}.", forecast), counts]

    def unchecked(self) -> str:
        """How many series could not be checked for alerts, and the most common reason."""
        current = [found for found in self.findings if not found.stopped]
        reasons = Counter(points.why_unchecked(found).partition(":")[0] for found in current if not found.checked)
        if not reasons:
            return ""
        which = "No series could be" if reasons.total() == len(current) else f"{reasons.total():,} series could not be"
        return f"{which} checked for alerts ({'mostly: ' * (len(reasons) > 1)}{reasons.most_common(1)[0][0]})."

    @property
    def apart(self) -> list[Findings]:
        return [found for found in self.findings if found.position in self._setting.apart]

    @property
    def spikes(self) -> list[Findings]:
        return [found for found in self.findings if found.spike and not (found.alert or found.stopped)]

    @cached_property
    def moves(self) -> Sequence[tuple[Findings, sentences.Point]]:
        """The forecasts that moved most. A change counts for more where the numbers are large."""
        sizes = {
            found: abs(shared.now - shared.before) / math.sqrt(shared.now + shared.before)
            for found in self.findings
            if found.change and (shared := found.change.shared) and shared.now != shared.before and not found.stopped
        }
        said = ((found, points.movement(found)) for found in sorted(sizes, key=sizes.__getitem__, reverse=True))
        return [(found, point) for found, point in said if point and point.figure != "About the same"][:_MOVES]

    def track_record(self) -> str:
        backtest = self._evidence.backtest
        if not (scores := backtest and backtest.of(self._setting.models[0])):
            return ""
        return f"{points.verdict(scores, self.wording)} That is over {scores['series_scored']:,} series."


def _some(count: int, singular: str, plural: str) -> str:
    return f"{count:,} {plural}" if count > 1 else f"{count or 'none'} {singular}"
