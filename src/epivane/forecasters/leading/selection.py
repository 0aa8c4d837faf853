"""Which covariates would have improved forecasts of the past, and for which series."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from epivane.core.arrays import Floats, Ints
from epivane.core.panel import Series
from epivane.forecasters.leading.anomalies import Anomalies
from epivane.forecasters.leading.regression import FOLDS, Regressions

# A gain is the share of the squared errors that a covariate saves. To be chosen, it must pass all three of these.
_MIN_GAIN = 0.03
_GAIN_BY_CHANCE = 4.0  # over the number of origins, of which a week's days count as one
_MIN_STANDARD_ERRORS = 1.0  # of the gain, from fold to fold
# For a series to leave its relatives' regression:
_CLEAR_CORRELATION = 25.0  # squared, times the number of origins
_OWN_ADVANTAGE = 0.1  # in gain


@dataclass(frozen=True, eq=False)
class Selection:
    """For series that share a regression."""

    rows: Ints
    gains: Floats  # [series, covariate]
    lags: Ints  # [covariate]
    chosen: Sequence[int]  # covariates
    helped: Ints  # positions in `rows` of the series whose forecasts they move


def select_covariates(family: tuple[Ints, Sequence[Series]]) -> list[Selection]:
    """One selection for the family, then one for each series that plainly follows a covariate in its own way."""
    rows, series = family
    data = Anomalies.of(series, series[0].calendar.frequency.default_horizon)
    regressions = Regressions(data)
    shared = _select(rows, regressions)
    if len(rows) == 1:
        return [shared]
    to_beat = np.full(len(rows), _OWN_ADVANTAGE)
    to_beat[shared.helped] += shared.gains[shared.helped].max(axis=1)
    explained = regressions.correlations[:, :-1].max(axis=(0, 2)) ** 2
    origins = data.known.sum(axis=1).clip(min=1) / data.frequency.weekdays
    promising = np.flatnonzero(explained > np.maximum(_CLEAR_CORRELATION / origins, to_beat))
    alone = {one: _select(rows[[one]], Regressions(data.only(np.array([one])))) for one in promising}
    return [shared, *(own for one, own in alone.items() if own.chosen and own.gains.max() > to_beat[one])]


def _select(rows: Ints, regressions: Regressions) -> Selection:
    data = regressions.anomalies
    choices = [[], *([index] for index in range(len(data.leads)))]
    losses = np.zeros((len(choices), len(rows), FOLDS))  # each horizon's as a share of those without covariates
    for horizon in np.unique(np.geomspace(1, data.frequency.default_horizon / 2, 3).round().astype(int)):
        if trials := regressions.run(int(horizon), choices):
            losses += np.array([trial.losses for trial in trials]) / (trials[0].losses.sum() + 1e-12)
    savings = losses[0] - losses[1:]
    gains = (savings.sum(axis=2) / (losses[0].sum(axis=1) + 1e-12)).T
    by_fold = savings.sum(axis=1) / (losses[0].sum() + 1e-12)
    origins = (data.given[..., : data.past] & data.known).any(axis=1).sum(axis=1).clip(min=1) / data.frequency.weekdays
    standard_error = by_fold.std(axis=1, ddof=1) * np.sqrt(FOLDS)
    least = np.maximum(_GAIN_BY_CHANCE / origins, _MIN_STANDARD_ERRORS * standard_error).clip(min=_MIN_GAIN)
    chosen = np.flatnonzero(by_fold.sum(axis=1) > least).tolist()
    return Selection(rows, gains, regressions.lags, chosen, np.flatnonzero((gains[:, chosen] > 0).any(axis=1)))
