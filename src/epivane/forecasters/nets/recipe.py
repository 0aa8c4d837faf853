"""Every setting of one network, with nothing left open."""

from dataclasses import dataclass
from typing import Literal

from epivane.forecasters.nets.presets import Keep, Preset, Scaling, Time, Trainer

Architecture = Literal["mlp", "elman", "lstm", "rbf"]
Activation = Literal["tanh", "logistic"]
Division = Literal["rolling", "time", "random", "none"]


@dataclass(frozen=True)
class Recipe:
    name: str
    preset: Preset  # for what no setting changes
    architecture: Architecture
    lags: int
    hidden: int  # for radial units, 0 lets the validation rows choose
    spread: float  # of radial units, on the scale that the network sees
    activation: Activation
    # What the network sees
    scaling: Scaling
    level: int
    season: bool
    time: Time
    input_lags: tuple[int, ...]
    # How it learns
    trainer: Trainer
    epochs: int
    rate: float
    batch: int
    goal: float
    patience: int
    division: Division
    validation: float
    test: float
    # How it forecasts
    restarts: int
    keep: Keep
    paths: int
