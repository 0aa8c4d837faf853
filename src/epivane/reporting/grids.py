"""The report's tables, as text."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from epivane.core.arrays import Columns
from epivane.core.calendar import Calendar
from epivane.reporting.findings import Findings
from epivane.summaries.backtest import BacktestSummary
from epivane.summaries.wording import capital, chance, number, percent

THRESHOLD_NAMES = {
    "onset": "Epidemic onset",
    "medium": "Medium intensity",
    "high": "High intensity",
    "very_high": "Very high intensity",
    "given": "Chosen threshold",
}
# The tables that are drawn, or gathered in the tests of the residuals.
_SHOWN_OTHERWISE = {"fitted", "residual_correlations", "cross_correlations", "qq", "ljung_box", "arch"}
_SHOWN_OTHERWISE |= {"covariates", "training", "rows"}
_RANGES = ("q0.025", "q0.25", "q0.5", "q0.75", "q0.975")
_LONGEST_SHOWN = 20
_INITIALS = {"aic", "bic", "mae", "mape", "mer", "mse", "q", "r", "rmse", "rmspe", "se"}
_SPELLINGS = {"aicc": "AICc", "loglik": "log-likelihood", "r2": "R²", "sigma2": "σ²"}
_TITLES = {
    "summary": "The model",
    "goodness": "Fit to the series’ own past",
    "skipped": "Checks that could not be made",
}


@dataclass(frozen=True)
class Grid:
    """The first cell of a row names it."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    footer: Sequence[str] = ()
    minor: Collection[str] = ()  # the columns that a phone leaves out


def forecast(found: Findings) -> Grid:
    """A row a period, those still being reported included, and one for the whole span."""
    wording, ahead, rows = found.wording, found.ahead, found.rows
    late = rows["period"].to_numpy()[: -ahead.horizon]
    unfinished = found.believed.at(late - wording.calendar.years_back(ahead.years_back))
    quantiles = np.vstack([np.column_stack([rows[name].to_numpy() for name in _RANGES]), astuple(ahead.total)])
    low, lower, _, upper, high = (list(map(wording.rough, column)) for column in quantiles.T.tolist())
    values = [*rows[wording.centre], found.expected]
    middle = list(map(wording.expected, values))
    dates = [wording.date(period) + "*" * (period < ahead.first) for period in rows["period"]]
    heading = capital(wording.unit) + " ending" * bool(wording.calendar.ending)
    columns = {heading: [*dates, "Total" if wording.additive else "Average"], "Forecast": middle}
    if found.population:
        columns["Per 100,000"] = [number(found.rate(value)) for value in values]
    if wording.whole and middle.count("0") > rows.height / 2:  # a column of zeros says too little
        columns["Chance of any"] = [*["–"] * len(unfinished), *map(chance, ahead.chances_of_any)]
    else:
        columns["50% range"] = list(map(" – ".join, zip(lower, upper, strict=True)))
    columns["95% range"] = list(map(" – ".join, zip(low, high, strict=True)))
    if not np.isnan(earlier := [*unfinished, *ahead.earlier, ahead.earlier_total]).all():
        columns[capital(found.setting.earlier)] = list(map(wording.exact, earlier))
    if "previous" in rows.columns:
        columns["Previous forecast"] = [*map(wording.expected, rows["previous"]), ""]
    *body, footer = zip(*columns.values(), strict=True)
    minor = ["50% range", "Previous forecast", "Per 100,000"]
    return Grid(list(columns), body, footer if ahead.horizon > 1 else (), minor)


def thresholds(found: Findings) -> Grid | None:
    wording, ahead = found.wording, found.ahead
    headings = ["Threshold", wording.heading, f"Next {wording.unit}", f"Within {wording.periods(ahead.horizon)}"]
    rows = [
        [THRESHOLD_NAMES[one["name"]], wording.exact(one["threshold"]), chance(one["next"]), chance(one["ever"])]
        for one in found.thresholds
    ]
    return Grid(headings, rows) if rows else None


def models(backtest: BacktestSummary, order: Sequence[str], several: bool = False) -> Grid:
    """Errors in the data's unit mean nothing across series, and are left out for `several`."""
    columns: dict[str, tuple[str, Any]] = {
        "relative_wis": ("Relative error", lambda ratio: "–" if ratio is None else f"{ratio:,.2f}")
    }
    if not several:
        columns |= {"wis": ("Error (WIS)", number), "miss": ("Average miss", number)}
    columns |= {"cover50": ("Inside 50% range", percent), "cover95": ("Inside 95% range", percent)}
    scored = filter(None, map(backtest.of, order))
    rows = [[row["model"], *(text(row[name]) for name, (_, text) in columns.items())] for row in scored]
    return Grid(
        ["Model", *(heading for heading, _ in columns.values())], rows, minor=["Error (WIS)", "Inside 50% range"]
    )


def model_tables(fit: Mapping[str, Columns], calendar: Calendar) -> dict[str, Grid]:
    """Whatever short tables the model gives, by title, and the tests of its residuals."""
    grids = {
        _TITLES.get(name, name.replace("_", " ").capitalize()): _grid(table, calendar)
        for name, table in fit.items()
        if name not in _SHOWN_OTHERWISE and 0 < len(next(iter(table.values()), ())) <= _LONGEST_SHOWN
    }
    if "ljung_box" in fit and "arch" in fit:
        grids["Tests of the residuals"] = _residual_tests(fit["ljung_box"], fit["arch"])
    return grids


def _residual_tests(ljung_box: Columns, arch: Columns) -> Grid:
    rows = [
        [str(lag), number(ljung_box["q"][lag - 1]), _p(ljung_box["adjusted_p_value"][lag - 1]), number(lm), _p(p_value)]
        for lag, lm, p_value in zip(arch["lag"], arch["lm"], arch["p_value"], strict=True)
        if lag <= len(ljung_box["lag"]) and (len(arch["lag"]) <= 6 or lag == 1 or lag % 6 == 0)
    ]
    return Grid(["Lag", "Ljung-Box Q", "p", "ARCH-LM", "p"], rows)


def _grid(table: Columns, calendar: Calendar) -> Grid:
    if "period" in table:
        table = {**table, "period": list(map(calendar.label, table["period"]))}
    columns = [
        [_p(value) if name.endswith(("p_value", "_p")) else _cell(value) for value in column]
        for name, column in table.items()
    ]
    return Grid(list(map(_heading, table)), list(zip(*columns, strict=True)))


def _heading(column: str) -> str:
    words = [word.upper() if word in _INITIALS else _SPELLINGS.get(word, word) for word in column.split("_")]
    return " ".join(words).replace("ljung box", "Ljung-Box")


def _p(value: float | None) -> str:
    return "–" if value is None or math.isnan(value) else "< 0.001" if value < 0.001 else f"{value:.3f}"


def _cell(value: Any) -> str:
    match value.tolist() if isinstance(value, np.generic | np.ndarray) else value:
        case bool(flag):
            return "yes" if flag else "no"
        case float() | None as figure:
            return number(figure, 4)
        case list(items) | tuple(items):
            return f"({','.join(map(_cell, items))})"
    return str(value)
