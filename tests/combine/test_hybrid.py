import numpy as np
import pytest
from made import months, seasonal

import epivane
from epivane.core.calendar import Calendar
from epivane.core.errors import EpivaneError
from epivane.core.frequency import FREQUENCIES
from epivane.core.panel import Series
from epivane.core.quantiles import MEDIAN
from epivane.forecasters.sarima.model import Sarima
from epivane.registry.build import build

AIRLINE = "sarima(0,1,1)(0,1,1)"
LOG_AIRLINE = f"{AIRLINE}(transform=log)"
WAVE = 100 + 50 * np.sin(2 * np.pi * np.arange(120) / 12)
COUNTS = seasonal(120)


def fit(spec, values=COUNTS, horizon=12, transform=None, frequency="monthly", **covariates):
    series = Series((), 540, np.asarray(values, float), Calendar(FREQUENCIES[frequency]), covariates)
    return build(spec, transform).fit_series(series, horizon, np.random.default_rng(0))


@pytest.mark.parametrize("form", ["residual", "stack"])
@pytest.mark.parametrize("net", ["nar", "narx", "bpnn", "rbfnn", "elman", "lstm"])
def test_any_network_joins_either_form(form, net):
    values = np.where(np.isin(np.arange(120), [30, 90, 118]), np.nan, COUNTS)
    forecast = fit(f"{form}({AIRLINE},{net}(restarts=2))", values).forecast(24)
    assert np.abs(forecast.mean - WAVE[:24]).mean() < 7


@pytest.mark.parametrize("form", ["residual", "stack"])
@pytest.mark.parametrize("linear", ["seasonal-naive", "ets", "count"])
def test_any_linear_model_joins_either_form(form, linear):
    assert np.abs(fit(f"{form}({linear},nar(restarts=2))").forecast(12).mean - WAVE[:12]).mean() < 12


@pytest.mark.parametrize("form", ["residual", "stack"])
def test_a_share_of_zero_leaves_the_linear_forecast(form):
    hybrid, linear = fit(f"{form}({AIRLINE},nar,share=0)"), fit(AIRLINE)
    assert hybrid.forecast(12).quantiles[:, MEDIAN] == pytest.approx(linear.forecast(12).quantiles[:, MEDIAN])


@pytest.mark.parametrize("linear", ["auto", "ensemble(ets,seasonal-naive)"])
def test_a_model_of_whole_panels_is_a_linear_part_and_sees_the_data_as_they_are(linear):
    alone = epivane.forecast(months(COUNTS), linear)["q0.5"].to_numpy()
    assert epivane.forecast(months(COUNTS), f"residual({linear},nar,share=0)")["q0.5"].to_numpy() == pytest.approx(
        alone, rel=0.03
    )
    assert np.abs(epivane.forecast(months(COUNTS), epivane.stack(linear, "narx"))["mean"] - WAVE[:12]).mean() < 8
    with pytest.raises(EpivaneError, match="cannot be in another"):
        epivane.forecast(months(COUNTS), f"residual(residual({linear},nar),nar)")


def test_the_published_residual_hybrid_adds_a_nar_of_the_residuals_in_cases():
    hybrid = fit(f"residual({LOG_AIRLINE},nar(lags=5,hidden=4,division=random))")
    linear, net = fit(LOG_AIRLINE), hybrid.inner.net
    assert net.data.series.values == pytest.approx((COUNTS - linear.in_sample().fitted)[13:])
    assert hybrid.forecast(7).mean == pytest.approx(linear.forecast(7).mean + net.point(net.data, 7))


def test_the_published_stack_maps_the_linear_value_and_the_month():
    tables = fit(f"stack({LOG_AIRLINE},bpnn(hidden=3,division=none))").tables()
    assert (tables["summary"]["inputs"], tables["summary"]["weights"], tables["summary"]["share"]) == ([2], [13], [1])
    assert tables["rows"]["target"].tolist() == COUNTS[13:].tolist()


@pytest.mark.parametrize("form", ["residual", "stack"])
def test_the_network_supplies_what_the_linear_model_lacks(form):
    hybrid = fit(f"{form}(sarima(0,0,0),nar)")
    assert np.abs(hybrid.forecast(12).mean - WAVE[:12]).mean() < 7
    summary = hybrid.tables()["summary"]
    assert summary["hybrid_held_out_mae"][0] < summary["linear_held_out_mae"][0] / 2


def test_the_contribution_is_on_the_datas_scale():
    hybrid = fit(f"stack({AIRLINE},narx)")
    table = hybrid.tables()["contribution"]
    assert table["period"].tolist() == list(range(660, 672))
    assert table["linear"] == pytest.approx(fit(AIRLINE).forecast(12).quantiles[:, MEDIAN])
    assert table["linear"] + table["change"] == pytest.approx(hybrid.forecast(12).quantiles[:, MEDIAN])


def test_the_linear_model_is_refitted_before_each_past_origin(monkeypatch):
    lengths, estimate = [], Sarima.estimate

    def counted(self, series, horizon, rng):
        lengths.append(len(series))
        return estimate(self, series, horizon, rng)

    monkeypatch.setattr(Sarima, "estimate", counted)
    hybrid = fit(f"stack({AIRLINE},narx)", transform="none").inner
    assert lengths == [120, 85, 94, 103, 112]
    assert hybrid.errors[1] == pytest.approx(COUNTS[94:106] - fit(AIRLINE, COUNTS[:94], 12, "none").forecast(12).mean)


def test_a_stacked_network_may_have_a_transform_of_its_own():
    hybrid = fit(f"stack({AIRLINE},nar(transform=log))")
    assert hybrid.tables()["rows"]["target"] == pytest.approx(np.log(COUNTS[-len(hybrid.tables()["rows"]["target"]) :]))
    assert np.abs(hybrid.forecast(12).mean - WAVE[:12]).mean() < 7


def test_a_covariate_reaches_the_parts_that_take_it():
    heat = np.random.default_rng(0).normal(size=126)
    values = 100 * np.exp(0.4 * heat)
    assert fit("sarima-nar", values[:120], 6, heat=heat).forecast(6).mean == pytest.approx(values[120:], rel=0.1)
    without_future = fit("sarima-narx", values[:120], 6, heat=heat[:120])
    assert without_future.forecast(6).quantiles[:, 11] == pytest.approx(100, rel=0.3)
    assert not build("residual(naive,nar)").capabilities.covariates


@pytest.mark.parametrize("name", ["sarima-nar", "sarima-narx", "sarima-elman", "sarima-bpnn"])
def test_constant_short_and_weekly_series(name):
    assert fit(name, [7] * 48).forecast(6).quantiles == pytest.approx(7, abs=0.01)
    assert fit(name, [0] * 48).forecast(6).quantiles == pytest.approx(0, abs=0.01)
    assert np.isfinite(fit(name, COUNTS, 8, frequency="weekly").forecast(8).quantiles).all()
    with pytest.raises(EpivaneError, match="17 observations are too few"):
        fit(name, COUNTS[:17])


def test_a_covariate_may_have_gaps_and_begin_late():
    heat = np.random.default_rng(0).normal(size=126)
    values = 100 * np.exp(0.4 * heat)
    heat[[0, 1, 2, 100, 115]] = np.nan
    assert fit("sarima-narx", values[:120], 6, heat=heat).forecast(6).mean == pytest.approx(values[120:], rel=0.2)


def test_a_covariate_without_values_is_refused_by_name():
    with pytest.raises(EpivaneError, match="'heat' has no values"):
        fit("residual(ets,narx)", heat=np.full(132, np.nan))


def test_the_networks_weights_count_as_parameters():
    net = "nar(lags=5,hidden=2,restarts=1)"
    assert fit(net).in_sample().parameters == 2 * (5 + 1) + 2 + 1
    assert fit(f"residual({AIRLINE},{net})").in_sample().parameters == 2 + 15
