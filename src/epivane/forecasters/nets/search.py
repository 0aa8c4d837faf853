"""Choosing a network's size inside the training span, and keeping the errors it made on periods it had not seen."""

import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np

from epivane.core.arrays import Columns, Floats
from epivane.forecasters.folds import Fold, HeldOut, TrainingSeries, held_out_origins, known_before, truth_after
from epivane.forecasters.nets.design import Preprocessor
from epivane.forecasters.nets.fit import NetFit
from epivane.forecasters.nets.network import Network, train
from epivane.forecasters.nets.recipe import Recipe

MAX_SEARCH_RESTARTS = 3
ENOUGH_ERRORS = 12
STRAYING = 1.25  # times the best restart's closed-loop error


def choose(recipes: Sequence[Recipe], data: TrainingSeries, folds: Sequence[Fold], rng: np.random.Generator) -> NetFit:
    whole = Preprocessor.learn(data, recipes[0])
    streams = [deepcopy(rng) for _ in recipes]  # so that the winner is the network that its size alone would give
    candidates = list(zip(recipes, streams, strict=True))
    if recipes[0].validates:  # the lowest one-step MSE on the validation rows wins, and is not trained again
        networks = [train(replace(whole, recipe=recipe), data, stream) for recipe, stream in candidates]
        measure, losses = "validation_mse", [float(one.losses[one.members, 1].mean()) for one in networks]
        best = int(np.argmin(losses))
        network = _mark_unstable(networks[best], data, folds)
        held_out = _hold_out_rows(network, data, folds, streams[best])
    else:
        early = Preprocessor.learn(known_before(folds[0]), recipes[0])
        tried = [_evaluate(replace(early, recipe=recipe), folds, stream) for recipe, stream in candidates]
        truth = np.vstack([fold.truth for fold in folds])
        measure, losses = "closed_loop_mae", [float(np.abs(truth - made)[~np.isnan(truth)].mean()) for _, made in tried]
        best = int(np.argmin(losses))
        network = _mark_unstable(train(replace(whole, recipe=recipes[best]), data, streams[best]), data, folds)
        held_out = _hold_out(*tried[best], data, folds)
    return NetFit(data, network, held_out, _table(recipes, measure, losses), seed=int(streams[best].integers(2**63)))


def _hold_out_rows(network: Network, data: TrainingSeries, folds: Sequence[Fold], rng: np.random.Generator) -> HeldOut:
    """The errors on the validation and test rows or, if those are few, from past origins."""
    rows, unseen = network.preprocessor.rows(data), np.union1d(network.subsets.validation, network.subsets.test)
    if len(unseen) < ENOUGH_ERRORS:
        early = Preprocessor.learn(known_before(folds[0]), network.recipe)
        return _hold_out(*_evaluate(early, folds, rng), data, folds)
    errors, periods = data.series.values - network.one_step(rows), np.arange(len(data.series))
    no_origins = np.empty((0, 1))
    return HeldOut(np.where(np.isin(periods, rows.first + unseen), errors, np.nan), no_origins, no_origins)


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


def _evaluate(preprocessor: Preprocessor, folds: Sequence[Fold], rng: np.random.Generator) -> tuple[Network, Floats]:
    """Train on what precedes the first origin, and forecast from every origin."""
    quick = replace(preprocessor.recipe, restarts=min(math.ceil(preprocessor.recipe.restarts / 4), MAX_SEARCH_RESTARTS))
    network, horizon = train(replace(preprocessor, recipe=quick), known_before(folds[0]), rng), folds[0].truth.shape[1]
    forecasts = []
    for fold in folds:
        rows = network.preprocessor.rows(fold.data.until(int(fold.origins[-1])), horizon)
        forecasts.append(network.ahead(rows, fold.origins, horizon, network.kept).mean(axis=1))
    return network, np.vstack(forecasts)


def _hold_out(network: Network, forecasts: Floats, data: TrainingSeries, folds: Sequence[Fold]) -> HeldOut:
    errors = data.series.values - network.one_step(network.preprocessor.rows(data))
    unseen = data.series.periods > known_before(folds[0]).series.last
    return HeldOut(np.where(unseen, errors, np.nan), forecasts, np.vstack([fold.truth for fold in folds]))


def _table(recipes: Sequence[Recipe], measure: str, losses: Sequence[float]) -> Columns:
    radial = {"spread": [recipe.spread for recipe in recipes]} if recipes[0].architecture == "rbf" else {}
    rates = [recipe.rate for recipe in recipes]
    return {
        "lags": [recipe.lags for recipe in recipes],
        "hidden": [recipe.hidden or None for recipe in recipes],
        **radial,
        **({"rate": rates} if len(set(rates)) > 1 else {}),
        measure: np.array(losses),
        "chosen": np.arange(len(losses)) == np.argmin(losses),
    }
