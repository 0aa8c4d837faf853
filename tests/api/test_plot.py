import json
import struct
from xml.etree import ElementTree

import altair as alt
import numpy as np
import pytest
import vl_convert
from made import months, regions, seasonal, weeks

import epivane
from epivane.figures.export import VEGA_LITE

CASES = months(seasonal(72))
SEVERAL = regions({"北京": CASES, "01": months(seasonal(72, seed=1))})


def texts(path):
    return [element.text or "" for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def test_the_fan_chart_is_valid_altair_and_holds_the_forecast():
    chart = epivane.plot(CASES, "seasonal-naive", horizon=3)
    assert isinstance(chart, alt.VConcatChart)
    spec = chart.to_dict()
    (rows,) = spec.get("datasets", {}).values()
    forecast = epivane.forecast(CASES, "seasonal-naive", horizon=3)
    assert [row["period"] for row in rows[-3:]] == ["2021-01-01", "2021-02-01", "2021-03-01"]
    np.testing.assert_allclose([row["high95"] for row in rows[-3:]], forecast["q0.975"], rtol=1e-3)
    assert rows[-4]["value"] == CASES["cases"][-1]


@pytest.mark.parametrize(
    ("result", "titles"),
    [
        (
            lambda: epivane.describe(weeks(seasonal(160, 52)), population=10**6),
            [
                "Cycle about",
                "Hodrick-Prescott trend",
                "Additive decomposition",
                "STL",
                "Seasonal indices",
                "Each week",
                "Year by week",
                "PACF",
            ],
        ),
        (
            lambda: epivane.fit(CASES, "nar(lags=2,hidden=2,restarts=1,division=random)"),
            ["Standardized", "Ljung-Box", "Q-Q", "Errors against", "Loss by epoch", "Validation, R =", "Targets"],
        ),
        (
            lambda: epivane.backtest(CASES, "naive", origins=2),
            ["The test span", "Test span", "Fitted", "Past forecasts by naive", "RMSPE", "by horizon", "Coverage"],
        ),
        (
            lambda: epivane.backtest(CASES, "naive", test=6, horizon=9),
            ["Fitted values and mean forecasts", "Mean forecasts", "Projection", "Forecast (mean)", "Fitting", "MSE"],
        ),
    ],
    ids=["describe", "fit", "backtest", "test span"],
)
def test_every_figure_is_drawn(result, titles, tmp_path):
    result().plot("all", path=tmp_path / "all.svg")
    drawn = texts(tmp_path / "all.svg")
    assert [title for title in titles if not any(title in text for text in drawn)] == []
    assert "NaN" not in (tmp_path / "all.svg").read_text("utf-8")


def test_files_are_fit_for_print_and_name_their_series_and_units(command, tmp_path):
    SEVERAL.write_csv("in.csv")
    for suffix in ("svg", "png", "pdf"):
        assert command(f"forecast in.csv --by region --model naive --plot out.{suffix}")[0] == 0
    assert {"北京", "01", "Cases per month"} <= set(texts("out.svg"))
    assert struct.unpack(">I", (tmp_path / "out.png").read_bytes()[16:20])[0] == int(180 / 25.4 * 300)
    assert (tmp_path / "out.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("line", "title"),
    [
        ("describe --figure heat-map --series 01", "Year by month"),
        ("fit --model naive", "北京"),
        ("backtest --model naive", "All 2 series"),
    ],
)
def test_each_command_draws(command, line, title):
    SEVERAL.write_csv("in.csv")
    assert command(f"{line} in.csv --by region --plot out.svg")[0] == 0
    assert title in texts("out.svg")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--plot out.jpg", "end its name with .png"),
        ("--plot out.png --figure heatmap", "Did you mean 'heat-map'"),
        ("--plot out.png --series 1", "Did you mean '01'"),
        ("--figure stl", "Add --plot"),
        ("--x-title Year", "Add --plot"),
        ("--plot out.png --width 85", "Write it as 85mm"),
        ("--plot out.png --dpi 9000", "between 72 and"),
        ("--plot out.png --figure stl --dpi 1200 --width 60cm", "Lower --dpi"),
    ],
)
def test_a_wrong_choice_is_refused_and_nothing_is_written(command, tmp_path, options, message):
    SEVERAL.write_csv("in.csv")
    status, _, errors = command(f"describe in.csv --by region -o out.csv {options}")
    assert (status, [path.name for path in tmp_path.iterdir()]) == (2, ["in.csv"])
    assert message in errors


def test_of_many_series_the_largest_are_drawn():
    many = regions({f"r{size:02}": months([size] * 3) for size in range(14)})
    with pytest.warns(epivane.EpivaneWarning, match="12 largest of 14"):
        chart = epivane.plot(many, "naive", by="region")
    assert [row.hconcat[0].title for row in chart.vconcat] == [f"r{size:02}" for size in range(2, 14)]


def test_users_text_is_never_an_expression_or_the_end_of_a_script():
    hostile = "\\\"'+MARK()+'</script><!--"
    frame = regions({hostile: CASES}).rename({"cases": f"{hostile}s"})
    spec = epivane.describe(frame, by="region").plot(["trend", "season", "heat-map"]).to_dict(validate=False)
    assert "</script" not in json.dumps(spec)
    assert set(_holders(vl_convert.vegalite_to_vega(spec, vl_version=VEGA_LITE))) == {"text", "title"}


def _holders(node, name=""):
    """The names of the properties whose values have the mark."""
    if isinstance(node, str) and "MARK" in node:
        yield name
    elif isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else ((name, item) for item in node):
            yield from _holders(child, key)
