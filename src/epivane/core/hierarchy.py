"""How the series of a table relate: which key columns nest in others, and which keys are totals."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations

import polars as pl

_REMAINDER = 0.05  # a real total may exceed its parts by this share, for cases assigned to none of them
_AGREEING = 0.9  # the share of periods in which a total must match its parts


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
    totals = {}
    for column in by:
        # A column that only renames this one, as a name does a code, would put each key in a group of its own.
        others = [other for other in by if not (_nests(keys, column, other) and _nests(keys, other, column))]
        if (key := _find_total(frame, column, others)) is not None:
            totals[column] = key
    parts = keys.filter(True, *(pl.col(column) != key for column, key in totals.items()))
    sizes = {column: parts[column].n_unique() for column in by}
    pairs = sorted(permutations(by, 2), key=lambda pair: sizes[pair[1]])  # the nearest parent comes last
    parents = {
        child: parent for child, parent in pairs if 1 < sizes[parent] < sizes[child] and _nests(parts, child, parent)
    }
    return Hierarchy(parents, totals)


def _nests(keys: pl.DataFrame, child: str, parent: str) -> bool:
    return child == parent or keys.n_unique([child, parent]) == keys[child].n_unique()


def _find_total(frame: pl.DataFrame, column: str, others: list[str]) -> str | None:
    """Goes by the values, since a total may have any name, such as the country's."""
    key = frame.group_by(column).agg(pl.quantile("value", 0.95)).sort("value", column)[column][-1]
    value, is_total = pl.col("value"), pl.col(column) == key
    known = frame.drop_nulls("value").group_by(pl.struct("date", *others).alias("group"))
    periods = known.agg(total=value.filter(is_total).sum(), parts=value.filter(~is_total).sum(), rows=pl.len())
    total, parts = periods.filter(pl.col("total") > 0, pl.col("rows") > 2).select("total", "parts").to_numpy().T
    agrees = abs(total - parts) <= _REMAINDER * total
    return key if len(agrees) > 2 and agrees.mean() >= _AGREEING else None
