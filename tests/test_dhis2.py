"""The commands of dhis2/MLproject, on files as CHAP writes them."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from made import seasonal

FOLDER = Path(__file__).parents[1] / "dhis2"
LABELS = {
    "months": [f"{2015 + index // 12}-{index % 12 + 1:02}" for index in range(63)],
    "weeks": [f"{2020 + (index > 52)}-W{index % 53 + 1:02}" for index in range(63)],
}


@pytest.mark.filterwarnings("ignore::epivane.EpivaneWarning")
@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
def test_every_location_gets_samples_for_the_periods_asked(labels, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cases = {"01": seasonal(63), "late": np.append(10 * seasonal(57), [np.nan] * 6), "none": np.full(63, np.nan)}
    table = pl.concat(
        pl.DataFrame({"time_period": labels, "disease_cases": values, "location": key, "rainfall": 1.5}).fill_nan(None)
        for key, values in cases.items()
    )
    ahead = pl.col("time_period").is_in(labels[-3:])
    table.remove(ahead).with_row_index("").write_csv("past.csv")
    table.filter(ahead).drop("disease_cases").write_csv("future.csv")
    files = {"train_data": "past.csv", "historic_data": "past.csv", "future_data": "future.csv", "out_file": "out.csv"}
    for command in re.findall(r"command: python (.+)", (FOLDER / "MLproject").read_text()):
        monkeypatch.setattr(sys, "argv", command.format(model="model", **files).split())
        runpy.run_path(str(FOLDER / sys.argv[0]), run_name="__main__")
    made = pl.read_csv("out.csv")
    assert made["time_period", "location"].equals(table.filter(ahead)["time_period", "location"])
    samples = made.select("^sample_.*$").to_numpy().reshape(3, 3, 200)
    assert 30 < np.median(samples[0]) < 300 < np.median(samples[1]) < 3000
    assert samples[:2].std(axis=2).min() > 1
    assert not samples[2].any()
