"""Make the nowcast network's training examples.

    python scripts/pretrain_nowcast/examples.py DATA_FOLDER EXAMPLES.npy [--panels N] [--seed N] [--real]

DATA_FOLDER holds `training/`, whose series get made-up delays, and `bench/nowcasts/`, whose real delays `--real` uses
up to each suite's first day.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy.signal import lfilter
from simulate import Dice, simulate

from epivane.core.calendar import Calendar
from epivane.core.frequency import DAILY, MONTHLY, WEEKLY
from epivane.nowcasting.families import in_families
from epivane.nowcasting.features import describe
from epivane.nowcasting.triangle import PACES, Triangle
from epivane.nowcasting.versions import Versions

COUNTRIES = [None, "DE", "US", "BR", "GB", "JP"]
LAGS = {DAILY: (6, 60), WEEKLY: (3, 26), MONTHLY: (3, 13)}
WINDOWS = {DAILY: [1, 1, 1, 7, 7, 7, 14, 3, 28], WEEKLY: [1] * 12 + [2, 4, 13], MONTHLY: [1] * 8 + [3, 12]}
ROWS_A_DAY = 60
# us-admissions is left out: it holds the seasons on which forecasts from versions are scored.
REAL_SUITES = ["germany-covid", "puerto-rico-dengue", "respinow"]


def calendar_of(dates: pl.Series, country: str | None = None) -> Calendar:
    gap = dates.unique().sort().diff().dt.total_days().median()
    frequency = MONTHLY if gap > 20 else WEEKLY if gap > 1 or dates.dt.weekday().n_unique() < 7 else DAILY
    return Calendar(frequency, dates[0].weekday() if frequency == WEEKLY else 0, country)


def incidence(folder: Path) -> dict:
    """For each frequency and source, each disease's calendar, first period and counts [series, periods]."""
    sources = {frequency: [] for frequency in LAGS}
    for path in sorted((folder / "training").glob("*.parquet")):
        data, panels = pl.read_parquet(path).drop_nulls("cases").sort("disease", "region", "date"), []
        calendar = calendar_of(data.filter(pl.col("region") == data["region"][0])["date"])
        for rows in data.partition_by("disease"):
            periods, regions = calendar.containing(rows["date"].to_numpy()), rows["region"].rle_id().to_numpy()
            counts = np.full((regions.max() + 1, np.ptp(periods) + 1), np.nan)
            counts[regions, periods - periods.min()] = rows["cases"].to_numpy()
            panels.append((calendar, int(periods.min()), counts))
        sources[calendar.frequency].append(panels)
    return sources


def made_up(dice: Dice, sources: dict):
    """Versions, the days to nowcast on, and the delay after which a value is final."""
    rng = dice.rng
    frequency = [DAILY, WEEKLY, MONTHLY][rng.choice(3, p=[0.3, 0.56, 0.14])]
    panels = sources[frequency][rng.integers(len(sources[frequency]))]
    calendar, first, counts = panels[rng.integers(len(panels))]
    lags, pace = round(dice.between(*LAGS[frequency])), PACES[frequency]
    length = min(counts.shape[1], round(dice.between(0.6, 4) * pace.snapshots) + 2 * lags)
    start = rng.integers(counts.shape[1] - length + 1)
    counts = counts[:, start : start + length]
    counts = counts[(np.isnan(counts).mean(axis=1) < 0.05) & (np.nansum(counts, axis=1) > 10)]
    if not len(counts) or length < lags + 12:
        return None
    counts = rng.permutation(counts)[
        : 1 if dice.chance(0.25) else round(dice.between(2, 20 if frequency == DAILY else 48))
    ]
    counts = np.array([np.interp(np.arange(length), np.flatnonzero(row >= 0), row[row >= 0]) for row in counts])
    factor = dice.between(0.5, 3000) / counts.mean() if dice.chance(0.7) else 1
    if factor > 1:  # larger counts are smoother
        blur = rng.uniform(0, 0.33) * (frequency != DAILY)
        padded = np.pad(counts, ((0, 0), (1, 1)), "edge")
        cases = rng.poisson(min(factor, 30) * ((1 - 2 * blur) * counts + blur * (padded[:, 2:] + padded[:, :-2])))
    else:
        cases = rng.binomial(counts.astype(int), factor)
    if dice.chance(0.15):  # outbreaks
        onsets = (rng.random(cases.shape[dice.chance(0.5) :]) < 0.6 / lags) * dice.between(1, 30, cases.shape)
        course = np.exp(
            -np.square(np.log(np.arange(1, length + 1) / dice.between(1, 12 if frequency == DAILY else 5))) * 2
        )
        cases += rng.poisson(lfilter(course, [1], onsets) * (cases.mean(axis=1, keepdims=True) + 1))
    calendar = replace(calendar, country=COUNTRIES[rng.integers(len(COUNTRIES))])
    versions, days = simulate(dice, cases, first + start, calendar, lags)
    periods = calendar.containing(days.astype("datetime64[D]")) - first - start
    days = days[(periods >= 2) & (periods < length)]
    days = days[: 2 * lags] if dice.chance(0.08) else days[-max(length // 2, 8) :]
    return versions, days, round((lags - 1) * dice.between(0.35, 1) * frequency.days)


def permitted(folder: Path, name: str) -> list[tuple[Versions, int]]:
    """A suite's versions up to its first day, for each disease."""
    suite = folder / "bench" / "nowcasts" / name
    settings, first_day = (
        json.loads((suite / "suite.json").read_text()),
        pl.read_parquet(suite / "tasks.parquet")["today"].min(),
    )
    found = []
    for rows in (
        pl.read_parquet(suite / "versions.parquet").filter(pl.col("as_of") <= first_day).partition_by("disease")
    ):
        calendar = calendar_of(rows["date"], settings["country"])
        periods = calendar.periods(rows["date"].to_numpy())
        frame = rows.select("as_of", position=pl.col("region").rank("dense") - 1, period=periods, value="cases")
        found.append(
            (Versions.of(frame, [(key,) for key in rows["region"].unique().sort()], calendar), settings["max_delay"])
        )
    return found


def recut(dice: Dice, panels: list[tuple[Versions, int]]):
    """Some of a real panel's series: thinned, in longer periods, with fewer releases or another maximum delay."""
    rng = dice.rng
    versions, max_delay = panels[rng.integers(len(panels))]
    calendar, days = versions.calendar, versions.release_days
    chosen = np.sort(rng.permutation(len(versions.keys))[: round(dice.between(1, 40))])
    rows = np.isin(versions.positions, chosen)
    positions, periods, values = (
        np.searchsorted(chosen, versions.positions[rows]),
        versions.periods[rows],
        versions.values[rows],
    )
    revises = (np.diff(periods, prepend=0) == 0) & (np.diff(positions, prepend=0) == 0)
    added = np.where(revises, np.diff(values, prepend=0), values)
    if dice.chance(0.3):
        added = np.sign(added) * rng.binomial(np.abs(added).astype(int), dice.between(0.01, 0.7))
    if dice.chance(0.3 if calendar.frequency == DAILY else 0.1):
        longer = Calendar(WEEKLY if calendar.frequency == DAILY else MONTHLY, rng.integers(7), calendar.country)
        periods, calendar = longer.containing(calendar.dates(periods)), longer
    days = days[(rng.random(len(days)) >= dice.sometimes(0.15, 0.02, 0.2)) | (days == days[-1])]
    frame = pl.DataFrame(
        {
            "position": positions,
            "period": periods,
            "as_of": days[np.searchsorted(days, versions.days[rows])],
            "value": added,
        }
    )
    frame = frame.sort("position", "period", "as_of").with_columns(
        pl.col("value").cum_sum().over("position", "period").clip(0)
    )
    max_delay = round(max_delay * dice.between(0.5, 1 if versions.calendar.frequency == DAILY else 2))
    days = days[days < days[-1] - max_delay - calendar.frequency.days][3:]
    return Versions.of(frame, versions.keys[: len(chosen)], calendar), days, max_delay


def examples(dice: Dice, versions: Versions, today: int, max_delay: int) -> np.ndarray | None:
    """Rows of the features, then the target and its weight."""
    rng, calendar = dice.rng, versions.calendar
    earlier = versions.release_days[versions.release_days <= today]
    if len(earlier) < 2:
        return None
    if dice.chance(0.25):  # an archive that began lately
        begun = earlier[-min(round(dice.between(2, 40)), len(earlier))]
        versions = replace(versions, days=np.maximum(versions.days, begun))
    window = rng.choice(WINDOWS[calendar.frequency])
    (triangle,) = in_families(Triangle.of(versions, today, max_delay), versions.keys)
    inputs, periods = describe(triangle, window), triangle.last - np.arange(triangle.lags)
    final = versions.known(periods, calendar.last_days(periods).view(np.int64) + max_delay)[triangle.positions]
    to_come = (
        np.nan_to_num(final) - np.nan_to_num(versions.known(periods, today))[triangle.positions]
    ) / triangle.units[:, None]
    usable = triangle.omits_zeros | ~np.isnan(final)
    to_come = np.stack([to_come[:, lag : lag + window].sum(axis=1) for lag in range(triangle.lags)], axis=1)
    # A lag counts by its part in the series' loss, and a large panel little more than a small one.
    scales = np.minimum(inputs.scale, 3 * np.sort(inputs.scale)[:, -min(2, triangle.lags), None])
    weights = (scales / scales.mean(axis=1, keepdims=True)) ** 0.5 * usable
    chances = np.minimum(weights * ROWS_A_DAY / (weights.sum() + 1e-9), 1)
    rows = np.concatenate([inputs.features, np.arcsinh((to_come - inputs.center) / inputs.scale)[..., None]], axis=2)
    weights = weights / (chances + 1e-9) * min(1, ROWS_A_DAY / weights.size)
    return np.concatenate([rows, weights[..., None]], axis=2)[rng.random(chances.shape) < chances].astype(np.float16)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--panels", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--real", action="store_true")
    args = parser.parse_args()
    dice, parts = Dice(np.random.default_rng(args.seed)), []
    sources = [one for name in REAL_SUITES for one in permitted(args.data, name)] if args.real else incidence(args.data)
    for _ in range(args.panels):
        if (panel := (recut if args.real else made_up)(dice, sources)) is not None:
            versions, days, max_delay = panel
            parts += [
                examples(dice, versions, int(day), max(max_delay, 1))
                for day in dice.rng.permutation(days)[:3]
                if len(versions.days)
            ]
    np.save(args.out, np.concatenate([part for part in parts if part is not None]))


if __name__ == "__main__":
    main()
