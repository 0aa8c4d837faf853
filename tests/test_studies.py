import importlib
from pathlib import Path

import numpy as np
import polars as pl

ROOT = Path(__file__).parent.parent
SPANS = {
    "hfmd": ("2008-06", "2018-07"),
    "scarlet-fever": ("2004-01", "2018-08"),
    "pertussis": ("2004-01", "2020-01"),
    "typhoid": ("2005-01", "2011-01"),
    "hepatitis-e": ("2004-01", "2013-01"),
}


def test_the_pages_scripts_run_and_only_its_tables_are_rewritten(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    for name, span in SPANS.items():
        months = np.arange(*span, dtype="datetime64[M]")
        cases = rng.poisson(300 + 200 * np.sin(months.astype(int) * np.pi / 6))
        pl.DataFrame({"month": months.astype(str), "cases": cases}).with_columns(
            **({} if name in ("hfmd", "scarlet-fever") else {"rate": pl.col("cases") / 2000})
        ).write_csv(tmp_path / f"{name}.csv")
    before, page = (ROOT / "docs" / "studies.md").read_text("utf-8"), tmp_path / "studies.md"
    page.write_text(before.replace("\n|---", "\n|stale|\n|---"), "utf-8")
    monkeypatch.syspath_prepend(ROOT / "scripts" / "studies")
    monkeypatch.setattr("epivane.figures.gallery.sheet", lambda *plots, **look: plots)  # drawing has its own tests
    monkeypatch.setattr("epivane.figures.export.render", lambda *chart: b"")
    importlib.import_module("reproduce").reproduce(tmp_path, tmp_path / "made", page, seeds=1)
    after = page.read_text("utf-8")
    assert "|stale|" not in after
    assert [line[:1] == "|" or line for line in after.splitlines()] == [
        line[:1] == "|" or line for line in before.splitlines()
    ]
    assert {"hfmd.xlsx", "hepatitis-models.tiff"} <= {path.name for path in (tmp_path / "made").iterdir()}
