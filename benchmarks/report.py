"""The report on the `china` panel against four Chronos-2 forecasts of it, and how its ranges for totals cover.

python benchmarks/report.py speed SUITES_FOLDER --peer-python PYTHON_WITH_CHRONOS
python benchmarks/report.py totals SUITES_FOLDER
"""

import argparse
import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from measuring import EPIVANE, duration, print_table, process

import epivane
from epivane.summaries.horizon import peak_of

KEYS = ["disease", "region"]
RANGES = (0.5, 0.8, 0.95)
CHRONOS = """
import json, sys, time
import numpy as np, torch
from chronos import Chronos2Pipeline
torch.set_num_threads(1)
pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
inputs = [np.array(values, dtype=np.float32) for values in json.load(sys.stdin)]
pipeline.predict_quantiles(inputs[:2], 12)
started = time.perf_counter()
pipeline.predict_quantiles(inputs, 12, batch_size=100)
print(time.perf_counter() - started)
"""


def speed(suites, peer_python, sample):
    """One core each. The report's time is that of its whole process; Chronos-2's leaves out loading the model."""
    data = suites / "china" / "data.parquet"
    series = pl.read_parquet(data).sort(*KEYS, "date").group_by(KEYS, maintain_order=True).agg("cases")["cases"]
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "report.html"
        process([*EPIVANE, "report", "example:rotaBB", "--by", "age", "-o", page])  # compiles any kernels
        options = ["--by", KEYS[0], "--by", KEYS[1], "--country", "CN", "--jobs", 1]
        ours, memory = process([*EPIVANE, "report", data, *options, "-o", page])
        size = page.stat().st_size / 1e6
    given = json.dumps(series.sample(min(sample, len(series)), seed=0).to_list())
    done = subprocess.run([peer_python, "-c", CHRONOS], input=given, text=True, stdout=subprocess.PIPE, check=True)
    theirs = 4 * float(done.stdout) * max(len(series) / sample, 1)
    print_table(
        ["Series", "Report", "Four Chronos-2 forecasts", "Faster by", "File", "Peak memory"],
        [
            [
                len(series),
                duration(ours),
                duration(theirs),
                f"{theirs / ours:.1f}x",
                f"{size:.1f} MB",
                f"{memory:.0f} MB",
            ]
        ],
    )


def totals(suites, model):
    header = [
        "Suite",
        "Totals",
        *(f"{share:.0%} range" for share in RANGES),
        "Single periods, 95%",
        "Peak, stated",
        "Peak, held",
    ]
    print_table(header, (_coverage(folder, model) for folder in sorted(suites.iterdir())))


def _coverage(folder, model):
    """Over the scored tasks whose outcomes are all known, from at most eight origins."""
    suite, data = json.loads((folder / "suite.json").read_text()), pl.read_parquet(folder / "data.parquet")
    tasks = pl.read_csv(folder / "tasks.csv", schema_overrides={"region": pl.String, "origin": pl.Date})
    origins = tasks["origin"].unique().sort()
    held, single, peaks = [], [], []
    for origin in origins.gather_every(-(-len(origins) // 8)):
        scored = tasks.filter(origin=origin).select(KEYS)
        known = data.filter(pl.col("date") <= origin).join(scored, on="disease", how="semi")
        paths = epivane.paths(known, model, by=KEYS, horizon=suite["horizon"], country=suite["country"], count=500)
        rows = paths.join(scored, on=KEYS).join(data, on=[*KEYS, "date"], how="left").sort(*KEYS, "path", "date")
        drawn, actual = (rows[name].to_numpy().reshape(-1, 500, suite["horizon"]) for name in ("value", "cases"))
        whole = ~np.isnan(actual[:, 0]).any(axis=1)
        drawn, actual = np.rint(drawn[whole]), actual[whole, 0]
        held.append(np.column_stack([_inside(drawn.sum(axis=2), actual.sum(axis=1), share) for share in RANGES]))
        single.append(_inside(drawn, actual, 0.95))
        peaks += map(_peak, drawn, actual)
    held = np.concatenate(held)
    shares = *held.mean(axis=0), np.concatenate(single).mean(), *np.mean(peaks, axis=0)
    return [f"`{folder.name}`", len(held), *(f"{x:.0%}" for x in shares)]


def _peak(paths, actual):
    """The stated chance that the peak falls in its span, and whether it did; tied periods share it."""
    peak, highest = peak_of(paths, 0), actual == actual.max()
    return peak.run_chance, highest[peak.first : peak.last + 1].sum() / highest.sum()


def _inside(draws, actual, share):
    low, high = np.quantile(draws, [(1 - share) / 2, (1 + share) / 2], axis=1)
    return (low <= actual) & (actual <= high)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["speed", "totals"])
    parser.add_argument("suites", type=Path, help="the folder that holds china/ and the other suites")
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--sample", type=int, default=200, help="series that Chronos-2 is timed on")
    parser.add_argument("--model", default="auto", help="for totals")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", epivane.EpivaneWarning)
    if arguments.what == "speed":
        speed(arguments.suites, arguments.peer_python, arguments.sample)
    else:
        totals(arguments.suites, arguments.model)


if __name__ == "__main__":
    main()
