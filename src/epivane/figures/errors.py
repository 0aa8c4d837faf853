"""Models' error measures as bars, a panel for each measure."""

import math

import altair as alt
import numpy as np
import polars as pl

from epivane.evaluation.rolling import BASELINE
from epivane.figures import parts
from epivane.figures.backtest import name_baseline
from epivane.figures.plot import Axes, Figure, Plot, with_names
from epivane.summaries.backtest import BacktestSummary
from epivane.summaries.wording import Wording

_FRACTIONS = dict.fromkeys(["mape", "mer", "rmspe"], "Fraction of the reported value")
_SPANS = {"Fitting": parts.INNER_BAND, "Test": parts.BLUE}
_BAR, _ROOM_FOR_A_NUMBER = 16, 44  # pixels
# Errors that would take too many digits are shown in these units, by their power of a thousand.
_MULTIPLES = {-3: "billionths", -2: "millionths", -1: "thousandths", 2: "millions", 3: "billions", 4: "trillions"}
_SMALLEST_PLAIN = 0.01


def error_measures(backtest: BacktestSummary, wording: Wording, several: bool = False) -> Figure:
    """Those in the data's unit are left out where several series are pooled."""
    units = {"relative_wis": f"Ratio to the {name_baseline(backtest)}’s"}
    if not several:
        units = dict.fromkeys(["wis", "mae", "rmse"], wording.axis)
    rows = backtest.models
    return [
        _plot(name, unit, rows.select("model", error=name), wording)
        for name, unit in (units | _FRACTIONS).items()
        if rows[name].count()
    ]


def fit_errors(errors: pl.DataFrame, wording: Wording) -> Figure:
    """Each model's fitting error beside its test error, from one series' rows of the table `errors`."""
    errors = errors.sort(pl.col("model") != BASELINE, maintain_order=True)  # as in every figure
    units = {"mae": wording.axis, "rmse": wording.axis, "mse": f"({wording.axis})²"} | _FRACTIONS

    def rows(name: str) -> pl.DataFrame:
        both = errors.select("model", Fitting=f"fit_{name}", Test=f"test_{name}")
        return both.unpivot(index="model", variable_name="span", value_name="error")

    return [_plot(name, unit, rows(name), wording) for name, unit in units.items() if rows(name)["error"].count()]


def _plot(measure: str, unit: str, rows: pl.DataFrame, wording: Wording) -> Plot:
    highest = float(np.nanmax(rows["error"].to_numpy()))
    power = min(max(math.floor(math.log10(highest or 1) / 3), min(_MULTIPLES)), max(_MULTIPLES))
    if power in _MULTIPLES and not _SMALLEST_PLAIN <= highest < 1:
        rows, unit = rows.with_columns(pl.col("error") / 1000.0**power), f"{unit}, in {_MULTIPLES[power]}"
    rows = rows.with_columns(number=pl.Series(map(_write_number, rows["error"])))
    title, axes = measure.upper().replace("RELATIVE_", "Relative "), Axes(wording.calendar, unit)
    draw = _paired_bars if "span" in rows.columns else _bars
    return Plot(title, draw, with_names(axes, rows["model"]), rows.to_dict(), wide=False, height=_BAR * rows.height)


def _write_number(error: float | None) -> str:
    """To three significant digits, or more if they are whole."""
    return "" if error is None else f"{error:,.{max(2 - math.floor(math.log10(error or 100)), 0)}f}"


def _bars(axes: Axes) -> alt.LayerChart:
    colour = alt.Color("model:N", sort=None, scale=parts.palette(parts.GREY), legend=None)
    return _labelled_bars(axes, alt.Chart(), colour)


def _paired_bars(axes: Axes) -> alt.LayerChart:
    scale = alt.Scale(domain=list(_SPANS), range=list(_SPANS.values()))
    beside_title = alt.Legend(orient="none", direction="horizontal", legendX=int(axes.width) - 110, legendY=-21)
    colour = alt.Color("span:N", scale=scale, legend=beside_title if axes.keyed else None)
    return _labelled_bars(axes, alt.Chart().encode(alt.YOffset("span:N", sort=None)), colour)


def _labelled_bars(axes: Axes, base: alt.Chart, colour: alt.Color) -> alt.LayerChart:
    """Long names take room from the bars, so that the panel keeps its width."""
    width = int(axes.width)
    inset = round(min(max(parts.LETTER * max(axes.names) + 8 - parts.MARGIN, 0), width / 2))
    span = alt.Scale(range=[inset, width - _ROOM_FOR_A_NUMBER], nice=False)
    names = alt.Axis(
        title=None, grid=False, domain=True, domainColor=parts.GREY, offset=-inset, labelLimit=inset + parts.MARGIN - 6
    )
    unit = alt.Axis(title=axes.y, titleLimit=width, labels=False, ticks=False, domain=False)
    base = base.encode(
        alt.X("error:Q", scale=span, axis=unit),
        alt.Y("model:N", sort=None, axis=names, scale=alt.Scale(paddingInner=0.3, paddingOuter=0.2)),
    )
    return parts.layer(
        base.mark_bar(tooltip=parts.tip("datum.model", {"Error": "error"})).encode(colour),
        base.mark_text(align="left", dx=3, color=parts.INK, fontSize=10.5).encode(text="number:N"),
    )
