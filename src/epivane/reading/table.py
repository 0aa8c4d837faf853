"""A table with a header, as the steps hand it on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from epivane.core.errors import EpivaneError, suggest
from epivane.reading.periods.labels import Label
from epivane.reading.state import Reading, quote
from epivane.reading.words import fold

NAME_DATE = "date in the name"  # the header of the column that dated exports are given


class NoPeriodsError(EpivaneError):
    """The table is no time series."""


class UnknownColumnError(EpivaneError):
    """An option, such as `by`, names a column that the table lacks."""

    def __init__(self, option: str, column: str, known: Sequence[str]) -> None:
        super().__init__(f"`--{option.replace('_', '-')}`: there is no column {column!r}. {suggest(column, known)}")
        self.option, self.column, self.known = option, column, known

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.option, self.column, self.known)


@dataclass(frozen=True, eq=False)
class RawTable:
    # Columns are called c0, c1 ... so that no header can clash with `line` or be taken for a polars pattern.
    # Stages add `label`, `step` and `series`; `across` and `cell` to a table of periods across; `part` to one joined
    # from several; `hour` to versions with a time of day; and `failure` to rows that cannot be read.
    cells: pl.DataFrame
    headers: dict[str, str]
    name: str = ""  # of its sheet, or the caption above it
    titles: tuple[str, ...] = ()
    point_is_usual: bool = False  # whether, in this kind of source, 1.234 is a decimal unless shown otherwise

    def find(self, header: str) -> str | None:
        """The column that the user means by `header`, forgiving case, spaces and punctuation."""
        for form in (str.strip, lambda text: text.strip().casefold(), lambda text: fold(text).replace(" ", "")):
            if len(found := [column for column, known in self.headers.items() if form(known) == form(header)]) == 1:
                return found[0]
        return None

    def column(self, header: str, option: str) -> str:
        if (column := self.find(header)) is None:
            raise UnknownColumnError(option, header, list(self.headers.values()))
        return column

    def with_cells(self, *columns: pl.Series | pl.Expr, **named: object) -> Self:
        return replace(self, cells=self.cells.with_columns(*columns, **named))  # type: ignore[arg-type]

    def keep(self, rows: pl.Series | pl.Expr | NDArray[np.bool_]) -> Self:
        return replace(self, cells=self.cells.filter(rows))

    def without(self, columns: list[str]) -> Self:
        headers = {column: header for column, header in self.headers.items() if column not in columns}
        return replace(self, cells=self.cells.drop(columns), headers=headers)


@dataclass(frozen=True, eq=False, kw_only=True)
class PeriodTable(RawTable):
    """A table less its columns of periods, and with `label`, each row's place in `labels` and `texts`."""

    labels: list[Label]
    texts: list[str]  # as written
    header: str  # of the period columns
    keys: tuple[str, ...] = ()  # columns that the layout itself shows to name series
    yearly: bool = False  # whether the periods are bare years
    spare: tuple[str, ...] = ()  # the headers of other columns of periods

    def keep_labels(self, codes: Collection[int]) -> Self:
        if len(codes) == sum(label.dated for label in self.labels):
            return self
        return self.keep(pl.col("label").is_in(list(codes)))

    def example(self, code: int, reading: Reading) -> str:
        """`'2021-W53' on line 210`."""
        return f"{quote([self.texts[code]])} on {reading.where(self.cells.filter(label=code)['line'].head(1))}"


def concatenate(cells: pl.DataFrame, columns: list[str]) -> pl.Series:
    """Several columns as one: of floats if all hold numbers, and otherwise of text."""
    parts = [cells.get_column(column) for column in columns]
    kind = pl.Float64 if all(part.dtype.is_numeric() for part in parts) else pl.String
    return pl.concat([part if part.dtype == kind else part.cast(kind) for part in parts], rechunk=len(parts) > 1)
