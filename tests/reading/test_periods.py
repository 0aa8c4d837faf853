from datetime import date, timedelta

import pandas as pd
import polars as pl
import pytest
from babel.dates import format_date

from epivane.core.calendar import Calendar
from epivane.core.errors import EpivaneError
from epivane.core.frequency import MONTHLY, WEEKLY
from epivane.reading.periods.bounds import period_of

MONTHS = [date(2018 + index // 12, index % 12 + 1, 1) for index in range(26)]
MONDAYS = [date(2019, 11, 4) + timedelta(weeks=index) for index in range(70)]


def table(labels, header="period"):
    return f"{header};cases\n" + "".join(f"{label};{index % 7}\n" for index, label in enumerate(labels))


def iso(days):
    return [str(day) for day in days]


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%m",
        "%Y%m",
        "%Y/%m",
        "%YM%m",
        "%m/%Y",
        "%m.%Y",
        "%b %Y",
        "%B %Y",
        "%b-%y",
        "%Y %b",
        "%b%Y",
        "%m/%y",
        "%Y-%m (provisional)",
        "%Y年%m月",
        "%Y년 %m월",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%y",
        "%Y%m%d",
        "%d-%b-%y",
        "%B %d, %Y",
        "%Y-%m-15",
        "%Y-%m-%dT00:00:00Z",
        "%m/%d/%Y 12:00:00 AM",
        "%Y年%m月%d日",
    ],
)
def test_months_in_the_usual_spellings(read, pattern):
    result = read(table(day.strftime(pattern) for day in MONTHS))
    assert (result.cases.calendar.frequency.name, result.dates) == ("monthly", iso(MONTHS))


@pytest.mark.parametrize("language", ["de", "fr", "es", "pt", "it", "nl", "pl", "cs", "hr", "ru", "tr", "fi", "id"])
@pytest.mark.parametrize("pattern", ["LLLL yyyy", "d MMM yyyy"])
def test_month_names_in_other_languages(read, language, pattern):
    assert read(table(format_date(day, pattern, language) for day in MONTHS)).dates == iso(MONTHS)


@pytest.mark.parametrize(
    "pattern",
    [
        "%G-W%V",
        "%GW%V",
        "%G-KW%V",
        "%G%V",
        "%G-%V",
        "%V/%G",
        "Week %V, %G",
        "%G年第%V周",
        "%G-W%V-1",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%y-%m-%d",
        "%a, %d %b %Y",
        "%d/%m/%Y - 31/12/2030",
    ],
)
def test_weeks_in_the_usual_spellings(read, pattern):
    result = read(table(day.strftime(pattern) for day in MONDAYS))
    assert (result.cases.calendar, result.dates) == (Calendar(WEEKLY, 0), iso(MONDAYS))


def test_month_ends_serial_numbers_and_midnights_of_another_zone(read):
    ends = [day - timedelta(1) for day in MONTHS[1:]]
    assert read(table(ends)).dates == iso(MONTHS[:-1])
    assert read(table([(day - date(1899, 12, 30)).days for day in MONTHS], "Date")).dates == iso(MONTHS)
    assert read(table([(day - date(1970, 1, 1)).days * 86_400_000 for day in MONTHS], "Date")).dates == iso(MONTHS)
    assert read(table(f"{day}T23:00:00Z" for day in ends)).dates == iso(MONTHS[1:])


def test_day_and_month_order_is_proved_or_asked(read, refusal):
    assert "day-first" in read(table(day.strftime("%d/%m/%Y") for day in MONTHS)).warned
    one_year = table(day.strftime("%d/%m/%Y") for day in MONTHS[:12])
    assert "2018-02-01 if dates are day-first, and 2018-01-02 if they are month-first" in refusal(one_year)
    assert read(one_year, dates="day-first").dates == iso(MONTHS[:12])
    assert "line 4" in refusal(table(["13/01/2020", "20/01/2020", "01/27/2020"]))


def test_week_53_shows_whose_weeks_they_are(read, refusal):
    assert read(table(["2014-W52", "2014-W53", "2015-W01"])).dates == ["2014-12-27", "2015-01-03", "2015-01-10"]
    assert read(table(["2015-W52", "2015-W53", "2016-W01"])).dates == ["2015-12-21", "2015-12-28", "2016-01-04"]
    assert read(table(["2015-W51", "2015-W52", "2016-W01"])).dates[-1] == "2016-01-09"
    assert "'2021-W53' on line 3" in refusal(table(["2021-W52", "2021-W53"]))
    assert "--weeks" in refusal(table(["2014-W52", "2014-W53"]), weeks="iso")


def test_weeks_that_could_be_either_are_iso_and_that_is_said(read):
    text = table(["2020-W52", "2020-W53"])
    assert read(text).dates[-1] == "2020-12-28"
    assert "--weeks mmwr" in read(text).warned
    assert read(text, weeks="mmwr").dates[-1] == "2021-01-02"
    assert read(text.replace("period", "MMWR week")).dates[-1] == "2021-01-02"


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (MONTHS[1::3], "quarterly"),
        ([f"{year}-07-01" for year in range(2003, 2017)], "yearly"),
        (MONDAYS[::2], "fortnightly"),
        (MONDAYS[::4], "four-weekly"),
        ([*MONTHS, "20218-03-01"], "'20218-03-01' on line 28"),
        ([*MONTHS, "2081-03-01"], "'2081-03-01' on line 28"),
        ([*MONTHS, "2020-02-30"], "'2020-02-30' on line 28"),
        ([f"2018-{month:02}" for month in range(1, 14)], "'2018-13' on line 14"),
        (["Jan 2018", "Febuary 2018", "Mar 2018", "Apr 2018"], "'Febuary 2018' on line 3"),
        ([*MONDAYS[:30], *(day + timedelta(5) for day in MONDAYS[30:])], "one weekday"),
    ],
)
def test_other_frequencies_and_slips_are_refused_by_name(refusal, labels, cause):
    assert cause in refusal(table(labels))


def test_a_date_moved_by_a_holiday_is_put_back(read):
    result = read(table([*MONDAYS[:20], MONDAYS[20] + timedelta(1), *MONDAYS[21:]]))
    assert result.dates == iso(MONDAYS)
    assert "2020-03-24" in result.warned


@pytest.mark.parametrize("until", ["2018-06", "2018-06-01", "Jun 2018", date(2018, 6, 30), date(2018, 7, 2)])
def test_until_keeps_the_months_that_it_names_or_that_had_ended(read, until):
    assert read(table(day - timedelta(1) for day in MONTHS[1:]), until=until).dates == iso(MONTHS[:6])


def test_nothing_after_until_changes_what_is_read_before_it(read, refusal):
    before = "region,week,cases\na,2014-W01,1\na,2014-W02,-\na,2014-W03,4\n"
    after = "a,2014-W04,0\na,2014-W04,oops\nA,2014-W52,1\nb,2014-W53,2\n"
    cut, whole = read(before, by="region"), read(before + after, by="region", until="2014-W03")
    assert (whole.rows, whole.warned) == (cut.rows, cut.warned)
    assert "the first is 2013-12-30" in refusal(before, until="2012")
    assert "--until" in refusal(before, until="soon")


def test_typed_periods_cover_their_whole_span():
    saturdays = Calendar(WEEKLY, 5)
    spans = [period_of(text, saturdays, "--ignore") for text in ("2020", "2020-02", "2020-W53", "2020-02-08")]
    assert [[saturdays.label(period) for period in span] for span in spans] == [
        ["2020-01-04", "2020-12-26"],
        ["2020-02-01", "2020-02-29"],
        ["2021-01-02", "2021-01-02"],
        ["2020-02-08", "2020-02-08"],
    ]
    assert period_of("1971-02-15", Calendar(MONTHLY), "--ignore") == (13, 13)
    with pytest.raises(EpivaneError, match="--ignore: '2020-13'"):
        period_of("2020-13", saturdays, "--ignore")


@pytest.mark.parametrize(
    ("header", "weeks", "first_day"),
    [
        ("week_ending", None, "2020-12-28"),
        ("date", None, "2020-12-28"),
        ("date", "mmwr", "2021-01-03"),
        ("week start", None, "2021-01-03"),
        ("weekstart", None, "2021-01-03"),
        ("week_ending", "mmwr", "2020-12-28"),
        ("epiweek", None, "2021-01-03"),
    ],
)
def test_a_sunday_ends_its_week_unless_something_says_that_it_begins_it(read, header, weeks, first_day):
    calendar = read(f"{header},n\n2021-01-03,4\n2021-01-10,5\n", weeks=weeks).cases.calendar
    assert str(calendar.first_days(calendar.periods(date(2021, 1, 3)))) == first_day


@pytest.mark.parametrize(
    ("labels", "first"),
    [
        (["2021SunW1", "2021SunW2"], "2021-01-03"),
        (["2021WedW1", "2021WedW2"], "2020-12-30"),
        (["2021SatW1", "2021SatW2"], "2021-01-02"),
        (["W1 2021-01-03 - 2021-01-09", "W2 2021-01-10 - 2021-01-16"], "2021-01-03"),
    ],
)
def test_dhis2_weeks_are_dated_by_their_first_day(read, labels, first):
    result = read(table(labels))
    assert (result.dates[0], result.cases.calendar.ending) == (first, False)


def test_other_dhis2_periods_are_refused_by_name(refusal):
    for pattern, name in {"2021BiW{}": "fortnightly", "20210{}B": "two-monthly", "2021S{}": "half-yearly"}.items():
        assert name in refusal(table(pattern.format(number) for number in (1, 2)))


def test_local_midnights_in_utc_keep_their_days(read):
    assert read(table(["2015-03-01T00:00:00Z", "2015-03-31T23:00:00Z"])).dates == ["2015-03-01", "2015-04-01"]
    assert read(table(["2015-03-22T23:00:00Z", "2015-03-29T22:00:00Z"])).dates == ["2015-03-23", "2015-03-30"]


@pytest.mark.parametrize(
    ("frequency", "first"), [("M", "2020-01-01"), ("W-SUN", "2019-12-30"), ("W-SAT", "2019-12-29")]
)
def test_periods_that_pandas_saved_as_parquet(read, tmp_path, frequency, first):
    ordinals = pl.Series(pd.period_range("2020-01-01", periods=3, freq=frequency).asi8)
    periods = ordinals.ext.to(pl.Extension("pandas.period", pl.Int64, f'{{"freq": "{frequency}"}}'))
    pl.DataFrame({"n": [4, 5, 6], "p": periods, "__index_level_0__": [7, 2, 4]}).write_parquet(tmp_path / "p.parquet")
    result = read(tmp_path / "p.parquet")
    assert (result.dates[0], result.values) == (first, [4, 5, 6])
