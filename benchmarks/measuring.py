"""What the benchmarks share: clocks, made-up panels and Markdown tables."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np

EPIVANE = [sys.executable, "-m", "epivane"]


def seconds(function, repeats=3, clock=time.perf_counter):
    """The shortest time of a call. Once it has taken two seconds in all, it is not repeated."""
    times = []
    while len(times) < repeats and sum(times) < 2:
        started = clock()
        function()
        times.append(clock() - started)
    return min(times)


cpu_seconds = partial(seconds, clock=time.process_time)  # of all threads; other work on the computer matters less


def usage_of(command, **settings):
    """Run a command to its end. Gives the resources that it used."""
    with tempfile.TemporaryFile() as errors:
        child = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors, **settings)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in (0, 3):
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read().decode()}")
    return usage


def process(command, **settings):
    """Run a command to its end. Gives its wall-clock seconds and peak memory in MB (on Linux)."""
    started = time.perf_counter()
    usage = usage_of(command, **settings)
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def made_up_cases(series, periods, weekly=False, seed=1):
    """A long frame of `region`, `date` and `cases`: seasons, wandering levels and counts from rare to common."""
    import polars as pl

    rng = np.random.default_rng(seed)
    year = 52.1775 if weekly else 12
    angle = 2 * np.pi * (np.arange(periods) / year + rng.uniform(0, 0.3, (series, 1)))
    wander = np.zeros((series, periods))
    for period in range(1, periods):
        wander[:, period] = 0.93 * wander[:, period - 1] + rng.normal(0, 0.1, series)
    rate = np.exp(rng.uniform(1, 7, (series, 1)) + rng.uniform(0.1, 1.2, (series, 1)) * np.sin(angle) + wander)
    back = np.arange(1 - periods, 1)
    dates = np.datetime64("2024-12-28") + 7 * back if weekly else np.datetime64("2024-12") + back
    return pl.DataFrame(
        {
            "region": pl.Series([f"r{index:06}" for index in range(series)]).gather(np.arange(series).repeat(periods)),
            "date": np.tile(dates.astype("datetime64[D]"), series),
            "cases": rng.poisson(rate).ravel(),
        }
    )


def duration(value):
    return f"{value:,.3g} s" if value >= 0.9995 else f"{1000 * value:.3g} ms"


def print_table(header, rows):
    """Rows are printed as they come, so that a long run shows its progress."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
