"""Nowcasts from past days, scored beside the count as it stood."""

from datetime import date
from functools import partial

import numpy as np
import polars as pl

from epivane.core.errors import EpivaneError, require_between
from epivane.core.nowcast import Nowcast
from epivane.core.panel import Panel
from epivane.core.quantiles import COLUMNS
from epivane.core.run import Run
from epivane.evaluation.origins import MAX_ORIGINS
from epivane.evaluation.rolling import UNCORRECTED
from epivane.evaluation.scores import with_scores
from epivane.nowcasting.nowcast import nowcast_panel
from epivane.nowcasting.versions import Versions

NOWCAST = "nowcast"
_USUAL_ORIGINS = 20
_DAYS_COVERED = 365  # by the usual origins, so that they meet every season


def choose_days(versions: Versions, latest: Nowcast, today: date, origins: int | None, step: int | None) -> list[date]:
    """Past report days, at most one a period, whose nowcasts can all be held against a final value."""
    calendar, origins = versions.calendar, _USUAL_ORIGINS if origins is None else origins
    require_between("`--origins`", origins, 1, MAX_ORIGINS)
    reports = versions.release_days[1:].astype("datetime64[D]")  # the first alone shows no delay
    reports = reports[reports <= np.datetime64(today) - np.timedelta64(latest.max_delay, "D")].tolist()
    days = list({calendar.last_ended(day): day for day in reports}.values())
    if not days:
        raise EpivaneError(
            f"No past nowcast can be scored yet: a value is final after {latest.max_delay} days, and the reports "
            "span less. Add earlier versions, or lower `--max-delay`."
        )
    if step is None:
        step = -(-min(len(days), calendar.frequency.periods_in(_DAYS_COVERED)) // origins)
    require_between("`--step`", step, 1, MAX_ORIGINS)
    return days[::-step][:origins][::-1]


def backtest_nowcasts(
    versions: Versions, panel: Panel, days: list[date], max_delay: int, window: int, run: Run
) -> pl.DataFrame:
    rows = run.map(partial(_nowcast_with_outcomes, versions, panel, max_delay, window), days, "Backtesting")
    return score_beside_uncorrected(pl.concat(rows))


def score_beside_uncorrected(rows: pl.DataFrame) -> pl.DataFrame:
    """From nowcasts' rows with their `reported` and final `value`. Those with no final value are left out."""
    rows = rows.filter(pl.col("value").is_not_nan()).with_columns(mase_scale=pl.lit(None, pl.Float64))
    as_reported = rows.with_columns(model=pl.lit(UNCORRECTED), **dict.fromkeys(("mean", *COLUMNS), "reported"))
    both = pl.concat([rows, as_reported]).sort("position", maintain_order=True)
    return with_scores(both.drop("reported", "complete", strict=False))


def _nowcast_with_outcomes(versions: Versions, panel: Panel, max_delay: int, window: int, day: date) -> pl.DataFrame:
    made, calendar = nowcast_panel(versions, panel, day, max_delay, window), versions.calendar
    summed = made.periods[:, None] - np.arange(window)
    finals = versions.known(summed, calendar.last_days(made.periods).view(np.int64)[:, None] + max_delay)
    finals = np.nan_to_num(finals) if versions.omits_zeros(int(versions.release_days[-1])) else finals
    finals = finals.sum(axis=-1) / np.array([[1 if series.measure.additive else window] for series in panel])
    rows, origin = made.to_frame(), calendar.last_ended(day)
    values = finals[rows["position"], rows["period"] - made.periods[0]]
    rows = rows.with_columns(
        model=pl.lit(NOWCAST), origin=pl.lit(origin, pl.Int64), horizon=pl.col("period") - origin, value=values
    )
    return rows.filter(pl.col("horizon") <= 0)
