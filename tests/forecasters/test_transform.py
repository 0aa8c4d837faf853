import numpy as np
import pytest
from made import seasonal, series

from epivane.core.errors import EpivaneError
from epivane.core.forecast import Prediction
from epivane.core.quantiles import COLUMNS
from epivane.forecasters.ets import Ets
from epivane.forecasters.sarima.model import Sarima
from epivane.forecasters.transform import Transform
from epivane.registry.build import build

SPARSE = np.random.default_rng(0).negative_binomial(1, 0.4, 96).astype(float)


@pytest.mark.parametrize("name", ["auto", "none", "log", "sqrt", "fourth-root", "box-cox", 0.3, -0.5, 0, 1, 2])
def test_back_undoes_forward_even_far_above_the_data(name):
    transform, values = Transform.choose(name, series(SPARSE)), np.array([0, 1, 5, 30, 1e6])
    np.testing.assert_allclose(transform.back(transform.forward(values)), values, atol=1e-12)


def test_log_has_an_offset_only_where_there_are_zeros():
    assert str(Transform.choose("log", series([4, 9, 2]))) == "ln(y)"
    assert str(Transform.choose("log", series([0.5, 0, 0.25]))) == "ln(y + 0.25)"


def test_the_mean_from_logs_is_the_lognormals():
    back = Transform.choose("log", series([1, 2])).prediction(Prediction.normal(np.array([3.0]), np.array([0.8])))
    assert back.mean[0] == pytest.approx(np.exp(3 + 0.8**2 / 2))


@pytest.mark.parametrize("model", [Sarima(), Ets()])
@pytest.mark.parametrize("values", [SPARSE, seasonal(96)])
def test_the_default_does_not_depend_on_the_unit(model, values):
    counts, rates = (model.fit_series(series(values * unit), 6, None).forecast(6) for unit in (1, 3e-5))
    np.testing.assert_allclose(rates.quantiles / 3e-5, counts.quantiles, rtol=1e-3, atol=1e-3)


def test_the_default_keeps_a_very_wide_forecast_within_reason():
    transform = Transform.choose("auto", series(SPARSE))
    assert transform.prediction(Prediction.normal(np.array([1.0]), np.array([6.0]))).mean[0] < 10 * SPARSE.max()


def test_negative_values_cannot_be_logged():
    with pytest.raises(EpivaneError, match="needs values of 0 or more"):
        Transform.choose("log", series([1, -1]))


def test_box_cox_agrees_with_r():
    """From forecast 8.20: BoxCox.lambda(y), and Arima(y, c(1, 1, 0), lambda = 0.3)."""
    time = np.arange(1, 63)
    one = series(np.round((10 + time) ** 2 * (1 + np.sin(time) / (10 + time) ** 0.6)))
    assert str(Transform.choose("box-cox", one)) == "box-cox(y, lambda = 0.59)"
    fitted = build("sarima(1,1,0)", "0.3").fit_series(one, 2, None)
    assert fitted.tables()["summary"]["aic"] == pytest.approx([115.134], abs=0.01)
    assert fitted.forecast(2).quantiles[:, COLUMNS.index("q0.975")] == pytest.approx([5524.9, 6131.1], rel=1e-3)


def test_a_negative_lambda_gives_a_finite_forecast_however_wide():
    back = Transform.choose(-1, series([3, 50])).prediction(Prediction.normal(np.array([0.9]), np.array([0.2])))
    assert np.isfinite(back.quantiles).all()
    assert (np.diff(back.quantiles) > 0).all()


@pytest.mark.parametrize(
    ("name", "message"), [(3, "between -1 and 2"), ("boxcox", "box-cox"), ("box-cox", "needs 24 varying values")]
)
def test_a_lambda_that_cannot_be_had_is_refused(name, message):
    with pytest.raises(EpivaneError, match=message):
        Transform.choose(name, series(seasonal(20)))
