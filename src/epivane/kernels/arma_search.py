"""The Hyndman-Khandakar stepwise search over ARMA orders, with every fit inside one call."""

import math

import numpy as np

from epivane.core.arrays import Floats, Ints
from epivane.kernels.arma import Problem, run_filter
from epivane.kernels.arma_polynomials import PARTS, lag_polynomial
from epivane.kernels.jit import helper, kernel
from epivane.kernels.lanes import WIDTH
from epivane.kernels.least_squares import MIN_SQUARES, minimise, nudge

MAX_CANDIDATES = 94
CONSTANT = PARTS  # a form is the orders p, q, P, Q, then 1 if the last regressor is used
SMALLEST_ROOT = 1.01
ROUGH, FINE = 0.02, 1e-6  # the gain in log-likelihood at which a fit stops

_FIRST_FORMS = np.array([[0, 0, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1], [2, 2, 1, 1]])
_PAIRS = [(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)]
_MOVES = np.array(
    [*([0, 0, *pair, 0] for pair in _PAIRS), *([*pair, 0, 0, 0] for pair in _PAIRS), [0, 0, 0, 0, -1], [0, 0, 0, 0, 1]]
)


@helper
def _clear_of_unit_circle(parameters: Floats, form: Ints) -> bool:
    """Whether each factor's roots lie beyond SMALLEST_ROOT (the Schur-Cohn test)."""
    points = nudge(parameters, form, 0, 0)
    for part in range(PARTS):
        factor, scale = lag_polynomial(points, part, form[part]), 1.0
        for i in range(form[part] + 1):
            factor[i] = factor[i * WIDTH] * scale
            scale *= SMALLEST_ROOT
        for down in range(form[part]):
            n = form[part] - down
            partial = factor[n] / factor[0]
            if not abs(partial) < 1.0:
                return False
            for i in range(n // 2 + 1):
                factor[i], factor[n - i] = factor[i] - partial * factor[n - i], factor[n - i] - partial * factor[i]
    return True


@helper
def _is_new(forms: Ints, count: int, limits: Ints) -> bool:
    """Whether the form in row `count` is within the limits and unlike those before it."""
    for part in range(PARTS + 1):
        if not limits[0, part] <= forms[count, part] <= limits[1, part]:
            return False
    for earlier in range(count):
        alike = 0
        for part in range(PARTS + 1):
            alike += forms[earlier, part] == forms[count, part]
        if alike > PARTS:
            return False
    return True


@helper
def _start(form: Ints, source: Floats, partials: int, parameters: Floats, free: Ints) -> int:
    """Copy from `source` the parameters that this form has, list them in `free`, and count them."""
    count = 0
    for i in range(len(source)):
        used = i // PARTS < form[i % PARTS] if i < partials else i < len(source) - 1 or form[CONSTANT] == 1
        parameters[i] = source[i] if used else 0.0
        free[count] = i
        count += used
    return count


@kernel
def search(
    problem: Problem,
    limits: Ints,
    start: Floats,
    penalties: Floats,
    observations: int,
    forms: Ints,
    estimates: Floats,
    squares: Floats,
    accepted: Ints,
) -> tuple[int, int]:
    """Fill a row of the last four arrays for each form tried; return how many there are, and the best's row.

    `limits` holds the least and the greatest form. `penalties` is the criterion's, by number of coefficients.
    """
    partials = len(start) - (problem[0].shape[1] - 1)
    free = np.empty(len(start), np.int64)
    count, best, least, move = 0, 0, math.inf, -len(_FIRST_FORMS)
    while move < len(_MOVES) and count < MAX_CANDIDATES:
        for part in range(PARTS + 1):
            if move >= 0:
                forms[count, part] = forms[best, part] + _MOVES[move, part]
            else:
                wanted = _FIRST_FORMS[move, part] if part < PARTS else 1
                wanted = wanted if wanted > limits[0, part] else limits[0, part]
                forms[count, part] = wanted if wanted < limits[1, part] else limits[1, part]
        move += 1
        if not _is_new(forms, count, limits):
            continue
        form, parameters = forms[count], estimates[count]
        terms = _start(form, estimates[best] if move > 0 else start, partials, parameters, free)
        score, gain = math.inf, ROUGH
        for _ in range(2):  # only a form that takes the lead is worth a fine fit
            tolerance = 2.0 * gain / observations
            squares[count] = minimise(run_filter, problem, form, parameters, free, terms, partials, tolerance)
            score, gain = observations * math.log(squares[count] + MIN_SQUARES) + penalties[terms], FINE
            accepted[count] = score < math.inf and _clear_of_unit_circle(parameters, form)
            if count > 0 and not (accepted[count] and score < least):
                break
        if accepted[count] and score < least:
            best, least, move = count, score, move if move < 0 else 0
        count += 1
    return count, best
