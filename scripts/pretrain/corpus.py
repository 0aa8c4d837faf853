"""Gather the real series that pretraining may use, and write them as one file of arrays.

    python scripts/pretrain/corpus.py DATA_FOLDER corpus.npz

DATA_FOLDER holds `training/` and `bench/suites/`. Suite data is cut at the suite's first origin by `permitted`.
"""

import argparse
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
from holidays.registry import COUNTRIES

from epivane.core.calendar import Calendar
from epivane.core.frequency import MONTHLY, WEEKLY, ByFrequency
from epivane.core.holidays import calendar_effects
from epivane.forecasters.pretrained.layout import SIZES, layout_of

SUITE_COUNTRIES = {"china": "CN", "china-recent": "CN", "vietnam": "VN", "japan": "JP", "flusight": "US"}
# The studies forecast these two diseases from earlier origins.
CHINA_CUT_OFFS = {"(?i)typhoid": date(2009, 12, 1), "(?i)hepatitis e$": date(2011, 12, 1)}
CODES = {name.replace("_", " "): entry[1] for name, entry in COUNTRIES.items()} | {
    "brunei darussalam": "BN",
    "czech republic": "CZ",
    "hong kong": "HK",
    "lao people's democratic republic": "LA",
    "united states of america": "US",
}
SIMULATED_COUNTRIES = [None, "CN", "CN", "VN", "JP", "US", "DE", "GB", "BR", "TH", "KR", "TW", "ID", "AU", "ZA", "TR"]


def first_origin(suites: Path, name: str) -> date:
    name = "china" if name == "china-recent" else name
    return pl.read_csv(suites / name / "tasks.csv", columns=["origin"], try_parse_dates=True)["origin"].min()


def permitted(suites: Path, name: str) -> pl.DataFrame:
    """The part of a suite that pretraining may see: what had been published by its first origin."""
    origin, vintages = first_origin(suites, name), suites / name / "vintages.parquet"
    if vintages.exists():
        data = pl.read_parquet(vintages).filter(pl.col("origin") == origin).drop("origin")
    else:
        data = pl.read_parquet(suites / name / "data.parquet")
    if SUITE_COUNTRIES[name] == "CN":
        for pattern, last in CHINA_CUT_OFFS.items():
            data = data.filter(~pl.col("disease").str.contains(pattern) | (pl.col("date") <= last))
    return data.filter(pl.col("date") <= origin)


def sources(folder: Path) -> Iterator[tuple[str, pl.DataFrame]]:
    for path in sorted((folder / "training").glob("*.parquet")):
        place = pl.col("region").str.split(", ").list.last().str.to_lowercase()
        yield path.stem, pl.read_parquet(path).with_columns(country=place.replace_strict(CODES, default=None))
    for name, country in SUITE_COUNTRIES.items():
        yield name, permitted(folder / "bench" / "suites", name).with_columns(country=pl.lit(country))


def groups(data: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Series that may inform each other: one disease's regions, or else the diseases that have a single region."""
    alone = pl.col("region").n_unique().over("disease") == 1
    keyed = data.with_columns(group=pl.when(alone).then(pl.lit("")).otherwise("disease"))
    yield from keyed.sort("group", "disease", "region", "date").partition_by("group", maintain_order=True)


def as_matrix(group: pl.DataFrame) -> tuple[int, np.ndarray, list[Calendar]]:
    """The first period, values [series, periods], and each series' calendar."""
    series = group.partition_by("disease", "region", maintain_order=True)
    if (group["date"].dt.day() == 1).all():
        calendars = [Calendar(MONTHLY, 0, one["country"][0]) for one in series]
    else:
        calendars = [Calendar(WEEKLY, one["date"][0].weekday(), one["country"][0]) for one in series]
    periods = [calendar.periods(one["date"].to_numpy()) for calendar, one in zip(calendars, series, strict=True)]
    first = min(part[0] for part in periods)
    values = np.full((len(series), max(part[-1] for part in periods) - first + 1), np.nan, np.float32)
    for row, one, part in zip(values, series, periods, strict=True):
        row[part - first] = one["cases"].cast(pl.Float32).to_numpy()
    return int(first), values, calendars


def as_months(first: int, weekly: np.ndarray, calendars: list[Calendar]) -> tuple[int, np.ndarray, list[Calendar]]:
    """Weekly counts shared among their days and summed by month; a month needs most of its days."""
    months = (calendars[0].first_days(first) + np.arange(7 * weekly.shape[1])).astype("datetime64[M]")
    starts = np.unique(months, return_index=True)[1]
    daily = np.repeat(weekly / 7, 7, axis=1)
    total, days = (np.add.reduceat(part, starts, axis=1) for part in (np.nan_to_num(daily), np.isfinite(daily) * 1.0))
    whole = np.round(total * np.diff(starts, append=len(months)) / days.clip(min=1))
    values = np.where(days >= 21, whole, np.nan)[:, 1:-1].astype(np.float32)
    return int(months[0].astype(int)) + 1, values, [Calendar(MONTHLY, 0, one.country) for one in calendars]


COARSENINGS = ByFrequency("pretraining", {MONTHLY: [], WEEKLY: [as_months]})


def effects_around(calendar: Calendar, first: int, length: int) -> np.ndarray:
    """The effects of every period that a window on these periods can reach."""
    layout = layout_of(calendar.frequency)
    return calendar_effects(calendar, first - layout.past, first + length + layout.future - 1)


def arrays(name: str, first: int, values: np.ndarray, calendars: list[Calendar]) -> dict[str, np.ndarray]:
    distinct, name = list(dict.fromkeys(calendars)), f"{calendars[0].season}/{name}"
    return {
        f"{name}/values": values,
        f"{name}/calendars": np.stack([effects_around(calendar, first, values.shape[1]) for calendar in distinct]),
        f"{name}/calendar_of_series": np.array([distinct.index(calendar) for calendar in calendars]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    corpus = {}
    for source, data in sources(args.data):
        print(f"{source}: {data['date'].min()} to {data['date'].max()}")
        for number, group in enumerate(groups(data)):
            first, values, calendars = as_matrix(group)
            corpus |= arrays(f"{source}/{number}", first, values, calendars)
            for coarsen in COARSENINGS[calendars[0].frequency]:
                corpus |= arrays(f"{source}-summed/{number}", *coarsen(first, values, calendars))
    for frequency in SIZES:
        season = frequency.season
        effects = [
            effects_around(Calendar(frequency, 0, code), 35 * season, 20 * season) for code in SIMULATED_COUNTRIES
        ]
        corpus[f"calendars/{season}"] = np.stack(effects)
    np.savez_compressed(args.out, **corpus)


if __name__ == "__main__":
    main()
