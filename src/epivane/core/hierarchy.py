"""How the series of a table relate: which key columns nest in others, and which keys are totals."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import polars as pl

from epivane.core.arrays import Floats

# The shares by which a real total may exceed its parts, for cases assigned to none of them. Within the wider limits
# it must also share their noise, since a large region can equal the rest by chance.
_REMAINDER, _LARGE_REMAINDER = (-0.01, 0.05), (-0.05, 0.25)
_SHARED_NOISE = 0.4  # the median step of the remainder in standard deviations; between unrelated counts it is 0.67
_AGREEING = 0.8  # the share of periods in which a total must match its parts
_REPEATED = 1.25  # pairs of keys for each child's key, as a few districts of different provinces have one name


@dataclass(frozen=True)
class Hierarchy:
    parents: Mapping[str, str]  # the key column that each nests in, as districts do in provinces
    totals: Mapping[str, str]  # in each key column that has one, the key of the sum of the others

    @property
    def facts(self) -> list[str]:
        return [
            *(f"Each {child!r} lies within one {parent!r}." for child, parent in self.parents.items()),
            *(f"In {column!r}, {key!r} is the total of the others." for column, key in self.totals.items()),
        ]


def find_hierarchy(frame: pl.DataFrame, by: tuple[str, ...]) -> Hierarchy:
    keys = frame.select(by).unique() if by else pl.DataFrame()
    totals = {column: key for column in by if (key := find_total(frame, column, by)) is not None}
    parts = keys.filter(True, *(pl.col(column) != key for column, key in totals.items()))
    sizes = {column: parts[column].n_unique() for column in by}
    pairs = sorted(permutations(by, 2), key=lambda pair: sizes[pair[1]])  # the nearest parent comes last
    parents = {child: parent for child, parent in pairs if sizes[parent] < sizes[child] and nests(parts, child, parent)}
    return Hierarchy(parents, totals)


def nests(keys: pl.DataFrame, child: str, parent: str) -> bool:
    """Whether the child's key tells the parent's. A code and its name nest in each other."""
    if child == parent or keys[parent].n_unique() < 2:
        return child == parent
    return keys.n_unique([child, parent]) < _REPEATED * keys[child].n_unique()


def find_total(frame: pl.DataFrame, column: str, by: tuple[str, ...]) -> str | None:
    """Goes by the values, since a total may have any name, such as the country's."""
    known = frame.select(*by, "date", "value").drop_nulls("value")
    sizes = known.group_by(column).agg(pl.quantile("value", 0.95)).sort("value", column)
    if sizes.height < 3:
        return None
    is_total = pl.col(column) == sizes[column][-1]
    own, rest = known.filter(is_total), known.filter(~is_total)
    # A column in which the total has keys of its own, such as a name beside a code, is summed over too.
    same = [*(other for other in by if set(own[other].unique()) & set(rest[other].unique())), "date"]
    sums = rest.group_by(same).agg(value=pl.when(pl.len() > 1).then(pl.sum("value"))).drop_nulls("value")
    pairs = own.filter(pl.col("value") > 0).join(sums, same).sort(same)
    return sizes[column][-1] if pairs.height > 2 and _adds_up(*pairs[:, [len(by) + 1, -1]].to_numpy().T) else None


def _adds_up(total: Floats, parts: Floats) -> bool:
    remainder = 1 - parts / total
    close, near = (
        np.mean((low <= remainder) & (remainder <= high)) >= _AGREEING for low, high in (_REMAINDER, _LARGE_REMAINDER)
    )
    steps = np.diff((remainder - np.median(remainder)) * total / np.sqrt(2 * (total + parts)))
    return bool(close or (near and not np.any(total % 1) and np.median(np.abs(steps)) < _SHARED_NOISE))
