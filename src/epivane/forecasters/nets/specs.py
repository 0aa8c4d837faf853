"""The six networks, each with the sizes it tries by default and those its study tried."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from epivane.forecasters.folds import TrainingSeries
from epivane.forecasters.nets.base import Net, TrainedNet, or_default
from epivane.forecasters.nets.presets import OURS, PUBLISHED, Time
from epivane.forecasters.nets.recipe import Recipe
from epivane.forecasters.per_series import WITH_COVARIATES


@dataclass(frozen=True, kw_only=True)
class Nar(TrainedNet):
    published = replace(PUBLISHED, lags=range(2, 9), sizes=range(10, 36))


@dataclass(frozen=True, kw_only=True)
class Narx(Nar):
    capabilities = WITH_COVARIATES

    input_lags: int | None = None
    present: bool | None = None

    def _time(self, data: TrainingSeries) -> Time:
        return "none" if data.series.covariates and data.linear_values is None else self.preset.time

    def _input_lags(self, lags: int) -> tuple[int, ...]:
        deepest = or_default(self.input_lags, min(lags, or_default(self.preset.input_lags, lags)))
        present = or_default(self.present, self.preset.present) or not deepest
        return tuple(range(0 if present else 1, deepest + 1))


@dataclass(frozen=True, kw_only=True)
class Bpnn(TrainedNet):
    ours = replace(OURS, lags=(12,))
    published = replace(PUBLISHED, stacked_lags=(0,))


@dataclass(frozen=True, kw_only=True)
class Elman(TrainedNet):
    architecture = "elman"
    ours = replace(OURS, lags=(2, 6))
    published = replace(Bpnn.published, trainer="rp")


@dataclass(frozen=True, kw_only=True)
class Lstm(TrainedNet):
    architecture = "lstm"
    ours = replace(OURS, lags=(3, 6), sizes=(1, 2), restarts=5)
    published = replace(PUBLISHED, lags=range(1, 21), sizes=range(1, 8), scaling="unit", trainer="adam")

    def _validation(self, stops_early: bool) -> float:
        return 0.25 if self.division == "time" else super()._validation(stops_early)


@dataclass(frozen=True, kw_only=True)
class Rbfnn(Net):
    architecture = "rbf"
    published = replace(PUBLISHED, scaling="none")

    spread: float | None = None

    def _sizes(self) -> Sequence[int]:
        return (0,) if self.division in ("time", "random") and self.validation != 0 else (6,)

    def _recipes(self, data: TrainingSeries, observations: int) -> list[Recipe]:
        recipes = super()._recipes(data, observations)
        return [replace(one, spread=spread) for one in recipes for spread in self._spreads(data, one)]

    def _spreads(self, data: TrainingSeries, recipe: Recipe) -> Sequence[float]:
        if self.spread is not None:
            return [self.spread]
        if recipe.scaling == "standard":
            return [float(f"{share * np.sqrt(recipe.lags + 1):.2g}") for share in (1.5, 4)]
        # The study's grid, 0.1 to 2, was for rates that range over about 0.4.
        width = {"none": float(np.ptp(data.series.known)) or 1.0, "unit": 1.0, "symmetric": 2.0}[recipe.scaling]
        return [float(f"{width * step / 4:.3g}") for step in range(1, 21)]
