import numpy as np
import pytest
from reference import nets as reference

from epivane.kernels.nets import descent, marquardt, mlp
from epivane.kernels.nets.training import TrainingTask

TRAINERS = [marquardt.levenberg, marquardt.bayesian, descent.gdx, descent.rprop, descent.adam]
X = np.random.default_rng(0).uniform(-1, 1, (40, 2))
Y = np.sin(3 * X[:, 0]) + X[:, 1] + np.random.default_rng(1).normal(scale=0.2, size=40)
HIDDEN = 4
START = np.random.default_rng(2).uniform(-1, 1, 4 * HIDDEN + 1)


def errors(w):
    return reference.mlp(w, X, HIDDEN) - Y


def train(trainer, epochs, rows=30, **settings):
    training, w, curve = np.arange(rows), START.copy(), np.empty((epochs + 1, 2))
    task = TrainingTask(
        np.array([2, HIDDEN, 2, 2]), X, Y, training, np.arange(30, 40), training[None], 7, 0.05, 0.0, 0, 0.0
    )
    last = trainer(mlp.predict, mlp.jacobian, mlp.gradient, w, task._replace(**settings), curve)
    return w, curve[: last + 1]


@pytest.mark.parametrize("rows", [30, 11], ids=["more rows than weights", "fewer"])
@pytest.mark.parametrize("name", ["levenberg", "bayesian"])
def test_marquardt_trainers_take_the_textbook_steps(name, rows):
    expected = getattr(reference, name)(lambda w: errors(w)[:rows], START, 5)
    assert train(getattr(marquardt, name), 5, rows)[0] == pytest.approx(expected, abs=1e-5)


def test_gdx_takes_the_textbook_steps_through_rejections():
    w, curve = train(descent.gdx, 40, rate=2.0)
    assert (np.diff(curve[:, 0]) == 0).any()
    assert w == pytest.approx(reference.gdx(lambda w: errors(w)[:30], START, 40, 2.0), abs=1e-5)


def test_rprop_takes_the_textbook_steps():
    assert train(descent.rprop, 25)[0] == pytest.approx(reference.rprop(lambda w: errors(w)[:30], START, 25))


def test_adam_takes_the_textbook_steps_in_shuffled_batches():
    orders = np.random.default_rng(3).permuted(np.tile(np.arange(30), (2, 1)), axis=1)
    batches = [orders[epoch % 2, first : first + 7] for epoch in range(3) for first in range(0, 30, 7)]
    expected = reference.adam(errors, START, batches, 0.05)
    assert train(descent.adam, 3, orders=orders)[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("trainer", TRAINERS)
def test_early_stopping_waits_out_its_patience_and_returns_the_best_weights(trainer):
    w, curve = train(trainer, 1000, patience=3)
    assert len(curve) - 1 == np.argmin(curve[:, 1]) + 3
    assert np.mean(errors(w)[30:] ** 2) == pytest.approx(curve[:, 1].min())


@pytest.mark.parametrize("trainer", TRAINERS)
def test_training_stops_at_the_goal(trainer):
    w, curve = train(trainer, 1000, goal=0.2)
    assert curve[-1, 0] <= 0.2 < curve[:-1, 0].min()
    assert np.mean(errors(w)[:30] ** 2) == pytest.approx(curve[-1, 0])
