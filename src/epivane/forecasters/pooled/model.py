"""`pooled`: the pretrained networks, with a last layer fitted to their errors on the past of all the file's series."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from epivane.core.arrays import Floats, Ints
from epivane.core.panel import Panel
from epivane.core.quantiles import MEDIAN, NORMAL_SCORES
from epivane.core.run import Run
from epivane.forecasters.pretrained.batch import BATCH, Batch, batches
from epivane.forecasters.pretrained.features import OWN
from epivane.forecasters.pretrained.model import LOWER, UPPER, Cohort, Pretrained, PretrainedFit, consensus
from epivane.forecasters.pretrained.packed import PackedPanel
from epivane.forecasters.pretrained.relatives import Family

_MAX_SERIES = 1024
_ORIGINS_A_SERIES = 8  # each costs a forecast
_MIN_EXAMPLES, _MAX_EXAMPLES = 48, 2048
_YEARS = 4
_GOLDEN_RATIO = 0.6180339887  # its multiples spread evenly over any range
_PENALTIES = (300.0, 1000.0, 3000.0, 10000.0)
# Errors are clipped, in standard deviations, so that one outbreak decides little. Each score is then scaled so that,
# for Gaussian errors, its mean is the shift or the log stretch that they need.
_SHIFT_CLIP, _SHIFT_SLOPE = 0.7, 0.516
_SIZE_CLIP, _USUAL_SIZE, _SIZE_SLOPE = 2, 0.781, 0.69


@dataclass(frozen=True)
class Pooled:
    capabilities = Pretrained.capabilities

    def fit(self, history: Panel, horizon: int, run: Run) -> PretrainedFit:
        self.capabilities.require(history.calendar.frequency, "pooled")
        general = Pretrained().fit(history, horizon, run)
        # Series that end together learn together, so none learns from values after its own end.
        cohorts = [replace(one, tuning=_tune(general.packed, one, run)) for one in general.cohorts]
        return PretrainedFit(general.packed, cohorts)


def _tune(packed: PackedPanel, cohort: Cohort, run: Run) -> Floats | None:
    """One ridge-penalised Newton step on a robust likelihood of the errors' centre, and one on their size."""
    work = list(batches(cohort.families))
    work = work[:: -(-len(work) * BATCH // _MAX_SERIES)]
    count = sum(len(family.rows) for batch in work for family in batch)
    each = max(min(_ORIGINS_A_SERIES, _MAX_EXAMPLES // count), _MIN_EXAMPLES // count, 1)
    evidence = run.map(partial(_evidence, packed, each), work, "Tuning")
    curvatures, slopes = (np.sum(part, axis=0) for part in zip(*evidence, strict=True))
    tuning = ridge_by_folds(curvatures, slopes)
    return tuning if tuning.any() else None


def ridge_by_folds(curvatures: Floats, slopes: Floats) -> Floats:
    """Coefficients [inputs, targets] from each fold's normal equations; zero unless they help on unseen folds."""
    curvature, slope = curvatures.sum(axis=0), slopes.sum(axis=0)
    best, gains = np.zeros_like(slope), np.zeros(slope.shape[1])
    for penalty in _PENALTIES:
        ridge = penalty * np.eye(len(slope))
        without = np.linalg.solve(curvature - curvatures + ridge, slope - slopes)
        gain = (without * (2 * slopes - curvatures @ without)).sum(axis=(0, 1))
        best = np.where(gain > gains, np.linalg.solve(curvature + ridge, slope), best)
        gains = np.maximum(gains, gain)
    return best


def _evidence(packed: PackedPanel, each: int, families: list[Family]) -> tuple[Floats, Floats]:
    """The normal equations of each year, from `each` past origins of every series in a batch."""
    latest, season = Batch.of(packed, families), packed.calendar.season
    members = np.arange(len(latest.rows)).repeat(each)
    reach = np.minimum(latest.origins - packed.starts[latest.rows], _YEARS * season)[members]
    steps = 1 + (np.arange(len(members)) * _GOLDEN_RATIO % 1 * reach).astype(np.int64)
    members, steps = np.unique([members, steps], axis=1)
    parts = (slice(first, first + BATCH) for first in range(0, len(members), BATCH))
    made = [_errors(packed, latest.earlier(members[part], steps[part])) for part in parts]
    state, error, period = (np.concatenate(column) for column in zip(*made, strict=True))
    shift = error.clip(-_SHIFT_CLIP, _SHIFT_CLIP) / _SHIFT_SLOPE
    scores = np.column_stack([shift, (np.abs(error).clip(max=_SIZE_CLIP) - _USUAL_SIZE) / _SIZE_SLOPE])
    folds = [(latest.origins[0] - period) // season == fold for fold in range(_YEARS)]
    curvatures = [state[one].T @ state[one] for one in folds]
    return np.array(curvatures), np.array([state[one].T @ scores[one] for one in folds])


def _errors(packed: PackedPanel, past: Batch) -> tuple[Floats, Floats, Ints]:
    """The hidden layer, the error in standard deviations, and the period of each forecast whose outcome is known."""
    calendar = packed.calendar
    horizon = calendar.frequency.default_horizon
    logs, state = consensus(calendar.frequency, past.shown(calendar, horizon))
    actual = np.log1p(packed.cut(past.rows, past.origins + horizon, horizon) / past.units[:, None])
    low, median, high = logs[..., LOWER], logs[..., MEDIAN], logs[..., UPPER]
    error = (actual - median) / np.where(actual > median, high - median, median - low) * NORMAL_SCORES[UPPER]
    # Where zero cases is a likely outcome, the error says nothing about the centre.
    usable = ~np.isnan(actual) & (past.known[:, OWN, -1:] > 0) & (low > 0)
    periods = past.origins[:, None] + np.arange(1, horizon + 1)
    return state[usable].astype(np.float64), error[usable], periods[usable]
