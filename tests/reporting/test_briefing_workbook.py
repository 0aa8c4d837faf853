import datetime

import openpyxl
import pytest
from made import months, regions, seasonal
from pages import READS_WORDS

import epivane

pytestmark = READS_WORDS


def test_one_series_opens_on_its_periods_beside_a_chart(tmp_path):
    values = seasonal(60)
    made = epivane.report(months(values), "seasonal-naive", origins=1, output=tmp_path / "out.xlsx")
    book = openpyxl.load_workbook(made.path)
    headings, *rows = book.active.values
    assert headings == ("Date", "Expected", "Low", "High", "Last year")
    forecast = epivane.forecast(months(values), "seasonal-naive").select("q0.5", "q0.025", "q0.975").rows()
    assert [row[1:] for row in rows] == [
        pytest.approx((*one, was)) for one, was in zip(forecast, values[-12:], strict=True)
    ]
    assert rows[0][0] == datetime.datetime(2020, 1, 1)
    assert len(book.active._charts[0].series) == 4
    assert dict(book["Notes"].values)["In short"].startswith("Expect about")


def test_several_series_open_on_a_row_each_which_add_up(tmp_path):
    frames = {"=1+1": months([*seasonal(59), 900]), "Sheet!A1": months(seasonal(60, seed=1))}
    options = {"by": "region", "total": "region", "population": 10**6, "origins": 1}
    book = openpyxl.load_workbook(
        epivane.report(regions(frames), "naive", output=tmp_path / "out.xlsx", **options).path
    )
    headings, total, *parts = book.active.values
    assert headings[:8] == ("region", "Status", "Expected", "Low", "High", "Last year", "Change", "Per 100,000")
    assert [row[0] for row in (total, *parts)] == ["Total", "=1+1", "Sheet!A1"]
    assert sum(row[2] for row in parts) == pytest.approx(total[2])
    assert (book.active["A3"].data_type, parts[0][1][:5]) == ("s", "Alert")


def test_a_series_that_has_stopped_has_no_figures_and_a_page_can_follow(tmp_path):
    frames = {"a": months(seasonal(60)), "old": months(seasonal(40))}
    made = epivane.report(regions(frames), "naive", by="region", origins=1, output=tmp_path / "out.xlsx")
    book = openpyxl.load_workbook(made.path)
    assert {row[0]: row[1:4] for row in book.active.values}["old"] == ("Not reporting", None, None)
    assert {row[0] for row in book["By month"].values} == {"region", "a"}
    made.write(tmp_path / "out.html")
    assert (tmp_path / "out.html").read_text("utf-8").startswith("<!doctype html>")
