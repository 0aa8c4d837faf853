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
        (lambda made: made.drop("q0.5"), "lack the columns q0.5"),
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
