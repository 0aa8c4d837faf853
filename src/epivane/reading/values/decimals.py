"""Whether 1.234 and 1,234 hold a decimal mark or a thousands separator: proved by the data, or asked.

A vote is 1 for a decimal point, -1 for a decimal comma, and 0 for neither.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from epivane.core.arrays import Floats, Ints
from epivane.core.errors import EpivaneError
from epivane.reading import words
from epivane.reading.state import Reading, quote
from epivane.reading.table import RawTable

Votes = NDArray[np.int8]
_ENOUGH_NEIGHBOURS = 0.8  # the share of their votes that must agree


@dataclass(frozen=True, eq=False)
class ValueCells:
    written: pl.Series  # the `columns` of `table`, end to end
    table: RawTable
    columns: list[str]
    reading: Reading
    are_values: bool  # if so, a bad cell fails only its own series

    def describe(self, index: int) -> str:
        """`'1.234' on line 2, column 'flu',`."""
        column, row = divmod(int(index), self.table.cells.height)
        text, header = str(self.written[int(index)]).strip(), self.table.headers[self.columns[column]]
        return f"{quote([text])} on {self.reading.where([self.table.cells['line'][row]])}, column {quote([header])},"

    def reject(self, indices: Ints, cause: str) -> None:
        """Fails each series that has one of these cells, naming its first."""
        columns, rows = np.divmod(indices, self.table.cells.height)
        series = self.table.cells["series"].to_numpy()[rows] * len(self.columns) + columns
        for one, first, count in zip(*np.unique(series, return_index=True, return_counts=True), strict=True):
            others = f" There are {count:,} such cells." if count > 1 else ""
            text = f"{self.describe(indices[first])} {cause}.{others} Correct it, or name it with `--missing`."
            if not self.are_values:
                raise EpivaneError(text)
            self.reading.fail([int(one)], text)


def settle_decimals(
    values: Floats, places: Ints, point: Floats, comma: Floats, proofs: Votes, cells: ValueCells
) -> None:
    """Fills in the `values` at the `places` that can be read both ways. `proofs` are the votes of the other cells.

    A column goes by its own proofs, then by the size of the neighbours, then by those of the whole table.
    """
    table, proofs = cells.table, proofs.reshape(len(cells.columns), -1)
    values[places] = np.nan
    # The readings differ a thousandfold, so a neighbour within a factor of ten of one of them tells which.
    padded = np.abs(np.concatenate([[np.nan], values, [np.nan]]))
    beside = np.fmax(padded[places], padded[places + 2])
    near = [(beside > abs(size) / 10) & (beside < abs(size) * 10) for size in (point, comma)]
    neighbours = near[0].astype(np.int8) - near[1]
    elsewhere = _count_votes(proofs, 1.0) or _count_votes(neighbours, _ENOUGH_NEIGHBOURS)
    points_expected, any_proof = table.point_is_usual and not (proofs < 0).any(), proofs.any()
    columns, starts = np.unique(places // table.cells.height, return_index=True)
    for column, own in zip(columns, np.split(np.arange(len(neighbours)), starts[1:]), strict=True):
        first = own[0]
        choice = _count_votes(proofs[column], 1.0) or _count_votes(neighbours[own], _ENOUGH_NEIGHBOURS) or elsewhere
        if points_expected and abs(point[first]) < abs(comma[first]):  # written as 1.234
            choice = 1 if any_proof or choice >= 0 else 0  # neighbours alone can only raise the question
        elif not choice and table.point_is_usual and words.COUNT.within(table.headers[cells.columns[column]]):
            choice = 1
        if not choice:
            raise EpivaneError(
                f"{cells.describe(places[first])} is {point[first]:g} if the decimal mark is a point, and "
                f"{comma[first]:g} if it is a comma. Say which with `--decimal point` or `--decimal comma`."
            )
        values[places[own]] = (point if choice > 0 else comma)[own]
    if (large := places[np.abs(values[places]) >= 1000]).size:
        cells.reading.note(f"{cells.describe(large[0])} is read as {values[large[0]]:g}: the mark separates thousands.")


def _count_votes(votes: Votes, share: float) -> int:
    """The side that has this share of the votes cast, or 0."""
    cast, lead = np.count_nonzero(votes), int(votes.sum())
    return int(np.sign(lead)) if abs(lead) >= (2 * share - 1) * cast else 0
