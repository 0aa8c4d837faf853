"""Tables that release 0.1 wrote still open. They hold a naive forecast of `example:rotaBB`, and its first year."""

from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

import epivane

FOLDER = Path(__file__).parent / "golden" / "release-0.1"
pytestmark = pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])


def test_a_forecast_gets_the_score_that_it_got_then(suffix):
    scores = epivane.score(FOLDER / f"forecast.{suffix}", "example:rotaBB", per="model")
    assert scores.select("model", "wis", "forecasts").row(0) == ("naive", pytest.approx(20.316528038), 10)


def test_tidy_cases_are_read_whole(suffix):
    expected = epivane.read("example:rotaBB", by="age", until="2002")
    assert_frame_equal(epivane.read(FOLDER / f"read.{suffix}", by="age"), expected)
