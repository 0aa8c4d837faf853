from datetime import date

import pytest


def table(*cells, separator=";", header="flu"):
    rows = [
        ("month", header),
        *((f"{2018 + index // 12}-{index % 12 + 1:02}", cell) for index, cell in enumerate(cells)),
    ]
    return "".join(f'{first}{separator}"{second}"\n' for first, second in rows)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "2", "1.234,5"], [1.5, 2, 1234.5]),
        (["1,234", "1,234,567", "12"], [1234, 1234567, 12]),
        (["1.234", "987", "1.020"], [1234, 987, 1020]),
        (["1,234", "987", "1,020"], [1234, 987, 1020]),
        (["1,234", "0,5", "2"], [1.234, 0.5, 2]),
        (["2", "1.333", "1"], [2, 1.333, 1]),
        (["1 234", "1\xa0234,5", "1'234", "1,23,456"], [1234, 1234.5, 1234, 123456]),
        (["１２", "1.2E+1", "12*", "12.0", "12%"], [12] * 5),
    ],
)
def test_numbers_as_people_write_them(read, cells, values):
    assert read(table(*cells)).values == values


def test_a_mark_that_could_be_either_is_put_to_the_user(read, refusal):
    text = table("1.234", "2.345")
    assert "'1.234' on line 2, column 'flu', is 1.234 if the decimal mark is a point, and 1234 if" in refusal(text)
    assert read(text, decimal="comma").values == [1234, 2345]
    assert read(text, decimal="point").values == [1.234, 2.345]
    assert read(table("1.234", "2.345", separator=",")).values == [1.234, 2.345]
    assert read(table("1,234", "2,345", separator=",", header="cases")).values == [1234, 2345]
    assert "--decimal" in refusal(table("987", "1.234", separator=","))


@pytest.mark.parametrize("mark", ["X", "NA", "n/a", "<5", "..", "*", "#DIV/0!", "NaN"])
def test_marks_are_missing_even_where_blanks_are_zero(read, mark):
    result = read(table(7, mark, "", 9), blanks="zero")
    assert result.values == [7, None, 0, 9]
    assert repr(mark) in result.warned


def test_a_dash_is_zero_only_where_it_stands_in_for_zero(read):
    assert read(table(1, "-", 3)).values == [1, 0, 3]
    assert read(table(1, "-", 0)).values == [1, None, 0]
    assert read(table(100, "–", 300)).values == [100, None, 300]
    assert read(table(1, "-", 3), blanks="missing").values == [1, None, 3]
    assert read(table(1, "-", 0), blanks="zero").values == [1, 0, 0]


@pytest.mark.parametrize("cell", ["about 12", "inf", "1e400", "1.2.3", "12-15"])
def test_a_cell_that_is_no_number_is_refused_with_its_line(refusal, cell):
    assert f"'{cell}' on line 3" in refusal(table(5, cell, 7))


def test_blanks_that_may_be_zeros_are_put_to_the_user(read, refusal):
    text = table(1, "", 2, "", "", 1, 3, "", "")
    absent = "".join(line for line in text.splitlines(keepends=True) if '""' not in line)
    for form in (text, absent):
        assert "--blanks zero" in refusal(form)
        assert read(form, blanks="zero").values == [1, 0, 2, 0, 0, 1, 3]
    assert read(text, blanks="missing").values == [1, None, 2, None, None, 1, 3]
    assert read(text.replace('"3"', '"0"')).values[1] is None


def test_gaps_and_the_last_observation_are_named(read):
    warned = read(table("", 5, "", 6, "", "", 7, "", "")).warned
    assert "(3 months): 2018-03, 2018-05 to 2018-06." in warned
    assert "The last observation is 2018-07" in warned


def test_warnings_stay_short_for_many_series(read):
    rows = [
        f"r{key},2018-{month:02},{key % 9 if month != 2 else ''}"
        for key in range(900)
        for month in range(1, 4 + key % 2)
    ]
    assert len(read("r,month,n\n" + "\n".join(rows), by="r").warned) < 400


@pytest.mark.parametrize("cell", ["-14", "−14", "(14)"])
def test_a_negative_count_is_named_and_missing(read, cell):
    result = read(table(5, cell, 7))
    assert result.values == [5, None, 7]
    assert "-14 in 2018-02" in result.warned


def test_a_column_of_many_negatives_is_refused(refusal):
    assert "--value" in refusal(table(-3, -1, 4, -2, -6))


def test_keys_stay_as_written(read):
    keys = ["", "-5", "01", "1", "1.0", "=1+1", "A", "NA", "Total", "a", "null"]
    text = "r,month,n\n" + "".join(f"{key},2018-0{month},5\n" for key in reversed(keys) for month in (1, 2))
    assert [row[0] for row in read(text, by="r").rows[::2]] == keys


def test_a_key_spelt_in_two_ways_is_one_series(read):
    result = read("r,month,n\nSão Paulo,2018-01,1\nSa\u0303o paulo ,2018-02,0\nSão Paulo,2018-03,3\n", by="r")
    assert {row[0] for row in result.rows} == {"São Paulo"}
    assert "other spellings" in result.warned


def test_keys_named_as_the_results_columns_are(read):
    result = read("date,value,model,month,n\na,b,c,2018-01,5\n", by="date value model")
    assert result.cases.frame.columns == ["date_", "value_", "model_", "date", "value"]


def test_repeated_periods_are_refused_with_their_lines_and_a_remedy(refusal):
    slip = refusal("month,a,b\n2010-09,1,5\n2010-10,2,5\n2010-10,3,6\n2010-12,4,6\n")
    assert "'2010-10' is repeated, on lines 3 and 4, while 2010-11 is missing" in slip
    assert "--by" not in slip
    rows = [
        f"2015-0{month}-01,{month * 7 + code},0{code},{sex}" for month in (1, 2, 3) for code in (1, 2) for sex in "fm"
    ]
    unkeyed = refusal("date,cases,region,sex\n" + "\n".join(rows))
    assert all(part in unkeyed for part in ("'2015-01-01'", "3 dates", "--by region --by sex"))


def test_an_empty_series_stays_but_a_placeholder_does_not(read):
    result = read("month,a,bad,c,unused,Remarks\n2018-01,1,,3,X,\n2018-02,0,,4,X,\n")
    assert sorted({row[0] for row in result.rows}) == ["a", "bad", "c"]
    assert "'unused'" in result.warned
    assert read("r,month,n\na,2018-01,5\nbad,2018-02,\n", by="r").rows[-1] == ("bad", "2018-02-01", None)


def test_covariates_outlast_the_values(read):
    text = "r,month,n,temp,pop\na,2018-01,5,-2.5,100\na,2018-02,6,1,100\na,2018-03,,4,\nb,2018-02,1,7,50\n"
    result = read(text, by="r", covariate="temp", population="pop", until="2018-01")
    assert result.rows == [
        ("a", "2018-01-01", 5, -2.5, 100),
        ("a", "2018-02-01", None, 1, 100),
        ("a", "2018-03-01", None, 4, None),
    ]
    for million in ("1e6", "1,000,000", "1_000_000"):
        assert read(table(5), population=million).rows == [("2018-01-01", 5, 1e6)]


def test_a_period_may_come_once_in_each_version(read, refusal):
    text = "month,n,issue\n2018-01,,2018-04-05\n2018-02,3,2018-03-05\n2018-01,5,2018-02-05\n"
    result = read(text, as_of="issue")
    assert result.rows == [("2018-01-01", None), ("2018-02-01", 3)]
    assert result.cases.versions["value"].to_list() == [5, None, 3]
    assert result.cases.known_on(date(2018, 3, 4)).frame.rows() == [(date(2018, 1, 1), 5)]
    assert "lines 4 and 5" in refusal(text + "2018-01,6,2018-02-05\n", as_of="issue")


def test_mistyped_options_get_the_nearest_word(refusal):
    assert "Did you mean 'flu'?" in refusal(table(5), value="flue")
    assert "two roles" in refusal(table(5), value="flu", covariate="flu")
    assert "--population must be a column or a number above 0" in refusal(table(5), population="0")
