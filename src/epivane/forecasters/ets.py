"""Exponential smoothing with additive errors, trend and season, which the default transform makes multiplicative."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Literal

import numpy as np

from epivane.core.arrays import Columns, Floats, Ints
from epivane.core.errors import EpivaneError, require_between
from epivane.core.forecast import Prediction
from epivane.core.frequency import DAILY, MONTHLY, QUARTERLY, WEEKLY, YEARLY, ByFrequency
from epivane.core.model import InSample
from epivane.core.panel import Series
from epivane.core.spelling import add_setting
from epivane.forecasters.criteria import criteria
from epivane.forecasters.cycles import MAX_YEARS, count_cycle_years, fit_with_cycle
from epivane.forecasters.harmonics import choose_harmonics, harmonics, supported_harmonics
from epivane.forecasters.past_errors import overfit_of_pattern, predict_by_past_errors
from epivane.forecasters.per_series import PerSeries, SeriesFit, require_observations
from epivane.forecasters.weekdays import day_effects, day_names
from epivane.kernels import ets
from epivane.kernels.lanes import WIDTH
from epivane.kernels.least_squares import MIN_SQUARES

Trend = Literal["none", "damped", "linear"]

MIN_OBSERVATIONS = 8
_CYCLES_FOR_TREND = 3  # in fewer, a trend cannot be told from a season
_SHARPENING = 0.85  # of the variance, which on real series is otherwise too large for the 50% interval
_FIRST_SMOOTHING = (0.0, -0.9, -0.8, 0.0)  # alpha 0.5, a slow trend and a slow season
_MIN_FOR_SEASON = ByFrequency("ets", {DAILY: 14, WEEKLY: 80, MONTHLY: 24, QUARTERLY: 12, YEARLY: 0})
_SMOOTH_SEASON = (DAILY, WEEKLY)  # in other years, each period starts with its own value
# In percent. Left free, the likelihood of a monthly series often freezes the season and lets the level chase every
# value, which forecasts the next month well and the next year badly.
_MIN_GAMMA = ByFrequency("ets", {DAILY: 0, WEEKLY: 0, MONTHLY: 20, QUARTERLY: 20, YEARLY: 0})


@dataclass(frozen=True)
class Ets(PerSeries):
    """What is left out is chosen by AICc. An undamped trend is fitted only when asked for."""

    trend: Trend | None = field(default=None, kw_only=True)
    seasonal: bool | None = field(default=None, kw_only=True)
    years: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        require_between("years", 1 if self.years is None else self.years, 1, MAX_YEARS)

    def estimate(self, series: Series, horizon: int, rng: np.random.Generator) -> SeriesFit:
        require_observations(series, MIN_OBSERVATIONS, "ets")
        years = self.years or (1 if self.seasonal is False else count_cycle_years(series))
        return fit_with_cycle(self._estimate, series, years)

    def complete_label(self, label: str) -> str:
        return super().complete_label(add_setting(label, "years", 1) if self.years == 1 else label)

    def _estimate(self, series: Series) -> "FittedEts":
        scaled = _Scaled(series, float(series.known.mean()), float(series.known.std()) or 1.0, self._waves(series))
        forms = self._forms(scaled)
        problem, frees = scaled.problem(0), [form.free(scaled.waves) for form in forms]
        level, no_slope_or_season = np.nanmean(problem[0][:6, 0]), np.zeros(1 + scaled.waves)
        parameters = np.tile([*_FIRST_SMOOTHING, level, *no_slope_or_season], (len(forms), 1))
        squares = [ets.fit(problem, form.switches(series), parameters[at], frees[at]) for at, form in enumerate(forms)]
        observations = len(series.known)
        variances = (np.array(squares) + MIN_SQUARES) * scaled.spread**2 / observations
        scores = criteria(variances, np.array([len(free) for free in frees]), observations)
        best = int(np.argmin(scores["aicc"]))
        return FittedEts(scaled, forms[best], parameters[best], {"candidate": [form.label for form in forms], **scores})

    def _forms(self, scaled: "_Scaled") -> "list[_Form]":
        is_long = len(scaled.series.known) >= _CYCLES_FOR_TREND * scaled.series.calendar.cycle
        trends: list[Trend] = [self.trend] if self.trend else ["none", "damped"] if is_long else ["none"]
        seasons = [False, True] if scaled.waves and self.seasonal is None else [bool(self.seasonal)]
        return [_Form(trend, seasonal) for seasonal, trend in product(seasons, trends)]

    def _waves(self, series: Series) -> int:
        if self.seasonal is False:
            return 0
        frequency = series.calendar.frequency
        least = _MIN_FOR_SEASON[frequency]
        if self.seasonal and frequency.cycle == 1:
            raise EpivaneError(f"{frequency} data have no season. Leave out `seasonal=true`.")
        if self.seasonal:
            require_observations(series, least, "ets with a season")
        if len(series.known) < least:
            return 0
        if frequency not in _SMOOTH_SEASON:
            return frequency.season - 1
        return len(day_names(series.calendar)) + 2 * choose_harmonics(series) or 2


@dataclass(frozen=True)
class _Form:
    trend: Trend
    seasonal: bool

    @property
    def label(self) -> str:
        return f"ets(trend={self.trend},seasonal={str(self.seasonal).lower()})"

    def switches(self, series: Series) -> Ints:
        season = series.calendar.cycle, _MIN_GAMMA[series.calendar.frequency]
        return np.array([self.trend != "none", self.trend == "damped", self.seasonal, *season], np.int64)

    def free(self, waves: int) -> Ints:
        """The places of the parameters that this form fits: alpha, beta, gamma, phi, level, slope, waves."""
        trend, damped = self.trend != "none", self.trend == "damped"
        return np.flatnonzero([True, trend, self.seasonal, damped, True, trend, *[self.seasonal] * waves])


@dataclass(frozen=True, eq=False)
class _Scaled:
    series: Series
    centre: float
    spread: float
    waves: int

    def problem(self, horizon: int) -> ets.Problem:
        series, length = self.series, len(self.series) + horizon
        calendar = series.calendar
        data = np.full((length, 1 + self.waves), np.nan)
        data[: len(series), 0] = (series.values - self.centre) / self.spread
        days = day_effects(calendar, series.start, length)[:, : self.waves]
        yearly = self.waves - days.shape[1]
        # Twelve months take eleven waves: the last harmonic's sine is zero.
        waves = harmonics(calendar, series.start, length, (yearly + 1) // 2)
        data[:, 1:] = np.hstack([days, np.delete(waves, -2, axis=1) if yearly % 2 else waves])
        cycle = calendar.frequency.cycle_length
        slots = np.rint(np.arange(series.start, series.start + length) % cycle / cycle * calendar.cycle)
        return data, slots.astype(np.int64) % calendar.cycle


@dataclass(frozen=True, eq=False)
class FittedEts:
    scaled: _Scaled
    form: _Form
    parameters: Floats
    candidates: Columns

    @property
    def label(self) -> str:
        return self.form.label

    def forecast(self, horizon: int) -> Prediction:
        means, variances = self._predict(horizon)
        alpha, beta, gamma, phi = self._smoothing().values()
        lags = np.arange(1, horizon)
        echoes = alpha + beta * np.cumsum(phi**lags) + gamma * (lags % self.scaled.series.calendar.cycle == 0)
        series, residuals, echoes = self.scaled.series, self._residuals(means, variances), np.append(1.0, echoes)
        theory = self._sigma2(residuals) * np.cumsum(echoes**2)
        if self.form.seasonal and series.calendar.frequency in _SMOOTH_SEASON and supported_harmonics(series):
            theory *= overfit_of_pattern(len(series) / series.calendar.year_length)
        return predict_by_past_errors(series, means, residuals, echoes, _SHARPENING * theory)

    def in_sample(self) -> InSample:
        means, variances = self._predict(0)
        return InSample(means, self._residuals(means, variances), len(self._free), deviations=np.sqrt(variances))

    def tables(self) -> Mapping[str, Columns]:
        fitted = {name: value for at, (name, value) in enumerate(self._smoothing().items()) if at in self._free}
        row = list(self.candidates["candidate"]).index(self.label)
        scores = {name: [column[row]] for name, column in self.candidates.items() if name != "candidate"}
        sigma2 = self._sigma2(self.in_sample().residuals)
        return {
            "summary": {**scores, "sigma2": [sigma2], "n": [len(self.scaled.series.known)]},
            "coefficients": {"term": list(fitted), "estimate": list(fitted.values())},
            "candidates": self.candidates,
        }

    @property
    def _free(self) -> Ints:
        return self.form.free(self.scaled.waves)

    def _smoothing(self) -> dict[str, float]:
        values = ets.smoothing(self.form.switches(self.scaled.series), self.parameters.repeat(WIDTH))
        return {name: float(lanes[0]) for name, lanes in zip(("alpha", "beta", "gamma", "phi"), values, strict=True)}

    def _predict(self, horizon: int) -> tuple[Floats, Floats]:
        scaled = self.scaled
        switches, points = self.form.switches(scaled.series), self.parameters.repeat(WIDTH)
        _, means, variances = ets.smooth(scaled.problem(horizon), switches, points)
        return scaled.centre + scaled.spread * means[::WIDTH], variances[::WIDTH]

    def _residuals(self, means: Floats, variances: Floats) -> Floats:
        values = self.scaled.series.values
        return (values - means[: len(values)]) / np.sqrt(variances[: len(values)])

    def _sigma2(self, residuals: Floats) -> float:
        return float(np.nansum(residuals**2)) / (len(self.scaled.series.known) - len(self._free))
