"""Series in the order of the list: each total above its parts, and the most urgent first."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from operator import eq

from epivane.core.panel import Key, Panel, name_series
from epivane.reporting.findings import Findings, Status


@dataclass(eq=False)
class Entry:
    label: str  # the part of its name that its place in the list does not tell
    found: Findings | None  # None for a heading over series that have no total
    members: list["Entry"] = field(default_factory=list)

    @cached_property
    def urgency(self) -> tuple[float, ...]:
        """Its own, or that of its most urgent member."""
        return max([*(member.urgency for member in self.members), urgency(self.found) if self.found else ()])

    @property
    def counts(self) -> Counter[Status]:
        """Of the statuses below it."""
        below = (entry.found for _, entry in walk(self.members) if entry.found)
        return Counter(status for found in below for status in found.statuses)


def urgency(found: Findings) -> tuple[float, ...]:
    """Alerts by their excess, then growth by the cases that it adds, then silence, and then size."""
    statuses, size = found.statuses, float(found.curve[0])
    if Status.ALERT in statuses:
        return 4, found.excess
    if Status.GROWING in statuses:
        return 3, found.trend["status"] == Status.GROWING, found.trend["growth"] * size
    return (2, found.last_report) if found.stopped else (Status.ABOVE in statuses, size)


def walk(entries: Sequence[Entry], depth: int = 0) -> Iterator[tuple[int, Entry]]:
    """Each entry with its depth, followed by its members."""
    for entry in sorted(entries, key=lambda entry: entry.urgency, reverse=True):
        yield depth, entry
        yield from walk(entry.members, depth + 1)


def arrange(findings: Sequence[Findings], panel: Panel) -> list[Entry]:
    """The entries that lie within no other."""
    if not panel.parts:
        return _under_headings(findings)
    keys = {found.position: found.series.key for found in findings}
    parts = {at: frozenset(map(int, panel.parts.get(at, [at]))) for at in keys}
    parents = _find_parents(parts, keys, [at for at in keys if at in panel.parts])
    shared = {at: _shared_columns([panel.series[part].key for part in own]) for at, own in parts.items()}
    entries, tops = dict[int, Entry](), list[Entry]()
    for found in findings:
        at, key = found.position, found.series.key
        telling = shared[at] - shared[parents[at]] if at in parents else shared[at]
        entries[at] = Entry(name_series(tuple(key[column] for column in sorted(telling)) or key), found)
    for at, entry in entries.items():
        (entries[parents[at]].members if at in parents else tops).append(entry)
    return tops


def _shared_columns(keys: Sequence[Key]) -> set[int]:
    return {column for column, values in enumerate(zip(*keys, strict=True)) if len(set(values)) == 1}


def _find_parents(parts: Mapping[int, frozenset[int]], keys: Mapping[int, Key], totals: list[int]) -> dict[int, int]:
    """The total that each series is listed under: of those that hold it, the nearest in name, and then the smallest."""
    holding = defaultdict(list)
    for total in totals:
        for part in parts[total]:
            holding[part].append(total)

    def rank(at: int) -> tuple[int, bool, int]:  # so that of two totals of the same parts, only one holds the other
        return len(parts[at]), at in is_total, at

    parents, is_total = {}, set(totals)
    for at, own in parts.items():
        if above := [total for total in holding[min(own)] if rank(total) > rank(at) and own <= parts[total]]:
            parents[at] = min(above, key=lambda one: (-sum(takewhile(bool, map(eq, keys[at], keys[one]))), rank(one)))
    # Totals by disease and totals by region add up to the same grand total. Only the latter stay under it.
    heads = set(parents.values())
    crossed = {parents[total] for total in totals if total in parents and total not in heads}
    return {at: parent for at, parent in parents.items() if not (parent in crossed and at in heads)}


def _under_headings(findings: Sequence[Findings]) -> list[Entry]:
    """With no totals, the first of several key columns still groups the series."""
    groups = defaultdict(list)
    for found in findings:
        groups[found.series.key[:1]].append(found)
    return [
        Entry(name_series(head), None, [Entry(name_series(one.series.key[1:]), one) for one in own])
        if len(own) > 1
        else Entry(own[0].series.name, own[0])
        for head, own in groups.items()
    ]
