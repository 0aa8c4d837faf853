"""Small made-up inputs."""

from datetime import date, timedelta

import numpy as np
import polars as pl

import epivane
from epivane.core import frequency
from epivane.core.calendar import Calendar
from epivane.core.panel import Panel, Series

MONTHLY = Calendar(frequency.MONTHLY)
WEEKLY = Calendar(frequency.WEEKLY, weekday=5)
DAILY = Calendar(frequency.DAILY)
WEEK = (300, 240, 220, 200, 200, 80, 40)  # from Monday


class SeasonalMean(epivane.Forecaster):
    """A user's model: the mean of the last two years, which fails on anything shorter."""

    def forecast(self, history, horizon):
        return np.resize(history.values[-2 * history.season :].reshape(2, history.season).mean(axis=0), horizon)


def seasonal(length, season=12, seed=0):
    return np.random.default_rng(seed).poisson(100 + 50 * np.sin(2 * np.pi * np.arange(length) / season)).astype(float)


def months(values):
    """A frame that starts in January 2015."""
    dates = [date(2015 + index // 12, index % 12 + 1, 1) for index in range(len(values))]
    return pl.DataFrame({"date": dates, "cases": np.asarray(values, float)}).fill_nan(None)


def weeks(values, end=date(2023, 11, 11)):
    dates = [end - timedelta(7 * back) for back in reversed(range(len(values)))]
    return pl.DataFrame({"date": dates, "cases": np.asarray(values, float)}).fill_nan(None)


def days(values, end=date(2023, 11, 12)):
    """A frame that ends on a Sunday."""
    dates = [end - timedelta(back) for back in reversed(range(len(values)))]
    return pl.DataFrame({"date": dates, "cases": np.asarray(values, float)}).fill_nan(None)


def quarters(values):
    labels = [f"{2000 + index // 4}-Q{index % 4 + 1}" for index in range(len(values))]
    return pl.DataFrame({"quarter": labels, "cases": np.asarray(values, float)}).fill_nan(None)


def years(values):
    """A frame that ends in 2023."""
    return pl.DataFrame({"year": range(2024 - len(values), 2024), "cases": np.asarray(values, float)}).fill_nan(None)


def by_weekday(length, week=WEEK, seed=0):
    """Days that end on a Sunday."""
    return np.random.default_rng(seed).poisson(np.resize(week[::-1], length)[::-1]).astype(float)


def regions(frames):
    return pl.concat([frame.with_columns(region=pl.lit(key)) for key, frame in frames.items()])


def series(values, calendar=MONTHLY, key="a", start=540):
    return Series((key,), start, np.empty(0), calendar).with_values(np.array(values, float))


def panel(*members):
    return Panel(("region",), members, members[0].calendar)
