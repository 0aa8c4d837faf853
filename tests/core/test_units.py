import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from epivane.core.units import one_case


def unit(values):
    return one_case(np.array([values], float))[0]


@given(st.floats(0.5, 50_000), st.sampled_from([1, 1e-3, 1 / 63.7, 1e-9, 1000, 2.5]), st.integers(0, 99))
def test_one_case_is_recovered_from_scaled_counts(mean, scale, seed):
    counts = np.random.default_rng(seed).negative_binomial(5, 5 / (5 + mean), 100)
    assert unit(counts * scale) == pytest.approx(scale, rel=1e-9)


@pytest.mark.parametrize("counts", [[7] * 48, [5000] * 9, [12, 9, 18], [0, 0, 4, 0], [0] * 9, [np.nan, 6], [np.nan]])
def test_a_divisor_shared_by_chance_is_not_a_case(counts):
    assert unit(counts) == 1


@pytest.mark.parametrize("mean", [0.5, 50])
def test_rates_on_a_growing_population_get_a_case_of_about_the_right_size(mean):
    rates = np.random.default_rng(0).negative_binomial(20, 20 / (20 + mean), 100) / np.linspace(60, 66, 100)
    assert 0.5 < 63 * unit(rates) < 2


def test_the_decimals_of_a_rare_disease_are_not_cases():
    rates = np.round(np.random.default_rng(0).poisson(1, 100) / np.linspace(60, 66, 100), 4)
    assert 0.8 < 63 * unit(rates) < 1.2


@pytest.mark.parametrize(("mean", "decimals"), [(3, 4), (10, 2), (10, 4), (300, 3)])
def test_one_case_is_recovered_from_rounded_rates(mean, decimals):
    counts = np.random.default_rng(0).negative_binomial(5, 5 / (5 + mean), 150)
    assert 43.21 * unit(np.round(counts / 43.21, decimals)) == pytest.approx(1, rel=0.02)


@pytest.mark.parametrize("population", [1, 43.21])
def test_an_imputed_value_is_not_a_case(population):
    counts = np.append(np.random.default_rng(0).negative_binomial(2, 0.25, 150), 1.123)
    assert population * unit(np.round(counts / population, 4)) == pytest.approx(1, rel=0.02)


@pytest.mark.parametrize("places", [[80], [40, 42]])
def test_a_typo_hardly_moves_a_case_that_is_estimated_from_the_noise(places):
    rates = np.random.default_rng(0).negative_binomial(40, 40 / 140, 100) / np.linspace(60, 66, 100)
    clean = unit(rates)
    rates[places] *= 100
    assert unit(rates) == pytest.approx(clean, rel=0.15)
