import numpy as np
import polars as pl
import pytest
from made import days, months, regions, seasonal, years
from polars.testing import assert_frame_equal

import epivane

START, BEFORE = "2021-01", 72
EXPECTED = ["expected", "expected_low", "expected_high"]
MODEL = "seasonal-naive"


def changed(values, factor):
    return np.rint(np.where(np.arange(len(values)) < BEFORE, 1, factor) * values)


def measure(data, model=MODEL, **options):
    return epivane.result_of(epivane.impact, data, model, **{"start": START, "jobs": 1, "on_note": id} | options)


def test_a_halving_is_measured_and_the_tables_agree():
    values = changed(seasonal(84), 0.5)
    result = measure(months(values))
    row, periods = result.table.row(0, named=True), result.by_period
    assert list(row)[:7] == ["observed", *EXPECTED, "difference", "change", "p_value"]
    assert row["observed"] == values[BEFORE:].sum()
    assert row["difference"] == pytest.approx(row["observed"] - row["expected"])
    assert row["change_low"] < -0.5 < row["change_high"] < -0.3
    assert row["change"] == pytest.approx(-0.5, abs=0.04)
    assert row["p_value"] < 0.001
    assert periods["observed"].to_list() == values[BEFORE:].tolist()
    assert periods["cumulative_expected_low"][-1] == row["expected_low"]
    assert result.placebos["date"].dt.offset_by("12mo").max() == periods["date"][0]


@pytest.mark.parametrize("factor", [0, 0.5, 30])
def test_nothing_from_the_start_on_reaches_what_is_expected(factor):
    def run(factor):
        cases = regions({name: months(changed(seasonal(84, seed=ord(name)), factor)) for name in "ab"})
        return measure(cases, "auto", by="region", placebos=1)

    usual, other = run(1), run(factor)
    assert_frame_equal(usual.table.select(EXPECTED), other.table.select(EXPECTED))
    assert_frame_equal(usual.placebos, other.placebos)
    assert other.table["change"].to_list() == pytest.approx([factor - 1] * 2, rel=0.15)


class Overconfident(epivane.Forecaster):
    def forecast(self, history, horizon):
        return history.values[-1] * np.exp(0.04 * np.outer(np.ones(horizon), epivane.LEVELS - 0.5))


def test_placebos_make_the_ranges_of_an_overconfident_model_hold():
    rng = np.random.default_rng(0)
    cases = regions({str(n): months(np.rint(5000 * np.exp(rng.normal(0, 0.1, 75)))) for n in range(100)})
    own, earned = (measure(cases, Overconfident(), by="region", placebos=count).table for count in (0, 4))
    held = pl.col("observed").is_between("expected_low", "expected_high")
    assert own.select(held.mean()).item() < 0.4
    assert 0.91 <= earned.select(held.mean()).item() <= 0.99
    assert earned.select(held == (pl.col("p_value") >= 0.05)).to_series().all()


class Humbled(epivane.Forecaster):
    """Its ranges are far too narrow before the real start, and then ample."""

    def forecast(self, history, horizon):
        spread = 0.04 if len(history.values) < BEFORE else 4
        return history.values[-1] * np.exp(spread * np.outer(np.ones(horizon), epivane.LEVELS - 0.5))


def test_an_ample_range_is_widened_less_for_the_misses_of_narrow_ones():
    ample, narrow = (measure(months(seasonal(84)), one()).table["widened_by"][0] for one in (Humbled, Overconfident))
    assert 1 < ample < narrow / 5


def test_a_vast_range_does_not_flatten_the_differences():
    result = measure(months(seasonal(84)), Humbled(), placebos=0)
    assert result.by_period["difference_low"].min() < -2 * (highest := result.by_period["observed"].max())
    assert f'"domainMin": {-2.0 * highest}' in result.plot("difference").to_json(validate=False)


def shared_fall(rng, wander):
    """Everything falls by 40% at the start, and the disease by half of what is left."""
    level = changed(2000 * np.exp(rng.normal(0, wander, 84).cumsum()), 0.6)
    return rng.poisson(changed(level, 0.5)), rng.poisson(2 * level)


@pytest.mark.parametrize("wander", [0, 0.08])
def test_a_control_takes_out_what_else_changed(wander):
    disease, control = shared_fall(np.random.default_rng(0), wander)
    result = measure(regions({"disease": months(disease), "all": months(control)}), by="region", control="all")
    assert result.table["region"].to_list() == ["disease"]
    assert result.table["change"][0] == pytest.approx(-0.5, abs=0.06)


def test_a_control_that_went_its_own_way_before_counts_for_little():
    rng = np.random.default_rng(0)
    (disease, control), (_, stray) = shared_fall(rng, 0.08), shared_fall(rng, 0.15)
    cases = regions({"disease": months(disease), "all": months(control), "stray": months(stray)})
    weights = dict(measure(cases, by="region", control=["all", "stray"]).controls.select("control", "weight").rows())
    assert weights["all"] > 0.8 > 0.2 > weights["stray"]


def test_a_part_of_a_name_is_a_control_for_the_series_with_the_same_other_keys():
    ages = {"young": ("flu", "injury"), "old": ("flu", "injury"), "baby": ("flu",)}
    cases = months(seasonal(84))
    frames = [regions(dict.fromkeys(own, cases)).with_columns(age=pl.lit(age)) for age, own in ages.items()]
    result = measure(pl.concat(frames), by=["region", "age"], control="injury", placebos=0)
    assert result.controls.select("age", "control").rows() == [("old", "injury / old"), ("young", "injury / young")]
    assert "no --control has the same other keys" in result.notes[-1].command_line


def test_gaps_and_ignored_periods_are_in_neither_total():
    values = np.where(np.isin(np.arange(84), [70, 71, 80]), np.nan, seasonal(84))
    row = measure(months(values), ignore="2021-01..2021-03", end="2021-11").table.row(0, named=True)
    assert (row["periods"], row["observed"]) == (7, np.nansum(values[75:83]))
    assert row["expected"] == pytest.approx(row["observed"], rel=0.1)


def test_a_measure_without_a_total_is_averaged():
    row = measure(months(seasonal(84)), measure="occupancy").table.row(0, named=True)
    assert row["observed"] == pytest.approx(seasonal(84)[BEFORE:].mean())
    assert row["expected"] == pytest.approx(100, rel=0.1)


@pytest.mark.parametrize("frame", [days(seasonal(40, 7)), years(seasonal(15, 1))])
def test_days_and_years_get_placebos_too(frame):
    row = measure(frame, start=frame[-3, 0]).table.row(0, named=True)
    assert row["placebos"] > 1
    assert row["expected_low"] < row["observed"] < row["expected_high"]


def test_a_series_that_cannot_be_measured_fails_alone():
    whole = months(seasonal(84))
    result = measure(regions({"whole": whole, "ended": whole[:60], "late": whole[75:]}), by="region")
    assert result.table["region"].to_list() == ["whole"]
    assert set(result.notes[-1].failures) == {("ended",), ("late",)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": None}, "as in start='2020-03'"),
        ({"start": "2015-01"}, "the data run from 2015-01 to 2021-12"),
        ({"start": "2030"}, "the data run from"),
        ({"end": "2020"}, "end= is before start="),
        ({"control": "x"}, "there is no series 'x'"),
        ({"start": "2015-03"}, "Could not measure"),
    ],
)
def test_what_cannot_be_done_is_refused(options, message):
    with pytest.raises(epivane.EpivaneError, match=message):
        measure(months(seasonal(84)), **options)


def test_the_command_line_spells_the_dates_its_own_way(command):
    months(changed(seasonal(84), 0.5)).write_csv("cases.csv")
    status, out, _ = command(f"impact cases.csv --from {START} --to 2021-06 --model {MODEL}")
    assert (status, pl.read_csv(out.encode())["periods"][0]) == (0, 6)


def test_it_is_shown_and_drawn(capsys):
    result = measure(months(changed(seasonal(84), 0.5)))
    result.show()
    assert f"{result.table['change'][0]:+.0%} (" in capsys.readouterr().out
    assert result.figures == ["impact", "difference", "cumulative", "placebos"]
    assert "Expected (median)" in result.plot("all").to_json(validate=False)
