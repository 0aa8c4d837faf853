"""Running totals: how they are told from new cases, and turned into them. `rows` are as in `gaps`."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from epivane.core.arrays import Bools, Floats, Ints
from epivane.core.calendar import Calendar
from epivane.core.cases import keep_latest
from epivane.reading.periods.timeline import Timeline
from epivane.reading.values.gaps import find_spans

_RECENT = 40  # rows of each series, which are enough to pass over nearly all that are new cases
_SLOW = 0.15  # new cases that grow by less than this a period would often fall by chance
_FAST = 0.035  # growth a period that a running total cannot keep up without slowing
_SUBSTANTIAL = 10  # the growth of smaller values is mostly chance
_UNSLOWED = 0.4  # the second half's growth over the first's; a steady running total has under a third
_RISES_NEEDED, _RISES_A_FALL, _RISES_A_RESTART = 12, 6, 3
_RISES_OF_GROWTH = 20  # more are needed of values that grow as an outbreak does
_SLIP = 1.1  # a lone total this many times out of order was mistyped


def screen_totals(rows: pl.DataFrame) -> tuple[Ints, Ints]:
    """The series that have lately risen far more often than they fell, and those that clearly have not."""
    spans = find_spans(rows)
    series, ends = spans["series"].to_numpy(), np.cumsum(spans["count"].to_numpy())
    places = np.maximum(ends[:, None] - np.arange(_RECENT, 0, -1), (ends - spans["count"].to_numpy())[:, None])
    recent = rows["value"].gather(places.ravel()).to_numpy().reshape(places.shape)
    rises, falls = (np.sum(sign * np.diff(recent) > 0, axis=1) for sign in (1, -1))
    rising = (rises >= 3 * falls) & (recent != 0).any(axis=1)
    return series[rising], series[~rising & (falls > 3)]


def split_series(rows: pl.DataFrame, chosen: list[int], own: Calendar) -> Iterator[tuple[int, Ints, Floats, Ints]]:
    """Each chosen series' number, and the steps, values and years of its reports."""
    rows = rows.filter(pl.col("series").is_in(chosen), pl.col("value") >= 0)
    steps, spans = rows["step"].to_numpy().astype(np.int64), find_spans(rows)
    first, last = own.first_days(steps), own.last_days(steps)
    years = (first + (last - first) // 2).astype("datetime64[Y]").astype(np.int64)  # a week's is that of its middle
    ends = np.cumsum(spans["count"].to_numpy())[:-1]
    parts = (np.split(column, ends) for column in (steps, rows["value"].to_numpy(), years))
    return zip(spans["series"].to_list(), *parts, strict=False)


def could_be_total(steps: Ints, values: Floats, years: Ints) -> bool:
    _, _, added, _ = _find_additions(steps, values, years)
    return bool(np.sum(added < 0) <= 1 + np.sum(added > 0) / 4 and 2 * len(added) >= len(values) - np.sum(values == 0))


def is_evident_total(steps: Ints, values: Floats, years: Ints) -> bool:
    """Whether values rise more steadily than new cases could, even in a young outbreak."""
    reports = np.count_nonzero(values)
    steps, values, added, restarts = _find_additions(steps, values, years)
    pace = added[1:] / np.diff(steps)
    # What a total adds goes up and down. A made-up trend adds the same, or more each time.
    if len(pace) < _RISES_NEEDED or np.min(np.diff(pace)) >= -(1e-6 * pace.max() if np.any(values % 1) else 1):
        return False
    needed = _RISES_NEEDED + _RISES_A_FALL * (np.sum(added < 0) + reports - np.count_nonzero(values))
    if np.any(values[:-2][restarts[1:-1]] > values.max() / 10):  # a restart, and no early dip of an outbreak
        yearly = restarts.sum() <= years[-1] - years[0] + 1
        return bool(yearly and np.sum(pace > 0) >= needed + _RISES_A_RESTART * restarts.sum())
    logs = np.log(values[values >= min(_SUBSTANTIAL, values.max() / 4)])
    half, quarter = len(logs) // 2, len(logs) // 4
    growing = logs[-1] - logs[half] >= _UNSLOWED * (logs[half] - logs[0])
    growing &= logs[-1] - logs[-1 - quarter] >= _FAST * quarter
    slow = np.sum((pace > 0) & (pace < _SLOW * values[1:]))
    return bool(slow >= needed + _RISES_OF_GROWTH * growing)


def difference_totals(rows: pl.DataFrame, chosen: list[int], timeline: Timeline) -> pl.DataFrame:
    """The rows of the `chosen` series with what each step added, in each version where there are several."""
    rows = rows.filter(pl.col("series").is_in(chosen))
    if "as_of" not in rows.columns:
        return _difference(rows, chosen, timeline)
    known = ((day, rows.filter(pl.col("as_of") <= day)) for day in rows["as_of"].unique().sort())
    versions = pl.concat(
        _difference(keep_latest(part, ["series", "step"]), chosen, timeline).with_columns(as_of=day)
        for day, part in known
    ).sort("series", "step", "as_of")
    return versions.filter(pl.struct(pl.exclude("as_of")).ne_missing(pl.struct(pl.exclude("as_of")).shift()))


def _difference(rows: pl.DataFrame, chosen: list[int], timeline: Timeline) -> pl.DataFrame:
    """What was added between two reports is spread over the days between. Longer periods are left missing."""
    parts = [rows.select("series", "step", "value").clear()]
    for series, own_steps, own_totals, years in split_series(rows, chosen, timeline.own):
        steps, totals, added, _ = _find_additions(own_steps, own_totals, years)
        # The first total is its own period's only if it is no larger than those that follow.
        first = added[0] if added[0] <= 1.5 * added[1:4].max(initial=0) else np.nan
        if timeline.in_days:
            running = np.interp(np.arange(steps[0], steps[-1] + 1), steps, np.cumsum(added))
            added = np.diff(running if np.any(totals % 1) else np.rint(running))
            steps = np.arange(steps[0], steps[-1] + 1)
        else:
            added = np.where(np.diff(steps) == 1, added[1:], np.nan)
        values = pl.Series(np.append(first, added).round(9), nan_to_null=True)
        parts.append(pl.DataFrame({"series": series, "step": steps, "value": values}, parts[0].schema))
    added_rows = rows.drop("value").join(pl.concat(parts), ["series", "step"], how="full", coalesce=True)
    return added_rows.with_columns(marked=True).sort("series", "step")


def _find_additions(steps: Ints, totals: Floats, years: Ints) -> tuple[Ints, Floats, Floats, Bools]:
    """The reports that can be believed, what each adds, and whether the count starts again with it."""
    before, turns = np.append(0, totals[:-1]), np.diff(years, prepend=years[0]) > 0
    yearly = (turns & (totals < before / 2)).any() and 2 * np.sum(turns & (totals < before)) >= np.sum(
        before[turns] > 0
    )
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
