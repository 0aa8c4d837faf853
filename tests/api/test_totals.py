from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from made import days, months, quarters, regions, seasonal, weeks, years

import epivane
from epivane.api.job import Job

pytestmark = pytest.mark.filterwarnings("ignore::epivane.EpivaneWarning")
A, B, C = (size * seasonal(60, seed=size) + np.arange(60) % (size + 1) for size in (1, 2, 7))
OPTIONS = {"by": "region", "total": "region", "value": "cases"}


def table(frame=months, **series):
    return regions({key: frame(values) for key, values in ({"a": A, "b": B, "c": C} | series).items()})


def excess(rows, column="mean", total="Total", on=("date",), parts=3):
    """The total over the sum of the others, wherever all have a row."""
    own = pl.col("region") == total
    sums = rows.group_by(on).agg(pl.len(), ratio=pl.col(column).filter(own).sum() / pl.col(column).filter(~own).sum())
    whole = sums.filter(pl.col("len") == parts + 1)["ratio"].drop_nans()  # where all are zero
    assert len(whole)
    return whole.to_numpy()


def notes(cases, **options):
    return " ".join(map(str, epivane.result_of(epivane.forecast, cases, "naive", **OPTIONS | options).notes))


@pytest.mark.parametrize("frame", [days, weeks, months, quarters, years])
def test_an_added_total_adds_up_in_values_means_and_paths(frame):
    assert excess(epivane.read(table(frame), **OPTIONS), "value") == pytest.approx(1)
    assert excess(epivane.forecast(table(frame), "naive", **OPTIONS)) == pytest.approx(1, rel=1e-12)
    paths = epivane.paths(table(frame), "naive", count=20, **OPTIONS)
    assert excess(paths, "value", on=("date", "path")) == pytest.approx(1, rel=1e-12)


@pytest.mark.parametrize("remainder", [1.0, 1.03, 1.15])
def test_the_files_total_is_found_and_its_remainder_carried(remainder):
    cases = table(Peru=np.rint(remainder * (A + B + C)))
    forecast, paths = (run(cases, "naive", **OPTIONS) for run in (epivane.forecast, epivane.paths))
    assert set(forecast["region"]) == {"a", "b", "c", "Peru"}
    assert excess(forecast, total="Peru") == pytest.approx(remainder, abs=1e-3)
    assert excess(paths, "value", "Peru", ("date", "path")) == pytest.approx(excess(forecast, total="Peru")[0])


def test_a_total_and_its_parts_meet_between_their_own_forecasts():
    class Eager(epivane.Forecaster):
        def forecast(self, history, horizon):
            level = history.values[-1] * (1.2 if history.values[-1] == (A + B + C)[-1] else 1)
            return np.tile(level * (0.9 + 0.2 * epivane.LEVELS), (horizon, 1))

    first = epivane.forecast(table(), Eager(), horizon=1, **OPTIONS)
    rise = first.select("mean", "q0.5").to_numpy() / np.array([A + B + C, A, B, C])[:, -1:]
    assert ((rise > 1.02) & (rise < 1.18)).all()


def test_the_user_can_name_the_total():
    named = epivane.read(table(), **OPTIONS | {"total": "region=US"})
    assert excess(named, "value", "US") == pytest.approx(1)
    forecast = epivane.forecast(table(US=np.rint(1.5 * (A + B + C))), "naive", **OPTIONS | {"total": "region=US"})
    assert excess(forecast, total="US") == pytest.approx(1.5, abs=1e-3)


def test_a_total_far_from_its_parts_stands_alone():
    cases = table(Total=5 * (A + B + C))
    assert "stands alone: Total" in notes(cases)
    assert epivane.forecast(cases, "naive", **OPTIONS).equals(epivane.forecast(cases, "naive", by="region"))


def keyed(series, *by):
    rows = (
        months(values).with_columns(**dict(zip(by, map(pl.lit, key), strict=True))) for key, values in series.items()
    )
    return pl.concat(rows)


NESTED = {("n", "a"): A, ("n", "b"): B, ("s", "c"): C, ("s", "d"): 2 * A + 1}
CROSSED = {("f", "old"): A, ("f", "young"): B, ("m", "old"): C, ("m", "young"): 2 * A + 1}
ALL = sum(NESTED.values())


@pytest.mark.parametrize(
    ("series", "own", "total", "expected"),
    [
        (NESTED, {}, ["y"], {("n", "Total"): "ab", ("s", "Total"): "cd"}),
        (NESTED, {}, ["x"], {("Total", "Total"): "abcd"}),
        (
            NESTED,
            {("Peru", "Peru"): ALL},
            ["x", "y"],
            {("n", "Total"): "ab", ("s", "Total"): "cd", ("Peru", "Peru"): "abcd"},
        ),
        (NESTED, {("n", "all"): A + B}, ["x", "y"], {("n", "all"): "ab", ("s", "all"): "cd", ("Total", "all"): "abcd"}),
        (NESTED, {("Peru", "all"): ALL}, ["y"], {("n", "Total"): "ab", ("s", "Total"): "cd", ("Peru", "all"): "abcd"}),
        (
            CROSSED,
            {("both", "old"): A + C, ("both", "young"): ALL - A - C},
            ["x", "y"],
            {("both", "old"): "ac", ("both", "young"): "bd", ("f", "Total"): "ab", ("m", "Total"): "cd"}
            | {("both", "Total"): "abcd"},
        ),
        ({("1", "a"): A, ("2", "b"): B, ("3", "c"): C, ("4", "d"): A + 9}, {}, ["x"], {("Total", "Total"): "abcd"}),
    ],
)
def test_nested_and_crossed_keys(series, own, total, expected):
    forecast = epivane.forecast(keyed(series | own, "x", "y"), "naive", by=["x", "y"], total=total, horizon=1)
    means = {(x, y): mean for x, y, mean in forecast.select("x", "y", "mean").rows()}
    parts = dict(zip("abcd", map(means.pop, series), strict=True))
    assert means == pytest.approx({key: sum(map(parts.get, letters)) for key, letters in expected.items()})


@pytest.mark.parametrize("own", [{}, {"Total": A + B + C}])
def test_a_part_that_ends_early_is_forecast_far_enough(own):
    cases, longer = table(a=A[:-2], **own), {**OPTIONS, "horizon": 5}
    forecast, far = (epivane.forecast(cases, "naive", **longer | {"horizon": horizon}) for horizon in (5, 9))
    assert forecast["region"].value_counts()["count"].to_list() == [5] * 4
    assert excess(forecast) == pytest.approx(1)
    np.testing.assert_allclose(forecast["mean"], far.filter(pl.col("horizon") <= 5)["mean"])
    paths = epivane.paths(cases, "naive", count=500, **longer)
    assert excess(paths, "value", on=("date", "path")) == pytest.approx(1)
    first = (rows.filter(region="Total", horizon=1) for rows in (paths, forecast))
    assert next(first)["value"].mean() == pytest.approx(next(first)["mean"].item(), rel=0.05)


def test_a_missing_part_leaves_a_gap_in_the_total_unless_it_is_small_or_has_stopped():
    holed = {
        key: np.where(np.arange(60) == at, np.nan, values) for key, at, values in (("c", 30, C), ("d", 40, A // 9))
    }
    cases = table(**holed, b=B[:50])
    total = epivane.read(cases, **OPTIONS).filter(region="Total")["value"].to_numpy()
    assert np.flatnonzero(np.isnan(total)).tolist() == [30, 50, 51, 52]
    assert total[40] == (A + B + C)[40]
    assert "lack these series where they have no values: b" in notes(cases)
    assert excess(epivane.forecast(cases, "naive", horizon=2, **OPTIONS)) == pytest.approx(1)


def test_a_part_that_cannot_be_forecast_is_carried_as_a_remainder():
    new = np.where(np.arange(60) < 52, np.nan, np.rint(0.1 * (A + B + C)))
    forecast = epivane.forecast(table(new=new), "seasonal-naive", **OPTIONS)
    assert excess(forecast) == pytest.approx(1.1, abs=0.002)


def test_rates_are_weighted_by_their_populations():
    people = pl.col("region").replace_strict({"a": 1e5, "b": 4e5, "c": 5e5})
    cases = table().with_columns(people=people)
    rates = cases.with_columns(pl.col("cases") / people * 1e5 + 0.001)
    counted = epivane.forecast(cases, "naive", population="people", **OPTIONS).filter(region="Total")
    np.testing.assert_allclose(counted["rate_mean"], counted["mean"] / 10)
    read = epivane.read(rates, population="people", **OPTIONS)
    np.testing.assert_allclose(read.filter(region="Total")["value"], (A + B + C) / 10 + 0.001)
    with_nation = read.select("date", pl.col("region").replace("Total", "Peru"), cases="value", people="population")
    forecast = epivane.forecast(with_nation, "naive", population="people", **OPTIONS)
    assert excess(forecast.with_columns(n=pl.col("mean") * pl.col("population")), "n", "Peru") == pytest.approx(1)
    with pytest.raises(epivane.EpivaneError, match="need population="):
        epivane.forecast(rates, "naive", **OPTIONS)


def test_diseases_of_one_place_share_its_population():
    cases = keyed(CROSSED, "sex", "disease").with_columns(people=pl.col("sex").replace_strict({"f": 6e4, "m": 4e4}))
    keys = ["sex", "disease"]
    read = epivane.read(cases, by=keys, total=keys, value="cases", population="people")
    people = {tuple(key): size for *key, size in read.select(*keys, "population").unique().rows()}
    assert [people[key] for key in (("f", "Total"), ("Total", "old"), ("Total", "Total"))] == [6e4, 1e5, 1e5]


def test_a_disease_that_has_only_a_national_series_is_no_total_of_the_others():
    series = {("flu", "a"): A, ("flu", "b"): B, ("flu", "All"): A + B, ("rsv", "a"): C, ("rsv", "b"): B}
    cases = keyed(series | {("mumps", "All"): A + 2 * B + C}, "disease", "region")
    panel = Job(cases, {"by": ["disease", "region"]}, finds_totals=True).panel
    assert panel.totals == {("flu", "All"): {("flu", "a"): 1, ("flu", "b"): 1}}


def test_rates_add_up_on_the_latest_populations():
    growth = pl.col("region").replace_strict({"a": 1.0, "b": 1.002, "c": 0.999})
    rates = table(years).with_columns(pl.col("cases") / 7.3, people=1e5 * growth ** (pl.col("year") - 1900))
    forecast = epivane.forecast(rates, "naive", population="people", **OPTIONS)
    assert excess(forecast.with_columns(n=pl.col("mean") * pl.col("population")), "n") == pytest.approx(1)


def test_nowcasts_and_the_forecasts_from_them_add_up():
    rng, start = np.random.default_rng(4), date(2023, 1, 2)
    rows = [
        (region, start + timedelta(7 * week), start + timedelta(7 * (week + delay) + 6), rng.poisson(share * size))
        for region, size in (("a", 50), ("b", 200), ("c", 600))
        for week in range(30)
        for delay, share in enumerate([0.5, 0.3, 0.2])
        if week + delay < 30
    ]
    reports = pl.DataFrame(rows, ["region", "date", "reported", "cases"], orient="row")
    options = {**OPTIONS, "date": "date", "reported": "reported"}
    nowcast = epivane.nowcast(reports, today="2023-06-25", **options)
    for rows, column in (
        (nowcast, "reported"),
        (nowcast, "mean"),
        (epivane.forecast(reports, "naive", **options), "mean"),
    ):
        assert excess(rows.filter(pl.col(column) > 0), column) == pytest.approx(1)
    assert (nowcast["q0.01"] >= nowcast["reported"]).all()
    assert nowcast.filter(region="Total", date=date(2023, 6, 19))["mean"].item() == pytest.approx(850, rel=0.1)


def test_incomplete_periods_add_up_and_stay_above_what_is_reported():
    forecast = epivane.forecast(table(), "naive", incomplete=2, **OPTIONS)
    assert excess(forecast) == pytest.approx(1)
    assert (forecast.filter(horizon=0)["q0.01"].to_numpy() >= np.array([A + B + C, A, B, C])[:, -1]).all()


def test_a_backtest_scores_the_forecasts_that_add_up():
    scores = epivane.backtest(table(), "naive", test=3, **OPTIONS).scores.filter(model="naive")
    forecast = epivane.forecast(table(), "naive", horizon=3, until="2019-09", **OPTIONS)
    np.testing.assert_allclose(scores["mean"], forecast["mean"])


def test_a_column_that_is_no_key_is_refused():
    with pytest.raises(epivane.EpivaneError, match=r"'regoin' is not one.*'region'"):
        epivane.read(table(), by="region", total="regoin")
    with pytest.raises(epivane.EpivaneError, match="add by="):
        epivane.read(months(A), total="region")
