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
)

_TYPE, _ID, _VALUE = map(pl.col, OUTPUT_COLUMNS)
_PMF_TOLERANCE = 1e-7  # probabilities held in 32 bits can miss 1 by nearly this, and the hubs take them


def type_faults(table: pl.DataFrame, types: Mapping[str, pl.DataType]) -> Iterator[str]:
    """R has one type of integer and one of fraction, whatever their width in the file."""
    for name, kind in table.schema.items():
        wanted = types.get(name, kind)
        if kind != wanted and not (kind.is_numeric() and wanted.is_numeric() and kind.is_float() == wanted.is_float()):
            yield f"the column {name} is {kind}, where the hub has {wanted}"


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
        yield from _task_faults(rows.filter(pl.col("_task") == index), task, hub_round.derived)


def _fault(rule: str, rows: pl.DataFrame) -> Iterator[str]:
    """A column that is added to the rows, such as the sum that failed, is shown with the example."""
    if len(rows):
        cells = (f"{name} {value}" for name, value in rows.row(0, named=True).items() if name != "_task")
        yield f"{rule} ({len(rows):,} in all), as at {', '.join(cells)}"


def _as_text(table: pl.DataFrame) -> pl.DataFrame:
    """Cells as the hub compares them: a level of 0.50 is not 0.5, but a number may be padded with spaces."""
    if table["output_type_id"].dtype.is_float():
        table = table.with_columns(_ID.cast(pl.String).str.strip_suffix(".0"))
    text = pl.exclude("value").cast(pl.String)
    value = _VALUE.str.strip_chars() if table["value"].dtype == pl.String else _VALUE
    return table.select(text.str.replace(r"^ *(-?[\d.]+) *$", "$1"), value.cast(pl.Float64, strict=False))


def _among(column: pl.Expr, choices: Choices) -> pl.Expr:
    if choices.anything:
        return column.is_not_null()
    return column.is_in(choices.allowed).fill_null(False) if choices.allowed else column.is_null()


def _takes(name: str, tasks: Sequence[ModelTask]) -> pl.Expr:
    return pl.any_horizontal(_among(pl.col(name), task.ids.get(name, Choices())) for task in tasks)


def _belongs(task: ModelTask, hub_round: Round) -> pl.Expr:
    """A derived task ID need only have a value that some task of the round takes."""
    outputs = ((name == _TYPE) & _among(_ID, output.ids) for name, output in task.outputs.items())
    ids = (_takes(name, hub_round.tasks if name in hub_round.derived else [task]) for name in hub_round.id_columns)
    return pl.all_horizontal(*ids, pl.any_horizontal(outputs))


def _stray_faults(rows: pl.DataFrame, hub_round: Round) -> Iterator[str]:
    for name in hub_round.id_columns:
        known = _takes(name, hub_round.tasks)
        if unknown := rows.filter(~known)[name].unique(maintain_order=True).to_list():
            yield f"the hub has no {name} {list_briefly(unknown)}"
            rows = rows.filter(known)
    levels = [
        one for task in hub_round.tasks if "quantile" in task.outputs for one in task.outputs["quantile"].ids.allowed
    ]
    misspelt = ~_ID.is_in(levels) & _ID.cast(pl.Float64, strict=False).is_in([float(level) for level in levels])
    yield from _fault("levels are not spelled as in tasks.json, such as 0.50 for 0.5", rows.filter(misspelt))
    yield from _fault("no modelling task takes this combination of task IDs and output", rows.remove(misspelt))


def _task_faults(rows: pl.DataFrame, task: ModelTask, derived: Sequence[str]) -> Iterator[str]:
    derived = [*derived, *(TARGET_DATE_NAMES if "horizon" in task.ids else ())]
    ids = [name for name in task.ids if name not in derived]
    yield from _date_faults(rows, task)
    yield from _fault("required rows are missing", _find_missing(rows, task, ids))
    for name, output in task.outputs.items():
        own = rows.filter(name == _TYPE)
        yield from _value_faults(own, output)
        if name in ("quantile", "cdf"):
            rank = _ID.cast(pl.Float64) if name == "quantile" else _ID.cast(pl.Enum(output.ids.allowed))
            own = own.sort(rank).with_columns(after=_VALUE.shift().over(ids))
            yield from _fault(f"{name} values decrease", own.filter(pl.col("after") > _VALUE))
        elif name == "pmf":
            sums = own.group_by(ids, maintain_order=True).agg(sum=_VALUE.sum().round(12))
            yield from _fault("probabilities do not sum to 1", sums.filter((pl.col("sum") - 1).abs() > _PMF_TOLERANCE))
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
    """A task that is submitted brings with it those of every required value, and each needs the required outputs.

    A modelling task may be left out whole, unless each of its task IDs has required values.
    """
    wanted = rows.select(ids).unique(maintain_order=True)
    required = {name: task.ids[name].required for name in ids if task.ids[name].required}
    if rows.is_empty() and all(name in required for name in ids if task.ids[name].allowed):
        ids = list(required)
        wanted = pl.DataFrame({name: values[:1] for name, values in required.items()})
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
    if wrong.is_empty():
        fewer = counts.with_columns(elsewhere=pl.max("samples")).filter(pl.col("samples") < pl.col("elsewhere"))
        yield from _fault("tasks have unequal numbers of samples", fewer)
    if sampling.units is None or rows.is_empty():
        return
    # Samples may span more task IDs than the hub asks for, if all of them do.
    varies = rows.group_by(_ID).agg(pl.col(ids).n_unique() > 1).select(pl.col(ids).any()).row(0, named=True)
    if spanned := [name for name in ids if varies[name] or name not in sampling.units]:
        partial = pl.len().over(_ID) < pl.struct(spanned).n_unique()
        yield from _fault(f"samples do not each cover every {' and '.join(spanned)}", rows.filter(partial))
