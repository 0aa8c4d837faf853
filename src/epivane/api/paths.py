from typing import Unpack

import numpy as np
import polars as pl

from epivane.api.command import table_command
from epivane.api.job import Job
from epivane.api.results import Result
from epivane.core.errors import EpivaneError, require_between
from epivane.options.commands import PathsOptions
from epivane.options.shared import ModelChoice, Source
from epivane.pipeline.training import MAX_ROWS

USUAL_PATHS, MAX_PATHS = 1000, 100_000


@table_command
def paths(data: Source, model: ModelChoice = "auto", **options: Unpack[PathsOptions]) -> Result:
    """Draw equally likely futures of each series.

    Sum a path, or take its highest value, to get the range of a total or a peak. Quantiles cannot be summed.
    Paths with one number belong together, so a sum over series has a true range too. With `total`, they add up.

    Returns
    -------
    DataFrame
        A row for each series, `path` and `horizon`, with its `date` and `value`.

    Examples
    --------
    >>> epivane.paths("example:campyDE", value="cases", horizon=4, count=100).shape
    (400, 4)
    """
    job = Job(data, options)
    chosen, count = job.model(model), job.options.get("count", USUAL_PATHS)
    require_between("`--count`", count, 1, MAX_PATHS)
    made = job.forecast(job.fit(chosen, job.horizon), job.horizon)
    if count * made.horizon * len(job.panel) > MAX_ROWS:
        raise EpivaneError(f"These paths would pass the limit of {MAX_ROWS:,} rows. Lower `--count` or split the file.")
    with job.running():
        sampler = job.sampler(made)
        values = np.ravel([sampler.draw(position, count) for position in made.positions])
    index, path, step = np.indices((len(made.positions), count, made.horizon)).reshape(3, -1)
    positions = np.array(made.positions)[index]
    periods = job.panel.lasts[positions] + step + 1
    rows = {"position": positions, "path": path + 1, "period": periods, "horizon": step + 1, "value": values}
    return Result(job, {"paths": job.label_rows(pl.DataFrame(rows), ["value"])})
