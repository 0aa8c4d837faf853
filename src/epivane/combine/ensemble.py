"""`ensemble(a,b,...)`: a weighted mean of models' quantiles, taken on the square-root scale.

That scale needs no unit, as logs do, and one member's huge upper bound or zero lower bound cannot swamp the others.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from epivane.combine.calibrate import fit_calibrated
from epivane.combine.naming import RenamedFit
from epivane.core.arrays import Columns, Floats
from epivane.core.errors import EpivaneError, require_between
from epivane.core.forecast import Forecast
from epivane.core.model import Capabilities, Fitted, InSample, Model, combine_capabilities
from epivane.core.panel import Panel
from epivane.core.quantiles import LEVELS
from epivane.core.run import Run
from epivane.core.spelling import add_setting, spell


@dataclass(frozen=True)
class Ensemble:
    members: tuple[Model, ...]
    weights: tuple[float, ...] | None = field(default=None, kw_only=True)  # equal if left out
    calibrate: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        if not self.members:
            raise EpivaneError("ensemble needs members, as in ensemble(pretrained,sarima,ets).")
        if self.weights is not None and (len(self.weights) != len(self.members) or min(self.weights) <= 0):
            raise EpivaneError(f"ensemble: weights must be {len(self.members)} positive numbers, one for each member.")
        require_between("ensemble: each weight", max(self.weights or [1]), 0, 10**12)

    @property
    def capabilities(self) -> Capabilities:
        return combine_capabilities(self.members, transform=False)

    def fit(self, history: Panel, horizon: int, run: Run) -> Fitted:
        self.capabilities.require(history.calendar.frequency, "This ensemble")
        if self.calibrate:
            # The members make their choices again at each past origin, so only their specs give the same forecast.
            fitted = fit_calibrated(replace(self, calibrate=False), history, horizon, run)
            return RenamedFit(fitted, [spell(self)] * len(history))
        weights = np.array(self.weights or [1.0] * len(self.members))
        return EnsembleFit(history, [member.fit(history, horizon, run) for member in self.members], weights)


@dataclass(frozen=True, eq=False)
class EnsembleFit:
    """A member that fails on a series drops out there, and the others share its weight."""

    history: Panel
    members: Sequence[Fitted]
    weights: Floats

    @property
    def failures(self) -> Mapping[int, str]:
        return _failed_in_all([member.failures for member in self.members])

    def forecast(self, horizon: int, run: Run) -> Forecast:
        count = len(self.history)
        roots, mean = np.zeros((count, horizon, len(LEVELS))), np.zeros((count, horizon))
        total, names, failures = np.zeros((count, 1)), [dict[int, str]() for _ in range(count)], []
        notes: list[str] = []
        for place, (member, weight) in enumerate(zip(self.members, self.weights, strict=True)):
            made = member.forecast(horizon, run).finished()
            rows = np.setdiff1d(np.arange(count), list(made.failures))
            roots[rows] += weight * np.sqrt(made.quantiles[rows])
            mean[rows] += weight * np.sqrt(made.mean[rows])
            total[rows] += weight
            for row in rows.tolist():
                names[row][place] = made.labels[row]
            failures.append(made.failures)
            notes += made.notes
        if partial := sum(0 < len(used) < len(self.members) for used in names):
            notes.append(
                f"A member of the ensemble failed on {partial:,} series; `model` names the members that were used."
            )
        total[total == 0] = np.nan
        quantiles, mean = (roots / total[:, None]) ** 2, (mean / total) ** 2
        return Forecast(quantiles, mean, list(map(self._label, names)), _failed_in_all(failures), tuple(notes))

    def in_sample(self, run: Run) -> Sequence[InSample | None]:
        by_series = zip(*(member.in_sample(run) for member in self.members), strict=True)
        return [self._one_step(row, fits) for row, fits in enumerate(by_series)]

    def _one_step(self, row: int, fits: Sequence[InSample | None]) -> InSample | None:
        series = self.history.series[row]
        if all(fit is None for fit in fits):
            return None
        fitted = np.array([np.full(len(series), np.nan) if fit is None else fit.fitted for fit in fits])
        weights = self.weights[:, None] * ~np.isnan(fitted)
        total = weights.sum(axis=0)
        roots = np.nansum(weights * np.sqrt(fitted.clip(min=0)), axis=0) / np.where(total, total, np.nan)
        return InSample(roots**2, np.sqrt(series.values) - roots)

    def tables(self, run: Run) -> Sequence[Mapping[str, Columns]]:
        return [self._tables(tables) for tables in zip(*(member.tables(run) for member in self.members), strict=True)]

    def _tables(self, by_member: Sequence[Mapping[str, Columns]]) -> Mapping[str, Columns]:
        names = {place: str(tables["summary"]["model"][0]) for place, tables in enumerate(by_member) if tables}
        if not names:
            return {}
        weights = self.weights[list(names)]
        members = {"member": list(names.values()), "weight": weights / weights.sum()}
        return {"summary": {"model": [self._label(names)]}, "members": members}

    def _label(self, used: Mapping[int, str]) -> str:
        """From the labels of the members that were used, by their places."""
        label, weights = f"ensemble({','.join(used.values())})", tuple(self.weights[list(used)].tolist())
        return add_setting(label, "weights", weights) if len(set(weights)) > 1 else label


def _failed_in_all(failures: Sequence[Mapping[int, str]]) -> dict[int, str]:
    return {row: cause for row, cause in failures[0].items() if all(row in others for others in failures)}
