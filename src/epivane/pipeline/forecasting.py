"""The one path from a panel and a model to the forecast that users see, for forecasts and backtests alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from epivane.checking.check import Checked, check_panel
from epivane.core.arrays import Ints
from epivane.core.calendar import Calendar
from epivane.core.errors import EpivaneError, require_between
from epivane.core.forecast import Forecast, Prediction
from epivane.core.model import Fitted, Model
from epivane.core.panel import Panel, Series
from epivane.core.quantiles import COLUMNS
from epivane.core.run import Run

MAX_YEARS_AHEAD = 10
MAX_ROWS = 20_000_000


@dataclass(frozen=True)
class Exclusions:
    """What no model may learn from."""

    ignored: tuple[tuple[int, int], ...] = ()  # first and last period of each span
    incomplete: int = 0  # this many of the panel's last periods
    as_is: bool = False  # whether every value is believed

    def hide(self, series: Series, complete_until: int) -> Series:
        for first, last in self.ignored:
            series = series.without(first, last)
        return series.until(complete_until) if self.incomplete else series


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """A panel that has been checked, and the part of it that models are shown."""

    checked: Checked
    exclusions: Exclusions
    history: Panel
    positions: Ints  # of the history's series in the panel
    complete_until: int
    left_out: Mapping[int, str]  # why, by position in the panel

    @classmethod
    def of(cls, panel: Panel, exclusions: Exclusions) -> "TrainingSet":
        as_is, ignored, incomplete = exclusions.as_is, exclusions.ignored, exclusions.incomplete
        checked = Checked.as_is(panel) if as_is else check_panel(panel, ignored, incomplete)
        complete_until = max((one.last for one in checked.reported if len(one)), default=0) - incomplete
        shown, left_out = {}, {}
        for position, (whole, tamed) in enumerate(zip(checked.reported, checked.tamed, strict=True)):
            series = exclusions.hide(tamed, complete_until)
            if not len(series):
                left_out[position] = "it has no values" + (
                    " outside `--ignore` and `--incomplete`." if len(whole) else "."
                )
            elif whole.last - series.last > longest_horizon(panel.calendar):
                left_out[position] = f"`--ignore` and `--incomplete` hide over {MAX_YEARS_AHEAD} years at its end."
            else:
                shown[position] = series
        positions = np.array(list(shown), dtype=np.int64)
        return cls(checked, exclusions, panel.with_series(shown.values()), positions, complete_until, left_out)

    @property
    def panel(self) -> Panel:
        """As reported. Horizon 1 follows each of these series' last period."""
        return self.checked.reported

    def outcomes(self, position: int) -> Series:
        """A series' history with its kept spikes at their full height: what really happened."""
        return self.exclusions.hide(self.checked.believed.series[position], self.complete_until)

    def for_description(self, position: int) -> tuple[Series, Series]:
        """A series' history and its outcomes, bridged so that one typo does not cost a trend a whole year."""
        history = self.exclusions.hide(self.checked.tamed.series[position], self.complete_until)
        return self.checked.bridge(position, history), self.checked.bridge(position, self.outcomes(position))

    @cached_property
    def leads(self) -> Ints:
        """How many periods at each series' end are hidden, and so have to be forecast before horizon 1."""
        return self.panel.lasts[self.positions] - self.history.lasts

    def fit(self, model: Model, horizon: int, run: Run) -> "FittedModel":
        return FittedModel(self, model.fit(self.history, self.steps(horizon), run) if len(self.history) else None)

    def steps(self, horizon: int) -> int:
        check_horizon(horizon, self.panel)
        return horizon + int(self.leads.max(initial=0))

    def failures(self, in_history: Mapping[int, str]) -> dict[int, str]:
        """Causes by position in the panel."""
        return {**self.left_out, **{int(self.positions[index]): cause for index, cause in in_history.items()}}


@dataclass(frozen=True, eq=False)
class FittedModel:
    training: TrainingSet
    fitted: Fitted | None  # None if no series had a value

    def forecast(self, horizon: int, run: Run) -> "PanelForecast":
        steps = self.training.steps(horizon)
        forecast = self.fitted.forecast(steps, run) if self.fitted else Forecast.stack([], steps)
        ceilings = np.array([series.ceiling for series in self.training.history])
        return PanelForecast(self.training, forecast.finished().capped(ceilings), horizon)


@dataclass(frozen=True, eq=False)
class PanelForecast:
    """Horizon 1 follows a series' last value. Incomplete periods are forecast too, as horizons 0, -1 and so on."""

    training: TrainingSet
    forecast: Forecast  # from the end of the training history
    horizon: int

    @property
    def failures(self) -> dict[int, str]:
        return self.training.failures(self.forecast.failures)

    @cached_property
    def positions(self) -> list[int]:
        """Of the series that have a forecast."""
        return np.delete(self.training.positions, list(self.forecast.failures)).tolist()

    def ahead(self, position: int, incomplete: bool = False) -> Prediction:
        """Horizons 1 and on of the series at this position, after its `incomplete` periods if those are asked for."""
        training = self.training
        index = int(np.searchsorted(training.positions, position))
        late = max(training.panel.series[position].last - training.complete_until, 0) if incomplete else 0
        steps = slice(training.leads[index] - late, training.leads[index] + self.horizon)
        return Prediction(self.forecast.quantiles[index, steps], self.forecast.mean[index, steps], self.labels[index])

    @cached_property
    def labels(self) -> pl.Series:
        return pl.Series(self.forecast.labels, dtype=pl.String)

    def rows(self) -> pl.DataFrame:
        """`position` in the panel, `period`, `horizon`, `model`, `mean` and the quantiles."""
        training, forecast = self.training, self.forecast
        steps = np.arange(1, forecast.mean.shape[1] + 1)
        periods, horizons = training.history.lasts[:, None] + steps, steps - training.leads[:, None]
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
    return TrainingSet.of(panel, exclusions).fit(model, horizon, run).forecast(horizon, run)


def longest_horizon(calendar: Calendar) -> int:
    return MAX_YEARS_AHEAD * calendar.season


def check_horizon(horizon: int, panel: Panel) -> None:
    require_between(f"`--horizon` ({panel.calendar.unit}s)", horizon, 1, longest_horizon(panel.calendar))
    if horizon * len(panel) > MAX_ROWS:
        raise EpivaneError(
            f"{len(panel):,} series by {horizon} horizons is past the limit of {MAX_ROWS:,} forecasts. "
            "Shorten `--horizon` or split the file."
        )
