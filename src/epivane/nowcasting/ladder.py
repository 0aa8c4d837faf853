"""The share of each period that has been reported, by chain ladders with several memories.

The share is the product of the links that remain. Each snapshot's links are estimated from the snapshots up to it, so
that past nowcasts can be made again and their errors measured.
"""

from dataclasses import dataclass

import numpy as np

from epivane.nowcasting.links import LOWEST_LINK, PLENTY, estimate_links, recency
from epivane.nowcasting.triangle import Array, Triangle
from epivane.nowcasting.weekdays import on_links, weekday_effects

_POISSON_UP_TO = 50  # cases; larger counts are overdispersed, so their weight grows with their square root
_WILD = 30  # times a series' recent level, beyond which a value may be a typo, and counts less the larger it is
_OUTLYING = 4  # mean absolute residuals, beyond which a link is a batch or a restatement
_USUALLY = 0.7  # a snapshot without news was skipped if this share of its kind bring plenty
_BRIEF, _LONG = {"latest": 0.1, "short": 0.35}, 4  # memories, as multiples of the usual half-life


@dataclass(frozen=True, eq=False)
class Ladder:
    log_share: Array  # [series, snapshot, lag]
    others: dict[str, Array]  # by how much other estimates of it differ
    variance: Array  # [series, snapshot, lag], of the log share, beyond that of counting
    evidence: Array  # [series, snapshot]: how many recent snapshots the links rest on
    fresh: Array  # [series, snapshot]: whether the family had any news
    skipped: Array  # [series, snapshot]: whether news was due and did not come


def fit_ladder(triangle: Triangle) -> Ladder:
    values, pace = triangle.values, triangle.pace
    count = values.shape[1]
    before, after = np.full_like(values[..., 1:], np.nan), values[..., 1:]
    before[:, 1:] = values[:, :-1, :-1]
    usable = ~np.isnan(before + after)
    before, after = np.nan_to_num(before), np.nan_to_num(after)
    news = triangle.pool(np.abs(after - before).sum(axis=2) + np.nan_to_num(values[..., 0]))
    skipped = _skipped(news, pace.weekdays)
    usable &= ~(skipped | np.roll(skipped, 1, axis=1))[..., None]
    level = np.median(np.nan_to_num(triangle.latest[:, -triangle.lags - pace.warm_up :]), axis=1).astype(np.float32)
    most = _WILD * (level[:, None, None] + _POISSON_UP_TO)
    weights = usable * np.square(most / np.maximum(np.maximum(before, after), most))
    weights /= np.sqrt(1 + np.minimum(after, most).mean(axis=2, keepdims=True) / _POISSON_UP_TO)

    usual, long = recency(count, pace.memory), recency(count, _LONG * pace.memory)
    by_day, by_holiday = weekday_effects(triangle, long[-1], before * weights, after * weights)
    by_day += by_holiday
    after = after * np.exp(on_links(by_day))
    robust, variance = _downweigh_outliers(triangle, long[-1:], before, after, weights)
    pair = before * robust, after * robust

    lasting, prior = estimate_links(triangle, long, *pair)
    own, family = estimate_links(triangle, usual, *pair, prior=prior)
    others = {
        name: estimate_links(triangle, recency(count, pace.memory * by), *pair, prior=own)[0]
        for name, by in _BRIEF.items()
    }
    others |= {"long": lasting, "family": family}
    others["plain"] = estimate_links(triangle, usual, before * weights, after * weights, borrowed=0.2)[0]
    # A link that rests on few cases is uncertain, and so is one that was never seen.
    seen = triangle.pool(long @ pair[0]) + 0.5
    variance = variance + _remaining((np.abs(np.expm1(prior)) + 0.01 / seen) / seen)
    log_share = _remaining(own)
    differences = {name: _remaining(links) - log_share for name, links in others.items()}
    differences["holiday"] = by_holiday[..., :-1]
    evidence = usable.any(axis=2).astype(np.float32) @ usual.T
    log_share = _carry_over(log_share + by_day[..., :-1], skipped)
    return Ladder(log_share, differences, variance, evidence, news > 0, skipped)


def _skipped(news: Array, weekdays: int) -> Array:
    phases = np.arange(news.shape[1]) % weekdays
    alike = (phases[:, None] == phases) * 1.0
    begun = np.cumsum(news, axis=1) > 0
    return begun & (news == 0) & ((news >= PLENTY) @ alike > _USUALLY * (begun @ alike))


def _downweigh_outliers(
    triangle: Triangle, kernel: Array, before: Array, after: Array, weights: Array
) -> tuple[Array, Array]:
    """Weights that leave out batches and restatements, and the variance of the links that remain after each lag."""
    robust, spread = weights, (np.maximum(np.abs(after), np.abs(before)) + 1) ** 0.75
    for _ in range(2):
        link = np.exp(estimate_links(triangle, kernel, before * robust, after * robust)[0])
        residuals = before - link * after
        usual = (kernel @ (robust * np.abs(residuals) / spread)) / (kernel @ robust + 1e-6)
        excess = np.square(residuals / (_OUTLYING * (usual * spread + 0.5)))
        robust = weights / (1 + excess * excess)
    beyond = kernel @ (robust * (np.square(residuals) - after * link * np.abs(1 - link))) / np.square(link)
    total = kernel @ (robust * np.square(after)) + 10
    variance = (beyond / total).clip(0, 4) / 2 + (triangle.pool(beyond) / triangle.pool(total)).clip(0, 4) / 2
    return robust, _remaining(variance)


def _remaining(links: Array) -> Array:
    return np.cumsum(links[..., ::-1], axis=-1)[..., ::-1]


def _carry_over(log_share: Array, skipped: Array) -> Array:
    """In a skipped snapshot, each period is as complete as it was in the one before."""
    for snapshot in np.flatnonzero(skipped.any(axis=0)):
        rows = skipped[:, snapshot]
        log_share[rows, snapshot, 1:] = log_share[rows, snapshot - 1, :-1]
        log_share[rows, snapshot, 0] = np.log(LOWEST_LINK)
    return log_share
