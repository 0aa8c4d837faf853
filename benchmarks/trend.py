"""How often the 95% range of `trend` holds the true growth of simulated epidemics.

python benchmarks/trend.py [--series 2000] [--seed 0]
"""

import argparse
import time

import numpy as np
import polars as pl
from measuring import print_table

from epivane.core.calendar import Calendar
from epivane.core.frequency import FREQUENCIES
from epivane.core.panel import Panel, Series
from epivane.diagnostics.trend import Trends
from epivane.pipeline.training import Exclusions, TrainingSet

# The usual growth in a period, on logs, and the lengths of the series.
PACES = {
    "daily": (0.04, (21, 56, 150)),
    "weekly": (0.15, (8, 26, 104)),
    "monthly": (0.12, (12, 36, 96)),
    "quarterly": (0.08, (12, 24, 48)),
    "yearly": (0.08, (8, 15, 30)),
}
SHAPES = ("constant", "drifting", "wave", "season", "sudden turn")
SIZES = (10, 100, 1000, 20000)  # cases in the last period
NOISES = (0.0, 0.1, 0.2, 0.35)  # the coefficient of variation, beyond Poisson


def draw_growth(shape, pace, length, week, rng):
    """The true growth in each period, on logs."""
    back = np.arange(length)[::-1] / week
    if shape == "constant":
        return np.full(length, rng.normal(0, pace))
    if shape == "drifting":
        return rng.normal(0, pace) + np.cumsum(rng.normal(0, pace / 5 / week**0.5, length))[::-1]
    if shape == "wave":  # as in an SIR epidemic, seen before or after its peak
        return 1.5 * pace * np.tanh((back - rng.uniform(-6, 10)) / rng.uniform(3, 6))
    if shape == "season":
        return 1.5 * pace * np.sin(2 * np.pi * (back / rng.uniform(12, 52) + rng.random()))
    return np.where(back < rng.uniform(2, 10), *rng.normal(0, pace, 2))


def simulate(frequency, count, rng):
    calendar, (pace, lengths), week = Calendar(frequency), PACES[frequency.name], frequency.weekdays
    series, kinds = [], []
    for index in range(count):
        shape, size, noise, length = (one[rng.integers(len(one))] for one in (SHAPES, SIZES, NOISES, lengths))
        growth = draw_growth(shape, pace, length, week, rng)
        days = np.diff(calendar.first_days(np.arange(-length, 1))).astype(float)
        weekdays = np.exp(rng.normal(0, rng.choice([0, 0.15, 0.5]), week))
        means = size * np.exp(np.minimum(growth.cumsum() - growth.sum(), 12)) * days / days.mean()
        means *= np.resize(weekdays / weekdays.mean(), length)
        values = rng.poisson(means * (rng.gamma(noise**-2, noise**2, length) if noise else 1)).astype(float)
        series.append(Series((f"{index:06}",), -length, values, calendar))
        kinds.append((frequency.name, shape, size, noise, np.expm1(growth[-1])))
    columns = ["frequency", "shape", "cases", "noise", "truth"]
    return Panel(("epidemic",), tuple(series), calendar), pl.DataFrame(kinds, columns, orient="row")


def measure(count, seed):
    rng, tables, seconds = np.random.default_rng(seed), [], 0.0
    for frequency in FREQUENCIES.values():
        panel, kinds = simulate(frequency, count, rng)
        training = TrainingSet.of(panel, Exclusions())
        started = time.process_time()
        found = Trends.of(training)
        seconds += time.process_time() - started
        tables.append(kinds.with_columns(low=found.low, high=found.high, status=pl.Series(found.status)))
    return pl.concat(tables), seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--series", type=int, default=2000, help="of each frequency")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    table, seconds = measure(arguments.series, arguments.seed)
    truth, status = pl.col("truth"), pl.col("status")
    figures = {
        "held": truth.is_between("low", "high"),
        "called": status.is_in(["growing", "falling"]),
        "wrong": (status == "growing") & (truth < 0) | (status == "falling") & (truth > 0),
    }
    table = table.with_columns(all=pl.lit(""), **figures)
    rows = [
        [f"{kind} {name}", *(f"{share:.1%}" for share in shares)]
        for kind in ("all", "frequency", "shape", "cases", "noise")
        for name, *shares in table.group_by(kind).agg(pl.mean(*figures)).sort(kind).rows()
    ]
    print_table(["Epidemics", "Range held the truth", "Called growing or falling", "Called wrongly"], rows)
    print(f"{1000 * seconds / table.height:.2f} ms a series")


if __name__ == "__main__":
    main()
