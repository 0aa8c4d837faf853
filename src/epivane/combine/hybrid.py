"""A linear model and a network together: the network learns the residuals, or is stacked on the fitted values."""

import math
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from epivane.combine.hybrid_fit import HybridFit, Link, Trial, guide_of, spread_of
from epivane.core.arrays import Floats, interpolate_gaps
from epivane.core.errors import EpivaneError, require_between
from epivane.core.panel import Series
from epivane.forecasters.nets.base import MIN_OBSERVATIONS, Net
from epivane.forecasters.nets.folds import Fold, held_out_origins, truth_after
from epivane.forecasters.per_series import PerSeries, SeriesFit, Transformed, require_observations
from epivane.forecasters.transform import Transform

ORIGINS = 4  # the linear model is fitted afresh at each
# The network starts with this share, as if that many errors had spoken for it.
PRIOR_SHARE, PRIOR_ERRORS = 0.5, 10


@dataclass(frozen=True)
class Hybrid(PerSeries):
    """The forecast is the linear model's, moved by `share` of the change that the network asks for."""

    stacked: ClassVar[bool]

    linear: PerSeries
    net: Net
    share: float | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        require_between("share", self.share or 0, 0, 1)

    @property
    def takes_covariates(self) -> bool:  # type: ignore[override]
        return self.linear.takes_covariates or self.net.takes_covariates

    def fit_series(self, series: Series, horizon: int, rng: np.random.Generator) -> SeriesFit:
        # An inner model that names its own transform expects the data as they are.
        as_given = self.transform == "auto" and {self.linear.transform, self.net.transform} != {"auto"}
        transform = Transform.choose("none" if as_given else self.transform, series)
        rescaled = replace(series, values=transform.forward(series.values), rescaled=True)
        return Transformed(replace(self.estimate(rescaled, horizon, rng), outer=transform), transform)

    def estimate(self, series: Series, horizon: int, rng: np.random.Generator) -> HybridFit:
        require_observations(series, MIN_OBSERVATIONS, "a hybrid")
        linear = self._fit_linear(series, horizon, rng)
        guide = guide_of(linear, 0)
        link = Link(self.stacked, self.net.takes_covariates)
        link = replace(link, transform=Transform.choose(self.net.transform, link.subject(series, guide).series))
        subject = link.subject(series, guide)
        unfitted = len(series.known) - len(subject.series.known)
        require_observations(series, MIN_OBSERVATIONS + unfitted, f"a hybrid on {linear.label}")

        origins = held_out_origins(subject.series) + subject.series.start - series.start
        origins = origins[:: math.ceil(len(origins) / ORIGINS)]
        folds, ahead, spreads = zip(*(self._fold(link, series, at, horizon, rng) for at in origins), strict=True)
        net = self.net.learn(subject, folds, rng)
        tried = net.outcome.held_out.forecasts
        errors = truth_after(series, origins, horizon) - ahead
        # The studies' protocol may try no origins, and then nothing is known of the network's change.
        changes = link.change(tried, np.array(ahead)) if len(tried) else np.zeros_like(errors)
        trial = Trial(errors, changes, np.array(spreads))
        return HybridFit(series, linear, net, link, trial, self._share(trial))

    def _fit_linear(self, series: Series, horizon: int, rng: np.random.Generator) -> SeriesFit:
        shown = series if self.linear.takes_covariates else replace(series, covariates={})
        return self.linear.fit_series(shown, horizon, rng)

    def _fold(
        self, link: Link, series: Series, origin: int, horizon: int, rng: np.random.Generator
    ) -> tuple[Fold, Floats, Floats]:
        """The network's task at a past origin, with the linear model's forecast from there and its spread."""
        covariates = {name: _bridged_from(origin, column) for name, column in series.covariates.items()}
        past = replace(series, covariates=covariates).until(series.start + int(origin) - 1)
        reach = min(horizon, len(series) - len(past))
        try:
            linear = self._fit_linear(past, reach, rng)
            prediction = linear.forecast(reach)
        except EpivaneError as error:
            raise EpivaneError(
                f"a hybrid is tried out on the data up to {series.calendar.label(past.last)}, and there {error.text}"
            ) from None
        ahead, spread = (
            np.pad(part, (0, horizon - reach), "edge") for part in (prediction.mean, spread_of(prediction))
        )
        subject = link.subject(past, np.concatenate([guide_of(linear, 0), ahead]))
        truth = link.target(truth_after(series, np.array([origin]), horizon), ahead)
        return Fold(subject, np.array([len(subject.series)]), truth), ahead, spread

    def _share(self, trial: Trial) -> float:
        """The share of the network's change that would have done best from the past origins."""
        if self.share is not None or self.net.published:
            return 1.0 if self.share is None else self.share
        known = ~np.isnan(trial.errors)
        errors, changes = trial.errors[known], trial.changes[known]
        prior = PRIOR_ERRORS * np.mean(errors**2) + np.finfo(float).tiny
        return float(np.clip((errors @ changes + prior * PRIOR_SHARE) / (changes @ changes + prior), 0, 1))


def _bridged_from(origin: int, covariate: Floats) -> Floats:
    """A gap in a covariate must not stop a forecast across it. One that is all gaps is refused by its model."""
    return (
        covariate
        if np.isnan(covariate).all()
        else np.concatenate([covariate[:origin], interpolate_gaps(covariate)[origin:]])
    )


@dataclass(frozen=True)
class Residual(Hybrid):
    stacked = False


@dataclass(frozen=True)
class Stack(Hybrid):
    stacked = True
