"""Outbreak thresholds from a forecast made before each period."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from epivane.alerting.verdicts import ALPHA, Limits
from epivane.core.arrays import Ints
from epivane.core.model import Model
from epivane.core.panel import Panel
from epivane.core.quantiles import at_scores
from epivane.core.run import Run
from epivane.pipeline.forecasting import forecast_panel
from epivane.pipeline.training import Exclusions

MIN_VALUES = 12
_LEAD = 2  # a forecast from the period just before would follow a gradual outbreak up, and miss it; days get a week


def forecast_limits(history: Panel, periods: Ints, run: Run, model: Model, alpha: float = ALPHA) -> Limits:
    """The mean and an upper quantile of each period's forecast. The model is fitted anew at each origin."""
    limits = replace(Limits.unknown(len(history), len(periods)), joint=True)
    lead = max(_LEAD, history.calendar.frequency.weekdays)
    latest = int(history.lasts.max())
    columns = defaultdict(list)
    for column, period in enumerate(periods.tolist()):
        columns[min(period - lead, latest)].append(column)
    with run.progress("Checking", len(columns)) as advance:
        for origin, own in columns.items():
            known = history.with_series(one.until(origin) for one in history)
            _fill(limits, own, periods[own], known, model, run.quiet, alpha)
            advance(1)
    return limits


def _fill(
    limits: Limits, columns: list[int], periods: Ints, known: Panel, model: Model, run: Run, alpha: float
) -> None:
    able = []
    for position, series in enumerate(known):
        if len(series.known) < MIN_VALUES:
            limits.reasons[position, columns] = f"too little history: needs {MIN_VALUES} earlier values"
        elif periods[0] - series.last > max(known.calendar.season, _LEAD):
            limits.reasons[position, columns] = "too little history: no value in the year before"
        else:
            able.append(position)
    if not able:
        return
    shown = known.with_series(known.series[position] for position in able)
    made = forecast_panel(model, shown, int(periods[-1] - shown.lasts.min()), Exclusions(as_is=True), run)
    failures, limits.notes[:] = made.failures, made.forecast.notes or limits.notes
    for index, (position, series) in enumerate(zip(able, shown, strict=True)):
        if index in failures:
            limits.reasons[position, columns] = f"no forecast: {failures[index]}"
            continue
        ahead, steps = made.ahead(index), periods - series.last - 1
        upper = at_scores(ahead.quantiles[steps], ndtri([1 - alpha]))[:, 0].clip(max=series.ceiling)
        limits.expected[position, columns] = ahead.mean[steps]
        limits.threshold[position, columns] = np.rint(upper) if series.holds_counts else upper
