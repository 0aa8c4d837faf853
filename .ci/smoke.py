"""Runs the main job and the app of the epivane that this Python has installed, on any system.

python .ci/smoke.py [TEXT...]   runs the checks whose names hold one of the texts, or all
"""

import csv
import io
import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import traceback
import zipfile
from contextlib import chdir
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from visitor import Visitor, serving

SCRIPTS = sysconfig.get_path("scripts")
KEYS = ["01001", "Zürich", "北京"]
CASES = Path("Bob's 50% (A&B) Fälle 病例.csv")
BRIEFING = b'id="packet-0"'


def write_cases():
    """As Excel saves a CSV file."""
    with CASES.open("w", encoding="utf-8-sig", newline="") as file:
        rows = [
            (key, f"{2018 + month // 12}-{month % 12 + 1:02}", 40 + 9 * abs(month % 12 - 6) + month * (7 + index) % 11)
            for index, key in enumerate(KEYS)
            for month in range(72)
        ]
        csv.writer(file).writerows([("Gebiet", "month", "cases"), *rows])


def epivane(*words, status=0, **settings):
    done = subprocess.run([Path(SCRIPTS, "epivane"), *words], capture_output=True, **{"input": b""} | settings)
    assert done.returncode == status and b"Traceback" not in done.stderr, done.stderr.decode(errors="replace")
    return done


def assert_is_forecast(content):
    rows = list(csv.DictReader(io.StringIO(content.decode())))
    assert [row["Gebiet"] for row in rows] == [key for key in KEYS for _ in range(12)]
    assert all(float(row["q0.01"]) < 90 and 30 < float(row["q0.5"]) < 120 for row in rows)


def assert_is_workbook(content):
    book = zipfile.ZipFile(io.BytesIO(content))
    assert KEYS[-1].encode() in b"".join(map(book.read, book.namelist()))


def check_forecast_replaces_a_file():
    output = Path("Prognose 预测.csv")
    output.write_text("earlier")
    epivane("forecast", CASES, "--by", "Gebiet", "-o", output)
    assert_is_forecast(output.read_bytes())


def check_redirected_streams_are_utf8_under_any_code_page():
    western = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert_is_forecast(epivane("forecast", "-", "--by", "Gebiet", input=CASES.read_bytes(), env=western).stdout)
    lines = epivane("trend", CASES, "--by", "Gebiet", "--json", env=western).stdout.splitlines()
    assert [json.loads(line)["Gebiet"] for line in lines] == KEYS


def check_a_console_that_lacks_the_letters():
    show = "import epivane.cli.app as app, sys; sys.stdout.isatty = lambda: True; app.main()"
    command = [sys.executable, "-c", show, "forecast", CASES, "--by", "Gebiet"]
    shown = subprocess.check_output(command, input=b"", env=os.environ | {"PYTHONIOENCODING": "cp437"})
    assert "Zürich" in shown.decode("cp437") and b"q0.01," not in shown


def check_a_missing_file_is_refused():
    for name in ("没有.csv", "*.tsv"):
        assert b"Cannot read" in epivane("forecast", name, status=2).stderr


def check_a_compiled_model_and_workbooks():
    epivane("read", CASES, "--by", "Gebiet", "-o", "病例.xlsx")
    epivane("forecast", "病例.xlsx", "--by", "Gebiet", "--model", "sarima", "-o", "sarima.xlsx")
    assert_is_workbook(Path("sarima.xlsx").read_bytes())


def check_report():
    epivane("report", CASES, "--by", "Gebiet", "-o", "Bericht ü.html")
    page = Path("Bericht ü.html").read_bytes()
    assert BRIEFING in page and KEYS[-1].encode() in page


def check_app_and_the_command_that_repeats_it():
    scratch = Path("app").absolute()
    scratch.mkdir()
    with serving(scratch) as (_, address):
        briefing = Visitor(address).drop(CASES).submit("Continue", {"Which columns tell": "Gebiet"})
        briefing = briefing.follow("Make the briefing")
        assert BRIEFING in briefing.content, briefing.text
        assert_is_workbook(briefing.follow("Workbook").content)
        assert briefing.follow("Figures").follow("PNG").content.startswith(b"\x89PNG")
        assert not list(scratch.rglob(CASES.name))
    path = os.pathsep.join([SCRIPTS, os.environ["PATH"]])
    subprocess.run(briefing.command, shell=True, check=True, input=b"", env=os.environ | {"PATH": path})
    assert BRIEFING in Path(f"{CASES.stem}-report.html").read_bytes()


def passes(check):
    with tempfile.TemporaryDirectory(suffix=" Müller", ignore_cleanup_errors=True) as folder, chdir(folder):
        write_cases()
        try:
            check()
        except Exception:  # noqa: BLE001
            traceback.print_exc()
            return False
    return True


if __name__ == "__main__":
    failed = False
    for name, check in list(globals().items()):
        if name.startswith("check_") and any(text in name for text in sys.argv[1:] or [""]):
            failed |= not (passed := passes(check))
            print(f"{name}: {'passed' if passed else 'FAILED'}", flush=True)
    sys.exit(failed)
