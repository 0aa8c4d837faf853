"""The hub that is assumed where no tasks.json is given: FluSight's rules, for any target and locations."""

import datetime
from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl

from epivane.core.calendar import Calendar
from epivane.core.quantiles import LEVELS
from epivane.hubs.keys import target_dates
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


def like_flusight(name: str, reference: datetime.date, calendar: Calendar, furthest: int | None, counted: bool) -> Hub:
    """One round of the target `name`, up to the horizon `furthest`, in whole numbers if the cases are `counted`."""
    horizons = np.arange(_FIRST_HORIZON, (_LAST_HORIZON if furthest is None else furthest) + 1)
    ids: dict[str, Iterable[object]] = {
        "reference_date": [reference],
        "target": [name],
        "horizon": horizons,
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
