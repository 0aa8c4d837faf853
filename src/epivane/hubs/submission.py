"""A forecast as a hubverse model-output table."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from epivane.core.errors import EpivaneError
from epivane.core.notes import Warn
from epivane.core.panel import Panel
from epivane.core.quantiles import COLUMNS, MEDIAN, at_scores, score_of
from epivane.hubs.keys import target_dates
from epivane.hubs.plan import SubmissionPlan
from epivane.hubs.rules import faults
from epivane.hubs.tasks import ORIGIN_NAMES, OUTPUT_COLUMNS, TARGET_DATE_NAMES, Choices
from epivane.pipeline.paths import Sampler
from epivane.pipeline.training import MAX_ROWS

_FURTHEST_LEVEL = 1e-6  # stands for a level of 0, and its complement for 1


def check_scale(plan: SubmissionPlan, panel: Panel) -> None:
    """Refuse what would fill the disk, and values that the hub's bounds would silently cut, such as percentages."""
    if len(plan.series) * len(plan.horizons) * (plan.samples + len(COLUMNS)) > MAX_ROWS:
        raise EpivaneError(
            f"The submission would be past the limit of {MAX_ROWS:,} rows. Lower `--samples` or `--horizon`."
        )
    most = min(output.maximum for name, output in plan.task.outputs.items() if name not in ("pmf", "cdf"))
    for series in (panel.series[position] for position in plan.series["position"]):
        if (highest := series.known.max(initial=0)) > most:
            raise EpivaneError(
                f"The hub takes {plan.target.name!r} up to {most:g}, but {series.name} reaches {highest:g}. "
                "Give the cases in the target's units, such as proportions for percentages."
            )


def make_submission(plan: SubmissionPlan, sampler: Sampler, warn: Warn) -> pl.DataFrame:
    """The table for the sampler's forecast, with the hub's column types. It has passed the hub's rules."""
    calendar = sampler.forecast.training.panel.calendar
    rows = sampler.forecast.rows().join(plan.series, on="position", how="semi", maintain_order="left")
    rows = rows.with_columns(horizon=pl.col("period") - plan.reference)
    table = pl.concat(_bound(part, name, plan) for name, part in _outputs(plan, rows, sampler))
    table = table.filter(pl.col("horizon").is_in(plan.horizons)).join(plan.series, on="position", maintain_order="left")
    ends = pl.Series(target_dates(plan.reference_date, table["horizon"].to_numpy(), calendar))
    dates = dict.fromkeys(ORIGIN_NAMES, pl.lit(plan.reference_date)) | dict.fromkeys(TARGET_DATE_NAMES, pl.lit(ends))
    absent = {
        name: dates.get(name, pl.lit(None)) if plan.task.ids.get(name, Choices()).allowed else pl.lit(None)
        for name in plan.round.id_columns
        if name not in table.columns
    }
    table = table.with_columns(**absent).select(*plan.round.id_columns, *OUTPUT_COLUMNS)
    _check(table, plan, warn)
    days = [name for name, kind in table.schema.items() if kind == pl.String and plan.types[name] == pl.Date]
    table = table.with_columns(pl.col(days).str.to_date("%Y-%m-%d"))
    return table.cast({name: plan.types[name] for name in table.columns})


def _outputs(plan: SubmissionPlan, rows: pl.DataFrame, sampler: Sampler) -> Iterator[tuple[str, pl.DataFrame]]:
    outputs, quantiles = plan.task.outputs, rows.select(COLUMNS).to_numpy(order="c")
    if "quantile" in outputs:
        levels = sorted(outputs["quantile"].ids.allowed, key=float)
        scores = score_of(np.array(levels, float).clip(_FURTHEST_LEVEL, 1 - _FURTHEST_LEVEL))
        # Interpolation can dip by a rounding error where neighbouring quantiles are equal.
        values = np.maximum.accumulate(at_scores(quantiles, scores), axis=1)
        yield "quantile", _long(rows, np.tile(np.array(levels), (len(rows), 1)), values)
    for name, column in (("mean", "mean"), ("median", COLUMNS[MEDIAN])):
        if name in outputs and (outputs[name].required or "quantile" not in outputs):
            yield name, rows.select("position", "horizon", output_type_id=pl.lit(None, pl.String), value=column)
    if plan.samples:
        positions, firsts, places = np.unique(rows["position"].to_numpy(), return_index=True, return_inverse=True)
        paths = np.vstack([sampler.draw(position, plan.samples, incomplete=True).T for position in positions.tolist()])
        samples = _long(rows, places[:, None] * plan.samples + np.arange(1, plan.samples + 1), paths)
        # All samples must span the same horizons, though a series that is reported late has earlier ones.
        yield "sample", samples.filter(pl.col("horizon") >= rows["horizon"].gather(firsts).max())


def _long(rows: pl.DataFrame, ids: np.ndarray, values: np.ndarray) -> pl.DataFrame:
    """From `ids` and `values` [rows, outputs]."""
    repeated = rows.select("position", "horizon")[np.repeat(np.arange(len(rows)), values.shape[1])]
    return repeated.with_columns(output_type_id=pl.Series(ids.ravel()).cast(pl.String), value=values.ravel())


def _bound(part: pl.DataFrame, name: str, plan: SubmissionPlan) -> pl.DataFrame:
    """FluSight's configuration allows fractions of a count, but its README does not; a mean alone stays exact."""
    output, value = plan.task.outputs[name], pl.col("value")
    whole = output.whole or (plan.target.counted and name != "mean")
    value = (value.round() if whole else value).clip(max(output.minimum, 0), output.maximum).abs()  # never -0.0
    return part.with_columns(value, output_type=pl.lit(name))


def _check(table: pl.DataFrame, plan: SubmissionPlan, warn: Warn) -> None:
    """The rest of the round may need other targets, whose rows the user adds from other runs."""
    ours = {name: Choices(optional=(value,)) for name, value in plan.target.keys.items()}
    alone = replace(plan.round, tasks=(replace(plan.task, ids={**plan.task.ids, **ours}),))
    if broken := list(faults(table.select(*alone.id_columns, *OUTPUT_COLUMNS), alone)):
        raise EpivaneError("The hub would reject this submission:" + "".join(f"\n  {fault}" for fault in broken))
    if alone != plan.round:
        for fault in faults(table, plan.round):
            warn(f"The hub needs more than this target in a submission: {fault}.")
