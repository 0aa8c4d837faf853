"""Rows with report dates, as versions. `rows` hold `series`, `step`, `as_of` and `value`, the cases that a row adds."""

from datetime import date

import numpy as np
import polars as pl

from epivane.core.errors import EpivaneError
from epivane.reading.log import ReadLog, count_noun
from epivane.reading.periods.timeline import Timeline
from epivane.reading.values.line_lists import tally

_GOLDEN_RATIO = (5**0.5 - 1) / 2  # its multiples spread evenly between 0 and 1


def settle_reports(
    rows: pl.DataFrame, timeline: Timeline, today: date | None, log: ReadLog
) -> tuple[pl.DataFrame, date]:
    """Gives every row a report date that is not before its event, and finds today."""
    own, calendar = timeline.own, timeline.calendar
    events, dated = own.first_days(rows["step"].to_numpy()), rows["as_of"].is_not_null().to_numpy()
    reports = rows["as_of"].to_numpy().copy()
    if not dated.any():
        raise EpivaneError("No case has both a date and a report date. Check `--date` and `--reported`.")
    last = np.datetime64(today) if today else reports[dated].max()
    # Reports that are dated as the periods are, such as by Mondays, came at any time within them.
    starts = own.dates(rows["step"].to_numpy())
    days = np.concatenate([starts, reports[dated]])
    if np.ptp(days - calendar.first_days(calendar.containing(days))) == 0 and np.any(starts == reports):
        last = calendar.last_days(calendar.containing(last)) if last in days else last
        reports[dated] = calendar.last_days(calendar.containing(reports[dated]))
    if (early := reports < events).any():
        cases = count_noun(int(rows["value"].filter(early).sum()), "case")
        log.warnings.append(f"Reported before their own date, and so taken as reported on it: {cases}.")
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
        log.warnings.append(f"Without a report date, and so given the delays of the others: {cases}.")
    rows = rows.with_columns(as_of=reports).filter(reports <= last)
    if rows.is_empty():
        raise EpivaneError("Every case is dated after the last report. Check `--date` and `--reported`.")
    return rows, last.item()


def accumulate(rows: pl.DataFrame, snapshots: bool) -> pl.DataFrame:
    """What was known on each day, from what each day added, or from `snapshots` of a whole list."""
    if snapshots:  # each takes the place of the one before
        days = rows["as_of"].unique().sort()
        undone = rows.with_columns(pl.col("as_of").replace_strict(days, days.shift(-1)), -pl.col("value"))
        rows = pl.concat([rows, undone.drop_nulls("as_of")])
    return tally(rows).with_columns(pl.col("value").cum_sum().over("series", "step").clip(0))
