"""A network trained from several starts, and its outputs in open and closed loop."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from epivane.core.arrays import Floats, Ints
from epivane.core.errors import EpivaneError
from epivane.forecasters.folds import TrainingSeries
from epivane.forecasters.nets import radial
from epivane.forecasters.nets.architectures import load_kernels, load_trainer, shape_of, starting_weights
from epivane.forecasters.nets.design import DesignMatrix, Preprocessor
from epivane.forecasters.nets.recipe import Recipe
from epivane.kernels.nets.loop import close_loop
from epivane.kernels.nets.training import TrainingTask

MIN_TRAINING_ROWS = 6
MAX_WEIGHTS = 20_000
_MAX_SHUFFLES = 500
_MAX_OFFERED = 64


class Subsets(NamedTuple):
    training: Ints
    validation: Ints
    test: Ints


@dataclass(frozen=True, eq=False)
class Network:
    preprocessor: Preprocessor
    subsets: Subsets
    shape: Ints
    weights: Floats  # [restart, weight]
    curves: list[Floats]  # for each restart: [epoch, (training MSE, validation MSE)]
    losses: Floats  # [restart, (training MSE, validation MSE)] of the weights kept
    bounds: Floats  # the least and greatest output in closed loop
    unstable: tuple[int, ...] = ()  # restarts that stray in closed loop

    @property
    def recipe(self) -> Recipe:
        return self.preprocessor.recipe

    @property
    def size(self) -> int:
        """The weights and biases of one restart. A radial net's last number is its spread, which is not learned."""
        return self.weights.shape[1] - (1 if self.recipe.architecture == "rbf" else 0)

    @property
    def best(self) -> int:
        return int(np.argmin(self.losses[:, 1 if len(self.subsets.validation) else 0]))

    @property
    def members(self) -> list[int]:
        """The restarts that forecast."""
        if self.recipe.keep == "best":
            return [self.best]
        return [restart for restart in range(len(self.weights)) if restart not in self.unstable]

    @property
    def kept(self) -> Floats:
        return self.weights[self.members]

    def outputs(self, rows: DesignMatrix, weights: Floats) -> Floats:
        return _outputs(self.recipe, self.shape, weights, rows.x)

    def one_step(self, rows: DesignMatrix) -> Floats:
        """The mean output for each period, from observed lags; NaN before the first row."""
        outputs = self.outputs(rows, self.kept).mean(axis=0) + rows.levels
        scaled = np.concatenate([np.full(rows.first, np.nan), outputs])
        return scaled * self.preprocessor.target.unit + rows.baseline[: len(scaled)]

    def paths(self, rows: DesignMatrix, origins: Ints, shocks: Floats, weights: Floats) -> Floats:
        """A closed-loop path for each line of `shocks`, after that many `origins` values. Lines share out `weights`."""
        unit, recipe = self.preprocessor.target.unit, self.recipe
        paths, observed = shocks / unit, rows.x if recipe.architecture == "elman" else rows.x[:0]
        series = (rows.values, rows.known, recipe.level, rows.levelled)
        close_loop(load_kernels(recipe).predict, weights, self.shape, *series, observed, self.bounds, origins, paths)
        return paths * unit + rows.baseline[origins[:, None] + np.arange(shocks.shape[1])]

    def ahead(self, rows: DesignMatrix, origins: Ints, horizon: int, weights: Floats) -> Floats:
        """Closed-loop forecasts [origin, restart, horizon]."""
        lines = np.repeat(origins, len(weights))
        return self.paths(rows, lines, np.zeros((len(lines), horizon)), weights).reshape(len(origins), -1, horizon)


def train(preprocessor: Preprocessor, data: TrainingSeries, rng: np.random.Generator) -> Network:
    recipe, rows = preprocessor.recipe, preprocessor.rows(data)
    subsets, inputs = _divide(rows.usable, recipe, rng), rows.x.shape[1]
    if recipe.architecture == "rbf":
        results = [_grow(recipe, rows, subsets, restart, rng) for restart in range(recipe.restarts)]
        shape = shape_of(recipe, inputs, max(1, *(radial.units_of(w, inputs) for w, _ in results)))
        results = [(radial.pad_weights(w, inputs, shape[1]), curve) for w, curve in results]
    else:
        shape = shape_of(recipe, inputs, recipe.hidden)
        results = [_descend(recipe, shape, rows, subsets, rng) for _ in range(recipe.restarts)]
    weights = np.array([w for w, _ in results])
    squares = (_outputs(recipe, shape, weights, rows.x) - rows.y) ** 2
    losses = [
        squares[:, subset].mean(axis=1) if len(subset) else np.full(len(weights), np.nan)
        for subset in (subsets.training, subsets.validation)
    ]
    margin = np.ptp(rows.values) * recipe.margin
    bounds = np.array([rows.values.min() - margin, rows.values.max() + margin])
    return Network(preprocessor, subsets, shape, weights, [one for _, one in results], np.column_stack(losses), bounds)


def _divide(usable: Ints, recipe: Recipe, rng: np.random.Generator) -> Subsets:
    validation, test = (_count(size, len(usable)) for size in (recipe.validation, recipe.test))
    training = len(usable) - validation - test
    if training < MIN_TRAINING_ROWS:
        raise EpivaneError(
            f"{recipe.name} with lags={recipe.lags} is left with {max(training, 0)} rows to train on, and needs "
            f"{MIN_TRAINING_ROWS}. Give fewer lags, smaller validation and test sets, or a longer series."
        )
    dealt = rng.permutation(usable) if recipe.division == "random" else usable
    return Subsets(*map(np.sort, np.split(dealt, [training, training + validation])))


def _count(size: float, rows: int) -> int:
    """A size below 1 is a share of the rows, and any other a count."""
    return max(int(size * rows + 0.5), 1) if 0 < size < 1 else int(size)


def _descend(
    recipe: Recipe, shape: Ints, rows: DesignMatrix, subsets: Subsets, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    w = starting_weights(recipe, shape[0], rng)
    if len(w) > MAX_WEIGHTS:
        raise EpivaneError(
            f"{recipe.name} would have {len(w):,} weights, and {MAX_WEIGHTS:,} is the most. Make it smaller."
        )
    shuffles = min(recipe.epochs, _MAX_SHUFFLES) if recipe.trainer == "adam" else 1
    orders = rng.permuted(np.tile(subsets.training, (shuffles, 1)), axis=1)
    pace = recipe.batch, float(recipe.rate), float(recipe.goal), recipe.patience, recipe.tolerance
    task = TrainingTask(shape, rows.x, rows.y, subsets.training, subsets.validation, orders, *pace)
    net, curve = load_kernels(recipe), np.empty((recipe.epochs + 1, 2))
    last = load_trainer(recipe)(net.predict, net.jacobian, net.gradient, w, task, curve)
    return w, curve[: last + 1].copy()


def _grow(
    recipe: Recipe, rows: DesignMatrix, subsets: Subsets, restart: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Growth has no chance in it, so each restart after the first is offered a random part of the centres."""
    offered = subsets.training
    if restart:
        offered = rng.permutation(offered)[: np.clip(len(offered) // 4, MIN_TRAINING_ROWS, _MAX_OFFERED)]
    return radial.grow(recipe, rows.x, rows.y, subsets.training, subsets.validation, offered[-radial.MAX_CANDIDATES :])


def _outputs(recipe: Recipe, shape: Ints, weights: Floats, x: Floats) -> Floats:
    outputs = np.empty((len(weights), len(x)))
    for w, out in zip(weights, outputs, strict=True):
        load_kernels(recipe).predict(w, shape, x, np.zeros(shape[1]), out)
    return outputs
