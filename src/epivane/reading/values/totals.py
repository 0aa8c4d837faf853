"""Running totals: how they are told from new cases, and turned into them. `rows` are as in `gaps`."""

from collections.abc import Callable, Collection
from functools import partial
from typing import TypeVar

import numpy as np
import polars as pl

from epivane.core.arrays import Bools, Floats, Ints
from epivane.core.calendar import Calendar
from epivane.core.cases import keep_latest
from epivane.core.frequency import DAILY
from epivane.reading.values.gaps import find_spans

Verdict = TypeVar("Verdict")

_RECENT = 40  # rows of each series, which are enough to pass over nearly all that are new cases
_SLOW = 0.15  # new cases that grow by less than this a period would often fall by chance
_FAST = 0.035  # growth a period that a running total cannot keep up without slowing
_SUBSTANTIAL = 10  # the growth of smaller values is mostly chance
_UNSLOWED = 0.4  # the second half's growth over the first's; a steady running total has under a third
_RISES_NEEDED, _RISES_A_FALL, _RISES_A_RESTART = 12, 6, 3
_RISES_OF_GROWTH = 20  # more are needed of values that grow as an outbreak does
_NOISE = -0.35  # the correlation of successive changes: -0.5 for noise around a trend, and 0 or more in a total
_ENOUGH_FOR_NOISE = 30  # changes
_UNBENT = 0.7  # what the first third of a total adds, over its share; an outbreak's first third adds far less
_SLIP = 1.1  # a lone total this many times out of order was mistyped


def screen_totals(rows: pl.DataFrame) -> tuple[set[int], set[int]]:
    """The series that have lately risen far more often than they fell, and those that clearly have not."""
    spans = find_spans(rows)
    series, ends = spans["series"].to_numpy(), np.cumsum(spans["count"].to_numpy())
    places = np.maximum(ends[:, None] - np.arange(_RECENT, 0, -1), (ends - spans["count"].to_numpy())[:, None])
    recent = rows["value"].gather(places.ravel()).to_numpy().reshape(places.shape)
    rises, falls = (np.sum(sign * np.diff(recent) > 0, axis=1) for sign in (1, -1))
    rising = (rises >= 3 * falls) & (recent != 0).any(axis=1)
    falling = ~rising & (falls > np.minimum(3, spans["count"].to_numpy() // 10))
    return set(series[rising].tolist()), set(series[falling].tolist())


def judge_series(
    rows: pl.DataFrame, chosen: Collection[int], own: Calendar, judge: Callable[[Ints, Floats, Ints], Verdict]
) -> dict[int, Verdict]:
    """What `judge` makes of the steps, values and years of each chosen series' reports."""
    rows = rows.filter(pl.col("series").is_in(list(chosen)), pl.col("value") >= 0)
    steps, spans = rows["step"].to_numpy().astype(np.int64), find_spans(rows)
    first, last = own.first_days(steps), own.last_days(steps)
    years = (first + (last - first) // 2).astype("datetime64[Y]").astype(np.int64)  # a week's is that of its middle
    ends = np.cumsum(spans["count"].to_numpy())[:-1]
    parts = (np.split(column, ends) for column in (steps, rows["value"].to_numpy(), years))
    return dict(zip(spans["series"], map(judge, *parts), strict=False))


def could_be_total(steps: Ints, values: Floats, years: Ints) -> bool:
    _, _, added, _ = _find_additions(steps, values, years)
    return bool(np.sum(added < 0) <= 1 + np.sum(added > 0) / 4 and 2 * len(added) >= len(values) - np.sum(values == 0))


def weigh_evidence(steps: Ints, values: Floats, years: Ints) -> float:
    """From 0 to 1: how far values rise more steadily than new cases could, even in a young outbreak."""
    length, reports = len(values), np.count_nonzero(values)
    steps, values, added, restarts = _find_additions(steps, values, years)
    pace = added[1:] / np.diff(steps)
    # What a total adds goes up and down. A made-up trend adds the same, or more each time.
    if len(pace) < _RISES_NEEDED / 2 or np.min(np.diff(pace)) >= -(1e-6 * pace.max() if np.any(values % 1) else 1):
        return 0.0
    against = _RISES_A_FALL * (np.sum(added < 0) + reports - np.count_nonzero(values))
    if np.any(values[:-2][restarts[1:-1]] > values.max() / 10):  # a restart, and no early dip of an outbreak
        yearly = restarts.sum() <= years[-1] - years[0] + 1
        rises = yearly * np.sum(pace > 0) - _RISES_A_RESTART * restarts.sum()
    elif len(values) == length and not against and _is_straight(added, pace):
        rises = np.sum(pace > 0)
    elif _is_noisy_trend(pace):
        return 0.0
    else:
        logs = np.log(values[values >= min(_SUBSTANTIAL, values.max() / 4)])
        half, quarter = len(logs) // 2, len(logs) // 4
        growing = logs[-1] - logs[half] >= _UNSLOWED * (logs[half] - logs[0])
        growing &= logs[-1] - logs[-1 - quarter] >= _FAST * quarter
        rises = np.sum((pace > 0) & (pace < _SLOW * values[1:])) - _RISES_OF_GROWTH * growing
        if values[-1] > 2 * values[0]:  # an outbreak near its peak is alike in every region, so doubts do not add up
            return float(rises - against >= _RISES_NEEDED)
    return float(np.clip((rises - against) / _RISES_NEEDED, 0, 1))


def _is_straight(added: Floats, pace: Floats) -> bool:
    """Whether values go straight up from nothing, with no leap and no slow start."""
    evenly = added[0] <= 2 * added.mean() and added.max() <= 4 * added.mean()
    return bool(evenly and pace[: len(pace) // 3].mean() >= _UNBENT * pace.mean())


def _is_noisy_trend(pace: Floats) -> bool:
    """Whether each change tends to undo the one before. So do reports in batches, but between them nothing is added."""
    if len(pace) < _ENOUGH_FOR_NOISE or np.sum(pace == 0) > np.sum(pace < 0) + len(pace) / 5:
        return False
    places = np.arange(len(pace))
    ranks = np.argsort(np.argsort(pace - np.polyval(np.polyfit(places, pace, 1), places)))
    return bool(np.corrcoef(ranks[1:], ranks[:-1])[0, 1] < _NOISE)


def difference_totals(rows: pl.DataFrame, own: Calendar) -> pl.DataFrame:
    """The rows with what each step added, in each version where there are several."""
    if "as_of" not in rows:
        added = judge_series(rows, rows["series"].unique(), own, partial(_spread_additions, own.frequency == DAILY))
        none = rows.select("series", "step", "value").clear()
        parts = [pl.DataFrame({"series": one, **cells}, none.schema, nan_to_null=True) for one, cells in added.items()]
        rows = rows.drop("value").join(pl.concat([none, *parts]), ["series", "step"], how="full", coalesce=True)
        return rows.with_columns(marked=True).sort("series", "step")
    known = (
        (day, keep_latest(rows.filter(pl.col("as_of") <= day), ["series", "step"])) for day in rows["as_of"].unique()
    )
    versions = pl.concat(difference_totals(part, own).with_columns(as_of=day) for day, part in known)
    changed = pl.struct(pl.exclude("as_of")).ne_missing(pl.struct(pl.exclude("as_of")).shift())
    return versions.sort("series", "step", "as_of").filter(changed)


def _spread_additions(daily: bool, steps: Ints, totals: Floats, years: Ints) -> dict[str, Ints | Floats]:
    """What was added between two reports is spread over the days between. Longer periods are left missing."""
    steps, totals, added, _ = _find_additions(steps, totals, years)
    # The first total is its own period's only if it is no larger than those that follow.
    first = added[0] if added[0] <= 1.5 * added[1:4].max(initial=0) else np.nan
    if daily:
        running = np.interp(days := np.arange(steps[0], steps[-1] + 1), steps, np.cumsum(added))
        steps, added = days, np.diff(running if np.any(totals % 1) else np.rint(running))
    else:
        added = np.where(np.diff(steps) == 1, added[1:], np.nan)
    return {"step": steps, "value": np.append(first, added).round(9)}


def _find_additions(steps: Ints, totals: Floats, years: Ints) -> tuple[Ints, Floats, Floats, Bools]:
    """The reports that can be believed, what each adds, and whether the count starts again with it."""
    before, turns = np.append(0, totals[:-1]), np.diff(years, prepend=years[0]) > 0
    falls = turns & (totals < before)
    yearly = (totals < before / 2)[turns].any() and 2 * falls.sum() >= np.sum(before[turns] > 0)
    runs = years * yearly  # the totals of one run have a common start
    # A 0 between two totals that are in order is a report that was not made.
    places = np.arange(len(totals))
    earlier = np.maximum.accumulate(np.where(totals > 0, places, 0))
    later = np.minimum.accumulate(np.where(totals > 0, places, places[-1])[::-1])[::-1]
    resumes = (totals[later] >= totals[earlier]) | (totals[later] == 0) | (runs[later] != runs)
    keep = (totals > 0) | (totals[earlier] == 0) | (runs[earlier] != runs) | ~resumes
    steps, totals, runs = steps[keep], totals[keep], runs[keep]
    keep = np.ones(len(totals), dtype=bool)
    before, own, after = totals[:-2], totals[1:-1], totals[2:]
    keep[1:-1] = (runs[:-2] != runs[2:]) | (before > after) | ((own <= _SLIP * after) & (_SLIP * own >= before))
    steps, totals, runs = steps[keep], totals[keep], runs[keep]
    added = np.diff(totals, prepend=0)
    halved = (totals < -added) & (totals <= 2 * added[1:].max(initial=0))  # as at the start of a season
    restarts = np.diff(runs, prepend=runs[0]) > 0 if yearly else halved
    return steps, totals, np.where(restarts, totals, added), restarts
