"""The hubverse's rules for a model-output table, after the checks of its hubValidations package."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from epivane.core.errors import list_briefly
from epivane.hubs.tasks import (
    ORIGIN_NAMES,
    OUTPUT_COLUMNS,
    TARGET_DATE_NAMES,
    Choices,
    ModelTask,
    Output,
    Round,
    Sampling,
    first_of,
    spell_value,
)

_TYPE, _ID, _VALUE = map(pl.col, OUTPUT_COLUMNS)
_PMF_TOLERANCE = 1.5e-8  # that of R's all.equal


def type_faults(table: pl.DataFrame, types: Mapping[str, pl.DataType]) -> Iterator[str]:
    for name, kind in table.schema.items():
        if kind != types.get(name, kind):
            yield f"the column {name} is {kind}, where the hub has {types[name]}"


def faults(table: pl.DataFrame, hub_round: Round) -> Iterator[str]:
    """Each rule that the table breaks, with an example."""
    columns = [*hub_round.id_columns, *OUTPUT_COLUMNS]
    if set(table.columns) != set(columns):
        yield f"the columns must be {', '.join(columns)}, not {list_briefly(table.columns, 20)}"
        return
    if table.is_empty():
        yield "there are no rows"
        return
    rows = _as_text(table)
    if hub_round.column and rows[hub_round.column].n_unique() > 1:
        yield f"{hub_round.column} must be the same in every row"
        return
    owners = pl.coalesce(pl.when(_belongs(task, hub_round)).then(index) for index, task in enumerate(hub_round.tasks))
    rows = rows.with_columns(_task=owners)
    if rows["_task"].has_nulls():
        yield from _stray_faults(rows.filter(pl.col("_task").is_null()), hub_round)
        return
    yield from _fault("rows are repeated", rows.filter(rows.drop("value").is_duplicated()))
    shared = rows.filter(_TYPE == "sample", pl.col("_task").n_unique().over("output_type", "output_type_id") > 1)
    yield from _fault("a sample ID is used in more than one modelling task", shared)
    for index, task in enumerate(hub_round.tasks):
        yield from _task_faults(rows.filter(pl.col("_task") == index), task)


def _fault(rule: str, rows: pl.DataFrame) -> Iterator[str]:
    if len(rows):
        cells = (f"{name} {value}" for name, value in rows.row(0, named=True).items() if name != "_task")
        yield f"{rule} ({len(rows):,} in all), as at {', '.join(cells)}"


def _as_text(table: pl.DataFrame) -> pl.DataFrame:
    """Cells as the configuration spells them, so that a level of 0.100 is 0.1, and values as numbers."""
    rows = table.select(pl.exclude("value").cast(pl.String), _VALUE.cast(pl.Float64, strict=False))
    levels = rows.filter(_TYPE.is_in(["quantile", "cdf"])).select(_ID.unique())
    numbers = levels.select(_ID, _ID.cast(pl.Float64, strict=False).alias("number")).drop_nulls()
    spelling = {text: spell_value(number) for text, number in numbers.iter_rows()}
    return rows.with_columns(pl.when(_TYPE.is_in(["quantile", "cdf"])).then(_ID.replace(spelling)).otherwise(_ID))


def _among(column: pl.Expr, choices: Choices) -> pl.Expr:
    if choices.anything:
        return column.is_not_null()
    return column.is_in(choices.allowed).fill_null(False) if choices.allowed else column.is_null()


def _belongs(task: ModelTask, hub_round: Round) -> pl.Expr:
    outputs = ((name == _TYPE) & _among(_ID, output.ids) for name, output in task.outputs.items())
    ids = (_among(pl.col(name), task.ids.get(name, Choices())) for name in hub_round.id_columns)
    return pl.all_horizontal(*ids, pl.any_horizontal(outputs))


def _stray_faults(rows: pl.DataFrame, hub_round: Round) -> Iterator[str]:
    for name in hub_round.id_columns:
        known = pl.any_horizontal(_among(pl.col(name), task.ids.get(name, Choices())) for task in hub_round.tasks)
        if unknown := rows.filter(~known)[name].unique(maintain_order=True).to_list():
            yield f"the hub has no {name} {list_briefly(unknown)}"
            rows = rows.filter(known)
    yield from _fault("no modelling task takes this combination of task IDs and output", rows)


def _task_faults(rows: pl.DataFrame, task: ModelTask) -> Iterator[str]:
    ids = [name for name in task.ids if name not in TARGET_DATE_NAMES or "horizon" not in task.ids]
    yield from _date_faults(rows, task)
    yield from _fault("required rows are missing", _find_missing(rows, task, ids))
    for name, output in task.outputs.items():
        own = rows.filter(name == _TYPE)
        yield from _value_faults(own, output)
        if name in ("quantile", "cdf"):
            rank = _ID.cast(pl.Float64) if name == "quantile" else _ID.cast(pl.Enum(output.ids.allowed))
            yield from _fault(f"{name} values decrease", own.sort(rank).filter(_VALUE.diff().over(ids) < 0))
        elif name == "pmf":
            off = (_VALUE.sum().over(ids) - 1).abs() > _PMF_TOLERANCE
            yield from _fault("probabilities do not sum to 1", own.filter(off))
        elif output.sampling:
            yield from _sample_faults(own, ids, output.sampling)


def _date_faults(rows: pl.DataFrame, task: ModelTask) -> Iterator[str]:
    """FluSight's rule, so it holds only for hubs that count from a `reference_date`."""
    end = first_of(TARGET_DATE_NAMES, task.ids)
    if end and {ORIGIN_NAMES[0], "horizon"} <= set(task.ids) and all(one.time_unit == "week" for one in task.targets):
        start, stop = (pl.col(name).str.to_date("%Y-%m-%d", strict=False) for name in (ORIGIN_NAMES[0], end))
        wrong = (stop - start).dt.total_days() != 7 * pl.col("horizon").cast(pl.Int64, strict=False)
        yield from _fault(f"{end} is not reference_date plus horizon weeks", rows.filter(wrong))


def _find_missing(rows: pl.DataFrame, task: ModelTask, ids: Sequence[str]) -> pl.DataFrame:
    """A task that is submitted brings with it those of every required value, and each needs the required outputs."""
    wanted = rows.select(ids).unique(maintain_order=True)
    required = {name: task.ids[name].required for name in ids if task.ids[name].required}
    if rows.is_empty() and required and all(name in required for one in task.targets for name in one.keys):
        ids, wanted = list(required), pl.DataFrame({name: values[:1] for name, values in required.items()})
    for name, values in required.items():
        others = wanted.join(pl.DataFrame({"_value": values}), how="cross").with_columns(pl.col("_value").alias(name))
        wanted = pl.concat([wanted, others.select(ids)]).unique(maintain_order=True)
    parts = []
    for name, output in task.outputs.items():
        own = rows.filter(name == _TYPE)
        needed = (wanted if output.required else own.select(ids).unique()).with_columns(output_type=pl.lit(name))
        if output.ids.required:
            needed = needed.join(pl.DataFrame({"output_type_id": output.ids.required}), how="cross")
        parts.append(needed.join(own, on=needed.columns, how="anti", nulls_equal=True).sort(pl.all()))
    return pl.concat(parts, how="diagonal")


def _value_faults(rows: pl.DataFrame, output: Output) -> Iterator[str]:
    finite = _VALUE.is_finite().fill_null(False)
    yield from _fault("values are not numbers", rows.filter(~finite))
    outside = rows.filter(finite, ~_VALUE.is_between(output.minimum, output.maximum))
    yield from _fault(f"values lie outside {output.minimum:g} to {output.maximum:g}", outside)
    if output.whole:
        yield from _fault("values are not whole numbers", rows.filter(finite, _VALUE % 1 != 0))


def _sample_faults(rows: pl.DataFrame, ids: Sequence[str], sampling: Sampling) -> Iterator[str]:
    if sampling.whole_ids:
        yield from _fault("sample IDs are not whole numbers", rows.filter(~_ID.str.contains(r"^\d+$")))
    if longest := sampling.longest_id:
        yield from _fault(f"sample IDs are longer than {longest}", rows.filter(_ID.str.len_chars() > longest))
    counts = rows.group_by(ids, maintain_order=True).agg(samples=pl.len())
    wrong = counts.filter(~pl.col("samples").is_between(sampling.fewest, sampling.most))
    yield from _fault(f"tasks do not have {sampling.fewest} to {sampling.most} samples", wrong)
    spanned = [name for name in ids if name not in (sampling.units or ids)]
    if spanned:
        units = [name for name in ids if name not in spanned]
        partial = pl.len().over(*units, "output_type_id") < pl.struct(spanned).n_unique()
        yield from _fault(f"samples do not each cover every {' and '.join(spanned)}", rows.filter(partial))
