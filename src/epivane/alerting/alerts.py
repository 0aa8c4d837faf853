"""The table of alerts for a panel's last periods."""

import numpy as np
import polars as pl

from epivane.alerting.farrington import farrington_limits
from epivane.alerting.forecast_limits import forecast_limits
from epivane.alerting.verdicts import nowcast_verdicts, overlay, verdicts
from epivane.checking.check import Checked
from epivane.checking.findings import HIGH, SET_ASIDE
from epivane.core.errors import EpivaneError, require_between
from epivane.core.frequency import MONTHLY, WEEKLY, ByFrequency
from epivane.core.model import Model
from epivane.core.run import Run
from epivane.pipeline.training import MAX_ROWS, TrainingSet

_USUAL_PERIODS = ByFrequency("An alert", {MONTHLY: 3, WEEKLY: 4})
MAX_PERIODS = 5_000


def alert_rows(training: TrainingSet, run: Run, last: int | None = None, model: Model | None = None) -> pl.DataFrame:
    """`position`, `period`, `value`, `expected`, `threshold`, `alert` and `reason`, on the same dates for all series.

    Thresholds come from `model`'s forecasts, or without one from Farrington's method. They are learned from the
    checked history, and the file's own values are held against them.
    """
    panel, checked, exclusions = training.panel, training.checked, training.exclusions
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

    # A stray row or a period still running is none of these, but no high value is hidden: it is shown if it alerts.
    later = pl.col("period").is_between(end + 1, end + panel.calendar.season)
    strays = checked.findings.filter(later, pl.col("value") > 0)
    late = training.nowcast or training.versions
    running = np.unique(late.periods[late.periods > end]) if late else periods[:0]
    periods = np.union1d(periods, np.append(strays["period"].to_numpy(), running))
    history = panel.with_series(exclusions.hide(one, training.complete_until) for one in checked.tamed)
    limits = forecast_limits(history, periods, model, run) if model else farrington_limits(history, periods, run)
    if training.nowcast:
        rows = nowcast_verdicts(checked.given, periods, limits, training.nowcast, end)
    else:
        given = checked.given
        if training.versions and len(running):
            given = overlay(given, running, training.versions.known(running, training.versions.release_days[-1]))
        rows = verdicts(given, periods, limits, training.complete_until)
    rows = _with_findings(rows, checked)
    return rows.filter(pl.col("alert").fill_null(False) | (pl.col("period") <= end))


def _with_findings(rows: pl.DataFrame, checked: Checked) -> pl.DataFrame:
    """A value set aside is never cleared. One far above a year of others raises an alert without a threshold."""
    starts = np.array([one.start for one in checked.given])[rows["position"]]
    marked = rows.join(checked.findings.drop("value"), ["position", "period"], "left", maintain_order="left")
    has_a_year = pl.col("period") >= pl.lit(starts + checked.given.calendar.season)
    wild = pl.col("finding").is_in(HIGH) & pl.col("threshold").is_null() & has_a_year
    unknown = (pl.col("action") == SET_ASIDE) & ~pl.col("alert")
    return marked.with_columns(
        alert=pl.when(wild).then(True).when(unknown).then(None).otherwise("alert"),
        reason=pl.when(unknown).then("set aside: " + pl.col("finding")).otherwise("reason"),
    ).select(rows.columns)
