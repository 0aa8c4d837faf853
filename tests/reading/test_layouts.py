from datetime import date, datetime, timedelta

import pytest

NAMES = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
TWO = [("a", "2018-12-01", 1), ("a", "2019-01-01", 0), ("b", "2018-12-01", 3), ("b", "2019-01-01", 4)]


def csv(*rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("text", "by"),
    [
        ("month,b,a\n2019-01,4,0\n2018-12,3,1\n", ""),
        ("Year,Month,a,b\n2018,12,1,3\n2019,1,0,4\n", ""),
        ("Jahr,Monat,a,b\n2018,Dezember,1,3\n2019,Januar,0,4\n", ""),
        ("year,month,date,a,b,notes\n2018,12,2018-12-01,1,3,\n2019,1,2019-01-01,0,4,\n", ""),
        ("start,end,a,b\n2018-12-01,2018-12-31,1,3\n2019-01-01,2019-01-31,0,4\n", ""),
        ("r,2018-12,2019-01,Total\na,1,0,1\nb,3,4,7\n\nSource: us\n", ""),
        ("r,2018-12,2019-01\na,1,0\nb,3,4\nSource: us, 2019\n", ""),
        ("code,r,Dec 2018,Jan 2019\n11,a,1,0\n12,b,3,4\n", ""),
        (",2018,2019\nr,Dec,Jan\na,1,0\nb,3,4\n", ""),
        ("R ,Month,CASES\n a ,2018-12,1\na,2019-01,0\nb,2018-12,3\nb,2019-01,4\n", "r"),
        ("r,month,n\na,2018-12,1\n,2019-01,0\nb,2018-12,3\n,2019-01,4\n", "r"),
        ("a\nmonth,n\n2018-12,1\n2019-01,0\n\nb\nmonth,n\n2018-12,3\n2019-01,4\n", ""),
        ("r,date,value\na,2018-12-01,1.0\na,2019-01-01,0.0\nb,2018-12-01,3.0\nb,2019-01-01,4.0\n", ""),
    ],
)
def test_two_series_in_each_layout(read, text, by):
    assert read(text, by=by).rows == TWO


def test_a_grid_of_years_by_months_is_one_series_either_way_round(read):
    grid = [["year", *NAMES, "Total"], [2018, *range(12), 66], [2019, *range(12, 24), 210], ["Total", *[0] * 13]]
    numbered = [["年/月", *range(1, 13)], [2018, *range(12)], [2019, *range(12, 24)]]
    turned = [["month", *row[1:]] if index == 0 else row for index, row in enumerate(zip(*grid, strict=True))]
    for rows in (grid, numbered, turned):
        result = read(csv(*rows))
        assert (result.by, result.dates[0], result.values) == ((), "2018-01-01", list(range(24)))


@pytest.mark.parametrize("padding", ["", "-", "0"])
def test_a_grid_of_weeks_may_pad_week_53(read, padding):
    rows = [["", *(f"{week}週" for week in range(1, 54))], ["14年", *range(52), padding], ["15年", *range(52, 105)]]
    result = read(csv(*rows))
    assert (result.dates[0], result.values) == ("2013-12-30", list(range(105)))


def test_seasons_turn_into_their_second_year(read, refusal):
    header = ["season", *NAMES[6:], *NAMES[:6]]
    result = read(csv(header, ["2018/19", *range(12)], ["2019/20", *range(12, 24)]))
    assert (result.dates[0], result.values) == ("2018-07-01", list(range(24)))
    assert "2019/20" in refusal(csv(header, [2018, *range(12)], [2019, *range(12)]))
    long = read(
        "season,week,n\n2018-19,51,1\n2018-19,52,2\n2018-19,1,3\n2019-20,51,4\n2019-20,52,5\n2019-20,1,6\n",
        blanks="missing",
    )
    assert (long.dates[2], long.values) == ("2018-12-31", [1, 2, 3, 4, 5, 6])


def test_counts_under_headers_that_sound_like_periods_are_counts(read):
    result = read("year,week,M,SE,Current week,Jan Mayen\n2018,1,3,1,12,2019\n2018,2,9,2,0,2003\n2018,3,4,3,7,1990\n")
    assert [row[0] for row in result.rows[::3]] == ["Current week", "Jan Mayen", "M", "SE"]


def test_codes_and_row_numbers_are_not_series_but_idaho_is(read):
    result = read("No.,month,code,IA,ID\n1,2018-01,7,5,3\n2,2018-02,7,6,9\n3,2018-03,7,2,4\n", by="series")
    assert [row[0] for row in result.rows[::3]] == ["IA", "ID"]
    assert "'No.', 'code' (always '7')" in result.told


def test_series_that_follow_one_another_and_running_totals_are_pointed_out(read):
    rows = [["ab"[index > 6], f"2018-{index:02}", index] for index in range(1, 13)]
    warned = read(csv(["region", "month", "Cumulative cases"], *rows)).warned
    assert "If 'region' names several" in warned
    assert "running totals" in warned


def test_tables_side_by_side_are_refused(refusal):
    assert "'date', 'date.1'" in refusal("date,a,date.1,b\n2018-01,5,2019-03,1\n2018-02,0,2019-04,7\n")


def test_a_year_typed_once_carries_down(read):
    assert read("year,month,n\n2018,Nov,5\n,Dec,6\n2019,Jan,7\n,Feb,8\n").dates[-1] == "2019-02-01"


def test_year_month_and_day_columns(read):
    assert read("year,month,day,n\n2019,12,28,5\n2020,1,4,6\n").dates == ["2019-12-28", "2020-01-04"]


def test_the_year_comes_from_the_title_or_is_asked_for(read, refusal):
    body = (
        '"Mês";"F";"Total"\n"Janeiro";-;1\n"Fevereiro";6;8\n"Marco";10;14\n"Maio";1;2\n"Total";17;25\n Dados de 2016\n'
    )
    result = read("Período:2025\n" + body)
    assert result.rows[:4] == [
        ("F", "2025-01-01", 0),
        ("F", "2025-02-01", 6),
        ("F", "2025-03-01", 10),
        ("F", "2025-05-01", 1),
    ]
    assert all(word in result.warned for word in ("2025, from the title", "line 7", "2025-04"))
    assert "'Mês' holds month numbers with no year" in refusal("Exported 3 May 2026\n" + body)
    assert read(body, year=2024).dates[0] == "2024-01-01"


def test_a_header_of_two_rows(read):
    text = '"Week of notification"\t"County"\n""\t"a"\t"b"\t"c"\n"01"\t"0"\t"2"\t"3"\n"02"\t"4"\t"5"\t"6"\n'
    assert read(text, year=2020).rows[0] == ("a", "2019-12-30", 0)
    grouped = read(",Measles,,Mumps,\nmonth,f,m,f,m\n2018-01,1,2,3,4\n")
    assert [row[0] for row in grouped.rows] == ["Measles f", "Measles m", "Mumps f", "Mumps m"]


def test_one_sheet_a_year_with_a_renamed_column(read, workbook):
    path = workbook(
        {
            "2020": [
                ["Bulletin"],
                ["Wk", "Start", "End", "Flu ", "DHF"],
                [1, "29/12/2019", "04/01/2020", 3, 4],
                [2, "05/01/2020", "11/01/2020"],
            ],
            "2019": [
                ["Wk", "Start", "End", "flu", "Dengue"],
                [52, datetime(2019, 12, 22), datetime(2019, 12, 28), 1, 2],
            ],
        }
    )
    result = read(path)
    assert [row for row in result.rows if row[0] == "Flu"] == [("Flu", "2019-12-22", 1), ("Flu", "2019-12-29", 3)]
    assert "'DHF', 'Dengue'" in result.warned
    assert read(path, blanks="zero").values == result.values == [None, 4, 2, None, 1, 3]


def test_sheets_give_their_year_or_name_their_series(read, workbook):
    years = {"2018": [["r", "Nov", "Dec"], ["a", 9, 1]], "2019": [["r", "Jan", "Feb"], ["a", 0, 8]]}
    assert read(workbook(years)).rows[1:3] == TWO[:2]
    places = {
        key: [["month", "n"], ["2018-12", first], ["2019-01", second]]
        for key, first, second in [("a", 1, 0), ("b", 3, 4)]
    }
    assert read(workbook(places)).rows == TWO


def test_a_second_table_of_another_shape_is_refused(refusal):
    assert "second table" in refusal("month,flu\n2018-01,5\n2018-02,6\n\nmonth,deaths\n2018-03,1\n")


def test_totals_are_left_out_and_named(read):
    for total in ("Total,12", ",12", "2018,12", "合计,12", "Total 2018,12"):
        result = read(f"month,n\n2018-01,5\n2018-02,7\n{total}\n")
        assert result.values == [5, 7]
        assert "Totals are not periods, so they are left out: line 4" in result.warned
    assert "1 row, on line 3" in read("month,n\n2018-01,5\nUnknown,3\n2018-02,7\n").warned


def test_a_total_among_series_across_is_a_series_and_a_row_of_units_is_not(read):
    result = read("r,2018-01,2018-02\n,-,-\na,1,0\nb,3,4\nTotal,4,4\n")
    assert [row[0] for row in result.rows[::2]] == ["Total", "a", "b"]
    assert "'Total' is read as a series" in result.warned


def test_a_misspelt_period_in_the_header_is_refused(refusal):
    assert "'2018-O2'" in refusal("r,2018-01,2018-O2,2018-03,2018-04\na,1,2,3,4\n")


def test_unrelated_date_columns_are_put_to_the_user(read, refusal):
    text = "onset,sent,cases\n2018-01,2018-03,1\n2018-01,2018-04,0\n2018-02,2018-04,3\n2018-02,2018-03,4\n"
    assert "'onset', 'sent'" in refusal(text)
    assert read(text, date="Onset", by="sent").values == [1, 4, 0, 3]


def days(first, count, value=10):
    return csv(["date", "cases"], *([first + timedelta(index), value] for index in range(count)))


def test_days_are_summed_and_unfinished_weeks_left_out(read):
    result = read(days(date(2023, 12, 22), 18), frequency="weekly", weeks="mmwr")
    assert result.rows == [("2023-12-23", None), ("2023-12-30", 70), ("2024-01-06", 70)]
    assert "the week ending 2024-01-13 (2 of 7 days)" in result.warned
    assert read(days(date(2024, 1, 1), 70), frequency="monthly").values == [310, 290]
    assert read(days(date(2024, 1, 1), 70), frequency="weekly", until="2024-01-17").values == [70, 70]


def test_a_week_that_lacks_a_day_is_missing_unless_no_week_has_that_day(read):
    text = days(date(2024, 1, 1), 35)
    assert read(text.replace("2024-01-10,10\n", ""), frequency="weekly").values == [70, None, 70, 70, 70]
    assert read(text.replace("2024-01-10,10\n", ""), frequency="weekly", blanks="zero").values == [70, 60, 70, 70, 70]
    workdays = [line for index, line in enumerate(text.splitlines()) if index == 0 or index % 7 in range(1, 6)]
    assert read("\n".join(workdays), frequency="weekly").values == [50] * 5


ONSETS = [0, 0, 1, 2, 2, 2, 15, 16, 16, 18]
LINE_LIST = csv(
    ["case_id", "generation", "onset", "outcome", "sex"],
    *(
        [
            f"c{index}x",
            index % 3,
            date(2014, 4, 7) + timedelta(day),
            date(2014, 5, 1 + index) if index % 2 else "NA",
            "fm"[index > 1],
        ]
        for index, day in enumerate(ONSETS)
    ),
)


def test_a_line_list_is_counted_by_the_date_that_the_user_names(read, refusal):
    assert "line list of 10 cases, with the dates 'onset', 'outcome'" in refusal(LINE_LIST)
    assert "--frequency" in refusal(LINE_LIST, date="onset")
    result = read(LINE_LIST, date="onset", frequency="weekly")
    assert result.rows == [("2014-04-07", 6), ("2014-04-14", 0), ("2014-04-21", 4)]
    assert "--until 2014-04-25" in result.warned
    assert read(LINE_LIST, date="onset", frequency="weekly", by="sex").values == [2, 0, 0, 4, 0, 4]
    assert read(LINE_LIST, date="onset", frequency="weekly", until="2014-04-25").values == [6, 0]
    assert "5 rows" in read(LINE_LIST, date="outcome", frequency="monthly").warned


def test_ages_in_a_line_list_are_not_summed(read):
    assert read("onset,age\n2024-01-02,30\n2024-01-02,4\n2024-02-29,61\n", frequency="monthly").values == [2, 1]
    assert read("onset,kg\n2024-01-02,30\n2024-01-02,4\n", frequency="monthly", value="rows").values == [2]
