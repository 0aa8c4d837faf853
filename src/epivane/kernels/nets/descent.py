"""The trainers that follow the gradient, with MATLAB's constants (gdx, Rprop) and Keras's (Adam)."""

import math

import numpy as np

from epivane.core.arrays import Floats
from epivane.kernels.jit import kernel
from epivane.kernels.nets.interface import Kernel
from epivane.kernels.nets.training import TRAINER, TrainingTask, assign, measure, record_epoch, squared_length

MIN_GRADIENT = 1e-5


@kernel(signature=TRAINER)
def gdx(predict: Kernel, jacobian: Kernel, gradient: Kernel, w: Floats, task: TrainingTask, curve: Floats) -> int:
    """Gradient descent with momentum and an adaptive rate."""
    momentum, rate, epoch = 0.9, task.rate, 0
    best, trial, slopes, step = w.copy(), np.empty(len(w)), np.empty(len(w)), np.zeros(len(w))
    errors, trial_errors = np.empty(len(task.y)), np.empty(len(task.y))
    loss, restart = measure(predict, w, task, errors), True
    while not record_epoch(epoch, w, errors, task, best, curve):
        gradient(w, task.shape, task.x, task.y, task.training, slopes)
        if squared_length(slopes) < MIN_GRADIENT**2:
            break
        for i in range(len(w)):
            previous = -rate * slopes[i] if restart else step[i]
            step[i] = momentum * previous - (1 - momentum) * rate * slopes[i]
            trial[i] = w[i] + step[i]
        trial_loss = measure(predict, trial, task, trial_errors)
        restart = not trial_loss <= 1.04 * loss
        if restart:
            rate *= 0.7
        else:
            rate *= 1.05 if trial_loss < loss else 1.0
            loss = trial_loss
            assign(w, trial)
            assign(errors, trial_errors)
        epoch += 1
    assign(w, best)
    return epoch


@kernel(signature=TRAINER)
def rprop(predict: Kernel, jacobian: Kernel, gradient: Kernel, w: Floats, task: TrainingTask, curve: Floats) -> int:
    """Resilient back-propagation: each weight has its own step, and only its gradient's sign counts."""
    best, slopes, previous, sizes = w.copy(), np.empty(len(w)), np.zeros(len(w)), np.full(len(w), 0.07)
    errors, epoch = np.empty(len(task.y)), 0
    measure(predict, w, task, errors)
    while not record_epoch(epoch, w, errors, task, best, curve):
        gradient(w, task.shape, task.x, task.y, task.training, slopes)
        if squared_length(slopes) < MIN_GRADIENT**2:
            break
        for i in range(len(w)):
            if slopes[i] * previous[i] > 0:
                sizes[i] = min(1.2 * sizes[i], 50.0)
            elif slopes[i] * previous[i] < 0:
                sizes[i] *= 0.5
            w[i] -= sizes[i] * np.sign(slopes[i])
            previous[i] = slopes[i]
        measure(predict, w, task, errors)
        epoch += 1
    assign(w, best)
    return epoch


@kernel(signature=TRAINER)
def adam(predict: Kernel, jacobian: Kernel, gradient: Kernel, w: Floats, task: TrainingTask, curve: Floats) -> int:
    best, slopes, mean, square = w.copy(), np.empty(len(w)), np.zeros(len(w)), np.zeros(len(w))
    errors, epoch, mean_bias, square_bias = np.empty(len(task.y)), 0, 1.0, 1.0
    measure(predict, w, task, errors)
    while not record_epoch(epoch, w, errors, task, best, curve):
        order = task.orders[epoch % len(task.orders)]
        for first in range(0, len(order), task.batch):
            gradient(w, task.shape, task.x, task.y, order[first : first + task.batch], slopes)
            mean_bias, square_bias = 0.9 * mean_bias, 0.999 * square_bias
            rate, unbias = task.rate / (1 - mean_bias), 1 / (1 - square_bias)
            for i in range(len(w)):
                mean[i] = 0.9 * mean[i] + 0.1 * slopes[i]
                square[i] = 0.999 * square[i] + 0.001 * slopes[i] * slopes[i]
                w[i] -= rate * mean[i] / (math.sqrt(unbias * square[i]) + 1e-7)
        measure(predict, w, task, errors)
        epoch += 1
    assign(w, best)
    return epoch
