"""A hub's folder: its configuration, its observations, and the place of a submission."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Self, cast

import polars as pl

from epivane.core.errors import EpivaneError
from epivane.core.frequency import FREQUENCIES
from epivane.core.notes import Warn
from epivane.hubs import target_data
from epivane.hubs.config import find_tasks, read_hub
from epivane.hubs.definitions import CHANGE, Definition
from epivane.hubs.rounds import find_zero, is_plain, list_targets
from epivane.hubs.tasks import Hub, ModelTask, Target
from epivane.options.declaring import as_tuple
from epivane.reading.files.sources import read_table

_OWN_READING = {"date", "where", "as_of", "reported", "today", "population", "decimal", "missing"}
_MEASURES = {"count": "cases", "percentage": "percent", "percent": "percent"}  # by the target's units; others are rates


@dataclass(frozen=True, eq=False)
class Clone:
    folder: Path
    config: Hub
    definitions: Mapping[str, Definition]

    @classmethod
    def open(cls, folder: Path, tasks: Path | None, definitions: Mapping[str, Definition]) -> Self:
        if not folder.is_dir() or not (tasks := tasks or find_tasks([folder])):
            raise EpivaneError(f"{folder} is not a folder with hub-config/tasks.json. Give a clone of the hub.")
        return cls(folder, read_hub(tasks), definitions)

    @cached_property
    def tables(self) -> dict[str, dict[Path, pl.DataFrame]]:
        """Each target's observations, by their files."""
        every = (pair for one in self.config.rounds for pair in list_targets(one))
        plain = {target.name: target for task, target in every if is_plain(task, target, self.definitions)}
        return target_data.sort_by_target(target_data.read_tables(self.folder), [*plain.values()], self.definitions)

    def read_known(
        self, task: ModelTask, target: Target, day: date, today: date, covariates: Sequence[str], warn: Warn
    ) -> tuple[pl.DataFrame, dict[str, Any], date]:
        """A target's cases as known `today`, the options that read them, and the day that names horizon 0.

        `covariates` are other targets. Those that have values for the same series become columns.
        """
        tables = self.tables[target.name]
        rows, keys = target_data.gather_observations(tables, list(task.series_ids(target)))
        zero = find_zero(day, task, target, self.definitions[target.name], cast(date, rows["date"].max()))
        last = min(today - timedelta(1), zero)
        rows = target_data.keep_known(rows, keys, today, last, warn)
        for name in covariates:
            other, its_keys = target_data.gather_observations(self.tables[name], keys)
            if its_keys == keys and len(other.filter(pl.col("date") <= last).join(rows, [*keys, "date"], "semi")):
                other = target_data.keep_newest(target_data.keep_known(other, keys, today, last, warn), keys)
                rows = rows.join(other.rename({"value": name}), [*keys, "date"], "left", maintain_order="left")
        if target.counted:
            rows = target_data.with_populations(rows, target_data.find_populations(tables, self.folder))
        frequency = next((name for name, one in FREQUENCIES.items() if one.unit == target.time_unit), None)
        measure = _MEASURES.get(target.units.lower(), "rate")
        options: dict[str, Any] = {"until": last, "frequency": frequency, "measure": measure}
        options["covariate"] = [name for name in covariates if name in rows.columns]
        return rows, target_data.how_to_read(rows, keys) | options, zero

    def place(self, round_name: str, model_id: str) -> Path:
        """Of a submission: as CSV, unless the hub takes only other formats."""
        if not re.fullmatch(r"\w+-\w+", model_id, re.ASCII):
            raise EpivaneError(
                f"`--model-id {model_id!r}` must be TEAM-MODEL, each of letters, digits and underscores alone."
            )
        path = self.folder / "hub-config" / "admin.json"
        try:
            formats = json.loads(path.read_bytes()).get("file_format", ["csv"]) if path.is_file() else ["csv"]
            suffix = "csv" if "csv" in formats else "parquet"
        except (ValueError, AttributeError, TypeError) as error:
            raise EpivaneError(f"Cannot read {path}: {error}. Restore the hub's own file.") from None
        return self.folder / "model-output" / model_id / f"{round_name}-{model_id}.{suffix}"


def find_truth(
    data: object, target: str, definitions: Mapping[str, Definition], ids: Sequence[str], options: Mapping[str, Any]
) -> tuple[object, dict[str, Any]]:
    """The newest values behind a target, from a hub's folder or one of its tables, and the options that read them.

    Cases in any other form, or that the user has said how to read, are given back as they are.
    """
    source, path = definitions[target].of or target, Path(data) if isinstance(data, str | os.PathLike) else None
    if path and path.is_dir() and find_tasks([path]):
        if not (tables := Clone.open(path, None, definitions).tables.get(source)):
            raise EpivaneError(f"No table in the target-data of {path} holds {source!r}. Name the file of cases.")
    elif options.keys() & {"sheet", "encoding"} or not (path.is_file() if path else hasattr(data, "columns")):
        return data, {}
    else:
        table = read_table(data)
        is_tidy = target_data.is_tidy(table, ids, options.get("value"), as_tuple(options.get("by")))
        if options.keys() & _OWN_READING or not is_tidy:
            return data, {"by": [name for name in ids if name in table.columns]} if "by" not in options else {}
        if "target" in table.columns and (own := table.filter(pl.col("target").cast(pl.String) == source)).height:
            table = own
        tables = {path or Path("The cases"): table}
    rows, keys = target_data.gather_observations(tables, ids)
    rows = target_data.keep_newest(rows, keys)
    if definitions[target].kind == CHANGE:
        folder = path and (path if path.is_dir() else path.absolute().parent)
        rows = target_data.with_populations(rows, target_data.find_populations(tables, folder))
    return rows, target_data.how_to_read(rows, keys) | {name: options[name] for name in options.keys() & {"blanks"}}
