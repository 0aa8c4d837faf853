"""What each round of a hub accepts. Every value is held as text, as a CSV file would spell it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from epivane.core.errors import EpivaneError, list_briefly

MAX_SAMPLES = 10_000
OUTPUT_COLUMNS = ("output_type", "output_type_id", "value")
# The spec gives each of these task IDs several standard names.
ORIGIN_NAMES = ("reference_date", "origin_date", "forecast_date")
TARGET_DATE_NAMES = ("target_end_date", "target_date")
DATE_NAMES = (*TARGET_DATE_NAMES, *ORIGIN_NAMES)


@dataclass(frozen=True)
class Choices:
    """A column's values. With none, its cells stay empty."""

    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    anything: bool = False  # any value will do

    @property
    def allowed(self) -> tuple[str, ...]:
        return self.required + self.optional


@dataclass(frozen=True)
class Sampling:
    fewest: int
    most: int
    whole_ids: bool = False
    longest_id: int | None = None
    units: tuple[str, ...] | None = None  # task IDs that stay the same within a sample; it spans all the others


@dataclass(frozen=True)
class Output:
    required: bool
    ids: Choices = Choices()
    sampling: Sampling | None = None
    whole: bool = False
    minimum: float = float("-inf")
    maximum: float = float("inf")


@dataclass(frozen=True)
class Target:
    name: str
    keys: Mapping[str, str]  # the task IDs that mark its rows
    units: str
    time_unit: str | None  # None unless it is forecast step by step

    @property
    def counted(self) -> bool:
        return self.units == "count"


@dataclass(frozen=True)
class ModelTask:
    ids: Mapping[str, Choices]
    outputs: Mapping[str, Output]
    targets: tuple[Target, ...]

    def allowed(self, *names: str) -> tuple[str, ...]:
        """The values of the task ID that has one of these names."""
        return self.ids.get(first_of(names, self.ids) or "", Choices()).allowed

    @property
    def horizons(self) -> list[int]:
        """None unless they are all whole numbers."""
        given = self.allowed("horizon")
        return sorted(map(int, given)) if all(one.removeprefix("-").isdecimal() for one in given) else []

    def series_ids(self, target: Target) -> dict[str, Choices]:
        """The task IDs that name a series of the target."""
        others = (*DATE_NAMES, "horizon", *target.keys)
        return {name: own for name, own in self.ids.items() if name not in others and (own.allowed or own.anything)}


@dataclass(frozen=True)
class Round:
    names: tuple[str, ...]
    column: str | None  # the task ID that holds the round's name, if one does
    tasks: tuple[ModelTask, ...]
    derived: tuple[str, ...] = ()  # task IDs whose values follow from the others'
    deadline: int | date = 0  # for submissions: a date, or days after the round's

    @property
    def id_columns(self) -> list[str]:
        return list(dict.fromkeys(name for task in self.tasks for name in task.ids))

    def name_on(self, day: date) -> str:
        return str(day) if str(day) in self.names else self.names[0]


@dataclass(frozen=True)
class Hub:
    rounds: tuple[Round, ...]
    types: Mapping[str, pl.DataType]  # of each column, in a Parquet file

    def round(self, name: str) -> Round:
        """The round of this name, or else the one whose forecasts are made on this date."""
        for one in self.rounds:
            if name in one.names:
                return one
        for one in self.rounds:
            if any(name in task.allowed(*ORIGIN_NAMES) for task in one.tasks):
                return one
        names = sorted(other for one in self.rounds for other in one.names)
        place = sum(other < name for other in names)
        raise EpivaneError(
            f"The hub has no round {name}. The nearest: {list_briefly(names[max(place - 1, 0) : place + 1])}."
        )


def first_of(names: Sequence[str], columns: Iterable[str]) -> str | None:
    return next((column for column in columns if column in names), None)


def spell_value(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)
