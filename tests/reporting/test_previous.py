import polars as pl
import pytest
from made import months, regions, seasonal
from pages import READS_WORDS, read_front, read_list, read_pages, read_points, read_table

import epivane

pytestmark = READS_WORDS

MOVE = "Against the previous forecast"
OPTIONS = {"model": "naive", "by": "region", "origins": 1, "horizon": 4}


def cases(**outbreaks):
    """Five years for each name. The months that are given, counted from the end, have three times the cases."""
    frames = {}
    for name, high in outbreaks.items():
        values = seasonal(60)
        values[high] *= 3
        frames[name] = months(values)
    return regions(frames)


@pytest.mark.parametrize("kind", ["frame", ".csv", ".xlsx", ".html"])
def test_alerts_are_new_continuing_or_ended(tmp_path, kind):
    now = cases(**{"=new": [-1], "going": [-3, -2, -1], "over": [-3], "calm": []})
    earlier = epivane.forecast(now, "naive", by="region", until="2019-10", horizon=4, output=tmp_path / "old.csv")
    if kind in (".xlsx", ".html"):
        epivane.report(now, until="2019-10", output=tmp_path / f"old{kind}", **OPTIONS)
    previous = earlier if kind == "frame" else tmp_path / f"old{kind}"
    path = epivane.report(now, previous=previous, output=tmp_path / "new.html", **OPTIONS).path
    said = {label: text for label, (_, text) in read_points(read_front(path)).items()}
    assert said == {"New alerts": "=new", "Continuing alerts": "going", "Ended alerts": "over"}
    assert [read_list(path)[name]["tags"][0] for name in said.values()] == [
        "New alert",
        "Continuing alert",
        "Alert ended",
    ]


def test_an_alert_that_the_earlier_page_did_not_show_is_new_though_its_month_is_not(tmp_path):
    epivane.report(cases(a=[], b=[]), output=tmp_path / "old.html", **OPTIONS)
    revised = epivane.report(
        cases(a=[-1], b=[], added=[-1]), previous=tmp_path / "old.html", output=tmp_path / "new.html", **OPTIONS
    )
    assert revised.summary["status"].str.starts_with("new alert").to_list() == [True, True, False]


def test_a_move_is_put_down_to_new_figures_or_to_revised_ones(tmp_path):
    flat = [100] * 30
    earlier = epivane.forecast(regions(dict.fromkeys("abc", months(flat))), "naive", by="region", horizon=4)
    now = {"a": months([*flat, 150]), "b": months([*flat[:-1], 150, 150]), "c": months([*flat, 100])}
    pages = read_pages(epivane.report(regions(now), previous=earlier, output=tmp_path / "new.html", **OPTIONS).path)
    moves = {name: read_points(page)[MOVE] for name, page in pages.items()}
    moved = "For August to October 2017, the forecast adds up to 450, against 300 before. The main cause is "
    assert moves["a"] == ("50% more", f"{moved}the new figures. July 2017 had 150 cases, where 100 had been forecast.")
    assert moves["b"][1].startswith(f"{moved}a change in earlier figures")
    assert moves["c"][0] == "About the same"
    assert read_table(pages["a"])["Previous forecast"][:4] == ["100", "100", "100", "–"]


def test_a_forecast_that_has_run_out_is_held_against_what_happened(tmp_path):
    earlier = epivane.forecast(months([100] * 30), "naive", horizon=2)
    path = epivane.report(months([100] * 30 + [120] * 5), "naive", previous=earlier, output=tmp_path / "new.html").path
    assert read_points(read_front(path))[MOVE][1].endswith("there were 240 cases, where 200 had been forecast.")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("later.csv", "from data up to 2019-12, but these cases end in 2019-06"),
        ("two.csv", "several models: naive, other"),
        ("in.csv", "is not a forecast"),
        ("other.html", "not a report of this version"),
        ("absent.html", "Cannot read absent.html"),
        ("out.html", "would be overwritten"),
    ],
)
def test_a_file_that_is_no_earlier_forecast_is_refused(command, tmp_path, name, message):
    months(seasonal(60)).write_csv("in.csv")
    epivane.forecast("in.csv", "naive", output="later.csv")
    one = epivane.forecast("in.csv", "naive", until="2018")
    pl.concat([one, one.with_columns(model=pl.lit("other"))]).write_csv("two.csv")
    for page in ("other.html", "out.html"):
        (tmp_path / page).write_text("<p>Hello")
    status, _, errors = command(f"report in.csv --model naive --until 2019-06 --previous {name} -o out.html")
    assert (status, message in " ".join(errors.split())) == (2, True)
