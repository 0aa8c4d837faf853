from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from epivane.core.cases import to_panel

MONDAY = date(2021, 1, 4)
NEW = np.random.default_rng(0).poisson(100 + 60 * np.sin(np.arange(156) / 8))


def table(step=7, **columns):
    length = len(next(iter(columns.values())))
    return pl.DataFrame({"date": [MONDAY + timedelta(step * n) for n in range(length)], **columns})


def restarting(first_week):
    return np.concatenate([part.cumsum() for part in np.split(NEW, range(first_week, 156, 52))])


@pytest.mark.parametrize("totals", [NEW.cumsum(), restarting(52), restarting(39)], ids=["always", "year", "season"])
def test_running_totals_are_refused_unless_the_user_or_a_header_names_them(read, refusal, totals):
    assert "--measure cumulative" in refusal(table(cases=totals))
    assert read(table(cases=totals), measure="cumulative").values == NEW.tolist()
    named = read(table(CumulativeCases=totals))
    assert (named.values, "running totals" in named.warned) == (NEW.tolist(), True)
    assert read(table(cases=totals), measure="cases").values == totals.tolist()


def test_a_total_that_began_long_ago_has_no_first_period(read, refusal):
    assert "--measure" in refusal(table(cases=10**6 + NEW[:30].cumsum()))
    assert read(table(cum=10**6 + NEW.cumsum())).values == [None, *NEW[1:]]


@pytest.mark.parametrize("growth", [1.05, 1.1, 1.3, 2])
@pytest.mark.parametrize("weeks", [8, 16, 30])
def test_a_young_outbreak_is_no_running_total(read, growth, weeks):
    cases = np.sort(np.random.default_rng(1).poisson(20 * growth ** np.arange(weeks)))
    assert read(table(cases=cases)).values == cases.tolist()
    assert read(table(cases=[0, 1, 2, 0, *cases])).values[4:] == cases.tolist()


def test_a_sum_over_the_last_days_is_no_running_total(read):
    assert read(table(cumulative_14_days=NEW)).values == NEW.tolist()


def test_corrections_and_slips_cost_only_their_own_periods(read, refusal):
    totals = NEW.cumsum()
    totals[30:] -= 300
    totals[60], totals[90], totals[120:123] = totals[60] * 100, totals[90] // 100, 0
    assert "--measure" in refusal(table(cases=totals))
    result = read(table(cases=totals), measure="cumulative")
    missing = [30, 60, 61, 90, 91, 120, 121, 122, 123]
    assert result.values == [None if week in missing else cases for week, cases in enumerate(NEW)]


def test_totals_on_irregular_days_are_spread_over_the_days_between(read):
    days = [0, 6, 15, 27, 33, 42, 50, 55]
    reports = pl.DataFrame({"date": [MONDAY + timedelta(day) for day in days], "n": [3 * day + 3 for day in days]})
    assert read(reports, measure="cumulative", frequency="weekly").values == [21] * 8


def test_a_key_may_name_totals_and_unnamed_ones_fail_alone(read):
    kinds = {"new": NEW, "year to date": restarting(52), "total": NEW.cumsum()}
    long = pl.concat(table(cases=values).with_columns(kind=pl.lit(kind)) for kind, values in kinds.items())
    cases = read(long, by="kind").cases
    assert [series.values.tolist() for series in to_panel(cases)] == [NEW.tolist(), [], NEW.tolist()]
    assert list(cases.failures) == [("total",)]


def test_new_cases_beside_running_totals_are_not_differenced(read):
    assert list(read(table(new=NEW, total=NEW.cumsum()), measure="cumulative").cases.failures) == [("new",)]


def test_quiet_series_among_running_totals_are_refused_with_them(refusal):
    assert "--measure" in refusal(table(a=NEW.cumsum(), b=(NEW // 2).cumsum(), c=[0] * 150 + [1] * 6))


def test_weekdays_alone_make_whole_weeks_beside_running_totals(read):
    days = (
        table(1, new=[0, 4, 2, 2, 2, 0, 0] * 6)
        .filter(pl.col("date").dt.weekday() < 6)
        .with_columns(cum=pl.col("new").cum_sum())
    )
    assert read(days, frequency="weekly").cases.frame.filter(series="new")["value"].to_list() == [10] * 6


@pytest.mark.parametrize(
    ("header", "measure", "week"),
    [
        ("cases", "cases", 28),
        ("new_icu_patients", "cases", 28),
        ("icu_beds", "occupancy", 4),
        ("Cases per 100,000", "rate", 4),
        ("percentPositive", "percent", 4),
        ("ILI (%)", "percent", 4),
    ],
)
def test_the_measure_decides_whether_days_are_summed_or_averaged(read, header, measure, week):
    result = read(table(1, **{header: [1, 2, 3, 4, 5, 6, 7] * 2}), frequency="weekly")
    assert (to_panel(result.cases).series[0].measure, result.values) == (measure, [week] * 2)


def test_days_that_may_not_be_summed_are_asked_about(read, refusal):
    for days in (table(1, hospitalised=NEW[:14]), table(1, flu=NEW[:14] / 7.3)):
        assert "--measure occupancy" in refusal(days, frequency="weekly")
    beds = table(1, hospitalised=[4, None, 6, None, 8, 2, 5, 9])
    assert read(beds, frequency="weekly", measure="occupancy").values == [5]


def test_ceilings_are_100_percent_or_the_population(read):
    def ceiling(frame, **options):
        return to_panel(read(frame, **options).cases).series[0].ceiling

    assert ceiling(table(positive=["12.5%", "40%", "9%"])) == ceiling(table(n=NEW / 2), measure="percent") == 100
    assert ceiling(table(n=NEW), population=900) == 900
    for frame in (table(n=NEW), table(rate=NEW // 9), table(pct=NEW * 9)):
        assert ceiling(frame, population=50) == np.inf


def test_short_running_totals_are_told_by_their_straight_start_or_by_their_company(read, refusal):
    steady = np.random.default_rng(2).poisson(40, (4, 14))
    assert "--measure" in refusal(table(cases=steady[0].cumsum()))
    short = dict(zip("abcd", steady[:, :9].cumsum(axis=1), strict=True))
    assert "--measure" in refusal(table(**short))
    assert read(table(a=short["a"])).values == short["a"].tolist()


def test_an_outbreak_that_slows_in_every_region_is_no_running_total(read):
    curve = 20_000 / (1 + np.exp(4 - np.arange(16) / 2.2))
    regions = {name: np.random.default_rng(seed).poisson(curve) for seed, name in enumerate("abcdefgh")}
    assert not read(table(**regions)).cases.failures


def test_large_counts_that_rise_steadily_are_no_running_total(read):
    cases = np.random.default_rng(3).poisson(20_000 * 1.015 ** np.arange(90))
    assert read(table(cases=cases)).values == cases.tolist()


def test_totals_that_only_their_columns_name_may_come_on_irregular_days(read):
    days = np.array([0, 6, 15, 27, 33, 42, 50, 55])
    reports = {
        "date": [MONDAY + timedelta(int(day)) for day in days],
        "cum_cases": 3 * days + 3,
        "cum_deaths": days + 1,
    }
    assert read(pl.DataFrame(reports), frequency="weekly").values == [21] * 8 + [7] * 8


@pytest.mark.parametrize("header", ["ricoverati", "casos activos", "Intensivpatienten", "cases_last_7_days"])
def test_patients_in_other_languages_and_rolling_sums_are_not_summed_unasked(refusal, header):
    assert "--measure" in refusal(table(1, **{header: NEW[:14]}), frequency="weekly")


def test_years_that_keep_rising_are_running_totals_only_if_named_so(read):
    frame = pl.DataFrame({"year": range(2005, 2021), "cases": NEW[:16].cumsum()})
    assert read(frame).values == frame["cases"].to_list()
    assert read(frame.rename({"cases": "cumulative cases"})).values == NEW[:16].tolist()
