from collections.abc import Iterator, Mapping
from typing import Unpack

from epivane.api.forecast import forecast_table
from epivane.api.job import Job, build_model
from epivane.api.options import Frame, Options, Source, running
from epivane.api.plot import Gallery, Plotted
from epivane.core.arrays import Columns
from epivane.core.model import InSample
from epivane.core.panel import Series
from epivane.core.run import Run
from epivane.pipeline.forecasting import FittedModel, TrainingSet
from epivane.writing.frames import stacked, with_rates


class Fit(Plotted):
    """A fitted model's tables: `summary`, the model's own (such as `coefficients`), `fitted`, and residual checks."""

    def __init__(self, job: Job, trained: FittedModel, horizon: int, run: Run) -> None:
        self._rows = stacked(fit_tables(trained, run))
        frames = {name: job.labelled(rows) for name, rows in self._rows.items()}
        if "fitted" in frames:
            frames["fitted"] = with_rates(frames["fitted"], job.cases, ["value", "fitted"])
        super().__init__(job, frames)
        self._trained = trained
        self._horizon = horizon

    def forecast(self, horizon: int | None = None) -> Frame:
        """The table that `epivane.forecast` gives, without fitting again."""
        with running(self._job.options) as run:
            made = self._trained.outlook(self._horizon if horizon is None else horizon, run)
        self._job.report_failures(made.failures)
        return self._job.returned(forecast_table(self._job, made))

    def _gallery(self) -> Gallery:
        from epivane.api.galleries import fit_gallery

        with running(self._job.options) as run:
            return fit_gallery(self._job, self._rows, self._trained.outlook(self._horizon, run))


def fit(
    data: Source,
    model: str = "auto",
    *,
    horizon: int | None = None,
    transform: str | None = None,
    **options: Unpack[Options],
) -> Fit:
    """Fit a model to every series. Models that tune themselves do so for `horizon`."""
    spec = build_model(model, transform, options)
    job = Job.open(data, options)
    with running(options) as run:
        trained = TrainingSet.of(job.panel, job.exclusions).fit(spec, job.horizon(horizon), run)
        job.report_failures(trained.training.failures(trained.fitted.failures if trained.fitted else {}), "fit")
        return Fit(job, trained, job.horizon(horizon), run)


def fit_tables(trained: FittedModel, run: Run) -> Iterator[tuple[int, Mapping[str, Columns]]]:
    """Each fitted series' position in the panel, with the model's own tables and the checks of its residuals."""
    if trained.fitted is None:
        return
    training, failures = trained.training, trained.fitted.failures
    checks = run.map(
        _checks, list(zip(training.history, trained.fitted.in_sample(run), strict=True)), "Testing residuals"
    )
    for index, own in enumerate(trained.fitted.tables(run)):
        if index not in failures:
            yield int(training.positions[index]), {"summary": own["summary"], **own, **checks[index]}


def _checks(pair: tuple[Series, InSample | None]) -> Mapping[str, Columns]:
    from epivane.diagnostics.residuals import residual_tables

    series, in_sample = pair
    return {} if in_sample is None else residual_tables(series, in_sample)
