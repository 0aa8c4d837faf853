import re

import numpy as np
import polars as pl
import pytest
from made import days, months, regions, weeks
from polars.testing import assert_frame_equal

import epivane

QUIET = {"on_note": lambda note: None}


def wandering(length, seed, memory=0.9):
    steps = np.random.default_rng(seed).normal(0, 0.25, length)
    return np.convolve(steps, memory ** np.arange(length))[:length]


def led(frame, length, lag, seed=0, ahead=0):
    """Deaths that follow infections after `lag` periods, with a column of noise; and the next `lag` deaths."""
    infections = 3000 * np.exp(wandering(length + 2 * lag + ahead, seed))
    deaths = np.random.default_rng(seed).poisson(0.1 * infections)
    noise = np.random.default_rng(seed + 100).normal(size=length + ahead)
    table = frame([*deaths[:length], *[np.nan] * ahead])
    return table.with_columns(infections=infections[lag:][: length + ahead], noise=noise), deaths[length:]


def loss(table, outcomes):
    return np.abs(np.log(table["q0.5"].to_numpy() / outcomes[: len(table)])).mean()


@pytest.mark.parametrize(("frame", "length", "lag"), [(weeks, 150, 3), (months, 120, 2), (days, 400, 10)])
def test_it_finds_the_lag_and_ignores_noise(frame, length, lag):
    table, _ = led(frame, length, lag)
    found = epivane.fit(table, value="cases", covariate=["infections", "noise"], **QUIET).tables["covariates"]
    assert found.select("covariate", "helped", "lag").rows() == [("infections", True, lag), ("noise", False, None)]


def test_a_leading_covariate_makes_forecasts_better_and_ranges_narrower():
    losses, widths = np.zeros((2, 2))
    for seed in range(6):
        table, outcomes = led(weeks, 150, 3, seed)
        for index, names in enumerate([["infections"], []]):
            made = epivane.forecast(table, value="cases", covariate=names, horizon=3, **QUIET)
            losses[index] += loss(made, outcomes)
            widths[index] += np.log(made["q0.9"] / made["q0.1"]).mean()
    assert losses[0] < 0.5 * losses[1]
    assert widths[0] < 0.75 * widths[1]


def test_a_known_future_is_used():
    losses = np.zeros(2)
    for seed in range(4):
        table, outcomes = led(weeks, 150, 0, seed, ahead=6)
        for index, known in enumerate([table, table.drop_nulls("cases")]):
            made = epivane.forecast(known, value="cases", covariate="infections", horizon=6, **QUIET)
            losses[index] += loss(made, outcomes)
    assert losses[0] < 0.4 * losses[1]


@pytest.mark.parametrize("column", ["noise", "walk", "constant", "late"])
def test_a_covariate_that_does_not_help_changes_nothing_and_a_note_says_so(column):
    late = pl.when(pl.int_range(pl.len()) >= 147).then("infections")
    table = led(weeks, 150, 3)[0].with_columns(walk=wandering(150, 7, memory=1), constant=4.0, late=late)
    notes = []
    made = epivane.forecast(table, value="cases", covariate=column, on_note=notes.append)
    assert_frame_equal(made, epivane.forecast(table, value="cases"))
    assert any(f"{column!r} did not clearly improve" in note.text for note in notes)


def test_one_series_may_follow_a_covariate_that_its_relatives_do_not():
    members = {str(seed): led(weeks, 150, 3, seed)[0] for seed in range(12)}
    table = regions(members).with_columns(x=pl.when(region="0").then("infections").otherwise("noise"))
    found = epivane.fit(table, by="region", value="cases", covariate="x", **QUIET).tables["covariates"]
    assert found.filter("helped").select("region", "lag").rows() == [("0", 3)]


def test_a_typo_in_the_covariate_moves_the_forecast_only_so_far():
    table, _ = led(weeks, 150, 3)
    typo = table.with_columns(table["infections"].scatter(149, 1e12))
    made = epivane.forecast(typo, value="cases", covariate="infections", **QUIET)
    assert made["q0.5"].max() < 3 * table["cases"].max()


def test_later_values_of_other_series_do_not_reach_a_forecast():
    table = regions({key: led(weeks, 150, 3, seed)[0] for seed, key in enumerate("abc")})
    origin = table["date"][139]
    ragged = table.filter((pl.col("region") != "a") | (pl.col("date") <= origin))
    altered = ragged.with_columns(pl.col("cases", "infections") * (1 + 8 * (pl.col("date") > origin)))
    before, after = (
        epivane.forecast(one, by="region", value="cases", covariate="infections", **QUIET).filter(region="a")
        for one in (ragged, altered)
    )
    assert_frame_equal(before, after, check_exact=True)


def test_the_fit_of_several_series_shows_what_helped(capsys):
    table = regions({key: led(weeks, 150, 3, seed)[0] for seed, key in enumerate("ab")})
    epivane.fit(table, by="region", value="cases", covariate="infections", **QUIET).show()
    assert re.search(r"b +infections +yes +3 ", capsys.readouterr().out)
