"""The rows in order, each period once."""

from dataclasses import replace

import numpy as np
import polars as pl

from epivane.core.errors import EpivaneError
from epivane.reading.codes import pair_codes, sorting_order
from epivane.reading.columns.contents import holds_numbers
from epivane.reading.columns.roles import Roles
from epivane.reading.layouts.pieces import PeriodTable
from epivane.reading.log import ReadLog, count_noun, quote
from epivane.reading.periods.timeline import Timeline
from epivane.reading.table import RawTable


def sort_rows(table: RawTable) -> RawTable:
    """Sorted by series and step, and otherwise as they were."""
    series, steps = (table.cells[name].to_numpy() for name in ("series", "step"))
    first = steps.min()
    places = pair_codes(series, steps - first, int(steps.max() - first) + 1)
    if np.all(places[1:] >= places[:-1]):
        return table
    return replace(table, cells=table.cells.drop("label").rechunk()[pl.Series(sorting_order(places))])


def refuse_repeats(table: RawTable, dated: PeriodTable, roles: Roles, timeline: Timeline, log: ReadLog) -> None:
    """`table` is in order. Rows are never summed, since a repeat is as often a slip as a subgroup."""
    identity = ["series", "step", *(["as_of"] if roles.as_of else [])]
    cells = table.cells
    repeats = np.logical_and.reduce([(own := cells[name].to_numpy())[1:] == own[:-1] for name in identity])
    if not repeats.any():
        return
    first = cells.row(int(repeats.argmax()), named=True)
    own_series = cells.filter(series=first["series"])
    rows = own_series.filter(**{name: first[name] for name in identity})
    name = " / ".join(str(dated.table.cells.filter(line=first["line"])[key][0] or "") for key in roles.keys.values())
    of_series = f" of {quote([name])}" if roles.keys else ""
    periods = cells["step"].gather(np.flatnonzero(repeats)).n_unique()
    absent = _absent_neighbour(first["step"], set(own_series["step"])) if periods < 4 else None
    hint = "" if absent is None else f", while {timeline.label(absent)} is missing"
    lines = dated.table.cells.filter(pl.col("line").is_in(rows["line"].implode()), step=first["step"])
    raise EpivaneError(
        f"{quote([dated.texts[lines['label'][0]]])}{of_series} is repeated, on {log.where(rows['line'])}{hint}. "
        f"In all, {count_noun(periods, 'date')} {'is' if periods == 1 else 'are'} repeated. "
        f"{_find_remedy(dated.table, lines, roles, log)}"
    )


def _absent_neighbour(step: int, steps: set[int]) -> int | None:
    """The period that a repeat was probably meant to be."""
    return next((near for near in (step + 1, step - 1) if min(steps) < near < max(steps) and near not in steps), None)


def _find_remedy(table: RawTable, repeats: pl.DataFrame, roles: Roles, log: ReadLog) -> str:
    """Looks for the columns that would tell the repeats of one period apart."""
    cells, groups = table.cells.head(100_000), 1
    found: list[str] = []
    free = [column for column in table.headers if column not in {*roles.keys.values(), *roles.extras.values()}][:50]
    numeric = {column: bool(holds_numbers(cells[column])) for column in free}
    for column in sorted(free, key=numeric.__getitem__):
        few = 2 * cells[column].n_unique() <= cells.height
        if numeric[column]:
            few = few and cells[column].n_unique() <= repeats.height and 2 * cells["step"].n_unique() <= cells.height
        if few and column != "cell" and (split := repeats.n_unique([*found, column])) > groups:
            found, groups = [*found, column], split
    if not found:
        return f"Correct the period, or remove the extra {log.noun}. If each {log.noun} is a case, use `--value rows`."
    headers = [table.headers[column] for column in found]
    options = " ".join(f"`--by {header}`" if header.isidentifier() else f'`--by` "{header}"' for header in headers)
    return f"If the {log.noun}s belong to different series, add {options}."
