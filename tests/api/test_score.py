from pathlib import Path

import numpy as np
import polars as pl
import pytest
from made import months, regions, seasonal
from polars.testing import assert_frame_equal

import epivane
from epivane import EpivaneError, EpivaneWarning
from epivane.core.quantiles import COLUMNS

KEYS = ["=1+1", "'=quoted", "01", "-5", "NA", "@home", "广西"]
CASES = regions({key: months(seasonal(60, seed=seed)) for seed, key in enumerate(KEYS)})
MADE = {"model": "naive", "by": "region", "horizon": 6, "until": "2019-06"}


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_a_saved_forecast_scores_as_the_backtest_does(command, suffix):
    CASES.write_csv("cases.csv")
    assert command(f"forecast cases.csv --by region --model naive --horizon 6 --until 2019-06 -o made.{suffix}")[0] == 0
    expected = epivane.backtest(CASES, "naive", by="region", test=6).by_series.filter(model="naive")
    assert_frame_equal(epivane.score(f"made.{suffix}", "cases.csv"), expected)


def test_only_periods_that_have_come_in_are_scored():
    with pytest.warns(EpivaneWarning, match="28 of 42 forecasts have no outcome"):
        table = epivane.score(epivane.forecast(CASES, **MADE), CASES, until="2019-08", per="horizon")
    assert table.select("horizon", "forecasts").rows() == [(1, 7), (2, 7)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda made: made.drop("mean", *COLUMNS), "need the column date, and mean"),
        (lambda made: made.with_columns(pl.col("date").dt.offset_by("5y")), "Nothing can be scored yet"),
        (lambda made: made.with_columns(pl.col("date").dt.offset_by("3d")), "matches no month"),
        (lambda made: made.with_columns(pl.col("region") + "?"), "No series of the forecasts"),
        (lambda made: made.with_columns(mean=pl.lit("many")), "Row 1 of the forecasts has 'many' under 'mean'"),
        (lambda made: made.with_columns(horizon=1e30), "under 'horizon', where a number of periods belongs"),
        (lambda made: made.with_columns(horizon=1.5), "has 1.5 under 'horizon'"),
        (lambda made: made.with_columns(pl.col("q0.25") + 500), "quantiles in row 1 of the forecasts are out of order"),
        (lambda made: pl.concat([made, made.head(1)]), "Rows 1, 43 of the forecasts repeat"),
    ],
)
def test_forecasts_that_cannot_be_scored_are_refused(change, message):
    with pytest.raises(EpivaneError, match=message):
        epivane.score(change(epivane.forecast(CASES, **MADE)), CASES)


@pytest.mark.filterwarnings("ignore:The key")
@pytest.mark.parametrize("key", ["model", "horizon", "mean", "origin", "position", "period", "wis"])
def test_a_key_may_share_its_name_with_a_column_of_the_results(key):
    cases = CASES.rename({"region": key})
    scores = epivane.score(epivane.forecast(cases, **MADE | {"by": key}), cases)
    assert scores.rows() == epivane.score(epivane.forecast(CASES, **MADE), CASES).rows()


def test_a_search_is_one_model_whatever_it_chose():
    cases = regions({key: months(seasonal(60, seed=seed)) for seed, key in enumerate("ab")})
    made = epivane.forecast(cases, "naive", horizon=2, by="region", until="2018")
    chosen = made.with_columns(model=pl.format("nar(lags={})", pl.col("region").rank("dense")))
    rivals = [made.with_columns(model=pl.lit(f"sarima({order},1,0)")) for order in (0, 1)]
    table = epivane.score(pl.concat([chosen, *rivals]), cases, per="model")
    assert sorted(table["model", "forecasts"].rows()) == [("nar", 4), ("sarima(0,1,0)", 4), ("sarima(1,1,0)", 4)]


@pytest.mark.parametrize("key", ["region", "reported", "complete", "window"])
def test_a_nowcast_is_scored_whatever_its_key_is_called(key):
    cases = months([10] * 24).with_columns(pl.lit("a").alias(key))
    figures = {own: pl.lit(17.0) for own in ["mean", *COLUMNS]}
    own = {
        f"{name}_" if name == key else name: value
        for name, value in {"reported": 12, "complete": 0.7, "window": 2}.items()
    }
    table = cases.tail(1).select(key, "date", **own, **figures)
    scores = epivane.score(table, cases, per="model")
    assert scores.select("model", "wis").rows() == [("nowcast", pytest.approx(3)), ("uncorrected", pytest.approx(8))]


def pinball(rows, levels):
    errors = rows["value"].to_numpy()[:, None] - rows.select(f"q{level}" for level in levels).to_numpy()
    return 2 * np.maximum(np.multiply(levels, errors), np.subtract(levels, 1) * errors).mean(axis=1)


@pytest.mark.parametrize("levels", [[0.1, 0.5, 0.9], [0.25, 0.75], [0.05, 0.6]])
def test_any_quantiles_are_scored_and_so_is_the_seasonal_naive_on_the_same_levels(levels):
    made = epivane.forecast(CASES, **MADE | {"model": "seasonal-naive"})
    made = made.select("region", "date", *(f"q{level}" for level in levels))
    rows = epivane.score(made, CASES, per="forecast")
    np.testing.assert_allclose(rows["wis"], pinball(rows, levels))
    np.testing.assert_allclose(rows["baseline_wis"], rows["wis"])
    assert rows["horizon"].head(6).to_list() == [1, 2, 3, 4, 5, 6]
    long = made.unpivot(index=["region", "date"], variable_name="quantile").with_columns(
        pl.col("quantile").str.slice(1)
    )
    assert_frame_equal(epivane.score(long, CASES, per="forecast"), rows)


def test_a_point_alone_is_scored_by_its_absolute_error(command):
    months([10] * 24 + [14, 20]).write_csv("cases.csv")
    Path("theirs.csv").write_text("Month,Forecast\n2017-01,11\n2017-02,25\n")
    row = epivane.score("theirs.csv", "cases.csv").row(0, named=True)
    assert (row["model"], row["wis"], row["mae"], row["cover95"]) == ("theirs", 4, 4, None)


def test_outside_forecasts_are_compared_as_a_backtest_compares_them():
    made = epivane.backtest(CASES, ["naive", "ets"], by="region", horizon=1, origins=24, step=1)
    theirs = made.scores.remove(model="seasonal-naive").select("region", "model", "origin", "date", "mean", *COLUMNS)
    result = epivane.result_of(epivane.score, theirs.sort(pl.col("model") == "ets"), CASES)
    assert result.comparisons["p_value"].count() == 3
    assert result.comparisons["p_value"].sort().to_list() == pytest.approx(made.comparisons["p_value"].sort().to_list())


def test_models_with_different_quantiles_are_compared_on_those_that_all_give():
    made = epivane.forecast(CASES, **MADE)
    point = made.select("region", "date", "horizon", model=pl.lit("point"), mean="q0.5")
    with pytest.warns(EpivaneWarning, match="different quantiles"):
        table = epivane.score(pl.concat([made, point], how="diagonal"), CASES, per="model")
    assert table["relative_skill"].to_list() == pytest.approx([1, 1])
    assert table["wis"].n_unique() == 2


def test_pairwise_skill_compares_each_pair_on_the_tasks_that_both_answered(capsys):
    cases = regions({"large": months([1000] * 30), "small": months([10] * 30)})
    misses = {("base", "large"): 100, ("base", "small"): 2, ("good", "large"): 50, ("poor", "small"): 4}
    rows = [(key, model, "2017-06", miss + (1000 if key == "large" else 10)) for (model, key), miss in misses.items()]
    made = pl.DataFrame(rows, ["region", "model", "date", "mean"], orient="row")
    table = epivane.score(made, cases, per="model", baseline="base")
    assert table["model", "share"].rows() == [("good", 0.5), ("base", 1), ("poor", 0.5)]
    assert table["relative_skill"].to_list() == pytest.approx([0.5**0.5, 1, 2**0.5])
    by_series = epivane.result_of(epivane.score, made, cases, baseline="base")
    assert by_series.overall.equals(table)
    by_series.show()
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()[2:5]] == ["good", "base", "poor"]
    with pytest.raises(EpivaneError, match="Did you mean 'base'"):
        epivane.score(made, cases, baseline="bsae")
