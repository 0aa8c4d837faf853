import json
import subprocess
import sys

import pandas as pd
import polars as pl
import pytest
from made import months, regions, seasonal

import epivane


def test_a_frame_comes_back_as_its_own_kind():
    frame = pd.DataFrame({"a": [1, 0], "b": [3, 4]}, index=pd.date_range("2018-01-01", periods=2, freq="MS"))
    tidy = epivane.read(frame)
    assert isinstance(tidy, pd.DataFrame)
    assert list(tidy.columns) == ["series", "date", "value"]
    assert epivane.read(tidy).equals(tidy)


def test_gaps_come_as_warnings():
    with pytest.warns(epivane.EpivaneWarning, match="2015-02"):
        epivane.read(months([5, float("nan"), 7]))


def test_the_examples_are_whole():
    rota, campy = epivane.read("example:rotaBB", by="age"), epivane.read("example:campyDE", covariate="humidity")
    assert (rota.shape, rota["value"].sum()) == ((720, 3), 41627)
    assert (campy.shape, campy["value"].sum(), str(campy["date"][0])) == ((522, 3), 604962, "2001-12-31")


def test_a_population_gives_rates():
    assert epivane.read(months([5]), population=200_000).row(0)[1:] == (5, 200_000, 2.5)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_what_read_writes_is_read_again_without_options(command, suffix):
    sparse = [1, float("nan"), float("nan"), 2, float("nan"), 1]
    regions({key: months(sparse) for key in ["01", "=1+1", "", "NA"]}).write_csv("in.csv")
    status, said, _ = command(f"read in.csv --by region --blanks missing -o tidy.{suffix}")
    assert status == 0
    assert "4 monthly series of 'cases', named by 'region'.\n6 months from 2015-01 to 2015-06." in said
    assert command(f"read tidy.{suffix}")[:2] == command("read in.csv --by region --blanks missing")[:2]


def test_json_has_an_object_a_series(command):
    regions({"a": months([5, float("nan"), 7]), "bad": months([float("nan")])}).write_csv("in.csv")
    records = [json.loads(line) for line in command("read in.csv --by region --json")[1].splitlines()]
    assert [(one["region"], one["last"], one["periods"], one["gaps"]) for one in records] == [
        ("a", "2015-03-01", 2, 1),
        ("bad", None, 0, 0),
    ]


def test_a_plain_file_loads_no_library_that_it_does_not_need(tmp_path):
    regions({"north": months(seasonal(24))}).with_columns(pl.col("date")).write_csv(tmp_path / "in.csv")
    code = "import sys, epivane; epivane.read(sys.argv[1]); print({'fastexcel', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path / "in.csv"], text=True).strip() == "set()"


def test_incomplete_periods_are_left_out():
    assert epivane.read(months(seasonal(30)), incomplete=2).equals(epivane.read(months(seasonal(28))))


def test_a_chinese_month_may_end_in_fen():
    frame = pl.DataFrame({"日期": ["2018年11月份", "2018年12月份"], "发病数": [4, 5]})
    assert epivane.read(frame)["date"].cast(pl.String).to_list() == ["2018-11-01", "2018-12-01"]


@pytest.mark.parametrize(
    ("labels", "frequency", "dates"),
    [
        (["2018Q4", "2019Q1", "2019Q2"], "quarterly", ["2018-10-01", "2019-01-01", "2019-04-01"]),
        (["2018-12-31", "2019-03-31", "2019-06-30"], "quarterly", ["2018-10-01", "2019-01-01", "2019-04-01"]),
        (["2018-11-15", "2019-02-14", "2019-05-16"], "quarterly", ["2018-10-01", "2019-01-01", "2019-04-01"]),
        (["2017", "2018", "2019"], "yearly", ["2017-01-01", "2018-01-01", "2019-01-01"]),
        (["2017-12-31", "2018-12-31", "2019-12-31"], "yearly", ["2017-01-01", "2018-01-01", "2019-01-01"]),
    ],
)
def test_quarters_and_years_are_read_and_forecast(command, labels, frequency, dates):
    pl.DataFrame({"period": labels, "cases": [5, 9, 7]}).write_csv("in.csv")
    status, out, err = command("read in.csv")
    assert (status, [line.split(",")[0] for line in out.splitlines()[1:]]) == (0, dates)
    assert f"1 {frequency} series" in err
    assert command("read in.csv -o tidy.csv")[0] == 0 and command("read tidy.csv")[1] == out
    assert command("forecast in.csv -o out.csv")[0] == 0
    assert pl.read_csv("out.csv").height == {"quarterly": 8, "yearly": 5}[frequency]


def test_fiscal_years_are_not_taken_for_the_calendars(command):
    pl.DataFrame({"date": ["2017-04-01", "2018-04-01", "2019-04-01"], "cases": [5, 9, 7]}).write_csv("in.csv")
    assert command("read in.csv")[0] == 2
