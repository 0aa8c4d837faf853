"""The six networks, each with the sizes it tries by default and those its study tried."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from epivane.core.errors import EpivaneError
from epivane.forecasters.covariates import parse_lags
from epivane.forecasters.folds import TrainingSeries
from epivane.forecasters.nets.base import DIVISIONS, Net, TrainedNet
from epivane.forecasters.nets.recipe import OURS, PUBLISHED, Recipe
from epivane.forecasters.per_series import WITH_COVARIATES


class Nar(TrainedNet):
    published = replace(PUBLISHED, candidate_lags=range(2, 9), candidate_sizes=range(10, 36))


@dataclass(frozen=True, kw_only=True)
class Narx(Nar):
    capabilities = WITH_COVARIATES

    input_lags: int | None = None
    present: bool | None = None
    covariate_lags: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if parse_lags(self.covariate_lags) and self.input_lags:
            raise EpivaneError("covariate_lags names the lags that input_lags would count. Give only one of them.")

    def _recipes(self, data: TrainingSeries, observations: int) -> list[Recipe]:
        recipes = super()._recipes(data, observations)
        if self.input_lags is not None or self.covariate_lags:
            return recipes
        return [replace(one, input_lags=int(min(one.lags, one.max_input_lags))) for one in recipes]


class Bpnn(TrainedNet):
    ours = replace(OURS, candidate_lags=(12,))
    published = replace(PUBLISHED, stacked_lags=(0,))


class Elman(TrainedNet):
    architecture = "elman"
    ours = replace(OURS, candidate_lags=(2, 6))
    published = replace(Bpnn.published, trainer="rp")


class Lstm(TrainedNet):
    architecture = "lstm"
    ours = replace(OURS, candidate_lags=(3, 6), candidate_sizes=(1, 2), restarts=5)
    published = replace(
        PUBLISHED, candidate_lags=range(1, 21), candidate_sizes=range(1, 8), scaling="unit", trainer="adam"
    )
    divisions = DIVISIONS | {"time": {"validation": 0.25}}


@dataclass(frozen=True, kw_only=True)
class Rbfnn(Net):
    architecture = "rbf"
    ours = replace(OURS, candidate_sizes=(6,))
    published = replace(PUBLISHED, candidate_sizes=(6,), scaling="none")

    spread: float | tuple[float, ...] | None = None

    def _recipes(self, data: TrainingSeries, observations: int) -> list[Recipe]:
        recipes = super()._recipes(data, observations)
        if self.hidden is None and self.recipe.validates:
            recipes = [replace(one, hidden=0) for one in recipes]
        return [replace(one, spread=spread) for one in recipes for spread in self._spreads(data, one)]

    def _spreads(self, data: TrainingSeries, recipe: Recipe) -> Sequence[float]:
        if self.spread is not None:
            return self._stated("spread")
        if recipe.scaling == "standard":
            return [float(f"{share * np.sqrt(recipe.lags + 1):.2g}") for share in (1.5, 4)]
        # The study's grid, 0.1 to 2, was for rates that range over about 0.4.
        width = {"none": float(np.ptp(data.series.known)) or 1.0, "unit": 1.0, "symmetric": 2.0}[recipe.scaling]
        return [float(f"{width * step / 4:.3g}") for step in range(1, 21)]
