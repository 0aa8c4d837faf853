"""What a forecast says of its whole span: the total, the change on last year and the peak. All from joint paths."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.quantiles import LEVELS, MEDIAN
from epivane.pipeline.paths import Sampler
from epivane.summaries.wording import Wording

_PATHS = 4_000
_LEVELS = (0.025, 0.25, 0.5, 0.75, 0.975)
_LIKELY = 0.8


@dataclass(frozen=True)
class Range:
    low: float
    lower_quartile: float
    middle: float
    upper_quartile: float
    high: float

    @classmethod
    def of(cls, draws: Floats) -> Self:
        return cls(*np.quantile(draws, _LEVELS, method="inverted_cdf").tolist())


@dataclass(frozen=True)
class Peak:
    period: int  # the likeliest
    chance: float
    first: int  # the shortest run of periods around it that very likely holds the peak
    last: int
    run_chance: float
    height: Range


@dataclass(frozen=True)
class HorizonSummary:
    first: int
    last: int
    total: Range  # for rates, the mean
    years_back: int  # to the latest like span that is wholly in the past
    earlier: Floats  # its values
    earlier_total: float  # NaN if it has a gap
    chance_above: float  # that the total is above that one
    chance_below: float
    peak: Peak
    chances_of_any: Floats  # of a value above zero: in each period, and then in the whole span

    @classmethod
    def of(cls, sampler: Sampler, position: int, wording: Wording) -> Self:
        made = sampler.forecast
        series, quantiles = made.training.panel.series[position], made.ahead(position, incomplete=True).quantiles
        periods = series.last + made.horizon + np.arange(1 - len(quantiles), 1)
        ahead = periods > series.last
        paths = sampler.draw(position, _PATHS)
        paths = np.rint(paths) if wording.whole else paths
        # An incomplete figure would make the past look too low, so its own forecast stands in, if that is higher.
        completed = made.training.checked.believed.series[position].at(series.periods)
        late = periods[~ahead] - series.start
        completed[late] = np.fmax(completed[late], wording.over_span(quantiles[~ahead, MEDIAN, None]))
        periods, years = periods[ahead], math.ceil(ahead.sum() / series.calendar.season)
        earlier = series.with_values(completed).at(periods - series.calendar.years_back(years))
        totals, before = wording.over_span(paths), float(wording.over_span(earlier))
        sides = np.sign(totals - before)  # NaN, and so are the chances, if there is nothing to compare with
        above, below = float(sides.clip(min=0).mean()), float((-sides).clip(min=0).mean())
        peak = peak_of(paths, int(periods[0]))
        any_case = np.append((paths > 0).mean(axis=0), np.mean(totals > 0))
        total = Range.of(totals)
        if len(periods) == 1:  # then it must agree with the table, to the last case
            total = Range(*wording.over_span(quantiles[-1, np.searchsorted(LEVELS, _LEVELS), None]).tolist())
        return cls(int(periods[0]), int(periods[-1]), total, years, earlier, before, above, below, peak, any_case)

    @property
    def horizon(self) -> int:
        return self.last - self.first + 1

    @property
    def change(self) -> float:
        """As a fraction of the earlier total; NaN if that is unknown or zero."""
        return self.total.middle / self.earlier_total - 1 if self.earlier_total > 0 else math.nan


def peak_of(paths: Floats, first: int) -> Peak:
    """Of paths [count, horizon] that begin in the period `first`."""
    heights = paths.max(axis=1)
    highest = paths == heights[:, None]
    chances = (highest / highest.sum(axis=1, keepdims=True)).mean(axis=0)  # tied periods share a path
    likeliest, passed = int(chances.argmax()), np.concatenate([[0.0], chances.cumsum()])
    starts, ends = np.arange(likeliest + 1)[:, None], np.arange(likeliest, len(chances))
    held = passed[ends + 1] - passed[starts]
    start, end = np.unravel_index(np.where(held >= _LIKELY, ends - starts - held, np.inf).argmin(), held.shape)
    run = first + int(start), first + int(ends[end])
    return Peak(first + likeliest, float(chances[likeliest]), *run, float(held[start, end]), Range.of(heights))
