"""The default's forecasts and accuracy on the bundled examples, which no refactoring may change."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from made import months, seasonal

import epivane
from epivane.forecasters.pretrained import features

GOLDEN = pl.read_csv(Path(__file__).parents[1] / "golden/auto.csv")  # see scripts/auto_golden.py
BY = {"rotaBB": "age", "campyDE": None}
# The networks work in single precision, where the order of a sum, which varies with the processor, moves a forecast by
# about a millionth. This leaves room for a hundred times that.
TOLERANCE = 1e-4


@pytest.mark.parametrize("country", [None, "DE"])
@pytest.mark.parametrize("example", BY)
def test_forecasts_are_the_golden_ones(example, country):
    golden = GOLDEN.filter(pl.col("country").eq_missing(country), example=example)
    table = epivane.forecast(f"example:{example}", value="cases", by=BY[example], country=country)
    table = table.filter(pl.col("horizon").is_in(golden["horizon"].to_list()))
    np.testing.assert_allclose(table["mean"], golden["mean"], rtol=TOLERANCE, atol=1e-3)  # the file has 3 decimals
    # Quantiles are rounded to whole cases, so now and then one falls on the other side of a half.
    differences = np.abs(table.select(golden.select("^q.*$").columns).to_numpy() - golden.select("^q.*$").to_numpy())
    assert differences.max() <= 1
    assert differences.mean() <= 0.05


@pytest.mark.parametrize(("example", "most"), [("rotaBB", 0.78), ("campyDE", 1.0)])  # 0.760 and 0.976 when set
def test_it_beats_the_seasonal_naive_and_its_intervals_hold(example, most):
    scores = epivane.backtest(f"example:{example}", value="cases", by=BY[example]).scores
    ours, naive = (scores.filter(model=name) for name in ("auto", "seasonal-naive"))
    assert ours["wis"].sum() / naive["wis"].sum() < most
    assert ours["value"].is_between(ours["q0.025"], ours["q0.975"]).mean() >= 0.9
    assert 0.35 <= ours["value"].is_between(ours["q0.25"], ours["q0.75"]).mean() <= 0.7


def test_weights_refuse_inputs_in_another_order(monkeypatch):
    burden = features._burden
    monkeypatch.setattr(features, "_burden", lambda *given: dict(reversed(burden(*given).items())))
    with pytest.raises(epivane.EpivaneError, match=r"expect the input context/cycle_cases \[10\], not context/zeros"):
        epivane.forecast(months(seasonal(48)))
