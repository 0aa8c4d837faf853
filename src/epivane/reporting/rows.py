"""A series' row in the list: its figures as text, and a small chart."""

import math
from dataclasses import dataclass

import numpy as np

from epivane.alerting.verdicts import MIN_CASES
from epivane.core.arrays import Floats
from epivane.core.frequency import DAILY, MONTHLY, QUARTERLY, WEEKLY, YEARLY, ByFrequency
from epivane.core.measure import Measure
from epivane.reporting.findings import Findings
from epivane.reporting.sentences import FINE, has_percentage
from epivane.summaries.wording import Wording, number, signed

SPARK_WIDTH, SPARK_HEIGHT = 132, 34
_PAST_DRAWN = ByFrequency("A report", {DAILY: 42, WEEKLY: 44, MONTHLY: 24, QUARTERLY: 16, YEARLY: 12})


@dataclass(frozen=True)
class Cell:
    text: str = "–"
    note: str = ""
    order: float = math.nan  # what it sorts by; NaN goes last


def make_cells(found: Findings) -> dict[str, Cell]:
    """By column. A series that has stopped has its last report, and no current figure."""
    wording, ahead = found.wording, found.ahead
    if found.stopped:
        value = found.series.at(np.array(found.last_report)).item()
        return {"latest": Cell(wording.exact(value), wording.date(found.last_report))}
    note = f"{wording.rough(ahead.total.low)} – {wording.rough(ahead.total.high)}"
    note += f"\nfrom {wording.date(ahead.first)}" * (found.series.last != found.setting.end)
    cells = {
        "latest": _latest(found),
        "trend": _trend(found),
        "next": Cell(wording.expected(found.expected), note + "\non average" * (not wording.additive), found.expected),
    }
    if found.population:
        cells["rate"] = Cell(number(found.rate(found.expected)), order=found.rate(found.expected))
    if not math.isnan(ahead.earlier_total):
        cells["change"] = _change(found.expected, ahead.earlier_total, wording, wording.exact(ahead.earlier_total))
    if found.change and (shared := found.change.shared):
        cells["move"] = _change(shared.now, shared.before, wording, "")
    if found.shape == "peak":
        cells["peak"] = Cell(wording.date(ahead.peak.period), order=ahead.peak.period)
    return cells


def _latest(found: Findings) -> Cell:
    wording, series, alert = found.wording, found.believed, found.alert
    is_latest = alert and alert["period"] >= series.last
    period, value = (alert["period"], alert["value"]) if alert and is_latest else (series.last, series.values[-1])
    note = wording.date(period) + ", so far" * (period > found.setting.training.complete_until)
    if alert and not is_latest:
        note += f"\nalert: {wording.date(alert['period'])}"
    elif alert and alert["expected"] is not None:
        note += f"\nexpected {wording.rough(alert['expected'])}"
    return Cell(wording.exact(value), note, value)


def _trend(found: Findings) -> Cell:
    growth = found.trend["growth"]
    return Cell(signed(growth, FINE), order=growth) if found.direction else Cell(note=found.trend["status"])


def _change(now: float, before: float, wording: Wording, shown: str) -> Cell:
    note = shown and f"from {shown}"
    if has_percentage(before, wording):
        return Cell(signed(now / before - 1), note, now / before - 1)
    size = wording.difference(now, before).replace("%", " points")
    sign = "" if float(size.split()[0].replace(",", "")) == 0 else "+" if now > before else "−"
    return Cell(sign + size, note, now - before if wording.measure is Measure.PERCENT else math.nan)


def draw_sparkline(found: Findings) -> list[str]:
    """SVG paths of the 50% range, the forecast and what was reported. All rows share the axis of time."""
    setting, rows = found.setting, found.rows.clear() if found.stopped else found.rows
    start = setting.end - max(2 * setting.horizon, _PAST_DRAWN[found.series.calendar.frequency])
    step, first = (SPARK_WIDTH - 2) / (setting.end + setting.horizon - start), found.rows["period"][0]
    past = found.believed.at(np.arange(start, max(first, start + 1)))
    low, middle, high = (
        np.append(past[-1], rows[name].to_numpy()) for name in ("q0.25", found.wording.centre, "q0.75")
    )
    x = 1 + step * np.arange(len(past) + rows.height)
    least = MIN_CASES if found.wording.whole else 0  # or a fraction of a case would look like an outbreak
    ahead, top = x[len(past) - 1 :], np.fmax.reduce(np.concatenate([past, middle, high, [least]])) or 1.0
    band = _path(np.append(ahead, ahead[::-1]), np.append(high, low[::-1]) / top)
    return [band, _path(ahead, middle / top), _path(x[: len(past)], past / top)]


def _path(x: Floats, heights: Floats) -> str:
    steps, drawing = [], False
    for across, height in zip(x.tolist(), heights.tolist(), strict=True):
        if known := not math.isnan(height):
            point = f"{across:.1f} {SPARK_HEIGHT - 2 - height * (SPARK_HEIGHT - 4):.1f}"
            steps.append(f"L{point}" if drawing else f"M{point}h0")
        drawing = known
    return "".join(steps)
