"""A model under the name that tables show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from epivane.core.arrays import Columns
from epivane.core.forecast import Forecast
from epivane.core.model import Capabilities, Fitted, FittedWrapper, Model
from epivane.core.panel import Panel
from epivane.core.run import Run
from epivane.core.spelling import spell


@dataclass(frozen=True)
class Named:
    name: str
    model: Model
    chosen: bool = False  # by the user; only then does the name replace the label of what was fitted

    @property
    def capabilities(self) -> Capabilities:
        return self.model.capabilities

    @property
    def spelling(self) -> str:
        return spell(self.model)

    def fit(self, history: Panel, horizon: int, run: Run) -> Fitted:
        fitted = self.model.fit(history, horizon, run)
        return RenamedFit(fitted, [self.name] * len(history)) if self.chosen else fitted


@dataclass(frozen=True, eq=False)
class RenamedFit(FittedWrapper):
    names: Sequence[str]  # of each series' model; empty to keep its label

    def forecast(self, horizon: int, run: Run) -> Forecast:
        made = self.inner.forecast(horizon, run)
        return replace(made, labels=[name or label for name, label in zip(self.names, made.labels, strict=True)])

    def tables(self, run: Run) -> Sequence[Mapping[str, Columns]]:
        pairs = zip(self.names, self.inner.tables(run), strict=True)
        return [tables and self.rename(tables, name, str(tables["summary"]["model"][0])) for name, tables in pairs]

    def rename(self, tables: Mapping[str, Columns], name: str, label: str) -> Mapping[str, Columns]:
        return {**tables, "summary": {**tables["summary"], "model": [name], "fitted_model": [label]}}
