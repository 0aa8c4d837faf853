"""What a user can say about a table, where it leaves doubt."""

import datetime
from dataclasses import dataclass
from typing import Literal, get_args

from epivane.core.errors import EpivaneError, suggest

Frequency = Literal["monthly", "weekly"]
Blanks = Literal["missing", "zero"]
Weeks = Literal["iso", "mmwr"]
Dates = Literal["day-first", "month-first", "year-first"]
Decimal = Literal["point", "comma"]


@dataclass(frozen=True)
class ReadOptions:
    date: str | None = None
    value: str | None = None
    by: tuple[str, ...] = ()
    covariate: tuple[str, ...] = ()
    population: str | float | None = None  # a column or a number
    as_of: str | None = None
    blanks: Blanks | None = None
    weeks: Weeks | None = None
    dates: Dates | None = None
    decimal: Decimal | None = None
    frequency: Frequency | None = None
    year: int | None = None
    until: str | datetime.date | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        kinds = {"blanks": Blanks, "weeks": Weeks, "dates": Dates, "decimal": Decimal, "frequency": Frequency}
        for name, kind in kinds.items():
            if (given := getattr(self, name)) not in (None, *get_args(kind)):
                raise EpivaneError(f"--{name} cannot be {given!r}. {suggest(str(given), get_args(kind))}")
