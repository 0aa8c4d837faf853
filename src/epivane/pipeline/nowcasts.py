"""How a nowcast and the checks act on each other, and on the history that models see."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl

from epivane.checking.check import Checked
from epivane.checking.findings import Finding
from epivane.core.arrays import Floats
from epivane.core.nowcast import Nowcast
from epivane.core.panel import Panel, Series
from epivane.nowcasting.nowcast import nowcast_panel
from epivane.nowcasting.versions import Versions


def find_typos(checked: Checked, made: Nowcast) -> pl.DataFrame:
    """The findings of values that are far too high, in the periods of the nowcast."""
    return checked.findings.filter(pl.col("period").is_in(made.periods.tolist()), finding=Finding.TOO_HIGH.words)


def discount_typos(made: Nowcast, checked: Checked, versions: Versions, today: date, window: int = 1) -> Nowcast:
    """A likely typo must not lift the nowcasts of other periods. Its own stays, as it may be an outbreak."""
    positions, periods = find_typos(checked, made).select("position", "period").to_numpy().T
    if not len(positions):
        return made
    own = np.zeros(made.mean.shape, bool)
    for position, period in zip(positions, periods, strict=True):
        own[position] |= (period <= made.periods) & (made.periods < period + window)
    without = nowcast_panel(versions.capped(positions, periods), checked.given, today, made.max_delay, window)
    return without.with_cells_of(made, own)


def complete_checked(checked: Checked, made: Nowcast, silent: Mapping[int, int]) -> tuple[Checked, Nowcast]:
    """The tamed panel completed, and the nowcast less what follows a silence. A tamed value stays tamed."""
    stops = [silent.get(position, int(made.periods[-1]) + 1) for position in range(len(checked.tamed))]
    made = made.without(made.periods >= np.array(stops)[:, None])
    untouched = made.without(checked.tamed.at(made.periods) != checked.reported.at(made.periods))
    panel = checked.tamed.with_series(one.until(stop - 1) for one, stop in zip(checked.tamed, stops, strict=True))
    return replace(checked, tamed=complete_history(panel, untouched)), made


def complete_history(history: Panel, made: Nowcast) -> Panel:
    """The same periods, with the nowcast's mean for each value that is not yet final. Gaps stay gaps."""

    def complete(series: Series, means: Floats) -> Series:
        values, usable = series.values.copy(), ~np.isnan(series.at(made.periods) + means)
        values[made.periods[usable] - series.start] = (np.rint(means) if series.holds_counts else means)[usable]
        return series.with_values(values)

    return history.with_series(map(complete, history, made.mean[made.positions(history)]))
