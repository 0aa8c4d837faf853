"""The report as one HTML file, which needs no network.

Each chart's spec is in it once. Each series is a small compressed packet, which the page opens when it is asked for.
"""

import base64
import hashlib
import json
import zlib
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import altair as alt
import jinja2
import polars as pl
import vl_convert
from markupsafe import Markup

from epivane.core.errors import in_command_line_words
from epivane.core.frequency import MONTHLY, WEEKLY, ByFrequency
from epivane.core.run import Run
from epivane.figures import backtest as backtest_charts
from epivane.figures.data import data_figures
from epivane.figures.export import VEGA_LITE, svg
from epivane.figures.forecast import alerts, fan
from epivane.figures.model import model_figures
from epivane.figures.parts import CONFIG
from epivane.figures.plot import Axes, Figure, Plot
from epivane.figures.sheet import sheet
from epivane.reporting import grids, overview, remarks, sentences
from epivane.reporting.evidence import Evidence
from epivane.reporting.findings import Findings, Setting
from epivane.summaries.backtest import BacktestSummary, summarise_by_series, summarise_overall
from epivane.summaries.wording import Wording

# Seasonal thresholds were made for weekly data; on months they would only clutter the chart.
_DRAWS_SEASONAL = ByFrequency("A report", {MONTHLY: False, WEEKLY: True})
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("epivane.reporting"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)

_TEMPLATES.filters["spell_options"] = in_command_line_words


def render_page(
    setting: Setting, evidence: Evidence, scores: pl.DataFrame | None, run: Run
) -> tuple[str, list[dict[str, Any]]]:
    """The HTML, and a row a series of the figures that it opens with. `scores` are those of the backtest, if any."""
    page, summary = Page(setting, several=len(evidence.positions) + len(setting.failures) > 1), []
    scores = None if scores is None or scores.is_empty() else scores
    backtests = {} if scores is None else summarise_by_series(scores)
    with run.progress("Writing the report", len(evidence.positions)) as advance:
        for position in evidence.positions:
            found = evidence.findings(position, backtests.get(position))
            page.add(found)
            summary.append({"position": position, **found.summary()})
            advance(1)
    return page.html(found.wording, found.ahead.horizon, None if scores is None else summarise_overall(scores)), summary


class Page:
    def __init__(self, setting: Setting, several: bool) -> None:
        self._setting, self._several = setting, several
        self._specs: dict[tuple[Callable[..., Any], Axes], int] = {}
        self._packets: dict[str, str] = {}
        self._rows: list[overview.Row] = []
        self._last = ""  # the latest series' markup, which is the page's own if there is no other

    def add(self, found: Findings) -> None:
        name = f"s{len(self._rows) + 1}"
        figures = _figures(found)
        still = None if self._several else _still(figures["forecast"])
        packet, self._last = self._render(
            "series.html", found=found, figures=figures, still=still, say=sentences, remarks=remarks
        )
        self._rows.append(overview.Row.of(len(self._rows) + 1, found))
        self._packets[name] = _packed({**packet, "csv": found.csv, "html": self._last if self._several else ""})

    def html(self, wording: Wording, horizon: int, backtest: BacktestSummary | None) -> str:
        """`wording` and `backtest` are those of all the series together."""
        body = self._overview(wording, horizon, backtest) if self._several else Markup(self._last)
        specs = [_spec(draw, axes) for draw, axes in self._specs]
        scripts = [_libraries(), _asset("report.js")]
        return _TEMPLATES.get_template("page.html").render(
            **self._shared(),
            body=body,
            style=Markup(_asset("report.css")),
            specs=specs,
            packets=self._packets,
            scripts=list(map(Markup, scripts)),
            hashes=[base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts],
        )

    def _overview(self, wording: Wording, horizon: int, backtest: BacktestSummary | None) -> Markup:
        rows = sorted(self._rows, key=lambda row: row.urgency, reverse=True)
        plots = (
            [backtest_charts.error_by_horizon(backtest, wording, True), backtest_charts.coverage(backtest, wording)]
            if backtest
            else []
        )
        context = {"rows": rows, "wording": wording, "horizon": horizon, "backtest": backtest, "plots": plots}
        packet, html = self._render("overview.html", overview=overview, **context)
        self._packets["overview"] = _packed(packet)
        return Markup(html)

    def _shared(self) -> dict[str, Any]:
        return {"setting": self._setting, "several": self._several, "grids": grids, "version": _version()}

    def _render(self, template: str, **context: Any) -> tuple[dict[str, Any], str]:
        """The data of the plots that the template places, each column held once, and the template's text."""
        columns: dict[tuple[Any, ...], int] = {}
        plots: list[dict[str, Any]] = []

        def place(plot: Plot) -> int:
            table = {name: columns.setdefault(tuple(column), len(columns)) for name, column in plot.columns().items()}
            plots.append({"spec": self._specs.setdefault((plot.draw, plot.axes), len(self._specs)), "table": table})
            return len(plots) - 1

        html = _TEMPLATES.get_template(template).render(**self._shared(), **context, place=place)
        return {"plots": plots, "columns": list(columns)}, html


def _figures(found: Findings) -> dict[str, Figure]:
    series, wording, backtest = found.series, found.wording, found.backtest
    drawn = [one for one in found.thresholds if one["name"] == "given" or _DRAWS_SEASONAL[series.calendar.frequency]]
    levels = [
        (grids.THRESHOLD_NAMES[one["name"]], one["threshold"])
        for one in sorted(drawn, key=lambda one: one["name"] != "given")
    ]
    figures: dict[str, Figure] = {"forecast": [fan(series, found.doubts, found.rows, wording, levels)]}
    if found.checks["threshold"].is_not_null().any():
        figures["alerts"] = [alerts({column.name: column.to_numpy() for column in found.checks}, wording)]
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


def _packed(packet: Mapping[str, Any]) -> str:
    return base64.b64encode(zlib.compress(json.dumps(packet, separators=(",", ":")).encode())).decode()


def _still(figure: Iterable[Plot]) -> str:
    """A picture for mail programs and phones' previews, which run no script."""
    return base64.b64encode(svg(sheet(list(figure)))).decode()


def _libraries() -> str:
    return vl_convert.javascript_bundle(vl_version=VEGA_LITE)  # type: ignore[call-arg]  # its stub lacks a default


def _asset(name: str) -> str:
    return (files("epivane.reporting") / "templates" / name).read_text(encoding="utf-8")


@cache
def _version() -> str:
    return version("epivane")
