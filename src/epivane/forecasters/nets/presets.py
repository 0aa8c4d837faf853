"""The two sets of defaults for a network: ours, and the one that the studies published."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Trainer = Literal["lm", "br", "gdx", "rp", "adam"]
Scaling = Literal["standard", "symmetric", "unit", "none"]
Time = Literal["none", "cycle", "month", "index"]
Keep = Literal["stable", "all", "best"]


class Pace(NamedTuple):
    """0 where a trainer has no use for a setting."""

    epochs: int
    patience: int = 0
    rate: float = 0.0
    batch: int = 0


@dataclass(frozen=True)
class Preset:
    """The defaults here are ours."""

    paces: Mapping[Trainer, Pace]
    lags: Sequence[int] = (2, 6, 12)  # the candidates
    stacked_lags: Sequence[int] | None = None  # those in a stack, if they differ
    sizes: Sequence[int] = (1, 2, 4)
    shortens_lags: bool = True  # if a series is too short for any candidate
    input_lags: int | None = 1  # the most of a covariate's; None for as many as of the series
    present: bool = True  # whether a covariate's value in the period forecast is an input
    scaling: Scaling = "standard"
    level: int = 12  # periods, whose mean is the level
    season: bool = True
    time: Time = "cycle"
    trainer: Trainer = "br"
    tolerance: float = 1e-3
    stopping_share: float = 0.15  # of the rows, set aside for a trainer that stops early
    start_scale: float = 0.5  # small weights start a network nearly linear, and only the data pull it from there
    ridge: bool = True  # on a radial network's output layer
    restarts: int = 12
    keep: Keep = "stable"
    margin: float = 0.5  # of the data's range; closed-loop outputs stop this far outside it
    share: float | None = None  # in a hybrid


OURS = Preset(
    {
        "lm": Pace(100, 6),
        "br": Pace(30),
        "gdx": Pace(500, 30, 0.05),
        "rp": Pace(200, 20),
        "adam": Pace(200, 20, 0.01, 16),
    }
)
PUBLISHED = Preset(
    {
        "lm": Pace(1000, 6),
        "br": Pace(1000),
        "gdx": Pace(1000, 6, 0.01),
        "rp": Pace(1000, 6),
        "adam": Pace(300, 0, 0.001, 1),
    },
    lags=(12,),
    sizes=range(2, 51),
    shortens_lags=False,
    input_lags=None,
    present=False,
    scaling="symmetric",
    level=0,
    season=False,
    time="month",
    trainer="lm",
    tolerance=0.0,
    stopping_share=0.0,
    start_scale=1.0,
    ridge=False,
    restarts=1,
    keep="all",
    margin=3.0,  # the studies set no bounds, so this only stops an overflow
    share=1.0,
)
