"""Values far from those on both sides of them. A run of zeros counts as one value."""

import numpy as np
import polars as pl

from epivane.checking.findings import Finding
from epivane.checking.values import SUBSTANTIAL, Values, logs
from epivane.core.arrays import Bools, Floats, Ints

LOW = 20  # the lower neighbour over the value; holidays and lockdowns take less
_HIGH = 5  # the value over the higher neighbour
_LEAST_SPIKE = 30  # cases; a smaller cluster harms no model
_BEYOND_USUAL = 4  # times the usual step nearby
_RECENT = 3  # last values, on which a forecast leans so heavily that a false low costs more than a lost true one
_BEYOND_USUAL_LATELY, _SUBSTANTIAL_LATELY = 2, 7
_ALIKE = 0.5  # an excess, in logs, that is this share of another is of the same kind
_IMPOSSIBLE = 50  # times the higher neighbour, which a value of 100 times its true size passes despite noise
_IMPOSSIBLE_RECORD = 100  # times the highest earlier value: a last value may begin an epidemic, so it needs more


def find_high(known: Values) -> list[pl.DataFrame]:
    merged = known.merged
    higher = np.fmax(*merged.neighbours)
    index = np.flatnonzero(merged.values > _HIGH * higher)
    index = index[merged.values[index] >= _LEAST_SPIKE * merged.units(index)]
    index = index[is_wild(merged, index)]

    values, higher, units, last = merged.values[index], higher[index], merged.units(index), merged.is_last[index]
    records = np.zeros(merged.positions.max(initial=0) + 1)
    np.maximum.at(records, merged.positions, np.where(merged.is_last, 0.0, merged.values))
    impossible = np.where(
        last,
        (values >= _IMPOSSIBLE_RECORD * records[merged.positions[index]]) & (higher >= SUBSTANTIAL * units),
        values >= _IMPOSSIBLE * (higher + SUBSTANTIAL * units),
    )
    spike, jump = ~impossible & ~last, ~impossible & last
    return [
        Finding.TOO_HIGH.rows(*merged.columns(index[impossible]), _bridge(merged, index[impossible])),
        Finding.SPIKE.rows(*merged.columns(index[spike]), _between(merged, index[spike])),
        Finding.JUMP.rows(*merged.columns(index[jump]), values[jump]),
    ]


def find_low(known: Values) -> list[pl.DataFrame]:
    merged = known.merged
    lower = np.fmin(*merged.neighbours)
    # How a series begins and whether its closing zeros are true are other questions.
    between = ~merged.is_first & ~(merged.is_last & (merged.values == 0))
    index = np.flatnonzero((merged.values * LOW < lower) & between & ~known.is_lasting)
    recent = np.isnan(merged.around(index, np.array([_RECENT]))[:, 0]) & ~merged.is_last[index]
    recent &= known.run_lengths[index] == 1
    substantial = lower[index] >= np.where(recent, _SUBSTANTIAL_LATELY, SUBSTANTIAL) * merged.units(index)
    index, recent = index[substantial], recent[substantial]
    index = index[is_wild(merged, index, np.where(recent, _BEYOND_USUAL_LATELY, _BEYOND_USUAL))]
    zero, single = merged.values[index] == 0, known.run_lengths[index] == 1
    return [
        Finding.TOO_LOW.rows(*merged.columns(index[~zero]), _bridge(merged, index[~zero])),
        Finding.FALSE_ZERO.rows(*merged.columns(index[zero & single]), _bridge(merged, index[zero & single])),
        Finding.FALSE_ZERO.rows(*known.columns(known.in_runs(index[~single]))),
    ]


def _between(merged: Values, index: Ints) -> Floats:
    """The mean of the neighbours in whole cases, but at most twice the lower, in case the other is wild too."""
    sides, units = [side[index] for side in merged.neighbours], merged.units(index)
    lower = np.fmin(*sides)
    return lower + units * np.rint(np.minimum((np.fmax(*sides) - lower) / 2, lower) / units)


def _bridge(merged: Values, index: Ints) -> Floats:
    """What models learn for a value set aside. Near the end of a series a gap would cost them far more than this."""
    return np.where(merged.is_first[index] | merged.is_last[index], np.nan, _between(merged, index))


def is_wild(merged: Values, index: Ints, beyond_usual: Floats | float = _BEYOND_USUAL) -> Bools:
    """Whether each value leaves its neighbours by far more than is usual, and nothing like it is near or yearly."""
    units = merged.units(index)
    excess = _excess(merged, index, units)
    wild = np.abs(excess) >= merged.usual_step(index) + np.log(beyond_usual)
    wild &= _excess(merged, index, units, reach=2) / excess >= _ALIKE
    # A short season or a yearly closure shows in most other years; two typos a year apart are neither.
    others = merged.in_other_years(index[wild])
    theirs = _excess(merged, others.ravel(), units[wild].repeat(np.prod(others.shape[1:]))).reshape(others.shape)
    alike = (others >= 0) & (theirs / excess[wild, None, None] >= _ALIKE)
    wild[wild] = 2 * alike.any(axis=2).sum(axis=1) <= (others >= 0).any(axis=2).sum(axis=1)
    return wild


def _excess(merged: Values, index: Ints, units: Floats, reach: int = 1) -> Floats:
    """How far, in logs, each value lies above both values `reach` places away, or below them if negative."""
    before, own, after = logs(merged.around(index, np.array([-reach, 0, reach])), units[:, None]).T
    return own - own.clip(np.fmin(before, after), np.fmax(before, after))
