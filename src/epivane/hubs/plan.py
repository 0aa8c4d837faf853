"""What to submit to a hub: settled, and refused if it cannot be met, before any model runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl

from epivane.core.calendar import Calendar
from epivane.core.errors import EpivaneError, list_briefly, require_between, suggest
from epivane.core.notes import Warn
from epivane.core.panel import Panel
from epivane.hubs.flusight import like_flusight
from epivane.hubs.keys import periods_of, series_ids
from epivane.hubs.tasks import DATE_NAMES, MAX_SAMPLES, Choices, Hub, ModelTask, Output, Round, Target


@dataclass(frozen=True, eq=False)
class SubmissionPlan:
    reference_date: date
    reference: int  # its period
    types: Mapping[str, pl.DataType]
    round: Round
    task: ModelTask
    target: Target
    series: pl.DataFrame  # the `position` of each that is submitted, and its task IDs but for dates and horizon
    horizons: tuple[int, ...]  # the hub's, counted from `reference`
    steps: int  # epivane's horizon that reaches them all
    samples: int


def plan_submission(day: date, hub: Hub | None, options: Mapping[str, Any], panel: Panel, warn: Warn) -> SubmissionPlan:
    """Without a hub's configuration, the plan follows FluSight's, with whole numbers if the cases are counts."""
    calendar, counted = panel.calendar, all(series.holds_counts for series in panel)
    reference = int(periods_of(str(day), calendar, "`--reference-date`")[0])
    lasts = _lasts(panel, reference, warn)
    latest = max(lasts.values()) - reference
    furthest = latest + options["horizon"] if "horizon" in options else None
    hub = hub or like_flusight(options["target"], day, calendar, furthest, counted)
    hub_round = hub.round(str(day))
    task, target = _find_target(hub_round, options["target"], calendar)
    series = _series(options.get("location"), panel, task, target, warn).filter(pl.col("position").is_in(list(lasts)))
    if series.is_empty():
        raise EpivaneError(f"None of the hub's series has a value in the year before {day}.")

    horizons = sorted(int(horizon) for horizon in task.ids["horizon"].allowed)
    if furthest is not None:
        horizons = [horizon for horizon in horizons if horizon <= furthest]
    if not horizons or horizons[-1] <= latest:
        raise EpivaneError("No horizon of the hub lies within the forecast. Raise `--horizon`, or leave it out.")
    steps = reference + horizons[-1] - min(lasts[position] for position in series["position"])
    samples = _samples(options.get("samples"), task, series)
    return SubmissionPlan(day, reference, hub.types, hub_round, task, target, series, (*horizons,), steps, samples)


def _lasts(panel: Panel, reference: int, warn: Warn) -> dict[int, int]:
    """The last period of each series that is still reported."""
    calendar = panel.calendar
    lasts = {position: series.last for position, series in enumerate(panel) if len(series)}
    latest = max(lasts.values(), default=reference)
    if latest > reference:
        raise EpivaneError(
            f"The cases run to {calendar.label(latest)}, past the reference date. "
            f"For a past round, add `--until {calendar.label(reference - 1)}`."
        )
    current = {position: last for position, last in lasts.items() if reference - last <= calendar.season}
    if not current:
        raise EpivaneError("The cases hold no value in the year before `--reference-date`. Check that date.")
    if latest != reference - 1:
        expected = f"the {calendar.unit} before the reference date's"
        warn(f"The cases end with {calendar.label(latest)}, not with {expected}.")
    if ended := [panel.series[position].name for position in lasts.keys() - current.keys()]:
        warn(f"Left out, having no value in the last year: {list_briefly(sorted(ended))}.")
    return current


def _find_target(hub_round: Round, name: str, calendar: Calendar) -> tuple[ModelTask, Target]:
    found = {target.name for task in hub_round.tasks for target in task.targets}
    able = {
        target.name: (task, target)
        for task in reversed(hub_round.tasks)
        for target in task.targets
        if target.time_unit == calendar.unit
        and task.outputs.keys() & {"quantile", "sample", "mean", "median"}
        and (horizons := task.ids.get("horizon", Choices()).allowed)
        and all(horizon.removeprefix("-").isdecimal() for horizon in horizons)
    }
    if name in able:
        return able[name]
    if name not in found:
        raise EpivaneError(f"The hub has no target {name!r}. {suggest(name, sorted(able or found))}")
    others = f"Choose from: {list_briefly(sorted(able))}." if able else "Give cases of the hub's frequency."
    raise EpivaneError(f"{name!r} is not a number for each {calendar.unit} ahead, which these cases give. {others}")


def _series(location: str | None, panel: Panel, task: ModelTask, target: Target, warn: Warn) -> pl.DataFrame:
    set_elsewhere = (*DATE_NAMES, "horizon", *target.keys)
    free = {name: own for name, own in task.ids.items() if name not in set_elsewhere and (own.allowed or own.anything)}
    rows = series_ids(panel, {name: own.allowed for name, own in free.items()})
    if location is not None:
        if len(panel) > 1 or "location" not in free:
            raise EpivaneError("`--location` is for a file of one series and a hub with locations. Leave it out.")
        rows = rows.with_columns(location=pl.lit(location))
    for name, choices in free.items():
        if name not in rows.columns and len(choices.allowed) == 1:
            rows = rows.with_columns(pl.lit(choices.allowed[0]).alias(name))
        elif name not in rows.columns:
            remedy = "or give `--location CODE`" if name == "location" else f"which must be named {name}"
            raise EpivaneError(f"The hub wants each series' {name}. Name its column with `--by`, {remedy}.")
        elif not choices.anything:
            rows = _known(rows, name, choices, warn)
    return rows.with_columns(pl.lit(value).alias(name) for name, value in target.keys.items())


def _known(rows: pl.DataFrame, name: str, choices: Choices, warn: Warn) -> pl.DataFrame:
    known = rows[name].is_in(choices.allowed)
    unknown = rows[name].filter(~known).unique(maintain_order=True).to_list()
    if not known.any():
        raise EpivaneError(
            f"The hub has no {name} {list_briefly(unknown)}. Use its codes: {list_briefly(choices.allowed)}."
        )
    if unknown:
        warn(f"Left out, since the hub has no such {name}: {list_briefly(unknown)}.")
    return rows.filter(known)


def _samples(asked: int | None, task: ModelTask, series: pl.DataFrame) -> int:
    output = task.outputs.get("sample", Output(required=False))
    wanted = output.required or not task.outputs.keys() & {"quantile", "mean", "median"}
    if asked is None and not wanted:
        return 0
    if output.sampling is None:
        raise EpivaneError("The hub takes no samples of this target. Leave out `--samples`.")
    sampling = output.sampling
    count = sampling.fewest if asked is None else asked
    if count != sampling.fewest == sampling.most:
        raise EpivaneError(f"The hub takes exactly {sampling.most} samples. Give `--samples {sampling.most}`.")
    require_between("`--samples`", count, max(sampling.fewest, 1), min(sampling.most, MAX_SAMPLES))
    joint = [
        name for name in series.columns[1:] if name not in (sampling.units or task.ids) and series[name].n_unique() > 1
    ]
    if joint:
        raise EpivaneError(
            f"The hub wants samples that are joint across {list_briefly(joint)}; epivane's are joint in time only."
        )
    return count
