"""The printed figures that involve no chance, beside ours. Each function is given the variables of a study's script."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import polars as pl
from published import PERTUSSIS_ACF, SCARLET_FORECASTS

import epivane


class Check(NamedTuple):
    figure: str
    published: Sequence[float]
    ours: Sequence[float]
    absolute: bool = False  # values near zero are compared by their difference


def _at(table: pl.DataFrame, column: str, *lags: int) -> list[float]:
    return table.filter(pl.col("lag").is_in(lags))[column].to_list()


def hfmd(file: str, models: dict[str, str], **_: Any) -> Iterator[Check]:
    fit = epivane.fit(file, models["SARIMA"], until="2017-06")
    yield Check("SARIMA's four coefficients", (0.434, -0.524, -0.394, -0.600), fit.coefficients["estimate"])
    yield Check("AIC, AICc and BIC", (2339.41, 2340.08, 2352.23), fit.summary["aic", "aicc", "bic"].row(0))
    adf = epivane.describe(file, until="2017-06").adf.filter(pl.col("differences").is_in(["none", "both"]))
    yield Check("ADF before and after differencing", (-2.3318, -4.4129), adf["statistic"])


def scarlet_fever(
    file: str, sarima: str, data: epivane.Description, trial: epivane.Backtest, **_: Any
) -> Iterator[Check]:
    fit, lags = epivane.fit(file, sarima, until="2017", residuals="data"), (12, 24, 36)
    ours = *fit.coefficients["estimate"], *fit.goodness["r2", "residual_se", "normalized_bic"].row(0)
    yield Check("Seasonal MA, R², RMSE and normalized BIC", (-0.795, 0.938, 609.323, 12.864), ours)
    yield Check("SARIMA's seven forecasts", SCARLET_FORECASTS, trial.forecasts["SARIMA"])
    yield Check("Ljung-Box Q at three lags", (12.994, 23.193, 41.331), _at(trial.ljung_box, "SARIMA Q", *lags))
    ours = *_at(fit.arch, "lm", *lags), *_at(trial.arch, "observed LM", 1, 12)
    yield Check("ARCH-LM of errors and observations", (12.253, 15.671, 25.498, 68.565, 125.820), ours)
    yield Check("Three annual percent changes", (9.641, 1.10, 12.869), data.annual_change["percent"], True)


def pertussis(data: epivane.Description, **_: Any) -> Iterator[Check]:
    acf, box = (table.filter(differences="both") for table in (data.correlations, data.ljung_box))
    yield Check("ACF at lags 1 to 12", PERTUSSIS_ACF, _at(acf, "acf", *range(1, 13)), True)
    yield Check("Ljung-Box Q at four lags", (8.47, 31.74, 41.52, 49.12), _at(box, "q", 6, 12, 18, 24))


def hepatitis_e(fit: epivane.Fit, data: epivane.Description, **_: Any) -> Iterator[Check]:
    terms = fit.coefficients.filter(pl.col("term").is_in(["ma1", "sma1"]))
    yield Check("ARIMA's two coefficients", (-0.678, -0.679), terms["estimate"])
    ours = *fit.summary["stationary_r2"], *fit.goodness["normalized_bic"], *data.seasonality["f"]
    yield Check("Stationary R², normalized BIC and seasonality F", (0.531, -4.768, 40.02), ours)


CHECKS = {"hfmd": hfmd, "scarlet fever": scarlet_fever, "pertussis": pertussis, "hepatitis E": hepatitis_e}
