import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from made import MONTHLY, WEEKLY, seasonal, series
from scipy.optimize import minimize_scalar
from scipy.signal import lfilter

from epivane.core.errors import EpivaneError
from epivane.core.quantiles import COLUMNS, MEDIAN
from epivane.forecasters.sarima.differencing import kpss, seasonal_strength
from epivane.forecasters.sarima.model import Sarima
from epivane.registry.build import build

GOLDEN = json.loads((Path(__file__).parents[2] / "golden/sarima.json").read_text())
LOWER, UPPER = COLUMNS.index("q0.025"), COLUMNS.index("q0.975")


def fit(model, values, calendar=MONTHLY, **covariates):
    return model.fit_series(replace(series(values, calendar), covariates=covariates), 12, None)


def column(fitted, name):
    table = fitted.tables()["coefficients"]
    return dict(zip(table["term"], table[name], strict=True))


def summary(fitted):
    return {name: value for name, [value] in fitted.tables()["summary"].items()}


def airline(length, rng, ma=-0.4, seasonal_ma=-0.6):
    year = np.zeros(11)
    moving_average = np.convolve([1, ma], [1, *year, seasonal_ma])
    return lfilter(moving_average, np.convolve([1, -1], [1, *year, -1]), rng.normal(size=length + 24))[24:]


@pytest.mark.parametrize("name", GOLDEN["fits"])
def test_given_orders_agree_with_r(name):
    r = GOLDEN["fits"][name]
    covariates = {"humidity": np.array(r["humidity"])} if r["humidity"] else {}
    model = Sarima(tuple(r["order"]), tuple(r["seasonal"]), constant=r["constant"], transform="none")
    fitted = fit(model, r["values"], **covariates)
    # R's optimiser and its numerical Hessian are good to about these digits.
    assert column(fitted, "estimate") == pytest.approx(r["estimate"], abs=3e-3)
    assert column(fitted, "std_error") == pytest.approx(r["std_error"], rel=0.02)
    for criterion in ("loglik", "aic", "aicc", "bic"):
        assert summary(fitted)[criterion] == pytest.approx(r[criterion], abs=0.01)
    ahead = fitted.forecast(14)
    np.testing.assert_allclose(ahead.mean, r["mean"], atol=0.01)
    np.testing.assert_allclose(ahead.quantiles[:, UPPER], r["upper"], atol=0.02)


@pytest.mark.parametrize("r", GOLDEN["searches"])
def test_the_search_differences_as_r_does_and_ends_no_worse(r):
    values = np.array(r["values"])
    assert kpss(values) == pytest.approx(r["kpss"], abs=1e-4)
    assert seasonal_strength(values, 12) == pytest.approx(r["strength"], abs=0.01)  # R's loess skips points
    found = summary(fit(Sarima(transform="none"), values))
    assert (found["order"][1], found["seasonal_order"][1]) == (r["d"], r["D"])
    assert found["aicc"] <= r["aicc"] + 0.1


@pytest.mark.parametrize("criterion", ["aic", "aicc", "bic"])
def test_the_chosen_candidate_has_the_least_criterion_of_those_not_rejected(criterion):
    fitted = fit(Sarima(criterion=criterion), seasonal(120))
    table = fitted.tables()["candidates"]
    scores = np.where(np.array(table["outcome"]) == "rejected", np.inf, table[criterion])
    assert table["candidate"][scores.argmin()] == table["candidate"][table["outcome"].index("chosen")] == fitted.label
    assert len(set(table["candidate"])) == len(scores) > 8


@pytest.mark.parametrize(
    ("model", "values", "calendar"),
    [
        (Sarima(), seasonal(96) + 3 * np.arange(96), MONTHLY),
        (Sarima(method="css", differences=0, constant=False), seasonal(96), MONTHLY),
        (Sarima(seasonal=(0, 1, 1)), seasonal(96), MONTHLY),
        (Sarima(), seasonal(300, 52.18), WEEKLY),
    ],
)
def test_the_label_is_a_spec_of_the_same_model(model, values, calendar):
    fitted = fit(model, values, calendar)
    again = fit(build(fitted.label), values, calendar)
    assert again.label == fitted.label
    np.testing.assert_allclose(again.forecast(6).mean, fitted.forecast(6).mean, rtol=0.02)


def test_conditional_least_squares_minimises_the_errors_from_a_zero_start():
    values = airline(80, np.random.default_rng(0))
    best = minimize_scalar(lambda ma: (lfilter([1], [1, ma], np.diff(values)) ** 2).sum(), bounds=(-1, 1))
    fitted = fit(Sarima((0, 1, 1), method="css", transform="none"), values)
    assert column(fitted, "estimate")["ma1"] == pytest.approx(best.x, abs=1e-3)
    assert summary(fitted)["loglik"] == pytest.approx(-79 / 2 * (np.log(2 * np.pi * best.fun / 79) + 1), abs=1e-4)


@pytest.mark.parametrize("share_missing", [0, 0.15])
def test_known_coefficients_are_recovered_and_intervals_cover(share_missing):
    rng, estimates, covered = np.random.default_rng(0), [], []
    for _ in range(150):
        values, future = np.split(airline(192, rng), [180])
        values[1:-1][rng.random(178) < share_missing] = np.nan
        fitted = fit(Sarima((0, 1, 1), (0, 1, 1), transform="none"), values)
        estimates.append(list(column(fitted, "estimate").values())[:2])
        quantiles = fitted.forecast(12).quantiles
        covered.append((quantiles[:, LOWER] < future) & (future < quantiles[:, UPPER]))
    np.testing.assert_allclose(np.mean(estimates, axis=0), [-0.4, -0.6], atol=0.04)
    assert 0.92 < np.mean(covered) < 0.975


def test_a_constant_after_two_differences_is_their_mean():
    values = airline(90, np.random.default_rng(0)) + 0.05 * np.arange(90) ** 2
    fitted = fit(Sarima((0, 1, 0), (0, 1, 0), constant=True, transform="none"), values)
    assert column(fitted, "estimate")["constant"] == pytest.approx(np.diff(values[12:] - values[:-12]).mean())


def test_a_weekly_season_does_not_drift_over_forty_years():
    wave = 100 + 50 * np.sin(2 * np.pi * np.arange(2139) * 7 / 365.2425)
    fitted = fit(Sarima(transform="none"), np.random.default_rng(0).normal(wave[:-52], 3), WEEKLY)
    np.testing.assert_allclose(fitted.forecast(52).mean, wave[-52:], atol=1.5)


def test_weekly_data_take_given_seasonal_orders():
    values = seasonal(200, 52)
    fitted = fit(Sarima((0, 0, 0), (0, 1, 0), transform="none"), values, WEEKLY)
    np.testing.assert_allclose(fitted.forecast(8).mean, values[-52:-44])


def test_weeks_that_are_never_reported_get_a_sane_forecast():
    values = np.where(np.arange(397) % 52 < 33, seasonal(397, 52), np.nan)
    assert fit(Sarima(), values, WEEKLY).forecast(52).quantiles.max() < 400


def test_a_covariate_that_adds_nothing_is_left_out():
    values, rain = seasonal(60), np.random.default_rng(1).normal(size=72)
    model = Sarima((1, 0, 0))
    plain, padded = fit(model, values, rain=rain), fit(model, values, flat=np.full(72, 3.0), rain=rain, again=2 * rain)
    np.testing.assert_allclose(padded.forecast(12).mean, plain.forecast(12).mean)
    assert column(padded, "estimate")["flat"] == column(padded, "estimate")["again"] == 0


def test_a_period_without_its_covariate_is_a_gap():
    values, rain = seasonal(60), np.random.default_rng(1).normal(size=72)
    rain[[0, 1, 30, 59]] = np.nan
    residuals = fit(Sarima((1, 0, 0)), values, rain=rain).in_sample().residuals
    np.testing.assert_array_equal(np.isnan(residuals), np.isnan(rain[:60]))


def test_a_missing_covariate_is_not_taken_for_zero_in_the_fitted_value():
    heat = 20 + 5 * np.sin(np.arange(72) / 5)
    values = 10 * heat[:60] + np.random.default_rng(0).normal(size=60)
    heat[30] = np.nan
    fitted = fit(Sarima((0, 0, 0), transform="none"), values, heat=heat).in_sample().fitted
    assert fitted[30] == pytest.approx(values[30], abs=5)


@pytest.mark.parametrize(("model", "least"), [(Sarima(), 12), (Sarima((0, 1, 1), (0, 1, 1)), 18)])
def test_a_short_series_is_refused_with_the_length_that_would_do(model, least):
    for length in (3, least - 1):
        with pytest.raises(EpivaneError, match=f"{length} observations are too few.* at least {least}"):
            fit(model, seasonal(length))
    assert np.isfinite(fit(model, seasonal(least)).forecast(3).quantiles).all()


@pytest.mark.parametrize("model", [Sarima(), Sarima((1, 0, 1)), Sarima((0, 1, 1), (0, 1, 1))])
@pytest.mark.parametrize("year", [[7.0] * 12, [0.0] * 12, list(range(12))])
def test_a_perfect_fit_is_carried_on_and_has_tables(model, year):
    if model.order == (1, 0, 1) and len(set(year)) > 1:
        model = replace(model, seasonal=(0, 1, 0))
    fitted = fit(model, year * 4)
    np.testing.assert_allclose(fitted.forecast(12).quantiles[:, MEDIAN], year, atol=1e-3)
    assert np.isfinite(summary(fitted)["aicc"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"order": (99, 0, 0)}, "p must be between 0 and 24"),
        ({"seasonal": (0, 3, 0)}, "D must be between 0 and 2"),
        ({"order": (0, 1, 1), "differences": 1}, "given orders hold their own"),
    ],
)
def test_impossible_settings_are_refused(settings, message):
    with pytest.raises(EpivaneError, match=message):
        Sarima(**settings)
