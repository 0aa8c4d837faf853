"""The fan chart, and the checks for unusual rises."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import altair as alt
import numpy as np
import polars as pl

from epivane.checking.findings import SET_ASIDE
from epivane.core.arrays import Columns, Floats, Ints
from epivane.core.frequency import DAILY, MONTHLY, QUARTERLY, WEEKLY, YEARLY, ByFrequency
from epivane.core.panel import Series
from epivane.figures import parts
from epivane.figures.plot import Axes, Plot
from epivane.summaries.wording import Wording

_BANDS = {"low50": "q0.25", "high50": "q0.75", "low95": "q0.025", "high95": "q0.975"}
HOVER: dict[str, str | tuple[str, str]] = {
    "Reported": "value",
    "Forecast": "expected",
    "50% range": ("low50", "high50"),
    "95% range": ("low95", "high95"),
}
_LABEL: dict[str, Any] = {"color": "#a84700", "fontSize": 10.5}
PAST_DRAWN = ByFrequency("A fan chart", {DAILY: 70, WEEKLY: 60, MONTHLY: 36, QUARTERLY: 24, YEARLY: 20})
_HEADROOM, _LABEL_HEIGHT = 1.5, 0.09  # as shares of the highest value drawn


def axes_of(wording: Wording) -> Axes:
    return Axes(wording.calendar, wording.axis, wording.whole)


def fan(
    series: Series,
    findings: pl.DataFrame,
    rows: pl.DataFrame,
    wording: Wording,
    thresholds: Sequence[tuple[str, float]] = (),
) -> Plot:
    """The recent past and the forecast, from one series' findings and its rows of `period`, `mean` and quantiles.

    A column `previous` is drawn as an earlier forecast.
    """
    first, last = rows["period"][0], rows["period"][-1]
    past = max(3 * rows.height, PAST_DRAWN[series.calendar.frequency])
    periods = np.arange(max(first - past, series.start), last + 1)
    aside, reported_until = np.full(len(periods), np.nan), series.last
    if SET_ASIDE in findings["action"].to_list():
        values, at = (column.to_numpy() for column in findings.filter(action=SET_ASIDE)["value", "period"])
        aside = placed(values, at, periods)
        series = series.with_values(np.where(np.isin(series.periods, at), np.nan, series.values))
    table: dict[str, Any] = {"period": periods, "value": series.at(periods)}
    table |= fan_columns(series, rows, periods, wording.centre)
    at, extras = rows["period"].to_numpy(), dict[str, Floats]()
    table["alone"] = np.isnan(series.at(periods - 1)) & np.isnan(series.at(periods + 1))  # no line reaches these
    table["partial"] = (periods >= first) & (periods <= reported_until)
    top = np.nanmax([table["value"], table["high95"]])
    levels = [(f"{name}: {wording.exact(height)}", height) for name, height in _in_view(thresholds, top)]
    levels = levels[: len(periods)]
    padded = [*levels, *[(None, None)] * (len(periods) - len(levels))]  # they ride in the first rows
    table["level_name"], table["level"] = zip(*padded, strict=True)
    table["label_at"] = np.full(len(periods), _clearest(np.fmax(table["value"], table["high95"])))
    if not np.isnan(aside).all():
        # A typo at its own height would flatten the chart, so it sits at the top, with its value beside it.
        extras |= {"aside": aside, "aside_at": np.minimum(aside, (1 + _LABEL_HEIGHT) * top)}
    if "previous" in rows.columns:
        extras["previous"] = placed(rows["previous"].to_numpy(), at, periods)
    return Plot("Forecast", _choose_fan(wording.centre_name, *extras), axes_of(wording), table | extras)


def _in_view(thresholds: Sequence[tuple[str, float]], top: float) -> list[tuple[str, float]]:
    """Those that would neither flatten the chart nor overprint an earlier one."""
    kept: list[tuple[str, float]] = []
    for name, height in thresholds:
        if height <= _HEADROOM * top and all(abs(height - other) > _LABEL_HEIGHT * top for _, other in kept):
            kept.append((name, height))
    return kept


def _clearest(heights: Floats) -> float:
    """Where the lowest third of the chart begins, as a share of its width: the place for labels."""
    thirds = np.lib.stride_tricks.sliding_window_view(np.nan_to_num(heights), max(len(heights) // 3, 1))
    return float(thirds.max(axis=1).argmin() / len(heights))


def fan_columns(series: Series, rows: pl.DataFrame, periods: Ints, centre: str = "q0.5") -> dict[str, Floats]:
    """The forecast at `periods`. Its line and bands start from `joint`, the last value before it."""
    at, lines = rows["period"].to_numpy(), {"expected": centre, **_BANDS}
    columns = {name: placed(rows[column].to_numpy(), at, periods) for name, column in lines.items()}
    joint = np.where(np.isin(periods, at[:1] - 1), series.at(periods), np.nan)
    return {**columns, "joint": joint}


def placed(values: Floats, at: Ints, periods: Ints) -> Floats:
    """Values that belong to the periods `at`, laid on a run of `periods`."""
    column, inside = np.full(len(periods), np.nan), (at >= periods[0]) & (at <= periods[-1])
    column[at[inside] - periods[0]] = values[inside]
    return column


def fan_layers(axes: Axes, prefix: str = "") -> list[alt.Chart]:
    """The outer band, the inner band and the line, from `fan_columns` whose names have this prefix."""

    def joined(chart: alt.Chart, *names: str) -> alt.Chart:
        choice = f"isValid(datum.{prefix}joint) ? datum.{prefix}joint : datum.{prefix}"
        return chart.transform_calculate(**{f"{prefix}{name}_": choice + name for name in names})

    return [
        joined(parts.band(f"{prefix}low95_", f"{prefix}high95_", axes, parts.OUTER_BAND), "low95", "high95"),
        joined(parts.band(f"{prefix}low50_", f"{prefix}high50_", axes, parts.INNER_BAND), "low50", "high50"),
        joined(parts.line(f"{prefix}expected_", axes, parts.BLUE, strokeWidth=2), "expected"),
    ]


@cache  # charts that are drawn alike must have the same function
def _choose_fan(centre: str, *extras: str) -> Callable[[Axes], alt.LayerChart]:
    return partial(_fan, centre, extras)


def _set_aside(axes: Axes) -> list[alt.Chart]:
    aside = alt.Chart().transform_filter("isValid(datum.aside)")
    aside = aside.encode(parts.dates(axes), parts.values("aside_at", axes))
    crosses = aside.mark_point(shape=parts.CROSS, filled=True, color=parts.PINK, size=70, opacity=1)
    beyond = aside.transform_filter("datum.aside > datum.aside_at").encode(text=alt.Text("aside:Q", format=",~r"))
    return [crosses, beyond.mark_text(dx=-8, align="right", color=parts.INK, fontSize=10.5)]


def _fan(centre: str, extras: Sequence[str], axes: Axes) -> alt.LayerChart:
    key = {"Reported": (parts.INK, parts.LINE), f"Forecast ({centre})": (parts.BLUE, parts.LINE), **parts.BANDS_KEY}
    in_front, hover = [], dict(HOVER)
    if "aside" in extras:
        in_front += _set_aside(axes)
        key["Set aside"], hover["Set aside"] = (parts.PINK, parts.CROSS), "aside"
    if "previous" in extras:
        in_front.append(parts.line("previous", axes, parts.GREEN, strokeDash=[4, 4]))
        key["Previous forecast"], hover["Previous forecast"] = (parts.GREEN, parts.DASHES), "previous"
    levels = alt.Chart().transform_filter("isValid(datum.level)").encode(parts.values("level", axes))
    label_x = {"expr": f"2 + datum.label_at * {axes.width}"}
    points = alt.Chart().encode(parts.dates(axes), parts.values("value", axes))
    return parts.layer(
        *fan_layers(axes),
        levels.mark_rule(color=parts.RED, strokeDash=[3, 3], strokeWidth=0.8),
        parts.line("value", axes).transform_filter("!datum.partial"),
        points.transform_filter("datum.alone").mark_circle(color=parts.INK, size=18, opacity=1),
        points.transform_filter("datum.partial").mark_point(
            color=parts.INK, fill="white", strokeWidth=1.2, size=28, opacity=1
        ),
        levels.mark_text(x=label_x, dy=-6, align="left", **_LABEL).encode(text="level_name:N"),
        *in_front,
        parts.key(axes, key),
        parts.hover(axes, hover),
    )


def alerts(checks: Columns, wording: Wording) -> Plot:
    table = {name: checks[name] for name in ("period", "value", "expected", "threshold", "alert")}
    labelled = np.flatnonzero(~np.isnan(np.asarray(checks["threshold"])))[-1]
    table["label"] = [wording.exact(one) if at == labelled else "" for at, one in enumerate(checks["threshold"])]
    if "nowcast" not in checks:
        return Plot("Recent values against the alert threshold", _alerts, axes_of(wording), table)
    table["value"] = np.fmax(checks["value"], checks["nowcast"])
    return Plot("Recent values against the alert threshold", _alerts_on_nowcast, axes_of(wording), table)


def _alerts_on_nowcast(axes: Axes) -> alt.LayerChart:
    return _alerts(axes, "Reported or nowcast")


def _alerts(axes: Axes, judged: str = "Reported") -> alt.LayerChart:
    raised = alt.Chart().transform_filter("datum.alert").encode(parts.dates(axes), parts.values("value", axes))
    label = alt.Chart().transform_filter("datum.label").encode(parts.dates(axes), parts.values("threshold", axes))
    entries = {
        "Expected": (parts.GREY, parts.LINE),
        "Threshold": (parts.RED, parts.DASHES),
        "Alert": (parts.RED, parts.ALARM),
    }
    return parts.layer(
        parts.line("expected", axes, parts.GREY),
        parts.line("threshold", axes, parts.RED, strokeDash=[4, 4], strokeWidth=1.2),
        parts.line("value", axes),
        label.mark_text(align="left", dx=7, **_LABEL).encode(text="label:N"),
        raised.mark_point(shape=parts.ALARM, filled=True, color=parts.RED, size=110, opacity=1),
        parts.key(axes, {judged: (parts.INK, parts.LINE), **entries}),
        parts.hover(axes, {judged: "value", "Expected": "expected", "Threshold": "threshold"}),
    )
