"""`pooled`: the pretrained networks, with a last layer fitted to their errors on the past of all the file's series."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from epivane.core.arrays import Floats, Ints
from epivane.core.panel import Panel
from epivane.core.quantiles import MEDIAN, NORMAL_SCORES
from epivane.core.run import Run
from epivane.forecasters.pretrained.batch import BATCH, Batch, batches
from epivane.forecasters.pretrained.consensus import LOWER, UPPER, consensus
from epivane.forecasters.pretrained.layout import layout_of
from epivane.forecasters.pretrained.model import Pretrained, PretrainedFit
from epivane.forecasters.pretrained.packed import PackedPanel
from epivane.forecasters.pretrained.parts import OWN
from epivane.forecasters.pretrained.relatives import Family

_MAX_SERIES = 1024
_ORIGINS_A_SERIES = 8  # each costs a forecast
_MIN_EXAMPLES, _MAX_EXAMPLES = 48, 2048
_FOLDS = 4  # each as long as the short span: a year of weeks or months
_GOLDEN_RATIO = 0.6180339887  # its multiples spread evenly over any range
_WEIGHT_OF_SIZE = 0.7  # an error counts by this power of its range in cases, as a score does near a peak
_PENALTIES = (300.0, 1000.0, 3000.0, 10000.0)
# Errors are clipped, in standard deviations, so that one outbreak decides little. Each score is then scaled so that,
# for Gaussian errors, its mean is the shift or the log stretch that they need.
_SHIFT_CLIP, _SHIFT_SLOPE = 0.7, 0.516
_SIZE_CLIP, _USUAL_SIZE, _SIZE_SLOPE = 2, 0.781, 0.69


@dataclass(frozen=True)
class Pooled:
    capabilities = Pretrained.capabilities

    def fit(self, history: Panel, horizon: int, run: Run) -> PretrainedFit:
        general = Pretrained().fit(history, horizon, run)
        packed, cohorts, evidence = general.packed, [], np.zeros(())
        work = [(cohort, part) for cohort in general.cohorts for part in _sample(packed, cohort.families)]
        found = run.map(partial(_evidence, packed), [part for _, part in work], "Tuning")
        # Series learn from those that end with them or sooner, so none learns from values after its own end.
        for cohort in general.cohorts:
            evidence = evidence + sum(one for (owner, _), one in zip(work, found, strict=True) if owner is cohort)
            tuning = ridge_by_folds(evidence[..., :-2], evidence[..., -2:])
            cohorts.append(replace(cohort, tuning=tuning if tuning.any() else None))
        return replace(general, cohorts=cohorts)


def _sample(packed: PackedPanel, families: Sequence[Family]) -> list[tuple[list[Family], int]]:
    """Batches of a cohort, with the past origins that each series gets as its share of the panel's examples."""
    count = int(np.count_nonzero(packed.starts <= families[0].origin))
    each = max(min(_ORIGINS_A_SERIES, _MAX_EXAMPLES // count), _MIN_EXAMPLES // count, _MAX_EXAMPLES // _MAX_SERIES)
    return [(batch, each) for batch in list(batches(families))[:: -(-count // _MAX_SERIES)]]


def ridge_by_folds(curvatures: Floats, slopes: Floats) -> Floats:
    """Coefficients [inputs, targets] from each fold's normal equations; zero unless they help on unseen folds.

    It is one penalised Newton step on a robust likelihood of the errors' centre, and one on their size.
    """
    curvature, slope = curvatures.sum(axis=0), slopes.sum(axis=0)
    best, gains = np.zeros_like(slope), np.zeros(slope.shape[1])
    for penalty in _PENALTIES:
        ridge = penalty * np.eye(len(slope))
        without = np.linalg.solve(curvature - curvatures + ridge, slope - slopes)
        gain = (without * (2 * slopes - curvatures @ without)).sum(axis=(0, 1))
        best = np.where(gain > gains, np.linalg.solve(curvature + ridge, slope), best)
        gains = np.maximum(gains, gain)
    return best


def _evidence(packed: PackedPanel, sample: tuple[list[Family], int]) -> Floats:
    """Both sides of each fold's normal equations, from some past origins of every series in a batch."""
    (families, each), span = sample, layout_of(packed.calendar.frequency).sizes.spans[0]
    latest = Batch.of(packed, families)
    members = np.arange(len(latest.rows)).repeat(each)
    reach = np.minimum(latest.origins - packed.starts[latest.rows], _FOLDS * span)[members]
    steps = 1 + (np.arange(len(members)) * _GOLDEN_RATIO % 1 * reach).astype(np.int64)
    members, steps = np.unique([members, steps], axis=1)
    parts = (slice(first, first + BATCH) for first in range(0, len(members), BATCH))
    made = [_errors(packed, latest.earlier(members[part], steps[part])) for part in parts]
    state, error, period, width, row = (np.concatenate(column) for column in zip(*made, strict=True))
    series = np.unique(row, return_inverse=True)[1]
    weights = width**_WEIGHT_OF_SIZE
    weights /= (np.bincount(series, weights) / np.bincount(series))[series]
    shift = error.clip(-_SHIFT_CLIP, _SHIFT_CLIP) / _SHIFT_SLOPE
    size = (np.abs(error).clip(max=_SIZE_CLIP) - _USUAL_SIZE) / _SIZE_SLOPE
    weighted = np.column_stack([state, shift, size]) * weights[:, None]
    folds = [(latest.origins[0] - period) // span == fold for fold in range(_FOLDS)]
    return np.array([state[one].T @ weighted[one] for one in folds])


def _errors(packed: PackedPanel, past: Batch) -> tuple[Floats, Floats, Ints, Floats, Ints]:
    """Where the outcome is known: the hidden layer, the error in standard deviations, the period, range and row."""
    horizon = packed.calendar.frequency.default_horizon
    logs, state = consensus(past, horizon)
    actual = np.log1p(packed.cut(past.rows, past.origins + horizon, horizon) / past.units[:, None])
    low, median, high = logs[..., LOWER], logs[..., MEDIAN], logs[..., UPPER]
    error = (actual - median) / np.where(actual > median, high - median, median - low) * NORMAL_SCORES[UPPER]
    # Where zero cases is a likely outcome, the error says nothing about the centre.
    usable = ~np.isnan(actual) & (past.known[:, OWN, -1:] > 0) & (low > 0)
    periods = past.origins[:, None] + np.arange(1, horizon + 1)
    width, rows = np.expm1(high) - np.expm1(low) + 1, past.rows[np.nonzero(usable)[0]]
    return state[usable].astype(np.float64), error[usable], periods[usable], width[usable], rows
