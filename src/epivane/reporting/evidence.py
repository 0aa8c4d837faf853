"""Gathers what the report says of each series."""

import io
from collections.abc import Sequence

import polars as pl

from epivane.alerting.alerts import alert_rows
from epivane.alerting.exceedance import chance_rows, level_rows
from epivane.core.frequency import MONTHLY, WEEKLY, ByFrequency
from epivane.core.run import Run
from epivane.diagnostics.description import describe_series
from epivane.diagnostics.residuals import fit_tables
from epivane.pipeline.forecasting import FittedModel
from epivane.pipeline.paths import Sampler
from epivane.reporting.findings import DESCRIBED, Findings, Setting
from epivane.summaries.backtest import BacktestSummary
from epivane.summaries.horizon import HorizonSummary
from epivane.summaries.wording import Wording
from epivane.writing.files import write_csv
from epivane.writing.frames import forecast_table

_DIGITS_DOWNLOADED = 6
_PERIODS_CHECKED = ByFrequency("A report", {MONTHLY: 12, WEEKLY: 26})


class Evidence:
    """The work that is quicker for all series at once is done here; the rest waits until a series is asked for."""

    def __init__(
        self, setting: Setting, fitted: FittedModel, sampler: Sampler, thresholds: Sequence[float], run: Run
    ) -> None:
        self._setting, self._sampler = setting, sampler
        made, self._panel = sampler.forecast, fitted.training.panel
        self._rows = _by_position(made.rows().with_row_index())
        self._table = forecast_table(made, setting.cases).with_columns(
            pl.col(pl.Float64).round_sig_figs(_DIGITS_DOWNLOADED)
        )
        self._header = _csv(self._table.clear())
        checked = _PERIODS_CHECKED[self._panel.calendar.frequency] + setting.exclusions.incomplete
        self._checks = _by_position(alert_rows(made.training, run, checked))
        self._levels = level_rows(made.training, run)
        self._chances = _by_position(chance_rows(sampler, self._levels, thresholds, run))
        self._fits = dict(fit_tables(fitted, run))

    @property
    def positions(self) -> list[int]:
        """Of the series that have a forecast."""
        return list(self._rows)

    def findings(self, position: int, backtest: BacktestSummary | None) -> Findings:
        setting, series, rows = self._setting, self._panel.series[position], self._rows[position]
        wording, table = Wording.of(series, setting.cases.value_name), self._table.slice(rows["index"][0], rows.height)
        training = self._sampler.forecast.training
        history, outcomes = training.for_description(position)
        return Findings(
            setting=setting,
            series=series,
            believed=training.checked.believed.series[position],
            doubts=training.checked.of_series(position),
            wording=wording,
            rows=rows,
            csv=(self._header, _csv(table).removeprefix(self._header)),
            population=table["population"][-1] if "population" in setting.cases.frame.columns else None,
            ahead=HorizonSummary.of(self._sampler, position, wording),
            backtest=backtest,
            checks=self._checks[position],
            level=self._levels.row(position, named=True),
            chances=self._chances.get(position),
            description=describe_series(history, DESCRIBED, outcomes=outcomes),
            fit=self._fits[position],
        )


def _by_position(rows: pl.DataFrame) -> dict[int, pl.DataFrame]:
    return {key[0]: part for key, part in rows.partition_by("position", as_dict=True).items()}


def _csv(table: pl.DataFrame) -> str:
    write_csv(table, written := io.BytesIO())
    return written.getvalue().decode()
