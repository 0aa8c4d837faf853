"""The report on the `china` panel and, given a peer, four Chronos-2 forecasts of it.

python benchmarks/report.py speed SUITES_FOLDER [--peer-python PYTHON_WITH_CHRONOS]
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import polars as pl
from measuring import EPIVANE, duration, print_table, process

KEYS = ["disease", "region"]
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
    if not peer_python:
        print(f"{len(series)} series: {duration(ours)}, {size:.1f} MB, and {memory:.0f} MB of memory")
        return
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


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["speed"])
    parser.add_argument("suites", type=Path, help="the folder that holds china/ and the other suites")
    parser.add_argument("--peer-python")
    parser.add_argument("--sample", type=int, default=200, help="series that Chronos-2 is timed on")
    arguments = parser.parse_args()
    speed(arguments.suites, arguments.peer_python, arguments.sample)


if __name__ == "__main__":
    main()
