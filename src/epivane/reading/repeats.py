"""The rows in order, each period once."""

from dataclasses import replace

import numpy as np
import polars as pl

from epivane.core.errors import EpivaneError
from epivane.reading.codes import paired, sorting_order
from epivane.reading.columns import holds_numbers
from epivane.reading.frequency import Timeline
from epivane.reading.notes import Notes, counted, quoted
from epivane.reading.pieces import Labelled
from epivane.reading.roles import Roles
from epivane.reading.table import Table


def in_order(table: Table) -> Table:
    """Sorted by series and step, and otherwise as they were."""
    series, steps = (table.cells[name].to_numpy() for name in ("series", "step"))
    first = steps.min()
    places = paired(series, steps - first, int(steps.max() - first) + 1)
    if np.all(places[1:] >= places[:-1]):
        return table
    return replace(table, cells=table.cells.drop("label").rechunk()[pl.Series(sorting_order(places))])


def refuse_repeats(table: Table, labelled: Labelled, roles: Roles, timeline: Timeline, notes: Notes) -> None:
    """`table` is in order. Rows are never summed, since a repeat is as often a slip as a subgroup."""
    identity = ["series", "step", *(["as_of"] if roles.as_of else [])]
    cells = table.cells
    repeats = np.logical_and.reduce([(own := cells[name].to_numpy())[1:] == own[:-1] for name in identity])
    if not repeats.any():
        return
    first = cells.row(int(repeats.argmax()), named=True)
    own_series = cells.filter(series=first["series"])
    rows = own_series.filter(**{name: first[name] for name in identity})
    name = " / ".join(str(labelled.table.cells.filter(line=first["line"])[key][0] or "") for key in roles.keys.values())
    of_series = f" of {quoted([name])}" if roles.keys else ""
    periods = cells["step"].gather(np.flatnonzero(repeats)).n_unique()
    absent = _absent_neighbour(first["step"], set(own_series["step"])) if periods < 4 else None
    hint = "" if absent is None else f", while {timeline.label(absent)} is missing"
    lines = labelled.table.cells.filter(pl.col("line").is_in(rows["line"].implode()), step=first["step"])
    raise EpivaneError(
        f"{quoted([labelled.texts[lines['label'][0]]])}{of_series} is repeated, on {notes.where(rows['line'])}{hint}. "
        f"In all, {counted(periods, 'date')} {'is' if periods == 1 else 'are'} repeated. "
        f"{_remedy(labelled.table, lines, roles, notes)}"
    )


def _absent_neighbour(step: int, steps: set[int]) -> int | None:
    """The period that a repeat was probably meant to be."""
    return next((near for near in (step + 1, step - 1) if min(steps) < near < max(steps) and near not in steps), None)


def _remedy(table: Table, repeats: pl.DataFrame, roles: Roles, notes: Notes) -> str:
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
        return (
            f"Correct the period, or remove the extra {notes.noun}. If each {notes.noun} is a case, use `--value rows`."
        )
    headers = [table.headers[column] for column in found]
    options = " ".join(f"`--by {header}`" if header.isidentifier() else f'`--by` "{header}"' for header in headers)
    return f"If the {notes.noun}s belong to different series, add {options}."
