"""`auto`: the default model. docs/auto.md says why these are its members."""

from collections.abc import Mapping
from dataclasses import dataclass

from epivane.combine.naming import RenamedFit
from epivane.core.arrays import Columns
from epivane.core.frequency import FREQUENCIES, WEEKLY, ByFrequency
from epivane.core.model import Capabilities
from epivane.core.panel import Panel
from epivane.core.run import Run
from epivane.forecasters.leading.model import LeadingFit
from epivane.forecasters.pooled.model import Pooled
from epivane.forecasters.pretrained.model import Pretrained

_MEMBERS = ByFrequency[Pretrained | Pooled](
    "auto", dict.fromkeys(FREQUENCIES.values(), Pretrained()) | {WEEKLY: Pooled()}
)


@dataclass(frozen=True)
class Auto:
    capabilities = Capabilities(covariates=True)

    def fit(self, history: Panel, horizon: int, run: Run) -> "AutoFit":
        # With less than a cycle of values the forecast rests on pretraining, not on the series, and says so.
        names = ["auto" if len(series.known) >= series.calendar.cycle else "" for series in history]
        fitted = _MEMBERS[history.calendar.frequency].fit(history, horizon, run)
        return AutoFit(LeadingFit.of(fitted, history, run) if history.series[0].covariates else fitted, names)


class AutoFit(RenamedFit):
    def rename(self, tables: Mapping[str, Columns], name: str, label: str) -> Mapping[str, Columns]:
        summary = {**tables["summary"], "model": [name or label]}
        return {**tables, "summary": summary, "members": {"member": [label], "weight": [1.0]}}
