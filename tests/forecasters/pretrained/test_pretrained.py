from dataclasses import replace

import numpy as np
import pytest
from made import MONTHLY, WEEKLY, panel, seasonal, series

from epivane.core.calendar import Calendar
from epivane.core.holidays import EFFECTS, calendar_effects
from epivane.core.panel import Panel
from epivane.core.run import Run
from epivane.forecasters.pretrained.model import Pretrained

RUN = Run(jobs=1)
BOTH = pytest.mark.parametrize("calendar", [MONTHLY, WEEKLY], ids=["monthly", "weekly"])


def quantiles(history, horizon=6, model=Pretrained(), run=RUN):  # noqa: B008
    return model.fit(history, horizon, run).forecast(horizon, run).quantiles


def rate(counts):
    return counts / np.linspace(60, 66, counts.shape[-1])


def regions_of_one_disease(seed, count=24, length=96):
    """Small noisy series that share a wandering level, and that level."""
    rng = np.random.default_rng(seed)
    level = 4 * np.exp(np.cumsum(rng.normal(0, 0.25, length)) * 0.5 + np.sin(np.arange(length) * np.pi / 6 + seed))
    return rng.poisson(level, (count, length)), level


@BOTH
def test_a_seasonal_series_gets_its_true_mean_and_spread(calendar):
    length, season = 7 * calendar.season, calendar.year_length
    made = quantiles(panel(series(seasonal(length, season), calendar)), calendar.season)[0]
    truth = 100 + 50 * np.sin(2 * np.pi * np.arange(length, length + calendar.season) / season)
    assert np.abs(made[:, 11] / truth - 1).mean() < 0.07
    # Real series drift, so intervals start near the counting noise and grow with the horizon.
    over_noise = (made[:, 21] - made[:, 1]) / (3.92 * np.sqrt(truth))
    assert 0.8 < over_noise[: calendar.frequency.default_horizon].mean() < 2


@BOTH
@pytest.mark.parametrize(
    "values", [seasonal(90), rate(seasonal(90)), np.random.default_rng(0).poisson(0.7, 90) / 7, [0.3], [0.3] * 40]
)
def test_scaling_a_rate_scales_its_forecast(calendar, values):
    small, large = (quantiles(panel(series(np.array(values) * scale, calendar))) / scale for scale in (1e-6, 1234.567))
    np.testing.assert_allclose(small, large, rtol=1e-3, atol=1e-4)


def test_counts_get_whole_quantiles_and_rates_do_not():
    made = quantiles(panel(series(seasonal(60)), series(rate(seasonal(60)), key="b")))
    assert (made[0] == np.rint(made[0])).all()
    assert (made[1] != np.rint(made[1])).all()


@BOTH
def test_ten_years_ahead_keeps_the_season_and_grows_less_sure(calendar):
    season = calendar.season
    made = quantiles(panel(series(rate(600 * seasonal(8 * season, calendar.year_length)), calendar)), 10 * season)[0]
    truth = np.sin(2 * np.pi * np.arange(8 * season, 18 * season) / calendar.year_length)
    assert np.corrcoef(made[-season:, 11], truth[-season:])[0, 1] > 0.9
    widths = (made[:, 21] - made[:, 1]).reshape(10, season).mean(axis=1)
    assert (np.diff(widths) > 0).all()
    assert made.max() < 10_000


def test_a_longer_horizon_leaves_the_first_steps_alone():
    history = panel(series(rate(seasonal(80))))
    np.testing.assert_allclose(quantiles(history, 40)[:, :3], quantiles(history, 3), rtol=1e-4)


def test_related_series_sharpen_each_other():
    errors = np.zeros(2)
    for seed in range(6):
        counts, level = regions_of_one_disease(seed)
        history = panel(*(series(row[:-3], key=str(index)) for index, row in enumerate(counts)))
        for index, related in enumerate([True, False]):
            medians = quantiles(history, 3, Pretrained(related))[..., 11]
            errors[index] += np.abs(np.log((medians + 1) / (level[-3:] + 1))).mean()
    assert errors[0] < 0.95 * errors[1]


@pytest.mark.parametrize("flipped", [False, True])
def test_the_column_that_relates_series_is_found_from_the_data(flipped):
    members = [
        replace(series(row), key=(str(disease), str(region))[:: -1 if flipped else 1])
        for disease in range(3)
        for region, row in enumerate(regions_of_one_disease(2 * disease, count=8)[0])
    ]
    tables = Pretrained().fit(Panel(("x", "y"), tuple(members), MONTHLY), 1, RUN).tables(RUN)
    assert {one["summary"]["related_series"][0] for one in tables} == {7}


def test_order_and_cores_change_no_bit_in_a_panel_of_many_batches():
    rows = rate(np.concatenate([regions_of_one_disease(seed, count=100, length=40)[0] for seed in range(3)]))
    members = [series(row[: 40 - index % 2], key=str(index)) for index, row in enumerate(rows)]
    backwards = quantiles(panel(*reversed(members)), run=Run(jobs=3))
    np.testing.assert_array_equal(backwards[::-1], quantiles(panel(*members)))


def test_the_dip_follows_the_spring_festival():
    china = Calendar(MONTHLY.frequency, country="CN")
    festival = calendar_effects(china, 408, 565)[:, EFFECTS.index("lunar_new_year")]
    counts = np.random.default_rng(0).poisson(5000 * (1 - 0.6 * festival))
    # The festival fell in February in 2016 and in January in 2017.
    early, late = (quantiles(panel(series(counts[:end], china, start=408)), 2)[0, :, 11] for end in (156, 144))
    assert early[0] / early[1] < 0.9 * late[0] / late[1]


def test_a_fitted_value_uses_only_what_came_before_it():
    values = seasonal(72)
    changed = np.where(np.arange(72) >= 60, 3 * values, values)
    before, after = (Pretrained().fit(panel(series(y)), 1, RUN).in_sample(RUN)[0].fitted for y in (values, changed))
    np.testing.assert_allclose(before[:61], after[:61], rtol=1e-5)
    assert after[-1] > 2 * before[-1]
