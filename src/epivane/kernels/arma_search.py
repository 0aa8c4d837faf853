"""The search over ARMA orders, with every fit inside one call.

It takes Hyndman and Khandakar's steps from the leading form. Where they would stop, it steps from the next best forms.
"""

import math

import numpy as np

from epivane.core.arrays import Floats, Ints
from epivane.kernels.arma import Problem, run_filter
from epivane.kernels.arma_polynomials import PARTS, lag_polynomial
from epivane.kernels.jit import helper, kernel
from epivane.kernels.lanes import WIDTH
from epivane.kernels.least_squares import COLUMNS, MIN_SQUARES, minimise, nudge

MAX_CANDIDATES = 120
CONSTANT = PARTS  # a form is the orders p, q, P, Q, then 1 if the last regressor is used
SMALLEST_ROOT = 1.01
ROUGH, FINE = 0.01, 1e-6  # the gain in log-likelihood at which a fit stops
_FORMS_WANTED = 80  # a stepwise search tries about 30, and often stops at a poor local best
_AFFORDABLE = 24_000  # periods filtered for one step of each form; longer series get the stepwise search alone
_COST_OF_A_TERM = 2.0  # in choosing whose neighbours to try: small forms are fitted sooner, and more surely

_FIRST_FORMS = np.array([[0, 0, 0, 0, 1], [1, 0, 1, 0, 1], [0, 1, 0, 1, 1], [2, 2, 1, 1, 1]])
_PAIRS = [(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)]
_MOVES = np.array(
    [[0, 0, 0, 0, -1], [0, 0, 0, 0, 1], *([0, 0, *pair, 0] for pair in _PAIRS), *([*pair, 0, 0, 0] for pair in _PAIRS)]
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


@helper
def _lowest(scores: Floats, allowed: Ints, count: int) -> int:
    """The row with the least score among those allowed, or -1."""
    lowest = -1
    for row in range(count):
        if allowed[row] and (lowest < 0 or scores[row] < scores[lowest]):
            lowest = row
    return lowest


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
    periods, columns = problem[0].shape
    partials, wanted = (
        len(start) - (columns - 1),
        min(_FORMS_WANTED, _AFFORDABLE / (periods * (1 + columns // COLUMNS))),
    )
    free, moves_left = np.empty(len(start), np.int64), np.empty(MAX_CANDIDATES, np.int64)
    scores, ranks, settled = np.empty(MAX_CANDIDATES), np.empty(MAX_CANDIDATES), np.empty(MAX_CANDIDATES, np.int64)
    count, started = 0, 0
    while True:
        leader, row, source = _lowest(scores, accepted, count), count, start
        is_open = leader >= 0 and moves_left[leader] > 0
        parent = leader if is_open else _lowest(ranks, moves_left, count)
        if started < len(_FIRST_FORMS):
            for part in range(PARTS + 1):
                forms[row, part] = min(max(_FIRST_FORMS[started, part], limits[0, part]), limits[1, part])
            started += 1
        elif leader >= 0 and not settled[leader] and (not is_open or count == MAX_CANDIDATES):
            row = leader
        elif parent >= 0 and count < (MAX_CANDIDATES if is_open else wanted):
            for part in range(PARTS + 1):
                forms[row, part] = forms[parent, part] + _MOVES[-moves_left[parent], part]
            moves_left[parent] -= 1
            source = estimates[parent]
        else:
            return count, max(leader, 0)
        if row == count and not _is_new(forms, count, limits):
            continue
        # A leader is settled by a fine fit from the usual start, so that naming its form gives the same model.
        settled[row] = row < count or count == 0
        form, parameters = forms[row], estimates[row]
        terms = _start(form, source, partials, parameters, free)
        tolerance = 2.0 * (FINE if settled[row] else ROUGH) / observations
        squares[row] = minimise(run_filter, problem, form, parameters, free, terms, partials, tolerance)
        scores[row] = observations * math.log(squares[row] + MIN_SQUARES) + penalties[terms]
        accepted[row] = scores[row] < math.inf and _clear_of_unit_circle(parameters, form)
        ranks[row] = scores[row] + _COST_OF_A_TERM * terms
        if row == count:
            moves_left[row], count = len(_MOVES), count + 1
