"""A network fitted to one series."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from epivane.core.arrays import Columns, Floats
from epivane.core.forecast import Prediction
from epivane.core.model import InSample
from epivane.forecasters.nets.bootstrap import around, draw_shocks
from epivane.forecasters.nets.folds import Subject
from epivane.forecasters.nets.rows import require_future
from epivane.forecasters.nets.search import Outcome
from epivane.forecasters.nets.tables import tables_of

NEIGHBOUR_WEIGHT = 0.7  # of one horizon's errors, in judging the next horizon's


@dataclass(frozen=True, eq=False)
class NetFit:
    subject: Subject
    outcome: Outcome
    seed: int

    @property
    def label(self) -> str:
        network = self.outcome.network
        recipe = network.recipe
        spread = f",spread={recipe.spread:g}" if recipe.architecture == "rbf" else ""
        return f"{recipe.name}(lags={recipe.lags},hidden={network.shape[1]}{spread})"

    def point(self, horizon: int) -> Floats:
        """The mean of the restarts' closed-loop forecasts."""
        network, series = self.outcome.network, self.subject.series
        require_future(series, network.recipe, horizon)
        rows = network.view.rows(self.subject, horizon)
        return network.ahead(rows, np.array([len(series)]), horizon, network.kept)[0].mean(axis=0)

    def forecast(self, horizon: int) -> Prediction:
        network, held_out, point = self.outcome.network, self.outcome.held_out, self.point(horizon)
        shocks = draw_shocks(held_out.one_step, network.recipe.paths, horizon, np.random.default_rng(self.seed))
        origins = np.full(len(shocks), len(self.subject.series))
        paths = network.paths(network.view.rows(self.subject, horizon), origins, shocks, network.kept)
        deviations = paths - np.median(paths, axis=0)
        return around(point, deviations * self._widening(deviations))

    def _widening(self, deviations: Floats) -> Floats | float:
        """What takes the paths' spread halfway to that of the held-out closed-loop errors, by horizon."""
        held_out = self.outcome.held_out
        misses = np.abs(held_out.truth - held_out.forecasts)[:, : deviations.shape[1]]
        spread = np.abs(deviations).mean(axis=0)
        if not len(misses) or not spread.all():
            return 1.0
        ratios = misses / spread[: misses.shape[1]]
        steps = np.arange(len(spread))
        near = NEIGHBOUR_WEIGHT ** np.abs(steps[:, None] - steps[: misses.shape[1]])
        counts = (~np.isnan(ratios)).sum(axis=0)
        ratio = near @ np.nansum(ratios, axis=0) / (near @ counts)
        return np.sqrt(ratio)

    def in_sample(self) -> InSample:
        network = self.outcome.network
        fitted = network.one_step(network.view.rows(self.subject))
        return InSample(fitted, self.subject.series.values - fitted, network.size)

    def tables(self) -> Mapping[str, Columns]:
        return tables_of(self.subject, self.outcome)
