from dataclasses import dataclass

import numpy as np
import pytest
from made import panel, series

from epivane.combine.calibrate import fit_calibrated
from epivane.core.forecast import Prediction
from epivane.core.run import Run
from epivane.forecasters.per_series import PerSeries

RUN = Run(jobs=1)


@dataclass(frozen=True)
class Stated(PerSeries):
    """Says 1,000 give or take `deviation`, whatever the data."""

    deviation: float
    label = "stated"

    def estimate(self, series, horizon, rng):
        return self

    def forecast(self, horizon):
        return Prediction.normal(np.full(horizon, 1000.0), np.full(horizon, self.deviation))


def noise(count, deviation=20, length=72):
    rng = np.random.default_rng(0)
    return [series(rng.normal(1000, deviation, length), key=f"{length}-{index}") for index in range(count)]


def deviations(stated, members):
    made = fit_calibrated(Stated(stated, transform="none"), panel(*members), 6, RUN).forecast(6, RUN).quantiles
    return np.column_stack([(made[:, 0, 16] - made[:, 0, 6]) / 1.349, (made[:, 0, 21] - made[:, 0, 1]) / 3.92])


@pytest.mark.parametrize("stated", [10, 20, 35])
def test_intervals_move_to_the_true_spread(stated):
    np.testing.assert_allclose(deviations(stated, noise(60)), 20, rtol=0.12)


def test_one_series_is_weak_evidence():
    assert (deviations(10, noise(1)) > 11).all()
    assert (deviations(10, noise(1)) < deviations(10, noise(60))[0]).all()


def test_a_history_too_short_to_test_on_changes_nothing():
    np.testing.assert_allclose(deviations(10, noise(5, length=12)), 10, rtol=1e-3)


def test_a_series_that_ends_early_learns_nothing_from_later_ones():
    early = noise(3, length=48)
    np.testing.assert_array_equal(deviations(10, early + noise(20, deviation=90))[:3], deviations(10, early))
