from collections.abc import Mapping
from datetime import date
from typing import Any, Unpack

import polars as pl

from epivane.api.command import table_command
from epivane.api.job import Job
from epivane.api.results import Result, ResultGallery, ResultWithFigures
from epivane.checking.findings import describe_findings
from epivane.core.cases import to_panel
from epivane.core.errors import EpivaneError
from epivane.core.nowcast import Nowcast
from epivane.core.quantiles import COLUMNS
from epivane.nowcasting.nowcast import nowcast_panel
from epivane.nowcasting.silence import describe_silent, find_silent
from epivane.nowcasting.versions import Versions
from epivane.options.commands import NowcastOptions
from epivane.options.shared import Source
from epivane.pipeline.nowcasts import discount_typos, find_typos
from epivane.pipeline.totals import reconcile_nowcast
from epivane.pipeline.training import Exclusions, TrainingSet
from epivane.reading.periods.bounds import period_of
from epivane.writing.frames import own_name


class NowcastResult(ResultWithFigures):
    """The table `nowcast`, and its charts."""

    def __init__(self, job: Job, made: Nowcast) -> None:
        self._rows, self._max_delay, self._window = made.to_frame(), made.max_delay, job.options.get("window", 1)
        table = job.label_rows(self._rows, ["reported", "mean", *COLUMNS])
        # `score` must know that these are sums.
        window = [pl.lit(self._window).alias(own_name("window", job.cases.by))] * (self._window > 1)
        super().__init__(job, {"nowcast": table.with_columns(window)})

    def _make_gallery(self) -> ResultGallery:
        from epivane.figures.galleries import nowcast_gallery

        return nowcast_gallery(self._job.cases, self._job.panel, self._rows, self._window)

    def _show(self) -> None:
        from epivane.terminal.views import show_nowcast

        show_nowcast(self._job.cases, self._job.panel, self._rows, self._window)
        self._remark(f"A value is taken as final {self._max_delay} days after its end; see `--max-delay`.")
        self._remark("Every quantile: `--output nowcast.csv`. A chart: `--plot nowcast.png`.")


@table_command
def nowcast(data: Source, **options: Unpack[NowcastOptions]) -> Result:
    """Estimate the final value of each period that is still being reported.

    The delays are learned from `as_of`, from `reported`, or from a folder of dated exports.

    Returns
    -------
    DataFrame
        A row for each series and period that is not yet final: the keys, `date`, what is `reported` so far, how
        `complete` that is as a share, and the final value's `mean` and 23 quantiles.

    Examples
    --------
    >>> table = epivane.nowcast("example:salmAllOnset", date="date", reported="reported")
    >>> table.columns[:5]
    ['date', 'reported', 'complete', 'mean', 'q0.01']
    """
    job = open_for_nowcast(data, options)
    versions, today, made = nowcast_job(job)
    panel, window = job.panel, options.get("window") or 1
    job.report_failures(made.failures, "nowcast")
    job.warn(*describe_silent(panel, find_silent(panel, made, panel.end)))
    checked = job.exclusions.check(panel, made.count_open(panel.end))
    job.warn(*describe_findings(find_typos(checked, made), panel))
    made = discount_typos(made, checked, versions, today, window)
    if (until := options.get("until")) is not None:
        made = made.only(made.periods <= period_of(until, job.cases.calendar, "`--until`")[1])
        if not len(made.periods):
            raise EpivaneError("Every period up to `--until` is final. For the nowcast of a past day, use `--today`.")
    return NowcastResult(job, reconcile_nowcast(made, job.training))


def open_for_nowcast(data: Source, options: Mapping[str, Any]) -> Job:
    """A nowcast has a row for every value as it was published, even one that the checks would set aside."""
    job = Job(data, options, lists_by_day=True)
    job.training = TrainingSet.of(to_panel(job.cases), Exclusions(as_is=True))
    return job


def nowcast_job(job: Job) -> tuple[Versions, date, Nowcast]:
    """The job's versions, its day, and the nowcast of that day."""
    if (today := job.cases.today) is None:
        raise EpivaneError(
            "A nowcast needs to know when the numbers came in. Name the column of report dates with `--reported`, or "
            "that of the versions' dates with `--as-of`, or give a folder of exports that have dates in their names."
        )
    versions, options = Versions.of_cases(job.cases, job.panel), job.options
    made = nowcast_panel(versions, job.panel, today, options.get("max_delay"), options.get("window", 1))
    return versions, today, made
