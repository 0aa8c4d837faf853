"""What a source holds, for someone who has to say how it should be read."""

from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from epivane.reading.columns.contents import holds_numbers
from epivane.reading.files.sources import open_tables
from epivane.reading.layouts.period_columns import find_period_columns
from epivane.reading.state import Reading
from epivane.reading.table import RawTable
from epivane.reading.values.numbers import is_mark

_ROWS, _EXAMPLES, _SAMPLE = 5, 3, 1000
_MAX_COLUMNS, _MAX_NAMES = 500, 300


@dataclass(frozen=True)
class Column:
    kind: Literal["periods", "numbers", "names"]
    examples: list[str]
    names: list[str]  # all its cells once, if they are a few names


@dataclass(frozen=True)
class Preview:
    """What `epivane.preview` finds. Each column has a `kind`, some `examples`, and its `names` if they are few."""

    sheets: list[str] = field(default_factory=list)
    columns: dict[str, Column] = field(default_factory=dict)  # by header
    rows: list[list[str]] = field(default_factory=list)  # the header comes first


def preview_source(source: object, sheet: str | None, encoding: str | None) -> Preview:
    reading = Reading({"sheet": sheet, "encoding": encoding})
    tables = sorted(open_tables(source, reading), key=lambda table: -table.cells.height)
    columns: dict[str, Column] = {}
    for table in tables:
        new = [column for column, header in table.headers.items() if header and header not in columns]
        columns |= _describe_columns(table, new[: _MAX_COLUMNS - len(columns)])
    shown = list(tables[0].headers)[:_MAX_COLUMNS]
    rows = tables[0].cells.head(_ROWS).select(pl.col(shown).cast(pl.String).fill_null("")).rows()
    return Preview(reading.sheets, columns, [[tables[0].headers[column] for column in shown], *map(list, rows)])


def _describe_columns(table: RawTable, columns: list[str]) -> dict[str, Column]:
    periods = {one.column for one in find_period_columns(table, columns, foreign=False) if one.evident}
    described = {}
    for column in columns:
        cells = table.cells[column].drop_nulls()
        spread = cells.gather_every(len(cells) // _SAMPLE + 1).cast(pl.String).unique(maintain_order=True)
        examples = [text for text in spread.head(2 * _EXAMPLES) if not is_mark(text)][:_EXAMPLES]
        if column in periods or holds_numbers(cells) is not False:
            described[table.headers[column]] = Column("periods" if column in periods else "numbers", examples, [])
        else:
            names = cells.unique().cast(pl.String)
            few = 1 < len(names) <= _MAX_NAMES
            described[table.headers[column]] = Column("names", examples, names.sort().to_list() if few else [])
    return described
