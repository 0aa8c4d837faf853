from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from made_reports import WEEKS, end_of, history_of, reports, versions_of, waves

from epivane.core.calendar import Calendar
from epivane.core.errors import EpivaneError
from epivane.core.frequency import DAILY, MONTHLY
from epivane.core.quantiles import COLUMNS, MEDIAN
from epivane.nowcasting.nowcast import nowcast, nowcast_panel

SHARES = [0.4, 0.3, 0.2, 0.1]
DAYS = Calendar(DAILY, country="DE")
LOW, HIGH = COLUMNS.index("q0.025"), COLUMNS.index("q0.975")
COUNTS = waves(12, 90)
FRAME = reports(COUNTS, SHARES)
TODAY = end_of(70)


def judge(frame, counts, steps, max_delay=21, calendar=WEEKS, window=1, **settings):
    """The medians' summed error as a share of the truth, and the coverage of the 95% ranges."""
    versions, made, truths = versions_of(frame, calendar, **settings), [], []
    for step in steps:
        made.append(nowcast(versions, end_of(step, calendar), max_delay, window).quantiles[:, -3:])
        truths.append(sum(counts[:, step - back - 2 : step - back + 1] for back in range(window)))
    quantiles, truth = np.array(made), np.array(truths)
    covered = (quantiles[..., LOW] <= truth) & (truth <= quantiles[..., HIGH])
    return np.abs(quantiles[..., MEDIAN] - truth).sum() / truth.sum(), covered.mean()


def moved(frame, steps, days):
    """The frame with the releases at the end of these weeks put off."""
    late = pl.col("as_of").is_in([end_of(step) for step in steps])
    frame = frame.with_columns(pl.col("as_of") + pl.duration(days=late.cast(pl.Int64) * days))
    return frame.unique(["position", "period", "as_of"], keep="last", maintain_order=True)


def test_the_table_has_each_period_that_is_not_final_with_what_was_reported():
    table = nowcast(versions_of(FRAME), TODAY, 21).to_frame()
    known = FRAME.filter(pl.col("as_of") == TODAY, pl.col("period") > WEEKS.containing(np.datetime64(TODAY)) - 3)
    assert table.columns == ["position", "period", "reported", "complete", "mean", *COLUMNS]
    assert table.select("position", "period", "reported").rows() == known.drop("as_of").rows()
    np.testing.assert_allclose(table["complete"].to_numpy().reshape(12, 3).mean(axis=0), [0.9, 0.7, 0.4], atol=0.02)
    quantiles = table.select(COLUMNS).to_numpy()
    assert (np.diff(quantiles) >= 0).all() and (quantiles % 1 == 0).all()


@pytest.mark.parametrize("window", [1, 3])
@pytest.mark.parametrize(("calendar", "max_delay"), [(WEEKS, 21), (DAYS, 3), (Calendar(MONTHLY), 89)], ids=str)
def test_steady_delays_are_undone_with_honest_ranges(calendar, max_delay, window):
    frame = reports(COUNTS, SHARES, calendar)
    error, coverage = judge(frame, COUNTS, range(60, 84, 2), max_delay + 3 * (max_delay > 80), calendar, window)
    assert error < 0.055 and 0.89 < coverage < 0.99  # counting noise alone gives an error of 0.04


def test_a_window_is_less_certain_than_its_parts_would_say_when_they_err_together():
    rng = np.random.default_rng(1)
    counts = waves(10, 100, level=5000)
    # A whole release is slow or quick, so every open period is low or high at once.
    hazards = 0.3 * np.exp(rng.normal(0, 0.3, (10, 108)))[:, np.arange(100)[:, None] + np.arange(8)]
    shares = np.diff(-np.expm1(-hazards.cumsum(axis=2)), axis=2, prepend=0, append=1)
    assert judge(reports(counts, shares), counts, range(60, 90, 2), 56, window=4)[1] > 0.9


def test_delays_that_have_changed_are_followed():
    shares = np.where(np.arange(90)[:, None] < 60, [0.2, 0.3, 0.3, 0.2], [0.6, 0.25, 0.1, 0.05])
    assert judge(reports(COUNTS, shares), COUNTS, [72, 76])[0] < 0.12  # the old delays would give 0.7


def test_quiet_weekends_and_holidays_are_not_taken_for_a_fall():
    counts = waves(6, 260, level=400)
    days = np.datetime64(end_of(0, DAYS)) + np.arange(260)[:, None] + np.arange(10)
    open_days = np.is_busday(days, holidays=["2019-04-19", "2019-04-22", "2019-05-01", "2019-05-30", "2019-06-10"])
    shares = np.diff(-np.expm1(-np.where(open_days, 0.6, 0.12).cumsum(axis=1)), axis=1, prepend=0, append=1)
    frame = reports(counts, shares, DAYS)
    ascension = (np.datetime64("2019-05-30") - days[0, 0]).astype(int)
    assert judge(frame, counts, range(200, 207), 10, DAYS)[0] < 0.08
    known, unknown = (judge(frame, counts, [ascension], 10, calendar)[0] for calendar in (DAYS, Calendar(DAILY)))
    assert known < 0.7 * unknown


def test_a_release_that_came_a_day_late_is_that_weeks_release():
    late = nowcast(versions_of(moved(FRAME, [60, 66, 69], days=1)), TODAY, 23)
    np.testing.assert_array_equal(late.quantiles, nowcast(versions_of(FRAME), TODAY, 23).quantiles)


def test_skipped_releases_are_not_weeks_without_reports():
    error, coverage = judge(moved(FRAME, [63, 69], days=7), COUNTS, [70, 71])
    assert error < 0.07 and coverage > 0.9
    made = nowcast(versions_of(moved(FRAME, [63, 69], days=7)), TODAY, 21)
    np.testing.assert_allclose(made.usual_share.mean(axis=0), [0.9, 0.7, 0.4], atol=0.01)


def test_a_restated_history_is_not_expected_to_happen_again():
    restated = FRAME.with_columns(pl.col("value") * pl.when(pl.col("as_of") >= end_of(66)).then(2).otherwise(1))
    assert judge(restated, 2 * COUNTS, [70, 71])[0] < 0.06


def test_values_that_are_revised_downwards_are_expected_to_fall():
    excess = FRAME.with_columns(
        value=(pl.col("value").last() * 1.5 - 0.5 * pl.col("value")).round().over("position", "period")
    )
    made = nowcast(versions_of(excess), TODAY, 21)
    assert (made.complete[:, -1] > 1.2).all() and judge(excess, COUNTS, [70])[0] < 0.02


def test_where_reports_only_add_no_quantile_is_below_them():
    counts = waves(30, 90, level=2)
    made = nowcast(versions_of(reports(counts, SHARES)), TODAY, 21)
    assert (made.quantiles >= made.reported[..., None]).all() and (made.mean >= made.reported).all()


def test_data_that_is_never_revised_is_left_as_it_is():
    made = nowcast(versions_of(reports(COUNTS, [1.0])), TODAY, 21)
    np.testing.assert_array_equal(made.quantiles[..., LOW + 3], made.reported)
    np.testing.assert_array_equal(made.quantiles[..., HIGH - 5], made.reported)


def test_a_period_without_a_report_gets_the_prior():
    made = nowcast(versions_of(FRAME), TODAY + timedelta(3), 24)
    assert (made.reported[:, -1] == 0).all()
    assert np.abs(made.quantiles[:, -1, MEDIAN] / COUNTS[:, 71] - 1).mean() < 0.2


def test_an_outbreak_shows_in_its_first_reports():
    counts = COUNTS.copy()
    counts[0, 70] *= 6
    made = nowcast(versions_of(reports(counts, SHARES)), TODAY, 21)
    assert made.quantiles[0, -1, MEDIAN] == pytest.approx(counts[0, 70], rel=0.25)


@pytest.mark.parametrize("continuous", [True, False])
def test_sparse_districts_without_rows_for_zeros_borrow_their_delays(continuous):
    counts = waves(150, 90, level=1)
    frame = reports(counts, SHARES).filter(pl.col("value") > 0)
    made = nowcast(versions_of(frame, continuous=continuous), end_of(8), 21)
    assert made.mean[:, -1].sum() == pytest.approx(counts[:, 8].sum(), rel=0.2)
    assert judge(frame, counts, [8, 40, 70], continuous=continuous)[1] > 0.95


def test_series_learn_from_those_that_are_reported_alike_whichever_column_says_so():
    counts = waves(40, 90, level=4)
    quick = np.arange(40) % 2 == 0
    frame = reports(counts, np.where(quick[:, None, None], [0.95, 0.05, 0, 0], [0.1, 0.3, 0.3, 0.3]))
    keys = [(str(position // 2), str(position % 2)) for position in range(40)]
    made = nowcast(versions_of(frame, keys=keys), end_of(12), 21)
    shares = [made.reported[rows, -1].sum() / made.mean[rows, -1].sum() for rows in (quick, ~quick)]
    assert shares[0] > 0.88 and shares[1] < 0.17
    swapped = nowcast(versions_of(frame, keys=[key[::-1] for key in keys]), end_of(12), 21)
    np.testing.assert_array_equal(swapped.mean, made.mean)


def test_two_versions_give_wider_ranges_than_many_and_one_is_refused():
    def since(step):
        return versions_of(FRAME.with_columns(pl.col("as_of").clip(end_of(step))))

    few, many = (np.ptp(nowcast(since(step), TODAY, 21).quantiles, axis=2).sum() for step in (69, 0))
    assert few > 1.2 * many
    with pytest.raises(EpivaneError, match="at least two different days"):
        nowcast(since(70), TODAY, 21)


def test_nothing_reported_after_today_is_used():
    newcomer = (
        reports(waves(1, 90), SHARES).filter(pl.col("as_of") > TODAY).with_columns(position=pl.col("position") + 12)
    )
    later = pl.concat([FRAME, newcomer]).with_columns(pl.col("value") * (1 + 0.37 * (pl.col("as_of") > TODAY)))
    made, cut = nowcast(versions_of(later), TODAY), nowcast(versions_of(FRAME.filter(pl.col("as_of") <= TODAY)), TODAY)
    assert made.to_frame().equals(cut.to_frame()) and list(made.failures) == [12]


def test_the_order_of_series_and_rows_plays_no_part():
    frame = reports(waves(300, 40, level=20), SHARES)
    order = np.random.default_rng(0).permutation(300)
    shuffled = frame.with_columns(position=order[frame["position"]]).sample(fraction=1, shuffle=True, seed=0)
    made, other = (nowcast(versions_of(one), end_of(35), 21) for one in (frame, shuffled))
    np.testing.assert_array_equal(other.mean[order], made.mean)


def test_rates_give_the_counts_answer_on_their_own_scale_and_stay_below_the_ceiling():
    counts = nowcast(versions_of(FRAME), TODAY, 21)
    rates = versions_of(FRAME.with_columns(pl.col("value") * 0.37))
    np.testing.assert_allclose(nowcast(rates, TODAY, 21).mean, counts.mean * 0.37, rtol=1e-3)
    panel = history_of(rates, TODAY)
    capped = panel.with_series(replace(series, ceiling=100) for series in panel)
    assert nowcast_panel(rates, capped, TODAY, 21).quantiles.max() == 100


def test_a_series_that_ended_long_ago_fails_alone_unless_its_zeros_are_left_out():
    frame = FRAME.filter((pl.col("position") > 0) | (pl.col("as_of") < end_of(20)))
    made = nowcast(versions_of(frame), TODAY, 21)
    assert list(made.failures) == [0] and made.to_frame()["position"].min() == 1
    silent = nowcast(versions_of(frame.filter(position=0), continuous=True), end_of(500), 21)
    assert not silent.failures and (silent.quantiles[..., HIGH - 3] == 0).all()


@pytest.mark.parametrize(("shares", "days"), [([0.125] * 8, 49), ([0.1] * 10, 63), ([1.0], 35)])
def test_the_maximum_delay_is_chosen_from_the_data_despite_a_restatement(shares, days):
    frame = reports(COUNTS, shares)
    old = frame.filter(pl.col("as_of") < end_of(50)).unique(["position", "period"], keep="last")
    old = old.filter(pl.col("period") < WEEKS.containing(np.datetime64(end_of(38))))
    restated = old.with_columns(pl.col("value") * 3 // 2, as_of=end_of(50))
    assert nowcast(versions_of(pl.concat([frame, restated])), TODAY).max_delay == days


@pytest.mark.parametrize("seed", range(40))
def test_any_table_gives_finite_ordered_quantiles(seed):
    rng = np.random.default_rng(seed)
    calendar, rows = [WEEKS, DAYS, Calendar(MONTHLY)][seed % 3], rng.integers(2, 300)
    periods = calendar.containing(np.datetime64(TODAY)) - rng.integers(0, rng.integers(1, 60), rows)
    days = calendar.first_days(periods) + rng.integers(-3, 90, rows)
    values = rng.choice([0, 1, 1e-6, 1e9]) * rng.pareto(1, rows).round()
    frame = pl.DataFrame({"position": rng.integers(0, 3, rows), "period": periods, "as_of": days, "value": values})
    versions = versions_of(frame, calendar, continuous=seed % 2 == 0)
    made = nowcast(versions, days.max().item(), rng.choice([None, 1, 30, 300]), rng.choice([1, 7]))
    quantiles = np.delete(made.quantiles, list(made.failures), axis=0)
    assert np.isfinite(quantiles).all() and (np.diff(quantiles) >= 0).all() and (quantiles >= 0).all()


def test_a_zero_is_doubted_only_while_reports_are_due():
    counts = COUNTS.copy()
    counts[0, [66, 70]] = 0
    made = nowcast(versions_of(reports(counts, SHARES)), TODAY, 49)
    assert made.mean[0, 2] < 1 and made.quantiles[0, -1, HIGH] > 100


def test_a_disease_left_out_of_todays_release_is_as_incomplete_as_a_week_ago():
    keys = [(str(position // 6), str(position % 6)) for position in range(12)]
    frame = FRAME.filter((pl.col("position") < 6) | (pl.col("as_of") != TODAY))
    made = nowcast(versions_of(frame, keys=keys), TODAY, 21)
    np.testing.assert_allclose(made.quantiles[6:, :2, MEDIAN].sum(axis=0), COUNTS[6:, 68:70].sum(axis=0), rtol=0.1)
