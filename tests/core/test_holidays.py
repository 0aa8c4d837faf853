import numpy as np
import pytest

from epivane.core.calendar import Calendar
from epivane.core.countries import country_code
from epivane.core.errors import EpivaneError
from epivane.core.frequency import DAILY, FREQUENCIES, MONTHLY, WEEKLY
from epivane.core.holidays import EFFECTS, calendar_effects


def effects(calendar, day):
    period = int(calendar.periods(day))
    return dict(zip(EFFECTS, calendar_effects(calendar, period, period)[0], strict=True))


def test_a_month_has_its_length_and_its_weekends():
    february = effects(Calendar(MONTHLY), "2024-02-01")
    assert np.exp(february["length"]) * 365.2425 / 12 == pytest.approx(29)
    assert february["weekend"] == pytest.approx(8 / 29)
    assert february["holiday"] == february["known"] == 0


@pytest.mark.parametrize("country", ["CN", "VN", "KR", "TW"])
def test_the_lunar_new_year_moves_between_months(country):
    # It fell on 23 January 2012 and on 19 February 2015.
    shares = [effects(Calendar(MONTHLY, country=country), day)["lunar_new_year"] for day in ("2012-01", "2015-01")]
    assert shares == pytest.approx([14 / 31, 0])


def test_a_country_without_the_festival_has_none():
    assert effects(Calendar(MONTHLY, country="JP"), "2012-01")["lunar_new_year"] == 0


def test_a_week_dated_by_its_saturday_holds_the_days_before():
    thanksgiving, after = (effects(Calendar(WEEKLY, 5, "US"), day) for day in ("2023-11-25", "2023-12-02"))
    assert (thanksgiving["holiday"], after["holiday"]) == pytest.approx((1 / 7, 0))


def test_worked_weekends_are_not_days_off():
    # China worked on Sunday 4 February 2024.
    assert effects(Calendar(WEEKLY, 0, "CN"), "2024-01-29")["weekend"] == pytest.approx(1 / 7)


def test_a_period_does_not_depend_on_the_span_asked_for():
    calendar = Calendar(WEEKLY, 0, "DE")
    np.testing.assert_array_equal(calendar_effects(calendar, 2600, 2700)[60:70], calendar_effects(calendar, 2660, 2669))


def test_a_subdivision_has_its_own_holidays():
    def holidays_at_epiphany(country):
        calendar = Calendar(DAILY, country=country_code(country))
        day = int(calendar.periods(np.datetime64("2020-01-06")))
        return calendar_effects(calendar, day, day)[0, EFFECTS.index("holiday")]

    assert (holidays_at_epiphany("deu-by"), holidays_at_epiphany("DE")) == (1, 0)
    with pytest.raises(EpivaneError, match="Did you mean 'GB-ENG'"):
        country_code("GB-EN")


@pytest.mark.parametrize(("country", "year", "known"), [("DE", 1985, 0), ("DE", 1995, 1), ("IN", 1995, 0)])
def test_years_that_the_library_does_not_cover_are_unknown(country, year, known):
    june = 12 * (year - 1970) + 5
    assert calendar_effects(Calendar(FREQUENCIES["monthly"], country=country), june, june)[0, -1] == known
