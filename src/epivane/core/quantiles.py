"""A distribution held as the forecast hubs' 23 quantiles, joined by straight lines in normal scores."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from epivane.core.arrays import Floats

LEVELS: Floats = np.array([0.01, 0.025, *np.round(np.arange(0.05, 0.951, 0.05), 2), 0.975, 0.99])
LEVELS.flags.writeable = False  # it is public, and shared by all calls
COLUMNS = tuple(f"q{level:g}" for level in LEVELS)
NORMAL_SCORES: Floats = np.array([NormalDist().inv_cdf(level) for level in LEVELS])
MEDIAN = COLUMNS.index("q0.5")


def at_scores(quantiles: Floats, scores: Floats) -> Floats:
    """Values [..., k] at normal scores [..., k], from quantiles [..., 23]. The tails continue the outer segments."""
    lower = np.searchsorted(NORMAL_SCORES[1:-1], scores)
    share = (scores - NORMAL_SCORES[lower]) / np.diff(NORMAL_SCORES)[lower]
    lower = np.broadcast_to(lower, (*quantiles.shape[:-1], scores.shape[-1]))
    below, above = np.take_along_axis(quantiles, lower, -1), np.take_along_axis(quantiles, lower + 1, -1)
    return below + share * (above - below)


def level_of(quantiles: Floats, values: Floats) -> Floats:
    """The chance of at most each value [...], from quantiles [..., 23]: 0 below the first and 1 from the last on."""
    passed = (quantiles <= values[..., None]).sum(axis=-1)
    lower = np.clip(passed - 1, 0, len(LEVELS) - 2)
    below, above = (np.take_along_axis(quantiles, at[..., None], -1)[..., 0] for at in (lower, lower + 1))
    share = (values - below) / np.where(above > below, above - below, 1)
    return np.select([passed == 0, passed == len(LEVELS)], [0, 1], LEVELS[lower] + share * np.diff(LEVELS)[lower])


def score_of(levels: Floats) -> Floats:
    """The normal score of each level."""
    return np.vectorize(NormalDist().inv_cdf, otypes=[np.float64])(levels)


_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
_TO_NODES = at_scores(np.eye(len(LEVELS)), _NODES)


def expectation(quantiles: Floats, function: Callable[[Floats], Floats]) -> Floats:
    """The mean of `function` of the variable, by Gauss-Hermite quadrature: exp(m + v/2) for exp of a Gaussian."""
    # einsum, unlike BLAS, gives each row the same bits whatever the rows around it.
    return np.einsum(
        "...n,n->...", function(np.einsum("...l,ln->...n", quantiles, _TO_NODES)), _WEIGHTS / _WEIGHTS.sum()
    )


def gaussian(mean: Floats, deviation: Floats) -> Floats:
    return mean[..., None] + deviation[..., None] * NORMAL_SCORES
