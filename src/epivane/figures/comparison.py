"""Several models' fits, forecasts of a test span and projections, over the series."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import altair as alt
import numpy as np
import polars as pl

from epivane.core.panel import Series
from epivane.evaluation.rolling import BASELINE
from epivane.figures import parts
from epivane.figures.forecast import PAST_DRAWN, axes_of
from epivane.figures.model import fitted
from epivane.figures.plot import Axes, Figure, Plot, share_axis, with_names
from epivane.summaries.wording import Wording

_LONGEST_SPEC = 24  # letters; a longer one is shortened
_SETTINGS = re.compile(r",?[\w-]+=(\([^()]*\)|[^,()]*)")
_ORDERS = re.compile(r"\([\d,]*\)")
_HEADROOM = 2  # times the highest line; a range that goes higher would flatten every panel, and is cut off
_SPANS = {"Test span": parts.SAND, "Projection": "#f0f3f6"}
# One for each colour, so that models stay apart in grey.
_DASHES = [[1, 0], [1, 2], [1, 0], [5, 2], [2, 2], [7, 2, 2, 2], [10, 3], [5, 2, 1, 2, 1, 2]]


def shorten_names(names: Sequence[str]) -> dict[str, str]:
    """A long spec loses its settings and then its orders. Those that become alike are numbered."""

    def shorten(name: str) -> str:
        for part in (_SETTINGS, _ORDERS) if "=" in name or _ORDERS.search(name) else ():
            name = part.sub("", name).replace("()", "") if len(name) > _LONGEST_SPEC else name
        return name

    short = list(map(shorten, names))
    numbered = [f"{one} #{short[: at + 1].count(one)}" if short.count(one) > 1 else one for at, one in enumerate(short)]
    return dict(zip(names, numbered, strict=True))


@dataclass(frozen=True, eq=False)
class Comparison:
    """One series, and its rows of each `model` and `period`."""

    series: Series
    wording: Wording
    fits: pl.DataFrame
    tested: pl.DataFrame  # the baseline's first
    projected: pl.DataFrame

    def one_by_one(self, names: Sequence[str]) -> Figure:
        plots = []
        for name in names:
            fit, test, ahead = (rows.filter(model=pl.lit(name)) for rows in (self.fits, self.tested, self.projected))
            columns = {column: fit[column].to_numpy() for column in ("period", "fitted")}
            plots.append(fitted(name, self.series, columns, ahead, self.wording, test))
        lines = share_axis(plots, "value", "fitted", "expected", "test_expected")
        top = _HEADROOM * lines[0].reach[1]
        whole = share_axis(plots, "value", "fitted", "expected", "test_expected", "high95", "test_high95")
        return whole if whole[0].reach[1] <= top else [replace(one, axes=replace(one.axes, top=top)) for one in lines]

    def together(self, recent: bool = False) -> Plot:
        """All models on one axis. The `recent` view has only the last years, and no fitted values."""
        series, start = self.series, int(self.tested["period"].to_numpy().min())
        first = start - PAST_DRAWN[series.calendar.frequency] if recent else series.start
        past = pl.DataFrame({"model": "Reported", "period": series.periods, "mean": series.values})

        def from_last_value(rows: pl.DataFrame) -> pl.DataFrame:
            joints = rows.group_by("model", maintain_order=True).agg(pl.min("period") - 1)
            joints = joints.with_columns(mean=series.at(joints["period"].to_numpy()))
            return pl.concat([joints, rows.select(joints.columns)])

        lines = {
            "reported": past,
            "tested": from_last_value(self.tested),
            "fitted": self.fits.rename({"fitted": "mean"}).filter(pl.col("model") != BASELINE, pl.lit(not recent)),
            "projected": from_last_value(self.projected),
        }
        rows = pl.concat(one.select(*past.columns, line=pl.lit(name)) for name, one in lines.items())
        table = dict(rows.filter(pl.col("period") >= first).to_dict())
        periods, line = table["period"].to_numpy(), table["line"].to_numpy()
        spans = {"tested": (line == "tested") & (periods >= start), "ahead": periods > self.tested["period"].max()}
        title = "Mean forecasts" if recent else "Fitted values and mean forecasts"
        draw = _draw_projected if np.any(spans["ahead"]) else _draw
        return Plot(title, draw, with_names(axes_of(self.wording), rows["model"]), table | spans, height=200)


def _draw_projected(axes: Axes) -> alt.LayerChart:
    return _draw(axes, 2)


def _draw(axes: Axes, spans: int = 1) -> alt.LayerChart:
    names, colours = list(_SPANS)[:spans], list(_SPANS.values())[:spans]
    fill = alt.Fill("span:N", scale=alt.Scale(domain=names, range=colours), legend=alt.Legend(orient="bottom"))
    legend = parts.fit_legend(axes, [length + 2 for length in axes.names], symbolSize=500, symbolStrokeWidth=2)
    lines = alt.Chart().encode(
        parts.dates(axes),
        parts.values("mean", axes),
        alt.Stroke("model:N", sort=None, scale=parts.palette(parts.INK, parts.GREY), legend=legend),
        alt.StrokeDash("model:N", sort=None, scale=alt.Scale(range=_DASHES), legend=legend),
        detail="line:N",
    )
    return parts.layer(
        *(parts.shade(axes, flag, colour) for flag, colour in zip(("tested", "ahead"), colours, strict=False)),
        parts.once().transform_filter("false").mark_rect().encode(fill),
        lines.mark_line(strokeWidth=1.3, strokeCap="butt"),
        parts.line("mean", axes, strokeWidth=1.3).transform_filter("datum.line === 'reported'"),
    )
