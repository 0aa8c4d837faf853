"""The checks that values pass before any model sees them. docs/checks.md gives the rules."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from epivane.checking.days_off import find_days_off
from epivane.checking.ends import find_closing_zeros, find_stray_rows, without_stragglers
from epivane.checking.findings import SET_ASIDE, Finding
from epivane.checking.lone import find_high, find_low
from epivane.checking.values import Values
from epivane.core.arrays import Bools, is_within
from epivane.core.panel import Panel


@dataclass(frozen=True, eq=False)
class Checked:
    """Views of a panel, with the same series in the same order."""

    given: Panel
    reported: Panel  # the file's values, less the rows at its end that were never reports
    believed: Panel  # with a gap for each value set aside
    tamed: Panel  # with each lone value brought to its neighbours' level: what models and baselines learn from
    findings: pl.DataFrame  # as `Finding.rows` gives them, in order

    @classmethod
    def as_is(cls, panel: Panel) -> "Checked":
        nowhere = np.empty(0, np.int64)
        return cls(panel, panel, panel, panel, findings=Finding.JUMP.rows(nowhere, nowhere, np.empty(0)))

    def of_series(self, position: int) -> pl.DataFrame:
        """One series' findings."""
        first, stop = np.searchsorted(self.findings["position"].to_numpy(), [position, position + 1]).tolist()
        return self.findings[first:stop]


def check_panel(
    panel: Panel, ignored: Sequence[tuple[int, int]] = (), incomplete: int = 0, until: float = np.inf
) -> Checked:
    """Check values up to `until`, but not in `ignored` spans. In the last `incomplete` periods, only high ones."""
    known = Values.of(panel)
    known = known.only(known.periods <= until)
    if not len(known):
        return Checked.as_is(panel)
    stray = find_stray_rows(known.periods, panel.calendar.frequency) & ~is_within(known.periods, ignored)
    unreported = [Finding.STRAY_ROW.rows(*known.columns(stray))]
    known = known.only(~stray)
    days_off = find_days_off(known)  # first, so that one case's worth is judged while the weeks are whole

    closing, unpublished = _closing_zeros(without_stragglers(known), ignored, incomplete)
    unreported.append(Finding.CLOSING_ZEROS.rows(*known.columns(unpublished)))
    lone = [Finding.FALSE_ZERO.rows(*known.columns(closing & ~unpublished))]
    reported = _replace(panel, pl.concat(unreported))
    complete_until = reported.usual_end - incomplete if incomplete else int(known.periods.max())
    known = known.only(~closing & ~days_off & ~is_within(known.periods, ignored))
    lone += [*find_high(known, complete_until), *find_low(known.only(known.periods <= complete_until))]

    believed = _replace(reported, pl.concat(lone).filter(action=SET_ASIDE).with_columns(learned=np.nan))
    tamed = _replace(reported, pl.concat(lone))
    return Checked(panel, reported, believed, tamed, pl.concat([*unreported, *lone]).sort("position", "period"))


def _closing_zeros(known: Values, ignored: Sequence[tuple[int, int]], incomplete: int) -> tuple[Bools, Bools]:
    """The false zeros at series' ends, and those of them that stand for periods not yet published.

    The others are single, in a period that the rest of the file reports, so their series has not ended.
    """
    end = known.periods.max()
    # A file that falls silent as a whole shows it in its total, even where a small series alone would not.
    total = known.only(np.isin(known.positions, known.positions[known.periods == end])).total()
    after_all_cases = total.periods > known.periods.max(where=known.values > 0, initial=total.periods[0])
    silent = total.periods[find_closing_zeros(total) & after_all_cases & ~is_within(total.periods, ignored)]
    past_the_end = known.periods >= (silent[0] if len(silent) > incomplete else end + 1)
    closing = find_closing_zeros(known) & ~is_within(known.periods, ignored)
    judged = closing & (known.periods <= end - incomplete) | past_the_end
    several = np.bincount(known.positions[judged], minlength=known.positions[-1] + 1)[known.positions] > 1
    unpublished = past_the_end | closing & several
    return judged | unpublished, unpublished


def _replace(panel: Panel, findings: pl.DataFrame) -> Panel:
    """The panel with what is `learned` in place of each of these values."""
    if findings.is_empty():
        return panel
    series = list(panel.series)
    changes = findings.group_by("position").agg("period", "learned")
    for position, periods, learned in changes.iter_rows():
        values = series[position].values.copy()
        values[np.subtract(periods, series[position].start)] = learned
        series[position] = series[position].with_values(values)
    return panel.with_series(series)
