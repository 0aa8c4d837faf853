"""Several sheets, or tables one below another, as one table."""

import re
from dataclasses import replace

import polars as pl

from epivane.core.errors import EpivaneError
from epivane.reading.columns.contents import holds_numbers
from epivane.reading.columns.roles import named_columns
from epivane.reading.layouts.layout import label_rows
from epivane.reading.periods.labels import Label
from epivane.reading.state import Reading, quote
from epivane.reading.table import NAME_DATE, NoPeriodsError, PeriodTable, RawTable, UnknownColumnError
from epivane.reading.values.numbers import ABSENT

_SHORT = 0.1  # of the rows of the longest table


def label_all(tables: list[RawTable], reading: Reading) -> PeriodTable:
    if len(tables) == 1:
        return label_rows(tables[0], reading)
    ranks = [(len(named_columns(table, reading.options)), table.cells.height) for table in tables]
    (most_named, height), main = max(zip(ranks, tables, strict=True), key=lambda pair: pair[0])
    parts, errors = [], []
    for table, (named, rows) in zip(tables, ranks, strict=True):
        alike, yearly = _are_alike(table, main), _is_year(table.name)
        # A sheet of notes is short, or lacks the columns that options name. A year's sheet may only have renamed them.
        if not (alike or yearly) and (named < most_named or rows < height * _SHORT):
            continue
        try:
            parts.append(label_rows(table, reading))
        except EpivaneError as error:
            if not isinstance(error, NoPeriodsError | UnknownColumnError) or (alike and yearly):
                raise EpivaneError(f"In {quote([table.name])}: {error.text}") from None
            errors.append(error)
    if not parts:
        raise errors[0]
    if left := {table.name for table in tables} - {part.name for part in parts}:
        remedy = " `--sheet` reads one." if reading.part == "sheet" else ""
        reading.warn(f"Left out for want of periods, or as unlike the rest: {quote(sorted(left))}.{remedy}")
    return _stack(parts, reading) if parts[1:] else parts[0]


def _is_year(name: str) -> bool:
    return bool(re.search(r"(?<!\d)(19|20)\d\d(?!\d)", name))


def _stack(parts: list[PeriodTable], reading: Reading) -> PeriodTable:
    noun, names = reading.part, [part.name for part in parts]
    ids: dict[str, str] = {}  # by header, whatever its letter case
    headers: dict[str, str] = {}
    labels: list[Label] = []
    texts: list[str] = []
    frames, keys = [], {}
    for part in parts:
        renamed = {
            column: ids.setdefault(header.casefold(), column if column == "cell" else f"c{len(ids)}")
            for column, header in part.headers.items()
        }
        if len(set(renamed.values())) < len(renamed):
            raise EpivaneError(f"Two columns of {quote([part.name])} have one name. Give each its own.")
        headers = {**{renamed[column]: header for column, header in part.headers.items()}, **headers}
        keys.update(dict.fromkeys(renamed[key] for key in part.keys))
        cells = part.cells.rename(renamed)
        frames.append(cells.with_columns(label=pl.col("label").cast(pl.Int32) + len(labels), part=pl.lit(part.name)))
        labels, texts = [*labels, *part.labels], [*texts, *part.texts]
    headers = {column: headers[column] for column in ids.values()}
    partial = [header for column, header in headers.items() if any(column not in frame for frame in frames)]
    reading.note(f"{len(parts)} {noun}s are joined{f': {quote(names)}' if len(set(names)) > 1 else ''}.")
    repeats, fewest = _count_shared_periods(parts)
    side_by_side = repeats > fewest / 2  # in time, and not stretches of the same series
    if NAME_DATE in headers.values() and not repeats:  # each export only adds periods
        headers = {column: header for column, header in headers.items() if header != NAME_DATE}
    if len(set(names)) > 1 and not all(map(_is_year, names)):
        unlike = len(headers) > 2 and not all(_are_alike(part, parts[0]) for part in parts)
        if partial and (side_by_side or unlike):
            remedy = "Choose one with `--sheet`." if noun == "sheet" else "Read them one at a time."
            raise EpivaneError(f"The {noun}s {quote(names)} hold different tables. {remedy}")
        if side_by_side:
            headers, keys = {"part": noun, **headers}, {"part": None, **keys}
    if partial:
        reading.warn(
            f"Some columns are not on every {noun}, and each makes a series of its own: {quote(sorted(partial), 60)}. "
            "If one was renamed, give it one name throughout."
        )
    cells = _concatenate(frames).select("line", "label", *headers)
    return replace(parts[0], cells=cells, headers=headers, labels=labels, texts=texts, keys=tuple(keys))


def _concatenate(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Where a sheet lacks a column of numbers, its cells are marked, so that --blanks zero leaves them missing."""
    counts = {cells.name for frame in frames for cells in frame.drop("line", "label", "part") if holds_numbers(cells)}
    marked = (
        frame.with_columns(**dict.fromkeys(sorted(counts - set(frame.columns)), pl.lit(ABSENT))) for frame in frames
    )
    return pl.concat(marked, how="diagonal_relaxed")


def _count_shared_periods(parts: list[PeriodTable]) -> tuple[int, int]:
    """How often a period is in more than one part, and how many periods the shortest part has."""
    periods = [{label for label in part.labels if label.dated} for part in parts]
    return sum(map(len, periods)) - len(set().union(*periods)), min(map(len, periods))


def _are_alike(one: RawTable, other: RawTable) -> bool:
    """Whether two tables share at least half of the headers of each."""
    first, second = ({header.casefold() for header in table.headers.values()} for table in (one, other))
    return 2 * len(first & second) >= max(len(first), len(second))
