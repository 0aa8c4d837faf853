from pathlib import Path

import numpy as np
import polars as pl
import pytest
from made import WEEKLY, panel, seasonal, series
from scipy import stats

import epivane
from epivane.alerting.farrington import _upper_quantile, farrington_limits
from epivane.core.run import Run

GOLDEN = pl.read_csv(Path(__file__).parents[1] / "golden" / "farrington.csv", try_parse_dates=True)


def limits(*members, last=1, jobs=1):
    return farrington_limits(panel(*members), np.arange(1 - last, 1) + members[0].last, Run(jobs=jobs))


def test_weekly_limits_are_those_of_r():
    ours = epivane.alert("example:campyDE", method="farrington", value="cases", last=60)
    theirs = GOLDEN.filter(series="campyDE")
    assert theirs["alert"].any()
    assert ours.select("date", "threshold", "alert").rows() == theirs.select("date", "threshold", "alert").rows()
    np.testing.assert_allclose(ours["expected"], theirs["expected"], rtol=1e-6)  # seven digits were kept


def test_monthly_limits_are_those_of_r_but_for_its_counting_time_in_days():
    ours = epivane.alert("example:rotaBB", method="farrington", by="age", last=12)
    both = ours.join(GOLDEN, left_on=["age", "date"], right_on=["series", "date"], suffix="_r")
    assert len(both) == 60
    assert both["alert"].to_list() == both["alert_r"].to_list()
    both = both.drop_nulls("threshold_r")
    np.testing.assert_allclose(both["expected"], both["expected_r"], rtol=0.005)
    np.testing.assert_allclose(both["threshold"], both["threshold_r"], atol=1)


def test_the_threshold_is_the_quantile_of_a_negative_binomial_or_poisson():
    means = np.array([0.001, 0.3, 4, 90, 2e4, 3e8])
    for dispersion in (1.001, 2.5, 400):
        wanted = stats.nbinom.ppf(0.99, means / (dispersion - 1), 1 / dispersion)
        np.testing.assert_array_equal(_upper_quantile(means, np.full(6, dispersion), 0.99), wanted)
    np.testing.assert_array_equal(_upper_quantile(means, np.ones(6), 0.99), stats.poisson.ppf(0.99, means))


def test_the_last_half_year_does_not_move_the_threshold():
    values = seasonal(260, 52)
    raised = np.concatenate([values[:-27], 5 * values[-27:]])
    made = limits(series(values, WEEKLY), series(raised, WEEKLY, "b"))
    assert made.threshold[0] == made.threshold[1]


def test_a_past_outbreak_is_weighed_down():
    values = np.random.default_rng(0).poisson(20, 260).astype(float)
    struck = values.copy()
    struck[-105] = 300
    made = limits(series(values, WEEKLY), series(struck, WEEKLY, "b"))
    assert made.expected[1, 0] == pytest.approx(made.expected[0, 0], rel=0.1)  # unweighted, it would be half higher


def test_a_series_alone_has_the_same_limits_as_in_a_batch_on_two_threads():
    members = [series(seasonal(300, 52, seed) * (seed + 1), WEEKLY, str(seed)) for seed in range(12)]
    np.testing.assert_array_equal(
        limits(*members, last=52, jobs=2).expected[7], limits(members[7], last=52).expected[0]
    )


@pytest.mark.parametrize("place", [None, 0, 48, 60, 150, 230])
def test_zeros_and_a_lone_case_give_a_small_threshold(place):
    values = np.zeros(260)
    values[place or slice(0)] = 1
    threshold = limits(series(values, WEEKLY), last=30).threshold
    assert ((threshold >= 0) & (threshold <= 2) & ~np.signbit(threshold)).all()


def test_four_years_and_a_half_window_are_needed():
    made = limits(series(seasonal(51)), last=3)
    assert np.isnan(made.threshold[0]).tolist() == [True, False, False]
    reason = "too little history: needs 4 years, back to 2014-12; try `--method auto`"
    assert made.reasons[0].tolist() == [reason, None, None]


def test_a_season_that_is_mostly_missing_has_no_threshold():
    values = seasonal(72)
    values[[22, 23, 24, 34, 35, 36, 47]] = np.nan
    assert "over half of the baseline months are missing" in limits(series(values)).reasons[0, 0]


def test_rates_have_no_threshold():
    assert "not counts" in limits(series(seasonal(72) / 370)).reasons[0, 0]
