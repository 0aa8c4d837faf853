"""Files that hold more than one clean table."""

import zipfile
from datetime import date, timedelta

import openpyxl
import polars as pl
import pytest

from epivane.core.cases import StrayDate, to_panel

WEEKS = [date(2021, 1, 4) + timedelta(7 * n) for n in range(30)]


def long(**series):
    rows = [f"{key},{day},{cell}" for key, cells in series.items() for day, cell in zip(WEEKS, cells, strict=False)]
    return "\n".join(["region,date,cases", *rows, ""])


def test_where_keeps_any_value_of_a_column_and_all_the_columns(read, refusal):
    text = "r,type,year,month,n\n" + "".join(
        f"{r},{kind},{year},{month},{n}\n"
        for n, (r, kind) in enumerate([("a", "Cases"), ("a", "Deaths"), ("b", "Cases"), ("c", "Cases")])
        for year in (2018, 2019)
        for month in ("Jan", "Feb")
    )
    assert read(text, by="r", where=["type=cases", "r=a", "R = c", "year=2019"]).values == [0, 0, 3, 3]
    assert read(text, where={"type": "Cases", "r": ["b"], "year": 2018.0}).values == [2, 2]
    assert "Did you mean 'Cases'?" in refusal(text, where="type=Case")
    assert "no column 'kind'" in refusal(text, where="kind=Cases")
    assert "COL=VALUE" in refusal(text, where="Cases")
    assert read("r,month,n\na,2018-01,1\n,2018-02,2\nb,2018-01,3\n,2018-02,4\n", where="r=b").values == [3, 4]


def test_codes_for_missing_values(read):
    text = long(a=[4, -999, "s", 9999.0, 0, "", 3, -999])
    result = read(text, missing=["S", "9999"], blanks="zero")
    assert result.values == [4, None, None, None, 0, 0, 3, None]


@pytest.mark.parametrize(("cells", "cause"), [([1, "two", 3], "line 6"), ([-5, -6, -7, -8, 1], "negative")])
def test_a_series_that_cannot_be_read_fails_alone(read, refusal, cells, cause):
    cases = read(long(a=[4, 5, 6], b=cells), by="region", blanks="zero").cases
    assert [len(series) > 0 for series in to_panel(cases)] == [True, False]
    assert cause in cases.failures["b",]
    assert "--" in refusal(long(b=cells), by="region")


def test_identical_rows_count_once_and_others_fail_their_series(read):
    cases = read(long(a=[4, 5, 6], b=[7, 8, 9]) + "a,2021-01-11,5\nb,2021-01-11,2\n", by="region").cases
    assert [series.values.tolist() for series in to_panel(cases)] == [[4, 5, 6], []]
    assert "lines 6 and 9" in cases.failures["b",]


def test_rows_that_all_say_1_are_not_taken_for_copies(refusal):
    assert "--value rows" in refusal(long(a=[1] * 5) + "a,2021-01-11,1\n")
    assert "--value rows" not in refusal(long(a=[3] * 5) + "a,2021-01-11,1\n")


def test_a_date_off_the_step_is_named(refusal):
    assert "'2021-01-14' on line 4 is off the weekly step" in refusal(long(a=range(30)).replace("01-18", "01-14"))


def test_monthly_series_among_weekly_ones_fail_with_the_option_that_reads_them(read):
    rows = [f"w,{day:%m/%d/%Y},5" for day in WEEKS] + [f"m,{month:02}/01/2021,7" for month in range(1, 8)]
    text = "\n".join(["kind,date,n", *rows])
    assert '`--where "kind=m"`' in read(text, by="kind").cases.failures["m",]
    assert read(text, by="kind", where="kind=m").dates[:2] == ["2021-01-01", "2021-02-01"]


def test_days_that_give_way_to_weeks_are_asked_about(read, refusal):
    days = [WEEKS[0] + timedelta(n) for n in [*range(70), 76, 83, 90]]
    frame = pl.DataFrame({"date": days, "cases": [2] * 70 + [14] * 3})
    assert "--blanks zero" in refusal(frame, frequency="weekly")
    assert read(frame, frequency="weekly", blanks="zero").values == [14] * 13


def test_dashes_on_a_scale_are_missing(read):
    grades = ["-", 2, 2, 1, 2, 2, 3, 2, 2, 2] * 3
    assert read(long(a=grades, b=grades), by="region").values.count(None) == 6


def test_codes_and_counters_are_not_series(read):
    frame = pl.DataFrame({"date": WEEKS, "Day": range(3, 213, 7), "level": 3, "flu": [2, 9] * 15, "polio": 0})
    assert read(frame).cases.frame["series"].unique().sort().to_list() == ["flu", "polio"]


def test_several_files_are_read_as_sheets_are(read, refusal, tmp_path):
    for name, text in {
        "flu 2018.csv": "month,n\nNov,1\nDec,2\n",
        "flu 2019.csv": "month;n\nJan;3\nFeb;x1\n",
        "north.csv": "month,n\n2018-01,1\n2018-02,2\n",
    }.items():
        (tmp_path / name).write_text(text)
    years = sorted(tmp_path.glob("flu*"))
    assert "line 3 of " + str(years[1]) in refusal(years)
    assert read(years, missing="x1").dates == ["2018-11-01", "2018-12-01", "2019-01-01"]
    pl.DataFrame({"month": ["2018-01", "2018-02"], "n": [3, 4]}).write_parquet(tmp_path / "south.parquet")
    regions = [tmp_path / "north.csv", tmp_path / "south.parquet"]
    assert (read(regions).by, read(regions).rows[-1]) == (("file",), ("south", "2018-02-01", 4))
    assert read(regions, where="file=north").values == [1, 2]


def test_a_sheet_of_notes_is_not_joined_to_the_data(read, refusal, workbook):
    data = [["month", "country", "cases"], ["2018-01", "a", 1], ["2018-02", "a", 2]]
    about = [["country", "updated", "people", "area"], ["a", "2020-03-01", 50, 1], ["b", "2020-04-01", 60, 2]]
    book = workbook({"data": data, "about": about})
    assert read(book, by="country", value="cases").values == [1, 2]
    assert "--sheet" in refusal(book, by="country")


def test_hidden_numbers_are_not_series_and_error_cells_are_not_blank(read, workbook):
    rows = [[None, "year", "month", "flu", "check"], *([None, 2018, n, n + 4, n * 9 % 7] for n in range(1, 5))]
    book = openpyxl.load_workbook(path := workbook({"a": rows}))
    book["a"].column_dimensions["B"].hidden = book["a"].column_dimensions["E"].hidden = True
    book["a"]["D3"] = "#DIV/0!"
    book.save(path)
    assert b't="e"' in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")
    assert read(path, blanks="zero").values == [5, None, 7, 8]
    assert read(path, value="check").values == [2, 4, 6, 1]


def test_the_limit_on_cells_is_for_the_whole_workbook(refusal, workbook, monkeypatch):
    monkeypatch.setattr("epivane.reading.files.xlsx.MAX_SHEET_CELLS", 10)
    rows = [["month", "n"], ["2018-01", 1], ["2018-02", 2]]
    assert "Sheet 'b'" in refusal(workbook({"a": rows, "b": rows}))


def line_list(*extra):
    days = [date(2022, 1, 3) + timedelta(n // 2) for n in range(420)]
    return pl.DataFrame({"onset": [*days, *extra], "sex": "f"})


@pytest.mark.parametrize("stray", [date(2022, 12, 20), date(2023, 7, 1), date(2002, 3, 4)])
def test_a_stray_date_in_a_line_list_is_set_aside(read, stray):
    result = read(line_list(stray), frequency="weekly", by="sex")
    assert (result.values, result.cases.stray_dates) == ([14] * 30, (StrayDate(("f",), stray, 1),))
    assert str(stray) in result.warned
    assert sum(read(line_list(stray), frequency="weekly", as_is=True).values) == 421


def test_an_index_case_and_the_tail_of_an_outbreak_stay(read):
    extra = [date(2021, 10, 1), date(2022, 8, 20), date(2022, 9, 20), date(2022, 12, 20)]
    cases = read(line_list(*extra), frequency="weekly").cases
    assert (cases.frame["value"].sum(), cases.incomplete) == (424, 1)


@pytest.mark.parametrize("months", [[date(2021, month, 15) for month in range(1, 8)], WEEKS[::4]])
def test_longer_periods_fail_however_they_are_dated(read, months):
    text = long(a=range(130, 100, -1)) + "".join(f"b,{day},7\n" for day in months)
    assert "--where" in read(text, by="region").cases.failures["b",]


def test_a_series_whose_days_give_way_to_weeks_fails_alone(read):
    days = [WEEKS[0] + timedelta(n) for n in [*range(84), *range(70), 76, 83]]
    frame = pl.DataFrame({"region": ["a"] * 84 + ["b"] * 72, "date": days, "cases": [2] * 154 + [14] * 2})
    assert "--blanks zero" in read(frame, by="region", frequency="weekly").cases.failures["b",]
    mostly_weeks = pl.DataFrame({"date": [*days[:7], *(week + timedelta(6) for week in WEEKS[1:])]})
    mostly_weeks = mostly_weeks.with_columns(cases=pl.Series([2] * 7 + [14] * 29))
    assert read(mostly_weeks, frequency="weekly", blanks="zero").values == [14] * 30


def test_dashes_among_evenly_spread_grades_are_asked_about(read, refusal):
    text = long(a=["-", 1, 4, 2, 3, 1] * 5)
    assert "--blanks" in refusal(text.replace("cases", "intensity"))
    assert read(text).values[:2] == [0, 1]


def test_a_code_of_each_series_and_the_index_of_a_frame_are_not_series(read):
    rows = [f"{n * 7 % 60},{'ab'[n // 30]},{11 + n // 30},{WEEKS[n % 30]},{n % 4}" for n in range(60)]
    assert read("\n".join([",region,level,week,flu", *rows]), by="region").cases.by == ("region",)


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("Population", [["year", "people"], *([year, 5000] for year in range(2010, 2022))]),
        ("About", [["item", "value"], ["first", WEEKS[0]], ["last", WEEKS[-1]]]),
        ("Notes 2021", [["field", "meaning"], ["n", "cases"]]),
    ],
)
def test_side_sheets_are_left_out_and_named(read, workbook, name, rows):
    result = read(workbook({name: rows, "data": [["week", "n"], *([week, 4] for week in WEEKS)]}))
    assert (result.values, name in result.warned) == ([4] * 30, True)


def test_a_date_that_stands_for_none_may_be_common(read):
    assert read(line_list(*[date(1900, 1, 1)] * 20), frequency="weekly").values == [14] * 30


def test_the_weeks_between_the_last_case_and_today_had_none(read):
    assert read(line_list(), frequency="weekly", today="2022-08-17").values == [14] * 30 + [0, 0]


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "Asia/Kathmandu", "Pacific/Auckland"])
def test_local_midnights_in_utc_keep_their_day(read, zone):
    moments = pl.Series(WEEKS).cast(pl.Datetime).dt.replace_time_zone(zone).dt.convert_time_zone("UTC")
    for written in (moments, moments.dt.epoch("ms")):
        assert read(pl.DataFrame({"date": written, "cases": 4})).dates == list(map(str, WEEKS))


def test_a_few_rows_of_periods_across_are_not_left_out_for_long_notes(read, workbook):
    notes = [["term", "meaning"], *([f"term {letter}", "as defined"] for letter in "abcdefghijklmnopqrstuvwxyz")]
    data = [["region", "2018-01", "2018-02"], ["a", 4, 5]]
    assert read(workbook({"notes": notes, "data": data})).values == [4, 5]


def test_the_return_of_a_disease_is_no_stray_however_long_the_list(read):
    epidemic = line_list()["onset"].to_list() * 20
    cluster, slips = ([date(2025, 3, 3) + timedelta(apart * n) for n in range(4)] for apart in (5, 100))
    for later, kept in ((cluster, 4), (slips, 0)):
        assert sum(read(pl.DataFrame({"onset": epidemic + later}), frequency="weekly").values) == len(epidemic) + kept
