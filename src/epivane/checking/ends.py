"""Where a file really ends: rows that lie far past the rest, and zeros written for periods not yet published."""

import numpy as np

from epivane.checking.lone import LOW, is_wild
from epivane.checking.values import SUBSTANTIAL, Values
from epivane.core.arrays import Bools, Ints

_FAR = 3  # periods after the row before, at least
_FAR_DAYS_ALONE = 56  # where no other series shows that the file has ended, a few missed reports are likelier
_LONGER = 2  # a gap or a run of zeros has no precedent if it is over this many times as long as any before
_STRAY_ROWS = 3  # at most, in a small file
_STRAY_SHARE = 0.05  # of a usual period's rows; more are a return to reporting
_YEARS_OF_PRECEDENT = 3
_MISSING_CASES = 30  # that a run of zeros must stand in for, if its length is all that speaks against it
_CERTAIN = 200  # cases; so many do not fall to none in one period, even at the end of a season


def find_stray_rows(known: Values) -> Bools:
    """The few rows after a gap in the whole panel that is far longer than any before it."""
    stray = np.zeros(len(known), bool)
    first = known.periods.min()
    rows = np.bincount(known.periods - first)
    periods, rows = first + np.flatnonzero(rows), rows[rows > 0]
    gaps = np.diff(periods)
    later = np.cumsum(rows[::-1])[::-1][1:]
    precedent = np.maximum.accumulate(np.append(np.inf if len(gaps) < _FAR else 1, gaps[:-1]))
    few = (later <= max(_STRAY_ROWS, _STRAY_SHARE * np.median(rows))) & (_LONGER * later < len(known) - later)
    far = _FAR if np.median(rows) > 1 else max(_FAR, known.calendar.frequency.periods_in(_FAR_DAYS_ALONE))
    for gap in np.flatnonzero((gaps >= far) & (gaps > _LONGER * precedent) & few)[::-1]:
        # Rows in consecutive periods, or of most series at once, are reports.
        if gaps[gap:].min() > 1 and rows[gap + 1 :].max() <= max(np.median(rows) / 2, 1):
            stray = known.periods > periods[gap]
    return stray


def find_closing_zeros(known: Values) -> Bools:
    """The zeros that end a series and that its past speaks against. Over a year of them is believed."""
    merged = known.merged
    index = np.flatnonzero(merged.is_last & (merged.values == 0) & ~merged.is_first & ~known.is_lasting)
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
    return known.in_runs(index[false])


def _longest_runs(known: Values, index: Ints) -> Ints:
    """The longest run of zeros in the years before each of these closing runs."""
    merged, longest = known.merged, np.zeros(known.positions.max(initial=0) + 1, np.int64)
    since = np.full(len(longest), np.inf)
    since[merged.positions[index]] = merged.periods[index] - _YEARS_OF_PRECEDENT * known.calendar.year_length
    recent = merged.periods + known.run_lengths > since[merged.positions]
    runs = (merged.values == 0) & ~merged.is_last & ~merged.is_first & recent
    np.maximum.at(longest, merged.positions[runs], known.run_lengths[runs])
    return longest[merged.positions[index]]
