"""Ridge regressions of what came next on the recent cases, with and without the covariates.

A file holds few epidemics, however many periods it has, so each covariate gets few terms: its latest growth over two
spans, its level, and the change that has still to reach the cases at its lag.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from epivane.core.arrays import Floats, Ints
from epivane.core.frequency import DAILY, MONTHLY, QUARTERLY, WEEKLY, YEARLY, ByFrequency
from epivane.forecasters.leading.anomalies import Anomalies

MAX_LAGS = ByFrequency("auto", {DAILY: 35, WEEKLY: 12, MONTHLY: 6, QUARTERLY: 4, YEARLY: 3})
FOLDS = 8  # stretches of time, each forecast by a regression on the others
_SHORT = (0.1, 1, 3)
_HALF_LIVES = ByFrequency("auto", dict.fromkeys(MAX_LAGS, _SHORT) | {DAILY: (1.5, 5, 14)})  # of the running means
_PENALTY, _PENALTY_AN_ORIGIN = 2.0, 0.02  # for each series; related series are far from independent evidence
_LEVEL_PENALTY = 300  # times that; levels drift apart, as when testing or severity changes
_EXTREME = 6.0  # times the usual squared growth; such periods, as at a pandemic's start, count for less
_LARGE_ERROR = 2.0  # times the mean size; past it, an outcome counts by its size and not by its square
_WEIGHT_OF_SIZE = 0.7  # a period counts by this power of its cases


@dataclass(frozen=True, eq=False)
class Trial:
    losses: Floats  # [series, fold]: squared errors on the stretches left out
    forecast: Floats  # [series], in logs


@dataclass(frozen=True, eq=False)
class Regressions:
    """One set of coefficients serves all the series."""

    anomalies: Anomalies

    def run(self, horizon: int, choices: Sequence[Sequence[int]]) -> list[Trial] | None:
        """A trial of each choice of covariates; none if the past has too few outcomes that far ahead."""
        data, level = self.anomalies, self._cases[..., 0]
        origins = data.past - horizon
        if origins < max(2 * FOLDS, MAX_LAGS[data.frequency]):
            return None
        inputs, owners, penalties = self._inputs(horizon)
        outcomes = data.cases[:, horizon:] - level[:, :origins]
        roots = np.sqrt(self._weights[:, :origins] * data.known[:, horizon:])
        sizes = np.abs(outcomes * roots)
        roots /= np.sqrt(np.maximum(sizes / (_LARGE_ERROR * sizes.sum() / max(np.count_nonzero(roots), 1) + 1e-12), 1))
        rows = np.concatenate([inputs[:, :origins], outcomes[..., None]], axis=-1) * roots[..., None]
        folds = np.array_split(rows, FOLDS, axis=1)
        own = np.stack([fold.mT @ fold for fold in folds], axis=1)  # [series, fold, terms, terms]
        products = own.sum(axis=(0, 1)) - np.append(own.sum(axis=0), 0 * own[0, :1], axis=0)  # the last has all folds
        ridge = (np.diagonal(products[-1])[:-1] + 1e-9) * penalties * (_PENALTY / origins + _PENALTY_AN_ORIGIN)
        start, trials = data.normals[:, data.past - 1 + horizon] + level[:, -1], []
        for choice in choices:
            used, slopes = np.flatnonzero(np.isin(owners, [-1, *choice])), np.zeros(products.shape[:2])
            penalised = products[:, used[:, None], used] + np.diag(ridge[used])
            slopes[:, used], slopes[:, -1] = np.linalg.solve(penalised, products[:, used, -1:])[..., 0], -1
            losses = ((own @ slopes[:-1, :, None])[..., 0] * slopes[:-1]).sum(axis=-1)
            trials.append(Trial(losses, start + inputs[:, -1] @ slopes[-1, :-1]))
        return trials

    @cached_property
    def correlations(self) -> Floats:
        """[covariate, series + 1, lag]: of the changes in the cases and in each covariate. The last row is of all."""
        data, most = self.anomalies, MAX_LAGS[self.anomalies.frequency]
        roots = np.sqrt(self._weights)
        cases, leading = (
            one[..., : data.past, 0] - one[..., : data.past, 1] for one in (self._cases, self._covariates)
        )
        earlier = sliding_window_view(np.pad(leading, [(0, 0), (0, 0), (most, 0)]), most + 1, axis=-1)[..., ::-1]
        earlier, cases = _soften(earlier * roots[..., None]), _soften((cases * roots)[..., None])
        sums = np.array(np.broadcast_arrays(*(one.sum(-2) for one in (earlier * cases, earlier**2, cases**2))))
        sums = np.append(sums, sums.sum(axis=2, keepdims=True), axis=2)
        usable = np.arange(most + 1) > -data.leads[:, None, None]  # at a shorter lag it would not be known in time
        return np.abs(sums[0]) / np.sqrt(sums[1] * sums[2] + 1e-12) * usable

    @property
    def lags(self) -> Ints:
        return self.correlations[:, -1].argmax(axis=-1)

    def _inputs(self, horizon: int) -> tuple[Floats, Ints, Floats]:
        """[series, past, terms], the covariate of each term (-1 for the cases' own), and its share of the penalty."""
        data, now = self.anomalies, np.arange(self.anomalies.past)
        blocks, owners = [self._own], [-1] * self._own.shape[-1]
        penalties = [1, 1, _LEVEL_PENALTY] * (len(owners) // 3)
        for index, (means, lead, lag) in enumerate(zip(self._covariates, data.leads, self.lags, strict=True)):
            latest, target, start = (
                means[:, (now + min(step, lead)).clip(min=0)] for step in (horizon, horizon - lag, -lag)
            )
            blocks += [_growths(latest), target[..., :1] - start[..., :1], _growths(start)[..., :1]]
            owners, penalties = [*owners, *[index] * 5], [*penalties, 1, 1, _LEVEL_PENALTY, 1, 1]
        return _soften(np.concatenate(blocks, axis=-1)), np.array(owners), np.array(penalties)

    @cached_property
    def _own(self) -> Floats:
        """What the networks know too: the series' own past, and that of its relatives."""
        own, weights = _growths(self._cases), self.anomalies.weights[..., None]
        shared = np.broadcast_to((own * weights).sum(axis=0) / weights.sum(axis=0), own.shape)
        return np.concatenate([own, shared][: len(own)], axis=-1)

    @cached_property
    def _weights(self) -> Floats:
        """[series, past]: most where the cases are many, as that is where errors matter, and the growth is ordinary."""
        data = self.anomalies
        means = np.array([self._cases * np.sqrt(data.weights)[..., None], *self._covariates[..., : data.past, :]])
        sizes = (np.diff(means) ** 2).mean(axis=-1)
        usual = np.median(sizes, axis=(1, 2), keepdims=True) + 0.05 * sizes.mean(axis=(1, 2), keepdims=True) + 1e-12
        extreme = (sizes / usual).max(axis=0) / _EXTREME
        return data.known * data.weights * np.exp(_WEIGHT_OF_SIZE * self._cases[..., 1].clip(-3, 1)) / (1 + extreme**2)

    @cached_property
    def _cases(self) -> Floats:
        return self._running_means(self.anomalies.cases)

    @cached_property
    def _covariates(self) -> Floats:
        return self._running_means(self.anomalies.covariates)

    def _running_means(self, values: Floats) -> Floats:
        """[..., periods, 3], from the quickest to the slowest."""
        half_lives = np.array(_HALF_LIVES[self.anomalies.frequency])
        weights = 0.5 ** (np.arange(6 * half_lives[-1])[::-1, None] / half_lives)
        padded = np.concatenate([values[..., :1].repeat(len(weights) - 1, axis=-1), values], axis=-1)
        return np.ascontiguousarray(sliding_window_view(padded, len(weights), axis=-1)) @ (
            weights / weights.sum(axis=0)
        )


def _growths(means: Floats) -> Floats:
    """Each running mean less the next slower one, and the slowest as it is."""
    return -np.diff(means, append=0)


def _soften(terms: Floats) -> Floats:
    """[..., series, periods, terms], with large values drawn in: few effects stay linear that far."""
    usual = np.abs(terms).mean(axis=(-3, -2), keepdims=True) + 1e-9
    return usual * np.arcsinh(terms / usual)
