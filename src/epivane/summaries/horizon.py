"""What a forecast says of its whole span: the total, the change on last year and the peak. All from joint paths."""

import math
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from epivane.core.arrays import Floats
from epivane.core.forecast import Prediction
from epivane.core.panel import Series
from epivane.core.quantiles import LEVELS, MEDIAN
from epivane.pipeline.paths import Sampler
from epivane.summaries.wording import Wording

_PATHS = 4_000
_LEVELS = (0.025, 0.25, 0.5, 0.75, 0.975)
_LIKELY = 0.8
_SURPRISE = 0.08  # the chance that an outbreak or a backlog makes the highest value, in any period alike
_CLEAR_CHANGE = 0.1  # of the highest value; a smaller rise or fall is no shape to speak of
_NEW_WAVE = 1 / 3  # of the highest value: a smaller rise that stays below the latest values only interrupts a fall

Shape = Literal["peak", "rising", "falling", "flat"]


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

    @classmethod
    def of_row(cls, quantiles: Floats, whole: bool) -> Self:
        """As the forecast table has it, to the last case."""
        chosen = quantiles[np.searchsorted(LEVELS, _LEVELS)]
        return cls(*(np.rint(chosen) if whole else chosen).tolist())


@dataclass(frozen=True)
class Peak:
    shape: Shape  # of the forecast as it is shown. Only "peak" has both a rise and a fall.
    period: int  # the one with the highest forecast
    chance: float  # that it turns out to be the highest
    first: int  # the shortest run of periods around it that very likely holds the peak
    last: int
    run_chance: float
    height: Range  # of that period


@dataclass(frozen=True)
class HorizonSummary:
    first: int
    last: int
    total: Range  # for rates, the mean
    expected: float  # the same of the periods' means, which unlike a median adds up over series
    years_back: int  # to the latest like span that is wholly in the past
    earlier: Floats  # its values
    earlier_total: float  # NaN if it has a gap
    chance_above: float  # that the total is above that one
    chance_below: float
    peak: Peak
    chances_of_any: Floats  # of a value above zero: in each period, and then in the whole span

    @classmethod
    def of(cls, sampler: Sampler, position: int, wording: Wording, paths: Floats | None = None) -> Self:
        """`paths` are those of `sampler.draw_alone`, if the caller has drawn them."""
        made = sampler.forecast
        series, quantiles = made.training.panel.series[position], made.ahead(position, incomplete=True).quantiles
        periods = series.last + made.horizon + np.arange(1 - len(quantiles), 1)
        ahead = periods > series.last
        paths = sampler.draw_alone(position, _PATHS) if paths is None else paths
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
        future = made.ahead(position)
        peak = find_peak(made.training.checked.tamed.series[position], future, paths, int(periods[0]), wording)
        any_case = np.append((paths > 0).mean(axis=0), np.mean(totals > 0))
        total = Range.of(totals) if len(periods) > 1 else Range.of_row(quantiles[-1], wording.whole)
        span, expected = (
            (int(periods[0]), int(periods[-1])),
            future.mean.sum() if wording.additive else future.mean.mean(),
        )
        return cls(*span, total, float(expected), years, earlier, before, above, below, peak, any_case)

    @property
    def horizon(self) -> int:
        return self.last - self.first + 1

    def centre(self, wording: Wording) -> float:
        """The total that is shown as the forecast."""
        return self.expected if wording.means else self.total.middle


def find_peak(past: Series, future: Prediction, paths: Floats, first: int, wording: Wording) -> Peak:
    """The date and size come from the table, and the chances from paths [count, horizon] that begin at `first`."""
    curve, whole = future.mean if wording.means else future.quantiles[:, MEDIAN], wording.whole
    top = int(np.lexsort((future.mean, curve))[-1])
    highest = paths == paths.max(axis=1, keepdims=True)
    chances = (highest / highest.sum(axis=1, keepdims=True)).mean(axis=0)  # tied periods share a path
    chances = (1 - _SURPRISE) * chances + _SURPRISE / len(chances)
    passed = np.concatenate([[0.0], chances.cumsum()])
    starts, ends = np.arange(top + 1)[:, None], np.arange(top, len(chances))
    held = passed[ends + 1] - passed[starts]
    start, end = np.unravel_index(np.where(held >= _LIKELY, ends - starts - held, np.inf).argmin(), held.shape)
    run, height = (first + int(start), first + int(ends[end])), Range.of_row(future.quantiles[top], whole)
    return Peak(
        _find_shape(past, curve, whole), first + top, float(chances[top]), *run, float(held[start, end]), height
    )


def _find_shape(past: Series, medians: Floats, whole: bool) -> Shape:
    """Days are taken a week at a time, so that a busy weekday is no peak."""
    week = min(past.calendar.frequency.weekdays, len(medians))
    curve = np.convolve(medians, np.full(week, 1 / week), "valid")
    top = int(curve.argmax())
    rise, fall = curve[top] - curve[: top + 1].min(), curve[top] - curve[top:].min()
    clear = max(_CLEAR_CHANGE * curve[top], whole * math.sqrt(curve[top] / week))  # and more than a count's own noise
    if rise > clear and fall > clear:
        return "falling" if rise < _NEW_WAVE * curve[top] and past.known[-week:].mean() > curve[top] else "peak"
    return "rising" if rise > clear else "falling" if fall > clear else "flat"
