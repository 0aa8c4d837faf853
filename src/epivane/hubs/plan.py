"""What to submit to a hub: settled, and refused if it cannot be met, before any model runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Self

import numpy as np
import polars as pl

from epivane.core.arrays import Ints
from epivane.core.calendar import Calendar
from epivane.core.errors import EpivaneError, list_briefly, require_between
from epivane.core.notes import Warn
from epivane.core.panel import Panel
from epivane.hubs.definitions import CHANGE, PEAK_TIME, Definition
from epivane.hubs.keys import periods_of, series_ids, target_dates
from epivane.hubs.tasks import MAX_SAMPLES, TARGET_DATE_NAMES, Choices, ModelTask, Output, Target

_USUAL_SAMPLES = 100


@dataclass(frozen=True, eq=False)
class Origin:
    """Where a round stands among a panel's periods."""

    panel: Panel
    day: date  # the round's
    zero: date  # the day that names the period of horizon 0
    reference: int  # that period
    lasts: Mapping[int, int]  # the last period of each series that is still reported

    @classmethod
    def of(cls, panel: Panel, day: date, zero: date, warn: Warn) -> Self:
        calendar = panel.calendar
        reference = int(periods_of(str(zero), calendar, "`--reference-date`" if zero == day else "The hub's date")[0])
        lasts = {position: series.last for position, series in enumerate(panel) if len(series)}
        latest, usual = max(lasts.values(), default=reference), reference - (zero == day)
        if latest > usual + 1:
            raise EpivaneError(
                f"The cases run to {calendar.label(latest)}, past the reference date. "
                f"For a past round, add `--until {calendar.label(usual)}`."
            )
        current = {position: last for position, last in lasts.items() if reference - last <= calendar.season}
        if not current:
            raise EpivaneError("The cases hold no value in the year before `--reference-date`. Check that date.")
        if not reference - 1 <= latest <= usual:
            warn(f"The cases end with {calendar.label(latest)}, where this round expects {calendar.label(usual)}.")
        if ended := [panel.series[position].name for position in lasts.keys() - current.keys()]:
            warn(f"Left out, having no value in the last year: {list_briefly(sorted(ended))}.")
        return cls(panel, day, zero, reference, current)

    @property
    def latest(self) -> int:
        """The hub's horizon of the latest value."""
        return max(self.lasts.values()) - self.reference


@dataclass(frozen=True, eq=False)
class TargetPlan:
    task: ModelTask
    target: Target
    definition: Definition
    origin: Origin
    series: pl.DataFrame  # the `position` of each that is submitted, and its task IDs but for dates and horizon
    periods: Ints  # those of the hub's horizons, or of the season
    samples: int = 0

    @property
    def horizons(self) -> Ints:
        return self.periods - self.origin.reference


def plan_target(
    task: ModelTask, target: Target, definition: Definition, origin: Origin, options: Mapping[str, Any], warn: Warn
) -> TargetPlan:
    calendar = origin.panel.calendar
    if target.time_unit not in (None, calendar.unit):
        raise EpivaneError(
            f"{target.name!r} is not forecast by the {calendar.unit}. Give cases of the hub's frequency."
        )
    series = _series(options.get("location"), origin.panel, task, target, warn)
    if (series := series.filter(pl.col("position").is_in(list(origin.lasts)))).is_empty():
        raise EpivaneError(f"None of the hub's series has a value in the year before {origin.day}.")
    if definition.season:
        periods = definition.season_near(origin.day, calendar)
        periods = _listed_periods(task, periods, calendar) if definition.kind == PEAK_TIME else periods
        return TargetPlan(task, target, definition, origin, series, periods)
    horizons = np.array(task.horizons)
    if calendar.dated_by_weekday and (listed := task.allowed(*TARGET_DATE_NAMES)):
        horizons = horizons[np.isin(target_dates(origin.zero, horizons, calendar).astype(str), listed)]
    if definition.kind == CHANGE:
        horizons = horizons[(horizons >= 0) & (horizons < len(definition.limits_on(origin.day)))]
    horizons = horizons[horizons <= origin.latest + options.get("horizon", np.inf)]
    if not (horizons > origin.latest).any():
        remedy = "Raise `--horizon`, or leave it out." if "horizon" in options else "Check the hub's target dates."
        raise EpivaneError(f"No horizon of the hub lies within the forecast. {remedy}")
    return TargetPlan(task, target, definition, origin, series, origin.reference + horizons)


def count_steps(plans: Sequence[TargetPlan]) -> int:
    """epivane's horizon that reaches every period of the plans."""
    return max(1, *(int(one.periods[-1]) - one.origin.lasts[at] for one in plans for at in one.series["position"]))


def with_samples(plan: TargetPlan, asked: int | None, by_default: bool) -> TargetPlan:
    """`by_default`, samples are given wherever the hub takes them, and otherwise only where it needs them."""
    output = plan.task.outputs.get("sample", Output(required=False))
    needed = output.required or plan.task.outputs.keys() == {"sample"}
    if output.sampling is None or plan.definition.kind:
        if asked and not by_default:
            raise EpivaneError("The hub takes no samples of this target. Leave out `--samples`.")
        return plan
    if not needed and (asked == 0 or (asked is None and not by_default)):
        return plan
    fewest, most = max(output.sampling.fewest, 1), min(output.sampling.most, MAX_SAMPLES)
    count = min(max(_USUAL_SAMPLES, fewest), most) if asked is None else asked
    if count != fewest == most:
        raise EpivaneError(f"The hub takes exactly {most} samples. Give `--samples {most}`.")
    require_between("`--samples`", count, fewest, most)
    return replace(plan, samples=count)


def _listed_periods(task: ModelTask, season: Ints, calendar: Calendar) -> Ints:
    """A hub lists the dates of one season's periods, whichever rounds it has kept."""
    listed = task.outputs["pmf"].ids.allowed
    periods = season[np.isin(calendar.last_days(season).astype(str), listed)]
    if not len(periods):
        raise EpivaneError(f"The hub takes the dates {min(listed)} to {max(listed)}, which are of another season.")
    return periods


def _series(location: str | None, panel: Panel, task: ModelTask, target: Target, warn: Warn) -> pl.DataFrame:
    free = task.series_ids(target)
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
