from typing import Unpack

import polars as pl

from epivane.api.command import table_command
from epivane.api.job import Job
from epivane.api.results import Result
from epivane.checking.findings import Finding
from epivane.options.commands import CheckOptions
from epivane.options.shared import Source
from epivane.pipeline.training import TrainingSet
from epivane.writing.frames import label_rows


class Check(Result):
    def _show(self) -> None:
        if self._frames["findings"].is_empty():
            print("No value is in doubt.")
        else:
            super()._show()


@table_command
def check(data: Source, **options: Unpack[CheckOptions]) -> Result:
    """List the values that every other command sets aside, and those that it keeps although they are doubtful.

    Returns
    -------
    DataFrame
        A row for each such value: the keys, `date`, `value`, `finding` and `action`, which is `set aside` or `kept`.

    Examples
    --------
    >>> epivane.check("example:rotaBB", by="age").columns
    ['age', 'date', 'value', 'finding', 'action']
    """
    job = Job(data, options, lists_by_day=True)
    checked = TrainingSet.prepare(job.cases, job.exclusions).checked  # the job's own would repeat this in notes
    table = label_rows(checked.findings.drop("learned"), checked.given)
    if strays := [(*key, day, cases, *Finding.STRAY_DATE.value) for key, day, cases in job.cases.stray_dates]:
        table = pl.concat([table, pl.DataFrame(strays, table.schema, orient="row")]).sort(table.columns)
    job.note_failures(job.cases.failures)
    return Check(job, {"findings": table})
