"""How well a model fits its own history, and what is left in its one-step errors."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy.special import ndtri

from epivane.core.arrays import Columns, Floats, one_row
from epivane.core.frequency import DAILY, MONTHLY, QUARTERLY, WEEKLY, YEARLY, ByFrequency
from epivane.core.model import InSample
from epivane.core.panel import Series
from epivane.core.run import Run
from epivane.diagnostics.attempts import Attempts, require_values, require_variation, varies
from epivane.diagnostics.correlation import MAX_LAGS, MIN_VALUES, Autocorrelation, cross_correlation
from epivane.diagnostics.groups import ratio
from epivane.diagnostics.lag_tests import arch_lm
from epivane.evaluation.scores import error_measures
from epivane.pipeline.forecasting import FittedModel

# SPSS tests 18 months; the same span of weeks would blunt the test, so they get one year. The rest are R's.
_QUOTED_LAG = ByFrequency("The Ljung-Box test", {DAILY: 14, WEEKLY: 52, MONTHLY: 18, QUARTERLY: 8, YEARLY: 10})


def fit_tables(model: FittedModel, run: Run, residuals: str = "scaled") -> Iterator[tuple[int, Mapping[str, Columns]]]:
    """Each fitted series' position in the panel, with the model's own tables and the checks of its residuals."""
    if model.fitted is None:
        return
    training, failures = model.training, model.fitted.failures
    fits = list(zip(training.history, model.fitted.in_sample(run), strict=True))
    checks = run.map(partial(_check_residuals, residuals), fits, "Testing residuals")
    for index, own in enumerate(model.fitted.tables(run)):
        if index not in failures:
            yield int(training.positions[index]), {"summary": own["summary"], **own, **checks[index]}


def _check_residuals(kind: str, fit: tuple[Series, InSample | None]) -> Mapping[str, Columns]:
    series, in_sample = fit
    if in_sample is None:
        return {}
    residuals = {
        "scaled": in_sample.residuals,
        "unscaled": in_sample.residuals * in_sample.deviations,
        "data": series.values - in_sample.fitted.clip(0, series.ceiling),
    }
    return residual_tables(series, replace(in_sample, residuals=residuals[kind]))


def residual_tables(series: Series, in_sample: InSample) -> dict[str, Columns]:
    """The tests use the residuals on the model's own scale; `goodness` uses the errors in the data's unit."""
    in_sample = replace(in_sample, fitted=in_sample.fitted.clip(0, series.ceiling))  # as forecasts are
    residuals, lags = in_sample.residuals, MAX_LAGS[series.calendar.frequency]
    correlation = cache(lambda: Autocorrelation.of(residuals, lags))
    inputs = {"value": series.values, **{name: column[: len(series)] for name, column in series.covariates.items()}}
    attempts = Attempts()
    attempts.add("fitted", lambda: _fitted(series, in_sample))
    attempts.add("residual_correlations", lambda: correlation().table())
    attempts.add("ljung_box", lambda: correlation().ljung_box(in_sample.arma_terms))
    attempts.add("arch", lambda: arch_lm(residuals, series.calendar))
    attempts.add("qq", lambda: _quantile_plot(residuals))
    crossed = {name: partial(cross_correlation, residuals, column, lags) for name, column in inputs.items()}
    attempts.add_parts("cross_correlations", crossed, "input")
    attempts.add("goodness", lambda: _goodness(series, in_sample, attempts.tables.get("ljung_box")))
    return attempts.result()


def _fitted(series: Series, in_sample: InSample) -> Columns:
    return {
        "period": series.periods,
        "value": series.values,
        "fitted": in_sample.fitted,
        "residual": in_sample.residuals,
        "standardized": _standardized(in_sample.residuals),
    }


def _standardized(residuals: Floats) -> Floats:
    count = int(np.count_nonzero(~np.isnan(residuals))) or 1
    return ratio(residuals, math.sqrt(np.nansum(residuals**2) / count))


def _quantile_plot(residuals: Floats) -> Columns:
    sample = np.sort(_standardized(require_variation(residuals, MIN_VALUES)))
    return {"theoretical": ndtri((np.arange(len(sample)) + 0.5) / len(sample)), "sample": sample}


def _goodness(series: Series, in_sample: InSample, ljung_box: Columns | None) -> Columns:
    errors = series.values - in_sample.fitted
    n, k = len(require_values(errors, 1)), in_sample.parameters
    values, fitted = series.values[~np.isnan(errors)], in_sample.fitted[~np.isnan(errors)]
    squares = np.nansum(errors**2)
    variance = squares / (n - k) if n > k else np.nan
    row = {
        "n": n,
        "r": np.corrcoef(values, fitted)[0, 1] if varies(values) and varies(fitted) else np.nan,
        "r2": 1 - squares / (n * values.var()) if varies(values) else np.nan,
        "normalized_bic": math.log(variance) + k * math.log(n) / n if variance > 0 else np.nan,
        "residual_se": math.sqrt(variance),
        **error_measures(values, fitted),
    }
    lag = min(_QUOTED_LAG[series.calendar.frequency], len(ljung_box["lag"])) if ljung_box else None
    for name, column in (("lag", "lag"), ("q", "q"), ("p", "adjusted_p_value")):
        row[f"ljung_box_{name}"] = ljung_box[column][lag - 1] if ljung_box and lag else None
    return one_row(**row)
