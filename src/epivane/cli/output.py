"""Where a command's tables go: a file, JSON Lines, a pipe or the terminal."""

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from epivane.core.errors import EpivaneError, suggest
from epivane.writing.files import TABLE_SUFFIXES, check_destination, require_room, write_csv, write_tables
from epivane.writing.frames import own_name

Tables = Mapping[str, pl.DataFrame]


@dataclass(frozen=True)
class Destination:
    """Made before the work starts, so that a path that cannot be written is refused at once."""

    inputs: Sequence[object]
    path: Path | None = None
    as_json: bool = False
    table: str | None = None

    def __post_init__(self) -> None:
        if self.path is not None:
            check_destination(self.path, TABLE_SUFFIXES, *self.inputs)

    def send(
        self,
        tables: Tables,
        by: Sequence[str],
        show: Callable[[], None] | None = None,
        records: Callable[[], list[dict[str, Any]]] | None = None,
        draw: Callable[[], None] | None = None,
    ) -> None:
        """The first table is the main one. `show` puts the result in a terminal, and `records` shapes it for JSON.

        `draw` writes the figures: after the tables are accepted and before they are written, as either can be refused.
        """
        if self.table is not None:
            if self.table not in tables:
                raise EpivaneError(f"There is no table {self.table!r}. {suggest(self.table, tables)}")
            tables, show, records = {self.table: tables[self.table]}, None, None
        main = next(iter(tables.values()))
        if self.path is not None:
            require_room(tables, self.path)
        if draw:
            draw()
        if self.path is not None:
            write_tables(tables, self.path)
        if self.as_json:
            for record in records() if records else by_series(tables, by):
                print(json.dumps(record, default=str, allow_nan=False))
        elif self.path is None and not sys.stdout.isatty():
            write_csv(main, sys.stdout.buffer)
        elif self.path is None and show:
            show()
        elif self.path is None:
            from epivane.cli import display

            display.show(main)
        print(end="", flush=True)  # so that a closed pipe or a full disk is met while it can still be reported


def by_series(tables: Tables, by: Sequence[str]) -> list[dict[str, Any]]:
    """An object a series: its keys, and its rows of each table that has those keys."""
    by = [name for name in by if name in next(iter(tables.values())).columns]
    records: dict[tuple[str, ...], dict[str, Any]] = {}
    for name, table in tables.items():
        if set(by) <= set(table.columns):
            finite = table.with_columns(pl.when(pl.col(pl.Float64).is_finite()).then(pl.col(pl.Float64)))
            for row in finite.iter_rows(named=True):
                keys = {column: row.pop(column) for column in by}
                records.setdefault(tuple(keys.values()), keys).setdefault(own_name(name, by), []).append(row)
    return list(records.values())
