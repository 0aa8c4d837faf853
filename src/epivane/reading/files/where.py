"""The rows that `--where` keeps."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl

from epivane.core.errors import EpivaneError, suggest
from epivane.options.declaring import as_tuple
from epivane.options.reading import Where
from epivane.reading.codes import encode
from epivane.reading.state import Reading
from epivane.reading.table import RawTable
from epivane.reading.words import spelling


def select_rows(tables: list[RawTable], reading: Reading) -> list[RawTable]:
    """A sheet that lacks the column has no such rows. The sheets' own names count as a column."""
    for header, wanted in parse_where(reading.options.get("where")).items():
        if not any(table.find(header) for table in tables) and header == reading.part:
            found = [(table, [table.name], np.zeros(table.cells.height, dtype=int)) for table in tables]
        else:
            holding = [table for table in tables if table.find(header)] or tables
            found = [(table, *_encode_names(table.cells[table.column(header, "where")])) for table in holding]
        known = dict.fromkeys(text for _, texts, _ in found for text in texts)
        chosen: set[str] = set()
        for value in wanted:
            same = [value] if value in known else [text for text in known if spelling(text) == spelling(value)]
            if not same:
                raise EpivaneError(f"`--where`: no row has {value!r} under {header!r}. {suggest(value, known)}")
            chosen.update(same)
        kept = (table.keep(np.array([text in chosen for text in texts])[codes]) for table, texts, codes in found)
        tables = [table for table in kept if table.cells.height]
    return tables


def parse_where(where: Where) -> dict[str, list[str]]:
    wanted: dict[str, list[str]] = defaultdict(list)
    if isinstance(where, Mapping):
        for header, value in where.items():
            values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
            wanted[header] = [f"{one:.15g}" if isinstance(one, float) else str(one) for one in values]
        if not all(wanted.values()):
            raise EpivaneError("`--where` names a column with no values. Give it one or more.")
        return wanted
    for condition in as_tuple(where):
        header, equals, value = condition.partition("=")
        if not equals:
            raise EpivaneError(f"`--where {condition!r}` has no value. Write it as COL=VALUE.")
        header = next((known for known in wanted if spelling(known) == spelling(header)), header.strip())
        wanted[header].append(value.strip())
    return wanted


def _encode_names(cells: pl.Series) -> tuple[list[str], np.ndarray]:
    """A name that is typed only on the first of its rows stands for all of them."""
    typed_once = cells[0] is not None and 2 * cells.null_count() >= len(cells) and cells.drop_nulls().is_unique().all()
    return encode(cells.forward_fill() if typed_once else cells)
