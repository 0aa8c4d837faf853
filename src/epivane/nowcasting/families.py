"""Which series are reported alike, judged by their revisions. Names and order play no part."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from epivane.core.arrays import Ints
from epivane.core.panel import Key
from epivane.nowcasting.triangle import Array, Triangle

_BATCH = 128  # series worked on at once, which bounds memory; a larger family gains little, and is split
_RECENT = 30  # snapshots on which groupings are compared


def in_families(triangle: Triangle, keys: Sequence[Key]) -> Iterator[Triangle]:
    """The triangle in batches of whole families, in an order that the values alone decide."""
    values = np.nan_to_num(triangle.values[:, -_RECENT:])
    reported, added = values[:, 1:, 1:], values[:, 1:, 1:] - values[:, :-1, :-1]
    sizes = np.nan_to_num(triangle.latest, nan=-0.5) * np.sqrt(np.arange(2, triangle.latest.shape[1] + 2))
    sizes = sizes.sum(axis=1) + np.abs(added).sum(axis=(1, 2), dtype=np.float64)
    ranked = np.argsort(-sizes, kind="stable")
    revised = np.where(values[:, :-1, :-1] > 0, added, 0).sum(axis=2)[ranked]
    totals = reported.sum(axis=2)[ranked]
    groups = min(
        _groupings([keys[row] for row in triangle.positions[ranked]]),
        key=lambda groups: _misfit(groups, revised, totals),
    )
    batch: list[Ints] = []
    for members in np.split(ranked[np.argsort(groups, kind="stable")], np.cumsum(np.bincount(groups))[:-1]):
        parts = -(-len(members) // _BATCH)
        for part in range(parts):
            if sum(map(len, batch)) >= _BATCH // 2:
                yield _take(triangle, batch)
                batch = []
            batch.append(members[part::parts])
    yield _take(triangle, batch)


def _take(triangle: Triangle, families: Sequence[Ints]) -> Triangle:
    return triangle.take(np.concatenate(families), np.repeat(np.arange(len(families)), list(map(len, families))))


def _groupings(keys: Sequence[Key]) -> Iterator[Ints]:
    """Each series' group when some key columns are held and the others vary. With several columns, one is held."""
    width = len(keys[0])
    for count in range(1, width) if width > 1 else [0]:
        for held in combinations(range(width), count):
            numbers: dict[Key, int] = {}
            yield np.array([numbers.setdefault(tuple(key[at] for at in held), len(numbers)) for key in keys])


def _misfit(groups: Ints, revised: Array, totals: Array) -> float:
    """How badly the others of its group tell by how much each series is revised in each snapshot."""

    def others(values: Array) -> Array:
        sums = np.zeros((groups.max() + 1, values.shape[1]))
        np.add.at(sums, groups, values)
        return sums[groups] - values

    weights = 1 / np.sqrt(np.abs(totals) + 1)
    shares = others(revised * weights) / (others(np.abs(totals) * weights) + 1e-9)
    return float((np.abs(revised - shares * totals) * weights).sum())
