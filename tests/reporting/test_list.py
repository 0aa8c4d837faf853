import re

import polars as pl
import pytest
from made import months, regions, seasonal
from pages import READS_WORDS, as_number, as_words, read_front, read_list, read_pages

import epivane
from epivane.reporting.packets import read_report
from epivane.reporting.rows import SPARK_HEIGHT

pytestmark = READS_WORDS


def outline(tmp_path, keys, by, **options):
    """The list of a table with these keys, as indented labels."""
    frames = [
        months(seasonal(40, seed=seed)).with_columns(**{name: pl.lit(one) for name, one in zip(by, key, strict=True)})
        for seed, key in enumerate(keys)
    ]
    path = epivane.report(pl.concat(frames), "naive", by=by, origins=1, output=tmp_path / "out.html", **options).path
    above, lines = [], set()
    for row in read_list(path).values():
        above[row["depth"] :] = [row["label"]]
        lines.add(" > ".join(above))
    return lines


def test_each_disease_has_its_total_and_then_its_regions_in_either_order_of_keys(tmp_path):
    expected = {"Flu", "Flu > N", "Flu > S", "TB", "TB > N", "TB > S"}
    keys = [(disease, region) for disease in ("Flu", "TB") for region in "NS"]
    assert outline(tmp_path, keys, ["disease", "region"], total="region") == expected
    assert outline(tmp_path, [key[::-1] for key in keys], ["region", "disease"], total="region") == expected
    assert outline(tmp_path, keys, ["disease", "region"]) == expected  # under headings, with no figures


def test_nested_totals_nest(tmp_path):
    lines = outline(tmp_path, ["Na", "Nb", "Sc", "Sd"], ["province", "district"], total=["province", "district"])
    assert {line.partition(" > ")[2] for line in lines} == {"", "N", "S", "N > a", "N > b", "S > c", "S > d"}


def test_crossed_totals_count_no_part_twice(tmp_path):
    lines = outline(tmp_path, ["FN", "FS", "TN", "TS"], ["disease", "region"], total=["disease", "region"])
    assert lines == {f"{top}{part}" for top in ("F", "T", "Total / Total") for part in ("", " > N", " > S")}


def test_the_parts_add_up_to_the_total_beside_them(tmp_path):
    skewed = {f"r{seed}": months(seasonal(60, seed=seed) ** 6 // 10**12) for seed in range(8)}
    made = epivane.report(regions(skewed), by="region", total="region", origins=1, output=tmp_path / "out.html")
    total, *parts = (as_number(row["next"]) for row in read_list(made.path).values())
    assert sum(parts) == pytest.approx(total, rel=0.005)
    assert made.summary["total"].sum() == pytest.approx(2 * made.summary["total"].max())


def test_the_first_call_goes_to_the_largest_excess_and_not_to_a_handful_of_cases(tmp_path):
    frames = {
        "a village": months([0] * 59 + [6]),
        "a city": months([*seasonal(59) * 10, 3000]),
        "calm": months(seasonal(60)),
    }
    path = epivane.report(regions(frames), "naive", by="region", origins=1, output=tmp_path / "out.html").path
    assert "Who needs a call a city : December 2019 had 3,000 cases" in as_words(read_front(path))
    assert list(read_list(path)) == ["a city", "a village", "calm"]


def test_the_call_goes_to_the_region_and_not_to_the_total_that_it_lifts(tmp_path):
    cases = regions({"struck": months([*seasonal(58), 900, 101]), "calm": months(seasonal(60, seed=1))})
    path = epivane.report(cases, "naive", by="region", total="region", origins=1, output=tmp_path / "out.html").path
    calls = as_words(read_front(path)).partition("Who needs a call ")[2].partition(" All series")[0]
    assert re.fullmatch(r"struck : November 2019 had 900 cases, [^.]*\. See all 2 alerts", calls)
    assert read_list(path)["struck"]["latest"] == "101"


def test_many_series_get_fewer_origins_and_each_keeps_its_own_rows(tmp_path):
    names = [f"r\n{number}" for number in range(101)]
    cases = regions({name: months(seasonal(96, seed=seed)) for seed, name in enumerate(names)})
    path = epivane.report(cases, "naive", by="region", output=tmp_path / "out.html").path
    assert "from 4 past dates" in as_words(next(iter(read_pages(path).values())))
    assert pl.read_csv(read_report(path)[0].encode())["region"].value_counts()["count"].to_list() == [12] * 101


def test_a_fraction_of_a_case_is_not_drawn_as_an_outbreak(tmp_path):
    cases = regions({"none": months([1] + [0] * 59), "some": months(seasonal(60))})
    path = epivane.report(cases, by="region", total="region", origins=1, output=tmp_path / "out.html").path
    forecast = re.findall(r'<path d="([^"]*)"', read_front(path).partition('data-name="none"')[2])[1]
    assert min(map(float, re.findall(r" ([\d.]+)", forecast))) > 0.8 * SPARK_HEIGHT
