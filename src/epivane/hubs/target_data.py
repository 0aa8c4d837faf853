"""A hub's observations, in the forms that hubs publish them: latest values, versions, or both."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from epivane.core.errors import EpivaneError
from epivane.core.notes import Warn
from epivane.core.panel import PER
from epivane.hubs.definitions import Definition
from epivane.hubs.files import SUFFIXES, parse_column, read_hub_file
from epivane.hubs.keys import simplify
from epivane.hubs.tasks import TARGET_DATE_NAMES, Target

_DATES, _VALUES = (*TARGET_DATE_NAMES, "date", "truth_date"), ("observation", "value")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_AS_OF, _DATE, _VALUE = pl.col("as_of"), pl.col("date"), pl.col("value")


def list_files(hub: Path) -> list[Path]:
    """The shallowest first. An oracle is made from the others, and covers the rounds alone."""
    folder = hub / "target-data"
    paths = folder.rglob("[!.]*") if folder.is_dir() else hub.glob("[!.]*")
    kept = (path for path in paths if path.suffix in SUFFIXES and "oracle" not in str(path.relative_to(hub)))
    return sorted(kept, key=lambda path: (len(path.parts), path))


def holds_observations(table: pl.DataFrame) -> bool:
    return "output_type" not in table.columns and all(set(names) & set(table.columns) for names in (_DATES, _VALUES))


def is_tidy(table: pl.DataFrame, ids: Sequence[str], value: str | None, by: Sequence[str]) -> bool:
    """Whether a table is as hubs publish them, and its column of values and its keys are those asked for."""
    if not holds_observations(table) or not {*by} <= {*ids} <= {*table.columns}:
        return False
    days, values = (table[_choose(names, table)].cast(pl.String) for names in (_DATES, _VALUES))
    plain = values.is_in(["NA", ""]) | values.cast(pl.Float64, strict=False).is_not_null() | values.is_null()
    dated = days.str.contains(f"^{_DAY.pattern}").fill_null(False)
    return value in (None, values.name) and (dated & plain).all()


def read_tables(hub: Path) -> dict[Path, pl.DataFrame]:
    """A folder named `COLUMN=VALUE` stands for a column, and a date in a file's name for its version."""
    tables = {}
    for path in list_files(hub):
        named = {"as_of": day[0]} if (day := _DAY.search(path.name)) else {}
        named |= dict(unquote(part).split("=", 1) for part in path.relative_to(hub).parent.parts if "=" in part)
        table = read_hub_file(path)
        table = table.with_columns(**{name: pl.lit(one) for name, one in named.items() if name not in table.columns})
        if holds_observations(table):
            tables[path] = table
    return tables


def sort_by_target(
    tables: Mapping[Path, pl.DataFrame], targets: Sequence[Target], definitions: Mapping[str, Definition]
) -> dict[str, dict[Path, pl.DataFrame]]:
    """A table that does not name its targets goes by its file's name, or if there is no other, by its values."""
    found: dict[str, dict[Path, pl.DataFrame]] = {}
    alone = len({_DAY.sub("", path.stem).strip("-_") for path in tables}) == 1
    for path, table in tables.items():
        if labelled := [one for one in targets if one.keys and one.keys.keys() <= set(table.columns)]:
            own = {one.name: table.filter(**one.keys) for one in labelled}
        else:
            names = {one.name: (one.name, Path(definitions[one.name].file or one.name).stem) for one in targets}
            able = [name for name in names if any(simplify(one) in simplify(path.stem) for one in names[name])]
            if not able and alone:
                whole = (table[_choose(_VALUES, table)].cast(pl.Float64, strict=False) % 1 == 0).all()
                able = [one.name for one in targets if len(targets) == 1 or one.counted == whole]
                able = able if len(able) == 1 else []
            own = {max(able, key=len): table} if able else {}
        for name in (name for name, rows in own.items() if len(rows)):
            found.setdefault(name, {})[path] = own[name]
    return found


def gather_observations(tables: Mapping[Path, pl.DataFrame], ids: Sequence[str]) -> tuple[pl.DataFrame, list[str]]:
    """Rows of the keys, `date`, `as_of` (empty for latest values) and `value`; and the keys, which are among `ids`."""
    keys = [name for name in ids if any(name in table.columns for table in tables.values())]
    parts = [
        table.select(
            pl.col(keys).cast(pl.String),
            date=parse_column(table, _choose(_DATES, table), pl.Date, path.name),
            as_of=parse_column(table, "as_of", pl.Date, path.name) if "as_of" in table else pl.lit(None, pl.Date),
            value=parse_column(table, _choose(_VALUES, table), pl.Float64, path.name, blanks=True),
            _file=index,
        )
        for index, (path, table) in enumerate(tables.items())
        if set(keys) <= set(table.columns)
    ]
    rows = pl.concat(parts)
    if len(parts) > 1:
        rows = rows.filter(pl.col("_file") == pl.min("_file").over(*keys, "date", "as_of"))
    return rows.drop("_file"), keys


def keep_newest(rows: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    if "as_of" not in rows.columns:
        return rows
    version = _AS_OF.fill_null(date.max)
    return rows.filter(version == version.max().over(*keys, "date")).drop("as_of")


def keep_known(rows: pl.DataFrame, keys: Sequence[str], today: date, last: date, warn: Warn) -> pl.DataFrame:
    """What was known `today` of the dates up to `last`. It keeps the column `as_of` if there are several versions."""
    is_past, versions = (rows["date"] > last).any(), rows.drop_nulls("as_of")
    if (rows := rows.filter(last >= _DATE)).is_empty():
        raise EpivaneError(f"The hub's data begin after {last}. Choose a later `--reference-date`.")
    latest, known = rows.filter(_AS_OF.is_null()), rows.filter(today >= _AS_OF)
    # The versions may not have begun, may have stopped, and may leave out earlier years.
    stopped = len(known) and (versions["as_of"] < today).all() and (latest["date"] > known["date"].max()).any()
    if is_past and (stopped or known.is_empty()):
        warn(f"The hub has no version of its data for {today}. Values up to {last} are taken as they are now.")
    if known.is_empty():
        return keep_newest(rows, keys)
    firsts = versions.group_by(keys or pl.lit(0)).agg(first=_DATE.min())
    earlier = latest.join(firsts, keys or None, "left" if keys else "cross").remove(pl.col("first") <= _DATE)
    releases = known.select(_AS_OF.unique().sort())
    earlier = earlier.drop("as_of").sort("date")
    earlier = earlier.join_asof(releases, left_on="date", right_on="as_of", strategy="forward").drop_nulls("as_of")
    parts = [known, earlier.select(known.columns), *([latest.with_columns(as_of=today)] if stopped else [])]
    known = pl.concat(parts).sort(*keys, "date", "as_of")
    if known["as_of"].n_unique() == 1:
        return known.drop("as_of")
    same = pl.col(*keys, "date", "value")
    return known.filter(pl.any_horizontal(same.ne_missing(same.shift())))


def how_to_read(rows: pl.DataFrame, keys: Sequence[str]) -> dict[str, Any]:
    """Options that leave the reader nothing to guess."""
    columns: dict[str, Any] = {name: name for name in ("date", "value", "as_of", "population") if name in rows.columns}
    return {**columns, "by": keys, "blanks": "missing"}


def find_populations(tables: Mapping[Path, pl.DataFrame], folder: Path | None) -> dict[str, float]:
    """By location, from the hub's locations.csv, or else from the rates that stand beside the counts."""
    places = (folder / "auxiliary-data", folder, folder.parent / "auxiliary-data") if folder else ()
    for path in (path for place in places if (path := place / "locations.csv").is_file()):
        if {"location", "population"} <= set((table := read_hub_file(path)).columns):
            people = parse_column(table, "population", pl.Float64, path.name, blanks=True)
            return {place: count for place, count in zip(table["location"], people, strict=True) if count}
    for table in (one for one in tables.values() if {"location", "weekly_rate"} <= set(one.columns)):
        count, rate = (pl.col(name).cast(pl.Float64, strict=False) for name in (_choose(_VALUES, table), "weekly_rate"))
        rows = table.filter(rate > 0).sort(_choose(_DATES, table))
        return dict(rows.select(pl.col("location").cast(pl.String), (count / rate * PER).round()).rows())
    return {}


def with_populations(rows: pl.DataFrame, populations: Mapping[str, float]) -> pl.DataFrame:
    if not populations or "location" not in rows.columns:
        return rows
    simple = {simplify(place): count for place, count in populations.items()}
    own = {place: simple.get(simplify(place)) for place in rows["location"].drop_nulls().unique()}
    return rows.with_columns(population=pl.col("location").replace_strict(own, return_dtype=pl.Float64))


def _choose(names: Sequence[str], table: pl.DataFrame) -> str:
    return next(name for name in names if name in table.columns)
