"""The one path from a panel and a model to the forecast that users see, for forecasts and backtests alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from epivane.core.arrays import Ints
from epivane.core.forecast import Forecast, Prediction
from epivane.core.model import Fitted, Model
from epivane.core.panel import Panel
from epivane.core.quantiles import COLUMNS
from epivane.core.run import Run
from epivane.pipeline.elimination import cap_eliminated
from epivane.pipeline.late import apply_floors, apply_nowcast
from epivane.pipeline.totals import Sum, find_lag, find_sums, reconcile
from epivane.pipeline.training import Exclusions, TrainingSet


@dataclass(frozen=True, eq=False)
class FittedModel:
    training: TrainingSet
    fitted: Fitted | None  # None if no series had a value

    @classmethod
    def of(cls, training: TrainingSet, model: Model, horizon: int, run: Run) -> "FittedModel":
        steps = training.steps(horizon) + find_lag(training.panel)
        return cls(training, model.fit(training.history, steps, run) if len(training.history) else None)

    def forecast(self, horizon: int, run: Run) -> "PanelForecast":
        training, steps = self.training, self.training.steps(horizon) + find_lag(self.training.panel)
        forecast = (self.fitted.forecast(steps, run) if self.fitted else Forecast.stack([], steps)).finished()
        forecast = cap_eliminated(forecast, training.history)
        if self.fitted and training.nowcast:
            forecast = apply_nowcast(forecast, training, training.nowcast).finished()
        elif self.fitted and training.exclusions.incomplete:
            forecast = apply_floors(forecast, training).finished()
        ceilings = np.array([series.ceiling for series in training.history])
        forecast, leads = forecast.capped(ceilings), training.leads + forecast.mean.shape[1] - steps
        sums = find_sums(training, training.failures(forecast.failures))
        return PanelForecast(training, reconcile(forecast, training, leads, sums), horizon, leads, sums)


@dataclass(frozen=True, eq=False)
class PanelForecast:
    """Horizon 1 follows a series' last value. Incomplete periods are horizons 0, -1 and so on."""

    training: TrainingSet
    forecast: Forecast
    horizon: int
    leads: Ints  # how many of each series' steps come before horizon 1
    sums: Mapping[int, Sum]  # by position, the totals that add up

    @property
    def failures(self) -> dict[int, str]:
        return self.training.failures(self.forecast.failures)

    @cached_property
    def positions(self) -> list[int]:
        """Of the series that have a forecast."""
        return np.delete(self.training.positions, list(self.forecast.failures)).tolist()

    @cached_property
    def lag(self) -> int:
        return find_lag(self.training.panel)

    def ahead(self, position: int, incomplete: bool = False, beyond: bool = False) -> Prediction:
        """Horizons 1 and on of the series at this position, after its `incomplete` periods if those are asked for.

        A part can go `beyond` its horizon, to reach that of its total.
        """
        training = self.training
        index = int(np.searchsorted(training.positions, position))
        late = max(training.panel.series[position].last - training.complete_until, 0) if incomplete else 0
        steps = slice(self.leads[index] - late, self.leads[index] + self.horizon + beyond * self.lag)
        return Prediction(self.forecast.quantiles[index, steps], self.forecast.mean[index, steps], self.labels[index])

    @cached_property
    def labels(self) -> pl.Series:
        return pl.Series(self.forecast.labels, dtype=pl.String)

    def rows(self) -> pl.DataFrame:
        """`position` in the panel, `period`, `horizon`, `model`, `mean` and the quantiles."""
        training, forecast = self.training, self.forecast
        steps = np.arange(1, forecast.mean.shape[1] + 1)
        horizons = steps - self.leads[:, None]
        periods = training.panel.lasts[training.positions, None] + horizons
        wanted = (horizons <= self.horizon) & ((horizons >= 1) | (periods > training.complete_until))
        wanted[list(forecast.failures)] = False
        index = np.nonzero(wanted)[0]
        return pl.DataFrame(
            {
                "position": training.positions[index],
                "period": periods[wanted],
                "horizon": horizons[wanted],
                "model": self.labels.gather(index),
                "mean": forecast.mean[wanted],
                **{name: forecast.quantiles[..., level][wanted] for level, name in enumerate(COLUMNS)},
            }
        )


def forecast_panel(model: Model, panel: Panel, horizon: int, exclusions: Exclusions, run: Run) -> PanelForecast:
    return FittedModel.of(TrainingSet.of(panel, exclusions), model, horizon, run).forecast(horizon, run)
