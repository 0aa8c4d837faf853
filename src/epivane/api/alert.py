import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Unpack

import numpy as np
import polars as pl

from epivane.alerting.alerts import alert_rows
from epivane.alerting.exceedance import SEASONAL, chance_rows, level_rows
from epivane.api.job import Job, build_model
from epivane.api.options import Frame, Options, Source, running
from epivane.api.results import Result
from epivane.core.errors import EpivaneError, require_between, suggest, warn
from epivane.pipeline.forecasting import TrainingSet
from epivane.writing.frames import with_rates

Method = Literal["farrington", "forecast"]

MAX_THRESHOLDS = 20


class Thresholds(Result):
    """The `chances` of passing each threshold at each horizon, and each series' seasonal `levels`."""


def alert(
    data: Source,
    *,
    last: int | None = None,
    method: Method = "farrington",
    model: str | None = None,
    transform: str | None = None,
    **options: Unpack[Options],
) -> Frame:
    """Flag the `last` periods (4 weeks or 3 months) that have more cases than expected.

    `alert` is null, and `reason` says why, wherever a period cannot be judged. `model` is for the method `forecast`.
    """
    job, table = alert_table(data, last, method, model, transform, options)
    return job.returned(table)


def alert_table(
    data: Source, last: int | None, method: Method, model: str | None, transform: str | None, options: Mapping[str, Any]
) -> tuple[Job, pl.DataFrame]:
    if method not in ("farrington", "forecast"):
        raise EpivaneError(f"There is no method {method!r}. {suggest(method, ['farrington', 'forecast'])}")
    if method == "farrington" and (model or transform or options.get("covariate")):
        raise EpivaneError(
            "Farrington's method takes no `--model`, `--transform` or `--covariate`. Add `--method forecast`."
        )
    spec = build_model(model or "auto", transform, options) if method == "forecast" else None
    job = Job.open(data, options)
    empty = [position for position, series in enumerate(job.panel) if not len(series)]
    job.report_failures(dict.fromkeys(empty, "it has no values."), "check")
    with running(options) as run:
        rows = alert_rows(job.panel, job.exclusions, run, last, spec).filter(~pl.col("position").is_in(empty))
    if len(unjudged := rows.filter(pl.col("threshold").is_null())):
        causes = job.causes(unjudged.unique("position", keep="last", maintain_order=True)["position", "reason"].rows())
        warn(f"{len(unjudged):,} of {len(rows):,} periods have no threshold:{causes}")
    return job, with_rates(job.labelled(rows), job.cases, ["value", "expected", "threshold"])


def thresholds(
    data: Source,
    model: str = "auto",
    *,
    threshold: float | Sequence[float] | None = None,
    season_start: int | None = None,
    horizon: int | None = None,
    transform: str | None = None,
    **options: Unpack[Options],
) -> Thresholds:
    """Seasonal thresholds by the Moving Epidemic Method, and the forecast chance of passing them or any `threshold`.

    Seasons begin in the month `season_start`, from 1 to 12; by default, in each series' quietest month.
    """
    given = given_thresholds(threshold)
    if season_start is not None:
        require_between("`--season-start` (a month)", season_start, 1, 12)
    spec = build_model(model, transform, options)
    job = Job.open(data, options)
    training, horizon = TrainingSet.of(job.panel, job.exclusions), job.horizon(horizon)
    with running(options) as run:
        levels = level_rows(training, run, season_start)
        lacking = dict(levels.drop_nulls("reason").select("position", "reason").rows())
        if not given:
            causes = {
                position: training.left_out.get(position, f"{reason}. Give a `--threshold`.")
                for position, reason in lacking.items()
            }
            job.report_failures(causes, "set thresholds for")
        elif lacking:
            warn(f"No seasonal thresholds for:{job.causes(lacking.items())}")
        made = training.fit(spec, horizon, run).outlook(horizon, run)
        job.report_failures({place: cause for place, cause in made.failures.items() if given or place not in lacking})
        chances = chance_rows(made, levels, given, run)
    tables = {
        "chances": with_rates(job.labelled(chances), job.cases, ["threshold"]),
        "levels": with_rates(job.labelled(levels), job.cases, [*SEASONAL, "value"]),
    }
    return Thresholds(job, tables)


def given_thresholds(threshold: float | Sequence[float] | None) -> list[float]:
    try:
        values = np.unique(np.asarray([] if threshold is None else threshold, dtype=np.float64)).tolist()
    except (TypeError, ValueError):
        values = [math.nan]
    if len(values) > MAX_THRESHOLDS or not all(0 <= value < math.inf for value in values):
        raise EpivaneError(f"`--threshold` takes up to {MAX_THRESHOLDS} numbers of at least 0, not {threshold!r}.")
    return values
