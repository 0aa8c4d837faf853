"""The real series that pretraining may use. A suite's data is cut at its first origin by `permitted`."""

import json
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from holidays.registry import COUNTRIES

from epivane.core.calendar import Calendar
from epivane.core.frequency import DAILY, MONTHLY, WEEKLY, Frequency

# The studies forecast these two diseases from earlier origins.
CHINA_CUT_OFFS = {"(?i)typhoid": date(2009, 12, 1), "(?i)hepatitis e$": date(2011, 12, 1)}
CODES = {name.replace("_", " "): entry[1] for name, entry in COUNTRIES.items()} | {
    "brunei darussalam": "BN",
    "czech republic": "CZ",
    "hong kong": "HK",
    "korea": "KR",
    "lao people's democratic republic": "LA",
    "united states of america": "US",
}
_MIN_PERIODS = 6
_MIN_DAYS_KNOWN = 0.7  # a share of a longer period


class Matrix(NamedTuple):
    """Series that may inform each other."""

    source: str
    first: int  # the period of the first column
    values: np.ndarray  # [series, periods]
    calendars: list[Calendar]  # of each series


def first_origin(suites: Path, name: str) -> date:
    """Suites that share their data share the earlier origin."""
    name = {"china-recent": "china", "new-york-deaths": "daily-new-york"}.get(name, name)
    return pl.read_csv(suites / name / "tasks.csv", columns=["origin"], try_parse_dates=True)["origin"].min()


def permitted(suites: Path, name: str) -> pl.DataFrame:
    """The part of a suite that pretraining may see: what had been published by its first origin."""
    origin, vintages = first_origin(suites, name), suites / name / "vintages.parquet"
    if vintages.exists():
        data = pl.read_parquet(vintages).filter(pl.col("origin") == origin).drop("origin")
    else:
        data = pl.read_parquet(suites / name / "data.parquet")
    country = json.loads((suites / name / "suite.json").read_text())["country"]
    if country == "CN":
        for pattern, last in CHINA_CUT_OFFS.items():
            data = data.filter(~pl.col("disease").str.contains(pattern) | (pl.col("date") <= last))
    return data.filter(pl.col("date") <= origin).with_columns(country=pl.lit(country))


def sources(folder: Path) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each with a column `country`, for its holidays: the one that ends its region's name, or else its file's."""
    for path in sorted((folder / "training").glob("*.parquet")):
        place = pl.col("region").str.split(", ").list.last().str.to_lowercase()
        whole = next((CODES[word] for word in path.stem.split("_") if word in CODES), None)
        country = place.replace_strict(CODES, default=whole, return_dtype=pl.String)
        yield path.stem, pl.read_parquet(path).with_columns(country=country)
    for suite in sorted((folder / "bench" / "suites").iterdir()):
        yield suite.name, permitted(suite.parent, suite.name)


def groups(data: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Series that may inform each other: one disease's regions, or else the diseases that have a single region."""
    alone = pl.col("region").n_unique().over("disease") == 1
    keyed = data.with_columns(group=pl.when(alone).then(pl.lit("")).otherwise("disease"))
    yield from keyed.sort("group", "disease", "region", "date").partition_by("group", maintain_order=True)


def as_matrix(source: str, group: pl.DataFrame) -> Matrix:
    series = group.partition_by("disease", "region", maintain_order=True)
    frequency = {1: DAILY, 7: WEEKLY}.get(series[0]["date"].diff().min().days, MONTHLY)
    calendars = [Calendar(frequency, one["date"][0].weekday(), one["country"][0]) for one in series]
    periods = [calendar.periods(one["date"].to_numpy()) for calendar, one in zip(calendars, series, strict=True)]
    first = min(part[0] for part in periods)
    values = np.full((len(series), max(part[-1] for part in periods) - first + 1), np.nan, np.float32)
    for row, one, part in zip(values, series, periods, strict=True):
        row[part - first] = one["cases"].cast(pl.Float32).to_numpy()
    return Matrix(source, int(first), values, calendars)


def summed(matrix: Matrix, frequency: Frequency) -> Matrix:
    """Counts shared among their days and summed to longer periods, each of which needs most of its days."""
    fine, coarse = matrix.calendars[0], Calendar(frequency)
    edges = fine.first_days(matrix.first + np.arange(matrix.values.shape[1] + 1))
    days = np.diff(edges).astype(int)
    daily = np.repeat(matrix.values / days, days, axis=1)
    periods, starts = np.unique(coarse.containing(np.arange(edges[0], edges[-1])), return_index=True)
    total, known = (np.add.reduceat(part, starts, axis=1) for part in (np.nan_to_num(daily), np.isfinite(daily) * 1.0))
    length = (coarse.first_days(periods + 1) - coarse.first_days(periods)).astype(int)
    values = np.where(known >= _MIN_DAYS_KNOWN * length, np.round(total * length / known.clip(min=1)), np.nan)
    calendars = [Calendar(frequency, 0, one.country) for one in matrix.calendars]
    return Matrix(f"{matrix.source}-summed", int(periods[0]), values.astype(np.float32), calendars)


def read_corpus(folder: Path) -> list[Matrix]:
    return [as_matrix(source, group) for source, data in sources(folder) for group in groups(data)]


def at_frequency(corpus: list[Matrix], frequency: Frequency) -> Iterator[Matrix]:
    """The series of this frequency, and sums of the finer ones."""
    for matrix in corpus:
        own = matrix.calendars[0].frequency
        if own.days <= frequency.days:
            matrix = matrix if own == frequency else summed(matrix, frequency)
            if matrix.values.shape[1] >= _MIN_PERIODS:
                yield matrix
