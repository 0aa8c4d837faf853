"""All that the report knows of one series, and of the run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from epivane.alerting.verdicts import ALL_CLEAR
from epivane.checking.findings import HIGH
from epivane.core.arrays import Columns
from epivane.core.cases import Cases
from epivane.core.panel import Series
from epivane.pipeline.training import Exclusions
from epivane.reporting.invocation import Invocation
from epivane.summaries.backtest import BacktestSummary
from epivane.summaries.horizon import HorizonSummary
from epivane.summaries.wording import Wording

_DAYS_OF_NOTICE = 90  # for which a spike is still named at the top of the page
DESCRIBED = ("annual", "annual_change", "season", "seasonality", "month_plot", "hp", "decomposition")


@dataclass(frozen=True)
class Setting:
    asked: Invocation
    cases: Cases
    models: Sequence[str]  # the first makes the forecast
    exclusions: Exclusions
    end: int  # the latest period of any series
    failures: Mapping[str, str]  # by series' name

    @property
    def by(self) -> str:
        return " / ".join(self.cases.by)

    @property
    def recent(self) -> int:
        """How many of the last periods count as now."""
        return 2 + self.exclusions.incomplete


@dataclass(frozen=True, eq=False)
class Findings:
    setting: Setting
    series: Series  # as reported
    believed: Series
    doubts: pl.DataFrame  # what the checks found
    wording: Wording
    rows: pl.DataFrame  # the forecast
    csv: tuple[str, str]  # the same as `forecast` writes it: the header, and the rest
    population: float | None
    ahead: HorizonSummary
    backtest: BacktestSummary | None
    checks: pl.DataFrame  # for alerts
    level: Mapping[str, Any]  # the seasonal thresholds
    chances: pl.DataFrame | None  # of passing each threshold
    description: Mapping[str, Columns]
    fit: Mapping[str, Columns]

    @property
    def model(self) -> str:
        return self.setting.models[0]

    @cached_property
    def scores(self) -> dict[str, Any] | None:
        return self.backtest.of(self.model) if self.backtest else None

    @cached_property
    def recent_checks(self) -> list[dict[str, Any]]:
        return self.checks.tail(self.setting.recent).rows(named=True)

    @cached_property
    def alert(self) -> dict[str, Any] | None:
        """The latest recent one."""
        return next((check for check in reversed(self.recent_checks) if check["alert"]), None)

    @cached_property
    def undecided(self) -> dict[str, Any] | None:
        """The latest recent period whose nowcast may pass the threshold, though it is too early for an alert."""
        open_ = (check for check in reversed(self.recent_checks) if check["alert"] is None)
        return next((check for check in open_ if (check.get("chance") or 0) >= ALL_CLEAR), None)

    @cached_property
    def spike(self) -> dict[str, Any] | None:
        """The latest wild high value of the last months. Nothing tells a typo from a short outbreak."""
        since = self.setting.end - self.series.calendar.frequency.periods_in(_DAYS_OF_NOTICE)
        spikes = self.doubts.filter(pl.col("finding").is_in(HIGH), pl.col("period") > since)
        return spikes.row(-1, named=True) if spikes.height else None

    @cached_property
    def thresholds(self) -> list[dict[str, Any]]:
        """Each one's `name`, `threshold`, and chance `next` period and `ever`. Seasonal ones need a season."""
        if self.chances is None:
            return []
        seasonal = "seasonality" in self.description and self.description["seasonality"]["seasonal"][0]
        found: dict[tuple[str, float], dict[str, Any]] = {}
        for row in self.chances.iter_rows(named=True):
            if row["name"] == "given" or (seasonal and row["name"] != "end"):
                entry = found.setdefault((row["name"], row["threshold"]), {**row, "next": row["probability"]})
                entry["ever"] = row["cumulative"]
        return list(found.values())

    def summary(self) -> dict[str, Any]:
        """The figures that the page opens with. `total` is a mean for rates."""
        ahead, date = self.ahead, self.series.calendar.dates
        scores, verdicts = self.scores or {}, {check["alert"] for check in self.recent_checks}
        return {
            "first": date(ahead.first).item(),
            "last": date(ahead.last).item(),
            "total": ahead.total.middle,
            "total_low": ahead.total.low,
            "total_high": ahead.total.high,
            "last_year": ahead.earlier_total,
            "chance_of_rise": ahead.chance_above,
            "peak": date(ahead.peak.period).item(),
            "peak_chance": ahead.peak.chance,
            "alert": True if self.alert else None if verdicts == {None} or self.undecided else False,
            **{name: scores.get(name) for name in ("relative_wis", "cover95")},
        }
