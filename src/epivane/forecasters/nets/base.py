"""The settings that the networks share.

`division` picks the preset. Under `rolling`, which is ours, the size is chosen in closed loop and the network is then
trained on everything. Any other division follows the studies.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from epivane.core.errors import EpivaneError, require_between
from epivane.forecasters.bootstrap import PATHS
from epivane.forecasters.folds import Fold, Learner, TrainingSeries, known_before
from epivane.forecasters.nets.presets import OURS, PUBLISHED, Keep, Preset, Scaling, Time, Trainer
from epivane.forecasters.nets.recipe import Activation, Architecture, Division, Recipe

if TYPE_CHECKING:
    from epivane.forecasters.nets.fit import NetFit

Value = TypeVar("Value")

_OBSERVATIONS_A_LAG = 3
_DIVIDED_SHARE = 0.15  # of the rows, for validation and for test, as in MATLAB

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


def or_default(stated: Value | None, default: Value) -> Value:
    return default if stated is None else stated


@dataclass(frozen=True, kw_only=True)
class Net(Learner):
    architecture: ClassVar[Architecture] = "mlp"
    ours: ClassVar[Preset] = OURS
    published: ClassVar[Preset] = PUBLISHED

    lags: int | None = None
    hidden: int | None = None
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
            if (value := getattr(self, setting, None)) is not None:
                require_between(f"{self.name}'s {setting}", value, *limits)
        if self.division == "none" and (self.validation or self.test):
            raise EpivaneError("division=none trains on every row. For validation or test rows, use division=time.")

    @property
    def preset(self) -> Preset:
        return self.ours if self.division == "rolling" else self.published

    @property
    def usual_share(self) -> float | None:
        return self.preset.share

    def learn(self, data: TrainingSeries, folds: Sequence[Fold], rng: np.random.Generator) -> "NetFit":
        # These compile kernels, which listing the models must not.
        from epivane.forecasters.nets.fit import NetFit
        from epivane.forecasters.nets.search import choose

        outcome = choose(self._recipes(data, len(known_before(folds[0]).series.known)), data, folds, rng)
        return NetFit(data, outcome, seed=int(rng.integers(2**63)))

    def _recipes(self, data: TrainingSeries, observations: int) -> list[Recipe]:
        """The candidates. Those with many lags are left out if few `observations` precede the first origin."""
        preset, most = self.preset, observations // _OBSERVATIONS_A_LAG
        usual = preset.lags if data.linear_values is None else or_default(preset.stacked_lags, preset.lags)
        offered = usual if self.lags is None else [self.lags]
        fewest = most if self.lags is None and preset.shortens_lags else min(offered)
        lags = [count for count in offered if count <= most] or [fewest]
        sizes = self._sizes() if self.hidden is None else [self.hidden]
        return [self._recipe(data, *size) for size in product(lags, sizes)]

    def _sizes(self) -> Sequence[int]:
        return self.preset.sizes

    def _time(self, data: TrainingSeries) -> Time:
        return "none" if data.linear_values is None else self.preset.time

    def _input_lags(self, lags: int) -> tuple[int, ...]:
        return (0,)

    def _training(self) -> dict[str, Any]:
        return {"activation": "tanh", "trainer": "br", "epochs": 0, "rate": 0, "batch": 0, "patience": 0}

    def _validation(self, stops_early: bool) -> float:
        return _DIVIDED_SHARE if self.division in ("time", "random") else stops_early * self.preset.stopping_share

    def _recipe(self, data: TrainingSeries, lags: int, hidden: int) -> Recipe:
        time, training = or_default(self.time, self._time(data)), self._training()
        if not lags and time == "none" and data.linear_values is None and not data.series.covariates:
            raise EpivaneError(f"{self.name} with lags=0 has no inputs. Give it lags, or time=cycle.")
        return Recipe(
            name=self.name,
            preset=self.preset,
            architecture=self.architecture,
            lags=lags,
            hidden=hidden,
            spread=0.0,
            scaling=or_default(self.scaling, self.preset.scaling),
            level=or_default(self.level, self.preset.level),
            season=or_default(self.season, self.preset.season),
            time=time,
            input_lags=self._input_lags(lags),
            goal=self.goal,
            division=self.division,
            validation=or_default(self.validation, self._validation(training["patience"] > 0)),
            test=or_default(self.test, _DIVIDED_SHARE if self.division == "random" else 0.0),
            restarts=or_default(self.restarts, self.preset.restarts),
            keep=or_default(self.keep, self.preset.keep),
            paths=self.paths,
            **training,
        )


@dataclass(frozen=True, kw_only=True)
class TrainedNet(Net):
    activation: Activation = "tanh"
    trainer: Trainer | None = None
    epochs: int | None = None
    patience: int | None = None
    rate: float | None = None
    batch: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        used = self._training()
        for setting, users in (("rate", ("gdx", "adam")), ("batch", ("adam",))):
            if getattr(self, setting) is not None and used["trainer"] not in users:
                raise EpivaneError(
                    f"trainer={used['trainer']} has no {setting}. Leave it out, or use trainer={' or '.join(users)}."
                )

    def _training(self) -> dict[str, Any]:
        trainer = or_default(self.trainer, "br" if self.division == "none" else self.preset.trainer)
        pace = {
            name: or_default(getattr(self, name), usual) for name, usual in self.preset.paces[trainer]._asdict().items()
        }
        return {"activation": self.activation, "trainer": trainer, **pace}
