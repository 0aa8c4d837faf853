"""What the checks say of a value."""

from enum import Enum

import numpy as np
import polars as pl

from epivane.core.arrays import Floats, Ints

SET_ASIDE, KEPT = "set aside", "kept"


class Finding(Enum):
    """Its words, and its action."""

    STRAY_ROW = "a lone row far past the rest", SET_ASIDE
    CLOSING_ZEROS = "closing zeros after substantial values", SET_ASIDE
    FALSE_ZERO = "a zero among substantial values", SET_ASIDE
    TOO_LOW = "a tiny fraction of the values around it", SET_ASIDE
    TOO_HIGH = "too far above the values around it to be true", SET_ASIDE
    SPIKE = "a lone value far above those around it", KEPT
    JUMP = "far above the values before it", KEPT

    def rows(self, positions: Ints, periods: Ints, values: Floats, learned: Floats | None = None) -> pl.DataFrame:
        """`position` in the panel, `period`, `value`, `finding`, `action`, and the value that models `learned`."""
        words, action = self.value
        learned = np.full(len(values), np.nan) if learned is None else learned
        rows = pl.DataFrame({"position": positions, "period": periods, "value": values, "learned": learned})
        return rows.with_columns(finding=pl.lit(words), action=pl.lit(action))
