"""Outbreak thresholds from a forecast made before each period."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from epivane.alerting.verdicts import Limits
from epivane.core.arrays import Ints
from epivane.core.model import Model
from epivane.core.panel import Panel
from epivane.core.run import Run
from epivane.pipeline.forecasting import forecast_panel
from epivane.pipeline.training import Exclusions

MIN_VALUES = 12
_LEAD = 2  # a forecast from the period just before would follow a gradual outbreak up, and miss it


def forecast_limits(history: Panel, periods: Ints, model: Model, run: Run) -> Limits:
    """The mean and the 99% quantile of each period's forecast. The model is fitted anew at each origin."""
    limits = Limits.unknown(len(history), len(periods))
    latest = int(history.lasts.max())
    columns = defaultdict(list)
    for column, period in enumerate(periods.tolist()):
        columns[min(period - _LEAD, latest)].append(column)
    quiet = replace(run, progress=run.serial.progress)
    with run.progress("Checking", len(columns)) as advance:
        for origin, own in columns.items():
            _fill(limits, own, periods[own], history.with_series(one.until(origin) for one in history), model, quiet)
            advance(1)
    return limits


def _fill(limits: Limits, columns: list[int], periods: Ints, known: Panel, model: Model, run: Run) -> None:
    able = []
    for position, series in enumerate(known):
        if len(series.known) < MIN_VALUES:
            limits.reasons[position, columns] = f"too little history: needs {MIN_VALUES} earlier values"
        elif periods[0] - series.last > known.calendar.season:
            limits.reasons[position, columns] = "too little history: no value in the year before"
        else:
            able.append(position)
    if not able:
        return
    shown = known.with_series(known.series[position] for position in able)
    made = forecast_panel(model, shown, int(periods[-1] - shown.lasts.min()), Exclusions(as_is=True), run)
    failures = made.failures
    for index, (position, series) in enumerate(zip(able, shown, strict=True)):
        if index in failures:
            limits.reasons[position, columns] = f"no forecast: {failures[index]}"
            continue
        ahead, steps = made.ahead(index), periods - series.last - 1
        upper = ahead.quantiles[steps, -1]
        limits.expected[position, columns] = ahead.mean[steps]
        limits.threshold[position, columns] = np.rint(upper) if series.holds_counts else upper
