"""Results as the frames that users see."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from epivane.core.arrays import Columns
from epivane.core.calendar import Calendar
from epivane.core.cases import Cases
from epivane.core.panel import PER, Panel
from epivane.core.quantiles import COLUMNS
from epivane.pipeline.forecasting import PanelForecast

_PERIOD_COLUMNS = {"period": "date", "origin": "origin"}


def label_rows(rows: pl.DataFrame, panel: Panel) -> pl.DataFrame:
    """Rows as users see them: the series' keys for `position`, and dates for `period` and `origin`."""
    rows = rows.with_columns(_dates(rows[name], panel.calendar) for name in _PERIOD_COLUMNS if name in rows.columns)
    rows = rows.rename(_PERIOD_COLUMNS, strict=False)
    if "position" not in rows.columns:
        return rows
    keys = pl.DataFrame([one.key for one in panel], schema=dict.fromkeys(panel.by, pl.String), orient="row")
    rest = rows.drop("position").rename(lambda name: own_name(name, panel.by))
    return keys[rows["position"]].hstack(rest) if panel.by else rest


def own_name(name: str, by: Sequence[str]) -> str:
    """What a result's column or table is called beside these key columns, which keep the user's names."""
    return f"{name}_" if name in by else name


def _dates(periods: pl.Series, calendar: Calendar) -> pl.Series:
    dates = pl.Series(periods.name, calendar.dates(periods.fill_null(0).to_numpy()), dtype=pl.Date)
    return dates.set(periods.is_null(), None) if periods.has_nulls() else dates


def stack_tables(tables_by_position: Iterable[tuple[int, Mapping[str, Columns]]]) -> dict[str, pl.DataFrame]:
    """Series' tables of one name, one under another, with each row's `position`. NaN becomes null."""
    parts: dict[str, list[tuple[int, Columns]]] = defaultdict(list)
    for position, tables in tables_by_position:
        for name, table in tables.items():
            parts[name].append((position, table))
    frames = {}
    for name, own in parts.items():
        runs = (_one_frame(list(run)) for _, run in groupby(own, key=lambda part: list(part[1])))
        frames[name] = pl.concat(runs, how="diagonal_relaxed").fill_nan(None)
    return frames


def _one_frame(parts: Sequence[tuple[int, Columns]]) -> pl.DataFrame:
    """Of tables with the same columns. A frame for each would take longer than most analyses do."""
    positions, tables = zip(*parts, strict=True)
    lengths = [len(next(iter(table.values()), ())) for table in tables]
    columns = {name: _end_to_end([table[name] for table in tables]) for name in tables[0]}
    return pl.DataFrame({"position": np.repeat(positions, lengths), **columns}, strict=False)


def _end_to_end(pieces: Sequence[Any]) -> Any:
    if all(isinstance(piece, np.ndarray) for piece in pieces):
        return np.concatenate(pieces)
    return [cell.item() if isinstance(cell, np.generic) else cell for piece in pieces for cell in piece]


def with_rates(table: pl.DataFrame, cases: Cases, counts: Sequence[str]) -> pl.DataFrame:
    """If a population was given, adds `rate_X` per 100,000 for each column X of `counts`, on the nearest population."""
    if "population" not in cases.frame.columns:
        return table
    populations = cases.frame.select(*cases.by, "date", "population").drop_nulls("population").sort("date")
    order = table["date"].arg_sort()
    joined = table[order].join_asof(
        populations, on="date", by=cases.by or None, strategy="nearest", check_sortedness=False
    )
    return joined[order.arg_sort()].with_columns(
        (pl.col(own_name(name, cases.by)) * PER / pl.col("population")).alias(own_name(f"rate_{name}", cases.by))
        for name in counts
    )


def label_with_rates(rows: pl.DataFrame, panel: Panel, cases: Cases, counts: Sequence[str]) -> pl.DataFrame:
    """Rows as users see them, with rates. A series that is itself a rate or a percentage gets none."""
    table = with_rates(label_rows(rows, panel), cases, counts)
    people = pl.Series([one.measure.counts_people for one in panel]).gather(rows["position"])
    rates = {own_name(f"rate_{name}", cases.by) for name in counts} & set(table.columns)
    return table.with_columns(pl.when(people).then(name).alias(name) for name in rates)


def forecast_table(made: PanelForecast, cases: Cases) -> pl.DataFrame:
    return label_with_rates(made.rows(), made.training.panel, cases, ["mean", *COLUMNS])


def records_by_series(tables: Mapping[str, pl.DataFrame], by: Sequence[str]) -> list[dict[str, Any]]:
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


def as_input_type(sources: Sequence[object], table: pl.DataFrame) -> Any:
    """The table as a pandas frame if the last frame among the sources was one, and otherwise as it is."""
    source = next((one for one in reversed(sources) if hasattr(one, "head")), None)
    if not hasattr(source, "iloc"):
        return table
    import pandas as pd

    # By way of numpy, since polars' own conversion needs pyarrow.
    columns = {one.name: one.to_list() if one.dtype == pl.List else one.to_numpy(writable=True) for one in table}
    undecided = [one.name for one in table if one.dtype == pl.Boolean and one.has_nulls()]  # so that they can filter
    return pd.DataFrame(columns).astype(dict.fromkeys(undecided, "boolean"))
