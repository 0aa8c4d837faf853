"""The networks that ship with epivane: half-precision arrays named `network/layer`, one file a frequency."""

from functools import cache
from importlib.resources import files

import numpy as np

from epivane.core.frequency import Frequency
from epivane.forecasters.pretrained.network import Weights


@cache
def networks(frequency: Frequency) -> tuple[Weights, ...]:
    found: dict[str, dict[str, np.ndarray]] = {}
    with (files(__package__) / f"{frequency}.npz").open("rb") as file, np.load(file) as arrays:
        for name, array in arrays.items():
            network, layer = name.split("/")
            found.setdefault(network, {})[layer] = array.astype(np.float32)
    return tuple(found.values())
