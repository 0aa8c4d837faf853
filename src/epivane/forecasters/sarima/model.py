"""Seasonal ARIMA, with given orders or a search, and regression on covariates and the year's harmonics."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from epivane.core.arrays import Ints
from epivane.core.errors import EpivaneError, require_between
from epivane.core.frequency import DAILY, MONTHLY, QUARTERLY, WEEKLY, YEARLY, ByFrequency
from epivane.core.panel import Series
from epivane.core.spelling import add_setting
from epivane.forecasters.covariates import parse_lags, with_lags
from epivane.forecasters.criteria import Criterion
from epivane.forecasters.cycles import MAX_YEARS, count_cycle_years, fit_with_cycle
from epivane.forecasters.harmonics import choose_harmonics
from epivane.forecasters.per_series import WITH_COVARIATES, PerSeries, SeriesFit, require_observations
from epivane.forecasters.sarima.differencing import Differencing, regular_differences, seasonal_differences
from epivane.forecasters.sarima.estimation import estimate
from epivane.forecasters.sarima.fitted import FittedSarima
from epivane.forecasters.sarima.regressors import Regressors, with_covariates_known

Order = tuple[int, int, int]

MIN_TO_SEARCH = 12
_GREATEST = {"p": 24, "d": 2, "q": 24, "P": 4, "D": 2, "Q": 4}
_SEARCHED_ORDER, _SEARCHED_SEASONAL = 5, 2
_OBSERVATIONS_A_LAG = 10
# Seasonal lags need a short cycle of whole periods. A year that they do not span is a regression on harmonics.
_SEASONAL_LAGS = ByFrequency("sarima", {DAILY: True, WEEKLY: False, MONTHLY: True, QUARTERLY: True, YEARLY: False})


@dataclass(frozen=True)
class Sarima(PerSeries):
    """Without `order`, whatever is left out is chosen from the data. With it, what is left out is absent."""

    capabilities = WITH_COVARIATES

    order: Order | None = None
    seasonal: Order | None = None
    constant: bool | None = field(default=None, kw_only=True)
    fourier: int | None = field(default=None, kw_only=True)
    differences: int | None = field(default=None, kw_only=True)
    seasonal_differences: int | None = field(default=None, kw_only=True)
    covariate_lags: tuple[str, ...] = field(default=(), kw_only=True)
    method: Literal["ml", "css"] = field(default="ml", kw_only=True)
    criterion: Criterion = field(default="aicc", kw_only=True)
    years: int | None = field(default=None, kw_only=True)
    intervals: Literal["theory", "errors"] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        parse_lags(self.covariate_lags)
        orders = (*(self.order or (0, 0, 0)), *(self.seasonal or (0, 0, 0)))
        for (name, most), value in zip(_GREATEST.items(), orders, strict=True):
            require_between(f"sarima's {name}", value, 0, most)
        require_between("fourier", self.fourier or 0, 0, 25)
        require_between("years", 1 if self.years is None else self.years, 1, MAX_YEARS)
        require_between("differences", self.differences or 0, 0, 2)
        require_between("seasonal_differences", self.seasonal_differences or 0, 0, 2)
        if (self.order and self.differences is not None) or (self._seasonal and self.seasonal_differences is not None):
            raise EpivaneError("differences and seasonal_differences steer the search; given orders hold their own.")

    def estimate(self, series: Series, horizon: int, rng: np.random.Generator) -> SeriesFit:
        is_open = self.transform == "auto" and self._seasonal is None and self.fourier is None and not series.covariates
        return fit_with_cycle(self._estimate, series, self.years or (count_cycle_years(series) if is_open else 1))

    def _estimate(self, series: Series) -> FittedSarima:
        first, series = series.start, with_covariates_known(with_lags(series, self.covariate_lags))
        if self.order is None or not len(series.known):
            require_observations(series, MIN_TO_SEARCH, "sarima")
        if series.calendar.cycle == 1 and (any(self.seasonal or ()) or self.seasonal_differences):
            raise EpivaneError(f"{series.calendar.frequency} data have no season. Leave out the seasonal order.")
        fourier = self._fourier(series)
        differencing = self._choose_differences(series, fourier)
        constant = self.constant
        if constant is None:
            constant = differencing.count <= (0 if self.order else 1)
        optional = constant and self.constant is None and differencing.count == 1
        regressors = Regressors(series, differencing, fourier, constant)
        limits, exact = self._limits(series, fourier, optional), self.method == "ml"
        estimates = estimate(regressors, limits, self.criterion, exact)
        # Whoever names the scale may be reproducing a paper, or another program.
        by_theory = self.intervals == "theory" if self.intervals else self.transform != "auto"
        return FittedSarima(regressors, estimates, exact, series.start - first, by_theory)

    def complete_label(self, label: str) -> str:
        for name in ("covariate_lags", "intervals"):
            label = add_setting(label, name, getattr(self, name)) if getattr(self, name) else label
        return super().complete_label(label)

    @property
    def _seasonal(self) -> Order | None:
        return self.seasonal or ((0, 0, 0) if self.order else None)

    def _fourier(self, series: Series) -> int:
        if self.fourier is not None:
            frequency = series.calendar.frequency
            require_between(f"fourier, for {frequency} data,", self.fourier, 0, (frequency.season - 1) // 2)
            return self.fourier
        by_lags = _SEASONAL_LAGS[series.calendar.frequency] or self._seasonal or self.seasonal_differences
        return 0 if by_lags and series.calendar.cycle == series.calendar.season else choose_harmonics(series)

    def _searches_season(self, series: Series, fourier: int) -> bool:
        by_harmonics = fourier > 0 and series.calendar.cycle == series.calendar.season
        return self._seasonal is None and _SEASONAL_LAGS[series.calendar.frequency] and not by_harmonics

    def _choose_differences(self, series: Series, fourier: int) -> Differencing:
        season = series.calendar.cycle
        regular = self.order[1] if self.order else self.differences
        seasonal = self._seasonal[1] if self._seasonal else self.seasonal_differences
        if regular is not None and seasonal is not None:
            return Differencing(regular, seasonal, season)
        errors = Regressors(series, Differencing(0, 0, season), fourier, True).least_squares_errors()
        if seasonal is None:
            seasonal = seasonal_differences(errors, season) if self._searches_season(series, fourier) else 0
        if regular is None:
            regular = regular_differences(Differencing(0, seasonal, season).apply(errors), seasonal)
            if self.transform == "auto":  # on logs, a second difference carries one sudden rise on for ever
                regular = min(regular, 1)
        return Differencing(regular, seasonal, season)

    def _limits(self, series: Series, fourier: int, optional_constant: bool) -> Ints:
        """The least and the greatest p, q, P, Q and use of the constant."""
        most = min(_SEARCHED_ORDER, len(series.known) // _OBSERVATIONS_A_LAG)
        third_of_cycles = len(series.known) // 3 // series.calendar.cycle
        seasonal = min(_SEARCHED_SEASONAL, third_of_cycles) if self._searches_season(series, fourier) else 0
        limits = np.array([[0, 0, 0, 0, not optional_constant], [most, most, seasonal, seasonal, 1]], np.int64)
        if self.order:
            limits[:, :2] = self.order[::2]
        if self._seasonal:
            limits[:, 2:4] = self._seasonal[::2]
        return limits
