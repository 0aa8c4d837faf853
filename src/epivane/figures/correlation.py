"""Correlation by lag."""

import altair as alt

from epivane.core.arrays import Columns
from epivane.core.calendar import Calendar
from epivane.diagnostics.correlation import MAX_LAGS
from epivane.figures import parts
from epivane.figures.plot import Axes, Figure, Plot, share_axis

_MANY_LAGS = 60  # more need thinner spikes


def correlograms(table: Columns, subject: str, calendar: Calendar) -> Figure:
    plots = [
        correlogram(f"ACF of the {subject}", table, "acf", Axes(calendar, "Autocorrelation")),
        correlogram(f"PACF of the {subject}", table, "pacf", Axes(calendar, "Partial autocorrelation")),
    ]
    return share_axis(plots, "value")


def correlogram(title: str, table: Columns, column: str, axes: Axes) -> Plot:
    return Plot(title, _draw, axes, {"lag": table["lag"], "value": table[column], "bound": table["bound"]}, wide=False)


def lags(axes: Axes) -> alt.X:
    return parts.numbers("lag", f"Lag, {axes.calendar.unit}s", zero=True, padding=4)


def _draw(axes: Axes) -> alt.LayerChart:
    """Spikes over the band in which 95% of white noise's would lie."""
    chance = alt.Chart().transform_aggregate(high="max(bound)").transform_calculate(low="-datum.high")
    spikes = alt.Chart().mark_rule(
        color={"expr": f"abs(datum.value) > datum.bound ? '{parts.INK}' : '{parts.GREY}'"},
        strokeWidth=1.4 if MAX_LAGS[axes.calendar.frequency] > _MANY_LAGS else 2.4,
        tooltip=parts.tip("'Lag ' + datum.lag", {"Correlation": "value"}),
    )
    return parts.layer(
        chance.mark_rect(color=parts.OUTER_BAND, opacity=0.7).encode(parts.values("low", axes), alt.Y2("high")),
        parts.level(0),
        spikes.encode(lags(axes), parts.values("value", axes), alt.Y2Datum(0)),
    )
