import subprocess
import sys

import pytest
from made import SeasonalMean, months, seasonal
from sklearn.linear_model import Ridge
from statsforecast.models import Naive

import epivane
from epivane import EpivaneError
from epivane.registry.choose import choose_models


@pytest.mark.parametrize(
    ("given", "names"),
    [
        (" SARIMA (0, 1, 1)(transform = log)", ["sarima(0,1,1)(transform=log)"]),
        (["Airline (log) = sarima(0,1,1)(transform=log)", "ets", "ETS"], ["Airline (log)", "ets"]),
        ({"a": "ets", "b": "ets", "c": Ridge()}, ["a", "b", "c"]),
        ((Ridge(), Ridge(2), SeasonalMean(), Naive(alias="Last")), ["Ridge", "Ridge-2", "SeasonalMean", "Last"]),
        (
            [epivane.ensemble("ets", "naive", weights=[1, n]) for n in (1, 2)],
            ["ensemble(ets,naive)", "ensemble(ets,naive)-2"],
        ),
        (epivane.stack("ets", Ridge()), ["stack(ets,Ridge)"]),
    ],
)
def test_every_model_gets_a_name_of_its_own(given, names):
    assert list(choose_models(given, None)) == names


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (Ridge, r"class Ridge. Give an instance, as in Ridge\(\)"),
        (3, "not int"),
        ([["ets"]], "not list"),
        (None, "not NoneType"),
        ({}, "at least one"),
        ({1: "ets"}, "name must be some text"),
        (["a=ets", "a=naive"], "Two models are named 'a'"),
        ("seasonal-naive=ets", "name of the baseline"),
        ("a=sklearn.linear_model:Ridge", "There is no model"),
    ],
)
def test_a_wrong_choice_is_refused(given, message):
    with pytest.raises(EpivaneError, match=message):
        choose_models(given, None)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: epivane.regressor("ets"), "which ets is not"),
        (lambda: epivane.regressor(Ridge(), lags=0), "lags must be whole"),
        (lambda: epivane.regressor(Ridge(), lags=[1.5]), "lags must be whole"),
        (lambda: epivane.regressor(Ridge(), lags="many"), "lags must be numbers"),
        (lambda: epivane.ensemble(), "needs members"),
        (lambda: epivane.ensemble("ets", weights=[float("nan")]), "weights must be numbers"),
        (lambda: epivane.stack("ets", "naive"), "as its learner, not naive"),
        (lambda: epivane.stack("ets", "nar", share="half"), "share must be a number"),
    ],
)
def test_a_wrong_composition_is_refused(make, message):
    with pytest.raises(EpivaneError, match=message):
        make()


def test_a_composition_of_specs_is_the_model_that_the_spec_names():
    for made, spec in (
        (epivane.residual("ets", "nar", share=1), "residual(ets,nar,share=1)"),
        (epivane.stack("ets", "nar"), "stack(ets,nar)"),
    ):
        assert choose_models(made, "sqrt").popitem()[1] == choose_models(spec, "sqrt").popitem()[1]


def test_the_transform_reaches_objects_that_have_not_named_one():
    given = [Ridge(), Naive(), epivane.regressor(Ridge(), transform="log"), SeasonalMean()]
    assert [model.transform for model in choose_models(given, "sqrt").values()] == ["sqrt", "sqrt", "log", "none"]


def test_a_given_name_is_shown_in_forecasts_and_fits():
    fitted = epivane.fit(months(seasonal(48)), "Plain=naive")
    assert fitted.summary.select("model", "fitted_model").row(0) == ("Plain", "naive")
    assert set(fitted.forecast()["model"]) == {"Plain"}


def test_a_users_model_passes_strict_type_checks(tmp_path):
    (script := tmp_path / "mine.py").write_text(
        "import epivane\n"
        "class Mine(epivane.Forecaster):\n"
        "    capabilities = epivane.Capabilities(covariates=True)\n"
        "    def forecast(self, history: epivane.History, horizon: int) -> list[float]:\n"
        "        return [float(history.values[-history.season])] * horizon\n"
        "epivane.ensemble('auto', epivane.residual('ets', Mine()), weights=[1, 2])\n"
        "epivane.ensemble(Mine(), wieghts=[1])\n"
    )
    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", script], capture_output=True, text=True
    )
    errors = [line for line in done.stdout.splitlines() if ": error:" in line]
    assert len(errors) == 1
    assert "wieghts" in errors[0]
