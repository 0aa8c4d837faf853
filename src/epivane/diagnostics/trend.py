"""Whether each series is growing, how fast, and what that means for the reproduction number."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr

from epivane.core.arrays import Floats, Ints
from epivane.core.holidays import EFFECTS, calendar_effects
from epivane.core.nowcast import Nowcast
from epivane.core.panel import PERIODS_BEHIND, Series
from epivane.core.quantiles import COLUMNS, NORMAL_SCORES
from epivane.core.units import one_case
from epivane.diagnostics.growth import Observations, estimate_growth
from epivane.pipeline.training import TrainingSet

_WINDOW = 63  # periods
_MIN_VALUES, _MIN_DAYS = 3, 14  # fewer days cannot tell a trend from the weekdays
_RECENT_PERIODS, _RECENT_DAYS, _MIN_CASES = 4, 14, 10  # the longer span must hold this many cases for a status
_SURE, _LIKELY = 0.975, 0.85  # chances; with the first, the 95% range leaves out zero
_STEADY = 0.1  # on logs, in a week or any longer period
_CLOSED = 0.05  # of a usual day's cases: a weekday with fewer is one on which nothing is reported
_WEEKDAY_PRIOR = 3.0  # cases that speak for no weekday effect
_WEEKDAY_PASSES, _EDGE_POWER = 3, 12
_OUTER = [COLUMNS.index("q0.025"), COLUMNS.index("q0.975")]
_CHUNK = 256  # series at a time, which keeps the filter's arrays in the processor's cache


@dataclass(frozen=True, eq=False)
class Trends:
    """An entry a series; NaN where it has no recent case, or too few values."""

    period: Ints  # the last that is complete or has a nowcast
    level: Floats  # the trend in that period
    growth: Floats  # a share per period
    low: Floats
    high: Floats
    chance_growing: Floats
    status: list[str]

    @classmethod
    def of(cls, training: TrainingSet) -> Self:
        """By position in the panel."""
        shown = dict(zip(training.positions.tolist(), training.history, strict=True))
        series = [shown.get(at) or one.until(one.start - 1) for at, one in enumerate(training.panel)]
        trends = cls.at_ends(series, training.nowcast)
        behind = training.panel.lasts < training.panel.usual_end - PERIODS_BEHIND
        for position in shown.keys() & {*np.flatnonzero(behind).tolist(), *training.silent}:
            trends.status[position] = "not reporting"
        return trends

    @classmethod
    def at_ends(cls, series: Sequence[Series], nowcast: Nowcast | None) -> Self:
        frequency, lasts = series[0].calendar.frequency, np.array([one.last for one in series])
        seen, units = _observe(series, lasts[:, None] + np.arange(1 - _WINDOW, 1), nowcast)
        chunks = (Observations(*(part[at : at + _CHUNK] for part in seen)) for at in range(0, len(series), _CHUNK))
        figures = np.hstack([estimate_growth(chunk, frequency) for chunk in chunks])
        short = (~np.isnan(seen.cases)).sum(axis=1) < _MIN_VALUES
        short |= np.array([len(one) for one in series]) < _MIN_DAYS * (frequency.weekdays > 1)
        recent = np.nansum(seen.cases[:, -max(_RECENT_PERIODS, frequency.periods_in(_RECENT_DAYS)) :], axis=1)
        figures[:, short | (recent == 0)] = np.nan
        level, middle, deviation = figures
        (low, high), chance = middle + NORMAL_SCORES[_OUTER, None] * deviation, ndtr(middle / deviation)
        statuses = {
            "too little data": short,
            "too few cases": recent < _MIN_CASES,
            "growing": chance >= _SURE,
            "falling": chance <= 1 - _SURE,
            "steady": np.maximum(-low, high) * frequency.weekdays <= _STEADY,
            "likely growing": chance >= _LIKELY,
            "likely falling": chance <= 1 - _LIKELY,
        }
        status = np.select(list(statuses.values()), list(statuses), "unclear").tolist()
        return cls(lasts, np.exp(level) * units, np.expm1(middle), np.expm1(low), np.expm1(high), chance, status)

    @property
    def failures(self) -> dict[int, str]:
        cause = f"a trend needs {_MIN_VALUES} recent values, and of daily data {_MIN_DAYS} days."
        return {position: cause for position, status in enumerate(self.status) if status == "too little data"}

    @property
    def doubling_time(self) -> Floats:
        """In periods. A negative one is the time to halve."""
        return np.log(2) / np.log1p(np.where(self.growth == 0, np.nan, self.growth))


def reproduction_number(growth: Floats, mean: float, deviation: float) -> Floats:
    """For a gamma-distributed generation time, in periods (Wallinga and Lipsitch 2007)."""
    rate, scale = np.log1p(growth), deviation**2 / mean
    return np.maximum(1 + rate * scale, 0) ** (mean / scale) if scale else np.exp(rate * mean)


def _observe(series: Sequence[Series], periods: Ints, nowcast: Nowcast | None) -> tuple[Observations, Floats]:
    """The values of these periods as cases, and what one case is in each series' unit."""
    calendar, values = series[0].calendar, np.array([one.at(own) for one, own in zip(series, periods, strict=True)])
    # Only new cases have a count's noise. For other measures, what one case amounts to is judged by their noise.
    counts = np.array([one.measure.additive and one.holds_counts for one in series])
    units = np.where(counts, 1.0, one_case(values, np.zeros(len(values))))
    effects = calendar_effects(calendar, periods.min(), periods.max())[periods - periods.min()]
    lengths = np.exp(effects[..., EFFECTS.index("length")] * [[one.measure.has_yearly_total] for one in series])
    cases = np.where(effects[..., EFFECTS.index("holiday")] == 1, np.nan, values / units[:, None])
    weekdays = _weekday_factors(cases, calendar.frequency.weekdays)
    cases[weekdays < _CLOSED] = np.nan
    doubt = np.zeros(periods.shape) if nowcast is None else _doubt(series, periods, nowcast, units)
    return Observations(cases, lengths * weekdays.clip(min=_CLOSED), doubt), units


def _weekday_factors(cases: Floats, week: int) -> Floats:
    """Each weekday's cases over those of the two weeks around them; 1 where periods are longer than a day."""
    known, values, factors = ~np.isnan(cases), np.nan_to_num(cases), np.ones(cases.shape)
    steps = np.arange(_WINDOW)
    around = (week - np.abs(steps - steps[:, None])).clip(min=0) / week**2  # centred whatever days are closed
    same_weekday = 1.0 * (steps % week == steps[:, None] % week)
    # Near either end of a series, growth would pass for a weekday's effect.
    centred = known * (np.maximum.accumulate(known, axis=1) @ around) ** _EDGE_POWER
    for _ in range(_WEEKDAY_PASSES):  # gaps make the usual level depend on the factors
        usual = known * (values @ around) / (known * factors @ around).clip(min=_CLOSED / week)
        weights = centred / (usual + _MIN_CASES)  # so that the weeks at a peak do not decide alone
        own, due = (weights * values) @ same_weekday, (weights * usual) @ same_weekday
        factors = np.divide(own, due, out=np.ones_like(own), where=due > 0)
        factors /= factors.mean(axis=1, keepdims=True).clip(min=_CLOSED)
    due = usual @ same_weekday
    return (factors * due + _WEEKDAY_PRIOR) / (due + _WEEKDAY_PRIOR)


def _doubt(series: Sequence[Series], periods: Ints, nowcast: Nowcast, units: Floats) -> Floats:
    row_of = {key: row for row, key in enumerate(nowcast.keys)}
    ranges = np.log1p(nowcast.quantiles[[row_of[one.key] for one in series]][..., _OUTER] / units[:, None, None])
    deviations = np.pad(np.nan_to_num(np.diff(ranges)[..., 0]) / np.ptp(NORMAL_SCORES[_OUTER]), ((0, 0), (1, 1)))
    return np.take_along_axis(deviations, np.clip(periods - nowcast.periods[0] + 1, 0, len(nowcast.periods) + 1), 1)
