"""From the cases as read to what models are shown: checked, completed by a nowcast, and less what is excluded."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from epivane.checking.check import Checked, check_panel
from epivane.checking.findings import Finding
from epivane.core.arrays import Ints
from epivane.core.calendar import Calendar
from epivane.core.cases import Cases, to_panel
from epivane.core.errors import EpivaneError, require_between
from epivane.core.panel import Panel, Series
from epivane.nowcasting.forecasting import complete_history
from epivane.nowcasting.nowcast import Nowcast, nowcast_panel
from epivane.nowcasting.silence import find_silent
from epivane.nowcasting.triangle import PACES
from epivane.nowcasting.versions import Versions

MAX_YEARS_AHEAD = 10
MAX_ROWS = 20_000_000


@dataclass(frozen=True)
class Exclusions:
    """What no model may learn from."""

    ignored: tuple[tuple[int, int], ...] = ()  # first and last period of each span
    incomplete: int = 0  # this many of the panel's last periods
    as_is: bool = False  # whether every value is believed
    nowcasts: bool = True  # whether versions, where there are any, complete the last periods
    max_delay: int | None = None  # in days
    covariates_known: bool = False  # whether a past origin is shown the covariates that follow it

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
    versions: Versions | None = None  # if the source has any that no nowcast uses

    @classmethod
    def prepare(cls, cases: Cases, exclusions: Exclusions) -> "TrainingSet":
        """The whole flow. A backtest runs it on the cases as they were known at each origin."""
        panel = to_panel(cases)
        if cases.today is None:
            return cls.of(panel, exclusions)
        versions = Versions.of_cases(cases, panel)
        if not (exclusions.nowcasts and versions.has_delays and panel.calendar.frequency in PACES):
            return replace(cls.of(panel, exclusions), versions=versions)
        made, end = nowcast_panel(versions, panel, cases.today, exclusions.max_delay), find_end(panel)
        if end < made.periods[0]:
            return cls.of(panel, exclusions)
        silent = {} if exclusions.as_is else find_silent(panel, made, end)
        training = cls.of(panel, exclusions, made, silent)
        typos = training.checked.findings.filter(
            pl.col("period").is_in(made.periods.tolist()), finding=Finding.TOO_HIGH.value[0]
        )
        if typos.is_empty():
            return training
        # A likely typo must not lift the nowcasts of other periods. Its own stays, as it may be an outbreak.
        cells = typos["position"].to_numpy(), typos["period"].to_numpy()
        calm = nowcast_panel(versions.capped(*cells), panel, cases.today, made.max_delay)
        return cls.of(panel, exclusions, calm.with_cells_of(made, *cells), silent)

    @classmethod
    def of(
        cls, panel: Panel, exclusions: Exclusions, made: Nowcast | None = None, silent: Mapping[int, int] | None = None
    ) -> "TrainingSet":
        end = find_end(panel)
        first_open = int(made.unsettled(end).periods[0]) if made else end + 1 - exclusions.incomplete
        incomplete = end + 1 - first_open
        checked = Checked.as_is(panel) if exclusions.as_is else check_panel(panel, exclusions.ignored, incomplete)
        if made:
            made, tamed_panel = _complete(checked, made, silent or {})
            checked, made = replace(checked, tamed=tamed_panel), made.only(made.periods >= first_open)
        end = checked.reported.usual_end if incomplete else find_end(checked.reported)
        complete_until = first_open - 1 if made else end - incomplete
        shown, left_out = {}, {}
        for position, (whole, tamed) in enumerate(zip(checked.reported, checked.tamed, strict=True)):
            series = exclusions.hide(tamed, complete_until)
            if not len(series):
                left_out[position] = "it has no values" + (
                    " outside `--ignore` and `--incomplete`." if len(whole) else "."
                )
            elif whole.last - series.last > longest_horizon(panel.calendar):
                left_out[position] = f"`--ignore` and `--incomplete` hide over {MAX_YEARS_AHEAD} years at its end."
            else:
                shown[position] = series
        positions = np.array(list(shown), dtype=np.int64)
        return cls(
            checked,
            exclusions,
            panel.with_series(shown.values()),
            positions,
            complete_until,
            left_out,
            made,
            silent or {},
        )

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
        """A series' history, and its outcomes with the history's bridges, so that a typo costs no trend a year."""
        tamed = self.checked.tamed.series[position]
        if self.nowcast and not len(self.outcomes(position)):  # an outbreak so young that all of it is still open
            return tamed, tamed
        history = self._complete_part(tamed)
        outcomes = self.outcomes(position).at(history.periods)
        return history, history.with_values(np.where(np.isnan(outcomes), history.values, outcomes))

    @cached_property
    def end(self) -> int:
        """The latest period of any series."""
        return find_end(self.panel)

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


def _complete(checked: Checked, made: Nowcast, silent: Mapping[int, int]) -> tuple[Nowcast, Panel]:
    """The nowcast less what follows a silence, and the tamed panel completed by it. A tamed value stays tamed."""
    stops = [silent.get(position, int(made.periods[-1]) + 1) for position in range(len(checked.tamed))]
    made = made.without(made.periods >= np.array(stops)[:, None])
    tamed, reported = (np.array([one.at(made.periods) for one in view]) for view in (checked.tamed, checked.reported))
    panel = checked.tamed.with_series(one.until(stop - 1) for one, stop in zip(checked.tamed, stops, strict=True))
    return made, complete_history(panel, made.without(tamed != reported))


def find_end(panel: Panel) -> int:
    return max((one.last for one in panel if len(one)), default=0)


def longest_horizon(calendar: Calendar) -> int:
    return MAX_YEARS_AHEAD * calendar.season


def check_horizon(horizon: int, panel: Panel) -> None:
    require_between(f"`--horizon` ({panel.calendar.unit}s)", horizon, 1, longest_horizon(panel.calendar))
    if horizon * len(panel) > MAX_ROWS:
        raise EpivaneError(
            f"{len(panel):,} series by {horizon} horizons is past the limit of {MAX_ROWS:,} forecasts. "
            "Shorten `--horizon` or split the file."
        )
