"""Gathers what the report says of each series. Whatever is quicker for all series at once is done so."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from epivane.alerting.alerts import alert_rows
from epivane.alerting.exceedance import chances_of_passing, level_rows
from epivane.core.arrays import Columns, Floats
from epivane.core.frequency import DAILY, MONTHLY, QUARTERLY, WEEKLY, YEARLY, ByFrequency
from epivane.core.run import Run
from epivane.diagnostics.residuals import fit_tables
from epivane.diagnostics.trend import Trends
from epivane.pipeline.forecasting import FittedModel
from epivane.pipeline.paths import Sampler
from epivane.reporting.findings import Findings, Record, Setting
from epivane.reporting.previous import Previous, split_by_position
from epivane.summaries.backtest import BacktestSummary, summarise_by_series, summarise_overall
from epivane.summaries.horizon import HorizonSummary
from epivane.summaries.wording import Wording
from epivane.writing.files import disarm
from epivane.writing.frames import forecast_table

# Above this many series, residuals are not checked, and there are fewer paths and origins. These take most of the time.
MANY_SERIES = 100
_PATHS = {False: 4_000, True: 1_000}  # by whether there are many series; chances are given to the nearest 5%
_DIGITS_DOWNLOADED = 6
_ROW_END = "\n\0"  # a name may hold a line break
_PERIODS_CHECKED = ByFrequency("A report", {DAILY: 56, WEEKLY: 26, MONTHLY: 12, QUARTERLY: 8, YEARLY: 6})
_TREND = ("status", "period", "growth", "low", "high", "doubling_time")
_INTENSITIES = ("onset", "medium", "high", "very_high")


@dataclass(frozen=True, eq=False)
class Evidence:
    setting: Setting
    findings: Sequence[Findings]  # of the series that have a forecast
    backtest: BacktestSummary | None  # of all of them together
    csv_header: str
    paths: int  # how many were drawn for each series

    @property
    def several(self) -> bool:
        return len(self.findings) + len(self.setting.failures) > 1


def gather_evidence(
    setting: Setting,
    fitted: FittedModel,
    sampler: Sampler,
    scores: pl.DataFrame | None,
    thresholds: Sequence[float],
    previous: Previous | None,
    run: Run,
) -> Evidence:
    """`scores` are those of the backtest, if there was one."""
    made, training, cases = sampler.forecast, setting.training, setting.cases
    many, findings = len(made.positions) > MANY_SERIES, []
    rows = split_by_position(made.rows().with_row_index())
    table = disarm(forecast_table(made, cases).with_columns(pl.col(pl.Float64).round_sig_figs(_DIGITS_DOWNLOADED)))
    lines = table.write_csv(include_header=False, line_terminator=_ROW_END).split(_ROW_END)
    doubts, no_doubts = split_by_position(training.checked.findings), training.checked.findings.clear()
    checks, levels, trends = _check(setting, previous, run), level_rows(training, run).to_dicts(), Trends.of(training)
    trend = {name: getattr(trends, name) for name in _TREND}
    fits = dict(_own_tables(fitted, run) if many else fit_tables(fitted, run))
    backtests = {} if scores is None else summarise_by_series(scores)
    with run.progress("Summing up", len(rows)) as advance:
        for position, own in rows.items():
            series, first, last = training.panel.series[position], own["index"][0], own["index"][-1]
            wording = Wording.of(series, cases.value_name, means=bool(training.panel.parts))
            paths = sampler.draw_alone(position, _PATHS[many])
            paths = np.rint(paths) if wording.whole else paths
            change = previous.compare(position, own, wording, checks[position], setting.recent) if previous else None
            has_rates = "population" in cases.frame.columns and series.measure.counts_people
            found = Findings(
                setting=setting,
                position=position,
                wording=wording,
                doubts=doubts.get(position, no_doubts),
                rows=own.with_columns(previous=change.curve) if change and change.shared else own,
                csv="\n".join(lines[first : last + 1]) + "\n",
                population=table["population"][last] if has_rates else None,
                ahead=HorizonSummary.of(sampler, position, wording, paths),
                trend={name: column[position] for name, column in trend.items()},
                backtest=backtests.get(position),
                checks=checks[position],
                level=levels[position],
                chances=_find_chances(paths, levels[position], thresholds),
                fit=fits[position],
                change=change,
            )
            findings.append(found)
            advance(1)
    overall = None if scores is None else summarise_overall(scores)
    return Evidence(setting, findings, overall, table.clear().write_csv(), _PATHS[many])


def _own_tables(model: FittedModel, run: Run) -> Iterable[tuple[int, Mapping[str, Columns]]]:
    return zip(model.training.positions.tolist(), model.fitted.tables(run) if model.fitted else (), strict=True)


def _check(setting: Setting, previous: Previous | None, run: Run) -> dict[int, list[Record]]:
    """Each series' checks for alerts, far enough back to tell which alerts the previous report had."""
    training, checks = setting.training, defaultdict[int, list[Record]](list)
    last = _PERIODS_CHECKED[training.panel.calendar.frequency] + training.exclusions.incomplete
    if previous:
        last = max(last, training.end - previous.origin + setting.recent)
    for check in alert_rows(training, run, last).iter_rows(named=True):
        checks[check["position"]].append(check)
    return checks


def _find_chances(paths: Floats, level: Record, given: Sequence[float]) -> list[dict[str, Any]]:
    named = [*((name, level[name]) for name in _INTENSITIES if level[name] is not None), *(("given", x) for x in given)]
    chances = chances_of_passing(paths, np.array([height for _, height in named]))
    return [
        {"name": name, "threshold": height, "next": own[0, 0], "ever": own[-1, 1]}
        for (name, height), own in zip(named, chances, strict=True)
    ]
