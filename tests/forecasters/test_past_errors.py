"""Intervals and long cycles, which sarima and ets share."""

import numpy as np
import pytest
from made import MONTHLY, WEEKLY, seasonal, series

from epivane.core.quantiles import COLUMNS, MEDIAN
from epivane.forecasters.cycles import count_cycle_years
from epivane.registry.build import build

LOWER, UPPER = COLUMNS.index("q0.025"), COLUMNS.index("q0.975")
both = pytest.mark.parametrize("model", ["sarima", "ets"])


def forecast(model, values, horizon=12, calendar=MONTHLY):
    return build(model).fit_series(series(values, calendar), horizon, None).forecast(horizon)


def epidemics(count, every, year):
    phase = (np.arange(count) / year) % every
    return np.random.default_rng(0).poisson(20 + 2000 * np.exp(-(((phase - 0.3) / 0.12) ** 2))).astype(float)


@pytest.mark.parametrize("model", ["sarima(1,0,0)", "ets"])
def test_intervals_are_wide_in_the_months_whose_errors_are_large(model):
    rough = np.arange(252) % 12 < 4
    values = 1000 * np.exp(np.random.default_rng(0).normal(0, np.where(rough, 0.3, 0.05)))
    widths = np.diff(forecast(model, values[:240]).quantiles[:, [LOWER, UPPER]])[:, 0]
    assert widths[1:3].min() > 2 * widths[7:9].max()


def test_intervals_cover_after_the_errors_have_grown():
    rng, covered = np.random.default_rng(0), {"errors": [], "theory": []}
    for _ in range(40):
        values, future = np.split(1000 * np.exp(rng.normal(0, np.where(np.arange(156) < 120, 0.1, 0.3))), [144])
        for kind, held in covered.items():
            quantiles = forecast(f"sarima(1,0,0)(intervals={kind})", values).quantiles
            held.append((quantiles[:, LOWER] < future) & (future < quantiles[:, UPPER]))
    assert np.mean(covered["theory"]) < 0.8
    assert np.mean(covered["errors"]) > 0.88


@both
def test_a_horizon_does_not_depend_on_how_far_the_forecast_goes(model):
    values = np.where(np.arange(60) % 17 == 5, np.nan, seasonal(60))
    np.testing.assert_allclose(forecast(model, values, 120).quantiles[:3], forecast(model, values, 3).quantiles)


@both
@pytest.mark.parametrize("length", [16, 23, 33])
@pytest.mark.parametrize("noise", [0, 3])
def test_a_short_steady_rise_is_not_taken_for_an_epidemic(model, length, noise):
    line = 1 + 10 * np.arange(length + 12.0)
    quantiles = forecast(model, np.random.default_rng(0).normal(line[:length], noise).round().clip(0)).quantiles
    assert line[-1] - 1 < quantiles.max() < 2 * line[-1]


def test_steady_growth_stays_on_logs_and_goes_on():
    growth = 20 * 1.12 ** np.arange(33)
    median = forecast("sarima", np.random.default_rng(0).poisson(growth[:30]), 3).quantiles[:, MEDIAN]
    np.testing.assert_allclose(median, growth[30:], rtol=0.15)


def test_logs_are_differenced_once_at_most_unless_they_are_asked_for():
    values = np.exp(np.random.default_rng(0).normal(0, 0.01, 100).cumsum().cumsum() + 8)
    assert build(forecast("sarima(transform=log)", values).label).order[1] == 2
    assert build(forecast("sarima", values).label).order[1] == 1


@both
@pytest.mark.parametrize(("every", "calendar"), [(2, WEEKLY), (2, MONTHLY), (3, MONTHLY)])
def test_epidemics_that_skip_years_are_forecast_in_their_own_years(model, every, calendar):
    ahead = every * calendar.season
    values, future = np.split(epidemics(4 * ahead + 3, every, calendar.year_length), [-ahead])
    made = forecast(model, values, ahead, calendar)
    assert made.mean.max() == pytest.approx(future.max(), rel=0.25)
    assert made.mean[future < 40].max() < 60
    np.testing.assert_allclose(forecast(made.label, values, ahead, calendar).quantiles, made.quantiles, rtol=1e-6)


def test_chance_and_single_outbreaks_make_no_cycle():
    rng = np.random.default_rng(0)
    made = [np.log(seasonal(n, seed=n)) + np.repeat(rng.normal(size=20), 12)[:n] / 10 for n in range(48, 148)]
    assert np.mean([count_cycle_years(series(values)) > 1 for values in made]) < 0.03
    assert count_cycle_years(series(np.log(epidemics(72, 6, 12)))) == 1
