from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from epivane.core.frequency import DAILY, FREQUENCIES
from epivane.reading.read import read_cases

MONDAY = date(2024, 1, 1)


def day(number):
    return MONDAY + timedelta(int(number))


RANDOM = np.random.default_rng(0)
ONSETS = np.repeat(np.arange(56), 12)
LIST = pl.DataFrame(
    {
        "area": RANDOM.choice(["a", "b"], len(ONSETS)),
        "onset": [day(one) for one in ONSETS],
        "report_date": [day(one) for one in ONSETS + RANDOM.geometric(0.2, len(ONSETS)) - 1],
    }
)
COUNTS = LIST.group_by(pl.all()).len("cases").sort(pl.all())
OPTIONS = {"by": "area", "date": "onset", "frequency": "weekly"}


def count_weeks(today):
    """The plain way: the cases reported by then, in the weeks that had ended."""
    known = LIST.filter(pl.col("report_date") <= today).with_columns(pl.col("onset").dt.truncate("1w"))
    return known.filter(pl.col("onset") <= today - timedelta(6)).group_by("area", "onset").len().sort(pl.all()).rows()


def restate():
    """Daily versions, with a row on the day itself and then only where the value changes."""
    zeros = COUNTS.select("area").unique().join(COUNTS.select("onset").unique(), how="cross")
    rows = pl.concat([COUNTS, zeros.with_columns(report_date="onset", cases=0)], how="vertical_relaxed")
    rows = rows.group_by("area", "onset", "report_date").sum().sort(pl.all())
    return rows.with_columns(pl.col("cases").cum_sum().over("area", "onset"))


@pytest.mark.parametrize(
    ("source", "option"),
    [(LIST, "reported"), (COUNTS, "reported"), (restate(), "as_of")],
    ids=["list", "counts", "as_of"],
)
def test_every_form_gives_what_was_known_on_each_day(source, option):
    options = {**OPTIONS, option: "report_date"}
    cases = read_cases(source.sample(fraction=1, shuffle=True, seed=1), options)
    assert (cases.today, cases.continuous) == (LIST["report_date"].max(), option == "reported")
    for today in map(day, (13, 17, 34, 55, 60)):
        cut = read_cases(source, {**options, "today": today})
        assert cases.known_on(today).frame.rows() == cut.frame.rows() == count_weeks(today)
        assert cut.versions.equals(cases.known_on(today).versions)


@pytest.mark.parametrize(
    "name", ["flu_%Y-%m-%d.csv", "%Y%m%d_%H%M%j.csv", "export %d.%m.%Y.csv", "%d %b %Y.csv", "%Y-%m-%d/flu.csv"]
)
def test_a_folder_of_dated_exports_holds_versions(tmp_path, name):
    days = [day(number) for number in (15, 22, 36)]
    for today in days:
        frame = pl.DataFrame(count_weeks(today), ["area", "week", "cases"], orient="row")
        (path := tmp_path / today.strftime(name)).parent.mkdir(exist_ok=True)
        frame.write_csv(path)
    (path.parent / "README.txt").write_text("Weekly exports.")
    cases = read_cases(tmp_path, {"by": "area"})
    assert (cases.by, cases.today, cases.continuous) == (("area",), days[-1], False)
    assert [cases.known_on(today).frame.rows() for today in days] == [count_weeks(today) for today in days]
    assert read_cases(tmp_path, {"by": "area", "today": day(25)}).frame.rows() == count_weeks(days[1])


def test_dated_exports_of_a_line_list_are_versions_and_those_that_only_add_periods_are_not(tmp_path):
    for today in (day(20), day(34)):
        LIST.filter(pl.col("report_date") <= today).drop("report_date").write_csv(tmp_path / f"list {today}.csv")
    cases = read_cases(tmp_path, OPTIONS)
    assert (cases.known_on(day(20)).frame.rows(), cases.frame.rows()) == (count_weeks(day(20)), count_weeks(day(34)))
    for year in (2018, 2019):
        (tmp_path / f"from {year}-01-01.csv").write_text(f"month,n\n{year}-01,4\n{year}-02,2\n")
    cases = read_cases(sorted(tmp_path.glob("from*")), {})
    assert (cases.versions, cases.frame.height) == (None, 4)


def test_later_reports_do_not_settle_how_the_file_is_read(read):
    text = "month,n,issue\n2018-01,5,2018-02-05\n2018-02,3,2018-03-05\n"
    later = text + "2018-02,oops,2018-04-05\n2018-W11,1.5,2018-04-05\n"
    assert read(later, as_of="issue", today="2018-03-31").rows == read(text, as_of="issue").rows


def test_days_stay_days_only_when_asked(refusal):
    options = {"by": "area", "reported": "report_date"}
    cases = read_cases(LIST, options, FREQUENCIES.values())
    assert (cases.calendar.frequency, cases.frame.height, cases.frame["value"].sum()) == (DAILY, 112, LIST.height)
    assert "--frequency weekly" in refusal(LIST, **options)


def test_reports_dated_like_the_weeks_came_within_them():
    weeks = LIST.with_columns(pl.col("onset", "report_date").dt.truncate("1w"))
    cases = read_cases(weeks, {"by": "area", "reported": "report_date", "today": day(28)}, FREQUENCIES.values())
    assert (cases.today, cases.frame.rows()) == (day(34), count_weeks(day(34)))


def test_cases_reported_too_early_or_on_no_date_are_kept(read):
    place = pl.int_range(pl.len())
    odd = pl.when(place == 300).then(day(0)).when(place % 10 > 0).then("report_date")
    result = read(LIST.with_columns(report_date=odd), reported="report_date", date="onset", frequency="weekly")
    assert sum(result.values) == LIST.height
    assert "on it: 1 case" in result.warned
    assert "of the others: 67 cases" in result.warned
    assert (result.cases.versions["as_of"] >= result.cases.versions["date"]).all()


def test_empty_counts_are_reports_that_have_yet_to_come(read):
    text = "month,report,n\n2018-01,2018-02-05,4\n2018-01,2018-03-05,\n"
    assert read(text, reported="report").cases.today == date(2018, 2, 5)


def test_a_mistyped_report_date_does_not_set_today(read):
    typo = pl.concat([LIST, LIST.tail(1).with_columns(report_date=day(430))])
    assert read(typo, reported="report_date", date="onset", frequency="weekly").cases.today == LIST["report_date"].max()


def test_a_large_line_list_is_read_without_its_other_columns(tmp_path, monkeypatch):
    wide = LIST.with_row_index("case_id").with_columns(sex=pl.lit("f"), age=pl.col("case_id") % 70, delay=3)
    wide.write_csv(path := tmp_path / "list.csv")
    options = {**OPTIONS, "reported": "report_date", "where": "sex=f"}
    whole = read_cases(path, options)
    for name in ("sources.HEAD_BYTES", "delimited.HEAD_BYTES", "delimited._LARGE_BYTES"):
        monkeypatch.setattr(f"epivane.reading.files.{name}", 9000)
    narrow = read_cases(path, options)
    assert narrow.versions.equals(whole.versions)
    assert ("'age'" in str(whole.facts), "'age'" in str(narrow.facts)) == (True, False)


def test_unused_report_dates_are_pointed_out(read, refusal):
    assert "`--reported report_date`" in read(LIST, date="onset", frequency="weekly").warned
    assert "--reported report_date" in refusal(COUNTS, **OPTIONS)


def test_versions_of_running_totals_are_differenced_each_in_turn(read):
    text = "month,cum,issue\n2018-01,5,2018-02-05\n2018-01,7,2018-03-05\n2018-02,15,2018-03-05\n2018-01,8,2018-04-05\n"
    cases = read(text, as_of="issue").cases
    assert cases.known_on(date(2018, 3, 5)).frame["value"].to_list() == [7, 8]
    assert cases.frame["value"].to_list() == [8, 7]


def test_an_absent_row_was_0_from_the_first_release_of_its_period(read):
    text = "r,month,n,issue\na,2018-01,1,2018-02-05\nb,2018-01,2,2018-02-05\n"
    text += "b,2018-02,3,2018-03-05\na,2018-02,4,2018-04-05"
    cases = read(text, by="r", as_of="issue", blanks="zero").cases
    assert cases.known_on(date(2018, 3, 5)).frame["value"].to_list() == [1, 0, 2, 3]


@pytest.mark.parametrize("option", [{}, {"reported": "report_date"}])
@pytest.mark.parametrize("whole", [True, False], ids=["whole list", "new cases"])
def test_exports_of_a_line_list_count_each_case_once(tmp_path, whole, option):
    for today in (20, 27, 34):
        since = day(-1 if whole or today == 20 else today - 7)
        LIST.filter(pl.col("report_date").is_between(since, day(today), "right")).write_csv(
            tmp_path / f"{day(today)}.csv"
        )
    assert read_cases(tmp_path, OPTIONS | option).frame.rows() == count_weeks(day(34))


def test_exports_of_the_last_weeks_keep_the_earlier_cases(tmp_path):
    for today in (30, 44, 55):
        LIST.filter(pl.col("onset").is_between(day(today - 31), day(today))).write_csv(tmp_path / f"{day(today)}.csv")
    assert read_cases(tmp_path, OPTIONS).frame["value"].sum() == LIST.height


def test_any_date_of_the_file_shows_whether_days_come_first(read):
    frame = LIST.with_columns(pl.col("onset", "report_date").dt.strftime("%d/%m/%Y"))
    result = read(frame, **OPTIONS, reported="report_date", today=day(9))
    assert result.cases.frame.rows() == count_weeks(day(9))


def test_options_that_would_give_wrong_counts_are_refused(refusal):
    assert "Check --date" in refusal(LIST, date="report_date", reported="onset", frequency="weekly")
    weights = LIST.with_columns(weight=pl.int_range(pl.len()) % 70 + 3)
    assert "--value rows" in refusal(weights, **OPTIONS, reported="report_date")
    versions = pl.DataFrame(
        [(day(7 * n), day(7 * m), 50) for m in range(12) for n in range(m)], ["week", "issue", "n"], orient="row"
    )
    assert "Use --as-of" in refusal(versions, reported="issue")


def test_versions_may_stand_before_the_keys_and_be_published_at_any_hour(read):
    text = "issue,r,date,value\n2018-03-05T16:00:00Z,a,2018-01-01,5\n2018-04-05T15:00:00Z,a,2018-02-01,3\n"
    assert read(text, as_of="issue").cases.today == date(2018, 4, 5)


def test_the_last_version_of_a_day_counts(read):
    text = "month,n,issue\n2018-01,6,2018-03-05 17:00\n2018-01,5,2018-03-05 09:30\n2018-02,3,2018-03-05 09:30\n"
    assert read(text, as_of="issue").values == [6, 3]


def test_covariates_of_later_periods_are_known_on_an_earlier_day_and_values_are_not(read):
    text = "month,n,heat,issue\n2018-01,5,1,2018-02-05\n2018-01,6,1,2018-03-05\n2018-02,3,2,2018-03-05\n"
    known = read(text, as_of="issue", covariate="heat").cases.known_on(date(2018, 2, 5))
    assert known.frame.select("value", "heat").rows() == [(5, 1), (None, 2)]


def test_a_list_of_a_few_days_is_pointed_to_days(refusal):
    assert "Leave out --frequency" in refusal(
        LIST.filter(pl.col("report_date") < day(4)), **OPTIONS, reported="report_date"
    )


def test_a_mistyped_report_date_of_many_cases_does_not_set_today(read):
    typo = pl.concat([COUNTS, COUNTS.tail(1).with_columns(report_date=day(430), cases=pl.lit(9, pl.UInt32))])
    assert read(typo, **OPTIONS, reported="report_date").cases.today == LIST["report_date"].max()
