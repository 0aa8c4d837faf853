"""Forecasts of any form, matched with the cases and each given its scores."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from epivane.api.job import Job
from epivane.core.errors import EpivaneError
from epivane.evaluation.nowcasts import score_beside_uncorrected
from epivane.evaluation.rolling import UNCORRECTED, score_rows
from epivane.hubs.clone import find_truth
from epivane.hubs.definitions import read_definitions
from epivane.hubs.files import is_hub_table, list_hub_files, read_forecast_files
from epivane.hubs.keys import populations_of
from epivane.hubs.outcomes import score_derived
from epivane.hubs.scoring import FORECAST, choose_target, ends_on_saturday, list_keys, pivot_quantiles, place_forecasts
from epivane.nowcasting.nowcast import MAX_WINDOW
from epivane.options.declaring import as_tuple
from epivane.options.shared import OneSource, Source
from epivane.reading.forecasts import parse_forecasts
from epivane.writing.frames import own_name


def open_scores(forecasts: OneSource, data: Source, options: Mapping[str, Any]) -> tuple[Job, pl.DataFrame, bool]:
    """The cases, the forecasts that have an outcome in them, and whether those are of single periods to come."""
    table = read_forecast_files(forecasts)
    job, rows, scores, ahead = (_score_hub if is_hub_table(table) else _score_table)(table, forecasts, data, options)
    if scores.is_empty():
        first, last = map(job.panel.calendar.label, rows["period"].sort()[[0, -1]])
        raise EpivaneError(
            f"Nothing can be scored yet: the forecasts run from {first} to {last}, "
            "and the cases have no value for any of them. Give a newer file of cases."
        )
    if left := rows.height - scores.filter(pl.col("model") != UNCORRECTED).height:
        job.warn(f"{left:,} of {rows.height:,} forecasts have no outcome in the cases, and are left out.")
    job.note_failures(job.cases.failures)
    return job, scores, ahead


def _score_hub(
    table: pl.DataFrame, forecasts: OneSource, data: Source, options: Mapping[str, Any]
) -> tuple[Job, pl.DataFrame, pl.DataFrame, bool]:
    definitions = read_definitions(options.get("definitions"))
    target, table = choose_target(table, options.get("target"), definitions)
    definition, weeks = definitions[target], {"weeks": "mmwr"} if ends_on_saturday(table) else {}
    data = data[0] if isinstance(data, tuple) and len(data) == 1 else data  # as the command line gives one file
    cases, reading = find_truth(data, target, definitions, list_keys(table), options)
    inputs = [forecasts, *list_hub_files(forecasts), data]
    job = Job(cases, {"by": list_keys(table, 2), **weeks, **options, **reading}, *inputs)
    rows = place_forecasts(table, definition, job.panel, job.warn)
    if definition.kind:
        scores = score_derived(rows, definition, job.training, populations_of(job.cases))
    else:
        scores = score_rows(pivot_quantiles(rows), job.training)
    return job, rows.select(FORECAST).unique(), scores, not definition.kind


def _score_table(
    table: pl.DataFrame, forecasts: OneSource, data: Source, options: Mapping[str, Any]
) -> tuple[Job, pl.DataFrame, pl.DataFrame, bool]:
    for name in sorted(options.keys() & {"target", "definitions"}):
        raise EpivaneError(f"`--{name}` is for hubverse files, and these forecasts are not one. Leave it out.")
    path = Path(forecasts if isinstance(forecasts, str | os.PathLike) else "forecast.parquet")
    from_csv = path.suffix.lower() not in (".parquet", ".xlsx")
    table, keys = parse_forecasts(table, from_csv, path.stem, as_tuple(options.get("by")))
    nowcasts = own_name("reported", keys) in table.columns
    job = Job(data, {**options, "by": options.get("by") or keys}, forecasts, lists_by_day=nowcasts)
    rows = match_series(table, keys, job)
    return job, rows, _score_nowcasts(rows, job) if nowcasts else score_rows(rows, job.training), not nowcasts


def match_series(table: pl.DataFrame, keys: tuple[str, ...], job: Job) -> pl.DataFrame:
    """The forecasts of series that the cases hold, by position and period."""
    panel = job.panel
    if set(keys) != set(panel.by):
        raise EpivaneError(
            f"The forecasts name their series by {list(keys)}, but the cases by {list(panel.by)}. "
            "Give the `--by` and `--value` that made the forecasts."
        )
    place = f"position of {keys}"  # longer than any key's name
    positions = job.label_rows(pl.DataFrame({"position": range(len(panel)), place: range(len(panel))}))
    rows = table.join(positions, on=keys or None, how="inner" if keys else "cross", maintain_order="left")
    if rows.is_empty():
        raise EpivaneError("No series of the forecasts is in the cases. Check that both files spell the keys alike.")
    if left := table.height - rows.height:
        job.warn(f"{left:,} of {table.height:,} forecasts are of series that the cases lack, and are left out.")
    calendar, dates = panel.calendar, rows["date"].to_numpy()
    periods = calendar.periods(dates)
    # A week's last day could as well be the first of another kind of week.
    at_end = (calendar.last_days(periods) == dates) & (not calendar.dated_by_weekday)
    if len(strays := dates[(calendar.dates(periods) != dates) & ~at_end]):
        raise EpivaneError(
            f"The forecast for {strays[0]} matches no {calendar.unit} of the cases. "
            "Read the cases with the `--weeks` and `--frequency` that made the forecasts."
        )
    own = {own_name(name, keys): name for name in ("reported", "window")}
    rows = rows.drop(*keys, "date").rename({place: "position", **own}, strict=False).with_columns(period=periods)
    if "horizon" in rows.columns:
        origin = pl.col("period") - pl.col("horizon")
    elif "origin" in rows.columns:
        origin = pl.lit(pl.Series(calendar.periods(rows["origin"].to_numpy())))
    else:
        origin = pl.min("period").over("position") - 1
    rows = rows.with_columns(origin=origin, horizon=pl.col("period") - origin)
    return rows.sort("position", "model", "origin", "horizon")


def _score_nowcasts(rows: pl.DataFrame, job: Job) -> pl.DataFrame:
    """Horizon 0 is the latest period of the nowcast."""
    windows = rows["window"].unique()
    if len(windows) > 1 or not 1 <= windows[0] <= MAX_WINDOW:
        raise EpivaneError(
            f"The nowcasts' `window` must be one number from 1 to {MAX_WINDOW}. Score each window alone."
        )
    periods = rows["period"].to_numpy()[:, None] - np.arange(windows[0])
    values = [
        series.at(own).sum() / (1 if series.measure.additive else len(own))
        for series, own in zip(map(cache(job.training.outcomes), rows["position"]), periods, strict=True)
    ]
    rows = rows.with_columns(
        origin=pl.max("period"), horizon=pl.col("period") - pl.max("period"), value=pl.Series(values)
    )
    return score_beside_uncorrected(rows.drop("window"))
