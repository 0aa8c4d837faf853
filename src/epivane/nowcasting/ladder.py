"""The share of each period that has been reported, by chain ladders with several memories.

A link is the ratio of a period's value at one lag to its value at the next. The product of the links that remain is
the share reported. Each snapshot's links are estimated from the snapshots up to it, so that past nowcasts can be
made again and their errors measured.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from epivane.nowcasting.triangle import Array, Triangle

_LOWEST_LINK = 0.003
_POISSON_UP_TO = 50  # cases; larger counts are overdispersed, so their weight grows with their square root
_BORROWED = 4  # late cases that the family's link is worth to a series
_OUTLYING = 4  # mean absolute residuals, beyond which a link is a batch or a restatement
_USUALLY = 0.7  # a snapshot without news was skipped if this share of its kind bring news
_MEMORIES = {"latest": 0.1, "short": 0.35, "long": 4}  # as multiples of the usual half-life


@dataclass(frozen=True, eq=False)
class Ladder:
    log_share: Array  # [series, snapshot, lag]
    others: dict[str, Array]  # by how much other estimates of it differ
    variance: Array  # [series, lag], of the log share, beyond that of counting
    evidence: Array  # [series, snapshot]: how many recent snapshots the links rest on
    fresh: Array  # [series, snapshot]: whether the family had any news
    skipped: Array  # [series, snapshot]: whether news was due and did not come


@cache
def recency(count: int, half_life: float) -> Array:
    """[now, then]: the weight of each snapshot as seen from each other. Later ones have none."""
    ages = np.arange(count)[:, None] - np.arange(count)
    return np.where(ages >= 0, 0.5 ** np.minimum(np.abs(ages) / half_life, 40), 0).astype(np.float32)


def climb(triangle: Triangle) -> Ladder:
    values, pace = triangle.values, triangle.pace
    count = values.shape[1]
    before, after = np.full_like(values[..., 1:], np.nan), values[..., 1:]
    before[:, 1:] = values[:, :-1, :-1]
    usable = ~np.isnan(before + after)
    before, after = np.nan_to_num(before), np.nan_to_num(after)
    fresh = triangle.pool(((before != after).any(axis=2) | (values[..., 0] > 0)) * 1.0) > 0
    skipped = _skipped(fresh, pace.weekdays)
    usable &= ~(skipped | np.roll(skipped, 1, axis=1))[..., None]
    weights = usable / np.sqrt(1 + np.abs(after).mean(axis=2, keepdims=True) / _POISSON_UP_TO)

    usual, long = recency(count, pace.memory), recency(count, _MEMORIES["long"] * pace.memory)
    by_day = _weekday_effects(triangle, long[-1], before * weights, after * weights)
    after = after * np.exp(by_day[:, :count])
    robust, variance = _downweigh_outliers(triangle, long[-1:], before, after, weights)
    pair = before * robust, after * robust

    own, family = _links(triangle, usual, *pair)
    others = {name: _links(triangle, recency(count, pace.memory * by), *pair)[0] for name, by in _MEMORIES.items()}
    others |= {"family": family, "plain": _links(triangle, usual, before * weights, after * weights, 0.2)[0]}
    log_share = _remaining(own)
    differences = {name: _remaining(links) - log_share for name, links in others.items()}
    evidence = usable.any(axis=2).astype(np.float32) @ usual.T
    log_share = _carry_over(log_share + _along_periods(by_day)[:, :count], skipped)
    return Ladder(log_share, differences, variance, evidence, fresh, skipped)


def _skipped(fresh: Array, weekdays: int) -> Array:
    phases = np.arange(fresh.shape[1]) % weekdays
    alike = (phases[:, None] == phases) * 1.0
    begun = np.cumsum(fresh, axis=1) > 0
    return begun & ~fresh & (fresh @ alike > _USUALLY * (begun @ alike))


def _links(
    triangle: Triangle,
    kernel: Array,
    before: Array,
    after: Array,
    borrowed: float = _BORROWED,
    prior: Array | int = 1,
) -> tuple[Array, Array]:
    """The logs of each series' links, shrunk towards its family's, and of the family's: [series, kernel's row, lag]."""
    before, after = kernel @ before, kernel @ after
    slight = 0.01 if isinstance(prior, int) else 5 * borrowed / (np.abs(1 - prior) + 0.01)
    family = (triangle.pool(before) + slight * prior) / (triangle.pool(after) + slight)
    worth = borrowed / (np.abs(1 - family) + 0.002)
    own = (before + worth * family) / (after + worth)
    return np.log(own.clip(_LOWEST_LINK, 3)), np.log(family.clip(_LOWEST_LINK, 3))


def _weekday_effects(triangle: Triangle, kernel: Array, before: Array, after: Array) -> Array:
    """[series, snapshot, lag], with snapshots still to come: what the day of the report adds to each log link."""
    count, weekdays = len(kernel), triangle.pace.weekdays
    days = triangle.last + np.arange(1 - count, triangle.lags + 1)
    if weekdays == 1:
        return np.zeros((len(before), len(days), triangle.lags), np.float32)
    kinds = day_kinds(triangle, days)
    overall = _links(triangle, kernel[None], before, after)[1]
    alike = kernel * (kinds[:count] == np.arange(weekdays)[:, None])
    own = _links(triangle, alike, before, after, prior=np.exp(overall))[0]
    return (own - _links(triangle, kernel[None], before, after, weekdays * _BORROWED)[0])[:, kinds]


def day_kinds(triangle: Triangle, periods: np.ndarray) -> np.ndarray:
    """Each period's place in the week. A holiday takes that of the weekend's last day."""
    weekdays = triangle.pace.weekdays
    weekend = triangle.effect("weekend", triangle.last - np.arange(weekdays + 1)) > 0
    day_off = triangle.last - np.argmax(weekend[1:] & ~weekend[:-1]) - 1
    return np.where(triangle.effect("holiday", periods) > 0, day_off, periods) % weekdays


def _downweigh_outliers(
    triangle: Triangle, kernel: Array, before: Array, after: Array, weights: Array
) -> tuple[Array, Array]:
    """Weights that leave out batches and restatements, and the variance of the links that remain after each lag."""
    robust, spread = weights, (np.maximum(np.abs(after), np.abs(before)) + 1) ** 0.75
    for _ in range(2):
        link = np.exp(_links(triangle, kernel, before * robust, after * robust)[0])
        residuals = before - link * after
        usual = (kernel @ (robust * np.abs(residuals) / spread)) / (kernel @ robust + 1e-6)
        excess = np.square(residuals / (_OUTLYING * (usual * spread + 0.5)))
        robust = weights / (1 + excess * excess)
    beyond = kernel @ (robust * (np.square(residuals) - after * link * np.abs(1 - link))) / np.square(link)
    total = kernel @ (robust * np.square(after)) + 10
    variance = (beyond / total).clip(0, 4) / 2 + (triangle.pool(beyond) / triangle.pool(total)).clip(0, 4) / 2
    return robust, _remaining(variance)[:, 0]


def _remaining(links: Array) -> Array:
    return np.cumsum(links[..., ::-1], axis=-1)[..., ::-1]


def _along_periods(effects: Array) -> Array:
    """For each snapshot and lag, the sum of the effects that its period is still to meet."""
    sums = np.zeros_like(effects)
    sums[:, :-1] = effects[:, 1:]
    for lag in range(effects.shape[2] - 2, -1, -1):
        sums[:, :-1, lag] += sums[:, 1:, lag + 1]
    return sums


def _carry_over(log_share: Array, skipped: Array) -> Array:
    """In a skipped snapshot, each period is as complete as it was in the one before."""
    for snapshot in np.flatnonzero(skipped.any(axis=0)):
        rows = skipped[:, snapshot]
        log_share[rows, snapshot, 1:] = log_share[rows, snapshot - 1, :-1]
        log_share[rows, snapshot, 0] = np.log(_LOWEST_LINK)
    return log_share
