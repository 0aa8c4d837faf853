"""From the cases as read to what models are shown: checked, completed by a nowcast, and less what is excluded."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from epivane.checking.check import Checked, check_panel
from epivane.core.arrays import Ints
from epivane.core.calendar import Calendar
from epivane.core.cases import Cases, to_panel
from epivane.core.errors import EpivaneError, require_between
from epivane.core.nowcast import Nowcast
from epivane.core.panel import Panel, Series

if TYPE_CHECKING:
    from epivane.nowcasting.versions import Versions

MAX_YEARS_AHEAD = 10
MAX_ROWS = 20_000_000


@dataclass(frozen=True)
class Exclusions:
    """What no model may learn from, and what it learns in place of that."""

    ignored: tuple[tuple[int, int], ...] = ()  # first and last period of each span
    incomplete: int = 0  # this many of the panel's last periods
    as_is: bool = False  # whether every value is believed
    nowcasts: bool = True  # whether versions, where there are any, complete the last periods
    max_delay: int | None = None  # in days
    covariates_known: bool = False  # whether a past origin is shown the covariates that follow it

    def check(self, panel: Panel, incomplete: int) -> Checked:
        return Checked.as_is(panel) if self.as_is else check_panel(panel, self.ignored, incomplete)

    def hide(self, series: Series, complete_until: int) -> Series:
        for first, last in self.ignored:
            series = series.without(first, last)
        return series.until(complete_until) if self.incomplete else series


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """A panel that has been checked, and the part of it that models are shown."""

    checked: Checked
    exclusions: Exclusions
    history: Panel
    positions: Ints  # of the history's series in the panel
    complete_until: int
    left_out: Mapping[int, str]  # why, by position in the panel
    nowcast: Nowcast | None = None  # of the periods after `complete_until`
    silent: Mapping[int, int] = field(default_factory=dict)  # by position, the period from which reports have stopped
    versions: "Versions | None" = None  # if the source has any that no nowcast uses
    notes: tuple[str, ...] = ()  # on the nowcast, or on why there is none

    @classmethod
    def prepare(cls, cases: Cases, exclusions: Exclusions) -> Self:
        """The whole flow. A backtest runs it on the cases as they were known at each origin."""
        panel = to_panel(cases)
        if cases.today is None:
            return cls.of(panel, exclusions)
        # Most files have no versions, and so need not wait for these.
        from epivane.nowcasting.nowcast import explain_no_nowcast, nowcast_panel
        from epivane.nowcasting.silence import describe_silent, find_silent
        from epivane.nowcasting.versions import Versions
        from epivane.pipeline.nowcasts import complete_checked, discount_typos

        versions = Versions.of_cases(cases, panel)
        why_not = explain_no_nowcast(versions) if exclusions.nowcasts else ()
        if why_not or not exclusions.nowcasts:
            return replace(cls.of(panel, exclusions), versions=versions, notes=why_not)
        made = nowcast_panel(versions, panel, cases.today, exclusions.max_delay)
        if not (open_periods := made.count_open(panel.end)):
            return cls.of(panel, exclusions)
        checked, complete_until = exclusions.check(panel, open_periods), panel.end - open_periods
        silent = {} if exclusions.as_is else find_silent(panel, made, panel.end)
        checked, made = complete_checked(checked, discount_typos(made, checked, versions, cases.today), silent)
        training, made = cls._show(checked, exclusions, complete_until), made.only(made.periods > complete_until)
        return replace(training, nowcast=made, silent=silent, notes=tuple(describe_silent(panel, silent)))

    @classmethod
    def of(cls, panel: Panel, exclusions: Exclusions) -> Self:
        """Without a nowcast."""
        checked, incomplete = exclusions.check(panel, exclusions.incomplete), exclusions.incomplete
        end = checked.reported.usual_end if incomplete else checked.reported.end
        return cls._show(checked, exclusions, end - incomplete)

    @classmethod
    def _show(cls, checked: Checked, exclusions: Exclusions, complete_until: int) -> Self:
        shown, left_out = {}, {}
        for position, (whole, tamed) in enumerate(zip(checked.reported, checked.tamed, strict=True)):
            series = exclusions.hide(tamed, complete_until)
            if not len(series):
                left_out[position] = f"it has no values{' outside `--ignore` and `--incomplete`' * bool(len(whole))}."
            elif whole.last - series.last > longest_horizon(series.calendar):
                left_out[position] = f"`--ignore` and `--incomplete` hide over {MAX_YEARS_AHEAD} years at its end."
            else:
                shown[position] = series
        history, positions = checked.given.with_series(shown.values()), np.array(list(shown), dtype=np.int64)
        return cls(checked, exclusions, history, positions, complete_until, left_out)

    @property
    def panel(self) -> Panel:
        """As reported. Horizon 1 follows each of these series' last period."""
        return self.checked.reported

    def outcomes(self, position: int) -> Series:
        """A series' history as it really happened: with kept spikes at full height, and no value set aside."""
        return self._complete_part(self.checked.believed.series[position])

    def _complete_part(self, series: Series) -> Series:
        series = self.exclusions.hide(series, self.complete_until)
        return series.until(self.complete_until) if self.nowcast else series

    def for_description(self, position: int) -> tuple[Series, Series]:
        """A series' history, and its outcomes with typos replaced, so that a yearly trend need not skip their year."""
        tamed = self.checked.tamed.series[position]
        if self.nowcast and not len(self.outcomes(position)):  # an outbreak so young that all of it is still open
            return tamed, tamed
        history = self._complete_part(tamed)
        outcomes = self.outcomes(position).at(history.periods)
        return history, history.with_values(np.where(np.isnan(outcomes), history.values, outcomes))

    @property
    def end(self) -> int:
        return self.panel.end

    def history_of(self, position: int) -> Series:
        return self.history.series[np.searchsorted(self.positions, position)]

    @cached_property
    def leads(self) -> Ints:
        """How many periods at each series' end are hidden, and so have to be forecast before horizon 1."""
        return self.panel.lasts[self.positions] - self.history.lasts

    def steps(self, horizon: int) -> int:
        check_horizon(horizon, self.panel)
        return horizon + int(self.leads.max(initial=0))

    def failures(self, in_history: Mapping[int, str]) -> dict[int, str]:
        """Causes by position in the panel."""
        return {**self.left_out, **{int(self.positions[index]): cause for index, cause in in_history.items()}}


def longest_horizon(calendar: Calendar) -> int:
    return MAX_YEARS_AHEAD * calendar.season


def check_horizon(horizon: int, panel: Panel) -> None:
    require_between(f"`--horizon` ({panel.calendar.unit}s)", horizon, 1, longest_horizon(panel.calendar))
    if horizon * len(panel) > MAX_ROWS:
        raise EpivaneError(
            f"{len(panel):,} series by {horizon} horizons is past the limit of {MAX_ROWS:,} forecasts. "
            "Shorten `--horizon` or split the file."
        )
