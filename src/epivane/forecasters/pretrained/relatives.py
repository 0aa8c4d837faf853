"""Which series may inform which, judged at an origin from the values up to it. Names and order play no part."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from epivane.core.arrays import Ints
from epivane.core.panel import Panel
from epivane.forecasters.pretrained.layout import layout_of
from epivane.forecasters.pretrained.packed import PackedPanel
from epivane.forecasters.pretrained.pools import logs, surprises
from epivane.forecasters.pretrained.units import in_cases

MAX_RELATIVES = 256
_JUDGES = 48  # series on which the ways of grouping are compared
_RELATIVES_JUDGED = 12


@dataclass(frozen=True, eq=False)
class Family:
    """Series to forecast from one origin, and those that inform them, which may include themselves."""

    origin: int
    rows: Ints
    relatives: Ints


def find_families(panel: Panel, packed: PackedPanel, related: bool) -> list[list[Family]]:
    """Those of each period in which a series ends, earliest first."""
    options = _groupings(panel) if related else [np.arange(len(panel))]
    return [_families(packed, options, end) for end in np.unique(packed.lasts).tolist()]


def _groupings(panel: Panel) -> list[Ints]:
    """Each series' group when one `--by` column varies and the others are held, for each such column."""
    if not panel.by:
        return [np.zeros(len(panel), np.int64)]
    options = []
    for column in range(len(panel.by)):
        numbers: dict[tuple[str, ...], int] = {}
        held = (series.key[:column] + series.key[column + 1 :] for series in panel)
        options.append(np.array([numbers.setdefault(key, len(numbers)) for key in held]))
    return options


def _families(packed: PackedPanel, options: Sequence[Ints], origin: int) -> list[Family]:
    """The series that end at `origin`, under the grouping whose members have moved most alike."""
    ranked = _largest_first(packed, origin)
    targets = ranked[packed.lasts[ranked] == origin]
    choices = [_Groups.of(option, ranked) for option in options]
    if len(choices) > 1:
        judges = targets[:: -(-len(targets) // _JUDGES)]
        choices = [max(choices, key=lambda groups: _likeness(packed, groups, origin, judges))]
    groups, members = choices[0], dict[int, list[int]]()
    for row, group in zip(targets.tolist(), groups.numbers[targets].tolist(), strict=True):
        members.setdefault(group, []).append(row)
    return [Family(origin, np.array(rows), groups.largest(rows[0], MAX_RELATIVES)) for rows in members.values()]


def _largest_first(packed: PackedPanel, origin: int) -> Ints:
    """The series with a recent value, in an order that their values alone decide."""
    span = layout_of(packed.calendar.frequency).sizes.spans[0]
    rows = np.flatnonzero((packed.starts <= origin) & (packed.lasts > origin - span))
    recent = packed.cut(rows, origin, span)
    reporting = ~np.isnan(recent).all(axis=1)
    rows, recent = rows[reporting], np.nan_to_num(recent[reporting])
    shape = (recent * np.sqrt(np.arange(2, span + 2))).sum(axis=1)
    return rows[np.lexsort((packed.starts[rows], shape, -recent.sum(axis=1)))]


@dataclass(frozen=True, eq=False)
class _Groups:
    numbers: Ints  # of each series in the panel
    rows: Ints  # by group, then largest first
    sorted_numbers: Ints

    @classmethod
    def of(cls, numbers: Ints, ranked: Ints) -> Self:
        rows = ranked[np.argsort(numbers[ranked], kind="stable")]
        return cls(numbers, rows, numbers[rows])

    def largest(self, row: int, most: int) -> Ints:
        first, stop = np.searchsorted(self.sorted_numbers, [self.numbers[row], self.numbers[row] + 1])
        return self.rows[first:stop][:most]


def _likeness(packed: PackedPanel, groups: _Groups, origin: int, judges: Ints) -> float:
    """The judges' mean correlation with the largest others of their groups; a series alone counts as zero."""
    layout, total = layout_of(packed.calendar.frequency), 0.0
    for row in judges:
        others = groups.largest(row, _RELATIVES_JUDGED)
        windows = packed.cut(np.append(row, others[others != row]), origin, layout.past)
        if len(windows) > 1:
            moves = surprises(np, layout, *logs(np, in_cases(windows)))
            total += float((moves[1:] @ moves[0]).mean())
    return total / len(judges)
