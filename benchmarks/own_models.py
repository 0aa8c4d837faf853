"""Accuracy and coverage of models from outside epivane, on a sample of each suite's scored series.

    python benchmarks/own_models.py BENCH_FOLDER [--series N]

Needs the development dependencies. BENCH_FOLDER holds `score.py` and `suites/`.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from accuracy import SERIES, forecasts, scored
from lightgbm import LGBMRegressor
from measuring import print_table
from sklearn.linear_model import Ridge
from statsforecast.models import SimpleExponentialSmoothingOptimized, Theta

import epivane

SUITES = ["china", "china-recent", "vietnam", "japan"]


class LastYears(epivane.Forecaster):
    def forecast(self, history, horizon):
        return np.resize(history.values[-2 * history.season :].reshape(2, -1).mean(axis=0), horizon)


def models(season):
    trees = LGBMRegressor(verbose=-1)
    return {
        "`auto`": "auto",
        "`sarima`": "sarima",
        "`Ridge()`": Ridge(),
        "`LGBMRegressor()`": trees,
        '`residual("sarima", LGBMRegressor())`': epivane.residual("sarima", trees),
        '`stack("sarima", Ridge())`': epivane.stack("sarima", Ridge()),
        "`Theta`, with its own intervals": Theta(season_length=season),
        "`SimpleExponentialSmoothingOptimized`, which has none": SimpleExponentialSmoothingOptimized(),
        "A `Forecaster`: the mean of the last two years": LastYears(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path)
    parser.add_argument("--series", type=int, default=20)
    args = parser.parse_args()
    sys.path.insert(0, str(args.bench))
    from score import Suite

    cells = {}
    for name in SUITES:
        suite = Suite.load(args.bench / "suites" / name)
        sample = suite.tasks.select(SERIES).unique().sort(SERIES).sample(args.series, seed=0)
        suite = replace(suite, tasks=suite.tasks.join(sample, on=SERIES, how="semi"))
        for label, model in models(suite.season).items():
            made = suite.summary(forecasts(suite, model, scored(suite)))
            cells.setdefault(label, []).append(f"{made['seasonal-naive']:.2f} ({made['cover95']:.0%})")
    print_table(["Model", *SUITES], [[label, *row] for label, row in cells.items()])


if __name__ == "__main__":
    main()
