"""Several sheets, or tables one below another, as one table."""

import re
from dataclasses import replace

import polars as pl

from epivane.core.errors import EpivaneError
from epivane.options.reading import ReaderOptions
from epivane.reading.columns.contents import holds_numbers
from epivane.reading.layouts.layout import NoPeriodsError, label_rows
from epivane.reading.layouts.pieces import PeriodTable
from epivane.reading.log import ReadLog, quote
from epivane.reading.periods.labels import Label
from epivane.reading.table import RawTable, UnknownColumnError
from epivane.reading.values.numbers import ABSENT


def label_all(tables: list[RawTable], options: ReaderOptions, log: ReadLog) -> PeriodTable:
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
        log.warnings.append(f"Sheets without periods are left out: {quote(skipped)}.")
    if len(parts) == 1:
        if len(log.sheets) > 1:
            log.facts.append(f"The table is on sheet {quote([parts[0].table.name])}.")
        return parts[0]
    return _stack(parts, log)


def _is_year(name: str) -> bool:
    return bool(re.search(r"(?<!\d)(19|20)\d\d(?!\d)", name))


def _stack(parts: list[PeriodTable], log: ReadLog) -> PeriodTable:
    noun = "sheet" if len(log.sheets) > 1 else "table"
    names = [part.table.name for part in parts]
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
    if _overlap(parts) and not all(map(_is_year, names)):
        if partial:
            raise EpivaneError(f"The sheets {quote(names)} hold different tables. Choose one with `--sheet`.")
        headers = {"part": noun, **headers}
        if len(set(names)) > 1:
            keys = {"part": None, **keys}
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
    return pl.concat(marked, how="diagonal")


def _overlap(parts: list[PeriodTable]) -> bool:
    """Whether the parts are series side by side in time, and not stretches of the same series."""
    periods = [{label for label in part.labels if label.dated} for part in parts]
    return sum(map(len, periods)) - len(set().union(*periods)) > min(map(len, periods)) / 2
