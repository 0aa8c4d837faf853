"""Data as R hands it over: through reticulate, which makes pandas frames, and through write.csv."""

import sys
from datetime import date
from types import ModuleType

import numpy as np
import pandas as pd
import polars as pl
import pytest

import epivane

NA_INTEGER = -(2**31)
MONTHS = [date(2018, month, 1) for month in (1, 2, 3)]


def test_a_missing_integer_is_missing_as_a_count_a_key_and_a_covariate(read):
    columns = {"code": [7] * 3 + [NA_INTEGER] * 3, "cases": [5, NA_INTEGER, 6, 1, 2, 3], "rain": [NA_INTEGER, 2, 3] * 2}
    result = read(pd.DataFrame(columns, dtype=np.int32).assign(month=MONTHS * 2), by="code", covariate="rain")
    assert result.cases.frame["code"].to_list() == [""] * 3 + ["7"] * 3
    assert result.values == [1, 2, 3, 5, None, 6]
    assert result.cases.frame["rain"].to_list() == [None, 2, 3] * 2
    assert "Negative" not in result.warned


def test_local_midnights_keep_their_day_though_reticulate_drops_the_zone(read, monkeypatch):
    moments = pd.to_datetime(MONTHS).tz_localize("Europe/Berlin").tz_convert(None)
    frame = pd.DataFrame({"date": moments, "cases": [5, 7, 6]})
    assert read(frame).dates[0] == "2017-12-01"  # in Python, a time without a zone is local
    monkeypatch.setitem(sys.modules, "rpytools", ModuleType("rpytools"))
    assert read(frame).dates == list(map(str, MONTHS))


def test_a_logical_covariate_is_one_or_zero(read, refusal):
    text = '"","month","school","cases"\n"1",2018-01-01,TRUE,1e+05\n"2",2018-02-01,NA,7\n"3",2018-03-01,FALSE,6\n'
    columns = {"month": MONTHS, "school": [True, None, False], "cases": [1e5, 7, 6]}
    for source in (text, pd.DataFrame(columns), pl.DataFrame(columns)):
        result = read(source, covariate="school", value="cases")
        assert (result.values, result.cases.frame["school"].to_list()) == ([100_000, 7, 6], [1, None, 0])
    assert "TRUE" in refusal(text, value="school")


@pytest.mark.filterwarnings("ignore::epivane.EpivaneWarning")
def test_doubles_are_whole_numbers_and_keys_stay_text():
    months = pd.date_range("2018-01", periods=36, freq="MS").date
    cases = pd.DataFrame({"code": np.repeat(["01001", "Zürich"], 36), "date": [*months] * 2, "cases": 30.0})
    table = epivane.forecast(cases, "naive", by="code", horizon=2.0, seed=1.0, until=date(2019, 12, 31))
    assert table["code"].tolist() == ["01001"] * 2 + ["Zürich"] * 2
    assert table["date"].dt.date.tolist() == [date(2020, 1, 1), date(2020, 2, 1)] * 2
