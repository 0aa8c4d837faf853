"""What the reader gives someone who has to answer its questions."""

import polars as pl
import pytest
from made import months, regions, seasonal

import epivane


def refuse(source, **options):
    with pytest.raises(epivane.EpivaneError) as caught:
        epivane.read(source, **options)
    return caught.value


def test_a_preview_has_every_sheet_and_what_each_column_holds(workbook):
    cases = [["Weekly returns"], ["week", "town", "cases"], ["2021-W01", "B", "NA"], ["2021-W01", "A", 4]]
    found = epivane.preview(
        workbook({"notes": [["author", "page"], ["Ann", 1]], "cases": cases, "old": cases}, ["old"])
    )
    assert found.sheets == ["notes", "cases", "old"]
    assert [(name, one.kind) for name, one in found.columns.items()][:4] == [
        ("week", "periods"),
        ("town", "names"),
        ("cases", "numbers"),
        ("author", "names"),
    ]
    assert (found.columns["town"].names, found.columns["cases"].examples) == (["A", "B"], ["4"])
    assert found.rows[:2] == cases[1:3]


def test_each_encoding_that_fits_shows_its_spelling_even_far_into_one_of_several_files(tmp_path):
    (tmp_path / "a.csv").write_text("month,cases\n2021-01,1\n")
    (tmp_path / "b.csv").write_bytes(
        b"month,town,cases\n" + b"2021-01,Rio,1\n" * 10**5 + "2021-01,São,1".encode("cp1252")
    )
    choices = refuse(tmp_path).choices["encoding"]
    assert (choices["cp1252"], choices["cp1251"]) == ("São", "Sгo")
    assert "cp1254" not in choices  # it would give the same


def test_the_dates_of_a_line_list_say_how_many_cases_have_them():
    onsets, deaths = (
        [f"2021-01-{day}" for day in range(10, 30)],
        ["NA"] * 17 + ["2021-02-01", "2021-02-03", "2021-02-09"],
    )
    choices = refuse(pl.DataFrame({"onset": onsets, "death": deaths})).choices
    assert choices == {"date": {"onset": "20 rows with a date", "death": "3 rows with a date"}}


def test_no_more_columns_are_proposed_as_keys_than_are_needed():
    towns = regions({str(code): months(seasonal(24, seed=code)) for code in range(200)})
    error = refuse(towns.select("date", "cases", "region", half=(pl.col("region") < "3").cast(pl.String)))
    assert [value for name, value in error.options if name == "by"] == ["region"]


def test_rows_of_one_sheet_name_it_once(workbook):
    rows = [["month", "cases"], ["2021-01", 1], ["2021-01", 2], ["2021-02", 0]]
    assert "on rows 2 and 3 of sheet '2021'." in str(
        refuse(workbook({"2021": rows, "2022": [rows[0], ["2022-01", 1]]}))
    )


def test_a_file_whose_name_begins_with_a_tilde_is_no_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    months([1, 0, 2]).write_csv(tmp_path / "~cases.csv")
    assert epivane.read("./~cases.csv")["value"].to_list() == [1, 0, 2]


def test_a_single_date_is_not_taken_for_a_week_against_what_was_asked():
    assert epivane.read(months([5]), frequency="daily")["value"].to_list() == [5]
    assert "weekly" not in str(refuse(months([5]), frequency="yearly"))
