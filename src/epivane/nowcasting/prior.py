"""What the history says of a period before any of it is reported: its season, and how much series move."""

import numpy as np

from epivane.nowcasting.triangle import Array, Triangle

_CYCLES = 8  # earlier years, or weeks of daily data
_SMOOTHING = np.array([1, 2, 3, 2, 1]) / 9
_USUAL_VARIANCE = 0.05  # of a log step between large counts; it limits the weight of any one step
_MAX_STEP = 2.5  # in logs; a larger one is a fault or a batch
_NO_SEASON, _RIDGE, _FAMILY_WORTH = 10, 3, 100  # weights of what is assumed; a step between large counts has 20


def seasonal_steps(triangle: Triangle, history: Array) -> Array:
    """[series, period]: the log step into each period that the calendar explains.

    It is a family's ridge regression on the steps of earlier cycles, its own and its family's, and on holidays.
    """
    length, counts = history.shape[1], history + 1
    moves = np.nan_to_num(np.diff(np.log(counts), prepend=np.nan)).clip(-_MAX_STEP, _MAX_STEP)
    weights = np.nan_to_num(1 / (1 / counts + 1 / np.roll(counts, 1, axis=1) + _USUAL_VARIANCE))
    sums = np.zeros((2, *moves.shape))
    for back in np.rint(triangle.pace.cycle * np.arange(1, _CYCLES + 1)).astype(int):
        sums[:, :, back:] += np.stack([weights * moves, weights])[:, :, : max(length - back, 0)]
    own, family = sums[0] / (sums[1] + _NO_SEASON), triangle.pool(sums[0]) / (triangle.pool(sums[1]) + _NO_SEASON)
    terms = [own, family, _smooth(own), _smooth(family)]
    for name in ("holiday", "year_end", "lunar_new_year", "length"):
        effect = triangle.effect(name, triangle.last + np.arange(1 - length, 1))
        terms.append(np.broadcast_to(np.diff(effect, prepend=0), moves.shape))
    design = np.stack(terms, axis=2)
    weighted = (design * weights[..., None]).transpose(0, 2, 1)
    normal = triangle.pool(weighted @ design) + _RIDGE * np.eye(len(terms))
    return (design @ np.linalg.solve(normal, triangle.pool(weighted @ moves[..., None])))[..., 0].astype(np.float32)


def volatility(triangle: Triangle, history: Array, steps: Array) -> Array:
    """[2, series, 1]: the variances of the log level's step, and of the noise around it beyond that of counting.

    The variance of a change starts from twice the noise's, and grows with its span by the level's.
    """
    pace, counts = triangle.pace, history + 1
    logs, span = np.log(counts) - np.cumsum(steps, axis=1), max(pace.weekdays, 2)

    def variance(lag: int) -> Array:
        counting = 1 / counts[:, lag:] + 1 / counts[:, :-lag]
        ages = np.arange(counting.shape[1])[::-1]
        weights = np.nan_to_num(1 / (counting + _USUAL_VARIANCE)) * 0.5 ** (ages / (6 * pace.memory))
        squares = np.nan_to_num(np.minimum(np.square(logs[:, lag:] - logs[:, :-lag]), 2) - counting)
        total, weight = (weights * squares).sum(axis=1), weights.sum(axis=1)
        pooled = (triangle.pool(total) + 0.3 * lag / pace.weekdays) / (triangle.pool(weight) + 10)
        return (total + _FAMILY_WORTH * pooled) / (weight + _FAMILY_WORTH)

    near, far = variance(1), variance(1 + span)
    drift = np.maximum((far - near) / span, 0.002 / pace.weekdays)
    return np.array([drift, np.maximum((near - drift) / 2, 0.001)], np.float32)[..., None]


def _smooth(values: Array) -> Array:
    padded = np.pad(values, ((0, 0), (2, 2)))
    return np.lib.stride_tricks.sliding_window_view(padded, len(_SMOOTHING), axis=1) @ _SMOOTHING
