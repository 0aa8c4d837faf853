"""The data itself: trend, season and years."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import altair as alt
import numpy as np

from epivane.core.arrays import Columns
from epivane.core.calendar import MONTHS, WEEKDAYS, Calendar
from epivane.diagnostics.places import POSITION_LABELS, find_positions
from epivane.figures import parts
from epivane.figures.correlation import correlograms
from epivane.figures.forecast import axes_of
from epivane.figures.plot import Axes, Figure, Plot, share_axis
from epivane.summaries.wording import Wording

_PARTS = {"trend": "Trend", "seasonal": "Season", "remainder": "Remainder"}
_DIFFERENCES = {"none": "series", "regular": "first differences", "both": "first and seasonal differences"}


def data_figures(tables: Mapping[str, Columns], wording: Wording, scale: str = "none") -> dict[str, Figure]:
    """The figures that `describe_series`' tables allow. STL and the correlations were made on `scale`."""
    axes = axes_of(wording)
    scaled = axes if scale == "none" else Axes(axes.calendar, f"{axes.y} ({scale} scale)")
    in_year = replace(axes, calendar=Calendar(find_positions(axes.calendar.frequency)))
    makers: dict[str, tuple[str, Callable[[Columns], Figure]]] = {
        "series": ("month_plot", lambda table: [timeline("Reported", table, "value", axes)]),
        "trend": ("hp", lambda table: _hodrick_prescott(table, axes)),
        "years": ("annual", lambda table: _years(table, wording)),
        "season": ("season", lambda table: _season(table, wording, in_year)),
        "weekdays": ("weekdays", lambda table: _weekdays(table, axes)),
        "month-plot": ("month_plot", lambda table: [_month_plot(table, in_year)]),
        "heat-map": ("month_plot", lambda table: [_heat_map(table, in_year)]),
        "decomposition": ("decomposition", lambda table: _decomposition("Additive decomposition", table, axes)),
        "stl": ("stl", lambda table: _decomposition("STL", table, scaled)),
        "correlations": ("correlations", lambda table: _correlations(table, axes)),
    }
    if axes.calendar.season == 1 or len(tables.get("month_plot", {}).get("value", ())) < axes.calendar.season // 4:
        del makers["month-plot"], makers["heat-map"]
    if "month_plot" in tables and np.nanmin(tables["month_plot"]["value"]) == np.nanmax(tables["month_plot"]["value"]):
        makers = {"series": makers["series"]}  # a constant has nothing more to show
    return {name: make(tables[source]) for name, (source, make) in makers.items() if source in tables}


def timeline(title: str, table: Columns, column: str, axes: Axes) -> Plot:
    return Plot(title, _draw_timeline, axes, {"period": table["period"], "value": table[column]})


def _draw_timeline(axes: Axes) -> alt.LayerChart:
    return parts.layer(
        parts.level(0), parts.line("value", axes, strokeWidth=1.1), parts.hover(axes, {"Value": "value"})
    )


def _hodrick_prescott(table: Columns, axes: Axes) -> Figure:
    trend = _with_trend("The series and its Hodrick-Prescott trend", table, axes)
    return [trend, timeline("Cycle about the trend", table, "cycle", replace(axes, whole=False))]


def _with_trend(title: str, table: Columns, axes: Axes) -> Plot:
    """Where the values are missing, so is their trend."""
    trend = np.where(np.isnan(table["value"]), np.nan, table["trend"])
    return Plot(title, _draw_trend, axes, {**_some(table, "period", "value"), "trend": trend})


def _draw_trend(axes: Axes) -> alt.LayerChart:
    return parts.layer(
        parts.line("value", axes, strokeWidth=1.1),
        parts.line("trend", axes, parts.ORANGE, strokeWidth=2.4),
        parts.key(axes, {"Reported": (parts.INK, parts.LINE), "Trend": (parts.ORANGE, parts.LINE)}),
        parts.hover(axes, {"Reported": "value", "Trend": "trend"}),
    )


def _decomposition(method: str, table: Columns, axes: Axes) -> Figure:
    whole = _with_trend(f"{method}: the series and its trend", table, axes)
    trend, *swings = (timeline(title, table, column, replace(axes, whole=False)) for column, title in _PARTS.items())
    return [whole, trend, *share_axis(swings, "value")]


def _years(table: Columns, wording: Wording) -> Figure:
    if "rate" in table:
        columns = {} if np.isnan(table["total"]).all() else {"Cases": table["total"]}
        columns |= {"Rate per 100,000": table["rate"]}
    elif not np.isnan(table["total"]).all():
        columns = {f"{wording.heading} per year": table["total"]}
    else:
        columns = {f"{wording.heading}, yearly mean": table["mean"]}
    years, draw = _some(table, "year", "complete"), _draw_years if all(table["complete"]) else _draw_part_years
    return [
        Plot("Year by year", draw, Axes(wording.calendar, title), {**years, "value": column}, wide=False)
        for title, column in columns.items()
    ]


def _draw_years(axes: Axes) -> alt.LayerChart:
    bars = alt.Chart().mark_bar(
        color={"expr": f"datum.complete ? '{parts.BLUE}' : '{parts.OUTER_BAND}'"},
        tooltip=parts.tip("datum.year + (datum.complete ? '' : ', in part')", {"Value": "value"}),
    )
    years = alt.X("year:O", axis=alt.Axis(title=axes.x, ticks=False, labelPadding=7))
    missing = alt.Chart().transform_filter("!isValid(datum.value)").encode(years, y=alt.datum(0))
    label = missing.mark_text(text="no data", angle=270, align="left", dx=4, fontSize=10, color=parts.GREY)
    return parts.layer(bars.encode(years, parts.values("value", axes)), label)


def _draw_part_years(axes: Axes) -> alt.LayerChart:
    key = parts.key(axes, {"Whole year": (parts.BLUE, parts.BOX), "Part of a year": (parts.OUTER_BAND, parts.BOX)})
    return parts.layer(_draw_years(axes), key)


def _weekdays(table: Columns, axes: Axes) -> Figure:
    return [
        Plot("Mean by weekday", _draw_weekdays, axes, {"label": table["label"], "value": table["mean"]}, wide=False)
    ]


def _draw_weekdays(axes: Axes) -> alt.LayerChart:
    days = alt.X("label:O", scale=alt.Scale(domain=list(WEEKDAYS)), axis=alt.Axis(title=None, ticks=False))
    return _draw_bars(axes, days)


def _season(table: Columns, wording: Wording, axes: Axes) -> Figure:
    indexed = not np.isnan(table["index"]).all()
    title, column = ("Seasonal indices", "index") if indexed else (f"Mean by {axes.calendar.unit}", "mean")
    axes = Axes(axes.calendar, f"{wording.heading} above trend") if indexed else axes
    return [Plot(title, _draw_season, axes, {**_some(table, "number", "label"), "value": table[column]}, wide=False)]


def _draw_season(axes: Axes) -> alt.LayerChart:
    return _draw_bars(axes, _places(axes))


def _draw_bars(axes: Axes, places: alt.X) -> alt.LayerChart:
    bars = alt.Chart().mark_bar(color=parts.BLUE, tooltip=parts.tip("datum.label", {"Value": "value"}))
    return parts.layer(bars.encode(places, parts.values("value", axes)), parts.level(0))


def _month_plot(table: Columns, axes: Axes) -> Plot:
    years = np.asarray(table["year"])
    offsets = 0.8 * (years - years[0] + 0.5) / (np.ptp(years) + 1) - 0.4
    columns = {**_some(table, "number", "year", "value"), "place": table["number"] + offsets}
    return Plot(f"Each {axes.calendar.unit} across the years", _draw_month_plot, axes, columns)


def _draw_month_plot(axes: Axes) -> alt.LayerChart:
    def along(field: str) -> alt.X:
        scale = alt.Scale(domain=[0.5, axes.calendar.season + 0.5], nice=False)
        return alt.X(f"{field}:Q", scale=scale, axis=_year_axis(axes))

    means = (
        alt.Chart()
        .transform_aggregate(mean="mean(value)", groupby=["number"])
        .transform_calculate(left="datum.number - 0.4", right="datum.number + 0.4")
        .mark_rule(color=parts.ORANGE, strokeWidth=2.4, tooltip=parts.tip("'Mean'", {"Value": "mean"}))
    )
    years = alt.Chart().transform_aggregate(value="mean(value)", groupby=["place", "number"])
    return parts.layer(
        years.mark_line(color=parts.INK, strokeWidth=1).encode(
            along("place"), parts.values("value", axes), detail="number:N"
        ),
        means.encode(along("left"), alt.X2("right"), parts.values("mean", axes)),
        parts.key(axes, {"Year by year": (parts.INK, parts.LINE), "Mean": (parts.ORANGE, parts.LINE)}),
    )


def _heat_map(table: Columns, axes: Axes) -> Plot:
    return Plot(f"Year by {axes.calendar.unit}", _draw_heat_map, axes, _some(table, "year", "number", "value"))


def _draw_heat_map(axes: Axes) -> alt.LayerChart:
    place = f"{list(POSITION_LABELS[axes.calendar.frequency])}[datum.number - 1]"
    legend = alt.Legend(title=axes.y, titleFontWeight="normal", gradientLength=220, gradientThickness=8, tickCount=3)
    scale = alt.Scale(type="sqrt", range=["#f1f6fa", "#b5d5e9", "#4d9ac6", "#0b3a66"])
    cells = (
        alt.Chart()
        .transform_filter("isValid(datum.value)")
        .transform_aggregate(value="mean(value)", groupby=["year", "number"])  # a 53rd week shares the 52nd's cell
        .mark_rect(
            stroke="white", strokeWidth=0.6, tooltip=parts.tip(f"{place} + ' ' + datum.year", {"Value": "value"})
        )
    )
    years = alt.Y("year:O", axis=alt.Axis(title=None, grid=False, labelOverlap=True, labelSeparation=0))
    every_year = alt.Chart().transform_aggregate(groupby=["year"], rows="count()").mark_tick(opacity=0).encode(years)
    return parts.layer(every_year, cells.encode(_places(axes), years, alt.Color("value:Q", scale=scale, legend=legend)))


def _places(axes: Axes) -> alt.X:
    return alt.X("number:O", scale=alt.Scale(domain=list(range(1, axes.calendar.season + 1))), axis=_year_axis(axes))


def _year_axis(axes: Axes) -> alt.Axis:
    """Quarters and months by name, or by initial where there is no room; weeks by the month that they begin."""
    names = list(POSITION_LABELS[axes.calendar.frequency] if axes.calendar.season < len(MONTHS) else MONTHS)
    starts = [1 + round(axes.calendar.season * part / len(names)) for part in range(len(names))]
    label = f"slice({names}[indexof({starts}, datum.value)], 0, {axes.width} < {35 * len(names)} ? 1 : 3)"
    return alt.Axis(title=None, values=starts, labelExpr=label, ticks=False, labelPadding=7, labelSeparation=1)


def _correlations(table: Columns, axes: Axes) -> Figure:
    """Of the series, and after as much differencing as it is long enough for."""
    kinds = np.asarray(table["differences"])
    made = [kind for kind in _DIFFERENCES if kind in kinds]
    plots: list[Plot] = []
    for kind in dict.fromkeys(made[:1] + made[-1:]):
        rows = {name: np.asarray(column)[kinds == kind] for name, column in table.items()}
        plots += correlograms(rows, _DIFFERENCES[kind], axes.calendar)
    return share_axis(plots, "value")


def _some(table: Columns, *names: str) -> Columns:
    return {name: table[name] for name in names}
