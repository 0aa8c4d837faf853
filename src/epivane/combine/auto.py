"""`auto`: the default model. docs/auto.md says why these are its members."""

from collections.abc import Mapping
from dataclasses import dataclass

from epivane.combine.naming import RenamedFit
from epivane.core.arrays import Columns
from epivane.core.frequency import MONTHLY, WEEKLY, ByFrequency
from epivane.core.model import Capabilities, Model
from epivane.core.panel import Panel
from epivane.core.run import Run
from epivane.forecasters.pooled.model import Pooled
from epivane.forecasters.pretrained.model import Pretrained

_MEMBERS = ByFrequency[Model]("auto", {MONTHLY: Pretrained(), WEEKLY: Pooled()})


@dataclass(frozen=True)
class Auto:
    capabilities = Capabilities(frequencies=tuple(map(str, _MEMBERS)))

    def fit(self, history: Panel, horizon: int, run: Run) -> "AutoFit":
        # With less than a year of values the forecast rests on pretraining, not on the series, and says so.
        names = ["auto" if len(series.known) >= series.calendar.season else "" for series in history]
        return AutoFit(_MEMBERS[history.calendar.frequency].fit(history, horizon, run), names)


class AutoFit(RenamedFit):
    def rename(self, tables: Mapping[str, Columns], name: str, label: str) -> Mapping[str, Columns]:
        summary = {**tables["summary"], "model": [name or label]}
        return {"summary": summary, "members": {"member": [label], "weight": [1.0]}}
