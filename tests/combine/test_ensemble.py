import numpy as np
import polars as pl
import pytest
from made import months, panel, seasonal, series

import epivane
from epivane.core.quantiles import COLUMNS
from epivane.core.run import Run
from epivane.registry.build import build
from epivane.registry.choose import choose_model

CASES = months(seasonal(60))


def quantiles(spec, cases=CASES):
    return epivane.forecast(cases, spec, horizon=4).select(COLUMNS).to_numpy()


def test_quantiles_are_the_weighted_mean_of_square_roots():
    expected = (0.75 * np.sqrt(quantiles("naive")) + 0.25 * np.sqrt(quantiles("seasonal-naive"))) ** 2
    np.testing.assert_allclose(quantiles("ensemble(naive,seasonal-naive,weights=[3,1])"), expected)


def test_a_member_that_fails_drops_out_with_a_note():
    history, run = panel(series(seasonal(60)), series(seasonal(6), key="short")), Run()
    made, alone = (
        build(spec).fit(history, 4, run).forecast(4, run) for spec in ("ensemble(naive,seasonal-naive)", "naive")
    )
    assert made.labels == ["ensemble(naive,seasonal-naive)", "ensemble(naive)"]
    np.testing.assert_allclose(made.quantiles[1], alone.finished().quantiles[1])
    assert "failed on 1 series" in made.notes[0]
    wrapped = choose_model("Outer=ensemble(ensemble(naive,seasonal-naive),calibrate=true)")
    assert wrapped.fit(history, 4, run).forecast(4, run).notes == made.notes


def test_a_member_that_takes_no_covariates_is_shown_none():
    cases = CASES.with_columns(heat=np.arange(60.0) % 7, cases=pl.when(pl.int_range(60) < 56).then("cases"))
    mixed = epivane.forecast(
        cases, "ensemble(nar,sarima,weights=[1,1e-12])", value="cases", covariate="heat", horizon=4
    )
    np.testing.assert_allclose(mixed.select(COLUMNS).to_numpy(), quantiles("nar", CASES.head(56)))


def test_a_series_that_every_member_fails_on_is_refused():
    with pytest.raises(epivane.EpivaneError, match="too few"):
        quantiles("ensemble(naive,seasonal-naive)", CASES.tail(2).with_columns(cases=np.array([np.nan, 3.0])))


@pytest.mark.parametrize("weights", ["[1]", "[1,0]", "[2,-1]"])
def test_weights_must_be_positive_and_one_a_member(weights):
    with pytest.raises(epivane.EpivaneError, match="2 positive numbers"):
        quantiles(f"ensemble(naive,seasonal-naive,weights={weights})")


def test_fit_shows_the_members_and_their_shares():
    members = epivane.fit(CASES, "ensemble(naive,seasonal-naive,weights=[3,1])").tables["members"]
    assert members.rows() == [("naive", 0.75), ("seasonal-naive", 0.25)]


def test_weights_that_would_overflow_are_refused():
    with pytest.raises(epivane.EpivaneError, match="each weight must be between"):
        quantiles("ensemble(naive,seasonal-naive,weights=[1e308,1e308])")
