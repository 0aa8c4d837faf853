"""The hub that is assumed where no tasks.json is given: FluSight's rules, for any target and locations."""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl

from epivane.core.quantiles import LEVELS
from epivane.hubs.keys import target_dates
from epivane.hubs.plan import Origin
from epivane.hubs.tasks import MAX_SAMPLES, Choices, Hub, ModelTask, Output, Round, Sampling, Target, spell_value

_FIRST_HORIZON, _LAST_HORIZON = -1, 3
_TYPES: Mapping[str, pl.DataType] = {
    "reference_date": pl.Date(),
    "target": pl.String(),
    "horizon": pl.Int32(),
    "target_end_date": pl.Date(),
    "location": pl.String(),
    "output_type": pl.String(),
    "output_type_id": pl.String(),
    "value": pl.Float64(),
}


def like_flusight(name: str, origin: Origin, horizon: int | None) -> Hub:
    """One round of the target `name`, as far as epivane's `horizon` reaches, in whole numbers if the cases are."""
    reference, calendar = origin.day, origin.panel.calendar
    horizons = np.arange(_FIRST_HORIZON, (_LAST_HORIZON if horizon is None else origin.latest + horizon) + 1)
    counted = all(series.holds_counts for series in origin.panel)
    ids: dict[str, Iterable[object]] = {
        "reference_date": [reference],
        "target": [name],
        "horizon": horizons if len(horizons) else [_FIRST_HORIZON],
        "target_end_date": target_dates(reference, horizons, calendar),
    }
    sampling = Sampling(1, MAX_SAMPLES, units=("reference_date", "target", "location"))
    outputs = {
        "quantile": Output(required=True, ids=Choices(tuple(map(spell_value, LEVELS))), minimum=0),
        "sample": Output(required=False, ids=Choices(anything=True), sampling=sampling, minimum=0),
    }
    choices = {column: Choices(optional=tuple(map(str, values))) for column, values in ids.items()}
    target = Target(name, {"target": name}, "count" if counted else "", calendar.unit)
    task = ModelTask({**choices, "location": Choices(anything=True)}, outputs, (target,))
    return Hub((Round((str(reference),), "reference_date", (task,)),), _TYPES)
