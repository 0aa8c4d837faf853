"""Takes files through the app's pages, by their links and forms alone, and times one against the command line.

python benchmarks/app.py SHARED [NAME...]   where SHARED holds the folders `rawfiles` and `cases`
python benchmarks/app.py --time FILE...
"""

import csv
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from visitor import Visitor, serving

SERIES, DATE, LETTERS = "Which columns tell", "Which column says", "Which of these shows"
TOTALS = {"What are these numbers": "Running totals"}
ZEROS = {"What does an empty cell": "There were no cases"}
WEEKLY, COUNTS, EMPTY = {"Count by": "Week"}, "Column of counts", {"Empty cells": "There were no cases"}
REFUSED = {
    "cn-datacentre-xml.xls": "Excel 2003 XML",
    "cn-monthly-duplicate-month.csv": "lines 83 and 84",
    "stray-cells.xlsx": "far beyond its table",
}
# The answers to each question in turn; what is then changed under "Read it another way"; the number of series that
# have values; and one series' name, periods and total. Files that are not listed are plain tables, which are summed.
RIGHT = {
    "br-tabnet-zika-monthly.csv": ([{LETTERS: "Western European"}], EMPTY, 3, ("Feminino", 11, 51)),
    "de-survstat-campylobacter-no-year.csv": ([{"Which year": 2020}, ZEROS], {}, 412, ("City of Hamburg", 53, 1086)),
    "de-survstat-weeks-across.zip": ([ZEROS], {}, 95, ("Masern", 985, 26261)),
    "jp-idwr-trend-shiftjis.csv": ([{LETTERS: "Japanese"}], EMPTY, 20, ("インフルエンザ", 570, None)),
    "sg-bulletin-sheet-per-year.xlsx": ([], {}, 54, ("Measles", 447, 669)),
    "sg-dengue-weekly.csv": ([], {}, 1, ("All", 417, 91381)),
    "synthetic-ebola-linelist.csv": ([{DATE: "date_of_onset", "What should": "Week"}], {}, 1, ("All", 12, 166)),
    "tw-dengue-year-by-month.csv": ([], {}, 1, ("All", 168, 16744)),
    "tw-dengue-yearly-big5.csv": ([{LETTERS: "Chinese, traditional"}], {}, 22, ("高雄市", 14, 40785)),
    "us-fluview-ilinet.csv": ([], {"Weeks": "Begin on Sunday"}, 10, ("ILITOTAL", 238, 13804328)),
    "above-population.csv": ([], {COUNTS: "cases", "Population": "pop"}, 1, ("All", 156, None)),
    "beds-daily.csv": ([], {COUNTS: "icu_beds", **WEEKLY}, 1, ("All", 5, None)),
    "count-and-rate.csv": ([], {COUNTS: "rate"}, 1, ("All", 180, None)),
    "daily-then-weekly.csv": ([], WEEKLY | EMPTY, 1, ("All", 104, 14727)),
    "dhis2-label.csv": ([], {}, 1, ("All", 156, None)),
    "dhis2-sunw.csv": ([], {}, 1, ("All", 156, None)),
    "ebola-cumulative-irregular.csv": (
        [TOTALS],
        {COUNTS: "Cases_Guinea", **WEEKLY},
        1,
        ("All", None, range(2500, 2777)),
    ),
    "ecdc-atlas-dash-is-missing.csv": ([{SERIES: "RegionCode"}], {}, 2, ("PL", None, None)),
    "error-cells.xlsx": ([], EMPTY, 1, ("All", 35, None)),
    "flu-after-the-peak.csv": ([{SERIES: "state"}], {}, 53, ("Alabama", 161, None)),
    "infodengue-one-bad-date.csv": ([{DATE: "SE"}], {COUNTS: "casos"}, 1, ("All", 575, 271916)),
    "jhu-cumulative-daily.csv": ([TOTALS], WEEKLY, None, ("/ US", None, None)),
    "line-list-wrong-year.csv": ([{"What should": "Week"}], {}, 1, ("All", None, 1499)),
    "nndss-identical-duplicate-week.csv": ([{SERIES: "Disease"}], {COUNTS: "Current week", **EMPTY}, 11, ("", 52, 928)),
    "nyc-monthly-series-in-weekly-file.csv": ([{SERIES: ["Metric", "Submetric"]}], {}, None, ("", None, None)),
    "pandas-periods.parquet": ([], {}, 1, ("All", 96, 95614)),
    "running-total.csv": ([TOTALS], {}, 1, ("All", None, None)),
    "searo-future-months-as-zero.csv": ([{SERIES: "Country"}], {}, 10, ("Thailand", None, None)),
    "sentinelles-constant-code-column.csv": ([], {}, 6, ("inc", None, None)),
    "stopped-province.csv": ([{SERIES: "region"}], {}, 4, ("Hebei", 171, None)),
    "stray-row.csv": ([], {}, 5, ("00-04", None, None)),
    "suppressed-999999.csv": ([], {}, 1, ("All", 119, None)),
    "thailand-junk-key-rows.csv": ([{SERIES: ["Areas", "Type"]}], {}, None, ("Total / Cases", 264, 2329)),
    "utc-london-months.csv": ([], {}, 1, ("All", 96, None)),
    "who-dengue-metadata-sheet.xlsx": ([{SERIES: "country"}], {COUNTS: "cases"}, 9, ("", None, 1203629)),
    "zeros-to-december.csv": ([], {}, 5, ("00-04", 72, None)),
}


def sum_plain_table(path):
    header, *rows = csv.reader(path.read_text("utf-8").splitlines())
    values = [float(row[-1]) for row in rows if row[-1]]
    total = sum(values) if all(value % 1 == 0 for value in values) else None
    return [], {}, len(header) - 1, (header[-1] if len(header) > 2 else "All", len(values), total)


def visit(address, path):
    """What is wrong with the reading or the briefing, if anything."""
    visitor = Visitor(address).drop(path)
    if path.name in REFUSED:
        return None if REFUSED[path.name] in visitor.text else "it is not refused"
    answers, changes, count, (name, periods, total) = RIGHT.get(path.name) or sum_plain_table(path)
    for answer in answers:
        visitor.submit("Continue", answer)
    if changes:
        visitor.submit("Read it again", changes)
    if not (rows := visitor.rows("series")):
        return visitor.text
    figures = {key: [float(row[at].replace(",", "").replace("–", "0")) for at in (2, 4)] for key, row in rows.items()}
    figures = {key: own for key, own in figures.items() if own[0]}
    found = (
        figures[name] if name else [max(own[0] for own in figures.values()), sum(own[1] for own in figures.values())]
    )
    for what, seen, right in zip(
        ("series", "periods", "total"), (len(figures), *found), (count, periods, total), strict=True
    ):
        if right is not None and seen not in (right if isinstance(right, range) else [right]):
            return f"{what}: {seen}, and not {right}"
    if re.search(r"\s--[a-z]|`", visitor.text):
        return "the page names an option"
    briefing = visitor.follow("Make the briefing")
    return None if b'id="packet-0"' in briefing.content else briefing.text


def check_files(address, shared, names):
    paths = [path for folder in ("rawfiles", "cases") for path in sorted((shared / folder).glob("*"))]
    faults = {}
    for path in (path for path in paths if path.suffix != ".md" and (path.name in names or not names)):
        try:
            faults[path.name] = visit(address, path)
        except (AssertionError, KeyError) as error:
            faults[path.name] = repr(error)
        print(f"{path.name}: {(faults[path.name] or 'right')[:400]}", flush=True)
    print(f"{list(faults.values()).count(None)} of {len(faults)} are right.")
    return any(faults.values())


def compare_times(address, scratch, path, repeats=5):
    """In turns, so that a busy computer slows both alike. Each drop is a new upload, so no result is reused."""
    command, pairs = [sys.executable, "-m", "epivane", "report", path, "-o", Path(scratch, "report.html")], []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        middle = time.perf_counter()
        assert b'id="packet-0"' in Visitor(address).drop(path).follow("Make the briefing").content
        pairs.append((middle - start, time.perf_counter() - middle))
    cold, app = map(statistics.median, zip(*pairs, strict=True))
    print(f"{path.name}: command {cold:.2f} s, app {app:.2f} s, ratio {app / cold:.2f}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, serving(scratch) as (_, address):
        if sys.argv[1] != "--time":
            sys.exit(check_files(address, Path(sys.argv[1]), sys.argv[2:]))
        for name in sys.argv[2:]:
            compare_times(address, scratch, Path(name))
