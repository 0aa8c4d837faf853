"""A linear model and a learner, such as a network, which learns its residuals or is stacked on its fitted values."""

import math
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from epivane.combine.alone import Alone
from epivane.combine.hybrid_fit import HybridFit, Link, predict_linear, spread_of
from epivane.core.arrays import Floats
from epivane.core.errors import EpivaneError, require_between
from epivane.core.model import Capabilities, Model, combine_capabilities
from epivane.core.panel import Series
from epivane.core.spelling import add_setting, spell
from epivane.forecasters.folds import Fold, Learner, held_out_origins, truth_after
from epivane.forecasters.per_series import PerSeries, Transformed, require_observations
from epivane.forecasters.transform import Transform

ORIGINS = 4  # the linear model is fitted afresh at each
# The learner starts with this share, as if that many errors had spoken for it.
PRIOR_SHARE, PRIOR_ERRORS = 0.5, 10


@dataclass(frozen=True)
class Hybrid(PerSeries):
    """The forecast is the linear model's, moved by `share` of the change that the learner asks for."""

    stacked: ClassVar[bool]

    linear: Model
    net: Learner
    share: float | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        require_between("share", self.share or 0, 0, 1)

    @property
    def capabilities(self) -> Capabilities:
        return combine_capabilities([self.linear, self.net], transform=True)

    def fit_series(self, series: Series, horizon: int, rng: np.random.Generator) -> Transformed:
        # An inner model that names its own transform expects the data as they are.
        inner = {getattr(self.linear, "transform", "auto"), self.net.transform}
        as_given = self.transform == "auto" and inner != {"auto"}
        transform = Transform.choose("none" if as_given else self.transform, series)
        rescaled = replace(series, values=transform.forward(series.values), rescaled=True)
        require_observations(series, Learner.min_observations, "a hybrid")
        part = self.linear if isinstance(self.linear, PerSeries) else Alone(self.linear, series, transform)
        fit = replace(self._join(part, rescaled, horizon, rng), outer=transform)
        return Transformed(fit, transform, self.complete_label(fit.label))

    def estimate(self, series: Series, horizon: int, rng: np.random.Generator) -> Transformed:
        return self.fit_series(series, horizon, rng)

    def _join(self, part: PerSeries | Alone, series: Series, horizon: int, rng: np.random.Generator) -> HybridFit:
        linear = part.fit_series(series, horizon, rng)
        linear_values = predict_linear(linear, 0)
        link = Link(self.stacked, self.net.capabilities.covariates)
        link = replace(link, transform=Transform.choose(self.net.transform, link.prepare(series, linear_values).series))
        data = link.prepare(series, linear_values)
        unfitted = len(series.known) - len(data.series.known)
        require_observations(series, Learner.min_observations + unfitted, f"a hybrid on {linear.label}")

        origins = held_out_origins(data.series) + data.series.start - series.start
        origins = origins[:: math.ceil(len(origins) / ORIGINS)]
        folds, ahead, spreads = zip(*(_fold(part, link, series, at, horizon, rng) for at in origins), strict=True)
        net = self.net.learn(data, folds, rng)
        outputs = net.held_out.forecasts
        errors = truth_after(series, origins, horizon) - ahead
        # The studies' protocol may try no origins, and then nothing is known of the learner's change.
        changes = link.change(outputs, np.array(ahead)) if len(outputs) else np.zeros_like(errors)
        label, share = self._label(net.label), self._share(errors, changes)
        return HybridFit(label, series, linear, net, link, errors, changes, np.array(spreads), share)

    def _label(self, net: str) -> str:
        """The linear model makes its choices again at each past origin, so only its spec gives the same forecast."""
        label = f"{self.name}({spell(self.linear)},{self.net.complete_label(net)})"
        return label if self.share is None else add_setting(label, "share", self.share)

    def _share(self, errors: Floats, changes: Floats) -> float:
        """The share of the learner's change that would have done best from the past origins."""
        if (stated := self.net.usual_share if self.share is None else self.share) is not None:
            return stated
        known = ~np.isnan(errors + changes)
        errors, changes = errors[known], changes[known]
        prior = PRIOR_ERRORS * np.mean(errors**2) + np.finfo(float).tiny
        return float(np.clip((errors @ changes + prior * PRIOR_SHARE) / (changes @ changes + prior), 0, 1))


def _fold(
    part: PerSeries | Alone, link: Link, series: Series, origin: int, horizon: int, rng: np.random.Generator
) -> tuple[Fold, Floats, Floats]:
    """The learner's task at a past origin, with the linear model's forecast from there and its spread."""
    past = series.until(series.start + int(origin) - 1)
    reach = min(horizon, len(series) - len(past))
    try:
        linear = part.fit_series(past, reach, rng)
        prediction = linear.forecast(reach)
    except EpivaneError as error:
        end = series.calendar.label(past.last)
        raise EpivaneError(f"a hybrid is tried out on the data up to {end}, and there {error.text}") from None
    ahead, spread = np.pad([prediction.mean, spread_of(prediction)], ((0, 0), (0, horizon - reach)), "edge")
    data = link.prepare(past, np.concatenate([predict_linear(linear, 0), ahead]))
    truth = link.target(truth_after(series, np.array([origin]), horizon), ahead)
    return Fold(data, np.array([len(data.series)]), truth), ahead, spread


class Residual(Hybrid):
    stacked = False


class Stack(Hybrid):
    stacked = True
