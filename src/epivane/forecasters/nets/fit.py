"""A network fitted to one series."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from epivane.core.arrays import Columns, Floats
from epivane.core.forecast import Prediction
from epivane.core.model import InSample
from epivane.forecasters.bootstrap import centre_paths, draw_shocks
from epivane.forecasters.covariates import draw_futures
from epivane.forecasters.folds import HeldOut, TrainingSeries
from epivane.forecasters.nets.network import Network
from epivane.forecasters.nets.tables import make_tables

NEIGHBOUR_WEIGHT = 0.7  # of one horizon's errors, in judging the next horizon's


@dataclass(frozen=True, eq=False)
class NetFit:
    data: TrainingSeries
    network: Network
    held_out: HeldOut
    search: Columns
    seed: int
    label: str = ""

    @property
    def paths(self) -> int:
        return self.network.recipe.paths

    def point(self, data: TrainingSeries, horizon: int) -> Floats:
        """The mean of the restarts' closed-loop forecasts."""
        network, series = self.network, data.series
        rows = network.preprocessor.rows(data, horizon)
        return network.ahead(rows, np.array([len(series)]), horizon, network.kept)[0].mean(axis=0)

    def forecast(self, horizon: int) -> Prediction:
        network, point = self.network, self.point(self.data, horizon)
        shocks = draw_shocks(self.held_out.one_step, self.paths, horizon, np.random.default_rng(self.seed))
        origins = np.full(len(shocks), len(self.data.series))
        paths = network.paths(network.preprocessor.rows(self.data, horizon), origins, shocks, network.kept)
        deviations = paths - np.median(paths, axis=0)
        deviations *= self._widening(deviations)
        if futures := draw_futures(self.data.series, horizon):
            points = [self.point(replace(self.data, series=one), horizon) for one in futures]
            deviations += np.resize(points - np.mean(points, axis=0), deviations.shape)
        return centre_paths(point, deviations)

    def _widening(self, deviations: Floats) -> Floats | float:
        """What takes the paths' spread halfway to that of the held-out closed-loop errors, by horizon."""
        misses = np.abs(self.held_out.truth - self.held_out.forecasts)[:, : deviations.shape[1]]
        spread = np.abs(deviations).mean(axis=0)
        if not len(misses) or not spread.all():
            return 1.0
        ratios = misses / spread[: misses.shape[1]]
        near = NEIGHBOUR_WEIGHT ** np.abs(np.arange(len(spread))[:, None] - np.arange(misses.shape[1]))
        return np.sqrt(near @ np.nansum(ratios, axis=0) / (near @ (~np.isnan(ratios)).sum(axis=0)))

    def in_sample(self) -> InSample:
        fitted = self.network.one_step(self.network.preprocessor.rows(self.data))
        return InSample(fitted, self.data.series.values - fitted, self.network.size)

    def tables(self) -> Mapping[str, Columns]:
        return make_tables(self.data, self.network, self.held_out, self.search)
