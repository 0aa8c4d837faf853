from dataclasses import replace

import numpy as np
import pytest
from made import MONTHLY, WEEKLY, seasonal, series
from reference import nets as reference
from threadpoolctl import threadpool_limits

from epivane.core.errors import EpivaneError
from epivane.core.quantiles import COLUMNS
from epivane.forecasters.folds import TrainingSeries
from epivane.forecasters.nets.network import Network
from epivane.forecasters.season import Season
from epivane.registry.build import build

NETS = ["nar", "narx", "bpnn", "rbfnn", "elman", "lstm"]


@pytest.fixture(autouse=True, scope="module")
def _as_the_commands_run():
    with threadpool_limits(1):  # on a busy machine, rbfnn's many small solves would wait for their threads
        yield


def with_heat(values, heat):
    return replace(series(values), covariates={"heat": heat})


def wave(count, year=12):
    return 100 + 50 * np.sin(2 * np.pi * np.arange(count) / year)


def fit(spec, history, horizon=12, transform=None):
    return build(spec, transform).fit_series(history, horizon, np.random.default_rng(0))


@pytest.mark.parametrize("trainer", ["lm", "br", "gdx", "rp", "adam"])
@pytest.mark.parametrize("name", ["nar", "narx", "bpnn", "elman", "lstm"])
def test_every_trainer_teaches_every_network_a_season(name, trainer):
    spec = f"{name}(trainer={trainer},lags=12,hidden=3,restarts=2,season=false)"
    forecast = fit(spec, series(seasonal(144))).forecast(12)
    assert np.abs(forecast.mean - wave(12)).mean() < 15  # ignoring the season costs 31


@pytest.mark.parametrize("name", NETS)
def test_weekly_data_with_gaps_keeps_its_season_over_53_week_years(name):
    values = seasonal(520, WEEKLY.year_length)
    values[[3, 200, 201, 202, 400, 517, 518]] = np.nan
    forecast = fit(name, series(values, WEEKLY), 8).forecast(30)
    assert np.abs(forecast.mean - wave(550, WEEKLY.year_length)[520:]).mean() < 7


@pytest.mark.parametrize("level", [0, 7])
@pytest.mark.parametrize("settings", ["", "(division=random,lags=3,hidden=4)"])
@pytest.mark.parametrize("name", NETS)
def test_a_constant_series_stays_constant(name, settings, level):
    assert fit(name + settings, series([level] * 48)).forecast(6).quantiles == pytest.approx(level, abs=0.01)


@pytest.mark.parametrize("name", NETS)
def test_the_shortest_series_is_forecast_and_a_shorter_one_refused(name):
    assert np.isfinite(fit(name, series(seasonal(18))).forecast(24).quantiles).all()
    with pytest.raises(EpivaneError, match=f"17 observations are too few: {name} needs at least 18"):
        fit(name, series(seasonal(17)))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("nar(lags=60)", "left with 0 rows"),
        ("nar(division=time,validation=500)", "left with 0 rows"),
        ("nar(lags=0)", "has no inputs"),
        ("nar(hidden=0)", "hidden must be between 1 and"),
        ("nar(division=none,test=0.1)", "trains on every row"),
        ("lstm(hidden=200)", "weights"),
        ("nar(rate=0.1)", "trainer=br has no rate"),
        ("nar(rate=[0.1,0.2])", "amounts to restarts=N"),
        ("nar(hidden=0..3)", "hidden must be between 1 and"),
        ("nar(hidden=9..3)", "not a range"),
        ("nar(hidden=1..9:0)", "not a range"),
        ("rbfnn(spread=0.1..2)", "give others a step"),
        ("nar(hidden=1..2:0.5)", "hidden must be a whole number"),
        ("nar(lags=1..100,hidden=1..100)", "would try 10,000 networks"),
        ("rbfnn(trainer=lm)", "no setting 'trainer'"),
    ],
)
def test_impossible_settings_are_refused(spec, message):
    with pytest.raises(EpivaneError, match=message):
        fit(spec, series(seasonal(48)))


@pytest.mark.parametrize("name", NETS)
def test_explosive_growth_cannot_run_away(name):
    values = 1.1 ** np.arange(60) * seasonal(60)
    median = fit(name, series(values)).forecast(240).quantiles[:, COLUMNS.index("q0.5")]
    assert median.max() < 2 * values.max() * np.sqrt(values.max() / values.min())


def test_a_network_learns_what_no_linear_model_can():
    values = [0.3]
    for _ in range(202):
        values.append(3.9 * values[-1] * (1 - values[-1]))
    forecast = fit("nar(level=0,season=false)", series(values[:200]), 3, "none").forecast(3)
    assert forecast.mean == pytest.approx(values[200:], abs=0.03)


def test_intervals_cover_a_wandering_series():
    inside = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        values = wave(132) * np.exp(rng.normal(scale=0.06, size=132).cumsum() + rng.normal(scale=0.1, size=132))
        quantiles = fit("nar(hidden=2,restarts=3)", series(values[:120])).forecast(12).quantiles
        inside.append(values[120:, None] <= quantiles)
    below = dict(zip(COLUMNS, np.mean(inside, axis=(0, 1)), strict=True))
    assert 0.88 < below["q0.975"] - below["q0.025"] < 0.99
    assert 0.38 < below["q0.75"] - below["q0.25"] < 0.62


def test_narx_follows_its_covariate():
    heat = np.random.default_rng(0).normal(size=126)
    values = 100 * np.exp(0.4 * heat)
    fitted = fit("narx", with_heat(values[:120], heat), 6)
    assert fitted.forecast(6).mean == pytest.approx(values[120:], rel=0.2)


def test_the_published_narx_sees_lags_of_its_input_but_not_the_present():
    history = with_heat(seasonal(120), np.random.default_rng(0).normal(size=120))
    fitted = fit("narx(lags=4,hidden=3,division=random)", history)
    assert fitted.tables()["summary"]["inputs"] == [8]
    assert np.isfinite(fitted.forecast(1).mean).all()
    assert fit("narx(lags=4,hidden=3,division=random,present=true)", history).tables()["summary"]["inputs"] == [9]


def test_the_published_nar_is_a_plain_network_on_min_max_scaled_lags():
    values = seasonal(109)
    fitted = fit("nar(lags=5,hidden=18,division=random)", series(values), transform="none")
    (w,), path = fitted.inner.network.weights, list(2 * (values - values.min()) / np.ptp(values) - 1)
    for _ in range(12):
        path.append(reference.mlp(w, np.array(path[-5:]), 18))
    assert fitted.forecast(12).mean == pytest.approx((np.array(path[-12:]) + 1) / 2 * np.ptp(values) + values.min())
    assert fitted.tables()["subsets"]["rows"] == [72, 16, 16, 104]


def test_time_division_validates_on_the_last_rows_and_keeps_the_best_restart():
    tables = fit("bpnn(hidden=7,division=time,validation=4,restarts=6,keep=best)", series(seasonal(60))).tables()
    assert tables["rows"]["subset"] == ["training"] * 44 + ["validation"] * 4
    losses = tables["restarts"]["validation_loss"]
    assert tables["restarts"]["kept"].tolist() == (losses == losses.min()).tolist()
    assert tables["subsets"]["scaled_mse"][1] == pytest.approx(losses.min())
    assert tables["training"]["validation_loss"].min() == pytest.approx(losses.min())


def test_the_published_rbfnn_is_greedy_least_squares_on_unscaled_lags():
    values = seasonal(60) / 500
    fitted = fit("rbfnn(spread=0.2,hidden=5,division=none)", series(values), transform="none")
    x, y = np.lib.stride_tricks.sliding_window_view(values[:-1], 12), values[12:]
    units = np.column_stack([reference.radial(x, x[reference.greedy_centres(x, y, 0.2, 5)], 0.2), np.ones(48)])
    assert fitted.in_sample().fitted[12:] == pytest.approx(units @ np.linalg.lstsq(units, y)[0])


def test_the_search_table_marks_the_size_in_the_label():
    fitted = fit("nar", series(seasonal(120)))
    search = fitted.tables()["search"]
    best = np.argmin(search["closed_loop_mae"])
    assert np.flatnonzero(search["chosen"]).tolist() == [best]
    assert fitted.label == f"nar(lags={search['lags'][best]},hidden={search['hidden'][best]})"


@pytest.mark.parametrize(
    ("spec", "grid"),
    [
        ("nar(lags=[2,30],hidden=1..3)", {"lags": [2, 2, 2, 30, 30, 30], "hidden": [1, 2, 3] * 2}),
        ("rbfnn(spread=0.1..0.3:0.1,division=time)", {"spread": [0.1, 0.2, 0.3]}),
        ("bpnn(hidden=[2..6:4,9],trainer=gdx,rate=[0.1,0.2])", {"hidden": [2, 2, 6, 6, 9, 9], "rate": [0.1, 0.2] * 3}),
    ],
)
def test_a_named_grid_is_searched_in_full(spec, grid):
    search = fit(spec, series(seasonal(96))).tables()["search"]
    assert {name: search[name] for name in grid} == grid
    assert len(set(search.get("closed_loop_mae", search.get("validation_mse")))) == len(search["lags"])


def test_the_forecast_does_not_depend_on_the_unit():
    history = series(seasonal(96))
    rates = fit("nar", replace(history, values=history.values / 1e5)).forecast(12).quantiles
    assert 1e5 * rates == pytest.approx(fit("nar", history).forecast(12).quantiles, rel=1e-4)


def test_a_season_is_recovered_but_not_made_from_noise_or_one_outbreak():
    noise = np.random.default_rng(0).normal(scale=0.2, size=120)
    detrended = np.sin(2 * np.pi * np.arange(120) / 12)
    assert Season.estimate(detrended + noise, 0, MONTHLY).over(0, 12) == pytest.approx(detrended[:12], abs=0.15)
    noise[110] += 3
    assert np.abs(Season.estimate(noise, 0, MONTHLY).over(0, 12)).max() < 0.25  # a plain mean would give 0.6


def test_restarts_that_stray_in_closed_loop_are_left_out():
    history = series(seasonal(120))
    stable, every = (
        fit(f"elman(lags=2,hidden=8,trainer=lm,season=false{keep})", history) for keep in ("", ",keep=all")
    )
    assert 0 < stable.tables()["restarts"]["kept"].sum() < every.tables()["restarts"]["kept"].sum() == 12
    assert np.abs(stable.forecast(12).mean - wave(12)).mean() < np.abs(every.forecast(12).mean - wave(12)).mean()


def test_radial_restarts_may_choose_different_sizes():
    fitted = fit("rbfnn(division=time,restarts=5)", series(seasonal(120)))
    network = fitted.inner.network
    output_weights = network.weights[:, -2 - network.shape[1] : -2]
    assert len(set(np.count_nonzero(output_weights, axis=1))) > 1
    assert np.abs(fitted.forecast(12).mean - wave(12)).mean() < 10


def test_the_value_after_a_gap_has_no_part_in_its_own_prediction():
    values = seasonal(120)
    values[[98, 99]] = np.nan
    fitted = fit("nar", series(values), transform="none").inner
    values[100] += 500
    other = replace(fitted, data=TrainingSeries(series(values)))
    assert other.in_sample().fitted[100] == fitted.in_sample().fitted[100]
    assert other.in_sample().fitted[101] != fitted.in_sample().fitted[101]


def test_no_closed_loop_starts_before_the_lags_are_there(monkeypatch):
    earliest, paths = [], Network.paths

    def watched(self, rows, origins, shocks, weights):
        earliest.append(origins.min())
        return paths(self, rows, origins, shocks, weights)

    monkeypatch.setattr(Network, "paths", watched)
    fit("nar(lags=260,hidden=1,division=random,keep=stable)", series(seasonal(300)))
    assert earliest == [260]
