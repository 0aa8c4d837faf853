"""The errors that the first estimate made in past snapshots, at each lag, for each series and for its family."""

from collections.abc import Mapping

import numpy as np

from epivane.nowcasting.estimate import Estimate
from epivane.nowcasting.ladder import Ladder
from epivane.nowcasting.links import recency
from epivane.nowcasting.triangle import Array, Triangle

_MAX_ERROR = 6  # in typical errors; a larger one counts as this
_MANY_ERRORS = 100  # more say little more
_MEMORIES = (0.3, 1.5, 5)  # as multiples of the ladder's half-life; the last is for today's weekday alone
_USUAL = 1  # the memory that sets the scale
_TESTED_MOVES = ("short", "long", "family", "prior")


def sum_windows(values: Array, window: int) -> Array:
    """Each lag's sum with the older lags of its window. Periods that are final add nothing."""
    lags = np.arange(values.shape[-1])
    return values if window == 1 else values @ ((lags[:, None] - lags) // window == 0).astype(np.float32)


def past_errors(
    triangle: Triangle, ladder: Ladder, first: Estimate, window: int, expected: Array, moves: Mapping[str, Array]
) -> tuple[Array, list[Array]]:
    """Today's typical error, and statistics of the past ones in such units. Each is [series, lag].

    A period that is not yet final is judged by today's estimate, and counts by how much of its doubt has gone.
    """
    count, lags, pace = first.final.shape[1], triangle.lags, triangle.pace
    period = np.arange(count)[:, None] - np.arange(lags) + lags
    truth = np.concatenate([triangle.values[..., -1], first.final[:, -1, ::-1]], axis=1)[:, period]
    doubt = first.variance + 1e-3
    left = np.pad(doubt[:, -1, ::-1], ((0, 0), (count, 0)))[:, period]
    settled = (1 - sum_windows(left, window) / sum_windows(doubt, window)).clip(0, 1)
    settled[:, -1] = 0
    trust = (ladder.fresh * ladder.evidence / (ladder.evidence + 1))[..., None]
    weights = settled * trust * ~np.isnan(truth) * np.sqrt(expected / (expected + 1))
    truth = np.where(np.isnan(truth), first.final, truth)
    errors = sum_windows(truth - first.final, window) / (expected * np.sqrt(np.maximum(settled, 0.3)))
    to_come = sum_windows(truth - first.reported, window)

    kernels = np.stack([recency(count, by * pace.memory)[-1] for by in _MEMORIES])
    kernels[-1] *= np.arange(count)[::-1] % pace.weekdays == 0
    own_weight = kernels @ weights
    family_weight = triangle.pool(own_weight)

    def average(values: Array) -> Array:
        """[own or family, series, memory, lag], shrunk to zero where there are few errors."""
        sums = kernels @ (weights * values)
        return np.stack([sums / (own_weight + 0.5), triangle.pool(sums) / (family_weight + 0.5)])

    sizes = average(np.log(np.abs(errors) + 0.1) + 0.5)  # about 0 for standard normal errors
    factor = np.exp(sizes[:, :, _USUAL].mean(axis=0))
    scales, errors = expected * factor[:, None], errors / factor[:, None]
    bounded = errors.clip(-_MAX_ERROR, _MAX_ERROR)
    skew = np.log1p(np.square(errors) / 16) * np.sign(errors)
    unchanged, fell, far_off = np.abs(to_come) < 0.5, to_come <= -0.5, np.abs(errors) > _MAX_ERROR
    statistics = [sizes, np.log1p([own_weight, family_weight.clip(max=_MANY_ERRORS)])]
    statistics += map(average, (bounded, np.tanh(2 * errors), np.abs(bounded), skew))
    statistics += (average(event)[:, :, _USUAL:] for event in (unchanged, fell, far_off))
    for name in _TESTED_MOVES:
        move = (moves[name] / scales).clip(-_MAX_ERROR, _MAX_ERROR)
        slope = average(move * bounded) / (average(move * move) + 0.1)
        statistics.append(np.arcsinh(slope[:, :, [_USUAL]] * move[:, -1:]))
    columns = np.concatenate(statistics, axis=2).transpose(0, 2, 1, 3).reshape(-1, *factor.shape)
    return scales[:, -1], [np.log(factor), *columns]
