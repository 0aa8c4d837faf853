"""A fitted hybrid: its forecast, its intervals and its tables."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from epivane.core.arrays import Columns, Floats
from epivane.core.errors import EpivaneError
from epivane.core.forecast import Prediction
from epivane.core.model import InSample
from epivane.core.panel import Series
from epivane.core.quantiles import COLUMNS, NORMAL_SCORES
from epivane.forecasters.nets.bootstrap import around, draw_shocks
from epivane.forecasters.nets.folds import Subject
from epivane.forecasters.per_series import SeriesFit
from epivane.forecasters.transform import Transform
from epivane.pipeline.paths import shock_weights

if TYPE_CHECKING:
    from epivane.forecasters.nets.fit import NetFit

_LOW, _HIGH = COLUMNS.index("q0.15"), COLUMNS.index("q0.85")


def guide_of(linear: SeriesFit, horizon: int) -> Floats:
    """The linear model's one-step values over its history, then its forecast."""
    return np.concatenate([linear.in_sample().fitted, linear.forecast(horizon).mean if horizon else []])


def spread_of(prediction: Prediction) -> Floats:
    """The standard deviation of a Gaussian as wide as the forecast."""
    return (prediction.quantiles[:, _HIGH] - prediction.quantiles[:, _LOW]) / (2 * NORMAL_SCORES[_HIGH])


@dataclass(frozen=True)
class Link:
    """How the network stands to the linear model's values, here called the guide."""

    stacked: bool
    covariates: bool  # whether the network is shown them
    transform: Transform = field(default_factory=Transform)  # the network's own

    def target(self, values: Floats, guide: Floats) -> Floats:
        """What the network should give; NaN where there is no guide."""
        return self.transform.forward(np.where(np.isnan(guide), np.nan, values) if self.stacked else values - guide)

    def subject(self, series: Series, guide: Floats) -> Subject:
        shown = series if self.covariates else replace(series, covariates={})
        target = shown.with_values(self.target(series.values, guide[: len(series)]))
        if not self.stacked:
            return Subject(target)
        # A linear model may go below zero, where a transform cannot follow.
        floor = -np.inf if self.transform.power == 1 else series.known.min()
        return Subject(target, self.transform.forward(np.maximum(guide[target.start - series.start :], floor)))

    def change(self, output: Floats, guide: Floats) -> Floats:
        """What the network's output asks to be added to the guide."""
        value = output if self.transform.power == 1 else self.transform.back(output)
        return value - guide if self.stacked else value


@dataclass(frozen=True, eq=False)
class Trial:
    """Forecasts from past origins, each [origin, horizon]."""

    errors: Floats  # the linear model's; NaN where the outcome is unknown
    changes: Floats  # that the network asked for
    spreads: Floats  # that the linear model gave


@dataclass(frozen=True, eq=False)
class HybridFit:
    series: Series
    linear: SeriesFit
    net: "NetFit"
    link: Link
    trial: Trial
    share: float
    outer: Transform = field(default_factory=Transform)  # the hybrid's own, to show forecasts on the data's scale

    @property
    def label(self) -> str:
        return f"{'stack' if self.link.stacked else 'residual'}({self.linear.label},{self.net.label})"

    def forecast(self, horizon: int) -> Prediction:
        """The linear model says how errors build up over the horizon, and the held-out errors how large they are."""
        linear, errors = self.linear.forecast(horizon), self._held_out_errors()
        spread, rng = spread_of(linear), np.random.default_rng(self.net.seed)
        shocks = draw_shocks(errors, self.net.outcome.network.recipe.paths, horizon, rng)
        sums = _accumulate(shocks / (np.nanstd(errors) or 1.0), spread)
        return around(linear.mean + self._change(horizon), sums * spread * self._widening(errors))

    def in_sample(self) -> InSample:
        linear, net = self.linear.in_sample(), self.net.in_sample()
        fitted = linear.fitted + self.share * self.link.change(self._aligned(net.fitted), linear.fitted)
        return InSample(fitted, self.series.values - fitted, linear.parameters + net.parameters)

    def tables(self) -> Mapping[str, Columns]:
        net = self.net.tables()
        summary = {"linear": [self.linear.label], **net["summary"], "share": [self.share], **self._trial_errors()}
        tables = {**self.linear.tables(), **net, "summary": summary}
        with suppress(EpivaneError):  # the covariates' future, which a forecast needs, may be unknown
            tables["contribution"] = self._contribution(self.trial.errors.shape[1])
        return tables

    def _trial_errors(self) -> Columns:
        trial = self.trial
        if not trial.changes.any():
            return {}
        return {
            "linear_held_out_mae": [float(np.nanmean(np.abs(trial.errors)))],
            "hybrid_held_out_mae": [float(np.nanmean(np.abs(trial.errors - self.share * trial.changes)))],
        }

    def _contribution(self, horizon: int) -> Columns:
        ahead = self.linear.forecast(horizon).mean
        linear, hybrid = self.outer.back(ahead), self.outer.back(ahead + self._change(horizon))
        return {
            "period": self.series.last + 1 + np.arange(horizon),
            "linear": linear,
            "hybrid": hybrid,
            "change": hybrid - linear,
            "relative_change": (hybrid - linear) / np.where(linear > 0, linear, np.nan),
        }

    def _change(self, horizon: int) -> Floats:
        guide = guide_of(self.linear, horizon)
        output = replace(self.net, subject=self.link.subject(self.series, guide)).point(horizon)
        return self.share * self.link.change(output, guide[-horizon:])

    def _aligned(self, column: Floats) -> Floats:
        """A column over the network's periods, laid over the series'."""
        return np.concatenate([np.full(len(self.series) - len(column), np.nan), column])

    def _held_out_errors(self) -> Floats:
        guide = guide_of(self.linear, 0)
        outputs = self._aligned(self.net.subject.series.values - self.net.outcome.held_out.one_step)
        return self.series.values - guide - self.share * self.link.change(outputs, guide)

    def _widening(self, held_out: Floats) -> float:
        """What takes the linear model's spread towards the size of the errors in the held-out span.

        Half the way for one-step errors, and a quarter for the few from the past origins.
        """
        trial, squares = self.trial, self.linear.in_sample().residuals ** 2
        counted = ~np.isnan(trial.errors) & (trial.spreads > 0)
        if not counted.any() or not np.nanmean(squares):
            return 1.0
        misses = np.abs(trial.errors - self.share * trial.changes)[counted] / trial.spreads[counted]
        recent = np.nanmean(squares[~np.isnan(held_out)]) / np.nanmean(squares)
        return float(recent * misses.mean() / np.sqrt(2 / np.pi)) ** 0.25


def _accumulate(shocks: Floats, spread: Floats) -> Floats:
    """Sums of unit shocks, still of unit variance, in which each shock lasts as the growth of `spread` implies."""
    variance = np.maximum.accumulate(spread**2) + np.finfo(float).tiny
    return np.einsum("ps,hs->ph", shocks, shock_weights(variance) / np.sqrt(variance)[:, None])
