"""Days, quarters and years, through the commands."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from made import WEEK, by_weekday, days, months, quarters, years

import epivane

QUARTERS = quarters(np.random.default_rng(0).poisson(np.tile([900, 1700, 800, 600], 10)))
YEARS = years(np.random.default_rng(0).poisson(5000 * 0.95 ** np.arange(36)))
EACH = {"days": (days(by_weekday(120)), 14), "quarters": (QUARTERS, 8), "years": (YEARS, 5)}


@pytest.mark.parametrize("kind", EACH)
def test_backtest_fit_and_paths_take_every_frequency(kind):
    cases, horizon = EACH[kind]
    assert epivane.paths(cases, "ets", count=10).height == 10 * horizon
    assert epivane.fit(cases, "sarima").goodness["ljung_box_p"][0] > 0.01
    summary = epivane.backtest(cases, ["sarima", "naive"]).summary()
    wis = dict(summary.select("model", "wis").rows())
    assert wis["sarima"] < 0.7 * wis["naive"]


def test_months_and_quarters_are_summed_to_longer_periods():
    cases = months(np.arange(26) % 12 + 1)
    with pytest.warns(epivane.EpivaneWarning) as caught:
        summed = epivane.read(cases, frequency="quarterly")
    assert any("2017-Q1 (2 of 3 months)" in str(one.message) for one in caught)
    assert summed["value"].to_list() == [6, 15, 24, 33] * 2
    assert epivane.read(summed, frequency="yearly").rows() == [(date(2015, 1, 1), 78), (date(2016, 1, 1), 78)]
    with pytest.raises(epivane.EpivaneError, match="would have to be split"):
        epivane.read(summed, frequency="monthly")


def test_a_quarter_can_be_named_in_an_option():
    assert epivane.forecast(QUARTERS, "naive", until="2008-Q2")["date"][0] == date(2008, 7, 1)


def test_weekdays_that_are_never_reported_are_named():
    cases = days(by_weekday(70)).filter(pl.col("date").dt.weekday() < 6)
    with pytest.warns(epivane.EpivaneWarning) as caught:
        epivane.read(cases)
    assert any("No Saturday or Sunday has a value" in str(one.message) for one in caught)


@pytest.mark.parametrize("model", ["ets", "sarima", "count", "nar"])
def test_holidays_are_learned_where_the_country_is_given(model):
    cases = days(by_weekday(700, [400] * 7), date(2023, 12, 20))
    off = pl.col("date").cast(pl.Int32).is_in(_holidays())
    cases = cases.with_columns(cases=pl.when(off).then(pl.col("cases") // 3).otherwise("cases"))
    medians = epivane.forecast(cases, model, country="US", horizon=6)["q0.5"]
    assert medians[-2:].to_list() == pytest.approx([133, 400], rel=0.15)  # 25 and 26 December


def _holidays():
    import holidays

    return [(day - date(1970, 1, 1)).days for day in holidays.US(years=[2022, 2023]) if day.weekday() < 5]


def test_days_are_described_by_weekday_and_by_time_of_year():
    cases = days(by_weekday(4 * 365))
    summer = 1 + pl.col("date").dt.month().is_in([6, 7, 8])
    found = epivane.describe(cases.with_columns(pl.col("cases") * summer))
    assert found.weekdays["label"].to_list()[::6] == ["Mon", "Sun"]
    assert found.weekdays["share"].to_numpy() == pytest.approx(np.divide(WEEK, sum(WEEK)), abs=0.01)
    assert (found.summary["high_season"][0], found.season.height) == ("Jun-Aug", 52)
    assert found.annual.filter(year=2022)["periods"][0] == 365


def test_three_weeks_are_decomposed_by_weekday():
    found = epivane.describe(days(by_weekday(21)))
    assert found.stl["trend"].to_numpy() == pytest.approx(np.mean(WEEK), rel=0.1)
    assert "decomposition" in found.skipped["analysis"]


def test_quarters_have_a_season_and_years_have_none():
    summary = epivane.describe(QUARTERS).summary
    assert summary.select("first", "high_season", "peak").row(0) == ("2000-Q1", "Apr-Jun", "Q2")
    found = epivane.describe(YEARS)
    assert found.summary["annual_percent_change"][0] == pytest.approx(-5, abs=0.3)
    assert found.why_not("season") == found.why_not("stl") == "yearly data have no season"


def test_versions_of_quarters_are_forecast_without_a_nowcast():
    dated = epivane.read(QUARTERS)
    versions = pl.concat([dated[: 39 + later].with_columns(issue=date(2010, 1 + later, 5)) for later in (0, 1)])
    with pytest.warns(epivane.EpivaneWarning, match="no nowcast of quarterly data"):
        assert epivane.forecast(versions, "ets", as_of="issue")["horizon"].min() == 1
    with pytest.raises(epivane.EpivaneError, match="no nowcast of quarterly data"):
        epivane.nowcast(versions, as_of="issue")


def test_the_last_two_years_of_yearly_data_can_be_incomplete():
    cases = pl.DataFrame({"year": range(2010, 2022), "cases": [*range(100, 110), 60, 20]})
    table = epivane.forecast(cases, "naive", incomplete=2, horizon=1)
    assert table.select("horizon", "q0.5").rows() == [(h, pytest.approx(109, abs=1)) for h in (-1, 0, 1)]
    assert epivane.read(cases, incomplete=2).height == 10
