import datetime
from collections.abc import Mapping
from typing import Any, Literal, Unpack

import polars as pl

from epivane.api.hub import Place, hub_request, hub_table
from epivane.api.job import Job, build_model
from epivane.api.options import Frame, Options, Source, running
from epivane.core.quantiles import COLUMNS
from epivane.pipeline.forecasting import PanelForecast, outlook
from epivane.writing.frames import with_rates


def forecast(
    data: Source,
    model: str = "auto",
    *,
    horizon: int | None = None,
    transform: str | None = None,
    format: Literal["table", "hubverse"] = "table",
    target: str | None = None,
    reference_date: str | datetime.date | None = None,
    tasks: Place | None = None,
    samples: int | None = None,
    location: str | None = None,
    **options: Unpack[Options],
) -> Frame:
    """Forecast every series: a row for each series and horizon, with the mean and 23 quantiles.

    `horizon` defaults to 12 months or 8 weeks. Series that fail are left out, and named in a SeriesFailedWarning.
    The format `hubverse` gives a submission to a forecast hub instead, as the options after it describe.
    """
    if request := hub_request(format, horizon, target, reference_date, tasks, samples, location):
        job, table = hub_table(data, model, transform, request, options)
        return job.returned(table)
    job, made = make_outlook(data, model, horizon, transform, options)
    return job.returned(forecast_table(job, made))


def make_outlook(
    data: Source, model: str, horizon: int | None, transform: str | None, options: Mapping[str, Any]
) -> tuple[Job, PanelForecast]:
    spec = build_model(model, transform, options)
    job = Job.open(data, options)
    with running(options) as run:
        made = outlook(spec, job.panel, job.horizon(horizon), job.exclusions, run)
    job.report_failures(made.failures)
    return job, made


def forecast_table(job: Job, made: PanelForecast) -> pl.DataFrame:
    return with_rates(job.labelled(made.rows()), job.cases, ["mean", *COLUMNS])
