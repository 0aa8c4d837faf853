"""A user's own model, scikit-learn's regressors and statsforecast's models."""

import pickle

import numpy as np
import polars as pl
import pytest
from made import SeasonalMean, months, regions, seasonal, weeks
from polars.testing import assert_frame_equal
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.linear_model import GammaRegressor, PoissonRegressor, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from statsforecast.models import ARIMA, AutoETS, CrostonClassic, SeasonalNaive, SeasonalWindowAverage

import epivane
from epivane import EpivaneError
from epivane.core.quantiles import COLUMNS

COUNTS = seasonal(120)
CASES = months(COUNTS)
WAVE = 100 + 50 * np.sin(2 * np.pi * np.arange(12) / 12)
KINDS = {"own": SeasonalMean(), "regressor": Ridge(), "statsforecast": ARIMA((1, 0, 0), 12, (0, 1, 0))}

pytestmark = pytest.mark.filterwarnings("ignore:.*Gaps are missing")


def own(function, **capabilities):
    members = {"forecast": staticmethod(function), "capabilities": epivane.Capabilities(**capabilities)}
    return type("Mine", (epivane.Forecaster,), members)()


def with_heat(effect):
    """The cases, with their last six months empty, and those months' values."""
    heat = np.random.default_rng(0).normal(size=126)
    values = effect(heat)
    return months(np.append(values[:120], [np.nan] * 6)).with_columns(heat=heat), values[120:]


def test_a_point_forecast_is_the_median_and_the_mean():
    table = epivane.forecast(CASES, SeasonalMean())
    assert set(table["model"]) == {"SeasonalMean"}
    np.testing.assert_allclose(table["q0.5"], COUNTS[-24:].reshape(2, 12).mean(axis=0))
    np.testing.assert_allclose(table["mean"], table["q0.5"])


@pytest.mark.parametrize(
    "estimator",
    [
        PoissonRegressor(),
        make_pipeline(StandardScaler(), GammaRegressor()),
        HistGradientBoostingRegressor(loss="poisson", max_iter=10),
    ],
)
def test_a_loss_for_positive_values_forecasts_as_squared_error_does(estimator):
    own, ridge = (epivane.forecast(CASES, model)["q0.5"] for model in (estimator, Ridge()))
    np.testing.assert_allclose(own, ridge, rtol=0.15)


def test_quantiles_are_taken_as_given():
    table = epivane.forecast(CASES, own(lambda history, horizon: [100 * epivane.LEVELS] * horizon))
    np.testing.assert_allclose(table.select(COLUMNS).row(3), 100 * epivane.LEVELS)


def test_the_history_has_no_gaps_and_only_the_declared_covariates():
    seen = []
    cases = with_heat(lambda heat: np.where(np.arange(126) == 50, np.nan, np.arange(126.0)))[0]

    def record(history, horizon):
        seen.append(history)
        return np.ones((horizon, 23))

    models = epivane.ensemble(own(record, covariates=True), own(record))
    epivane.forecast(cases, models, value="cases", covariate="heat", horizon=6)
    assert seen[0].values.tolist() == list(range(120))
    assert seen[0].dates.tolist() == cases["date"].to_list()
    assert (seen[0].covariates["heat"].tolist(), seen[1].covariates) == (cases["heat"].to_list(), {})


def test_a_model_that_declares_a_transform_is_given_that_scale():
    mean = own(lambda history, horizon: [history.values.mean()] * horizon, transform=True)
    assert epivane.forecast(CASES, mean, transform="sqrt")["q0.5"][0] == pytest.approx(np.sqrt(COUNTS).mean() ** 2)


def test_capabilities_are_enforced():
    weekly = own(lambda history, horizon: [1] * horizon, frequencies=("weekly",))
    assert epivane.forecast(weeks(COUNTS), weekly).height == 8
    for model in (weekly, epivane.ensemble("naive", weekly), epivane.residual("naive", weekly)):
        with pytest.raises(EpivaneError, match="takes weekly data, not monthly"):
            epivane.forecast(CASES, model)
    with pytest.raises(EpivaneError, match="not used by Mine"):
        epivane.forecast(with_heat(np.exp)[0], weekly, value="cases", covariate="heat")
    with pytest.raises(EpivaneError, match="frequencies must list"):
        epivane.Capabilities(frequencies="weekly")


def test_an_exception_fails_its_series_alone():
    model = own(lambda history, horizon: [1 // int(history.values[0])] * horizon)
    with pytest.warns(epivane.SeriesFailedWarning, match="zero: Mine raised ZeroDivisionError"):
        table = epivane.forecast(regions({"fine": CASES, "zero": months([0] * 120)}), model, by="region")
    assert set(table["region"]) == {"fine"}


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (own(lambda history, horizon: [1.0]), r"must return 12 values, .* shape \(1,\)"),
        (own(lambda history, horizon: [np.nan] * horizon), "no forecast from any past origin"),
        (Ridge(alpha=-1), "Ridge raised InvalidParameterError"),
    ],
)
def test_a_faulty_model_is_told_why(model, message):
    with pytest.raises(EpivaneError, match=message):
        epivane.forecast(CASES, model)


def test_a_model_that_needs_a_long_history_is_judged_on_the_origins_that_have_one():
    assert epivane.forecast(CASES.head(32), SeasonalMean()).height == 12


@pytest.mark.parametrize("model", [Ridge(), own(lambda history, horizon: [history.values[-1]] * horizon)])
def test_intervals_cover_a_random_walk_at_each_horizon(model):
    walks = 1000 * np.exp(np.random.default_rng(0).normal(0, 0.05, (150, 132)).cumsum(axis=1))
    cases = regions({f"{row:03}": months(walk[:120]) for row, walk in enumerate(walks)})
    table = epivane.forecast(cases, model, by="region").with_columns(actual=walks[:, 120:].ravel())
    inside = table.group_by("horizon").agg(
        half=pl.col("actual").is_between("q0.25", "q0.75").mean(),
        most=pl.col("actual").is_between("q0.025", "q0.975").mean(),
    )
    assert inside["most"].min() > 0.85
    assert inside["half"].is_between(0.35, 0.65).all()


def test_a_tree_follows_a_trend_past_all_that_it_has_seen():
    truth = 100 * 1.02 ** np.arange(132) * np.resize(WAVE, 132) / 100
    made = epivane.forecast(months(truth[:120]), DecisionTreeRegressor())
    np.testing.assert_allclose(made["q0.5"], truth[120:], rtol=0.1)


def test_a_trees_fitted_values_are_not_the_values_that_it_has_learned():
    fitted = epivane.fit(CASES, DecisionTreeRegressor()).fitted
    assert 8 < (fitted["value"] - fitted["fitted"]).std() < 25  # the noise is about 10


@pytest.mark.parametrize(("lags", "count", "column"), [([2, 17], 2, 1), (17, 17, 16)])
def test_a_regressor_sees_the_lags_asked_for(lags, count, column):
    seen = []

    class Spy(Ridge):
        def fit(self, x, y):
            seen.append((x, y))
            return super().fit(x, y)

    epivane.forecast(weeks(np.resize(COUNTS[:17], 100)), epivane.regressor(Spy(), lags=lags))
    x, y = seen[0]
    assert x.shape[1] == count + 2  # the season and the level
    np.testing.assert_allclose(x[17:, column], y[17:])  # the series repeats every 17 weeks


def test_a_pipeline_is_seeded_and_left_as_it_was():
    pipeline = make_pipeline(StandardScaler(), ExtraTreesRegressor(5))
    before = pickle.dumps(pipeline)
    first, again, other = (epivane.forecast(CASES, pipeline, seed=seed) for seed in (1, 1, 2))
    assert_frame_equal(first, again, check_exact=True)
    assert not first["q0.5"].equals(other["q0.5"])
    assert (pickle.dumps(pipeline), first["model"][0]) == (before, "ExtraTreesRegressor")


def test_a_regressor_needs_only_fit_and_predict():
    class LeastSquares:
        def fit(self, x, y):
            self.slopes = np.linalg.lstsq(x, y)[0]

        def predict(self, x):
            return x @ self.slopes

    assert np.abs(epivane.forecast(CASES, model := LeastSquares())["q0.5"] - WAVE).mean() < 8
    assert not vars(model)


@pytest.mark.parametrize("model", [Ridge(), ARIMA(), epivane.ensemble("sarima", "narx"), "ensemble(sarima,narx)"])
def test_covariates_are_used_and_an_unknown_future_is_named(model):
    cases, truth = with_heat(lambda heat: 200 + 30 * heat)
    made = epivane.forecast(cases, model, value="cases", covariate="heat", horizon=6)
    np.testing.assert_allclose(made["q0.5"], truth, rtol=0.06)
    with pytest.warns(epivane.EpivaneWarning, match="'heat' is unknown"):
        longer = epivane.forecast(cases, model, value="cases", covariate="heat", horizon=7)
    assert longer["q0.5"][-1] == pytest.approx(200, rel=0.2)


def test_statsforecast_keeps_its_own_forecast_and_intervals():
    model = AutoETS(season_length=12, model="ANA")
    table, theirs = epivane.forecast(CASES, model), model.forecast(COUNTS, 12, level=[50, 95])
    for ours, name in (("q0.5", "mean"), ("q0.025", "lo-95"), ("q0.75", "hi-50")):
        np.testing.assert_allclose(table[ours], theirs[name], rtol=1e-6)
    assert not hasattr(model, "model_")


@pytest.mark.parametrize("model", [CrostonClassic(), SeasonalWindowAverage(12, 3)])
def test_statsforecast_without_intervals_gets_them_from_its_errors(model):
    table = epivane.forecast(CASES, model)
    np.testing.assert_allclose(table["q0.5"], model.forecast(COUNTS, 12)["mean"], rtol=1e-6)
    assert ((table["q0.025"].to_numpy() < WAVE) & (table["q0.975"].to_numpy() > WAVE)).all()


@pytest.mark.parametrize("form", [epivane.residual, epivane.stack])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")  # the linear values are constant
def test_any_kind_takes_either_role_in_a_hybrid(form, kind):
    cases = months(np.where(np.isin(np.arange(120), [30, 100]), np.nan, COUNTS))
    # This linear part has no season, so only the learner can supply it.
    for model in (form("sarima(0,0,0)", KINDS[kind]), form(KINDS[kind], "nar(restarts=2)")):
        fitted = epivane.fit(cases, model)
        table = fitted.forecast()
        assert np.abs(table["q0.5"] - WAVE).mean() < 12
        low, high = table.select("q0.025", "q0.975").to_numpy().T
        assert ((low < WAVE) & (high > WAVE) & (high < 3 * WAVE)).all()
        assert fitted.tables["contribution"].height == 12


def test_a_stacked_regressor_is_shown_the_linear_models_values():
    cases, truth = with_heat(lambda heat: 200 + 30 * heat)
    shown = []
    learner = own(lambda past, horizon: shown.append(past) or past.covariates["(linear)"][-horizon:], covariates=True)
    model = epivane.stack("sarima(0,0,0)", learner, share=1)
    made = epivane.forecast(cases, model, value="cases", covariate="heat", horizon=6)
    np.testing.assert_allclose(made["q0.5"], truth, rtol=0.06)
    assert set(shown[0].covariates) == {"heat", "(linear)"}


def test_objects_are_backtested_and_reported_under_their_names(tmp_path):
    models = {"mine": SeasonalMean(), "mixed": epivane.ensemble(Ridge(), SeasonalNaive(12), weights=[2, 1])}
    scores = epivane.backtest(CASES, models, origins=2).scores
    assert scores["model"].unique(maintain_order=True).to_list() == ["mine", "mixed", "seasonal-naive"]
    epivane.report(CASES, models, origins=2, output=tmp_path / "report.html")
    assert "mixed" in (tmp_path / "report.html").read_text("utf-8")
