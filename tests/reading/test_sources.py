import errno
import gzip
import io
import sys
import zipfile
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pytest

from epivane.reading.files import delimited
from epivane.reading.files.sources import read_table
from epivane.reading.read import read_cases

TEXT = "month,cases\n2018-01,5\n2018-02,7\n2018-03,6\n"
ROWS = [("2018-01-01", 5), ("2018-02-01", 7), ("2018-03-01", 6)]


def zipped(**members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)
    return data.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        *(TEXT.replace(",", separator) for separator in [";", "\t", "|", " ", ", ", " ; "]),
        *(TEXT.replace("\n", end) for end in ["\r\n", "\r", "\n\n", ",\n", "\n  \n"]),
        *(TEXT.encode(encoding) for encoding in ["utf-8-sig", "utf-16", "utf-32"]),
        "sep=;\n" + TEXT.replace(",", ";"),
        "Measles, by month\n\n" + TEXT + '\nSource: the "Ministry", 2019\n',
        "Exported:,2024-01-31\nDisease:,Measles\n\n" + TEXT,
        "# Source: here, and there\n" + TEXT,
        TEXT.replace("month,cases", ",cases"),
        TEXT.replace("month,cases\n", ""),
        TEXT.replace("month,cases\n", "Period,Values\nmonth,cases\n,(n)\n"),
        TEXT.replace("2018-03", "month,cases\n2018-03"),
        ",month,cases\n0,2018-01,5\n1,2018-02,7\n2,2018-03,6\n",
        gzip.compress(TEXT.encode()),
        zipped(Data_csv=TEXT.encode("utf-16"), Info_pdf="%PDF", readme_txt="Hello"),
    ],
)
def test_the_same_table_however_it_is_saved(read, content):
    assert read(content).rows == ROWS


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    assert read_cases("-", {}).frame["value"].to_list() == [5, 7, 6]


def test_other_encodings_take_an_option(read, refusal):
    content = "月份,霍乱,麻疹\n2018年1月,1,2\n2018年2月,0,4\n".encode("gb18030")
    assert "--encoding" in refusal(content)
    assert read(content, encoding="gb18030").rows[0] == ("霍乱", "2018-01-01", 1)
    assert "no encoding called" in refusal(content, encoding="chinese-ish")
    assert "--encoding" in refusal(TEXT.encode("utf-16-le"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows"),
        ("month,cases\n", "no rows"),
        ('<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet">', "SpreadsheetML"),
        ("<html><table>", "web page"),
        ('[{"month": "2018-01"}]', "JSON"),
        (b"PAR1 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0 cut short", "cannot be opened"),
        (zipped(a_csv=TEXT, b_csv=TEXT), "'a.csv', 'b.csv'"),
        (zipped(a_csv=TEXT)[:-30], "cannot be unpacked"),
        ('month,cases\n2018-01,"5\n2018-02,7\n', "line 2 never ends"),
        ("month,cases\n2018-01,987\n2018-02,1,204\n", "beyond the last header on line 3"),
        ("month,cases,r\n2018-01,987,a\n2018-02,1,204,a\n", "beyond the last header on line 3"),
        ("r,2018-01,2018-02\na,987,5\nb,1,204,7\n", "beyond the last header on line 3"),
        ("month,cases,cases\n2018-01,1,2\n", "'cases' twice"),
        ("region,cases\nnorth,5\nsouth,7\n", "not a time series"),
    ],
)
def test_what_cannot_be_read_is_refused_by_its_cause(refusal, content, cause):
    assert cause in refusal(content)


def test_a_missing_file_and_an_unknown_example_are_refused(refusal, tmp_path):
    assert "Cannot read" in refusal(tmp_path / "absent.csv")
    assert "holds no table" in refusal(tmp_path)
    assert "example:rotaBB" in refusal(Path("example:rotabb"))
    assert "not a dict" in refusal({"cases": [1, 2]})


@pytest.mark.parametrize("blemish", ["", "Title, and more\n\n", '"Two\nlines"\n'])
@pytest.mark.parametrize("tail", ["", "\nNotes, with, many, commas, here\n", '5" of rain\n'])
def test_a_large_file_reads_as_a_small_one_does(read, refusal, monkeypatch, blemish, tail):
    lines = [f'" {key}",{2000 + index // 12}-{index % 12 + 1:02}, {index}' for key in "ba" for index in range(300)]
    text = blemish + "region,month,cases\n" + "\n".join(lines[:400]) + "\n\n" + "\n".join(lines[400:]) + "\n" + tail
    small, small_refusal = read(text, by="region"), refusal(text.replace("299", "x9"), by="region")
    monkeypatch.setattr(delimited, "HEAD_BYTES", 8000)
    monkeypatch.setattr("epivane.reading.files.sources.HEAD_BYTES", 8000)
    assert read(text, by="region").rows == read(text.replace("\n", "\r\n"), by="region").rows == small.rows
    assert refusal(text.replace("299", "x9"), by="region") == small_refusal


def test_a_large_file_with_a_title_is_left_to_polars(read, monkeypatch):
    monkeypatch.delattr(delimited, "_read_forgivingly")
    lines = "".join(f"region {index},2018-01,{index}\r\n" for index in range(50_000))
    assert sum(read("Title\r\n\r\nr,month,n\r\n" + lines, by="r").values) == sum(range(50_000))


def test_long_runs_of_one_key_read_as_scattered_keys_do(read):
    keys = pl.DataFrame({"r": [None, *(f"k{index}" for index in range(59))]})
    months = pl.DataFrame({"month": pl.date_range(date(2000, 1, 1), date(2019, 12, 1), "1mo", eager=True)})
    frame = keys.join(months, how="cross", maintain_order="left_right").with_columns(n=pl.int_range(pl.len()))
    expected = [(key or "", str(month), count) for key, month, count in frame.sort("r", "month").rows()]
    for rows in (frame, frame.sort("month"), frame.sample(fraction=1, shuffle=True, seed=0)):
        assert read(rows, by="r").rows == expected


def test_parquet_and_frames_agree(read, tmp_path):
    frame = pl.DataFrame({"month": [date(2018, month, 1) for month in (1, 2, 3)], "cases": [5, 7, 6]})
    frame.write_parquet(tmp_path / "a[1].parquet")
    stamps = pd.to_datetime(["2018-01-31", "2018-02-28", "2018-03-31"])
    sources = [
        tmp_path / "a[1].parquet",
        frame.lazy(),
        frame.with_columns(pl.col("month").cast(pl.Datetime).dt.replace_time_zone("Asia/Tokyo"), tags=pl.lit([1])),
        pd.DataFrame({"month": stamps, "cases": pd.array([5, 7, 6], dtype="Int64")}, index=[4, 9, 2]),
        pd.DataFrame({"cases": [5.0, 7, 6]}, index=stamps),
        pd.Series([5, 7, 6], index=stamps.to_period("M")),
        pd.DataFrame({"year": 2018, "month": [1, 2, 3], "cases": [5, 7, 6]}).set_index(["year", "month"]),
    ]
    assert [read(source).rows for source in sources] == [ROWS] * len(sources)


def test_a_name_that_windows_does_not_allow_is_refused(refusal, monkeypatch):
    def open_on_windows(path, *arguments):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(Path, "open", open_on_windows)
    assert refusal(Path("*.csv")).startswith("Cannot read *.csv")


def test_keys_of_frames_become_text(read):
    frame = pd.DataFrame({"code": [7, None], "sex": pd.Categorical(["f", None]), "date": "2018-01", "n": [1, 2]})
    assert read(frame, by="code sex").rows == [("", "", "2018-01-01", 2), ("7", "f", "2018-01-01", 1)]


def test_a_workbook_keeps_its_dates_and_every_digit(read, workbook):
    rows = [
        ["Rates"],
        [],
        [None, "Month ", "rate"],
        [None, datetime(2018, 1, 31), 1.234],
        [None, "28/02/2018", 1e-7 / 3],
    ]
    result = read(workbook({"About": [["Exported today"], ["by us"]], "Data": rows, "Old": rows}, hidden=["Old"]))
    assert result.rows == [("2018-01-01", 1.234), ("2018-02-01", pytest.approx(1e-7 / 3, rel=1e-14, abs=0))]
    assert "'About'" in result.warned
    assert "'Old'" in result.warned


def test_a_sheet_is_chosen_by_name(read, refusal, workbook):
    path = workbook({"Cases": [["month", "flu"], ["2018-01", 5]], "Weather": [["month", "rain"], ["2018-01", 9]]})
    assert "--sheet" in refusal(path)
    assert read(path, sheet="weather").values == [9]
    assert "Did you mean 'Cases'" in refusal(path, sheet="Case")


def test_input_past_the_limits_is_refused_before_it_is_loaded(refusal, tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "month", 1
    book.save(tmp_path / "far.xlsx")
    assert "column XFD and row 1,000,000" in refusal(tmp_path / "far.xlsx")
    rows = [(f"r{index}", month, 0) for index in range(25_000) for month in ("1800-01", "1800-02", "2199-12")]
    assert "periods over all series" in refusal(pl.DataFrame(rows, ["r", "month", "n"], orient="row"), by="r")
    monkeypatch.setattr("epivane.reading.files.sources.MAX_BYTES", 1000)
    for content in (b"0" * 1001, zipped(a_csv="0" * 1001), gzip.compress(b"0" * 1001)):
        assert "over 1,000 bytes" in refusal(content)


def test_read_table_leaves_text_as_it_is(tmp_path):
    (tmp_path / "f.csv").write_text('region,date,model,mean\n01,2018-01-01,"sarima(0,1,1)",1.5\nNA,2018-01-01,x,2\n')
    assert read_table(tmp_path / "f.csv").rows() == [
        ("01", "2018-01-01", "sarima(0,1,1)", "1.5"),
        ("NA", "2018-01-01", "x", "2"),
    ]
