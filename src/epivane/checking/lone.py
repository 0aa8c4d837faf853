"""Values far from those on both sides of them. A run of zeros counts as one value."""

import numpy as np
import polars as pl

from epivane.checking.findings import Finding
from epivane.checking.values import SUBSTANTIAL, Values, logs
from epivane.core.arrays import Bools, Floats, Ints

LOW = 20  # the lower neighbour over the value; holidays and lockdowns take less
_HIGH = 5  # the value over the higher neighbour
_MIN_SPIKE = 30  # cases; a smaller cluster harms no model
_NEAR = 4  # places on either side, among which two high values are still lone
_BEYOND_USUAL = 4  # times the usual step nearby
_RECENT = 3  # last values, on which a forecast leans so heavily that a false low costs more than a lost true one
_BEYOND_USUAL_LATELY, _SUBSTANTIAL_LATELY = 2, 7
_MAX_FALSE_ZEROS = 2  # in a row; more may be a lockdown
_ALIKE = 0.5  # an excess, in logs, that is this share of another is of the same kind
_IMPOSSIBLE = 50  # times the higher neighbour, which a value of 100 times its true size passes despite noise
_IMPOSSIBLE_RECORD = 100  # times the highest earlier value: a last value may begin an epidemic, so it needs more


def find_high(known: Values, complete_until: int) -> list[pl.DataFrame]:
    """A delay makes no value too high, so incomplete periods are judged too. But they cannot show that a rise ended."""
    merged = known.merged
    lowered = _lower_outliers(merged)
    index = np.flatnonzero(merged.values > _HIGH * np.fmax(*lowered.neighbours))
    index = index[merged.values[index] >= _MIN_SPIKE * merged.units(index)]
    index = index[is_wild(merged, index, among=lowered)]

    values, higher, units = merged.values[index], np.fmax(*merged.neighbours)[index], merged.units(index)
    lower_later = merged.around(index, np.array([1, 2])) * _HIGH < values[:, None]
    ended = (lower_later & (merged.periods[index, None] + [1, 2] <= complete_until)).any(axis=1)
    lone = (ended | lower_later.all(axis=1)) & (values >= _IMPOSSIBLE * (higher + SUBSTANTIAL * units))
    records = np.zeros(merged.positions.max(initial=0) + 1)
    np.maximum.at(records, merged.positions, merged.with_values(index[lone | ~ended], 0).values)
    unheard_of = values >= _IMPOSSIBLE_RECORD * np.fmax(records[merged.positions[index]], higher)
    impossible = lone | unheard_of & (higher >= SUBSTANTIAL * units)
    spike, jump = ~impossible & ended, ~impossible & ~ended
    learned = np.where(ended, _replacement(lowered, index), np.nan)
    return [
        Finding.TOO_HIGH.rows(*merged.columns(index[impossible]), learned[impossible]),
        Finding.SPIKE.rows(*merged.columns(index[spike]), _between(lowered, index[spike])),
        Finding.JUMP.rows(*merged.columns(index[jump]), values[jump]),
    ]


def _lower_outliers(merged: Values) -> Values:
    """With each value lowered that is far above all but one of those near it. Or two typos would hide each other."""
    index = np.flatnonzero(~(merged.values <= _HIGH * np.minimum(*merged.neighbours)))  # and those at the ends
    third = -np.sort(-merged.around(index, np.arange(-_NEAR, _NEAR + 1)), axis=1)[:, 2]
    high = merged.values[index] > _HIGH * third
    return merged.with_values(index[high], third[high])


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
    zero, lengths = merged.values[index] == 0, known.run_lengths[index]
    single, lull = lengths == 1, lengths > _MAX_FALSE_ZEROS
    return [
        Finding.TOO_LOW.rows(*merged.columns(index[~zero]), _replacement(merged, index[~zero])),
        Finding.FALSE_ZERO.rows(*merged.columns(index[zero & single]), _replacement(merged, index[zero & single])),
        Finding.FALSE_ZERO.rows(*known.columns(known.in_runs(index[~single & ~lull]))),
        Finding.LULL.rows(*known.columns(known.in_runs(index[lull]))),
    ]


def _between(merged: Values, index: Ints) -> Floats:
    """The mean of the neighbours in whole cases, but at most twice the lower, in case the other is wild too."""
    sides, units = [side[index] for side in merged.neighbours], merged.units(index)
    lower = np.fmin(*sides)
    return lower + units * np.rint(np.minimum((np.fmax(*sides) - lower) / 2, lower) / units)


def _replacement(merged: Values, index: Ints) -> Floats:
    """What models learn for a value set aside. Near the end of a series a gap would cost them far more than this."""
    return np.where(merged.is_first[index] | merged.is_last[index], np.nan, _between(merged, index))


def is_wild(merged: Values, index: Ints, beyond: Floats | float = _BEYOND_USUAL, among: Values | None = None) -> Bools:
    """Whether each value leaves its neighbours by far more than is usual, and nothing like it is near or yearly."""
    if not len(index):
        return np.zeros(0, bool)
    among = among or merged

    def excess(places: Ints, reach: int = 1) -> Floats:
        """How far, in logs, each value lies above both values `reach` places away, or below them if negative."""
        before, after = logs(among.around(places, np.array([-reach, reach])), merged.units(places)[:, None]).T
        own = logs(merged.values[places], merged.units(places))
        return own - own.clip(np.fmin(before, after), np.fmax(before, after))

    own = excess(index)
    wild = (np.abs(own) >= among.usual_step(index) + np.log(beyond)) & (excess(index, 2) / own >= _ALIKE)
    # A short season or a yearly closure shows in most other years; two typos a year apart are neither.
    others = merged.in_other_years(index[wild])
    alike = (others >= 0) & (excess(others.ravel()).reshape(others.shape) / own[wild, None, None] >= _ALIKE)
    wild[wild] = 2 * alike.any(axis=2).sum(axis=1) <= (others >= 0).any(axis=2).sum(axis=1)
    return wild
