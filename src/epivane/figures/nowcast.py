"""What has been reported so far, and what it is expected to become."""

from dataclasses import replace

import altair as alt
import numpy as np
import polars as pl

from epivane.core.frequency import DAILY, MONTHLY, WEEKLY, ByFrequency
from epivane.core.panel import Series
from epivane.figures import parts
from epivane.figures.forecast import axes_of, fan_columns, fan_layers, placed
from epivane.figures.plot import Axes, Plot
from epivane.summaries.wording import Wording

_FINAL_DRAWN = ByFrequency("A nowcast", {MONTHLY: 12, WEEKLY: 16, DAILY: 28})


def plot_nowcast(series: Series, rows: pl.DataFrame, wording: Wording, window: int) -> Plot:
    """From one series' rows of the nowcast, whose figures are for `window` periods each."""
    at = rows["period"].to_numpy()
    periods = np.arange(min(max(at[0] - _FINAL_DRAWN[series.calendar.frequency], series.start), at[0]), at[-1] + 1)
    final = wording.over_span(series.at(periods[:, None] - np.arange(window)))
    shown = replace(series, start=int(periods[0]), values=final)
    reported = np.where(periods < at[0], final, placed(rows["reported"].to_numpy(), at, periods))
    table = {"period": periods, "value": reported, "partial": periods >= at[0] - 1, **fan_columns(shown, rows, periods)}
    table["final"] = np.where(periods < at[0], final, np.nan)
    axes = axes_of(wording) if window == 1 else replace(axes_of(wording), y=wording.over(window))
    return Plot("Nowcast", _draw, axes, table)


def _draw(axes: Axes) -> alt.LayerChart:
    key = {
        "Final": (parts.INK, parts.LINE),
        "Reported so far": (parts.INK, parts.DASHES),
        "Nowcast (median)": (parts.BLUE, parts.LINE),
        **parts.BANDS_KEY,
    }
    ranges = {"50% range": ("low50", "high50"), "95% range": ("low95", "high95")}
    return parts.layer(
        *fan_layers(axes),
        parts.line("final", axes),
        parts.line("value", axes, strokeDash=[3, 4]).transform_filter("datum.partial"),
        parts.key(axes, key),
        parts.hover(axes, {"Reported": "value", "Nowcast": "expected", **ranges}),
    )
