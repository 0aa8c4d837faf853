"""What all trainers share: their signature, the training curve and the rules for stopping.

A trainer changes `w` in place, writes each epoch's training and validation MSE into `curve` (epoch 0 is the start,
and its length limits the epochs), and returns the last epoch it ran.
"""

from typing import NamedTuple

import numpy as np
from numba import types

from epivane.core.arrays import Floats, Ints
from epivane.kernels.jit import OUT_MATRIX, OUT_VECTOR, helper
from epivane.kernels.nets.interface import GRADIENT, JACOBIAN, PREDICT, Kernel


class TrainingTask(NamedTuple):
    shape: Ints
    x: Floats
    y: Floats
    training: Ints
    validation: Ints
    orders: Ints  # Adam: the training rows shuffled, one line an epoch, reused when they run out
    batch: int  # Adam: rows an update
    rate: float  # Adam, and the starting rate of gdx
    goal: float  # stop at this training MSE
    patience: int  # stop after this many epochs without a better validation MSE, and go back to the best; 0 never
    tolerance: float  # the Marquardt trainers stop when a step gains less than this share of their objective


_ROWS = types.int64[::1]
_TASK = types.NamedTuple(
    (
        *(_ROWS, OUT_MATRIX, OUT_VECTOR, _ROWS, _ROWS, types.int64[:, ::1]),
        *(types.int64, types.float64, types.float64, types.int64, types.float64),
    ),
    TrainingTask,
)
TRAINER = types.int64(*map(types.FunctionType, (PREDICT, JACOBIAN, GRADIENT)), OUT_VECTOR, _TASK, OUT_MATRIX)


@helper
def assign(target: Floats, source: Floats) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@helper
def squared_length(vector: Floats) -> float:
    total = 0.0
    for value in vector:
        total += value * value
    return total


@helper
def _mean_square(errors: Floats, rows: Ints) -> float:
    total = 0.0
    for row in rows:
        total += errors[row] * errors[row]
    return total / len(rows)


@helper
def measure(predict: Kernel, w: Floats, task: TrainingTask, errors: Floats) -> float:
    """Fill every row's output minus target, and return the training MSE."""
    predict(w, task.shape, task.x, np.zeros(task.shape[1]), errors)
    for row in range(len(errors)):
        errors[row] -= task.y[row]
    return _mean_square(errors, task.training)


@helper
def record_epoch(epoch: int, w: Floats, errors: Floats, task: TrainingTask, best: Floats, curve: Floats) -> bool:
    """Record an epoch, keep in `best` the weights to return, and say whether to stop."""
    curve[epoch, 0] = _mean_square(errors, task.training)
    curve[epoch, 1] = _mean_square(errors, task.validation)
    failures = 0
    if task.patience and len(task.validation):
        for back in range(1, min(task.patience, epoch) + 1):
            if not curve[epoch - failures, 1] < curve[epoch - back, 1]:
                failures = back
    if not failures and np.isfinite(curve[epoch, 0]):
        assign(best, w)
    return epoch == len(curve) - 1 or not curve[epoch, 0] > task.goal or 0 < task.patience <= failures
