"""The networks that ship with epivane: half-precision arrays named `network/layer`, one file a frequency."""

from functools import cache
from importlib.resources import files
from itertools import zip_longest

import numpy as np

from epivane.core.errors import EpivaneError
from epivane.core.frequency import Frequency
from epivane.forecasters.pretrained.network import Weights

INPUTS = "inputs"  # the one other array: `Features.blocks` as it was in training


@cache
def load_networks(frequency: Frequency, blocks: tuple[str, ...]) -> tuple[Weights, ...]:
    """Inputs in another order would give forecasts that look sound and are wrong, so `blocks` must be the file's."""
    with (files(__package__) / f"{frequency}.npz").open("rb") as file, np.load(file) as stored:
        arrays = dict(stored)
    for trained, given in zip_longest(arrays.pop(INPUTS).tolist(), blocks):
        if trained != given:
            raise EpivaneError(f"The {frequency} weights expect the input {trained}, not {given}. Reinstall epivane.")
    found: dict[str, dict[str, np.ndarray]] = {}
    for name, array in arrays.items():
        network, layer = name.split("/")
        found.setdefault(network, {})[layer] = array.astype(np.float32)
    return tuple(found.values())
