"""From a seasonal ARMA model's parameters to its polynomials and its stationary covariance.

Parameters are one vector. It starts with partial autocorrelations, which lie in (-1, 1) exactly when the model is
stationary and invertible, interleaved as ar1, ma1, sar1, sma1, ar2 ...; the regression coefficients follow. A term
that a model lacks is zero. Polynomials in the lag are held in full, from their leading 1.
"""

from epivane.core.arrays import Ints
from epivane.kernels.jit import helper
from epivane.kernels.lanes import LaneArray, allocate_lanes, load, splat, store, total

AR, MA, SEASONAL_AR, SEASONAL_MA = range(4)
PARTS = 4


@helper
def lag_polynomial(points: LaneArray, part: int, order: int) -> LaneArray:
    """One of the four factors, from its partial autocorrelations (Durbin-Levinson)."""
    factor = allocate_lanes(order + 1)
    store(factor, 0, splat(1.0))
    for degree in range(1, order + 1):
        partial = load(points, (degree - 1) * PARTS + part)
        for i in range(degree // 2 + 1):
            low, high = load(factor, i), load(factor, degree - i)
            store(factor, i, low - partial * high)
            store(factor, degree - i, high - partial * low)
    return factor


@helper
def expand(points: LaneArray, orders: Ints, part: int, season: int, size: int) -> LaneArray:
    """The product of a regular factor and its seasonal one."""
    regular = lag_polynomial(points, part, orders[part])
    seasonal = lag_polynomial(points, part + 2, orders[part + 2])
    product = allocate_lanes(size)
    for j in range(orders[part + 2] + 1):
        for i in range(orders[part] + 1):
            store(product, j * season + i, load(product, j * season + i) + load(regular, i) * load(seasonal, j))
    return product


@helper
def state_covariance(ar: LaneArray, ma: LaneArray, degree: int) -> LaneArray:
    """The stationary covariance of the state with the series, whose first element is the series' variance.

    Solves ar(z) u(1/z) + ar(1/z) u(z) = ma(z) ma(1/z) by stepping the degree down, then up (Tunnicliffe Wilson, 1979).
    """
    u, reduced, partials = allocate_lanes(degree + 2), allocate_lanes(degree + 1), allocate_lanes(degree + 1)
    for j in range(degree + 1):
        store(reduced, j, load(ar, j))
        term = load(ma, j)
        if total(term * term) > 0.0:
            for i in range(j + 1):
                store(u, j - i, load(u, j - i) + term * load(ma, i))
    for down in range(degree):
        n = degree - down
        partial = load(reduced, n) / load(reduced, 0)
        store(partials, n, partial)
        for i in range(n // 2 + 1):
            low, high = load(reduced, i), load(reduced, n - i)
            store(reduced, i, low - partial * high)
            store(reduced, n - i, high - partial * low)
        top = load(u, n) / load(reduced, 0)
        store(u, n, top)
        for i in range(1, n):
            store(u, n - i, load(u, n - i) - top * load(reduced, i))
    store(u, 0, 0.5 * load(u, 0) / load(reduced, 0))
    for n in range(1, degree + 1):
        partial = load(partials, n)
        for i in range(n // 2 + 1):
            low, high = load(u, i), load(u, n - i)
            store(u, i, low - partial * high)
            store(u, n - i, high - partial * low)
    half_variance = load(u, 0)
    for i in range(degree + 1):
        store(u, i, load(u, i) + half_variance * load(ar, i))
    return u
