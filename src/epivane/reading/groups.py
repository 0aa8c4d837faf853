"""Which series are totals of which, for `--total`. Totals that the file lacks are added."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import polars as pl

from epivane.core.cases import Cases
from epivane.core.errors import EpivaneError, suggest
from epivane.core.hierarchy import find_total, nests
from epivane.core.panel import Key
from epivane.reading.sums import as_cases, sum_series

TOTAL = "Total"
_NAMES = (
    r"(?i)\b(sub)?total[se]?\b|^(all|overall|sum|summe|gesamt|insgesamt|totaal|итого|всего|合[计計]|[总總総][计計])$"
)


def add_totals(cases: Cases, asked: Sequence[str] | None) -> Cases:
    """`asked` holds COL or COL=KEY. With None, the totals that the file has are found, and none is added."""
    by, named = cases.by, _parse(asked, cases.by) if asked else dict.fromkeys(cases.by, "")
    if not by:
        return cases
    keys = cases.frame.select(by).unique(maintain_order=True)
    marks = _find_marks(cases, keys, named)
    lowest = _drop_marked(keys, marks)
    # Summing over provinces sums over their districts too.
    within = {column: frozenset(other for other in by if nests(lowest, other, column)) for column in by}
    usual = {column: set(lowest[column]) for column in by}

    def summed_in(key: Key) -> frozenset[str]:
        """The columns that mark it as a total, and those nested with them in which it has a key of its own."""
        marked = [column for column, part in zip(by, key, strict=True) if part in marks.get(column, ())]
        strange = (column for column, part in zip(by, key, strict=True) if part not in usual[column])
        return frozenset(one for one in strange if any(one in within[own] or own in within[one] for own in marked))

    own = {key: summed_in(key) for key in keys.join(lowest, by, how="anti", maintain_order="left").rows()}
    choices = (some for size in range(len(named) if asked else 0) for some in combinations(named, size + 1))
    wanted = {frozenset().union(*(within[column] for column in some)) for some in choices}
    groups = {summed: _group(lowest, summed) for summed in wanted | set(own.values())}

    parts = {key: groups[summed].pop(_blank(key, by, summed), []) for key, summed in own.items()}
    labels = {column: named.get(column) or TOTAL for column in by}
    for key, summed in own.items():  # an added total is called as the file calls its own
        labels |= {column: key[by.index(column)] for column in summed if within[column] == summed}
    added = {
        tuple(labels[column] if part is None else part for column, part in zip(by, group, strict=True)): members
        for summed in wanted
        for group, members in groups[summed].items()
    }
    fewest = 1 if asked else 2  # unasked, a name alone makes no total of a single series
    cases = sum_series(cases, {key: members for key, members in parts.items() if len(members) >= fewest}, added)
    if asked and not cases.totals:
        return replace(cases, warnings=(*cases.warnings, "`--total` finds no series to add up."))
    return cases


def _parse(asked: Sequence[str], by: Sequence[str]) -> dict[str, str]:
    """The key of each column's total; empty where it is to be found."""
    named = dict((text, "") if text in by else text.partition("=")[::2] for text in asked)
    for column in named:
        if column not in by:
            remedy = suggest(column, by) if by else f"If it names the series, add `--by {column}`."
            raise EpivaneError(f"`--total` takes a key column, and {column!r} is not one. {remedy}")
    return named


def _find_marks(cases: Cases, keys: pl.DataFrame, named: Mapping[str, str]) -> dict[str, list[str]]:
    """Each column's keys that mark a total: by what the user says, by their names, and then by their values."""
    frame, columns = as_cases(cases), [other for other in cases.by if any(nests(keys, other, one) for one in named)]
    marks = {
        column: [named[column]]
        if named.get(column)
        else keys[column].filter(keys[column].str.contains(_NAMES)).to_list()
        for column in columns
    }
    for column in (column for column in columns if not named.get(column)):
        if (key := find_total(_drop_marked(frame, marks), column, cases.by)) is not None:
            marks[column].append(key)
    return marks


def _drop_marked(rows: pl.DataFrame, marks: Mapping[str, list[str]]) -> pl.DataFrame:
    return rows.filter(True, *(~pl.col(column).is_in(keys) for column, keys in marks.items() if keys))


def _blank(key: Key, by: Sequence[str], summed: frozenset[str]) -> tuple[str | None, ...]:
    return tuple(None if column in summed else part for column, part in zip(by, key, strict=True))


def _group(lowest: pl.DataFrame, summed: frozenset[str]) -> dict[tuple[str | None, ...], list[Key]]:
    groups = defaultdict(list)
    for key in lowest.rows():
        groups[_blank(key, lowest.columns, summed)].append(key)
    return groups
