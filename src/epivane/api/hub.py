"""Submissions to a forecast hub."""

import datetime
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from epivane.api.command import command
from epivane.api.job import Job
from epivane.api.results import Result
from epivane.core.calendar import SATURDAY
from epivane.core.errors import EpivaneError
from epivane.hubs.config import find_tasks, read_hub
from epivane.hubs.files import FILE_NAME, SUFFIXES, name_faults, read_hub_file
from epivane.hubs.plan import plan_submission
from epivane.hubs.rules import faults, type_faults
from epivane.hubs.submission import check_scale, make_submission
from epivane.hubs.tasks import Hub
from epivane.options.commands import ForecastOptions
from epivane.options.declaring import FilePath
from epivane.options.shared import ModelChoice, Source
from epivane.pipeline.training import check_horizon
from epivane.writing.frames import records_by_series


class Submission(Result):
    by = ("location",)

    def _tables_for(self, suffix: str) -> Mapping[str, pl.DataFrame]:
        table = self._frames["submission"]
        whole = suffix == ".csv" and (table["value"] % 1 == 0).all()  # 12, not 12.0; Parquet must keep the hub's type
        return {"submission": table.cast({"value": pl.Int64}) if whole else table}

    def _records(self) -> list[dict[str, Any]]:
        return records_by_series(self._tables_for(".csv"), self.by)


def submit(data: Source, model: ModelChoice, options: ForecastOptions) -> Submission:
    if "plot" in options:
        raise EpivaneError("`--plot` does not go with a hub submission. Draw it without `--format hubverse`.")
    if not options.get("target") or (date := options.get("reference_date")) is None:
        raise EpivaneError('`--format hubverse` needs `--target`, such as "wk inc flu hosp", and `--reference-date`.')
    try:
        day = datetime.datetime.fromisoformat(str(date)).date()
    except ValueError:
        raise EpivaneError(f"`--reference-date {date!r}` is not a date like 2024-01-06.") from None
    hub = read_hub(tasks) if (tasks := options.get("tasks")) else None
    weeks = {"weeks": "mmwr"} if day.weekday() == SATURDAY else {}
    job = Job(data, {**weeks, **options}, tasks, formats=(".csv", ".parquet"))
    chosen = job.model(model)
    if "horizon" in options:
        check_horizon(job.horizon, job.panel)
    plan = plan_submission(day, hub, options, job.panel, job.warn)
    check_scale(plan, job.training.checked.tamed)
    table = make_submission(plan, job.sampler(job.forecast(job.fit(chosen, plan.steps), plan.steps)), job.warn)
    if hub and (path := options.get("output")):
        for fault in name_faults(Path(path), str(day) if str(day) in plan.round.names else plan.round.names[0]):
            job.warn(f"Before you submit: {fault}.")
    return Submission(job, {"submission": table})


@command
def validate(file: FilePath, tasks: FilePath | None = None) -> list[str]:
    """Check a submission, or all those in a folder, against a forecast hub's rules.

    Returns
    -------
    list of str
        The rules that the file breaks, each with an example. It is empty if the file passes. For a folder, each
        begins with its file.

    Examples
    --------
    >>> epivane.validate("2024-01-06-team-model.csv", "hub-config/tasks.json")  # doctest: +SKIP
    []
    """
    path = Path(file)
    if not path.exists():
        raise EpivaneError(f"There is no file {path}. Give the path of a submission, or of a folder of them.")
    if not (tasks := tasks or find_tasks([path, *path.resolve().parents])):
        raise EpivaneError(f"{path} is not inside a hub's folder. Name the hub's configuration with `--tasks`.")
    hub = read_hub(tasks)
    if not path.is_dir():
        return _find_faults(path, hub)
    folder = path / "model-output" if (path / "model-output").is_dir() else path
    if not (files := sorted(one for one in folder.rglob("[!.]*") if one.suffix in SUFFIXES)):
        raise EpivaneError(f"The folder {folder} holds no CSV, Parquet or Arrow file. Name a submission.")
    found = []
    for one in files:
        try:
            own = _find_faults(one, hub)
        except EpivaneError as error:
            own = [str(error)]
        found += [f"{one.relative_to(path)}: {fault}" for fault in own]
    return found


def _find_faults(path: Path, hub: Hub) -> list[str]:
    table = read_hub_file(path)
    in_table = [str(table[one.column][0]) for one in hub.rounds if one.column in table.columns and len(table)]
    in_name = FILE_NAME.fullmatch(path.name)
    name = in_table[0] if in_table else in_name["round"] if in_name else hub.rounds[0].names[0]
    types = type_faults(table, hub.types) if path.suffix in (".parquet", ".arrow") else ()
    return [*name_faults(path, name), *types, *faults(table, hub.round(name))]
