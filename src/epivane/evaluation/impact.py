"""What changed from a date on, with ranges that the model has earned on earlier dates.

A placebo is the same analysis from an earlier date, when nothing happened. Each series' range is as much wider or
narrower than the model's own as its placebos' errors were, and allows for how few of them there are.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import stdtr, stdtrit

from epivane.core.arrays import Columns, Floats
from epivane.core.panel import Key, Series
from epivane.core.run import Run
from epivane.evaluation.counterfactual import LEVELS, NORMAL_LIMIT, Counterfactual, Design
from epivane.evaluation.origins import USUAL_ORIGINS
from epivane.pipeline.training import TrainingSet

PATHS, _PLACEBO_PATHS = 4000, 400
_THIRDS = 3  # a placebo learns from at least a third of the history, and runs for a third at most
# In independent placebos: what the model's own ranges count for among all series, and all series' errors for one.
_WEIGHT_OF_MODEL, _WEIGHT_OF_PANEL = 2.0, 6.0
_WILDEST = 4.0  # times the usual score, so that one real event among the placebos does not decide
_MEDIAN_SCORE = 0.6745  # of a standard normal's absolute value


@dataclass(frozen=True, eq=False)
class Impact:
    """One series' counterfactual, its placebos, and the t distribution of its score if nothing happened."""

    series: Series
    real: Counterfactual
    placebos: Sequence[Counterfactual]
    scale: float
    freedom: float

    def tables(self) -> dict[str, Columns]:
        real, placebos, factor = self.real, self.placebos, stdtrit(self.freedom, LEVELS[2]) * self.scale / NORMAL_LIMIT
        running = self._columns(real, "running", factor)
        total = {name: column[-1:] for name, column in running.items()}
        main = ("observed", "expected", "expected_low", "expected_high", "difference", "change")
        row: dict[str, Any] = {name: total[name] for name in main}
        row["p_value"] = [2 * stdtr(self.freedom, -abs(real.running.score) / self.scale)]
        row |= total | {"periods": [np.count_nonzero(~np.isnan(real.each.observed))], "placebos": [len(placebos)]}
        tables: dict[str, Columns] = {
            "impact": row | {"widened_by": [factor], "model": [real.label]},
            "by_period": {"period": real.start + np.arange(len(real.each.observed))}
            | self._columns(real, "each", factor)
            | {f"cumulative_{name}": column for name, column in running.items()},
        }
        if placebos:
            totals = [self._columns(one, "running", 1.0) for one in placebos]
            tables["placebos"] = {
                "period": [one.start for one in placebos],
                "periods": [len(one.each.observed) for one in placebos],
                **{name: np.array([one[name][-1] for one in totals]) for name in total},
                "outside": [abs(one.running.score) > NORMAL_LIMIT for one in placebos],
            }
        if real.index:
            tables["controls"] = {"control": [one.name for one in real.index.controls], "weight": real.index.weights}
        return tables

    def _columns(self, one: Counterfactual, kind: str, factor: float) -> dict[str, Floats]:
        comparison = getattr(one, kind)
        is_total = kind == "running" and self.series.measure.has_yearly_total
        low, median, high = comparison.widened(factor, np.inf if is_total else self.series.ceiling)
        observed, ends = comparison.observed, {"": median, "_low": high, "_high": low}
        return {
            "observed": observed,
            **{"expected": median, "expected_low": low, "expected_high": high},
            **{f"difference{end}": observed - values for end, values in ends.items()},
            **{f"change{end}": observed / np.where(values > 0, values, np.nan) - 1 for end, values in ends.items()},
        }


def measure_impacts(
    design: Design, before: TrainingSet, real: Mapping[Key, Counterfactual], count: int | None, run: Run
) -> Iterator[Impact]:
    """`before` is the history of the `real` counterfactuals, and `count` the most placebos."""
    histories = {one.key: before.outcomes(at) for at, one in enumerate(before.panel) if one.key in real}
    span = max(len(one.each.observed) for one in real.values())
    starts, length = _plan_placebos([*histories.values()], next(iter(real.values())).start, span, count)
    run_placebo = partial(_run_placebo, design, histories, length, run.quiet)
    made = replace(run, jobs=1, client=None).map(run_placebo, starts, "Placebos")
    placebos = {key: [found[key] for found in made if key in found] for key in real}
    share = min(starts.step / length, 1.0)  # of a placebo that its neighbour does not repeat
    scores = [np.array([one.running.score for one in own]) for own in placebos.values()]
    for (key, own), scale, freedom in zip(placebos.items(), *_calibrate(scores, share), strict=True):
        yield Impact(histories[key], real[key], own, _adapt_scale(scale, real[key], own), freedom)


def _adapt_scale(scale: float, real: Counterfactual, placebos: Sequence[Counterfactual]) -> float:
    """A model that missed with narrow ranges may have a wide one now, or the reverse. Half of the change counts."""
    if not placebos:
        return scale
    step = min(len(real.running.observed), len(placebos[0].running.observed)) - 1
    misses = [one.running.score**2 + 1e-12 for one in placebos]
    then = np.sqrt(np.average([one.running.widths[step] ** 2 for one in placebos], weights=misses))
    return max(scale * float(np.sqrt(then / real.running.widths[step])), min(scale, 1.0))


def _plan_placebos(histories: Sequence[Series], start: int, span: int, count: int | None) -> tuple[range, int]:
    """Their starts, and how long each runs. The last ends just before the real start."""
    calendar, past = histories[0].calendar, int(np.median([start - one.start for one in histories]))
    usual_count, usual_step = USUAL_ORIGINS[calendar.frequency]
    count, length = usual_count if count is None else count, max(min(span, past // _THIRDS), 1)
    room = past - length - max(past // _THIRDS, min(2 * calendar.cycle, past // 2))
    step = int(np.clip(room // max(count - 1, 1), 1, max(usual_step, length // 2)))
    count = min(count, max(room // step + 1, 0))
    return range(start - length - (count - 1) * step, start - length + 1, step), length


def _run_placebo(
    design: Design, histories: Mapping[Key, Series], length: int, run: Run, start: int
) -> dict[Key, Counterfactual]:
    periods = start + np.arange(length)
    observed = {key: one.at(periods) for key, one in histories.items() if start - one.start >= len(one) // _THIRDS}
    observed = {key: values for key, values in observed.items() if 2 * np.isnan(values).sum() <= length}
    return design.compare(design.prepare(start), start, observed, _PLACEBO_PATHS, run)[0] if observed else {}


def _calibrate(scores: Sequence[Floats], share: float) -> tuple[Floats, Floats]:
    """Each series' scale and degrees of freedom: its own scores, drawn towards the panel's, and those towards 1."""
    usual = max(float(np.median(np.abs(np.concatenate([*scores, [0.0]])))) / _MEDIAN_SCORE, 1.0)
    counts = np.array([1 + share * (len(own) - 1) if len(own) else 0.0 for own in scores])
    squares = counts * [np.minimum(own**2, (_WILDEST * usual) ** 2).mean() if len(own) else 0.0 for own in scores]
    # Series go wrong together, so that n of them say only as much as the root of n would alone.
    alike = max(int(np.count_nonzero(counts)) - 1, 1) ** -0.5
    others = _WEIGHT_OF_MODEL + alike * (counts.sum() - counts)
    variances = (_WEIGHT_OF_MODEL + alike * (squares.sum() - squares)) / others
    weights = np.minimum(others, _WEIGHT_OF_PANEL)
    scales = np.sqrt((weights * variances + squares) / (weights + counts))
    # A calm past says less of the future than a rough one, so it narrows a range by only half as much, on logs.
    return np.maximum(scales, np.sqrt(scales)), weights + counts + (0.0 if counts.any() else np.inf)
