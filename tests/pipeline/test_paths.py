import numpy as np
import pytest
from made import panel, series

from epivane.core.forecast import Forecast
from epivane.core.quantiles import LEVELS, MEDIAN, gaussian
from epivane.pipeline.forecasting import PanelForecast
from epivane.pipeline.paths import Sampler
from epivane.pipeline.training import Exclusions, TrainingSet

STEPS = np.arange(1, 13)
FLAT = np.exp(gaussian(np.full(12, 5.0), np.full(12, 0.2)))


def sampler(pasts, quantiles):
    """Of a forecast with these quantiles, for all series or for each."""
    members = [series(values, key=f"{index:03}") for index, values in enumerate(pasts)]
    training = TrainingSet.of(panel(*members), Exclusions(as_is=True))
    quantiles = np.broadcast_to(quantiles, (len(members), *quantiles.shape[-2:]))
    forecast = Forecast(quantiles, quantiles[..., MEDIAN], [""] * len(members), {})
    return Sampler(PanelForecast(training, forecast, quantiles.shape[1], training.leads, {}), 0)


def correlate(first, second):
    return np.corrcoef(np.log(first), np.log(second))[0, 1]


def test_margins_are_the_forecasts_quantiles():
    quantiles = np.exp(gaussian(4 + np.sin(STEPS), 0.1 * np.sqrt(STEPS)))
    paths = sampler([np.random.default_rng(0).poisson(50, 60)], quantiles).draw(0, 40_000)
    np.testing.assert_allclose(np.quantile(paths, LEVELS, axis=0).T, quantiles, rtol=0.03)


@pytest.mark.parametrize("persistence", [0.0, 0.7, 1.0])
def test_ranges_for_the_total_cover_whether_shocks_fade_or_last(persistence):
    rng, season = np.random.default_rng(1), np.sin(2 * np.pi * np.arange(132) / 12)
    deviation = 0.15 * np.sqrt(np.cumsum(persistence ** (2 * (STEPS - 1))))
    levels = np.array([np.convolve(rng.normal(0, 0.15, 132), persistence ** np.arange(132))[:132] for _ in range(300)])
    values = np.exp(6 + season + levels)
    quantiles = np.exp(gaussian(6 + season[120:] + levels[:, 119:120] * persistence**STEPS, deviation))
    drawn = sampler(values[:, :120], quantiles)
    low, high = np.quantile([drawn.draw(at, 400).sum(axis=1) for at in range(300)], [0.1, 0.9], axis=1)
    totals = values[:, 120:].sum(axis=1)
    # These series have none of the lasting shifts that the paths allow for, which tells most where shocks fade at once.
    assert 0.75 <= np.mean((low <= totals) & (totals <= high)) <= (0.92 if persistence else 0.97)


def test_horizons_move_together_where_the_past_wandered():
    shocks = np.random.default_rng(3).normal(0, 0.1, 120)
    drawn = sampler(np.exp(5 + np.array([shocks, shocks.cumsum()])), FLAT)
    steady, wandering = (correlate(*drawn.draw(at, 4000)[:, 5:7].T) for at in (0, 1))
    assert steady < 0.4 < 0.7 < wandering


@pytest.mark.parametrize("shared", [0.0, 0.4, 0.9])
def test_series_move_together_as_they_did_in_the_past(shared):
    rng = np.random.default_rng(4)
    noise = np.sqrt(shared) * rng.normal(size=120) + np.sqrt(1 - shared) * rng.normal(size=(10, 120))
    drawn = sampler(np.exp(5 + 0.2 * noise), FLAT)
    first = np.log([drawn.draw(at, 2000)[:, 0] for at in range(10)])
    assert np.corrcoef(first)[np.triu_indices(10, 1)].mean() == pytest.approx(shared, abs=0.1)


def test_series_that_end_apart_are_tied_by_date():
    past = np.exp(5 + np.random.default_rng(5).normal(0, 0.2, 120))
    drawn = sampler([past, past[:-2]], FLAT)
    late, early = drawn.draw(0, 4000), drawn.draw(1, 4000)
    assert correlate(late[:, 0], early[:, 2]) > 0.7 > 0.3 > correlate(late[:, 0], early[:, 0])


def test_the_order_of_drawing_and_the_unit_of_a_rate_change_nothing():
    pasts = np.random.default_rng(2).poisson(3, (2, 80))
    quantiles = np.exp(gaussian(np.ones(12), 0.2 * np.sqrt(STEPS)))
    counts, rates = sampler(pasts, quantiles), sampler(pasts / 1e5, quantiles / 1e5)
    counts.draw(0, 50)
    np.testing.assert_allclose(counts.draw(1, 50), 1e5 * rates.draw(1, 50), rtol=1e-4)


@pytest.mark.parametrize("values", [[0], [7] * 48, [0] * 48, [12, 9, 17], [1, *[np.nan] * 60, 2]])
@pytest.mark.parametrize("horizon", [1, 24])
def test_a_certain_forecast_gives_flat_paths_whatever_the_past(values, horizon):
    paths = sampler([values], np.full((horizon, 23), 7.0)).draw(0, 5)
    np.testing.assert_array_equal(paths, np.full((5, horizon), 7.0))
