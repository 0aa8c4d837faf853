import csv
import io
from datetime import date, timedelta
from random import Random

import polars as pl
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from epivane.core.cases import to_panel
from epivane.core.errors import EpivaneError

quick = settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])

HEADERS = [
    "date",
    "month",
    "week",
    "year",
    "cases",
    "value",
    "region",
    "Total",
    "Jan",
    "Feb",
    "2018",
    "2019",
    "2018-01",
    "2018-02",
    "1",
    "2",
    "id",
    "season",
    "*",
]
PERIODS = [
    "2018-01",
    "2018-02",
    "2018-03-01",
    "2018-03-02",
    "2020-W53",
    "2021-W01",
    "01/02/2020",
    "13/02/20",
    "2018",
    "2019",
    "2019/20",
    "Feb",
    "Q1",
]
VALUES = ["", "0", "1", "2", "12", "53", "-3", "1,234", "1.234", "0,5", "-", "NA", "<5", "a", "Total"]
OPTIONS = {
    "by": ["region", "cases", "region id"],
    "value": ["cases", "rows"],
    "date": ["date", "year", "week"],
    "covariate": ["value"],
    "as_of": ["month"],
    "reported": ["month", "date"],
    "today": ["2018-02-15"],
    "measure": ["cumulative", "rate"],
    "missing": ["1"],
    "blanks": ["zero", "missing"],
    "frequency": ["weekly", "monthly"],
    "until": ["2018-02", "2020-W53"],
    "year": [2020],
}


def as_csv(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


@st.composite
def tables(draw):
    headers = draw(st.lists(st.sampled_from(["", *HEADERS]), min_size=1, max_size=5, unique=True))
    kinds = [
        st.sampled_from(
            draw(st.lists(st.sampled_from(draw(st.sampled_from([PERIODS, VALUES]))), min_size=1, max_size=4))
        )
        for _ in headers
    ]
    odd = st.lists(st.sampled_from(HEADERS + PERIODS + VALUES) | st.text(max_size=4), max_size=6)
    return [headers, *draw(st.lists(st.tuples(*kinds) | st.tuples(*kinds) | odd, max_size=6))]


options = st.lists(st.sampled_from([(name, one) for name, some in OPTIONS.items() for one in some]), max_size=2)


def gives_a_panel(read, rows, options):
    """False for a refusal. Any other exception, or a panel that is not sound, fails the test."""
    try:
        cases = read(as_csv(rows), **dict(options)).cases
    except EpivaneError:
        return False
    assert cases.frame.equals(cases.frame.sort(*cases.by, "date", maintain_order=True))
    assert any(len(series) for series in to_panel(cases))
    assert cases.frame["value"].min() >= 0
    return True


@quick
@given(tables(), options)
def test_any_table_gives_a_panel_or_a_refusal(read, rows, options):
    gives_a_panel(read, rows, options)


def test_a_damaged_table_gives_a_panel_or_a_refusal(read):
    """Nearly all arbitrary tables are refused at an early step; these reach the later ones."""
    rng, outcomes = Random(0), []
    for _ in range(150):
        rows = [["month", "a", "b"], *([f"2018-{month:02}", *rng.choices(VALUES[:6], k=2)] for month in range(1, 9))]
        for _ in range(rng.randint(1, 3)):
            rng.choice(rows)[rng.randrange(3)] = rng.choice(HEADERS + PERIODS + VALUES)
        outcomes.append(gives_a_panel(read, zip(*rows, strict=True) if rng.random() < 0.3 else rows, {}))
    assert 30 < sum(outcomes) < 120


@st.composite
def panels(draw):
    """Rows of key, date and value, complete at both ends."""
    weekly, start, length = draw(st.booleans()), draw(st.integers(0, 600)), draw(st.integers(14, 60))
    steps = range(start, start + length)
    days = [
        date(2010, 1, 4) + timedelta(weeks=step) if weekly else date(1990 + step // 12, step % 12 + 1, 1)
        for step in steps
    ]
    keys = sorted(
        draw(
            st.sets(
                st.sampled_from(["North", "São Paulo", "a, b", "x;y", "北京", "0-4", "=1+1"]), min_size=2, max_size=3
            )
        )
    )
    scale, random = draw(st.sampled_from([1, 8, 100])), draw(st.randoms(use_true_random=True))
    return weekly, [
        (
            key,
            day,
            None
            if 0 < index < length - 1 and random.random() < 0.1
            else random.choice([0, 1, 12, 999, 123456]) / scale,
        )
        for key in keys
        for index, day in enumerate(days)
    ]


@quick
@given(panels(), st.sampled_from(["long", "wide", "across", "pieces", "grid", "sheets"]), st.sampled_from(",;\t"))
def test_any_panel_in_any_layout_reads_back(read, workbook, panel, layout, separator):
    weekly, rows = panel
    frame = pl.DataFrame(rows, {"r": pl.String, "date": pl.Date, "n": pl.Float64}, orient="row")
    year, part = (
        (pl.col("date").dt.iso_year(), pl.col("date").dt.week())
        if weekly
        else (pl.col("date").dt.year(), pl.col("date").dt.month())
    )
    unit = "week" if weekly else "month"
    pieces = frame.select("r", year.alias("year"), part.alias(unit), "n")
    labelled = frame.with_columns(pl.col("date").dt.strftime("%G-W%V" if weekly else "%b %Y"))
    named = pieces.sort(unit).with_columns(pl.format("W{}" if weekly else "{}月", unit).alias(unit))
    table = {
        "long": lambda: frame.reverse(),
        "wide": lambda: labelled.pivot("r", index="date"),
        "across": lambda: labelled.pivot("date", index="r"),
        "pieces": lambda: pieces,
        "grid": lambda: named.pivot(unit, index=["r", "year"]),
        "sheets": lambda: pieces,
    }[layout]()
    if layout == "sheets":
        parts = table.partition_by("year", as_dict=True, include_key=False)
        source = workbook(
            {
                str(year): [part.columns, *([key.replace("=", "'="), *rest] for key, *rest in part.rows())]
                for (year,), part in parts.items()
            }
        )
    else:
        point = "." if separator == "," else ","
        cells = [
            [f"{cell:.12g}".replace(".", point) if isinstance(cell, float) else cell for cell in row]
            for row in table.rows()
        ]
        source = as_csv([["Notified cases"], [], table.columns, *cells, [], ["Source: made up"]], separator)
    result = read(
        source,
        by="" if layout in ("wide", "across") else "r",
        weeks="iso",
        blanks="missing",
        decimal=None if separator == "," or layout == "sheets" else "comma",
    )
    found = [(key.lstrip("'"), day, value) for key, day, value in result.cases.frame.drop_nulls().rows()]
    assert sorted(found) == [row for row in rows if row[2] is not None]
