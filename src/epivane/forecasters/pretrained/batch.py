"""Batches of series, turned into what the network is shown."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from epivane.core.arrays import Floats, Ints
from epivane.core.calendar import Calendar
from epivane.core.holidays import calendar_effects
from epivane.core.units import grid
from epivane.forecasters.pretrained.features import Features, make_features
from epivane.forecasters.pretrained.layout import Array, layout_of
from epivane.forecasters.pretrained.packed import PackedPanel
from epivane.forecasters.pretrained.pools import pools
from epivane.forecasters.pretrained.relatives import Family
from epivane.forecasters.pretrained.units import in_cases, in_units, network_units

BATCH = 64  # fixed, so that no result depends on the number of cores
_LEAP = 10  # times the highest recent value


def batches(families: Iterable[Family]) -> Iterator[list[Family]]:
    """Large families split and small ones joined, `BATCH` series at a time."""
    batch: list[Family] = []
    room = BATCH
    for family in families:
        done = 0
        while done < len(family.rows):
            batch.append(replace(family, rows=family.rows[done : done + room]))
            done, room = done + room, room - len(batch[-1].rows)
            if not room:
                yield batch
                batch, room = [], BATCH
    if batch:
        yield batch


@dataclass(frozen=True, eq=False)
class Batch:
    calendar: Calendar
    rows: Ints
    origins: Ints
    units: Floats  # one case, on each series' scale
    grids: Floats  # the step between possible values, or zero
    logs: Array  # [series, channel, past]
    known: Array
    pool_facts: Array

    @classmethod
    def of(cls, packed: PackedPanel, families: Sequence[Family]) -> Self:
        rows = np.concatenate([family.rows for family in families])
        origins = np.concatenate([np.full(len(family.rows), family.origin) for family in families])
        windows = packed.cut(rows, origins, layout_of(packed.calendar.frequency).past)
        grids = grid(windows)
        units = network_units(windows, grids)
        ends = np.cumsum([len(family.rows) for family in families])
        cases = np.split(in_units(windows, grids, units), ends[:-1])
        pooled = [_pool_relatives(packed, family, own) for family, own in zip(families, cases, strict=True)]
        logs, known, facts = (np.concatenate([one[part][0] for one in pooled]) for part in range(3))
        return cls(packed.calendar, rows, origins, units, grids, logs, known, facts)

    def earlier(self, members: Ints, steps: Ints) -> Self:
        """These members as they stood that many steps before their origins."""
        source = (np.arange(self.logs.shape[-1]) - steps[:, None])[:, None]
        logs, known = (
            np.take_along_axis(part[members], source.clip(min=0), -1) * (source >= 0)
            for part in (self.logs, self.known)
        )
        rows, origins, facts = self.rows[members], self.origins[members] - steps, self.pool_facts[members]
        return type(self)(self.calendar, rows, origins, self.units[members], self.grids[members], logs, known, facts)

    def shown(self, horizons: Ints) -> Features:
        """For the periods that follow the origin, each taken as lying that far ahead."""
        layout, first = layout_of(self.calendar.frequency), int(self.origins.min())
        ahead = max(layout.future, len(horizons))
        effects = calendar_effects(self.calendar, first + 1 - layout.past, int(self.origins.max()) + ahead)
        around = effects[self.origins[:, None] - first + np.arange(layout.past + ahead)]
        steps = np.arange(1, len(horizons) + 1)
        return make_features(np, layout, (self.logs, self.known, self.pool_facts), around, horizons, steps)


def _pool_relatives(packed: PackedPanel, family: Family, cases: Array) -> tuple[Array, Array, Array]:
    layout = layout_of(packed.calendar.frequency)
    relatives = in_cases(packed.cut(family.relatives, family.origin, layout.past))
    # A last value that leaps may be a typo. Until the next one confirms it, it moves no other series.
    highest = np.nan_to_num(relatives[:, -1 - layout.sizes.spans[0] : -1]).max(axis=1)
    relatives[relatives[:, -1] > _LEAP * (highest + 1), -1] = np.nan
    return pools(np, layout, cases[None], relatives[None], (family.rows[:, None] != family.relatives)[None])
