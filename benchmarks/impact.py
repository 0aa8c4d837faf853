"""`impact` where nothing happened, and where the cases were halved.

    python benchmarks/impact.py DATA [SUITE ...] [--model auto] [--series 30] [--starts 8] [--alone]

DATA holds `bench/`. Each start follows one of a suite's origins, and the span is the suite's horizon. A span that
touches 2020 to 2022 is left out, since something did happen then; the daily suites keep theirs, as they have no other.
"""

import argparse
import json
import time
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
from measuring import print_table

import epivane

KEYS = ["disease", "region"]
SUITES = ["china", "china-recent", "vietnam", "japan", "flusight"]
PANDEMIC = date(2020, 1, 1), date(2022, 12, 31)


def trials(folder, args):
    """The cases up to the span's end, and its start."""
    data, horizon = pl.read_parquet(folder / "data.parquet"), json.loads((folder / "suite.json").read_text())["horizon"]
    tasks = pl.read_csv(folder / "tasks.csv", schema_overrides={"region": pl.String, "origin": pl.Date})
    days = data["date"].unique().sort()
    spans = {origin: days.filter(days > origin)[:horizon] for origin in tasks["origin"].unique().sort()}
    calm = [one for one, span in spans.items() if span[-1] < PANDEMIC[0] or span[0] > PANDEMIC[1]]
    origins = list(spans) if folder.name.startswith("daily") else calm
    for at in np.unique((np.arange(args.starts) + 0.5) * len(origins) // args.starts).astype(int):
        scored, span = tasks.filter(origin=origins[at]), spans[origins[at]]
        scored = scored.sample(min(args.series, scored.height), seed=int(at))
        cases = data.join(scored, KEYS, "semi").filter(pl.col("date") <= span[-1]).select(*KEYS, "date", "cases")
        yield from ((part, span[0]) for part in (cases.partition_by(KEYS) if args.alone else [cases]))


def judge(folder, args):
    started, results = time.process_time(), []
    for cases, start in trials(folder, args):
        options = {"by": KEYS, "value": "cases", "start": start, "jobs": 1, "on_note": id}
        results.append(epivane.result_of(epivane.impact, cases, args.model, **options))
    totals, periods = (pl.concat(one.tables[name] for one in results) for name in ("impact", "by_period"))
    held = pl.col("observed").is_between("expected_low", "expected_high").mean()
    # Nothing from the start on reaches the expected total, so halving the cases halves only the observed one.
    measured = 100 * (totals["observed"] / 2 / totals["expected"] - 1)
    return (
        folder.name,
        totals.height,
        f"{totals.select(held).item():.1%}",
        f"{periods.select(held).item():.1%}",
        f"{totals['widened_by'].median():.2f}",
        f"{measured.median():.0f}%",
        f"{(measured + 50).abs().median():.0f}",
        f"{(totals['observed'] / 2 < totals['expected_low']).mean():.0%}",
        f"{time.process_time() - started:.0f} s",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("suites", nargs="*", default=SUITES)
    parser.add_argument("--model", default="auto")
    parser.add_argument("--series", type=int, default=30, help="the most series from each start")
    parser.add_argument("--starts", type=int, default=8, help="the most starts in each suite")
    parser.add_argument("--alone", action="store_true", help="give each series in a file of its own")
    args = parser.parse_args()
    header = ["Suite", "Totals", "Held", "Periods held", "Widened by", "A halving, median", "Its median error, points"]
    print_table([*header, "Found", "CPU"], (judge(args.data / "bench/suites" / name, args) for name in args.suites))


if __name__ == "__main__":
    main()
