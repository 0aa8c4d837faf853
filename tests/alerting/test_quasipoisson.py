import numpy as np
import pytest
from reference import quasipoisson as reference

from epivane.alerting.quasipoisson import RegressionData, regress


@pytest.mark.parametrize("trend", [False, True])
def test_each_row_matches_a_glm_with_gaps_and_weights(trend):
    rng = np.random.default_rng(0)
    season = np.tile(np.arange(80) // 5 % 4, (3, 1))
    counts = rng.negative_binomial(3, 0.1, season.shape) * np.exp(np.outer([-3, 0, 2], np.linspace(0, 1, 80))) + 1
    counts[rng.random(counts.shape) < 0.2] = np.nan
    rows = RegressionData.of(counts, season, 4)
    rows = rows.weighted(rows.weights * rng.uniform(0.2, 1.5, counts.shape))
    made = regress(rows, trend)
    for row, known in enumerate(~np.isnan(counts)):
        prediction, dispersion, leverage = reference.regress(
            counts[row, known], rows.weights[row, known], season[row, known], rows.time[known], trend
        )
        assert made.prediction[row] == pytest.approx(prediction, rel=1e-7)
        assert made.dispersion[row] == pytest.approx(max(dispersion, 1), rel=1e-7)
        np.testing.assert_allclose(made.leverage[row, known], leverage, rtol=1e-6)


def test_a_slope_that_runs_away_is_not_called_converged():
    counts = np.zeros((1, 40))
    counts[0, 0] = 9
    assert not regress(RegressionData.of(counts, np.zeros((1, 40), dtype=int), 1), trend=True).converged[0]
