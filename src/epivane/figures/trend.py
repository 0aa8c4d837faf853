"""A series with its trend, and its growth, each as estimated from the values up to that date."""

from collections.abc import Sequence
from dataclasses import replace

import altair as alt

from epivane.core.cases import Cases
from epivane.diagnostics.trend import Trends
from epivane.figures import parts
from epivane.figures.forecast import axes_of, placed
from epivane.figures.gallery import Figures, Gallery
from epivane.figures.plot import Axes, Plot
from epivane.pipeline.training import TrainingSet
from epivane.summaries.wording import Wording

_DRAWN_PERIODS, _DRAWN_DAYS = 26, 56  # whichever is longer


def trend_gallery(cases: Cases, training: TrainingSet, positions: Sequence[int]) -> Gallery:
    drawn = max(_DRAWN_PERIODS, cases.calendar.frequency.periods_in(_DRAWN_DAYS))

    def figures(position: int) -> Figures:
        history = training.history_of(position)
        periods, axes = history.periods[-drawn:], axes_of(Wording.of(history, cases.value_name))
        past = Trends.at_ends([history.until(period) for period in periods], training.nowcast)
        columns = {"trend": past.level, "growth": 100 * past.growth, "low": 100 * past.low, "high": 100 * past.high}
        table = {"period": periods, "value": training.checked.believed.series[position].at(periods)}
        table |= {name: placed(values, past.period, periods) for name, values in columns.items()}
        return {
            "growth": [
                Plot(
                    "Growth, as estimated at each date",
                    _growth,
                    replace(axes, y=f"% per {history.calendar.unit}", whole=False),
                    table,
                )
            ],
            "trend": [Plot(f"Trend: {past.status[-1]}", _trend, axes, table)],
        }

    return Gallery(training.panel, positions, figures, ["growth", "trend"])


def _trend(axes: Axes) -> alt.LayerChart:
    return parts.layer(
        parts.line("value", axes),
        parts.line("trend", axes, parts.BLUE, strokeWidth=2),
        parts.key(axes, {"Reported": (parts.INK, parts.LINE), "Trend": (parts.BLUE, parts.LINE)}),
        parts.hover(axes, {"Reported": "value", "Trend": "trend"}),
    )


def _growth(axes: Axes) -> alt.LayerChart:
    return parts.layer(
        parts.band("low", "high", axes, parts.OUTER_BAND),
        parts.level(0),
        parts.line("growth", axes, parts.BLUE, strokeWidth=2),
        parts.key(axes, {"Growth": (parts.BLUE, parts.LINE), "95% range": (parts.OUTER_BAND, parts.BOX)}),
        parts.hover(axes, {"Growth": "growth", "95% range": ("low", "high")}),
    )
