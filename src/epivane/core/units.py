"""What one case amounts to, so that counts, rates and percentages can all be treated as cases.

Every function takes windows [series, periods] with NaN in the gaps.
"""

import numpy as np

from epivane.core.arrays import Bools, Floats

_NOISE_OVER_POISSON = 4.0  # variance over mean, in a typical series of counts
_FINEST_GRID = 1e-7  # of the largest value; anything finer is rounding error
_BEYOND_CHANCE = np.log(1000)
_ENOUGH_FRACTIONS = 5  # distinct ones; fewer always share some divisor
_MAX_IMPUTED = 0.25  # well below a half, the share of fractions among halves
_WILD_BEND = 5  # times the usual one; a typo bends a series so, and noise does not
_OFTEN_ZERO = 0.1  # a share of the values
_REGULARLY = 3  # to one
_SKIPPED_STEPS = 9.5  # between zero and the smallest value, times the evidence, that chance does not explain


def one_case(windows: Floats, grids: Floats | None = None) -> Floats:
    """The grid's step, unless there is none or it is only the decimals that a rare disease's rate was rounded to."""
    units = grid(windows) if grids is None else grids.copy()
    known = (~np.isnan(windows)).sum(axis=-1).clip(min=1)
    mean, smallest = np.nansum(windows, axis=-1) / known, np.where(windows > 0, windows, np.inf).min(axis=-1)
    zeros = (windows == 0).sum(axis=-1)
    # A series that reaches zero also has single cases, so steps that it always skips are no cases. Each zero of a
    # rate is evidence of that; whole numbers need many.
    evidence = np.where(units < 1, zeros, zeros > _OFTEN_ZERO * known)
    skips = (evidence > 0) & (smallest > units * (1 + _SKIPPED_STEPS / evidence.clip(min=1)))
    if (units > 0).all() and not skips.any():  # as for most counts, and far quicker for one series
        return units
    skips[skips] = ~_closes_on_weekdays(windows[skips])
    guessed = (mean > 0) & ((units == 0) | skips)
    implied = mean[guessed] * _implied_by_noise(windows[guessed] / mean[guessed, None])
    implied[evidence[guessed] > 0] *= _NOISE_OVER_POISSON
    units[guessed] = np.maximum(np.minimum(smallest[guessed], implied), units[guessed])
    return np.where(units > 0, units, np.where(mean > 0, mean * _FINEST_GRID, 1.0))


def _closes_on_weekdays(windows: Floats) -> Bools:
    """Whether the zeros keep to some places in every seven, as those of closed weekends do and no rare disease's."""
    places = np.arange(windows.shape[1])[:, None] % 7 == np.arange(7)
    zeros, others = (np.matmul(kind, places, dtype=np.float64) for kind in (windows == 0, windows > 0))
    closed, open_ = zeros > _REGULARLY * others, others > _REGULARLY * zeros
    return (closed | open_).all(axis=1) & closed.any(axis=1) & open_.any(axis=1) & (zeros + others > 2).all(axis=1)


def grid(windows: Floats) -> Floats:
    """The step that a window's values are multiples of: 1 for most counts, and 0 where there is none.

    The values may have been rounded since, and counts may have some imputed fractions among them.
    """
    values = np.nan_to_num(windows)
    fractions = values != np.rint(values)
    whole = fractions.sum(axis=-1) <= _MAX_IMPUTED * (values > 0).sum(axis=-1)
    ordered = np.sort(np.where(fractions & whole[:, None], 0.0, values), axis=-1)
    gaps = np.diff(ordered, prepend=0)
    steps = np.ones(len(windows))
    rows = ~(whole & (gaps == 1).any(axis=-1))  # most counts are settled by this alone
    if rows.any():
        ordered, gaps, whole = ordered[rows], gaps[rows], whole[rows]
        distinct, has_zero = (gaps > 0).sum(axis=-1), (windows[rows] == 0).any(axis=-1)
        step = _common_divisor(gaps, ordered[:, -1])
        # A few values always share some divisor, by chance.
        unlikely = distinct * np.log(step.clip(min=1)) >= _BEYOND_CHANCE
        credible = np.where(whole, unlikely, (distinct >= _ENOUGH_FRACTIONS) | has_zero) & (distinct + has_zero > 1)
        steps[rows] = _before_rounding(ordered, gaps, np.where(credible, step, whole))
    return steps


def _common_divisor(gaps: Floats, largest: Floats) -> Floats:
    """Euclid's algorithm on all of a row's gaps at once, until a step fits; zero if none does."""
    steps, rows, remainders = np.zeros(len(gaps)), np.arange(len(gaps)), gaps
    while len(rows):
        step = np.where(remainders > _FINEST_GRID * largest[rows, None], remainders, np.inf).min(axis=-1)
        rows, step = rows[step < np.inf], step[step < np.inf]
        # A true step divides the largest value, which gives it back the digits that the remainders lost.
        exact = largest[rows] / np.rint(largest[rows] / step)
        fits = _remainders(gaps[rows], exact).max(axis=-1, initial=0) < 1e-6 * exact
        steps[rows[fits]] = exact[fits]
        rows = rows[~fits]
        remainders = _remainders(gaps[rows], step[~fits])
    return steps


def _before_rounding(ordered: Floats, gaps: Floats, decimals: Floats) -> Floats:
    """A larger step whose multiples, rounded to these decimals, are the values; or else the decimals themselves."""
    least = np.where(gaps > 0, gaps, np.inf).min(axis=-1)
    rows = np.flatnonzero((decimals > 0) & (least > 1.5 * decimals) & (least < np.inf))
    ordered, gaps, decimal = ordered[rows], gaps[rows], decimals[rows]
    # Rounding makes gaps of one case differ by a decimal. Their mean counts the cases in wider gaps, and so on.
    single = (gaps > 0) & (gaps < (least[rows] + 1.5 * decimal)[:, None])
    step = (gaps * single).sum(axis=-1) / single.sum(axis=-1)
    for widest in (4, 16, np.inf):
        cases = np.rint(gaps / step[:, None])
        step = (gaps * (cases <= widest)).sum(axis=-1) / (cases * (cases <= widest)).sum(axis=-1)
    # The step has the rounding error of the largest value, in proportion.
    allowed = 0.501 * decimal[:, None] * (1 + ordered / ordered[:, -1:])
    fits = (_remainders(ordered, step) <= allowed).all(axis=-1)
    unlikely = ((gaps > 0).sum(axis=-1) - 2) * np.log(step / (1.5 * decimal)) >= _BEYOND_CHANCE
    steps = decimals.copy()
    steps[rows[fits & unlikely]] = step[fits & unlikely]
    return steps


def _remainders(values: Floats, steps: Floats) -> Floats:
    return np.abs(values - np.rint(values / steps[:, None]) * steps[:, None])


def _implied_by_noise(rates: Floats) -> Floats:
    # Square roots of Poisson counts have variance 1/4, so their second differences have a mean size of about 1.
    bends = np.abs(np.diff(np.sqrt(rates), 2))
    # Sparse series are mostly flat, so the usual bend is the median of those that there are.
    ordered = np.sort(np.where(bends > 0, bends, np.inf), axis=-1)
    usual = np.take_along_axis(ordered, (bends > 0).sum(axis=-1, keepdims=True) // 2, -1) if bends.size else 0
    bends[bends > _WILD_BEND * usual] = np.nan
    count = (~np.isnan(bends)).sum(axis=-1)
    return np.where(count >= 3, (np.nansum(bends, axis=-1) / count.clip(min=1)) ** 2 / _NOISE_OVER_POISSON, 0.02)
