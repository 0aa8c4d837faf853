"""Seasonal thresholds against those of R's `memmodel`.

python benchmarks/mem.py FOLDER  # with r_thresholds.csv and a CSV file for each series in it
"""

import argparse
from pathlib import Path

import polars as pl
from measuring import print_table

import epivane

NAMES = ("onset", "medium", "high", "very_high", "end")


def compare(folder, theirs):
    """R lets `medium` lie below `onset`; epivane raises it."""
    cut = theirs["seasons_cut"]
    span = {"season_weeks": "40..20"} if cut == "weeks 40-20" else {}
    span |= {"season_start": int(cut.split()[-1])} if "month" in cut else {}
    found = epivane.thresholds(folder / f"{theirs['series']}.csv", "naive", as_is=True, on_note=id, **span)
    ours = found.levels.row(0, named=True)
    theirs["medium"] = max(theirs["medium"], theirs["onset"])
    differences = (f"{ours[name] / theirs[name] - 1:+.3%}" for name in NAMES)
    return [theirs["series"], cut, f"{len(ours['seasons'])} of {theirs['seasons']}", *differences]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    rows = pl.read_csv(folder / "r_thresholds.csv").iter_rows(named=True)
    print_table(["Series", "Cut", "Seasons", *NAMES], (compare(folder, row) for row in rows))
