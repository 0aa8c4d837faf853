"""Submissions to a forecast hub."""

import datetime
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from epivane.api.job import Job, build_model
from epivane.api.options import Source, running
from epivane.core.errors import EpivaneError, suggest
from epivane.hubs.config import read_hub
from epivane.hubs.files import FILE_NAME, name_faults, read_submission
from epivane.hubs.plan import Request, plan
from epivane.hubs.rules import faults, type_faults
from epivane.hubs.submission import check_scale, submission
from epivane.pipeline.forecasting import check_horizon, outlook

Place = str | os.PathLike[str]


def hub_request(
    format: str,
    horizon: int | None,
    target: str | None,
    reference_date: str | datetime.date | None,
    tasks: Place | None,
    samples: int | None,
    location: str | None,
) -> Request | None:
    """What `forecast`'s options ask of a hub submission; None for an ordinary table."""
    if format not in ("table", "hubverse"):
        raise EpivaneError(f"There is no format {format!r}. {suggest(format, ['table', 'hubverse'])}")
    if format == "table":
        if any(option is not None for option in (target, reference_date, tasks, samples, location)):
            raise EpivaneError(
                "`--target`, `--reference-date`, `--tasks`, `--samples` and `--location` need `--format hubverse`."
            )
        return None
    if not target or reference_date is None:
        raise EpivaneError('`--format hubverse` needs `--target`, such as "wk inc flu hosp", and `--reference-date`.')
    try:
        day = datetime.datetime.fromisoformat(str(reference_date)).date()
    except ValueError:
        raise EpivaneError(f"`--reference-date {reference_date!r}` is not a date like 2024-01-06.") from None
    return Request(target, day, None if tasks is None else read_hub(tasks), samples, location, horizon)


def hub_table(
    data: Source, model: str, transform: str | None, request: Request, options: Mapping[str, Any]
) -> tuple[Job, pl.DataFrame]:
    spec = build_model(model, transform, options)
    job = Job.open(data, options)
    if request.horizon is not None:
        check_horizon(request.horizon, job.panel)
    planned = plan(request, job.panel, counted=all(series.holds_counts for series in job.panel))
    check_scale(planned, job.panel)
    with running(job.options) as run:
        made = outlook(spec, job.panel, planned.steps, job.exclusions, run)
        job.report_failures(made.failures)
        return job, submission(planned, made.rows(), job.panel, run)


def validate(file: Place, tasks: Place) -> list[str]:
    """The rules of the hub's `tasks.json` that a submission breaks, each with an example; empty if it passes."""
    hub, path = read_hub(tasks), Path(file)
    table = read_submission(path)
    in_table = [str(table[one.column][0]) for one in hub.rounds if one.column in table.columns and len(table)]
    in_name = FILE_NAME.fullmatch(path.name)
    name = in_table[0] if in_table else in_name["round"] if in_name else hub.rounds[0].names[0]
    types = type_faults(table, hub.types) if path.suffix == ".parquet" else ()
    return [*name_faults(path, name), *types, *faults(table, hub.round(name))]
