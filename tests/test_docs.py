"""The manual's `sh` and `python` blocks are run, a page at a time, in an empty folder."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import epivane
from epivane.options import COMMANDS

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")
SET_UP = "python -m pip install -q uv && python -m uv run "


def as_python(language, code):
    if language == "python":
        return code
    # This environment is set up already, and is in the middle of running the tests.
    lines = [line.removeprefix(SET_UP) for line in code.splitlines() if line != f"{SET_UP}pytest"]
    command = [shutil.which("bash"), "-euo", "pipefail", "-c", "\n".join(lines)]
    return f"__import__('subprocess').run({command!r}, check=True)"


@pytest.mark.skipif(not shutil.which("bash"), reason="the examples are written for bash")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path):
    script = tmp_path / "page.py"
    script.write_text("\n".join(as_python(*block) for block in BLOCK.findall(page.read_text("utf-8"))), "utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run([sys.executable, script], cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def list_anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in LINK.findall(page.read_text("utf-8")):
        target = page.parent / (name or page.name)
        assert target.exists()
        assert not anchor or anchor in list_anchors(target), target.name


def test_the_readme_links_to_every_page():
    linked = {ROOT / name for name, _ in LINK.findall((ROOT / "README.md").read_text("utf-8"))}
    assert set(PAGES) - linked == {ROOT / "README.md"}


def test_the_weekly_tutorial_describes_the_alerts_that_it_raises():
    alerts = epivane.alert("example:campyDE", value="cases", until="2011-06-06", incomplete=1, on_note=lambda _: None)
    assert alerts["alert"].to_list() == [False, False, False, True, None]
    assert f"its {alerts['value'][-2]:,.0f} cases" in (ROOT / "docs/tutorial-weekly.md").read_text("utf-8")


def test_the_reference_is_current():
    made = runpy.run_path(str(ROOT / "scripts/reference.py"))["make_page"]()
    assert (ROOT / "docs/reference.md").read_text("utf-8") == made, "run scripts/reference.py"


def test_the_manual_names_every_command_and_public_name():
    manual = "".join((ROOT / "docs" / page).read_text("utf-8") for page in ("reference.md", "python.md"))
    assert [name for name in epivane.__all__ if not re.search(f"`{name}[ `(]", manual)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_names_only_options_that_exist(page):
    flags = {one.flag for command in COMMANDS.values() for one in command.parameters.values()}
    named = re.findall(r"`(?:[a-z]+ )?(--[a-z][\w-]*)", page.read_text("utf-8"))
    assert set(named) - flags - {"--help", "--version", "--json"} == set()
