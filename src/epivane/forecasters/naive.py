"""The baselines, as R's `naive` and `snaive`: the last value, and that of a year before, or for days of a week."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from epivane.core.arrays import Columns, Floats, Ints, interpolate_gaps
from epivane.core.forecast import Prediction
from epivane.core.model import Capabilities, InSample
from epivane.core.panel import Series
from epivane.forecasters.per_series import PerSeries, require_observations
from epivane.forecasters.transform import TransformName


@dataclass(frozen=True)
class Naive(PerSeries):
    capabilities = Capabilities(transform=True)
    transform: TransformName = field(default="none", kw_only=True)

    def estimate(self, series: Series, horizon: int, rng: np.random.Generator) -> "NaiveFit":
        require_observations(series, 2, "naive")
        return NaiveFit("naive", series, cycle=1.0)


class SeasonalNaive(Naive):
    def estimate(self, series: Series, horizon: int, rng: np.random.Generator) -> "NaiveFit":
        require_observations(series, series.calendar.cycle + 1, "seasonal-naive")
        return NaiveFit("seasonal-naive", series, cycle=series.calendar.frequency.cycle_length)


@dataclass(frozen=True)
class NaiveFit:
    """Each period repeats the latest one that lies a whole number of cycles before it."""

    label: str
    series: Series
    cycle: float

    def forecast(self, horizon: int) -> Prediction:
        steps = np.arange(1, horizon + 1)
        cycles = np.ceil((steps - 0.5) / self.cycle)
        sources = len(self.series) - 1 + steps - np.rint(cycles * self.cycle).astype(np.int64)
        return Prediction.normal(interpolate_gaps(self.series.values)[sources], self._deviation() * np.sqrt(cycles))

    def in_sample(self) -> InSample:
        """After a gap the prediction reaches further back, and its residual is scaled to the variance of one cycle."""
        values, lag = self.series.values, round(self.cycle)
        sources = _latest_known(values, lag)
        fitted = np.where(sources >= 0, values[sources], np.nan)
        deviations = np.sqrt((np.arange(len(values)) - sources) / lag)
        return InSample(fitted, (values - fitted) / deviations, deviations=deviations)

    def tables(self) -> Mapping[str, Columns]:
        return {"summary": {"sigma2": [self._deviation() ** 2]}}

    def _deviation(self) -> float:
        return float(np.sqrt(np.nanmean(self.in_sample().residuals ** 2)))


def _latest_known(values: Floats, lag: int) -> Ints:
    """For each place, the latest known one that lies a whole number of lags before it; -1 if there is none."""
    known = np.where(np.isnan(values), -1, np.arange(len(values)))
    cycles = np.pad(known, (lag, -len(values) % lag), constant_values=-1).reshape(-1, lag)
    return np.maximum.accumulate(cycles).ravel()[: len(values)]
