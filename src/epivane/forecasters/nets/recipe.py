"""Every setting of one network, and the two presets of them: ours, and the one that the studies published."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Architecture = Literal["mlp", "elman", "lstm", "rbf"]
Trainer = Literal["lm", "br", "gdx", "rp", "adam"]
Activation = Literal["tanh", "logistic"]
Scaling = Literal["standard", "symmetric", "unit", "none"]
Division = Literal["rolling", "time", "random", "none"]
Time = Literal["none", "cycle", "month", "index"]
Keep = Literal["stable", "all", "best"]

PACE = ("epochs", "patience", "rate", "batch")


@dataclass(frozen=True)
class Recipe:
    """The defaults here are our preset."""

    paces: dict[Trainer, tuple[float, ...]]  # each trainer's `PACE`, as far as it has a use for it
    name: str = ""
    architecture: Architecture = "mlp"
    activation: Activation = "tanh"
    # Its size, which a search sets from the candidates
    lags: int = 0
    hidden: int = 0  # for radial units, 0 lets the validation rows choose
    spread: float = 0.0  # of radial units, on the scale that the network sees
    candidate_lags: Sequence[int] = (2, 6, 12)
    stacked_lags: Sequence[int] = ()  # the candidates in a stack, if they differ
    candidate_sizes: Sequence[int] = (1, 2, 4)
    shortens_lags: bool = True  # if a series is too short for any candidate
    # What it sees
    scaling: Scaling = "standard"
    level: int = 12  # periods, whose mean is the level
    season: bool = True
    time: Time = "cycle"
    input_lags: int = 0  # of each other input
    covariate_lags: Sequence[str] = ()  # as a spec names them
    max_input_lags: float = 1
    present: bool = True  # whether it sees those inputs in the period that it forecasts
    # How it learns
    trainer: Trainer = "br"
    epochs: int = 0
    patience: int = 0
    rate: float = 0.0
    batch: int = 0
    goal: float = 0.0
    tolerance: float = 1e-3
    start_scale: float = 0.5  # small weights start a network nearly linear, and only the data pull it from there
    ridge: bool = True  # on a radial network's output layer
    division: Division = "rolling"
    validation: float = 0.15  # of the rows; unless they are divided, only for a trainer that stops early
    test: float = 0.0
    # How it forecasts
    restarts: int = 12
    keep: Keep = "stable"
    margin: float = 0.5  # of the data's range; closed-loop outputs stop this far outside it
    share: float | None = None  # in a hybrid
    paths: int = 0

    @property
    def validates(self) -> bool:
        """Whether its size is chosen on validation rows, as in the studies."""
        return self.division in ("time", "random") and self.validation > 0

    @property
    def other_lags(self) -> range:
        return range(0 if self.present or not self.input_lags else 1, self.input_lags + 1)


OURS = Recipe({"lm": (100, 6), "br": (30,), "gdx": (500, 30, 0.05), "rp": (200, 20), "adam": (200, 20, 0.01, 16)})
PUBLISHED = Recipe(
    {"lm": (1000, 6), "br": (1000,), "gdx": (1000, 6, 0.01), "rp": (1000, 6), "adam": (300, 0, 0.001, 1)},
    candidate_lags=(12,),
    candidate_sizes=range(2, 51),
    shortens_lags=False,
    scaling="symmetric",
    level=0,
    season=False,
    time="month",
    max_input_lags=float("inf"),
    present=False,
    trainer="lm",
    tolerance=0.0,
    start_scale=1.0,
    ridge=False,
    validation=0.0,
    restarts=1,
    keep="all",
    margin=3.0,  # the studies set no bounds, so this only stops an overflow
    share=1.0,
)
