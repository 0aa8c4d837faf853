"""`auto`: the default model. docs/auto.md says why these are its members."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from epivane.core.arrays import Columns
from epivane.core.forecast import Forecast
from epivane.core.model import Fitted, InSample
from epivane.core.panel import Panel, Series
from epivane.core.run import Run
from epivane.forecasters.pooled.model import Pooled
from epivane.forecasters.pretrained.model import Pretrained


@dataclass(frozen=True)
class Auto:
    def fit(self, history: Panel, horizon: int, run: Run) -> "Default":
        model = Pretrained() if history.calendar.monthly else Pooled()
        return Default(history, model.fit(history, horizon, run))


@dataclass(frozen=True, eq=False)
class Default:
    history: Panel
    member: Fitted

    @property
    def failures(self) -> Mapping[int, str]:
        return self.member.failures

    def forecast(self, horizon: int, run: Run) -> Forecast:
        made = self.member.forecast(horizon, run)
        return replace(made, labels=list(map(_label, self.history, made.labels)))

    def in_sample(self, run: Run) -> Sequence[InSample | None]:
        return self.member.in_sample(run)

    def tables(self, run: Run) -> Sequence[Mapping[str, Columns]]:
        return list(map(_tables, self.history, self.member.tables(run)))


def _label(series: Series, member: str) -> str:
    """With less than a year of values the forecast rests on pretraining, not on the series, and says so."""
    return "auto" if len(series.known) >= series.calendar.season else member


def _tables(series: Series, tables: Mapping[str, Columns]) -> Mapping[str, Columns]:
    member = str(tables["summary"]["model"][0])
    summary = {**tables["summary"], "model": [_label(series, member)]}
    return {"summary": summary, "members": {"member": [member], "weight": [1.0]}}
