"""The app through its links and forms. One server takes all these tests, so each also shows that it lives on."""

import io
import re
import shlex
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
from made import months, regions, seasonal, weeks
from visitor import Visitor, words
from xlsxwriter import Workbook

MONTHLY = months(seasonal(72))
TWO = regions({"north": months(seasonal(72)), "south": months(2 * seasonal(72, seed=1))})
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def as_file(frame, name="cases.csv"):
    return name, frame.write_csv().encode()


def as_workbook(**sheets):
    with Workbook(stream := io.BytesIO()) as book:
        for name, frame in sheets.items():
            frame.write_excel(book, name)
    return "cases.xlsx", stream.getvalue()


def total(frame):
    return f"{frame['cases'].sum():,.0f}"


LINE_LIST = pl.DataFrame({"id": range(120), "onset": np.repeat(weeks(np.ones(40))["date"].to_numpy(), 3)})
COUNTS = np.resize([1, 3, np.nan, 2, 9, np.nan, 1, 5], 72)
QUESTIONS = {
    "series": (as_file(TWO), {"Which columns tell the series apart": "region"}, "south", total(TWO[72:])),
    "blanks": (as_file(months(COUNTS)), {"What does an empty cell": "There were no cases"}, "All", "189"),
    "totals": (
        as_file(months(seasonal(72).cumsum())),
        {"What are these numbers": "Running totals"},
        "All",
        total(MONTHLY),
    ),
    "line list": (
        as_file(LINE_LIST.with_columns(seen=pl.col("onset") + pl.duration(days=pl.col("id") % 9))),
        {"Which column says when the cases happened": "onset", "What should the cases be counted by": "Week"},
        "All",
        "120",
    ),
    "sheet": (
        as_workbook(flu=MONTHLY, other=MONTHLY.select("date", deaths=1, visits=pl.col("cases"))),
        {"Which sheet": "flu"},
        "All",
        total(MONTHLY),
    ),
    "year": (("a.csv", b"week,cases\n1,5\n2,0\n3,8\n"), {"Which year": 2021}, "All", "13"),
    "alphabet": (
        ("a.csv", "日付,東京都,大阪府\n2021-01,5,2\n2021-02,0,3\n".encode("cp932")),
        {"Which of these shows": "Japanese"},
        "大阪府",
        "5",
    ),
    "decimal": (
        ("a.csv", b"month;flu\n2021-01;1.200\n2021-02;1.300\n"),
        {"How is one and a half written": "With a comma: 1,5"},
        "All",
        "2,500",
    ),
}


@pytest.mark.parametrize(("file", "answers", "series", "right"), QUESTIONS.values(), ids=QUESTIONS)
def test_a_question_is_a_choice_in_plain_words_and_leads_to_the_right_reading(visitor, file, answers, series, right):
    assert visitor.drop(file).heading == "A question about the file"
    assert not re.search("--|`", visitor.text)
    assert visitor.submit("Continue", answers).rows("series")[series][-1] == right


def test_an_answer_can_be_taken_back(visitor):
    visitor.drop(as_file(TWO)).submit("Continue")
    assert "2 monthly series" in visitor.text
    assert visitor.follow("×").heading == "A question about the file"


def test_an_assumption_is_shown_with_the_way_to_change_it(visitor):
    visitor.drop(("a.csv", b"week,cases\n2021-W01,5\n2021-W02,0\n2021-W03,8\n"))
    assert visitor.rows("series")["All"][0] == "2021-01-04"
    assert visitor.follow("Weeks: Begin on Sunday").rows("series")["All"][0] == "2021-01-09"


def test_what_is_set_aside_is_listed_and_can_be_believed(visitor):
    visitor.drop(as_file(months(seasonal(72) * np.where(np.arange(72) == 40, 1000, 1))))
    assert visitor.rows("findings")["2018-05"][1].startswith("Set aside")
    assert "Set aside" not in visitor.follow("Believe every value").text


def test_rows_and_columns_can_be_chosen_without_being_asked_for(visitor):
    visitor.drop(as_file(TWO.with_columns(deaths=pl.col("cases") // 10))).submit("Continue")
    assert len(visitor.rows("series")) == 4
    visitor.submit("Read it again", {"Column of counts": "cases", "Rows to keep": "north", "Count by": "Year"})
    assert visitor.rows("series") == {"north": ["2015", "2020", "6", "0", total(TWO[:72])]}


def test_several_files_are_read_together_even_under_one_name(visitor):
    visitor.drop(as_file(MONTHLY[:36]), as_file(MONTHLY[36:], "CASES.csv"))
    assert visitor.rows("series")["All"][-1] == total(MONTHLY)


@pytest.mark.parametrize("name", ["campyDE", "rotaBB", "salmAllOnset"])
def test_an_example_needs_no_answer(visitor, name):
    assert visitor.go("/", f"example={name}", FORM).heading == "Is this your data?"


def test_the_command_repeats_the_run_with_every_setting(visitor, command):
    name, content = as_file(TWO.rename({"region": "Bob's region"}), "-week 1 & more.csv")
    settings = {
        "How many months": 3,
        "Country": "Germany",
        "Add up": "Bob's region",
        "Latest months": 1,
        "Unusual span": ["2017-01-01", "2017-06-30"],
        "Heading": "$HOME",
    }
    visitor = visitor.drop((name, content)).submit("Continue").follow("Change the settings first")
    visitor.submit("Make the briefing", settings)
    Path(name).write_bytes(content)
    _, *arguments = shlex.split(visitor.command)
    assert {"--horizon", "--country", "--total", "--incomplete", "--ignore", "--title"} < set(arguments)
    assert command(*arguments, "-o", "again.html")[0] == 0
    assert visitor.follow("Briefing").content == Path("again.html").read_bytes()


def test_pasted_cells_are_read_and_can_be_saved_for_the_command(visitor):
    cells = "month%09cases%0D%0A2021-01%095%0D%0A2021-02%090%0D%0A2021-03%098"
    briefing = visitor.go("/", f"cells={cells}", FORM).follow("Make the briefing")
    assert briefing.command == "epivane report pasted-cells.tsv"
    assert briefing.follow("the pasted cells, saved as a file").content.startswith(b"month\tcases\r\n2021-01\t5")


def test_the_workbook_and_the_figures_can_be_downloaded(visitor):
    briefing = visitor.drop(as_file(TWO, "流感.csv")).submit("Continue").follow("Make the briefing")
    workbook = briefing.follow("Workbook")
    assert "%E6%B5%81%E6%84%9F-report.xlsx" in workbook.headers["Content-Disposition"]
    assert "south" in {
        cell for row in openpyxl.load_workbook(io.BytesIO(workbook.content)).active.values for cell in row
    }
    figures = briefing.follow("Figures")
    assert figures.follow("PNG").content.startswith(b"\x89PNG")
    assert b"north" in figures.follow("SVG").content
    assert b"north" not in figures.submit("Draw", {"Series": "south"}).follow("SVG").content


def test_models_are_compared_and_one_can_make_the_briefing(visitor):
    visitor = visitor.drop(as_file(MONTHLY)).follow("Make the briefing").follow("Compare models")
    visitor.submit("Compare them", {"Which models": ["The default", "The last value"]})
    assert "“The default” had the smallest error" in visitor.text
    assert visitor.command == "epivane backtest cases.csv --model auto --model naive"
    assert visitor.follow("Workbook").content.startswith(b"PK")
    assert visitor.follow("Use it").command == "epivane report cases.csv --model auto"


def test_an_impact_is_measured(visitor):
    halved = months(np.round(seasonal(72) * np.where(np.arange(72) < 60, 1, 0.5)))
    visitor = visitor.drop(as_file(halved)).follow("Make the briefing").follow("Measure an impact")
    visitor.submit("Measure it", {"First day affected": "2020-01-01"})
    assert 45 <= int(re.search(r"(\d+)% below what was expected", visitor.text)[1]) <= 55
    assert visitor.command == "epivane impact cases.csv --from 2020-01-01"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no rows of data"),
        (b"%PDF-1.7", "The file is a PDF"),
        (b"PK\3\4broken", "cannot be unpacked"),
        (b"month,cases\n2021-01,5\n2021-01,6\n2021-02,0\n", "is repeated, on lines 2 and 3"),
        (b"name,age\nAnn,5\nBo,6\n", "This is not a time series"),
    ],
)
def test_a_bad_file_gets_its_cause_in_a_sentence(visitor, content, cause):
    assert cause in words(visitor.drop(("a.csv", content)).page.find(".//*[@id='cause']"))
    assert not re.search("--|`|Traceback", visitor.text)


@pytest.mark.parametrize(
    ("wrong", "cause", "right"),
    [
        ({"How many months": 9999}, "“How far ahead” (months) must be between", {"How many periods": 2}),
        ({"How many months": "two"}, "must be a whole number", {"How many periods": 2}),
        ({"Unusual span": ["2017-01-01", ""]}, "its first day and its last", {"Which span": ["", ""]}),
    ],
)
def test_a_bad_setting_is_asked_for_again(visitor, wrong, cause, right):
    visitor = visitor.drop(as_file(MONTHLY)).follow("Change the settings first").submit("Make the briefing", wrong)
    assert cause in visitor.text
    assert "Expect about" in visitor.submit("Continue", right).text


def test_sending_nothing_and_asking_for_nothing_are_explained(address):
    assert "Choose a file, or paste some cells" in Visitor(address).go("/", "cells=+", FORM).text
    assert "There is no such page" in Visitor(address).go("/other").text
    assert "This file is no longer here" in Visitor(address).go("/data/earlier/briefing").text
