import numpy as np
import pytest
from made import series
from reference.scores import from_interval_scores, from_pinball_losses

from epivane.core.quantiles import LEVELS
from epivane.evaluation.scores import error_measures, interval_scores, mase_scale


@pytest.mark.parametrize("reference", [from_pinball_losses, from_interval_scores])
def test_wis_matches_its_definitions(reference):
    rng = np.random.default_rng(0)
    values, quantiles = rng.gamma(1, 30, 200), np.sort(rng.gamma(4, 5, (200, 23)))
    expected = [reference(value, LEVELS, row) for value, row in zip(values, quantiles, strict=True)]
    np.testing.assert_allclose(interval_scores(values, quantiles)["wis"], expected)


def test_a_forecast_that_is_too_high_is_charged_with_overprediction_alone():
    parts = interval_scores(np.array([2.0]), np.full((1, 23), 5.0))
    assert {name: part[0] for name, part in parts.items()} == {
        "wis": 3,
        "dispersion": 0,
        "overprediction": 3,
        "underprediction": 0,
    }


def test_point_measures():
    measures = error_measures(np.array([10.0, 20.0, np.nan]), np.array([13.0, 16.0, 5.0]))
    expected = {"mae": 3.5, "mse": 12.5, "rmse": 12.5**0.5, "mape": 0.25, "mer": 3.5 / 15, "rmspe": 0.065**0.5}
    assert measures == pytest.approx(expected)


def test_percentage_errors_leave_zeros_out():
    measures = error_measures(np.array([0.0, 0, 0, 10]), np.full(4, 5.0))
    assert (measures["mae"], measures["mape"]) == (5, 0.5)
    assert error_measures(np.zeros(3), np.ones(3))["mape"] is None


def test_mase_is_scaled_by_yearly_changes_or_else_by_steps():
    assert mase_scale(series(np.arange(30))) == 12
    assert mase_scale(series(np.arange(5))) == 1
    assert np.isnan(mase_scale(series([7] * 30)))
