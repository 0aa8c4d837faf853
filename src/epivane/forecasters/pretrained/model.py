"""`pretrained`: the shipped networks, applied to a panel. Nothing is estimated from the user's data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from epivane.core.arrays import Columns, Floats, Ints
from epivane.core.forecast import Forecast
from epivane.core.frequency import MONTHLY, WEEKLY, ByFrequency, Frequency
from epivane.core.model import Capabilities, InSample
from epivane.core.panel import Panel
from epivane.core.quantiles import COLUMNS, LEVELS, MEDIAN, NORMAL_SCORES, expectation
from epivane.core.run import Run
from epivane.forecasters.pretrained.batch import Batch, batches
from epivane.forecasters.pretrained.features import OWN, Features
from epivane.forecasters.pretrained.layout import SIZES, Array, layout_of
from epivane.forecasters.pretrained.network import hidden, load_networks, outputs, quantiles
from epivane.forecasters.pretrained.packed import PackedPanel
from epivane.forecasters.pretrained.relatives import Family, families, groupings
from epivane.forecasters.pretrained.units import on_grid

_FITTED_PERIODS = ByFrequency("pretrained", {MONTHLY: 60, WEEKLY: 120})  # each costs a forecast
_WIDENING = 0.35  # past the networks' reach, the spread grows as this power of the horizon
# The networks are too sure on data they have not seen, most of all in the tails.
_CALIBRATION = ByFrequency("pretrained", {MONTHLY: 0.04, WEEKLY: 0.07})  # widening for each standard deviation
_MAX_GROWTH = 7.0  # in logs, over the highest value seen
LOWER, UPPER = COLUMNS.index("q0.1"), COLUMNS.index("q0.9")
_DEVIATIONS_APART = 2.563  # those two quantiles, in a Gaussian


@dataclass(frozen=True)
class Pretrained:
    capabilities = Capabilities(frequencies=tuple(map(str, SIZES)))

    related: bool = True  # whether series inform each other

    def fit(self, history: Panel, horizon: int, run: Run) -> "PretrainedFit":
        self.capabilities.require(history.calendar.frequency, "pretrained")
        packed = PackedPanel.of(history)
        options = groupings(history) if self.related else [np.arange(len(history))]
        ends = np.unique(packed.lasts).tolist()
        cohorts = [Cohort(families(packed, options, end, np.flatnonzero(packed.lasts == end))) for end in ends]
        return PretrainedFit(packed, cohorts)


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

    @property
    def failures(self) -> Mapping[int, str]:
        return {}

    def forecast(self, horizon: int, run: Run) -> Forecast:
        count = len(self.packed.lasts)
        quantiles, mean = np.empty((count, horizon, len(LEVELS))), np.empty((count, horizon))
        work = [replace(cohort, families=batch) for cohort in self.cohorts for batch in batches(cohort.families)]
        for rows, *made in run.map(partial(_forecast, self.packed, horizon), work, "Forecasting"):
            quantiles[rows], mean[rows] = made
        return Forecast(quantiles, mean, self._labels(), {})

    def in_sample(self, run: Run) -> Sequence[InSample | None]:
        return run.map(partial(_one_step, self.packed), range(len(self.packed.lasts)), "Checking the fit")

    def tables(self, run: Run) -> Sequence[Mapping[str, Columns]]:
        relatives = np.zeros(len(self.packed.lasts), np.int64)
        for cohort in self.cohorts:
            for family in cohort.families:
                relatives[family.rows] = len(family.relatives) - np.isin(family.rows, family.relatives)
        rows = zip(self._labels(), relatives.tolist(), strict=True)
        return [{"summary": {"model": [label], "related_series": [count]}} for label, count in rows]

    def _labels(self) -> list[str]:
        tuned = {cohort.families[0].origin for cohort in self.cohorts if cohort.tuning is not None}
        return ["pooled" if last in tuned else "pretrained" for last in self.packed.lasts.tolist()]


def consensus(frequency: Frequency, shown: Features, most: int | None = None) -> tuple[Floats, Array]:
    """The networks' calibrated mean quantiles of ln(1 + cases), and the first one's last hidden layer, unit length."""
    members = load_networks(frequency, shown.blocks)[:most]
    states = [hidden(np, weights, shown) for weights in members]
    logs = [quantiles(np, outputs(weights, state), shown) for weights, state in zip(members, states, strict=True)]
    mean = np.array(logs, np.float64).mean(axis=0)
    median = mean[..., MEDIAN, None]
    calibrated = median + (mean - median) * (1 + _CALIBRATION[frequency] * np.abs(NORMAL_SCORES))
    return calibrated, states[0] / np.linalg.norm(states[0], axis=-1, keepdims=True)


def _forecast(packed: PackedPanel, horizon: int, cohort: Cohort) -> tuple[Ints, Floats, Floats]:
    batch, calendar = Batch.of(packed, cohort.families), packed.calendar
    shown = batch.shown(calendar, min(horizon, layout_of(calendar.frequency).future))
    logs, state = consensus(calendar.frequency, shown)
    if cohort.tuning is not None:
        shift, stretch = np.split((state @ cohort.tuning).clip(-1, 1), 2, axis=-1)
        median = logs[..., MEDIAN, None]
        spread = (logs[..., UPPER, None] - logs[..., LOWER, None]) / _DEVIATIONS_APART
        logs = median + shift * spread + (logs - median) * np.exp(stretch)
    values, mean = _on_own_scale(_extend(packed, logs, horizon), batch)
    return batch.rows, on_grid(values, batch.grids[:, None, None]), mean


def _extend(packed: PackedPanel, logs: Floats, horizon: int) -> Floats:
    """Horizons past the networks' two years repeat the second year, with a wider spread."""
    reach, steps = logs.shape[1], np.arange(1, horizon + 1)
    years = np.ceil((steps - reach).clip(min=0) / packed.calendar.year_length)
    sources = np.minimum(steps - packed.calendar.years_back(years), reach)
    repeated = logs[:, sources - 1]
    median = repeated[..., MEDIAN, None]
    return median + (repeated - median) * (steps / sources)[:, None] ** _WIDENING


def _on_own_scale(logs: Floats, batch: Batch) -> tuple[Floats, Floats]:
    ceiling = batch.logs[:, OWN].max(axis=-1)[:, None, None] + _MAX_GROWTH
    values = np.expm1(logs.clip(0, ceiling)) * batch.units[:, None, None]
    return values, expectation(values, partial(np.maximum, 0.0))


def _one_step(packed: PackedPanel, row: int) -> InSample:
    """From each recent known period to the next. For speed, one network reads the series alone."""
    start, last, rows = int(packed.starts[row]), int(packed.lasts[row]), np.array([row])
    values, calendar = packed.cut(rows, last, last - start + 1)[0], packed.calendar
    fitted, residuals = np.full((2, len(values)), np.nan)
    following = 1 + np.flatnonzero(~np.isnan(values[:-1]))
    following = following[following >= len(values) - _FITTED_PERIODS[calendar.frequency]]
    if len(following):
        batch = Batch.of(packed, [Family(last, rows, rows[:0])]).earlier(0 * following, len(values) - following)
        logs = consensus(calendar.frequency, batch.shown(calendar, 1), most=1)[0]
        fitted[following] = _on_own_scale(logs, batch)[1][:, 0]
        residuals[following] = np.log1p(values[following] / batch.units) - logs[:, 0, MEDIAN]
    return InSample(fitted, residuals)
