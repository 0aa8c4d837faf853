"""The tables that describe one series. Callers name the ones they want, and pay for no others."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from epivane.core.arrays import Columns, Floats, one_row
from epivane.core.errors import EpivaneError, require_between
from epivane.core.panel import PER, Series
from epivane.diagnostics.annual import Years
from epivane.diagnostics.attempts import ROUNDING, Attempts
from epivane.diagnostics.correlation import MAX_LAGS, Autocorrelation
from epivane.diagnostics.decomposition import Classical, hodrick_prescott, stl
from epivane.diagnostics.groups import ratio
from epivane.diagnostics.lag_tests import arch_lm, dickey_fuller
from epivane.diagnostics.places import Places
from epivane.diagnostics.season import month_plot, season_profile, seasonality
from epivane.forecasters.transform import Transform, TransformName, check_transform

ANALYSES = (
    *("overview", "annual", "annual_change", "season", "seasonality", "weekdays", "month_plot"),
    *("hp", "decomposition", "stl", "adf", "correlations", "ljung_box", "arch"),
)
SUMMARISED = ("overview", "annual_change", "seasonality", "adf")
_DIFFERENCES = {"none": (0, 0), "regular": (1, 0), "seasonal": (0, 1), "both": (1, 1)}
_LONGEST_WINDOW = 9_999


@dataclass(frozen=True)
class DescribeSettings:
    transform: TransformName = "none"  # the scale of STL and of the tests on lags
    years: tuple[tuple[int, int], ...] = ()  # sub-periods that get an annual percent change of their own
    hp_lambda: float | None = None
    stl_seasonal: int = 7
    stl_trend: int | None = None
    stl_robust: bool = False

    def __post_init__(self) -> None:
        check_transform(self.transform)
        if self.hp_lambda is not None:
            require_between("`--hp-lambda`", self.hp_lambda, 1, 10**10)
        for option, window in (("`--stl-seasonal`", self.stl_seasonal), ("`--stl-trend`", self.stl_trend)):
            if window is not None and window not in range(3, _LONGEST_WINDOW + 1, 2):
                raise EpivaneError(f"{option} must be an odd number from 3 to {_LONGEST_WINDOW:,}, not {window}.")


_DEFAULTS = DescribeSettings()


def describe_series(
    series: Series,
    names: Collection[str] = ANALYSES,
    settings: DescribeSettings = _DEFAULTS,
    population: Floats | None = None,
    outcomes: Series | None = None,
) -> dict[str, Columns]:
    """The named tables; one that cannot be made has a row in `skipped` instead.

    Given a population for each period, all but `overview` and `annual` describe the rates per 100,000. If spikes
    were lowered in `series`, totals and the highest value come from its `outcomes`.
    """

    def as_rates(one: Series) -> Series:
        return one if population is None else one.with_values(PER * ratio(one.values, population))

    rates, counted = as_rates(series), outcomes or series
    places = cache(lambda: Places.of(rates.periods, rates.calendar))
    in_cycle = cache(lambda: Places.in_cycle(rates.periods, rates.calendar))
    years = cache(lambda: Years.of(counted, population))
    classical = cache(lambda: Classical.of(rates, places()))
    scaled = cache(lambda: _rescaled(rates, settings.transform))
    lags = MAX_LAGS[series.calendar.frequency]
    correlation = cache(lambda kind: Autocorrelation.of(_differenced(scaled(), kind), lags))
    whole: dict[str, Callable[[], Columns]] = {
        "overview": lambda: _overview(counted, None if population is None else as_rates(counted)),
        "annual": lambda: years().table(),
        "season": lambda: season_profile(rates, places(), _if_possible(classical)),
        "seasonality": lambda: seasonality(classical()),
        "weekdays": lambda: _weekdays(rates, in_cycle()),
        "month_plot": lambda: month_plot(rates, places()),
        "hp": lambda: hodrick_prescott(rates, settings.hp_lambda),
        "decomposition": lambda: classical().table(),
        "stl": lambda: stl(scaled(), in_cycle(), settings.stl_seasonal, settings.stl_trend, settings.stl_robust),
        "arch": lambda: arch_lm(scaled().values, series.calendar),
    }
    by_differences: dict[str, Callable[[str], Columns]] = {
        "adf": lambda kind: dickey_fuller(_differenced(scaled(), kind)),
        "correlations": lambda kind: correlation(kind).table(),
        "ljung_box": lambda kind: correlation(kind).ljung_box(),
    }
    attempts = Attempts()
    for name in names:
        if name == "annual_change":
            spans = {"": (0, 9999), **{f"{first}-{last}": (first, last) for first, last in settings.years}}
            attempts.add_parts(name, {label: partial(years().change, *span) for label, span in spans.items()})
        elif name in by_differences:
            kinds = [kind for kind, (_, seasonal) in _DIFFERENCES.items() if not seasonal or series.calendar.cycle > 1]
            attempts.add_parts(name, {kind: partial(by_differences[name], kind) for kind in kinds}, "differences")
        elif name != "weekdays" or len(names) == 1 or series.calendar.frequency.weekdays > 1:
            attempts.add(name, whole[name])
    return attempts.result()


def summary(tables: Mapping[str, Columns]) -> Columns:
    """One row from the tables SUMMARISED, with None for what was skipped."""

    def first(table: str, column: str) -> Any:
        return np.asarray(tables[table][column])[0].item() if table in tables else None

    adf = tables.get("adf", {"differences": (), "stationary": ()})
    passed = [str(kind) for kind, stationary in zip(adf["differences"], adf["stationary"], strict=True) if stationary]
    undifferenced = first("adf", "differences") == "none"
    row = {
        "annual_percent_change": first("annual_change", "percent"),
        **{f"change_{column}": first("annual_change", column) for column in ("lower", "upper", "p_value")},
        **{column: first("seasonality", column) for column in ("seasonal", "high_season", "peak")},
        "seasonality_p_value": first("seasonality", "p_value"),
        "stationary": first("adf", "stationary") if undifferenced else None,
        "adf_p_value": first("adf", "p_value") if undifferenced else None,
        "differences_needed": passed[0] if passed else None,
    }
    return {**tables["overview"], **one_row(**row)}


def _overview(series: Series, rates: Series | None) -> Columns:
    known, highest = series.known, int(np.nanargmax(series.values))
    row = {
        "first": series.calendar.label(series.start),
        "last": series.calendar.label(series.last),
        "unit": series.calendar.unit,
        "periods": len(series),
        "gaps": len(series) - len(known),
        "zeros": int(np.sum(known == 0)),
        "total": known.sum() if series.measure.has_yearly_total else np.nan,
        "mean": known.mean(),
        "highest": series.values[highest],
        "highest_date": series.calendar.label(series.start + highest),
    }
    if rates is not None:
        periods = series.calendar.year_length if series.measure.has_yearly_total else 1
        row["yearly_rate"] = rates.known.mean() * periods if len(rates) else np.nan
        row["highest_rate"] = rates.at(np.array([series.start + highest]))[0]
    return one_row(**row)


def _weekdays(series: Series, places: Places) -> Columns:
    if series.calendar.frequency.weekdays == 1:
        raise EpivaneError("only daily data have weekdays")
    return season_profile(series, places, _if_possible(lambda: Classical.of(series, places)))


def _if_possible(classical: Callable[[], Classical]) -> Classical | None:
    try:
        return classical()
    except EpivaneError:
        return None


def _rescaled(series: Series, name: TransformName) -> Series:
    if not len(series):
        raise EpivaneError("no period has both a value and a population")
    return replace(series, values=Transform.choose(name, series).forward(series.values))


def _differenced(series: Series, kind: str) -> Floats:
    regular, seasonal = _DIFFERENCES[kind]
    values = series.values
    for lag in [1] * regular + [series.calendar.cycle] * seasonal:
        values = values[lag:] - values[:-lag]
    return np.where(np.abs(values) <= ROUNDING * np.abs(series.known).max(), 0.0, values)
