"""The tables and figures of a paper, from one backtest."""

from xml.etree import ElementTree

import openpyxl
import polars as pl
import pytest
from made import months, regions, seasonal
from PIL import Image
from polars.testing import assert_frame_equal

import epivane
from epivane.figures.comparison import shorten_names
from epivane.figures.export import svg
from epivane.forecasters.naive import Naive

CASES = months(seasonal(96))
MODELS = {"SARIMA": "sarima(0,1,1)(0,1,1)(transform=log)", "NAR": "nar(lags=3,hidden=1..3,division=random)"}


@pytest.fixture(scope="module")
def trial():
    return epivane.backtest(CASES, MODELS, test=18, horizon=24, residuals="unscaled")


def panels(chart):
    """Each panel's rows."""
    spec = chart.to_dict(validate=False)
    each = [spec | row | panel for row in spec["vconcat"] for panel in row["hconcat"]]
    return [pl.DataFrame(spec["datasets"][one["data"]["name"]], infer_schema_length=None) for one in each]


def texts(chart):
    return ["".join(one.itertext()) for one in ElementTree.fromstring(svg(chart)).findall(".//{*}text")]


@pytest.mark.parametrize("name", MODELS)
def test_the_tables_hold_what_fit_and_forecast_give(trial, name):
    fit = epivane.fit(CASES.head(78), MODELS[name], horizon=18, residuals="unscaled")
    errors, means = trial.errors.filter(model=name), fit.forecast()["mean"]
    assert errors["fit_mape", "fit_rmse", "fit_periods"].row(0) == fit.goodness["mape", "rmse", "n"].row(0)
    assert errors["test_mae"][0] == pytest.approx((CASES["cases"][78:] - means).abs().mean())
    assert trial.forecasts["date", "observed", name].rows() == CASES[78:].with_columns(means).rows()
    assert trial.ljung_box["lag", f"{name} Q", f"{name} p"].row(4) == fit.ljung_box["lag", "q", "p_value"].row(11)
    assert trial.arch["lag", f"{name} LM", f"{name} p"].drop_nulls().rows() == fit.arch.rows()
    assert trial.models.filter(model=name)["spec"][0] == fit.summary["model"][0]
    ahead = epivane.forecast(CASES, MODELS[name], horizon=24)["date", "mean", "q0.025", "q0.975"]
    assert trial.projection["date", name, f"{name} low95", f"{name} high95"].rows() == ahead.rows()


def test_the_series_itself_is_tested_and_only_arma_terms_adjust_a_p_value(trial):
    assert trial.arch["lag", "observed LM", "observed p"].rows() == epivane.describe(CASES.head(78)).arch.rows()
    assert [name for name in trial.ljung_box.columns if "adjusted" in name] == ["SARIMA adjusted p"]
    assert trial.coefficients["model", "term"].rows() == [("SARIMA", "ma1"), ("SARIMA", "sma1")]


def test_a_projection_changes_no_score_and_is_made_only_if_asked_for(trial):
    plain = epivane.backtest(CASES, MODELS, test=18)
    assert_frame_equal(plain.scores, trial.scores)
    assert "projection" not in [*plain.tables, *plain.figures]


def test_a_test_span_takes_no_other_origins_and_says_how_to_get_them(trial):
    trial.show()
    assert "--origins in place of --test" in trial.notes[-2].command_line
    with pytest.raises(epivane.EpivaneError, match="is one origin"):
        epivane.backtest(CASES, "naive", test=3, origins=0)


def test_a_model_is_fitted_once_and_its_fit_is_read_only_for_a_table_that_needs_it(monkeypatch):
    fits, estimate = [], Naive.estimate
    monkeypatch.setattr(Naive, "estimate", lambda *given: fits.append(1) or estimate(*given))
    with monkeypatch.context() as patch:
        patch.setattr("epivane.api.backtest_fits.fit_tables", None)
        result = epivane.backtest(CASES, "naive", test=6)
        assert (result.table.height, result.forecasts.height, len(result.records())) == (2, 6, 1)
    assert (result.errors.height, len(fits)) == (2, 1)


@pytest.mark.filterwarnings("ignore::epivane.EpivaneWarning")
def test_a_workbook_takes_ragged_failing_and_constant_series_and_any_name(tmp_path):
    frame = regions({"a": CASES, "short": CASES.head(16), "flat": months([3] * 40)})
    models = {"date": "nar(lags=2,hidden=1)", "region": "naive", "^.*$": "naive", "region p": "naive"}
    result = epivane.backtest(frame, models, by="region", test=3, horizon=2, output=tmp_path / "all.xlsx")
    assert openpyxl.load_workbook(tmp_path / "all.xlsx").sheetnames[6:] == [
        *("errors", "forecasts", "projection", "ljung_box", "arch", "coefficients", "models")
    ]
    short = result.forecasts.filter(region="short")
    assert short.columns[:5] == ["region", "date", "observed", "date_", "region_"]
    assert (short["date_"].count(), short["region_"].to_list()) == (0, [CASES["cases"][12]] * 3)
    assert set(result.ljung_box["region"]) == {"a", "short"}
    assert "NaN" not in svg(result.plot(["models", "fit-errors"], ["short", "flat"])).decode()


def test_a_projection_that_fails_is_named():
    class Brief(epivane.Forecaster):
        def forecast(self, history, horizon):
            return history.values[-6:][:horizon]

    with pytest.warns(epivane.EpivaneWarning, match="Brief has no projection"):
        result = epivane.backtest(CASES, Brief(), test=6, horizon=7)
    assert (result.forecasts.columns[2], result.projection.columns[1]) == ("Brief", "seasonal-naive")


def test_p_values_are_shown_as_journals_print_them(trial, tmp_path):
    trial.write(tmp_path / "all.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "all.xlsx")["arch"]["C2"]
    assert (cell.value, cell.number_format) == (pytest.approx(trial.arch["observed p"][0]), '[<0.001]"<0.001";0.000')


@pytest.mark.parametrize(("scale", "unit"), [(1, ")²"), (1e3, "in billions"), (1e-4, "in millionths")])
def test_bars_of_errors_carry_their_numbers(scale, unit):
    result = epivane.backtest(months(seasonal(96) * scale), "naive", test=6)
    drawn = texts(result.plot("fit-errors"))
    assert {f"{result.errors[name][0]:#.3g}" for name in ("fit_mape", "test_mape")} <= set(drawn)
    assert any(text.endswith(unit) for text in drawn)


def test_every_figure_of_a_test_span_shows_the_tables_means(trial):
    last = pytest.approx([trial.forecasts["SARIMA"][-1], trial.projection["SARIMA"][-1]], rel=1e-3)
    together, sarima = panels(trial.plot(["models", "fitted"]))[:2]
    assert together.filter(model="SARIMA", line="projected").height == 25
    assert [together.filter(model="SARIMA", line=line)["mean"][-1] for line in ("tested", "projected")] == last
    assert [sarima[column].drop_nulls()[-1] for column in ("test_expected", "expected")] == last


def test_incomplete_periods_are_projected_and_not_drawn_as_reported():
    (rows,) = panels(epivane.backtest(CASES, "naive", test=6, horizon=1, incomplete=2).plot("projection"))
    assert rows.filter(line="reported")["period"][-1] == str(CASES["date"][-3])
    assert rows.filter(line="projected", model="naive").height == 4


def test_panels_that_compare_share_their_axis():
    wild = {"Tame": "ets", "Wild": "sarima(0,1,0)(transform=log)"}
    drawn = texts(epivane.backtest(CASES, wild, test=12, horizon=60).plot("fitted"))
    ticks = [text for text in drawn if text.replace(",", "").isdigit() and len(text) != 4]
    assert ticks == ticks[: len(ticks) // 3] * 3


@pytest.mark.parametrize("width", [85, 180])
def test_long_names_and_titles_do_not_widen_the_page(width):
    models = ["residual(sarima(0,1,1)(0,1,1)(transform=log),nar(lags=2,hidden=1))", f"{'A long name ' * 12}=naive"]
    chart = epivane.backtest(CASES, models, test=6).plot("all", width=f"{width}mm", x_title="Year", y_title="Ill")
    assert float(ElementTree.fromstring(svg(chart)).get("width")) == pytest.approx(width / 25.4 * 96, rel=0.04)
    assert {"residual(sarima,nar)", "Year", "Ill", "Months ahead", "Outcomes inside, %"} <= set(texts(chart))


def test_specs_that_shorten_alike_are_numbered():
    names = ["nar(lags=(2,3),division=random)", "nar(lags=5,division=random)", "LSTM (with the sigmoid activation)"]
    assert list(shorten_names(names).values()) == ["nar #1", "nar #2", names[2]]


def test_a_tiff_has_the_width_the_resolution_and_the_colours_that_were_drawn(command, tmp_path):
    CASES.write_csv("in.csv")
    assert command("forecast in.csv --model naive --plot out.tiff --width 3.5in --dpi 100")[0] == 0
    with Image.open(tmp_path / "out.tiff") as picture:
        assert (picture.format, picture.mode, picture.width, picture.info["dpi"]) == ("TIFF", "RGB", 350, (100, 100))
        commonest = sorted(picture.getcolors(10**6), reverse=True)[:3]
    assert [bytes(colour).hex() for _, colour in commonest] == ["ffffff", "d2e6f2", "8cbfdc"]


def test_the_ticks_of_an_axis_have_the_same_decimals():
    rates = CASES.with_columns(pl.col("cases") / 1000)
    assert {"0.05", "0.10"} <= set(texts(epivane.describe(rates).plot("series")))


def test_a_networks_subsets_keep_their_order_and_so_their_colours():
    for seed in range(3):
        fit = epivane.fit(CASES, "nar(lags=2,hidden=1,division=random,validation=0.4,test=0.4)", seed=seed)
        subsets = panels(fit.plot("response"))[0]["subset"].unique(maintain_order=True)
        assert subsets.to_list() == ["training", "validation", "test"]
