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
_USUALLY = 0.7  # a snapshot without news was skipped if this share of its kind bring plenty
_PLENTY = 5  # cases, which chance alone seldom turns into none
_BRIEF, _LONG = {"latest": 0.1, "short": 0.35}, 4  # memories, as multiples of the usual half-life


@dataclass(frozen=True, eq=False)
class Ladder:
    log_share: Array  # [series, snapshot, lag]
    others: dict[str, Array]  # by how much other estimates of it differ
    variance: Array  # [series, snapshot, lag], of the log share, beyond that of counting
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
    news = triangle.pool(np.abs(after - before).sum(axis=2) + np.nan_to_num(values[..., 0]))
    skipped = _skipped(news, pace.weekdays)
    usable &= ~(skipped | np.roll(skipped, 1, axis=1))[..., None]
    weights = usable / np.sqrt(1 + np.abs(after).mean(axis=2, keepdims=True) / _POISSON_UP_TO)

    usual, long = recency(count, pace.memory), recency(count, _LONG * pace.memory)
    by_day, by_holiday = _weekday_effects(triangle, long[-1], before * weights, after * weights)
    by_day += by_holiday
    after = after * np.exp(_on_links(by_day))
    robust, variance = _downweigh_outliers(triangle, long[-1:], before, after, weights)
    pair = before * robust, after * robust

    lasting, prior = _links(triangle, long, *pair)
    own, family = _links(triangle, usual, *pair, prior=prior)
    others = {
        name: _links(triangle, recency(count, pace.memory * by), *pair, prior=own)[0] for name, by in _BRIEF.items()
    }
    others |= {"long": lasting, "family": family}
    others["plain"] = _links(triangle, usual, before * weights, after * weights, borrowed=0.2)[0]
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
    return begun & (news == 0) & ((news >= _PLENTY) @ alike > _USUALLY * (begun @ alike))


def _links(
    triangle: Triangle,
    kernel: Array,
    before: Array,
    after: Array,
    borrowed: float = _BORROWED,
    prior: Array | None = None,
) -> tuple[Array, Array]:
    """The logs of each series' links, shrunk towards its family's, and of the family's: [series, kernel's row, lag].

    The family's are shrunk towards the logs in `prior`, if there is one.
    """

    def shrink(before: Array, after: Array, towards: Array) -> Array:
        worth = borrowed / (np.abs(1 - towards) + 0.002)
        return (before + worth * towards) / (after + worth)

    before, after = kernel @ before, kernel @ after
    pooled = triangle.pool(before), triangle.pool(after)
    family = (pooled[0] + 0.01) / (pooled[1] + 0.01) if prior is None else shrink(*pooled, np.exp(prior))
    own = shrink(before, after, family)
    return np.log(own.clip(_LOWEST_LINK, 3)), np.log(family.clip(_LOWEST_LINK, 3))


def _weekday_effects(triangle: Triangle, kernel: Array, before: Array, after: Array) -> tuple[Array, Array]:
    """What a snapshot's weekday adds to the log share, and what holidays add: [series, snapshot, lag and final].

    Some offices work on holidays as on weekends and some as on any day. A family's past holidays tell how far it does.
    """
    weekdays = triangle.pace.weekdays
    effects = np.zeros((len(before), weekdays, triangle.lags + 1), np.float32)
    days = triangle.last + np.arange(1 - len(kernel), 1)
    if weekdays == 1:
        return effects[:, 0 * days], effects[:, 0 * days]
    kinds = _day_kinds(triangle, days)
    alike = kernel * (kinds == days % weekdays) * (kinds == np.arange(weekdays)[:, None])
    overall, family = _links(triangle, kernel[None], before, after, 2 * weekdays * _BORROWED)
    links = _links(triangle, alike, before, after, 2 * _BORROWED, prior=family)[0]
    for lag in range(triangle.lags - 1, -1, -1):
        effects[..., lag] = np.roll(links[..., lag] - overall[..., lag] + effects[..., lag + 1], -1, axis=1)
    usual = effects[:, days % weekdays]
    resting = (effects[:, kinds] - usual).clip(-2, 2)
    expected = _on_links(resting)
    observed = np.log((before + 0.5) / (after + 0.5)) - links[:, days % weekdays]
    weighted = expected * before / (before + _PLENTY)
    product, square = (triangle.pool((weighted * one).sum(axis=(1, 2), keepdims=True)) for one in (observed, expected))
    return usual, resting * ((product + 0.1) / (square + 0.2)).clip(0, 1)


def _on_links(effects: Array) -> Array:
    """What effects on the log shares do to the log links between them."""
    return np.roll(effects, 1, axis=1)[..., :-1] - effects[..., 1:]


def _day_kinds(triangle: Triangle, days: Array) -> Array:
    """The weekday that each day is most like. A holiday is a weekend, and the week starts again after it."""
    weekdays, weekend = triangle.pace.weekdays, triangle.effect("weekend", days) > 0
    holiday = triangle.effect("holiday", days) > 0
    sunday = np.bincount(days[:-1][weekend[:-1] & ~weekend[1:]] % weekdays, minlength=1).argmax()
    kinds = days % weekdays
    for at in range(1, len(days)):
        off_before = weekend[at - 1] or holiday[at - 1]
        if holiday[at] or (weekend[at] and holiday[at - 1]):
            kinds[at] = sunday if off_before else sunday - 1
        elif not weekend[at]:
            kinds[at] = sunday + 1 if off_before else kinds[at - 1] + 1
    return kinds % weekdays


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
    return robust, _remaining(variance)


def _remaining(links: Array) -> Array:
    return np.cumsum(links[..., ::-1], axis=-1)[..., ::-1]


def _carry_over(log_share: Array, skipped: Array) -> Array:
    """In a skipped snapshot, each period is as complete as it was in the one before."""
    for snapshot in np.flatnonzero(skipped.any(axis=0)):
        rows = skipped[:, snapshot]
        log_share[rows, snapshot, 1:] = log_share[rows, snapshot - 1, :-1]
        log_share[rows, snapshot, 0] = np.log(_LOWEST_LINK)
    return log_share
