import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.diagnostic import acorr_ljungbox
from statsmodels.tsa import stattools
from statsmodels.tsa.adfvalues import mackinnonp
from statsmodels.tsa.filters.hp_filter import hpfilter
from statsmodels.tsa.seasonal import STL, seasonal_decompose

from epivane.core import frequency
from epivane.core.calendar import Calendar
from epivane.core.errors import EpivaneError
from epivane.core.panel import Series
from epivane.diagnostics.annual import Years, compare_years
from epivane.diagnostics.description import ANALYSES, DescribeSettings, describe_series
from epivane.diagnostics.lag_tests import mackinnon_p_value

MONTHLY, ISO, MMWR = Calendar(frequency.MONTHLY), Calendar(frequency.WEEKLY), Calendar(frequency.WEEKLY, weekday=5)

# statsmodels announces that its tuples will become objects.
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def series(values, calendar=MONTHLY, first="2010-01-04"):
    return Series((), int(calendar.periods(first)), np.asarray(values, dtype=float), calendar)


def seasonal(n, period=12.0, seed=0):
    rng, time = np.random.default_rng(seed), np.arange(n)
    return rng.poisson(100 * np.exp(0.6 * np.sin(2 * np.pi * time / period) + rng.normal(0, 0.04, n).cumsum())) * 1.0


def table(one, name, **options):
    return {column: np.asarray(values) for column, values in describe_series(one, [name], **options)[name].items()}


def rows(found, differences):
    return {column: values[found["differences"] == differences] for column, values in found.items()}


def differenced(values, kind, season):
    values = np.diff(values) if kind in ("regular", "both") else values
    return values[season:] - values[:-season] if kind in ("seasonal", "both") else values


def reason(one, name):
    tables = describe_series(one, [name])
    assert name not in tables
    return tables["skipped"]["reason"][0]


@pytest.mark.parametrize("kind", ["none", "regular", "seasonal", "both"])
@pytest.mark.parametrize(("calendar", "n"), [(MONTHLY, 60), (MONTHLY, 168), (ISO, 400)])
def test_tests_on_lags_equal_statsmodels(calendar, n, kind):
    values = seasonal(n, calendar.year_length)
    one, changes = series(values, calendar), differenced(values, kind, calendar.season)
    found = rows(table(one, "correlations"), kind)
    lags = len(found["lag"])
    np.testing.assert_allclose(found["acf"], stattools.acf(changes, nlags=lags)[1:], atol=1e-10)
    np.testing.assert_allclose(found["pacf"], stattools.pacf(changes, nlags=lags, method="ywm")[1:], atol=1e-8)
    np.testing.assert_allclose(found["bound"], 1.96 / np.sqrt(len(changes)))
    box, expected = rows(table(one, "ljung_box"), kind), acorr_ljungbox(changes, lags)
    np.testing.assert_allclose([box["q"], box["p_value"]], expected.to_numpy().T, rtol=1e-7)
    adf = rows(table(one, "adf"), kind)
    found = [adf[column][0] for column in ("statistic", "p_value", "lags", "n")]
    np.testing.assert_allclose(found, stattools.adfuller(changes)[:4], rtol=1e-6)


def test_decompositions_equal_statsmodels():
    values = seasonal(100)
    one = series(values, first="2010-05-01")
    np.testing.assert_allclose(table(one, "hp")["trend"], hpfilter(values, 14_400)[1])
    found = table(one, "decomposition")
    additive, ratios = (seasonal_decompose(values, model, period=12) for model in ("additive", "multiplicative"))
    np.testing.assert_allclose(found["trend"], additive.trend)
    np.testing.assert_allclose(found["seasonal"], additive.seasonal)
    np.testing.assert_allclose(found["remainder"], additive.resid, atol=1e-9)
    np.testing.assert_allclose(found["seasonal_ratio"], ratios.seasonal)
    np.testing.assert_allclose(found["remainder_ratio"], ratios.resid)
    np.testing.assert_allclose(table(one, "season")["index"][4], additive.seasonal[0])
    np.testing.assert_allclose(table(one, "stl")["trend"], STL(values, period=12).fit().trend)


def test_stl_takes_its_windows_and_the_transform():
    values = seasonal(100)
    chosen = DescribeSettings(transform="log", stl_seasonal=13, stl_trend=25, stl_robust=True)
    expected = STL(np.log(values), period=12, seasonal=13, trend=25, robust=True).fit()
    np.testing.assert_allclose(table(series(values), "stl", settings=chosen)["seasonal"], expected.seasonal)


@pytest.mark.parametrize("wrong", [{"stl_seasonal": 8}, {"stl_trend": 1}, {"hp_lambda": 0}, {"hp_lambda": np.nan}])
def test_impossible_settings_are_refused(wrong):
    with pytest.raises(EpivaneError, match="must be"):
        DescribeSettings(**wrong)


def test_seasonality_is_the_anova_of_ratios_to_the_trend():
    values = seasonal(96)
    ratios = (values / seasonal_decompose(values, period=12).trend).reshape(8, 12)
    expected = stats.f_oneway(*(month[~np.isnan(month)] for month in ratios.T))
    found = table(series(values), "seasonality")
    np.testing.assert_allclose([found["f"][0], found["p_value"][0]], expected[:2])
    assert (found["seasonal"][0], found["peak"][0], found["df2"][0]) == (True, "Apr", 72)


def test_high_season_runs_over_the_new_year():
    pattern = np.tile([9, 9, 1, 1, 1, 9, 1, 1, 1, 1, 1, 9], 6)
    found = table(series(np.random.default_rng(0).poisson(50 * pattern)), "seasonality")
    assert found["high_season"][0] == "Jun, Dec-Feb"
    assert found["high_share"][0] == pytest.approx(36 / 44, abs=0.01)


def test_smooth_weekly_waves_seldom_pass_for_a_season():
    rng = np.random.default_rng(0)
    waves = [np.exp(np.convolve(rng.normal(size=420), np.ones(8) / 8, "valid")) for _ in range(200)]
    assert np.mean([table(series(wave, ISO), "seasonality")["seasonal"][0] for wave in waves]) < 0.03


@pytest.mark.parametrize(("calendar", "first", "long_year"), [(ISO, "2013-12-30", 2015), (MMWR, "2014-01-04", 2014)])
def test_weekly_years_follow_their_week_numbers(calendar, first, long_year):
    one = series(np.full(4 * 52 + 1, 10), calendar, first)
    annual = table(one, "annual")
    assert annual["complete"].all()
    assert annual["year"][annual["periods"] == 53].tolist() == [long_year]
    assert table(one, "annual_change")["percent"][0] == pytest.approx(0, abs=1e-9)


def test_annual_change_uses_complete_years_of_each_span():
    values = seasonal(126)
    values[30] = np.nan
    found = table(series(values, first="2009-07-01"), "annual_change", settings=DescribeSettings(years=((2015, 2018),)))
    years, totals = np.arange(2010, 2020), values[6:].reshape(10, 12).sum(axis=1)
    for row, chosen in enumerate([years != 2012, (years >= 2015) & (years <= 2018)]):
        line = stats.linregress(years[chosen], np.log(totals[chosen]))
        lower = line.slope - stats.t.ppf(0.975, chosen.sum() - 2) * line.stderr
        expected = [100 * np.expm1(line.slope), 100 * np.expm1(lower), line.pvalue]
        np.testing.assert_allclose([found[column][row] for column in ("percent", "lower", "p_value")], expected)


def test_a_population_turns_counts_into_rates():
    one, people = series(np.full(48, 50)), np.repeat(1e6 * 1.1 ** np.arange(4), 12)
    annual = table(one, "annual", population=people)
    assert (annual["total"][0], annual["rate"][0]) == pytest.approx((600, 60))
    assert table(one, "annual_change", population=people)["percent"][0] == pytest.approx(100 / 1.1 - 100)
    assert table(one, "hp", population=people)["value"][0] == 5


def test_groups_are_compared_over_their_shared_complete_years():
    men, women = seasonal(96, seed=1), seasonal(84, seed=2)
    found = compare_years(Years.of(series(men), None), Years.of(series(women, first="2011-01-01"), None))
    a, b = men[12:].reshape(7, 12).sum(axis=1), women.reshape(7, 12).sum(axis=1)
    np.testing.assert_allclose([found["t"][0], found["p_value"][0]], stats.ttest_ind(a, b)[:2])
    np.testing.assert_allclose(found["paired_p_value"][0], stats.ttest_rel(a, b).pvalue)


def test_gaps_are_not_closed_up_or_filled_in():
    whole = seasonal(144)
    values = whole.copy()
    values[[20, 50, 51, 90]] = np.nan
    acf = rows(table(series(values), "correlations"), "none")["acf"]
    np.testing.assert_allclose(acf, stattools.acf(values, nlags=36, missing="conservative")[1:])
    for name in ("decomposition", "stl"):
        gapped, full = table(series(values), name), table(series(whole), name)
        assert np.nanmax(np.abs(gapped["trend"] / full["trend"] - 1)) < 0.05
        assert np.isnan(gapped["remainder"][np.isnan(values)]).all()
    bends = np.diff(np.eye(144), 2, axis=0)
    trend = np.linalg.solve(np.diag(~np.isnan(values)) + 14_400 * bends.T @ bends, np.nan_to_num(values))
    np.testing.assert_allclose(table(series(values), "hp")["trend"], trend)


def test_ljung_box_keeps_its_size_when_a_third_is_missing():
    rng = np.random.default_rng(0)
    noise = [np.where(rng.random(150) < 0.33, np.nan, rng.normal(10, 1, 150)) for _ in range(400)]
    p_values = [table(series(values).with_values(values), "ljung_box")["p_value"][11] for values in noise]
    assert 0.02 < np.mean(np.array(p_values) < 0.05) < 0.09


def test_what_cannot_be_done_is_left_out_with_its_reason():
    assert reason(series([7] * 48), "adf") == "the values do not vary"
    assert reason(series([0] * 48), "annual_change") == "a year without cases has no logarithm"
    assert reason(series([12, 9, 17]), "stl") == "needs at least 24 values, and there are 3"
    assert "exactly alike" in reason(series(np.tile(np.arange(1, 13), 5)), "seasonality")
    line = describe_series(series(0.1 * np.arange(60)), ["correlations"])
    assert set(line["correlations"]["differences"]) == {"none"}
    assert line["skipped"]["analysis"] == [f"correlations ({kind})" for kind in ("regular", "seasonal", "both")]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.sampled_from([MONTHLY, ISO, MMWR]),
    st.integers(1, 200),
    st.sampled_from([0, 0.02, 1, 1e9]),
    st.sampled_from([0, 0.05, 0.6]),
    st.sampled_from(["none", "log"]),
    st.sampled_from([None, 1e5, np.nan]),
)
def test_any_series_gives_each_table_or_a_reason(calendar, n, level, gaps, transform, people):
    rng = np.random.default_rng(n)
    values = rng.poisson(level, n).astype(float)
    values[1:-1][rng.random(max(n - 2, 0)) < gaps] = np.nan
    population = people and np.full(n, people)
    tables = describe_series(series(values, calendar), ANALYSES, DescribeSettings(transform), population)
    assert set(ANALYSES) - {"weekdays"} <= {*tables, *tables.get("skipped", {"analysis": ()})["analysis"]}
    for found in tables.values():
        assert len({len(column) for column in found.values()}) == 1
        assert not any(np.isinf(c).any() for c in map(np.asarray, found.values()) if c.dtype == float)


def test_statsmodels_and_numba_are_imported_only_when_used():
    code = "import sys, epivane.diagnostics.description, epivane.diagnostics.residuals"
    code += "; sys.exit('statsmodels' in sys.modules or 'numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_dickey_fuller_p_value_is_mackinnons():
    statistics = np.linspace(-20, 4, 241)
    expected = [mackinnonp(statistic, regression="c", N=1) for statistic in statistics]
    assert list(map(mackinnon_p_value, statistics)) == pytest.approx(expected, rel=1e-9)
