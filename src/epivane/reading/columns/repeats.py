"""The rows in order, each period once."""

from dataclasses import replace

import numpy as np
import polars as pl

from epivane.core.calendar import Calendar
from epivane.reading import words
from epivane.reading.codes import pair_codes, sorting_order
from epivane.reading.columns.contents import holds_numbers
from epivane.reading.columns.roles import Roles
from epivane.reading.state import Reading, count_noun, quote, spell_option
from epivane.reading.table import PeriodTable

_FEW_PERIODS = 12
_EXPLAINED = 20  # series whose repeats are looked into; any more get a general message


def sort_rows(table: PeriodTable) -> PeriodTable:
    """Sorted by series and step, and otherwise as they were."""
    series, steps = (table.cells[name].to_numpy() for name in ("series", "step"))
    first = steps.min()
    places = pair_codes(series, steps - first, int(steps.max() - first) + 1)
    if np.all(places[1:] >= places[:-1]):
        return table
    return replace(table, cells=table.cells.drop("label").rechunk()[pl.Series(sorting_order(places))])


def has_repeats(table: PeriodTable, roles: Roles) -> bool:
    """Whether any of the sorted rows has the series, period and version of the one before."""
    columns = (table.cells[name].to_physical().to_numpy() for name in _identify(roles))
    return bool(np.logical_and.reduce([own[1:] == own[:-1] for own in columns]).any())


def resolve_repeats(
    table: PeriodTable, roles: Roles, own: Calendar, reading: Reading
) -> tuple[PeriodTable, dict[int, str]]:
    """The rows less exact copies, and why each series that still repeats a period cannot be read.

    Rows are never summed, since a repeat is as often a slip as a subgroup.
    """
    identity = _identify(roles)
    written = [column for column, header in table.headers.items() if words.fold(header) and column not in identity]
    # Rows that all say 1 may be single cases, and a few rows that all come twice are stray titles.
    ones = (pl.col(roles.values[0]).cast(pl.Float64, strict=False) == 1).fill_null(False).all()
    several = pl.n_unique("step") > pl.min_horizontal(pl.len() / 2, _FEW_PERIODS)
    copies = ~pl.struct(*identity, *written).is_first_distinct() & (~ones & several).over("series")
    if lines := table.cells.filter(copies)["line"].to_list():
        reading.warn(f"Identical {reading.noun}s count once, so these are left out: {reading.where(lines)}.")
    table = table.keep(~copies)
    repeats = table.cells.filter(pl.struct(identity).is_duplicated()).sort(identity, maintain_order=True)
    failed = repeats["series"].unique(maintain_order=True).to_list()
    causes = dict.fromkeys(failed, "It has some periods more than once, like the series named before it.")
    for series in failed[:_EXPLAINED]:
        causes[series] = _explain(table, repeats.filter(series=series), roles, own, reading)
    return table, causes


def _identify(roles: Roles) -> list[str]:
    return ["series", "step", *filter(None, [roles.as_of])]


def _explain(table: PeriodTable, repeats: pl.DataFrame, roles: Roles, own: Calendar, reading: Reading) -> str:
    first, periods = repeats.row(0, named=True), repeats["step"].n_unique()
    rows, of_series = repeats.filter(**{name: first[name] for name in _identify(roles)}), reading.of(first["series"])
    # The period that the repeat was probably meant to be.
    steps = set(table.cells.filter(series=first["series"])["step"])
    absent = {first["step"] - 1, first["step"] + 1}.intersection(range(min(steps), max(steps))) - steps
    hint = f", while {own.label(max(absent))} is missing" if absent and periods < 4 else ""
    labels = [table.labels[code] for code in rows["label"]]
    day = own.date_of(first["step"])
    off = [index for index, label in enumerate(labels) if label.day and day.day not in (label.day, label.number)]
    if 0 < len(off) < len(labels):
        other = f", or use {spell_option('date', table.spare[0])}" if table.spare else ""
        text, place = quote([table.texts[rows["label"][off[0]]]]), reading.where([rows["line"][off[0]]])
        return (
            f"{text}{of_series} on {place} is off the {own.frequency} step, and nearest to {day}, which has its own "
            f"{reading.noun}{hint}. Correct it{other}."
        )
    return (
        f"{quote([table.texts[first['label']]])}{of_series} is repeated, on {reading.where(rows['line'])}{hint}. "
        f"In all, {count_noun(periods, 'date')} {'is' if periods == 1 else 'are'} repeated. "
        f"{_find_remedy(table, rows, roles, reading)}"
    )


def _find_remedy(table: PeriodTable, repeats: pl.DataFrame, roles: Roles, reading: Reading) -> str:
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
    for column in found[:-1]:  # a later one may do its work too, as districts do that of their regions
        rest = [other for other in found if other != column]
        found = rest if repeats.n_unique(rest) == groups else found
    if found:
        options = " ".join(spell_option("by", table.headers[column]) for column in found)
        return f"If the {reading.noun}s belong to different series, add {options}, or choose some with `--where`."
    if not roles.as_of and (dates := [header for header in table.spare if not words.names_period(header)]):
        versions, reports = (spell_option(option, dates[0]) for option in ("as-of", "reported"))
        return f"If each {reading.noun} restates the value, use {versions}; if it adds to it, use {reports}."
    counts = any(words.COUNT.within(table.headers[column]) for column in roles.values)
    ones = (cells[roles.values[0]].cast(pl.Float64, strict=False) == 1).all(ignore_nulls=False)
    uneven = cells["step"].unique_counts().n_unique() > 2
    cases = " If each row is one case, use `--value rows`." if ones or (uneven and not counts) else ""
    return f"Correct the period, or remove the extra {reading.noun}.{cases}"
