from typing import Unpack

import numpy as np
import polars as pl

from epivane.api.command import table_command
from epivane.api.job import Job
from epivane.api.results import Result, ResultGallery, ResultWithFigures
from epivane.core.errors import EpivaneError, require_between
from epivane.diagnostics.trend import Trends, reproduction_number
from epivane.options.commands import TrendOptions
from epivane.options.shared import Source

_MIN_DAYS, _MAX_DAYS = 0.1, 10_000
_USUAL_SPREAD = 0.5  # a generation time's standard deviation over its mean


class TrendResult(ResultWithFigures):
    """The table `trend`, and its charts."""

    def __init__(self, job: Job, generation: tuple[float, float] | None) -> None:
        found = Trends.of(job.training)
        job.report_failures(found.failures | dict(job.training.left_out), "find the trend of")
        growths = {"": found.growth, "_low": found.low, "_high": found.high}
        columns = {
            "position": np.arange(len(found.period)),
            "period": found.period,
            **{f"growth{end}": values for end, values in growths.items()},
            "chance_growing": found.chance_growing,
            "doubling_time": found.doubling_time,
            "status": found.status,
        }
        if generation:
            mean, deviation = np.divide(generation, job.cases.calendar.frequency.days)
            columns |= {f"rt{end}": reproduction_number(values, mean, deviation) for end, values in growths.items()}
        self._rows = pl.DataFrame(columns, nan_to_null=True).filter(~pl.col("position").is_in(list(found.failures)))
        super().__init__(job, {"trend": job.label_rows(self._rows)})

    def _make_gallery(self) -> ResultGallery:
        from epivane.figures.trend import trend_gallery

        return trend_gallery(self._job.cases, self._job.training, self._rows["position"].to_list())

    def _show(self) -> None:
        from epivane.terminal.trend import show_trends

        show_trends(self._job.training, self._rows)
        self._remark("Every figure: `--output trend.csv`. A chart: `--plot trend.png`.")


@table_command
def trend(data: Source, **options: Unpack[TrendOptions]) -> Result:
    """Say whether each series is growing now, and how fast, after weekdays and reporting delay.

    Returns
    -------
    DataFrame
        A row a series: the keys, `date`, `growth` as a share per period with its 95% range, `chance_growing`,
        `doubling_time` in periods (negative for the time to halve) and `status`. With `generation_time`, also `rt`
        and its range.

    Examples
    --------
    >>> epivane.trend("example:rotaBB", by="age", until="2013-03")["status"][1]
    'growing'
    """
    mean, deviation = options.get("generation_time"), options.get("generation_sd")
    if mean is None:
        if deviation is not None:
            raise EpivaneError("`--generation-sd` needs the mean too. Add `--generation-time DAYS`.")
        return TrendResult(Job(data, options), None)
    deviation = _USUAL_SPREAD * mean if deviation is None else deviation
    require_between("`--generation-time`, in days,", mean, _MIN_DAYS, _MAX_DAYS)
    require_between("`--generation-sd`, in days,", deviation, 0, _MAX_DAYS)
    return TrendResult(Job(data, options), (mean, deviation))
