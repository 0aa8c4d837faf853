"""What `fit` shows of a network. Losses are on the scale that the network sees, and the rest on the model's."""

from typing import Any

import numpy as np

from epivane.core.arrays import Columns, Floats
from epivane.forecasters.folds import HeldOut, TrainingSeries
from epivane.forecasters.nets.design import DesignMatrix
from epivane.forecasters.nets.network import Network, Subsets


def make_tables(data: TrainingSeries, network: Network, held_out: HeldOut, search: Columns) -> dict[str, Columns]:
    rows = network.preprocessor.rows(data)
    response = _response(data, network, rows)
    curve = network.curves[network.best]
    return {
        "summary": _summary(network, held_out),
        "search": search,
        "restarts": _restarts(network, rows),
        "training": {"epoch": np.arange(len(curve)), "training_loss": curve[:, 0], "validation_loss": curve[:, 1]},
        "subsets": _subsets(response, network.preprocessor.target.unit),
        "rows": response,
    }


def _summary(network: Network, held_out: HeldOut) -> Columns:
    recipe, radial = network.recipe, network.recipe.architecture == "rbf"
    facts = {
        "lags": recipe.lags,
        "inputs": int(network.shape[0]),
        "hidden": int(network.shape[1]),
        "weights": network.size,
        **({"spread": recipe.spread} if radial else {"trainer": recipe.trainer}),
        "division": recipe.division,
        "restarts": recipe.restarts,
        "held_out_rmse": float(np.sqrt(np.nanmean(held_out.one_step**2))),
    }
    return {name: [value] for name, value in facts.items()}


def _restarts(network: Network, rows: DesignMatrix) -> Columns:
    numbers, outputs = np.arange(len(network.weights)), network.outputs(rows, network.weights)
    return {
        "restart": numbers + 1,
        "epochs": [len(curve) - 1 for curve in network.curves],
        "training_loss": network.losses[:, 0],
        "validation_loss": network.losses[:, 1],
        "disagreement": np.sqrt(np.mean((outputs - outputs.mean(axis=0)) ** 2, axis=1))
        * network.preprocessor.target.unit,
        "kept": np.isin(numbers, network.members),
    }


def _response(data: TrainingSeries, network: Network, rows: DesignMatrix) -> dict[str, Any]:
    subsets = np.zeros(len(rows.y), dtype=np.int64)
    subsets[network.subsets.validation], subsets[network.subsets.test] = 1, 2
    positions = rows.first + rows.usable
    return {
        "period": data.series.start + positions,
        "subset": [Subsets._fields[subset] for subset in subsets[rows.usable]],
        "target": data.series.values[positions],
        "output": network.one_step(rows)[positions],
    }


def _subsets(response: dict[str, Any], unit: float) -> Columns:
    names = np.array(response["subset"])
    chosen = {name: names == name for name in Subsets._fields if name in names}
    if len(chosen) > 1:
        chosen["all"] = np.ones(len(names), dtype=bool)
    pairs = [(response["target"][members], response["output"][members]) for members in chosen.values()]
    errors = np.array([np.mean((target - output) ** 2) for target, output in pairs])
    return {
        "subset": list(chosen),
        "rows": [len(target) for target, _ in pairs],
        "r": [_correlation(*pair) for pair in pairs],
        "mse": errors,
        "scaled_mse": errors / unit**2,
    }


def _correlation(target: Floats, output: Floats) -> float:
    return float(np.corrcoef(target, output)[0, 1]) if np.ptp(target) and np.ptp(output) else np.nan
