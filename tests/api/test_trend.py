from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from made import days, months, quarters, regions, weeks, years

import epivane

pytestmark = pytest.mark.filterwarnings("ignore::epivane.EpivaneWarning")
WEEKDAYS = np.array([1.6, 1.3, 1.2, 1.1, 1.0, 0.5, 0.3])


def epidemic(growth, length=30, size=2000, seed=0):
    return np.random.default_rng(seed).poisson(size * (1 + growth) ** np.arange(1.0 - length, 1))


def trend_of(frame, **options):
    return epivane.trend(frame, **{"measure": "cases", **options}).row(0, named=True)


@pytest.mark.parametrize("frame", [days, weeks, quarters, years])
@pytest.mark.parametrize(("growth", "status"), [(0.1, "growing"), (-0.1, "falling")])
def test_steady_growth_is_found_at_every_frequency(frame, growth, status):
    found = trend_of(frame(epidemic(growth)))
    assert found["growth_low"] < found["growth"] < found["growth_high"]
    assert found["growth"] == pytest.approx(growth, abs=0.03)
    assert (1 + found["growth"]) ** found["doubling_time"] == pytest.approx(2)
    assert (found["status"], round(found["chance_growing"])) == (status, growth > 0)


@pytest.mark.parametrize("turn", [0.0, 0.02])
@pytest.mark.parametrize(("size", "noise"), [(20, 0.1), (5000, 0.25)])
def test_ranges_hold_the_true_growth_whether_it_is_steady_or_turning(turn, size, noise):
    rng = np.random.default_rng(1)
    rates = rng.normal(0, 0.1, (400, 1)) + rng.normal(0, turn, (400, 40)).cumsum(axis=1)
    means = size * np.exp((rates.cumsum(axis=1) - rates.sum(axis=1, keepdims=True)).clip(max=8))
    values = rng.poisson(means * rng.gamma(noise**-2, noise**2, means.shape))
    cases = regions({f"{index:03}": weeks(own) for index, own in enumerate(values)})
    found = epivane.trend(cases, by="region", measure="cases").with_columns(truth=np.expm1(rates[:, -1]))
    assert 0.90 <= found.select(pl.col("truth").is_between("growth_low", "growth_high").mean()).item() <= 0.98


@pytest.mark.parametrize("pattern", [WEEKDAYS, [1, 1, 1, 1, 1, 0, 0], [7, 0, 0, 0, 0, 0, 0]])
@pytest.mark.parametrize("end", [0, 2, 6])
def test_weekdays_are_no_trend(pattern, end):
    values = np.rint(500 * 1.02 ** np.arange(57 + end) * np.resize(pattern, 57 + end))
    assert trend_of(days(values), as_is=True)["growth"] == pytest.approx(0.02, abs=0.001)


def test_a_short_february_is_no_fall():
    lengths = np.diff(np.arange("2015-01", "2018-04", dtype="datetime64[M]").astype("datetime64[D]")).astype(int)
    found = trend_of(months(np.random.default_rng(3).poisson(5000 * lengths)))
    assert (found["date"], found["status"]) == (date(2018, 2, 1), "steady")


def test_late_reports_are_no_fall():
    rng, start = np.random.default_rng(4), date(2023, 1, 2)
    rows = [
        (start + timedelta(7 * week), start + timedelta(7 * (week + delay) + 6), rng.poisson(share * 300 * 1.05**week))
        for week in range(40)
        for delay, share in enumerate([0.3, 0.4, 0.2, 0.1])
        if week + delay < 40
    ]
    reports = pl.DataFrame(rows, ["date", "reported", "cases"], orient="row")
    so_far = reports.group_by("date").agg(pl.sum("cases")).sort("date")
    assert trend_of(so_far)["growth"] < 0
    nowcast, cut = trend_of(reports, date="date", reported="reported", value="cases"), trend_of(so_far, incomplete=3)
    for found in (nowcast, cut):
        assert found["growth_low"] < 0.05 < found["growth_high"] < 0.2
    assert nowcast["date"] == cut["date"] + timedelta(21)


def test_the_unit_of_a_rate_changes_nothing():
    small, large = (trend_of(weeks(epidemic(0.05) * unit), measure="rate") for unit in (1.37e-4, 1.37e-2))
    assert (small["growth_low"], small["growth_high"]) == pytest.approx((large["growth_low"], large["growth_high"]))


@pytest.mark.parametrize(
    ("spread", "formula"), [(0, lambda x: np.exp(x)), (5, lambda x: 1 + x), (None, lambda x: (1 + x / 4) ** 4)]
)
def test_rt_follows_from_the_generation_time_in_days(spread, formula):
    found = trend_of(weeks(epidemic(0.2)), generation_time=5, generation_sd=spread)
    for end in ("", "_low", "_high"):
        assert found[f"rt{end}"] == pytest.approx(formula(np.log1p(found[f"growth{end}"]) * 5 / 7))


@pytest.mark.parametrize(
    "options",
    [
        {"generation_time": 0},
        {"generation_time": np.nan},
        {"generation_sd": 2},
        {"generation_time": 4, "generation_sd": -1},
    ],
)
def test_an_impossible_generation_time_is_refused(options):
    with pytest.raises(epivane.EpivaneError, match="generation"):
        trend_of(weeks(epidemic(0)), **options)


def test_series_that_cannot_be_judged_say_why(capsys, tmp_path):
    stopped = weeks(epidemic(0.1), end=date(2023, 9, 2))
    frames = {"flat": epidemic(0), "none": [0] * 30, "rare": [0, 1] * 15, "new": [5, 9]}
    cases = regions({key: weeks(values) for key, values in frames.items()} | {"stopped": stopped})
    result = epivane.result_of(epivane.trend, cases, by="region", measure="cases", plot=tmp_path / "trend.svg")
    expected = {"flat": "steady", "none": "too few cases", "rare": "too few cases", "stopped": "not reporting"}
    assert dict(result.table.select("region", "status").rows()) == expected
    assert result.table.filter(region="none")["growth"].item() is None
    assert [list(note.failures) for note in result.notes if note.failures] == [[("new",)]]
    result.show()
    assert "not reporting (2023" in capsys.readouterr().out
    assert "stopped" in (tmp_path / "trend.svg").read_text()
