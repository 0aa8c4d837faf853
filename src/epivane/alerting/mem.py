"""Seasonal thresholds by the Moving Epidemic Method (Vega et al. 2013 and 2015, Influenza Other Respir Viruses)."""

from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np

from epivane.alerting.seasons import SMOOTHED, SeasonSpan, cut_seasons, smooth
from epivane.core.arrays import Floats
from epivane.core.calendar import Calendar
from epivane.core.errors import EpivaneError
from epivane.core.panel import Series

MIN_SEASONS, MAX_SEASONS = 3, 10
_WEEKLY_SHARE = 0.028  # of a season's cases, that one more week must add to belong to its epidemic
_WEEKS_POOLED = 30
_ONSET_SCORE = NormalDist().inv_cdf(0.95)
_INTENSITY_SCORES = np.array([NormalDist().inv_cdf(level) for level in (0.4, 0.9, 0.975)])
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
    clear: bool  # if no period adds enough, the highest one stands for the epidemic


def seasonal_thresholds(series: Series, span: SeasonSpan) -> SeasonalThresholds:
    """Thresholds from the seasons that have ended."""
    start, ended = cut_seasons(series, span)
    past = dict(list(ended.items())[-MAX_SEASONS:])
    if len(past) < MIN_SEASONS:
        raise EpivaneError(f"too little history: needs {MIN_SEASONS} whole seasons, and has {len(past)}")
    least = _MIN_SIZE * np.median([values.sum() for values in past.values()])
    seasons = [_split(year, values, series.calendar) for year, values in past.items() if values.sum() > least]
    whole = sum(season.clear and len(season.before) > 0 and len(season.after) > 0 for season in seasons)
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


def _split(year: int, values: Floats, calendar: Calendar) -> _Season:
    """The epidemic is the run of periods with the most cases, lengthened for as long as that adds enough of them."""
    total = np.concatenate([[0.0], np.cumsum(values)])
    ends = np.arange(len(total))[:, None] + np.arange(len(values))
    runs = total[np.minimum(ends, len(values))] - total[:-1]  # [length, first]
    shares = runs.max(axis=1) / total[-1]
    gains = np.diff(_smoother(len(shares)) @ shares if SMOOTHED[calendar.frequency] else shares)
    gaining = int(np.argmax(np.append(gains, 0.0) < _WEEKLY_SHARE * 52 / calendar.season))
    length = max(gaining, 1)
    first = int(np.argmax(runs[length]))
    return _Season(year, values[:first], values[first : first + length], values[first + length :], gaining > 0)


@cache
def _smoother(points: int) -> Floats:
    return smooth(np.arange(points), np.arange(points), 1.0)


def _highest(parts: list[Floats], each: int) -> Floats:
    return np.concatenate([np.sort(part)[-each:] for part in parts])


def _upper_limit(values: Floats, score: float | Floats) -> Floats:
    """The one-sided limit for a single new value."""
    return values.mean() + score * values.std(ddof=1)
