"""How the days of the week and holidays change the share of daily data that has been reported."""

import numpy as np

from epivane.nowcasting.links import BORROWED, PLENTY, estimate_links
from epivane.nowcasting.triangle import Array, Triangle


def weekday_effects(triangle: Triangle, kernel: Array, before: Array, after: Array) -> tuple[Array, Array]:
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
    overall, family = estimate_links(triangle, kernel[None], before, after, 2 * weekdays * BORROWED)
    links = estimate_links(triangle, alike, before, after, 2 * BORROWED, prior=family)[0]
    for lag in range(triangle.lags - 1, -1, -1):
        effects[..., lag] = np.roll(links[..., lag] - overall[..., lag] + effects[..., lag + 1], -1, axis=1)
    usual = effects[:, days % weekdays]
    resting = (effects[:, kinds] - usual).clip(-2, 2)
    expected = on_links(resting)
    observed = np.log((before + 0.5) / (after + 0.5)) - links[:, days % weekdays]
    weighted = expected * before / (before + PLENTY)
    product, square = (triangle.pool((weighted * one).sum(axis=(1, 2), keepdims=True)) for one in (observed, expected))
    return usual, resting * ((product + 0.1) / (square + 0.2)).clip(0, 1)


def on_links(effects: Array) -> Array:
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
