"""The page in headless Chromium. Every test also requires that it logged nothing and asked the network for nothing."""

import json

import numpy as np
import polars as pl
import pytest
from made import months, regions, seasonal, weeks
from pages import squares
from playwright.sync_api import expect

import epivane

SCRIPT, FORMULA = "<script>alert(1)</script>", "=1+1"
VALUE = "\\\"'+alert(2)+'</script><img src=x>"
KEYS = [SCRIPT, FORMULA, "01", "-5", "São Paulo", "北京", "zeros"]
SCREENS = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 360, "height": 740}}
PATIENCE = 60_000  # milliseconds

expect.set_options(timeout=PATIENCE)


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


@pytest.fixture(scope="module")
def agency(tmp_path_factory):
    """Two diseases in 30 districts, with their totals. District 7 has an outbreak of mumps, and district 9 stopped."""
    folder, frames = tmp_path_factory.mktemp("report"), []
    for disease, size in {"Measles": 10_000, "Mumps": 1}.items():
        values = {f"District {number}": size * seasonal(60, seed=number) for number in range(30)}
        if disease == "Mumps":
            values["District 7"][-1] *= 4
            values["District 9"][-6:] = values["District 3"][12:24] = np.nan
        frames.append(
            regions({name: months(own) for name, own in values.items()}).with_columns(disease=pl.lit(disease))
        )
    cases = pl.concat(frames).with_columns(people=10**9)
    options = {"by": ["disease", "region"], "total": "region", "population": "people", "on_note": print}
    earlier = epivane.forecast(cases, "seasonal-naive", until="2019-10", **options)
    (folder / "map.json").write_text(json.dumps(squares(values)))
    options |= {"previous": earlier, "map": folder / "map.json", "output": folder / "agency.html", "origins": 1}
    return epivane.report(cases, "seasonal-naive", **options).path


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
    return page.locator("#series-list tbody a:visible")


def expect_to_fit(page):
    """No part of the page is wider than the screen, no table scrolls, and no cell spills into the next."""
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    spilling = "(all) => all.filter((one) => one.scrollWidth > one.clientWidth + 1).map((one) => one.innerText)"
    assert page.locator(".scrolls, #series-list td").evaluate_all(spilling) == []


def test_charts_draw_and_hover_gives_the_values(visit, one):
    page = visit(one, timezone_id="America/Los_Angeles")
    expect_all_charts_drawn(page, 16)
    expect(page.locator("h1")).to_have_text(SCRIPT)
    expect(page.locator(".chart").first).to_contain_text(f"{VALUE} per week")
    expect(page.locator(".chart").first).to_contain_text("Chosen threshold: 120")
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
    page = visit(many, viewport=SCREENS["phone"])
    expect(page.locator(".chart svg")).to_have_count(2)
    expect_to_fit(page)
    names(page).get_by_text(name).click()
    expect(page.locator("h1:visible")).to_have_text(name)
    expect_all_charts_drawn(page, charts)
    expect_to_fit(page)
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


@pytest.mark.parametrize("screen", SCREENS)
def test_the_list_opens_on_the_totals_and_keeps_its_state_through_a_reload(visit, agency, screen):
    page = visit(agency, viewport=SCREENS[screen])
    expect(names(page)).to_have_text(["Mumps", "Measles"])
    page.locator(".fold").first.click()
    expect(names(page).nth(1)).to_have_text("District 7")
    expect_to_fit(page)
    page.reload()
    expect(names(page)).to_have_count(32)
    page.locator(".filters").get_by_text("Not reporting").click()
    expect(names(page)).to_have_text(["Mumps", "District 9"])
    page.locator(".filters").get_by_text("Not reporting").click()
    page.fill("#search", "measles 2")
    page.get_by_role("button", name="Latest").click()
    by_latest = sorted([2, 12, *range(20, 30)], key=lambda number: -seasonal(60, seed=number)[-1])
    expect(names(page)).to_have_count(13)
    order = names(page).all_inner_texts()
    assert order[:2] == ["Measles", f"District {by_latest[0]}"]
    names(page).nth(1).click()
    expect(page.locator("h1:visible")).to_have_text(f"Measles / {order[1]}")
    page.reload()
    expect(page.locator("h1:visible")).to_have_text(f"Measles / {order[1]}")
    expect_to_fit(page)
    page.get_by_role("link", name="All series").click()
    page.reload()
    expect(names(page)).to_have_text(order)
    expect(page.locator("#search")).to_have_value("measles 2")


def test_a_link_goes_by_name_and_so_does_the_download(visit, agency):
    page = visit(agency)
    page.goto(f"{agency.as_uri()}#series=Mumps+%2F+District+3")
    expect(page.locator("h1:visible")).to_have_text("Mumps / District 3")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download as CSV").click()
    assert download.value.suggested_filename == "Mumps-District-3-forecast.csv"
    assert pl.read_csv(download.value.path()).select("disease", "region").unique().rows() == [("Mumps", "District 3")]
    expect(page.locator(".chart[aria-label='Year by year']").get_by_text("no data")).to_have_count(1)
    expect(page.locator(".chart[aria-label='Year by month']")).to_contain_text("201520162017")
    page.goto(f"{agency.as_uri()}#series=Nowhere")
    expect(page.locator("main:visible")).to_have_text("This report has no series called “Nowhere”.")


def test_the_map_shows_one_disease_and_leads_to_its_regions(visit, agency):
    page = visit(agency)
    page.select_option("#map", "Mumps")
    page.reload()
    page.locator(".maps:visible use.alert").click()
    expect(page.locator("h1:visible")).to_have_text("Mumps / District 7")


def test_printing_gives_every_row_that_passes_the_filter(visit, agency):
    page = visit(agency)
    page.fill("#search", "district")
    expect(names(page)).to_have_count(50)
    page.emulate_media(media="print")
    expect(names(page)).to_have_count(62)
    page.goto(f"{agency.as_uri()}#search=mumps")
    expect(names(page)).to_have_count(31)
