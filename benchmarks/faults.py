"""What faults in a file cost: the loss with each fault put in, over the loss with the clean file.

    python benchmarks/faults.py BENCH_FOLDER [--model SPEC] [--other-python PYTHON] [SUITE]...

BENCH_FOLDER holds `score.py` and `suites/`. With `--other-python`, an interpreter that has another release of epivane,
that release's table follows.
"""

import argparse
import subprocess
import sys
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from measuring import print_table

import epivane

SUITES = ["china", "china-recent", "vietnam", "japan", "flusight"]
SERIES = ["disease", "region"]
MAX_ORIGINS = 8


def with_closing_zeros(cases, season, rng):
    """Up to six further months of zeros in every series, as in a table made for the whole year."""
    step, last = "1mo" if season == 12 else "1w", cases["date"].max()
    dates = pl.date_range(last, last.replace(year=last.year + 2, day=1), step, eager=True)
    zeros = dates[1 : 1 + rng.integers(1, season // 2 + 1)].alias("date").to_frame().with_columns(cases=0.0)
    return pl.concat([cases, cases.filter(date=last).drop_nulls().select(SERIES).join(zeros, how="cross")])


def with_typos(cases, season, rng, factor, years):
    """One value of every series times `factor`, anywhere in its last `years` but for its last period."""
    age = pl.col("date").rank("ordinal", descending=True).over(SERIES) - 1
    cases = cases.drop_nulls().with_columns(draw=pl.Series(rng.random(len(cases.drop_nulls()))))
    cases = cases.with_columns(draw=pl.when(age.is_between(1, max(years * season, 1))).then("draw"))
    chosen = pl.col("draw") == pl.max("draw").over(SERIES)
    return cases.select(
        *SERIES, "date", cases=pl.when(chosen).then((pl.col("cases") * factor).round()).otherwise("cases")
    )


def as_running_totals(cases, season, rng):
    return cases.sort("date").select(*SERIES, "date", cumulative_cases=pl.col("cases").cum_sum().over(SERIES))


FAULTS = {
    "Closing zeros": with_closing_zeros,
    "x100, in the last 3 years": partial(with_typos, factor=100, years=3),
    "/100, in the last 3 years": partial(with_typos, factor=0.01, years=3),
    "x100, last period but one": partial(with_typos, factor=100, years=0),
    "/100, last period but one": partial(with_typos, factor=0.01, years=0),
    "Running totals": as_running_totals,
}


def loss(suite, model, fault=None):
    """The geometric mean over series of their summed losses."""
    forecasts = []
    for origin in suite.origins:
        cases = suite.history(origin).select(*SERIES, "date", "cases")
        if fault:
            cases = fault(cases, suite.season, np.random.default_rng(origin.toordinal()))
        options = {"by": SERIES, "value": cases.columns[-1], "country": suite.country, "horizon": suite.horizon}
        forecasts.append(epivane.forecast(cases, model, jobs=1, **options).with_columns(origin=origin))
    totals = suite.losses(pl.concat(forecasts)).group_by(SERIES).agg(pl.sum("wis"))
    return np.exp(totals["wis"].log().mean())


def count_findings(suite):
    found, values = epivane.check(suite.data, by=SERIES, value="cases"), suite.data["cases"].count()
    shares = (f"{found.filter(action=action).height / values:.3%}" for action in ("set aside", "kept"))
    return [suite.folder.name, f"{values:,}", *shares]


def with_fewer_origins(suite):
    origins = suite.origins[:: -(-len(suite.origins) // MAX_ORIGINS)]
    return replace(suite, tasks=suite.tasks.filter(pl.col("origin").is_in(origins)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path)
    parser.add_argument("suite", nargs="*", default=SUITES)
    parser.add_argument("--model", default="auto")
    parser.add_argument("--other-python")
    args = parser.parse_args()
    sys.path.insert(0, str(args.bench))
    from score import Suite

    warnings.simplefilter("ignore", epivane.EpivaneWarning)
    suites = [with_fewer_origins(Suite.load(args.bench / "suites" / name)) for name in args.suite]
    clean = [loss(suite, args.model) for suite in suites]
    rows = (
        [name, *(f"{loss(suite, args.model, fault) / own:.3f}" for suite, own in zip(suites, clean, strict=True))]
        for name, fault in FAULTS.items()
    )
    print_table(["Loss over the clean file's", *args.suite], rows)
    if hasattr(epivane, "check"):
        print_table(["Suite", "Values", "Set aside", "Kept"], map(count_findings, suites))
    if args.other_python:
        subprocess.run([args.other_python, __file__, args.bench, *args.suite, "--model", args.model], check=True)


if __name__ == "__main__":
    main()
