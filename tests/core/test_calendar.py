from datetime import date

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from made import MONTHLY, WEEKLY

from epivane.core.calendar import Calendar

calendars = st.builds(Calendar, st.sampled_from([MONTHLY.frequency, WEEKLY.frequency]), st.integers(0, 6))


@given(calendars, st.integers(-3000, 5000))
def test_a_period_comes_back_from_its_date(calendar, period):
    day = calendar.dates(period)
    assert calendar.periods(day) == period
    assert calendar.periods(day - np.timedelta64(1, "D")) == period - 1
    assert day.item().day == 1 if calendar == MONTHLY else day.item().weekday() == calendar.weekday


def test_a_week_dated_by_saturday_began_on_sunday():
    assert WEEKLY.first_days(WEEKLY.periods(date(2026, 1, 3))) == np.datetime64("2025-12-28")


def test_the_season_does_not_drift_over_53_week_years():
    start = WEEKLY.periods(date(1990, 1, 6))
    for years in range(40):
        later = WEEKLY.dates(start + WEEKLY.years_back(years)).item()
        assert abs((later - date(1990 + years, 1, 6)).days) <= 4


def test_labels():
    assert MONTHLY.label(MONTHLY.periods(date(2019, 5, 20))) == "2019-05"
    assert WEEKLY.label(WEEKLY.periods(date(2023, 11, 11))) == "2023-11-11"
