"""Accuracy of `auto` and other models on the suites, beside the peers.

    python benchmarks/accuracy.py BENCH_FOLDER [TABLE]... [--model SPEC]... [--peer-python PYTHON]

BENCH_FOLDER holds `score.py` and `suites/`. The tables are `main`, `daily`, `covariates`, `sums` and `hard`. The last
two need `--peer-python`, an interpreter that has chronos-forecasting, since no losses are recorded for them.
"""

import argparse
import subprocess
import sys
import tempfile
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from measuring import print_table

import epivane

SUITES = ["china", "china-recent", "vietnam", "japan", "flusight"]
DAILY = ["daily-us-flu", "daily-new-york", "daily-germany"]
WITH_COVARIATES = ["new-york-deaths", "vietnam-climate"]
SUMS = {"quarterly": ("1q", 4, 8), "yearly": ("1y", 1, 4)}  # the period, the season and the horizon
SERIES = ["disease", "region"]
TASK = [*SERIES, "origin"]
SHORT_MONTHS = 30


def forecasts(suite, model, histories):
    """The model's forecasts from (origin, frame) pairs."""
    options = {"by": SERIES, "value": "cases", "country": suite.country, "horizon": suite.horizon}
    options["covariate"] = list(suite.covariates)
    with warnings.catch_warnings(action="ignore", category=epivane.EpivaneWarning):
        return pl.concat(epivane.forecast(known, model, **options).with_columns(origin=at) for at, known in histories)


def whole(suite):
    return ((origin, suite.history(origin)) for origin in suite.origins)


def scored(suite):
    for origin, known in whole(suite):
        yield origin, known.join(suite.tasks.filter(origin=origin), on=SERIES, how="semi")


def alone(suite):
    return ((origin, one) for origin, known in scored(suite) for one in known.partition_by(SERIES))


def short(suite):
    for origin, known in scored(suite):
        yield origin, known.filter(pl.col("date").rank(descending=True).over(SERIES) <= SHORT_MONTHS)


def sparse_suite(suite):
    """The suite with other tasks: every series that averaged 0.3 to 5 cases over the three years before an origin."""
    tasks = [
        known.sort("date")
        .group_by(SERIES)
        .agg(pl.col("cases").tail(36).mean(), origin=pl.max("date"))
        .filter(pl.col("cases").is_between(0.3, 5, "left"), origin=origin)
        for origin, known in whole(suite)
    ]
    return replace(suite, tasks=pl.concat(tasks).select(TASK))


def with_mean(ratios):
    return [f"{ratio:.3f}" for ratio in (*ratios, np.exp(np.log(ratios).mean()))]


def peer_rows(suites):
    """Each peer's recorded losses over those of the best Chronos-2 setting."""
    levels = []
    for suite in suites:
        totals = suite.tasks.drop("origin").group_by(SERIES).sum().drop(SERIES)
        means = totals.select(pl.all().log().mean().exp()).row(0, named=True)
        best = min(value for peer, value in means.items() if peer.startswith("chronos2"))
        levels.append({peer: value / best for peer, value in means.items()})
    for peer in dict.fromkeys(peer for level in levels for peer in level):
        ratios = [level.get(peer) for level in levels]
        cells = with_mean(ratios) if all(ratios) else [f"{ratio:.3f}" if ratio else "" for ratio in (*ratios, None)]
        yield [peer, *cells]


def main_tables(suites, models):
    names = [suite.folder.name for suite in suites]
    summaries = {model: [suite.summary(forecasts(suite, model, whole(suite))) for suite in suites] for model in models}
    rows = [[f"`{model}`", *with_mean([one["best-chronos2"] for one in made])] for model, made in summaries.items()]
    print_table(["Loss over the best Chronos-2's", *names, "Geometric mean"], [*rows, *peer_rows(suites)])
    model, made = next(iter(summaries.items()))
    rows = [[f"{level}%", *(f"{one[f'cover{level}']:.3f}" for one in made)] for level in (50, 95)]
    print_table([f"Coverage of `{model}`", *names], rows)


def with_noise(suite):
    """The suite with two covariates that mean nothing: one of independent values, and one that wanders."""
    rng = np.random.default_rng(0)
    noise = suite.data.sort(*SERIES, "date").select(*SERIES, "date")
    noise = noise.with_columns(white=rng.normal(size=noise.height), walk=rng.normal(size=noise.height))
    noise = noise.with_columns(pl.col("walk").cum_sum().over(SERIES))
    tables = {name: getattr(suite, name) for name in ("data", "vintages") if getattr(suite, name) is not None}
    joined = {name: table.join(noise, on=[*SERIES, "date"], how="left") for name, table in tables.items()}
    return replace(suite, covariates=("white", "walk"), **joined)


def covariate_rows(suites, model):
    for suite in suites:
        givens = [replace(suite, covariates=()), with_noise(suite), *[suite] * bool(suite.covariates)]
        without, *others = (given.summary(forecasts(given, model, whole(given))) for given in givens)
        ratios = [f"{one['best-chronos2'] / without['best-chronos2']:.3f}" for one in others]
        own = [f"{others[-1][name]:.3f}" for name in ("best-chronos2", "cover50", "cover95")]
        yield suite.folder.name, *ratios, *(own if suite.covariates else [""] * 4)


def summed_suite(suite, period, season, horizon):
    """A monthly suite's scored series, summed to whole quarters or years, from the periods of its origins."""
    start = pl.col("date").dt.truncate(period)
    data = suite.data.group_by(*SERIES, start).agg(pl.when(pl.count("cases") == 12 // season).then(pl.sum("cases")))
    data = data.drop_nulls().sort(*SERIES, "date")
    tasks = suite.tasks.select(*SERIES, pl.col("origin").dt.truncate(period)).unique()
    end = pl.col("origin").dt.offset_by(f"{horizon}{period[1]}")
    ahead = tasks.join(data, on=SERIES).filter(pl.col("date").is_between("origin", end))
    tasks = ahead.group_by(TASK).len().filter(len=horizon + 1).select(TASK).sort(TASK)
    return replace(suite, data=data, tasks=tasks, season=season, horizon=horizon)


def sum_rows(suites, model, python):
    from peers import forecasts as peer_forecasts
    from peers import statsforecast_log

    for name, sizes in SUMS.items():
        for suite in (summed_suite(suite, *sizes) for suite in suites):
            histories = list(whole(suite))
            with warnings.catch_warnings(action="ignore"):
                ets = suite.losses(peer_forecasts(partial(statsforecast_log, "AutoETS"), suite))
            recorded = replace(suite, tasks=ets.select(*TASK, ets="wis"))
            over_ets = recorded.summary(forecasts(suite, model, histories))["ets"]
            ratio, *coverage = against_chronos(suite, histories, model, python, summed=False)
            figures = (f"{one:.3f}" for one in (ratio, over_ets, *coverage))
            yield f"{suite.folder.name}, {name}", suite.tasks.height, *figures


def against_chronos(suite, histories, model, python, summed):
    """Our loss over that of Chronos-2's best setting, given the same scored series."""
    ours, ratios = suite.losses(forecasts(suite, model, histories)), []
    with tempfile.TemporaryDirectory() as folder:
        cases, out = Path(folder, "cases.parquet"), Path(folder, "out.parquet")
        tasks = pl.concat(known.with_columns(origin=origin) for origin, known in histories)
        tasks.join(suite.tasks, on=TASK, how="semi").write_parquet(cases)
        script = Path(__file__).with_name("chronos_peer.py")
        subprocess.run([python, script, "score", cases, str(suite.horizon), out], check=True)
        for theirs in pl.read_parquet(out).partition_by("setting"):
            both = ours.join(suite.losses(theirs), on=TASK).group_by(SERIES).agg(pl.sum("wis", "wis_right"))
            ratio = (
                pl.sum("wis") / pl.sum("wis_right")
                if summed
                else (pl.col("wis") / pl.col("wis_right")).log().mean().exp()
            )
            ratios.append(both.select(ratio).item())
    return max(ratios), ours["cover50"].mean(), ours["cover95"].mean()


def hard_cases(china, japan, model, python):
    for suite in (china, japan):
        made = suite.summary(forecasts(suite, model, alone(suite)))
        yield f"{suite.folder.name}, each series alone", suite, (made["chronos2"], made["cover50"], made["cover95"])
    if python:
        sparse = sparse_suite(china)
        yield "china, sparse series", sparse, against_chronos(sparse, list(whole(sparse)), model, python, summed=True)
        yield "china, last 30 months", china, against_chronos(china, list(short(china)), model, python, summed=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path)
    parser.add_argument("table", nargs="*", default=["main", "daily", "covariates"])
    parser.add_argument("--model", action="append", help="repeatable; the first gets the further tables")
    parser.add_argument("--peer-python")
    args = parser.parse_args()
    sys.path.insert(0, str(args.bench))
    from score import Suite

    def load(names):
        return [Suite.load(args.bench / "suites" / name) for name in names]

    models, coverage = args.model or ["auto"], ["50% coverage", "95% coverage"]
    for table, names in (("main", SUITES), ("daily", DAILY)):
        if table in args.table:
            main_tables(load(names), models)
    if "covariates" in args.table:
        header = ["Suite", "With noise, over without", "With its own, over without", "Over Chronos-2's", *coverage]
        print_table(header, covariate_rows(load([*WITH_COVARIATES, *SUITES, *DAILY]), models[0]))
    if "sums" in args.table:
        header = ["Sums", "Tasks", "Loss over Chronos-2's", "Over AutoETS's", *coverage]
        print_table(header, sum_rows(load(SUITES[:3]), models[0], args.peer_python))
    if "hard" in args.table:
        cases = hard_cases(*load(["china", "japan"]), models[0], args.peer_python)
        rows = ([name, suite.tasks.height, *(f"{one:.3f}" for one in figures)] for name, suite, figures in cases)
        print_table(["Case", "Tasks", "Loss over Chronos-2's", *coverage], rows)


if __name__ == "__main__":
    main()
