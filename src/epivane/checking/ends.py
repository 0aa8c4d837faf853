"""Where a file really ends: rows that lie far past the rest, and zeros written for periods not yet published."""

import numpy as np

from epivane.checking.lone import LOW, is_wild
from epivane.checking.values import SUBSTANTIAL, Values
from epivane.core.arrays import Bools, Ints
from epivane.core.frequency import Frequency

_FAR = 3  # periods after the row before, for a single series
_FAR_DAYS_ALONE = 56  # where no other series shows that the file has ended, a few missed reports are likelier
_LONGER = 2  # a gap or a run of zeros has no precedent if it is over this many times as long as any before
_STRAY_ROWS = 3  # at most, in a small file
_STRAY_SHARE = 0.05  # of a usual period's rows; more are a return to reporting
_MISSING_CASES = 30  # that a run of zeros must stand in for, if its length is all that speaks against it
_STRAGGLER = 100  # the last real value over one that begins the zeros; a true fall leaves more
_YEARS_OF_PRECEDENT = 3
_LOW_LEVELS = (0.05, 0.25)  # shares of those years; a fall passes the first, and then half of the second
_CERTAIN = 200  # cases; so many do not fall to none in one period, even at the end of a season


def find_stray_rows(steps: Ints, frequency: Frequency) -> Bools:
    """Of rows in these periods, the few after a gap in the whole panel that is far longer than any before it."""
    stray, first = np.zeros(len(steps), bool), steps.min()
    rows = np.bincount(steps - first)
    periods, rows = first + np.flatnonzero(rows), rows[rows > 0]
    gaps = np.diff(periods)
    later = np.cumsum(rows[::-1])[::-1][1:]
    precedent = np.maximum.accumulate(np.append(np.inf if len(gaps) < _FAR else 1, gaps[:-1]))
    few = (later <= max(_STRAY_ROWS, _STRAY_SHARE * np.median(rows))) & (_LONGER * later < len(steps) - later)
    far = 2 if np.median(rows) > 1 else max(_FAR, frequency.periods_in(_FAR_DAYS_ALONE))
    for gap in np.flatnonzero((gaps >= far) & (gaps - 1 > _LONGER * (precedent - 1)) & few)[::-1]:
        # Rows in consecutive periods, or of most series at once, are reports.
        if gaps[gap:].min() > 1 and rows[gap + 1 :].max() <= max(np.median(rows) / 2, 1):
            stray = steps > periods[gap]
    return stray


def without_stragglers(known: Values) -> Values:
    """With zeros for the odd case among the zeros that end a series, such as a misdated one."""
    lasts, back = np.flatnonzero(known.is_last), np.arange(np.ceil(known.calendar.year_length) + 2, dtype=np.int64)
    recent = known.around(lasts, -back)
    tail, before = recent[:, :-2], np.minimum(recent[:, 1:-1], recent[:, 2:])
    begins = (tail.cumsum(axis=1) * LOW < before) & (tail * _STRAGGLER < before)
    begins &= 2 * np.sign(tail).cumsum(axis=1) <= back[1:-1]  # at least half are zeros
    within = np.logical_or.accumulate(begins[:, ::-1], axis=1)[:, ::-1]
    return known.with_values((lasts[:, None] - back[:-2])[within & (tail > 0)], 0)


def find_closing_zeros(known: Values) -> Bools:
    """The zeros that end a series and that its past speaks against. Over a year of them is believed."""
    merged = known.merged
    index = np.flatnonzero(merged.is_last & (merged.values == 0) & ~merged.is_first & ~known.is_lasting)
    if not len(index):
        return np.zeros(len(known), bool)
    before = merged.around(index, np.array([-1, -2, -3])) / merged.units(index)[:, None]
    # The last period to be published may itself be only begun.
    begun = (before[:, 0] * LOW < before[:, 1]) & (before[:, 1] >= _CERTAIN)
    last, previous = np.where(begun[:, None], before[:, 1:], before[:, :2]).T
    substantial = (last >= SUBSTANTIAL) & (previous > 0)
    index, last, previous = index[substantial], last[substantial], previous[substantial]

    expected = last * np.sqrt(np.minimum(last / previous, 1))  # a fall goes on, at half its pace
    lengths = known.run_lengths[index]
    too_long = (lengths > _LONGER * _longest_runs(known, index)) & (lengths * expected >= _MISSING_CASES)
    others = merged.in_other_years(index)
    off_season = ((others >= 0) & (merged.values[others] == 0)).any(axis=(1, 2)) & (last < _CERTAIN)
    false = too_long & (expected >= SUBSTANTIAL) | is_wild(merged, index) & ~off_season
    index, last = index[false], last[false]
    # A series that had left its range for two periods was on its way to zero. A single low period may be only begun.
    past = merged.around(index, -np.arange(1, _YEARS_OF_PRECEDENT * known.calendar.season + 2))
    fading = (past[:, 0] < np.fmin.reduce(past[:, 1:], axis=1)) & (last < _CERTAIN)
    rare, low = np.nanquantile(past[fading, 1:], _LOW_LEVELS, axis=1).reshape(2, -1)
    fading[fading] = (past[fading, 1] < rare) & (2 * past[fading, 0] < low)
    return known.in_runs(index[~fading])


def _longest_runs(known: Values, index: Ints) -> Ints:
    """The longest run of zeros in the years before each of these closing runs."""
    merged, longest = known.merged, np.zeros(known.positions.max(initial=0) + 1, np.int64)
    since = np.full(len(longest), np.inf)
    since[merged.positions[index]] = merged.periods[index] - _YEARS_OF_PRECEDENT * known.calendar.year_length
    recent = merged.periods + known.run_lengths > since[merged.positions]
    runs = (merged.values == 0) & ~merged.is_last & ~merged.is_first & recent
    np.maximum.at(longest, merged.positions[runs], known.run_lengths[runs])
    return longest[merged.positions[index]]
