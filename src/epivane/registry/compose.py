"""The public functions that make one model of others. Each takes specs and objects alike."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from epivane.combine.ensemble import Ensemble
from epivane.combine.hybrid import Hybrid, Residual, Stack
from epivane.combine.naming import Named
from epivane.core.errors import EpivaneError
from epivane.core.model import Model
from epivane.forecasters.folds import Learner
from epivane.forecasters.foreign.regressor import Regressor
from epivane.options.shared import ModelLike, SupportsFit
from epivane.registry.choose import choose_model

_MAX_LAG = 1000


def regressor(estimator: SupportsFit, *, lags: int | Sequence[int] = 6, transform: str | None = None) -> Model:
    """Choose the lags or the transform for a scikit-learn-style regressor.

    Parameters
    ----------
    estimator : any object with `fit(X, y)` and `predict(X)`.
    lags : how many of the latest values it sees, or a list of the lags.
    transform : the scale that it is fitted on; logs if left out.

    Returns
    -------
    A model, for use wherever a spec is taken.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> model = epivane.regressor(Ridge(), lags=[1, 2, 12])
    """
    choice, numbers = choose_model(estimator, transform), _read_numbers("lags", lags)
    if not isinstance(choice.model, Regressor):
        raise EpivaneError(f"regressor() takes an object with fit(X, y) and predict(X), which {choice.name} is not.")
    if not numbers or any(lag % 1 or not 1 <= lag <= _MAX_LAG for lag in numbers):
        raise EpivaneError(f"lags must be whole numbers from 1 to {_MAX_LAG:,}, not {lags!r}.")
    chosen = numbers if np.ndim(lags) else range(1, int(numbers[0]) + 1)
    return replace(choice, model=replace(choice.model, lags=tuple(map(int, chosen))))


def ensemble(*members: ModelLike, weights: Sequence[float] | None = None, calibrate: bool = False) -> Model:
    """A weighted mean of models' quantiles.

    Parameters
    ----------
    members : specs or objects.
    weights : a positive number for each member; equal if left out.
    calibrate : whether to widen or narrow the intervals by what would have scored best from past origins.

    Returns
    -------
    A model, for use wherever a spec is taken.

    Examples
    --------
    >>> model = epivane.ensemble("auto", "sarima", weights=[3, 1])
    """
    if not isinstance(calibrate, bool | np.bool_):
        raise EpivaneError(f"calibrate must be True or False, not {calibrate!r}.")
    if any(isinstance(one, list | tuple | dict) for one in members):
        raise EpivaneError('Give each member of an ensemble as an argument of its own, as in ensemble("auto", "ets").')
    parts, shares = tuple(map(choose_model, members)), None if weights is None else _read_numbers("weights", weights)
    name = f"ensemble({','.join(part.name for part in parts)})"
    return Named(name, Ensemble(parts, weights=shares, calibrate=calibrate))


def residual(linear: ModelLike, learner: ModelLike, *, share: float | None = None) -> Model:
    """A hybrid in which a second model forecasts the errors of the first.

    Parameters
    ----------
    linear : any spec or object. It sees one series at a time.
    learner : a network's spec, or any object.
    share : how much of the learner's change is applied, from 0 to 1; chosen from past origins if left out.

    Returns
    -------
    A model, for use wherever a spec is taken.

    Examples
    --------
    >>> model = epivane.residual("sarima", "nar")
    """
    return _hybridise(Residual, linear, learner, share)


def stack(linear: ModelLike, learner: ModelLike, *, share: float | None = None) -> Model:
    """A hybrid in which the learner forecasts the series, with the linear model's values as an input.

    Parameters
    ----------
    linear, learner, share : as for `residual`. A learner that takes no covariates is blended with the linear model.

    Returns
    -------
    A model, for use wherever a spec is taken.

    Examples
    --------
    >>> model = epivane.stack("ets", "narx")
    """
    return _hybridise(Stack, linear, learner, share)


def _hybridise(kind: type[Hybrid], linear: ModelLike, learner: ModelLike, share: float | None) -> Model:
    first, second, form = choose_model(linear), choose_model(learner), kind.__name__.lower()
    if not isinstance(second.model, Learner):
        raise EpivaneError(f"{form}() needs a network or an object as its learner, not {second.name}.")
    if share is not None and (isinstance(share, bool) or not isinstance(share, Real)):
        raise EpivaneError(f"share must be a number from 0 to 1, not {share!r}.")
    return Named(f"{form}({first.name},{second.name})", kind(first.model, second.model, share=share and float(share)))


def _read_numbers(name: str, given: Any) -> tuple[float, ...]:
    try:
        return tuple(np.asarray_chkfinite(given).astype(float, casting="same_kind").ravel().tolist())
    except (TypeError, ValueError):
        raise EpivaneError(f"{name} must be numbers, not {given!r}.") from None
