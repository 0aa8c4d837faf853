"""The page in headless Chromium. Every test also requires that it logged nothing and asked the network for nothing."""

import shutil

import numpy as np
import polars as pl
import pytest
from made import months, regions, seasonal, weeks
from playwright.sync_api import expect, sync_playwright

import epivane

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
SCRIPT, FORMULA = "<script>alert(1)</script>", "=1+1"
VALUE = "\\\"'+alert(2)+'</script><img src=x>"
KEYS = [SCRIPT, FORMULA, "01", "-5", "São Paulo", "北京", "zeros"]
PATIENCE = 60_000  # milliseconds

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on the PATH")
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def one(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "one.html"
    frame = weeks(seasonal(280, 52)).rename({"cases": VALUE})
    return epivane.report(frame, ["naive", "seasonal-naive"], output=path, title=SCRIPT, threshold=120).path


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    frames = {key: months(seasonal(72, seed=1) * size) for size, key in enumerate(KEYS, 1)}
    frames |= {"北京": months([*seasonal(71), 900]), "zeros": months(np.zeros(72))}
    path = tmp_path_factory.mktemp("report") / "many.html"
    with pytest.warns(epivane.EpivaneWarning, match="Far outside the usual"):
        return epivane.report(regions(frames), "naive", by="region", output=path).path


@pytest.fixture
def visit(browser):
    contexts, faults = [], []

    def open_page(path, **settings):
        contexts.append(browser.new_context(offline=True, **settings))
        page = contexts[-1].new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda one: one.url.startswith((path.as_uri(), "data:", "blob:")) or faults.append(one.url))
        page.goto(path.as_uri(), timeout=PATIENCE)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def expect_all_charts_drawn(page, least):
    page.locator("main:visible summary").click()
    charts = page.locator("main:visible .chart")
    assert charts.count() >= least
    expect(charts.filter(has=page.locator(".role-mark path, .role-mark line"))).to_have_count(charts.count())


def names(page):
    return page.locator("#series-list tbody a")


def test_charts_draw_and_hover_gives_the_values(visit, one):
    page = visit(one, timezone_id="America/Los_Angeles")
    expect_all_charts_drawn(page, 16)
    expect(page.locator("h1")).to_have_text(SCRIPT)
    expect(page.locator(".chart").first).to_contain_text(f"{VALUE} per week")
    page.locator(".chart").first.locator(".mark-rect path").last.hover()
    tooltip = page.locator("#vg-tooltip-element")
    expect(tooltip).to_contain_text("6 January 2024")
    expect(tooltip.locator("td.key")).to_have_text(["Forecast", "50% range", "95% range"])
    expect(tooltip.locator("td.value").first).to_have_text(f"{seasonal(280, 52)[-1]:.0f}")


def test_without_scripts_the_answer_and_the_main_chart_still_show(visit, one):
    page = visit(one, java_script_enabled=False)
    expect(page.locator(".headline")).to_contain_text("Expect about")
    assert page.get_by_alt_text("The forecast").bounding_box()["height"] > 200


def test_the_list_puts_rises_first_and_can_be_searched_and_sorted(visit, many):
    page = visit(many)
    expect(page.locator(".chart svg")).to_have_count(2)
    expect(names(page).first).to_have_text("北京")
    assert sorted(names(page).all_inner_texts()) == sorted(KEYS)
    page.fill("#search", "paulo SAO")
    expect(names(page)).to_have_text(["São Paulo"])
    page.fill("#search", "")
    by_total = ["北京", "São Paulo", "-5", "01", FORMULA, SCRIPT, "zeros"]
    for order in (by_total, by_total[::-1]):
        page.get_by_role("button", name="Next 12 months").click()
        expect(names(page)).to_have_text(order)


@pytest.mark.parametrize(("name", "charts"), [(SCRIPT, 14), ("zeros", 4)])
def test_a_name_leads_to_its_page_which_fits_a_phone(visit, many, name, charts):
    page = visit(many, viewport={"width": 360, "height": 740})
    expect(page.locator(".chart svg")).to_have_count(2)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("link", name=name).click()
    expect(page.locator("h1:visible")).to_have_text(name)
    expect_all_charts_drawn(page, charts)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.go_back()
    expect(names(page).first).to_be_visible()


def test_the_download_is_the_forecast_with_formulas_disarmed(visit, many):
    page = visit(many)
    expect(page.locator(".chart svg")).to_have_count(2)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download all").click()
    table = pl.read_csv(download.value.path(), schema_overrides={"region": pl.String})
    assert table.columns[:6] == ["region", "date", "horizon", "model", "mean", "q0.01"]
    assert table["region"].value_counts()["count"].to_list() == [12] * len(KEYS)
    assert set(table["region"]) == {*KEYS, f"'{FORMULA}"} - {FORMULA}
    assert set(table.filter(region="北京")["q0.5"]) == {900}
