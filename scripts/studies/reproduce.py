"""Run the five scripts of docs/studies.md, and rewrite the page's two tables."""

import argparse
import contextlib
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from checks import CHECKS
from published import STUDIES, Entry, Study

import epivane

PAGE = Path(__file__).parents[2] / "docs" / "studies.md"
SCRIPT = re.compile(r"^```py\n(.*?)^```", re.MULTILINE | re.DOTALL)
REFERENCES = {"`auto`": "auto", "Seasonal naive": "seasonal-naive"}


def number(value: float | None) -> str:
    return "" if value is None else f"{value:.{2 if value >= 1 else 3}f}"


def spread(values: pl.Series) -> str:
    """The median, with the range if the seeds differ."""
    middle, low, high = map(number, (values.median(), values.min(), values.max()))
    return middle if low == high else f"{middle} ({low}–{high})"


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"|{'|'.join(row)}|\n" for row in [header, ["---"] * len(header), *rows])


def compare_statistics(study: Study, script: Mapping[str, Any]) -> Iterator[list[str]]:
    for place, check in enumerate(CHECKS[study.name](**script) if study.name in CHECKS else ()):
        published, ours = np.array(check.published), np.array(check.ours)
        gap = f"{np.abs(ours - published).max():.3f}" if check.absolute else f"{np.abs(ours / published - 1).max():.2%}"
        yield ["" if place else study.name, check.figure, gap]


def compare_errors(study: Study, script: Mapping[str, Any], seeds: int) -> Iterator[list[str]]:
    def score(models: Any, seed: int) -> pl.DataFrame:
        options = {"value": study.value, "until": study.until, "test": study.test, "seed": seed}
        return epivane.backtest(script["file"], models, **options).errors

    defaults = {entry.default: entry.default for entry in study.entries.values()}
    errors = pl.concat(score(script["models"] | defaults, seed) for seed in range(seeds))
    for place, name in enumerate(script["models"]):
        entry, ours = study.entries.get(name, Entry()), errors.filter(model=pl.lit(name))
        tests, default = ours["test_mape"], errors.filter(model=pl.lit(entry.default or ""))["test_mape"].median()
        as_good = str((tests <= entry.test).sum()) if entry.test and tests.n_unique() > 1 else ""
        cells = number(entry.fit), number(ours["fit_mape"].median()), number(entry.test), spread(tests), as_good
        yield ["" if place else study.name, name, *cells, number(default)]
    for name, mape in zip(REFERENCES, score(list(REFERENCES.values()), 0)["test_mape"], strict=True):
        yield ["", name, "", "", "", number(mape), "", ""]


def reproduce(data: Path, output: Path, page: Path, seeds: int) -> None:
    text, statistics, errors = page.read_text("utf-8"), [], []
    output.mkdir(exist_ok=True)
    for file in data.glob("*.csv"):
        shutil.copyfile(file, output / file.name)
    with contextlib.chdir(output):
        for study, code in zip(STUDIES, SCRIPT.findall(text), strict=True):
            exec(code, script := {})
            statistics += compare_statistics(study, script)
            errors += compare_errors(study, script, seeds)
    mapes = ["Published fitting MAPE", "Ours", "Published test MAPE", "Ours", "Seeds as good", "Our defaults"]
    tables = {
        "statistics": markdown(["Study", "Published figures", "Largest gap to ours"], statistics),
        "errors": markdown(["Study", "Model", *mapes], errors),
    }
    for name, table in tables.items():
        text = re.sub(rf"(<!-- {name} -->\n)(\|.*\n)*", rf"\1{table}", text)
    page.write_text(text, "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds each study's CSV file, with month, cases and any rate")
    parser.add_argument("output", type=Path, help="gets a copy of the data, and the scripts' tables and figures")
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    reproduce(arguments.data, arguments.output, PAGE, arguments.seeds)
