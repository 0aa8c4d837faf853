"""Choosing a network's size inside the training span, and keeping the errors it made on periods it had not seen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from epivane.core.arrays import Columns, Floats
from epivane.forecasters.nets.folds import Fold, Subject, before, held_out_origins, truth_after
from epivane.forecasters.nets.network import Network, train
from epivane.forecasters.nets.recipe import Recipe
from epivane.forecasters.nets.rows import View

MAX_TRIAL_RESTARTS = 3
ENOUGH_ERRORS = 12
STRAYING = 1.25  # times the best restart's closed-loop error


@dataclass(frozen=True, eq=False)
class HeldOut:
    """How a network did on periods that it was not trained on."""

    one_step: Floats  # its error in each period; NaN where the period was not held out
    forecasts: Floats  # [origin, horizon], in closed loop; no lines if no origins were tried
    truth: Floats


@dataclass(frozen=True, eq=False)
class Outcome:
    network: Network
    held_out: HeldOut
    search: Columns


@dataclass(frozen=True, eq=False)
class _Trial:
    """A network trained before the first origin, and its closed-loop forecasts [origin, horizon]."""

    network: Network
    forecasts: Floats
    truth: Floats

    @property
    def mean_absolute_error(self) -> float:
        return float(np.abs(self.truth - self.forecasts)[~np.isnan(self.truth)].mean())


def choose(recipes: Sequence[Recipe], subject: Subject, folds: Sequence[Fold], rng: np.random.Generator) -> Outcome:
    view = View.learn(subject, recipes[0])
    if view.recipe.division in ("time", "random") and view.recipe.validation:
        return _choose_on_rows([replace(view, recipe=recipe) for recipe in recipes], subject, folds, rng)
    early = View.learn(before(folds[0]), recipes[0])
    trials = [_try(replace(early, recipe=recipe), folds, rng) for recipe in recipes]
    losses = [trial.mean_absolute_error for trial in trials]
    best = int(np.argmin(losses))
    network = _screened(train(replace(view, recipe=recipes[best]), subject, rng), subject, folds)
    return Outcome(network, _held_out(trials[best], subject, folds), _table(recipes, "closed_loop_mae", losses))


def _choose_on_rows(
    views: Sequence[View], subject: Subject, folds: Sequence[Fold], rng: np.random.Generator
) -> Outcome:
    """As the studies do: the lowest one-step MSE on the validation rows wins, and is not trained again."""
    networks = [train(view, subject, rng) for view in views]
    losses = [float(one.losses[one.members, 1].mean()) for one in networks]
    network = _screened(networks[int(np.argmin(losses))], subject, folds)
    rows, unseen = network.view.rows(subject), np.union1d(network.subsets.validation, network.subsets.test)
    if len(unseen) >= ENOUGH_ERRORS:
        errors, periods = subject.series.values - network.one_step(rows), np.arange(len(subject.series))
        no_origins = np.empty((0, 1))
        held_out = HeldOut(np.where(np.isin(periods, rows.first + unseen), errors, np.nan), no_origins, no_origins)
    else:
        held_out = _held_out(_try(View.learn(before(folds[0]), network.recipe), folds, rng), subject, folds)
    return Outcome(network, held_out, _table([view.recipe for view in views], "validation_mse", losses))


def _screened(network: Network, subject: Subject, folds: Sequence[Fold]) -> Network:
    """Mark the restarts that stray when fed their own output, as one can that fits well a step at a time."""
    if network.recipe.keep != "stable":
        return network
    origins, horizon = held_out_origins(subject.series), folds[0].truth.shape[1]
    rows = network.view.rows(subject, horizon)
    origins = origins[origins >= rows.first]  # earlier ones lack lags, and the kernel would read outside the series
    forecasts = network.ahead(rows, origins, horizon, network.weights)
    losses = np.nanmean(np.abs(forecasts - truth_after(subject.series, origins, horizon)[:, None]), axis=(0, 2))
    return replace(network, unstable=tuple(np.flatnonzero(losses > STRAYING * losses.min()).tolist()))


def _try(view: View, folds: Sequence[Fold], rng: np.random.Generator) -> _Trial:
    """Train on what precedes the first origin, and forecast from every origin."""
    quick = replace(view.recipe, restarts=min(math.ceil(view.recipe.restarts / 4), MAX_TRIAL_RESTARTS))
    network, horizon = train(replace(view, recipe=quick), before(folds[0]), rng), folds[0].truth.shape[1]
    forecasts = []
    for fold in folds:
        rows = network.view.rows(fold.subject.until(int(fold.origins[-1])), horizon)
        forecasts.append(network.ahead(rows, fold.origins, horizon, network.kept).mean(axis=1))
    return _Trial(network, np.vstack(forecasts), np.vstack([fold.truth for fold in folds]))


def _held_out(trial: _Trial, subject: Subject, folds: Sequence[Fold]) -> HeldOut:
    errors = subject.series.values - trial.network.one_step(trial.network.view.rows(subject))
    unseen = subject.series.periods > before(folds[0]).series.last
    return HeldOut(np.where(unseen, errors, np.nan), trial.forecasts, trial.truth)


def _table(recipes: Sequence[Recipe], measure: str, losses: Sequence[float]) -> Columns:
    radial = {"spread": [recipe.spread for recipe in recipes]} if recipes[0].architecture == "rbf" else {}
    return {
        "lags": [recipe.lags for recipe in recipes],
        "hidden": [recipe.hidden or None for recipe in recipes],
        **radial,
        measure: np.array(losses),
        "chosen": np.arange(len(losses)) == np.argmin(losses),
    }
