from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, Unpack

import polars as pl

from epivane.alerting.exceedance import check_thresholds
from epivane.api.backtest import note_backtest, with_seasonal_naive
from epivane.api.command import command
from epivane.api.job import Job
from epivane.api.results import ResultGallery, ResultWithFigures
from epivane.api.scored import match_series
from epivane.core.errors import EpivaneError, list_briefly
from epivane.core.panel import name_series
from epivane.evaluation.origins import USUAL_ORIGINS, Window, past_windows, rolling_windows
from epivane.evaluation.rolling import run_backtest
from epivane.figures.galleries import forecast_gallery
from epivane.options.commands import ReportOptions
from epivane.options.declaring import FilePath
from epivane.options.shared import ModelChoices, Source
from epivane.pipeline.forecasting import PanelForecast
from epivane.reading.files.sources import read_table
from epivane.reading.forecasts import parse_forecasts
from epivane.reporting.evidence import MANY_SERIES, Evidence, gather_evidence
from epivane.reporting.findings import Setting
from epivane.reporting.geojson import Regions
from epivane.reporting.invocation import Invocation
from epivane.reporting.packets import read_report
from epivane.reporting.page import render_page
from epivane.reporting.previous import Previous
from epivane.reporting.workbook import write_briefing
from epivane.writing.files import replacing
from epivane.writing.frames import forecast_table

MAX_SERIES = 5_000
_MIN_VERSIONS = 6
_FEW_ORIGINS = 4  # for many series, over the same span
_PAGES, _WORKBOOK = (".html", ".htm"), ".xlsx"
_SUFFIXES = (*_PAGES, _WORKBOOK)


class Report(ResultWithFigures):
    """The result of `report`: the file's `path`, and a `summary` of each series."""

    def __init__(self, job: Job, made: PanelForecast, evidence: Evidence, regions: Regions | None) -> None:
        summary = pl.DataFrame([found.summary() for found in evidence.findings], infer_schema_length=None)
        super().__init__(job, {"summary": job.label_rows(summary.fill_nan(None))})
        self._made, self._evidence, self._regions = made, evidence, regions

    @property
    def path(self) -> Path:
        """The file that was written."""
        return self._job.options["output"]

    def write(self, path: FilePath | BinaryIO) -> None:
        """Write the page to an .html file, or the workbook to an .xlsx file."""
        path = self._check_path(path, _SUFFIXES)
        with replacing(path) as scratch:
            if path.suffix.lower() == _WORKBOOK:
                write_briefing(self._evidence, forecast_table(self._made, self._job.cases), scratch)
            else:
                scratch.write_bytes(self._html.encode(errors="replace"))  # a file's name need not be valid text
        self._remark(f"Wrote {path}")

    @cached_property
    def _html(self) -> str:
        with self._job.running() as run:
            return render_page(self._evidence, self._regions, run)

    def _make_gallery(self) -> ResultGallery:
        return forecast_gallery(self._job.cases, self._made)

    def _records(self) -> list[dict[str, Any]]:
        return self._frames["summary"].to_dicts()


@command
def report(data: Source, model: ModelChoices = "auto", **options: Unpack[ReportOptions]) -> Report:
    """Write the briefing: what needs attention, the forecasts and their track record, as a page or a workbook.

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
    inputs = [options.get("previous"), options.get("map")]
    job = Job(
        data, options, *(one for one in inputs if isinstance(one, str | Path)), formats=_SUFFIXES, finds_totals=True
    )
    thresholds = check_thresholds(options.get("threshold"))
    asked = job.models(model)
    if len(job.panel) > MAX_SERIES:
        raise EpivaneError(f"A report holds up to {MAX_SERIES:,} series, not {len(job.panel):,}. Split the file.")
    regions, earlier = _read_map(job), _read_previous(job)
    horizon, models, model_used = job.horizon, with_seasonal_naive(asked), next(iter(asked.values()))
    fitted = job.fit(model_used, horizon)
    made = job.forecast(fitted, horizon)
    with job.running() as run:
        previous = earlier and Previous.of(*earlier, job.training, model_used, run)
        setting = Setting(
            asked=Invocation.of(data, {**options, "model": model, "horizon": horizon, "seed": run.seed}),
            cases=job.cases,
            training=job.training,
            models=list(asked | models),
            horizon=horizon,
            failures={name_series(key): cause for key, cause in job.explain(made.failures).items()},
            compared=previous is not None,
            apart=job.panel.parts.keys() - made.sums.keys(),
            notes=made.forecast.notes,
        )
        # No series may be long enough to hold any of it out; the page then says so.
        scores = None
        if windows := _choose_windows(job, options.get("origins")):
            tested = run_backtest(models, job.training, windows, horizon, run)
            note_backtest(job, tested, list(asked)[1:], excused=made.failures)
            scores = None if tested.scores.is_empty() else tested.scores
        evidence = gather_evidence(setting, fitted, job.sampler(made), scores, thresholds, previous, run)
    return Report(job, made, evidence, regions)


def _read_map(job: Job) -> Regions | None:
    if "map" not in job.options:
        return None
    regions = Regions.read(job.options["map"], job.panel)
    if regions.unmatched:
        job.warn(f"The `--map` has no region, or no single one, named {list_briefly(regions.unmatched)}.")
    if job.options["output"].suffix.lower() == _WORKBOOK:
        job.warn("A workbook has no map. For the `--map`, write an .html file.")
    return regions


def _read_previous(job: Job) -> tuple[pl.DataFrame, set[str] | None] | None:
    """The earlier forecasts, and if they come from a page, the series that had an alert on it."""
    if (source := job.options.get("previous")) is None:
        return None
    suffix, alerted = Path(source).suffix.lower() if isinstance(source, str) else None, None
    if suffix in _PAGES:
        text, alerted = read_report(Path(source))
        table = pl.read_csv(text.encode(), infer_schema=False)
    else:
        table = read_table(source, having="q0.5")
    if not {"date", "horizon", "mean", "q0.5"} <= set(table.columns):
        raise EpivaneError(
            "`--previous` is not a forecast. Give an earlier report, or a table from `epivane forecast`."
        )
    table, keys = parse_forecasts(table, suffix not in (None, ".parquet", _WORKBOOK), "previous", ())
    return match_series(table, keys, job), alerted


def _choose_windows(job: Job, origins: int | None) -> list[Window]:
    """Of many versions, some from all through their span. With a few, the latest values give a longer track record."""
    cases, training, horizon = job.cases, job.training, job.horizon
    windows = past_windows(cases, training, horizon, origins)
    if origins:
        return windows
    count, step = USUAL_ORIGINS[cases.calendar.frequency]
    many = len(job.panel) > MANY_SERIES
    if cases.today is not None and not cases.continuous:
        if len(windows) < _MIN_VERSIONS:
            return rolling_windows(job.panel.until(training.complete_until), horizon)
        return windows[:: -(-len(windows) // (_FEW_ORIGINS if many else count))]
    if many and len(windows) >= count:
        return past_windows(cases, training, horizon, _FEW_ORIGINS, step * (count // _FEW_ORIGINS))
    return windows
