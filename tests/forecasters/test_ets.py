import numpy as np
import pytest
from made import WEEKLY, seasonal, series
from reference import arma
from reference.smoothing import holt_winters

from epivane.core.errors import EpivaneError
from epivane.core.quantiles import COLUMNS, MEDIAN
from epivane.forecasters.ets import Ets
from epivane.kernels.ets import smooth, smoothing
from epivane.kernels.lanes import WIDTH
from epivane.registry.build import build


def fit(model, one):
    return model.fit_series(one, 12, None)


def local_level(length, alpha, rng):
    errors = rng.normal(size=length)
    return errors + alpha * (errors.cumsum() - errors)


def test_the_kernel_is_holt_winters_through_the_horizon():
    rng = np.random.default_rng(0)
    values, months = np.append(rng.normal(size=50), np.full(15, np.nan)), np.arange(65) % 12
    parameters, form = rng.uniform(-0.9, 0.9, 18), np.array([1, 1, 1, 12, 20])
    found = smooth((np.column_stack([values, np.eye(12)[months]]), months), form, parameters.repeat(WIDTH))[1]
    weights = [lanes[0] for lanes in smoothing(form, parameters.repeat(WIDTH))]
    np.testing.assert_allclose(found[::WIDTH], holt_winters(values, *weights, *parameters[4:6], parameters[6:]))


def test_a_level_crosses_gaps_as_its_arima_twin_does():
    values = local_level(60, 0.3, np.random.default_rng(0))
    values[[5, *range(20, 35), 58]] = np.nan
    points = np.array([2 * 0.3 - 1, 0, 0, 0, 0, 0]).repeat(WIDTH)
    _, means, variances = smooth((values[:, None].copy(), np.zeros(60, np.int64)), np.array([0, 0, 0, 12]), points)
    expected = arma.one_step(np.append(0, values), [1], [1, 0.3 - 1], [1, -1], exact=False)
    np.testing.assert_allclose([means[::WIDTH], variances[::WIDTH]], expected, atol=1e-9)


def test_alpha_is_recovered_and_intervals_cover():
    rng, alphas, covered = np.random.default_rng(0), [], []
    for _ in range(200):
        values, future = np.split(local_level(162, 0.4, rng), [150])
        fitted = fit(Ets(transform="none"), series(values))
        alphas.append(fitted.tables()["coefficients"]["estimate"][0])
        lower, upper = fitted.forecast(12).quantiles[:, [COLUMNS.index("q0.025"), COLUMNS.index("q0.975")]].T
        covered.append((lower < future) & (future < upper))
    assert np.mean(alphas) == pytest.approx(0.4, abs=0.04)
    assert 0.91 < np.mean(covered) < 0.975


def test_a_season_is_chosen_only_where_there_is_one_and_the_label_says_so():
    assert build(fit(Ets(), series(seasonal(96))).label).seasonal
    assert build(fit(Ets(), series(seasonal(96, season=1))).label) == Ets(trend="none", seasonal=False)


def test_a_linear_trend_goes_on():
    values = np.random.default_rng(0).normal(2.0 * np.arange(60), 0.1)
    means = fit(Ets(trend="linear", transform="none"), series(values)).forecast(24).mean
    np.testing.assert_allclose(means, 2.0 * np.arange(60, 84), atol=1)


def test_a_weekly_season_with_gaps_does_not_drift():
    rng, wave = np.random.default_rng(0), 100 + 50 * np.sin(2 * np.pi * np.arange(1096) * 7 / 365.2425)
    values = rng.normal(wave[:-52], 3)
    values[100:130] = np.nan
    np.testing.assert_allclose(fit(Ets(transform="none"), series(values, WEEKLY)).forecast(52).mean, wave[-52:], atol=2)


@pytest.mark.parametrize("level", [0, 7])
def test_a_constant_series_stays_constant(level):
    np.testing.assert_allclose(fit(Ets(), series([level] * 48)).forecast(6).quantiles[:, MEDIAN], level, atol=1e-6)


def test_a_season_asked_of_a_short_series_is_refused():
    with pytest.raises(EpivaneError, match="20 observations are too few: ets with a season needs at least 24"):
        fit(Ets(seasonal=True), series(seasonal(20)))
