"""Related series and their covariates, as departures from what is usual for the time of year and the weekday."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from epivane.core.arrays import Bools, Floats, Ints
from epivane.core.frequency import DAILY, MONTHLY, QUARTERLY, WEEKLY, YEARLY, ByFrequency, Frequency
from epivane.core.panel import Series
from epivane.core.units import one_case
from epivane.forecasters.covariates import carry_forward
from epivane.forecasters.weekdays import day_effects

_PERIODS_READ = ByFrequency("auto", {DAILY: 730, WEEKLY: 364, MONTHLY: 180, QUARTERLY: 80, YEARLY: 40})
_YEARS_FOR_A_SEASON = 3
_HARMONICS = 3
_SKEWED = 0.5  # a covariate whose deviation is over this share of its mean is taken in logs, as counts are
_OFFSET = 0.02  # of its mean, added before the log
_FURTHEST = 5.0  # in standard deviations, so that one wild value of a covariate moves little


@dataclass(frozen=True, eq=False)
class Anomalies:
    """Of series that end together. Position `past - 1` is their origin, and gaps hold the value before them."""

    frequency: Frequency
    past: int
    units: Floats  # [series]: one case
    normals: Floats  # [series, past + horizon], of ln(1 + cases)
    cases: Floats  # [series, past]
    known: Bools
    weights: Floats  # [series, past]: small where counting noise is large
    covariates: Floats  # [covariate, series, past + horizon], in standard deviations
    given: Bools  # whether each is known
    leads: Ints  # [covariate]: how far past the origin it is known; negative if it comes late

    @classmethod
    def of(cls, family: Sequence[Series], horizon: int) -> Self:
        calendar, last = family[0].calendar, family[0].last
        past = min(max(map(len, family)), _PERIODS_READ[calendar.frequency])
        periods = np.arange(last + 1 - past, last + 1 + horizon)
        values = np.array([one.at(periods[:past]) for one in family])
        units = one_case(values)
        counts = values.clip(min=0) / units[:, None]
        given = np.array(
            [[replace(one, values=column).at(periods) for column in one.covariates.values()] for one in family]
        )
        given = _unskew(given.swapaxes(0, 1), past)
        terms = _seasonal_terms(family[0], periods, past)
        normals = _fit_normals(np.log1p(counts), terms)
        departures = given - _fit_normals(given[..., :past], terms)
        seen = np.isfinite(departures)
        size = np.sqrt(np.nansum(departures[..., :past] ** 2, axis=-1) / seen[..., :past].sum(axis=-1).clip(min=1))
        covariates = _carry(
            departures / (size[..., None] + 1e-6 * np.nanmax(np.abs(given[..., :past]), initial=1e-300))
        )
        ends = len(periods) - seen[..., ::-1].argmax(axis=-1) - past
        level = _carry(counts)
        return cls(
            frequency=calendar.frequency,
            past=past,
            units=units,
            normals=normals,
            cases=_carry(np.log1p(counts) - normals[:, :past]),
            known=np.isfinite(counts),
            weights=(level + 1) / (level + 10),
            covariates=covariates.clip(-_FURTHEST, _FURTHEST),
            given=seen,
            leads=np.quantile(ends, 0.5, axis=-1, method="lower"),
        )

    def only(self, rows: Ints) -> Self:
        by_series = {name: getattr(self, name)[rows] for name in ("units", "normals", "cases", "known", "weights")}
        return replace(self, **by_series, covariates=self.covariates[:, rows], given=self.given[:, rows])


def _unskew(given: Floats, past: int) -> Floats:
    seen = np.isfinite(given[..., :past])
    values, count = np.where(seen, given[..., :past], 0), seen.sum(axis=-1, keepdims=True).clip(min=1)
    mean = values.sum(axis=-1, keepdims=True) / count
    variance = (values * values).sum(axis=-1, keepdims=True) / count - mean * mean
    skewed = (values.min(axis=-1, keepdims=True) >= 0) & (variance > (_SKEWED * mean) ** 2)
    return np.where(skewed, np.log(given.clip(min=0) / np.where(skewed, mean, 1) + _OFFSET), given)


def _seasonal_terms(series: Series, periods: Ints, past: int) -> Floats:
    """[periods, terms]: a constant, the weekdays and, given some years, the season."""
    calendar = series.calendar
    harmonics = min(_HARMONICS, calendar.season // 2) if past >= _YEARS_FOR_A_SEASON * calendar.season else 0
    angles = 2 * np.pi * calendar.phase(periods)[:, None] * np.arange(1, harmonics + 1)
    days = day_effects(calendar, int(periods[0]), len(periods))
    return np.column_stack([np.ones(len(periods)), np.sin(angles), np.cos(angles), days])


def _fit_normals(values: Floats, terms: Floats) -> Floats:
    """Least squares on the known values [..., past], over all the periods of `terms`."""
    before, count = terms[: values.shape[-1]], terms.shape[1]
    products = np.isfinite(values) @ (before[:, :, None] * before[:, None]).reshape(len(before), -1)
    ridge = np.diag([1e-9, *[1.0] * (count - 1)])
    sums = (np.nan_to_num(values) @ before)[..., None]
    return np.linalg.solve(products.reshape(*values.shape[:-1], count, count) + ridge, sums)[..., 0] @ terms.T


def _carry(values: Floats) -> Floats:
    return np.nan_to_num(carry_forward(values))
