"""Forecasts whose means add up. A total and its parts meet between their own forecasts, nearer the surer one."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from epivane.core.arrays import Bools, Floats, Ints
from epivane.core.errors import list_briefly
from epivane.core.forecast import Forecast
from epivane.core.nowcast import Nowcast
from epivane.core.panel import PERIODS_BEHIND, Panel
from epivane.core.quantiles import COLUMNS, MEDIAN, NORMAL_SCORES
from epivane.pipeline.training import TrainingSet

_RECENT = 9  # periods, over which a total's remainder is judged
_TIED = (0.95, 2.0)  # the least and most that a total can be, over its parts
_ROUNDING = 0.01  # what a total of rates misses by when they are rounded, or their populations change
_MOST_SHARE = 2.0  # times the usual part's move, for one that is far less sure
_OUTER = [COLUMNS.index("q0.025"), COLUMNS.index("q0.975")]
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Sum:
    """A total as a sum of the parts that have a forecast. The weights carry the rest, such as unassigned cases."""

    parts: Ints  # positions
    weights: Floats


def find_lag(panel: Panel) -> int:
    """The periods by which a total and a part of it end apart. All must be forecast that much further."""
    lasts = panel.lasts if panel.totals else np.empty(0)
    gaps = (np.abs(lasts[parts] - lasts[total]) for total, parts in panel.parts.items())
    return max((int(gap.max(where=gap <= PERIODS_BEHIND, initial=0)) for gap in gaps), default=0)


def find_sums(training: TrainingSet, failed: Collection[int]) -> dict[int, Sum]:
    """By position. A total that is far from the sum of its parts is left out, and so is one that has stopped."""
    panel, sums = training.checked.believed, {}
    lasts = training.panel.lasts if panel.totals else np.empty(0)
    for position, parts in training.panel.parts.items():
        total, stopped = panel.series[position], lasts[parts] < lasts[position] - PERIODS_BEHIND
        live = parts[~stopped & np.array([part not in failed for part in parts.tolist()])]
        if position in failed or not len(live) or lasts[live].max() > lasts[position] + PERIODS_BEHIND:
            continue
        weights = np.array([panel.totals[total.key][panel.series[part].key] for part in live])
        periods = min(total.last, training.complete_until) - np.arange(_RECENT)
        periods = periods[(periods > lasts[parts[stopped]].max(initial=periods[-1] - 1)) | (periods == periods[0])]
        # The reported values, as a typo in a part is in its total too.
        values = training.panel.take([position, *live]).at(periods)
        own, summed = values[0], weights @ np.nan_to_num(values[1:])
        usable = (summed > 0) & ~np.isnan(own)
        whole = usable & ~np.isnan(values).any(axis=0)
        ratios = (own / np.where(usable, summed, 1))[whole if whole.any() else usable]
        ratio = float(np.median(ratios)) if len(ratios) else 1.0
        if np.any(weights != 1) and abs(ratio - 1) < _ROUNDING:
            ratio = 1.0
        if _TIED[0] <= ratio <= _TIED[1]:
            sums[position] = Sum(live, ratio * weights)
    return sums


def describe_loose(training: TrainingSet) -> list[str]:
    """A note for the user, if any total cannot be tied to its parts."""
    loose = training.panel.parts.keys() - find_sums(training, training.left_out).keys() - training.left_out.keys()
    names = list_briefly([training.panel.series[position].name for position in sorted(loose)])
    return [f"These totals are far from the sum of their parts lately, so each stands alone: {names}."] * bool(loose)


def reconcile_nowcast(made: Nowcast, training: TrainingSet) -> Nowcast:
    rows, first = training.positions, int(made.periods[0])
    sums = find_sums(training, {*made.failures, *training.left_out})
    forecast, leads = Forecast(made.quantiles[rows], made.mean[rows], (), {}), training.panel.lasts[rows] + 1 - first
    forecast = reconcile(forecast, replace(training, complete_until=first - 1), leads, sums, made.reported[rows])
    made = replace(made, quantiles=made.quantiles.copy(), mean=made.mean.copy())
    made.quantiles[rows], made.mean[rows] = forecast.quantiles, forecast.mean
    return made


def reconcile(
    forecast: Forecast, training: TrainingSet, leads: Ints, sums: Mapping[int, Sum], begun: Floats | None = None
) -> Forecast:
    """`leads` steps of each series come before its horizon 1. No figure is moved below what has `begun` to come in."""
    if not sums:
        return forecast
    panel, quantiles, mean = training.checked.believed, forecast.quantiles, forecast.mean
    lasts, steps = training.panel.lasts[training.positions], mean.shape[1]
    periods = (lasts - leads + 1)[:, None] + np.arange(steps)
    if begun is None:
        begun = np.nan_to_num(panel.take(training.positions).at(periods))
    spread = np.diff(quantiles[..., _OUTER])[..., 0] / np.ptp(NORMAL_SCORES[_OUTER])
    spread += np.abs(mean - quantiles[..., MEDIAN])  # which tells of a tail that lies beyond the range
    terms = [_Terms.of(training, periods, total, one) for total, one in sums.items()]

    # Each total's own forecast pulls its parts, against their own, with the weight of its precision on logs.
    pulls, weights = np.zeros(mean.shape), np.ones(mean.shape)
    for one in terms:
        means, spreads = one.gather(mean, one.known), one.gather(spread, 0.0)
        summed, own = means.sum(axis=0) + _TINY, mean[one.row] + _TINY
        together, apart = spreads.sum(axis=0) / summed, np.sqrt((spreads**2).sum(axis=0)) / summed
        weight = together * apart / ((spread[one.row] / own) ** 2 + _TINY)
        share = np.minimum(spreads / (means + _TINY) / (together + _TINY), _MOST_SHARE)
        one.scatter(pulls, weight * share * np.log(own / summed).clip(-1, 1))
        one.scatter(weights, weight)

    ceilings = np.array([[series.ceiling] for series in training.history])
    moved = np.clip(mean * np.exp(pulls / weights), np.minimum(begun, mean), ceilings)
    for one in terms:
        moved[one.row] = one.gather(moved, one.known).sum(axis=0)
    # A mean far above its median is mostly tail, and then says little of the other quantiles.
    factor = ((moved + _TINY) / (mean + _TINY)) ** np.minimum(quantiles[..., MEDIAN] / (mean + _TINY), 1) ** 2
    floors = np.minimum(quantiles, begun[..., None])
    scaled = np.clip(quantiles * factor[..., None], floors, ceilings[..., None])
    whole = (quantiles % 1 == 0).all(axis=(1, 2), keepdims=True)
    return replace(forecast, quantiles=np.where(whole, np.rint(scaled), scaled), mean=moved)


@dataclass(frozen=True, eq=False)
class _Terms:
    """Where a total's parts lie in a forecast's arrays, at each of the total's steps: [part, step]."""

    row: int
    cells: tuple[Ints, Ints]
    weights: Floats
    known: Floats  # a part's value where that is final, and otherwise NaN
    movable: Bools  # where it is not, and the part has a forecast for that very period

    @classmethod
    def of(cls, training: TrainingSet, periods: Ints, total: int, one: Sum) -> "_Terms":
        row, rows = int(np.searchsorted(training.positions, total)), np.searchsorted(training.positions, one.parts)
        steps = periods[row] - periods[rows, :1]
        nearest = steps.clip(0, periods.shape[1] - 1)
        known = np.array([final_values(training, part, periods[row]) for part in one.parts])
        return cls(row, (rows[:, None], nearest), one.weights[:, None], known, np.isnan(known) & (steps == nearest))

    def gather(self, values: Floats, if_known: Floats | float) -> Floats:
        return self.weights * np.where(np.isnan(self.known), values[self.cells], if_known)

    def scatter(self, into: Floats, amounts: Floats) -> None:
        np.add.at(into, self.cells, self.movable * amounts)


def final_values(training: TrainingSet, position: int, periods: Ints) -> Floats:
    """NaN where a value is missing, or is still being reported."""
    return np.where(periods <= training.complete_until, training.checked.believed.series[position].at(periods), np.nan)
