"""`nowcast`, and what the other commands make of reports that come late."""

import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from made import regions, weeks
from polars.testing import assert_frame_equal

import epivane

pytestmark = pytest.mark.filterwarnings("ignore::epivane.EpivaneWarning")

FIRST, WEEKS = date(2018, 1, 1), 270
MONDAYS = [FIRST + timedelta(7 * week) for week in range(WEEKS)]
TODAY = MONDAYS[-1] + timedelta(6)
SHARES = [0.25, 0.4, 0.25, 0.1]  # of a week's cases, reported by its own Sunday and by each of the next
LATE = {"date": "date", "value": "cases", "reported": "reported", "today": TODAY}


def reports(last_level=200, level=200, seed=0):
    """Cases added on each Sunday, also after TODAY."""
    means = np.outer([level] * (WEEKS - 1) + [last_level], SHARES)
    counts = np.random.default_rng(seed).poisson(means)
    rows = [
        (MONDAYS[week], MONDAYS[week] + timedelta(6 + 7 * lag), int(n)) for (week, lag), n in np.ndenumerate(counts)
    ]
    return pl.DataFrame(rows, schema=["date", "reported", "cases"], orient="row")


def finals(table):
    return table.group_by("date").agg(pl.sum("cases")).sort("date")


def test_a_nowcast_restores_what_is_missing():
    made = epivane.nowcast(reports(), **LATE).tail(3)
    known = finals(reports().filter(pl.col("reported") <= TODAY)).tail(3)
    assert made.select("date", "reported").rows() == known.rows()
    assert made["complete"].to_list() == pytest.approx([0.9, 0.65, 0.25], abs=0.07)
    assert finals(reports()).tail(3)["cases"].is_between(made["q0.01"], made["q0.99"]).all()
    assert (made["q0.01"] >= made["reported"]).all()


def test_added_counts_versions_and_a_folder_of_exports_are_the_same_data(tmp_path):
    added = reports().filter(pl.col("date") >= MONDAYS[-30], pl.col("reported") <= TODAY)
    versions = added.select("date", pl.col("cases").cum_sum().over("date"), as_of="reported")
    for day in versions["as_of"].unique():
        finals(added.filter(pl.col("reported") <= day)).write_csv(tmp_path / f"export {day}.csv")
    expected = epivane.nowcast(versions, date="date", as_of="as_of", max_delay=21)
    assert_frame_equal(epivane.nowcast(tmp_path, max_delay=21), expected)
    from_added = epivane.nowcast(added, **LATE, max_delay=21)
    assert from_added["reported"].equals(expected["reported"])
    assert from_added["q0.5"].to_list() == pytest.approx(expected["q0.5"].to_list(), rel=0.03)


@pytest.mark.parametrize("function", [epivane.nowcast, epivane.forecast, epivane.alert])
def test_nothing_reported_after_today_is_used(function):
    changed = reports().with_columns(cases=pl.when(pl.col("reported") > TODAY).then(9999).otherwise("cases"))
    assert_frame_equal(function(changed, **LATE), function(reports().filter(pl.col("reported") <= TODAY), **LATE))


def test_a_forecast_starts_from_the_nowcast_and_carries_its_doubt():
    made, now = epivane.forecast(reports(), "naive", **LATE), epivane.nowcast(reports(), **LATE)
    assert made.filter(horizon=0).select("date", "q0.1", "q0.5").row(0) == now.select("date", "q0.1", "q0.5").row(-1)
    first = made.filter(horizon=1).row(0, named=True)
    assert (first["date"], first["q0.5"]) == (TODAY + timedelta(1), pytest.approx(now["q0.5"][-1]))
    final = epivane.forecast(finals(reports()), "naive").row(0, named=True)
    assert first["q0.95"] - first["q0.05"] > 1.1 * (final["q0.95"] - final["q0.05"])
    as_reported = epivane.forecast(reports(), "naive", **LATE, incomplete=0)
    assert as_reported.select("horizon", "q0.5").row(0) == (1, now["reported"][-1])


def test_an_outbreak_raises_an_alert_before_its_cases_are_in(tmp_path):
    quiet, outbreak = (
        epivane.alert(reports(level), method="farrington", **LATE).row(-1, named=True) for level in (160, 700)
    )
    assert (quiet["alert"], outbreak["alert"]) == (False, True)
    assert outbreak["value"] < outbreak["threshold"] < outbreak["nowcast"]
    assert quiet["chance"] < 0.1 < 0.9 < outbreak["chance"]
    report = epivane.report(reports(700), **LATE, origins=2, output=tmp_path / "page.html")
    assert report.summary["alert"][0]
    assert f"had {outbreak['value']:.0f} cases so far, and should end at about" in report.path.read_text()


def test_there_is_no_all_clear_while_the_threshold_may_be_passed(tmp_path):
    rows = {level: epivane.alert(reports(level), **LATE).row(-1, named=True) for level in range(300, 900, 40)}
    doubtful = [level for level, row in rows.items() if 0.1 <= row["chance"] < 0.45]
    assert doubtful
    assert {rows[level]["alert"] for level in doubtful} == {None}
    report = epivane.report(reports(doubtful[0]), **LATE, origins=2, output=tmp_path / "page.html")
    assert (report.summary["alert"][0], "Too early to say" in report.path.read_text()) == (None, True)


def test_twice_the_usual_reports_get_no_all_clear_whatever_the_nowcast():
    assert [epivane.alert(reports(level), **LATE)["alert"][-1] for level in (240, 440)] == [False, None]


def test_a_week_still_running_raises_an_alert_once_it_is_past_the_threshold():
    early = pl.DataFrame({"date": [TODAY + timedelta(1)], "reported": [TODAY + timedelta(2)], "cases": [900]})
    options = LATE | {"today": TODAY + timedelta(2)}
    assert epivane.alert(reports(), **options)["date"][-1] == MONDAYS[-1]
    rows = epivane.alert(pl.concat([reports(), early]), **options)
    assert rows.select("date", "value", "alert").row(-1) == (TODAY + timedelta(1), 900, True)


def test_a_backtest_sees_each_origin_as_it_was_known_and_scores_only_final_values():
    scores = epivane.backtest(reports(), "naive", **LATE, horizon=2, origins=3).scores.filter(model="naive")
    truth = dict(finals(reports()).rows())
    assert scores["value"].to_list() == [truth[day] for day in scores["date"]]
    origin = scores["origin"][0]
    then = epivane.forecast(reports(), "naive", **LATE | {"today": origin + timedelta(6)}, horizon=2)
    assert scores.filter(origin=origin)["q0.9"].equals(then.filter(pl.col("horizon") > 0)["q0.9"])


@pytest.mark.parametrize("window", [1, 3])
def test_backtest_and_score_agree_on_nowcasts_beside_the_uncorrected_count(window, tmp_path):
    cases, options = regions({"a": reports(), "b": reports(20, 20, seed=1)}), {"by": "region", "max_delay": 21}
    result = epivane.backtest(cases, **LATE, **options, nowcast=True, origins=5, window=window)
    assert result.summary()["model"].to_list() == ["nowcast", "uncorrected"]
    assert result.summary()["relative_wis"][0] < 0.5
    origin = result.scores["origin"][0]
    path = tmp_path / "nowcast.csv"
    epivane.nowcast(cases, **LATE | {"today": origin + timedelta(6)}, **options, window=window, output=path)
    columns, order = ["region", "model", "date", "value", "wis"], ["region", "model", "date"]
    scored = epivane.score(path, cases, **LATE, per="forecast").select(columns).sort(order)
    assert_frame_equal(scored, result.scores.filter(origin=origin).select(columns).sort(order))
    uncorrected = result.scores.filter(model="uncorrected")
    assert uncorrected["wis"].to_list() == pytest.approx((uncorrected["value"] - uncorrected["mean"]).abs().to_list())


def test_a_daily_line_list_is_nowcast_by_day_and_drawn(command):
    rng = np.random.default_rng(0)
    onsets = np.datetime64("2024-01-01") + rng.integers(0, 120, 6000)
    pl.DataFrame({"onset": onsets, "notified": onsets + rng.poisson(3, 6000)}).write_csv("in.csv")
    status, *_ = command("nowcast in.csv --date onset --reported notified --today 2024-04-20 -o out.csv --plot out.svg")
    table = pl.read_csv("out.csv")
    assert (status, table["date"][-2:].to_list()) == (0, ["2024-04-19", "2024-04-20"])
    assert table["q0.5"][-3:].to_list() == pytest.approx([50] * 3, rel=0.25)
    assert "Reported so far" in Path("out.svg").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("nowcast final.csv", "--reported"),
        ("forecast final.csv --max-delay 7", "--max-delay needs versions"),
        ("nowcast late.csv --date date --reported reported --max-delay 0", "--max-delay must be between"),
        ("nowcast late.csv --date date --reported reported --window 0", "--window must be between"),
        ("backtest late.csv --date date --reported reported --nowcast --horizon 2", "--horizon is for forecasts"),
        ("backtest final.csv --window 2", "--window is for nowcasts"),
    ],
)
def test_a_refusal_names_the_option(command, line, message):
    reports().write_csv("late.csv"), finals(reports()).write_csv("final.csv")
    status, out, err = command(line)
    assert (status, out, message in err) == (2, "", True)


@pytest.mark.parametrize("model", ["auto", "naive", "count"])
def test_without_versions_an_incomplete_count_is_a_floor_and_a_high_one_lifts_what_follows(model):
    past = np.random.default_rng(0).poisson(100, 150).tolist()
    low, usual, high = (epivane.forecast(weeks([*past, last]), model, incomplete=1) for last in (10, 100, 250))
    blind = epivane.forecast(weeks([*past, None]), model, horizon=9)
    assert_frame_equal(low.drop("horizon"), blind.drop("horizon"))
    assert (usual["q0.01"][0] >= 100, high["q0.01"][0] >= 250) == (True, True)
    assert high["q0.99"][0] > 280
    assert high["q0.5"][1] > 180 and high["q0.5"][1] > high["q0.5"][-1] > usual["q0.5"][-1]


def test_an_incomplete_week_that_is_already_high_is_not_called_baseline():
    options = {"value": "cases", "until": "2011-06-06", "horizon": 1}
    levels = epivane.thresholds("example:campyDE", **options, incomplete=2).levels
    assert levels.select("date", "intensity").row(0) == (date(2011, 6, 6), "very high")


def known(frame):
    return frame.filter(pl.col("reported") <= TODAY)


def scaled(frame, week, factor):
    return frame.with_columns(cases=pl.when(date=MONDAYS[week]).then(pl.col("cases") * factor).otherwise("cases"))


@pytest.mark.parametrize("factor", [60, 1000])
def test_one_huge_week_does_not_lift_the_weeks_after_it(factor):
    late = scaled(reports(10, 10), -3, factor)
    assert epivane.nowcast(late, **LATE)["q0.5"][-2:].max() < 25
    assert not any(epivane.alert(late, **LATE)["alert"][-2:])


def test_a_typo_in_the_latest_version_is_not_taken_for_a_delay():
    typo = pl.when(date=MONDAYS[-3], reported=TODAY).then(200_000).otherwise("cases")
    medians = epivane.nowcast(reports().with_columns(cases=typo), **LATE)["q0.5"][-2:]
    np.testing.assert_allclose(medians, 200, rtol=0.25)
    forecast = epivane.forecast(reports().with_columns(cases=typo), horizon=1, **LATE)
    np.testing.assert_allclose(forecast["q0.5"][-4:], 200, rtol=0.25)


def test_a_value_set_aside_as_a_typo_moves_no_other_weeks_nowcast():
    typo = pl.when(date=MONDAYS[-4], reported=TODAY).then(20_000).otherwise("cases")
    clean, faulty = (epivane.alert(table, **LATE) for table in (reports(), reports().with_columns(cases=typo)))
    np.testing.assert_allclose(faulty["nowcast"][-2:], clean["nowcast"][-2:], rtol=0.05)
    assert faulty["alert"][-4:].to_list() == [True, False, False, False]  # it may still be an outbreak


@pytest.mark.parametrize("window", [1, 2])
def test_the_nowcast_names_a_typo_and_keeps_it_out_of_other_weeks(window):
    typo = reports().with_columns(cases=pl.when(date=MONDAYS[-4], reported=TODAY).then(20_000).otherwise("cases"))
    with pytest.warns(epivane.EpivaneWarning, match="taken for a typo"):
        faulty = epivane.nowcast(typo, window=window, **LATE)
    clean, believed = epivane.nowcast(reports(), window=window, **LATE), epivane.nowcast(typo, as_is=True, **LATE)
    np.testing.assert_allclose(faulty["q0.975"][-2:], clean["q0.975"][-2:], rtol=0.05)
    assert faulty["reported"][-5 + window] > 20_000
    assert believed["q0.975"][-1] > 1.1 * epivane.nowcast(reports(), **LATE)["q0.975"][-1]


def test_reports_that_refute_the_forecast_of_the_running_week_replace_it_by_the_nowcast():
    late = scaled(reports(10, 10), -1, 30).with_columns(pl.col("reported") - timedelta(3))
    options = LATE | {"today": TODAY - timedelta(3)}
    now, ahead = epivane.nowcast(late, **options)[-1], epivane.forecast(late, horizon=2, **options)[-2:]
    assert ahead[0].select("date", "q0.1", "q0.5", "q0.9").equals(now.select("date", "q0.1", "q0.5", "q0.9"))
    assert (ahead["q0.9"] - ahead["q0.1"]).min() >= (now["q0.9"] - now["q0.1"]).item() > 20
    assert epivane.alert(late, incomplete=1, **options)[-1].select("date", "alert").row(0) == (MONDAYS[-1], True)


def test_one_silent_week_is_not_cleared():
    silent = reports(40, 40).filter(pl.col("reported") < TODAY)
    table = epivane.alert(regions({"a": reports(40, 40, seed=1), "b": silent}), by="region", last=2, **LATE)
    assert table["alert"].to_list() == [False, False, None, None]
    assert table["reason"][-1] == "reports seem to have stopped"


def test_a_region_that_falls_silent_is_named_is_not_cleared_and_is_forecast_from_before():
    silent = reports(seed=1).filter(pl.col("reported") <= TODAY - timedelta(21))
    both, options = regions({"a": reports(), "b": silent}), LATE | {"by": "region"}
    for command in (epivane.nowcast, epivane.forecast):
        with pytest.warns(epivane.EpivaneWarning, match=r"Reports seem to have stopped.* b \(from"):
            made = command(both, **options)
    assert made.filter(region="b", horizon=1)["q0.5"].item() == pytest.approx(200, rel=0.15)
    assert epivane.alert(both, last=1, **options)["alert"].to_list() == [False, None]


def as_versions(frame):
    return known(frame).with_columns(pl.col("cases").cum_sum().over("date")).rename({"reported": "as_of"})


def test_a_week_without_a_row_in_the_versions_has_no_value_and_no_verdict():
    both = regions(
        {"a": as_versions(reports()), "b": as_versions(reports(seed=1)).filter(pl.col("date") < MONDAYS[-1])}
    )
    assert epivane.alert(both, by="region", as_of="as_of", last=1)["value", "alert"].row(1) == (None, None)


def test_a_count_that_is_expected_to_fall_raises_no_alert_and_its_nowcast_has_a_rate():
    first = (pl.col("as_of") - pl.col("date")).dt.total_days() == 6
    final = reports().with_columns(cases=pl.col("cases").sum().over("date"), people=1e6)
    versions = known(final).rename({"reported": "as_of"}).with_columns(pl.col("cases") * (1 + first.cast(int)))
    row = epivane.alert(versions, value="cases", as_of="as_of", population="people", last=1).row(0, named=True)
    assert row["value"] > row["threshold"] and not row["alert"]
    assert row["rate_nowcast"] == pytest.approx(row["nowcast"] / 10)


def test_weeks_stay_open_when_no_version_has_come_since():
    made = epivane.forecast(as_versions(reports()), as_of="as_of", today=TODAY + timedelta(60), horizon=1)
    assert made["q0.5"][-1] == pytest.approx(200, rel=0.1)


def test_rows_run_from_the_first_case_to_until():
    young = reports().filter(pl.col("date") >= MONDAYS[-3])
    assert epivane.nowcast(young, max_delay=70, **LATE)["date"].to_list() == MONDAYS[-3:]
    assert epivane.nowcast(reports(), until=MONDAYS[-2], **LATE)["date"].max() == MONDAYS[-2]


def test_a_window_of_percentages_averages_the_values_that_there_are():
    shares = as_versions(reports()).with_columns(cases=40 + pl.col("cases") / 100)
    made = epivane.nowcast(shares, as_of="as_of", measure="percent", window=3, today=TODAY + timedelta(2))
    np.testing.assert_allclose(made["reported", "mean"][-1].row(0), 41.5, atol=1)


def test_a_forecast_without_versions_does_not_load_the_nowcast():
    code = "import sys, epivane; epivane.forecast('example:rotaBB', 'naive', by='age')"
    code += "; print('epivane.nowcasting' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
