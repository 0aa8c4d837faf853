from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from epivane.api.alert import given_thresholds
from epivane.api.backtest import with_seasonal_naive
from epivane.api.evidence import Evidence
from epivane.api.job import Job, build_models
from epivane.api.options import Options, Source, running
from epivane.api.results import Result
from epivane.core.errors import EpivaneError
from epivane.core.model import Model
from epivane.core.run import Run
from epivane.evaluation.rolling import rolling_windows, trial
from epivane.pipeline.forecasting import PanelForecast, TrainingSet
from epivane.reporting.findings import Setting
from epivane.reporting.invocation import Invocation
from epivane.reporting.page import Page
from epivane.summaries.backtest import summarise_by_series, summarise_overall
from epivane.writing.files import check_destination, replacing

MAX_SERIES = 5_000


class Report(Result):
    """The `path` of the page, and in `summary` the figures that it opens with: a row a series."""

    def __init__(self, job: Job, path: Path, summary: pl.DataFrame) -> None:
        super().__init__(job, {"summary": summary})
        self.path = path


def report(
    data: Source,
    model: str | Sequence[str] = "auto",
    *,
    output: str | Path | None = None,
    title: str | None = None,
    horizon: int | None = None,
    origins: int | None = None,
    threshold: float | Sequence[float] | None = None,
    transform: str | None = None,
    **options: Unpack[Options],
) -> Report:
    """Write the forecast, its track record, alerts and the data's description as one HTML file.

    The first `model` makes the forecast, and any others are compared with it. For `cases.xlsx`, the default `output`
    is `cases-report.html` in the current folder.
    """
    path = Path(output or f"{Invocation.of(data, {}).stem}-report.html".lstrip("-"))
    check_destination(path, (".html", ".htm"), data)
    thresholds, asked = given_thresholds(threshold), build_models(model, transform, options)
    job = Job.open(data, options)
    if len(job.panel) > MAX_SERIES:
        raise EpivaneError(f"A report holds up to {MAX_SERIES:,} series, not {len(job.panel):,}. Split the file.")
    horizon, models = job.horizon(horizon), with_seasonal_naive(asked)
    own = {"model": list(asked), "horizon": horizon, "origins": origins, "threshold": thresholds, "title": title}
    with running(options) as run:
        trained = TrainingSet.of(job.panel, job.exclusions).fit(next(iter(asked.values())), horizon, run)
        made = trained.outlook(horizon, run)
        job.report_failures(made.failures)
        invocation = Invocation.of(data, {**options, **own, "transform": transform, "seed": run.seed})
        setting = _setting(job, made, invocation, list(asked | models))
        scores = _scores(job, models, horizon, origins, run)
        html, summary = _page(setting, Evidence(job, trained, made, thresholds, run), scores, run)
    with replacing(path) as scratch:
        scratch.write_bytes(html.encode(errors="replace"))  # a file's name need not be valid text
    return Report(job, path, job.labelled(pl.DataFrame(summary, infer_schema_length=None).fill_nan(None)))


def _setting(job: Job, made: PanelForecast, invocation: Invocation, models: Sequence[str]) -> Setting:
    return Setting(
        asked=invocation,
        cases=job.cases,
        models=models,
        exclusions=job.exclusions,
        end=made.training.complete_until + job.exclusions.incomplete,
        failures={job.panel.series[position].name: cause for position, cause in sorted(made.failures.items())},
    )


def _scores(job: Job, models: Mapping[str, Model], horizon: int, origins: int | None, run: Run) -> pl.DataFrame | None:
    """None if no series is long enough to hold any of it out; the page then says so."""
    windows = rolling_windows(job.panel, horizon, origins)
    scores = trial(models, job.panel, windows, horizon, job.exclusions, run).scores if windows else None
    return None if scores is None or scores.is_empty() else scores


def _page(
    setting: Setting, evidence: Evidence, scores: pl.DataFrame | None, run: Run
) -> tuple[str, list[dict[str, Any]]]:
    """The HTML, and a row a series of the figures that it opens with."""
    page, summary = Page(setting, several=len(evidence.positions) + len(setting.failures) > 1), []
    records = {} if scores is None else summarise_by_series(scores)
    with run.progress("Writing the report", len(evidence.positions)) as advance:
        for position in evidence.positions:
            found = evidence.findings(position, setting, records.get(position))
            page.add(found)
            summary.append({"position": position, **found.summary()})
            advance(1)
    return page.html(
        found.measure, found.prospect.horizon, None if scores is None else summarise_overall(scores)
    ), summary
