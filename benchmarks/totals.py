"""What `--total` does to accuracy, and how often the ranges from sample paths hold the outcome.

python benchmarks/totals.py BENCH_FOLDER [SUITE ...] [--model auto] [--origins 60]
"""

import argparse
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from measuring import print_table

from epivane.api.job import Job
from epivane.pipeline.totals import find_lag, find_sums, reconcile
from epivane.summaries.horizon import HorizonSummary
from epivane.summaries.wording import Wording
from epivane.writing.frames import label_rows

KEYS = ["disease", "region"]
PATHS, GROUPS = 1000, 10
COLUMNS = ["Period", "Horizon's total", "Sum of regions", "Peak, stated", "Peak, held"]


def forecast_twice(suite, origin, model):
    """Without and with reconciling, from one run of the model, of the diseases that are scored."""
    known = suite.history(origin).join(suite.tasks.filter(origin=origin), on="disease", how="semi")
    options = {"by": KEYS, "value": "cases", "country": suite.country, "jobs": 1, "on_note": lambda note: None}
    job = Job(known.select(*KEYS, "date", "cases"), {**options, "total": "region"})
    fitted = job.fit(job.model(model), suite.horizon)
    untied = replace(job.training, checked=replace(job.training.checked, reported=replace(job.panel, totals={})))
    plain = job.forecast(replace(fitted, training=untied), suite.horizon + find_lag(job.panel))
    sums = find_sums(job.training, plain.failures)
    plain = replace(plain, horizon=suite.horizon)
    tied = replace(plain, training=job.training, sums=sums)
    return job, plain, replace(tied, forecast=reconcile(plain.forecast, job.training, plain.leads, sums))


def inside(draws, actual):
    low, high = np.quantile(draws, [0.025, 0.975], axis=0, method="inverted_cdf")
    return np.mean((low <= actual) & (actual <= high))


def cover(suite, origin, job, made, found, rng):
    """On the tasks whose outcomes are all known, and on random groups of a disease's regions, of any size."""
    panel, sampler, regions = job.panel, job.sampler(made), defaultdict(list)
    scored = set(suite.tasks.filter(origin=origin).select(KEYS).rows())
    later = suite.data.filter(pl.col("date") > origin).sort("date").group_by(KEYS).head(suite.horizon)
    outcomes = {key: rows["cases"].to_numpy() for key, rows in later.partition_by(KEYS, as_dict=True).items()}
    for position in made.positions:
        series = panel.series[position]
        actual = outcomes.get(series.key, np.empty(0))
        if panel.calendar.date_of(series.last) != origin or np.count_nonzero(~np.isnan(actual)) < suite.horizon:
            continue
        paths = np.rint(sampler.draw_alone(position, PATHS))
        if position not in panel.parts:
            regions[series.key[0]].append((paths, actual))
        if series.key in scored:
            peak, highest = (
                HorizonSummary.of(sampler, position, Wording.of(series, ""), paths).peak,
                actual == max(actual),
            )
            held = highest[peak.first - series.last - 1 : peak.last - series.last].sum() / highest.sum()
            figures = inside(paths, actual), inside(paths.sum(axis=1), actual.sum()), None, peak.run_chance, held
            found.append((*figures, peak.shape == "peak"))
    for members in (members for members in regions.values() if len(members) > 1):
        for size in rng.integers(2, len(members) + 1, GROUPS):
            group = [members[index] for index in rng.choice(len(members), size, replace=False)]
            found.append((None, None, inside(*map(sum, zip(*group, strict=True))), None, None, False))


def measure(suite, model, origins):
    chosen = suite.origins[:: -(-len(suite.origins) // origins)]
    suite = replace(suite, tasks=suite.tasks.filter(pl.col("origin").is_in(chosen)))
    tables, found, rng = ([], []), [], np.random.default_rng(0)
    for origin in chosen:
        job, *both = forecast_twice(suite, origin, model)
        for table, made in zip(tables, both, strict=True):
            table.append(label_rows(made.rows(), job.panel).with_columns(origin=origin))
        cover(suite, origin, job, both[1], found, rng)
    peer = next(name for name in suite.tasks.columns if name not in (*KEYS, "origin"))
    without, tied = (suite.summary(pl.concat(table))[peer] for table in tables)
    found = pl.DataFrame(found, dict.fromkeys(COLUMNS, pl.Float64) | {"named": pl.Boolean}, orient="row")
    shares = [*found.select(COLUMNS).mean().row(0), *found.filter("named").select(COLUMNS[-2:]).mean().row(0)]
    cells = ["" if share is None else f"{share:.1%}" for share in shares]
    return [f"`{suite.folder.name}`", f"{tied / without:.3f}", *cells, found["named"].sum()]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bench", type=Path, help="the folder that holds score.py and suites/")
    parser.add_argument("suite", nargs="*")
    parser.add_argument("--model", default="auto")
    parser.add_argument("--origins", type=int, default=60, help="at most, in each suite")
    arguments = parser.parse_args()
    sys.path.insert(0, str(arguments.bench))
    from score import Suite

    folders = [arguments.bench / "suites" / name for name in arguments.suite] or (arguments.bench / "suites").iterdir()
    rows = (measure(Suite.load(folder), arguments.model, arguments.origins) for folder in sorted(folders))
    print_table(["Suite", "Score", *COLUMNS, "Named peaks, stated", "held", "number"], rows)


if __name__ == "__main__":
    main()
