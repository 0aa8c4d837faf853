from datetime import date

import numpy as np
import polars as pl
import pytest
from made import months, regions, seasonal
from polars.testing import assert_frame_equal

import epivane
from epivane import EpivaneError, EpivaneWarning, SeriesFailedWarning
from epivane.core.quantiles import COLUMNS

CASES = months(seasonal(96))
TWO = regions({"a": CASES, "b": months(seasonal(96, seed=1) * 100)})


def test_each_origin_gives_the_forecast_that_could_have_been_made_then():
    scores = epivane.backtest(TWO, "sarima", by="region", horizon=4, origins=3, step=5).scores.filter(model="sarima")
    assert scores["origin"].unique().sort().to_list() == [date(2021, 10, 1), date(2022, 3, 1), date(2022, 8, 1)]
    for (origin,), rows in scores.group_by("origin"):
        then = epivane.forecast(TWO.filter(pl.col("date") <= origin), "sarima", by="region", horizon=4)
        assert_frame_equal(rows.select("region", "date", *COLUMNS), then.select("region", "date", *COLUMNS))


def test_a_held_out_span_is_each_series_own_last_periods():
    ragged = regions({"a": CASES, "b": CASES.head(60)})
    with pytest.warns(EpivaneWarning, match="end early"):
        table = epivane.backtest(ragged, "naive", by="region", test=6).by_series
    values = seasonal(96)
    assert table.select("region", "model").rows() == [
        (key, name) for key in "ab" for name in ("naive", "seasonal-naive")
    ]
    assert table["mae"][0] == pytest.approx(np.abs(values[90:] - values[89]).mean())
    assert table["mape"][3] == pytest.approx(np.abs(1 - values[42:48] / values[54:60]).mean())
    assert table["mase"][3] == pytest.approx(table["mae"][3] / np.abs(values[12:54] - values[:42]).mean())


def test_relative_wis_is_a_geometric_mean_over_series_and_the_baseline_is_never_transformed():
    trial = epivane.backtest(TWO, ["seasonal-naive", "naive"], by="region", transform="log")
    wis = trial.by_series["wis"].to_numpy().reshape(2, 2)
    assert trial.summary()["relative_wis"].to_list() == pytest.approx([np.sqrt(np.prod(wis[:, 0] / wis[:, 1])), 1])
    assert trial.scores.filter(model="seasonal-naive")["mean"].to_numpy().round(9) % 1 == pytest.approx(0)


def test_a_real_difference_is_significant_and_one_origin_proves_nothing():
    rolled = epivane.backtest(TWO, "naive", by="region", horizon=6, origins=12).comparisons.row(0, named=True)
    assert rolled["statistic"] > 0
    assert rolled["p_value"] < 0.01
    assert epivane.backtest(TWO, "naive", by="region", test=12).comparisons["p_value"].to_list() == [None]


def test_ignored_and_incomplete_periods_are_not_scored():
    scores = epivane.backtest(CASES, "naive", test=6, ignore="2022-08", incomplete=1).scores.filter(model="naive")
    assert scores["date"].dt.month().to_list() == [7, 9, 10, 11]


def test_a_series_too_short_to_score_is_named():
    with pytest.warns(SeriesFailedWarning, match="stub: it has too few values"):
        trial = epivane.backtest(regions({"a": CASES, "stub": CASES.tail(4)}), "naive", by="region", test=6)
    assert set(trial.by_series["region"]) == {"a"}


@pytest.mark.filterwarnings("ignore:Far outside the usual")
def test_each_origin_sees_only_what_had_been_published():
    versions = [
        CASES.head(90).with_columns(published=date(2022, 7, 5)),
        CASES[89:91].with_columns(cases=pl.Series([1000.0, 2000.0]), published=date(2022, 8, 5)),
        CASES[90:].with_columns(published=date(2023, 1, 5)),
    ]
    result = epivane.backtest(pl.concat(versions), "naive", horizon=1, as_of="published", incomplete=0)
    scores = result.scores.filter(model="naive")
    values = seasonal(96)
    assert scores.select("origin", "mean", "value").rows() == [
        (date(2022, 6, 1), values[89], values[90]),
        (date(2022, 7, 1), 2000, values[91]),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test": 6, "origins": 3}, "one origin"),
        ({"test": 96}, "No series is longer"),
        ({"origins": 0}, "origins="),
        ({"residuals": "data"}, "test="),
    ],
)
def test_an_impossible_plan_is_refused(options, message):
    with pytest.raises(EpivaneError, match=message):
        epivane.backtest(CASES, "naive", **options)


def test_reductions_compare_two_models_errors_series_by_series():
    trial = epivane.backtest(TWO, "naive", by="region", test=12)
    errors = trial.by_series["rmse"].to_numpy().reshape(2, 2)
    assert trial.comparisons_by_series["rmse_reduction"].to_numpy() == pytest.approx(1 - errors[:, 0] / errors[:, 1])
    assert epivane.backtest(TWO, "seasonal-naive", by="region").comparisons.is_empty()


@pytest.mark.parametrize(("options", "origins"), [({"origins": 3, "horizon": 1}, 3), ({"test": 4}, 1)])
def test_versions_whose_outcomes_are_still_open_are_not_counted_as_origins(options, origins):
    shares = [0.3, 0.6, 0.9, *[1.0] * 96]
    versions = [
        CASES.head(count).with_columns(
            (pl.col("cases") * pl.Series(shares[:count][::-1])).round(), published=CASES["date"][count]
        )
        for count in range(60, 96)
    ]
    scores = epivane.backtest(pl.concat(versions), "naive", as_of="published", **options).scores.filter(model="naive")
    assert (scores["origin"].n_unique(), scores.height) == (origins, origins * options.get("test", 1))
    assert scores["date"].max() == CASES["date"][91]
