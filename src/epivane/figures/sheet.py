"""Plots with their data, laid out as one chart for a notebook or a journal."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import altair as alt
import vl_convert

from epivane.figures.parts import CONFIG
from epivane.figures.plot import Plot

VEGA_LITE = alt.SCHEMA_VERSION.rpartition(".")[0]

# A sheet is about 7 inches across, a journal's full width.
_WIDE, _NARROW, _HEIGHT, _HEIGHT_ALONE = 620, 272, 135, 270
_PRINT_RESOLUTION = 300  # pixels an inch
_POINTS_A_PIXEL = 0.75


def sheet(plots: Sequence[Plot], heading: str = "", lettered: bool = True) -> alt.VConcatChart:
    """Narrow plots that follow one another go two to a row."""
    alone = len(plots) == 1
    letters = (
        dict(zip(plots, (f"({letter}) " for letter in ascii_lowercase), strict=False)) if lettered and not alone else {}
    )
    repeats = {plot for before, plot in pairwise(plots) if plot.draw is before.draw}
    rows = []
    for wide, run in groupby(plots, lambda plot: plot.wide or alone):
        size = _WIDE if wide else _NARROW, _HEIGHT_ALONE if alone else _HEIGHT
        charts = [_with_data(plot, letters.get(plot, ""), plot not in repeats, *size) for plot in run]
        across = 1 if wide else 2
        rows += [_apart(alt.hconcat(*charts[at : at + across], spacing=24)) for at in range(0, len(charts), across)]
    title = alt.Title(_inert(heading), fontSize=16, offset=14) if heading else alt.Undefined
    return _apart(alt.vconcat(*rows, spacing=22, title=title, config=CONFIG, padding=10, background="white"))


def save(chart: alt.VConcatChart, path: Path) -> None:
    path.write_bytes({".png": _png, ".svg": svg, ".pdf": _pdf}[path.suffix.lower()](chart))


def svg(chart: alt.VConcatChart) -> bytes:
    return vl_convert.vegalite_to_svg(chart.to_dict(validate=False), vl_version=VEGA_LITE).encode()


def _png(chart: alt.VConcatChart) -> bytes:
    return vl_convert.svg_to_png(svg(chart).decode(), scale=_POINTS_A_PIXEL, ppi=_PRINT_RESOLUTION)


def _pdf(chart: alt.VConcatChart) -> bytes:
    # The converter takes a pixel for a point; the root element's size comes first, and its viewBox keeps the rest.
    size = re.compile(r'(?:(?<= width=")|(?<= height="))[\d.]+')
    return vl_convert.svg_to_pdf(size.sub(lambda match: str(float(match[0]) * _POINTS_A_PIXEL), svg(chart).decode(), 2))


def _with_data(plot: Plot, label: str, keyed: bool, width: int, height: int) -> alt.LayerChart:
    columns = {name: list(map(_inert, column)) for name, column in plot.columns().items()}
    rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    chart = plot.draw(replace(plot.axes, y=_inert(plot.axes.y), width=str(width), keyed=keyed))
    chart.data = alt.InlineData(values=rows)
    return chart.properties(title=_inert(label + plot.title), width=width, height=height)


def _apart(charts: Any) -> Any:
    return charts.resolve_scale(color="independent", stroke="independent", shape="independent")


def _inert(value: Any) -> Any:
    """Altair puts a chart's text in a notebook's script unescaped, and SVG can hold no control character."""
    if not isinstance(value, str):
        return value
    return re.sub(r"[\x00-\x1f]", " ", re.sub(r"<(?=[/!])", "<\N{ZERO WIDTH SPACE}", value))
