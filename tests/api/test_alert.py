import json
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from made import months, regions, seasonal, weeks

import epivane
from epivane import EpivaneError, EpivaneWarning, SeriesFailedWarning

FORECAST = {"method": "forecast", "model": "seasonal-naive"}
FARRINGTON = {"method": "farrington"}
every_method = pytest.mark.parametrize("method", [{}, FARRINGTON, FORECAST], ids=["auto", "farrington", "forecast"])


def ending(*values):
    return weeks([*seasonal(260, 52), *values])


@every_method
def test_an_outbreak_is_flagged_and_a_usual_week_is_not(method):
    table = epivane.alert(ending(100, 400), last=2, **method)
    assert table.columns == ["date", "value", "expected", "threshold", "alert", "reason", "excess"]
    assert table.select("date", "alert", "reason").rows() == [
        (date(2023, 11, 4), False, None),
        (date(2023, 11, 11), True, None),
    ]


@pytest.mark.parametrize("method", [{}, FARRINGTON, {"method": "forecast", "model": "naive"}])
def test_a_threshold_uses_nothing_of_its_own_period_or_later(method):
    calm, struck = (epivane.alert(ending(*tail), last=3, **method) for tail in ([100] * 3, [900] * 3))
    assert calm["threshold"][0] == struck["threshold"][0]


@pytest.mark.parametrize("method", [{}, FARRINGTON, {"method": "forecast", "model": "naive"}])
@pytest.mark.filterwarnings("ignore:Far outside the usual")
def test_incomplete_periods_raise_an_alert_but_clear_none_and_stay_out_of_fitting(method):
    tails = ([100, 30, 3000, 10], [100, 90, 90, 90])
    table, other = (epivane.alert(ending(*tail), last=4, incomplete=3, **method) for tail in tails)
    assert table["alert"].to_list() == [False, None, True, None]
    assert table["reason"].to_list() == [None, "still incomplete", None, "still incomplete"]
    assert table["threshold"].equals(other["threshold"])


@every_method
@pytest.mark.filterwarnings("ignore:Far outside the usual")
def test_too_little_history_is_never_no_alert(method):
    cases = regions({"long": ending(100), "short": weeks([3, 4, 500])})
    with pytest.warns(EpivaneWarning, match="4 of 8 periods have no threshold:\n  short: too little"):
        short = epivane.alert(cases, by="region", **method).filter(region="short")
    assert short["threshold"].is_null().all()
    assert short["alert"].is_null().all()
    assert short["reason"].str.starts_with("too little history").all()


@every_method
@pytest.mark.filterwarnings("ignore::epivane.EpivaneWarning")
def test_a_series_that_has_not_reported_is_not_cleared(method):
    cases = regions({"a": ending(100), "late": ending(100).head(-1)})
    row = epivane.alert(cases, by="region", last=1, **method).row(1, named=True)
    assert (row["date"], row["alert"], row["reason"]) == (date(2023, 11, 11), None, "no value for this week")


def test_a_series_without_values_fails_and_spares_the_rest(command):
    regions({"a": months(seasonal(72)), "bad": months([np.nan] * 72)}).write_csv("in.csv")
    status, written, errors = command("alert in.csv --by region --last 1")
    assert (status, len(written.splitlines())) == (3, 2)
    assert "bad: it has no values" in errors


def test_five_cases_in_four_weeks_are_needed():
    table = epivane.alert(weeks([0] * 260 + [4, 0, 0, 1, 1]), last=5, **FARRINGTON)
    assert table["alert"].to_list() == [False, False, False, True, False]
    assert table["reason"][0] == "fewer than 5 cases in 4 weeks"


def test_forecasts_can_judge_rates():
    assert epivane.alert(months(np.append(seasonal(60), 400) / 1013), last=1, **FORECAST)["alert"][0]


def test_an_ignored_span_stays_out_of_the_baseline():
    values = seasonal(84)
    values[48:60] *= 5
    kept, ignored = (
        epivane.alert(months(values), last=1, ignore=span, **FARRINGTON) for span in (None, "2019-01..2019-12")
    )
    assert kept["threshold"][0] > 2 * ignored["threshold"][0]


def test_pandas_in_gives_pandas_out_with_unknown_alerts_missing():
    table = epivane.alert(pd.DataFrame(ending(100, 10).to_dict(as_series=False)), last=2, incomplete=1)
    assert table["alert"].isna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"last": 0}, "last= must be"), ({"method": "farington"}, "Did you mean"), ({"model": "ets"}, "Add method=")],
)
def test_bad_alert_options_are_refused(options, message):
    with pytest.raises(EpivaneError, match=message):
        epivane.alert(ending(), **options)


def test_chances_agree_with_the_forecast_and_accumulate():
    cases = months(seasonal(96) + 0.5)
    upper = epivane.forecast(cases, "seasonal-naive", horizon=6)["q0.8"][2]
    chances = epivane.thresholds(cases, "seasonal-naive", horizon=6, threshold=upper).chances.filter(name="given")
    assert chances["date"][0] == date(2023, 1, 1)
    assert chances["probability"][2] == pytest.approx(0.2, abs=0.025)  # four standard errors
    assert chances["cumulative"].is_sorted()
    assert chances["probability"].max() < chances["cumulative"][-1] < chances["probability"].sum()


def test_seasonal_levels_come_with_their_chances():
    result = epivane.thresholds("example:rotaBB", "seasonal-naive", by="age", season_start=9)
    levels = result.levels.row(0, named=True)
    assert (levels["season_start"], levels["intensity"], levels["seasons"][-1]) == (9, "baseline", 2012)
    onset = result.chances.filter(age="00-04", name="onset")
    assert onset["threshold"].unique().to_list() == [levels["onset"]]
    assert onset["probability"][3] > 0.5 > 0.15 > onset["probability"][7]  # April and August


def test_a_series_without_seasons_fails_unless_a_threshold_is_given():
    cases = regions(
        {"long": months(np.tile([1, 2, 9, 80, 200, 70, 8, 2, 1, 1, 1, 1], 6)), "short": months(seasonal(72)).tail(20)}
    )
    with pytest.warns(SeriesFailedWarning, match="short: too little history"):
        assert set(epivane.thresholds(cases, "naive", by="region").chances["region"]) == {"long"}
    with pytest.warns(EpivaneWarning, match="No seasonal thresholds for:\n  short: too little"):
        chances = epivane.thresholds(cases, "naive", by="region", threshold=[50]).chances
    assert set(chances.filter(region="short")["name"]) == {"given"}


@pytest.mark.parametrize(
    "options", [{"threshold": -1}, {"threshold": float("nan")}, {"threshold": "many"}, {"season_start": 40}]
)
def test_bad_threshold_options_are_refused(options):
    with pytest.raises(EpivaneError, match=r"^threshold=|^season_start \(a month\)"):
        epivane.thresholds(ending(), "naive", **options)


def test_the_command_writes_true_false_and_empty(command):
    ending(100, 400, 10).write_csv("in.csv")
    assert command("alert in.csv --last 3 --incomplete 1 -o out.csv")[0] == 0
    assert pl.read_csv("out.csv", infer_schema=False)["alert"].to_list() == ["false", "true", None]
    assert len(json.loads(command("alert in.csv --json")[1])["alerts"]) == 4


def test_a_terminal_shows_only_the_alerts_of_a_long_table_and_a_summary_of_chances(command, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    shown = command("alert example:rotaBB --by age --last 24 --method farrington")[1]
    assert "Alerts in 7 of 120 periods checked." in shown
    assert "00-04" not in shown
    assert "at any time" in command("thresholds example:rotaBB --by age --model naive")[1]


def test_a_terminal_ranks_alerts_by_their_excess(command, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    regions({"hamlet": weeks([0] * 260 + [9]), "town": ending(400)}).write_csv("in.csv")
    shown = command("alert in.csv --by region --last 30")[1]
    assert shown.index("town") < shown.index("hamlet")


@pytest.mark.filterwarnings("ignore:Far outside the usual")
def test_a_pandas_series_gives_alerts_that_filter():
    cases = ending(900, 3)
    column = pd.Series(cases["cases"].to_numpy(), pd.DatetimeIndex(cases["date"].to_numpy()), name="cases")
    table = epivane.alert(column, incomplete=1)
    assert table[table["alert"]]["value"].tolist() == [900]


@pytest.mark.filterwarnings("ignore:Far outside the usual")
def test_each_unjudged_series_gets_its_own_reason():
    cases = regions({"rates": weeks(seasonal(260, 52) / 7), "short": weeks([3, 4, 500])})
    with pytest.warns(EpivaneWarning, match=r"rates: not counts.*\n  short: too little history"):
        epivane.alert(cases, by="region", **FARRINGTON)


def test_thresholds_are_rates_too_with_a_population():
    result = epivane.thresholds(months(seasonal(72)), "naive", threshold=50, population=200_000, horizon=1)
    assert result.chances.filter(name="given")["rate_threshold"].item() == pytest.approx(25)
    assert result.levels["rate_onset"][0] == pytest.approx(result.levels["onset"][0] / 2)


@pytest.mark.parametrize("horizon", [2.5, "3"])
def test_a_number_of_periods_must_be_whole(horizon):
    with pytest.raises(EpivaneError, match=r"horizon= must be a whole number"):
        epivane.thresholds(ending(), horizon=horizon)
