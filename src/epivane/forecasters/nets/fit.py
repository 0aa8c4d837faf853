"""A network fitted to one series."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from epivane.core.arrays import Columns, Floats
from epivane.core.forecast import Prediction
from epivane.core.model import InSample
from epivane.forecasters.bootstrap import average_neighbours, centre_paths, draw_shocks
from epivane.forecasters.covariates import require_future
from epivane.forecasters.folds import HeldOut, TrainingSeries
from epivane.forecasters.nets.search import SearchResult
from epivane.forecasters.nets.tables import tables_of


@dataclass(frozen=True, eq=False)
class NetFit:
    data: TrainingSeries
    outcome: SearchResult
    seed: int

    @property
    def label(self) -> str:
        network = self.outcome.network
        recipe = network.recipe
        spread = f",spread={recipe.spread:g}" if recipe.architecture == "rbf" else ""
        return f"{recipe.name}(lags={recipe.lags},hidden={network.shape[1]}{spread})"

    @property
    def held_out(self) -> HeldOut:
        return self.outcome.held_out

    @property
    def paths(self) -> int:
        return self.outcome.network.recipe.paths

    def point(self, data: TrainingSeries, horizon: int) -> Floats:
        """The mean of the restarts' closed-loop forecasts."""
        network, series = self.outcome.network, data.series
        require_future(series, horizon - min(network.recipe.input_lags, default=0))
        rows = network.preprocessor.rows(data, horizon)
        return network.ahead(rows, np.array([len(series)]), horizon, network.kept)[0].mean(axis=0)

    def forecast(self, horizon: int) -> Prediction:
        network, point = self.outcome.network, self.point(self.data, horizon)
        shocks = draw_shocks(self.held_out.one_step, self.paths, horizon, np.random.default_rng(self.seed))
        origins = np.full(len(shocks), len(self.data.series))
        paths = network.paths(network.preprocessor.rows(self.data, horizon), origins, shocks, network.kept)
        deviations = paths - np.median(paths, axis=0)
        return centre_paths(point, deviations * self._widening(deviations))

    def _widening(self, deviations: Floats) -> Floats | float:
        """What takes the paths' spread halfway to that of the held-out closed-loop errors, by horizon."""
        misses = np.abs(self.held_out.truth - self.held_out.forecasts)[:, : deviations.shape[1]]
        spread = np.abs(deviations).mean(axis=0)
        if not len(misses) or not spread.all():
            return 1.0
        return np.sqrt(average_neighbours(misses / spread[: misses.shape[1]], len(spread)))

    def in_sample(self) -> InSample:
        network = self.outcome.network
        fitted = network.one_step(network.preprocessor.rows(self.data))
        return InSample(fitted, self.data.series.values - fitted, network.size)

    def tables(self) -> Mapping[str, Columns]:
        return tables_of(self.data, self.outcome)
