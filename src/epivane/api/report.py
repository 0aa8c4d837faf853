from pathlib import Path
from typing import Any, BinaryIO, Unpack

import polars as pl

from epivane.alerting.exceedance import check_thresholds
from epivane.api.backtest import note_backtest, with_seasonal_naive
from epivane.api.command import command
from epivane.api.job import Job
from epivane.api.results import Result
from epivane.core.errors import EpivaneError
from epivane.core.panel import name_series
from epivane.evaluation.rolling import USUAL_ORIGINS, Window, past_windows, rolling_windows, run_backtest
from epivane.options.commands import ReportOptions
from epivane.options.declaring import FilePath
from epivane.options.shared import ModelChoices, Source
from epivane.reporting.evidence import Evidence
from epivane.reporting.findings import Setting
from epivane.reporting.invocation import Invocation
from epivane.reporting.page import render_page
from epivane.writing.files import replacing

MAX_SERIES = 5_000
_MIN_VERSIONS = 6
_SUFFIXES = (".html", ".htm")


class Report(Result):
    """The `path` of the page, and in `summary` the figures that it opens with: a row a series."""

    def __init__(self, job: Job, html: str, summary: pl.DataFrame) -> None:
        super().__init__(job, {"summary": summary})
        self._html = html

    @property
    def path(self) -> Path:
        """The file that was written."""
        return self._job.options["output"]

    def write(self, path: FilePath | BinaryIO) -> None:
        """Write the page to an .html file."""
        path = self._check_path(path, _SUFFIXES)
        with replacing(path) as scratch:
            scratch.write_bytes(self._html.encode(errors="replace"))  # a file's name need not be valid text
        self._remark(f"Wrote {path}")

    def _records(self) -> list[dict[str, Any]]:
        return self._frames["summary"].to_dicts()


@command
def report(data: Source, model: ModelChoices = "auto", **options: Unpack[ReportOptions]) -> Report:
    """Write the forecast, its track record, alerts and the data's description as one HTML file.

    The first model makes the forecast, and any others are compared with it.

    Returns
    -------
    Report
        The file's `path`, and the figures that the page opens with as the table `summary`.

    Examples
    --------
    >>> epivane.report("example:rotaBB", by="age", origins=2).path.name
    'rotaBB-report.html'
    """
    options.setdefault("output", Path(f"{Invocation.of(data, {}).stem}-report.html".lstrip("-")))
    job, thresholds = Job(data, options, formats=_SUFFIXES), check_thresholds(options.get("threshold"))
    asked = job.models(model)
    if len(job.panel) > MAX_SERIES:
        raise EpivaneError(f"A report holds up to {MAX_SERIES:,} series, not {len(job.panel):,}. Split the file.")
    horizon, models = job.horizon, with_seasonal_naive(asked)
    fitted = job.fit(next(iter(asked.values())), horizon)
    made = job.forecast(fitted, horizon)
    with job.running() as run:
        setting = Setting(
            asked=Invocation.of(data, {**options, "model": model, "horizon": horizon, "seed": run.seed}),
            cases=job.cases,
            models=list(asked | models),
            exclusions=job.exclusions,
            end=made.training.end,
            failures={name_series(key): cause for key, cause in job.explain(made.failures).items()},
        )
        # No series may be long enough to hold any of it out; the page then says so.
        scores = None
        if windows := _choose_windows(job, options.get("origins")):
            tested = run_backtest(models, job.training, windows, horizon, run)
            note_backtest(job, tested, list(asked)[1:], excused=made.failures)
            scores = tested.scores
        evidence = Evidence(setting, fitted, job.sampler(made), thresholds, run)
        html, summary = render_page(setting, evidence, scores, run)
    return Report(job, html, job.label_rows(pl.DataFrame(summary, infer_schema_length=None).fill_nan(None)))


def _choose_windows(job: Job, origins: int | None) -> list[Window]:
    """Of many versions, some from all through their span. With a few, the latest values give a longer track record."""
    windows = past_windows(job.cases, job.training, job.horizon, origins)
    if job.cases.today is None or job.cases.continuous or origins:
        return windows
    if len(windows) < _MIN_VERSIONS:
        return rolling_windows(job.panel.until(job.training.complete_until), job.horizon)
    return windows[:: -(-len(windows) // USUAL_ORIGINS[job.panel.calendar.frequency][0])]
