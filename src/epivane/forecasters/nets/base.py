"""The settings that the networks share.

`division` picks the preset. Under `rolling`, which is ours, the size is chosen in closed loop and the network is then
trained on everything. Any other division follows the studies.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, ClassVar

import numpy as np

from epivane.core.errors import EpivaneError, require_between
from epivane.core.spelling import spell
from epivane.forecasters.bootstrap import PATHS
from epivane.forecasters.folds import Fold, Learner, LearnerFit, TrainingSeries, known_before
from epivane.forecasters.nets.recipe import (
    OURS,
    PACE,
    PUBLISHED,
    Activation,
    Architecture,
    Division,
    Keep,
    Recipe,
    Scaling,
    Time,
    Trainer,
)

_OBSERVATIONS_A_LAG = 3
_SEARCHED = ("lags", "hidden", "spread", "rate")  # each takes one value, or several to choose from
_MAX_CANDIDATES = 5000  # five times the largest grid of the studies
# What each of the studies' divisions adds to their preset. The shares of the rows are MATLAB's.
DIVISIONS: dict[Division, dict[str, Any]] = {
    "time": {"validation": 0.15},
    "random": {"validation": 0.15, "test": 0.15},
    "none": {"trainer": "br"},
}
_LIMITS: dict[str, tuple[float, float]] = {
    "lags": (0, 260),
    "hidden": (1, 200),
    "level": (0, 1000),
    "validation": (0, 10_000),
    "test": (0, 10_000),
    "goal": (0, 1e12),
    "restarts": (1, 200),
    "paths": (100, 20_000),
    "input_lags": (0, 260),
    "spread": (1e-9, 1e12),
    "epochs": (1, 100_000),
    "rate": (1e-9, 10),
    "batch": (1, 100_000),
    "patience": (0, 1000),
}


@dataclass(frozen=True, kw_only=True)
class Net(Learner):
    architecture: ClassVar[Architecture] = "mlp"
    ours: ClassVar[Recipe] = OURS
    published: ClassVar[Recipe] = PUBLISHED
    divisions: ClassVar[dict[Division, dict[str, Any]]] = DIVISIONS

    lags: int | tuple[int, ...] | None = None
    hidden: int | tuple[int, ...] | None = None
    restarts: int | None = None
    keep: Keep | None = None
    division: Division = "rolling"
    validation: float | None = None
    test: float | None = None
    scaling: Scaling | None = None
    level: int | None = None
    season: bool | None = None
    time: Time | None = None
    goal: float = 0.0
    paths: int = PATHS

    def __post_init__(self) -> None:
        for setting, limits in _LIMITS.items():
            for value in self._stated(setting):
                require_between(f"{self.name}'s {setting}", value, *limits)
        if (count := math.prod(len(self._stated(setting)) or 1 for setting in _SEARCHED)) > _MAX_CANDIDATES:
            raise EpivaneError(f"{self.name} would try {count:,} networks, and {_MAX_CANDIDATES:,} is the most.")
        if self.division == "none" and (self.validation or self.test):
            raise EpivaneError("division=none trains on every row. For validation or test rows, use division=time.")

    def _stated(self, setting: str) -> tuple[Any, ...]:
        value = getattr(self, setting, None)
        return () if value is None else tuple(dict.fromkeys(value)) if isinstance(value, tuple) else (value,)

    @property
    def recipe(self) -> Recipe:
        """The preset, then what the division and the trainer imply, then the settings that were given."""
        stated = {name: value for name, value in vars(self).items() if value is not None and name != "transform"}
        stated |= {name: values[0] for name in _SEARCHED if (values := self._stated(name))}
        recipe = self.ours if self.division == "rolling" else replace(self.published, **self.divisions[self.division])
        pace: dict[str, Any] = dict(zip(PACE, recipe.paces[stated.get("trainer", recipe.trainer)], strict=False))
        if self.division == "rolling" and not (pace | stated).get("patience"):
            recipe = replace(recipe, validation=0.0)
        return replace(recipe, name=self.name, architecture=self.architecture, **(pace | stated))

    @property
    def usual_share(self) -> float | None:
        return self.recipe.share

    def learn(self, data: TrainingSeries, folds: Sequence[Fold], rng: np.random.Generator) -> LearnerFit:
        from epivane.forecasters.nets.search import choose  # this compiles kernels, which listing the models must not

        fit = choose(self._recipes(data, len(known_before(folds[0]).series.known)), data, folds, rng)
        won = fit.network.recipe
        chosen = {"lags": won.lags, "hidden": won.hidden or None, "spread": won.spread}
        rate = won.rate if self._stated("rate") else None
        return replace(fit, label=spell(self, **chosen, rate=rate, transform=Net.transform))

    def _recipes(self, data: TrainingSeries, observations: int) -> list[Recipe]:
        """The candidates. Of the usual lags, the longer are left out if few `observations` precede the first origin."""
        recipe, most, stacked = self.recipe, observations // _OBSERVATIONS_A_LAG, data.linear_values is not None
        usual = recipe.stacked_lags if stacked and recipe.stacked_lags else recipe.candidate_lags
        fewest = most if recipe.shortens_lags else min(usual)
        lags = self._stated("lags") or [count for count in usual if count <= most] or [fewest]
        # The calendar is an input in a stack, and where a network that takes covariates has none.
        timed = self.time or stacked or (self.capabilities.covariates and not data.series.covariates)
        time = recipe.time if timed else "none"
        if 0 in lags and time == "none" and not stacked and not data.series.covariates:
            raise EpivaneError(f"{self.name} with lags=0 has no inputs. Give it lags, or time=cycle.")
        grid = product(lags, self._stated("hidden") or recipe.candidate_sizes, self._stated("rate") or [recipe.rate])
        return [replace(recipe, time=time, lags=count, hidden=size, rate=rate) for count, size, rate in grid]


@dataclass(frozen=True, kw_only=True)
class TrainedNet(Net):
    activation: Activation = "tanh"
    trainer: Trainer | None = None
    epochs: int | None = None
    patience: int | None = None
    rate: float | tuple[float, ...] | None = None
    batch: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        trainer, several = self.recipe.trainer, len(self._stated("rate")) > 1
        for setting, users in (("rate", ("gdx", "adam")), ("batch", ("adam",))):
            if getattr(self, setting) is not None and trainer not in users:
                remedy = f"Leave it out, or use trainer={' or '.join(users)}."
                remedy += " A search over rates that have no effect amounts to restarts=N,keep=best." * several
                raise EpivaneError(f"trainer={trainer} has no {setting}. {remedy}")
