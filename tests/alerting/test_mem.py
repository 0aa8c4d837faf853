import numpy as np
import pytest
from made import WEEKLY, days, months, series, weeks

import epivane
from epivane.alerting import mem
from epivane.alerting.seasons import SeasonSpan, cut_seasons, quietest_month
from epivane.core.errors import EpivaneError

YEAR = np.array([2, 4, 6, 10, 100, 200, 90, 12, 5, 3, 2, 1.0])
SIZES = np.array([1, 2, 0.5, 1.5, 1.2])


def seasonal_thresholds(values, season_start=None, weeks=None):
    return mem.seasonal_thresholds(values, SeasonSpan(season_start, weeks))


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


def in_winter(whole):
    numbers = np.array(
        [day.isocalendar().week for day in (WEEKLY.first_days(whole.periods) + np.timedelta64(3, "D")).tolist()]
    )
    return whole.with_values(np.where((numbers >= 40) | (numbers <= 20), whole.values, np.nan))


def test_the_newest_season_counts_once_surveillance_has_paused_and_not_before():
    paused = in_winter(weekly(0.04).until(2380))
    assert WEEKLY.date_of(paused.last).month == 5
    assert seasonal_thresholds(paused).years[-1] == WEEKLY.date_of(paused.last).year - 1
    assert seasonal_thresholds(paused.until(paused.last - 4)).years == seasonal_thresholds(paused).years[:-1]


def test_weeks_40_to_20_give_what_a_file_of_only_those_weeks_gives():
    whole = weekly(0.04)
    whole = whole.with_values(whole.values + 60)
    chosen, only = seasonal_thresholds(whole, weeks=(40, 20)), seasonal_thresholds(in_winter(whole))
    assert (chosen.onset, chosen.high, chosen.end, chosen.years) == (only.onset, only.high, only.end, only.years)
    assert chosen.onset < 0.9 * seasonal_thresholds(whole).onset
    found = epivane.thresholds(weeks(whole.values, WEEKLY.date_of(whole.last)), "naive", season_weeks="40..20")
    assert found.levels["onset"].item() == chosen.onset


def test_gaps_are_filled_as_in_r():
    numbers, gaps = np.arange(1, 53), np.array([8, 20, 21, 27]) - 1
    values = np.rint(10 + numbers % 7 + 1000 * np.exp(-0.5 * ((numbers - 26) / 3) ** 2))
    values[gaps] = np.nan
    _, seasons = cut_seasons(series(values, WEEKLY, start=int(WEEKLY.periods("2018-01-06"))), SeasonSpan(1))
    # From scripts/mem_golden.R, with sm 2.2-5.7.1, whose search for the width stops at about four digits.
    np.testing.assert_allclose(seasons[2018][gaps], [14.32623, 334.61696, 395.32173, 558.60722], rtol=1e-3)


def test_a_flat_season_has_an_epidemic_of_one_week():
    whole = weekly(0.04)
    flat = WEEKLY.dates(whole.periods - 26).astype("datetime64[Y]") == np.datetime64("2011")
    found = seasonal_thresholds(whole.with_values(np.where(flat, 100, whole.values)), 7)
    assert found.years == seasonal_thresholds(whole, 7).years
    assert found.medium < 0.9 * seasonal_thresholds(whole, 7).medium


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        *((weeks, {"season_weeks": text}, "season_weeks") for text in ("40", "40..60", "a..b", "40..44", "53..20")),
        (weeks, {"season_weeks": "40..20", "season_start": 9}, "Give one"),
        (months, {"season_weeks": "40..20"}, "for weekly data"),
        (days, {}, "sum the days"),
    ],
)
def test_a_span_or_a_frequency_that_gives_no_seasons_is_refused(frame, options, message):
    with pytest.raises(EpivaneError, match=message):
        epivane.thresholds(frame(np.tile(YEAR, 5)), "naive", **options)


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
