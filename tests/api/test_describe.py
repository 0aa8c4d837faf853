import json
import sys
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import epivane
from epivane.cli.app import run


def monthly(values, **keys):
    dates = [date(2010 + month // 12, month % 12 + 1, 1) for month in range(len(values))]
    frame = pl.DataFrame({"date": dates, "cases": np.asarray(values, dtype=float)})
    return frame.with_columns(**{name: pl.lit(key) for name, key in keys.items()})


def rising(level=200, n=96, seed=0):
    """Ten percent more each year, with a peak in April."""
    time = np.arange(n)
    return np.random.default_rng(seed).poisson(level * 1.1 ** (time / 12) * np.exp(np.sin(2 * np.pi * time / 12)))


@pytest.fixture
def terminal(tmp_path, monkeypatch, capsys):
    def describe(frame, *arguments):
        frame.write_csv(tmp_path / "cases.csv")
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        monkeypatch.setenv("COLUMNS", "120")
        monkeypatch.setenv("TERM", "dumb")
        return run(["describe", str(tmp_path / "cases.csv"), *arguments]), *capsys.readouterr()

    return describe


def test_the_summary_finds_the_trend_and_the_season():
    row = epivane.describe(monthly(rising())).summary.row(0, named=True)
    assert row["change_lower"] < 10 < row["change_upper"] < 11
    assert (row["seasonal"], row["high_season"], row["peak"]) == (True, "Feb-Jun", "Apr")


def test_only_the_tables_asked_for_are_made_and_pandas_stays_pandas():
    result = epivane.describe(pd.DataFrame(monthly(rising()).to_dict(as_series=False)), tables="hp")
    assert list(result.tables) == ["hp", "skipped"]
    assert list(result.hp.columns) == ["date", "value", "trend", "cycle"]
    assert isinstance(result.hp, pd.DataFrame)


def test_a_short_series_keeps_its_summary_row_and_says_what_it_lacks():
    result = epivane.describe(pl.concat([monthly(rising(), site="a").tail(3), monthly(rising(), site="b")]), by="site")
    assert result.summary["seasonal"].to_list() == [None, True]
    assert result.stl["site"].unique().to_list() == ["b"]
    assert result.skipped.filter(analysis="stl").rows() == [("a", "stl", "needs at least 24 values, and there are 3")]


def test_a_table_that_no_series_supports_says_why():
    with pytest.raises(AttributeError, match="the values do not vary"):
        _ = epivane.describe(monthly([7] * 48)).adf


def test_ignored_years_leave_the_annual_change():
    values = rising()
    values[72:] //= 10
    change = epivane.describe(monthly(values), ignore="2016-01..2017-12", years="2010..2013").annual_change
    assert change["last_year"].to_list() == [2015, 2013]
    assert change["percent"].to_list() == pytest.approx([10, 10], abs=1.5)


def test_yearly_rates_are_compared():
    rates = {"men": [4.1, 4.6, 3.8, 4.4, 5.0], "women": [2.5, 2.9, 2.2, 3.1, 2.7]}
    rows = [(2008 + year, sex, rate) for sex, own in rates.items() for year, rate in enumerate(own)]
    found = epivane.describe(pl.DataFrame(rows, ["year", "sex", "rate"], orient="row"), compare="sex").comparison
    assert found["t", "p_value"].row(0) == pytest.approx(tuple(stats.ttest_ind(*rates.values())))


def test_groups_are_compared_on_their_own_rates_within_each_other_key():
    people = {"female": 2e6, "male": 1e6}
    cases = {(site, sex): rising(seed=len(site + sex)) for site in ("a", "bcd") for sex in people}
    frame = pl.concat(monthly(y, site=site, sex=sex, people=people[sex]) for (site, sex), y in cases.items())
    found = epivane.describe(frame, value="cases", by="site", compare="sex", population="people").comparison
    assert found["site", "sex", "other"].rows() == [("a", "female", "male"), ("bcd", "female", "male")]
    rates = [1e5 * cases["a", sex].reshape(8, 12).sum(axis=1) / people[sex] for sex in people]
    assert found["t", "p_value"].row(0) == pytest.approx(stats.ttest_ind(*rates)[:2])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tables": "anual"}, "Did you mean 'annual'"),
        ({"tables": "comparison"}, "needs compare="),
        ({"years": "2017..2011"}, "FROM..TO"),
        ({"transform": "ln"}, "no transform 'ln'"),
        ({"stl_seasonal": 12}, "odd number"),
        ({"compare": "sex"}, "needs 2 to 40 groups"),
        ({"compare": "sexx"}, "^compare: there is no column 'sexx'. Did you mean 'sex'"),
        ({"compare": "sex", "by": "sight"}, "^by: there is no column 'sight'"),
    ],
)
def test_mistakes_are_refused_with_a_remedy(options, message):
    with pytest.raises(epivane.EpivaneError, match=message):
        epivane.describe(monthly(rising(), sex="male"), **options)


def test_the_terminal_tells_the_findings_in_words(terminal):
    status, out, _ = terminal(monthly(rising()), "--population", "1000000")
    assert status == 0
    assert all(words in out for words in ("2010-2017: rising", "high in Feb-Jun", "per 100,000 a year", "By month"))


@pytest.mark.parametrize("values", [[0] * 48, [7] * 48, [5, 2, 9]])
def test_the_terminal_says_what_was_left_out(terminal, values):
    status, out, _ = terminal(monthly(values))
    assert (status, "Left out" in out) == (0, True)


def test_many_series_get_a_line_each_whatever_their_key_is_called(terminal):
    frame = pl.concat([monthly([0] * 5, total="[none]"), monthly(rising(), total="many")])
    status, out, _ = terminal(frame, "--by", "total")
    assert (status, "[none]" in out, "Feb-Jun" in out) == (0, True, True)


def test_an_impossible_table_is_refused_with_its_reason(terminal):
    status, _, error = terminal(monthly([5, 2, 9]), "--table", "stl")
    assert (status, "needs at least 24 values" in error) == (2, True)


def test_json_has_every_table_of_each_series(terminal):
    _, out, _ = terminal(pl.concat([monthly(rising(), site=site) for site in "ab"]), "--by", "site", "--json")
    records = [json.loads(line) for line in out.splitlines()]
    assert [(record["site"], len(record["stl"]), len(record["adf"])) for record in records] == [
        ("a", 96, 4),
        ("b", 96, 4),
    ]


def test_a_description_of_some_tables_can_be_shown(capsys):
    epivane.describe("example:rotaBB", by="age", tables="hp").show()
    assert "cycle" in capsys.readouterr().out
