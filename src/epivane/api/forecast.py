from typing import Any, Unpack

from epivane.api.command import command, table_command
from epivane.api.job import Job
from epivane.api.results import Chart, Result, ResultGallery, ResultWithFigures
from epivane.core.errors import EpivaneError
from epivane.options.commands import ForecastOptions, HubOptions, PlotOptions
from epivane.options.shared import LookOptions, ModelChoice, Source
from epivane.writing.frames import forecast_table


class ForecastResult(ResultWithFigures):
    """The table `forecast`, and its fan charts."""

    def __init__(self, job: Job, model: ModelChoice) -> None:
        self._made = job.forecast(job.fit(job.model(model), job.horizon), job.horizon)
        super().__init__(job, {"forecast": forecast_table(self._made, job.cases)})

    def _make_gallery(self) -> ResultGallery:
        from epivane.figures.galleries import forecast_gallery

        return forecast_gallery(self._job.cases, self._made)

    def _show(self) -> None:
        from epivane.terminal.forecast import show_forecast

        show_forecast(self._job.cases, self._job.sampler(self._made))
        self._remark("Every quantile: `--output forecast.csv`. A chart: `--plot forecast.png`.")


@table_command
def forecast(data: Source, model: ModelChoice = "auto", **options: Unpack[ForecastOptions]) -> Result:
    """Forecast every series. One that fails is left out, and named in a note.

    Returns
    -------
    DataFrame
        A row for each series and horizon: the keys, `date`, `horizon`, `model`, `mean`, and 23 quantiles from `q0.01`
        to `q0.99`. With `format="hubverse"` it is a submission to a forecast hub.

    Examples
    --------
    >>> epivane.forecast("example:rotaBB", by="age", horizon=6).shape
    (30, 28)
    """
    if options.get("format") == "hubverse":
        from epivane.api.submit import submit_cases

        return submit_cases(data, model, options)
    if options.keys() & HubOptions.__annotations__.keys() - {"format"}:
        raise EpivaneError(
            "`--target`, `--reference-date`, `--tasks`, `--samples` and `--location` need `--format hubverse`."
        )
    return ForecastResult(Job(data, options), model)


@command
def plot(data: Source, model: ModelChoice = "auto", **options: Unpack[PlotOptions]) -> Chart:
    """Forecast every series, and draw the fan charts.

    Returns
    -------
    altair.VConcatChart
        A panel for each series.

    Examples
    --------
    >>> chart = epivane.plot("example:rotaBB", by="age", series="70+")
    """
    series, path = options.pop("series", None), options.pop("path", None)
    look: Any = {name: value for name, value in options.items() if name in LookOptions.__annotations__}
    others = {name: value for name, value in options.items() if name not in look}
    return ForecastResult(Job(data, others), model).plot(None, series, path, **look)
