"""Summaries of a series' relatives, which the network reads as two more series."""

from typing import Any

from epivane.forecasters.pretrained.layout import MEDIUM, SLOW, WHOLE, Array, Layout

MAX_RELATIVES_COUNTED = 24
_SELECTIVITY = 8  # a relative's weight halves for about each 0.09 that its correlation falls
_MIN_PRESENT = 0.3  # a pool has a gap where less than this share of its weight has reported
_MIN_LIKENESS = 0.15  # a pool that has followed the series less than this is not shown
_WILD_STEP = 6  # times a relative's usual step; after one so large, which may be a typo, it has half its weight


def times(values: Array, matrix: Array) -> Array:
    """`values @ matrix`, flattened, because numpy multiplies a stack of matrices one small matrix at a time."""
    return (values.reshape(-1, values.shape[-1]) @ matrix).reshape(*values.shape[:-1], matrix.shape[-1])


def average(values: Array, weights: Array, over: Array) -> Array:
    """Weighted means of `values` over the columns of a linear map; zero where there is no weight."""
    return times(values * weights, over) / times(weights, over).clip(min=1e-20)


def logs(xp: Any, counts: Array) -> tuple[Array, Array]:
    """ln(1 + counts) with zero in the gaps, and a mask that is one outside them."""
    values = xp.log1p(xp.nan_to_num(counts))
    return values, xp.asarray(counts == counts, dtype=values.dtype)


def surprises(xp: Any, layout: Layout, values: Array, known: Array) -> Array:
    """Each series' recent movements about its own level, scaled so that a product of two is their correlation."""
    whole = layout.spans[:, WHOLE]
    movement = (values - average(values, known * layout.forgetting[SLOW], whole)) * known
    movement = movement * xp.sqrt(layout.forgetting[SLOW])
    return movement / xp.sqrt(times(movement * movement, whole) + 1e-3)


def pools(xp: Any, layout: Layout, counts: Array, relatives: Array, allowed: Array) -> tuple[Array, Array, Array]:
    """The series and its two pools as logs [groups, series, 3, past], their masks, and a description of the pools.

    `counts` is [groups, series, past], `relatives` [groups, relatives, past], and `allowed` [groups, series,
    relatives] says who may inform whom. One pool averages all relatives; the other, those that have moved alike.
    """
    own, own_known = logs(xp, counts)
    others, known = logs(xp, relatives)
    level = average(others, known, layout.spans[:, MEDIUM])
    likeness = surprises(xp, layout, own, own_known) @ surprises(xp, layout, others, known).mT
    reliability = ((level / (level + 1)) ** 2 * _calm(xp, layout, others, known)).mT * allowed
    alike = reliability * xp.exp(_SELECTIVITY * (likeness - 1))
    centred = (others - level) * known
    values, masks, facts = [own], [own_known], []
    for weights in (reliability, alike):
        weights = weights / weights.sum(axis=-1, keepdims=True).clip(min=1e-20)
        present = weights @ known
        pool, mask = weights @ centred / present.clip(min=1e-20), (present > _MIN_PRESENT) * xp.ones_like(present)
        shown = _may_be_related(xp, layout, own, pool, mask * own_known)
        values.append(pool)
        masks.append(mask * shown)
        weights = weights * shown
        concentration = (weights * weights).sum(axis=-1).clip(min=1 / MAX_RELATIVES_COUNTED)
        exists = weights.sum(axis=-1)
        facts += [(weights * likeness).sum(axis=-1), concentration * exists, (weights @ level)[..., 0] / 4, exists]
    mask = xp.stack(masks, axis=2)
    return xp.stack(values, axis=2) * mask, mask, xp.stack(facts, axis=-1)


def _calm(xp: Any, layout: Layout, values: Array, known: Array) -> Array:
    """Near 1, or near 0 after a wild step in the last periods. If all relatives jump, they keep their shares."""
    values, known = values[..., -layout.sizes.spans[1] :], known[..., -layout.sizes.spans[1] :]
    both = known[..., 1:] * known[..., :-1]
    steps = xp.abs(values[..., 1:] - values[..., :-1]) * both
    usual = (steps[..., :-3].sum(axis=-1) + 1) / (both[..., :-3].sum(axis=-1) + 1) + 0.02
    return 1 / (1 + (xp.amax(steps[..., -3:], axis=-1) / (_WILD_STEP * usual))[..., None] ** 4)


def _may_be_related(xp: Any, layout: Layout, own: Array, pool: Array, known: Array) -> Array:
    """False where a long past shows no likeness. The last periods are left out, or one outbreak would decide."""
    known = known * (layout.positions < layout.past - layout.sizes.recent // 2)
    count = known.sum(axis=-1)
    # A series with hardly any cases has had no chance to show a likeness.
    judged = (count >= 2 * layout.sizes.spans[0]) & ((own * known).sum(axis=-1) > count)
    own, pool = surprises(xp, layout, own, known), surprises(xp, layout, pool, known)
    return (~judged | ((own * pool).sum(axis=-1) > _MIN_LIKENESS))[..., None]
