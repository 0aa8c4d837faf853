"""Observed against expected, their difference by period and in total, and the placebos."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import altair as alt
import numpy as np
import polars as pl

from epivane.core.cases import Cases
from epivane.core.panel import Panel
from epivane.figures import parts
from epivane.figures.forecast import PAST_DRAWN, axes_of, placed
from epivane.figures.gallery import Figures, Gallery
from epivane.figures.plot import Axes, Plot
from epivane.summaries.wording import Wording

_HEADROOM = 2.0  # times the highest line; a wider range is cut off, or the lines would lie flat


def impact_gallery(cases: Cases, panel: Panel, tables: Mapping[str, pl.DataFrame]) -> Gallery:
    def figures(position: int) -> Figures:
        series, own = panel.series[position], {name: rows.filter(position=position) for name, rows in tables.items()}
        rows, wording = own["by_period"], Wording.of(series, cases.value_name)
        at, axes = rows["period"].to_numpy(), axes_of(wording)
        past = max(2 * len(at), PAST_DRAWN[series.calendar.frequency])
        periods = np.arange(max(at[0] - past, series.start), at[-1] + 1)

        def draw_out(name: str) -> dict[str, Any]:
            ends = {"middle": name, "low": f"{name}_low", "high": f"{name}_high"}
            columns = {end: placed(rows[column].to_numpy(), at, periods) for end, column in ends.items()}
            return {"period": periods, "starts": periods == at[0], "lone": [len(at) == 1] * len(periods), **columns}

        observed = placed(rows["observed"].to_numpy(), at, periods)
        levels = draw_out("expected") | {"value": np.where(periods < at[0], series.at(periods), observed)}
        top = _HEADROOM * np.nanmax([levels["value"], levels["middle"]])
        cut = replace(axes, top=top if 0 < top < np.nanmax(levels["high"]) else None)

        def plot_difference(title: str, own_axes: Axes, prefix: str = "") -> Plot:
            table = draw_out(f"{prefix}difference")
            bottom = -_HEADROOM * np.nanmax(rows[f"{prefix}observed", f"{prefix}expected"].to_numpy())
            is_cut = np.nanmin(table["low"]) < bottom < 0
            return Plot(title, _difference, replace(own_axes, bottom=bottom if is_cut else None), table)

        total = f"{wording.heading}, {'total' if series.measure.has_yearly_total else 'mean'} so far"
        made = {
            "impact": [Plot("Observed and expected", _observed, cut, levels)],
            "difference": [plot_difference("Observed minus expected", axes)],
            "cumulative": [plot_difference("Cumulative difference", replace(axes, y=total), "cumulative_")],
        }
        if (placebos := own.get("placebos", rows.clear())).height:
            both = pl.concat([placebos, own["impact"].with_columns(period=at[0])], how="diagonal_relaxed")
            table = {"period": both["period"], "change": 100 * both["change"], "real": both["period"] == at[0]}
            shares = replace(axes, y="Change, %", whole=False, x="Start")
            made["placebos"] = [Plot("The same analysis from earlier dates", _placebos, shares, table)]
        return made

    return Gallery(panel, tables["impact"]["position"].to_list(), figures, ["impact", "difference", "cumulative"])


def _estimate(axes: Axes) -> list[alt.Chart]:
    dated = alt.Chart().encode(parts.dates(axes))
    lone = dated.transform_filter("datum.lone")  # one period makes no line
    return [
        parts.band("low", "high", axes, parts.OUTER_BAND),
        lone.mark_rule(color=parts.OUTER_BAND, strokeWidth=8, clip=True).encode(parts.values("low", axes), y2="high"),
        lone.mark_circle(color=parts.BLUE, opacity=1).encode(parts.values("middle", axes)),
        dated.transform_filter("datum.starts").mark_rule(color=parts.GREY, strokeDash=[4, 3]),
        parts.line("middle", axes, parts.BLUE, strokeWidth=2),
    ]


def _observed(axes: Axes) -> alt.LayerChart:
    key = {"Observed": (parts.INK, parts.LINE), "Expected (median)": (parts.BLUE, parts.LINE), **parts.OUTER_KEY}
    hover = parts.hover(axes, {"Observed": "value", "Expected": "middle", "95% range": ("low", "high")})
    return parts.layer(*_estimate(axes), parts.line("value", axes), parts.key(axes, key), hover)


def _difference(axes: Axes) -> alt.LayerChart:
    key = parts.key(axes, {"Difference (median)": (parts.BLUE, parts.LINE), **parts.OUTER_KEY})
    hover = parts.hover(axes, {"Difference": "middle", "95% range": ("low", "high")})
    return parts.layer(*_estimate(axes), parts.level(0), key, hover)


def _placebos(axes: Axes) -> alt.LayerChart:
    points = alt.Chart().encode(parts.dates(axes), parts.values("change", axes))
    return parts.layer(
        parts.level(0),
        points.transform_filter("!datum.real").mark_circle(color=parts.GREY, size=60, opacity=1),
        points.transform_filter("datum.real").mark_square(color=parts.BLUE, size=80, opacity=1),
        parts.key(axes, {"Placebo": (parts.GREY, "circle"), "The real start": (parts.BLUE, parts.BOX)}),
    )
