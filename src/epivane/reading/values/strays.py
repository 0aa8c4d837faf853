"""Cases that are dated far from all the others. `rows` are as in `line_lists`."""

import numpy as np
import polars as pl

from epivane.core.arrays import Ints
from epivane.core.calendar import Calendar
from epivane.reading.state import Reading, count_noun, list_first

_MOST_STRAYS = 0.005  # the share of the cases that may be mistyped, and at least `_FEW_STRAYS` of them
_FEW_STRAYS = 3
_CLUSTER = 3  # cases within `_ABRUPT_DAYS`; slips of the pen do not come together
_GAP_FACTOR = 5  # a stray lies this many times further off than any two other cases lie apart
_PLACEHOLDER = 20 * 365  # days; so far off, a date such as 1900-01-01 stands for none, and may be common
_WRONG_YEAR = 300  # days that make a stray at either end
_ABRUPT_GAP, _ABRUPT_DAYS, _ABRUPT_CASES = 56, 28, 10  # a shorter gap does, after a list that ends while it is busy


def drop_strays(rows: pl.DataFrame, own: Calendar, reading: Reading) -> pl.DataFrame:
    events = own.dates(rows["step"].to_numpy()).astype(np.int64)
    weights = rows["value"].abs().to_numpy()
    stray = (events > _find_end(events, weights, latest=True)) | (-events > _find_end(-events, weights, latest=False))
    if "as_of" in rows.columns and reading.options.get("today") is None and rows["as_of"].count():
        # The last report date sets today. One slip may date a row of many cases, so rows are counted.
        reports = rows["as_of"].to_physical().fill_null(strategy="min").to_numpy().astype(np.int64)
        stray |= (reports > _find_end(reports, np.sign(weights), latest=True)) & (reports - events > _ABRUPT_GAP)
    if (strays := rows.filter(stray)).height:
        found = strays.select("series", "step", "value", reported=strays.get_column("as_of", default=None)).rows()
        reading.strays = [(series, own.date_of(step), int(cases)) for series, step, cases, _ in found]
        named = (
            f"{own.label(step)}{reading.of(one)}{f' (reported on {day})' if day else ''}" for one, step, _, day in found
        )
        reading.warn(
            f"Set aside, as dated far from all the others: {count_noun(int(strays['value'].sum()), 'case')}, on "
            f"{list_first(named, strays.height)}. Correct the date, or keep it with `--as-is`."
        )
    return rows.filter(~stray)


def _find_end(days: Ints, weights: np.ndarray, latest: bool) -> int:
    """The last day that is no stray. At the `latest` end, a cluster of cases may be a new outbreak, and stays."""
    days, places = np.unique(days, return_inverse=True)
    counts = np.bincount(places, weights)
    gaps, beyond = np.diff(days), counts.sum() - np.cumsum(counts)[:-1]
    most = max(_FEW_STRAYS, _MOST_STRAYS * counts.sum())
    few = ((beyond <= most) | (gaps > _PLACEHOLDER)) & (beyond <= counts.sum() / _ABRUPT_CASES)
    if latest:
        totals = np.append(0, np.cumsum(counts))
        together = totals[np.searchsorted(days, days + _ABRUPT_DAYS)] - totals[:-1]
        few &= (np.maximum.accumulate(together[::-1])[::-1][1:] < _CLUSTER) | (gaps > _PLACEHOLDER)
    for index in np.flatnonzero(few & (gaps > _ABRUPT_GAP)):
        # Strays at the other end must not count as the usual gap.
        usual = gaps[:index][np.cumsum(counts)[:index] > most].max(initial=1)
        busy = counts[: index + 1][days[: index + 1] > days[index] - _ABRUPT_DAYS].sum() >= _ABRUPT_CASES
        if gaps[index] > _GAP_FACTOR * usual and (gaps[index] > _WRONG_YEAR or (busy and latest)):
            return int(days[index])
    return int(days[-1])
