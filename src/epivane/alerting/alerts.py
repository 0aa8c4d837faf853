"""The table of alerts for a panel's last periods."""

import numpy as np
import polars as pl

from epivane.alerting.farrington import farrington_limits
from epivane.alerting.forecast_limits import forecast_limits
from epivane.alerting.verdicts import verdicts
from epivane.core.errors import EpivaneError, require_between
from epivane.core.frequency import MONTHLY, WEEKLY, ByFrequency
from epivane.core.model import Model
from epivane.core.panel import Panel
from epivane.core.run import Run
from epivane.pipeline.forecasting import MAX_ROWS, Exclusions

_USUAL_PERIODS = ByFrequency("An alert", {MONTHLY: 3, WEEKLY: 4})
MAX_PERIODS = 5_000


def alert_rows(
    panel: Panel, exclusions: Exclusions, run: Run, last: int | None = None, model: Model | None = None
) -> pl.DataFrame:
    """`position`, `period`, `value`, `expected`, `threshold`, `alert` and `reason`, on the same dates for all series.

    Thresholds come from `model`'s forecasts, or without one from Farrington's method.
    """
    spans = [(one.start, one.last) for one in panel if len(one)]
    if not spans:
        raise EpivaneError("No series has a value to check.")
    first, end = min(start for start, _ in spans), max(stop for _, stop in spans)
    if last is None:
        last = _USUAL_PERIODS[panel.calendar.frequency] + exclusions.incomplete
    require_between("`--last`", last, 1, MAX_PERIODS)
    periods = np.arange(max(end - last + 1, first), end + 1)
    if len(periods) * len(panel) > MAX_ROWS:
        raise EpivaneError(f"{len(panel):,} series by {len(periods):,} periods is past {MAX_ROWS:,}. Lower `--last`.")

    complete_until = end - exclusions.incomplete
    history = panel.with_series(exclusions.without_ignored(one).until(complete_until) for one in panel)
    limits = forecast_limits(history, periods, model, run) if model else farrington_limits(history, periods, run)
    return verdicts(panel, periods, limits, complete_until)
