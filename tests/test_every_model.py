"""What holds for every model in the registry, and for each kind of object."""

import warnings
from datetime import date

import numpy as np
import polars as pl
import pytest
from made import WEEK, SeasonalMean, by_weekday, days, months, quarters, regions, seasonal, weeks, years
from polars.testing import assert_frame_equal
from sklearn.linear_model import Ridge
from statsforecast.models import Naive

import epivane
from epivane.combine.hybrid import Hybrid
from epivane.core.quantiles import COLUMNS
from epivane.forecasters.per_series import PerSeries
from epivane.registry.choose import choose_model
from epivane.registry.table import MODELS

COMPOSED = {"residual": "residual(ets,bpnn)", "stack": "stack(ets,nar)", "ensemble": "ensemble(sarima,naive)"}
SEASONAL = "sarima(1,0,0)(0,1,1)(transform=sqrt)"
SPECS = [*(COMPOSED.get(name, name) for name in MODELS), SEASONAL]
OBJECTS = [
    SeasonalMean(),
    Ridge(),
    Naive(),
    epivane.residual("ets", Ridge()),
    epivane.stack(Ridge(), Naive()),
    epivane.ensemble(Ridge(), "naive"),
]
THREE = regions({key: months(seasonal(72, seed=seed)) for seed, key in enumerate("abc")})

pytestmark = pytest.mark.parametrize("spec", [*SPECS, *OBJECTS], ids=lambda spec: choose_model(spec).name)


def awkward_series():
    rng = np.random.default_rng(0)
    gapped, spike = seasonal(72), np.ones(72)
    gapped[[5, 30, 31, 32, 70]] = np.nan
    spike[-2] = 1e6
    return {
        "falling": np.round(np.linspace(120, 1, 60)),
        "overdispersed": rng.negative_binomial(1, 0.2, 48),
        "sparse": rng.poisson(0.1, 72),
        "gapped": gapped,
        "every other": np.where(np.arange(73) % 2, np.nan, seasonal(73)),
        "spike": spike,
        "doubling": 2 ** (np.arange(60) / 3),
        "ended": np.append(seasonal(48), np.zeros(24)),
        "tiny": seasonal(72) * 1e-9,
        "huge": seasonal(72) * 1e9,
        **{f"short {length}": seasonal(length) for length in (1, 2, 3, 8, 13, 25)},
    }


def assert_valid(table, horizon):
    numbers = table.select("mean", *COLUMNS).to_numpy()
    assert np.isfinite(numbers).all()
    assert not np.signbit(numbers).any()
    assert (np.diff(numbers[:, 1:]) >= 0).all()
    assert table["horizon"].to_list() == [*range(1, horizon + 1)] * (table.height // horizon)


def test_awkward_series_are_forecast_or_refused_by_name(spec):
    cases = awkward_series()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", epivane.EpivaneWarning)
        table = epivane.forecast(regions({key: months(y) for key, y in cases.items()}), spec, horizon=24, by="region")
    assert_valid(table, 24)
    failed = set(cases) - set(table["region"])
    said = "".join(str(one.message) for one in caught if one.category is epivane.SeriesFailedWarning)
    assert all(key in said for key in failed)
    assert failed <= (set() if spec == "auto" else {"every other", *(key for key in cases if "short" in key)})


def test_constant_series_stay_constant(spec):
    table = epivane.forecast(
        regions({"seven": months([7] * 48), "zero": months([0] * 48)}), spec, horizon=6, by="region"
    )
    assert_valid(table, 6)
    seven, zero = table.partition_by("region")
    assert (seven["q0.5"] - 7).abs().max() <= 0.5
    assert zero["q0.5"].max() == 0
    assert zero["mean"].max() < 0.5
    assert zero["q0.99"].max() <= 3


def test_weeks_keep_their_weekday_across_a_53_week_year(spec):
    table = epivane.forecast(weeks(seasonal(208, 52), date(2025, 12, 27)), spec, horizon=2)
    assert_valid(table, 2)
    assert table["date"].to_list() == [date(2026, 1, 3), date(2026, 1, 10)]
    assert table["q0.5"].is_between(50, 160).all()


def is_refused(spec, frequency, cases):
    """Whether the model does not take the frequency, which it must then say."""
    if frequency in choose_model(spec).model.capabilities.frequencies and not (
        frequency == "yearly" and spec == SEASONAL
    ):
        return False
    with pytest.raises(epivane.EpivaneError, match=frequency):
        epivane.forecast(cases, spec)
    return True


def knows_no_season(spec):
    return "naive" in choose_model(spec).name.lower().replace("seasonal-naive", "")


def test_days_keep_their_weekdays_from_three_weeks_on(spec):
    if is_refused(spec, "daily", days(by_weekday(70))):
        return
    closed, absent = (*WEEK[:5], 0, 0), np.where(np.arange(70) % 7 > 4, np.nan, by_weekday(70))
    gapped = by_weekday(140)
    gapped[[9, 50, 51, 52, 137]] = np.nan
    cases = {"short": by_weekday(21), "gapped": gapped, "closed": by_weekday(70, closed), "absent": absent}
    warnings.simplefilter("ignore", epivane.EpivaneWarning)
    table = epivane.forecast(regions({key: days(y) for key, y in cases.items()}), spec, by="region")
    assert_valid(table, 14)
    assert set(table["region"]) >= {"gapped", "closed", "absent"}
    assert "short" in table["region"] or isinstance(choose_model(spec).model, Hybrid)
    if knows_no_season(spec):
        return
    for (key,), own in table.group_by("region"):
        usual = np.array(closed if key == "closed" else WEEK)[own["date"].dt.weekday() - 1]
        judged = usual >= (200 if key == "absent" else 0)
        assert own["q0.5"].to_numpy()[judged] == pytest.approx(usual[judged], rel=0.3, abs=20), key
    assert table.filter(region="absent")["q0.5"].is_between(150, 400).all()


@pytest.mark.parametrize(
    ("frame", "kind", "values", "dates"),
    [
        (quarters, ("quarterly", 8), [150, 100, 60, 100], [date(2010, 1, 1), date(2010, 4, 1)]),
        (years, ("yearly", 5), [100], [date(2024, 1, 1), date(2025, 1, 1)]),
    ],
    ids=["quarters", "years"],
)
def test_quarters_and_years_are_forecast(spec, frame, kind, values, dates):
    usual = 10 * np.resize(values, 48)
    cases, (frequency, horizon) = frame(np.random.default_rng(0).poisson(usual[:40])), kind
    if is_refused(spec, frequency, cases):
        return
    table = epivane.forecast(cases, spec)
    assert_valid(table, horizon)
    assert table["date"].to_list()[:2] == dates
    if not knows_no_season(spec):
        assert table["q0.5"].to_numpy() == pytest.approx(usual[40 : 40 + table.height], rel=0.15)


def test_cores_row_order_and_names_change_nothing(spec):
    plain = epivane.forecast(THREE, spec, horizon=3, by="region", jobs=1)
    shuffled = THREE.sample(fraction=1, shuffle=True, seed=0).with_columns(pl.col("region") + " county")
    other = epivane.forecast(shuffled, spec, horizon=3, by="region", jobs=4)
    assert_frame_equal(other.drop("region"), plain.drop("region"), check_exact=True)
    if isinstance(choose_model(spec).model, PerSeries):
        alone = epivane.forecast(THREE.filter(region="b"), spec, horizon=3, by="region")
        assert_frame_equal(alone, plain.filter(region="b"), check_exact=True)


def test_nothing_after_a_series_origin_reaches_its_forecast(spec):
    origin = THREE["date"][59]
    ragged = THREE.filter((pl.col("region") != "a") | (pl.col("date") <= origin))
    altered = ragged.with_columns(cases=pl.when(pl.col("date") > origin).then(pl.col("cases") * 9.5).otherwise("cases"))
    warnings.filterwarnings("ignore", "Some series end early")
    before, after = (
        epivane.forecast(one, spec, horizon=3, by="region").filter(region="a") for one in (ragged, altered)
    )
    assert_frame_equal(before, after, check_exact=True)


def test_fit_gives_tables_and_the_same_forecast(spec):
    cases = months(seasonal(72))
    fitted = epivane.fit(cases, spec, horizon=3)
    assert fitted.summary.height == 1
    assert fitted.fitted["fitted"].tail(24).is_between(20, 250).all()
    assert_frame_equal(fitted.forecast(), epivane.forecast(cases, spec, horizon=3), check_exact=True)


def test_years_of_zeros_are_believed(spec):
    forecast = epivane.forecast(months([*5 * seasonal(60), *[0] * 36]), spec)
    assert forecast["mean"].max() < 0.2
    assert forecast["q0.95"].max() == 0
