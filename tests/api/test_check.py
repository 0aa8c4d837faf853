from datetime import date

import numpy as np
import polars as pl
import pytest
from made import months, regions, seasonal, weeks
from polars.testing import assert_frame_equal

import epivane

pytestmark = pytest.mark.filterwarnings("ignore::epivane.EpivaneWarning")

CLEAN = seasonal(96)
WEEKS = seasonal(260, 52)


def times(values, place, factor):
    values = values.copy()
    values[place] *= factor
    return values


def test_check_lists_each_value_and_read_still_shows_it():
    cases = regions({"a": months(times(CLEAN, 12, 1000)), "b": months(times(CLEAN, -1, 12))})
    assert epivane.check(cases, by="region").drop("finding").rows() == [
        ("a", date(2016, 1, 1), 1000 * CLEAN[12], "set aside"),
        ("b", date(2022, 12, 1), 12 * CLEAN[-1], "kept"),
    ]
    assert epivane.read(cases, by="region")["value"].max() == 1000 * CLEAN[12]
    assert epivane.check(cases, by="region", as_is=True).is_empty()


def test_the_command_line_lists_findings_and_other_commands_name_them(command):
    months([*CLEAN, 0, 0, 0]).write_csv("cases.csv")
    status, out, err = command("check cases.csv")
    assert (status, len(out.splitlines()), err) == (0, 4, "")
    assert "closing zeros after substantial values: 2023-01 to 2023-03" in command("forecast cases.csv")[2]
    assert command("forecast cases.csv --as-is")[2] == ""


@pytest.mark.parametrize("model", ["auto", "ets"])
def test_closing_zeros_change_no_forecast_unless_they_are_believed(model):
    clean, closed = months(CLEAN), months([*CLEAN, 0, 0, 0])
    assert_frame_equal(epivane.forecast(closed, model), epivane.forecast(clean, model))
    assert epivane.forecast(closed, model, as_is=True)["q0.5"][0] < 20


@pytest.mark.parametrize("model", ["auto", "sarima", "ets", "count"])
@pytest.mark.parametrize("factor", [0.01, 15, 100])
def test_one_wild_value_moves_no_model_far(model, factor):
    clean, wild = (epivane.forecast(months(values), model) for values in (CLEAN, times(CLEAN, -6, factor)))
    assert np.abs(wild["q0.5"] / clean["q0.5"] - 1).mean() < 0.05
    assert (wild["q0.975"] / clean["q0.975"]).max() < 1.2


def test_a_typo_does_not_spread_to_related_series():
    def others(first):
        cases = regions({"a": weeks(first), "b": weeks(seasonal(260, 52, 1)), "c": weeks(seasonal(260, 52, 2))})
        return epivane.forecast(cases, by="region").filter(pl.col("region") != "a")["q0.975"]

    assert np.abs(others(times(WEEKS, -2, 100)) / others(WEEKS) - 1).max() < 0.05


@pytest.mark.parametrize("method", ["auto", "farrington", "forecast"])
@pytest.mark.parametrize("factor", [20, 1000])
def test_an_old_wild_value_hides_no_outbreak(method, factor):
    cases = weeks(times(times(WEEKS, -54, factor), -2, 3))
    assert epivane.alert(cases, method=method, last=2)["alert"].to_list() == [True, False]


@pytest.mark.parametrize("place", [-1, -2])
def test_a_value_set_aside_still_raises_an_alert(place):
    cases = weeks(times(WEEKS, place, 1000))
    assert epivane.check(cases)["action"].to_list() == ["set aside"]
    assert epivane.alert(cases).filter("alert")["value"].to_list() == [1000 * WEEKS[place]]


def test_a_false_zero_is_not_cleared():
    row = epivane.alert(weeks(times(WEEKS, -2, 0))).row(-2, named=True)
    assert (row["value"], row["alert"], row["reason"]) == (0, None, "set aside: a zero among substantial values")


def test_a_jump_raises_an_alert_in_a_series_too_short_for_a_threshold(tmp_path):
    cases = weeks(times(WEEKS[:100], -1, 12))
    assert epivane.alert(cases, method="farrington")["alert"].to_list() == [None, None, None, True]
    both = regions({"a": cases, "b": weeks(WEEKS[:100])})
    report = epivane.report(both, "naive", by="region", origins=1, output=tmp_path / "report.html")
    assert report.summary["alert"][0]


@pytest.mark.parametrize(("stray", "alerts"), [(3, []), (900, [date(2023, 9, 1)])])
def test_a_stray_row_moves_neither_incomplete_nor_the_periods_checked(stray, alerts):
    clean = regions({"a": months(CLEAN), "b": months(CLEAN)})
    cases = regions({"a": months(CLEAN), "b": months([*CLEAN, *[np.nan] * 8, stray])})
    assert_frame_equal(*(epivane.forecast(one, by="region", incomplete=1) for one in (cases, clean)))
    checked = epivane.alert(cases, by="region")
    assert checked["date"].unique().sort().to_list() == [date(2022, month, 1) for month in (10, 11, 12)] + alerts


@pytest.mark.parametrize("later", [[30], [np.nan, 3]])
def test_one_series_ahead_of_the_rest_does_not_cancel_incomplete(later):
    def others(first):
        cases = regions({"a": months(first), **dict.fromkeys("bcdef", months(times(CLEAN, -1, 0.25)))})
        return epivane.forecast(cases, "ets", by="region", incomplete=1).filter(region="b")

    assert_frame_equal(others([*CLEAN, *later]), others(CLEAN))


def test_a_stray_row_is_the_only_warning_unless_it_is_believed(command):
    regions({"a": months(CLEAN), "b": months([*CLEAN, *[np.nan] * 8, 3])}).write_csv("cases.csv")
    err = command("forecast cases.csv --by region")[2]
    assert (err.count("Warning"), "a lone row" in err) == (1, True)
    assert "end early" in command("forecast cases.csv --by region --as-is")[2]


def test_an_impossible_incomplete_value_is_no_floor():
    wild, clean = (epivane.forecast(weeks(times(WEEKS, -1, factor)), incomplete=1) for factor in (1000, 0.1))
    assert_frame_equal(wild, clean, rel_tol=0.01)


def test_two_old_typos_hide_no_outbreak():
    assert epivane.alert(weeks(times(times(WEEKS, [-53, -52], 100), -1, 3)))["alert"][-1]


@pytest.mark.parametrize(("place", "named"), [(-3, True), (-40, False)])
def test_the_top_of_a_report_names_a_recent_spike(place, named, tmp_path):
    cases = regions({"a": weeks(times(WEEKS, place, 1000)), "b": weeks(WEEKS)})
    one, both = (
        epivane.report(rows, "naive", by="region", origins=1, output=tmp_path / "report.html").path.read_text()
        for rows in (cases.filter(region="a"), cases)
    )
    assert ("A recent spike" in one, "No unusual rise" in one) == (named, not named)
    assert ("A recent spike, which may be" in both) == named


def test_rates_rounded_to_two_decimals_give_the_forecast_of_their_counts():
    counts = np.random.default_rng(0).poisson(np.geomspace(40, 0.5, 100))
    exact, rounded = (epivane.forecast(months(values))["mean"] for values in (counts, np.round(counts / 43.21, 2)))
    assert 43.21 * rounded.sum() == pytest.approx(exact.sum(), rel=0.01)


def test_a_typo_moves_neither_thresholds_nor_the_description():
    clean, wild = months(CLEAN), months(times(CLEAN, 86, 1000))
    levels = [epivane.thresholds(one, "naive").levels.select("onset", "high") for one in (clean, wild)]
    assert_frame_equal(*levels, rel_tol=0.1)
    summaries = [epivane.describe(one).annual.select("year", "total") for one in (clean, wild)]
    assert_frame_equal(*summaries, rel_tol=0.03)


def test_a_kept_spike_counts_in_totals_but_not_in_the_season():
    values = times(CLEAN, 45, 20)
    summary = epivane.describe(months(values)).summary.row(0, named=True)
    assert (summary["total"], summary["highest"]) == (values.sum(), values[45])
    assert summary["peak"] == epivane.describe(months(CLEAN)).summary["peak"][0]


def test_each_origin_is_checked_with_nothing_later():
    # Only the value after it shows the spike to be lone, so at its own origin it must stand.
    values = times(CLEAN, 90, 100)
    scores = epivane.backtest(months(values), "naive", horizon=1, origins=8, step=1).scores.filter(model="naive")
    for origin, mean in scores.select("origin", "mean").rows():
        assert mean == epivane.forecast(months(values), "naive", horizon=1, until=origin)["mean"][0]
    assert scores["mean"].max() == values[90]


def test_outcomes_set_aside_are_not_scored_and_kept_ones_are():
    values = [*times(times(CLEAN, 90, 100), 93, 20), 0, 0]
    scores = epivane.backtest(months(values), "naive", test=8).scores.filter(model="naive")
    assert scores["value"].to_list() == [values[place] for place in (88, 89, 91, 92, 93, 94, 95)]


def test_the_report_and_the_chart_show_what_is_set_aside(tmp_path):
    cases = months([*times(CLEAN, 90, 1000), 0, 0])
    page = epivane.report(cases, "naive", origins=1, output=tmp_path / "report.html").path.read_text()
    assert "Set aside: July 2022 (so far above" in page
    rows = next(iter(epivane.plot(cases, "naive").to_dict()["datasets"].values()))
    aside = [(row["aside"], row["value"]) for row in rows if row["aside"] is not None]
    assert aside == [(1000 * CLEAN[90], None), (0, None), (0, None)]
    assert max(row["aside_at"] or 0 for row in rows) < 1000


def test_a_stray_date_of_a_line_list_is_listed():
    onsets = pl.date_range(date(2022, 1, 3), date(2023, 1, 1), eager=True).append(pl.Series([date(2023, 12, 24)]))
    cases = pl.DataFrame({"onset": onsets})
    found = epivane.check(pl.concat([cases, cases.head(-1)]), frequency="weekly")
    assert found.drop("finding").rows() == [(date(2023, 12, 24), 1, "set aside")]
