from datetime import date

import numpy as np
import polars as pl
import pytest
from made import WEEK, by_weekday, days, months, quarters, regions, weeks, years
from polars.testing import assert_frame_equal

import epivane
from epivane.alerting.baseline import smooth

pytestmark = pytest.mark.filterwarnings("ignore::epivane.EpivaneWarning")


def noisy(means, seed=0):
    rng = np.random.default_rng(seed)
    return rng.poisson(means * rng.gamma(200, 1 / 200, len(means))).astype(float)


def wave(length, season):
    return 200 * np.exp(0.6 * np.sin(2 * np.pi * np.arange(length) / season))


KINDS = {
    "days": (days, np.resize(WEEK, 140)),
    "weeks": (weeks, wave(320, 52.18)),
    "months": (months, wave(96, 12)),
    "quarters": (quarters, wave(40, 4)),
    "years": (years, 2000 * 0.96 ** np.arange(25)),
}


def test_smoothing_is_a_weighted_mean_of_the_known_past():
    values = np.random.default_rng(0).normal(size=37)
    values[[0, 5, 6, 36]] = np.nan
    weights = np.tril(0.5 ** (np.subtract.outer(np.arange(37), np.arange(37)) / 3))[1:] * ~np.isnan(values)
    assert smooth(values[None], 3)[0, 1:] == pytest.approx(weights @ np.nan_to_num(values) / weights.sum(axis=1))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("unit", [1, 0.0137], ids=["counts", "rates"])
def test_a_tripling_is_found_and_ordinary_periods_are_cleared(kind, unit):
    frame, means = KINDS[kind]
    raised = means * np.where(np.arange(len(means)) == len(means) - 1, 3, 1)
    cases = regions({f"{seed:02}": frame(unit * noisy(raised, seed)) for seed in range(20)})
    table = epivane.alert(cases, by="region", last=8, measure="cases" if unit == 1 else "rate")
    alerts, expected = (table[name].to_numpy().reshape(20, 8) for name in ("alert", "expected"))
    assert alerts[:, -1].all()
    assert alerts[:, :-1].mean() <= 0.02
    assert np.median(expected, axis=0) == pytest.approx(unit * means[-8:], rel=0.2)
    assert table["excess"].to_numpy() == pytest.approx((table["value"] - table["expected"]).clip(0).to_numpy())


@pytest.mark.parametrize("mean", [0.3, 3, 30])
def test_chance_alone_seldom_raises_an_alert(mean):
    cases = regions({str(seed): weeks(np.random.default_rng(seed).poisson(mean, 260)) for seed in range(40)})
    table = epivane.alert(cases, by="region", last=26)
    assert table["alert"].mean() <= 0.012
    assert table["threshold"].min() >= 1


def test_a_slow_outbreak_is_found_and_a_lasting_one_keeps_alerting():
    rise = np.concatenate([np.ones(300), np.geomspace(1, 3, 14), np.full(6, 3)])
    assert epivane.alert(weeks(noisy(wave(320, 52.18) * rise)), last=8)["alert"].all()


@pytest.mark.parametrize("ignore", [None, "2020-01..2022-12"])
def test_a_return_after_years_of_few_cases_is_no_outbreak(ignore):
    level = np.concatenate([np.ones(400), np.full(156, 0.15), np.geomspace(0.15, 0.5, 52), np.full(52, 0.5)])
    cases = weeks(noisy(wave(660, 52.18) * level), date(2024, 12, 28))
    alerts = epivane.alert(cases, last=52, ignore=ignore)["alert"]
    assert (alerts.null_count(), alerts.sum() <= 2) == (0, True)


def test_a_lasting_outbreak_is_set_against_no_less_than_recent_years_had():
    def winter(peak, height):
        return 20 + height * np.exp(-(((np.arange(52) - peak) / 4) ** 2))

    values = noisy(np.concatenate([winter(30, 500), winter(32, 500), winter(44, 2000), winter(43, 90_000)[:46]]))
    last = epivane.alert(weeks(values), last=1).row(0, named=True)
    assert last["expected"] >= 0.99 * values[[-53, -105, -158]].mean()


def test_the_end_of_a_lasting_outbreak_is_set_against_its_own_course():
    fall = np.concatenate([np.ones(300), np.geomspace(1, 8, 8), np.geomspace(8, 1, 16)])
    table = epivane.alert(weeks(noisy(200 * fall)), last=12).filter(~pl.col("alert"))
    assert table["value"].max() > 280
    assert (table["value"] / table["expected"]).median() < 1.05


def test_a_steep_fall_is_not_carried_on_below_all_that_was_seen():
    values = noisy(wave(96, 12) * np.append(np.full(60, 100), np.geomspace(100, 0.5, 36)))
    table = epivane.alert(months(values), last=12)
    assert (table["expected"].to_numpy() >= np.minimum.accumulate(values)[-13:-1] - 1e-6).all()
    assert (table["threshold"] > table["expected"]).all()


def test_closed_weekends_and_busy_mondays_raise_no_alert():
    table = epivane.alert(days(by_weekday(70, (600, 200, 200, 200, 200, 0, 0))), last=35)
    assert table["alert"].to_list() == [False] * 35


@pytest.mark.parametrize("method", [{}, {"method": "farrington"}, {"method": "forecast", "model": "naive"}], ids=str)
def test_nothing_after_a_period_moves_its_threshold(method):
    values = noisy(wave(96, 12))
    values[[76, 88]] *= 12  # the first is a lone spike until the second makes it look yearly
    cases = months(values)
    whole = epivane.alert(cases, last=13, **method).drop("alert", "reason")
    each = [epivane.alert(cases[:length], last=1, **method) for length in range(84, 97)]
    assert_frame_equal(pl.concat(each).drop("alert", "reason"), whole)


def test_farrington_reaches_back_past_ignored_years():
    cases = months(noisy(wave(120, 12) * np.where((np.arange(120) >= 60) & (np.arange(120) < 96), 0.1, 1)))
    table = epivane.alert(cases, method="farrington", ignore="2020..2022", last=12)
    assert table["expected"].to_numpy() == pytest.approx(wave(120, 12)[-12:], rel=0.15)
    assert table["alert"].sum() <= 1


def test_years_and_sensitivity_can_be_set():
    short = months(noisy(wave(40, 12)))
    assert epivane.alert(short, method="farrington")["threshold"].null_count() == 3
    assert epivane.alert(short, method="farrington", baseline_years=2)["threshold"].null_count() == 0
    for method in ({}, {"method": "farrington", "baseline_years": 2}, {"method": "forecast", "model": "ets"}):
        keen, usual, strict = (epivane.alert(short, alpha=alpha, **method)["threshold"] for alpha in (0.1, 0.01, 0.001))
        assert ((keen < usual) & (usual < strict)).all()
    for wrong, cause in (({"alpha": 5}, "between"), ({"baseline_years": 3}, "Farrington")):
        with pytest.raises(epivane.EpivaneError, match=cause):
            epivane.alert(short, **wrong)


def test_a_failed_member_of_an_ensemble_is_named():
    notes = []
    epivane.alert(months(noisy(wave(17, 12))), method="forecast", model="ensemble(naive,nar)", on_note=notes.append)
    assert any("member of the ensemble failed" in note.text for note in notes)
