"""A fitted model: its fit, its residuals and, for a network, its training."""

from collections.abc import Callable, Mapping
from typing import Any

import altair as alt
import numpy as np
import polars as pl

from epivane.core.arrays import Columns
from epivane.core.panel import Series
from epivane.figures import parts
from epivane.figures.correlation import correlogram, correlograms, lags
from epivane.figures.data import timeline
from epivane.figures.forecast import HOVER, axes_of, fan_columns, fan_layers, placed
from epivane.figures.plot import Axes, Figure, Plot, share_axis
from epivane.summaries.wording import Wording

_MAX_EPOCHS_DRAWN = 200
_CURVES = ["training", "validation"]


def fitted(
    title: str,
    series: Series,
    fit: Columns | None,
    rows: pl.DataFrame,
    wording: Wording,
    test: pl.DataFrame | None = None,
) -> Plot:
    """The whole series with a model's one-step `fit`, its forecast of a `test` span if any, and its forecast `rows`.

    Forecasts are means, as fitted values and error measures are.
    """
    periods = np.arange(series.start, max([series.last, *rows["period"]]) + 1)
    table: dict[str, Any] = {"period": periods, "value": series.at(periods)}
    table |= fan_columns(series, rows, periods, "mean")
    if fit is not None:
        table["fitted"] = placed(np.asarray(fit["fitted"]), np.asarray(fit["period"]), periods)
    if test is not None:
        table |= {f"test_{name}": column for name, column in fan_columns(series, test, periods, "mean").items()}
        table["tested"] = (periods >= test["period"][0]) & (periods <= test["period"][-1])
    return Plot(title, _draw_fitted if test is None else _draw_tested, axes_of(wording), table)


def _draw_fitted(axes: Axes, *behind: alt.Chart, **more: tuple[str, str]) -> alt.LayerChart:
    outer, _, forecast = fan_layers(axes)
    entries = {
        "Reported": (parts.INK, parts.LINE),
        "Fitted": (parts.ORANGE, parts.LINE),
        "Forecast (mean)": (parts.BLUE, parts.LINE),
        **parts.OUTER_KEY,
    }
    return parts.layer(
        *behind,
        outer,
        parts.line("fitted", axes, parts.ORANGE, strokeWidth=1.2),
        forecast,
        parts.line("value", axes, strokeWidth=1.1),
        parts.key(axes, entries | more),
        parts.hover(axes, {**HOVER, "Fitted": "fitted"}),
    )


def _draw_tested(axes: Axes) -> alt.LayerChart:
    outer, _, forecast = fan_layers(axes, "test_")
    behind = parts.shade(axes, "tested", parts.SAND)
    return _draw_fitted(axes, behind, outer, forecast, **{"Test span": (parts.SAND, parts.BOX)})


def model_figures(tables: Mapping[str, Columns], wording: Wording) -> dict[str, Figure]:
    """The figures that a model's own tables and its residual checks allow."""
    axes, scale = axes_of(wording), tables["summary"].get("transform", ["none"])[0]
    output = Axes(wording.calendar, f"Output, {wording.name if scale == 'none' else f'{scale} scale'}")
    makers: dict[str, tuple[str, Callable[[Columns], Figure]]] = {
        "residuals": ("residual_correlations", lambda table: _residual_panel(tables, axes)),
        "cross-correlations": ("cross_correlations", lambda table: _cross_correlations(table, wording)),
        "training": ("training", lambda table: [_training(table, axes)]),
        "regression": ("rows", lambda table: _regression(table, tables["subsets"], output)),
        "response": ("rows", lambda table: _response(table, output)),
    }
    return {name: make(tables[source]) for name, (source, make) in makers.items() if source in tables}


def _residual_panel(tables: Mapping[str, Columns], axes: Axes) -> Figure:
    calendar, tests = axes.calendar, tables["ljung_box"]
    first = int(np.isfinite(np.asarray(tables["fitted"]["standardized"], dtype=float)).argmax())
    residuals = {name: tables["fitted"][name][first:] for name in ("period", "standardized")}
    p_values = {"lag": tests["lag"], "value": tests["adjusted_p_value"]}
    return [
        timeline("Standardized residuals", residuals, "standardized", Axes(calendar, "Standard deviations")),
        *correlograms(tables["residual_correlations"], "residuals", calendar),
        Plot("Ljung-Box test", _draw_p_values, Axes(calendar, "p-value"), p_values, wide=False),
        Plot("Normal Q-Q plot", _draw_quantiles, Axes(calendar, "Standardized residual"), tables["qq"], wide=False),
    ]


def _draw_p_values(axes: Axes) -> alt.LayerChart:
    tooltip = parts.tip("'Lag ' + datum.lag", {"p-value": "value"})
    points = alt.Chart().mark_circle(color=parts.INK, size=20, opacity=1, tooltip=tooltip)
    return parts.layer(
        parts.level(0.05, color=parts.RED, strokeDash=[4, 4]),
        points.encode(lags(axes), parts.values("value", axes, domain=[0, 1])),
    )


def _draw_quantiles(axes: Axes) -> alt.LayerChart:
    base = alt.Chart().encode(alt.X("theoretical:Q", axis=alt.Axis(title="Normal quantile", tickCount=5)))
    return parts.layer(
        base.mark_line(color=parts.ORANGE).encode(parts.values("theoretical", axes)),
        base.mark_circle(color=parts.INK, size=14, opacity=0.7).encode(parts.values("sample", axes)),
    )


def _cross_correlations(table: Columns, wording: Wording) -> Figure:
    inputs, axes = np.asarray(table["input"]), Axes(wording.calendar, "Correlation")
    plots = [
        correlogram(
            f"Errors against earlier {wording.name if name == 'value' else name}",
            {column: np.asarray(values)[inputs == name] for column, values in table.items()},
            "correlation",
            axes,
        )
        for name in dict.fromkeys(inputs.tolist())
    ]
    return share_axis(plots, "value")


def _training(table: Columns, axes: Axes) -> Plot:
    drawn = np.unique(np.linspace(0, len(table["epoch"]) - 1, _MAX_EPOCHS_DRAWN).astype(int))
    losses = np.concatenate([np.asarray(table[f"{subset}_loss"], dtype=float)[drawn] for subset in _CURVES])
    columns = {"epoch": np.tile(np.asarray(table["epoch"])[drawn], 2), "subset": np.repeat(_CURVES, len(drawn))}
    columns = {name: column[losses > 0] for name, column in (columns | {"loss": losses}).items()}
    return Plot("Loss by epoch", _draw_training, Axes(axes.calendar, "Mean squared error, scaled"), columns, wide=False)


def _draw_training(axes: Axes) -> alt.LayerChart:
    loss = alt.Y(
        "loss:Q", scale=alt.Scale(type="log", nice=False, padding=8), axis=alt.Axis(title=axes.y, tickCount=10)
    )
    return parts.layer(
        alt.Chart().mark_line().encode(parts.numbers("epoch", "Epoch"), loss, parts.named(axes, "subset")[0])
    )


def _regression(rows: Columns, subsets: Columns, axes: Axes) -> Figure:
    """Every panel has the same line of equality, and so the same axes."""
    plots, both = [], np.concatenate([rows["target"], rows["output"]])
    for subset, r in zip(subsets["subset"], subsets["r"], strict=True):
        chosen = (np.asarray(rows["subset"]) == subset) | (subset == "all")
        table = {name: np.asarray(rows[name])[chosen] for name in ("target", "output")}
        table = {name: np.append(column, [np.nan] * 2) for name, column in table.items()}
        table["equal"] = np.append(np.full(chosen.sum(), np.nan), [both.min(), both.max()])
        title = subset.capitalize() + ("" if np.isnan(r) else f", R = {r:.3f}")
        plots.append(Plot(title, _draw_regression, axes, table, wide=False))
    return plots


def _draw_regression(axes: Axes) -> alt.LayerChart:
    def against(x: str, y: str) -> alt.Chart:
        target = alt.X(f"{x}:Q", scale=alt.Scale(zero=False), axis=alt.Axis(title="Target", tickCount=4))
        return alt.Chart().encode(target, parts.values(y, axes, zero=False))

    return parts.layer(
        against("equal", "equal").mark_line(color=parts.ORANGE),
        against("target", "output").mark_circle(color=parts.INK, size=18, opacity=0.7),
    )


def _response(rows: Columns, axes: Axes) -> Figure:
    subsets = pl.col("subset").cast(pl.Enum([*_CURVES, "test"]))  # in this order, they take their colours
    table = pl.DataFrame(dict(rows)).sort(subsets).with_columns(error=pl.col("target") - pl.col("output")).to_dict()
    return [
        Plot("Targets (line) and outputs", _draw_response, axes, table),
        Plot("Errors", _draw_errors, Axes(axes.calendar, "Target − output"), table),
    ]


def _draw_response(axes: Axes) -> alt.LayerChart:
    target = alt.Chart().mark_line(color=parts.INK, strokeWidth=1)
    return parts.layer(
        target.encode(parts.dates(axes), parts.values("target", axes, zero=False)),
        _by_subset(axes, parts.values("output", axes, zero=False)),
        parts.hover(axes, {"Target": "target", "Output": "output"}),
    )


def _draw_errors(axes: Axes) -> alt.LayerChart:
    return parts.layer(
        parts.level(0), _by_subset(axes, parts.values("error", axes)), parts.hover(axes, {"Error": "error"})
    )


def _by_subset(axes: Axes, height: alt.Y) -> alt.Chart:
    return (
        alt.Chart()
        .mark_point(filled=True, size=24, opacity=1)
        .encode(parts.dates(axes), height, *parts.named(axes, "subset"))
    )
