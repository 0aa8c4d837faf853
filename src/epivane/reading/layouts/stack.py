"""Several sheets, or tables one below another, as one table."""

import re
from dataclasses import replace

import polars as pl

from epivane.core.errors import EpivaneError
from epivane.options.reading import ReaderOptions
from epivane.reading.columns.contents import holds_numbers
from epivane.reading.columns.roles import named_columns
from epivane.reading.layouts.layout import NoPeriodsError, label_rows
from epivane.reading.layouts.pieces import PeriodTable
from epivane.reading.log import ReadLog, quote
from epivane.reading.periods.labels import Label
from epivane.reading.table import NAME_DATE, RawTable, UnknownColumnError
from epivane.reading.values.numbers import ABSENT


def label_all(tables: list[RawTable], options: ReaderOptions, log: ReadLog) -> PeriodTable:
    # A sheet of notes lacks the columns that the options name. A year's sheet may only have renamed them.
    holding = [len(named_columns(table, options)) for table in tables]
    others = [table for table, count in zip(tables, holding, strict=True) if count < max(holding)]
    if others := [
        table
        for table in others
        if not _is_year(table.name) and not _are_alike(table, tables[holding.index(max(holding))])
    ]:
        names = quote(table.name for table in others)
        log.warnings.append(f"{log.part.title()}s without the columns that the options name are left out: {names}.")
    tables = [table for table in tables if table not in others]
    parts, skipped = [], {}
    for table in tables:
        try:
            parts.append(label_rows(table, options, log))
        except EpivaneError as error:
            if len(tables) == 1:
                raise
            if not isinstance(error, NoPeriodsError | UnknownColumnError) or _is_year(table.name):
                raise EpivaneError(f"In {quote([table.name])}: {error.text}") from None
            skipped[table.name] = error
    if not parts:
        raise next(iter(skipped.values()))
    if skipped:
        log.warnings.append(f"{log.part.title()}s without periods are left out: {quote(skipped)}.")
    if len(parts) == 1:
        if log.part != "table":
            log.facts.append(f"The table is in {log.part} {quote([parts[0].table.name])}.")
        return parts[0]
    return _stack(parts, log)


def _is_year(name: str) -> bool:
    return bool(re.search(r"(?<!\d)(19|20)\d\d(?!\d)", name))


def _stack(parts: list[PeriodTable], log: ReadLog) -> PeriodTable:
    noun, names = log.part, [part.table.name for part in parts]
    ids: dict[str, str] = {}  # by header, whatever its letter case
    headers: dict[str, str] = {}
    labels: list[Label] = []
    texts: list[str] = []
    frames, keys = [], {}
    for part in parts:
        renamed = {
            column: ids.setdefault(header.casefold(), column if column == "cell" else f"c{len(ids)}")
            for column, header in part.table.headers.items()
        }
        if len(set(renamed.values())) < len(renamed):
            raise EpivaneError(f"Two columns of {quote([part.table.name])} have one name. Give each its own.")
        headers = {**{renamed[column]: header for column, header in part.table.headers.items()}, **headers}
        keys.update(dict.fromkeys(renamed[key] for key in part.keys))
        cells = part.table.cells.rename(renamed)
        frames.append(
            cells.with_columns(label=pl.col("label").cast(pl.Int32) + len(labels), part=pl.lit(part.table.name))
        )
        labels, texts = [*labels, *part.labels], [*texts, *part.texts]
    headers = {column: headers[column] for column in ids.values()}
    partial = [header for column, header in headers.items() if any(column not in frame for frame in frames)]
    log.facts.append(f"{len(parts)} {noun}s are joined: {quote(names)}.")
    repeats, fewest = _count_shared_periods(parts)
    side_by_side = repeats > fewest / 2  # in time, and not stretches of the same series
    if NAME_DATE in headers.values() and not repeats:  # each export only adds periods
        headers = {column: header for column, header in headers.items() if header != NAME_DATE}
    if len(set(names)) > 1 and not all(map(_is_year, names)):
        unlike = len(headers) > 2 and not all(_are_alike(part.table, parts[0].table) for part in parts)
        if partial and (side_by_side or unlike):
            remedy = "Choose one with `--sheet`." if noun == "sheet" else "Read them one at a time."
            raise EpivaneError(f"The {noun}s {quote(names)} hold different tables. {remedy}")
        if side_by_side:
            headers, keys = {"part": noun, **headers}, {"part": None, **keys}
    if partial:
        log.warnings.append(
            f"Some columns are not on every {noun}, and each makes a series of its own: {quote(sorted(partial), 60)}. "
            "If one was renamed, give it one name throughout."
        )
    table = replace(parts[0].table, cells=_concatenate(frames).select("line", "label", *headers), headers=headers)
    return replace(parts[0], table=table, labels=labels, texts=texts, keys=tuple(keys))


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
