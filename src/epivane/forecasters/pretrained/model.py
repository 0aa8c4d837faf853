"""`pretrained`: the shipped networks, applied to a panel. Nothing is estimated from the user's data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from epivane.core.arrays import Columns, Floats, Ints
from epivane.core.forecast import Forecast
from epivane.core.model import Capabilities, InSample
from epivane.core.panel import Panel
from epivane.core.quantiles import LEVELS, MEDIAN
from epivane.core.run import Run
from epivane.core.spelling import spell
from epivane.forecasters.pretrained.batch import BATCH, Batch, batches
from epivane.forecasters.pretrained.consensus import consensus, on_own_scale, spread
from epivane.forecasters.pretrained.packed import PackedPanel
from epivane.forecasters.pretrained.relatives import Family, find_families
from epivane.forecasters.pretrained.units import on_grid
from epivane.forecasters.pretrained.weeks import agree_with_weeks

# Each fitted value costs a forecast, so the series of a large panel get fewer.
_FITTED_IN_ALL, _MIN_FITTED, _MAX_FITTED = 12_000, 12, 120


@dataclass(frozen=True)
class Pretrained:
    capabilities = Capabilities()

    related: bool = True  # whether series inform each other

    def fit(self, history: Panel, horizon: int, run: Run) -> "PretrainedFit":
        packed = PackedPanel.of(history)
        return PretrainedFit(packed, list(map(Cohort, find_families(history, packed, self.related))), spell(self))


@dataclass(frozen=True, eq=False)
class Cohort:
    """The series that end in one period."""

    families: Sequence[Family]
    # From the last hidden layer to a shift of the median, in spreads, and the log of a factor on the spread.
    tuning: Floats | None = None


@dataclass(frozen=True, eq=False)
class PretrainedFit:
    packed: PackedPanel
    cohorts: Sequence[Cohort]
    label: str

    @property
    def failures(self) -> Mapping[int, str]:
        return {}

    @property
    def families(self) -> list[Family]:
        return [family for cohort in self.cohorts for family in cohort.families]

    def forecast(self, horizon: int, run: Run) -> Forecast:
        count = len(self.packed.lasts)
        quantiles, mean = np.empty((count, horizon, len(LEVELS))), np.empty((count, horizon))
        work = [replace(cohort, families=batch) for cohort in self.cohorts for batch in batches(cohort.families)]
        for rows, *made in run.map(partial(_forecast, self.packed, horizon), work, "Forecasting"):
            quantiles[rows], mean[rows] = made
        return Forecast(quantiles, mean, self._labels(), {})

    def in_sample(self, run: Run) -> Sequence[InSample | None]:
        count = len(self.packed.lasts)
        periods = int(np.clip(_FITTED_IN_ALL // count, _MIN_FITTED, _MAX_FITTED))
        work = np.array_split(np.arange(count), -(-count // max(2 * BATCH // periods, 1)))
        made = run.map(partial(_one_step, self.packed, periods), work, "Checking the fit")
        return [one for batch in made for one in batch]

    def tables(self, run: Run) -> Sequence[Mapping[str, Columns]]:
        relatives = np.zeros(len(self.packed.lasts), np.int64)
        for family in self.families:
            relatives[family.rows] = len(family.relatives) - np.isin(family.rows, family.relatives)
        rows = zip(self._labels(), relatives.tolist(), strict=True)
        return [{"summary": {"model": [label], "related_series": [count]}} for label, count in rows]

    def _labels(self) -> list[str]:
        tuned = {cohort.families[0].origin for cohort in self.cohorts if cohort.tuning is not None}
        return ["pooled" if last in tuned else self.label for last in self.packed.lasts.tolist()]


def _forecast(packed: PackedPanel, horizon: int, cohort: Cohort) -> tuple[Ints, Floats, Floats]:
    batch = Batch.of(packed, cohort.families)
    logs, state = consensus(batch, horizon)
    if cohort.tuning is not None:
        shift, stretch = np.split((state @ cohort.tuning).clip(-1, 1), 2, axis=-1)
        median = logs[..., MEDIAN, None]
        logs = median + shift * spread(logs) + (logs - median) * np.exp(stretch)
    if packed.calendar.frequency.weekdays > 1:
        logs = agree_with_weeks(packed, cohort.families, batch, logs)
    values, mean = on_own_scale(logs[:, :horizon], batch)
    return batch.rows, on_grid(values, batch.grids[:, None, None]), mean


def _one_step(packed: PackedPanel, periods: int, rows: Ints) -> list[InSample]:
    """From each of the last known periods to the next. For speed, one network reads each series alone."""
    lasts, lengths = packed.lasts[rows], packed.lasts[rows] - packed.starts[rows] + 1
    values = packed.cut(rows, lasts, int(lengths.max()))
    fitted, residuals = np.full((2, *values.shape), np.nan)
    members, steps = np.nonzero(~np.isnan(values[:, -2 : -periods - 2 : -1]))
    if len(members):
        alone = [Family(last, rows[index : index + 1], rows[:0]) for index, last in enumerate(lasts.tolist())]
        batch, cells = Batch.of(packed, alone).earlier(members, steps + 1), (members, -1 - steps)
        logs = consensus(batch, 1, most=1)[0][:, :1]
        fitted[cells] = on_own_scale(logs, batch)[1][:, 0]
        residuals[cells] = np.log1p(values[cells] / batch.units) - logs[:, 0, MEDIAN]
    return [InSample(fitted[row, -length:], residuals[row, -length:]) for row, length in enumerate(lengths)]
