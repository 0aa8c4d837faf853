"""What a model expected from some date on, beside what was observed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.model import Model
from epivane.core.panel import Key, Panel, Series
from epivane.core.run import Run
from epivane.evaluation.controls import ControlIndex
from epivane.pipeline.forecasting import FittedModel
from epivane.pipeline.paths import Sampler
from epivane.pipeline.training import Exclusions, TrainingSet, longest_horizon

LEVELS = (0.025, 0.5, 0.975)
NORMAL_LIMIT = 1.959964  # the normal score of the 95% range's end
_LEAST_SPREAD = 0.5  # in cases: paths that all agree, as after years of zeros, do not rule out one case


@dataclass(frozen=True, eq=False)
class Comparison:
    """Observed values, and the `LEVELS` of the expected ones, for each period or for the total up to each."""

    observed: Floats  # [period]
    expected: Floats  # [3, period]
    unit: float  # one case

    @classmethod
    def of(cls, observed: Floats, paths: Floats, unit: float) -> Self:
        return cls(observed, np.quantile(paths, LEVELS, axis=0), unit)

    @property
    def score(self) -> float:
        """How far the last value is from the median, on logs, in standard deviations of that side."""
        low, high = self._reaches()[:, -1] / NORMAL_LIMIT
        error = float(np.log((self.observed[-1] + self.unit) / (self.expected[1, -1] + self.unit)))
        return error / float(high if error > 0 else -low)

    @property
    def widths(self) -> Floats:
        """Of the ranges, on logs."""
        return np.ptp(self._reaches(), axis=0)

    def widened(self, factor: float, ceiling: float) -> Floats:
        """The expected values, with the range `factor` times as far from the median on logs."""
        low, high = (self.expected[1] + self.unit) * np.exp(np.minimum(factor * self._reaches(), 50)) - self.unit
        return np.array([low, self.expected[1], high]).clip(0, ceiling)

    def _reaches(self) -> Floats:
        """From the median down to the lower end and up to the upper, on logs."""
        low, median, high = self.expected + self.unit
        least = np.log1p(_LEAST_SPREAD * self.unit / median)
        return np.array([np.minimum(np.log(low / median), -least), np.maximum(np.log(high / median), least)])


@dataclass(frozen=True, eq=False)
class Counterfactual:
    """One series, from `start` on. A period that was not observed is in no total."""

    start: int
    label: str
    each: Comparison
    running: Comparison  # totals, or means for a measure that has no total
    index: ControlIndex | None


@dataclass(frozen=True, eq=False)
class Design:
    """All that is the same for the real start and for its placebos."""

    model: Model
    panel: Panel  # as read, so that no later value decides what is set aside before a start
    exclusions: Exclusions
    controls: Mapping[Key, Sequence[Series]]

    def prepare(self, start: int) -> TrainingSet:
        return TrainingSet.of(self.panel.until(start - 1), self.exclusions)

    def compare(
        self, training: TrainingSet, start: int, observed: Mapping[Key, Floats], paths: int, run: Run
    ) -> tuple[dict[Key, Counterfactual], dict[Key, str], tuple[str, ...]]:
        """Each series' counterfactual for its `observed` values, why any has none, and the model's notes."""
        panel, controls = training.panel, self.controls
        indices = {one.key: ControlIndex.of(one, controls[one.key]) for one in training.history if one.key in controls}
        history = training.history.with_series(
            one.with_values(one.values / indices[one.key].at(one.periods)) if indices else one
            for one in training.history
        )
        # A series whose last values before the start are missing has to be forecast across them.
        steps = {one.key: start - 1 - one.last + len(observed[one.key]) for one in panel if one.key in observed}
        horizon = max((count for count in steps.values() if count <= longest_horizon(panel.calendar)), default=1)
        made = FittedModel.of(replace(training, history=history), self.model, horizon, run).forecast(horizon, run)
        sampler, found = Sampler(made, run.seed), {}
        for position in made.positions:
            series = panel.series[position]
            if steps.get(key := series.key, horizon + 1) <= horizon:
                values, index = observed[key], indices.get(key)
                drawn = sampler.draw(position, paths)[:, start - 1 - series.last : steps[key]]
                if index:
                    drawn = drawn * index.at(start + np.arange(len(values)))
                found[key] = Counterfactual(start, made.ahead(position).label, *_compare(series, values, drawn), index)
        failures = {panel.series[position].key: cause for position, cause in made.failures.items()}
        return found, failures, made.forecast.notes


def _compare(series: Series, observed: Floats, paths: Floats) -> tuple[Comparison, Comparison]:
    known, unit = ~np.isnan(observed), series.one_case
    counts = np.ones(len(known)) if series.measure.has_yearly_total else known.cumsum().clip(min=1)
    running = np.nancumsum(observed) / counts, (paths * known).cumsum(axis=1) / counts
    return Comparison.of(observed, paths, unit), Comparison.of(*running, unit / counts[-1])
