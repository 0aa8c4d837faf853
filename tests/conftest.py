import shutil

import pytest
from hypothesis import settings

from epivane.cli.app import run

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on the PATH")
    from playwright.sync_api import sync_playwright  # some environments run other tests without it

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def without_charts(monkeypatch):
    """For tests that read a report's words. Drawing is slow, and the browser's tests cover it."""
    for name, stand_in in {"_spec": {}, "_still": None, "_libraries": ""}.items():
        monkeypatch.setattr(f"epivane.reporting.page.{name}", lambda *given, value=stand_in: value)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder, and gives its exit status, standard output and standard error."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        words = arguments[0].split() + [str(word) for word in arguments[1:]]
        return run(words), *capsys.readouterr()

    return call
