"""The days on which cases were reported. `rows` are as in `line_lists`."""

import numpy as np
import polars as pl

from epivane.core.errors import EpivaneError
from epivane.reading.periods.bounds import find_today
from epivane.reading.periods.timeline import Timeline
from epivane.reading.state import Reading, count_noun

_SELDOM_EQUAL = 10  # counts of this size seldom repeat by chance
_GOLDEN_RATIO = (5**0.5 - 1) / 2  # its multiples spread evenly between 0 and 1


def settle_reports(rows: pl.DataFrame, timeline: Timeline, reading: Reading) -> pl.DataFrame:
    """Gives every row a report date that is not before its event, and finds today."""
    own, calendar = timeline.own, timeline.calendar
    events, dated = own.first_days(rows["step"].to_numpy()), rows["as_of"].is_not_null().to_numpy()
    reports = rows["as_of"].to_numpy().copy()
    if np.sum(reports >= events) <= np.sum(reports < events):
        raise EpivaneError("Most cases have no report on or after their own date. Check `--date` and `--reported`.")
    # Versions give a period's count again and again, while the cases that reports add vary.
    again = (pl.col("step").diff() == 0) & (pl.col("value").diff() == 0)
    large = rows.filter(pl.col("value") >= _SELDOM_EQUAL)
    if reading.options.get("reported") and large.filter(again).height > large.height / 2 + _SELDOM_EQUAL:
        raise EpivaneError("Most rows repeat the count of the report before, so they add no cases. Use `--as-of`.")
    last = np.datetime64(today) if (today := find_today(reading.options)) else reports[dated].max()
    # Reports that are dated as the periods are, such as by Mondays, came at any time within them.
    starts = own.dates(rows["step"].to_numpy())
    days = np.concatenate([starts, reports[dated]])
    if not np.ptp(days - calendar.first_days(calendar.containing(days))) and np.any(starts == reports):
        last = calendar.last_days(calendar.containing(last)) if last in days else last
        reports[dated] = calendar.last_days(calendar.containing(reports[dated]))
    if (early := reports < events).any():
        cases = count_noun(int(rows["value"].filter(early).sum()), "case")
        reading.warn(f"Reported before their own date, and so taken as reported on it: {cases}.")
        reports[early] = events[early]
    if not dated.all():
        # Spread evenly over the delays of the other rows, so that they change no estimate of the delays.
        weights = rows["value"].abs().to_numpy()[dated]
        order = np.argsort(delays := (reports - events)[dated])
        delays, shares = delays[order], np.cumsum(weights[order])
        possible = shares[np.maximum(np.searchsorted(delays, last - events[~dated], "right") - 1, 0)]
        spread = np.arange(1, len(possible) + 1) * _GOLDEN_RATIO % 1
        chosen = events[~dated] + delays[np.searchsorted(shares, possible * spread)]
        reports[~dated] = np.maximum(np.minimum(chosen, last), events[~dated])
        cases = count_noun(int(rows["value"].filter(~dated).sum()), "case")
        reading.warn(f"Without a report date, and so given the delays of the others: {cases}.")
    reading.today = last.item()
    return rows.with_columns(as_of=reports).filter(reports <= last)
