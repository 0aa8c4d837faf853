"""What the checks say of a value."""

from enum import Enum

import numpy as np
import polars as pl

from epivane.core.arrays import Floats, Ints
from epivane.core.panel import Panel

SET_ASIDE, KEPT = "set aside", "kept"
_NAMED = 3  # places for each finding in a note


class Finding(Enum):
    STRAY_ROW = "a lone row far past the rest", SET_ASIDE
    STRAY_DATE = "dated far from all the other cases", SET_ASIDE
    CLOSING_ZEROS = "closing zeros after substantial values", SET_ASIDE
    FALSE_ZERO = "a zero among substantial values", SET_ASIDE
    TOO_LOW = "a tiny fraction of the values around it", SET_ASIDE
    TOO_HIGH = "so far above those around it that it is taken for a typo, though it may be an outbreak", SET_ASIDE
    SPIKE = "far above the values around it, as in a short outbreak", KEPT
    LULL = "a run of zeros between substantial values, as in a lockdown", KEPT
    JUMP = "far above the values before it, as when an outbreak begins", KEPT

    def __init__(self, words: str, action: str) -> None:
        self.words, self.action = words, action

    def rows(self, positions: Ints, periods: Ints, values: Floats, learned: Floats | None = None) -> pl.DataFrame:
        """`position` in the panel, `period`, `value`, `finding`, `action`, and the value that models `learned`."""
        learned = np.full(len(values), np.nan) if learned is None else learned
        numbers = {"position": positions, "period": periods, "value": values, "learned": learned}
        return pl.DataFrame(numbers).with_columns(finding=pl.lit(self.words), action=pl.lit(self.action))


HIGH = [finding.words for finding in (Finding.TOO_HIGH, Finding.SPIKE, Finding.JUMP)]


def describe_findings(findings: pl.DataFrame, panel: Panel) -> list[str]:
    """A note on what is set aside and one on what is doubtful, where there is any."""
    notes = []
    if aside := _list(findings.filter(action=SET_ASIDE), panel):
        notes.append(f"Set aside as errors (`epivane check` lists all; `--as-is` believes them):{aside}")
    if kept := _list(findings.filter(action=KEPT), panel):
        notes.append(f"Far outside the usual, but kept, as they may be true (`epivane check` lists all):{kept}")
    return notes


def _list(findings: pl.DataFrame, panel: Panel) -> str:
    """A line for each finding, with its latest places."""
    lines, label = "", panel.calendar.label
    for (words,), rows in findings.group_by("finding", maintain_order=True):
        runs = rows.group_by("position", run=pl.col("period") - pl.int_range(pl.len())).agg(
            first=pl.min("period"), last=pl.max("period"), value=pl.first("value")
        )
        places = [
            (f"{value:,.10g} in {label(first)}" if first == last else f"{label(first)} to {label(last)}")
            + f" of {panel.series[position].name!r}" * bool(panel.by)
            for position, _, first, last, value in runs.sort(-pl.col("last"), "position").head(_NAMED).rows()
        ]
        more = f"; and {len(runs) - _NAMED:,} more" * (len(runs) > _NAMED)
        lines += f"\n  {words}: {'; '.join(places)}{more}"
    return lines
