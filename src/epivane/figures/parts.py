"""What all charts share: colours, axes, keys and hover values.

Users' text reaches a chart only as data or as an axis title. Anywhere else, Vega-Lite would put it in an expression.
"""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import altair as alt

from epivane.core.frequency import QUARTERLY
from epivane.figures.plot import Axes

# Okabe and Ito's colours, which stay apart under every common colour blindness.
BLUE, ORANGE, GREEN, PINK, SKY, RED = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"
INK, GREY, MIST = "#1d2733", "#8b949e", "#e9ecef"
SAND = "#f6f0e3"
INNER_BAND, OUTER_BAND = "#8cbfdc", "#d2e6f2"
LINE, DASHES = "M-1.3,-.2h2.6v.4h-2.6Z", "M-1.3,-.2h1v.4h-1ZM.3,-.2h1v.4h-1Z"
BOX, ALARM = "square", "triangle-up"
CROSS = "M-1,-.7L-.7,-1L0,-.3L.7,-1L1,-.7L.3,0L1,.7L.7,1L0,.3L-.7,1L-1,.7L-.3,0Z"
OUTER_KEY = {"95% range": (OUTER_BAND, BOX)}
BANDS_KEY = {"50% range": (INNER_BAND, BOX), **OUTER_KEY}
_SHAPES = ["square", "circle", "triangle-up", "cross", "triangle-down", "triangle-right"]  # one fewer than the colours

MARGIN = 66  # pixels left of a plot, for its y axis
LETTER, _SYMBOL_ROOM = 6.2, 24  # pixels, of a letter of a label and of the rest of a legend's entry
_LABELS = {"labelFontSize": 11.5, "labelColor": "#4d5762", "titleFontSize": 11.5, "titleColor": "#4d5762"}
CONFIG = {
    "font": "Helvetica Neue, Helvetica, Arial, Liberation Sans, sans-serif",
    "aria": False,  # Vega-Lite would build its descriptions as expressions, from titles
    "view": {"stroke": None},
    "axis": {**_LABELS, "titleFontWeight": "normal", "titlePadding": 8, "gridColor": MIST, "labelSeparation": 6},
    "axisX": {"grid": False, "domainColor": GREY, "tickColor": GREY, "labelAngle": 0, "labelOverlap": True},
    "axisY": {"grid": True, "domain": False, "ticks": False, "labelPadding": 6, "tickCount": 5, "minExtent": 38},
    "legend": {**_LABELS, "orient": "top", "title": None, "offset": 12, "columnPadding": 12, "labelLimit": 240},
    "line": {"strokeWidth": 1.5, "strokeCap": "round", "strokeJoin": "round"},
    # Measured from the plot, titles line up whatever the width of the axis' labels.
    "title": {"frame": "group", "dx": -MARGIN, "anchor": "start", "fontSize": 13, "color": INK, "offset": 8},
}


def layer(*charts: alt.Chart | alt.LayerChart) -> alt.LayerChart:
    return cast(alt.LayerChart, alt.layer(*charts))


def dates(axes: Axes, field: str = "period") -> alt.X:
    """Years alone where the span is long; otherwise months, each January with its year."""
    day = "utcFormat(datum.value, '%-d %b')" if "%-d" in axes.calendar.frequency.date_format else "''"
    label = (
        f"utcdate(datum.value) > 1 ? {day}"
        " : utcmonth(datum.value) && datum.index ? utcFormat(datum.value, '%b')"
        " : utcFormat(datum.value, utcmonth(datum.value) ? '%b %Y' : '%Y')"
    )
    if axes.calendar.season == 1:  # yearly values have no months
        label = f"utcmonth(datum.value) ? '' : {label}"
    axis = alt.Axis(title=axes.x, labelExpr=label, tickCount={"expr": f"max(4, {axes.width} / 85)"}, labelFlush=False)
    return alt.X(f"{field}:T", scale=alt.Scale(type="utc"), axis=axis)


def numbers(field: str, title: str | None, **scale: Any) -> alt.X:
    """An axis of whole numbers, such as lags."""
    axis = alt.Axis(title=title, format="d", tickMinStep=1, labelFlush=False)
    return alt.X(f"{field}:Q", scale=alt.Scale(nice=False, **scale), axis=axis)


def values(field: str, axes: Axes, **scale: Any) -> alt.Y:
    label = "datum.value % 1 ? '' : format(datum.value, ',')" if axes.whole else "datum.label"
    axis = alt.Axis(title=axes.y, format=",f", labelExpr=label, tickMinStep=int(axes.whole))
    scale |= {} if axes.top is None else {"domainMax": axes.top, "nice": False}
    scale |= {} if axes.bottom is None else {"domainMin": axes.bottom}
    return alt.Y(f"{field}:Q", scale=alt.Scale(**scale), axis=axis, stack=None)


def line(field: str, axes: Axes, colour: str = INK, **style: Any) -> alt.Chart:
    return alt.Chart().mark_line(color=colour, **style).encode(dates(axes), values(field, axes))


def band(low: str, high: str, axes: Axes, colour: str, **style: Any) -> alt.Chart:
    return alt.Chart().mark_area(color=colour, clip=True, **style).encode(dates(axes), values(low, axes), alt.Y2(high))


def level(height: float, **style: Any) -> alt.Chart:
    return once().mark_rule(**{"color": GREY, **style}).encode(y=alt.datum(height))


def once() -> alt.Chart:
    """A layer with one mark, however many rows the table has."""
    return alt.Chart().transform_aggregate(rows="count()")


def key(axes: Axes, entries: Mapping[str, tuple[str, str]]) -> alt.Chart:
    """A legend, from each entry's colour and shape."""
    colours, shapes = zip(*entries.values(), strict=True)
    legend = fit_legend(axes, list(map(len, entries)), symbolStrokeWidth=0)
    colour = alt.Color("entry:N", scale=alt.Scale(domain=list(entries), range=colours), legend=legend)
    shape = alt.Shape("entry:N", scale=alt.Scale(domain=list(entries), range=shapes))
    encodings = [colour, shape] if axes.keyed else [colour.legend(None), shape.legend(None)]
    return once().transform_filter("false").mark_point(filled=True, opacity=1).encode(*encodings)


def fit_legend(axes: Axes, lengths: Sequence[int], **style: Any) -> alt.Legend:
    """No wider than the chart: as many columns as entries of these lengths have room for."""
    widths = [_SYMBOL_ROOM + LETTER * length for length in lengths]
    needs = {count: sum(max(widths[at::count]) for at in range(count)) for count in range(len(widths), 1, -1)}
    columns = "".join(f"{axes.width} >= {need:.0f} ? {count} : " for count, need in needs.items()) + "1"
    return alt.Legend(columns={"expr": columns}, labelLimit={"expr": f"{axes.width} - 20"}, symbolOpacity=1, **style)


def palette(*first: str) -> alt.Scale:
    """The `first` colours are for what was reported, or the baseline."""
    return alt.Scale(range=list(dict.fromkeys([*first, BLUE, ORANGE, GREEN, PINK, SKY, RED])))


def named(axes: Axes, field: str, *first: str) -> tuple[alt.Color, alt.Shape]:
    """Colours and shapes in the table's order, with one legend."""
    shapes = alt.Scale(range=["diamond"] * (INK in first) + _SHAPES)
    legend = fit_legend(axes, axes.names or (10, 10, 10), symbolStrokeWidth=0)
    colour = alt.Color(f"{field}:N", sort=None, scale=palette(*first), legend=legend)
    return colour, alt.Shape(f"{field}:N", sort=None, scale=shapes)


def tip(title: str, rows: Mapping[str, str | tuple[str, str]]) -> dict[str, str]:
    """Hover values: a title's expression, and a field or a pair of fields for each row. Empty ones are left out."""
    entries = [f"title: {title}"]
    for label, fields in rows.items():
        names = [fields] if isinstance(fields, str) else fields
        text = " + ' to ' + ".join(f"format(datum.{name}, abs(datum.{name}) < 100 ? '.3~r' : ',.0f')" for name in names)
        entries.append(f"'{label}': isValid(datum.{names[0]}) ? {text} : datum.nothing")
    return {"expr": "{" + ", ".join(entries) + "}"}


def date_title(axes: Axes, field: str = "period") -> str:
    frequency = axes.calendar.frequency
    return f"utcFormat(toDate(datum.{field}), '{'Q%q %Y' if frequency == QUARTERLY else frequency.date_format}')"


def _half_period(axes: Axes) -> int:
    """In milliseconds."""
    return round(86_400_000 * 365.25 / axes.calendar.year_length / 2)


def shade(axes: Axes, flag: str, colour: str) -> alt.Chart:
    """Behind the periods whose rows have this flag, and half a period more at each end."""
    span = alt.Chart().transform_filter(f"datum.{flag}").transform_calculate(day="time(toDate(datum.period))")
    span, half = span.transform_aggregate(first="min(day)", last="max(day)"), _half_period(axes)
    span = span.transform_calculate(first=f"datum.first - {half}", last=f"datum.last + {half}")
    return span.mark_rect(color=colour).encode(dates(axes, "first"), alt.X2("last"))


def hover(axes: Axes, rows: Mapping[str, str | tuple[str, str]]) -> alt.LayerChart:
    """An unseen strip over each period, so that the pointer need not hit a line."""
    half = _half_period(axes)
    strips = (
        alt.Chart()
        .transform_calculate(left=f"toDate(datum.period) - {half}", right=f"toDate(datum.period) + {half}")
        .mark_rect(color=INK, opacity=0, tooltip=tip(date_title(axes), rows))
        .encode(dates(axes, "left"), alt.X2("right"))
    )
    return layer(*[level(5, opacity=0)] * axes.whole, strips)  # so that one case does not fill the chart
