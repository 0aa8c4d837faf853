"""What is expected of the periods that are still being reported."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from epivane.core.arrays import Bools, Floats, Ints
from epivane.core.panel import Key, Panel
from epivane.core.quantiles import COLUMNS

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

    def count_open(self, end: int) -> int:
        """The periods up to `end`, from the first that should still change noticeably, or else the last alone."""
        moves = np.nansum(np.abs(self.mean - self.reported), axis=0)
        noticeable = self.periods[moves > _NOTICEABLE * np.nansum(self.mean, axis=0)]
        return end + 1 - int(noticeable.min(initial=end)) if end >= self.periods[0] else 0

    def only(self, kept: Bools) -> Self:
        """Some of the periods."""
        arrays = {name: getattr(self, name)[:, kept] for name in ("reported", "mean", "quantiles", "usual_share")}
        return replace(self, periods=self.periods[kept], **arrays)

    def without(self, cells: Bools) -> Self:
        """With no nowcast in these cells of [series, periods]."""
        quantiles = np.where(cells[..., None], np.nan, self.quantiles)
        return replace(self, mean=np.where(cells, np.nan, self.mean), quantiles=quantiles)

    def with_cells_of(self, other: "Nowcast", cells: Bools) -> Self:
        """With the other's nowcasts in these cells of [series, periods]."""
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
