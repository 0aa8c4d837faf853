import numpy as np
import pytest

from epivane.core.quantiles import COLUMNS, LEVELS, at_scores, expectation, gaussian, level_of


def test_columns_are_the_hub_levels_without_floating_point_noise():
    assert ("q0.01", "q0.025", *(f"q{step / 20}" for step in range(1, 20)), "q0.975", "q0.99") == COLUMNS


def test_the_mean_of_a_lognormal():
    mean, deviation = np.array([0.0, 3.0, -2.0]), np.array([0.1, 0.8, 1.5])
    np.testing.assert_allclose(expectation(gaussian(mean, deviation), np.exp), np.exp(mean + deviation**2 / 2))


def test_a_gaussian_is_reproduced_between_and_beyond_its_quantiles():
    scores = np.array([-4, -1.23, 0, 0.07, 3.5])
    np.testing.assert_allclose(at_scores(gaussian(np.array(5.0), np.array(2.0)), scores), 5 + 2 * scores)


def test_the_level_of_a_value_is_a_straight_line_between_the_quantiles():
    quantiles = np.sort(np.random.default_rng(0).gamma(2, size=(200, len(LEVELS))))
    values = np.random.default_rng(1).gamma(2, size=200) * 1.5 - 0.3
    expected = [np.interp(value, row, LEVELS, left=0, right=1) for value, row in zip(values, quantiles, strict=True)]
    assert level_of(quantiles, values) == pytest.approx(expected)
