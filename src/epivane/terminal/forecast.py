"""A forecast in a terminal: a compact table with a small chart."""

import numpy as np
import polars as pl
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from epivane.core.arrays import Floats, Ints
from epivane.core.cases import Cases
from epivane.core.errors import printable
from epivane.core.panel import Panel
from epivane.core.quantiles import MEDIAN
from epivane.pipeline.paths import Sampler
from epivane.pipeline.training import TrainingSet
from epivane.summaries.horizon import HorizonSummary
from epivane.summaries.wording import Wording, number
from epivane.terminal.tables import MAX_ROWS, draw_sparkline, make_grid
from epivane.writing.frames import label_with_rates

_BAR_WIDTH, _PAST_SHOWN, _AHEAD_SHOWN = 28, 12, 12
_MIN_FOR_NAMES = 14
_SHADES = {False: " ░▒█", True: " -=#"}  # by whether the console is limited to ASCII
_QUANTILES = ["q0.025", "q0.25", "q0.5", "q0.75", "q0.975"]


def show_forecast(cases: Cases, sampler: Sampler) -> None:
    console, made = Console(highlight=False), sampler.forecast
    if len(made.positions) == 1:
        _show_one(console, cases, sampler, made.positions[0])
    else:
        _show_many(console, cases, sampler, made.positions[:MAX_ROWS])
    if len(made.positions) > MAX_ROWS:
        console.print(f"... and {len(made.positions) - MAX_ROWS:,} more series.")


def _show_one(console: Console, cases: Cases, sampler: Sampler, position: int) -> None:
    panel, rows = sampler.forecast.training.panel, sampler.forecast.rows()
    series, (wording, ahead, curve) = panel.series[position], _summarise(cases, sampler, position)
    rates = _rates(cases, rows, panel, wording.centre)
    grid = _grid(
        wording.unit, wording.centre_name, *["per 100,000"] * bool(rates), "95% range", chart="50% and 95% ranges"
    )
    quantiles = rows.select(_QUANTILES).to_numpy()
    places = np.rint(quantiles / (quantiles.max() or 1.0) * (_BAR_WIDTH - 1)).astype(int)
    for row, (period, centre, (low, *_, high)) in enumerate(
        zip(rows["period"], rows[wording.centre], quantiles, strict=True)
    ):
        label = series.calendar.label(period) + "*" * (period <= series.last)
        bar = _bar(places[row], _SHADES[console.options.ascii_only])
        grid.add_row(label, wording.expected(centre), *rates[row : row + 1], wording.between(low, high), bar)
    total = ahead.total
    if ahead.horizon > 1:
        cells = [wording.expected(ahead.centre(wording)), *[""] * bool(rates), wording.between(total.low, total.high)]
        grid.add_row("total" if wording.additive else "average", *cells, style="bold")
    name = f"{series.name}: " if series.key else ""
    console.print(Text(printable(f"{name}{wording.axis}, by {rows['model'][0]}"), style="bold"))
    console.print(_sparkline(sampler.forecast.training, position, curve, 3 * _PAST_SHOWN), grid)
    if rows.height > ahead.horizon:
        console.print("* Still being reported, and not in the last row.")


def _show_many(console: Console, cases: Cases, sampler: Sampler, positions: list[int]) -> None:
    made, panel = sampler.forecast, sampler.forecast.training.panel
    each = {position: _summarise(cases, sampler, position) for position in positions}
    first = next(iter(each.values()))[0]
    totals = any(wording.additive for wording, _, _ in each.values())
    whole = f"{'total' if totals else 'mean'} of {made.horizon}"
    rates = _rates(cases, made.rows().filter(horizon=1).head(len(each)), panel, first.centre)
    heads = [" / ".join(panel.by), f"next {first.unit}", *["per 100,000"] * bool(rates), whole, "95% range"]
    lines = {}
    for row, (position, (wording, ahead, curve)) in enumerate(each.items()):
        name, total = printable(panel.series[position].name), ahead.total
        middle = "mean " * (totals and not wording.additive) + wording.expected(ahead.centre(wording))
        span = wording.between(total.low, total.high)
        lines[position] = [name, wording.expected(curve[0]), *rates[row : row + 1], middle, span]
    room = _room_for_chart(console, [heads, *lines.values()])
    future = min(made.horizon, _AHEAD_SHOWN, room // 2)
    past = min(_PAST_SHOWN, room - future - 1)
    grid = _grid(*heads, chart="past, forecast" if room >= len("past, forecast") else "")
    for position, (_, _, curve) in each.items():
        chart = _sparkline(made.training, position, curve[:future], past) if past > 0 else ""
        grid.add_row(*map(Text, lines[position]), chart)
    starts = sorted({ahead.first for _, ahead, _ in each.values()})
    start = first.calendar.label(starts[0]) if len(starts) == 1 else "each series' end"
    title = f"{first.heading}: {first.centre_name}s for {first.periods(made.horizon)} from {start}"
    console.print(Text(printable(title), style="bold"), grid)


def _room_for_chart(console: Console, lines: list[list[str]]) -> int:
    """What is left of the width beside the figures and the names, which may wrap but must stay readable."""
    names, *figures = (max(map(len, cells)) + 2 for cells in zip(*lines, strict=True))
    return console.width - min(names, _MIN_FOR_NAMES) - sum(figures)


def _summarise(cases: Cases, sampler: Sampler, position: int) -> tuple[Wording, HorizonSummary, Floats]:
    """With the forecast from horizon 1: the means where there are totals, since those add up."""
    panel, future = sampler.forecast.training.panel, sampler.forecast.ahead(position)
    wording = Wording.of(panel.series[position], cases.value_name, means=bool(panel.parts))
    curve = future.mean if wording.means else future.quantiles[:, MEDIAN]
    return wording, HorizonSummary.of(sampler, position, wording), curve


def _rates(cases: Cases, rows: pl.DataFrame, panel: Panel, column: str) -> list[str]:
    rates = label_with_rates(rows, panel, cases, [column]).get_column(f"rate_{column}", default=[])
    return list(map(number, rates))


def _grid(name: str, *figures: str, chart: str) -> Table:
    first, last = Column(Text(printable(name)), overflow="fold"), Column(chart, no_wrap=True, overflow="crop")
    return make_grid([first, *(Column(heading, justify="right", no_wrap=True) for heading in figures), last])


def _bar(places: Ints, shades: str) -> Text:
    low, lower, median, upper, high = places
    at = np.arange(high + 1)
    levels = np.sum([at >= low, (at >= lower) & (at <= upper), at == median], axis=0)
    return Text("".join(shades[level] for level in levels), "blue")


def _sparkline(training: TrainingSet, position: int, curve: Floats, past: int) -> Text:
    """The last values, a bar, then the forecast."""
    periods = training.panel.series[position].last + np.arange(1 - past, 1)
    values = np.append(training.checked.believed.series[position].at(periods), curve[:_AHEAD_SHOWN])
    letters = draw_sparkline(values)
    return Text.assemble(letters[:past], ("|", "dim"), (letters[past:], "blue"))
