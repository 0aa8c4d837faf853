"""The Python face of every command: signatures, docstrings, and the options' types."""

import datetime
import doctest
import inspect
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from made import months, regions, seasonal
from polars.testing import assert_frame_equal

import epivane
from epivane.core.errors import SWITCHES
from epivane.options import COMMANDS

CASES = regions({"a": months(seasonal(60)), "b": months(seasonal(60, seed=1))})
WITH_EXAMPLES = [name for name in epivane.__all__ if name != "LEVELS" and ">>>" in getattr(epivane, name).__doc__]


def forecast(**options):
    return epivane.forecast(CASES, "naive", **{"by": "region"} | options)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_every_keyword_with_its_type_and_meaning(name):
    function = getattr(epivane, name)
    parameters = inspect.signature(function).parameters
    assert list(parameters) == list(COMMANDS[name].parameters)
    assert all(one.kind != one.VAR_KEYWORD and one.annotation is not one.empty for one in parameters.values())
    assert {*parameters, "Parameters", "Returns", "Examples"} <= {
        line.partition(" :")[0] for line in function.__doc__.splitlines()
    }
    assert " --" not in function.__doc__.replace("\n--", "")


@pytest.mark.filterwarnings("ignore::epivane.EpivaneWarning")
@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_a_docstrings_example_gives_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(getattr(epivane, name))
    example = doctest.DocTestParser().get_doctest(text, {"epivane": epivane}, name, None, 0)
    assert not doctest.DocTestRunner().run(example).failed


def test_mypy_catches_a_misspelt_keyword_a_wrong_type_and_a_wrong_name(tmp_path):
    lines = [
        "import epivane",
        "import polars as pl",
        'epivane.forecast(pl.DataFrame(), "sarima", by=["a", "b"], horizon=3, output="x.csv")',
        'mixed = {"A": "auto", "B": epivane.ensemble("ets")}; epivane.backtest("x.csv", mixed).plot(path="x.png")',
        'epivane.forecast("x.csv", horizn=3)',
        'epivane.report("x.csv", horizon="3")',
        'epivane.describe("x.csv", country="DE")',
        'epivane.result_of(epivane.alert, "x.csv", lats=3)',
        'epivane.forcast("x.csv")',
    ]
    (tmp_path / "script.py").write_text("\n".join(lines))
    done = subprocess.run([sys.executable, "-m", "mypy", "--strict", "script.py"], cwd=tmp_path, capture_output=True)
    found = [line for line in done.stdout.decode().splitlines() if ": error:" in line]
    assert [int(line.split(":")[1]) for line in found] == [5, 6, 7, 8, 9]


@pytest.mark.parametrize(
    ("given", "plain"),
    [
        ({"horizon": 2.0, "seed": np.float64(1)}, {"horizon": 2, "seed": 1}),
        ({"horizon": np.int32(2), "country": None}, {"horizon": 2}),
        ({"population": np.int64(5)}, {"population": "5"}),
        ({"population": np.float32(2.5)}, {"population": "2.5"}),
        ({"by": np.array(["region"])}, {}),
        ({"missing": -99.5}, {"missing": "-99.5"}),
        ({"by": pd.Index(["region"])}, {}),
        ({"until": 2018, "ignore": [2016.0]}, {"until": "2018", "ignore": "2016"}),
        ({"until": np.datetime64("2018-06-30")}, {"until": "2018-06"}),
        ({"until": datetime.date(2018, 6, 30)}, {"until": "2018-06"}),
    ],
)
def test_values_of_numpy_pandas_and_r_mean_what_the_plain_ones_do(given, plain):
    assert_frame_equal(forecast(**given), forecast(**plain))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizon": 2.5}, "horizon= must be a whole number, not 2.5."),
        ({"horizon": "2"}, "horizon= must be a whole number, not '2'."),
        ({"horizon": True}, "horizon= must be a whole number, not True."),
        ({"horizon": float("nan")}, "horizon= must be a whole number, not nan."),
        ({"horizon": 0}, "horizon (months) must be between 1 and 120, not 0."),
        ({"population": 10**400}, "population= must be text or a number, not this int."),
        ({"country": 49}, "country='49' is not an ISO country code"),
        ({"country": ["DE"]}, "country= must be text, not ['DE']."),
        ({"by": [None]}, "by= must be text, or a list, not [None]."),
        ({"blanks": "zeros"}, "blanks= cannot be 'zeros'. Did you mean 'zero'?"),
        ({"where": {1: 2}}, "where"),
        ({"where": [{"region": "a"}]}, "where= must be text or a dict, or a list, not [{'region': 'a'}]."),
        ({"where": {"region": "z"}}, "where: no row has 'z' under 'region'."),
        ({"output": "a\0.csv"}, "output= must be text or a path"),
        ({"progress": lambda what, total: None}, "progress= must return a context manager"),
        ({"progress": 3}, "progress= must be a function, not 3."),
        ({"output": 3}, "output= must be text or a path, not 3."),
        ({"horizn": 3}, "forecast has no option 'horizn'. Did you mean 'horizon'?"),
        ({"origins": 3}, "forecast has no option 'origins'. It is for backtest, report. Leave it out."),
        ({"covariate": "cases"}, "Choose model='auto', model='sarima' or model='narx'."),
    ],
)
def test_a_wrong_option_is_refused_in_pythons_words(options, message):
    with pytest.raises(epivane.EpivaneError) as caught:
        forecast(**options)
    assert message in str(caught.value)


@pytest.mark.parametrize("data", [None, 3, [1, 2, 3], np.arange(30), {"cases": [1]}, io.StringIO("a.csv")])
def test_what_is_no_table_is_refused(data):
    with pytest.raises(epivane.EpivaneError, match="a pandas or polars frame"):
        epivane.forecast(data)


def test_an_error_carries_the_options_that_it_proposes():
    error = epivane.EpivaneError('Say which with `--blanks zero` or `--as-of "my day"`, or raise `--test`.')
    assert error.options == [("blanks", "zero"), ("as_of", "my day"), ("test", None)]
    assert str(error) == "Say which with blanks='zero' or as_of=\"my day\", or raise test=."
    assert error.command_line == 'Say which with --blanks zero or --as-of "my day", or raise --test.'


def test_python_writes_the_files_that_the_command_line_does(command, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    CASES.write_csv("in.csv")
    command("forecast in.csv --by region --model naive -o there.csv")
    table = epivane.forecast("~/in.csv", "naive", by="region", output="~/here.csv")
    assert (tmp_path / "here.csv").read_bytes() == (tmp_path / "there.csv").read_bytes()
    assert pl.read_csv("here.csv")["mean"].equals(table["mean"])
    with pytest.raises(epivane.EpivaneError, match="is the input file"):
        epivane.backtest("~/in.csv", "naive", by="region", test=2).write(tmp_path / "in.csv")


def test_a_switch_is_proposed_as_true():
    declared = {one.flag[2:] for command in COMMANDS.values() for one in command.parameters.values() if one.takes(bool)}
    assert declared == set(SWITCHES)
    with pytest.raises(epivane.EpivaneError, match="Add nowcast=True, or leave it out"):
        epivane.backtest(CASES, window=2)


@pytest.mark.parametrize("models", [np.array(["naive", "auto"]), {1: "naive", 2: "auto"}.values()])
def test_any_collection_lists_models(models):
    assert epivane.backtest(CASES, models, by="region", test=2).overall["model"].to_list()[:2] == ["naive", "auto"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.write(3), "path= must be text or a path, not 3."),
        (lambda fit: fit.write(io.StringIO()), "path= must be text or a path"),
        (lambda fit: fit.write(None), "end its name with .csv"),
        (lambda fit: fit.plot(path=3), "path= must be text or a path, not 3."),
        (lambda fit: fit.plot(series=3), "There is no series '3' to draw."),
        (lambda fit: fit.plot(True), "figure= must be text, or a list, not True."),
        (lambda fit: fit.forecast(0), "must be between 1 and 120, not 0."),
        (lambda fit: epivane.forecast(CASES, "naive", 3), "forecast: too many positional arguments."),
        (lambda fit: epivane.forecast(), "forecast: missing a required argument: 'data'."),
        (lambda fit: epivane.result_of("forecast", CASES), "result_of takes a function that makes tables"),
        (lambda fit: epivane.ensemble(["naive", "auto"]), "as an argument of its own"),
        (lambda fit: epivane.ensemble("naive", calibrate="no"), "calibrate must be True or False, not 'no'."),
        (lambda fit: epivane.ensemble("naive", weights="2"), "weights must be numbers, not '2'."),
        (lambda fit: epivane.residual("naive", "nar", share=True), "share must be a number from 0 to 1, not True."),
        (lambda fit: epivane.regressor("naive", transform=3), "lambda must be between -1 and 2, not 3."),
        (lambda fit: epivane.Capabilities(transform="log"), "must each be True or False."),
        (lambda fit: epivane.Capabilities(frequencies=3), "frequencies must list some of"),
    ],
)
def test_every_public_call_refuses_a_wrong_argument(call, message):
    with pytest.raises(epivane.EpivaneError) as caught:
        call(epivane.fit(CASES, "naive", by="region"))
    assert message in str(caught.value)


def test_a_table_is_not_written_into_a_folder_that_is_read(tmp_path):
    CASES.write_csv(tmp_path / "in.csv")
    with pytest.raises(epivane.EpivaneError, match="would be read as data next time"):
        epivane.forecast(tmp_path, "naive", by="region", output=tmp_path / "out.csv")
    epivane.forecast(tmp_path / "in.csv", "naive", by="region", output=tmp_path / "out.csv")


def test_a_model_may_have_the_name_of_a_column(capsys):
    epivane.backtest(CASES, {"horizon": "naive", "model": "auto"}, by="region", test=2).show()
    assert "horizon_  horizon  model" in capsys.readouterr().out
