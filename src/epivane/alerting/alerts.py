"""The table of alerts for a panel's last periods."""

from collections.abc import Callable

import numpy as np
import polars as pl

from epivane.alerting.auto import auto_limits
from epivane.alerting.verdicts import Limits, nowcast_verdicts, overlay, verdicts
from epivane.checking.check import Checked, check_panel
from epivane.checking.findings import HIGH, SET_ASIDE
from epivane.core.arrays import Ints
from epivane.core.errors import EpivaneError, require_between
from epivane.core.frequency import DAILY, MONTHLY, QUARTERLY, WEEKLY, YEARLY, ByFrequency
from epivane.core.panel import Panel
from epivane.core.run import Run
from epivane.pipeline.training import MAX_ROWS, TrainingSet

_USUAL_PERIODS = ByFrequency("An alert", {DAILY: 7, WEEKLY: 4, MONTHLY: 3, QUARTERLY: 2, YEARLY: 2})
MAX_PERIODS = 5_000

Method = Callable[[Panel, Ints, Run], Limits]  # from a history, and the periods to check


def alert_rows(training: TrainingSet, run: Run, last: int | None = None, method: Method = auto_limits) -> pl.DataFrame:
    """`position`, `period`, `value`, `expected`, `threshold`, `alert`, `reason` and `excess`.

    All series are checked on the same dates. Thresholds are learned from the checked history, and the file's own values
    are held against them.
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
    limits = _find_limits(training, periods, method, run)
    if training.nowcast:
        rows = nowcast_verdicts(checked.given, periods, limits, training.nowcast, end)
    else:
        given = checked.given
        if training.versions and len(running):
            given = overlay(given, running, training.versions.known(running, training.versions.release_days[-1]))
        rows = verdicts(given, periods, limits, training.complete_until)
    rows = _with_findings(rows, checked)
    return rows.filter(pl.col("alert").fill_null(False) | (pl.col("period") <= end))


def _find_limits(training: TrainingSet, periods: Ints, method: Method, run: Run) -> Limits:
    """Later values sway the checks, and so the history. Where they did, a period is judged again without them."""
    exclusions = training.exclusions

    def hide(panel: Panel) -> Panel:
        return panel.with_series(exclusions.hide(one, training.complete_until) for one in panel)

    limits, given = method(hide(training.checked.tamed), periods, run), training.checked.given
    for column in np.flatnonzero(periods < min(training.complete_until + 1, training.end)).tolist():
        period = int(periods[column])
        then = Checked.as_is(given) if exclusions.as_is else check_panel(given, exclusions.ignored, until=period)
        if len(rows := _find_differences(then, training.checked, period)):
            rows = np.arange(len(given)) if limits.joint else rows
            known = hide(given.with_series(then.tamed.series[row].until(period - 1) for row in rows))
            limits.put(rows, column, method(known, periods[[column]], run.quiet))
    return limits


def _find_differences(one: Checked, other: Checked, period: int) -> Ints:
    """The positions of the series whose values before this period were mended differently."""
    mended = pl.concat([checked.findings for checked in (one, other)]).filter(
        pl.col("period") < period, pl.col("learned") != pl.col("value")
    )
    return (
        mended.filter(mended.select("position", "period", "learned").is_unique())["position"].unique().sort().to_numpy()
    )


def _with_findings(rows: pl.DataFrame, checked: Checked) -> pl.DataFrame:
    """A value set aside is never cleared. One far above a year of others raises an alert without a threshold."""
    starts = np.array([one.start for one in checked.given])[rows["position"]]
    marked = rows.join(checked.findings.drop("value"), ["position", "period"], "left", maintain_order="left")
    has_a_year = pl.col("period") >= pl.lit(starts + checked.given.calendar.season)
    wild = pl.col("finding").is_in(HIGH) & pl.col("threshold").is_null() & has_a_year
    unknown = (pl.col("action") == SET_ASIDE) & ~pl.col("alert")
    return marked.with_columns(
        alert=pl.when(wild).then(True).when(unknown).then(None).otherwise("alert"),
        excess=pl.when(wild).then("value").otherwise("excess"),
        reason=pl.when(unknown).then("set aside: " + pl.col("finding")).otherwise("reason"),
    ).select(rows.columns)
