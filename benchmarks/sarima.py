"""SARIMA against the published studies, R's auto.arima and statsforecast's AutoARIMA; ETS against AutoETS.

    python benchmarks/sarima.py DATA --peer-python PATH [--peer-series 60] [--searches 300] [--seed 0]

DATA holds `studies/`, `training/` and `bench/`. R needs the forecast package.
"""

import argparse
import io
import os
import subprocess
import tempfile
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
from measuring import EPIVANE, cpu_seconds, duration, print_table, process, seconds, usage_of

import epivane
from epivane.core import frequency
from epivane.core.calendar import Calendar
from epivane.core.panel import Panel, Series
from epivane.core.process import one_blas_thread
from epivane.core.run import Run
from epivane.forecasters.ets import Ets
from epivane.forecasters.sarima.model import Sarima

KEYS = ["disease", "region"]
MONTHLY = Calendar(frequency.MONTHLY)
ONE_THREAD = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
SCARLET_FEVER_FORECASTS = [7039, 2998, 5816, 8759, 13938, 14393, 7584]
HFMD_COEFFICIENTS = [0.434, -0.524, -0.394, -0.600]

# Each reads one series a line and prints its mean CPU seconds a series, start-up left out.
R_PEER = """
suppressMessages(library(forecast))
series <- lapply(strsplit(readLines(file("stdin")), ","), function(y) ts(as.numeric(y), frequency = 12))
cat(system.time(for (y in series) forecast(auto.arima(y), h = 12))[["user.self"]] / length(series))
"""
R_SEARCH = """
suppressMessages(library(forecast))
cat("d,D,aicc\\n")
for (y in strsplit(readLines(file("stdin")), ",")) {
  fit <- auto.arima(ts(as.numeric(y), frequency = 12))
  cat(sprintf("%d,%d,%.4f\\n", fit$arma[6], fit$arma[7], fit$aicc))
}
"""
STATSFORECAST_PEER = """
import sys, time, numpy as np
from statsforecast import models
series = [np.array(line.split(","), float) for line in sys.stdin]
started = time.process_time()
for y in series:
    getattr(models, sys.argv[1])(season_length=12).forecast(y, 12, level=[50, 95])
print((time.process_time() - started) / len(series))
"""


def ask_peer(command, series):
    lines = "".join(",".join(map(str, values)) + "\n" for values in series)
    return subprocess.run(command, input=lines, env=ONE_THREAD, capture_output=True, text=True, check=True).stdout


def peer_seconds(command, series):
    return float(ask_peer(command, series))


def draw_series(data, count, seed):
    """Real monthly series of 5 to 20 years without gaps, at most 75 from a file. Every other one is logged."""
    rng, found = np.random.default_rng(seed), []
    for path in sorted([*data.glob("training/*.parquet"), *data.glob("bench/suites/*/data.parquet")]):
        if ((frame := pl.read_parquet(path))["date"].dt.day() == 1).all():
            every = [part["cases"].cast(pl.Float64).to_numpy()[:240] for part in frame.sort("date").partition_by(KEYS)]
            usable = [values for values in every if len(values) >= 60 and values.mean() >= 5]
            found += [usable[at] for at in rng.permutation(len(usable))[:75]]
    return [np.log1p(found[at]) if n % 2 else found[at] for n, at in enumerate(rng.permutation(len(found))[:count])]


def panel_of(series):
    return Panel(("n",), tuple(Series((str(n),), 0, values, MONTHLY) for n, values in enumerate(series)), MONTHLY)


def studies(folder):
    fever = epivane.forecast(
        folder / "scarlet-fever.csv", "sarima(0,1,0)(0,1,1)", horizon=7, transform="log", until="2017-12"
    )
    miss = np.abs(fever["mean"].to_numpy() / SCARLET_FEVER_FORECASTS - 1).max()
    yield "Scarlet fever: furthest mean from the published forecast", f"{miss:.3%}", "0.5%"
    hfmd = epivane.fit(folder / "hfmd.csv", "sarima(1,1,2)(1,1,0)", transform="none", until="2017-06")
    miss = np.abs(hfmd.coefficients["estimate"].to_numpy() - HFMD_COEFFICIENTS).max()
    yield "HFMD: furthest coefficient from the published one", f"{miss:.4f}", "0.01"
    yield "HFMD: AIC", f"{hfmd.summary['aic'][0]:.2f}", "2339.63 ± 0.1"


def search(series):
    run, choices = Run(jobs=1), pl.read_csv(io.StringIO(ask_peer(["Rscript", "-e", R_SEARCH], series)))
    ours = [tables["summary"] for tables in Sarima(transform="none").fit(panel_of(series), 12, run).tables(run)]
    alike = [
        summary["aicc"][0] - theirs["aicc"]
        for summary, theirs in zip(ours, choices.to_dicts(), strict=True)
        if (summary["order"][0][1], summary["seasonal_order"][0][1]) == (theirs["d"], theirs["D"])
    ]
    yield "Search: the same d and D as R", f"{len(alike) / len(series):.0%}", "90%"
    yield "Search: of those, AICc at most R's + 0.1", f"{np.mean(np.array(alike) <= 0.1):.0%}", "97%"


def speed(china, sample, peer_python, scratch):
    china.write_csv(scratch / "china.csv")
    forecast = [*EPIVANE, "forecast", "--model", "sarima", "-o", scratch / "out.csv"]
    whole = [*forecast, scratch / "china.csv", "--by", "disease", "--by", "region", "--jobs", "1"]
    everyone = [part["cases"].cast(pl.Float64).to_numpy() for part in china.partition_by(KEYS)]
    ours = min(sum(usage_of(whole, env=ONE_THREAD)[:2]) for _ in range(2)) / len(everyone)
    run = Run(jobs=1)
    alike = cpu_seconds(lambda: Sarima(transform="none").fit(panel_of(sample), 12, run).forecast(12, run)) / len(sample)
    statsforecast = [peer_python, "-c", STATSFORECAST_PEER]
    for peer, command in (("R's auto.arima", ["Rscript", "-e", R_PEER]), ("AutoARIMA", [*statsforecast, "AutoARIMA"])):
        theirs = peer_seconds(command, sample)
        yield compared(f"The same series, against {peer}", alike, theirs)
        yield compared(f"A series of the whole panel, start-up included, against {peer}", ours, theirs)

    panel = panel_of(everyone)
    with one_blas_thread():
        one, two = (seconds(lambda jobs=jobs: Sarima().fit(panel, 12, Run(jobs=jobs))) for jobs in (1, 2))
    yield compared("Fitting the panel with two jobs, against one", two, one)

    peer_import = min(process([peer_python, "-c", "import statsforecast.models"])[0] for _ in range(3))
    china.filter(china.select(pl.struct(KEYS).rle_id() == 0).to_series()).select("date", "cases").write_csv(
        scratch / "one.csv"
    )
    single = [*forecast, scratch / "one.csv"]
    yield compared(
        "One series, against importing statsforecast", min(process(single)[0] for _ in range(3)), peer_import
    )
    first = process(single, env={**os.environ, "NUMBA_CACHE_DIR": str(scratch / "kernels")})[0]
    yield compared("The first run, compiling, against that import", first, peer_import)

    logs = [np.log1p(values) for values in sample]
    ets = cpu_seconds(lambda: Ets().fit(panel_of(sample), 12, run).forecast(12, run), repeats=5) / len(sample)
    yield compared("ets, a series, against AutoETS", ets, peer_seconds([*statsforecast, "AutoETS"], logs))


def compared(what, ours, theirs):
    return (
        what,
        duration(ours),
        duration(theirs),
        f"{theirs / ours:,.3g}x" if theirs < 99 * ours else f"{theirs / ours:,.0f}x",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer-python", required=True, help="a Python that has statsforecast")
    parser.add_argument("--peer-series", type=int, default=20, help="how many of the 60 series the peers are timed on")
    parser.add_argument("--searches", type=int, default=300, help="how many series R searches; about 2 s each")
    parser.add_argument("--seed", type=int, default=0, help="draws those series")
    args = parser.parse_args()
    china = pl.read_parquet(args.data / "bench/suites/china/data.parquet").sort(*KEYS, "date")
    choices = pl.read_csv(args.data / "bench/r-auto-arima.csv")
    known = china.filter(pl.col("date") <= date(2018, 12, 1)).partition_by(KEYS, as_dict=True)
    series = [known[key]["cases"].cast(pl.Float64).to_numpy() for key in choices.select(KEYS).rows()]
    drawn = draw_series(args.data, args.searches, args.seed)
    print_table(["Check", "epivane", "Limit"], [*studies(args.data / "studies"), *search(drawn)])
    # Evenly through the ranks of R's recorded times, so that a sample's mean is near the whole set's.
    ranks = ((np.arange(args.peer_series) + 0.5) * len(series) / args.peer_series).astype(int)
    sample = [series[at] for at in choices["seconds"].to_numpy().argsort()[ranks]]
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Task", "epivane", "Peer", "Faster by"], speed(china, sample, args.peer_python, Path(scratch)))


if __name__ == "__main__":
    main()
