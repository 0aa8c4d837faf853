from typing import Any, Unpack

from epivane.api.command import command
from epivane.api.job import Job
from epivane.api.results import Frame, ResultGallery, ResultWithFigures, check_argument
from epivane.diagnostics.residuals import fit_tables
from epivane.options.commands import FitOptions
from epivane.options.shared import ModelChoice, Source
from epivane.pipeline.forecasting import FittedModel
from epivane.writing.frames import as_input_type, forecast_table, own_name, stack_tables


class Fit(ResultWithFigures):
    """A fitted model's tables: `summary`, the model's own (such as `coefficients`), `fitted`, and residual checks."""

    def __init__(self, job: Job, model: FittedModel) -> None:
        with job.running() as run:
            tables = dict(fit_tables(model, run, job.options.get("residuals", "scaled")))
            # A user's model runs only when it is asked for values, and then a forecast says what is wrong with it.
            unchecked = {position for position, own in tables.items() if "fitted" not in own}
            causes = model.forecast(job.horizon, run).failures if unchecked else {}
        broken = {position: cause for position, cause in causes.items() if position in unchecked}
        job.report_failures(model.training.failures(model.fitted.failures if model.fitted else {}) | broken, "fit")
        self._model, self._rows = model, stack_tables(pair for pair in tables.items() if pair[0] not in broken)
        counts = {"fitted": ["value", "fitted"]}
        super().__init__(job, {name: job.label_rows(rows, counts.get(name)) for name, rows in self._rows.items()})

    def forecast(self, horizon: int | None = None) -> Frame:
        """The table that `epivane.forecast` gives, without fitting again."""
        job, given = self._job, check_argument("horizon", horizon)
        steps = job.horizon if given is None else given
        return as_input_type(job.inputs, forecast_table(job.forecast(self._model, steps), job.cases))

    def _make_gallery(self) -> ResultGallery:
        from epivane.figures.galleries import fit_gallery

        with self._job.running() as run:
            return fit_gallery(self._job.cases, self._rows, self._model.forecast(self._job.horizon, run))

    def _records(self) -> list[dict[str, Any]]:
        """The summary's fields at the top, coefficients by name, and each other table as a list of rows."""
        records, term, estimate = [], own_name("term", self.by), own_name("estimate", self.by)
        for record in super()._records():
            rows = record.pop(own_name("coefficients", self.by), [])
            records.append(
                {name: record.pop(name) for name in self.by}
                | record.pop(own_name("summary", self.by))[0]
                | {"coefficients": {row[term]: row[estimate] for row in rows}, "coefficient_tests": rows}
                | record
            )
        return records

    def _show(self) -> None:
        from epivane.terminal.views import show_fit

        shown = show_fit(self._frames, self.by)
        self._offer([name for name in self._frames if name not in shown], "fit.xlsx")
        if "auto" in self._frames["summary"]["model"]:
            self._remark("auto has no orders or coefficients to show. For those, add `--model sarima`.")


@command
def fit(data: Source, model: ModelChoice = "auto", **options: Unpack[FitOptions]) -> Fit:
    """Fit a model to every series. Models that tune themselves do so for `horizon`.

    Returns
    -------
    Fit
        The model's tables and the tests of its residuals. Its `forecast()` does not fit again.

    Examples
    --------
    >>> fitted = epivane.fit("example:rotaBB", "sarima(1,0,0)(0,1,1)", by="age")
    >>> fitted.coefficients["term"].to_list()[:2]
    ['ar1', 'sma1']
    """
    job = Job(data, options)
    return Fit(job, job.fit(job.model(model), job.horizon))
