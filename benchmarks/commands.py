"""The CPU time of each job on made-up series, from Python, the command line and the app, with peak memory.

python benchmarks/commands.py [TEXT...]   times the jobs whose names hold one of the texts, or all
"""

import argparse
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from measuring import EPIVANE, cpu_seconds, duration, made_up_cases, print_table, seconds, usage_of

import epivane
from epivane.options import COMMANDS

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import made_hubs
from visitor import Visitor, serving

WEEKS, MONTHS, DAYS = 416, 144, 1096
LAST_WEEK = date(2024, 12, 28)
DELAYS = [0.4, 0.3, 0.15, 0.1, 0.05]  # the shares reported in each week after their own
BY = {"by": "region"}
# The command, the kind of input, the output's suffix and the options.
JOBS = {
    "`read`": ("read", "weekly", "csv", BY),
    "`check`": ("check", "weekly", "csv", BY),
    "`forecast`": ("forecast", "weekly", "csv", BY),
    "`forecast`, monthly": ("forecast", "monthly", "csv", BY),
    "`forecast`, daily": ("forecast", "daily", "csv", BY),
    "`forecast --total`": ("forecast", "weekly", "csv", {**BY, "total": "region"}),
    "`forecast --covariate`": ("forecast", "rain", "csv", {**BY, "covariate": "rain"}),
    "`nowcast`": ("nowcast", "reports", "csv", {**BY, "date": "date", "reported": "reported"}),
    "`trend`": ("trend", "weekly", "csv", BY),
    "`alert`": ("alert", "weekly", "csv", BY),
    "`impact`": ("impact", "weekly", "csv", {**BY, "start": "2024-07-06"}),
    "`backtest`": ("backtest", "weekly", "csv", BY),
    "`score`": ("score", "forecasts", "csv", BY),
    "`submit`": ("submit", "hub", "csv", {"reference_date": str(made_hubs.ROUND)}),
    "`report`": ("report", "weekly", "html", BY),
    "`report`, workbook": ("report", "weekly", "xlsx", BY),
}


@cache
def make_inputs(folder, kind, series):
    path, rng = folder / f"{kind}-{series}.csv", np.random.default_rng(2)
    cases = made_up_cases(series, WEEKS, weekly=True)
    match kind:
        case "monthly":
            cases = made_up_cases(series, MONTHS)
        case "daily":
            cases = spread(cases.filter(pl.col("date") > LAST_WEEK - timedelta(DAYS)), rng, [0.17] * 5 + [0.075] * 2, 1)
            cases = cases.select("region", "cases", date="later")
        case "reports":
            cases = spread(cases, rng, DELAYS, 7).select("region", "date", "cases", reported="later")
            cases = cases.filter(pl.col("reported") <= LAST_WEEK)
        case "rain":
            lagged = pl.col("cases").log1p().shift(-2, fill_value=3).over("region")
            cases = cases.with_columns(rain=(lagged + rng.normal(0, 0.3, cases.height)).round(2))
        case "forecasts":
            epivane.forecast(cases, by="region", until=LAST_WEEK - timedelta(weeks=8), output=path)
            return path, *make_inputs(folder, "weekly", series)
        case "hub":
            return (make_hub(path.with_suffix(""), cases),)
    cases.write_csv(path)
    return (path,)


def spread(cases, rng, shares, days):
    """Each week's cases, shared out among dates `later` that are this many days apart."""
    parts = rng.multinomial(cases["cases"].to_numpy(), shares).T
    steps = (
        cases.with_columns(cases=part, later=pl.col("date") + timedelta(step * days)) for step, part in enumerate(parts)
    )
    return pl.concat(steps).sort("region", "date", "later")


def make_hub(folder, cases):
    """It takes quantiles and samples."""

    def use_regions(tasks):
        tasks.pop()
        tasks[0]["task_ids"]["location"] = made_hubs.optional(*cases["region"].unique().sort())

    for name in ("hub-config", "target-data"):
        (folder / name).mkdir(parents=True)
    made_hubs.saved(folder / "hub-config", use_regions)
    ends = pl.col("date") - (LAST_WEEK - made_hubs.ROUND + timedelta(7))
    cases.select(location="region", target_end_date=ends, observation="cases").write_csv(folder / "target-data/all.csv")
    return folder


def time_job(folder, sizes, launcher, name, kind, suffix, options):
    """Python is timed on all but the largest size."""
    output = folder / f"out.{suffix}"
    words = [word for key, value in options.items() for word in (COMMANDS[name].parameters[key].flag, value)]
    for series in sizes:
        files = make_inputs(folder, kind, series)
        call = partial(getattr(epivane, name), *files, output=output, **options)
        if series == sizes[0]:
            call()  # loads the libraries, and compiles if need be
        inside = None if series == sizes[-1] else cpu_seconds(call)
        usage = launcher.submit(usage_of, [*EPIVANE, name, *files, *words, "-o", output]).result()
        outside = duration(usage.ru_utime + usage.ru_stime)
        yield f"{outside}, {usage.ru_maxrss / 1024:,.0f} MB" if inside is None else f"{duration(inside)} / {outside}"


def time_app(folder, sizes):
    """From dropping the file to the briefing, in the server and its workers."""

    def make_briefing(series):
        page = Visitor(address).drop(*make_inputs(folder, "weekly", series))
        if series > 1:
            page.submit("Continue", {"Which columns tell": "region"})
        assert b'id="packet-0"' in page.follow("Make the briefing").content

    def family():
        return [psutil.Process(server.pid), *psutil.Process(server.pid).children(recursive=True)]

    def clock():
        return sum(sum(one.cpu_times()[:4]) for one in family())

    with serving(folder) as (server, address):
        make_briefing(2)  # by now it has loaded its libraries
        for series in sizes:
            spent = duration(seconds(partial(make_briefing, series), repeats=1, clock=clock))
            held = sum(one.memory_info().rss for one in family()) / 2**20
            yield f"{spent}, {held:,.0f} MB" if series == sizes[-1] else spent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", nargs="*", default=[""])
    parser.add_argument("--series", type=int, nargs="+", default=[1, 50, 500])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", epivane.EpivaneWarning)
    # A child's peak memory counts its parent's, so the commands start from a process that stays small.
    with tempfile.TemporaryDirectory() as name, ProcessPoolExecutor(1, get_context("spawn")) as launcher:
        folder, sizes = Path(name), arguments.series
        timers = {label: partial(time_job, folder, sizes, launcher, *job) for label, job in JOBS.items()}
        timers["The briefing in the app"] = partial(time_app, folder, sizes)
        chosen = [label for label in timers if any(text in label for text in arguments.texts)]
        print_table(["Job", *(f"{size:,} series" for size in sizes)], ((label, *timers[label]()) for label in chosen))


if __name__ == "__main__":
    main()
