"""Many series at a glance: a row each, and what they say together. They are never summed: some may be totals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.errors import list_briefly
from epivane.core.frequency import MONTHLY, WEEKLY, ByFrequency
from epivane.evaluation.rolling import BASELINE
from epivane.reporting import sentences
from epivane.reporting.findings import Findings
from epivane.reporting.sentences import Point
from epivane.summaries.backtest import BacktestSummary
from epivane.summaries.wording import percent

SPARK_WIDTH, SPARK_HEIGHT = 132, 34
_PAST_DRAWN = ByFrequency("A report", {MONTHLY: 24, WEEKLY: 44})
_LIKELY = 0.8


@dataclass(frozen=True)
class Cell:
    text: str
    note: str = ""
    order: float = math.nan  # what it sorts by; NaN goes last


@dataclass(frozen=True)
class Sparkline:
    """SVG paths."""

    reported: str
    forecast: str
    band: str

    @classmethod
    def of(cls, found: Findings) -> Self:
        rows, start = found.rows, found.rows["period"][0]
        past = found.believed.at(
            np.arange(start - max(2 * rows.height, _PAST_DRAWN[found.series.calendar.frequency]), start)
        )
        low, middle, high = (np.append(past[-1], rows[name].to_numpy()) for name in ("q0.25", "q0.5", "q0.75"))
        x = np.linspace(1, SPARK_WIDTH - 1, len(past) + rows.height)
        ahead, top = x[len(past) - 1 :], np.nanmax(np.append(past, high)) or 1.0
        band = _path(np.append(ahead, ahead[::-1]), np.append(high, low[::-1]) / top)
        return cls(_path(x[: len(past)], past / top), _path(ahead, middle / top), band)


def _path(x: Floats, heights: Floats) -> str:
    steps, drawing = [], False
    for across, height in zip(x.tolist(), heights.tolist(), strict=True):
        if known := not math.isnan(height):
            point = f"{across:.1f} {SPARK_HEIGHT - 2 - height * (SPARK_HEIGHT - 4):.1f}"
            steps.append(f"L{point}" if drawing else f"M{point}h0")
        drawing = known
    return "".join(steps)


@dataclass(frozen=True)
class Row:
    number: int
    name: str
    sparkline: Sparkline
    latest: Cell
    total: Cell
    change: Cell
    peak: Cell
    track_record: Cell
    alert: bool
    spike: bool
    checked: bool
    compared: bool  # with last year
    rising: bool
    falling: bool
    urgency: tuple[float, ...]

    @classmethod
    def of(cls, number: int, found: Findings) -> Self:
        wording, ahead, alert = found.wording, found.ahead, found.alert
        total = ahead.total
        spread = f"{'' if wording.additive else 'average; '}{wording.rough(total.low)} – {wording.rough(total.high)}"
        cells = (
            _latest(found),
            Cell(wording.rough(total.middle), spread, total.middle),
            _change(found),
            Cell(wording.date(ahead.peak.period), order=ahead.peak.period) if sentences.has_peak(found) else Cell("–"),
            _track_record(found.scores),
        )
        current = found.series.last > found.setting.end - found.setting.recent
        excess = (alert["period"], _excess(alert)) if alert else (-math.inf, 0.0)
        compared = current and not math.isnan(ahead.earlier_total)
        rising, falling = (compared and odds >= _LIKELY for odds in (ahead.chance_above, ahead.chance_below))
        urgency = (*excess, ahead.chance_above if rising else 0.0, -number)
        checked = any(check["alert"] is not None for check in found.recent_checks)
        return cls(
            number,
            found.series.name,
            Sparkline.of(found),
            *cells,
            bool(alert),
            bool(found.spike),
            checked,
            compared,
            rising,
            falling,
            urgency,
        )


def _excess(check: dict[str, Any]) -> float:
    """How far above the usual, where the threshold is 1."""
    room = 0 if check["threshold"] is None else check["threshold"] - check["expected"]
    return (max(check["value"], check.get("nowcast") or 0) - check["expected"]) / room if room > 0 else 1.0


def _latest(found: Findings) -> Cell:
    wording, series, alert = found.wording, found.believed, found.alert
    if alert:
        usual = "" if alert["expected"] is None else f"; usually {wording.rough(alert['expected'])}"
        return Cell(wording.exact(alert["value"]), wording.date(alert["period"]) + usual, alert["value"])
    return Cell(wording.exact(series.values[-1]), wording.date(series.last), series.values[-1])


def _change(found: Findings) -> Cell:
    ahead = found.ahead
    if math.isnan(ahead.earlier_total):
        return Cell("–")
    before = f"from {found.wording.exact(ahead.earlier_total)}"
    if not sentences.has_percentage(found):
        return Cell("–", before)
    return Cell(f"{ahead.change:+z,.0%}".replace("-", "−").replace("+0%", "0%"), before, ahead.change)


def _track_record(scores: dict[str, Any] | None) -> Cell:
    if not scores:
        return Cell("–", "untested")
    held, ratio = f"ranges held {percent(scores['cover95'])}", scores["relative_wis"]
    return (
        Cell("–", held) if ratio is None or scores["model"] == BASELINE else Cell(sentences.skill(ratio), held, -ratio)
    )


def headline(rows: Sequence[Row], ahead: str) -> tuple[str, str, str]:
    rising, falling = sum(row.rising for row in rows), sum(row.falling for row in rows)
    compared = sum(row.compared for row in rows)
    if not compared:
        return "This report forecasts", f"{len(rows):,} series", f"over the next {ahead}."
    which = "with whole figures for last year " * (compared < len(rows))
    up, down = ("is likely to be" if count < 2 else "are likely to be" for count in (rising, falling))
    likely = f"{up} higher than a year before; {_some(falling)} {down} lower."
    return f"Over the next {ahead},", f"{_some(rising)} of the {compared:,} series", which + likely


def points(rows: Sequence[Row], backtest: BacktestSummary | None, model: str, recent: str) -> list[Point]:
    """`rows` come in order of urgency."""
    found = [_alerts(rows, recent)]
    if rising := [row.name for row in sorted(rows, key=lambda row: -row.total.order) if row.rising]:
        text = f"{list_briefly(rising, 3)}. Each has at least an 80% chance of being above last year."
        found.append(Point("Likely to rise", f"{len(rising):,} series", text))
    if backtest and (scores := backtest.of(model)):
        text = f"{sentences.verdict(scores)} That is over {scores['series_scored']:,} series."
        if scores["relative_wis"] is None or model == BASELINE:
            found.append(Point("Track record", f"Ranges held {percent(scores['cover95'])}", text))
        else:
            found.append(Point("Track record", sentences.skill(scores["relative_wis"]), text))
    return found


def _alerts(rows: Sequence[Row], recent: str) -> Point:
    alerts, unchecked = [row.name for row in rows if row.alert], sum(not row.checked for row in rows)
    if unchecked == len(rows):
        return Point("Unusual rises", "Not checked", "No series has enough history to say what is usual.")
    rest = f" Too little data kept {unchecked:,} from being checked." if unchecked else ""
    if spikes := [row.name for row in rows if row.spike and not row.alert]:
        rest += f" {list_briefly(spikes, 3)} had a recent spike, which may be an outbreak or an error."
    text = f"{list_briefly(alerts, 3) or 'No series'} passed the alert threshold in the last {recent}.{rest}"
    figure = f"{len(alerts):,} series" if alerts else "None now" if spikes else "None"
    return Point("Unusual rises", figure, text, warning=bool(alerts or spikes))


def _some(count: int) -> str:
    return f"{count:,}" if count else "none"
