"""Levenberg-Marquardt and Bayesian regularisation, with MATLAB's constants.

Both solve in the smaller of two spaces, that of the weights or that of the rows. The step is the same in either.
"""

import numpy as np

from epivane.core.arrays import Floats
from epivane.kernels.jit import helper, kernel
from epivane.kernels.linalg import cholesky, cholesky_solve
from epivane.kernels.nets.interface import Kernel
from epivane.kernels.nets.training import TRAINER, TrainingTask, assign, measure, record_epoch, squared_length

MIN_GRADIENT = 1e-7
MAX_DAMPING = 1e10

# Sums may be reordered here, which lets them run on vector units.
summing = kernel(fastmath={"contract", "reassoc"})


@summing
def _gram(lines: Floats, out: Floats) -> None:
    """The lower triangle of lines · linesᵀ, two lines by two at a time."""
    last = len(lines) - 1
    for i in range(0, len(lines), 2):
        for j in range(0, i + 1, 2):
            next_i, next_j = min(i + 1, last), min(j + 1, last)
            a, b, c, d = lines[i], lines[next_i], lines[j], lines[next_j]
            ac, ad, bc, bd = 0.0, 0.0, 0.0, 0.0
            for k in range(len(a)):
                ac += a[k] * c[k]
                ad += a[k] * d[k]
                bc += b[k] * c[k]
                bd += b[k] * d[k]
            out[i, j], out[i, next_j], out[next_i, j], out[next_i, next_j] = ac, ad, bc, bd


@summing
def _multiply(lines: Floats, vector: Floats, out: Floats) -> None:
    for i in range(len(lines)):
        total = 0.0
        for k in range(len(vector)):
            total += lines[i, k] * vector[k]
        out[i] = total


@summing
def _factorise(gram: Floats, ridge: float, factor: Floats) -> bool:
    for i in range(len(gram)):
        for j in range(i + 1):
            factor[i, j] = gram[i, j]
        factor[i, i] += ridge
    return cholesky(factor, len(gram))


@summing
def _inverse_trace(factor: Floats) -> float:
    """tr((L Lᵀ)⁻¹), which is the sum of the squares of L⁻¹; four of its columns at a time."""
    size, trace = len(factor), 0.0
    columns = np.empty((4, size))
    for j in range(0, size, 4):
        a, b, c, d = columns[0], columns[1], columns[2], columns[3]
        for i in range(size - j):
            line, sum_a, sum_b, sum_c, sum_d = factor[j + i, j:], 0.0, 0.0, 0.0, 0.0
            for k in range(i):
                sum_a += line[k] * a[k]
                sum_b += line[k] * b[k]
                sum_c += line[k] * c[k]
                sum_d += line[k] * d[k]
            a[i], b[i] = ((i == 0) - sum_a) / line[i], ((i == 1) - sum_b) / line[i]
            c[i], d[i] = ((i == 2) - sum_c) / line[i], ((i == 3) - sum_d) / line[i]
            trace += a[i] * a[i] + b[i] * b[i] + c[i] * c[i] + d[i] * d[i]
    return trace


@helper
def _step(
    by_weight: Floats,
    by_row: Floats,
    factor: Floats,
    errors: Floats,
    w: Floats,
    decay: float,
    ridge: float,
    out: Floats,
) -> None:
    """w - (JᵀJ + ridge I)⁻¹ (Jᵀe + decay w), where `factor` is that of JᵀJ + ridge I or of JJᵀ + ridge I."""
    if len(by_row):
        pull = np.empty(len(errors))
        _multiply(by_row, w, pull)
        for k in range(len(pull)):
            pull[k] = errors[k] - decay / ridge * pull[k]
        cholesky_solve(factor, pull, len(pull))
        _multiply(by_weight, pull, out)
        for i in range(len(w)):
            out[i] = w[i] - decay / ridge * w[i] - out[i]
    else:
        _multiply(by_weight, errors, out)
        for i in range(len(w)):
            out[i] += decay * w[i]
        cholesky_solve(factor, out, len(w))
        for i in range(len(w)):
            out[i] = w[i] - out[i]


@helper
def _linearise(
    jacobian: Kernel, w: Floats, task: TrainingTask, by_weight: Floats, by_row: Floats, gram: Floats
) -> None:
    jacobian(w, task.shape, task.x, task.training, by_weight)
    for k in range(len(by_row)):
        for i in range(len(w)):
            by_row[k, i] = by_weight[i, k]
    _gram(by_row if len(by_row) else by_weight, gram)


@helper
def _descend(predict: Kernel, jacobian: Kernel, w: Floats, task: TrainingTask, curve: Floats, decays: np.bool_) -> int:
    """Minimise β Σe² + α Σw². Without `decays`, β stays 1 and α 0."""
    rows, size = len(task.training), min(len(w), len(task.training))
    by_weight, by_row = np.empty((len(w), rows)), np.empty((rows if rows < len(w) else 0, len(w)))
    gram, factor, best, trial = np.empty((size, size)), np.empty((size, size)), w.copy(), np.empty(len(w))
    errors, trained_errors = np.empty(len(task.y)), np.empty(rows)
    squares, epoch = rows * measure(predict, w, task, errors), 0
    alpha, beta, damping, settled = 0.0, 1.0, 0.001, False
    if decays:
        alpha, damping = len(w) / (2 * squared_length(w)), 0.005
        beta = (rows - len(w)) / (2 * squares) if rows > len(w) else 1.0
    while not (record_epoch(epoch, w, errors, task, best, curve) or settled):
        _linearise(jacobian, w, task, by_weight, by_row, gram)
        for k in range(rows):
            trained_errors[k] = errors[task.training[k]]
        _multiply(by_weight, trained_errors, trial)
        if 2 / rows * np.sqrt(squared_length(trial)) < MIN_GRADIENT:
            break
        objective, gain = beta * squares + alpha * squared_length(w), 0.0
        while not gain > 0 and damping <= MAX_DAMPING:
            ridge = (alpha + damping) / beta
            if _factorise(gram, ridge, factor):
                _step(by_weight, by_row, factor, trained_errors, w, alpha / beta, ridge, trial)
                squares = rows * measure(predict, trial, task, errors)
                gain = objective - beta * squares - alpha * squared_length(trial)
            damping = max(0.1 * damping, 1e-20) if gain > 0 else 10 * damping
        if not gain > 0:
            break
        assign(w, trial)
        epoch, settled = epoch + 1, gain < task.tolerance * objective
        if decays:
            # Once the damping is lost beside α, the step's factor is the one that γ needs.
            ready = damping < 1e-7 * alpha or _factorise(gram, alpha / beta, factor)
            gamma = size - alpha / beta * _inverse_trace(factor) if ready else float(size)
            alpha, beta = gamma / (2 * squared_length(w)), (rows - gamma) / (2 * squares)
    assign(w, best)
    return epoch


@kernel(signature=TRAINER)
def levenberg(predict: Kernel, jacobian: Kernel, gradient: Kernel, w: Floats, task: TrainingTask, curve: Floats) -> int:
    return _descend(predict, jacobian, w, task, curve, np.bool_(False))


@kernel(signature=TRAINER)
def bayesian(predict: Kernel, jacobian: Kernel, gradient: Kernel, w: Floats, task: TrainingTask, curve: Floats) -> int:
    return _descend(predict, jacobian, w, task, curve, np.bool_(True))
