"""The plain patterns that a new user tries first."""

import numpy as np
import pytest
from holidays import country_holidays
from made import WEEK, by_weekday, days, months, quarters, regions, seasonal, weeks, years

import epivane


def forecast(frame, **options):
    table = epivane.forecast(frame, on_note=lambda note: None, **options)
    return table.select("q0.025", "q0.5", "q0.975").to_numpy().T


@pytest.mark.parametrize(("before", "factor"), [([0] * 200, 2), ([], 2), ([3] * 60, 1.7)], ids=["zeros", "new", "low"])
def test_an_outbreak_that_keeps_growing_is_not_forecast_to_fade(before, factor):
    counts = np.round(max(before, default=0) + 1.5 * factor ** np.arange(9))
    _, median, high = forecast(weeks([*before, *counts]))
    assert median[0] > 0.75 * factor * counts[-1]
    assert high[1] > factor**2 * counts[-1]


def test_three_weeks_of_a_daily_outbreak_go_on_rising():
    mean = 3 * np.exp(0.15 * np.arange(28))
    low, median, high = forecast(days(np.random.default_rng(0).poisson(mean[:21])), horizon=7)
    assert median[-1] > 1.5 * mean[20]
    assert (low < mean[21:]).all()
    assert (high > mean[21:]).all()


@pytest.mark.parametrize(("frame", "season", "ahead"), [(weeks, 52, 8), (months, 12, 3)], ids=["weekly", "monthly"])
@pytest.mark.parametrize("year", [6, 7], ids=["epidemic", "quiet"])
def test_a_strict_two_year_cycle_is_followed(frame, season, ahead, year):
    time = np.arange(year * season + ahead) / season
    mean = 30 + 900 * np.exp(-(((time % 2 - 0.22) / 0.1) ** 2))
    # With so few like years, one series' forecast carries their counting noise.
    draws = [np.random.default_rng(seed).poisson(mean[:-ahead]) for seed in range(3)]
    medians = np.array([forecast(frame(counts), horizon=ahead)[1, -1] for counts in draws])
    assert np.abs(medians / mean[-1] - 1).mean() < 0.3


@pytest.mark.parametrize(("frame", "length"), [(months, 108), (quarters, 48), (years, 22)])
@pytest.mark.parametrize("ends", [(4000, 400), (300, 3000)], ids=["fall", "rise"])
def test_a_steady_trend_goes_on(frame, length, ends):
    mean, ahead = np.linspace(*ends, length), length // 9
    low, median, high = forecast(frame(np.random.default_rng(0).poisson(mean[:-ahead])), horizon=ahead)[:, -1]
    assert low < mean[-1] < high
    assert abs(median - mean[-1]) < 0.5 * abs(mean[-1] - mean[-1 - ahead])


@pytest.mark.parametrize(("frame", "season"), [(weeks, 52), (months, 12), (quarters, 4)])
def test_a_clean_season_earns_narrow_ranges(frame, season):
    mean = 2000 + 1200 * np.cos(2 * np.pi * np.arange(9 * season) / season + 1)
    low, median, high = forecast(frame(np.random.default_rng(0).poisson(mean[:-season])), horizon=season)
    assert np.abs(median / mean[-season:] - 1).mean() < 0.04
    assert 0.8 < ((high - low) / (3.92 * np.sqrt(mean[-season:]))).mean() < 2.5


@pytest.mark.parametrize(
    ("neighbour", "end"),
    [("unrelated", [30, 90, 400, 1500, 6000]), ("related", [9000])],
    ids=["an outbreak elsewhere", "a typo in a relative"],
)
def test_a_neighbours_trouble_does_not_spread(neighbour, end):
    other = np.random.default_rng(1).poisson(8, 300) if neighbour == "unrelated" else seasonal(300, 52, seed=1)
    before, after = (
        forecast(regions({"a": weeks(seasonal(300, 52)), "b": weeks(values)}), by="region")[:, :8]
        for values in (other, [*other[: -len(end)], *end])
    )
    np.testing.assert_allclose(after, before, rtol=0.1)


def test_days_keep_their_weekdays_and_holidays():
    counts = by_weekday(700)
    frame = days(counts)
    np.testing.assert_allclose(forecast(frame)[1], WEEK * 2, rtol=0.1)
    # The frame ends on 12 November 2023, so Thanksgiving is day 11.
    off = np.array([day in country_holidays("US") for day in frame["date"]])
    median = forecast(days(np.where(off, 45, counts)), country="US")[1]
    assert median[10] < 0.7 * median[3]


@pytest.mark.parametrize("phase", [0, 1.5, 3, 4.5])
def test_daily_totals_agree_with_the_weekly_forecast(phase):
    length = 7 * 260
    mean = np.resize(WEEK, length) * np.exp(np.sin(2 * np.pi * np.arange(length) / 365.25 + phase))
    counts = np.random.default_rng(0).poisson(mean)
    daily = epivane.forecast(days(counts), horizon=7 * 26)["mean"].to_numpy().reshape(-1, 7).sum(axis=1)
    np.testing.assert_allclose(daily, epivane.forecast(weeks(counts.reshape(-1, 7).sum(1)), horizon=26)["mean"], 0.1)
