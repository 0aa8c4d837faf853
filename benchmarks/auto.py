"""Time of `auto` beside Chronos-2, on the same made-up series and the same cores.

python benchmarks/auto.py --peer-python PYTHON
"""

import argparse
import subprocess
import tempfile
from datetime import date
from functools import partial
from pathlib import Path

import polars as pl
from measuring import EPIVANE, duration, made_up_cases, print_table, process, seconds

import epivane
from epivane.core.frequency import FREQUENCIES

PEER = Path(__file__).with_name("chronos_peer.py")
PEER_SERIES = 200  # two of its batches
# The periods, and the step between them.
PANELS = {
    "daily": (730, "1d"),
    "weekly": (365, "1w"),
    "monthly": (180, "1mo"),
    "quarterly": (60, "1q"),
    "yearly": (25, "1y"),
}


def row(job, ours, theirs):
    return job, duration(ours), duration(theirs), f"{theirs / ours:.1f}x"


def panel(series, periods, step):
    dates = pl.date_range(date(1990, 1, 1), date(2024, 12, 1), step, eager=True).tail(periods)
    return made_up_cases(series, periods, weekly=periods > 200).with_columns(date=pl.concat([dates] * series))


def ragged(cases):
    """The series end in twelve different periods."""
    return cases.filter(pl.col("date").rank(descending=True).over("region") > pl.col("region").rank("dense") % 12)


def rows(python, folder, series):
    path, options = folder / "cases.csv", {"by": "region", "country": "US", "on_note": lambda note: None}
    for name, sizes in PANELS.items():
        cases, horizon = panel(series, *sizes), FREQUENCIES[name].default_horizon
        cases.head(PEER_SERIES * sizes[0]).write_csv(path)
        theirs = float(subprocess.check_output([python, PEER, "time", path, str(horizon)], stderr=subprocess.DEVNULL))
        jobs = {"`forecast`": partial(epivane.forecast, cases)}
        if name == "weekly":
            jobs |= {"ragged ends": partial(epivane.forecast, ragged(cases)), "`fit`": partial(epivane.fit, cases)}
        for job, call in jobs.items():
            yield row(
                f"{name.title()}, {job}", seconds(partial(call, **options)) / series, theirs / min(series, PEER_SERIES)
            )
    made_up_cases(1, 180).write_csv(path)
    ours = min(process([*EPIVANE, "forecast", path, "--by", "region", "--country", "US"])[0] for _ in range(3))
    yield row("One monthly series, whole process", ours, process([python, PEER, "time", path, 12])[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", required=True, help="an interpreter with chronos-forecasting and polars")
    parser.add_argument("--series", type=int, default=1000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print_table(["Job", "`auto`", "Chronos-2", "Speed-up"], rows(args.peer_python, Path(folder), args.series))


if __name__ == "__main__":
    main()
