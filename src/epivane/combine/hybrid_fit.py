"""A fitted hybrid: its forecast, its intervals and its tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from epivane.core.arrays import Columns, Floats
from epivane.core.forecast import Prediction
from epivane.core.model import InSample
from epivane.core.panel import Series
from epivane.core.quantiles import COLUMNS, NORMAL_SCORES
from epivane.forecasters.bootstrap import centre_paths, draw_shocks
from epivane.forecasters.folds import LearnerFit, TrainingSeries
from epivane.forecasters.per_series import SeriesFit
from epivane.forecasters.transform import Transform
from epivane.pipeline.paths import shock_weights

_LOW, _HIGH = COLUMNS.index("q0.15"), COLUMNS.index("q0.85")


def predict_linear(linear: SeriesFit, horizon: int) -> Floats:
    """The linear model's one-step values over its history, then its forecast."""
    return np.concatenate([linear.in_sample().fitted, linear.forecast(horizon).mean if horizon else []])


def spread_of(prediction: Prediction) -> Floats:
    """The standard deviation of a Gaussian as wide as the forecast."""
    return (prediction.quantiles[:, _HIGH] - prediction.quantiles[:, _LOW]) / (2 * NORMAL_SCORES[_HIGH])


@dataclass(frozen=True)
class Link:
    """How the learner stands to the linear model's values."""

    stacked: bool
    covariates: bool  # whether the learner is shown them
    transform: Transform = field(default_factory=Transform)  # the learner's own

    def target(self, values: Floats, linear_values: Floats) -> Floats:
        """What the learner should give; NaN where the linear model has no value."""
        target = np.where(np.isnan(linear_values), np.nan, values) if self.stacked else values - linear_values
        return self.transform.forward(target)

    def prepare(self, series: Series, linear_values: Floats) -> TrainingSeries:
        shown = series if self.covariates else replace(series, covariates={})
        target = shown.with_values(self.target(series.values, linear_values[: len(series)]))
        if not self.stacked:
            return TrainingSeries(target)
        # A linear model may go below zero, where a transform cannot follow.
        floor = -np.inf if self.transform.power == 1 else series.known.min()
        floored = np.maximum(linear_values[target.start - series.start :], floor)
        return TrainingSeries(target, self.transform.forward(floored))

    def change(self, output: Floats, linear_values: Floats) -> Floats:
        """What the learner's output asks to be added to the linear model's values."""
        value = output if self.transform.power == 1 else self.transform.back(output)
        return value - linear_values if self.stacked else value


@dataclass(frozen=True, eq=False)
class HybridFit:
    label: str
    series: Series
    linear: SeriesFit
    net: LearnerFit
    link: Link
    # From past origins, each [origin, horizon]
    errors: Floats  # the linear model's; NaN where the outcome is unknown
    changes: Floats  # that the learner asked for
    spreads: Floats  # that the linear model gave
    share: float
    outer: Transform = field(default_factory=Transform)  # the hybrid's own, to show forecasts on the data's scale

    def forecast(self, horizon: int) -> Prediction:
        """The linear model says how errors build up over the horizon, and the held-out errors how large they are."""
        linear, errors = self.linear.forecast(horizon), self._held_out_errors()
        spread, rng = spread_of(linear), np.random.default_rng(self.net.seed)
        shocks = draw_shocks(errors, self.net.paths, horizon, rng)
        sums = _accumulate(shocks / (np.nanstd(errors) or 1.0), spread)
        return centre_paths(linear.mean + self._change(horizon), sums * spread * self._widening(errors))

    def in_sample(self) -> InSample:
        linear, net = self.linear.in_sample(), self.net.in_sample()
        fitted = linear.fitted + self.share * self.link.change(self._align(net.fitted), linear.fitted)
        return InSample(fitted, self.series.values - fitted, linear.parameters + net.parameters)

    def tables(self) -> Mapping[str, Columns]:
        net = self.net.tables()
        summary = {"linear": [self.linear.label], **net["summary"], "share": [self.share]}
        if self.changes.any():
            summary["linear_held_out_mae"] = [float(np.nanmean(np.abs(self.errors)))]
            summary["hybrid_held_out_mae"] = [float(np.nanmean(np.abs(self.errors - self.share * self.changes)))]
        tables = {**self.linear.tables(), **net, "summary": summary}
        tables["contribution"] = self._contribution(self.errors.shape[1])
        return tables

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
        linear_values = predict_linear(self.linear, horizon)
        output = self.net.point(self.link.prepare(self.series, linear_values), horizon)
        return self.share * self.link.change(output, linear_values[-horizon:])

    def _align(self, column: Floats) -> Floats:
        """A column over the learner's periods, laid over the series'."""
        return np.concatenate([np.full(len(self.series) - len(column), np.nan), column])

    def _held_out_errors(self) -> Floats:
        linear_values = predict_linear(self.linear, 0)
        outputs = self._align(self.link.prepare(self.series, linear_values).series.values - self.net.held_out.one_step)
        return self.series.values - linear_values - self.share * self.link.change(outputs, linear_values)

    def _widening(self, held_out: Floats) -> float:
        """What takes the linear model's spread towards the size of the errors in the held-out span.

        Half the way for one-step errors, and a quarter for the few from the past origins.
        """
        squares = self.linear.in_sample().residuals ** 2
        counted = ~np.isnan(self.errors + self.changes) & (self.spreads > 0)
        if not counted.any() or not np.nanmean(squares):
            return 1.0
        misses = np.abs(self.errors - self.share * self.changes)[counted] / self.spreads[counted]
        recent = np.nanmean(squares[~np.isnan(held_out)]) / np.nanmean(squares)
        return float(recent * misses.mean() / np.sqrt(2 / np.pi)) ** 0.25


def _accumulate(shocks: Floats, spread: Floats) -> Floats:
    """Sums of unit shocks, still of unit variance, in which each shock lasts as the growth of `spread` implies."""
    variance = np.maximum.accumulate(spread**2) + np.finfo(float).tiny
    return np.einsum("ps,hs->ph", shocks, shock_weights(variance) / np.sqrt(variance)[:, None])
