"""Choosing a network's size inside the training span, and keeping the errors it made on periods it had not seen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from epivane.core.arrays import Columns, Floats
from epivane.forecasters.folds import Fold, HeldOut, TrainingSeries, held_out_origins, known_before, truth_after
from epivane.forecasters.nets.design import Preprocessor
from epivane.forecasters.nets.network import Network, train
from epivane.forecasters.nets.recipe import Recipe

MAX_SEARCH_RESTARTS = 3
ENOUGH_ERRORS = 12
STRAYING = 1.25  # times the best restart's closed-loop error


@dataclass(frozen=True, eq=False)
class SearchResult:
    network: Network
    held_out: HeldOut
    search: Columns


@dataclass(frozen=True, eq=False)
class _Candidate:
    """A network trained before the first origin, and its closed-loop forecasts [origin, horizon]."""

    network: Network
    forecasts: Floats
    truth: Floats

    @property
    def mean_absolute_error(self) -> float:
        return float(np.abs(self.truth - self.forecasts)[~np.isnan(self.truth)].mean())


def choose(
    recipes: Sequence[Recipe], data: TrainingSeries, folds: Sequence[Fold], rng: np.random.Generator
) -> SearchResult:
    preprocessor = Preprocessor.learn(data, recipes[0])
    if preprocessor.recipe.division in ("time", "random") and preprocessor.recipe.validation:
        return _choose_on_rows([replace(preprocessor, recipe=recipe) for recipe in recipes], data, folds, rng)
    early = Preprocessor.learn(known_before(folds[0]), recipes[0])
    candidates = [_evaluate(replace(early, recipe=recipe), folds, rng) for recipe in recipes]
    losses = [candidate.mean_absolute_error for candidate in candidates]
    best = int(np.argmin(losses))
    network = _mark_unstable(train(replace(preprocessor, recipe=recipes[best]), data, rng), data, folds)
    return SearchResult(network, _held_out(candidates[best], data, folds), _table(recipes, "closed_loop_mae", losses))


def _choose_on_rows(
    preprocessors: Sequence[Preprocessor], data: TrainingSeries, folds: Sequence[Fold], rng: np.random.Generator
) -> SearchResult:
    """As the studies do: the lowest one-step MSE on the validation rows wins, and is not trained again."""
    networks = [train(preprocessor, data, rng) for preprocessor in preprocessors]
    losses = [float(one.losses[one.members, 1].mean()) for one in networks]
    network = _mark_unstable(networks[int(np.argmin(losses))], data, folds)
    rows, unseen = network.preprocessor.rows(data), np.union1d(network.subsets.validation, network.subsets.test)
    if len(unseen) >= ENOUGH_ERRORS:
        errors, periods = data.series.values - network.one_step(rows), np.arange(len(data.series))
        no_origins = np.empty((0, 1))
        held_out = HeldOut(np.where(np.isin(periods, rows.first + unseen), errors, np.nan), no_origins, no_origins)
    else:
        held_out = _held_out(
            _evaluate(Preprocessor.learn(known_before(folds[0]), network.recipe), folds, rng), data, folds
        )
    return SearchResult(
        network, held_out, _table([preprocessor.recipe for preprocessor in preprocessors], "validation_mse", losses)
    )


def _mark_unstable(network: Network, data: TrainingSeries, folds: Sequence[Fold]) -> Network:
    """Mark the restarts that stray when fed their own output, as one can that fits well a step at a time."""
    if network.recipe.keep != "stable":
        return network
    origins, horizon = held_out_origins(data.series), folds[0].truth.shape[1]
    rows = network.preprocessor.rows(data, horizon)
    origins = origins[origins >= rows.first]  # earlier ones lack lags, and the kernel would read outside the series
    forecasts = network.ahead(rows, origins, horizon, network.weights)
    losses = np.nanmean(np.abs(forecasts - truth_after(data.series, origins, horizon)[:, None]), axis=(0, 2))
    return replace(network, unstable=tuple(np.flatnonzero(losses > STRAYING * losses.min()).tolist()))


def _evaluate(preprocessor: Preprocessor, folds: Sequence[Fold], rng: np.random.Generator) -> _Candidate:
    """Train on what precedes the first origin, and forecast from every origin."""
    quick = replace(preprocessor.recipe, restarts=min(math.ceil(preprocessor.recipe.restarts / 4), MAX_SEARCH_RESTARTS))
    network, horizon = train(replace(preprocessor, recipe=quick), known_before(folds[0]), rng), folds[0].truth.shape[1]
    forecasts = []
    for fold in folds:
        rows = network.preprocessor.rows(fold.data.until(int(fold.origins[-1])), horizon)
        forecasts.append(network.ahead(rows, fold.origins, horizon, network.kept).mean(axis=1))
    return _Candidate(network, np.vstack(forecasts), np.vstack([fold.truth for fold in folds]))


def _held_out(candidate: _Candidate, data: TrainingSeries, folds: Sequence[Fold]) -> HeldOut:
    errors = data.series.values - candidate.network.one_step(candidate.network.preprocessor.rows(data))
    unseen = data.series.periods > known_before(folds[0]).series.last
    return HeldOut(np.where(unseen, errors, np.nan), candidate.forecasts, candidate.truth)


def _table(recipes: Sequence[Recipe], measure: str, losses: Sequence[float]) -> Columns:
    radial = {"spread": [recipe.spread for recipe in recipes]} if recipes[0].architecture == "rbf" else {}
    return {
        "lags": [recipe.lags for recipe in recipes],
        "hidden": [recipe.hidden or None for recipe in recipes],
        **radial,
        measure: np.array(losses),
        "chosen": np.arange(len(losses)) == np.argmin(losses),
    }
