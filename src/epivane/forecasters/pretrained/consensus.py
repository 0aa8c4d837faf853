"""The networks' joint answer for a batch, as quantiles [series, horizon, 23] of ln(1 + cases)."""

from functools import partial

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.frequency import DAILY, MONTHLY, QUARTERLY, WEEKLY, YEARLY, ByFrequency
from epivane.core.quantiles import COLUMNS, MEDIAN, NORMAL_SCORES, expectation
from epivane.forecasters.pretrained.batch import Batch
from epivane.forecasters.pretrained.layout import Array, layout_of
from epivane.forecasters.pretrained.network import hidden, load_networks, quantiles
from epivane.forecasters.pretrained.parts import OWN

LOWER, UPPER = COLUMNS.index("q0.1"), COLUMNS.index("q0.9")
# The networks are too sure on data they have not seen, and more so the fewer real series they met.
# These factors widen the spread, and then the tails by a share for each standard deviation.
_CALIBRATION = ByFrequency(
    "pretrained", {DAILY: (1, 0), WEEKLY: (1, 0.04), MONTHLY: (1, 0.04), QUARTERLY: (1.17, 0.02), YEARLY: (1.4, 0)}
)
_WIDENING = 0.35  # past the networks' reach, the spread grows as this power of the horizon
_MAX_GROWTH = 9.0  # in logs, over the highest value seen


def consensus(batch: Batch, horizon: int, most: int | None = None) -> tuple[Floats, Array]:
    """The networks' calibrated mean, and the first one's last hidden layer at unit length. Days come in whole weeks."""
    frequency = batch.calendar.frequency
    steps = np.arange(1, horizon + (-horizon % frequency.weekdays if most is None else 0) + 1)
    # Horizons past the networks' reach repeat its last cycle, with their own calendar and a wider spread.
    reach = layout_of(frequency).future
    cycles = np.ceil((steps - reach).clip(min=0) / frequency.cycle_length)
    sources = np.minimum(steps - np.rint(cycles * frequency.cycle_length).astype(np.int64), reach)
    shown = batch.shown(sources)
    members = load_networks(frequency, shown.blocks)[:most]
    states = [hidden(np, weights, shown) for weights in members]
    mean = np.array([quantiles(np, *one, shown) for one in zip(members, states, strict=True)], np.float64).mean(axis=0)
    median, (factor, tails) = mean[..., MEDIAN, None], _CALIBRATION[frequency]
    widening = factor * (1 + tails * np.abs(NORMAL_SCORES)) * (steps / sources)[:, None] ** _WIDENING
    calibrated = median + (mean - median) * widening
    return calibrated, states[0] / np.linalg.norm(states[0], axis=-1, keepdims=True)


def spread(logs: Floats) -> Floats:
    """[..., 1]: the standard deviation of a Gaussian with the same 80% interval."""
    return (logs[..., UPPER, None] - logs[..., LOWER, None]) / (NORMAL_SCORES[UPPER] - NORMAL_SCORES[LOWER])


def on_own_scale(logs: Floats, batch: Batch) -> tuple[Floats, Floats]:
    """The quantiles and the mean, in the series' own unit."""
    ceiling = batch.logs[:, OWN].max(axis=-1)[:, None, None] + _MAX_GROWTH
    values = np.expm1(logs.clip(0, ceiling)) * batch.units[:, None, None]
    return values, expectation(values, partial(np.maximum, 0.0))
