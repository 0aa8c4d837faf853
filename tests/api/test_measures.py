"""What the numbers are decides their ceiling, whether they are summed, and their wording."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from made import months, regions, seasonal

import epivane

NEAR_100 = months(np.minimum(np.random.default_rng(0).normal(92, 5, 72), 99.5).round(1))


def text_of(report):
    page = re.sub(r"<(script|style|noscript).*?</\1>", "", report.path.read_text(), flags=re.DOTALL)
    return " ".join(re.sub("<[^>]+>", " ", page).split())


@pytest.mark.parametrize("model", ["auto", "naive", "sarima"])
def test_a_percentage_never_passes_100(model):
    free, capped = (epivane.forecast(NEAR_100, model, measure=measure) for measure in ("rate", "percent"))
    assert free["q0.99"].max() > capped["q0.99"].max() == 100
    assert capped["q0.1"].equals(free["q0.1"])
    assert (capped["mean"] <= free["mean"]).all() and capped["mean"].sum() < free["mean"].sum()
    assert epivane.paths(NEAR_100, model, measure="percent")["value"].max() == 100


def test_cases_never_pass_the_population():
    cases = months(seasonal(60))
    assert epivane.forecast(cases, "naive")["q0.99"].max() > 180
    assert epivane.forecast(cases, "naive", population=180)["q0.99"].max() == 180


def test_occupancy_is_averaged_and_never_totalled(tmp_path):
    beds = months(seasonal(72)).rename({"cases": "beds"})
    report = epivane.report(beds, measure="occupancy", origins=2, output=tmp_path / "page.html")
    assert report.summary["total"][0] == pytest.approx(100, rel=0.1)
    assert re.search(r"Expect “beds” to average about \d+", text_of(report))
    assert "total" not in text_of(report).lower()
    described = epivane.describe(beds, measure="occupancy")
    assert described.summary["total"][0] is None
    assert described.annual.select("total", "mean").row(0) == (None, pytest.approx(seasonal(72)[:12].mean()))
    assert epivane.result_of(epivane.read, beds, measure="occupancy").records()[0]["total"] is None


@pytest.mark.parametrize(("measure", "headline"), [("percent", r"about [\d.]+% in"), ("rate", r"about [\d.]+ in")])
def test_a_percentage_or_a_rate_is_not_called_cases(tmp_path, measure, headline):
    text = text_of(epivane.report(NEAR_100, measure=measure, origins=2, output=tmp_path / "page.html"))
    assert re.search(headline, text)
    assert not re.search(r"\d cases", text)


@pytest.mark.parametrize("line", ["read", "check", "forecast", "alert", "describe", "backtest --test 2", "report"])
def test_a_series_that_cannot_be_read_fails_alone_with_its_cause(command, line):
    good = months(seasonal(72))
    regions({"a": good, "b": pl.concat([good, good.tail(1).with_columns(cases=7.0)])}).write_csv("in.csv")
    status, _, err = command(f"{line} in.csv --by region")
    assert status == 3
    assert re.search(r"\n  b: .*is repeated", err)


def test_several_files_are_one_table_and_none_is_overwritten(command):
    cases = months(seasonal(48))
    Path("years").mkdir()
    for (year,), rows in cases.group_by(pl.col("date").dt.year()):
        rows.write_csv(f"years/{year}.csv")
    names = " ".join(map(str, Path("years").iterdir()))
    cases.write_csv("whole.csv")
    assert command(f"forecast {names}")[1] == command("forecast years")[1] == command("forecast whole.csv")[1] != ""
    for source in (names, "years"):
        status, _, err = command(f"forecast {source} -o years/2016.csv")
        assert (status, "is the input file" in err) == (2, True)


@pytest.mark.filterwarnings("ignore::epivane.EpivaneWarning")
def test_no_model_takes_the_unfinished_week_of_a_line_list_for_complete():
    days = pl.date_range(pl.date(2024, 1, 1), pl.date(2024, 6, 4), eager=True)
    table = epivane.forecast(pl.DataFrame({"onset": days.repeat_by(3).explode()}), "naive", frequency="weekly")
    assert table.select("horizon", "q0.5").head(2).rows() == [(0, 21), (1, 21)]


def test_no_threshold_of_a_percentage_passes_100():
    whole = NEAR_100.with_columns(pl.col("cases").round())
    assert epivane.alert(whole, measure="rate")["threshold"].max() > 100
    assert epivane.alert(whole, measure="percent")["threshold"].max() == 100
