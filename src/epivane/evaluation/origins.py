"""Past origins, and what was known at each."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from typing import cast

import numpy as np
import polars as pl

from epivane.core.calendar import Calendar
from epivane.core.cases import Cases
from epivane.core.errors import require_between
from epivane.core.frequency import DAILY, MONTHLY, QUARTERLY, WEEKLY, YEARLY, ByFrequency
from epivane.core.panel import Panel
from epivane.pipeline.training import Exclusions, TrainingSet

MAX_ORIGINS = 1000
# How many origins, and how far apart. Steps of five months meet a different month each time; thirteen steps of four
# weeks go round the year, and steps of eight days go round the week.
USUAL_ORIGINS = ByFrequency(
    "A backtest", {DAILY: (13, 8), WEEKLY: (13, 4), MONTHLY: (8, 5), QUARTERLY: (8, 3), YEARLY: (8, 1)}
)


@dataclass(frozen=True)
class Window:
    origin: int
    prepare: Callable[[Exclusions], TrainingSet]  # made when needed, since all windows together can be large

    @classmethod
    def cut(cls, panel: Panel, origin: int) -> "Window":
        return cls(origin, partial(_prepare_until, panel, origin))


def _prepare_until(panel: Panel, origin: int, exclusions: Exclusions) -> TrainingSet:
    known = panel.until(origin)
    if not exclusions.covariates_known:
        known = known.with_series(one.with_covariates_until(origin) for one in known)
    return TrainingSet.of(known, exclusions)


def _prepare_on(cases: Cases, day: date, exclusions: Exclusions) -> TrainingSet:
    return TrainingSet.prepare(cases.known_on(day, exclusions.covariates_known), exclusions)


def rolling_windows(panel: Panel, horizon: int, origins: int | None = None, step: int | None = None) -> list[Window]:
    """Origins `step` apart, the latest `horizon` before a series' end. Series that share an origin go together."""
    usual_origins, usual_step = USUAL_ORIGINS[panel.calendar.frequency]
    # Left to choose, keep half of a typical series, and enough for the seasonal naive, for the first origin.
    length = int(np.median([len(one) for one in panel if len(one)] or [0]))
    room = max(length - horizon - max(length // 2, panel.calendar.cycle + 2), 0)
    if step is None:
        step = int(np.clip(room // max((origins or usual_origins) - 1, 1), 1, usual_step))
    require_between("`--step`", step, 1, MAX_ORIGINS)
    if origins is None:
        origins = min(usual_origins, room // step + 1)
    require_between("`--origins`", origins, 1, MAX_ORIGINS)

    members = defaultdict(list)
    for series in panel:
        for origin in range(series.last - horizon, series.start - 1, -step)[:origins]:
            members[origin].append(series)
    return [Window.cut(panel.with_series(members[origin]), origin) for origin in sorted(members)]


def past_windows(
    cases: Cases, latest: TrainingSet, horizon: int, origins: int | None = None, step: int | None = None, reach: int = 1
) -> list[Window]:
    """Where there are versions or report dates, each window shows the data as it was known then.

    A version is an origin if at least `reach` periods after it have a final value.
    """
    if cases.today is None:
        return rolling_windows(latest.panel, horizon, origins, step)
    if not cases.continuous:
        for option, given in (("`--origins`", origins), ("`--step`", step)):
            require_between(option, 1 if given is None else given, 1, MAX_ORIGINS)
        scorable = [release for release in _last_releases(cases).items() if release[0] + reach <= latest.complete_until]
        days = dict(scorable[:: -(step or 1)][:origins])
    else:
        windows = rolling_windows(latest.panel.until(latest.complete_until), horizon, origins, step)
        days = {one.origin: _same_day_after(one.origin, cases.today, cases.calendar) for one in windows}
    return [Window(origin, partial(_prepare_on, cases, day)) for origin, day in sorted(days.items())]


def _same_day_after(origin: int, today: date, calendar: Calendar) -> date:
    """As far past the origin's end as today is past the last period's, so that as much of it has been reported."""
    end, following, latest = calendar.last_days([origin, origin + 1, calendar.last_ended(today)]).tolist()
    return min(end + (today - latest), following - timedelta(1))


def _last_releases(cases: Cases) -> dict[int, date]:
    """For each period that was once the latest, the last version in which it was."""
    releases = (
        cast(pl.DataFrame, cases.versions).drop_nulls("value").group_by("as_of").agg(pl.max("date")).sort("as_of")
    )
    reached = cases.calendar.periods(releases["date"].cum_max().to_numpy()).tolist()
    return {
        min(period, cases.calendar.last_ended(day)): day for period, day in zip(reached, releases["as_of"], strict=True)
    }
