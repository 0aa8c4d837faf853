from dataclasses import replace
from datetime import date

import made
import numpy as np
import polars as pl
import pytest

import epivane
from epivane.forecasters.covariates import take_covariate

pytestmark = pytest.mark.filterwarnings("ignore:Where the covariate")

RNG = np.random.default_rng(0)
RAIN, HEAT = RNG.normal(size=(2, 150))
SEASON = 10 + 5 * np.sin(2 * np.pi * np.arange(150) / 12)
# Cases follow the rain of two months before, and this month's heat.
TRUTH = 200 * np.exp(0.4 * np.roll(RAIN, 2) + 0.2 * HEAT + 0.02 * RNG.normal(size=150))
CASES = made.months(TRUTH.round()).with_columns(pl.Series("Rain (mm)", RAIN), heat=HEAT)
BOTH = {"value": "cases", "covariate": ["Rain (mm)", "heat"]}


def ahead(column, periods=12):
    series = replace(made.series(np.ones(len(column))), covariates={"x": column})
    return take_covariate(series, "x", len(column) + periods)[len(column) :]


def test_an_unknown_future_is_normal_for_the_season():
    assert ahead(SEASON[:138] + 0.5 * RAIN[:138]) == pytest.approx(SEASON[138:], abs=0.7)


def test_a_lasting_departure_fades_and_a_switch_stays():
    slow = np.convolve(RAIN, 0.8 ** np.arange(30))[:138]
    slow[-1] = 8
    first, *_, last = ahead(slow)
    assert first > 5 > 3 > abs(last)
    assert ahead(np.arange(60) > 50.0).tolist() == [1] * 12


@pytest.mark.parametrize("model", ["sarima", "narx(level=0,season=false)"])
def test_named_lags_need_no_future_until_they_run_out(model):
    unknown = pl.when(pl.int_range(pl.len()) < 146).then(pl.col("cases", "Rain (mm)"))
    fitted = epivane.fit(CASES.with_columns(unknown), f"{model}(covariate_lags=[rain_mm:2])", horizon=4, **BOTH)
    table = fitted.forecast()
    assert table["q0.5"][:2].to_numpy() == pytest.approx(TRUTH[146:148], rel=0.12)
    assert table["q0.5"][2:].to_numpy() == pytest.approx(200 * np.exp(0.2 * HEAT[148:]), rel=0.35)
    # The rain of the later months is unknown, and the range says so.
    widths = np.log(table["q0.975"] / table["q0.025"]).to_numpy()
    assert widths[:2].max() < 0.6
    assert widths[2:] == pytest.approx(2 * 1.96 * 0.4, rel=0.3)
    assert "covariate_lags=[rain_mm:2]" in table["model"][0]


def test_each_lag_has_a_coefficient():
    table = epivane.fit(CASES, "sarima(0,0,0)(covariate_lags=[1..2,heat:0],transform=log)", **BOTH).coefficients
    found = dict(table.select("term", "estimate").rows())
    del found["intercept"]
    assert found == pytest.approx({"Rain (mm) (lag 1)": 0, "Rain (mm) (lag 2)": 0.4, "heat": 0.2}, abs=0.01)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("sarima(covariate_lags=[snow:1])", "'snow', which is no"),
        ("sarima(covariate_lags=-1)", "lags from 0"),
        ("narx(covariate_lags=2,input_lags=3)", "only one"),
    ],
)
def test_wrong_lags_are_refused(spec, cause):
    with pytest.raises(epivane.EpivaneError, match=cause):
        epivane.forecast(CASES, spec, **BOTH)


@pytest.mark.parametrize("versions", [False, True])
def test_a_backtest_hides_later_covariates_unless_they_were_known(versions):
    def medians(cases, **options):
        if versions:
            cases, options["as_of"] = cases.with_columns(issue=pl.col("date").dt.offset_by("1mo")), "issue"
        made = epivane.backtest(cases, "sarima(0,0,0)", horizon=3, origins=1, incomplete=0, **BOTH, **options)
        return made.scores.filter(pl.col("model") != "seasonal-naive")["q0.5"].to_list()

    hotter = CASES.with_columns(pl.col("heat") + (pl.col("date") == date(2027, 6, 1)))
    assert medians(CASES) == medians(hotter)
    assert medians(CASES, known_covariates=True)[-1] < 0.9 * medians(hotter, known_covariates=True)[-1]
