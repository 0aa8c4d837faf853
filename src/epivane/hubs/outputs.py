"""A target's quantiles, samples and probabilities, all from one forecast and its sampler."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

import numpy as np
import polars as pl

from epivane.core.arrays import Floats, Ints
from epivane.core.process import one_blas_thread
from epivane.core.quantiles import MEDIAN, at_scores, score_of
from epivane.hubs.definitions import CHANGE, PEAK_SIZE, PEAK_TIME
from epivane.hubs.plan import TargetPlan
from epivane.pipeline.paths import Sampler

_FURTHEST_LEVEL = 1e-6  # stands for a level of 0, and its complement for 1
_PATHS = 1000  # a chance is then right to a point or two
_UNSEEN = 0.002  # the chance that is shared among all outcomes, since some happen that no path showed
_DECIMALS = 9  # so that the rounding errors of floats do not show
# Values that count as final are still revised, by about this share and mostly upwards. That can move a past peak.
_REVISION = 0.02
# Paths keep to the forecast's shape, but a real season comes early or late, and the more so the further off it is.
_DRIFT = 1.0  # the standard deviation of a peak's time, in periods, for the root of each period ahead
_ANY_TIME = 0.02  # the chance of a peak at any time to come, as from a second wave

Block = tuple[str, Ints | None, Sequence[str | None], Floats]  # output type, periods, IDs, values [period, ID]


class ForecastValues:
    """Each series' values at any periods: as reported where they are final, and otherwise as forecast."""

    def __init__(self, sampler: Sampler, populations: dict[int, float]) -> None:
        self.made, self.populations, self.seed = sampler.forecast, populations, sampler.seed
        self._draw, self._draw_alone = sampler.draw, cache(sampler.draw_alone)

    def first(self, position: int) -> int:
        """The first period that is forecast."""
        end = self.made.training.panel.series[position].last + self.made.horizon
        return end + 1 - len(self.made.ahead(position, incomplete=True).mean)

    @cached_property
    def first_of_all(self) -> int:
        """Samples must all span the same horizons, though a series that is reported late has earlier ones."""
        return max(map(self.first, self.made.positions))

    def select(self, position: int, periods: Ints, ahead: Floats) -> Floats:
        """[period, k], from what is forecast [step, k]. A gap in the past is NaN."""
        steps = periods - self.first(position)
        known = self.made.training.checked.believed.series[position].at(periods)
        return np.where(steps[:, None] < 0, known[:, None], ahead[steps.clip(min=0)])

    def paths(self, position: int, periods: Ints) -> Floats:
        """[period, path], with the series' own quantiles."""
        return self.select(position, periods, self._draw_alone(position, _PATHS, True).T)

    def samples(self, position: int, periods: Ints, count: int) -> Floats:
        """[period, path], in which a total is the sum of its parts."""
        return self.select(position, periods, self._draw(position, count, True).T)


def make_rows(plan: TargetPlan, forecast: ForecastValues) -> pl.DataFrame:
    """`position`, `period` (empty for a peak), `output_type`, `output_type_id` and `value`."""
    make = {CHANGE: _change, PEAK_SIZE: _peak_size, PEAK_TIME: _peak_time}.get(plan.definition.kind, _numbers)
    positions = sorted(set(plan.series["position"]) & set(forecast.made.positions))
    with one_blas_thread():
        parts = [_long(plan, position, *block) for position in positions for block in make(plan, forecast, position)]
    return pl.concat(parts).sort("output_type", maintain_order=True) if parts else pl.DataFrame()


def _long(
    plan: TargetPlan, position: int, kind: str, periods: Ints | None, ids: Sequence[str | None], values: Floats
) -> pl.DataFrame:
    """FluSight's configuration allows fractions of a count, but its README does not; a mean alone stays exact."""
    output = plan.task.outputs[kind]
    whole = output.whole or (plan.target.counted and kind in ("quantile", "median", "sample"))
    values = values.round() if whole else values if kind == "mean" else values.round(_DECIMALS)
    values = np.abs(values.clip(max(output.minimum, 0), output.maximum))  # never -0.0
    columns = {
        "position": position,
        "period": None if periods is None else np.repeat(periods, len(ids)),
        "output_type": kind,
        "output_type_id": list(ids) * len(values),
        "value": values.ravel(),
    }
    return pl.DataFrame(columns, schema_overrides={"period": pl.Int64, "output_type_id": pl.String})


def _numbers(plan: TargetPlan, forecast: ForecastValues, position: int) -> Iterator[Block]:
    outputs, ahead = plan.task.outputs, forecast.made.ahead(position, incomplete=True)
    required = np.isin(plan.horizons.astype(str), plan.task.ids["horizon"].required)
    periods = plan.periods[required | (plan.periods >= forecast.first(position))]
    quantiles = forecast.select(position, periods, ahead.quantiles)
    if "quantile" in outputs:
        levels = sorted(outputs["quantile"].ids.allowed, key=float)
        scores = score_of(np.array(levels, float).clip(_FURTHEST_LEVEL, 1 - _FURTHEST_LEVEL))
        # Interpolation can dip by a rounding error where neighbouring quantiles are equal.
        yield "quantile", periods, levels, np.maximum.accumulate(at_scores(quantiles, scores), axis=1)
    for kind, values in (("mean", ahead.mean), ("median", ahead.quantiles[:, MEDIAN])):
        if kind in outputs and (outputs[kind].required or "quantile" not in outputs):
            yield kind, periods, [None], forecast.select(position, periods, values[:, None])
    if "cdf" in outputs and not (limits := pl.Series(outputs["cdf"].ids.allowed).cast(float, strict=False)).has_nulls():
        paths = forecast.paths(position, periods)
        below = (paths.round() if plan.target.counted else paths)[..., None] <= limits.to_numpy()
        yield "cdf", periods, outputs["cdf"].ids.allowed, below.mean(axis=1)
    if plan.samples:
        periods = plan.periods[required | (plan.periods >= forecast.first_of_all)]
        yield "sample", periods, list(map(str, range(plan.samples))), forecast.samples(position, periods, plan.samples)


def _change(plan: TargetPlan, forecast: ForecastValues, position: int) -> Iterator[Block]:
    """From the period before the reference date's, which is itself in doubt while it is being reported."""
    definition, periods = plan.definition, np.append(plan.origin.reference - 1, plan.periods)
    paths = forecast.paths(position, periods).round()
    if position in forecast.populations and not np.isnan(paths).any():
        limits = definition.limits_on(plan.origin.day)[plan.horizons, None]
        places = definition.categorise(paths[1:] - paths[0], forecast.populations[position], limits)
        shares = (places[..., None] == np.arange(len(definition.categories))).mean(axis=1)
        yield "pmf", plan.periods, definition.categories, _as_probabilities(shares)


def _season(plan: TargetPlan, forecast: ForecastValues, position: int) -> Floats:
    paths, past = np.nan_to_num(forecast.paths(position, plan.periods)), plan.periods < forecast.first(position)
    paths[past] *= 1 + np.random.default_rng(forecast.seed).exponential(_REVISION, paths[past].shape)
    return paths


def _peak_size(plan: TargetPlan, forecast: ForecastValues, position: int) -> Iterator[Block]:
    levels = sorted(plan.task.outputs["quantile"].ids.allowed, key=float)
    sizes = np.quantile(_season(plan, forecast, position).max(axis=0), np.array(levels, float))
    yield "quantile", None, levels, sizes[None]


def _peak_time(plan: TargetPlan, forecast: ForecastValues, position: int) -> Iterator[Block]:
    panel = forecast.made.training.panel
    shares = np.bincount(_season(plan, forecast, position).argmax(axis=0), minlength=len(plan.periods)) / _PATHS
    leads = plan.periods - panel.series[position].last
    if len(ahead := leads[leads > 0]):
        moves = np.exp(-np.sqrt(2) * np.abs(ahead - ahead[:, None]) / (_DRIFT * np.sqrt(ahead[:, None])))
        shares[leads > 0] = shares[leads > 0] @ (moves / moves.sum(axis=1, keepdims=True))
        shares = (1 - _ANY_TIME) * shares + _ANY_TIME * (leads > 0) / len(ahead)
    chances = dict(zip(panel.calendar.last_days(plan.periods).astype(str), _as_probabilities(shares), strict=True))
    listed = plan.task.outputs["pmf"].ids.allowed
    yield "pmf", None, listed, np.array([[chances.get(day, 0.0) for day in listed]])


def _as_probabilities(shares: Floats) -> Floats:
    """None is 0, and though rounded they sum to 1."""
    totals = ((1 - _UNSEEN) * shares + _UNSEEN / shares.shape[-1]).cumsum(axis=-1)
    return np.diff(totals.round(_DECIMALS), axis=-1, prepend=0).round(_DECIMALS)
