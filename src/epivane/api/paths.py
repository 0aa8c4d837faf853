from typing import Unpack

import numpy as np
import polars as pl

from epivane.api.forecast import make_outlook
from epivane.api.options import Frame, Options, Source, running
from epivane.core.errors import EpivaneError, require_between
from epivane.pipeline.forecasting import MAX_ROWS
from epivane.pipeline.paths import sample_paths
from epivane.writing.frames import with_rates

MAX_PATHS = 100_000


def paths(
    data: Source,
    model: str = "auto",
    *,
    horizon: int | None = None,
    count: int = 1000,
    transform: str | None = None,
    **options: Unpack[Options],
) -> Frame:
    """`count` equally likely futures of each series: a row for each series, `path` and horizon, with its `value`.

    Sum a path, or take its highest value, to get the range of a total or a peak; quantiles cannot be summed.
    A path is joint over horizons only: do not add up the paths of different series.
    """
    require_between("count", count, 1, MAX_PATHS)
    job, made = make_outlook(data, model, horizon, transform, options)
    if count * made.horizon * len(job.panel) > MAX_ROWS:
        raise EpivaneError(f"These paths would be past the limit of {MAX_ROWS:,} rows. Lower count or split the file.")
    with running(options) as run:
        drawn = {
            position: sample_paths(series, ahead.quantiles, count, run.rng())
            for position, series in enumerate(job.panel)
            if (ahead := made.ahead(position))
        }
    index, path, step = np.indices((len(drawn), count, made.horizon)).reshape(3, -1)
    positions = np.array(list(drawn))[index]
    columns = {
        "position": positions,
        "path": path + 1,
        "period": job.panel.lasts[positions] + step + 1,
        "horizon": step + 1,
        "value": np.ravel(list(drawn.values())),
    }
    return job.returned(with_rates(job.labelled(pl.DataFrame(columns)), job.cases, ["value"]))
