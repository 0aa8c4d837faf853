"""Pretraining sees no suite past its first origin."""

import json
import runpy
from datetime import date
from pathlib import Path

import polars as pl
import pytest

permitted = runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "pretrain" / "corpus.py"))["permitted"]
MONTHS = pl.DataFrame({"date": pl.date_range(date(2005, 1, 1), date(2024, 1, 1), "1mo", eager=True), "cases": 1})


def write(folder, origins, diseases, country="CN"):
    folder.mkdir()
    (folder / "suite.json").write_text(json.dumps({"country": country}))
    pl.DataFrame({"origin": origins}).write_csv(folder / "tasks.csv")
    MONTHS.join(pl.DataFrame({"disease": diseases}), how="cross").write_parquet(folder / "data.parquet")


@pytest.mark.parametrize("name", ["china", "china-recent"])
def test_china_stops_at_its_first_origin_and_earlier_for_the_studies(tmp_path, name):
    diseases = ["Hepatitis B", "Hepatitis E", "Typhoid and paratyphoid", "Typhus"]
    write(tmp_path / "china", ["2018-12-01", "2016-06-01"], diseases)
    write(tmp_path / "china-recent", ["2021-06-01"], diseases)
    ends = permitted(tmp_path, name).group_by("disease").agg(pl.max("date")).sort("disease")["date"]
    assert ends.to_list() == [date(2016, 6, 1), date(2011, 12, 1), date(2009, 12, 1), date(2016, 6, 1)]


def test_revised_data_is_seen_as_first_published(tmp_path):
    write(tmp_path / "flusight", ["2023-10-01", "2023-11-01"], ["flu"], "US")
    vintages = [MONTHS.with_columns(origin=date(2023, month, 1), cases=month) for month in (10, 11)]
    pl.concat(vintages).write_parquet(tmp_path / "flusight" / "vintages.parquet")
    seen = permitted(tmp_path, "flusight")
    assert (seen["date"].max(), set(seen["cases"])) == (date(2023, 10, 1), {10})
