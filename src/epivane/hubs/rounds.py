"""A round's dates, and which of its targets epivane can give."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta

from epivane.core.errors import EpivaneError, list_briefly, suggest
from epivane.core.frequency import WEEKLY
from epivane.hubs.definitions import PEAK_SIZE, Definition
from epivane.hubs.tasks import TARGET_DATE_NAMES, ModelTask, Round, Target

_NUMBERS = {"quantile", "sample", "mean", "median", "cdf"}


def parse_day(given: object, option: str) -> date:
    try:
        return datetime.fromisoformat(str(given)).date()
    except ValueError:
        raise EpivaneError(f"`{option} {given!r}` is not a date like 2024-01-06.") from None


def list_targets(hub_round: Round) -> list[tuple[ModelTask, Target]]:
    return [(task, target) for task in hub_round.tasks for target in task.targets]


def choose_targets(hub_round: Round, names: Sequence[str]) -> list[tuple[ModelTask, Target]]:
    """Those of these names, or with none, all."""
    every = list_targets(hub_round)
    known = sorted({target.name for _, target in every})
    for name in sorted(set(names) - set(known)):
        raise EpivaneError(f"The hub has no target {name!r}. {suggest(name, known)}")
    return [(task, target) for task, target in every if not names or target.name in names]


def is_plain(task: ModelTask, target: Target, definitions: Mapping[str, Definition]) -> bool:
    """Whether the target is a number for each period ahead."""
    has_numbers = bool(target.time_unit and task.horizons and task.outputs.keys() & _NUMBERS)
    return has_numbers and not definitions[target.name].kind


def find_plain(hub_round: Round, name: str, definitions: Mapping[str, Definition]) -> tuple[ModelTask, Target]:
    for pair in choose_targets(hub_round, [name]):
        if is_plain(*pair, definitions):
            return pair
    able = sorted({target.name for task, target in list_targets(hub_round) if is_plain(task, target, definitions)})
    raise EpivaneError(
        f"{name!r} is not a number for each period ahead. Use `epivane submit`, or choose from: {list_briefly(able)}."
    )


def find_source(task: ModelTask, target: Target, definitions: Mapping[str, Definition]) -> str | None:
    """The target whose data this one is forecast from, if epivane knows how."""
    if is_plain(task, target, definitions):
        return target.name
    definition = definitions[target.name]
    able = ("quantile" if definition.kind == PEAK_SIZE else "pmf") in task.outputs
    return definition.of if definition.kind and able and (definition.season or task.horizons) else None


def wants_joint(task: ModelTask, target: Target) -> bool:
    """Whether a sample must span several series."""
    units = (output.sampling.units for output in task.outputs.values() if output.sampling)
    return any(own is not None and task.series_ids(target).keys() - set(own) for own in units)


def find_zero(day: date, task: ModelTask, target: Target, definition: Definition, week_end: date | None = None) -> date:
    """The day that names the period of horizon 0. In a mid-week round, that is the last week that has ended.

    Weeks end as the hub's target dates do, or if it has none, on the weekday of `week_end`.
    """
    if target.time_unit != WEEKLY.unit:
        return day
    ends = task.allowed(*TARGET_DATE_NAMES)
    since_end = (day - (parse_day(ends[0], "--tasks") if ends else week_end or day)).days % WEEKLY.length
    return day - timedelta(since_end + WEEKLY.length * definition.lag * (since_end > 0))


def find_deadline(hub_round: Round, day: date) -> date:
    """The last day whose data a submission can use. It is no later for a hub that takes late files."""
    deadline = hub_round.deadline
    return min(deadline if isinstance(deadline, date) else day + timedelta(deadline), day)
