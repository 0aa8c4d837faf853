import numpy as np
import pytest
from made import WEEKLY, series

from epivane.alerting.mem import quietest_month, seasonal_thresholds
from epivane.core.errors import EpivaneError

YEAR = np.array([2, 4, 6, 10, 100, 200, 90, 12, 5, 3, 2, 1.0])
SIZES = np.array([1, 2, 0.5, 1.5, 1.2])


def weekly(peak_phase, years=8):
    periods = np.arange(2000, 2000 + 52 * years)
    distance = (WEEKLY.phase(periods) - peak_phase + 0.5) % 1 - 0.5
    means = 10 + 1000 * np.exp(-0.5 * (distance * 52 / 3) ** 2)
    return series(np.random.default_rng(0).poisson(means), WEEKLY, start=2000)


def test_thresholds_follow_the_papers_formulas():
    found = seasonal_thresholds(series(np.outer(SIZES, YEAR).ravel()), season_start=1)
    # The epidemic is May to July; with five monthly seasons, each gives its one highest value.
    for name, values in (("onset", 10 * SIZES), ("end", 12 * SIZES)):
        assert getattr(found, name) == pytest.approx(values.mean() + 1.644854 * values.std(ddof=1))
    logs = np.log(200 * SIZES)
    wanted = np.exp(logs.mean() + np.array([-0.253347, 1.281552, 1.959964]) * logs.std(ddof=1))
    np.testing.assert_allclose([found.medium, found.high, found.very_high], wanted, rtol=1e-6)
    assert found.years == (2015, 2016, 2017, 2018, 2019)
    values = (found.onset, found.onset + 1, found.medium + 1, found.high + 1, found.very_high + 1)
    assert list(map(found.intensity, values)) == ["baseline", "low", "medium", "high", "very high"]


def test_either_hemisphere_gets_the_same_thresholds_from_its_own_season():
    north, south = seasonal_thresholds(weekly(0.04)), seasonal_thresholds(weekly(0.54))
    assert 5 <= north.season_start <= 9
    assert south.season_start in (11, 12, 1, 2, 3)
    assert 10 < north.onset < 300 < 700 < north.medium < north.high < north.very_high < 1300
    assert south.onset == pytest.approx(north.onset, rel=0.3)
    assert south.high == pytest.approx(north.high, rel=0.05)


def test_the_running_season_and_a_partial_first_one_are_left_out():
    values = np.outer(SIZES, YEAR).ravel()
    longer = series([900, 3, 2, 1, 1, 1, 1, *values, 5, 9000], start=533)
    assert seasonal_thresholds(longer, 1) == seasonal_thresholds(series(values), 1)


def test_a_season_without_circulation_is_left_out_and_ten_are_used_at_most():
    assert 2017 not in seasonal_thresholds(series(np.outer([1, 2, 0.01, 1.5, 1], YEAR).ravel()), 1).years
    assert seasonal_thresholds(series(np.tile(YEAR, 14)), 1).years == tuple(range(2019, 2029))


def test_surveillance_that_pauses_each_summer_still_has_thresholds():
    whole = weekly(0.04)
    paused = whole.with_values(np.where(np.abs(WEEKLY.phase(whole.periods) - 0.57) < 0.18, np.nan, whole.values))
    assert 6 <= quietest_month(paused) <= 8
    assert seasonal_thresholds(paused).high == pytest.approx(seasonal_thresholds(whole).high, rel=0.05)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ([4], "needs 3 whole seasons, and has 0"),
        (np.tile(YEAR, 2), "needs 3 whole seasons, and has 2"),
        (np.full(72, 50), "no clear yearly epidemic"),
        (np.zeros(72), "no clear yearly epidemic"),
    ],
)
def test_no_thresholds_without_three_seasons_and_an_epidemic(values, reason):
    with pytest.raises(EpivaneError, match=reason):
        seasonal_thresholds(series(values), 1)
