import numpy as np
import pytest
from made import months, seasonal
from statsmodels.stats.diagnostic import acorr_ljungbox, het_arch
from statsmodels.tsa.stattools import ccf

import epivane
from epivane.core.calendar import Calendar
from epivane.core.frequency import MONTHLY
from epivane.core.model import InSample
from epivane.core.panel import Series
from epivane.diagnostics.residuals import residual_tables


def tables(values, errors, covariates=None, **counts):
    series = Series((), 400, np.asarray(values, dtype=float), Calendar(MONTHLY), covariates or {})
    errors = np.asarray(errors, dtype=float)
    return residual_tables(series, InSample(series.values - errors, errors, **counts))


@pytest.fixture
def errors():
    return np.concatenate([np.full(13, np.nan), np.random.default_rng(0).normal(size=155)])


@pytest.fixture
def values():
    return np.random.default_rng(1).normal(100, 5, 168)


def test_ljung_box_has_both_rules_for_its_degrees_of_freedom(values, errors):
    found = tables(values, errors, arma_terms=2)
    box = found["ljung_box"]
    np.testing.assert_allclose([box["q"], box["p_value"]], acorr_ljungbox(errors[13:], 36).to_numpy().T)
    np.testing.assert_allclose(box["adjusted_p_value"], acorr_ljungbox(errors[13:], 36, model_df=2)["lb_pvalue"])
    assert (found["goodness"]["ljung_box_lag"], found["goodness"]["ljung_box_p"]) == (
        [18],
        [box["adjusted_p_value"][17]],
    )


@pytest.mark.filterwarnings("ignore::FutureWarning")  # statsmodels announces that its tuples will become objects
def test_arch_equals_statsmodels(values, errors):
    arch = tables(values, errors)["arch"]
    assert arch["lag"].tolist() == [1, *range(3, 37, 3)]
    expected = [het_arch(errors[13:], lag)[:2] for lag in arch["lag"]]
    np.testing.assert_allclose(np.transpose([arch["lm"], arch["p_value"]]), expected, rtol=1e-7)


def test_normalized_bic_and_r2_follow_their_definitions(values, errors):
    errors *= 609.323 / np.sqrt(np.nanmean(errors**2))
    goodness = tables(1000 * values, errors, parameters=1)["goodness"]
    assert goodness["residual_se"][0] == pytest.approx(609.323 * np.sqrt(155 / 154))
    assert goodness["rmse"][0] == pytest.approx(609.323)
    assert goodness["normalized_bic"][0] == pytest.approx(12.864, abs=0.001)
    assert goodness["r2"][0] == pytest.approx(1 - np.nanmean(errors**2) / np.var(1000 * values[13:]))


def test_cross_correlation_finds_the_lag_of_a_neglected_input(values):
    rain = np.random.default_rng(2).normal(size=180)
    errors = np.roll(rain[:168], 3)
    found = tables(values, errors, {"rain": rain})["cross_correlations"]
    correlation = found["correlation"][found["input"] == "rain"]
    np.testing.assert_allclose(correlation, ccf(errors, rain[:168], adjusted=False)[:37], atol=1e-12)
    assert correlation.argmax() == 3


def test_normal_errors_lie_on_the_diagonal(values, errors):
    qq = tables(values, 40 * errors)["qq"]
    assert np.median(np.abs(qq["sample"] - qq["theoretical"])) < 0.1


def test_a_perfect_fit_of_a_constant_has_no_tests_and_no_r2():
    found = tables([7] * 48, [0] * 48)
    assert set(found) == {"fitted", "goodness", "skipped"}
    assert np.isnan([found["goodness"][name][0] for name in ("r", "r2", "normalized_bic")]).all()


def test_a_model_without_one_step_predictions_gives_no_tests():
    assert set(tables([3, 4], [np.nan] * 2)) == {"fitted", "skipped"}


def test_fitted_values_are_floored_at_zero_as_forecasts_are():
    found = tables([0, 4], [3, 1])
    assert (found["fitted"]["fitted"].tolist(), found["goodness"]["mae"]) == ([0, 3], [0.5])


@pytest.mark.parametrize("model", ["sarima(0,1,0)(0,1,1)", "ets", "naive"])
def test_unscaled_residuals_are_the_plain_errors_and_change_no_fitted_value(model):
    cases = months(np.where(np.arange(60) == 30, np.nan, seasonal(60) + 9 * seasonal(60, 29, 1)))
    scaled, unscaled, data = (
        epivane.fit(cases, model, transform="none", residuals=kind, on_note=id).fitted.drop_nulls()
        for kind in (None, "unscaled", "data")
    )
    errors = scaled["value"] - scaled["fitted"]
    np.testing.assert_allclose([unscaled["residual"], data["residual"]], [errors, errors])
    assert (scaled["residual"] - errors).abs().max() > 0.1
