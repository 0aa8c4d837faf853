"""The distribution of the final value of each period that is still being reported."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Self

import numpy as np
import polars as pl

from epivane.core.arrays import Bools, Floats, Ints
from epivane.core.errors import EpivaneError, require_between
from epivane.core.panel import Key, Panel
from epivane.core.process import one_blas_thread
from epivane.core.quantiles import COLUMNS, LEVELS, MEDIAN, expectation
from epivane.nowcasting.families import in_families
from epivane.nowcasting.features import Inputs, describe
from epivane.nowcasting.network import predict_errors
from epivane.nowcasting.triangle import MAX_LAGS, Triangle
from epivane.nowcasting.versions import Versions

MAX_WINDOW = 60  # periods
_NOTICEABLE = 0.01  # of all series' values together


@dataclass(frozen=True, eq=False)
class Nowcast:
    """A panel's periods that are not yet final, in the panel's order. A failed series has NaN rows and a cause."""

    keys: Sequence[Key]
    periods: Ints  # rising, up to the one that holds today
    reported: Floats  # [series, periods]; 0 where there is no report yet
    mean: Floats  # [series, periods]
    quantiles: Floats  # [series, periods, 23]
    usual_share: Floats  # [series, periods]: how much of a single period has lately been reported at that age
    max_delay: int  # in days, as given or chosen
    failures: Mapping[int, str]  # by position in the panel

    @property
    def complete(self) -> Floats:
        """The share that has been reported. It is above 1 where the value is expected to fall."""
        return np.divide(self.reported, self.mean, out=np.ones_like(self.mean), where=self.mean != 0)

    def positions(self, panel: Panel) -> Ints:
        """The row of each series of a panel, which may hold only some of them."""
        rows = {key: row for row, key in enumerate(self.keys)}
        return np.array([rows[series.key] for series in panel], np.int64)

    def unsettled(self, end: int) -> Self:
        """From the first period that is expected to change noticeably, or else from `end`."""
        moves = np.abs(self.mean - self.reported)
        open_ = (np.nansum(moves, axis=0) > _NOTICEABLE * np.nansum(self.mean, axis=0)) | (self.periods >= end)
        return self.only(np.cumsum(open_) > 0)

    def only(self, kept: Bools) -> Self:
        """Some of the periods."""
        arrays = {name: getattr(self, name)[:, kept] for name in ("reported", "mean", "quantiles", "usual_share")}
        return replace(self, periods=self.periods[kept], **arrays)

    def without(self, cells: Bools) -> Self:
        """With no nowcast in these cells of [series, periods]."""
        quantiles = np.where(cells[..., None], np.nan, self.quantiles)
        return replace(self, mean=np.where(cells, np.nan, self.mean), quantiles=quantiles)

    def with_cells_of(self, other: "Nowcast", positions: Ints, periods: Ints) -> Self:
        """With the other's nowcasts of these periods. Both cover the same ones."""
        cells = positions, periods - self.periods[0]
        taken = {name: getattr(self, name).copy() for name in ("reported", "mean", "quantiles")}
        for name, values in taken.items():
            values[cells] = getattr(other, name)[cells]
        return replace(self, **taken)

    def to_frame(self) -> pl.DataFrame:
        """A row for each period of each series that did not fail."""
        positions, periods = np.meshgrid(np.arange(len(self.mean)), self.periods, indexing="ij")
        columns = {"position": positions, "period": periods, "reported": self.reported, "complete": self.complete}
        columns |= {"mean": self.mean, **dict(zip(COLUMNS, np.moveaxis(self.quantiles, -1, 0), strict=True))}
        return pl.DataFrame({name: column[~np.isnan(self.mean)] for name, column in columns.items()})


def nowcast_panel(versions: Versions, panel: Panel, today: date, max_delay: int | None, window: int = 1) -> Nowcast:
    """As each series' measure says: never above its ceiling, and over a window a total of cases or else a mean."""
    made, day = nowcast(versions, today, max_delay, window), (today - date(1970, 1, 1)).days
    summed = made.periods[:, None] - np.arange(window)
    additive = np.array([[series.measure.additive] for series in panel])
    # A mean is over the periods that have a value, or are still to get one.
    present = ~np.isnan(versions.known(summed, day)) | versions.continuous
    so_far, in_the_end = (
        np.where(additive, 1, has.sum(axis=2).clip(min=1)) for has in (present, present | (summed >= made.periods[0]))
    )
    most = np.array([[series.ceiling] for series in panel]) * np.where(additive, window, 1)
    mean, quantiles = (
        np.minimum(made.mean / in_the_end, most),
        np.minimum(made.quantiles / in_the_end[..., None], most[..., None]),
    )
    return replace(made, reported=made.reported / so_far, mean=mean, quantiles=quantiles)


def nowcast(versions: Versions, today: date, max_delay: int | None = None, window: int = 1) -> Nowcast:
    """From what was reported by `today`. Each figure is for the sum of the `window` periods that end with its own."""
    day = (today - date(1970, 1, 1)).days
    if np.count_nonzero(versions.release_days <= day) < 2:
        raise EpivaneError(
            f"A nowcast learns the delays from reports of at least two different days, and by {today} there are fewer. "
            "Add earlier versions, or mark the last periods with `--incomplete N`."
        )
    max_delay = versions.choose_max_delay(day) if max_delay is None else max_delay
    require_between("`--max-delay`", max_delay, 1, int(MAX_LAGS * versions.calendar.frequency.days))
    require_between("`--window`", window, 1, MAX_WINDOW)
    whole = Triangle.of(versions, day, max_delay)
    periods = whole.last + np.arange(1 - whole.lags, 1)
    to_come = np.full((len(versions.keys), whole.lags, len(LEVELS)), np.nan)
    usual_share, only_adds = np.zeros(to_come.shape[:2]), np.zeros(len(versions.keys), bool)
    with one_blas_thread():
        for triangle in in_families(whole, versions.keys):
            inputs = describe(triangle, window)
            to_come[triangle.positions] = _still_to_come(triangle, inputs)[:, ::-1]
            usual_share[triangle.positions] = inputs.usual_share[:, ::-1]
            only_adds[triangle.positions] = _only_adds(triangle)

    known = np.nan_to_num(versions.known(np.arange(periods[0] - window + 1, periods[-1] + 1), day))
    reported = np.lib.stride_tricks.sliding_window_view(known, window, axis=1).sum(axis=2)
    failed = np.isnan(to_come).any(axis=(1, 2))
    reported[failed] = np.nan
    lowest = np.where(only_adds[:, None], reported, 0)[..., None]
    quantiles = np.maximum(reported[..., None] + to_come, lowest)
    mean = expectation(quantiles, lambda values: np.maximum(values, lowest))
    counts = versions.holds_counts(day)
    quantiles[counts] = np.rint(quantiles[counts])
    failures = dict.fromkeys(np.flatnonzero(failed).tolist(), "it has no recent report to make a nowcast from.")
    made = Nowcast(versions.keys, periods, reported, mean, quantiles, usual_share, max_delay, failures)
    return made.only(periods >= min(versions.periods[versions.days <= day].min(), whole.last))


def _still_to_come(triangle: Triangle, inputs: Inputs) -> Floats:
    """[series, lag, 23], on the data's scale; NaN for a series that has not begun, or has ended."""
    errors = predict_errors(inputs.features)
    # The networks take a missing release for a backlog, and overshoot. Then only their spread is used.
    errors[inputs.skipped] -= errors[inputs.skipped][..., MEDIAN, None]
    to_come = (inputs.center[..., None] + inputs.scale[..., None] * errors).astype(np.float64)
    to_come[np.abs(to_come) < 0.5] = 0  # a series moves by a whole unit or not at all
    to_come[np.isnan(triangle.latest[:, -triangle.lags - triangle.pace.warm_up :]).all(axis=1)] = np.nan
    return to_come * triangle.units[:, None, None]


def _only_adds(triangle: Triangle) -> Bools:
    """For each series, whether no value of its family has lately been revised downwards."""
    return triangle.pool(np.count_nonzero(triangle.values[:, 1:, 1:] < triangle.values[:, :-1, :-1], axis=(1, 2))) == 0
