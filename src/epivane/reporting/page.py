"""The report as one HTML file, which needs no network. Each kind of chart is in it once, and the data in packets."""

import base64
import gzip
import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

import altair as alt
import jinja2
import numpy as np
import vl_convert
from markupsafe import Markup

from epivane.core.errors import in_command_line_words
from epivane.core.frequency import WEEKLY
from epivane.core.run import Run
from epivane.figures import backtest as backtest_charts
from epivane.figures.data import data_figures
from epivane.figures.export import VEGA_LITE, svg
from epivane.figures.forecast import alerts, fan
from epivane.figures.model import model_figures
from epivane.figures.parts import CONFIG
from epivane.figures.plot import Axes, Figure, Plot
from epivane.figures.sheet import sheet
from epivane.reporting import grids, maps, points, remarks, rows, sentences
from epivane.reporting.evidence import MANY_SERIES, Evidence
from epivane.reporting.findings import Findings, Status
from epivane.reporting.geojson import Regions
from epivane.reporting.overview import NAMED, Overview
from epivane.reporting.packets import PAGES_A_PACKET, Packet, Specs
from epivane.summaries.wording import capital
from epivane.writing.files import replacing

_DRAWS_SEASONAL = {WEEKLY}  # seasonal thresholds were made for weekly data; elsewhere they would clutter the chart
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("epivane.reporting"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {"spell_options": in_command_line_words, "capital": capital, "grouped": "{:,}".format}
_TEMPLATES.globals |= {"grids": grids, "maps": maps, "points": points, "remarks": remarks, "rows": rows}
_TEMPLATES.globals |= {"sentences": sentences, "Status": Status, "MANY_SERIES": MANY_SERIES, "NAMED": NAMED}


def render_page(evidence: Evidence, regions: Regions | None, run: Run) -> str:
    specs: Specs = {}
    findings, several, packets = evidence.findings, evidence.several, dict[str, str]()
    render = partial(_render, evidence=evidence, setting=evidence.setting, version=version("epivane"))
    with run.progress("Writing the report", len(findings)) as advance:
        for first in range(0, len(findings), PAGES_A_PACKET):
            packet = Packet(specs)
            for found in findings[first : first + PAGES_A_PACKET]:
                figures = _figures(found)
                still = None if several else _still(figures["forecast"])
                body = render("series.html", found=found, figures=figures, still=still, place=packet.place)
                page = {"name": found.series.name, "alert": Status.ALERT in found.statuses, "html": body * several}
                packet.pages.append({**page, "csv": (evidence.csv_header, found.csv)})
                advance(1)
            packets[str(len(packets))] = packet.pack()
    if several:
        overview, packet = Overview(evidence), Packet(specs)
        homes = {found.position: index // PAGES_A_PACKET for index, found in enumerate(findings)}
        figures = _overview_figures(evidence, overview)
        body = render(
            "overview.html", overview=overview, homes=homes, regions=regions, figures=figures, place=packet.place
        )
        packets["overview"] = packet.pack()
    scripts = [_libraries(), _asset("report.js") + _asset("list.js") * several]
    return render(
        "page.html",
        body=Markup(body),
        style=Markup(_asset("report.css") + _asset("list.css") * several),
        specs=[_spec(draw, axes) for draw, axes in specs],
        packets=packets,
        scripts=list(map(Markup, scripts)),
        hashes=[base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts],
    )


def _render(template: str, **context: Any) -> str:
    return _TEMPLATES.get_template(template).render(**context)


def _overview_figures(evidence: Evidence, overview: Overview) -> dict[str, Figure]:
    figures: dict[str, Figure] = {"total": [_fan(overview.total)]} if overview.total else {}
    if backtest := evidence.backtest:
        errors = backtest_charts.error_by_horizon(backtest, overview.wording, True)
        figures["scores"] = [errors, backtest_charts.coverage(backtest, overview.wording)]
    return figures


def _fan(found: Findings) -> Plot:
    seasonal = found.series.calendar.frequency in _DRAWS_SEASONAL
    drawn = [one for one in found.thresholds if one["name"] == "given" or seasonal]
    drawn.sort(key=lambda one: one["name"] != "given")
    levels = [(grids.THRESHOLD_NAMES[one["name"]], one["threshold"]) for one in drawn]
    return fan(found.series, found.doubts, found.rows, found.wording, levels)


def _figures(found: Findings) -> dict[str, Figure]:
    wording, backtest, checks = found.wording, found.backtest, found.checks
    figures: dict[str, Figure] = {"forecast": [_fan(found)]}
    if any(check["alert"] is not None and check["threshold"] is not None for check in checks):
        drawn = checks[0].keys() & {"value", "nowcast", "expected", "threshold"}
        columns = {name: np.array([check[name] for check in checks], float) for name in drawn}
        columns |= {name: np.array([check[name] for check in checks]) for name in ("period", "alert")}
        figures["alerts"] = [alerts(columns, wording)]
    if backtest and found.scores:
        figures["origins"] = [backtest_charts.past_forecasts(found.believed, backtest, found.model, wording)]
        figures["scores"] = [
            backtest_charts.error_by_horizon(backtest, wording),
            backtest_charts.coverage(backtest, wording),
        ]
    return figures | data_figures(found.description, wording) | model_figures(found.fit, wording)


def _spec(draw: Callable[[Axes], alt.LayerChart], axes: Axes) -> dict[str, Any]:
    chart = draw(axes)
    chart.data = alt.NamedData("table")
    return {**chart.to_dict(validate=False), "config": CONFIG}


def _still(figure: Iterable[Plot]) -> str:
    """A picture for mail programs and phones' previews, which run no script."""
    return base64.b64encode(svg(sheet(list(figure)))).decode()


def _libraries() -> str:
    """Bundling Vega takes longer than a small report, so the bundle is kept beside the bytecode, if that is allowed."""
    kept = Path(__file__).parent / "__pycache__" / f"vega-{version('vl-convert-python')}-{VEGA_LITE}.js.gz"
    with suppress(OSError):
        return gzip.decompress(kept.read_bytes()).decode()
    bundle = vl_convert.javascript_bundle(vl_version=VEGA_LITE)  # type: ignore[call-arg]  # its stub lacks a default
    with suppress(OSError), replacing(kept) as scratch:
        kept.parent.mkdir(exist_ok=True)
        scratch.write_bytes(gzip.compress(bundle.encode(), 1))
    return bundle


def _asset(name: str) -> str:
    return (files("epivane.reporting") / "templates" / name).read_text(encoding="utf-8")
