"""Several sheets, or tables one below another, as one table."""

import re
from dataclasses import replace

import polars as pl

from epivane.core.errors import EpivaneError
from epivane.reading.columns.contents import holds_numbers
from epivane.reading.columns.roles import named_columns
from epivane.reading.layouts.layout import label_rows
from epivane.reading.state import Reading, quote
from epivane.reading.table import NAME_DATE, NoPeriodsError, PeriodTable, RawTable, UnknownColumnError
from epivane.reading.values.numbers import ABSENT

_SHORT = 0.1  # of the rows of the longest table


def label_all(tables: list[RawTable], reading: Reading) -> PeriodTable:
    """A side sheet has no periods or only years, lacks the columns that options name, or is short."""
    if len(tables) == 1:
        return label_rows(tables[0], reading)
    named = {table: len(named_columns(table, reading.options)) for table in tables}
    main, parts, errors = max(named, key=lambda table: (named[table], table.cells.height)), [], []
    for table in (one for one in tables if named[one] == named[main] or _belongs(one, main)):
        try:
            parts.append(label_rows(table, reading))
        except EpivaneError as error:
            aside = isinstance(error, NoPeriodsError | UnknownColumnError)
            if not aside or (_is_year(table.name) and sum(_are_alike(table, other) for other in tables) > 1):
                raise error.within(quote([table.name])) from None
            errors.append(error)
    if not parts:
        raise errors[0]
    parts = [part for part in parts if not part.yearly] or parts  # such as populations, beside the cases
    longest = max(parts, key=lambda part: part.cells.height)
    parts = [part for part in parts if part.cells.height >= _SHORT * longest.cells.height or _belongs(part, longest)]
    if left := {table.name for table in tables} - {part.name for part in parts}:
        remedy = " `--sheet` reads one." if reading.part == "sheet" else ""
        reading.warn(f"Left out for want of periods, or as unlike the rest: {quote(sorted(left))}.{remedy}")
    return _stack(parts, reading) if parts[1:] else parts[0]


def _belongs(table: RawTable, main: RawTable) -> bool:
    return _is_year(table.name) or _are_alike(table, main)


def _is_year(name: str) -> bool:
    return bool(re.search(r"(?<!\d)(19|20)\d\d(?!\d)", name))


def _stack(parts: list[PeriodTable], reading: Reading) -> PeriodTable:
    noun, names = reading.part, [part.name for part in parts]
    reading.note(f"{len(parts)} {noun}s are joined{f': {quote(names)}' if len(set(names)) > 1 else ''}.")
    table, partial = _join(parts)
    periods = [{label for label in part.labels if label.dated} for part in parts]
    repeats = sum(map(len, periods)) - len(set().union(*periods))
    side_by_side = repeats > min(map(len, periods)) / 2  # in time, and not stretches of the same series
    if not repeats and (version := table.find(NAME_DATE)):  # each export only adds periods
        table = table.without([version])
    if len(set(names)) > 1 and not all(map(_is_year, names)):
        unlike = len(table.headers) > 2 and not all(_are_alike(part, parts[0]) for part in parts)
        if partial and (side_by_side or unlike):
            remedy = "Choose one with `--sheet`." if noun == "sheet" else "Read them one at a time."
            raise EpivaneError(f"The {noun}s {quote(names)} hold different tables. {remedy}")
        if side_by_side:
            return replace(table, headers={"part": noun, **table.headers}, keys=("part", *table.keys))
    if partial:
        reading.warn(
            f"Some columns are not on every {noun}, and each makes a series of its own: {quote(sorted(partial), 60)}. "
            "If one was renamed, give it one name throughout."
        )
    return table.without(["part"])


def _join(parts: list[PeriodTable]) -> tuple[PeriodTable, list[str]]:
    """The parts end to end, with headers matched whatever their letter case, and the headers that some part lacks."""
    ids: dict[str, str] = {}
    headers: dict[str, str] = {}
    keys: list[str] = []
    frames, offset = [], 0
    for part in parts:
        renamed = {}
        for column, header in part.headers.items():
            renamed[column] = ids.setdefault(header.casefold(), column if column == "cell" else f"c{len(ids)}")
            headers.setdefault(renamed[column], header)
        if len(set(renamed.values())) < len(renamed):
            raise EpivaneError(f"Two columns of {quote([part.name])} have one name. Give each its own.")
        keys += [renamed[key] for key in part.keys if renamed[key] not in keys]
        label, offset = pl.col("label").cast(pl.Int32) + offset, offset + len(part.labels)
        frames.append(
            part.cells.select("line", label, part=pl.lit(part.name), **{new: old for old, new in renamed.items()})
        )
    partial = [column for column in headers if not all(column in frame for frame in frames)]
    # Where a sheet lacks a column of numbers, its cells are marked, so that --blanks zero leaves them missing.
    counts = [one for one in partial if any(one in frame and holds_numbers(frame[one]) for frame in frames)]
    frames = [frame.with_columns(pl.lit(ABSENT).alias(one) for one in counts if one not in frame) for frame in frames]
    labels, texts = [one for part in parts for one in part.labels], [one for part in parts for one in part.texts]
    cells = pl.concat(frames, how="diagonal_relaxed")
    table = replace(parts[0], cells=cells, headers=headers, labels=labels, texts=texts, keys=tuple(keys))
    return table, [headers[column] for column in partial]


def _are_alike(one: RawTable, other: RawTable) -> bool:
    """Whether two tables share at least half of the headers of each."""
    first, second = ({header.casefold() for header in table.headers.values()} for table in (one, other))
    return 2 * len(first & second) >= max(len(first), len(second))
