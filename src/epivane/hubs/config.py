"""Reading a hub's tasks.json."""

import json
import os
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from epivane.core.errors import EpivaneError
from epivane.hubs.tasks import Choices, Hub, ModelTask, Output, Round, Sampling, Target, spell_value

_LARGEST_FILE = 50_000_000
_DATA_TYPES: dict[str, pl.DataType] = {
    "character": pl.String(),
    "double": pl.Float64(),
    "integer": pl.Int32(),
    "logical": pl.Boolean(),
    "Date": pl.Date(),
}


def find_tasks(folders: Iterable[Path]) -> Path | None:
    """The configuration of the first of these folders that is a hub."""
    paths = (folder / name for folder in folders for name in ("hub-config/tasks.json", "tasks.json"))
    return next((path for path in paths if path.is_file()), None)


def read_hub(path: str | os.PathLike[str]) -> Hub:
    remedy = "Give the hub's hub-config/tasks.json."
    if not Path(path).is_file() or Path(path).stat().st_size > _LARGEST_FILE:
        raise EpivaneError(f"`--tasks {path}` is not a file of at most 50 MB. {remedy}")
    try:
        config = json.loads(Path(path).read_bytes())
        first, *others = (_round(one, config.get("derived_task_ids")) for one in config["rounds"])
        return Hub((first, *others), _types(config))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise EpivaneError(f"`--tasks {path}` is not a hubverse task configuration: {cause}. {remedy}") from None


def _round(config: Any, derived: Any) -> Round:
    tasks = tuple(map(_model_task, config["model_tasks"]))
    column = config["round_id"] if config["round_id_from_variable"] else None
    names = {name: None for task in tasks for name in task.ids[column].allowed} if column else [config["round_id"]]
    end = config.get("submissions_due", {}).get("end", 0)
    deadline = date.fromisoformat(end) if isinstance(end, str) else int(end)
    return Round(tuple(names), column, tasks, tuple(config.get("derived_task_ids") or derived or ()), deadline)


def _model_task(config: Any) -> ModelTask:
    return ModelTask(
        {name: _choices(values) for name, values in config["task_ids"].items()},
        {name: _output(output) for name, output in config["output_type"].items()},
        tuple(map(_target, config["target_metadata"])),
    )


def _target(config: Any) -> Target:
    unit = config["time_unit"] if config["is_step_ahead"] else None
    return Target(config["target_id"], dict(config["target_keys"] or {}), str(config["target_units"]), unit)


def _values(config: Any, part: str) -> list[Any]:
    return [value for value in config.get(part) or [] if value not in (None, "NA")]


def _choices(config: Any) -> Choices:
    return Choices(
        tuple(map(spell_value, _values(config, "required"))), tuple(map(spell_value, _values(config, "optional")))
    )


def _output(config: Any) -> Output:
    ids, parameters, value = config.get("output_type_id", {}), config.get("output_type_id_params"), config["value"]
    # Before version 4 of the schema, the IDs said whether their output type was required.
    required = config.get("is_required", (parameters or {}).get("is_required", bool(ids.get("required"))))
    choices = Choices(anything=True) if parameters else _choices(ids)
    bounds = {name: float(value[name]) for name in ("minimum", "maximum") if name in value}
    return Output(required, choices, parameters and _sampling(parameters), value["type"] == "integer", **bounds)


def _sampling(config: Any) -> Sampling:
    units = config.get("compound_taskid_set")
    return Sampling(
        int(config["min_samples_per_task"]),
        int(config["max_samples_per_task"]),
        config["type"] == "integer",
        int(config["max_length"]) if "max_length" in config else None,
        None if units is None else tuple(units),
    )


def _types(config: Any) -> dict[str, pl.DataType]:
    """For each column, the simplest type that holds its values in every round."""
    kinds: dict[str, set[str]] = {"output_type": {"character"}, "output_type_id": set(), "value": set()}
    for task in (task for one in config["rounds"] for task in one["model_tasks"]):
        for name, values in task["task_ids"].items():
            kinds.setdefault(name, set()).update(_kinds(values))
        for output in task["output_type"].values():
            kinds["value"].add(output["value"]["type"])
            kinds["output_type_id"] |= _kinds(output.get("output_type_id", {}))
            if "output_type_id_params" in output:
                kinds["output_type_id"].add(output["output_type_id_params"]["type"])
    if (stated := config.get("output_type_id_datatype", "auto")) != "auto":
        kinds["output_type_id"] = {stated}
    return {name: _DATA_TYPES[_simplest(own)] for name, own in kinds.items()}


def _kinds(config: Any) -> set[str]:
    values = _values(config, "required") + _values(config, "optional")
    if values and all(isinstance(value, str) for value in values):
        dates = pl.Series(values).str.to_date("%Y-%m-%d", strict=False)
        return {"character" if dates.has_nulls() else "Date"}
    return {{bool: "logical", int: "integer", float: "double"}.get(type(value), "character") for value in values}


def _simplest(kinds: set[str]) -> str:
    if len(kinds) == 1:
        return next(iter(kinds))
    return "double" if kinds == {"integer", "double"} else "character"
