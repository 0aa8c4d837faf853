import html
import re
import shlex
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest
from made import months, regions, seasonal, weeks
from pages import READS_WORDS, as_words, read_front, read_pages

import epivane
from epivane.forecasters.per_series import FittedPanel

pytestmark = READS_WORDS


@pytest.fixture
def report(tmp_path):
    def made(frame, model="seasonal-naive", **options):
        result = epivane.report(frame, model, output=tmp_path / "out.html", jobs=1, **options)
        return result.summary.row(0, named=True), words(result.path)

    return made


def words(path):
    return as_words(read_front(path))


def test_the_answer_comes_first_and_is_that_of_the_paths(report):
    values = seasonal(96)
    summary, text = report(months(values))
    paths = epivane.paths(months(values), "seasonal-naive", count=20_000)
    totals = paths.group_by("path").agg(pl.sum("value"))["value"]
    figures = [summary[name] for name in ("total_low", "total", "total_high")]
    np.testing.assert_allclose(figures, np.quantile(totals, [0.025, 0.5, 0.975]), rtol=0.01)
    low, middle, high = (f"{float(f'{figure:.3g}'):,.0f}" for figure in figures)
    answer = f"Expect about {middle} cases in the 12 months from January to December 2023, and very probably between"
    assert f"{answer} {low} and {high}." in text[:300]
    assert f"From January to December 2022, there were {values[-12:].sum():,.0f} cases" in text
    assert summary["peak"] == date(2023, int(values[-12:].argmax()) + 1, 1)


def test_the_totals_range_is_narrower_than_summed_quantiles(report):
    summary, _ = report(months(seasonal(96)))
    summed = epivane.forecast(months(seasonal(96)), "seasonal-naive").select(pl.sum("q0.025", "q0.975")).row(0)
    assert summary["total_high"] - summary["total_low"] < 0.7 * (summed[1] - summed[0])


def test_the_track_record_is_the_backtests(report):
    frame = months(seasonal(96))
    summary, text = report(frame, "naive")
    scores = epivane.backtest(frame, "naive").overall.row(0, named=True)
    assert summary["relative_wis"] == pytest.approx(scores["relative_wis"])
    assert f"scored {scores['relative_wis'] - 1:.0%} worse than repeating last year’s figures" in text
    assert f"95% ranges held {scores['cover95']:.0%} of outcomes" in text


def test_a_gap_last_year_is_named_and_never_counted_as_zero(report):
    values = seasonal(96)
    values[90] = np.nan
    summary, text = report(months(values))
    assert summary["last_year"] is summary["chance_of_rise"] is None
    assert "no complete figure for January to December 2022" in text
    assert "1 is missing: July 2022" in text


def test_a_long_horizon_is_compared_with_a_span_wholly_in_the_past(report):
    summary, text = report(months(seasonal(96)), horizon=18)
    assert summary["last_year"] == seasonal(96)[72:90].sum()
    assert "Against 2 years before" in text
    assert "From January 2021 to June 2022" in text


def test_weeks_are_compared_with_the_same_weeks_and_dated_by_their_days(report):
    values = seasonal(260, 52)
    summary, text = report(weeks(values))
    assert summary["last_year"] == values[-52:-44].sum()
    assert "8 weeks from 12 November 2023 to 6 January 2024" in text
    assert "up to the week ending 11 November 2023" in text


def test_rates_are_averaged_and_populations_give_rates(report):
    summary, text = report(months(seasonal(96) / 997).rename({"cases": "rate"}))
    assert summary["last_year"] == pytest.approx(seasonal(96)[-12:].mean() / 997)
    assert "Expect the rate to average about 0.10" in text
    summary, text = report(months(seasonal(96)), population=2_000_000)
    assert f"({summary['total'] / 20:.1f} per 100,000)" in text


def test_an_outbreak_and_a_threshold_are_reported(report):
    summary, text = report(months([*seasonal(95), 400]), threshold=5000)
    assert summary["alert"] is True
    assert "Unusually high December 2022 had 400 cases" in text
    assert "Chosen threshold 5,000 under 5% under 5%" in text


def test_incomplete_periods_are_flagged_and_clear_no_alert(report):
    summary, text = report(months([*seasonal(95), 3]), incomplete=1)
    assert "The figures for December 2022 (open circles) are incomplete" in text
    assert "No unusual rise November 2022 had" in text
    assert summary["last_year"] == seasonal(95)[-11:].sum() + seasonal(95)[83]  # December's own forecast, not its 3


@pytest.mark.parametrize("values", [[12, 9, 17], [7] * 48, [0] * 48, [0, 0, 1, 0, 0, 0, 0, 2] * 9, [0.5, 0.25] * 7])
@pytest.mark.parametrize("horizon", [1, 12])
def test_awkward_series_get_a_page_without_nonsense(report, values, horizon):
    _, text = report(months(values), "naive", horizon=horizon)
    assert "Expect" in text
    assert not re.search(r"\b(nan|inf|None|1 cases)\b", text)


def test_a_short_series_is_called_untested_and_unchecked(report):
    summary, text = report(months([12, 9, 17]), "naive")
    assert "Untested" in text
    assert "Not checked" in text
    assert summary["alert"] is None


def test_a_series_that_has_stopped_is_kept_out_of_current_figures(tmp_path):
    frames = {"up": months([*seasonal(59), 900]), "old": months(seasonal(50))}
    made = epivane.report(regions(frames), "naive", by="region", output=tmp_path / "out.html")
    assert made.summary.filter(region="old")["status"].item() == "not reporting"
    assert f"old Not reporting {seasonal(50)[-1]:.0f} Feb 2019 – – –" in words(made.path)


def test_the_models_notes_and_covariates_reach_the_page(tmp_path, monkeypatch):
    table = {"covariate": ["rain", "heat"], "helped": [True, False], "lag": [2, None], "gain": [0.12, 0.0]}
    forecast, tables = FittedPanel.forecast, FittedPanel.tables
    monkeypatch.setattr(FittedPanel, "forecast", lambda *given: replace(forecast(*given), notes=("A <note>.",)))
    monkeypatch.setattr(FittedPanel, "tables", lambda *given: [{**one, "covariates": table} for one in tables(*given)])
    for names in ("a", "ab"):
        cases = regions(dict.fromkeys(names, months(seasonal(40))))
        path = epivane.report(cases, "naive", by="region", output=tmp_path / "out.html").path
        assert "A <note>." in words(path)
        said = "“rain” helped: its value 2 months earlier cut past errors by 12%. “heat” did not help"
        assert said in as_words(read_pages(path)["a"])


def test_a_rate_is_not_divided_by_the_population_again(tmp_path):
    cases = months(seasonal(60)).with_columns(rate=pl.col("cases") / 997)
    pages = read_pages(epivane.report(cases, "naive", population=99_700_000, output=tmp_path / "out.html").path)
    assert ("100,000" in pages["cases"], "100,000" in pages["rate"]) == (True, False)
    rates = epivane.forecast(cases, "naive", population=99_700_000, horizon=1)["rate_mean"]
    assert rates.is_null().to_list() == [False, True]


def test_a_failed_series_is_named_and_the_others_are_written(command, tmp_path):
    regions({"a": months(seasonal(60)), "bad": months([3, 4]), "c": months(seasonal(60))}).write_csv("in.csv")
    status, out, _ = command("report in.csv --by region --model seasonal-naive --json")
    assert (status, len(out.splitlines())) == (3, 2)
    assert "Not forecast bad : 2 observations are too few" in words(tmp_path / "in-report.html")


def test_the_printed_command_repeats_the_run_byte_for_byte(command, tmp_path):
    regions({"a b": months(seasonal(60))}).rename({"region": "my region"}).write_csv("my cases.csv")
    options = ["--by", "my region", "--model", "naive", "--ignore", "2016-01..2016-03", "--title", "It's $HOME"]
    assert command("report", "my cases.csv", *options, "--threshold", 90, "--jobs", 2, "-o", "first.html")[0] == 0
    printed = html.unescape(re.search(r"<pre><code>(.*?)</code>", (tmp_path / "first.html").read_text("utf-8"))[1])
    assert command(*shlex.split(printed)[1:], "--jobs", 1)[0] == 0
    assert (tmp_path / "my cases-report.html").read_bytes() == (tmp_path / "first.html").read_bytes()


@pytest.mark.parametrize(
    ("option", "message"), [("-o out.csv", "end its name with .html"), ("--threshold -1", "at least 0")]
)
def test_bad_options_are_refused_and_nothing_is_written(command, tmp_path, option, message):
    status, _, errors = command(f"report example:rotaBB --by age {option}")
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert message in errors


def test_too_many_series_are_refused():
    frame = months([1, 2, 3]).join(pl.DataFrame({"region": [f"r{index}" for index in range(5001)]}), how="cross")
    with pytest.raises(epivane.EpivaneError, match="up to 5,000 series"):
        epivane.report(frame, by="region")


def test_a_rate_among_counts_is_marked_as_an_average(report):
    _, text = report(regions({"a": months([20] * 24), "b": months([0.5] * 24)}), by="region")
    assert "240 240 – 240" in text
    assert "0.500 0.500 – 0.500 on average" in text


def test_rates_are_checked_for_alerts(report):
    assert "No unusual rise" in report(months(seasonal(72) / 7))[1]


def test_the_total_of_one_period_is_its_forecast(report):
    cases = months(seasonal(72) * 50)
    summary, _ = report(cases, horizon=1)
    expected = epivane.forecast(cases, "seasonal-naive", horizon=1)["q0.025", "q0.5", "q0.975"].row(0)
    assert [summary[name] for name in ("total_low", "total", "total_high")] == list(map(round, expected))


def test_the_latest_figure_is_set_beside_those_of_earlier_years(report):
    values = seasonal(72)
    values[[-49, -37, -25, -13]] = 90, 70, 120, 100
    assert "At this time of the 4 years before, the figure lay between 70 and 120." in report(months(values))[1]
