"""Covariates for the networks, which take none: each is tried on the past, and moves the forecast if it helped."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from epivane.core.arrays import Columns, Floats
from epivane.core.forecast import Forecast
from epivane.core.model import FittedWrapper
from epivane.core.panel import Panel, Series
from epivane.core.quantiles import MEDIAN, expectation
from epivane.core.run import Run
from epivane.core.units import grid
from epivane.forecasters.leading.anomalies import Anomalies
from epivane.forecasters.leading.regression import Regressions
from epivane.forecasters.leading.selection import Selection, select_covariates
from epivane.forecasters.pretrained.consensus import spread
from epivane.forecasters.pretrained.model import PretrainedFit
from epivane.forecasters.pretrained.units import on_grid

_CLEAR_GAIN = 0.2  # from it on, what the covariates add to a regression is trusted as far as it ever is
_TRUST = 0.5  # the networks find part of it in the series themselves
_NARROWING = 0.9  # the share of a gain that is taken off the variance
_BLEND = 1.3  # the regression's own share of the forecast, for each share of gain
_FURTHEST = 1.5  # that a median is moved, in standard deviations, if the gain is small


@dataclass(frozen=True, eq=False)
class LeadingFit(FittedWrapper):
    history: Panel
    selections: Sequence[Selection]  # a later one takes the place of an earlier

    @classmethod
    def of(cls, inner: PretrainedFit, history: Panel, run: Run) -> Self:
        families = [(family.rows, history.take(family.rows).series) for family in inner.families]
        made = run.map(select_covariates, families, "Trying covariates")
        return cls(inner, history, [one for selections in made for one in selections])

    def forecast(self, horizon: int, run: Run) -> Forecast:
        made = self.inner.forecast(horizon, run)
        useful = [one for one in self.selections if len(one.helped)]
        work = [(one.chosen, self.history.take(one.rows).series, made.quantiles[one.rows]) for one in useful]
        quantiles, mean = made.quantiles.copy(), made.mean.copy()
        for one, moved in zip(useful, run.map(_move, work, "Using covariates"), strict=True):
            rows = one.rows[one.helped]
            quantiles[rows], mean[rows] = (part[one.helped] for part in moved)
        return replace(made, quantiles=quantiles, mean=mean, notes=(*made.notes, *self._name_unused()))

    def tables(self, run: Run) -> Sequence[Mapping[str, Columns]]:
        return [{**own, "covariates": added} for own, added in zip(self.inner.tables(run), self._tables(), strict=True)]

    def _tables(self) -> list[Columns]:
        names, tables = list(self.history.series[0].covariates), dict[int, Columns]()
        for one in self.selections:
            for position, row in enumerate(one.rows.tolist()):
                helped = [index in one.chosen and position in one.helped for index in range(len(names))]
                lags = [lag if used else None for lag, used in zip(one.lags.tolist(), helped, strict=True)]
                tables[row] = {"covariate": names, "helped": helped, "lag": lags, "gain": one.gains[position]}
        return [tables[row] for row in range(len(tables))]

    def _name_unused(self) -> Iterator[str]:
        used = {index for one in self.selections if len(one.helped) for index in one.chosen}
        for index, name in enumerate(self.history.series[0].covariates):
            if index not in used:
                yield f"The covariate {name!r} did not clearly improve forecasts of the past, so it is not used."


def _move(task: tuple[Sequence[int], Sequence[Series], Floats]) -> tuple[Floats, Floats]:
    """The quantiles and the mean. With a small gain, a forecast takes on what the covariates add to the regression;
    the larger the gain, the more it becomes the regression's own, and the narrower its ranges.
    """
    chosen, series, quantiles = task
    data = Anomalies.of(series, quantiles.shape[1])
    regressions, units = Regressions(data), data.units[:, None, None]
    logs = np.log1p(quantiles / units)
    for step in range(logs.shape[1]):
        if not (trials := regressions.run(step + 1, [[], chosen])):
            break
        (without, using), median = trials, logs[:, step, MEDIAN].copy()
        gain = max(1 - using.losses.sum() / (without.losses.sum() + 1e-12), 0)
        added = _TRUST * min(gain / _CLEAR_GAIN, 1) * (using.forecast - without.forecast)
        share = min(_BLEND * gain, 1)
        shift = (1 - share) * added + share * (using.forecast - median)
        limit = _FURTHEST * (spread(logs[:, step])[:, 0] + 0.05) / (1.01 - gain) ** 0.5
        moved = median + limit * np.tanh(shift / limit)
        logs[:, step] = moved[:, None] + (logs[:, step] - median[:, None]) * np.sqrt(1 - _NARROWING * gain)
    values = np.expm1(logs.clip(min=0)) * units
    grids = np.array([grid(one.values[None, -data.past :]) for one in series])
    return on_grid(values, grids[..., None]), expectation(values, partial(np.maximum, 0.0))
