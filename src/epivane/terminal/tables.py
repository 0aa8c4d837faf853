"""Tables for a terminal."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from epivane.core.arrays import Floats
from epivane.core.errors import printable

Tables = Mapping[str, pl.DataFrame]
MAX_ROWS = 40
_WRAPPED_FROM = 24  # characters; longer text may take several lines


def show_table(
    table: pl.DataFrame, title: str = "", columns: Sequence[str] | None = None, most: int = MAX_ROWS
) -> None:
    """The table's first rows, with those of `columns` that it has.

    If it is too wide, a single row is turned on its side, and several go on in blocks that repeat the first column.
    """
    console = Console(highlight=False)
    names = [name for name in dict.fromkeys(columns or table.columns) if name in table.columns]
    cells = {name: _cells(table[name].head(most)) for name in names}
    blocks = _blocks({name: _width(name, own) for name, own in cells.items()}, console.width)
    if title:
        console.print(Text(title, style="bold"))
    if table.height == 1 and len(blocks) > 1:
        console.print(make_grid([Column(), Column()], ([name, *own] for name, own in cells.items())))
    else:
        for block in blocks:
            heads = [_column(table[name], cells[name]) for name in block]
            rows = zip(*(cells[name] for name in block), strict=True)
            console.print(*[""] * (block is not blocks[0]), make_grid(heads, rows))
    if table.height > most:
        console.print(f"... and {table.height - most:,} more rows; a file holds them all.", style="dim")
    console.print()


def _cells(column: pl.Series) -> list[str]:
    """Counts are held as floats, and shown whole."""
    if column.dtype.is_float() and (column % 1 == 0).all() and (column.abs() < 1e15).all():
        return ["" if value is None else f"{value:,.0f}" for value in column]
    return list(map(format_cell, column.to_list()))


def _width(name: str, cells: Sequence[str]) -> int:
    return min(max(map(cell_len, [name, *cells])), _WRAPPED_FROM)


def _blocks(widths: Mapping[str, int], room: int) -> list[list[str]]:
    first, *rest = widths
    blocks = [[first]]
    for name in rest:
        if len(blocks[-1]) > 1 and sum(widths[one] + 2 for one in [*blocks[-1], name]) > room + 2:
            blocks.append([first])
        blocks[-1].append(name)
    return blocks


def _column(column: pl.Series, cells: Sequence[str]) -> Column:
    heading, short = Text(printable(column.name)), _width(column.name, cells) < _WRAPPED_FROM
    return Column(heading, justify="right" if column.dtype.is_numeric() else "left", no_wrap=short, overflow="fold")


def make_grid(heads: Sequence[Column], rows: Iterable[Sequence[str]] = ()) -> Table:
    grid = Table(*heads, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    grid.show_header = any(column.header for column in heads)
    for row in rows:
        grid.add_row(*map(Text, row))  # Text, so that brackets in a name are not taken for markup
    return grid


def draw_sparkline(values: pl.Series | Floats) -> str:
    """A letter for each value, as high as its share of the highest."""
    heights = "_.,-~=*#" if Console().options.ascii_only else "▁▂▃▄▅▆▇█"
    return "".join(" " if math.isnan(share) else heights[round(7 * share)] for share in share_of_highest(values))


def share_of_highest(values: pl.Series | Floats) -> Floats:
    numbers = np.array(values, dtype=np.float64)
    return numbers / (np.fmax.reduce(numbers, initial=0) or 1.0)


def format_cell(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case float() if math.isfinite(value) and value != 0 and 1e-4 <= abs(value) < 1e12:
            return f"{value:,.{min(max(3 - math.floor(math.log10(abs(value))), 0), 3 if abs(value) >= 0.1 else 4)}f}"
        case float():
            return f"{value:.3g}"
        case list():
            return "(" + ",".join(map(format_cell, value)) + ")"
    return printable(str(value))
