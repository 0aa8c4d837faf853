"""Running analyses of which some may be impossible for a series."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from epivane.core.arrays import Columns, Floats
from epivane.core.errors import EpivaneError

# Variation this far below the size of the data is rounding error.
ROUNDING = 1e-10


@dataclass
class Attempts:
    """The tables that could be made, and the reasons for the others."""

    tables: dict[str, Columns] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)

    def add(self, name: str, analysis: Callable[[], Columns]) -> None:
        self.add_parts(name, {"": analysis})

    def add_parts(self, name: str, parts: Mapping[str, Callable[[], Columns]], column: str | None = None) -> None:
        """One table from the rows of several parts, each labelled in `column`."""
        made, reasons = [], {}
        for label, part in parts.items():
            try:
                table = part()
            except EpivaneError as error:
                reasons[f"{name} ({label})" if label else name] = error.command_line
            else:
                made.append({column: [label] * len(next(iter(table.values()))), **table} if column else table)
        if len(made) > 1:
            made = [{heading: np.concatenate([table[heading] for table in made]) for heading in made[0]}]
        if made:
            self.tables[name] = made[0]
        elif reasons:
            reasons = {name: next(iter(reasons.values()))}
        self.reasons |= reasons

    def result(self) -> dict[str, Columns]:
        skipped = {"analysis": list(self.reasons), "reason": list(self.reasons.values())}
        return {**self.tables, "skipped": skipped} if self.reasons else self.tables


def require_values(values: Floats, least: int) -> Floats:
    """The known values, if there are enough."""
    known = values[~np.isnan(values)]
    if len(known) < least:
        raise EpivaneError(f"needs at least {least} values, and there are {len(known)}")
    return known


def require_variation(values: Floats, least: int) -> Floats:
    """The known values, if there are enough and they differ."""
    known = require_values(values, least)
    if not varies(known):
        raise EpivaneError("the values do not vary")
    return known


def varies(known: Floats) -> bool:
    return bool(np.ptp(known) > ROUNDING * np.abs(known).max())
