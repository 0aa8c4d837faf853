import numpy as np
import pytest

from epivane.core.calendar import Calendar
from epivane.core.frequency import MONTHLY
from epivane.core.panel import Series
from epivane.core.quantiles import LEVELS, gaussian
from epivane.pipeline.paths import error_correlation, sample_paths

STEPS = np.arange(1, 13)


def monthly(values):
    return Series((), 0, np.asarray(values, dtype=float), Calendar(MONTHLY))


def test_margins_are_the_forecasts_quantiles():
    rng = np.random.default_rng(0)
    quantiles = np.exp(gaussian(4 + np.sin(STEPS), 0.1 * np.sqrt(STEPS)))
    paths = sample_paths(monthly(rng.poisson(50, 60)), quantiles, 40_000, rng)
    np.testing.assert_allclose(np.quantile(paths, LEVELS, axis=0).T, quantiles, rtol=0.03)


@pytest.mark.parametrize("persistence", [0.0, 0.7, 1.0])
def test_ranges_for_the_total_cover_whether_shocks_fade_or_last(persistence):
    rng = np.random.default_rng(1)
    season = np.sin(2 * np.pi * np.arange(132) / 12)
    deviation = 0.15 * np.sqrt(np.cumsum(persistence ** (2 * (STEPS - 1))))
    covered = []
    for _ in range(300):
        level = np.convolve(rng.normal(0, 0.15, 132), persistence ** np.arange(132))[:132]
        values = np.exp(6 + season + level)
        quantiles = np.exp(gaussian(6 + season[120:] + level[119] * persistence**STEPS, deviation))
        low, high = np.quantile(sample_paths(monthly(values[:120]), quantiles, 400, rng).sum(axis=1), [0.1, 0.9])
        covered.append(low <= values[120:].sum() <= high)
    # These series have none of the lasting shifts that the paths allow for, which tells most where shocks fade at once.
    assert 0.75 <= np.mean(covered) <= (0.92 if persistence else 0.97)


def test_horizons_move_together_where_the_past_wandered():
    shocks = np.random.default_rng(3).normal(0, 0.1, 120)
    quantiles = np.exp(gaussian(np.full(12, 5.0), np.full(12, 0.2)))
    steady, wandering = (error_correlation(monthly(np.exp(5 + y)), quantiles) for y in (shocks, shocks.cumsum()))
    assert steady[5, 6] < 0.2 < 0.6 < wandering[5, 6]


def test_the_unit_of_a_rate_changes_nothing():
    values = np.random.default_rng(2).poisson(3, 80)
    quantiles = np.exp(gaussian(np.ones(12), 0.2 * np.sqrt(STEPS)))
    np.testing.assert_allclose(
        error_correlation(monthly(values), quantiles), error_correlation(monthly(values / 1e5), quantiles / 1e5)
    )


@pytest.mark.parametrize("values", [[0], [7] * 48, [0] * 48, [12, 9, 17], [1, *[np.nan] * 60, 2]])
@pytest.mark.parametrize("horizon", [1, 24])
def test_a_certain_forecast_gives_flat_paths_whatever_the_past(values, horizon):
    paths = sample_paths(monthly(values), np.full((horizon, 23), 7.0), 5, np.random.default_rng(0))
    np.testing.assert_array_equal(paths, np.full((5, horizon), 7.0))
