"""A forecast in a terminal: a compact table with a small chart."""

import numpy as np
import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from epivane.api.job import Job
from epivane.cli.display import MAX_ROWS
from epivane.cli.messages import printable
from epivane.core.arrays import Floats, Ints
from epivane.core.panel import Series
from epivane.core.run import Run
from epivane.pipeline.forecasting import PanelForecast
from epivane.summaries.horizon import HorizonSummary
from epivane.summaries.wording import Wording, number
from epivane.writing.frames import with_rates

_BAR_WIDTH, _PAST_SHOWN, _AHEAD_SHOWN = 28, 12, 12
_MIN_FOR_NAMES = 14
# By whether the console is limited to ASCII.
_HEIGHTS = {False: "▁▂▃▄▅▆▇█", True: "_.,-~=*#"}
_SHADES = {False: " ░▒█", True: " -=#"}
_QUANTILES = ["q0.025", "q0.25", "q0.5", "q0.75", "q0.975"]


def show_outlook(job: Job, made: PanelForecast) -> None:
    console, rows = Console(highlight=False), made.rows()
    positions = rows["position"].unique(maintain_order=True).to_list()
    if len(positions) == 1:
        _show_one(console, job, rows)
    else:
        _show_many(console, job, made, rows, positions[:MAX_ROWS])
    if len(positions) > MAX_ROWS:
        console.print(f"... and {len(positions) - MAX_ROWS:,} more series.")
    console.print("Every quantile: -o forecast.csv. A chart: --plot forecast.png.", style="dim")


def _show_one(console: Console, job: Job, rows: pl.DataFrame) -> None:
    series = job.panel.series[rows["position"][0]]
    measure, prospect, medians = _prospect(job, rows)
    rates = _rates(job, rows)
    grid = _grid(measure.unit, "median", *["per 100,000"] * bool(rates), "95% range", chart="50% and 95% ranges")
    quantiles = rows.select(_QUANTILES).to_numpy()
    places = np.rint(quantiles / (quantiles.max() or 1.0) * (_BAR_WIDTH - 1)).astype(int)
    for row, (period, (low, _, median, _, high)) in enumerate(zip(rows["period"], quantiles, strict=True)):
        label = series.calendar.label(period) + "*" * (period <= series.last)
        bar = _bar(places[row], _SHADES[console.options.ascii_only])
        grid.add_row(label, measure.rough(median), *rates[row : row + 1], _range(measure, low, high), bar)
    total = prospect.total
    if prospect.horizon > 1:
        cells = [measure.rough(total.middle), *[""] * bool(rates), _range(measure, total.low, total.high)]
        grid.add_row("total" if measure.counts else "average", *cells, style="bold")
    name = f"{series.name}: " if series.key else ""
    console.print(Text(printable(f"{name}{measure.axis}, by {rows['model'][0]}"), style="bold"))
    console.print(_sparkline(console, series, medians, 3 * _PAST_SHOWN), grid)
    if rows.height > prospect.horizon:
        console.print("* Still being reported, and not in the last row.")


def _show_many(console: Console, job: Job, made: PanelForecast, rows: pl.DataFrame, positions: list[int]) -> None:
    each = {position: _prospect(job, rows.filter(position=position)) for position in positions}
    first = next(iter(each.values()))[0]
    totals = any(measure.counts for measure, _, _ in each.values())
    whole = f"{'total' if totals else 'mean'} of {made.horizon}"
    rates = dict(zip(each, _rates(job, rows.filter(horizon=1).head(len(each))), strict=False))
    heads = [" / ".join(job.panel.by), f"next {first.unit}", *["per 100,000"] * bool(rates), whole, "95% range"]
    lines = {}
    for position, (measure, prospect, medians) in each.items():
        name, total = printable(job.panel.series[position].name), prospect.total
        middle = "mean " * (totals and not measure.counts) + measure.rough(total.middle)
        rate = [rates[position]] if rates else []
        lines[position] = [name, measure.rough(medians[0]), *rate, middle, _range(measure, total.low, total.high)]
    room = _room_for_chart(console, [heads, *lines.values()])
    ahead = min(made.horizon, _AHEAD_SHOWN, room // 2)
    past = min(_PAST_SHOWN, room - ahead - 1)
    grid = _grid(*heads, chart="past, forecast" if room >= len("past, forecast") else "")
    for position, (_, _, medians) in each.items():
        chart = _sparkline(console, job.panel.series[position], medians[:ahead], past) if past > 0 else ""
        grid.add_row(*map(Text, lines[position]), chart)
    starts = sorted({prospect.first for _, prospect, _ in each.values()})
    start = first.calendar.label(starts[0]) if len(starts) == 1 else "each series' end"
    console.print(
        Text(printable(f"{first.heading}: medians for {first.periods(made.horizon)} from {start}"), style="bold")
    )
    console.print(grid)


def _room_for_chart(console: Console, lines: list[list[str]]) -> int:
    """What is left of the width beside the figures and the names, which may wrap but must stay readable."""
    names, *figures = (max(map(len, cells)) + 2 for cells in zip(*lines, strict=True))
    return console.width - min(names, _MIN_FOR_NAMES) - sum(figures)


def _prospect(job: Job, rows: pl.DataFrame) -> tuple[Wording, HorizonSummary, Floats]:
    """From one series' rows; with the medians from horizon 1."""
    series = job.panel.series[rows["position"][0]]
    measure = Wording.of(series, job.cases.value_name)
    prospect = HorizonSummary.of(series, rows, measure, Run(job.options.get("seed") or 0).rng())
    return measure, prospect, rows["q0.5"].tail(prospect.horizon).to_numpy()


def _rates(job: Job, rows: pl.DataFrame) -> list[str]:
    rates = with_rates(job.labelled(rows), job.cases, ["q0.5"])
    return list(map(number, rates.get_column("rate_q0.5", default=[])))


def _grid(name: str, *figures: str, chart: str) -> Table:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    grid.add_column(Text(printable(name)), overflow="fold")
    for heading in figures:
        grid.add_column(heading, justify="right", no_wrap=True)
    grid.add_column(chart, no_wrap=True, overflow="crop")
    return grid


def _range(measure: Wording, low: float, high: float) -> str:
    return f"{measure.rough(low)} to {measure.rough(high)}"


def _bar(places: Ints, shades: str) -> Text:
    low, lower, median, upper, high = places
    at = np.arange(high + 1)
    return Text(
        "".join(shades[level] for level in np.sum([at >= low, (at >= lower) & (at <= upper), at == median], 0)), "blue"
    )


def _sparkline(console: Console, series: Series, medians: Floats, past: int) -> Text:
    """The last values, a bar, then the forecast."""
    heights = _HEIGHTS[console.options.ascii_only]
    values = np.append(series.at(np.arange(series.last - past, series.last) + 1), medians[:_AHEAD_SHOWN])
    levels = values / (np.nanmax(values) or 1.0) * (len(heights) - 1)
    letters = "".join(" " if np.isnan(level) else heights[round(level)] for level in levels)
    return Text.assemble(letters[:past], ("|", "dim"), (letters[past:], "blue"))
