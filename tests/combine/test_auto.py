import subprocess
import sys
from importlib.resources import files

import numpy as np
import pytest
from made import months, seasonal, weeks

import epivane


@pytest.mark.parametrize("frame", [months, weeks])
@pytest.mark.parametrize("values", [[12], [12, 9], [12, 9, 17]])
def test_a_very_short_series_gets_a_real_interval_and_names_its_fallback(frame, values):
    padded = frame([np.nan] * 3 + values)
    table = epivane.forecast(padded, horizon=6)
    assert set(table["model"]) == {"pretrained"}
    assert table["q0.5"].is_between(4, 30).all()
    assert (table["q0.99"] - table["q0.01"] > 12).all()


def test_fit_names_the_member():
    fitted = epivane.fit(months(seasonal(48)))
    assert fitted.summary["model"].to_list() == ["auto"]
    assert fitted.tables["members"].rows() == [("pretrained", 1.0)]


def test_it_needs_no_compiler_and_no_torch(tmp_path):
    weeks(seasonal(160, 52)).write_csv(path := tmp_path / "cases.csv")
    script = "import sys, epivane; epivane.forecast(sys.argv[1]); print({'numba', 'torch', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True).strip() == "set()"


def test_the_weights_stay_under_twenty_megabytes():
    folder = files("epivane.forecasters.pretrained")
    assert sum(len(one.read_bytes()) for one in folder.iterdir() if one.name.endswith(".npz")) < 20_000_000
