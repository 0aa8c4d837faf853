"""The app in headless Chromium. Every test also requires that no script failed, and that nothing else was asked for."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from made import months, regions, seasonal
from playwright.sync_api import expect

ONE = months(seasonal(72))
TWO = regions({"north": ONE, "south": months(2 * seasonal(72, seed=1))})
MARKUP = "<img src=x onerror=alert(1)>\"'</template>{{7*7}}"
PATIENCE = 120_000  # milliseconds

expect.set_options(timeout=PATIENCE)


@pytest.fixture
def page(browser, address):
    faults = []
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        context.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        context.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        page = context.new_page()
        page.goto(address)
        yield page
    assert not faults


def choose(page, frame, name="cases.csv"):
    page.get_by_label("Choose a file").set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": frame.write_csv().encode()}
    )


def drop(page, name, content):
    """`content` is JavaScript."""
    make = f"name => {{ const data = new DataTransfer(); data.items.add(new File([{content}], name)); return data }}"
    page.dispatch_event("h1", "drop", {"dataTransfer": page.evaluate_handle(make, name)})


def click(page, name):
    page.get_by_role("link", name=name, exact=True).or_(page.get_by_role("button", name=name, exact=True)).click()


def arrive(page, heading):
    expect(page.locator("h1").first).to_have_text(heading)
    page.wait_for_load_state()


def tab_to(page, text):
    focused = "() => { const one = document.activeElement; return (one.shadowRoot?.activeElement ?? one) }"
    for _ in range(60):
        page.keyboard.press("Tab")
        element = page.evaluate_handle(focused)
        if element.evaluate("one => (one.labels?.[0] ?? one).innerText").strip().startswith(text):
            assert element.evaluate("one => getComputedStyle(one).outlineStyle") != "none"
            return
    pytest.fail(f"The keyboard does not reach {text!r}.")


def test_a_dropped_file_becomes_a_briefing_that_can_be_downloaded(page):
    drop(page, "flu.csv", repr(TWO.write_csv()))
    arrive(page, "A question about the file")
    click(page, "Continue")
    expect(page.locator(".plot")).to_have_count(2)
    click(page, "Change the settings first")
    page.get_by_label("How many months ahead").fill("3")
    page.get_by_label("region").check()
    click(page, "Make the briefing")
    arrive(page, "flu")
    page.get_by_text("The command that repeats this").click()
    expect(page.locator("#app pre")).to_have_text("epivane report flu.csv --by region --horizon 3 --total region")
    for words, name, start in (("Briefing", "flu-report.html", b"<!doctype"), ("Workbook", "flu-report.xlsx", b"PK")):
        with page.expect_download() as download:
            click(page, words)
        assert (download.value.suggested_filename, download.value.path().read_bytes()[: len(start)]) == (name, start)
        if page.locator("#working").count():
            click(page, "Go back")
    page.get_by_role("link", name="south").first.click()
    expect(page.locator("#series .chart svg").first).to_be_visible()


def test_cells_pasted_anywhere_on_the_page_are_read(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("text => navigator.clipboard.writeText(text)", ONE.write_csv(separator="\t"))
    page.keyboard.press("Control+V")
    click(page, "Read these cells")
    expect(page.locator("#series")).to_contain_text(f"{ONE['cases'].sum():,.0f}")


def test_the_keyboard_is_enough(page):
    tab_to(page, "Rotavirus")
    page.keyboard.press("Enter")
    arrive(page, "Is this your data?")
    tab_to(page, "This looks wrong")
    page.keyboard.press("Enter")
    tab_to(page, "Empty cells")
    page.keyboard.type("There")
    tab_to(page, "Read it again")
    page.keyboard.press("Enter")
    expect(page.locator(".answered")).to_contain_text("Empty cells: There were no cases")
    arrive(page, "Is this your data?")
    tab_to(page, "Make the briefing")
    page.keyboard.press("Enter")
    arrive(page, "rotaBB")
    tab_to(page, "Compare models")
    page.keyboard.press("Enter")
    arrive(page, "Compare models")


def test_two_tabs_with_files_of_one_name_do_not_mix(page, address):
    other = page.context.new_page()
    other.goto(address)
    choose(page, ONE)
    choose(other, months(1000 * seasonal(60)))
    for tab in (page, other):
        click(tab, "Make the briefing")
    expect(page.locator(".dateline")).to_contain_text("December 2020")
    expect(other.locator(".dateline")).to_contain_text("December 2019")


def test_reload_and_back_lose_nothing(page):
    choose(page, TWO)
    click(page, "Continue")
    click(page, "Change the settings first")
    arrive(page, "Settings")
    page.get_by_label("How many months ahead").fill("5")
    page.get_by_label("Country").select_option("Japan")
    page.reload()
    click(page, "Make the briefing")
    arrive(page, "cases")
    page.reload()
    expect(page.locator("#app pre")).to_have_text("epivane report cases.csv --by region --horizon 5 --country JP")
    page.go_back()
    expect(page.get_by_label("Country")).to_have_value("JP")
    page.go_back()
    expect(page.locator(".headline")).to_contain_text("2 monthly series")


def test_long_work_shows_its_progress_and_can_be_cancelled(page):
    choose(page, regions({f"r{seed}": months(seasonal(120, seed=seed)) for seed in range(1000)}))
    click(page, "Continue")
    arrive(page, "Is this your data?")
    page.goto(page.url.replace("/?", "/compare?models=sarima&"))
    expect(page.locator("progress[value]")).to_be_visible()
    click(page, "Cancel")
    arrive(page, "Settings")
    click(page, "1 Data")
    choose(page, ONE)
    arrive(page, "Is this your data?")


def test_bad_input_is_a_sentence(page):
    page.evaluate("document.getElementById('upload').dataset.limit = 100")  # a gigabyte is slow to make
    drop(page, "large.csv", "'x'.repeat(101)")
    expect(page.get_by_role("alert")).to_contain_text("The limit is 1 GB")
    drop(page, "scan.csv", "'%PDF-1.7'")
    expect(page.get_by_role("alert")).to_contain_text("The file is a PDF")
    click(page, "Choose another file")
    arrive(page, "From your counts to a briefing")


def test_names_stay_text_and_every_screen_fits_a_phone(page):
    def check(heading):
        arrive(page, heading)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert not page.locator("img[src=x]").count()

    page.set_viewport_size({"width": 360, "height": 740})
    check("From your counts to a briefing")
    choose(page, regions({MARKUP: ONE, "long" * 30: ONE}).rename({"region": f"{MARKUP}!"}), "a&lt;b {{7}}.csv")
    check("A question about the file")
    click(page, "Continue")
    check("Is this your data?")
    click(page, "This looks wrong")
    check("Is this your data?")
    expect(page.locator("figcaption").first).to_have_text(MARKUP)
    click(page, "Change the settings first")
    check("Settings")
    click(page, "Make the briefing")
    check("a&lt;b {{7}}")
    expect(page.locator("#app pre")).to_contain_text("</template>{{7*7}}!")
    for link in ("Figures", "Compare models", "Measure an impact"):
        click(page, link)
        check(link)
        page.go_back()


def test_another_sites_page_can_neither_send_a_form_nor_read(page, address, tmp_path):
    (tmp_path / "index.html").write_text(
        f'<form method="post" action="{address}"><button name="example" value="rotaBB">Send</button></form>'
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        assert page.evaluate("address => fetch(address).then(() => 'read', () => 'refused')", address) == "refused"
        click(page, "Send")
        expect(page.locator("body")).to_contain_text("epivane answers only its own page")
        other.shutdown()
