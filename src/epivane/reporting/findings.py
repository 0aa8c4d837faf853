"""All that the report knows of one series, and of the run."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from epivane.alerting.verdicts import MAY_PASS
from epivane.checking.findings import HIGH
from epivane.core.arrays import Columns, Floats
from epivane.core.cases import Cases
from epivane.core.frequency import DAILY, MONTHLY, QUARTERLY, WEEKLY, YEARLY, ByFrequency
from epivane.core.panel import PER, Series
from epivane.diagnostics.description import describe_series
from epivane.pipeline.training import TrainingSet
from epivane.reporting.invocation import Invocation
from epivane.reporting.previous import Change
from epivane.summaries.backtest import BacktestSummary
from epivane.summaries.horizon import HorizonSummary, Shape
from epivane.summaries.wording import Wording

Record = Mapping[str, Any]

LIKELY = 0.8  # the chance from which a forecast is called above last year
_RECENT = ByFrequency("A report", {DAILY: 7, WEEKLY: 2, MONTHLY: 2, QUARTERLY: 1, YEARLY: 1})
_CLEAR_RISE = 1.1
_DAYS_OF_NOTICE = 90  # for which a spike is still named at the top of the page
_DESCRIBED = ("annual", "annual_change", "weekdays", "season", "seasonality", "month_plot", "hp", "decomposition")


class Status(StrEnum):
    """In order of urgency. A series can have several."""

    NEW = "new alert"
    ALERT = "alert"
    ENDED = "alert ended"
    GROWING = "growing"
    FALLING = "falling"
    ABOVE = "above last year"
    STOPPED = "not reporting"


@dataclass(frozen=True, eq=False)
class Setting:
    asked: Invocation
    cases: Cases
    training: TrainingSet
    models: Sequence[str]  # the first makes the forecast
    horizon: int
    failures: Mapping[str, str]  # by series' name
    compared: bool  # with a previous forecast
    apart: Collection[int]  # the positions of totals whose parts do not add up to them
    notes: Sequence[str]  # the model's own

    @property
    def by(self) -> str:
        return " / ".join(self.cases.by)

    @cached_property
    def end(self) -> int:
        return self.training.panel.usual_end

    @property
    def recent(self) -> int:
        """How many of the last periods count as now."""
        return _RECENT[self.cases.calendar.frequency] + self.training.exclusions.incomplete

    @property
    def years_back(self) -> int:
        return math.ceil(self.horizon / self.cases.calendar.season)

    @property
    def earlier(self) -> str:
        """What the span that forecasts are compared with is called."""
        return "last year" if self.years_back == 1 else f"{self.years_back} years before"

    def name_status(self, status: Status) -> str:
        return status.replace("last year", self.earlier)


@dataclass(frozen=True, eq=False)
class Findings:
    setting: Setting
    position: int
    wording: Wording
    doubts: pl.DataFrame  # what the checks found
    rows: pl.DataFrame  # the forecast
    csv: str  # the same as `forecast` writes it, without the header
    population: float | None  # only of a series that counts people
    ahead: HorizonSummary
    trend: Record  # `status`, `period`, `growth`, `low`, `high` and `doubling_time`
    backtest: BacktestSummary | None
    checks: Sequence[Record]  # for alerts
    level: Record  # the seasonal thresholds
    chances: Sequence[Record]  # each threshold's `name`, `threshold`, and chance `next` period and `ever`
    fit: Mapping[str, Columns]
    change: Change | None  # since the previous forecast

    @property
    def series(self) -> Series:
        """As reported."""
        return self.setting.training.panel.series[self.position]

    @property
    def believed(self) -> Series:
        return self.setting.training.checked.believed.series[self.position]

    @property
    def model(self) -> str:
        return self.setting.models[0]

    @property
    def expected(self) -> float:
        """The total over the horizon, or the mean of a rate."""
        return self.ahead.centre(self.wording)

    @cached_property
    def curve(self) -> Floats:
        """The forecast as shown, from horizon 1."""
        return self.rows[self.wording.centre].to_numpy()[-self.ahead.horizon :]

    @cached_property
    def shape(self) -> Shape:
        """A forecast that falls from its first period still peaks there, if that lies well above the latest figures."""
        top, latest = self.ahead.peak, np.nanmax(self.believed.values[-self.series.calendar.frequency.weekdays :])
        complete = self.rows.height == self.ahead.horizon
        before = latest if complete else self.rows["q0.5"].to_numpy()[: -self.ahead.horizon].max()
        leaps = top.height.middle > _CLEAR_RISE * before and self.direction is Status.GROWING
        return "peak" if top.shape == "falling" and leaps else top.shape

    @property
    def direction(self) -> Status | None:
        """Of the trend, if it is at least likely."""
        return next((one for one in (Status.GROWING, Status.FALLING) if self.trend["status"].endswith(one)), None)

    @property
    def turns(self) -> bool:
        """Whether the forecast goes against the trend: as a whole, or clearly so from its first period on."""
        week, sign = self.series.calendar.frequency.weekdays, 1 if self.direction is Status.GROWING else -1
        start = self.curve[week : 2 * week].sum() - self.curve[:week].sum() if len(self.curve) >= 2 * week else 0
        sets_out = -sign * start > (_CLEAR_RISE - 1) * self.curve[:week].sum() and self.ahead.peak.shape != "flat"
        return self.direction is not None and (sets_out or self.shape == ("falling" if sign > 0 else "rising"))

    def rate(self, value: float) -> float:
        return PER * value / self.population if self.population else math.nan

    @cached_property
    def description(self) -> Mapping[str, Columns]:
        history, outcomes = self.setting.training.for_description(self.position)
        return describe_series(history, _DESCRIBED, outcomes=outcomes)

    @cached_property
    def scores(self) -> Record | None:
        return self.backtest.of(self.model) if self.backtest else None

    @property
    def last_report(self) -> int:
        return min(self.series.last, self.setting.training.silent.get(self.position, self.series.last + 1) - 1)

    @property
    def stopped(self) -> bool:
        return self.last_report <= self.setting.end - self.setting.recent or self.trend["status"] == Status.STOPPED

    @cached_property
    def recent_checks(self) -> list[Record]:
        return [check for check in self.checks if check["period"] > self.setting.end - self.setting.recent]

    @property
    def checked(self) -> bool:
        return any(check["alert"] is not None for check in self.recent_checks)

    @cached_property
    def alert(self) -> Record | None:
        """The latest recent one."""
        return next((check for check in reversed(self.recent_checks) if check["alert"]), None)

    @property
    def excess(self) -> float:
        """Of that alert, over what was expected."""
        return self.alert["excess"] if self.alert else 0.0

    @cached_property
    def undecided(self) -> Record | None:
        """The latest recent period that may yet pass the threshold, though it is too early for an alert."""
        return next((check for check in reversed(self.recent_checks) if check["reason"] == MAY_PASS), None)

    @cached_property
    def spike(self) -> Record | None:
        """The latest wild high value of the last months. Nothing tells a typo from a short outbreak."""
        since = self.setting.end - self.series.calendar.frequency.periods_in(_DAYS_OF_NOTICE)
        doubts = reversed(self.doubts.rows(named=True))
        return next((one for one in doubts if one["finding"] in HIGH and one["period"] > since), None)

    @cached_property
    def thresholds(self) -> list[Record]:
        """Seasonal ones need a season, and a series that has stopped has no next period."""
        seasonal = "seasonality" in self.description and self.description["seasonality"]["seasonal"][0]
        return [one for one in self.chances if (seasonal or one["name"] == "given") and not self.stopped]

    @cached_property
    def statuses(self) -> list[Status]:
        if self.stopped:
            return [Status.STOPPED]
        had_alert = self.change.had_alert if self.change else False
        holds = {
            Status.NEW: self.alert and self.setting.compared and not had_alert,
            Status.ALERT: self.alert,
            Status.ENDED: had_alert and self.checked and not (self.alert or self.undecided),
            Status.GROWING: self.direction is Status.GROWING,
            Status.FALLING: self.direction is Status.FALLING,
            Status.ABOVE: self.ahead.chance_above >= LIKELY and self.expected > self.ahead.earlier_total,
        }
        return [status for status, true in holds.items() if true]

    @cached_property
    def labels(self) -> dict[Status, str]:
        """The statuses as a reader sees them: a new alert is not also called an alert."""
        labels = {status: self.setting.name_status(status) for status in self.statuses}
        labels |= {status: self.trend["status"] for status in labels if status is self.direction}
        if Status.NEW in labels:
            del labels[Status.ALERT]
        elif Status.ALERT in labels and self.setting.compared:
            labels[Status.ALERT] = "continuing alert"
        return labels

    def summary(self) -> dict[str, Any]:
        """The figures that the page opens with. `total` is a mean for rates."""
        ahead, date, scores = self.ahead, self.series.calendar.date_of, self.scores or {}
        return {
            "position": self.position,
            "first": date(ahead.first),
            "last": date(ahead.last),
            "total": self.expected,
            "total_low": ahead.total.low,
            "total_high": ahead.total.high,
            "last_year": ahead.earlier_total,
            "chance_of_rise": ahead.chance_above,
            "peak": date(ahead.peak.period),
            "peak_chance": ahead.peak.chance,
            "alert": True if self.alert else None if not self.checked or self.undecided else False,
            **{name: scores.get(name) for name in ("relative_wis", "cover95")},
            "status": ", ".join(self.labels.values()),
            "growth": math.nan if self.stopped else self.trend["growth"],
        }
