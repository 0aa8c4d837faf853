"""Summaries of a series' relatives, which the network reads as two more series."""

from typing import Any

from epivane.forecasters.pretrained.layout import ALL_YEARS, SLOW, THREE_YEARS, Array, Layout

MAX_RELATIVES_COUNTED = 24
_SELECTIVITY = 8  # a relative's weight halves for about each 0.09 that its correlation falls
_MIN_PRESENT = 0.3  # a pool has a gap where less than this share of its weight has reported


def average(values: Array, weights: Array, over: Array) -> Array:
    """Weighted means of `values` over the columns of a linear map; zero where there is no weight."""
    return ((values * weights) @ over) / (weights @ over).clip(min=1e-20)


def logs(xp: Any, counts: Array) -> tuple[Array, Array]:
    """ln(1 + counts) with zero in the gaps, and a mask that is one outside them."""
    known = counts == counts
    values = xp.log1p(xp.where(known, counts, 0.0))
    return values, known * xp.ones_like(values)


def surprises(xp: Any, layout: Layout, values: Array, known: Array) -> Array:
    """Each series' recent movements about its own level, scaled so that a product of two is their correlation."""
    weights = known * layout.forgetting[SLOW]
    whole = layout.spans[:, ALL_YEARS]
    movement = (values - average(values, weights, whole)) * xp.sqrt(weights)
    return movement / xp.sqrt((movement * movement) @ whole + 1e-3)


def pools(xp: Any, layout: Layout, counts: Array, relatives: Array, allowed: Array) -> tuple[Array, Array, Array]:
    """The series and its two pools as logs [groups, series, 3, past], their masks, and a description of the pools.

    `counts` is [groups, series, past], `relatives` [groups, relatives, past], and `allowed` [groups, series,
    relatives] says who may inform whom. One pool averages all relatives; the other, those that have moved alike.
    """
    own, own_known = logs(xp, counts)
    others, known = logs(xp, relatives)
    level = average(others, known, layout.spans[:, THREE_YEARS])
    likeness = surprises(xp, layout, own, own_known) @ surprises(xp, layout, others, known).mT
    reliability = (level / (level + 1)).mT ** 2 * allowed
    alike = reliability * xp.exp(_SELECTIVITY * (likeness - 1))
    centred = (others - level) * known
    values, masks, facts = [own], [own_known], []
    for weights in (reliability, alike):
        weights = weights / weights.sum(axis=-1, keepdims=True).clip(min=1e-20)
        present = weights @ known
        values.append(weights @ centred / present.clip(min=1e-20))
        masks.append((present > _MIN_PRESENT) * xp.ones_like(present))
        concentration = (weights * weights).sum(axis=-1).clip(min=1 / MAX_RELATIVES_COUNTED)
        exists = weights.sum(axis=-1)
        facts += [(weights * likeness).sum(axis=-1), concentration * exists, (weights @ level)[..., 0] / 4, exists]
    mask = xp.stack(masks, axis=2)
    return xp.stack(values, axis=2) * mask, mask, xp.stack(facts, axis=-1)
