"""Targets' rows as one hubverse model-output table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from epivane.core.errors import EpivaneError, list_briefly
from epivane.core.notes import Warn
from epivane.core.panel import Panel
from epivane.core.quantiles import LEVELS
from epivane.hubs.keys import target_dates
from epivane.hubs.outputs import ForecastValues, make_rows
from epivane.hubs.plan import TargetPlan
from epivane.hubs.rules import faults
from epivane.hubs.tasks import ORIGIN_NAMES, OUTPUT_COLUMNS, TARGET_DATE_NAMES, Choices, Round
from epivane.pipeline.training import MAX_ROWS


def check_scale(plan: TargetPlan, panel: Panel) -> None:
    """Refuse what would fill the disk, and values that the hub's bounds would silently cut, such as percentages."""
    if len(plan.series) * len(plan.periods) * (plan.samples + len(LEVELS)) > MAX_ROWS:
        raise EpivaneError(f"The submission would be past the limit of {MAX_ROWS:,} rows. Lower `--samples`.")
    bounds = [output.maximum for name, output in plan.task.outputs.items() if name not in ("pmf", "cdf")]
    for series in (panel.series[position] for position in plan.series["position"]):
        if bounds and (highest := series.known.max(initial=0)) > min(bounds):
            raise EpivaneError(
                f"The hub takes {plan.target.name!r} up to {min(bounds):g}, but {series.name} reaches {highest:g}. "
                "Give the cases in the target's units, such as proportions for percentages."
            )


def make_target(plan: TargetPlan, forecast: ForecastValues, hub_round: Round, warn: Warn) -> pl.DataFrame:
    """The round's columns, and `_sample`: what tells a sample from others of the same number."""
    panel = forecast.made.training.panel
    if (rows := make_rows(plan, forecast)).is_empty():
        raise EpivaneError("None of the hub's series has the values and the population that this target needs.")
    if lacking := set(plan.series["position"]) & set(forecast.made.positions) - set(rows["position"]):
        names = list_briefly(sorted(panel.series[position].name for position in lacking))
        warn(f"Left out of {plan.target.name!r}, for lack of a population or of a value to compare with: {names}.")
    rows = rows.join(plan.series, on="position", maintain_order="left")
    horizons = rows["period"] - plan.origin.reference
    ends = pl.Series(target_dates(plan.origin.zero, horizons.fill_null(0).to_numpy(), panel.calendar))
    given = {"horizon": pl.lit(horizons)} | dict.fromkeys(ORIGIN_NAMES, pl.lit(plan.origin.day))
    given |= dict.fromkeys(TARGET_DATE_NAMES, pl.lit(ends))
    absent = {
        name: given.get(name, pl.lit(None)) if plan.task.allowed(name) else pl.lit(None)
        for name in hub_round.id_columns
        if name not in rows.columns
    }
    rows = rows.with_columns(**absent).with_columns(pl.col(hub_round.id_columns).cast(pl.String))
    sampling = plan.task.outputs["sample"].sampling if plan.samples else None
    units = plan.series.columns[1:] if sampling is None or sampling.units is None else sampling.units
    sample = pl.concat_str(pl.lit(hub_round.tasks.index(plan.task)), *units, separator="\0", ignore_nulls=True)
    return rows.select(*hub_round.id_columns, *OUTPUT_COLUMNS, _sample=sample)


def join_targets(parts: Sequence[pl.DataFrame], types: Mapping[str, pl.DataType]) -> pl.DataFrame:
    """With the hub's column types, and an ID for each sample that no other has."""
    table, is_sample = pl.concat(parts), pl.col("output_type") == "sample"
    samples = table.filter(is_sample).select("_sample", "output_type_id").unique(maintain_order=True)
    table = table.join(samples.with_row_index("_id", 1), samples.columns, "left", maintain_order="left")
    table = table.with_columns(
        output_type_id=pl.when(is_sample).then(pl.col("_id").cast(pl.String)).otherwise("output_type_id")
    )
    table = table.drop("_sample", "_id")
    days = [name for name in table.columns if types[name] == pl.Date]
    return table.with_columns(pl.col(days).str.to_date("%Y-%m-%d")).cast({name: types[name] for name in table.columns})


def check_submission(table: pl.DataFrame, hub_round: Round, alone: TargetPlan | None, warn: Warn) -> None:
    """A target that is written `alone` need not meet the whole round, since the user may add the others' rows."""
    own = hub_round
    if alone:
        ours = {name: Choices(optional=(value,)) for name, value in alone.target.keys.items()}
        own = replace(hub_round, tasks=(replace(alone.task, ids={**alone.task.ids, **ours}),))
    if broken := list(faults(table.select(*own.id_columns, *OUTPUT_COLUMNS), own)):
        raise EpivaneError("The hub would reject this submission:" + "".join(f"\n  {fault}" for fault in broken))
    if own != hub_round:
        for fault in faults(table, hub_round):
            warn(f"The hub needs more than this target in a submission: {fault}.")
