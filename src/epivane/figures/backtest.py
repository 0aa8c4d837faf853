"""How past forecasts fared."""

from typing import Any

import altair as alt
import numpy as np
import polars as pl

from epivane.core.panel import Series
from epivane.evaluation.rolling import BASELINE
from epivane.evaluation.summary import find_baseline
from epivane.figures import parts
from epivane.figures.forecast import axes_of
from epivane.figures.plot import Axes, Plot, with_names
from epivane.summaries.backtest import BacktestSummary
from epivane.summaries.wording import Wording

_PAST_COLUMNS = ("period", "origin", "horizon", "value", "q0.5", "q0.025", "q0.975")


def past_forecasts(series: Series, backtest: BacktestSummary, model: str, wording: Wording) -> Plot:
    """One model's forecasts from every origin, over what happened."""
    own = np.array(backtest.forecasts["model"].to_list()) == model  # polars' filter is slow for a few rows
    rows = {name: backtest.forecasts[name].to_numpy()[own] for name in _PAST_COLUMNS}
    origins = np.unique(rows["origin"])
    periods = np.arange(max(origins.min() - max(series.calendar.cycle // 2, 6), series.start), series.last + 1)
    # The rows are what was reported, then the value at each origin, from which its line sets out, then the forecasts.
    start, blank = series.at(origins), np.full(len(periods), np.nan)
    table = {
        "period": np.concatenate([periods, origins, rows["period"]]),
        "origin": np.concatenate([periods, origins, rows["origin"]]),
        "ahead": np.concatenate([blank, np.zeros(len(origins)), rows["horizon"]]),
        "value": np.concatenate([series.at(periods), start, rows["value"]]),
    }
    for name, column in {"expected": "q0.5", "low95": "q0.025", "high95": "q0.975"}.items():
        table[name] = np.concatenate([blank, start, rows[column]])
    return Plot(f"Past forecasts by {model}", _past_forecasts, axes_of(wording), table)


def _past_forecasts(axes: Axes) -> alt.LayerChart:
    def forecasts(chart: alt.Chart) -> alt.Chart:
        return chart.transform_filter("isValid(datum.ahead)").encode(detail="origin:N")

    title = f"{parts.date_title(axes)} + ', ' + datum.ahead + ' ahead'"
    rows = parts.tip(title, {"Reported": "value", "Forecast": "expected", "95% range": ("low95", "high95")})
    points = alt.Chart().encode(parts.dates(axes), parts.values("expected", axes))
    entries = {"Reported": (parts.INK, parts.LINE), "Past forecasts (medians)": (parts.BLUE, parts.LINE)}
    return parts.layer(
        forecasts(parts.band("low95", "high95", axes, parts.BLUE, opacity=0.07)),
        forecasts(parts.line("expected", axes, parts.BLUE, strokeWidth=1.2, opacity=0.8)),
        parts.line("value", axes, strokeWidth=1.8).transform_filter("!isValid(datum.ahead)"),
        points.transform_filter("datum.ahead === 0").mark_circle(color=parts.BLUE, size=26, opacity=1),
        parts.key(axes, entries | {"95% ranges": (parts.OUTER_BAND, parts.BOX)}),
        parts.hover(axes, {"Reported": "value"}).transform_filter("!isValid(datum.ahead)"),
        points.transform_filter("datum.ahead > 0").mark_circle(opacity=0, size=200, tooltip=rows),
    )


def held_out(series: Series, backtest: BacktestSummary, wording: Wording) -> Plot:
    """Every model's mean forecast from the last origin, beside what happened."""
    rows = backtest.forecasts.filter(pl.col("origin") == pl.max("origin"))
    periods = rows["period"].unique().sort().to_numpy()
    table: dict[str, Any] = {
        "period": np.concatenate([periods, rows["period"]]),
        "model": [*["Reported"] * len(periods), *rows["model"]],
        "value": np.concatenate([series.at(periods), rows["mean"]]),
    }
    return Plot("The test span: mean forecasts", _held_out, with_names(axes_of(wording), table["model"]), table)


def _held_out(axes: Axes) -> alt.LayerChart:
    base = alt.Chart().encode(parts.dates(axes), parts.values("value", axes))
    title = f"datum.model + ', ' + {parts.date_title(axes)}"
    return _by_model(axes, base, parts.tip(title, {"Value": "value"}), parts.INK, parts.GREY)


def error_by_horizon(backtest: BacktestSummary, wording: Wording, relative: bool = False) -> Plot:
    """Errors of several series are comparable only as ratios to the baseline's."""
    rows, title = backtest.horizons, f"WIS ÷ {name_baseline(backtest)}’s" if relative else f"WIS, {wording.name}"
    table = {"model": rows["model"], "ahead": rows["horizon"], "error": rows["relative_wis" if relative else "wis"]}
    axes = with_names(Axes(wording.calendar, title), rows["model"])
    return Plot("Error by horizon", _error_by_horizon, axes, table, wide=False)


def name_baseline(backtest: BacktestSummary) -> str:
    return "seasonal naive" if find_baseline(backtest.horizons) == BASELINE else "uncorrected count"


def _error_by_horizon(axes: Axes) -> alt.LayerChart:
    ahead = parts.numbers("ahead", f"{axes.calendar.unit.capitalize()}s ahead", zero=False, padding=8)
    base = alt.Chart().encode(ahead, parts.values("error", axes))
    return _by_model(axes, base, parts.tip("datum.model", {"Horizon": "ahead", "Error": "error"}), parts.GREY)


def coverage(backtest: BacktestSummary, wording: Wording) -> Plot:
    rows = backtest.coverage
    table = {"model": rows["model"], "claimed": 100 * rows["claimed"], "held": 100 * rows["held"]}
    axes = with_names(Axes(wording.calendar, "Outcomes inside, %"), rows["model"])
    return Plot("Coverage of the ranges", _coverage, axes, table, wide=False)


def _coverage(axes: Axes) -> alt.LayerChart:
    base = alt.Chart().encode(
        parts.numbers("claimed", "Stated range, %", domain=[0, 100]), parts.values("held", axes, domain=[0, 100])
    )
    ideal = parts.once().mark_rule(color=parts.INK, strokeDash=[2, 3])
    ideal = ideal.encode(x=alt.datum(0), y=alt.datum(0), x2=alt.datum(100), y2=alt.datum(100))
    return ideal + _by_model(
        axes, base, parts.tip("datum.model", {"Stated, %": "claimed", "Inside, %": "held"}), parts.GREY
    )


def _by_model(axes: Axes, base: alt.Chart, tooltip: dict[str, str], *first_colours: str) -> alt.LayerChart:
    colour, shape = parts.named(axes, "model", *first_colours)
    return parts.layer(
        base.mark_line().encode(alt.Stroke("model:N", sort=None, scale=parts.palette(*first_colours), legend=None)),
        base.mark_point(filled=True, size=34, opacity=1, tooltip=tooltip).encode(colour, shape),
    )
