"""False alarms and detections of the alert methods, on real series with outbreaks added."""

import argparse
import warnings
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

import epivane

# Each outbreak lasts four periods, and has a run of its own, so that none is in another's history.
LENGTH = 4
_WEEKS = [(1, 16), (4, 10), (7, 10), (9, 4), (10, 16)]
STARTS = {
    "japan": [date(2018, 10, 15), date(2019, 1, 14), date(2019, 4, 8), date(2019, 10, 14), date(2018, 7, 9)],
    "china": [date(2017, 2, 1), date(2017, 9, 1), date(2018, 4, 1), date(2018, 11, 1), date(2019, 6, 1)],
    **{f"japan {year}": [date(year, month, day) for month, day in _WEEKS] for year in (2023, 2024)},
    **{f"china-recent {year}": [date(year, month, 1) for month in (1, 3, 5, 7, 9)] for year in (2023, 2024)},
    "vietnam": [date(2013, 2, 1), date(2013, 9, 1), date(2014, 4, 1), date(2014, 11, 1), date(2015, 6, 1)],
    # Farrington's method takes none of these.
    "china rates": [date(2017, 2, 1), date(2017, 9, 1), date(2018, 4, 1), date(2018, 11, 1), date(2019, 6, 1)],
    "china quarters": [date(2016, 1, 1), date(2016, 10, 1), date(2017, 7, 1), date(2018, 4, 1), date(2019, 1, 1)],
    "china years": [date(year, 1, 1) for year in range(2012, 2017)],
    "daily-us-flu": [date(2022, 10, 17), date(2023, 1, 10), date(2023, 4, 5), date(2023, 11, 9), date(2024, 2, 2)],
    "daily-new-york": [date(2021 + step // 6, 1 + 2 * step % 12, 9) for step in range(18)],
}
SUMMED = {"quarters": "1q", "years": "1y"}
SUDDEN, GRADUAL = np.array([1, 0.5, 0.25, 0]), np.array([0.25, 0.5, 0.75, 1])
OUTBREAKS = {
    "None added": 0 * SUDDEN,
    "Sudden, +100%": SUDDEN,
    "Sudden, +300%": 3 * SUDDEN,
    "Gradual, +100%": GRADUAL,
    "Gradual, +300%": 3 * GRADUAL,
}


def sample(folder: Path, count: int, starts: list[date], seed: int) -> pl.DataFrame:
    """Series with five years of history, or half a year of days, that average at least 5 cases a period."""
    cases = pl.read_parquet(folder / "data.parquet").select(
        series=pl.concat_str("disease", "region", separator="/"), date="date", value="cases"
    )
    past = cases.filter(pl.col("date") < min(starts)).drop_nulls().group_by("series")
    facts = past.agg(years=(pl.max("date") - pl.min("date")).dt.total_days() / 365, mean=pl.mean("value"))
    chosen = facts.filter(pl.col("years") >= (0.5 if "daily" in folder.name else 5), pl.col("mean") >= 5).sort("series")
    chosen = chosen.sample(min(count, chosen.height), seed=seed)
    return cases.join(chosen, on="series", how="semi").sort("series", "date")


def with_outbreak(cases: pl.DataFrame, start: date, shape: np.ndarray) -> pl.DataFrame:
    """The cases up to the outbreak's end. It adds Poisson counts: `shape` times the real mean then, or times 5."""
    dates = cases["date"].filter(cases["date"] >= start).unique().sort()[:LENGTH]
    during = cases.join(pl.DataFrame({"date": dates, "shape": shape * 1.0}), on="date", maintain_order="left")
    means = during.select(pl.col("shape") * pl.mean("value").over("series").fill_null(0).clip(5)).to_series()
    added = np.random.default_rng(start.toordinal()).poisson(means.to_numpy())
    return pl.concat([cases.filter(pl.col("date") < start), during.select("series", "date", pl.col("value") + added)])


def alerts(cases: pl.DataFrame, starts: list[date], shape: np.ndarray, rates: bool, **method: object) -> pl.DataFrame:
    runs, options = [], {"by": "series", "last": LENGTH, "jobs": 1, "measure": "rate" if rates else "cases", **method}
    for start in starts:
        given = with_outbreak(cases, start, shape).with_columns(pl.col("value") / (437.3 if rates else 1))
        runs.append(epivane.alert(given, **options).with_columns(start=start))
    return pl.concat(runs).drop_nulls("alert")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds bench/suites")
    parser.add_argument("--data", nargs="+", choices=STARTS, default=STARTS)
    parser.add_argument("--series", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="of the choice of series")
    parser.add_argument("--methods", nargs="+", default=["auto", "farrington", "forecast"])
    parser.add_argument("--model", default="auto")
    parser.add_argument("--as-is", action="store_true", help="without the checks")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", epivane.EpivaneWarning)
    print(f"| Data | Method | False alarms | {' | '.join(OUTBREAKS)} |\n{'|---' * (len(OUTBREAKS) + 3)}|")
    for suite in arguments.data:
        (folder, _, form), starts = suite.partition(" "), STARTS[suite]
        cases = sample(arguments.shared / "bench" / "suites" / folder, arguments.series, starts, arguments.seed)
        if form in SUMMED:
            cases = cases.group_by_dynamic("date", every=SUMMED[form], group_by="series").agg(pl.sum("value"))
        for name in arguments.methods:
            if name == "farrington" and (form in (*SUMMED, "rates") or "daily" in folder):
                continue
            method = {"method": name} | ({"model": arguments.model} if name == "forecast" else {})
            method["as_is"] = arguments.as_is
            tables = [alerts(cases, starts, shape, form == "rates", **method) for shape in OUTBREAKS.values()]
            found = [table.group_by("series", "start").agg(pl.any("alert"))["alert"].mean() for table in tables]
            cells = " | ".join(f"{share:.0%}" for share in found)
            print(f"| `{suite}` | `{name}` | {tables[0]['alert'].mean():.1%} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
