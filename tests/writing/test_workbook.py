import datetime

import openpyxl
import polars as pl
import pytest

from epivane.core.errors import EpivaneError
from epivane.writing.workbook import MAX_ROWS, write_workbook


def written(tmp_path, **tables):
    write_workbook(tables, tmp_path / "out.xlsx")
    return openpyxl.load_workbook(tmp_path / "out.xlsx")


def test_dates_numbers_and_flags_keep_their_types(tmp_path):
    table = pl.DataFrame(
        {
            "date": [datetime.date(2020, 2, 1), datetime.date(1854, 9, 1), None],
            "horizon": [1, 2, 3],
            "mean": [12345.678901, float("nan"), float("inf")],
            "alert": [True, False, None],
        }
    )
    assert list(written(tmp_path, forecast=table)["forecast"].values) == [
        ("date", "horizon", "mean", "alert"),
        (datetime.datetime(2020, 2, 1), 1, 12345.678901, True),
        ("1854-09-01", 2, None, False),
        (None, 3, "inf", None),
    ]


def test_text_stays_text(tmp_path):
    keys = ["=1+1", "{=SUM(A1)}", "<script>alert(1)</script>", "<r>&</r>", "01", "-5", "mailto:x", " 北京 "]
    sheet = written(tmp_path, forecast=pl.DataFrame({"=key": keys}))["forecast"]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in sheet["A"]] == [
        (key, "s", None) for key in ["=key", *keys]
    ]


def test_columns_are_wide_enough_and_small_rates_show(tmp_path):
    table = pl.DataFrame({"k": ["新疆维吾尔自治区"], "n": [123456789.0], "rate": [0.0123], "year": [2019]})
    sheet = written(tmp_path, forecast=table)["forecast"]
    assert sheet.column_dimensions["A"].width >= 16
    assert sheet.column_dimensions["B"].width >= len("123,456,789")
    assert [cell.number_format for cell in sheet[2]] == ["@", "#,##0", "0.0000", "0"]


def test_each_table_gets_a_sheet_whatever_its_name(tmp_path):
    names = ["scores", "Scores", "a/b: " + "long" * 10]
    book = written(tmp_path, **{name: pl.DataFrame({"x": [index]}) for index, name in enumerate(names)})
    assert [sheet["A2"].value for sheet in book] == [0, 1, 2]


def test_more_rows_than_excel_holds_are_refused(tmp_path):
    with pytest.raises(EpivaneError, match=r"1,048,576 rows.*\.parquet"):
        write_workbook({"forecast": pl.DataFrame({"x": range(MAX_ROWS)})}, tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


def test_the_same_tables_give_the_same_bytes(tmp_path):
    for name in "ab":
        write_workbook({"t": pl.DataFrame({"x": [1.5]})}, tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert openpyxl.load_workbook((tmp_path / "a").rename(tmp_path / "a.xlsx")).properties.created.year == 2000
