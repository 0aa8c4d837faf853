"""A link is the ratio of a period's value at one lag to its value at the next, as a chain ladder estimates it."""

from functools import cache

import numpy as np

from epivane.nowcasting.triangle import Array, Triangle

LOWEST_LINK, _HIGHEST_LINK = 0.003, 3  # keep the logs finite where nothing is reported at first, or all is withdrawn
BORROWED = 4  # late cases that the family's link is worth to a series
PLENTY = 5  # cases, which chance alone seldom turns into none


@cache
def recency(count: int, half_life: float) -> Array:
    """[now, then]: the weight of each snapshot as seen from each other. Later ones have none."""
    ages = np.arange(count)[:, None] - np.arange(count)
    return np.where(ages >= 0, 0.5 ** np.minimum(np.abs(ages) / half_life, 40), 0).astype(np.float32)


def estimate_links(
    triangle: Triangle,
    kernel: Array,
    before: Array,
    after: Array,
    borrowed: float = BORROWED,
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
    return np.log(own.clip(LOWEST_LINK, _HIGHEST_LINK)), np.log(family.clip(LOWEST_LINK, _HIGHEST_LINK))
