"""A hub's folder: its configuration, its observations, and the place of a submission."""

import json
import re
from collections.abc import Mapping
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
from epivane.hubs.definitions import Definition
from epivane.hubs.rounds import find_zero, is_plain, list_targets
from epivane.hubs.tasks import Hub, ModelTask, Target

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
        self, task: ModelTask, target: Target, day: date, today: date, warn: Warn
    ) -> tuple[pl.DataFrame, dict[str, Any], date]:
        """A target's cases as known `today`, the options that read them, and the day that names horizon 0."""
        tables = self.tables[target.name]
        rows, keys = target_data.gather_observations(tables, list(task.series_ids(target)))
        zero = find_zero(day, task, target, self.definitions[target.name], cast(date, rows["date"].max()))
        last = min(today - timedelta(1), zero)
        rows = target_data.keep_known(rows, keys, today, last, warn)
        if target.counted:
            rows = target_data.with_populations(rows, target_data.find_populations(tables, self.folder))
        frequency = next((name for name, one in FREQUENCIES.items() if one.unit == target.time_unit), None)
        options = {"until": last, "frequency": frequency, "measure": _MEASURES.get(target.units.lower(), "rate")}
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
