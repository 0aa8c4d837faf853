"""The report as a workbook: Expected, Low, High and Last year beside a chart, and then the notes."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from epivane.core.errors import in_command_line_words
from epivane.figures.forecast import PAST_DRAWN
from epivane.figures.parts import BLUE, INK, INNER_BAND, MIST
from epivane.reporting import points, remarks, sentences
from epivane.reporting.evidence import Evidence
from epivane.reporting.findings import Findings, Status
from epivane.reporting.overview import Overview
from epivane.summaries.wording import capital
from epivane.writing.frames import label_rows, own_name
from epivane.writing.workbook import Layout, open_workbook, write_sheet

_FIGURES = ("Expected", "Low", "High")
_CHART = {"width": 640, "height": 340}  # in pixels
_DATE_CODES = {"%-d": "d", "%B": "mmm", "%Y": "yyyy"}  # Excel's


def write_briefing(evidence: Evidence, forecasts: pl.DataFrame, path: Path) -> None:
    """`forecasts` is the table of `forecast`. With it, the workbook can be next week's `--previous`."""
    overview, panel = Overview(evidence), evidence.setting.training.panel
    listed = [entry.found for _, entry in overview.entries if entry.found]
    current = [found for found in listed if not found.stopped] or listed
    drawn, wording, earlier = current[0], overview.wording, capital(evidence.setting.earlier)
    summary = pl.from_dicts(map(_summarise, listed), infer_schema_length=None).fill_nan(None)
    if summary["From"].drop_nulls().n_unique() < 2:  # the text under the chart then gives the span
        summary = summary.drop("From", "To")
    periods = label_rows(pl.concat(map(_by_period, current), how="diagonal").fill_nan(None), panel)
    tables = {
        "Summary": label_rows(summary, panel),
        f"By {wording.unit}": periods.rename({own_name("date", panel.by): own_name("Date", panel.by)}),
    }
    tables = tables if evidence.several else dict(reversed(tables.items()))
    dates = " ".join(_DATE_CODES[code] for code in panel.calendar.frequency.date_format.split())
    patterns = {"Change": "+0%;-0%;0%", **dict.fromkeys(("Date", "From", "To"), dates)}
    if all(found.wording.whole for found in listed):
        patterns |= dict.fromkeys([*_FIGURES, earlier], "#,##0") | (
            {"Expected": "[<10]0.0;#,##0"} if wording.means else {}
        )
    with open_workbook(path) as book:
        first, _ = (write_sheet(book, name, table, Layout(patterns)) for name, table in tables.items())
        notes = pl.DataFrame(list(_notes(evidence, overview)), ["Topic", "Note"], orient="row")
        write_sheet(book, "Notes", notes, Layout(wrapped=True))
        chart = label_rows(_chart_rows(drawn), panel)
        write_sheet(book, "Chart", chart)
        write_sheet(book, "All quantiles", forecasts)
        column, anchored = next(iter(tables.values())).width + 1, {"object_position": 3}
        first.insert_chart(1, column, _draw(book, drawn, chart, dates), anchored)
        text = f"{drawn.series.name}: " * evidence.several + " ".join(sentences.headline(drawn))
        text += f"\n\n{_explain(evidence, overview)} The sheet Notes says more."
        first.insert_textbox(19, column, text, {**_CHART, "height": 170, "line": {"none": True}, **anchored})


def _summarise(found: Findings) -> dict[str, Any]:
    """A series that has stopped gets no figures."""
    ahead, date = found.ahead, found.series.calendar.date_of
    row = {"position": found.position, "Status": capital(", ".join(found.labels.values()))}
    figures = dict(zip(_FIGURES, (found.expected, ahead.total.low, ahead.total.high), strict=True))
    figures[capital(found.setting.earlier)] = ahead.earlier_total
    comparable = sentences.has_percentage(ahead.earlier_total, found.wording)
    figures["Change"] = found.expected / ahead.earlier_total - 1 if comparable else math.nan
    figures |= {"Per 100,000": found.rate(found.expected)} if found.population else {}
    if found.stopped:
        return row | dict.fromkeys(figures, math.nan) | {"From": None, "To": None}
    return row | figures | {"From": date(ahead.first), "To": date(ahead.last)}


def _by_period(found: Findings) -> pl.DataFrame:
    wording, ahead = found.wording, found.rows.tail(found.ahead.horizon)
    figures = dict(zip(_FIGURES, ahead.select(wording.centre, "q0.025", "q0.975").to_numpy().T, strict=True))
    figures[capital(found.setting.earlier)] = found.ahead.earlier
    figures |= {"Per 100,000": found.curve * found.rate(1.0)} if found.population else {}
    figures |= {"Previous forecast": ahead["previous"].to_numpy()} if "previous" in ahead.columns else {}
    return ahead.select("position", "period").hstack(pl.DataFrame(figures))


def _chart_rows(found: Findings) -> pl.DataFrame:
    rows, series = found.rows, found.believed
    first = rows["period"][0]
    periods = np.arange(max(first - PAST_DRAWN[series.calendar.frequency], series.start), first)
    past = pl.DataFrame({"period": periods, "Reported": series.at(periods)}).fill_nan(None)
    ahead = rows.select("period", Expected=found.wording.centre, Low="q0.025", High="q0.975")
    return pl.concat([past, ahead], how="diagonal")


def _draw(book: Any, found: Findings, rows: pl.DataFrame, dates: str) -> Any:
    chart = book.add_chart({"type": "line"})
    bound = {"color": INNER_BAND, "width": 1.25, "dash_type": "dash"}
    lines: Sequence[dict[str, Any]] = [{"color": INK, "width": 1.5}, {"color": BLUE, "width": 2.25}, bound, bound]
    for column, line in enumerate(lines, start=1):
        cells = {"categories": ["Chart", 1, 0, rows.height, 0], "values": ["Chart", 1, column, rows.height, column]}
        chart.add_series({"name": rows.columns[column], "line": line, **cells})
    name = found.series.name if found.series.key else found.setting.asked.title
    title = f"{name}: {found.wording.axis}".replace("!", "! ")  # or a name could be taken for a cell's address
    chart.set_title({"name": title, "name_font": {"size": 12}})
    chart.set_x_axis({"text_axis": True, "num_format": dates, "interval_unit": max(rows.height // 6, 1)})
    chart.set_y_axis(
        {
            "min": 0,
            "num_format": "#,##0" if found.wording.whole else "General",
            "major_gridlines": {"visible": True, "line": {"color": MIST}},
        }
    )
    chart.set_legend({"position": "bottom"})
    chart.set_size(_CHART)
    return chart


def _explain(evidence: Evidence, overview: Overview) -> str:
    return (
        f"Expected is {remarks.explain_forecast(overview.wording)}. "
        "The outcome lies between Low and High 19 times in 20. "
        f"{capital(evidence.setting.earlier)} is what was reported for the same {overview.wording.unit}s then."
    )


def _notes(evidence: Evidence, overview: Overview) -> Iterator[tuple[str, str]]:
    setting, (only, *_) = evidence.setting, evidence.findings
    yield "Title", f"{setting.asked.title}, up to {overview.wording.when(setting.end)}"
    for headline in overview.headlines() if evidence.several else [sentences.headline(only)]:
        yield "In short", " ".join(headline).strip()
    if evidence.several:
        for found in overview.having(Status.ALERT):
            yield "Alert", f"{found.series.name}: {points.against_expected(found, found.alert or {})}"
        yield from (("Alerts", text) for text in [overview.unchecked()] if text)
        yield from ((capital(setting.name_status(one)), text) for one, (_, text) in overview.filters.items())
        yield from (("Track record", text) for text in [overview.track_record()] if text)
    else:
        yield from ((point.label, f"{point.figure}. {point.text}") for point in points.points(only))
        yield from (("Caution", text) for text in remarks.cautions(only))
    yield "The columns", _explain(evidence, overview)
    yield "The summary", "Its figures are totals, or averages of rates. Their ranges are not the sums of other ranges."
    yield from (("The model", in_command_line_words(text)) for text in setting.notes)
    yield from (("Not forecast", f"{name}: {in_command_line_words(why)}") for name, why in setting.failures.items())
    yield from (("The data", in_command_line_words(text)) for text in (*setting.cases.facts, *setting.cases.warnings))
    yield "To repeat the run", setting.asked.command
