"""The rows in order, each period once."""

from dataclasses import replace

import numpy as np
import polars as pl

from epivane.core.arrays import Bools
from epivane.core.calendar import Calendar
from epivane.reading import words
from epivane.reading.codes import pair_codes, sorting_order
from epivane.reading.columns.contents import holds_numbers
from epivane.reading.columns.roles import Roles
from epivane.reading.layouts.pieces import PeriodTable
from epivane.reading.log import ReadLog, count_noun, quote, spell_option
from epivane.reading.table import RawTable

_FEW_PERIODS = 12
_EXPLAINED = 20  # series whose repeats are looked into; any more get a general message


def sort_rows(table: RawTable) -> RawTable:
    """Sorted by series and step, and otherwise as they were."""
    series, steps = (table.cells[name].to_numpy() for name in ("series", "step"))
    first = steps.min()
    places = pair_codes(series, steps - first, int(steps.max() - first) + 1)
    if np.all(places[1:] >= places[:-1]):
        return table
    return replace(table, cells=table.cells.drop("label").rechunk()[pl.Series(sorting_order(places))])


def find_repeats(table: RawTable, roles: Roles) -> Bools:
    """Whether each of the sorted rows has the series, period and version of the one before."""
    columns = (table.cells[name].to_physical().to_numpy() for name in _identify(roles))
    return np.append(False, np.logical_and.reduce([own[1:] == own[:-1] for own in columns]))


def resolve_repeats(dated: PeriodTable, roles: Roles, own: Calendar, log: ReadLog) -> tuple[RawTable, dict[int, str]]:
    """The rows less exact copies, and why each series that still repeats a period cannot be read.

    Rows are never summed, since a repeat is as often a slip as a subgroup.
    """
    table, identity = dated.table, _identify(roles)
    written = [column for column, header in table.headers.items() if words.fold(header) and column not in identity]
    # Rows that all say 1 may be single cases, and a few rows that all come twice are stray titles.
    ones = (pl.col(roles.values[0]).cast(pl.Float64, strict=False) == 1).fill_null(False).all()
    several = pl.n_unique("step") > pl.min_horizontal(pl.len() / 2, _FEW_PERIODS)
    copies = ~pl.struct(*identity, *written).is_first_distinct() & (~ones & several).over("series")
    if lines := table.cells.filter(copies)["line"].to_list():
        log.warnings.append(f"Identical {log.noun}s count once, so these are left out: {log.where(lines)}.")
    table = table.keep(~copies)
    repeats = table.cells.filter(pl.struct(identity).is_duplicated()).sort(identity, maintain_order=True)
    failed = repeats["series"].unique(maintain_order=True).to_list()
    causes = dict.fromkeys(failed, "It has some periods more than once, like the series named before it.")
    for series in failed[:_EXPLAINED]:
        steps = set(table.cells.filter(series=series)["step"])
        causes[series] = _explain(replace(dated, table=table), repeats.filter(series=series), steps, roles, own, log)
    return table, causes


def _identify(roles: Roles) -> list[str]:
    return ["series", "step", *filter(None, [roles.as_of])]


def _explain(
    dated: PeriodTable, repeats: pl.DataFrame, steps: set[int], roles: Roles, own: Calendar, log: ReadLog
) -> str:
    first, periods = repeats.row(0, named=True), repeats["step"].n_unique()
    rows = repeats.filter(**{name: first[name] for name in _identify(roles)})
    name = " / ".join(str(first[key] or "") for key in roles.keys.values())
    of_series = f" of {quote([name])}" if roles.keys else ""
    absent = _absent_neighbour(first["step"], steps) if periods < 4 else None
    hint = "" if absent is None else f", while {own.label(absent)} is missing"
    labels = [dated.labels[code] for code in rows["label"]]
    day = own.date_of(first["step"])
    off = [index for index, label in enumerate(labels) if label.day and day.day not in (label.day, label.number)]
    if 0 < len(off) < len(labels):
        other = f", or use {spell_option('date', dated.spare[0])}" if dated.spare else ""
        return (
            f"{quote([dated.texts[rows['label'][off[0]]]])}{of_series} on {log.where([rows['line'][off[0]]])} is off "
            f"the {own.frequency} step, and nearest to {day}, which has its own {log.noun}{hint}. Correct it{other}."
        )
    return (
        f"{quote([dated.texts[first['label']]])}{of_series} is repeated, on {log.where(rows['line'])}{hint}. "
        f"In all, {count_noun(periods, 'date')} {'is' if periods == 1 else 'are'} repeated. "
        f"{_find_remedy(dated, rows, roles, log)}"
    )


def _absent_neighbour(step: int, steps: set[int]) -> int | None:
    """The period that a repeat was probably meant to be."""
    return next((near for near in (step + 1, step - 1) if min(steps) < near < max(steps) and near not in steps), None)


def _find_remedy(dated: PeriodTable, repeats: pl.DataFrame, roles: Roles, log: ReadLog) -> str:
    """Looks for the columns that would tell the repeats of one period apart."""
    table = dated.table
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
    if found:
        options = " ".join(spell_option("by", table.headers[column]) for column in found)
        return f"If the {log.noun}s belong to different series, add {options}, or choose some with `--where`."
    if not roles.as_of and (dates := [header for header in dated.spare if not words.names_period(header)]):
        versions, reports = (spell_option(option, dates[0]) for option in ("as-of", "reported"))
        return f"If each {log.noun} restates the value, use {versions}; if it adds to it, use {reports}."
    counts = any(words.COUNT.within(table.headers[column]) for column in roles.values)
    ones = (cells[roles.values[0]].cast(pl.Float64, strict=False) == 1).all(ignore_nulls=False)
    uneven = cells["step"].unique_counts().n_unique() > 2
    cases = " If each row is one case, use `--value rows`." if ones or (uneven and not counts) else ""
    return f"Correct the period, or remove the extra {log.noun}.{cases}"
