"""Submissions to a forecast hub."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, Literal, Unpack

import polars as pl

from epivane.api.command import table_command
from epivane.api.job import Job
from epivane.api.notes import group_causes
from epivane.api.results import Result
from epivane.core.calendar import SATURDAY
from epivane.core.errors import EpivaneError, suggest
from epivane.core.notes import Note, Notify
from epivane.hubs.clone import Clone
from epivane.hubs.config import read_hub
from epivane.hubs.definitions import read_definitions
from epivane.hubs.files import name_faults
from epivane.hubs.flusight import like_flusight
from epivane.hubs.keys import populations_of
from epivane.hubs.outputs import ForecastValues
from epivane.hubs.plan import Origin, TargetPlan, count_steps, plan_target, with_samples
from epivane.hubs.rounds import (
    choose_targets,
    find_deadline,
    find_plain,
    find_source,
    find_zero,
    parse_day,
    wants_joint,
)
from epivane.hubs.submission import check_scale, check_submission, join_targets, make_target
from epivane.hubs.target_data import list_files
from epivane.hubs.tasks import ModelTask, Round, Target
from epivane.options.commands import ForecastOptions, SubmitOptions
from epivane.options.declaring import FilePath, as_tuple
from epivane.options.shared import ModelChoice, Source
from epivane.pipeline.training import check_horizon
from epivane.writing.frames import records_by_series

_FORMATS = (".csv", ".parquet")


class Submission(Result):
    by = ("location",)

    def _tables_for(self, suffix: str) -> Mapping[str, pl.DataFrame]:
        table = self._frames["submission"]
        whole = suffix == ".csv" and (table["value"] % 1 == 0).all()  # 12, not 12.0; Parquet must keep the hub's type
        return {"submission": table.cast({"value": pl.Int64}) if whole else table}

    def _records(self) -> list[dict[str, Any]]:
        return records_by_series(self._tables_for(".csv"), self.by)


@table_command
def submit(hub: FilePath, model: ModelChoice = "auto", **options: Unpack[SubmitOptions]) -> Result:
    """Forecast every target of a hub's round from the hub's own data, as it was known then.

    With `model_id`, the file is written in its place under the hub's `model-output`.

    Returns
    -------
    DataFrame
        The submission, which has passed the hub's rules.

    Examples
    --------
    >>> epivane.submit("FluSight-forecast-hub", reference_date="2025-01-11", model_id="team-model")  # doctest: +SKIP
    """
    given = dict[str, Any](options)
    clone = Clone.open(Path(hub), given.get("tasks"), read_definitions(given.get("definitions")))
    if "reference_date" not in given:
        names = [name for one in clone.config.rounds for name in one.names]
        raise EpivaneError(f"Name the round with `--reference-date`, from {min(names)} to {max(names)}.")
    day = parse_day(given["reference_date"], "--reference-date")
    hub_round = clone.config.round(str(day))
    place = clone.place(hub_round.name_on(day), given["model_id"]) if "model_id" in given else None
    job = Job(None, given, *list_files(clone.folder), formats=_FORMATS)
    job.model(model)  # a mistyped one is refused before the data are read
    parts = _forecast_round(job, model, clone, hub_round, day)
    table = join_targets([part for _, part in parts], clone.config.types)
    check_submission(table, hub_round, None, job.warn)
    if place and "output" not in given:
        place.parent.mkdir(parents=True, exist_ok=True)
        job.check_output(given.setdefault("output", place), _FORMATS)
    if "output" in given:
        made = ", ".join(dict.fromkeys(plan.target.name for plan, _ in parts))
        job.notify(Note(f"{given['output']}: {len(table):,} rows, of {made}.", "remark"))
    return Submission(job, {"submission": table})


def submit_cases(data: Source, model: ModelChoice, options: ForecastOptions) -> Submission:
    """One target, from the user's own cases."""
    if "plot" in options:
        raise EpivaneError("`--plot` does not go with a hub submission. Draw it without `--format hubverse`.")
    if not (name := options.get("target")) or "reference_date" not in options:
        raise EpivaneError('`--format hubverse` needs `--target`, such as "wk inc flu hosp", and `--reference-date`.')
    zero = day = parse_day(options["reference_date"], "--reference-date")
    definitions = read_definitions()
    if hub := read_hub(tasks) if (tasks := options.get("tasks")) else None:
        zero = find_zero(day, *find_plain(hub.round(str(day)), name, definitions), definitions[name])
    job = Job(data, {**_choose_weeks(zero), **options}, tasks, formats=_FORMATS)
    job.model(model)
    if "horizon" in options:
        check_horizon(job.horizon, job.panel)
    origin = Origin.of(job.panel, day, zero, job.warn)
    config = hub or like_flusight(name, origin, options.get("horizon"))
    hub_round = config.round(str(day))
    plan = plan_target(*find_plain(hub_round, name, definitions), definitions[name], origin, options, job.warn)
    plan = with_samples(plan, options.get("samples"), by_default=False)
    table = join_targets([make_target(plan, _forecast(job, model, [plan]), hub_round, job.warn)], config.types)
    check_submission(table, hub_round, plan, job.warn)
    if hub and (path := options.get("output")):
        job.warn(*(f"Before you submit: {fault}." for fault in name_faults(Path(path), hub_round.name_on(day))))
    return Submission(job, {"submission": table})


def _choose_weeks(zero: date) -> dict[str, str]:
    return {"weeks": "mmwr"} if zero.weekday() == SATURDAY else {}


def _forecast(job: Job, model: ModelChoice, plans: Sequence[TargetPlan]) -> ForecastValues:
    for plan in plans:
        check_scale(plan, job.training.checked.tamed)
    steps = count_steps(plans)
    return ForecastValues(job.sampler(job.forecast(job.fit(job.model(model), steps), steps)), populations_of(job.cases))


def _forecast_round(
    job: Job, model: ModelChoice, clone: Clone, hub_round: Round, day: date
) -> list[tuple[TargetPlan, pl.DataFrame]]:
    """A target that cannot be given is left out with a note, unless it was named or no other is left."""
    named, parts = as_tuple(job.options.get("target")), []
    by_source: dict[str, list[tuple[ModelTask, Target]]] = {}
    left_out: dict[str, Note] = {}
    for task, target in choose_targets(hub_round, named):
        if (source := find_source(task, target, clone.definitions)) is None:
            left_out[target.name] = Note("The hub defines it only in prose. Describe it with `--definitions`.")
        elif source not in clone.tables:
            left_out[target.name] = Note(f"No table in the hub's target-data holds {source!r}.")
        else:
            by_source.setdefault(source, []).append((task, target))
    today = parse_day(job.options.get("today", find_deadline(hub_round, day)), "--today")
    covariates = _choose_covariates(job, model, clone)
    for source, targets in by_source.items():
        notify = partial(_notify, job, f"{source}: " * (len(by_source) > 1))
        with _leaving_out([target for _, target in targets], left_out, "failure"):
            plain, others = (
                find_plain(hub_round, source, clone.definitions),
                [one for one in covariates if one != source],
            )
            own, origin = _open_source(job, notify, clone, plain, day, today, others)
            plans = []
            for task, target in targets:
                with _leaving_out([target], left_out, "warning"):
                    plans.append(plan_target(task, target, clone.definitions[target.name], origin, {}, own.warn))
            if plans := [with_samples(plan, job.options.get("samples"), by_default=True) for plan in plans]:
                forecast = _forecast(own, model, plans)
            for plan in plans:
                with _leaving_out([plan.target], left_out, "warning"):
                    parts.append((plan, make_target(plan, forecast, hub_round, own.warn)))
    if not parts or (named and left_out):
        causes = group_causes({(name,): note.text for name, note in left_out.items()}, len(left_out))
        raise EpivaneError(f"Could not forecast these targets:{causes}")
    for name, note in left_out.items():
        job.notify(replace(note, text=f"Left out the target {name!r}. {note.text}"))
    return parts


def _choose_covariates(job: Job, model: ModelChoice, clone: Clone) -> Sequence[str]:
    """`auto` uses only those that help. Any other model would take in all that it is given."""
    named = as_tuple(job.options.get("covariate"))
    for name in sorted(set(named) - clone.tables.keys()):
        raise EpivaneError(f"`--covariate`: the hub has no data of a target {name!r}. {suggest(name, clone.tables)}")
    return named or (sorted(clone.tables) if model == "auto" else ())


def _open_source(
    job: Job, notify: Notify, clone: Clone, source: tuple[ModelTask, Target], day: date, today: date, others: list[str]
) -> tuple[Job, Origin]:
    """A job of its own for one target's data."""
    rows, reading, zero = clone.read_known(*source, day, today, others, lambda text: notify(Note(text)))
    passed = {name: one for name, one in job.options.items() if name not in ("output", "today")}
    own = Job(rows, passed | _choose_weeks(zero) | reading | {"on_note": notify}, finds_totals=wants_joint(*source))
    return own, Origin.of(own.panel, day, zero, own.warn)


def _notify(job: Job, opening: str, note: Note) -> None:
    job.notify(replace(note, text=opening + note.text))


@contextmanager
def _leaving_out(
    targets: Sequence[Target], notes: dict[str, Note], kind: Literal["warning", "failure"]
) -> Iterator[None]:
    try:
        yield
    except EpivaneError as error:
        notes.update({target.name: Note(error.text, kind) for target in targets})
