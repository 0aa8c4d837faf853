"""Farrington's method beside farringtonFlexible of R's surveillance package: agreement and CPU time."""

import argparse
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import polars as pl

import epivane

R_SCRIPT = Path(__file__).parent.parent / "scripts" / "farrington.R"
SUITES = {"japan": ("weekly", 52, 6), "china": ("monthly", 24, 7)}  # the periods checked, and the years needed


def sample(folder: Path, count: int, years: int) -> pl.DataFrame:
    """Series that reach from at least `years` before the end of 2019 to that end."""
    cases = (
        pl.read_parquet(folder / "data.parquet")
        .filter(pl.col("date").dt.year() <= 2019)
        .select(series=pl.concat_str("disease", "region", separator="/"), date="date", value="cases")
    )
    spans = cases.drop_nulls().group_by("series").agg(first=pl.min("date"), last=pl.max("date")).sort("series")
    long = spans.filter(pl.col("first").dt.year() < 2020 - years, pl.col("last") == pl.max("last"))
    return cases.join(long.sample(count, seed=0), on="series", how="semi").sort("series", "date")


def from_r(cases: pl.DataFrame, last: int) -> tuple[pl.DataFrame, float]:
    with tempfile.TemporaryDirectory() as folder:
        given, made = Path(folder, "cases.csv"), Path(folder, "alerts.csv")
        cases.write_csv(given)
        seconds = subprocess.check_output(["Rscript", R_SCRIPT, given, str(last), made], text=True)
        return pl.read_csv(made, try_parse_dates=True, infer_schema_length=None), float(seconds)


def from_epivane(cases: pl.DataFrame, last: int) -> tuple[pl.DataFrame, float]:
    """Timed on a second call, since R's time leaves out loading its packages too."""
    epivane.alert(cases, method="farrington", by="series", last=1, jobs=1)
    started = time.process_time()
    return epivane.alert(cases, method="farrington", by="series", last=last, jobs=1), time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds bench/suites")
    parser.add_argument("--series", type=int, default=60)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", epivane.EpivaneWarning)
    print("| Data | Periods | R's alerts | Same alert | Threshold within 1 or 2% | R, s | epivane, s | Faster |")
    print("|---|---|---|---|---|---|---|---|")
    for suite, (frequency, last, years) in SUITES.items():
        cases = sample(arguments.shared / "bench" / "suites" / suite, arguments.series, years)
        (theirs, their_time), (ours, our_time) = from_r(cases, last), from_epivane(cases, last)
        both = ours.join(theirs, on=["series", "date"], suffix="_r").drop_nulls("value")
        same = both["alert"].eq_missing(both["alert_r"]).mean()
        compared = both.drop_nulls("threshold_r")  # R gives none under 5 cases
        gaps = (compared["threshold"] - compared["threshold_r"]).abs()
        close = (gaps <= (0.02 * compared["threshold_r"]).clip(1)).fill_null(False).mean()
        print(
            f"| {arguments.series} `{suite}` series, {frequency} | {len(both):,} | {both['alert_r'].sum()} "
            f"| {same:.2%} | {close:.2%} | {their_time:.1f} | {our_time:.3f} | {their_time / our_time:.0f}x |"
        )


if __name__ == "__main__":
    main()
