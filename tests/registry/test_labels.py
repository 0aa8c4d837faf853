"""The `model` column is a spec that gives the same forecast."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made import by_weekday, days, months, quarters, seasonal, weeks, years

import epivane
from epivane.core.quantiles import COLUMNS
from epivane.core.spelling import spell
from epivane.registry.build import build
from epivane.registry.table import MODELS

COMPOSED = {"residual": "residual(ets,bpnn)", "stack": "stack(auto,nar)", "ensemble": "ensemble(sarima,nar)"}
CASES = {
    "daily": days(by_weekday(120)),
    "weekly": weeks(seasonal(130, 52)),
    "monthly": months(seasonal(72) * np.linspace(1, 3, 72)),
    "quarterly": quarters(seasonal(48, 4)),
    "yearly": years(seasonal(40, 30)),
}
TRANSFORMS = st.sampled_from(["", "", *(f"(transform={name})" for name in ("none", "log", "sqrt", "box-cox", 0.3))])


def one_of(*choices):
    return st.sampled_from(choices)


def joined(*parts):
    return st.tuples(*(st.just(part) if isinstance(part, str) else part for part in parts)).map("".join)


LINEAR = joined(
    one_of(
        *("naive", "seasonal-naive", "ets", "ets(trend=linear)", "sarima", "sarima(seasonal=(0,1,1))"),
        *("sarima(1,0,0)(0,1,1)(method=css,constant=true)", "sarima(fourier=2,criterion=bic)"),
    ),
    TRANSFORMS,
)
NETS = joined(
    one_of(
        *("nar(hidden=1..2)", "narx(hidden=2,time=month)", "bpnn(hidden=2,trainer=gdx,rate=[0.05,0.2],epochs=30)"),
        *("elman(hidden=[1,3],activation=logistic)", "lstm(hidden=1,epochs=5)", "rbfnn(spread=[0.7,2.123456789])"),
    ),
    one_of("(lags=2..3,restarts=2)", "(lags=4,restarts=3,keep=best,paths=100,season=false)"),
    one_of("", "(division=random)", "(division=time,validation=4,scaling=unit)", "(division=none)"),
)
HYBRIDS = joined(
    one_of("residual(", "stack("),
    LINEAR,
    ",",
    NETS,
    one_of(")", ",share=0.25)", ",transform=sqrt)", ",transform=none)"),
)
SINGLE = st.one_of(LINEAR, joined(NETS, TRANSFORMS), HYBRIDS, one_of("count", "auto", "pretrained(related=false)"))
SPECS = SINGLE | joined("ensemble(", LINEAR, ",", SINGLE, one_of(")", ",weights=[3,0.5])", ",calibrate=true)"))


def assert_reproduced(cases, spec, transform=None, **options):
    made = epivane.forecast(cases, spec, horizon=4, jobs=1, seed=3, transform=transform, **options)
    again = epivane.forecast(cases, made["model"][0], horizon=4, jobs=1, seed=3, **options)
    np.testing.assert_allclose(again["mean", *COLUMNS], made["mean", *COLUMNS], rtol=1e-3, err_msg=made["model"][0])
    assert again["model"][0] == made["model"][0]


@pytest.mark.parametrize("name", MODELS)
def test_each_models_label_gives_its_forecast(name):
    spec = COMPOSED.get(name, name)
    for frequency in build(spec).capabilities.frequencies:
        assert_reproduced(CASES[frequency], spec)


@pytest.mark.parametrize("spec", ["sarima", "narx", "sarima-nar", "ensemble(sarima"])
def test_a_label_holds_the_lags_of_covariates(spec):
    cases = months(seasonal(72)).with_columns(rain=seasonal(72, 5))
    spec = f"{spec}(covariate_lags=[rain:1..2]){')' * spec.count('(')}"
    assert_reproduced(cases, spec, value="cases", covariate="rain", on_note=print)


@settings(max_examples=60)
@given(SPECS, st.integers(0, 9))
def test_any_label_gives_the_same_forecast(spec, seed):
    assert build(spell(build(spec))) == build(spec)
    assert_reproduced(months(seasonal(66, seed=seed)), spec)


@pytest.mark.parametrize("spec", ["naive", "sarima", "nar(division=random,lags=3,hidden=2)", "residual(ets,nar)"])
def test_the_label_holds_the_option_transform(spec):
    assert_reproduced(months(seasonal(60)), spec, transform="sqrt")


def test_a_label_names_what_was_chosen_or_stated_and_nothing_else():
    def label(spec):
        return epivane.fit(months(seasonal(72)), spec).summary["model"][0]

    assert label("sarima(0,1,1)(0,1,1)(transform=log)") == "sarima(0,1,1)(0,1,1)(transform=log)"
    assert label("nar(division=time,hidden=[4],lags=2,goal=0)") == "nar(lags=2,hidden=4,division=time)"
    assert label("sarima-nar(lags=2,hidden=1,share=1)") == "residual(sarima,nar(lags=2,hidden=1),share=1)"
