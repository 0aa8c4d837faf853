"""Plots with their data, laid out as one chart for a notebook or a journal."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from string import ascii_lowercase
from typing import Any

import altair as alt

from epivane.figures import parts
from epivane.figures.page import PIXELS_AN_INCH, USUAL_PAGE, Page
from epivane.figures.plot import Plot

# In pixels
_PADDING, _GAP, _HEIGHT, _HEIGHT_ALONE = 8, 24, 135, 270
_NARROWEST = 200  # of two plots side by side
_TITLE_LETTER = 7.2


def sheet(plots: Sequence[Plot], heading: str = "", lettered: bool = True, page: Page = USUAL_PAGE) -> alt.VConcatChart:
    """Narrow plots that follow one another go two to a row, if the page has room."""
    plots, alone, room = _retitle(plots, page), len(plots) == 1, round(page.inches * PIXELS_AN_INCH) - 2 * _PADDING
    half = (room - _GAP) // 2 - parts.MARGIN
    letters = (
        dict(zip(plots, (f"({letter}) " for letter in ascii_lowercase), strict=False)) if lettered and not alone else {}
    )
    repeats = {plot for before, plot in pairwise(plots) if plot.draw is before.draw}
    rows = []
    for wide, run in groupby(plots, lambda plot: plot.wide or alone or half < _NARROWEST):
        width, across = (room - parts.MARGIN, 1) if wide else (half, 2)
        height = min(_HEIGHT_ALONE, 2 * width // 3) if alone else _HEIGHT
        charts = [_with_data(plot, letters.get(plot, ""), plot not in repeats, width, height) for plot in run]
        rows += [_apart(alt.hconcat(*charts[at : at + across], spacing=_GAP)) for at in range(0, len(charts), across)]
    style: dict[str, Any] = {"fontSize": 16, "offset": 14, "frame": "bounds", "dx": 0}
    title = alt.Title(_wrap(heading, room * 13 // 16), **style) if heading else alt.Undefined
    return _apart(
        alt.vconcat(*rows, spacing=22, title=title, config=parts.CONFIG, padding=_PADDING, background="white")
    )


def _retitle(plots: Sequence[Plot], page: Page) -> list[Plot]:
    def title(plot: Plot) -> str:
        return plot.axes.y if page.y_title is None else plot.axes.y.replace(plots[0].axes.y, page.y_title)

    return [replace(plot, axes=replace(plot.axes, x=_inert(page.x_title), y=_inert(title(plot)))) for plot in plots]


def _with_data(plot: Plot, label: str, keyed: bool, width: int, height: int) -> alt.LayerChart:
    columns = {name: list(map(_inert, column)) for name, column in plot.columns().items()}
    rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    chart = plot.draw(replace(plot.axes, width=str(width), keyed=keyed))
    chart.layer += [parts.level(value, opacity=0) for value in plot.reach]
    chart.data = alt.InlineData(values=rows)
    title = _wrap(label + plot.title, width + parts.MARGIN)
    return chart.properties(title=title, width=width, height=max(height, plot.height))


def _wrap(title: str, width: int) -> Any:
    """A title that is too long for its panel would widen the page."""
    lines = textwrap.wrap(_inert(title), int(width / _TITLE_LETTER))
    return lines if len(lines) > 1 else _inert(title)


def _apart(charts: Any) -> Any:
    return charts.resolve_scale(**dict.fromkeys(["color", "fill", "stroke", "strokeDash", "shape"], "independent"))


def _inert(value: Any) -> Any:
    """Altair puts a chart's text in a notebook's script unescaped, and SVG can hold no control character."""
    if not isinstance(value, str):
        return value
    return re.sub(r"[\x00-\x1f]", " ", re.sub(r"<(?=[/!])", "<\N{ZERO WIDTH SPACE}", value))
