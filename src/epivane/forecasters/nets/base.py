"""The settings that the networks share.

`division` picks the protocol, and with it the value of each setting left out. Under `rolling`, the size is chosen in
closed loop and the network is then trained on everything. Any other division follows the studies.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from epivane.core.errors import EpivaneError, require_between
from epivane.core.panel import Series
from epivane.forecasters.nets.folds import Fold, Subject, before, held_out_origins, truth_after
from epivane.forecasters.nets.recipe import Activation, Architecture, Division, Keep, Recipe, Scaling, Time, Trainer
from epivane.forecasters.per_series import PerSeries, require_observations

if TYPE_CHECKING:
    from epivane.forecasters.nets.fit import NetFit

Value = TypeVar("Value")

MIN_OBSERVATIONS = 18
LEVEL = 12  # periods, whose mean is the level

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


def either(stated: Value | None, default: Value) -> Value:
    return default if stated is None else stated


@dataclass(frozen=True, kw_only=True)
class Net(PerSeries):
    name: ClassVar[str]
    architecture: ClassVar[Architecture] = "mlp"
    usual_lags: ClassVar[Sequence[int]] = (2, 6, 12)
    usual_sizes: ClassVar[Sequence[int]] = (1, 2, 4)
    usual_restarts: ClassVar[int] = 12
    # What the study searched, and how it scaled its data.
    study_lags: ClassVar[Sequence[int]] = (12,)
    study_sizes: ClassVar[Sequence[int]] = range(2, 51)
    study_scaling: ClassVar[Scaling] = "symmetric"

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
    paths: int = 1000

    def __post_init__(self) -> None:
        for setting, limits in _LIMITS.items():
            if (value := getattr(self, setting, None)) is not None:
                require_between(f"{self.name}'s {setting}", value, *limits)
        if self.division == "none" and (self.validation or self.test):
            raise EpivaneError("division=none trains on every row. For validation or test rows, use division=time.")

    @property
    def published(self) -> bool:
        return self.division != "rolling"

    def estimate(self, series: Series, horizon: int, rng: np.random.Generator) -> "NetFit":
        require_observations(series, MIN_OBSERVATIONS, self.name)
        subject, origins = Subject(series), held_out_origins(series)
        return self.learn(subject, [Fold(subject, origins, truth_after(series, origins, horizon))], rng)

    def learn(self, subject: Subject, folds: Sequence[Fold], rng: np.random.Generator) -> "NetFit":
        # These compile kernels, which listing the models must not.
        from epivane.forecasters.nets.fit import NetFit
        from epivane.forecasters.nets.search import choose

        outcome = choose(self._recipes(subject, len(before(folds[0]).series.known)), subject, folds, rng)
        return NetFit(subject, outcome, seed=int(rng.integers(2**63)))

    def _recipes(self, subject: Subject, observations: int) -> list[Recipe]:
        """The candidates. Those with many lags are left out if few `observations` precede the first origin."""
        offered = self._lags(subject) if self.lags is None else [self.lags]
        fewest = observations // 3 if self.lags is None and not self.published else min(offered)
        lags = [count for count in offered if 3 * count <= observations] or [fewest]
        sizes = self._sizes(subject) if self.hidden is None else [self.hidden]
        return [self._recipe(subject, *size) for size in product(lags, sizes)]

    def _lags(self, subject: Subject) -> Sequence[int]:
        return self.study_lags if self.published else self.usual_lags

    def _sizes(self, subject: Subject) -> Sequence[int]:
        return self.study_sizes if self.published else self.usual_sizes

    def _time(self, subject: Subject) -> Time:
        return "none" if subject.guide is None else self._calendar

    @property
    def _calendar(self) -> Time:
        return "month" if self.published else "cycle"

    def _input_lags(self, lags: int) -> tuple[int, ...]:
        return (0,)

    def _training(self) -> dict[str, Any]:
        return {"activation": "tanh", "trainer": "br", "epochs": 0, "rate": 0, "batch": 0, "patience": 0}

    def _validation(self, stops_early: bool) -> float:
        return 0.15 if self.division in ("time", "random") or (stops_early and not self.published) else 0.0

    def _recipe(self, subject: Subject, lags: int, hidden: int) -> Recipe:
        time, training = either(self.time, self._time(subject)), self._training()
        if not lags and time == "none" and subject.guide is None and not subject.series.covariates:
            raise EpivaneError(f"{self.name} with lags=0 has no inputs. Give it lags, or time=cycle.")
        return Recipe(
            name=self.name,
            architecture=self.architecture,
            lags=lags,
            hidden=hidden,
            spread=0.0,
            scaling=either(self.scaling, self.study_scaling if self.published else "standard"),
            level=either(self.level, 0 if self.published else LEVEL),
            season=either(self.season, not self.published),
            time=time,
            input_lags=self._input_lags(lags),
            goal=self.goal,
            tolerance=0.0 if self.published else 1e-3,
            division=self.division,
            validation=either(self.validation, self._validation(training["patience"] > 0)),
            test=either(self.test, 0.15 if self.division == "random" else 0.0),
            restarts=either(self.restarts, 1 if self.published else self.usual_restarts),
            keep=either(self.keep, "all" if self.published else "stable"),
            paths=self.paths,
            **training,
        )


@dataclass(frozen=True, kw_only=True)
class TrainedNet(Net):
    study_trainer: ClassVar[Trainer] = "lm"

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
        trainer = either(self.trainer, self.study_trainer if self.division in ("time", "random") else "br")
        epochs, patience, rate, batch = (_STUDY_PACE if self.published else _PACE)[trainer]
        return {
            "activation": self.activation,
            "trainer": trainer,
            "epochs": either(self.epochs, epochs),
            "patience": either(self.patience, patience),
            "rate": either(self.rate, rate),
            "batch": either(self.batch, batch),
        }


# Epochs, patience, rate and batch of each trainer; 0 where it has no use for one.
_STUDY_PACE = {
    "lm": (1000, 6, 0.0, 0),
    "br": (1000, 0, 0.0, 0),
    "gdx": (1000, 6, 0.01, 0),
    "rp": (1000, 6, 0.0, 0),
    "adam": (300, 0, 0.001, 1),
}
_PACE = {
    "lm": (100, 6, 0.0, 0),
    "br": (30, 0, 0.0, 0),
    "gdx": (500, 30, 0.05, 0),
    "rp": (200, 20, 0.0, 0),
    "adam": (200, 20, 0.01, 16),
}
