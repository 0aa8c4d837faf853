from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from made import months, regions, seasonal
from polars.testing import assert_frame_equal

import epivane
from epivane import EpivaneError, EpivaneWarning
from epivane.core.quantiles import COLUMNS

CASES = months(seasonal(96))


def test_the_table_has_the_fixed_columns_in_order():
    table = epivane.forecast(regions({"b": CASES, "01": CASES}), "naive", by="region")
    assert table.columns == ["region", "date", "horizon", "model", "mean", *COLUMNS]
    assert table["region"].to_list() == ["01"] * 12 + ["b"] * 12
    assert table["date"][:12].to_list() == [date(2023, month, 1) for month in range(1, 13)]


def test_pandas_in_gives_pandas_out_with_the_same_numbers():
    table = epivane.forecast(
        pd.DataFrame({"date": pd.to_datetime(CASES["date"].to_list()), "cases": seasonal(96)}), "naive"
    )
    assert isinstance(table, pd.DataFrame)
    assert table["date"][0] == pd.Timestamp("2023-01-01")
    np.testing.assert_array_equal(table[list(COLUMNS)], epivane.forecast(CASES, "naive").select(COLUMNS).to_numpy())


def test_absent_rows_and_empty_cells_are_the_same_gap():
    values = seasonal(96)
    values[[52, 94]] = np.nan
    with pytest.warns(EpivaneWarning, match="2019-05.*2022-11"):
        absent = epivane.forecast(months(values).drop_nulls(), "sarima")
    with pytest.warns(EpivaneWarning):
        assert_frame_equal(absent, epivane.forecast(months(values), "sarima"))


def test_horizon_one_follows_the_last_known_value():
    values = seasonal(96)
    values[:5] = values[-2:] = np.nan
    with pytest.warns(EpivaneWarning, match="2022-10"):
        table = epivane.forecast(months(values), "sarima")
    assert table["date"][0] == date(2022, 11, 1)
    assert_frame_equal(table, epivane.forecast(months(values).drop_nulls(), "sarima"))


@pytest.mark.parametrize("span", ["2020-03..2020-08", "2020", "2022-07..2022-12"])
def test_an_ignored_span_has_no_influence_and_moves_no_date(span):
    first, last = {"2020": (60, 72), "2020-03..2020-08": (62, 68)}.get(span, (90, 96))
    spoiled = seasonal(96)
    spoiled[first:last] *= 50
    table = epivane.forecast(months(spoiled), "sarima", ignore=span)
    assert_frame_equal(table, epivane.forecast(CASES, "sarima", ignore=span))
    assert (table["date"][0], table["horizon"][0], table.height) == (date(2023, 1, 1), 1, 12)


def test_incomplete_periods_are_forecast_and_the_other_dates_keep_their_horizons():
    barely_begun = CASES.with_columns(pl.when(pl.int_range(96) < 94).then("cases").otherwise(1.0))
    table = epivane.forecast(barely_begun, "sarima", horizon=3, incomplete=2)
    assert table["horizon"].to_list() == [-1, 0, 1, 2, 3]
    assert_frame_equal(table.drop("horizon"), epivane.forecast(CASES.head(-2), "sarima", horizon=5).drop("horizon"))


def test_incomplete_means_the_same_dates_in_every_series():
    ragged = regions({"a": months([*CASES["cases"][:-1], 1]), "b": CASES.head(-3)})
    with pytest.warns(EpivaneWarning, match="end early"):
        table = epivane.forecast(ragged, "naive", by="region", horizon=1, incomplete=1)
    assert table.select("region", "horizon").rows() == [("a", 0), ("a", 1), ("b", 1)]
    assert table["mean"].to_list() == CASES["cases"].gather([-2, -2, -4]).to_list()


def test_a_population_adds_rates():
    table = epivane.forecast(CASES.with_columns(people=pl.int_range(96) * 0 + 50_000), "naive", population="people")
    assert_frame_equal(table.select(mean="rate_mean"), table.select(pl.col("mean") * 2))


def test_the_forecast_of_a_rate_does_not_depend_on_its_unit():
    rates = np.random.default_rng(0).poisson(2, 72) / 7
    small, large = (epivane.forecast(months(rates * unit), "sarima").select(COLUMNS).to_numpy() for unit in (1, 1000))
    np.testing.assert_allclose(large, 1000 * small, rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizon": 1_000_000}, "between 1 and 120"),
        ({"horizon": 0}, "between 1 and 120"),
        ({"jobs": 0}, "jobs="),
        ({"country": "Atlantis"}, "ISO country code"),
        ({"ignore": "2021..2020"}, "ends before it begins"),
        ({"ignore": "2015..2022"}, "no values outside ignore="),
        ({"bye": "region"}, "Did you mean 'by'"),
        ({"covariate": "rain"}, "not used by naive"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(EpivaneError, match=message):
        epivane.forecast(CASES, "naive", **options)
