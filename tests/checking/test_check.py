import made
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from epivane.checking.check import check_panel
from epivane.checking.findings import Finding
from epivane.core.calendar import Calendar
from epivane.core.frequency import DAILY, Frequency

STEADY = 10 * made.seasonal(96) + np.arange(96) % 7
WEEKS = 10 * made.seasonal(208, season=52) + np.arange(208) % 7


def changed(values, **changes):
    values = np.array(values, float)
    for place, value in changes.items():
        values[int(place[2:])] = value
    return values


def check(*members, calendar=made.MONTHLY, **options):
    series = [made.series(values, calendar, key=str(key), start=0) for key, values in enumerate(members)]
    return check_panel(made.panel(*series), **options)


def found(*members, **options):
    """Each finding, by the series' position and the period."""
    rows = check(*members, **options).findings.select("position", "period", "finding", "action").rows()
    return {(position, period): Finding((words, action)) for position, period, words, action in rows}


@pytest.mark.parametrize("place", [0, 1, 50, 94])
@pytest.mark.parametrize("scale", [1, 1 / 43.21, 1e-4])
def test_a_typo_is_set_aside_in_counts_and_in_rounded_rates(place, scale):
    values = np.round(STEADY * scale, 4)
    values[place] *= 100
    checked = check(values)
    assert found(values) == {(0, place): Finding.TOO_HIGH}
    assert checked.reported.series[0].at(np.array([place])) == values[place]
    assert np.array_equal(checked.believed.series[0].known, np.delete(values, place))
    assert checked.tamed.series[0].known.max() == np.delete(values, place).max()


@pytest.mark.parametrize("place", [50, 94, 95])
def test_a_hundredth_is_set_aside_and_keeps_its_period(place):
    values = STEADY.copy()
    values[place] /= 100
    assert found(values) == {(0, place): Finding.TOO_LOW}
    assert check(values).reported.lasts == [95]


def test_a_spike_is_kept_but_models_learn_the_mean_of_its_neighbours():
    checked = check(values := changed(STEADY, at50=15_000))
    assert found(values) == {(0, 50): Finding.SPIKE}
    assert np.array_equal(checked.believed.series[0].values, values)
    assert checked.tamed.series[0].values[50] == pytest.approx((values[49] + values[51]) / 2, abs=0.5)


def test_a_single_value_set_aside_is_bridged_for_models_even_beside_a_wild_one():
    assert check(changed(STEADY, at49=900, at50=0, at51=1000)).tamed.series[0].values[50] == 950
    assert check(changed(STEADY, at49=900, at50=0, at51=90_000)).tamed.series[0].values[50] == 1800


def test_a_low_value_needs_less_evidence_near_the_end():
    noisy = np.tile([12, 25, 11, 20, 11, 22], 16)
    assert found(changed(noisy, at49=0, at94=0)) == {(0, 94): Finding.FALSE_ZERO}


def test_a_high_last_value_stays_unless_it_dwarfs_all_history():
    assert found(changed(STEADY, at95=70_000)) == {(0, 95): Finding.JUMP}
    assert check(changed(STEADY, at95=70_000)).tamed.series[0].values[-1] == 70_000
    assert found(changed(STEADY, at95=700_000)) == {(0, 95): Finding.TOO_HIGH}
    assert found([*[0, 1, 0, 0] * 10, 5000]) == {(0, 40): Finding.JUMP}


def test_a_typo_is_not_excused_by_an_outbreak_a_year_later():
    assert found(changed(STEADY, at80=60_000, at92=40_000)).keys() == {(0, 80), (0, 92)}


@pytest.mark.parametrize("apart", [1, 2, 3, 4])
@pytest.mark.parametrize("factors", [(100, 100), (12, 15), (1000, 20)])
def test_two_wild_values_do_not_excuse_each_other(apart, factors):
    values, places = WEEKS.copy(), [150, 150 + apart]
    values[places] *= factors
    assert found(values, calendar=made.WEEKLY).keys() == {(0, place) for place in places}
    assert check(values, calendar=made.WEEKLY).tamed.series[0].values == pytest.approx(WEEKS, rel=0.4)


def test_two_high_last_values_are_learned_as_they_are():
    values = [*STEADY, 900_000, 950_000]
    assert found(values) == dict.fromkeys([(0, 96), (0, 97)], Finding.JUMP)
    assert np.array_equal(check(values).tamed.series[0].values, values)


def test_a_strong_year_of_a_two_month_season_is_not_a_pair_of_spikes():
    assert not found(changed(np.tile([5, 4, 6, 5, 50, 60, 5, 3, 6, 4, 5, 4], 5), at40=300, at41=350))


def test_an_old_typo_is_no_record_for_a_last_value():
    assert found(changed(STEADY, at30=900_000, at95=700_000)) == dict.fromkeys([(0, 30), (0, 95)], Finding.TOO_HIGH)


def test_zeros_between_substantial_values_are_set_aside():
    assert found(changed(STEADY, at30=0, at60=0, at61=0)) == dict.fromkeys(
        [(0, 30), (0, 60), (0, 61)], Finding.FALSE_ZERO
    )


@pytest.mark.parametrize("zeros", [1, 2, 7, 12])
def test_closing_zeros_were_never_reports(zeros):
    checked = check([*STEADY, *[0] * zeros])
    assert np.array_equal(checked.reported.series[0].values, STEADY)
    assert checked.findings["action"].to_list() == ["set aside"] * zeros


def test_closing_zeros_begin_series_by_series_and_take_small_series_with_them():
    checked = check([*STEADY, 0, 0, 0], [*STEADY[:-1], 0, 0, 0, 0], [*[0, 1, 2] * 32, 0, 0, 0])
    assert checked.reported.lasts.tolist() == [95, 94, 95]


def test_the_end_of_one_series_says_nothing_of_another():
    assert not found(STEADY, [*[0, 1, 2] * 32, 0])
    assert check([*STEADY, 900], [*STEADY, 0, 0, 0]).reported.lasts.tolist() == [96, 95]


def test_one_false_zero_in_a_reported_period_does_not_end_its_series():
    checked = check(STEADY, changed(STEADY, at95=0), changed(STEADY, at94=0, at95=0))
    assert checked.reported.lasts.tolist() == [95, 95, 93]
    assert checked.tamed.lasts.tolist() == [95, 94, 93]


def test_a_period_only_begun_does_not_make_the_zeros_after_it_true():
    assert check([*STEADY, 3, 0, 0, 0]).tamed.lasts == [95]


def test_modest_counts_are_not_followed_by_many_zeros():
    noisy = np.tile([14, 60, 250, 400, 150, 50, 20, 8, 30, 7, 14, 14], 5)
    assert check([*noisy, 0, 0, 0, 0]).reported.lasts == [59]
    assert not found([*noisy, 0])


@pytest.mark.parametrize("place", [0, 1, 5, 11])
@pytest.mark.parametrize("scale", [1, 1 / 43.21])
def test_an_odd_case_among_closing_zeros_goes_with_them(place, scale):
    values = np.round(scale * np.append(WEEKS // 5, np.arange(12) == place), 4)
    assert check(values, calendar=made.WEEKLY).reported.lasts == [207]


def test_a_typo_in_rounded_rates_does_not_make_closing_zeros_true():
    rates = np.round(np.random.default_rng(0).poisson(70, 200) / 43.21, 1)
    assert check([*changed(rates, at180=1000 * rates[180]), 0, 0, 0], calendar=made.WEEKLY).reported.lasts == [199]


FLAT = 110 + np.arange(60) % 21


@pytest.mark.parametrize("end", [[130, 25], [901, 250]])
def test_a_fall_of_one_period_or_to_many_cases_excuses_no_zeros(end):
    assert check([*FLAT + 1000 * (end[0] > 200), *end, 0, 0, 0, 0]).reported.lasts == [61]


def test_a_lockdown_is_kept_and_named_but_models_do_not_learn_it():
    values = np.where(np.arange(60) // 5 == 8, 0, FLAT)
    assert found(values) == {(0, place): Finding.LULL for place in range(40, 45)}
    assert np.array_equal(check(values).believed.series[0].values, values)
    assert check(values).tamed.series[0].known.min() == 110


SEASON = [0, 0, 0, 0, 1, 110, 400, 60, 0, 0, 0, 0]
TRUE = {
    "an eliminated disease": ([*STEADY, *[0] * 36], made.MONTHLY),
    "the off-season": ([*SEASON * 4, *SEASON[:10]], made.MONTHLY),
    "a one-month season": ([5, 3, 4, 6, 300, 4, 5, 2, 3, 6, 4, 5] * 4, made.MONTHLY),
    "a lockdown": ([*WEEKS, 400, 120, 30, 6, 1, *[0] * 30], made.WEEKLY),
    "a fall over two months": ([*FLAT, 90, 25, *[0] * 10], made.MONTHLY),
    "a fall over four months": ([*FLAT, 100, 60, 30, 12, 0, 0, 0, 0], made.MONTHLY),
    "a fall that leaves a few cases": ([*FLAT, 50, 2, 0, 0, 0], made.MONTHLY),
    "a holiday week": (changed(WEEKS, at100=WEEKS[100] // 8), made.WEEKLY),
    "a yearly closure": (changed(WEEKS, at51=0, at103=0, at156=0, at207=0), made.WEEKLY),
    "a short outbreak": ([*[0, 1] * 20, 0, 90, 0, 0], made.MONTHLY),
    "a young epidemic": ([*[0] * 40, 1, 4, 16, 64, 256], made.WEEKLY),
    "closed weekends": (np.tile([90, 80, 85, 70, 95, 0, 0], 20), Calendar(DAILY)),
    "daily rows, then weekly batches": ([*WEEKS, *[0, 0, 0, 0, 0, 0, 7000] * 14], Calendar(DAILY)),
    "a rare disease": (np.random.default_rng(0).poisson(0.7, 300), made.WEEKLY),
}


@pytest.mark.parametrize("kind", TRUE)
def test_what_can_be_true_is_believed(kind):
    values, calendar = TRUE[kind]
    assert np.array_equal(check(values, calendar=calendar).believed.series[0].values, values)


@pytest.mark.parametrize("weekend", [(0, 0), (3, 1), (80, 40)])
@pytest.mark.parametrize("length", [21, 22, 26, 27, 200])
def test_quiet_weekends_are_believed_whichever_day_is_last(weekend, length):
    values = made.by_weekday(203, (*made.WEEK[:5], *weekend))[:length]
    assert found(values, calendar=made.DAILY) == {}


def test_closed_weekends_hide_no_error():
    values = made.by_weekday(140, (*made.WEEK[:5], 0, 0))
    assert found(changed(values, at58=0, at100=2500), calendar=made.DAILY) == {
        (0, 58): Finding.FALSE_ZERO,
        (0, 100): Finding.SPIKE,
    }


def test_a_zero_on_a_holiday_is_believed_where_the_country_is_known():
    values = changed(made.by_weekday(400, [200] * 7), at358=0)  # 25 December 1970
    assert found(values, calendar=made.DAILY) == {(0, 358): Finding.FALSE_ZERO}
    assert found(values, calendar=Calendar(DAILY, country="US")) == {}


def test_years_are_checked_too():
    years = Calendar(Frequency("yearly", "year", "M", 12, default_horizon=5, date_format="%Y"))
    assert found([*changed(STEADY[:15], at6=90_000), 0], calendar=years) == {
        (0, 6): Finding.TOO_HIGH,
        (0, 15): Finding.CLOSING_ZEROS,
    }


def test_a_stray_row_does_not_move_the_end():
    stray = [*STEADY, *[np.nan] * 8, 900]
    assert found(STEADY, stray) == {(1, 104): Finding.STRAY_ROW}
    assert check(STEADY, stray).reported.lasts.tolist() == [95, 95]
    assert found(stray) == {(0, 104): Finding.STRAY_ROW}


def test_a_row_is_stray_after_one_period_that_no_series_reports():
    assert found(STEADY, STEADY, [*STEADY, np.nan, 3]) == {(2, 97): Finding.STRAY_ROW}


def test_a_return_to_reporting_is_not_stray():
    back = [*STEADY, *[np.nan] * 8, 900]
    assert not found(back, back, back)
    assert not found([*back, 950])
    assert not found([*WEEKS, np.nan, np.nan, np.nan, 900], calendar=made.WEEKLY)
    assert not found(np.where(np.arange(105) // 8 == 5, np.nan, back))


@pytest.mark.parametrize("later", [[], [300], [600, 300, 20]])
def test_high_values_are_judged_in_incomplete_periods(later):
    assert found([*STEADY, 900_000, *later], incomplete=4) == {(0, 96): Finding.TOO_HIGH}
    assert found([*STEADY, 15_000, *later], incomplete=4) == {(0, 96): Finding.JUMP}


def test_an_incomplete_value_is_no_side_of_a_bridge():
    assert np.isnan(check([*STEADY, 900_000, 30], incomplete=1).tamed.series[0].values[96])


def test_two_later_periods_show_an_incomplete_value_to_be_lone():
    assert found([*STEADY, 70_000, 600, 300], incomplete=3) == {(0, 96): Finding.TOO_HIGH}
    assert found([*STEADY, 70_000, 600], incomplete=3) == {(0, 96): Finding.JUMP}


def test_low_incomplete_values_and_ignored_ones_are_not_judged():
    assert not found([*STEADY, 0], incomplete=1)
    assert check([*STEADY, 0], incomplete=1).reported.lasts == [96]
    assert not found([*changed(STEADY, at50=1e6), 0, 0], ignored=[(50, 50), (96, 97)])
    # The low last value is no sign that the outbreak before it has passed.
    assert found([*STEADY, 15_000, 900], incomplete=1) == {(0, 96): Finding.JUMP}


@given(
    st.lists(st.lists(st.sampled_from([0, 0, 1, 0.37, 40, 900, 1e6, np.nan]), max_size=40), min_size=1, max_size=4),
    st.integers(0, 2),
)
def test_only_the_values_named_are_changed(members, incomplete):
    checked = check(*members, incomplete=incomplete)
    for position, values in enumerate(members):
        own = checked.findings.filter(position=position)
        expected = np.array(values, float)
        assert np.array_equal(expected[own["period"].to_numpy()], own["value"].to_numpy())
        expected[own["period"].to_numpy()] = own["learned"].to_numpy()
        assert np.array_equal(checked.tamed.series[position].at(np.arange(len(values))), expected, equal_nan=True)
