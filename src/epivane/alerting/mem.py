"""Seasonal thresholds by the Moving Epidemic Method (Vega et al. 2013 and 2015, Influenza Other Respir Viruses)."""

from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np

from epivane.core.arrays import Floats, Ints, interpolate_gaps
from epivane.core.calendar import Calendar
from epivane.core.errors import EpivaneError
from epivane.core.frequency import MONTHLY, WEEKLY, ByFrequency
from epivane.core.panel import Series

MIN_SEASONS, MAX_SEASONS = 3, 10
_WEEKLY_SHARE = 0.028  # of a season's cases, that one more week must add to belong to its epidemic
_SMOOTHED = ByFrequency("The Moving Epidemic Method", {MONTHLY: False, WEEKLY: True})  # 12 points are too few
_WEEKS_POOLED = 30
_ONSET_SCORE = NormalDist().inv_cdf(0.95)
_INTENSITY_SCORES = np.array([NormalDist().inv_cdf(level) for level in (0.4, 0.9, 0.975)])
_MIN_KNOWN = 0.85  # of the periods known in the usual season
_MIN_SIZE = 0.1  # of the usual season's cases


@dataclass(frozen=True, slots=True)
class SeasonalThresholds:
    onset: float
    medium: float
    high: float
    very_high: float
    end: float
    season_start: int  # a month, from 1 to 12
    years: tuple[int, ...]  # in which the seasons used began

    def intensity(self, value: float) -> str:
        passed = sum(value > threshold for threshold in (self.onset, self.medium, self.high, self.very_high))
        return ("baseline", "low", "medium", "high", "very high")[passed]


@dataclass(frozen=True, eq=False, slots=True)
class _Season:
    year: int
    before: Floats
    epidemic: Floats
    after: Floats


def seasonal_thresholds(series: Series, season_start: int | None = None) -> SeasonalThresholds:
    """Thresholds from the seasons that have ended. These begin in the series' quietest month unless one is given."""
    start = season_start or quietest_month(series)
    past = dict(list(_past_seasons(series, start).items())[-MAX_SEASONS:])
    if len(past) < MIN_SEASONS:
        raise EpivaneError(f"too little history: needs {MIN_SEASONS} whole seasons, and has {len(past)}")
    least = _MIN_SIZE * np.median([values.sum() for values in past.values()])
    split = [_split(year, values, series.calendar) for year, values in past.items() if values.sum() > least]
    seasons = [season for season in split if len(season.epidemic)]
    whole = sum(len(season.before) > 0 and len(season.after) > 0 for season in seasons)
    if whole < max(MIN_SEASONS - 1, len(past) / 2):
        raise EpivaneError(f"no clear yearly epidemic: one rises and falls in {whole} of {len(past)} seasons")

    each = max(round(_WEEKS_POOLED * series.calendar.season / 52 / len(seasons)), 1)
    onset = _upper_limit(_highest([season.before for season in seasons], each), _ONSET_SCORE)
    end = _upper_limit(_highest([season.after for season in seasons], each), _ONSET_SCORE)
    peaks = _highest([season.epidemic for season in seasons], each)
    offset = float(peaks.min() == 0)
    intensities = np.exp(_upper_limit(np.log(peaks + offset), _INTENSITY_SCORES)) - offset
    onset, end = np.minimum([onset, end], series.ceiling)
    medium, high, very_high = intensities.round(10).clip(onset, series.ceiling).tolist()  # exp(log(200)) < 200
    years = tuple(season.year for season in seasons)
    return SeasonalThresholds(float(onset), medium, high, very_high, float(end), start, years)


def quietest_month(series: Series) -> int:
    """The middle of the three months with the fewest cases. A month that is never reported counts as empty."""
    known = ~np.isnan(series.values)
    month = _months(series.calendar, series.periods[known]) % 12
    # Roots keep one great epidemic from deciding alone.
    profile = np.bincount(month, np.sqrt(series.values[known]), 12) / np.maximum(np.bincount(month, minlength=12), 1)
    return int(np.argmin(np.roll(profile, 1) + profile + np.roll(profile, -1))) + 1


def _months(calendar: Calendar, periods: Ints) -> Ints:
    return calendar.dates(periods).astype("datetime64[M]").astype(np.int64)


def _past_seasons(series: Series, start: int) -> dict[int, Floats]:
    """Each ended season that was watched about as long as the others, by its first year, with inner gaps filled."""
    years = (_months(series.calendar, np.arange(series.start, series.last + 2)) - start + 1) // 12 + 1970
    firsts = np.flatnonzero(np.diff(years, prepend=0))
    ended = dict(zip(years[firsts[:-1]].tolist(), np.split(series.values, firsts[1:]), strict=False))
    known = {year: np.flatnonzero(~np.isnan(values)) for year, values in ended.items()}
    usual = np.quantile([len(places) for places in known.values()] or [0], 0.75)
    return {
        year: interpolate_gaps(ended[year][places[0] : places[-1] + 1])
        for year, places in known.items()
        if len(places) >= max(_MIN_KNOWN * usual, series.calendar.season / 3)
    }


def _split(year: int, values: Floats, calendar: Calendar) -> _Season:
    """The epidemic is the run of periods with the most cases, lengthened for as long as that adds enough of them."""
    total = np.concatenate([[0.0], np.cumsum(values)])
    ends = np.arange(len(total))[:, None] + np.arange(len(values))
    runs = total[np.minimum(ends, len(values))] - total[:-1]  # [length, first]
    shares = runs.max(axis=1) / total[-1]
    gains = np.diff(_smoother(len(shares)) @ shares if _SMOOTHED[calendar.frequency] else shares)
    length = int(np.argmax(np.append(gains, 0.0) < _WEEKLY_SHARE * 52 / calendar.season))
    first = int(np.argmax(runs[length]))
    return _Season(year, values[:first], values[first : first + length], values[first + length :])


@cache
def _smoother(points: int) -> Floats:
    """The matrix of a local linear regression with a normal kernel one point wide."""
    distance = np.arange(points) - np.arange(points)[:, None]
    kernel = np.exp(-0.5 * distance**2)
    first, second = ((kernel * distance**power).sum(axis=1, keepdims=True) for power in (1, 2))
    weights = kernel * (second - first * distance)
    return weights / weights.sum(axis=1, keepdims=True)


def _highest(parts: list[Floats], each: int) -> Floats:
    return np.concatenate([np.sort(part)[-each:] for part in parts])


def _upper_limit(values: Floats, score: float | Floats) -> Floats:
    """The one-sided limit for a single new value."""
    return values.mean() + score * values.std(ddof=1)
