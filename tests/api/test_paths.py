import numpy as np
import polars as pl
import pytest
from made import months, regions, seasonal

import epivane

CASES = regions({"a": months(seasonal(60)), "b": months(10 * seasonal(58))})
pytestmark = pytest.mark.filterwarnings("ignore:Some series end early")


def test_paths_have_the_forecasts_dates_and_medians():
    paths = epivane.paths(CASES, "seasonal-naive", by="region", horizon=3, count=4000)
    assert paths.columns == ["region", "path", "date", "horizon", "value"]
    medians = paths.group_by("region", "date", maintain_order=True).agg(pl.median("value"))
    forecast = epivane.forecast(CASES, "seasonal-naive", by="region", horizon=3)
    assert medians.select("region", "date").equals(forecast.select("region", "date"))
    np.testing.assert_allclose(medians["value"], forecast["q0.5"], rtol=0.02)


def test_the_seed_decides_the_paths():
    first, again, other = (epivane.paths(CASES, "naive", by="region", count=5, seed=seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize("options", [{"count": 0}, {"count": 100_000, "horizon": 120}])
def test_counts_past_the_limits_are_refused(options):
    with pytest.raises(epivane.EpivaneError, match="count"):
        epivane.paths(CASES, "naive", by="region", **options)


def test_a_series_paths_do_not_depend_on_what_is_beside_it():
    both = epivane.paths(CASES, "naive", by="region", count=50).filter(region="b")
    assert epivane.paths(CASES.filter(region="b"), "naive", by="region", count=50).equals(both)
